/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the numbers of a camera's fields. */
#include "gstclcamerareader.h"

#include <math.h>

gboolean
gst_cl_get_camera_matrix (const gdouble *values, guint count, gdouble m[9])
{
  if (count != 9 && count != 12 && count != 16)
    return FALSE;
  for (guint i = 0; i < 9; i++)
    m[i] = values[i / 3 * (count == 9 ? 3 : 4) + i % 3];
  return m[0] > 0 && m[4] > 0 && fabs (m[3]) + fabs (m[6]) + fabs (m[7]) + fabs (m[8] - 1) < 1e-6;
}

static GstClValues
read_field (const GstClCameraField *field)
{
  const GstClNode *node = field->node;
  GstClValues values = { node, field };

  if (field->role >= GST_CL_ROLE_SIZE && node->text) {
    g_autoptr (GArray) sides = gst_cl_numbers_new ();

    if (*gst_cl_numbers_scan (sides, node->text, strchr (node->text, '\0'), "xX,()", "") ||
        sides->len != 2)
      gst_cl_node_fail (node, "'%.40s' is not a size in pixels", node->text);
    else
      memcpy (values.at, sides->data, (values.count = 2) * sizeof (gdouble));
    return values;
  }

  const guint count = gst_cl_node_get_numbers (node)->len;
  if (count > GST_CL_MAX_VALUES)
    gst_cl_node_fail (node, "has %u numbers, which is too many", count);
  if (count < gst_cl_node_peek_double (node, "rows", 0) * gst_cl_node_peek_double (node, "cols", 0))
    gst_cl_node_fail (node,
        "has %u numbers, fewer than its rows and cols say; the file is truncated or damaged",
        count);
  values.count = MIN (count, GST_CL_MAX_VALUES);
  gst_cl_node_get_doubles (node, values.at, values.count);
  return values;
}

GstClValues
gst_cl_camera_get (const GstClCameraReader *reader, GstClRole role)
{
  g_autoptr (GPtrArray) fields = gst_cl_camera_select (reader, role);
  const GstClValues values = fields->len > 0 ? read_field (fields->pdata[0]) : (GstClValues){ 0 };

  for (guint i = 1; i < fields->len; i++) {
    const GstClValues other = read_field (fields->pdata[i]);

    for (guint j = 0; j < GST_CL_MAX_VALUES; j++) {
      if (other.count != values.count || other.at[j] != values.at[j])
        gst_cl_node_fail (other.node, "ambiguous: it differs from '%.60s' on line %u; remove one",
            values.node->key, values.node->line);
    }
  }
  return values;
}

GstClValues
gst_cl_camera_get_scalar (const GstClCameraReader *reader, GstClRole role)
{
  const GstClValues values = gst_cl_camera_get (reader, role);

  if (values.node && values.count != 1)
    gst_cl_node_fail (values.node, "should be one number");
  return values;
}
