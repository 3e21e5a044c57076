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
#include "gstclsubtractor.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_gmg_debug);
#define GST_CAT_DEFAULT gst_cl_gmg_debug

#define MAX_VALUE 1e30

#define CAPS \
  GST_CL_CAPS (GST_CL_FORMATS ", YUY2, UYVY, AYUV, GRAY16_LE, GRAY16_BE, ARGB64, RGBA64_LE, " \
                              "BGRA64_LE, AYUV64, Y444_16LE, I420_10LE, P010_10LE") \
  "; " GST_CL_FLOAT_CAPS

G_DECLARE_FINAL_TYPE (GstClGmg, gst_cl_gmg, GST_CL, GMG, GstClSubtractor)

struct _GstClGmg {
  GstClSubtractor parent;

  GstClBackgroundParams params;
  guint smoothing;

  GstClBackground model;
  GstClMaskFilter mask_filter;
  GstClBlobFinder blob_finder;
  gboolean motion_pending; /* only the device knows whether the last frame had motion */
};

G_DEFINE_TYPE (GstClGmg, gst_cl_gmg, GST_TYPE_CL_SUBTRACTOR)
GST_ELEMENT_REGISTER_DEFINE (clgmg, "clgmg", GST_RANK_NONE, gst_cl_gmg_get_type ())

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
  return GST_CL_FILTER_CLASS (gst_cl_gmg_parent_class)->configure (filter, error);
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
  const GstVideoFormatInfo *format = filter->in_info.finfo;

  /* These are the formats of thermal and depth cameras, whose values have no usual range. */
  params.fits_range = params.min_value == 0 && params.max_value == 0 &&
      (format->bits == 32 || (format->bits == 16 && GST_VIDEO_FORMAT_INFO_IS_GRAY (format)));
  /* A range that really ends at 0 starts below it. */
  if (params.max_value == 0 &&
      (params.min_value >= 0 || !gst_cl_settings_order (self, &self->params.max_value)))
    params.max_value = largest_sample (format);
  if ((gfloat) params.max_value <= (gfloat) params.min_value) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "min-value must be below max-value, which by default is the largest sample of %s",
        format->name);
    return FALSE;
  }
  gst_cl_background_prepare (&self->model, &params, &filter->in_info);
  return TRUE;
}

/* Without min-area a frame leaves before the device has finished it. Whether it had motion is
 * asked when the next one comes, by which time the answer is usually there. */
static void
fetch_motion (GstClGmg *self)
{
  GstClFilter *filter = GST_CL_FILTER (self);
  GstClMotionEvents *events = &self->parent.events;

  if (self->motion_pending && gst_cl_motion_events_awaits_update (events))
    gst_cl_motion_events_update (
        events, filter, gst_cl_mask_filter_fetch_time (&self->mask_filter, filter->queue));
  self->motion_pending = FALSE;
}

static void
gst_cl_gmg_before_transform (GstBaseTransform *transform, GstBuffer *buffer)
{
  fetch_motion (GST_CL_GMG (transform));
}

static GArray *
gst_cl_gmg_subtract (GstClSubtractor *subtractor, const GstClFrame *frame, const GstClPlane *mask,
    gboolean *learning)
{
  GstClGmg *self = GST_CL_GMG (subtractor);
  GstClFilter *filter = GST_CL_FILTER (self);

  if (self->model.frames == 0) {
    GST_INFO_OBJECT (self, "learning from %u frames", self->params.init_frames);
    gst_cl_motion_events_finish (&subtractor->events, filter);
  }

  const gboolean had_learned = self->model.learned;
  const GstClPlane votes = gst_cl_background_observe (&self->model, filter->queue, frame, learning);

  gst_cl_mask_filter_run (&self->mask_filter, filter->queue, &votes, mask, MAX (self->smoothing, 1),
      &filter->ignored, subtractor->events.time);
  if (self->model.learned && !had_learned)
    gst_cl_motion_events_post (&subtractor->events, filter, "cl-learned");
  self->motion_pending = subtractor->min_area == 0 && !*learning;
  if (subtractor->min_area == 0)
    return NULL;

  /* While it learns the mask is empty. Searching it all the same leaves no compiling for later. */
  gst_cl_blob_finder_enqueue (&self->blob_finder, filter->queue, mask, subtractor->min_area);
  return gst_cl_blob_finder_collect (&self->blob_finder, filter->queue);
}

static void
gst_cl_gmg_forget (GstClSubtractor *subtractor)
{
  gst_cl_background_restart (&GST_CL_GMG (subtractor)->model);
}

static void
gst_cl_gmg_flush (GstClFilter *filter)
{
  fetch_motion (GST_CL_GMG (filter));
  GST_CL_FILTER_CLASS (gst_cl_gmg_parent_class)->flush (filter);
}

static void
gst_cl_gmg_stop (GstClFilter *filter)
{
  GstClGmg *self = GST_CL_GMG (filter);

  gst_cl_background_clear (&self->model);
  gst_cl_mask_filter_clear (&self->mask_filter);
  gst_cl_blob_finder_clear (&self->blob_finder);
  self->motion_pending = FALSE;
  GST_CL_FILTER_CLASS (gst_cl_gmg_parent_class)->stop (filter);
}

static void
install_settings (GstClGmgClass *klass)
{
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.init_frames),
      g_param_spec_uint ("init-frames", "Initial frames",
          "Frames from which the background is first learned; their masks are empty", 0, 1000000,
          120, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.learning_rate),
      g_param_spec_double ("learning-rate", "Learning rate",
          "The share of the model that each later frame replaces", 0, 1, 0.025, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.max_features),
      g_param_spec_uint ("max-features", "Most features",
          "Colours remembered for each pixel, at about 6 bytes each", 1,
          GST_CL_BACKGROUND_MAX_FEATURES, 16, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.levels),
      g_param_spec_uint ("quantization-levels", "Quantization levels",
          "Steps into which each colour component is divided", 1, 255, 16, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.prior),
      g_param_spec_double ("background-prior", "Background prior",
          "The probability that a pixel is background, before its colour is known", 0, 1, 0.8,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.threshold),
      g_param_spec_double ("decision-threshold", "Decision threshold",
          "The probability above which a pixel is foreground", 0, 1, 0.8, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.update),
      g_param_spec_boolean ("update-model", "Update model",
          "Keep adapting to the scene after the initial frames", TRUE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.min_value),
      g_param_spec_double ("min-value", "Minimum value", "The sample value of the lowest level",
          -MAX_VALUE, MAX_VALUE, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, params.max_value),
      g_param_spec_double ("max-value", "Maximum value",
          "The sample value of the highest level (0: the format's largest, or 1 for floats; with "
          "GRAY16 and floats, fitted to the initial frames if they need it)",
          -MAX_VALUE, MAX_VALUE, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGmg, smoothing),
      g_param_spec_uint ("smoothing", "Smoothing",
          "Side, in pixels, of the square whose majority decides a pixel (odd; 0: none)", 0,
          GST_CL_MASK_MAX_SMOOTHING, 7, GST_CL_SETTING));
}

static void
gst_cl_gmg_class_init (GstClGmgClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstClSubtractorClass *subtractor_class = GST_CL_SUBTRACTOR_CLASS (klass);

  transform_class->before_transform = gst_cl_gmg_before_transform;
  filter_class->parse_caps = gst_cl_gmg_parse_caps;
  filter_class->configure = gst_cl_gmg_configure;
  filter_class->prepare = gst_cl_gmg_prepare;
  filter_class->flush = gst_cl_gmg_flush;
  filter_class->stop = gst_cl_gmg_stop;
  subtractor_class->subtract = gst_cl_gmg_subtract;
  subtractor_class->forget = gst_cl_gmg_forget;
  install_settings (klass);

  gst_cl_filter_class_describe (klass, "OpenCL motion detector", "Filter/Analyzer/Video",
      "Separates what moves from a learned background (GMG)", CAPS);
  GST_DEBUG_CATEGORY_INIT (gst_cl_gmg_debug, "clgmg", 0, "OpenCL motion detector");
}

static void
gst_cl_gmg_init (GstClGmg *self)
{
}
