/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of every element that computes: its device, its queue, and the path of a frame. */
#include "gstclfilter.h"

#include "gstclborders.h"
#include "gstclplaces.h"
#include "gstclpool.h"
#include "gstclsharing.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_filter_debug);
#define GST_CAT_DEFAULT gst_cl_filter_debug

G_DEFINE_ABSTRACT_TYPE (GstClFilter, gst_cl_filter, GST_TYPE_BASE_TRANSFORM)

static GMutexLocker *
lock (GstClFilter *self)
{
  return g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
}

static GstClContext *
ref_context (GstClFilter *self)
{
  g_autoptr (GMutexLocker) locker = lock (self);

  return self->context ? gst_object_ref (self->context) : NULL;
}

/* The device is chosen before settings are first applied. */
static gchar *
dup_device (GstClFilter *self)
{
  gchar *device;

  g_object_get (self, "device", &device, NULL);
  return device ? device : g_strdup ("");
}

static void
set_context (GstClFilter *self, GstClContext *context)
{
  g_autoptr (GstClContext) old = ref_context (self); /* freed outside the lock */
  g_autoptr (GMutexLocker) locker = lock (self);

  g_set_object (&self->context, context);
}

static gboolean
find_context (GstClFilter *self, GError **error)
{
  g_autofree gchar *device = dup_device (self);
  g_autoptr (GstClContext) context = gst_cl_sharing_find (GST_ELEMENT (self), device, error);

  set_context (self, context);
  return context != NULL;
}

static void
set_queue (GstClFilter *self, GstClQueue *queue)
{
  g_autoptr (GstClQueue) old = self->queue; /* freed outside the lock */
  g_autoptr (GMutexLocker) locker = lock (self);

  self->queue = queue;
}

static GstStructure *
get_stats (GstClFilter *self)
{
  g_autoptr (GMutexLocker) locker = lock (self);
  g_autoptr (GstStructure) kernels = self->queue ? gst_cl_queue_get_profile (self->queue) : NULL;
  GstStructure *stats = self->context
      ? gst_cl_context_get_stats (self->context)
      : gst_structure_new ("stats", "device", G_TYPE_STRING, "", "uploads", G_TYPE_UINT64,
            (guint64) 0, "downloads", G_TYPE_UINT64, (guint64) 0, NULL);

  gst_structure_set (stats, "frames", G_TYPE_UINT64, self->frames, NULL);
  if (kernels)
    gst_structure_set (stats, "kernels", GST_TYPE_STRUCTURE, kernels, NULL);
  return stats;
}

static void
read_stats (GstElement *element, GValue *value)
{
  g_value_take_boxed (value, get_stats (GST_CL_FILTER (element)));
}

static gboolean
check_ignore (const GstClFilter *self, GError **error)
{
  for (guint i = 0; i < self->ignore.count; i += 4) {
    const gdouble *box = self->ignore.values + i;

    if (!isfinite (box[0] + box[1] + box[2] + box[3]) || box[2] < 0 || box[3] < 0) {
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "Rectangle %u of ignore must be x, y, width, height, with no negative size", i / 4 + 1);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
check_orientation (const GstClFilter *self, GError **error)
{
  if (self->chosen_rotation != GST_VIDEO_ORIENTATION_CUSTOM)
    return TRUE;
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      "orientation cannot be custom; for any other angle, put clwarp first");
  return FALSE;
}

static gboolean
configure (GstClFilter *self, GError **error)
{
  const GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);

  if (!gst_cl_settings_are_pending (self))
    return TRUE;
  self->prepared = FALSE;

  const gboolean applied = gst_cl_settings_apply (self, error);

  gst_cl_label_check_configure (&self->label_check, self);
  return applied && check_ignore (self, error) && check_orientation (self, error) &&
      (!klass->configure || klass->configure (self, error));
}

static gboolean
gst_cl_filter_stop (GstBaseTransform *transform)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  const GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  g_autoptr (GstStructure) stats = get_stats (self);

  GST_INFO_OBJECT (self, "%" GST_PTR_FORMAT, stats);
  gst_cl_delay_drop (&self->delay);
  self->delay.announced_latency = 0;
  self->warned_of_borders = FALSE;
  if (klass->stop)
    klass->stop (self);
  gst_cl_importer_clear (&self->importer, self->queue);
  g_atomic_int_set (&self->declines_foreign, FALSE);
  gst_cl_areas_clear (&self->ignored);
  gst_cl_label_check_stop (&self->label_check);
  set_queue (self, NULL);
  return TRUE;
}

static gboolean
gst_cl_filter_start (GstBaseTransform *transform)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  self->frames = 0;
  GST_OBJECT_UNLOCK (self);

  gst_cl_settings_touch_all (self);
  if (find_context (self, &error))
    set_queue (self, gst_cl_queue_new (self->context, &error));
  if (self->queue && configure (self, &error))
    return TRUE;

  gst_cl_element_post_error (self, error);
  gst_cl_filter_stop (transform);
  return FALSE;
}

static GstStateChangeReturn
gst_cl_filter_change_state (GstElement *element, GstStateChange transition)
{
  GstClFilter *self = GST_CL_FILTER (element);
  g_autofree gchar *device = dup_device (self);
  g_autoptr (GError) error = NULL;

  /* An element that names its device chooses one state before those that will adopt any. */
  if (transition == GST_STATE_CHANGE_NULL_TO_READY && *device && !find_context (self, &error)) {
    gst_cl_element_post_error (self, error);
    return GST_STATE_CHANGE_FAILURE;
  }

  /* The sink pad opens before start() is called. A running upstream must wait for it. */
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    GST_PAD_STREAM_LOCK (GST_BASE_TRANSFORM_SINK_PAD (self));

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_cl_filter_parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    GST_PAD_STREAM_UNLOCK (GST_BASE_TRANSFORM_SINK_PAD (self));
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    set_context (self, NULL);
  return result;
}

static gboolean
gst_cl_filter_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    g_autoptr (GstClContext) context = ref_context (GST_CL_FILTER (transform));

    if (gst_cl_sharing_answer (query, context))
      return TRUE;
  }
  if (!GST_BASE_TRANSFORM_CLASS (gst_cl_filter_parent_class)->query (transform, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY && direction == GST_PAD_SRC &&
      GST_CL_FILTER_GET_CLASS (transform)->finish)
    gst_cl_delay_add_latency (transform->sinkpad, query);
  return TRUE;
}

static GstClNeeds
ask_downstream (GstClFilter *self)
{
  g_atomic_int_set (&self->downstream_known, TRUE);

  const GstClNeeds needs = gst_cl_pool_ask_downstream (GST_BASE_TRANSFORM_SRC_PAD (self));

  self->downstream_takes_meta = needs.takes_video_meta;
  return needs;
}

static gboolean
gst_cl_filter_propose_allocation (GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  g_autoptr (GstClContext) context = ref_context (self);
  const GstClNeeds needs = ask_downstream (self);

  return context && gst_cl_pool_propose (context, query, &needs);
}

static gboolean
gst_cl_filter_src_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE)
    g_atomic_int_set (&GST_CL_FILTER (transform)->downstream_known, FALSE);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_filter_parent_class)->src_event (transform, event);
}

static gboolean
gst_cl_filter_parse_caps (GstClFilter *self, const GstCaps *caps, GstVideoInfo *info)
{
  return gst_video_info_from_caps (info, caps);
}

static GstCaps *
gst_cl_filter_transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  const GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  g_autoptr (GstClContext) context = ref_context (self);
  g_autoptr (GstCaps) plain = gst_cl_caps_to_plain (caps);
  g_autoptr (GstCaps) other =
      klass->transform_caps ? klass->transform_caps (self, direction, plain) : gst_caps_ref (plain);

  if (direction == GST_PAD_SRC && !g_atomic_int_get (&self->declines_foreign))
    other = gst_cl_caps_add_foreign (other, context, filter);
  return filter ? gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&other);
}

/* A deinterlacer passes foreign frames by, so interlaced video is asked for in plain ones. */
static void
decline_foreign (GstClFilter *self)
{
  if (g_atomic_int_compare_and_exchange (&self->declines_foreign, FALSE, TRUE))
    gst_base_transform_reconfigure_sink (GST_BASE_TRANSFORM (self));
}

/* GStreamer would take an unknown range for the full one. h264parse states that for the usual
 * video, and hardware decoders pass it on. */
static gboolean
read_caps (GstClFilter *self, const GstCaps *caps, GstVideoInfo *info)
{
  if (!GST_CL_FILTER_GET_CLASS (self)->parse_caps (self, caps, info))
    return FALSE;
  if (GST_VIDEO_INFO_IS_YUV (info) && info->colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    info->colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
  return TRUE;
}

static gboolean
gst_cl_filter_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  g_autoptr (GstCaps) plain = gst_cl_caps_to_plain (input);

  if (!read_caps (self, input, &self->importer.info))
    return FALSE;
  if (gst_cl_caps_are_foreign (input) && GST_VIDEO_INFO_IS_INTERLACED (&self->importer.info))
    decline_foreign (self);
  self->prepared = FALSE;
  g_atomic_int_set (&self->downstream_known, FALSE);
  /* Alternate fields have half the rows that their caps state. */
  return read_caps (self, output, &self->out_info) && read_caps (self, plain, &self->in_info) &&
      self->in_info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE &&
      MAX (self->importer.info.size, self->out_info.size) <= G_MAXINT;
}

static void
flush (GstClFilter *self)
{
  const GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);

  gst_cl_delay_drop (&self->delay);
  if (klass->flush)
    klass->flush (self);
}

static gboolean
submit (GstClFilter *self)
{
  g_autoptr (GError) error = NULL;

  if (gst_cl_queue_submit (self->queue, &error))
    return TRUE;
  gst_cl_element_post_error (self, error);
  flush (self);
  return FALSE;
}

/* The oldest frame that is held back, finished; NULL after posting an error. */
static GstBuffer *
release_frame (GstClFilter *self)
{
  g_autoptr (GstBuffer) buffer = g_queue_pop_head (&self->delay.frames);
  GstClFrame frame;

  gst_cl_frame_open (&frame, self->queue, buffer, &self->in_info);
  GST_CL_FILTER_GET_CLASS (self)->finish (self, &buffer, &frame);
  return submit (self) ? g_steal_pointer (&buffer) : NULL;
}

static GstFlowReturn
drain (GstClFilter *self)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (self->delay.frames.length > 0 && flow == GST_FLOW_OK) {
    GstBuffer *buffer = release_frame (self);

    flow = buffer ? gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), buffer) : GST_FLOW_ERROR;
  }
  if (flow != GST_FLOW_OK)
    flush (self);
  return flow;
}

static gboolean
gst_cl_filter_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  const GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  const GstEventType type = GST_EVENT_TYPE (event);
  g_autoptr (GError) error = NULL;

  if (self->delay.frames.length > 0 && gst_cl_delay_must_drain (transform->sinkpad, event))
    drain (self);
  /* Nothing else may ever wait for the last frames, and so learn that they failed. */
  if (type == GST_EVENT_EOS && self->queue && !gst_cl_queue_finish (self->queue, &error))
    gst_cl_element_post_error (self, error);
  if (type == GST_EVENT_EOS)
    gst_cl_label_check_end_of_stream (&self->label_check, self);
  gst_cl_orientation_handle_event (&self->orientation, event);
  if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START)
    flush (self);
  if (klass->jump && type == GST_EVENT_SEGMENT)
    klass->jump (self);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_filter_parent_class)->sink_event (transform, event);
}

/* Settings are applied before the base class renegotiates, since they may change the caps. */
static GstFlowReturn
gst_cl_filter_submit_input_buffer (GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  GError *error = NULL;

  if (GST_BUFFER_PTS_IS_VALID (input) && transform->segment.format == GST_FORMAT_TIME) {
    const GstClockTime time =
        gst_segment_to_stream_time (&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (input));

    if (GST_CLOCK_TIME_IS_VALID (time))
      gst_object_sync_values (GST_OBJECT (self), time);
  }
  if (!configure (self, &error))
    gst_cl_queue_fail (self->queue, error);
  if (!GST_CL_FILTER_GET_CLASS (self)->expects_borders)
    input = gst_cl_borders_correct (transform->sinkpad, input, &self->warned_of_borders);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_filter_parent_class)
      ->submit_input_buffer (transform, discont, input);
}

static void
finish_or_hold (GstClFilter *self, GstBuffer **buffer, GstClFrame *frame)
{
  gst_cl_delay_announce (&self->delay, GST_BASE_TRANSFORM_SINK_PAD (self));
  if (self->delay.lookahead == 0 && self->delay.frames.length == 0) {
    GST_CL_FILTER_GET_CLASS (self)->finish (self, buffer, frame);
  } else {
    gst_cl_delay_hold (&self->delay, self->queue, *buffer, frame);
    gst_clear_buffer (buffer);
  }
}

static gboolean
process (GstClFilter *self, GstBuffer **buffer, GError **error)
{
  const GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  GstClFrame frame;

  if (!self->prepared) {
    g_autofree gdouble *ignore = NULL;

    if (!gst_cl_places_scale (self, &self->ignore, GST_CL_PLACES_RECTANGLES,
            gst_cl_shape_of (&self->in_info), &ignore, error))
      return FALSE;
    gst_cl_areas_set (&self->ignored, self->queue, gst_cl_size_of (&self->in_info), ignore,
        self->ignore.count / 4);
    if (klass->prepare && !klass->prepare (self, error))
      return FALSE;
    self->prepared = TRUE;
  }
  gst_cl_frame_open (&frame, self->queue, *buffer, &self->in_info);
  if (!gst_cl_label_check_frame (&self->label_check, self, *buffer, error) ||
      !klass->process (self, buffer, &frame, error))
    return FALSE;
  if (klass->finish)
    finish_or_hold (self, buffer, &frame);

  if (*buffer && gst_cl_frame_needs_meta (*buffer, &self->out_info)) {
    if (!g_atomic_int_get (&self->downstream_known))
      ask_downstream (self);
    gst_cl_frame_export (self->queue, *buffer, &self->out_info, self->downstream_takes_meta);
  }
  return TRUE;
}

static gboolean
take_frame (GstClFilter *self, GstBuffer *input, GstBuffer **output)
{
  GError *error = NULL;
  g_autoptr (GstBuffer) buffer =
      gst_cl_importer_take (&self->importer, self->queue, input, &self->in_info);

  /* Failing the queue keeps a broken element from running on, should more frames come. */
  if (buffer && !process (self, &buffer, &error))
    gst_cl_queue_fail (self->queue, error);
  if (!submit (self))
    return FALSE;

  GST_OBJECT_LOCK (self);
  self->frames++;
  GST_OBJECT_UNLOCK (self);
  *output = g_steal_pointer (&buffer);
  return TRUE;
}

/* GstBaseTransform's own pools and copies know nothing of residency, so frames bypass them. This is
 * called for each input until it gives nothing, so a lookahead that has shrunk catches up. */
static GstFlowReturn
gst_cl_filter_generate_output (GstBaseTransform *transform, GstBuffer **output)
{
  GstClFilter *self = GST_CL_FILTER (transform);
  GstBuffer *input = g_steal_pointer (&transform->queued_buf);

  *output = NULL;
  if (input && GST_BUFFER_FLAG_IS_SET (input, GST_BUFFER_FLAG_GAP) &&
      gst_buffer_get_size (input) == 0) {
    *output = input;
    return drain (self);
  }
  if (input && !take_frame (self, input, output))
    return GST_FLOW_ERROR;
  if (self->delay.frames.length <= (guint) self->delay.lookahead)
    return GST_FLOW_OK;
  *output = release_frame (self);
  return *output ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static void
gst_cl_filter_constructed (GObject *object)
{
  const gchar *device = g_getenv ("GST_CL_DEVICE");

  G_OBJECT_CLASS (gst_cl_filter_parent_class)->constructed (object);
  if (device)
    g_object_set (object, "device", device, NULL);
}

static void
gst_cl_filter_finalize (GObject *object)
{
  gst_clear_object (&GST_CL_FILTER (object)->context);

  G_OBJECT_CLASS (gst_cl_filter_parent_class)->finalize (object);
}

GstVideoOrientationMethod
gst_cl_filter_get_rotation (GstClFilter *self)
{
  return gst_cl_orientation_get_rotation (&self->orientation, GST_BASE_TRANSFORM_SINK_PAD (self));
}

void
gst_cl_filter_class_describe (gpointer filter_class, const gchar *name, const gchar *classification,
    const gchar *description, const gchar *caps)
{
  g_autoptr (GstCaps) taken = gst_cl_caps_add_foreign (gst_caps_from_string (caps), NULL, NULL);
  g_autofree gchar *sink_caps = gst_caps_to_string (taken);

  gst_cl_element_class_describe (filter_class, name, classification, description, sink_caps, caps);
}

GstClView
gst_cl_filter_get_view (GstClFilter *self)
{
  return gst_cl_view_new (gst_cl_size_of (&self->in_info),
      self->chosen_rotation == GST_VIDEO_ORIENTATION_AUTO ? gst_cl_filter_get_rotation (self)
                                                          : self->chosen_rotation,
      gst_cl_pixel_aspect_of (&self->in_info));
}

void
gst_cl_filter_class_install_orientation (gpointer filter_class)
{
  gst_cl_settings_install (filter_class, GST_CL_FIELD (GstClFilter, chosen_rotation),
      g_param_spec_enum ("orientation", "Orientation",
          "The rotation that makes the picture upright for the model; auto: as the stream's "
          "image-orientation tag says. Boxes are in the frame's own pixels",
          GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_AUTO, GST_CL_SETTING));
}

void
gst_cl_filter_class_install_ignore (gpointer filter_class, const gchar *blurb)
{
  gst_cl_settings_install (filter_class, GST_CL_FIELD (GstClFilter, ignore),
      gst_cl_param_spec_numbers ("ignore", "Ignore", blurb, 4));
}

static void
gst_cl_filter_class_init (GstClFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = gst_cl_filter_constructed;
  G_OBJECT_CLASS (klass)->finalize = gst_cl_filter_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_filter_change_state;
  transform_class->start = gst_cl_filter_start;
  transform_class->stop = gst_cl_filter_stop;
  transform_class->query = gst_cl_filter_query;
  transform_class->propose_allocation = gst_cl_filter_propose_allocation;
  transform_class->transform_caps = gst_cl_filter_transform_caps;
  transform_class->set_caps = gst_cl_filter_set_caps;
  transform_class->sink_event = gst_cl_filter_sink_event;
  transform_class->src_event = gst_cl_filter_src_event;
  transform_class->submit_input_buffer = gst_cl_filter_submit_input_buffer;
  transform_class->generate_output = gst_cl_filter_generate_output;
  klass->parse_caps = gst_cl_filter_parse_caps;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClFilter, device),
      g_param_spec_string ("device", "Device",
          "The OpenCL device: gpu, cpu, an index, or part of a name. Empty: the pipeline's, else "
          "the best GPU, else a CPU. GST_CL_DEVICE sets the default",
          "", G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
  gst_cl_settings_install_read_only (klass, read_stats,
      g_param_spec_boxed ("stats", "Statistics",
          "The device, this element's frames, and the uploads and downloads of video frames in its "
          "context. With GST_CL_PROFILE set, also the seconds that each kernel has taken",
          GST_TYPE_STRUCTURE, GST_CL_READ_ONLY));

  GST_DEBUG_CATEGORY_INIT (gst_cl_filter_debug, "clfilter", 0, "Base of the OpenCL elements");
  gst_type_mark_as_plugin_api (GST_TYPE_CL_FILTER, 0);
}

static void
gst_cl_filter_init (GstClFilter *self)
{
}
