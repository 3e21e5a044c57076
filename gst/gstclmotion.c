/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clmotion
 *
 * Finds what moves in front of a fixed camera, and tells it from changes of light, wind, rain,
 * noise and shake: as a mask, as objects labelled `motion`, and as the messages `cl-learned`,
 * `cl-motion-start`, `cl-motion-stop` and `cl-scene-change`.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clmotion min-area=200 ! cloverlay \
 *   ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclscene.h"
#include "gstclsubtractor.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_motion_debug);
#define GST_CAT_DEFAULT gst_cl_motion_debug

G_DECLARE_FINAL_TYPE (GstClMotionDetector, gst_cl_motion, GST_CL, MOTION, GstClSubtractor)

struct _GstClMotionDetector {
  GstClSubtractor parent;

  GstClSceneParams params;
  GstClScene scene;
};

G_DEFINE_TYPE (GstClMotionDetector, gst_cl_motion, GST_TYPE_CL_SUBTRACTOR)
GST_ELEMENT_REGISTER_DEFINE (clmotion, "clmotion", GST_RANK_NONE, gst_cl_motion_get_type ())

static gboolean
gst_cl_motion_prepare (GstClFilter *filter, GError **error)
{
  GstClMotionDetector *self = GST_CL_MOTION (filter);

  gst_cl_scene_prepare (&self->scene, &self->params, gst_cl_size_of (&filter->in_info));
  return TRUE;
}

static GArray *
gst_cl_motion_subtract (GstClSubtractor *subtractor, const GstClFrame *frame,
    const GstClPlane *mask, gboolean *learning)
{
  GstClScene *scene = &GST_CL_MOTION (subtractor)->scene;
  GstClFilter *filter = GST_CL_FILTER (subtractor);
  GstClMotionEvents *events = &subtractor->events;
  const gboolean had_learned = scene->learned;

  if (!scene->started) {
    GST_INFO_OBJECT (filter, "learning the background");
    gst_cl_motion_events_finish (events, filter);
  }
  gst_cl_scene_enqueue (scene, filter->queue, frame, &filter->ignored, events->time);

  GArray *objects = gst_cl_scene_collect (scene, filter->queue, mask);

  if (scene->changed)
    gst_cl_motion_events_post (events, filter, "cl-scene-change");
  if (scene->learned && !had_learned)
    gst_cl_motion_events_post (events, filter, "cl-learned");
  GST_LOG_OBJECT (filter, "%u objects%s", objects->len, scene->learning ? ", learning" : "");
  *learning = scene->learning;
  return objects;
}

static void
gst_cl_motion_forget (GstClSubtractor *subtractor)
{
  gst_cl_scene_restart (&GST_CL_MOTION (subtractor)->scene);
}

static void
gst_cl_motion_stop (GstClFilter *filter)
{
  gst_cl_scene_clear (&GST_CL_MOTION (filter)->scene);
  GST_CL_FILTER_CLASS (gst_cl_motion_parent_class)->stop (filter);
}

static void
gst_cl_motion_class_init (GstClMotionDetectorClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstClSubtractorClass *subtractor_class = GST_CL_SUBTRACTOR_CLASS (klass);

  filter_class->prepare = gst_cl_motion_prepare;
  filter_class->stop = gst_cl_motion_stop;
  subtractor_class->subtract = gst_cl_motion_subtract;
  subtractor_class->forget = gst_cl_motion_forget;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotionDetector, params.sensitivity),
      g_param_spec_double ("sensitivity", "Sensitivity",
          "At 1, a third of the usual contrast is enough; at 0, it takes three times as much", 0, 1,
          0.5, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotionDetector, parent.events.min_duration),
      g_param_spec_double ("min-duration", "Minimum duration",
          "Seconds for which motion must last before cl-motion-start is posted", 0,
          GST_CL_MAX_MOTION_GAP, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotionDetector, params.absorb),
      g_param_spec_double ("absorb", "Absorb", "Seconds until an object that stays is background",
          0, GST_CL_SCENE_MAX_ABSORB, 30, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotionDetector, params.size),
      g_param_spec_uint ("size", "Size",
          "The frame is reduced by a whole factor until its longer side is at most this",
          GST_CL_SCENE_MIN_SIZE, GST_CL_SCENE_MAX_SIZE, 400, GST_CL_SETTING));

  gst_cl_filter_class_describe (klass, "OpenCL motion detector for cameras",
      "Filter/Analyzer/Video", "Finds what moves, and tells it from light, wind, rain and shake",
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (
      gst_cl_motion_debug, "clmotion", 0, "OpenCL motion detector for cameras");
}

static void
gst_cl_motion_init (GstClMotionDetector *self)
{
}
