/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that tell what moves from a background. */
#include "gstclsubtractor.h"

#include "gstclmaskmeta.h"
#include "gstclobjectprivate.h"
#include "gstclredaction.h"
#include "gstclsearchrecord.h"
#include "motion.h"

#define LABEL "motion"

enum {
  OUTPUT_FRAME,
  OUTPUT_MASK
};

G_DEFINE_ABSTRACT_TYPE (GstClSubtractor, gst_cl_subtractor, GST_TYPE_CL_FILTER)

/* The caps of @fields' size and rate, in each of the formats of @formats. */
static GstCaps *
with_formats (const GstStructure *fields, const GstCaps *formats)
{
  static const gchar *const kept[] = { "width", "height", "framerate", "pixel-aspect-ratio",
    "interlace-mode", "field-order" };
  GstCaps *caps = gst_caps_copy (formats);

  for (guint i = 0; i < G_N_ELEMENTS (kept); i++) {
    if (gst_structure_has_field (fields, kept[i]))
      gst_caps_set_value (caps, kept[i], gst_structure_get_value (fields, kept[i]));
  }
  return caps;
}

static GstCaps *
gst_cl_subtractor_transform_caps (
    GstClFilter *filter, GstPadDirection direction, const GstCaps *caps)
{
  g_autoptr (GstCaps) formats = direction == GST_PAD_SINK
      ? gst_caps_from_string (GST_CL_CAPS ("GRAY8"))
      : gst_pad_get_pad_template_caps (GST_BASE_TRANSFORM_SRC_PAD (filter));
  gint output;

  g_object_get (filter, "output", &output, NULL);

  GstCaps *result = output == OUTPUT_FRAME ? gst_caps_copy (caps) : gst_caps_new_empty ();

  for (guint i = 0; output == OUTPUT_MASK && i < gst_caps_get_size (caps); i++)
    result = gst_caps_merge (result, with_formats (gst_caps_get_structure (caps, i), formats));
  return result;
}

static gboolean
gst_cl_subtractor_configure (GstClFilter *filter, GError **error)
{
  if (gst_cl_settings_changed (filter, &GST_CL_SUBTRACTOR (filter)->output))
    gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (filter));
  return TRUE;
}

/* Returns whether any blob is large enough. */
static gboolean
attach_blobs (GstBuffer *buffer, const GArray *blobs, guint min_area)
{
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (buffer);
  const guint others = objects->len;

  for (guint i = 0; i < blobs->len; i++) {
    const GstClBlob *blob = &g_array_index (blobs, GstClBlob, i);
    const gint width = blob->bounds.right - blob->bounds.left;
    const gint height = blob->bounds.bottom - blob->bounds.top;
    const GstClObject object = { .id = GST_CL_NO_ID,
      .parent = GST_CL_NO_ID,
      .label = LABEL,
      .x = blob->bounds.left,
      .y = blob->bounds.top,
      .width = width,
      .height = height,
      .confidence = (gfloat) blob->area / (gfloat) (width * height),
      .track = GST_CL_NO_ID,
      .kind = GST_CL_OBJECT_KIND_MOTION };

    if ((guint) blob->area >= min_area)
      g_array_append_val (objects, object);
  }
  gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
  return objects->len > others;
}

static void
report_blobs (GstClSubtractor *self, GstBuffer *buffer, const GArray *blobs, gboolean learning)
{
  gboolean moved = blobs->len > 0;

  if (self->min_area > 0) {
    moved = attach_blobs (buffer, blobs, self->min_area);
    /* A frame that was not searched has a serial of its own, so the last search does not cover it.
     */
    gst_cl_buffer_add_search_record (buffer,
        &(GstClSearchRecord){ self, g_intern_static_string (LABEL), .searched = !learning,
            .serial = ++self->serial, .kind = GST_CL_OBJECT_KIND_MOTION });
  }
  gst_cl_motion_events_update (&self->events, &self->parent, moved ? self->events.time : 0);
}

/* `output` may have changed since the caps were agreed, and it is the caps that bind. */
static gboolean
sends_mask (const GstClSubtractor *self)
{
  const GstVideoFormatInfo *input = self->parent.in_info.finfo;

  return GST_VIDEO_FORMAT_INFO_FORMAT (input) == GST_VIDEO_FORMAT_GRAY8
      ? self->output == OUTPUT_MASK
      : input != self->parent.out_info.finfo;
}

static gboolean
gst_cl_subtractor_process (
    GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClSubtractor *self = GST_CL_SUBTRACTOR (filter);
  const GstClSubtractorClass *klass = GST_CL_SUBTRACTOR_GET_CLASS (self);
  GstVideoInfo info;
  GstClFrame mask;
  gboolean learning;

  if (g_atomic_int_compare_and_exchange (&self->reset_requested, TRUE, FALSE))
    klass->forget (self);
  gst_cl_detector_list_join (self, self->min_area > 0 ? LABEL : "");
  gst_cl_motion_events_advance (&self->events, filter, *buffer);
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, frame->info.width, frame->info.height);

  g_autoptr (GstBuffer) mask_buffer = gst_cl_frame_create (&mask, filter->queue, &info);

  if (!mask.planes[0].memory)
    return TRUE; /* the queue has failed, and will say why */

  g_autoptr (GArray) blobs = klass->subtract (self, frame, &mask.planes[0], &learning);

  if (blobs)
    report_blobs (self, *buffer, blobs, learning);
  if (sends_mask (self)) {
    gst_buffer_copy_into (mask_buffer, *buffer, GST_BUFFER_COPY_METADATA, 0, -1);
    gst_buffer_replace (buffer, mask_buffer);
  } else {
    gst_buffer_add_video_meta (
        mask_buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, info.width, info.height);
    gst_cl_buffer_set_mask (*buffer, mask_buffer, learning);
  }
  return TRUE;
}

/* The model stays: after a seek or a reconnection the camera still sees the same background. */
static void
gst_cl_subtractor_flush (GstClFilter *filter)
{
  gst_cl_motion_events_finish (&GST_CL_SUBTRACTOR (filter)->events, filter);
}

static gboolean
gst_cl_subtractor_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    GST_CL_FILTER_GET_CLASS (transform)->flush (GST_CL_FILTER (transform));
  return GST_BASE_TRANSFORM_CLASS (gst_cl_subtractor_parent_class)->sink_event (transform, event);
}

/* Starting applies every setting again, those in the events too. */
static void
gst_cl_subtractor_stop (GstClFilter *filter)
{
  GST_CL_SUBTRACTOR (filter)->events = (GstClMotionEvents){ 0 };
}

static void
gst_cl_subtractor_reset (GstClSubtractor *self)
{
  g_atomic_int_set (&self->reset_requested, TRUE);
}

static void
gst_cl_subtractor_class_init (GstClSubtractorClass *klass)
{
  static const GEnumValue outputs[] = { { OUTPUT_FRAME, "The frame, with a mask meta", "frame" },
    { OUTPUT_MASK, "The mask, as GRAY8", "mask" }, { 0 } };
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  transform_class->sink_event = gst_cl_subtractor_sink_event;
  filter_class->transform_caps = gst_cl_subtractor_transform_caps;
  filter_class->configure = gst_cl_subtractor_configure;
  filter_class->process = gst_cl_subtractor_process;
  filter_class->flush = gst_cl_subtractor_flush;
  filter_class->stop = gst_cl_subtractor_stop;

  /* The type's name was released with clgmg. */
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClSubtractor, output),
      gst_cl_param_spec_enum ("output", "Output", "What the element sends on", "GstClGmgOutput",
          outputs, OUTPUT_FRAME));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClSubtractor, min_area),
      g_param_spec_uint ("min-area", "Minimum area",
          "Connected foreground of so many pixels becomes a motion object (0: no objects)", 0,
          G_MAXINT, 0, GST_CL_SETTING));
  gst_cl_filter_class_install_ignore (
      klass, "Rectangles that are never foreground, in pixels: <x,y,width,height,...>");
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClSubtractor, events.gap),
      g_param_spec_double ("gap", "Gap", "Seconds without motion before cl-motion-stop is posted",
          0, GST_CL_MAX_MOTION_GAP, 1, GST_CL_SETTING));

  /**
   * GstClSubtractor::reset:
   *
   * Forgets the background, and learns it again from the next frame on.
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_subtractor_reset), NULL, NULL, NULL,
      G_TYPE_NONE, 0);

  gst_type_mark_as_plugin_api (GST_TYPE_CL_SUBTRACTOR, 0);
}

static void
gst_cl_subtractor_init (GstClSubtractor *self)
{
}
