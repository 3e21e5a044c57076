/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clstabilize
 * @title: clstabilize
 *
 * Removes camera shake in one pass, and follows deliberate pans. It works live with no delay, or
 * better with #GstClStabilize:lookahead. Objects, points and masks move with the picture.
 * gst_cl_buffer_get_camera_motion() tells how the camera moved, and how that was corrected.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clstabilize lookahead=15 \
 *     ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclcameramotionmeta.h"
#include "gstclegomotion.h"
#include "gstclgeometry.h"
#include "gstclviewpath.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_stabilize_debug);
#define GST_CAT_DEFAULT gst_cl_stabilize_debug

#define MAX_FRAMES 300
#define MAX_CROP 0.25

G_DECLARE_FINAL_TYPE (GstClStabilize, gst_cl_stabilize, GST_CL, STABILIZE, GstClGeometry)

struct _GstClStabilize {
  GstClGeometry parent;

  /* Settings. */
  GstClViewParams view;
  GstClMotionModel motion;

  GstClEgoMotion *ego_motion;
  GstClViewPath *path; /* of the frames that are held back */
};

G_DEFINE_TYPE (GstClStabilize, gst_cl_stabilize, GST_TYPE_CL_GEOMETRY)
GST_ELEMENT_REGISTER_DEFINE (
    clstabilize, "clstabilize", GST_RANK_NONE, gst_cl_stabilize_get_type ())

static gboolean
gst_cl_stabilize_configure (GstClFilter *filter, GError **error)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);

  if (!self->path) {
    self->ego_motion = gst_cl_ego_motion_new ();
    self->path = gst_cl_view_path_new ();
  }
  return TRUE;
}

/* Adding 0 turns -0 into 0, which reads better in a report. */
static void
normalize (gdouble numbers[9], GstClMatrix matrix)
{
  for (guint i = 0; i < G_N_ELEMENTS (matrix.m); i++)
    numbers[i] = matrix.m[i] / matrix.m[8] + 0.0;
}

/* Replaces @buffer, the oldest frame of the path, by its steady view. */
static void
steady (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);
  GstClGeometry *geometry = GST_CL_GEOMETRY (self);
  const GstClSize input = gst_cl_geometry_get_input_size (geometry);
  const GstClSize output = gst_cl_geometry_get_output_size (geometry);
  GstClMatrix step;
  GstClCameraMotion camera = { .cut = !gst_cl_view_path_peek (self->path, &step) };
  const GstClMatrix view = gst_cl_matrix_multiply (
      gst_cl_view_path_pop (self->path, input, &self->view), gst_cl_matrix_resize (output, input));
  const gdouble *m = view.m;
  g_autoptr (GstClMapping) mapping = gst_cl_mapping_new_matrix (
      m[6] == 0 && m[7] == 0 ? GST_CL_MAPPING_AFFINE : GST_CL_MAPPING_PERSPECTIVE, view, TRUE,
      output);

  gst_cl_geometry_set_mapping (geometry, mapping);
  gst_cl_geometry_warp (geometry, buffer, frame);
  normalize (camera.motion, step);
  normalize (camera.correction, mapping->to_output);
  gst_cl_buffer_set_camera_motion (*buffer, &camera);
}

static gboolean
gst_cl_stabilize_process (
    GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);
  const GstClEgoMotionRules rules = { .model = self->motion, .fixed_keyframe = self->view.locked };
  GstClMatrix step;
  const gboolean continues =
      gst_cl_ego_motion_measure (self->ego_motion, filter->queue, frame, &rules, &step);

  if (!continues)
    GST_DEBUG_OBJECT (
        self, "a shot starts at %" GST_TIME_FORMAT, GST_TIME_ARGS (GST_BUFFER_PTS (*buffer)));
  gst_cl_view_path_push (self->path, continues ? &step : NULL);
  return TRUE;
}

static void
gst_cl_stabilize_flush (GstClFilter *filter)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);

  if (self->path) {
    gst_cl_view_path_drop (self->path);
    gst_cl_ego_motion_reset (self->ego_motion);
  }
}

static void
gst_cl_stabilize_stop (GstClFilter *filter)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);

  gst_cl_stabilize_flush (filter);
  g_clear_pointer (&self->ego_motion, gst_cl_ego_motion_free);
  g_clear_pointer (&self->path, gst_cl_view_path_free);
  GST_CL_FILTER_CLASS (gst_cl_stabilize_parent_class)->stop (filter);
}

static const GEnumValue motion_models[] = {
  { GST_CL_MOTION_MODEL_TRANSLATION, "Shifts", "translation" },
  { GST_CL_MOTION_MODEL_SIMILARITY, "Shifts, rotations and zooms", "similarity" },
  { GST_CL_MOTION_MODEL_PERSPECTIVE, "Also tilts and shears", "perspective" },
  { 0 },
};

static void
gst_cl_stabilize_class_init (GstClStabilizeClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_stabilize_configure;
  filter_class->process = gst_cl_stabilize_process;
  filter_class->finish = steady;
  filter_class->flush = gst_cl_stabilize_flush;
  filter_class->stop = gst_cl_stabilize_stop;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClStabilize, view.smoothing),
      g_param_spec_int ("smoothing", "Smoothing",
          "Frames that the view takes to catch up with the camera; 0 only crops", 0, MAX_FRAMES, 15,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClFilter, delay.lookahead),
      g_param_spec_int ("lookahead", "Lookahead",
          "Frames to hold back, so as to see the camera's moves coming", 0, GST_CL_MAX_LOOKAHEAD, 0,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClStabilize, motion),
      gst_cl_param_spec_enum ("motion", "Motion", "The kinds of shake to remove",
          "GstClMotionModel", motion_models, GST_CL_MOTION_MODEL_SIMILARITY));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClStabilize, view.locked),
      g_param_spec_boolean (
          "tripod", "Tripod", "Lock the view instead of following pans", FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClStabilize, view.crop),
      g_param_spec_double ("crop", "Crop",
          "The share of the width and height cut from each side, within which the view moves. "
          "0 keeps the scale and lets the border show",
          0, MAX_CROP, 0.1, GST_CL_SETTING));

  gst_cl_filter_class_describe (klass, "OpenCL stabilizer", "Filter/Effect/Video",
      "Removes camera shake", GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_stabilize_debug, "clstabilize", 0, "OpenCL stabilizer");
}

static void
gst_cl_stabilize_init (GstClStabilize *self)
{
}
