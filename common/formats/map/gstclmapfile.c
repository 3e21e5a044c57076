/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks a map's one or two arrays from its files, and merges them into absolute coordinates. */
#include "gstclmapfile.h"

#include "gstcltree.h"

#include <math.h>

#define UNKNOWN_FLOW 1e9
#define FRACTION_STEPS 32 /* of a pixel, in OpenCV's fixed-point maps */
#define MAX_NORMALIZED 2 /* from 0 or -1 to 1, and some overscan */
#define MIN_JUDGED_SIDE 4

/* x before y, and whole pixels before their fractions. */
typedef struct {
  GstClMapPlane items[2];
  guint count;
} Planes;

/* The matrices with "map" in their keys, or else all. An empty one stands for an unused map2. */
static GPtrArray *
list_matrices (const GstClNode *root)
{
  GPtrArray *matrices = g_ptr_array_new ();

  for (guint any_name = 0; any_name < 2 && matrices->len == 0; any_name++) {
    for (guint i = 0; i < gst_cl_node_count_children (root); i++) {
      const GstClNode *node = gst_cl_node_get_child (root, i);

      if (node->key && gst_cl_node_find (node, "dt") &&
          gst_cl_node_peek_double (node, "rows", 1) != 0 &&
          (any_name || strstr (node->name, "map")))
        g_ptr_array_add (matrices, (gpointer) node);
    }
  }
  return matrices;
}

/* Whether the names first differ as those of x and y do. */
static gboolean
are_x_and_y (const gchar *x, const gchar *y)
{
  while (*x && *x == *y) {
    x++;
    y++;
  }
  return *x && *y && gst_cl_is_among ((gchar[]){ *x, *y, '\0' }, "xy uv 12 01");
}

static void
refuse_matrices (const GstClNode *root, const GPtrArray *matrices)
{
  g_autoptr (GString) keys = g_string_new (NULL);

  for (guint i = 0; i < MIN (matrices->len, 8); i++)
    g_string_append_printf (
        keys, "%s%.40s", i ? ", " : "", ((const GstClNode *) matrices->pdata[i])->key);
  gst_cl_node_fail (root,
      "ambiguous: it is not clear which of its %u matrices (%s) make the map; save one map to a "
      "file, as map_x and map_y",
      matrices->len, keys->str);
}

static void
add_matrices (Planes *planes, const GstClNode *root, gboolean alone)
{
  g_autoptr (GPtrArray) matrices = list_matrices (root);

  for (guint i = 0; i < gst_cl_node_count_children (root); i++) {
    const gchar *name = gst_cl_node_get_child (root, i)->name;

    if (name && gst_cl_is_among (name, "cameramatrix mtx k k1 m1 fx") &&
        !(matrices->len && strstr (((GstClNode *) matrices->pdata[0])->name, "map")))
      gst_cl_node_fail (root, "this is a calibration, not a map; give it as calibration");
  }
  if (matrices->len == 0)
    gst_cl_node_fail (root,
        "this is not a map: it has no matrix at its top level; name a FileStorage, .npy, .npz, "
        ".flo or PGM file. A cascade is for clcascade");
  if (matrices->len == 2 && !alone)
    gst_cl_node_fail_settings (
        root, "it holds two matrices; give it as map, not as map-x or map-y");
  if (matrices->len > 2)
    refuse_matrices (root, matrices);
  for (guint i = 0; i < matrices->len && gst_cl_node_is_ok (root); i++)
    gst_cl_map_plane_init_from_matrix (&planes->items[planes->count++], matrices->pdata[i]);
  if (matrices->len != 2)
    return;

  const GstClNode *first = matrices->pdata[0], *second = matrices->pdata[1];
  const GstClMapPlane a = planes->items[0], b = planes->items[1];
  const gboolean single = a.channels == 1 && b.channels == 1;
  if (a.channels < b.channels || (single && are_x_and_y (second->name, first->name)))
    *planes = (Planes){ { b, a }, 2 };
  else if (a.channels == b.channels && !(single && are_x_and_y (first->name, second->name)))
    refuse_matrices (root, matrices);
}

/* Returns the tree that the new planes borrow from. */
static GstClNode *
add_file (Planes *planes, GBytes *bytes, gboolean alone)
{
  const gboolean is_array = gst_cl_map_is_array (bytes);
  GstClNode *root = is_array ? gst_cl_node_add (NULL, NULL, 0)
                             : gst_cl_tree_parse (bytes, GST_CL_MAP_MAX_FILE_SIZE);

  if (is_array)
    gst_cl_map_plane_init_from_array (&planes->items[planes->count++], bytes, root);
  else
    add_matrices (planes, root, alone);
  return root;
}

static gboolean
is_fixed_point (const Planes *planes)
{
  const GstClMapPlane *whole = &planes->items[0], *fractions = &planes->items[1];

  return planes->count == 2 && whole->channels == 2 && whole->type == 's' &&
      fractions->channels == 1 && (fractions->type == 'w' || fractions->type == 's');
}

static gboolean
check_planes (const Planes *planes, GError **error)
{
  const GstClMapPlane *x = &planes->items[0], *y = &planes->items[1];

  if (planes->count == 1)
    return x->channels == 2 ||
        GST_CL_BAD_SETTINGS (
            error, "it holds one coordinate only; give the two files as map-x and map-y");
  if (x->width != y->width || x->height != y->height)
    return GST_CL_BAD_FILE (error,
        "the map's halves are %dx%d and %dx%d; they should be of one size", x->width, x->height,
        y->width, y->height);
  if ((x->channels == 2 || y->channels == 2) && !is_fixed_point (planes))
    return GST_CL_BAD_SETTINGS (error,
        "one array already holds both coordinates; give it alone as map. Only a fixed-point map "
        "has two parts: int16 pairs, then uint16 fractions");
  return TRUE;
}

static void
merge_row (const Planes *planes, gint row, gfloat *out)
{
  const GstClMapPlane *first = &planes->items[0];
  const GstClMapPlane *second = first->channels == 2 ? first : &planes->items[1];
  gboolean fixed_point = is_fixed_point (planes);

  for (gint column = 0; column < first->width; column++) {
    gdouble x = gst_cl_map_plane_get (first, column, row, 0);
    gdouble y = gst_cl_map_plane_get (second, column, row, second->channels - 1);
    gboolean known = !(first->meaning == GST_CL_PLANE_PGM && x == G_MAXUINT16) &&
        !(second->meaning == GST_CL_PLANE_PGM && y == G_MAXUINT16);

    if (first->meaning == GST_CL_PLANE_FLOW) {
      known = fabs (x) <= UNKNOWN_FLOW && fabs (y) <= UNKNOWN_FLOW;
      x += column;
      y += row;
    } else if (fixed_point) {
      gdouble value = gst_cl_map_plane_get (&planes->items[1], column, row, 0);

      known = gst_cl_number_is_whole (value, G_MININT16, G_MAXUINT16);

      guint fractions = known ? (gint) value : 0;
      x += (gdouble) (fractions % FRACTION_STEPS) / FRACTION_STEPS;
      fractions /= FRACTION_STEPS;
      y += (gdouble) (fractions % FRACTION_STEPS) / FRACTION_STEPS;
    }
    known = known && gst_cl_number_is_finite (x) && gst_cl_number_is_finite (y);
    *out++ = known ? x : NAN;
    *out++ = known ? y : NAN;
  }
}

static gboolean
merge (const Planes *planes, GstClMapFile *map, GError **error)
{
  *map = (GstClMapFile){ planes->items[0].width, planes->items[0].height };
  map->coordinates = g_try_new0 (gfloat, (gsize) 2 * map->width * map->height);
  for (gint row = 0; map->coordinates && row < map->height; row++)
    merge_row (planes, row, map->coordinates + (gsize) 2 * map->width * row);
  return map->coordinates || GST_CL_BAD_FILE (error, GST_CL_NO_ROOM);
}

/* Taken for pixels, other units would crowd the whole picture around the source's first pixel. */
static gboolean
check_units (const GstClMapFile *map, GError **error)
{
  const gint side = MIN (map->width, map->height);
  gfloat least = 0, most = 0;
  gboolean whole = TRUE;

  for (gsize i = 0; i < (gsize) 2 * map->width * map->height; i++) {
    const gfloat value = isnan (map->coordinates[i]) ? 0 : map->coordinates[i];

    least = MIN (least, value);
    most = MAX (most, value);
    whole = whole && value == floorf (value);
  }
  if (side >= MIN_JUDGED_SIDE && !whole && MAX (-least, most) < MAX_NORMALIZED)
    return GST_CL_BAD_FILE (error,
        "its values are normalized, not pixels; for a source of W x H, save %s",
        least < -0.5 ? "(x + 1) * W / 2 - 0.5 and (y + 1) * H / 2 - 0.5"
                     : "x * W - 0.5 and y * H - 0.5, or for an ST map (1 - y) * H - 0.5");
  if (side >= MIN_JUDGED_SIDE && least < -1 && MAX (-least, most) < side / 4.0)
    return GST_CL_BAD_FILE (
        error, "its values are displacements, not positions; add each pixel's own column and row");
  return TRUE;
}

GstClMapFile *
gst_cl_map_file_parse (
    GBytes *bytes, const gchar *name, GBytes *y_bytes, const gchar *y_name, GError **error)
{
  Planes planes = { 0 };
  g_autoptr (GstClNode) x = add_file (&planes, bytes, !y_bytes);
  g_autoptr (GstClNode) y = y_bytes && !x->error ? add_file (&planes, y_bytes, FALSE) : NULL;
  g_autoptr (GstClMapFile) map = g_new0 (GstClMapFile, 1);

  if (!gst_cl_tree_check (x, name, error) || (y && !gst_cl_tree_check (y, y_name, error)))
    return NULL;
  if (check_planes (&planes, error) && merge (&planes, map, error) && check_units (map, error))
    return g_steal_pointer (&map);

  g_autofree gchar *names = g_strjoin (" and ", name, y_bytes ? y_name : NULL, NULL);
  gst_cl_input_blame (names, error);
  return NULL;
}

GstClMapFile *
gst_cl_map_file_load (const gchar *path, const gchar *y_path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, GST_CL_MAP_MAX_FILE_SIZE, error);
  g_autoptr (GBytes) y_bytes =
      bytes && y_path ? gst_cl_input_read (y_path, GST_CL_MAP_MAX_FILE_SIZE, error) : NULL;

  if (!bytes || (y_path && !y_bytes))
    return NULL;
  return gst_cl_map_file_parse (bytes, path, y_bytes, y_path, error);
}

void
gst_cl_map_file_free (GstClMapFile *map)
{
  g_free (map->coordinates);
  g_free (map);
}
