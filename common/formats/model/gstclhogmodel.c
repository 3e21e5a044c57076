/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a linear detector from a HOGDescriptor, an SVM of OpenCV 2 to 5, or a list of numbers. */
#include "gstclhogmodel.h"

#include "gstcltree.h"

#define MAX_FILE_SIZE (512 * GST_CL_MIB)
#define MIN_SIGMA 0.01 /* below it the Gaussian's exponent overflows a float */

static gboolean
is_tiled (gint whole, gint part)
{
  return part >= 1 && part <= whole && whole % part == 0;
}

guint64
gst_cl_hog_geometry_get_length (const GstClHogGeometry *geometry)
{
  guint64 blocks_x =
      (geometry->window_width - geometry->block_width) / geometry->block_stride_x + 1;
  guint64 blocks_y =
      (geometry->window_height - geometry->block_height) / geometry->block_stride_y + 1;

  return blocks_x * blocks_y * (geometry->block_width / geometry->cell_width) *
      (geometry->block_height / geometry->cell_height) * geometry->bins;
}

static gboolean
is_stepped (gint window, gint block, gint stride)
{
  return block <= window && stride >= 1 && stride <= GST_CL_HOG_MAX_WINDOW &&
      (window - block) % stride == 0;
}

gboolean
gst_cl_hog_geometry_validate (const GstClHogGeometry *geometry, GError **error)
{
  const GstClHogGeometry *g = geometry;

  if (MIN (g->window_width, g->window_height) < 1 ||
      MAX (g->window_width, g->window_height) > GST_CL_HOG_MAX_WINDOW)
    return GST_CL_BAD_SETTINGS (error, "the window is %dx%d; its sides should be from 1 to %d",
        g->window_width, g->window_height, GST_CL_HOG_MAX_WINDOW);
  if (!is_tiled (g->block_width, g->cell_width) || !is_tiled (g->block_height, g->cell_height))
    return GST_CL_BAD_SETTINGS (error,
        "%dx%d cells do not tile a %dx%d block; make the block's size a multiple of the cell's",
        g->cell_width, g->cell_height, g->block_width, g->block_height);
  if (!is_stepped (g->window_width, g->block_width, g->block_stride_x) ||
      !is_stepped (g->window_height, g->block_height, g->block_stride_y))
    return GST_CL_BAD_SETTINGS (error,
        "%dx%d blocks at a stride of %dx%d do not fit a %dx%d window; make the window one block "
        "plus a whole number of strides",
        g->block_width, g->block_height, g->block_stride_x, g->block_stride_y, g->window_width,
        g->window_height);
  if (g->bins < 1 || g->bins > GST_CL_HOG_MAX_BINS)
    return GST_CL_BAD_SETTINGS (
        error, "%d bins; there should be 1 to %d", g->bins, GST_CL_HOG_MAX_BINS);
  if (g->levels < 1 || g->levels > GST_CL_HOG_MAX_LEVELS)
    return GST_CL_BAD_SETTINGS (
        error, "%d levels; there should be 1 to %d", g->levels, GST_CL_HOG_MAX_LEVELS);
  if (!gst_cl_number_is_finite (g->sigma) || (g->sigma > 0 && g->sigma < MIN_SIGMA))
    return GST_CL_BAD_SETTINGS (
        error, "sigma should be at least " G_STRINGIFY (MIN_SIGMA) ", or -1 for the default");
  if (!gst_cl_number_is_finite (g->clip) || g->clip <= 0)
    return GST_CL_BAD_SETTINGS (error, "the L2-Hys threshold should be above 0");
  if (gst_cl_hog_geometry_get_length (g) > GST_CL_HOG_MAX_LENGTH)
    return GST_CL_BAD_SETTINGS (error,
        "a descriptor of %" G_GUINT64_FORMAT
        " values is past the limit of %d; use larger cells or strides",
        gst_cl_hog_geometry_get_length (g), GST_CL_HOG_MAX_LENGTH);
  return TRUE;
}

gdouble
gst_cl_hog_geometry_get_sigma (const GstClHogGeometry *geometry)
{
  return geometry->sigma > 0 ? geometry->sigma
                             : (geometry->block_width + geometry->block_height) / 8.0;
}

/* Checks the geometry, and that @count numbers are its weights, or with @bias_follows one more. */
static gboolean
check_count (GstClHogModel *model, GstClNode *root, guint count, gboolean bias_follows)
{
  const GstClHogGeometry *geometry = &model->geometry;

  if (root->error || !gst_cl_hog_geometry_validate (geometry, &root->error))
    return FALSE;
  model->n_weights = gst_cl_hog_geometry_get_length (geometry);
  if (count == model->n_weights || (bias_follows && count == model->n_weights + 1))
    return TRUE;
  if (model->has_own_geometry)
    return gst_cl_node_fail (root,
        "%u weights do not fit its own %dx%d window (%u); save the model again", count,
        geometry->window_width, geometry->window_height, model->n_weights);
  return gst_cl_node_fail_settings (root,
      "%u weights do not fit a %dx%d window (%u)%s; set window-width and window-height, and "
      "block-size, block-stride, cell-size and bins, as in training",
      count, geometry->window_width, geometry->window_height, model->n_weights,
      !bias_follows                  ? ""
          : count < model->n_weights ? ", or the file is truncated"
                                     : ", or the file has decimal commas or a second column");
}

static void
set_weights (GstClHogModel *model, const GstClNode *root, const gdouble *weights, gdouble bias)
{
  model->weights = g_new (gfloat, model->n_weights);
  for (guint i = 0; i < model->n_weights; i++) {
    if (!gst_cl_number_is_finite (weights[i]))
      gst_cl_node_fail (root, "weight %u is not finite; train the model again", i + 1);
    model->weights[i] = weights[i];
  }
  if (!gst_cl_number_is_finite (bias))
    gst_cl_node_fail (root, "the bias is not finite; train the model again");
  model->bias = bias;
}

static void
read_list (GstClHogModel *model, const GstClNode *node)
{
  const GArray *numbers = gst_cl_node_get_numbers (node);
  const gdouble *values = gst_cl_numbers_get (numbers);

  if (check_count (model, node->root, numbers->len, TRUE))
    set_weights (
        model, node->root, values, numbers->len > model->n_weights ? values[model->n_weights] : 0);
}

static void
read_descriptor (GstClHogModel *model, const GstClNode *node)
{
  GstClHogGeometry *g = &model->geometry;
  const gint side = GST_CL_HOG_MAX_WINDOW;

  *g = (GstClHogGeometry) GST_CL_HOG_GEOMETRY_INIT;
  model->has_own_geometry = TRUE;
  gst_cl_node_read_size (node, "winSize", 1, side, &g->window_width, &g->window_height);
  gst_cl_node_read_size (node, "blockSize", 1, side, &g->block_width, &g->block_height);
  gst_cl_node_read_size (node, "blockStride", 1, side, &g->block_stride_x, &g->block_stride_y);
  gst_cl_node_read_size (node, "cellSize", 1, side, &g->cell_width, &g->cell_height);
  g->bins = gst_cl_node_read_int (node, "nbins", 1, GST_CL_HOG_MAX_BINS);
  g->sigma = gst_cl_node_read_double (node, "winSigma");
  g->clip = gst_cl_node_read_double (node, "L2HysThreshold");
  g->gamma = gst_cl_node_get_boolean (gst_cl_node_require (node, "gammaCorrection"));
  g->signed_gradient = gst_cl_node_get_boolean (gst_cl_node_find (node, "signedGradient"));
  if (gst_cl_node_find (node, "nlevels"))
    g->levels = gst_cl_node_read_int (node, "nlevels", 1, GST_CL_HOG_MAX_LEVELS);
  if (!gst_cl_node_find (node, "SVMDetector"))
    gst_cl_node_fail (
        node->root, "it has no SVMDetector: it is truncated, or was saved before setSVMDetector()");
  read_list (model, gst_cl_node_require (node, "SVMDetector"));
}

/* A classifier's decision function is positive for its first label. The object is the larger. */
static gdouble
read_svm_sign (const GstClNode *svm)
{
  const GstClNode *type = gst_cl_node_require (svm, "svmType");

  if (gst_cl_node_says (type, "epssvr nusvr oneclass"))
    return 1;
  if (!gst_cl_node_says (type, "csvc nusvc"))
    gst_cl_node_fail (type, "should be C_SVC, NU_SVC, ONE_CLASS, EPS_SVR or NU_SVR");

  const GstClNode *node = gst_cl_node_require (svm, "class_labels");
  const guint n_classes = gst_cl_node_get_numbers (node)->len;
  gdouble labels[2];

  if (n_classes != 2)
    gst_cl_node_fail (node,
        "the SVM has %u classes; a detector needs two, the object and the background", n_classes);
  gst_cl_node_get_doubles (node, labels, 2);
  return labels[0] < labels[1] ? -1 : 1;
}

/* Adds to @weights each support vector of the decision @function, times its alpha and @sign. */
static void
sum_vectors (
    const GstClNode *svm, const GstClNode *function, gdouble sign, gdouble *weights, guint length)
{
  const GstClNode *vectors_node = gst_cl_node_require (svm, "support_vectors");
  const GArray *vectors = gst_cl_node_get_numbers (vectors_node);
  const gint n_vectors = vectors->len / length;

  if (vectors->len == 0 || vectors->len % length != 0)
    gst_cl_node_fail (vectors_node, "%u numbers do not make vectors of %u; the file is damaged",
        vectors->len, length);

  const gint count = gst_cl_node_read_int (function, "sv_count", 1, n_vectors);
  const GstClNode *indexed = gst_cl_node_find (function, "index");
  g_autofree gdouble *alphas = g_new (gdouble, count);
  g_autofree gdouble *indices = g_new0 (gdouble, count);

  gst_cl_node_get_doubles (gst_cl_node_require (function, "alpha"), alphas, count);
  if (indexed)
    gst_cl_node_get_doubles (indexed, indices, count);
  for (gint i = 0; i < count; i++) {
    /* Regressions have no index: they use every vector, in order. */
    const gdouble index = indexed ? indices[i] : i;

    if (!gst_cl_number_is_whole (index, 0, n_vectors - 1))
      gst_cl_node_fail (
          function, "an index is not among the %d support vectors; the file is damaged", n_vectors);
    for (guint j = 0; j < length && gst_cl_node_is_ok (svm); j++)
      weights[j] += sign * alphas[i] * gst_cl_numbers_get (vectors)[(gsize) index * length + j];
  }
}

static void
read_svm (GstClHogModel *model, const GstClNode *svm)
{
  const GstClNode *kernel = gst_cl_node_require (gst_cl_node_require (svm, "kernel"), "type");

  if (!gst_cl_node_says (kernel, "linear"))
    gst_cl_node_fail (kernel, "the SVM's kernel is %.40s; train it with the LINEAR kernel",
        kernel->text ? kernel->text : "unknown");
  if (gst_cl_node_find (svm, "var_idx"))
    gst_cl_node_fail (
        svm->root, "the SVM uses only some of its input (var_idx); train it on whole descriptors");

  const gdouble sign = read_svm_sign (svm);
  const gint length = gst_cl_node_read_int (svm, "var_count", 1, GST_CL_HOG_MAX_LENGTH);
  const GstClNode *functions = gst_cl_node_require_list (svm, "decision_functions");
  if (!check_count (model, svm->root, length, FALSE))
    return;

  const GstClNode *function = gst_cl_node_get_child (functions, 0);
  g_autofree gdouble *weights = g_new0 (gdouble, length);
  sum_vectors (svm, function, sign, weights, length);
  set_weights (model, svm->root, weights, -sign * gst_cl_node_read_double (function, "rho"));
}

static void
read_model (GstClHogModel *model, const GstClNode *root)
{
  const GstClNode *descriptor = gst_cl_tree_find_model (root, "winSize");
  const GstClNode *svm = gst_cl_tree_find_model (root, "svmType");
  /* A bare list, or one vector or matrix in a FileStorage, under any name. */
  const GstClNode *list =
      gst_cl_node_count_children (root) == 1 ? gst_cl_node_get_child (root, 0) : root;

  if (descriptor)
    read_descriptor (model, descriptor);
  else if (svm)
    read_svm (model, svm);
  else if (list->numbers || (list != root && (!list->children || gst_cl_node_find (list, "data"))))
    read_list (model, list);
  else
    gst_cl_node_fail (root,
        "this is not a HOG model; name a saved HOGDescriptor, a linear SVM of OpenCV, or a list of "
        "weights. A cascade is for clcascade");
}

GstClHogModel *
gst_cl_hog_model_parse (
    GBytes *bytes, const gchar *name, const GstClHogGeometry *fallback, GError **error)
{
  static const GstClHogGeometry defaults = GST_CL_HOG_GEOMETRY_INIT;
  g_autoptr (GstClHogModel) model = g_new0 (GstClHogModel, 1);
  g_autoptr (GstClNode) root = gst_cl_tree_parse (bytes, MAX_FILE_SIZE);

  model->geometry = fallback ? *fallback : defaults;
  model->label = gst_cl_input_get_stem (name);
  read_model (model, root);
  return gst_cl_tree_check (root, name, error) ? g_steal_pointer (&model) : NULL;
}

GstClHogModel *
gst_cl_hog_model_load (const gchar *path, const GstClHogGeometry *fallback, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, MAX_FILE_SIZE, error);

  return bytes ? gst_cl_hog_model_parse (bytes, path, fallback, error) : NULL;
}

void
gst_cl_hog_model_free (GstClHogModel *model)
{
  g_free (model->weights);
  g_free (model->label);
  g_free (model);
}
