/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clhog
 * @title: clhog
 *
 * Finds people, or whatever a linear model was trained on, by histograms of oriented gradients,
 * and attaches them to the frame. It can also attach the descriptors themselves.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=street.avi ! decodebin ! clmotion \
 *   ! clhog min-height=48 moving=0.3 ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclhogsearch.h"
#include "gstclwindowdetector.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_hog_debug);
#define GST_CAT_DEFAULT gst_cl_hog_debug

typedef enum {
  DESCRIPTORS_NONE,
  DESCRIPTORS_COLUMNS,
  DESCRIPTORS_ROWS,
} Descriptors;

G_DECLARE_FINAL_TYPE (GstClHog, gst_cl_hog, GST_CL, HOG, GstClWindowDetector)

struct _GstClHog {
  GstClWindowDetector parent;

  GstClHogGeometry geometry;
  Descriptors descriptors;
  gdouble threshold, trim_x, trim_y;

  const GstClHogWeights *weights;
  GstClHogSearch *search;
  const GstVideoFormatInfo *format; /* that the search is for */
  const gchar *last_shortfall;
};

G_DEFINE_TYPE (GstClHog, gst_cl_hog, GST_TYPE_CL_WINDOW_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE (clhog, "clhog", GST_RANK_NONE, gst_cl_hog_get_type ())

static const GEnumValue descriptor_orders[] = {
  { DESCRIPTORS_NONE, "No descriptors", "none" },
  { DESCRIPTORS_COLUMNS, "Blocks by columns, as in OpenCV's models", "columns" },
  { DESCRIPTORS_ROWS, "Blocks by rows", "rows" },
  { 0 },
};

#define GEOMETRY_SETTINGS 8

/* The fields of a geometry that have properties. */
static const gint *
geometry_field (const GstClHogGeometry *g, guint index)
{
  const gint *fields[GEOMETRY_SETTINGS] = { &g->window_width, &g->window_height, &g->block_width,
    &g->block_stride_x, &g->cell_width, &g->bins, &g->signed_gradient, &g->gamma };

  return fields[index];
}

static void
warn_of_overruled_geometry (GstClHog *self)
{
  for (guint i = 0; i < GEOMETRY_SETTINGS; i++) {
    const gint *asked = geometry_field (&self->geometry, i);

    if (*asked != *geometry_field (&self->weights->model->geometry, i) &&
        gst_cl_settings_order (self, asked))
      GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
          ("%s has no effect: the model %s states its own", gst_cl_settings_name (self, asked),
              self->parent.model),
          (NULL));
  }
}

static void
forget_model (GstClHog *self)
{
  g_clear_pointer (&self->search, gst_cl_hog_search_free);
  gst_cl_shared_clear (&self->weights);
}

static gboolean
load_model (GstClHog *self, gboolean has_geometry, GError **error)
{
  /* Whoever asks for descriptors of a shape of their own does not want the default model. */
  const gboolean unwanted = has_geometry && self->descriptors != DESCRIPTORS_NONE &&
      !gst_cl_settings_order (self, &self->parent.model);
  const gchar *name = unwanted ? NULL : self->parent.model;

  if (!name && self->descriptors == DESCRIPTORS_NONE) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "There is nothing to do: set model, or descriptors");
    return FALSE;
  }
  self->geometry.block_height = self->geometry.block_width;
  self->geometry.block_stride_y = self->geometry.block_stride_x;
  self->geometry.cell_height = self->geometry.cell_width;
  forget_model (self);
  self->weights =
      gst_cl_hog_weights_get (GST_CL_FILTER (self)->queue, name, &self->geometry, error);
  if (!self->weights)
    return FALSE;
  GST_INFO_OBJECT (self, "%s: %u weights", GST_STR_NULL (name), self->weights->model->n_weights);
  warn_of_overruled_geometry (self);
  return TRUE;
}

static gboolean
gst_cl_hog_configure (GstClFilter *filter, GError **error)
{
  GstClHog *self = GST_CL_HOG (filter);
  GstClWindowDetector *detector = &self->parent;
  gboolean reload = gst_cl_settings_changed (self, &detector->model) ||
      gst_cl_settings_changed (self, &self->descriptors);
  gboolean has_geometry = FALSE;

  for (guint i = 0; i < GEOMETRY_SETTINGS; i++) {
    reload |= gst_cl_settings_changed (self, geometry_field (&self->geometry, i));
    has_geometry |= gst_cl_settings_order (self, geometry_field (&self->geometry, i)) > 0;
  }
  if (reload && !load_model (self, has_geometry, error))
    return FALSE;

  detector->model_label = self->weights->model->label;
  detector->grid.trim_x = self->trim_x >= 0 ? self->trim_x : self->weights->trim_x;
  detector->grid.trim_y = self->trim_y >= 0 ? self->trim_y : self->weights->trim_y;
  return GST_CL_FILTER_CLASS (gst_cl_hog_parent_class)->configure (filter, error);
}

static gboolean
gst_cl_hog_prepare (GstClFilter *filter, GError **error)
{
  GstClHog *self = GST_CL_HOG (filter);

  if (self->format != filter->in_info.finfo)
    g_clear_pointer (&self->search, gst_cl_hog_search_free);
  self->format = filter->in_info.finfo;
  if (!self->search)
    self->search = gst_cl_hog_search_new (filter->queue, self->weights, self->format);
  return TRUE;
}

static void
gst_cl_hog_enqueue (GstClWindowDetector *detector, const GstClWindowRequest *request)
{
  GstClHog *self = GST_CL_HOG (detector);

  gst_cl_hog_search_enqueue (self->search, request, self->threshold);

  const gchar *shortfall = gst_cl_hog_search_get_shortfall (self->search);

  if (shortfall && shortfall != self->last_shortfall) {
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS, ("%s", shortfall), (NULL));
    self->last_shortfall = shortfall;
  }
}

static gboolean
gst_cl_hog_collect (GstClWindowDetector *detector, GArray *hits)
{
  return gst_cl_hog_search_collect (GST_CL_HOG (detector)->search, hits);
}

static gboolean
gst_cl_hog_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClHog *self = GST_CL_HOG (filter);

  if (self->descriptors != DESCRIPTORS_NONE) {
    GstClDescriptorGrid grid;
    g_autoptr (GstBuffer) descriptors = gst_cl_hog_search_describe (
        self->search, frame, &self->parent.grid, self->descriptors == DESCRIPTORS_ROWS, &grid);

    gst_cl_buffer_set_descriptors (*buffer, descriptors, &grid);
  }
  return GST_CL_FILTER_CLASS (gst_cl_hog_parent_class)->process (filter, buffer, frame, error);
}

static void
gst_cl_hog_stop (GstClFilter *filter)
{
  forget_model (GST_CL_HOG (filter));
  GST_CL_HOG (filter)->last_shortfall = NULL;
  GST_CL_FILTER_CLASS (gst_cl_hog_parent_class)->stop (filter);
}

#define FOR_PLAIN_FILES ", for a model that does not state it"

static void
install_geometry (GstClHogClass *klass)
{
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.window_width),
      g_param_spec_int ("window-width", "Window width",
          "The window's width in pixels" FOR_PLAIN_FILES, 1, GST_CL_HOG_MAX_WINDOW, 64,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.window_height),
      g_param_spec_int ("window-height", "Window height",
          "The window's height in pixels" FOR_PLAIN_FILES, 1, GST_CL_HOG_MAX_WINDOW, 128,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.block_width),
      g_param_spec_int ("block-size", "Block size", "A block's side in pixels" FOR_PLAIN_FILES, 1,
          GST_CL_HOG_MAX_WINDOW, 16, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.block_stride_x),
      g_param_spec_int ("block-stride", "Block stride",
          "The step between blocks in pixels" FOR_PLAIN_FILES, 1, GST_CL_HOG_MAX_WINDOW, 8,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.cell_width),
      g_param_spec_int ("cell-size", "Cell size", "A cell's side in pixels" FOR_PLAIN_FILES, 1,
          GST_CL_HOG_MAX_WINDOW, 8, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.bins),
      g_param_spec_int ("bins", "Bins", "The number of directions" FOR_PLAIN_FILES, 1,
          GST_CL_HOG_MAX_BINS, 9, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.signed_gradient),
      g_param_spec_boolean ("signed", "Signed",
          "Directions span 360 degrees, not 180" FOR_PLAIN_FILES, FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, geometry.gamma),
      g_param_spec_boolean (
          "gamma", "Gamma", "Take each pixel's square root" FOR_PLAIN_FILES, TRUE, GST_CL_SETTING));
}

static void
gst_cl_hog_class_init (GstClHogClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_hog_configure;
  filter_class->prepare = gst_cl_hog_prepare;
  filter_class->process = gst_cl_hog_process;
  filter_class->stop = gst_cl_hog_stop;
  GST_CL_WINDOW_DETECTOR_CLASS (klass)->enqueue = gst_cl_hog_enqueue;
  GST_CL_WINDOW_DETECTOR_CLASS (klass)->collect = gst_cl_hog_collect;

  gst_cl_window_detector_class_set_defaults (klass, "people",
      "people, people-daimler, or the path of a HOGDescriptor file, a linear SVM or a list of "
      "weights. Empty: descriptors only",
      1.05, 2);
  install_geometry (klass);
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, threshold),
      g_param_spec_double ("hit-threshold", "Hit threshold", "The least score of a hit",
          -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, parent.grid.stride),
      g_param_spec_uint ("stride", "Stride",
          "The step between windows, in pixels at each scale; 0: the block stride", 0,
          GST_CL_HOG_MAX_WINDOW, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, parent.grid.padding),
      g_param_spec_uint ("padding", "Padding",
          "How far windows may reach outside the frame, in pixels at each scale", 0,
          GST_CL_HOG_MAX_WINDOW, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, descriptors),
      gst_cl_param_spec_enum ("descriptors", "Descriptors",
          "Attach the descriptor of every window at the frame's own scale", "GstClHogDescriptors",
          descriptor_orders, DESCRIPTORS_NONE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, trim_x),
      g_param_spec_double ("trim-x", "Trim across",
          "The share of a window's width to cut from each side; negative: a stock model's margin, "
          "else 0",
          -1, 0.45, -1, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClHog, trim_y),
      g_param_spec_double ("trim-y", "Trim down",
          "The share of a window's height to cut from its top and its bottom; negative: a stock "
          "model's margin, else 0",
          -1, 0.45, -1, GST_CL_SETTING));

  gst_cl_filter_class_describe (klass, "OpenCL HOG detector", "Filter/Analyzer/Video",
      "Finds people and other objects by histograms of oriented gradients",
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_hog_debug, "clhog", 0, "OpenCL HOG detector");
}

static void
gst_cl_hog_init (GstClHog *self)
{
  self->geometry = (GstClHogGeometry) GST_CL_HOG_GEOMETRY_INIT;
}
