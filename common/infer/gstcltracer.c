/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Traces one element of a network. It sees through what rearranges, arithmetic, sigmoids,
 * exponentials and the mean of a softmax. */
#include "gstcltracer.h"

#include <math.h>

/* Far more than any real tail needs, so that a bad file takes little time and stack. */
#define MAX_DEPTH 64
#define MAX_STEPS (1 << 23)

typedef enum {
  ROLE_OTHER,
  ROLE_FEATURE, /* on the way to a source, inside a node of the file */
  ROLE_SOURCE,
  ROLE_SOFTMAX, /* or that, rearranged */
} Role;

struct GstClTracer {
  const GstClNet *net;
  const GstClOp **makers; /* of each value */
  Role *roles;
  gint steps;
  GstClPixel *pixel;
};

typedef struct {
  gint value, index;
} Element;

static gboolean
is_layer (const GstClOp *op, GstClLayerKind layer)
{
  return op && op->kind == GST_CL_OP_LAYER && op->layer == layer;
}

static gboolean
is_same_in_every_pixel (const GstClTensor *tensor)
{
  const gint rank = tensor->shape.rank;

  return tensor->data && (rank < 1 || tensor->shape.dims[rank - 1] == 1) &&
      (rank < 2 || tensor->shape.dims[rank - 2] == 1);
}

/* Whether @op is still part of the network's body, and not of its tail. */
static gboolean
makes_features (const GstClTracer *self, const GstClOp *op)
{
  const Role first = self->roles[op->inputs[0]];

  if (op->kind != GST_CL_OP_LAYER)
    return first == ROLE_FEATURE;
  if (GST_CL_LAYER_IS_ON_PICTURES (op->layer))
    return first != ROLE_SOFTMAX || gst_cl_net_shape (self->net, op->output).dims[1] > 1;
  if (op->layer == GST_CL_LAYER_COPY)
    return op->activation.kind != GST_CL_ACTIVATION_SIGMOID &&
        op->activation.kind != GST_CL_ACTIVATION_EXP;
  for (gint i = 0; i < op->n_inputs; i++) {
    const Role role = self->roles[op->inputs[i]];

    if (role != ROLE_SOURCE && role != ROLE_FEATURE &&
        !is_same_in_every_pixel (gst_cl_net_value (self->net, op->inputs[i])))
      return FALSE;
  }
  return op->layer <= GST_CL_LAYER_PRELU;
}

/* A source must be a value of the file, so that it can be asked for at any size. */
static Role
find_role (const GstClTracer *self, const GstClOp *op)
{
  const GstClDims shape = gst_cl_net_shape (self->net, op->output);

  if (is_layer (op, GST_CL_LAYER_SOFTMAX) ||
      (op->kind != GST_CL_OP_LAYER && self->roles[op->inputs[0]] == ROLE_SOFTMAX))
    return ROLE_SOFTMAX;
  if (!makes_features (self, op))
    return ROLE_OTHER;
  if (g_array_index (self->net->origins, gint, op->output) == GST_CL_NO_VALUE)
    return ROLE_FEATURE;
  return shape.rank == 4 && shape.dims[0] == 1 ? ROLE_SOURCE : ROLE_OTHER;
}

GstClTracer *
gst_cl_tracer_new (const GstClNet *net)
{
  GstClTracer *self = g_new0 (GstClTracer, 1);

  self->net = net;
  self->makers = g_new0 (const GstClOp *, net->values->len);
  self->roles = g_new0 (Role, net->values->len);
  for (guint i = 0; i < net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (net, i);

    self->makers[op->output] = op;
    self->roles[op->output] = find_role (self, op);
  }
  return self;
}

void
gst_cl_tracer_free (GstClTracer *self)
{
  g_free (self->makers);
  g_free (self->roles);
  g_free (self);
}

/* How far apart the elements along @axis are, in the order of rows. */
static gint
stride_of (const GstClTracer *self, gint value, gint axis)
{
  return gst_cl_net_view_by_rows (gst_cl_net_shape (self->net, value), 0).strides[axis];
}

/* The element of input number @input that lies at @index of what @op makes, after rearranging or
 * broadcasting. */
static Element
operand_of (const GstClTracer *self, const GstClOp *op, gint input, gint index)
{
  const gint value = op->inputs[input];
  const GstClNetView view = gst_cl_net_rearrange (
      self->net, op, gst_cl_net_view_by_rows (gst_cl_net_shape (self->net, value), 0));

  return (Element){ value, gst_cl_net_view_locate (&view, index) };
}

static Element
part_of (const GstClTracer *self, const GstClOp *concat, gint index)
{
  const gint inner = stride_of (self, concat->output, concat->axis);
  const gint whole = inner * gst_cl_net_shape (self->net, concat->output).dims[concat->axis];
  gint within = index % whole;

  for (const gint *value = concat->inputs;; value++) {
    const gint own = inner * gst_cl_net_shape (self->net, *value).dims[concat->axis];

    if (within < own)
      return (Element){ *value, index / whole * own + within };
    within -= own;
  }
}

/* Back through all that only rearranges. */
static Element
follow (GstClTracer *self, Element at)
{
  for (const GstClOp *op; self->steps++ < MAX_STEPS && self->roles[at.value] != ROLE_SOURCE &&
       (op = self->makers[at.value]) && op->kind != GST_CL_OP_LAYER;) {
    if (op->kind == GST_CL_OP_RESHAPE)
      at.value = op->inputs[0];
    else if (op->kind == GST_CL_OP_CONCAT)
      at = part_of (self, op, at.index);
    else
      at = operand_of (self, op, 0, at.index);
  }
  return at;
}

/* FALSE unless @at is a channel of a source, at the pixel that is being traced. */
static gboolean
find_channel (GstClTracer *self, Element at, GstClChannel *channel)
{
  at = follow (self, at);
  if (self->roles[at.value] != ROLE_SOURCE)
    return FALSE;

  const GstClDims shape = gst_cl_net_shape (self->net, at.value);
  const gint pixels = shape.dims[2] * shape.dims[3];
  const GstClPixel pixel = { shape.dims[3], shape.dims[2], at.index % pixels };

  if (self->pixel->columns == 0)
    *self->pixel = pixel;
  *channel = (GstClChannel){ at.value, at.index / pixels };
  return memcmp (self->pixel, &pixel, sizeof pixel) == 0;
}

/* Summand number @bin of the element @index of a weighted sum, and its weight. */
static gboolean
find_summand (
    GstClTracer *self, const GstClOp *op, gint index, gint bin, Element *summand, gfloat *weight)
{
  const gint axis = gst_cl_op_is_filter (op) ? 1 : op->axis;
  const gint inner = stride_of (self, op->inputs[0], axis);
  const gint bins = gst_cl_net_shape (self->net, op->inputs[0]).dims[axis];

  *summand = follow (
      self, (Element){ op->inputs[0], (index / inner * bins + bin) * inner + index % inner });
  if (gst_cl_op_is_filter (op)) {
    *weight = gst_cl_net_get_numbers (self->net, op->weights)[bin];
    return TRUE;
  }

  const GstClOp *product = self->makers[summand->value];

  for (gint side = 0; side < 2 && is_layer (product, GST_CL_LAYER_MULTIPLY); side++) {
    const gfloat *weights = gst_cl_net_get_numbers (self->net, product->inputs[side]);

    if (weights) {
      *weight = weights[operand_of (self, product, side, summand->index).index];
      *summand = follow (self, operand_of (self, product, !side, summand->index));
      return TRUE;
    }
  }
  return FALSE;
}

/* A whole softmax of neighbouring channels, with weights that rise evenly from 0. */
static gboolean
trace_distribution (GstClTracer *self, const GstClOp *op, gint index, GstClTerm *term)
{
  const gboolean is_filter = gst_cl_op_is_filter (op);
  const GstClDims from = gst_cl_net_shape (self->net, op->inputs[0]);
  GstClDims summed = from;
  Element first = { 0 }, summand;
  GstClChannel channel;
  gfloat weight;

  *term = (GstClTerm){ GST_CL_TERM_DISTRIBUTION, .bins = from.dims[is_filter ? 1 : op->axis] };
  summed.dims[1] = 1;
  if (is_filter &&
      (op->biases != GST_CL_NO_VALUE ||
          gst_cl_dims_count (&gst_cl_net_value (self->net, op->weights)->shape) != term->bins ||
          !gst_cl_dims_equal (&summed, &gst_cl_net_value (self->net, op->output)->shape)))
    return FALSE;
  for (gint bin = 0; bin < term->bins; bin++) {
    if (!find_summand (self, op, index, bin, &summand, &weight))
      return FALSE;

    const GstClOp *softmax = self->makers[summand.value];

    if (!is_layer (softmax, GST_CL_LAYER_SOFTMAX) ||
        !find_channel (self, (Element){ softmax->inputs[0], summand.index }, &channel))
      return FALSE;

    const gint step = stride_of (self, summand.value, softmax->axis);

    if (bin == 0) {
      first = summand;
      term->of = channel;
    }
    if (bin == 1)
      term->factor = weight;
    if (summand.value != first.value || summand.index != first.index + bin * step ||
        gst_cl_net_shape (self->net, summand.value).dims[softmax->axis] != term->bins ||
        summand.index / step % term->bins != bin || channel.source != term->of.source ||
        channel.channel != term->of.channel + bin ||
        !(fabsf (weight - term->factor * (gfloat) bin) <= 1e-4F * fabsf (weight)))
      return FALSE;
  }
  return TRUE;
}

static gboolean
combine (GstClLayerKind arithmetic, GstClFormula *first, const GstClFormula *second)
{
  switch (arithmetic) {
    case GST_CL_LAYER_ADD:
      return gst_cl_formula_add (first, second, 1);
    case GST_CL_LAYER_SUBTRACT:
      return gst_cl_formula_add (first, second, -1);
    case GST_CL_LAYER_MULTIPLY:
      return gst_cl_formula_multiply (first, second);
    default:
      return second->n_terms == 0 &&
          gst_cl_formula_multiply (first, &(GstClFormula){ 1 / second->constant });
  }
}

static gboolean
trace (GstClTracer *self, Element at, GstClFormula *formula, gint depth)
{
  at = follow (self, at);

  const GstClOp *op = self->makers[at.value];
  const gfloat *constant = gst_cl_net_get_numbers (self->net, at.value);
  GstClTerm *term = formula->terms;
  GstClFormula second;

  if (constant) {
    *formula = (GstClFormula){ constant[at.index] };
    return TRUE;
  }
  *formula = (GstClFormula){ .n_terms = 1, .terms = { { GST_CL_TERM_PLAIN, 1 } } };
  if (!op || depth > MAX_DEPTH || self->steps > MAX_STEPS)
    return FALSE;
  if (self->roles[at.value] == ROLE_SOURCE)
    return find_channel (self, at, &term->of);
  if (op->layer == GST_CL_LAYER_CONVOLUTION || op->layer == GST_CL_LAYER_REDUCE_SUM)
    return trace_distribution (self, op, at.index, term);
  if (op->layer == GST_CL_LAYER_COPY) {
    term->kind =
        op->activation.kind == GST_CL_ACTIVATION_EXP ? GST_CL_TERM_EXP : GST_CL_TERM_SIGMOID;
    return !makes_features (self, op) &&
        find_channel (self, (Element){ op->inputs[0], at.index }, &term->of);
  }
  return op->layer >= GST_CL_LAYER_ADD && op->layer <= GST_CL_LAYER_DIVIDE &&
      trace (self, operand_of (self, op, 0, at.index), formula, depth + 1) &&
      trace (self, operand_of (self, op, 1, at.index), &second, depth + 1) &&
      combine (op->layer, formula, &second);
}

gboolean
gst_cl_tracer_trace (
    GstClTracer *self, gint value, gint index, GstClFormula *formula, GstClPixel *pixel)
{
  self->pixel = pixel;
  return trace (self, (Element){ value, index }, formula, 0);
}
