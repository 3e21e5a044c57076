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
#include "gstcldetector.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_cascade_debug);
#define GST_CAT_DEFAULT gst_cl_cascade_debug

G_DECLARE_FINAL_TYPE (GstClCascade, gst_cl_cascade, GST_CL, CASCADE, GstClDetector)

struct _GstClCascade {
  GstClDetector parent;

  GstClCascadeModel *model;
  GstClCascadeSearch *search;
};

G_DEFINE_TYPE (GstClCascade, gst_cl_cascade, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE (clcascade, "clcascade", GST_RANK_NONE, gst_cl_cascade_get_type ())

static gboolean
gst_cl_cascade_configure (GstClFilter *filter, GError **error)
{
  GstClCascade *self = GST_CL_CASCADE (filter);

  if (gst_cl_settings_changed (self, "model")) {
    g_clear_pointer (&self->model, gst_cl_cascade_model_free);
    self->model = gst_cl_cascade_model_load (self->parent.model ? self->parent.model : "", error);
    if (!self->model)
      return FALSE;
    self->parent.model_label = self->model->label;
    GST_INFO_OBJECT (self, "%s: %dx%d, %u stages, %u nodes", self->parent.model, self->model->width,
        self->model->height, self->model->n_stages, self->model->n_nodes);
  }
  return GST_CL_FILTER_CLASS (gst_cl_cascade_parent_class)->configure (filter, error);
}

static gboolean
gst_cl_cascade_prepare (GstClFilter *filter, GError **error)
{
  GstClCascade *self = GST_CL_CASCADE (filter);

  g_clear_pointer (&self->search, gst_cl_cascade_search_free);
  self->search = gst_cl_cascade_search_new (filter->queue, self->model);
  return TRUE;
}

static void
gst_cl_cascade_search (GstClDetector *detector, const GstClFrame *frame, GArray *hits)
{
  gst_cl_cascade_search_run (GST_CL_CASCADE (detector)->search, frame, &detector->request, hits);
}

static void
gst_cl_cascade_stop (GstClFilter *filter)
{
  GstClCascade *self = GST_CL_CASCADE (filter);

  g_clear_pointer (&self->search, gst_cl_cascade_search_free);
  g_clear_pointer (&self->model, gst_cl_cascade_model_free);
}

static void
gst_cl_cascade_class_init (GstClCascadeClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_cascade_configure;
  filter_class->prepare = gst_cl_cascade_prepare;
  filter_class->stop = gst_cl_cascade_stop;
  GST_CL_DETECTOR_CLASS (klass)->search = gst_cl_cascade_search;
  GST_CL_DETECTOR_CLASS (klass)->single_precision = TRUE;

  gst_cl_detector_class_set_defaults (klass, "frontalface_default",
      "An OpenCV cascade: the path of its XML file, or the name of one in opencv-data", 1.1, 3);
  gst_cl_element_class_describe (klass, "OpenCL cascade detector", "Filter/Analyzer/Video",
      "Finds faces and other objects with Haar or LBP cascades", GST_CL_CAPS (GST_CL_FORMATS),
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_cascade_debug, "clcascade", 0, "OpenCL cascade detector");
}

static void
gst_cl_cascade_init (GstClCascade *self)
{
}
