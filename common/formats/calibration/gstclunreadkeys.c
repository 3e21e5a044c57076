/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Accounts for the keys that reading a camera has not used. One that is known to change the picture
 * is refused. One whose meaning is unknown is listed, for a warning. */
#include "gstclcamerareader.h"

/* Zeros, the identity matrix and "false" change nothing, and neither does a @scale of 1. */
static gboolean
is_neutral (const GstClNode *node, gboolean scale)
{
  const GArray *numbers = gst_cl_node_peek_numbers (node);
  gboolean zero = TRUE, identity = numbers->len == 9;

  for (guint i = 0; i < numbers->len; i++) {
    const gdouble number = gst_cl_numbers_get (numbers)[i];

    zero &= number == 0 || (scale && number == 1);
    identity &= number == (i % 4 == 0);
  }
  for (guint i = 0; numbers->len == 0 && i < gst_cl_node_count_children (node); i++)
    zero &= is_neutral (gst_cl_node_get_child (node, i), scale);
  return node->text ? gst_cl_node_says (node, "false no off none null") : zero || identity;
}

static gboolean
is_rectification (const GstClCameraField *field)
{
  const GArray *numbers = gst_cl_node_peek_numbers (field->node);
  gdouble matrix[9];

  return field->role == GST_CL_ROLE_PROJECTION
      ? gst_cl_get_camera_matrix (gst_cl_numbers_get (numbers), numbers->len, matrix)
      : field->role == GST_CL_ROLE_RECTIFICATION && !field->ambiguous;
}

void
gst_cl_camera_check_unread_keys (GstClCameraReader *reader)
{
  const GstClCameraField *matrix = gst_cl_camera_find (reader, GST_CL_ROLE_MATRIX);
  const gboolean has_projection = gst_cl_camera_find (reader, GST_CL_ROLE_PROJECTION) != NULL;
  g_autoptr (GString) unknown = g_string_new (NULL);

  for (guint i = 0; i < reader->fields->len; i++) {
    const GstClCameraField *field = &g_array_index (reader->fields, GstClCameraField, i);
    const gboolean has_camera = g_hash_table_contains (reader->owners, field);
    const gboolean scale = field->role == GST_CL_ROLE_UNSUPPORTED_SCALE;
    const GstClNode *node = field->node, *scope = reader->camera->scope;

    if (!has_camera && !has_projection && is_rectification (field))
      gst_cl_node_fail (node,
          "it is not clear whose rectification this is; put it beside that camera's matrix, and "
          "number the two alike");

    /* An "M" beside a better name for the camera matrix has not been read either. */
    const gboolean unread = field->role >= GST_CL_ROLE_UNSUPPORTED ||
        (field->side != GST_CL_NO_SIDE && !has_camera && field->role != GST_CL_ROLE_TRANSLATION) ||
        (g_str_equal (node->name, "m") && !(matrix && matrix->ambiguous));

    while (scope && scope != field->scope)
      scope = scope->parent;
    if (!unread || !scope || is_neutral (node, scale))
      continue;
    if (field->role == GST_CL_ROLE_UNSUPPORTED || (scale && !node->text) ||
        (field->in_distortion && field->role == GST_CL_ROLE_UNKNOWN &&
            gst_cl_node_is_nonzero (node)))
      gst_cl_node_fail (node,
          "this changes the picture in a way that OpenCV's lens models do not describe; calibrate "
          "with such a model on the frames as they come, or remove this key if it does not apply");
    if (unknown->len < sizeof reader->result.unknown_keys &&
        !gst_cl_vocabulary_is_irrelevant (node))
      g_string_append_printf (unknown, "%s%s", unknown->len ? ", " : "", node->key);
  }

  /* A character has up to four bytes. */
  g_utf8_strncpy (
      reader->result.unknown_keys, unknown->str, sizeof reader->result.unknown_keys / 4 - 1);
}
