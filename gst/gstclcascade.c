/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clcascade
 * @title: clcascade
 *
 * Finds objects with one of OpenCV's Haar or LBP cascades, and attaches them to the frame.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! videoconvert ! clcascade min-height=60 \
 *     ! clcascade model=eye within=face ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclcascadesearch.h"
#include "gstclwindowdetector.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_cascade_debug);
#define GST_CAT_DEFAULT gst_cl_cascade_debug

G_DECLARE_FINAL_TYPE (GstClCascade, gst_cl_cascade, GST_CL, CASCADE, GstClWindowDetector)

struct _GstClCascade {
  GstClWindowDetector parent;

  GstClCascadeSearch *search;
};

G_DEFINE_TYPE (GstClCascade, gst_cl_cascade, GST_TYPE_CL_WINDOW_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE (clcascade, "clcascade", GST_RANK_NONE, gst_cl_cascade_get_type ())

static gboolean
gst_cl_cascade_configure (GstClFilter *filter, GError **error)
{
  GstClCascade *self = GST_CL_CASCADE (filter);
  const gchar *name = self->parent.model ? self->parent.model : "";

  if (gst_cl_settings_changed (self, &self->parent.model)) {
    g_clear_pointer (&self->search, gst_cl_cascade_search_free);
    self->search = gst_cl_cascade_search_new (filter->queue, name, error);
    if (!self->search)
      return FALSE;

    const GstClCascadeModel *model = gst_cl_cascade_search_get_model (self->search);

    self->parent.model_label = model->label;
    GST_INFO_OBJECT (self, "%s: %dx%d, %u stages, %u nodes", name, model->width, model->height,
        model->n_stages, model->n_nodes);
  }
  return GST_CL_FILTER_CLASS (gst_cl_cascade_parent_class)->configure (filter, error);
}

static void
gst_cl_cascade_enqueue (GstClWindowDetector *detector, const GstClWindowRequest *request)
{
  gst_cl_cascade_search_enqueue (GST_CL_CASCADE (detector)->search, request);
}

static gboolean
gst_cl_cascade_collect (GstClWindowDetector *detector, GArray *hits)
{
  return gst_cl_cascade_search_collect (GST_CL_CASCADE (detector)->search, hits);
}

static void
gst_cl_cascade_stop (GstClFilter *filter)
{
  g_clear_pointer (&GST_CL_CASCADE (filter)->search, gst_cl_cascade_search_free);
  GST_CL_FILTER_CLASS (gst_cl_cascade_parent_class)->stop (filter);
}

static void
gst_cl_cascade_class_init (GstClCascadeClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_cascade_configure;
  filter_class->stop = gst_cl_cascade_stop;
  GST_CL_WINDOW_DETECTOR_CLASS (klass)->enqueue = gst_cl_cascade_enqueue;
  GST_CL_WINDOW_DETECTOR_CLASS (klass)->collect = gst_cl_cascade_collect;
  GST_CL_WINDOW_DETECTOR_CLASS (klass)->single_precision = TRUE;

  gst_cl_window_detector_class_set_defaults (klass, "frontalface_default",
      "An OpenCV cascade: the path of its XML file, or the name of one in opencv-data", 1.1, 3);
  gst_cl_filter_class_describe (klass, "OpenCL cascade detector", "Filter/Analyzer/Video",
      "Finds faces and other objects with Haar or LBP cascades", GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_cascade_debug, "clcascade", 0, "OpenCL cascade detector");
}

static void
gst_cl_cascade_init (GstClCascade *self)
{
}
