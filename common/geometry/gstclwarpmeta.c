/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves a frame's metadata to its warped picture. */
#include "gstclwarpmeta.h"

#include "gstclobjectprivate.h"
#include "gstcloriginmeta.h"
#include "gstcloutlinemeta.h"
#include "gstclpointmeta.h"
#include "gstclsearchrecord.h"

/* The border is looked for at so many steps along each side of the output. One of a few pixels
 * shows no object. */
#define RIM_STEPS 16
#define HARMLESS_BORDER 2

static gboolean
is_kept (GType api)
{
  const gchar *const *tags = gst_meta_api_type_get_tags (api);

  if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE || api == GST_CL_OBJECT_META_API_TYPE ||
      api == GST_CL_POINT_META_API_TYPE || api == GST_CL_ORIGIN_META_API_TYPE)
    return TRUE;
  for (guint i = 0; tags && tags[i]; i++) {
    if (!g_str_equal (tags[i], GST_META_TAG_VIDEO_STR) &&
        !g_str_equal (tags[i], GST_META_TAG_VIDEO_COLORSPACE_STR))
      return FALSE;
  }
  /* These have no tags, but are about the old pixels. */
  return api != GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE &&
      api != GST_PARENT_BUFFER_META_API_TYPE;
}

static gboolean
copy_meta (GstBuffer *from, GstMeta **meta, gpointer to)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  if (info->transform_func && is_kept (info->api))
    info->transform_func (to, *meta, from, g_quark_from_static_string ("gst-copy"), &whole);
  return TRUE;
}

/* In place, so that a region keeps its ids and parameters. */
static gboolean
move_region (GstBuffer *buffer, GstMeta **meta, gpointer forward)
{
  if ((*meta)->info->api != GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    return TRUE;

  GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) *meta;
  GstVideoRectangle box = { (gint) region->x, (gint) region->y, (gint) region->w,
    (gint) region->h };

  if (gst_cl_forward_map_find_box (forward, &box)) {
    region->x = box.x;
    region->y = box.y;
    region->w = box.w;
    region->h = box.h;
  } else {
    *meta = NULL;
  }
  return TRUE;
}

/* For a position in which whole numbers are the edges of pixels. One that a lens or a map does not
 * show becomes NaN. */
static GstClPosition
move_edge (GstClForwardMap *forward, gdouble x, gdouble y)
{
  const GstClPosition center =
      gst_cl_forward_map_find_point (forward, (GstClPosition){ x - 0.5, y - 0.5 });

  return (GstClPosition){ center.x + 0.5, center.y + 0.5 };
}

static void
move_landmarks (GstBuffer *buffer, gint id, GstClForwardMap *forward)
{
  g_autoptr (GArray) landmarks = gst_cl_buffer_get_landmarks (buffer, id);

  for (guint i = 0; i < landmarks->len; i += 2) {
    gfloat *pair = &g_array_index (landmarks, gfloat, i);
    const GstClPosition moved = move_edge (forward, pair[0], pair[1]);

    pair[0] = (gfloat) moved.x;
    pair[1] = (gfloat) moved.y;
  }
  if (landmarks->len > 0)
    gst_cl_buffer_set_landmarks (buffer, id, (gfloat *) landmarks->data, landmarks->len / 2);
}

static void
move_objects (GstBuffer *from, GstBuffer *to, GstClForwardMap *forward)
{
  g_autoptr (GArray) list = gst_cl_buffer_peek_objects (from);
  GstClObject *objects = (GstClObject *) list->data;
  guint kept = 0;

  if (list->len == 0)
    return;

  g_autoptr (GHashTable) gone = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < list->len; i++) {
    GstClObject object = objects[i];
    GstVideoRectangle box = { object.x, object.y, object.width, object.height };

    if (!gst_cl_forward_map_find_box (forward, &box)) {
      g_hash_table_add (gone, GINT_TO_POINTER (object.id));
      continue;
    }
    object.x = box.x;
    object.y = box.y;
    object.width = box.w;
    object.height = box.h;
    objects[kept++] = object;
    move_landmarks (to, object.id, forward);
  }
  gst_cl_objects_forget_parents (g_array_set_size (list, kept), gone);

  /* The regions go first: then they match their objects again, and none is made anew. */
  gst_buffer_foreach_meta (to, move_region, forward);
  gst_cl_buffer_set_objects (to, objects, kept);
}

static void
move_points (GstBuffer *buffer, GstClForwardMap *forward)
{
  g_autoptr (GArray) list = gst_cl_buffer_get_points (buffer);
  GstClPoint *points = (GstClPoint *) list->data;
  guint kept = 0;

  for (guint i = 0; i < list->len; i++) {
    GstClPoint point = points[i];
    const GstClPosition now =
        gst_cl_forward_map_find_point (forward, (GstClPosition){ point.x, point.y });

    if (!gst_cl_forward_map_shows (forward, now))
      continue;

    GstClPosition before = now;

    if (point.dx != 0 || point.dy != 0)
      before = gst_cl_forward_map_find_point (
          forward, (GstClPosition){ point.x - point.dx, point.y - point.dy });
    if (!gst_cl_position_is_finite (before))
      before = now;
    point.x = (gfloat) now.x;
    point.y = (gfloat) now.y;
    point.dx = (gfloat) (now.x - before.x);
    point.dy = (gfloat) (now.y - before.y);
    points[kept++] = point;
  }
  if (list->len > 0)
    gst_cl_buffer_set_points (buffer, points, kept);
}

/* Only the corners move: under a lens, the lines between them stay straight. */
static void
move_outlines (GstBuffer *from, GstBuffer *to, GstClForwardMap *forward)
{
  g_autoptr (GArray) outlines = gst_cl_buffer_get_outlines (from);

  for (guint i = 0; i < outlines->len; i++) {
    const GstClOutline *outline = &g_array_index (outlines, GstClOutline, i);
    gdouble *places = (gdouble *) outline->places->data;

    for (guint j = 0; j < outline->places->len; j += 2) {
      const GstClPosition moved = move_edge (forward, places[j], places[j + 1]);

      places[j] = moved.x;
      places[j + 1] = moved.y;
    }
    gst_cl_buffer_add_outline (to, outline);
  }
}

void
gst_cl_warp_meta_move (GstBuffer *from, GstBuffer *to, GstClForwardMap *forward)
{
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_buffer_foreach_meta (from, copy_meta, to);
  move_objects (from, to, forward);
  move_points (to, forward);
  move_outlines (from, to, forward);
}

static gboolean
shows_border (const GstClMapping *mapping, GstClSize source)
{
  for (gint row = 0; row <= RIM_STEPS; row++) {
    for (gint column = 0; column <= RIM_STEPS; column += row % RIM_STEPS == 0 ? 1 : RIM_STEPS) {
      const GstClPosition from = gst_cl_mapping_to_source (mapping,
          (GstClPosition){ (mapping->size.width - 1.0) * column / RIM_STEPS,
              (mapping->size.height - 1.0) * row / RIM_STEPS });

      if (fmin (from.x, from.y) < -HARMLESS_BORDER ||
          fmax (from.x - source.width, from.y - source.height) >= HARMLESS_BORDER)
        return TRUE;
    }
  }
  return FALSE;
}

void
gst_cl_warp_meta_move_search_records (
    GstBuffer *buffer, const GstClMapping *mapping, GstClSize source, gboolean repeats)
{
  guint count;
  GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);
  const gboolean has_copies = count > 0 && repeats && shows_border (mapping, source);
  const GstClMatrix matrix = gst_cl_matrix_for_edges (mapping->to_output);

  for (guint i = 0; i < count; i++) {
    GstClPictureHistory *history = &records[i].history;

    if (gst_cl_mapping_is_matrix (mapping))
      gst_cl_picture_history_add_matrix (history, source, mapping->size, matrix);
    else
      gst_cl_picture_history_add_mapping (history, source, mapping->size, (guintptr) mapping);
    history->misplaced |= has_copies;
  }
}

static gboolean
map_to_source (gconstpointer mapping, gdouble *x, gdouble *y)
{
  const GstClPosition source = gst_cl_mapping_to_source (mapping, (GstClPosition){ *x, *y });

  *x = source.x;
  *y = source.y;
  return gst_cl_position_is_finite (source);
}

void
gst_cl_warp_meta_add_origin (GstBuffer *buffer, GstClMapping *mapping)
{
  g_autoptr (GBytes) data = g_bytes_new_with_free_func (mapping, sizeof *mapping,
      (GDestroyNotify) gst_cl_mapping_unref, gst_cl_mapping_ref (mapping));

  gst_cl_buffer_add_origin (buffer, map_to_source, data);
}
