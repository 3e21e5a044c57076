/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clstabilize
 * @title: clstabilize
 *
 * Removes camera shake in one pass, and follows deliberate pans. It works live with no delay, or
 * better with #GstClStabilize:lookahead. Objects, points and masks move with the picture.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clstabilize lookahead=15 \
 *     ! videoconvert ! autovideosink
 * ]|
 */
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
  GstClViewRules rules;
  GstClMotionModel motion;
  gint lookahead;

  GstClEgoMotion *ego_motion;
  GstClViewPath *path;
  GQueue held; /* a GstBuffer for each frame of the path, oldest first */
  GstClockTime announced_latency;
};

G_DEFINE_TYPE (GstClStabilize, gst_cl_stabilize, GST_TYPE_CL_GEOMETRY)
GST_ELEMENT_REGISTER_DEFINE (
    clstabilize, "clstabilize", GST_RANK_NONE, gst_cl_stabilize_get_type ())

/* Any thread may ask, so this reads the property and the pad, not their copies. */
static GstClockTime
get_latency (GstClStabilize *self)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self));
  gint lookahead, frames = 0, seconds = 1;

  g_object_get (self, "lookahead", &lookahead, NULL);
  if (caps)
    gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds);
  if (frames == 0) {
    frames = GST_CL_ASSUMED_FRAME_RATE;
    seconds = 1;
  }
  return gst_util_uint64_scale_int_ceil (lookahead * GST_SECOND, seconds, frames);
}

static gboolean
gst_cl_stabilize_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  if (!GST_BASE_TRANSFORM_CLASS (gst_cl_stabilize_parent_class)
           ->query (transform, direction, query))
    return FALSE;

  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC) {
    const GstClockTime latency = get_latency (GST_CL_STABILIZE (transform));
    GstClockTime least, most;
    gboolean live;

    gst_query_parse_latency (query, &live, &least, &most);
    gst_query_set_latency (
        query, live, least + latency, GST_CLOCK_TIME_IS_VALID (most) ? most + latency : most);
  }
  return TRUE;
}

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

static gboolean
gst_cl_stabilize_prepare (GstClFilter *filter, GError **error)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);
  const GstClockTime latency = get_latency (self);

  if (latency != self->announced_latency)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
  self->announced_latency = latency;
  return TRUE;
}

/* A frame that waits is a copy: the original may be one of the few in a camera's or decoder's pool,
 * which no allocation query can enlarge through a tee, or after the lookahead has grown. */
static GstBuffer *
copy_frame (GstClQueue *queue, GstBuffer *buffer, const GstClFrame *frame)
{
  GstClFrame target;
  GstBuffer *copy = gst_cl_frame_create (&target, queue, &frame->info);

  gst_cl_queue_copy (queue, frame->planes[0].memory, target.planes[0].memory, frame->info.size);
  gst_buffer_copy_into (copy, buffer, GST_BUFFER_COPY_METADATA, 0, -1);
  return copy;
}

/* Replaces @buffer, the oldest frame of the path, by its steady view. */
static void
steady (GstClStabilize *self, GstBuffer **buffer, const GstClFrame *frame)
{
  GstClGeometry *geometry = GST_CL_GEOMETRY (self);
  const GstClSize input = gst_cl_geometry_get_input_size (geometry);
  const GstClSize output = gst_cl_geometry_get_output_size (geometry);
  const GstClMatrix view = gst_cl_matrix_multiply (
      gst_cl_view_path_pop (self->path, input, &self->rules), gst_cl_matrix_resize (output, input));
  const gdouble *m = view.m;
  g_autoptr (GstClMapping) mapping = gst_cl_mapping_new_matrix (
      m[6] == 0 && m[7] == 0 ? GST_CL_MAPPING_AFFINE : GST_CL_MAPPING_PERSPECTIVE, view, TRUE,
      output);

  GST_LOG_OBJECT (self, "output to source: <%g,%g,%g, %g,%g,%g, %g,%g,%g>", m[0], m[1], m[2], m[3],
      m[4], m[5], m[6], m[7], m[8]);
  gst_cl_geometry_set_mapping (geometry, mapping);
  gst_cl_geometry_warp (geometry, buffer, frame);
}

static gboolean
gst_cl_stabilize_process (
    GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);
  const GstClEgoMotionRules rules = { .model = self->motion, .anchored = self->rules.locked };
  const gboolean waits = self->lookahead > 0 || self->held.length > 0;
  GstClMatrix step;

  if (waits)
    g_queue_push_tail (&self->held, copy_frame (filter->queue, *buffer, frame));

  const gboolean continues =
      gst_cl_ego_motion_measure (self->ego_motion, filter->queue, frame, &rules, &step);

  if (!continues)
    GST_DEBUG_OBJECT (
        self, "a shot starts at %" GST_TIME_FORMAT, GST_TIME_ARGS (GST_BUFFER_PTS (*buffer)));
  gst_cl_view_path_push (self->path, continues ? &step : NULL);
  if (waits)
    gst_clear_buffer (buffer);
  else
    steady (self, buffer, frame);
  return TRUE;
}

static void
gst_cl_stabilize_flush (GstClFilter *filter)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);

  g_queue_clear_full (&self->held, (GDestroyNotify) gst_buffer_unref);
  if (self->path) {
    gst_cl_view_path_drop (self->path);
    gst_cl_ego_motion_reset (self->ego_motion);
  }
}

/* The steady view of the oldest frame that is held; NULL after posting an error. */
static GstBuffer *
release_frame (GstClStabilize *self)
{
  GstClFilter *filter = GST_CL_FILTER (self);
  g_autoptr (GstBuffer) buffer = g_queue_pop_head (&self->held);
  g_autoptr (GError) error = NULL;
  GstClFrame frame;

  gst_cl_frame_open (&frame, filter->queue, buffer, &filter->in_info);
  steady (self, &buffer, &frame);
  if (gst_cl_queue_submit (filter->queue, &error))
    return g_steal_pointer (&buffer);
  gst_cl_element_post_error (self, error);
  gst_cl_stabilize_flush (filter);
  return NULL;
}

static GstFlowReturn
drain (GstClStabilize *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (self->held.length > 0 && flow == GST_FLOW_OK) {
    GstBuffer *buffer = release_frame (self);

    flow = buffer ? gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), buffer) : GST_FLOW_ERROR;
  }
  if (flow != GST_FLOW_OK)
    gst_cl_stabilize_flush (GST_CL_FILTER (self));
  return flow;
}

/* Called for each input until it gives nothing, so a lookahead that has shrunk catches up. */
static GstFlowReturn
gst_cl_stabilize_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GstClStabilize *self = GST_CL_STABILIZE (transform);
  const GstFlowReturn flow =
      GST_BASE_TRANSFORM_CLASS (gst_cl_stabilize_parent_class)->generate_output (transform, output);

  if (flow != GST_FLOW_OK) {
    gst_cl_stabilize_flush (GST_CL_FILTER (self));
    return flow;
  }
  /* With frames held, only an empty buffer that marks a gap comes straight through. */
  if (*output)
    return drain (self);
  if (self->held.length <= (guint) self->lookahead)
    return GST_FLOW_OK;
  *output = release_frame (self);
  return *output ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* Whether the frames before @event would mean something else, or be lost, after it. */
static gboolean
ends_frames (GstPad *pad, GstEvent *event)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS: {
      g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
      GstCaps *caps;

      gst_event_parse_caps (event, &caps);
      return !current || !gst_caps_is_equal (current, caps);
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_EOS:
      return TRUE;
    default:
      return FALSE;
  }
}

static gboolean
gst_cl_stabilize_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  if (ends_frames (transform->sinkpad, event))
    drain (GST_CL_STABILIZE (transform));
  return GST_BASE_TRANSFORM_CLASS (gst_cl_stabilize_parent_class)->sink_event (transform, event);
}

static void
gst_cl_stabilize_stop (GstClFilter *filter)
{
  GstClStabilize *self = GST_CL_STABILIZE (filter);

  gst_cl_stabilize_flush (filter);
  g_clear_pointer (&self->ego_motion, gst_cl_ego_motion_free);
  g_clear_pointer (&self->path, gst_cl_view_path_free);
  self->announced_latency = 0;
  GST_CL_FILTER_CLASS (gst_cl_stabilize_parent_class)->stop (filter);
}

static const GEnumValue motion_models[] = {
  { GST_CL_MOTION_MODEL_TRANSLATION, "Shifts", "translation" },
  { GST_CL_MOTION_MODEL_SIMILARITY, "Shifts, turns and zooms", "similarity" },
  { GST_CL_MOTION_MODEL_PERSPECTIVE, "Also tilts and shears", "perspective" },
  { 0 },
};

static void
gst_cl_stabilize_class_init (GstClStabilizeClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  transform_class->query = gst_cl_stabilize_query;
  transform_class->sink_event = gst_cl_stabilize_sink_event;
  transform_class->generate_output = gst_cl_stabilize_generate_output;
  filter_class->configure = gst_cl_stabilize_configure;
  filter_class->prepare = gst_cl_stabilize_prepare;
  filter_class->process = gst_cl_stabilize_process;
  filter_class->flush = gst_cl_stabilize_flush;
  filter_class->stop = gst_cl_stabilize_stop;

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClStabilize, rules.smoothing),
      g_param_spec_int ("smoothing", "Smoothing",
          "Frames that the view takes to catch up with the camera; 0 only crops", 0, MAX_FRAMES, 15,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClStabilize, lookahead),
      g_param_spec_int ("lookahead", "Lookahead",
          "Frames to hold back, so as to see the camera's moves coming", 0, MAX_FRAMES, 0,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClStabilize, motion),
      gst_cl_param_spec_enum ("motion", "Motion", "The kinds of shake to remove",
          "GstClMotionModel", motion_models, GST_CL_MOTION_MODEL_SIMILARITY));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClStabilize, rules.locked),
      g_param_spec_boolean (
          "tripod", "Tripod", "Lock the view instead of following pans", FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClStabilize, rules.crop),
      g_param_spec_double ("crop", "Crop",
          "The share of the width and height cut from each side, within which the view moves. "
          "0 keeps the scale and lets the border show",
          0, MAX_CROP, 0.1, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "OpenCL stabilizer", "Filter/Effect/Video",
      "Removes camera shake", GST_CL_CAPS (GST_CL_FORMATS), GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_stabilize_debug, "clstabilize", 0, "OpenCL stabilizer");
}

static void
gst_cl_stabilize_init (GstClStabilize *self)
{
}
