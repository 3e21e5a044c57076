/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clgmg
 *
 * Learns a fixed camera's background and finds what moves in front of it: as a mask, as objects
 * labelled `motion`, and as the messages `cl-learned`, `cl-motion-start` and `cl-motion-stop`.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clgmg init-frames=30 min-area=200 \
 *   ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclbackground.h"
#include "gstclblobs.h"
#include "gstclfloatcaps.h"
#include "gstclmask.h"
#include "gstclmaskmeta.h"
#include "gstclmotionevents.h"
#include "gstclobjectmeta.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_gmg_debug);
#define GST_CAT_DEFAULT gst_cl_gmg_debug

#define LABEL "motion"
#define MAX_VALUE 1e30

#define CAPS \
  GST_CL_CAPS (GST_CL_FORMATS ", YUY2, UYVY, AYUV, GRAY16_LE, GRAY16_BE, ARGB64, RGBA64_LE, " \
                              "BGRA64_LE, AYUV64, Y444_16LE, I420_10LE, P010_10LE") \
  "; " GST_CL_FLOAT_CAPS

enum {
  OUTPUT_FRAME,
  OUTPUT_MASK
};

G_DECLARE_FINAL_TYPE (GstClGmg, gst_cl_gmg, GST_CL, GMG, GstClFilter)

struct _GstClGmg {
  GstClFilter parent;

  GstClBackgroundParams params;
  guint smoothing, min_area;
  gint output;
  GstClNumbers ignore;
  gdouble gap;

  gint reset_requested; /* atomic */
  GstClBackground model;
  GstClMaskFilter mask_filter;
  GstClBlobFinder blob_finder;
  GstClMotionEvents events;
  gboolean news_pending; /* only the device knows whether the last frame had motion */
};

G_DEFINE_TYPE (GstClGmg, gst_cl_gmg, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clgmg, "clgmg", GST_RANK_NONE, gst_cl_gmg_get_type ())

/* The caps of @fields' size and rate, in each of the formats of @formats. */
static GstCaps *
with_formats (const GstStructure *fields, const gchar *formats)
{
  static const gchar *const kept[] = { "width", "height", "framerate", "pixel-aspect-ratio",
    "interlace-mode", "field-order" };
  GstCaps *caps = gst_caps_from_string (formats);

  for (guint i = 0; i < G_N_ELEMENTS (kept); i++) {
    if (gst_structure_has_field (fields, kept[i]))
      gst_caps_set_value (caps, kept[i], gst_structure_get_value (fields, kept[i]));
  }
  return caps;
}

static GstCaps *
gst_cl_gmg_transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) result = gst_caps_new_empty ();
  gint output;

  g_object_get (transform, "output", &output, NULL);
  if (output == OUTPUT_FRAME)
    gst_caps_replace (&result, caps);
  for (guint i = 0; output == OUTPUT_MASK && i < gst_caps_get_size (caps); i++)
    result = gst_caps_merge (result,
        with_formats (gst_caps_get_structure (caps, i),
            direction == GST_PAD_SINK ? GST_CL_CAPS ("GRAY8") : CAPS));
  return filter ? gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&result);
}

static gboolean
gst_cl_gmg_parse_caps (GstClFilter *filter, const GstCaps *caps, GstVideoInfo *info)
{
  return gst_cl_float_caps_parse (caps, info);
}

static gboolean
gst_cl_gmg_configure (GstClFilter *filter, GError **error)
{
  GstClGmg *self = GST_CL_GMG (filter);

  if (self->smoothing > 0 && self->smoothing % 2 == 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "smoothing is %u, but as the side of a centred square it must be odd, or 0 for none",
        self->smoothing);
    return FALSE;
  }
  if (!gst_cl_check_rectangles ("ignore", &self->ignore, error))
    return FALSE;
  if (gst_cl_settings_changed (self, "output"))
    gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (self));
  return TRUE;
}

static gdouble
largest_sample (const GstVideoFormatInfo *format)
{
  return format->bits == 32 ? 1 : ((1 << format->depth[0]) - 1) << format->shift[0];
}

static gboolean
gst_cl_gmg_prepare (GstClFilter *filter, GError **error)
{
  GstClGmg *self = GST_CL_GMG (filter);
  GstClBackgroundParams params = self->params;

  /* A range that really ends at 0 starts below it. */
  if (params.max_value == 0 &&
      (params.min_value >= 0 || !gst_cl_settings_order (self, "max-value")))
    params.max_value = largest_sample (filter->in_info.finfo);
  if ((gfloat) params.max_value <= (gfloat) params.min_value) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "min-value must be below max-value, which by default is the largest sample of %s",
        filter->in_info.finfo->name);
    return FALSE;
  }
  gst_cl_background_prepare (&self->model, &params, &filter->in_info);
  gst_cl_mask_filter_prepare (&self->mask_filter, filter->queue, &filter->in_info,
      self->ignore.values, self->ignore.count / 4);
  return TRUE;
}

/* Returns whether there are any. */
static gboolean
attach_blobs (GstClGmg *self, GstBuffer *buffer, const GstClPlane *mask)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (buffer);
  g_autoptr (GArray) blobs =
      gst_cl_blob_finder_run (&self->blob_finder, self->parent.queue, mask, self->min_area);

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
      .track = GST_CL_NO_ID };

    g_array_append_val (objects, object);
  }
  gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
  return blobs->len > 0;
}

static void
report_motion (GstClGmg *self, GstBuffer *buffer, const GstClPlane *mask, gboolean learning)
{
  self->news_pending = self->min_area == 0 && !learning;
  if (self->min_area == 0)
    return;

  /* While it learns the mask is empty. Searching it all the same leaves no compiling for later. */
  const gboolean moved = attach_blobs (self, buffer, mask);

  gst_cl_buffer_mark_search (buffer, LABEL, !learning, 0);
  gst_cl_motion_events_update (
      &self->events, &self->parent, moved ? self->events.stamp : 0, self->gap);
}

/* Without min-area a frame leaves before the device has finished it. Whether it had motion is
 * asked when the next one comes, by which time the answer is usually there. */
static void
collect_news (GstClGmg *self)
{
  if (self->news_pending && gst_cl_motion_events_need_news (&self->events, self->gap))
    gst_cl_motion_events_update (&self->events, &self->parent,
        gst_cl_mask_filter_fetch_stamp (&self->mask_filter, self->parent.queue), self->gap);
  self->news_pending = FALSE;
}

static void
gst_cl_gmg_before_transform (GstBaseTransform *transform, GstBuffer *buffer)
{
  collect_news (GST_CL_GMG (transform));
}

/* `output` may have changed since the caps were agreed, and it is the caps that bind. */
static gboolean
sends_mask (const GstClGmg *self)
{
  const GstVideoFormatInfo *input = self->parent.in_info.finfo;

  return GST_VIDEO_FORMAT_INFO_FORMAT (input) == GST_VIDEO_FORMAT_GRAY8
      ? self->output == OUTPUT_MASK
      : input != self->parent.out_info.finfo;
}

static gboolean
gst_cl_gmg_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClGmg *self = GST_CL_GMG (filter);
  GstVideoInfo info;
  GstClFrame mask;
  gboolean learning;

  if (g_atomic_int_compare_and_exchange (&self->reset_requested, TRUE, FALSE))
    gst_cl_background_restart (&self->model);
  gst_cl_motion_events_advance (&self->events, filter, *buffer);
  if (self->model.frames == 0) {
    GST_INFO_OBJECT (self, "learning from %u frames", self->params.init_frames);
    gst_cl_motion_events_finish (&self->events, filter);
  }
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, frame->info.width, frame->info.height);

  const gboolean had_learned = self->model.learned;
  const GstClPlane votes =
      gst_cl_background_observe (&self->model, filter->queue, frame, &learning);
  g_autoptr (GstBuffer) mask_buffer = gst_cl_frame_create (&mask, filter->queue, &info);

  if (!mask.planes[0].memory)
    return TRUE; /* the queue has failed, and will say why */
  gst_cl_mask_filter_run (&self->mask_filter, filter->queue, &votes, &mask.planes[0],
      MAX (self->smoothing, 1), self->events.stamp);
  if (self->model.learned && !had_learned)
    gst_cl_motion_events_post (&self->events, filter, "cl-learned");
  report_motion (self, *buffer, &mask.planes[0], learning);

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

/* The model stays: after a seek the camera still sees the same background. */
static void
gst_cl_gmg_flush (GstClFilter *filter)
{
  GstClGmg *self = GST_CL_GMG (filter);

  collect_news (self);
  gst_cl_motion_events_finish (&self->events, filter);
}

static gboolean
gst_cl_gmg_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    gst_cl_gmg_flush (GST_CL_FILTER (transform));
  return GST_BASE_TRANSFORM_CLASS (gst_cl_gmg_parent_class)->sink_event (transform, event);
}

static void
gst_cl_gmg_stop (GstClFilter *filter)
{
  GstClGmg *self = GST_CL_GMG (filter);

  gst_cl_background_clear (&self->model);
  gst_cl_mask_filter_clear (&self->mask_filter);
  gst_cl_blob_finder_clear (&self->blob_finder);
  self->events = (GstClMotionEvents){ 0 };
  self->news_pending = FALSE;
}

static void
gst_cl_gmg_reset (GstClGmg *self)
{
  g_atomic_int_set (&self->reset_requested, TRUE);
}

static void
install_settings (GstClGmgClass *klass)
{
  static const GEnumValue outputs[] = { { OUTPUT_FRAME, "The frame, with a mask meta", "frame" },
    { OUTPUT_MASK, "The mask, as GRAY8", "mask" }, { 0 } };

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.init_frames),
      g_param_spec_uint ("init-frames", "Initial frames",
          "Frames from which the background is first learned; their masks are empty", 0, 1000000,
          120, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.learning_rate),
      g_param_spec_double ("learning-rate", "Learning rate",
          "The share of the model that each later frame replaces", 0, 1, 0.025, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.max_features),
      g_param_spec_uint ("max-features", "Most features",
          "Colours remembered for each pixel, at about 6 bytes each", 1,
          GST_CL_BACKGROUND_MAX_FEATURES, 16, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.levels),
      g_param_spec_uint ("quantization-levels", "Quantization levels",
          "Steps into which each colour component is divided", 1, 255, 16, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.prior),
      g_param_spec_double ("background-prior", "Background prior",
          "The probability that a pixel is background, before its colour is known", 0, 1, 0.8,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.threshold),
      g_param_spec_double ("decision-threshold", "Decision threshold",
          "The probability above which a pixel is foreground", 0, 1, 0.8, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.update),
      g_param_spec_boolean ("update-model", "Update model",
          "Keep adapting to the scene after the initial frames", TRUE, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.min_value),
      g_param_spec_double ("min-value", "Minimum value", "The sample value of the lowest level",
          -MAX_VALUE, MAX_VALUE, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, params.max_value),
      g_param_spec_double ("max-value", "Maximum value",
          "The sample value of the highest level (0: the format's largest, or 1 for floats)",
          -MAX_VALUE, MAX_VALUE, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, smoothing),
      g_param_spec_uint ("smoothing", "Smoothing",
          "Side, in pixels, of the square whose majority decides a pixel (odd; 0: none)", 0,
          GST_CL_MASK_MAX_SMOOTHING, 7, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, output),
      gst_cl_param_spec_enum ("output", "Output", "What the element sends on", "GstClGmgOutput",
          outputs, OUTPUT_FRAME));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, min_area),
      g_param_spec_uint ("min-area", "Minimum area",
          "Connected foreground of so many pixels becomes a motion object (0: no objects)", 0,
          G_MAXINT, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, ignore),
      gst_cl_param_spec_numbers ("ignore", "Ignore",
          "Rectangles that are never foreground, in pixels: <x,y,width,height,...>", 4));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGmg, gap),
      g_param_spec_double ("gap", "Gap", "Seconds without motion before cl-motion-stop is posted",
          0, GST_CL_MAX_MOTION_GAP, 1, GST_CL_SETTING));
}

static void
gst_cl_gmg_class_init (GstClGmgClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  transform_class->transform_caps = gst_cl_gmg_transform_caps;
  transform_class->before_transform = gst_cl_gmg_before_transform;
  transform_class->sink_event = gst_cl_gmg_sink_event;
  filter_class->parse_caps = gst_cl_gmg_parse_caps;
  filter_class->configure = gst_cl_gmg_configure;
  filter_class->prepare = gst_cl_gmg_prepare;
  filter_class->process = gst_cl_gmg_process;
  filter_class->flush = gst_cl_gmg_flush;
  filter_class->stop = gst_cl_gmg_stop;
  install_settings (klass);

  /**
   * GstClGmg::reset:
   *
   * Forgets the background, and learns it again from the next frame on.
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_gmg_reset), NULL, NULL, NULL,
      G_TYPE_NONE, 0);

  gst_cl_element_class_describe (klass, "OpenCL motion detector", "Filter/Analyzer/Video",
      "Separates what moves from a learned background (GMG)", CAPS, CAPS);
  GST_DEBUG_CATEGORY_INIT (gst_cl_gmg_debug, "clgmg", 0, "OpenCL motion detector");
}

static void
gst_cl_gmg_init (GstClGmg *self)
{
}
