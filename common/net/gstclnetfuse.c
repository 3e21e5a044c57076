/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fewer passes over memory for the same results. */
#include "gstclnetfuse.h"

#include "gstclnetrewrite.h"

typedef struct {
  GstClNet *net;
  gint *uses;
  GstClOp **makers; /* of each value so far; NULL for the input and for constants */
  gint64 copied; /* weights */
} Fusion;

gint *
gst_cl_net_count_uses (const GstClNet *net)
{
  gint *uses = g_new0 (gint, net->values->len);

  for (guint i = 0; i < net->outputs->len; i++)
    uses[g_array_index (net->outputs, gint, i)]++;
  for (guint i = net->ops->len; i-- > 0;) {
    const GstClOp *op = gst_cl_net_op (net, i);

    for (gint j = 0; op->kind != GST_CL_OP_NONE && uses[op->output] && j < op->n_inputs; j++)
      uses[op->inputs[j]]++;
  }
  return uses;
}

static gboolean
is_layer (const GstClOp *op, GstClLayerKind layer)
{
  return op && op->kind == GST_CL_OP_LAYER && op->layer == layer;
}

/* The operation that makes @value for one user alone. */
static GstClOp *
sole_maker (const Fusion *self, gint value)
{
  return self->uses[value] == 1 ? self->makers[value] : NULL;
}

/* x * sigmoid (x), or x times a hard sigmoid. */
static void
find_gate (Fusion *self, GstClOp *product)
{
  for (gint side = 0; side < 2 && is_layer (product, GST_CL_LAYER_MULTIPLY); side++) {
    GstClOp *gate = sole_maker (self, product->inputs[side]);
    const gint x = product->inputs[!side];

    if (!is_layer (gate, GST_CL_LAYER_COPY) || gate->inputs[0] != x)
      continue;

    GstClActivation activation = gate->activation;

    if (activation.kind == GST_CL_ACTIVATION_SIGMOID)
      activation.kind = GST_CL_ACTIVATION_SILU;
    else if (activation.kind == GST_CL_ACTIVATION_HARD_SIGMOID)
      activation.kind = GST_CL_ACTIVATION_HARD_SWISH;
    else
      continue;
    *product =
        (GstClOp){ GST_CL_OP_LAYER, product->output, 1, { x }, GST_CL_LAYER_COPY, activation };
    gate->kind = GST_CL_OP_NONE;
    self->uses[x]--;
  }
}

/* @op is no longer needed: @maker makes its output. */
static void
hand_over (Fusion *self, GstClOp *op, GstClOp *maker)
{
  maker->output = op->output;
  self->makers[op->output] = maker;
  op->kind = GST_CL_OP_NONE;
}

/* An activation passes back through whatever only rearranges all of its input. */
static void
fuse_activation (Fusion *self, GstClOp *op)
{
  GstClOp *before = sole_maker (self, op->inputs[0]), *layer = before;

  while (layer && (layer->kind == GST_CL_OP_RESHAPE || layer->kind == GST_CL_OP_TRANSPOSE))
    layer = sole_maker (self, layer->inputs[0]);
  if (!layer || layer->kind != GST_CL_OP_LAYER || layer->activation.kind ||
      is_layer (layer, GST_CL_LAYER_SOFTMAX) ||
      (GST_CL_LAYER_IS_ON_PICTURES (layer->layer) &&
          !GST_CL_ACTIVATION_SUITS_PICTURES (op->activation.kind)))
    return;
  layer->residual_first = gst_cl_op_is_filter (layer) && layer->n_inputs > 1;
  layer->activation = op->activation;
  hand_over (self, op, before);
}

/* A constant's number for each channel of a picture; NULL if it differs from pixel to pixel. */
static const gfloat *
get_by_channel (const GstClTensor *constant, gint *step)
{
  const GstClDims *shape = &constant->shape;
  const gint channels = shape->rank >= 3 ? shape->dims[shape->rank - 3] : 1;

  *step = channels > 1;
  return constant->data && gst_cl_dims_count (shape) == channels
      ? g_bytes_get_data (constant->data, NULL)
      : NULL;
}

/* A copy of the constant @tensor, which has @count rows, with each row combined with its number. */
static gint
combine_rows (GstClNet *net, GstClTensor tensor, gint count, GstClLayerKind arithmetic,
    const gfloat *numbers, gint step)
{
  const gint length = (gint) gst_cl_dims_count (&tensor.shape) / count;
  gfloat *rows = g_new0 (gfloat, (gsize) count * length);

  if (tensor.data)
    memcpy (rows, g_bytes_get_data (tensor.data, NULL), (gsize) count * length * sizeof *rows);
  for (gint i = 0; i < count * length; i++) {
    const gfloat number = numbers[i / length * step];

    rows[i] = arithmetic == GST_CL_LAYER_ADD ? rows[i] + number : rows[i] * number;
  }

  g_autoptr (GBytes) data = g_bytes_new_take (rows, (gsize) count * length * sizeof *rows);

  return gst_cl_net_add_constant (net, &(GstClTensor){ tensor.shape, data });
}

/* A scale or a shift of each channel, as in a batch normalisation, goes into the filter before it.
 */
static gboolean
fuse_constant (Fusion *self, GstClOp *op)
{
  GstClNet *net = self->net;
  const gint side = gst_cl_net_value (net, op->inputs[0])->data != NULL;
  GstClOp *filter = sole_maker (self, op->inputs[side]);
  const GstClDims shape = gst_cl_net_shape (net, op->output);
  gint step;
  const gfloat *numbers = get_by_channel (gst_cl_net_value (net, op->inputs[!side]), &step);

  if (!numbers || !gst_cl_op_is_filter (filter) || filter->n_inputs > 1 ||
      filter->activation.kind ||
      !gst_cl_dims_equal (&shape, &gst_cl_net_value (net, filter->output)->shape))
    return FALSE;

  const GstClTensor weights = *gst_cl_net_value (net, filter->weights);
  const GstClTensor biases = { { 1, { shape.dims[1] } },
    filter->biases == GST_CL_NO_VALUE ? NULL : gst_cl_net_value (net, filter->biases)->data };

  /* A long chain of them must not take long, nor much memory. */
  if ((self->copied += gst_cl_dims_count (&weights.shape)) > GST_CL_MAX_ELEMENTS)
    return FALSE;
  if (op->layer == GST_CL_LAYER_MULTIPLY)
    filter->weights = combine_rows (net, weights, shape.dims[1], op->layer, numbers, step);
  filter->biases = combine_rows (net, biases, shape.dims[1], op->layer, numbers, step);
  hand_over (self, op, filter);
  return TRUE;
}

/* The filter takes the sum's place in the list, where its other term is ready. */
static void
fuse_residual (Fusion *self, GstClOp *sum)
{
  for (gint side = 0; side < 2; side++) {
    GstClOp *filter = sole_maker (self, sum->inputs[side]);
    const GstClTensor *other = gst_cl_net_value (self->net, sum->inputs[!side]);

    if (gst_cl_op_is_filter (filter) && filter->n_inputs == 1 &&
        gst_cl_dims_equal (&other->shape, &gst_cl_net_value (self->net, filter->output)->shape)) {
      filter->inputs[filter->n_inputs++] = sum->inputs[!side];
      filter->output = sum->output;
      *sum = *filter;
      filter->kind = GST_CL_OP_NONE;
      return;
    }
  }
}

static void
drop_unused (GstClNet *net)
{
  g_autofree gint *uses = gst_cl_net_count_uses (net);

  for (guint i = 0; i < net->ops->len; i++) {
    if (uses[gst_cl_net_op (net, i)->output] == 0)
      gst_cl_net_op (net, i)->kind = GST_CL_OP_NONE;
  }
}

void
gst_cl_net_fuse (GstClNet *net)
{
  g_autofree gint *uses = gst_cl_net_count_uses (net);
  g_autofree GstClOp **makers = g_new0 (GstClOp *, net->values->len);
  Fusion self = { net, uses, makers };

  for (guint i = 0; i < net->ops->len; i++) {
    GstClOp *op = gst_cl_net_op (net, i);

    if (uses[op->output] == 0) {
      op->kind = GST_CL_OP_NONE;
      continue;
    }
    makers[op->output] = op;
    find_gate (&self, op);
    if (is_layer (op, GST_CL_LAYER_COPY))
      fuse_activation (&self, op);
    else if (is_layer (op, GST_CL_LAYER_MULTIPLY))
      fuse_constant (&self, op);
    else if (is_layer (op, GST_CL_LAYER_ADD) && !fuse_constant (&self, op))
      fuse_residual (&self, op);
  }
  gst_cl_net_rewrite (net);
  drop_unused (net);
}
