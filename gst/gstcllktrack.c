/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cllktrack
 * @title: cllktrack
 *
 * Finds corners and follows them from frame to frame with pyramidal Lucas-Kanade flow. With
 * #GstClLkTrack:follow it also gives upstream objects lasting track ids, and carries their boxes
 * through frames in which no detector saw them.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! cllktrack max-points=200 ! cloverlay \
 *   ! videoconvert ! autovideosink
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clhog interval=3 \
 *   ! cllktrack follow=person max-points=0 ! clreport format=mot ! fakesink
 * ]|
 */
#include "gstclfilter.h"
#include "gstclflow.h"
#include "gstclframeclock.h"
#include "gstclgray.h"
#include "gstclinterlace.h"
#include "gstclplaces.h"
#include "gstclpointtracks.h"
#include "gstclstillobjects.h"
#include "gstclvisualtracker.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_lk_track_debug);
#define GST_CAT_DEFAULT gst_cl_lk_track_debug

/* Also OpenCV's cap when only epsilon is to end the iterations. */
#define DEFAULT_ITERATIONS 30

typedef enum {
  TERMINATION_BOTH,
  TERMINATION_ITERATIONS,
  TERMINATION_EPSILON,
} Termination;

#define MAX_SECONDS 1000000

G_DECLARE_FINAL_TYPE (GstClLkTrack, gst_cl_lk_track, GST, CL_LK_TRACK, GstClFilter)

struct _GstClLkTrack {
  GstClFilter parent;

  /* Settings. */
  GstClPointRules rules;
  GstClPyramidShape shape;
  GstClNumbers points, estimates;
  gint iterations;
  gdouble epsilon, min_eigen;
  Termination termination;
  GstClTrackSettings follow;

  /* Whether `points` and `estimates` are yet to be used. */
  gboolean seeds_due, estimates_due;

  GstClFlowLimits limits;
  GstClArray gray, field;
  GstClPyramid previous, current;
  gboolean has_previous;
  GstClFlow flow;
  gdouble *seeds; /* `points`, in the pixels of these frames */
  GArray *motions; /* GstClMotion */
  GstClPointTracks *point_tracks;
  GstClVisualTracker *visual_tracker;
  GstClFrameClock clock;
};

G_DEFINE_TYPE (GstClLkTrack, gst_cl_lk_track, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (cllktrack, "cllktrack", GST_RANK_NONE, gst_cl_lk_track_get_type ())

static gboolean
check_finite (const gchar *name, const GstClNumbers *numbers, GError **error)
{
  for (guint i = 0; i < numbers->count; i++) {
    if (!isfinite ((gfloat) numbers->values[i])) {
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "Member %u of %s is not a finite number of pixels", i + 1, name);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
gst_cl_lk_track_configure (GstClFilter *filter, GError **error)
{
  GstClLkTrack *self = GST_CL_LK_TRACK (filter);

  if (!self->point_tracks) {
    self->point_tracks = gst_cl_point_tracks_new ();
    self->visual_tracker = gst_cl_visual_tracker_new ();
    self->motions = g_array_new (FALSE, FALSE, sizeof (GstClMotion));
  }
  if (gst_cl_settings_changed (self, &self->points)) {
    gst_cl_point_tracks_reset (self->point_tracks);
    self->seeds_due = TRUE;
  }
  if (gst_cl_settings_changed (self, &self->estimates))
    self->estimates_due = self->estimates.count > 0;
  if (gst_cl_settings_changed (self, &self->rules.search.max_corners))
    gst_cl_point_tracks_expire_search (self->point_tracks);
  gst_cl_tracker_configure (
      gst_cl_visual_tracker_get_tracker (self->visual_tracker), &self->follow);

  self->limits = (GstClFlowLimits){
    .iterations = self->termination == TERMINATION_EPSILON ? DEFAULT_ITERATIONS : self->iterations,
    .epsilon = self->termination == TERMINATION_ITERATIONS ? 0 : (gfloat) self->epsilon,
    .min_eigen = (gfloat) self->min_eigen,
  };
  return check_finite ("points", &self->points, error);
}

static void
gst_cl_lk_track_flush (GstClFilter *filter)
{
  GstClLkTrack *self = GST_CL_LK_TRACK (filter);

  self->has_previous = FALSE;
}

static void
swap_pyramids (GstClLkTrack *self)
{
  const GstClPyramid spare = self->previous;

  self->previous = self->current;
  self->current = spare;
}

static gboolean
gst_cl_lk_track_prepare (GstClFilter *filter, GError **error)
{
  GstClLkTrack *self = GST_CL_LK_TRACK (filter);
  const GstClPlane last = gst_cl_pyramid_base (&self->previous);

  self->rules.search.ignored = filter->ignored;
  if (last.layout.width != filter->in_info.width || last.layout.height != filter->in_info.height)
    self->has_previous = FALSE;

  /* Points outlive a change of the window or the levels. */
  if (self->has_previous && memcmp (&self->shape, &self->previous.shape, sizeof self->shape) != 0) {
    gst_cl_pyramid_build (&self->current, filter->queue, &last, &self->shape);
    swap_pyramids (self);
  }
  g_clear_pointer (&self->seeds, g_free);
  return gst_cl_places_scale (self, &self->points, GST_CL_PLACES_POINTS,
      gst_cl_shape_of (&filter->in_info), &self->seeds, error);
}

static void
start_afresh (GstClLkTrack *self)
{
  GST_DEBUG_OBJECT (self, "this frame follows no other");
  self->clock = (GstClFrameClock){ 0 };
  gst_cl_tracker_reset (gst_cl_visual_tracker_get_tracker (self->visual_tracker));
  gst_cl_point_tracks_reset (self->point_tracks);
  self->seeds_due = TRUE;
}

/* Estimates wait for a frame that has points to follow. */
static gboolean
request_points (GstClLkTrack *self, GError **error)
{
  const guint count = gst_cl_point_tracks_count_estimates (self->point_tracks);
  const gboolean estimated = self->estimates_due && count > 0;

  if (estimated && self->estimates.count != 2 * count) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "estimates has %u x, y pairs, but there are %u points; give one pair for each",
        self->estimates.count / 2, count);
    return FALSE;
  }
  gst_cl_point_tracks_request (
      self->point_tracks, &self->rules, estimated ? self->estimates.values : NULL, self->motions);
  self->estimates_due &= !estimated;
  return TRUE;
}

static void
update_points (GstClLkTrack *self, GstBuffer *buffer)
{
  const GstClLayout *frame = &self->current.levels[0];
  const GArray *points = gst_cl_point_tracks_get_points (self->point_tracks);

  gst_cl_point_tracks_advance (self->point_tracks, &self->rules, self->motions, frame);
  if (self->seeds_due)
    gst_cl_point_tracks_seed (self->point_tracks, self->seeds, self->points.count / 2, frame);
  self->seeds_due = FALSE;
  gst_cl_point_tracks_replenish (
      self->point_tracks, self->parent.queue, &self->rules, &self->current);

  if (points->len > 0 || self->points.count > 0 || self->rules.search.max_corners > 0)
    gst_cl_buffer_set_points (buffer, (const GstClPoint *) points->data, points->len);
}

static gboolean
gst_cl_lk_track_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClLkTrack *self = GST_CL_LK_TRACK (filter);
  GstClPlane gray = gst_cl_gray_plane (filter->queue, frame, &self->gray);

  if (!self->has_previous)
    start_afresh (self);

  const GstClVisualFrame followed = { *buffer, frame, gst_cl_filter_get_rotation (filter),
    &self->previous,
    gst_cl_frame_clock_advance (&self->clock, GST_BUFFER_PTS (*buffer),
        gst_cl_nominal_interval (frame->info.fps_n, frame->info.fps_d)) };

  if (gst_cl_buffer_is_interlaced (*buffer, &frame->info))
    gray = gst_cl_top_field (filter->queue, &gray, &self->field);
  gst_cl_pyramid_build (&self->current, filter->queue, &gray, &self->shape);

  g_array_set_size (self->motions, 0);
  if (!request_points (self, error))
    return FALSE;
  if (self->follow.labels[0])
    gst_cl_visual_tracker_enqueue (self->visual_tracker, filter->queue, &followed, self->motions);
  gst_cl_flow_enqueue (&self->flow, filter->queue, &self->previous, &self->current, &self->limits,
      (GstClMotion *) self->motions->data, self->motions->len);
  if (self->points.count == 0)
    gst_cl_point_tracks_search (self->point_tracks, filter->queue, &self->rules, &self->current);
  if (gst_cl_flow_collect (&self->flow, filter->queue, (GstClMotion *) self->motions->data)) {
    if (self->follow.labels[0])
      gst_cl_visual_tracker_collect (self->visual_tracker, filter->queue, &followed, self->motions);
    gst_cl_still_objects_send (GST_BASE_TRANSFORM_SINK_PAD (self), *buffer,
        gst_cl_size_of (&frame->info), gst_cl_visual_tracker_get_tracker (self->visual_tracker));
    update_points (self, *buffer);
  }

  swap_pyramids (self);
  self->has_previous = TRUE;
  return TRUE;
}

static void
gst_cl_lk_track_stop (GstClFilter *filter)
{
  GstClLkTrack *self = GST_CL_LK_TRACK (filter);

  self->has_previous = FALSE;
  gst_cl_array_clear (&self->gray);
  gst_cl_array_clear (&self->field);
  gst_cl_pyramid_clear (&self->previous);
  gst_cl_pyramid_clear (&self->current);
  gst_cl_flow_clear (&self->flow);
  g_clear_pointer (&self->seeds, g_free);
  g_clear_pointer (&self->motions, g_array_unref);
  g_clear_pointer (&self->point_tracks, gst_cl_point_tracks_free);
  g_clear_pointer (&self->visual_tracker, gst_cl_visual_tracker_free);
}

static void
install_point_settings (GstClLkTrackClass *klass)
{
  static const GEnumValue measures[] = {
    { GST_CL_CORNERS_MIN_EIGEN, "The smaller eigenvalue (Shi and Tomasi)", "min-eigen" },
    { GST_CL_CORNERS_HARRIS, "Harris's measure, with k = 0.04", "harris" },
    { 0 },
  };

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, rules.search.max_corners),
      g_param_spec_uint ("max-points", "Maximum points",
          "The most corners to follow at a time; 0 for none, when only objects matter", 0, G_MAXINT,
          500, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, rules.search.quality),
      g_param_spec_double ("quality", "Quality",
          "A corner's response must exceed this share of the frame's highest", 0, 1, 0.01,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, rules.search.min_distance),
      g_param_spec_double ("min-distance", "Minimum distance",
          "The least distance of a new corner from any other point, in pixels", 0,
          2 * GST_CL_MAX_SIDE, 8, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, rules.search.measure),
      gst_cl_param_spec_enum ("corners", "Corners", "The response that ranks corners",
          "GstClCornerMeasure", measures, GST_CL_CORNERS_MIN_EIGEN));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, points),
      gst_cl_param_spec_numbers ("points", "Points",
          "x, y pairs to follow instead of corners, in pixels. Each setting seeds the next frame, "
          "with indices as ids",
          2));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, estimates),
      gst_cl_param_spec_numbers ("estimates", "Estimates",
          "An x, y pair for each point: where to start looking for it in the next step only, in "
          "pixels. NaN ends the point",
          2));
  gst_cl_filter_class_install_ignore (
      klass, "Rectangles to keep free of points, as x, y, width, height in pixels");
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, rules.predict),
      g_param_spec_boolean ("predict", "Predict",
          "Start looking for each point where its last step would take it", FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, rules.max_round_trip),
      g_param_spec_double ("max-round-trip", "Maximum round trip",
          "Lose a point that, tracked back, ends further than this from its start, in pixels; 0 "
          "for no check",
          0, GST_CL_MAX_SIDE, 0, GST_CL_SETTING));
}

static void
install_flow_settings (GstClLkTrackClass *klass)
{
  static const GEnumValue scales[] = {
    { GST_CL_PYRAMID_HALF, "Each level is half the size of the last", "half" },
    { GST_CL_PYRAMID_ORB, "Four levels halve the size", "orb" },
    { 0 },
  };
  static const GEnumValue terminations[] = {
    { TERMINATION_BOTH, "Whichever comes first", "both" },
    { TERMINATION_ITERATIONS, "The count of iterations", "iterations" },
    { TERMINATION_EPSILON, "A step below epsilon, or 30 iterations", "epsilon" },
    { 0 },
  };

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, shape.window_size),
      g_param_spec_int ("window-size", "Window size",
          "The side of the square that is matched around a point, in pixels", 3, GST_CL_MAX_WINDOW,
          21, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, shape.levels),
      g_param_spec_int ("levels", "Levels", "Levels of the pyramid, counting the frame itself", 1,
          GST_CL_MAX_LEVELS, 4, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, shape.scale),
      gst_cl_param_spec_enum ("pyramid-scale", "Pyramid scale", "How the levels shrink",
          "GstClPyramidScale", scales, GST_CL_PYRAMID_HALF));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, iterations),
      g_param_spec_int ("iterations", "Iterations", "The most steps on each level", 1, 100,
          DEFAULT_ITERATIONS, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, epsilon),
      g_param_spec_double ("epsilon", "Epsilon",
          "A step of at most this length, in pixels, is the last on its level", 0, 10, 0.01,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, termination),
      gst_cl_param_spec_enum ("termination", "Termination", "What ends the steps on a level",
          "GstClTermination", terminations, TERMINATION_BOTH));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, min_eigen),
      g_param_spec_double ("min-eigen", "Minimum eigenvalue",
          "Lose a point whose window has less texture than this, on the scale of OpenCV's "
          "minEigThreshold",
          0, G_MAXFLOAT, 1e-4, GST_CL_SETTING));
}

static void
install_object_settings (GstClLkTrackClass *klass)
{
  const GstClTrackSettings defaults = GST_CL_DEFAULT_TRACK_SETTINGS;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, follow.labels),
      gst_cl_param_spec_labels ("follow", "Follow",
          "The upstream objects to give tracks, such as car,bus, or * for all (empty: none)"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, follow.confirm),
      g_param_spec_double ("confirm", "Confirm",
          "Seconds from an object's first detection until another may give it a track; 0: the "
          "first does",
          0, MAX_SECONDS, defaults.confirm, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, follow.carry),
      g_param_spec_double ("carry", "Carry",
          "The most seconds for which the box of an object that the detector misses is carried", 0,
          MAX_SECONDS, defaults.carry, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, follow.forget),
      g_param_spec_double ("forget", "Forget",
          "Seconds for which an object that the detector misses can resume its track", 0,
          MAX_SECONDS, defaults.forget, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClLkTrack, follow.smoothing),
      g_param_spec_double ("smoothing", "Smoothing",
          "0 leaves a detected object the detector's box; 1 gives it the track's steadier one", 0,
          1, defaults.smoothing, GST_CL_SETTING));
}

static void
gst_cl_lk_track_class_init (GstClLkTrackClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_lk_track_configure;
  filter_class->prepare = gst_cl_lk_track_prepare;
  filter_class->process = gst_cl_lk_track_process;
  filter_class->flush = gst_cl_lk_track_flush;
  filter_class->stop = gst_cl_lk_track_stop;

  install_point_settings (klass);
  install_flow_settings (klass);
  install_object_settings (klass);

  gst_cl_filter_class_describe (klass, "OpenCL Lucas-Kanade tracker", "Filter/Analyzer/Video",
      "Follows corners, given points and detected objects from frame to frame",
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_lk_track_debug, "cllktrack", 0, "Lucas-Kanade tracker");
}

static void
gst_cl_lk_track_init (GstClLkTrack *self)
{
  self->parent.label_check.field = &self->follow.labels;
}
