/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a neural detector's file, learns its family and the sizes that it takes, and plans for
 * them.
 */
#include "gstclnetmodel.h"

#include "gstclclassnames.h"
#include "gstclinput.h"
#include "gstclnetcheck.h"
#include "gstclnetfuse.h"
#include "gstclnetonnx.h"

#define STOCK_NAME "yunet"
#define USUAL_SIDE 640

/* The coarsest stride of any family. */
#define COARSEST 64

typedef struct {
  const gchar *path, *key;
  GstClFamily family;
  GstClPrecision precision;
} ModelRecipe;

static gchar *
find_file (const gchar *name, GError **error)
{
  if (g_ascii_strcasecmp (name, STOCK_NAME) != 0)
    return g_strdup (name);

  const gchar *const *others = g_get_system_data_dirs ();

  for (const gchar *folder = g_get_user_data_dir (); folder; folder = *others++) {
    g_autofree gchar *path =
        g_build_filename (folder, "gst-clvision", "models", STOCK_NAME ".onnx", NULL);

    if (g_file_test (path, G_FILE_TEST_EXISTS))
      return g_steal_pointer (&path);
  }
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "The model " STOCK_NAME
      " is not installed. Download it with `gst-clvision-models get " STOCK_NAME
      "`, or set model to the path of an ONNX file");
  return NULL;
}

/* From the shapes alone. */
static gboolean
recognise (GstClCells *cells, GstClFamily family, const GstClNet *net, GstClSize size)
{
  g_autoptr (GArray) outputs = g_array_new (FALSE, FALSE, sizeof (GstClNetView));

  for (guint i = 0; i < net->outputs->len; i++) {
    const GstClNetView view =
        gst_cl_net_view_by_rows (gst_cl_net_shape (net, g_array_index (net->outputs, gint, i)), 0);

    g_array_append_val (outputs, view);
  }
  return gst_cl_cells_init (cells, family, outputs, size);
}

static gboolean
refuse_outputs (const GstClNet *net, GstClFamily family, GError **error)
{
  g_autoptr (GString) shapes = g_string_new (NULL);

  for (guint i = 0; i < MIN (net->outputs->len, 12); i++) {
    const GstClDims shape = gst_cl_net_shape (net, g_array_index (net->outputs, gint, i));
    g_autofree gchar *text = gst_cl_dims_describe (&shape);

    g_string_append_printf (shapes, "%s%s", i ? ", " : "", text);
  }
  if (family != GST_CL_FAMILY_AUTO)
    return GST_CL_BAD_SETTINGS (error,
        "its outputs (%s) are not those of the family %s; leave family at auto", shapes->str,
        gst_cl_family_get_facts (family)->name);
  return GST_CL_BAD_FILE (error,
      "its outputs (%s) are not those of a known head. Use a plain detection export of YuNet, "
      "CenterFace, YOLOX, YOLOv5, YOLOv8 or YOLO11; GStreamer's onnxinference runs other models",
      shapes->str);
}

/* NULL unless the graph works at @size, and gives its family's cells for that. */
static GstClNet *
try_size (const GstClNetModel *self, GstClSize size, GError **error)
{
  g_autoptr (GstClNet) net = gst_cl_net_from_onnx (
      self->onnx, size.width, size.height, self->fixed ? self->net : NULL, error);
  GstClCells cells;

  if (!net)
    return NULL;
  if (recognise (&cells, self->family, net, self->fixed ? self->size : size) &&
      cells.n_classes == self->n_classes)
    return g_steal_pointer (&net);
  refuse_outputs (net, self->family, error);
  return NULL;
}

static gboolean
name_classes (GstClNetModel *self, GError **error)
{
  const gchar *task = self->onnx->task, *listed = self->onnx->class_names;

  if (task && !g_str_equal (task, "detect"))
    return GST_CL_BAD_FILE (error, "it is a model for the task %s; use one for detection", task);
  if (self->n_classes > GST_CL_MAX_CLASSES)
    return GST_CL_BAD_FILE (error, "more than the limit of %d classes", GST_CL_MAX_CLASSES);
  self->names = listed ? gst_cl_class_names_from_metadata (listed) : NULL;
  if (!self->names)
    self->names = gst_cl_class_names_new_default (
        self->n_classes, gst_cl_family_get_facts (self->family)->finds_faces);
  if ((gint) g_strv_length (self->names) != self->n_classes)
    return GST_CL_BAD_FILE (error,
        "it names %u classes, but as a %s its cells have scores for %d. Use a plain detection "
        "export, "
        "or set family",
        g_strv_length (self->names), gst_cl_family_get_facts (self->family)->name, self->n_classes);
  return TRUE;
}

static gboolean
examine (GstClNetModel *self, GstClFamily family, GError **error)
{
  const GstClOnnx *onnx = self->onnx;
  GstClCells cells;

  self->size = (GstClSize){ onnx->input_width ? onnx->input_width : USUAL_SIDE,
    onnx->input_height ? onnx->input_height : USUAL_SIDE };
  if (MAX (self->size.width, self->size.height) > GST_CL_CONVERT_MAX_SIDE)
    return GST_CL_BAD_FILE (error, "its input of %dx%d is past the limit of %d pixels a side",
        self->size.width, self->size.height, GST_CL_CONVERT_MAX_SIDE);
  self->net = gst_cl_net_from_onnx (onnx, self->size.width, self->size.height, NULL, error);
  if (!self->net)
    return FALSE;
  if (!recognise (&cells, family, self->net, self->size))
    return refuse_outputs (self->net, family, error);
  self->family = cells.family;
  self->n_classes = cells.n_classes;

  /* Many files declare one size and take any. */
  g_autoptr (GstClNet) larger = try_size (self,
      (GstClSize){ GST_ROUND_UP_N (self->size.width + 1, COARSEST),
          GST_ROUND_UP_N (self->size.height + 1, COARSEST) },
      NULL);

  self->fixed = !larger;
  return name_classes (self, error);
}

static gboolean
load_weights (GstClNetModel *self, GstClPrecision precision, GstClQueue *queue, GError **error)
{
  g_autoptr (GstClNet) net =
      gst_cl_net_from_onnx (self->onnx, self->size.width, self->size.height, NULL, error);

  gst_cl_net_fuse (net);
  return gst_cl_net_weights_init (
      &self->weights, queue, net, gst_cl_net_choose_target (queue, net, precision), error);
}

static gboolean
model_load (gpointer value, GstClQueue *queue, gconstpointer data, GError **error)
{
  GstClNetModel *self = value;
  const ModelRecipe *recipe = data;

  self->path = g_strdup (recipe->path);
  self->key = g_strdup (recipe->key);
  self->inference = gst_cl_inference_new ();
  self->onnx = gst_cl_onnx_load (recipe->path, error);
  if (!self->onnx)
    return FALSE;
  if (examine (self, recipe->family, error) && load_weights (self, recipe->precision, queue, error))
    return TRUE;
  gst_cl_input_blame (recipe->path, error);
  return FALSE;
}

static void
model_clear (gpointer value)
{
  GstClNetModel *self = value;

  gst_cl_inference_free (self->inference);
  gst_cl_net_weights_clear (&self->weights);
  g_clear_pointer (&self->net, gst_cl_net_free);
  g_clear_pointer (&self->onnx, gst_cl_onnx_free);
  g_strfreev (self->names);
  g_free (self->path);
  g_free (self->key);
}

const GstClNetModel *
gst_cl_net_model_get (GstClQueue *queue, const gchar *name, GstClFamily family,
    GstClPrecision precision, GError **error)
{
  static const GstClSharedType type = { "network", sizeof (GstClNetModel), model_load,
    model_clear };
  g_autofree gchar *path = find_file (name, error);

  if (!path)
    return NULL;

  g_autofree gchar *file = gst_cl_shared_key_of_file (path);
  g_autofree gchar *key =
      g_strdup_printf ("%s of family %d in precision %d", file, family, precision);

  return gst_cl_shared_get (
      queue, &type, key, &(ModelRecipe){ path, key, family, precision }, error);
}

typedef struct {
  const GstClNetModel *model;
  GstClSize size;
} VariantRecipe;

/* The graph for the least size that works: the one asked for, whole cells of the coarsest stride,
 * or its own. */
static GstClNet *
choose_size (const GstClNetModel *model, GstClSize *size, GError **error)
{
  const GstClSize sizes[] = { *size,
    { GST_ROUND_UP_N (size->width, COARSEST), GST_ROUND_UP_N (size->height, COARSEST) },
    model->size };
  const guint count = model->fixed ? 3 : 2;
  GstClNet *net = NULL;

  for (guint i = 0; !net && i < count; i++) {
    *size = sizes[i];
    if (model->fixed)
      *size = (GstClSize){ MIN (size->width, model->size.width),
        MIN (size->height, model->size.height) };
    net = try_size (model, *size, i + 1 == count ? error : NULL);
  }
  return net;
}

static gboolean
variant_make (gpointer value, GstClQueue *queue, gconstpointer data, GError **error)
{
  GstClNetVariant *self = value;
  const GstClNetModel *model = ((const VariantRecipe *) data)->model;

  self->size = ((const VariantRecipe *) data)->size;

  g_autoptr (GstClNet) net = choose_size (model, &self->size, error);

  if (net)
    gst_cl_net_fuse (net);
  if (!net || !gst_cl_net_plan_init (&self->plan.net, queue, net, &model->weights, error) ||
      !(gst_cl_cells_init (&self->cells, model->family, self->plan.net.outputs,
            model->fixed ? model->size : self->size) ||
          refuse_outputs (net, model->family, error))) {
    gst_cl_input_blame (model->path, error);
    return FALSE;
  }
  gst_cl_inference_plan_set_readout (&self->plan, queue, &self->cells.readout);
  return TRUE;
}

static void
variant_clear (gpointer value)
{
  gst_cl_inference_plan_clear (&((GstClNetVariant *) value)->plan);
}

const GstClNetVariant *
gst_cl_net_model_get_variant (
    const GstClNetModel *model, GstClQueue *queue, GstClSize size, GError **error)
{
  static const GstClSharedType type = { "plan", sizeof (GstClNetVariant), variant_make,
    variant_clear };
  g_autofree gchar *key = g_strdup_printf ("%dx%d for %s", size.width, size.height, model->key);

  return gst_cl_shared_get (queue, &type, key, &(VariantRecipe){ model, size }, error);
}
