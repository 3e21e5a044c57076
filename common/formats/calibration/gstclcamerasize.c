/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the size of a camera's pictures, and the part of the sensor that they show. */
#include "gstclcamerareader.h"

#include <math.h>

#define MAX_PICTURE_SIDE 65535

/* How far the principal point lies from the middle of such a picture, in sides. */
static gdouble
get_offset (const GstClCalibration *result, gdouble width, gdouble height)
{
  return fabs (result->camera_matrix[2] / width - 0.5) +
      fabs (result->camera_matrix[5] / height - 0.5);
}

static gboolean
check_sides (const GstClNode *node, gdouble width, gdouble height)
{
  return (gst_cl_number_is_whole (width, 1, MAX_PICTURE_SIDE) &&
             gst_cl_number_is_whole (height, 1, MAX_PICTURE_SIDE)) ||
      gst_cl_node_fail (node,
          "the picture needs a width and a height, in whole pixels from 1 to %d", MAX_PICTURE_SIDE);
}

static void
set_size (GstClCalibration *result, const GstClCameraField *field, gdouble width, gdouble height)
{
  if ((width == 0 && height == 0) || (result->width && field->ambiguous) ||
      !check_sides (field->node, width, height))
    return;
  if (result->width && (result->width != width || result->height != height))
    gst_cl_node_fail (field->node,
        "ambiguous: the file gives the sizes %dx%d and %.0fx%.0f; remove one", result->width,
        result->height, width, height);
  if (field->role != GST_CL_ROLE_WIDTH &&
      get_offset (result, width, height) > MAX (0.2, 3 * get_offset (result, height, width)))
    gst_cl_node_fail (field->node,
        "ambiguous: it reads as %.0fx%.0f, but the principal point suits %.0fx%.0f; if its sides "
        "are swapped, replace it by image_width and image_height",
        width, height, height, width);
  result->width = width;
  result->height = height;
  g_strlcpy (result->size_key, field->node->key, sizeof result->size_key);
}

static void
read_sides (GstClCameraReader *reader)
{
  const GstClValues width = gst_cl_camera_get_scalar (reader, GST_CL_ROLE_WIDTH);
  const GstClValues height = gst_cl_camera_get_scalar (reader, GST_CL_ROLE_HEIGHT);
  const GstClCameraField *side = width.field ? width.field : height.field;

  /* A lone "height" may be that of the camera's mount. */
  if (side && (!side->ambiguous || (width.field && height.field)))
    set_size (&reader->result, side, width.at[0], height.at[0]);

  for (GstClRole role = GST_CL_ROLE_SIZE; role <= GST_CL_ROLE_SHAPE; role++) {
    const GstClValues size = gst_cl_camera_get (reader, role);
    const gint x = size.field && (role == GST_CL_ROLE_SHAPE || size.field->dialect->by_columns);

    for (guint i = 2; size.count > 3 && i < size.count; i++) {
      if (size.at[i] != size.at[i % 2])
        gst_cl_node_fail (size.node,
            "ambiguous: it holds several sizes; replace it by image_width and image_height beside "
            "each camera's matrix");
    }
    if (size.field)
      set_size (&reader->result, size.field, size.at[x], size.at[!x]);
  }
}

/* ROS calibrates the whole sensor. Along @axis, each of the stream's pixels takes "binning" of the
 * sensor's, from an offset on. Zeros stand for all of the sensor, and for no binning. */
static void
apply_region (GstClCameraReader *reader, const GstClNode *region, gint axis)
{
  GstClCalibration *result = &reader->result;
  gdouble *const rows[] = { result->camera_matrix + 3 * axis, result->projection + 3 * axis };
  const GstClValues binning = gst_cl_camera_get_scalar (reader, GST_CL_ROLE_BINNING_X + axis);
  gint *side = axis ? &result->height : &result->width;
  const gint whole = *side ? *side : MAX_PICTURE_SIDE;
  gint offset = 0, length = 0, step = 1;

  if (region) {
    offset = gst_cl_node_read_int (region, axis ? "y_offset" : "x_offset", 0, whole - 1);
    length = gst_cl_node_read_int (region, axis ? "height" : "width", offset > 0, whole - offset);
  }
  if (gst_cl_number_is_whole (binning.at[0], 0, length ? length : whole))
    step = MAX ((gint) binning.at[0], 1);
  else
    gst_cl_node_fail (binning.node, "should be a whole number of pixels");

  *side = (length ? length : *side) / step;
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    rows[i][2] -= offset + (step - 1) / 2.0;
    for (gint j = 0; j < 3; j++)
      rows[i][j] /= step;
  }
}

void
gst_cl_camera_read_size (GstClCameraReader *reader)
{
  GstClCalibration *result = &reader->result;
  const gdouble *m = result->camera_matrix;
  const GstClCameraField *region = gst_cl_camera_find (reader, GST_CL_ROLE_REGION);
  const GstClValues view = gst_cl_camera_get (reader, GST_CL_ROLE_VIEW_SIZE);

  read_sides (reader);
  if (fabs (m[2]) < result->width / 16.0 && fabs (m[5]) < result->height / 16.0)
    gst_cl_node_fail (reader->camera->node,
        "its principal point lies in the picture's corner; if cx and cy count from the middle, add "
        "half the width and height");
  for (gint axis = 0; axis < 2; axis++)
    apply_region (reader, region ? region->node : NULL, axis);
  if (region && !result->width != !result->height)
    check_sides (region->node, 0, 0);
  if (view.node && result->has_projection && check_sides (view.node, view.at[0], view.at[1])) {
    result->view_width = view.at[0];
    result->view_height = view.at[1];
  }
}
