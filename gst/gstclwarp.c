/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clwarp
 * @title: clwarp
 *
 * Warps video by an affine or perspective matrix, by four corners, or by an angle, zoom and shift,
 * with the results of OpenCV's warpAffine() and warpPerspective(). Objects, points and masks move
 * with the picture.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! clwarp quad="<60,40,280,20,300,220,30,200>" \
 *     ! video/x-raw,width=640,height=480 ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclgeometry.h"
#include "gstclplaces.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_warp_debug);
#define GST_CAT_DEFAULT gst_cl_warp_debug

#define MIN_ZOOM 1e-4
#define MAX_ZOOM 1e4
#define MAX_SHIFT 1e6

typedef enum {
  FORM_ANGLE,
  FORM_MATRIX,
  FORM_QUAD,
} Form;

G_DECLARE_FINAL_TYPE (GstClWarp, gst_cl_warp, GST_CL, WARP, GstClGeometry)

struct _GstClWarp {
  GstClGeometry parent;

  GstClNumbers matrix, quad;
  gboolean inverse;
  gdouble angle, zoom, shift_x, shift_y;

  GstClSize matrix_output; /* the output's size, while the input had the one that @matrix is for */
};

G_DEFINE_TYPE (GstClWarp, gst_cl_warp, GST_TYPE_CL_GEOMETRY)
GST_ELEMENT_REGISTER_DEFINE (clwarp, "clwarp", GST_RANK_NONE, gst_cl_warp_get_type ())

/* After a change of the input's size, the output must still show the same part of the scene. */
static gboolean
scale_matrix (GstClWarp *self, GstClMatrix *matrix, GstClSize output, GError **error)
{
  const GstClFrameShape input = gst_cl_shape_of (&GST_CL_FILTER (self)->in_info);
  GstClSize first;

  if (!gst_cl_places_get_size (self, &self->matrix, input, &first, error))
    return FALSE;
  if (gst_cl_size_equal (first, input.size)) {
    self->matrix_output = output;
    return TRUE;
  }

  const GstClMatrix before = self->inverse ? gst_cl_matrix_resize (output, self->matrix_output)
                                           : gst_cl_matrix_resize (input.size, first);
  const GstClMatrix after = self->inverse ? gst_cl_matrix_resize (first, input.size)
                                          : gst_cl_matrix_resize (self->matrix_output, output);

  *matrix = gst_cl_matrix_multiply (after, gst_cl_matrix_multiply (*matrix, before));
  return TRUE;
}

static GstClMapping *
map_by_matrix (GstClWarp *self, GstClSize output, GError **error)
{
  const guint count = self->matrix.count;
  GstClMatrix matrix = GST_CL_MATRIX_IDENTITY;

  if (count != 6 && count != 9) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "matrix has %u numbers; give 6 (affine) or 9 (perspective), row by row", count);
    return NULL;
  }
  memcpy (matrix.m, self->matrix.values, count * sizeof (gdouble));
  if (!scale_matrix (self, &matrix, output, error))
    return NULL;

  GstClMapping *mapping =
      gst_cl_mapping_new_matrix (count == 6 ? GST_CL_MAPPING_AFFINE : GST_CL_MAPPING_PERSPECTIVE,
          matrix, self->inverse, output);

  if (!mapping)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "matrix is singular or not finite; give one that has an inverse, row by row");
  return mapping;
}

/* Whether the outline bends the same way at all four corners. A mirrored quad is convex too. */
static gboolean
is_convex (const gdouble quad[8])
{
  gint signs = 0;

  for (gint i = 0; i < 8; i += 2) {
    const gdouble *a = quad + i, *b = quad + (i + 2) % 8, *c = quad + (i + 4) % 8;
    const gdouble cross = (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]);

    signs += (cross > 0) - (cross < 0);
  }
  return ABS (signs) == 4;
}

static GstClMapping *
map_by_quad (GstClWarp *self, GstClSize output, GError **error)
{
  const GstClMatrix to_square = { { 1.0 / MAX (output.width - 1, 1), 0, 0, 0,
      1.0 / MAX (output.height - 1, 1), 0, 0, 0, 1 } };
  GstClMapping *mapping = NULL;
  g_autofree gdouble *quad = NULL;

  if (self->quad.count != 8) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "quad has %u numbers; give the x and y of four corners", self->quad.count);
    return NULL;
  }
  if (!gst_cl_places_scale (self, &self->quad, GST_CL_PLACES_POINTS,
          gst_cl_shape_of (&GST_CL_FILTER (self)->in_info), &quad, error))
    return NULL;
  if (is_convex (quad))
    mapping = gst_cl_mapping_new_matrix (GST_CL_MAPPING_PERSPECTIVE,
        gst_cl_matrix_multiply (gst_cl_matrix_square_to_quad (quad), to_square), TRUE, output);
  if (!mapping)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "quad is not convex; give its corners in the order top left, top right, bottom right, "
        "bottom left, with no three on a line");
  return mapping;
}

static GstClMapping *
map_by_angle (GstClWarp *self, GstClSize output, GError **error)
{
  const GstClSize input = gst_cl_geometry_get_input_size (GST_CL_GEOMETRY (self));
  const GstClPosition center = { (output.width - 1) / 2.0, (output.height - 1) / 2.0 };
  /* The rotation is rigid on the screen, where a pixel has this width. */
  const GstClFrameShape shape = gst_cl_shape_of (&GST_CL_FILTER (self)->out_info);
  const gdouble aspect = shape.pixel_aspect;
  /* The picture is stretched to the output, and so are the shifts. */
  const gdouble width = gst_cl_settings_get_first_frame (self, &self->shift_x, shape).size.width;
  const gdouble height = gst_cl_settings_get_first_frame (self, &self->shift_y, shape).size.height;
  GstClMatrix rotation = gst_cl_matrix_rotate (
      (GstClPosition){ center.x * aspect, center.y }, self->angle, self->zoom);

  rotation.m[1] /= aspect;
  rotation.m[3] *= aspect;
  rotation.m[2] = rotation.m[2] / aspect + self->shift_x * (output.width / width);
  rotation.m[5] += self->shift_y * (output.height / height);

  GstClMapping *mapping = gst_cl_mapping_new_matrix (GST_CL_MAPPING_AFFINE,
      gst_cl_matrix_multiply (rotation, gst_cl_matrix_resize (input, output)), FALSE, output);

  if (!mapping)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "angle, zoom, shift-x or shift-y is not a number");
  return mapping;
}

/* The way of giving the warp that was set last. */
static Form
choose_form (GstClWarp *self)
{
  const gdouble *angle_group[] = { &self->angle, &self->zoom, &self->shift_x, &self->shift_y };
  const guint64 matrix = self->matrix.count ? gst_cl_settings_order (self, &self->matrix) : 0;
  const guint64 quad = self->quad.count ? gst_cl_settings_order (self, &self->quad) : 0;
  guint64 angle = 0;

  for (guint i = 0; i < G_N_ELEMENTS (angle_group); i++)
    angle = MAX (angle, gst_cl_settings_order (self, angle_group[i]));
  return matrix > MAX (quad, angle) ? FORM_MATRIX : quad > angle ? FORM_QUAD : FORM_ANGLE;
}

/* A quad's view is a new picture, whose shape is the output's size. */
static gboolean
gst_cl_warp_configure (GstClFilter *filter, GError **error)
{
  gst_cl_geometry_make_square_pixels (
      GST_CL_GEOMETRY (filter), choose_form (GST_CL_WARP (filter)) == FORM_QUAD);
  return TRUE;
}

static gboolean
gst_cl_warp_prepare (GstClFilter *filter, GError **error)
{
  GstClWarp *self = GST_CL_WARP (filter);
  const GstClSize output = gst_cl_geometry_get_output_size (GST_CL_GEOMETRY (self));
  const Form form = choose_form (self);
  g_autoptr (GstClMapping) mapping = form == FORM_MATRIX ? map_by_matrix (self, output, error)
      : form == FORM_QUAD                                ? map_by_quad (self, output, error)
                                                         : map_by_angle (self, output, error);

  if (!mapping)
    return FALSE;

  const gdouble *m = mapping->to_output.m;

  GST_DEBUG_OBJECT (self, "source to output: <%g,%g,%g, %g,%g,%g, %g,%g,%g>", m[0], m[1], m[2],
      m[3], m[4], m[5], m[6], m[7], m[8]);
  gst_cl_geometry_set_mapping (GST_CL_GEOMETRY (self), mapping);
  return TRUE;
}

static void
gst_cl_warp_class_init (GstClWarpClass *klass)
{
  const GParamFlags controllable = GST_CL_SETTING | GST_PARAM_CONTROLLABLE;

  GST_CL_FILTER_CLASS (klass)->configure = gst_cl_warp_configure;
  GST_CL_FILTER_CLASS (klass)->prepare = gst_cl_warp_prepare;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, matrix),
      gst_cl_param_spec_numbers ("matrix", "Matrix",
          "From source to output pixels, row by row: 6 numbers (affine) or 9 (perspective)", 1));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, inverse),
      g_param_spec_boolean ("inverse", "Inverse", "The matrix leads from output to source pixels",
          FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, quad),
      gst_cl_param_spec_numbers ("quad", "Quad",
          "The x and y of four source points, clockwise from top left, that land on the output's "
          "corner pixels",
          1));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, angle),
      g_param_spec_double ("angle", "Angle", "Degrees counter-clockwise, about the centre",
          -G_MAXDOUBLE, G_MAXDOUBLE, 0, controllable));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, zoom),
      g_param_spec_double (
          "zoom", "Zoom", "Magnification about the centre", MIN_ZOOM, MAX_ZOOM, 1, controllable));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, shift_x),
      g_param_spec_double ("shift-x", "Shift x", "Output pixels to the right, after angle and zoom",
          -MAX_SHIFT, MAX_SHIFT, 0, controllable));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClWarp, shift_y),
      g_param_spec_double ("shift-y", "Shift y", "Output pixels down, after angle and zoom",
          -MAX_SHIFT, MAX_SHIFT, 0, controllable));

  gst_cl_filter_class_describe (klass, "OpenCL warp", "Filter/Effect/Video",
      "Rotates, zooms or corrects perspective", GST_CL_GEOMETRY_CAPS);
  GST_DEBUG_CATEGORY_INIT (gst_cl_warp_debug, "clwarp", 0, "OpenCL warp");
}

static void
gst_cl_warp_init (GstClWarp *self)
{
}
