/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes one camera of a file's fields, and refuses whatever would need a guess. */
#include "gstclcalibration.h"

#include "gstclcamerareader.h"
#include "gstcltree.h"

#include <math.h>

#define MAX_FILE_SIZE (256 * GST_CL_MIB)
#define MIN_FOCAL_LENGTH 4 /* pixels */

/* Gathers fx, fy, cx and cy, each given alone or in a pair. */
static GstClValues
read_parameters (const GstClCameraReader *reader)
{
  static const gchar *const names[] = { "fx", "fy", "cx", "cy" };
  GstClValues values = { reader->camera->node, .count = G_N_ELEMENTS (names) };

  for (guint i = 0; i < values.count; i++) {
    const GstClValues one = gst_cl_camera_get_scalar (reader, GST_CL_ROLE_FX + i);
    const GstClValues pair =
        gst_cl_camera_get (reader, i < 2 ? GST_CL_ROLE_FOCAL_LENGTHS : GST_CL_ROLE_PRINCIPAL_POINT);

    if (!one.node && pair.count != 2)
      gst_cl_node_fail (values.node, "there is no '%s' beside it; add it", names[i]);
    values.at[i] = one.node ? one.at[0] : pair.at[i % 2];
  }
  return values;
}

static void
read_camera_matrix (GstClCameraReader *reader)
{
  const GstClDialect *dialect = reader->camera->dialect;
  const GstClValues given = gst_cl_camera_get (reader, GST_CL_ROLE_MATRIX);
  const GstClValues skew = gst_cl_camera_get_scalar (reader, GST_CL_ROLE_SKEW);
  GstClValues values = given.node ? given : read_parameters (reader);
  const GstClNode *node = values.node;
  const gdouble *v = values.at;
  gdouble *m = reader->result.camera_matrix;

  if (given.count == 4 && fabs (v[0] - v[2]) < fabs (v[0] - v[1]) / 10)
    gst_cl_node_fail (
        node, "ambiguous: it looks like fx, cx, fy, cy; replace it by those four keys");
  if (values.count == 4)
    values = (GstClValues){ .count = 9, .at = { v[0], skew.at[0], v[2], 0, v[1], v[3], 0, 0, 1 } };

  const gboolean transposed = values.count == 9 && v[2] == 0 && v[5] == 0 && v[6] != 0;
  if (transposed && !dialect->by_columns)
    gst_cl_node_fail (node,
        "the matrix is transposed; write it as fx 0 cx, 0 fy cy, 0 0 1, and if it is MATLAB's, "
        "take 1 from cx and cy");
  if (transposed)
    values = (GstClValues){ .count = 9, .at = { v[0], v[3], v[6], v[1], v[4], v[7], 0, 0, v[8] } };
  if (!gst_cl_get_camera_matrix (v, values.count, m))
    gst_cl_node_fail (node,
        "should be the 9 numbers fx 0 cx, 0 fy cy, 0 0 1, or the 4 numbers fx, fy, cx, cy, with fx "
        "and fy above 0; is the camera calibrated?");
  if (m[0] < MAX (MIN_FOCAL_LENGTH, m[2] / 10))
    gst_cl_node_fail (node,
        "a focal length of %.3g is not in pixels; if it is in millimetres or normalized, convert "
        "fx, fy, cx and cy. Is the camera calibrated?",
        m[0]);
  if (skew.at[0] != 0 && fabs (skew.at[0] - m[1]) > 1e-3)
    gst_cl_node_fail (skew.node, "ambiguous: it differs from the camera matrix's; remove it");
  m[2] -= dialect->origin;
  m[5] -= dialect->origin;
}

/* Without a P, the camera that the file's others are rectified to gives the view and the size. */
static void
read_ideal_camera (GstClCameraReader *reader)
{
  GstClCameraReader ideal = *reader;
  GstClCalibration *result = &reader->result;

  ideal.camera = reader->ideal;
  read_camera_matrix (&ideal);
  gst_cl_camera_read_size (&ideal);
  memcpy (result->projection, ideal.result.camera_matrix, sizeof result->projection);
  memcpy (result->size_key, ideal.result.size_key, sizeof result->size_key);
  result->has_projection = TRUE;
  result->width = ideal.result.width;
  result->height = ideal.result.height;
}

/* Loose enough for a matrix printed with three decimals. */
static gboolean
is_rotation (const gdouble *m)
{
  for (guint i = 0; i < 3; i++) {
    for (guint j = 0; j < 3; j++) {
      if (fabs (m[i] * m[j] + m[3 + i] * m[3 + j] + m[6 + i] * m[6 + j] - (i == j)) > 0.01)
        return FALSE;
    }
  }
  return TRUE;
}

static void
read_rectification (GstClCameraReader *reader)
{
  GstClCalibration *result = &reader->result;
  const GstClValues p = gst_cl_camera_get (reader, GST_CL_ROLE_PROJECTION);
  GstClValues r = gst_cl_camera_get (reader, GST_CL_ROLE_RECTIFICATION);

  /* ROS fills what it has not calibrated with zeros. */
  const gboolean has_p = p.node && gst_cl_node_is_nonzero (p.node);
  const gboolean has_r = r.node && gst_cl_node_is_nonzero (r.node);

  /* A P of another form projects from the world, and an R without a P is the camera's pose. */
  if (has_p && p.count != 9 && p.count != 12 && p.count != 16 && !p.field->ambiguous)
    gst_cl_node_fail (p.node, "has %u numbers; a projection is 3x3, 3x4 or 4x4", p.count);
  result->has_projection = gst_cl_get_camera_matrix (p.at, p.count, result->projection);
  if (!result->has_projection && reader->ideal)
    read_ideal_camera (reader);
  if (!result->has_projection)
    memcpy (result->projection, result->camera_matrix, sizeof result->projection);

  const gboolean pose = has_r && r.field->ambiguous && !result->has_projection;
  if (pose && r.at[0] + r.at[4] + r.at[8] != 3 && !has_p &&
      !gst_cl_camera_find (reader, GST_CL_ROLE_TRANSLATION))
    gst_cl_node_fail (r.node,
        "ambiguous: with neither a P nor a T it may be a rectification or a pose; rename it to "
        "rectification_matrix, or remove it");
  if (!has_r || pose)
    r = (GstClValues){ .count = 9, .at = { 1, 0, 0, 0, 1, 0, 0, 0, 1 } };
  else if (r.count != 9 || !is_rotation (r.at))
    gst_cl_node_fail (r.node, "should be a 3x3 rotation, as stereoRectify() gives");
  memcpy (result->rectification, r.at, sizeof result->rectification);
}

static void
explain_absence (GstClCameraReader reader, GstClNode *root)
{
  const GstClCameraField top = {
    .dialect = gst_cl_dialect_find (root, NULL), .scope = root, .side = GST_CL_NO_SIDE
  };

  /* A model that has no camera matrix is better refused by its name. */
  reader.camera = &top;
  gst_cl_camera_read_lens (&reader);
  if (g_error_matches (root->error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS))
    g_clear_error (&root->error);
  if (gst_cl_node_find (root, "R1") && gst_cl_node_find (root, "P1"))
    gst_cl_node_fail (root,
        "it has a rectification but no camera matrix; join it with the file of M1, D1, M2 and D2");
  if (root->numbers)
    gst_cl_node_fail (root,
        "bare numbers, as numpy.savetxt() writes, are not a calibration; put them in one file as "
        "'camera_matrix: [fx, 0, cx, 0, fy, cy, 0, 0, 1]', with a line "
        "'distortion_coefficients: [k1, k2, p1, p2, k3]' or 'distortion_model: none'");
  gst_cl_node_fail (root,
      "this is not a calibration: it has no camera_matrix, K, intrinsics, or fx, fy, cx and cy. "
      "If it is a map, give it as map. A cascade is for clcascade");
}

gboolean
gst_cl_calibration_parse (GstClCalibration *calibration, GBytes *bytes, const gchar *name,
    guint camera, GstClLens lens, GError **error)
{
  g_autoptr (GstClNode) root = gst_cl_tree_parse (bytes, MAX_FILE_SIZE);
  g_auto (GstClCameraReader) reader;

  gst_cl_camera_reader_init (&reader, root);
  if (reader.cameras->len == 0) {
    explain_absence (reader, root);
  } else if (camera >= reader.cameras->len) {
    gst_cl_node_fail_settings (root,
        "there is no camera %u; the file has %u, so set camera to at most %u", camera,
        reader.cameras->len, reader.cameras->len - 1);
  } else {
    reader.camera = reader.cameras->pdata[camera];
    reader.asked = lens;
    gst_cl_camera_read_lens (&reader);
    read_camera_matrix (&reader);
    read_rectification (&reader);
    gst_cl_camera_read_size (&reader);
    gst_cl_camera_check_unread_keys (&reader);
    gst_cl_camera_read_distortion (&reader);
  }

  const gchar *foreign =
      root->error && (root->error->code == GST_RESOURCE_ERROR_READ || reader.product)
      ? gst_cl_foreign_explain (bytes)
      : NULL;
  if (foreign) {
    g_free (root->error->message);
    root->error->message = g_strdup (foreign);
  }
  if (gst_cl_node_is_ok (root))
    *calibration = reader.result;
  return gst_cl_tree_check (root, name, error);
}

gboolean
gst_cl_calibration_load (
    GstClCalibration *calibration, const gchar *path, guint camera, GstClLens lens, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, MAX_FILE_SIZE, error);

  return bytes && gst_cl_calibration_parse (calibration, bytes, path, camera, lens, error);
}
