/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the fields of a calibration file, and sorts them into cameras. */
#include "gstclcamerareader.h"

static gboolean
is_list_of_mappings (const GstClNode *node)
{
  const GstClNode *item = node->children ? gst_cl_node_get_child (node, 0) : NULL;

  return item && !item->key && item->children && gst_cl_node_get_child (item, 0)->key;
}

static void
add_field (GstClCameraReader *reader, GstClCameraField field)
{
  const GstClNode *node = field.node;

  if (field.in_distortion &&
      (field.role == GST_CL_ROLE_TYPE || field.role == GST_CL_ROLE_CAMERA_MODEL))
    field.role = GST_CL_ROLE_LENS_MODEL;

  /* An empty value says nothing, but is kept where a camera cannot do without it. */
  if (gst_cl_node_says (node, "null") || !(node->text || node->numbers || node->children)) {
    if (field.role > GST_CL_ROLE_CY)
      return;
    field.ambiguous = TRUE;
  }
  if (node->key)
    g_array_append_val (reader->fields, field);
}

/* Collects the fields inside @node, which inherit from @around. TRUE if one may make a camera. */
static gboolean
collect (GstClCameraReader *reader, const GstClNode *node, const GstClCameraField *around)
{
  const GstClDialect *dialect = gst_cl_dialect_find (node, around->dialect);
  gboolean has_camera = FALSE;

  for (guint i = 0; i < gst_cl_node_count_children (node); i++) {
    const GstClNode *child = gst_cl_node_get_child (node, i);
    const GstClMeaning meaning = gst_cl_vocabulary_look_up (child, dialect);
    const gboolean sided = meaning.side != GST_CL_NO_SIDE, is_list = is_list_of_mappings (child);
    GstClCameraField field = { meaning.role, meaning.ambiguous, child, dialect, around->scope,
      sided ? meaning.side : around->side, sided ? meaning.side : around->rank,
      around->role == GST_CL_ROLE_COEFFICIENTS };

    if (field.role == GST_CL_ROLE_IGNORED)
      continue;
    if (is_list || (child->children && field.role == GST_CL_ROLE_UNKNOWN)) {
      /* A list of mappings is a list of cameras, whatever its key. */
      const GstClCameraField inner = { GST_CL_ROLE_GROUP, FALSE, child, dialect, child,
        GST_CL_NO_SIDE,
        child->name ? gst_cl_vocabulary_get_side (child->name, around->rank) : around->rank };

      field.role = GST_CL_ROLE_UNKNOWN;
      if (collect (reader, child, &inner))
        has_camera = TRUE;
      else
        add_field (reader, field);
    } else if (meaning.is_group) {
      has_camera |= collect (reader, child, &field);
    } else {
      add_field (reader, field);
      has_camera |= field.role <= GST_CL_ROLE_FX;
    }
  }
  return has_camera;
}

static guint
hash_camera (gconstpointer data)
{
  const GstClCameraField *field = data;

  return g_direct_hash (field->scope) + field->side;
}

static gboolean
is_same_camera (gconstpointer a, gconstpointer b)
{
  const GstClCameraField *first = a, *second = b;

  return first->scope == second->scope && first->side == second->side;
}

static gint
compare_ranks (gconstpointer a, gconstpointer b)
{
  return (*(const GstClCameraField *const *) a)->rank -
      (*(const GstClCameraField *const *) b)->rank;
}

static gboolean
is_rectified (GstClCameraReader reader, const GstClCameraField *camera)
{
  reader.camera = camera;
  return gst_cl_camera_find (&reader, GST_CL_ROLE_PROJECTION) ||
      (gst_cl_camera_find (&reader, GST_CL_ROLE_RECTIFICATION) &&
          !gst_cl_camera_find (&reader, GST_CL_ROLE_TRANSLATION));
}

/* ORB-SLAM and OpenVSLAM also list the ideal camera that a pair is rectified to, which makes no
 * pictures. It has no side, no rectification and no distortion. */
static void
drop_rectified_camera (GstClCameraReader *reader)
{
  GPtrArray *cameras = reader->cameras;
  const GstClCameraField *first = cameras->pdata[0], *second = cameras->pdata[1];

  if (first->rank != GST_CL_NO_SIDE || second->rank == GST_CL_NO_SIDE ||
      is_rectified (*reader, first) || !is_rectified (*reader, second))
    return;
  for (guint i = 0; i < reader->fields->len; i++) {
    const GstClCameraField *field = &g_array_index (reader->fields, GstClCameraField, i);

    if (field->role >= GST_CL_ROLE_COEFFICIENTS && field->role <= GST_CL_ROLE_LAST_COEFFICIENT &&
        is_same_camera (field, first) && gst_cl_node_is_nonzero (field->node))
      return;
  }
  reader->ideal = g_ptr_array_remove_index (cameras, 0);
}

void
gst_cl_camera_reader_init (GstClCameraReader *reader, const GstClNode *root)
{
  const GstClCameraField top = {
    .role = GST_CL_ROLE_GROUP, .scope = root, .side = GST_CL_NO_SIDE, .rank = GST_CL_NO_SIDE
  };

  *reader = (GstClCameraReader){ g_array_new (FALSE, FALSE, sizeof (GstClCameraField)),
    g_ptr_array_new (), g_hash_table_new (hash_camera, is_same_camera) };
  collect (reader, root, &top);

  /* An "M" may be a pose or a homography, so it makes a camera only if nothing else does. */
  for (guint pass = 0; pass < 2 && reader->cameras->len == 0; pass++) {
    for (guint i = 0; i < reader->fields->len; i++) {
      GstClCameraField *field = &g_array_index (reader->fields, GstClCameraField, i);

      if (field->role <= GST_CL_ROLE_FX &&
          (pass == 1 || !field->ambiguous || strpbrk (field->node->name, "kf")) &&
          g_hash_table_add (reader->owners, field))
        g_ptr_array_add (reader->cameras, field);
    }
  }
  g_ptr_array_sort (reader->cameras, compare_ranks);
  if (reader->cameras->len > 2)
    drop_rectified_camera (reader);
}

void
gst_cl_camera_reader_clear (GstClCameraReader *reader)
{
  g_array_unref (reader->fields);
  g_ptr_array_unref (reader->cameras);
  g_hash_table_unref (reader->owners);
}

static void
select_at (const GstClCameraReader *reader, const GstClCameraField *place, GstClRole role,
    GPtrArray *selected)
{
  for (gboolean ambiguous = FALSE; ambiguous <= TRUE && selected->len == 0; ambiguous++) {
    for (guint i = 0; i < reader->fields->len; i++) {
      GstClCameraField *field = &g_array_index (reader->fields, GstClCameraField, i);

      if (field->role == role && field->ambiguous == ambiguous && is_same_camera (field, place))
        g_ptr_array_add (selected, field);
    }
  }
}

GPtrArray *
gst_cl_camera_select (const GstClCameraReader *reader, GstClRole role)
{
  GPtrArray *selected = g_ptr_array_new ();
  /* The "R" beside "K1" is the pose of a second camera, even if the file lacks that one. */
  gboolean shared = role >= GST_CL_ROLE_LENS_MODEL ||
      (g_hash_table_size (reader->owners) == 1 && role < GST_CL_ROLE_RECTIFICATION);
  GstClCameraField place = { .scope = reader->camera->scope, .side = GST_CL_NO_SIDE };

  select_at (reader, reader->camera, role, selected);
  for (; shared && place.scope; place.scope = place.scope->parent)
    select_at (reader, &place, role, selected);
  return selected;
}

const GstClCameraField *
gst_cl_camera_find (const GstClCameraReader *reader, GstClRole role)
{
  g_autoptr (GPtrArray) fields = gst_cl_camera_select (reader, role);

  return fields->len > 0 ? fields->pdata[0] : NULL;
}
