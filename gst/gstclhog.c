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
 * gst-launch-1.0 filesrc location=street.avi ! decodebin ! clgmg ! clhog min-height=48 moving=0.3 \
 *     ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstcldetector.h"
#include "gstclhogsearch.h"

#include <gio/gio.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_hog_debug);
#define GST_CAT_DEFAULT gst_cl_hog_debug

typedef enum {
  DESCRIPTORS_NONE,
  DESCRIPTORS_COLUMNS,
  DESCRIPTORS_ROWS,
} Descriptors;

/* Their windows hold a margin around the person. */
typedef struct {
  const gchar *name;
  gdouble trim_x, trim_y;
} StockModel;

static const StockModel stock_models[] = { { "people", 0.2, 0.125 },
  { "people-daimler", 0.25, 0.125 } };

static const gchar *const geometry_properties[] = { "window-width", "window-height", "block-size",
  "block-stride", "cell-size", "bins", "signed", "gamma" };

G_DECLARE_FINAL_TYPE (GstClHog, gst_cl_hog, GST_CL, HOG, GstClDetector)

struct _GstClHog {
  GstClDetector parent;

  GstClHogOptions options;
  GstClHogGeometry geometry;
  Descriptors descriptors;
  gdouble trim_x, trim_y;

  GstClHogModel *model; /* without weights or label if there is none */
  const StockModel *stock;
  GstClHogSearch *search;
  const gchar *last_shortfall;
};

G_DEFINE_TYPE (GstClHog, gst_cl_hog, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE (clhog, "clhog", GST_RANK_NONE, gst_cl_hog_get_type ())

static const GEnumValue descriptor_orders[] = {
  { DESCRIPTORS_NONE, "No descriptors", "none" },
  { DESCRIPTORS_COLUMNS, "Blocks by columns, as in OpenCV's models", "columns" },
  { DESCRIPTORS_ROWS, "Blocks by rows", "rows" },
  { 0 },
};

static const StockModel *
find_stock (const gchar *name)
{
  for (gsize i = 0; name && i < G_N_ELEMENTS (stock_models); i++) {
    if (!g_ascii_strcasecmp (name, stock_models[i].name))
      return &stock_models[i];
  }
  return NULL;
}

static GstClHogModel *
load_stock (const StockModel *stock, GError **error)
{
  g_autofree gchar *path = g_strdup_printf ("/clvision/models/%s.yml", stock->name);
  g_autoptr (GBytes) bytes = g_resources_lookup_data (path, 0, NULL);

  if (bytes)
    return gst_cl_hog_model_parse (bytes, "person", NULL, error);
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "This plugin was built without OpenCV, and so lacks the model '%s'. Install "
      "libopencv-objdetect-dev and build it again, or set model to a file that OpenCV has saved: "
      "h = cv2.HOGDescriptor(); h.setSVMDetector(h.getDefaultPeopleDetector()); "
      "h.save('people.yml')",
      stock->name);
  return NULL;
}

static GstClHogModel *
load_file (const gchar *path, const GstClHogGeometry *geometry, GError **error)
{
  if (strpbrk (path, "/.") || g_file_test (path, G_FILE_TEST_EXISTS))
    return gst_cl_hog_model_load (path, geometry, error);
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "%s: no such file or stock model. The stock models are people and people-daimler", path);
  return NULL;
}

static GstClHogModel *
new_without_weights (const GstClHog *self, GError **error)
{
  if (self->descriptors == DESCRIPTORS_NONE) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "There is nothing to do: set model, or descriptors");
    return NULL;
  }
  if (!gst_cl_hog_geometry_validate (&self->geometry, error))
    return NULL;
  return g_memdup2 (&(GstClHogModel){ .geometry = self->geometry }, sizeof (GstClHogModel));
}

static void
warn_of_overruled_geometry (GstClHog *self)
{
  const GstClHogGeometry *a = &self->geometry, *b = &self->model->geometry;
  const gboolean same[] = { a->window_width == b->window_width,
    a->window_height == b->window_height, a->block_width == b->block_width,
    a->block_stride_x == b->block_stride_x, a->cell_width == b->cell_width, a->bins == b->bins,
    !a->signed_gradient == !b->signed_gradient, !a->gamma == !b->gamma };

  for (gsize i = 0; i < G_N_ELEMENTS (geometry_properties); i++) {
    if (!same[i] && gst_cl_settings_order (self, geometry_properties[i]))
      GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
          ("%s has no effect: the model %s states its own", geometry_properties[i],
              self->parent.model),
          (NULL));
  }
}

static gboolean
gst_cl_hog_configure (GstClFilter *filter, GError **error)
{
  GstClHog *self = GST_CL_HOG (filter);
  GstClDetector *detector = &self->parent;
  gboolean reload =
      gst_cl_settings_changed (self, "model") || gst_cl_settings_changed (self, "descriptors");
  gboolean has_geometry = FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (geometry_properties); i++) {
    reload |= gst_cl_settings_changed (self, geometry_properties[i]);
    has_geometry |= gst_cl_settings_order (self, geometry_properties[i]) > 0;
  }

  if (reload) {
    /* Whoever asks for descriptors of a shape of their own does not want the default model. */
    const gboolean unwanted = has_geometry && self->descriptors != DESCRIPTORS_NONE &&
        !gst_cl_settings_order (self, "model");
    const gchar *name = unwanted ? NULL : detector->model;

    self->geometry.block_height = self->geometry.block_width;
    self->geometry.block_stride_y = self->geometry.block_stride_x;
    self->geometry.cell_height = self->geometry.cell_width;
    self->stock = find_stock (name);
    g_clear_pointer (&self->model, gst_cl_hog_model_free);
    self->model = self->stock ? load_stock (self->stock, error)
        : name                ? load_file (name, &self->geometry, error)
                              : new_without_weights (self, error);
    if (!self->model)
      return FALSE;
    GST_INFO_OBJECT (self, "%s: %u weights", GST_STR_NULL (name), self->model->n_weights);
    warn_of_overruled_geometry (self);
  }

  detector->model_label = self->model->label;
  detector->request.trim_x = self->trim_x >= 0 ? self->trim_x
      : self->stock                            ? self->stock->trim_x
                                               : 0;
  detector->request.trim_y = self->trim_y >= 0 ? self->trim_y
      : self->stock                            ? self->stock->trim_y
                                               : 0;
  return GST_CL_FILTER_CLASS (gst_cl_hog_parent_class)->configure (filter, error);
}

static gboolean
gst_cl_hog_prepare (GstClFilter *filter, GError **error)
{
  GstClHog *self = GST_CL_HOG (filter);

  g_clear_pointer (&self->search, gst_cl_hog_search_free);
  self->search =
      gst_cl_hog_search_new (filter->queue, self->model, &self->options, &filter->in_info);
  return TRUE;
}

static void
gst_cl_hog_search (GstClDetector *detector, const GstClFrame *frame, GArray *hits)
{
  GstClHog *self = GST_CL_HOG (detector);

  gst_cl_hog_search_run (self->search, frame, &detector->request, hits);

  const gchar *shortfall = gst_cl_hog_search_get_shortfall (self->search);

  if (shortfall && shortfall != self->last_shortfall)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS, ("%s", shortfall), (NULL));
  self->last_shortfall = shortfall;
}

static gboolean
gst_cl_hog_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClHog *self = GST_CL_HOG (filter);

  if (self->descriptors != DESCRIPTORS_NONE) {
    GstClDescriptorGrid grid;
    g_autoptr (GstBuffer) descriptors = gst_cl_hog_search_describe (
        self->search, frame, self->descriptors == DESCRIPTORS_ROWS, &grid);

    gst_cl_buffer_set_descriptors (*buffer, descriptors, &grid);
  }
  return GST_CL_FILTER_CLASS (gst_cl_hog_parent_class)->process (filter, buffer, frame, error);
}

static void
gst_cl_hog_stop (GstClFilter *filter)
{
  GstClHog *self = GST_CL_HOG (filter);

  g_clear_pointer (&self->search, gst_cl_hog_search_free);
  g_clear_pointer (&self->model, gst_cl_hog_model_free);
  self->last_shortfall = NULL;
}

#define FOR_PLAIN_FILES ", for a model that does not state it"

static void
install_geometry (GstClHogClass *klass)
{
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.window_width),
      g_param_spec_int ("window-width", "Window width",
          "The window's width in pixels" FOR_PLAIN_FILES, 1, GST_CL_HOG_MAX_WINDOW, 64,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.window_height),
      g_param_spec_int ("window-height", "Window height",
          "The window's height in pixels" FOR_PLAIN_FILES, 1, GST_CL_HOG_MAX_WINDOW, 128,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.block_width),
      g_param_spec_int ("block-size", "Block size", "A block's side in pixels" FOR_PLAIN_FILES, 1,
          GST_CL_HOG_MAX_WINDOW, 16, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.block_stride_x),
      g_param_spec_int ("block-stride", "Block stride",
          "The step between blocks in pixels" FOR_PLAIN_FILES, 1, GST_CL_HOG_MAX_WINDOW, 8,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.cell_width),
      g_param_spec_int ("cell-size", "Cell size", "A cell's side in pixels" FOR_PLAIN_FILES, 1,
          GST_CL_HOG_MAX_WINDOW, 8, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.bins),
      g_param_spec_int ("bins", "Bins", "The number of directions" FOR_PLAIN_FILES, 1,
          GST_CL_HOG_MAX_BINS, 9, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.signed_gradient),
      g_param_spec_boolean ("signed", "Signed",
          "Directions span 360 degrees, not 180" FOR_PLAIN_FILES, FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, geometry.gamma),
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
  GST_CL_DETECTOR_CLASS (klass)->search = gst_cl_hog_search;

  gst_cl_detector_class_set_defaults (klass, "people",
      "people, people-daimler, or the path of a HOGDescriptor file, a linear SVM or a list of "
      "weights. Empty: descriptors only",
      1.05, 2);
  install_geometry (klass);
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, options.threshold),
      g_param_spec_double ("hit-threshold", "Hit threshold", "The least score of a hit",
          -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, options.stride),
      g_param_spec_uint ("stride", "Stride",
          "The step between windows, in pixels at each scale; 0: the block stride", 0,
          GST_CL_HOG_MAX_WINDOW, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, options.padding),
      g_param_spec_uint ("padding", "Padding",
          "How far windows may reach outside the frame, in pixels at each scale", 0,
          GST_CL_HOG_MAX_WINDOW, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, descriptors),
      gst_cl_param_spec_enum ("descriptors", "Descriptors",
          "Attach the descriptor of every window at the frame's own scale", "GstClHogDescriptors",
          descriptor_orders, DESCRIPTORS_NONE));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, trim_x),
      g_param_spec_double ("trim-x", "Trim across",
          "The share of a window's width to cut from each side; negative: a stock model's margin, "
          "else 0",
          -1, 0.45, -1, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClHog, trim_y),
      g_param_spec_double ("trim-y", "Trim down",
          "The share of a window's height to cut from its top and its bottom; negative: a stock "
          "model's margin, else 0",
          -1, 0.45, -1, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "OpenCL HOG detector", "Filter/Analyzer/Video",
      "Finds people and other objects by histograms of oriented gradients",
      GST_CL_CAPS (GST_CL_FORMATS), GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_hog_debug, "clhog", 0, "OpenCL HOG detector");
}

static void
gst_cl_hog_init (GstClHog *self)
{
  self->geometry = (GstClHogGeometry) GST_CL_HOG_GEOMETRY_INIT;
}
