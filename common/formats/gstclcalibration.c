/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes one camera of a file's fields, and refuses whatever would need a guess. */
#include "gstclcalibration.h"

#include "gstclcamerareader.h"
#include "gstclfilekind.h"

#include <math.h>

#define MAX_PICTURE_SIDE 65535

static gboolean
is_camera_matrix (const gdouble *m)
{
  return m[0] > 0 && m[4] > 0 && fabs (m[3]) + fabs (m[6]) + fabs (m[7]) + fabs (m[8] - 1) < 1e-6;
}

/* Takes the top-left 3x3 of a 3x3, 3x4 or 4x4 matrix. */
static gboolean
take_3x3 (const GstClValues *values, gdouble *matrix)
{
  guint columns = values->count == 9 ? 3 : 4;

  if (values->count != 9 && values->count != 12 && values->count != 16)
    return FALSE;
  for (guint i = 0; i < 9; i++)
    matrix[i] = values->at[i / 3 * columns + i % 3];
  return TRUE;
}

/* Gathers fx, fy, cx and cy, each given alone or in a pair. */
static gboolean
read_parameters (const GstClCameraReader *reader, GstClValues *values, GError **error)
{
  static const gchar *const names[] = { "fx", "fy", "cx", "cy" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    GstClValues one, pair;

    if (!gst_cl_camera_read_scalar (reader, GST_CL_ROLE_FX + i, &one, error) ||
        !gst_cl_camera_read_role (
            reader, i < 2 ? GST_CL_ROLE_FOCAL_LENGTHS : GST_CL_ROLE_PRINCIPAL_POINT, &pair, error))
      return FALSE;
    if (!one.field && pair.count != 2)
      return GST_CL_BAD_NODE (
          reader->camera->node, error, "there is no '%s' beside it; add it", names[i]);
    values->at[values->count++] = one.field ? one.at[0] : pair.at[i % 2];
  }
  return TRUE;
}

static gboolean
read_camera_matrix (GstClCameraReader *reader, GError **error)
{
  gdouble *m = reader->result.camera_matrix;
  GstClValues values;

  if (!gst_cl_camera_read_role (reader, GST_CL_ROLE_MATRIX, &values, error))
    return FALSE;

  const GstClNode *node = (values.field ? values.field : reader->camera)->node;
  if (!values.field && !read_parameters (reader, &values, error))
    return FALSE;
  if (values.count == 4)
    memcpy (m, (gdouble[]){ values.at[0], 0, values.at[2], 0, values.at[1], values.at[3], 0, 0, 1 },
        9 * sizeof (gdouble));
  else if (!take_3x3 (&values, m))
    return GST_CL_BAD_NODE (
        node, error, "has %u numbers; a camera matrix has 9, or is fx, fy, cx, cy", values.count);

  if (m[2] == 0 && m[5] == 0 && m[6] != 0)
    return GST_CL_BAD_NODE (node, error,
        "the matrix is transposed, as MATLAB's is; write it as fx 0 cx, 0 fy cy, 0 0 1, counting "
        "pixels from 0");
  if (!is_camera_matrix (m))
    return GST_CL_BAD_NODE (node, error,
        "should be fx 0 cx, 0 fy cy, 0 0 1, with fx and fy above 0; is the camera calibrated?");
  return TRUE;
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

/* ROS fills what it has not calibrated with zeros. */
static gboolean
is_given (const GstClValues *values)
{
  for (guint i = 0; i < values->count; i++) {
    if (values->at[i] != 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean
read_rectification (GstClCameraReader *reader, GError **error)
{
  GstClCalibration *result = &reader->result;
  GstClValues p, r;

  if (!gst_cl_camera_read_role (reader, GST_CL_ROLE_PROJECTION, &p, error) ||
      !gst_cl_camera_read_role (reader, GST_CL_ROLE_RECTIFICATION, &r, error))
    return FALSE;

  /* A P of another form projects from the world, and an R without a P is the camera's pose. */
  if (is_given (&p) && !take_3x3 (&p, result->projection) && !p.field->terse)
    return GST_CL_BAD_NODE (
        p.field->node, error, "has %u numbers; a projection is 3x3, 3x4 or 4x4", p.count);
  result->has_projection = is_camera_matrix (result->projection);
  if (!result->has_projection)
    memcpy (result->projection, result->camera_matrix, sizeof result->projection);

  if (!is_given (&r) || (r.field->terse && !result->has_projection))
    r = (GstClValues){ .count = 9, .at = { 1, 0, 0, 0, 1, 0, 0, 0, 1 } };
  else if (r.count != 9 || !is_rotation (r.at))
    return GST_CL_BAD_NODE (
        r.field->node, error, "should be a 3x3 rotation, as stereoRectify() gives");
  memcpy (result->rectification, r.at, sizeof result->rectification);
  return TRUE;
}

/* How far the principal point lies from the middle of such a picture, in sides. */
static gdouble
get_offset (const GstClCalibration *result, gdouble width, gdouble height)
{
  return fabs (result->camera_matrix[2] / width - 0.5) +
      fabs (result->camera_matrix[5] / height - 0.5);
}

static gboolean
set_size (GstClCalibration *result, const GstClField *field, gdouble width, gdouble height,
    GError **error)
{
  if (width == 0 && height == 0)
    return TRUE;
  if (!gst_cl_number_is_whole (width, 1, MAX_PICTURE_SIDE) ||
      !gst_cl_number_is_whole (height, 1, MAX_PICTURE_SIDE))
    return GST_CL_BAD_NODE (field->node, error,
        "the picture needs a width and a height, in whole pixels from 1 to %d", MAX_PICTURE_SIDE);
  if (result->width && field->terse)
    return TRUE;
  if (result->width && (result->width != width || result->height != height))
    return GST_CL_BAD_NODE (field->node, error,
        "ambiguous: the file gives the sizes %dx%d and %.0fx%.0f; remove one", result->width,
        result->height, width, height);
  if (field->role != GST_CL_ROLE_WIDTH &&
      get_offset (result, width, height) > MAX (0.2, 3 * get_offset (result, height, width)))
    return GST_CL_BAD_NODE (field->node, error,
        "ambiguous: it reads as %.0fx%.0f, but the principal point suits %.0fx%.0f; give "
        "image_width and image_height instead",
        width, height, height, width);
  result->width = width;
  result->height = height;
  return TRUE;
}

static gboolean
read_size (GstClCameraReader *reader, GError **error)
{
  GstClCalibration *result = &reader->result;
  GstClValues width, height, size, shape;

  if (!gst_cl_camera_read_scalar (reader, GST_CL_ROLE_WIDTH, &width, error) ||
      !gst_cl_camera_read_scalar (reader, GST_CL_ROLE_HEIGHT, &height, error) ||
      !gst_cl_camera_read_role (reader, GST_CL_ROLE_SIZE, &size, error) ||
      !gst_cl_camera_read_role (reader, GST_CL_ROLE_SHAPE, &shape, error))
    return FALSE;

  /* A lone "height" may be that of the camera's mount. */
  const GstClField *side = width.field ? width.field : height.field;
  if (side && (!side->terse || (width.field && height.field)) &&
      !set_size (result, side, width.at[0], height.at[0], error))
    return FALSE;
  return (size.count < 2 || set_size (result, size.field, size.at[0], size.at[1], error)) &&
      (shape.count < 2 || set_size (result, shape.field, shape.at[1], shape.at[0], error));
}

static gboolean
read_camera (
    GstClCameraReader *reader, const GstClNode *root, guint camera, GstClLens lens, GError **error)
{
  const GPtrArray *cameras = reader->fields->cameras;

  if (cameras->len == 0) {
    /* A model that has no camera matrix is better refused by its name. */
    GstClField top = { .scope = root, .side = GST_CL_NO_SIDE };
    GstClCameraReader whole = { .fields = reader->fields, .camera = &top };

    if (!gst_cl_camera_read_lens (&whole, GST_CL_LENS_AUTO, error))
      return FALSE;
    if (gst_cl_node_find (root, "R1") && gst_cl_node_find (root, "P1"))
      return GST_CL_BAD_FILE (error,
          "it has a rectification but no camera matrix; join it with the file of M1, D1, M2 and "
          "D2");
    return GST_CL_BAD_FILE (error,
        "this is not a calibration: it has no camera_matrix, K, intrinsics, or fx, fy, cx and cy");
  }
  if (camera >= cameras->len)
    return GST_CL_BAD_SETTINGS (error,
        "there is no camera %u; the file has %u, so set camera to at most %u", camera, cameras->len,
        cameras->len - 1);

  reader->camera = cameras->pdata[camera];
  return gst_cl_camera_read_lens (reader, lens, error) && read_camera_matrix (reader, error) &&
      gst_cl_camera_read_distortion (reader, error) && read_rectification (reader, error) &&
      read_size (reader, error);
}

gboolean
gst_cl_calibration_parse (GstClCalibration *calibration, GBytes *bytes, const gchar *name,
    guint camera, GstClLens lens, GError **error)
{
  g_autoptr (GstClNode) root = gst_cl_file_parse_as (bytes, GST_CL_FILE_CALIBRATION, error);
  g_autoptr (GstClFields) fields = root ? gst_cl_fields_collect (root) : NULL;
  GstClCameraReader reader = { .fields = fields };

  if (!fields || !read_camera (&reader, root, camera, lens, error)) {
    gst_cl_input_blame (name, error);
    return FALSE;
  }
  *calibration = reader.result;
  return TRUE;
}

gboolean
gst_cl_calibration_load (
    GstClCalibration *calibration, const gchar *path, guint camera, GstClLens lens, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_file_read (path, GST_CL_FILE_CALIBRATION, error);

  return bytes && gst_cl_calibration_parse (calibration, bytes, path, camera, lens, error);
}
