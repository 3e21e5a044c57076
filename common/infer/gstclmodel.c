/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a model's file, learns the sizes that it takes, and plans for them. */
#include "gstclmodel.h"

#include "gstclinput.h"
#include "gstclnetcheck.h"
#include "gstclnetfuse.h"
#include "gstclnetlocality.h"
#include "gstclnetonnx.h"

#include <math.h>

/* The coarsest stride of any network that we know. */
#define COARSEST 64

/* A graph that multiplies its input by less than this expects values up to 255. */
#define SMALL_GAIN (1.0F / 32)

/* As tools/gst-clvision-models installs them. */
static const gchar *const stock_names[] = { "objects", "objects-s", "objects-tiny", "plates",
  "yunet", NULL };

static gchar *
find_file (const gchar *name, GError **error)
{
  g_autofree gchar *stock = g_ascii_strdown (name, -1);
  g_autofree gchar *file = g_strconcat (stock, ".onnx", NULL);
  const gchar *const *others = g_get_system_data_dirs ();

  if (!g_strv_contains (stock_names, stock))
    return g_strdup (name);
  for (const gchar *folder = g_get_user_data_dir (); folder; folder = *others++) {
    g_autofree gchar *path = g_build_filename (folder, "gst-clvision", "models", file, NULL);

    if (g_file_test (path, G_FILE_TEST_EXISTS))
      return g_steal_pointer (&path);
  }
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "The model %s is not installed. Download it with `gst-clvision-models get %s`, or set model "
      "to the path of an ONNX file",
      stock, stock);
  return NULL;
}

static GstClNet *
lower (const GstClModel *self, GstClSize size, GError **error)
{
  const GstClOnnxInput *input = &self->onnx->input;
  g_autoptr (GstClNet) net = gst_cl_net_from_onnx_resized (self->onnx, size.width, size.height,
      self->wanted, input->width && input->height ? self->net : NULL, error);

  if (net && self->recipe.head_type->extend)
    self->recipe.head_type->extend (self->head, net);
  if (net && net->error) {
    g_propagate_error (error, g_steal_pointer (&net->error));
    return NULL;
  }
  return g_steal_pointer (&net);
}

/* NULL unless the graph works at @size. A side that the file declares may change only if the
 * network stays the same, which is checked for one side at a time. */
static GstClNet *
try_size (const GstClModel *self, GstClSize size, GError **error)
{
  const GstClOnnxInput *input = &self->onnx->input;
  const gboolean checks_width = input->width && size.width != input->width;
  const gboolean checks_height = input->height && size.height != input->height;
  g_autoptr (GstClNet) net = lower (self, size, error);
  g_autoptr (GstClNet) made = NULL;
  const GstClNet *between = size.height == self->size.height ? net : self->net;

  if (!net || (!checks_width && !checks_height))
    return g_steal_pointer (&net);
  if (size.width != self->size.width && size.height != self->size.height &&
      !(between = made = lower (self, (GstClSize){ size.width, self->size.height }, error)))
    return NULL;
  if ((!checks_width || gst_cl_net_is_local (self->net, between)) &&
      (!checks_height || gst_cl_net_is_local (between, net)))
    return g_steal_pointer (&net);
  (void) GST_CL_BAD_FILE (error,
      "it does not work for a picture of %dx%d; export it with dynamic "
      "shapes",
      size.width, size.height);
  return NULL;
}

static gint
enlarge (gint side)
{
  return GST_ROUND_UP_N (side + COARSEST, COARSEST);
}

/* Many files declare one size and take any. */
static GstClSize
find_largest (const GstClModel *self)
{
  const GstClSize own = self->size;
  g_autoptr (GstClNet) wider =
      try_size (self, (GstClSize){ enlarge (own.width), own.height }, NULL);
  g_autoptr (GstClNet) higher =
      try_size (self, (GstClSize){ own.width, enlarge (own.height) }, NULL);

  return (GstClSize){ wider ? GST_CL_CONVERT_MAX_SIDE : own.width,
    higher ? GST_CL_CONVERT_MAX_SIDE : own.height };
}

/* What @op multiplies its input number @index by; NaN if it does more than scale and shift it. */
static gfloat
find_gain (const GstClNet *net, const GstClOp *op, gint index)
{
  const gfloat *other = op->n_inputs == 2 ? gst_cl_net_get_numbers (net, op->inputs[!index]) : NULL;

  if (op->kind != GST_CL_OP_LAYER)
    return 1;
  if (other && (op->layer == GST_CL_LAYER_ADD || op->layer == GST_CL_LAYER_SUBTRACT))
    return 1;
  if (other && op->layer == GST_CL_LAYER_MULTIPLY)
    return fabsf (*other);
  return other && op->layer == GST_CL_LAYER_DIVIDE && index == 0 ? 1 / fabsf (*other) : NAN;
}

static gboolean
scales_input (const GstClNet *net)
{
  g_autofree gfloat *gains = g_new (gfloat, net->values->len);

  for (guint i = 0; i < net->values->len; i++)
    gains[i] = i == GST_CL_NET_INPUT ? 1 : NAN;
  for (guint i = 0; i < net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (net, i);
    const gint index = op->n_inputs > 1 && isnan (gains[op->inputs[0]]);

    if ((gains[op->output] = gains[op->inputs[index]] * find_gain (net, op, index)) < SMALL_GAIN)
      return TRUE;
  }
  return FALSE;
}

static gboolean
examine (GstClModel *self, GError **error)
{
  const GstClOnnxInput *input = &self->onnx->input;
  const GstClHeadType *type = self->recipe.head_type;
  const GstClSize usual = type->get_usual_size (self->onnx, self->recipe.choice);

  self->size = (GstClSize){ input->width ? input->width : usual.width,
    input->height ? input->height : usual.height };
  if (MAX (self->size.width, self->size.height) > GST_CL_CONVERT_MAX_SIDE)
    return GST_CL_BAD_FILE (error, "its input of %dx%d is past the limit of %d pixels a side",
        self->size.width, self->size.height, GST_CL_CONVERT_MAX_SIDE);
  if (!type->examine (self->head, self, self->recipe.choice, self->wanted, error) ||
      !(self->net = lower (self, self->size, error))) {
    if (input->batch > 1)
      g_prefix_error (
          error, "it is for batches of %d pictures; export it for one. As it is, ", input->batch);
    return FALSE;
  }
  self->largest = find_largest (self);
  self->scales_input = input->has_bytes || scales_input (self->net);
  return TRUE;
}

static gboolean
load_weights (GstClModel *self, GstClQueue *queue, GError **error)
{
  g_autoptr (GstClNet) net = lower (self, self->size, error);

  gst_cl_net_fuse (net);
  return gst_cl_net_weights_init (&self->weights, queue, net,
      gst_cl_net_choose_target (queue, net, self->recipe.precision), error);
}

static gchar *
make_key (const GstClModelRecipe *recipe)
{
  g_autofree gchar *file = gst_cl_shared_key_of_file (recipe->name);

  return g_strdup_printf ("%s for %s %d in precision %d", file, recipe->head_type->name,
      recipe->choice, recipe->precision);
}

static gboolean
model_load (gpointer value, GstClQueue *queue, gconstpointer recipe, GError **error)
{
  GstClModel *self = value;

  self->recipe = *(const GstClModelRecipe *) recipe;
  self->recipe.name = self->path = g_strdup (self->recipe.name);
  self->key = make_key (recipe);
  self->head = g_malloc0 (self->recipe.head_type->size);
  self->wanted = g_array_new (FALSE, FALSE, sizeof (gint));
  self->inference = gst_cl_inference_new ();
  self->onnx = gst_cl_onnx_load (self->path, error);
  if (!self->onnx)
    return FALSE;
  if (examine (self, error) && load_weights (self, queue, error))
    return TRUE;
  gst_cl_input_blame (self->path, error);
  return FALSE;
}

static void
model_clear (gpointer value)
{
  GstClModel *self = value;

  gst_cl_inference_free (self->inference);
  gst_cl_net_weights_clear (&self->weights);
  g_clear_pointer (&self->net, gst_cl_net_free);
  g_clear_pointer (&self->onnx, gst_cl_onnx_free);
  g_array_unref (self->wanted);
  if (self->recipe.head_type->clear)
    self->recipe.head_type->clear (self->head);
  g_free (self->head);
  g_free (self->path);
  g_free (self->key);
}

const GstClModel *
gst_cl_model_get (GstClQueue *queue, const GstClModelRecipe *recipe, GError **error)
{
  static const GstClSharedType type = { "network", sizeof (GstClModel), model_load, model_clear };
  g_autofree gchar *path = find_file (recipe->name, error);
  GstClModelRecipe found = *recipe;

  if (!(found.name = path))
    return NULL;

  g_autofree gchar *key = make_key (&found);

  return gst_cl_shared_get (queue, &type, key, &found, error);
}

typedef struct {
  const GstClModel *model;
  GstClSize size;
} PlanRecipe;

/* The graph for the least size that works: the one asked for, whole cells of the coarsest stride,
 * or at least its own. */
static GstClNet *
choose_size (const GstClModel *model, GstClSize asked, GError **error)
{
  const GstClSize own = model->size,
                  rounded = { GST_ROUND_UP_N (asked.width, COARSEST),
                    GST_ROUND_UP_N (asked.height, COARSEST) };
  const GstClSize sizes[] = { asked, rounded,
    { asked.width > own.width ? rounded.width : own.width,
        asked.height > own.height ? rounded.height : own.height } };
  GstClNet *net = NULL;

  for (guint i = 0; !net && i < G_N_ELEMENTS (sizes); i++)
    net = try_size (model,
        (GstClSize){ MIN (sizes[i].width, model->largest.width),
            MIN (sizes[i].height, model->largest.height) },
        i + 1 == G_N_ELEMENTS (sizes) ? error : NULL);
  return net;
}

static gboolean
plan_make (gpointer value, GstClQueue *queue, gconstpointer data, GError **error)
{
  GstClInferencePlan *plan = value;
  const PlanRecipe *recipe = data;
  const GstClModel *model = recipe->model;
  g_autoptr (GstClNet) net = choose_size (model, recipe->size, error);
  GstClReadout readout = { 0 };

  if (net)
    gst_cl_net_fuse (net);
  if (!net || !gst_cl_net_plan_init (&plan->net, queue, net, &model->weights, error) ||
      !model->recipe.head_type->locate (model->head, plan->net.outputs, &readout, error)) {
    gst_cl_input_blame (model->path, error);
    return FALSE;
  }
  gst_cl_inference_plan_set_readout (plan, queue, &readout);
  return TRUE;
}

static void
plan_clear (gpointer plan)
{
  gst_cl_inference_plan_clear (plan);
}

const GstClInferencePlan *
gst_cl_model_get_plan (const GstClModel *model, GstClQueue *queue, GstClSize size, GError **error)
{
  static const GstClSharedType type = { "plan", sizeof (GstClInferencePlan), plan_make,
    plan_clear };
  g_autofree gchar *key = g_strdup_printf ("%dx%d for %s", size.width, size.height, model->key);

  return gst_cl_shared_get (queue, &type, key, &(PlanRecipe){ model, size }, error);
}
