/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that compute. */
#include "gstclnetonnxmath.h"

#include <math.h>

#define USUAL_EPSILON 1e-5F

static gint
with_number (const GstClLowering *self, GstClLayerKind arithmetic, gint value, gfloat number)
{
  return gst_cl_net_combine (
      self->net, arithmetic, value, gst_cl_lowering_scalar (self, number, FALSE));
}

static gint
times (const GstClLowering *self, gint value, gfloat factor)
{
  return factor == 1 ? value : with_number (self, GST_CL_LAYER_MULTIPLY, value, factor);
}

static gint
apply (const GstClLowering *self, GstClActivationKind kind, gint value)
{
  return gst_cl_net_activate (self->net, value, (GstClActivation){ kind });
}

gint
gst_cl_lower_activation (const GstClLowering *self, gint kind)
{
  GstClActivation activation = { kind };

  if (kind == GST_CL_ACTIVATION_CLIP) {
    activation.alpha = gst_cl_lowering_real (self, "min", 1, -INFINITY);
    activation.beta = gst_cl_lowering_real (self, "max", 2, INFINITY);
  } else if (kind == GST_CL_ACTIVATION_LEAKY_RELU) {
    activation.alpha = gst_cl_lowering_real (self, "alpha", -1, 0.01F);
  } else if (kind == GST_CL_ACTIVATION_HARD_SIGMOID || kind == GST_CL_ACTIVATION_HARD_SWISH) {
    activation.alpha = gst_cl_lowering_real (
        self, "alpha", -1, kind == GST_CL_ACTIVATION_HARD_SWISH ? 1.0F / 6 : 0.2F);
    activation.beta = gst_cl_lowering_real (self, "beta", -1, 0.5F);
  }
  return gst_cl_net_activate (self->net, gst_cl_lowering_input (self, 0), activation);
}

gint
gst_cl_lower_arithmetic (const GstClLowering *self, gint layer)
{
  gint value = gst_cl_lowering_input (self, 0);

  for (guint i = 1; i < self->node->inputs->len && !self->net->error; i++) {
    const gint other = gst_cl_lowering_input (self, i);

    if (other == GST_CL_NO_VALUE)
      return gst_cl_net_fail (self->net, "it lacks an input");
    value = gst_cl_net_combine (self->net, layer, value, other);
  }
  return value;
}

gint
gst_cl_lower_composite (const GstClLowering *self, gint composite)
{
  GstClNet *net = self->net;
  const gint x = gst_cl_lowering_input (self, 0);
  gint gate;

  switch (composite) {
    case GST_CL_COMPOSITE_ABS:
      return gst_cl_net_activate (net, x, (GstClActivation){ GST_CL_ACTIVATION_LEAKY_RELU, -1 });
    case GST_CL_COMPOSITE_GELU:
      gate = apply (self, GST_CL_ACTIVATION_ERF, times (self, x, (gfloat) G_SQRT2 / 2));
      gate = gst_cl_net_activate (
          net, gate, (GstClActivation){ GST_CL_ACTIVATION_HARD_SIGMOID, 0.5F, 0.5F });
      return gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, x, gate);
    case GST_CL_COMPOSITE_MISH:
      gate = apply (self, GST_CL_ACTIVATION_TANH, apply (self, GST_CL_ACTIVATION_SOFTPLUS, x));
      return gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, x, gate);
    case GST_CL_COMPOSITE_NEG:
      return times (self, x, -1);
    default:
      return gst_cl_net_combine (
          net, GST_CL_LAYER_DIVIDE, gst_cl_lowering_scalar (self, 1, FALSE), x);
  }
}

/* @shape with the axes from @first to before @end as one. */
static GstClDims
merge_axes (GstClDims shape, gint first, gint end)
{
  GstClDims merged = { 0 };

  for (gint i = 0; i < shape.rank; i++) {
    if (i > first && i < end)
      merged.dims[first] *= shape.dims[i];
    else
      merged.dims[merged.rank++] = shape.dims[i];
  }
  return merged;
}

/* Along the @axes whose bits are set, which keep a length of 1. Neighbours are one pass. */
static gint
reduce (const GstClLowering *self, GstClReduction reduction, gint value, guint axes)
{
  GstClNet *net = self->net;
  GstClDims shape = gst_cl_net_shape (net, value);
  const gint64 count = gst_cl_dims_count (&shape);

  if (gst_cl_net_value (net, value)->integer)
    return gst_cl_net_fail (net, "only floats can be reduced");
  if (reduction == GST_CL_REDUCTION_L2)
    value = gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, value, value);
  for (gint first = 0, end; first < shape.rank; first = end + 1) {
    for (end = first; end < shape.rank && (axes >> end & 1);)
      end++;
    if (end == first)
      continue;
    value = gst_cl_net_reduce (net,
        reduction == GST_CL_REDUCTION_MAX ? GST_CL_LAYER_REDUCE_MAX : GST_CL_LAYER_REDUCE_SUM,
        gst_cl_net_reshape (net, value, merge_axes (shape, first, end)), first);
    for (gint i = first; i < end; i++)
      shape.dims[i] = 1;
    value = gst_cl_net_reshape (net, value, shape);
  }
  if (reduction == GST_CL_REDUCTION_MEAN)
    return times (self, value, (gfloat) gst_cl_dims_count (&shape) / (gfloat) MAX (count, 1));
  return reduction == GST_CL_REDUCTION_L2 ? apply (self, GST_CL_ACTIVATION_SQRT, value) : value;
}

gint
gst_cl_lower_reduce (const GstClLowering *self, gint reduction)
{
  const GstClDims old = gst_cl_lowering_shape (self, 0);
  guint axes = gst_cl_lowering_axes (self, gst_cl_lowering_list (self, "axes", 1), old.rank);
  GstClDims shape = { 0 };

  if (!axes && !gst_cl_lowering_int (self, "noop_with_empty_axes", 0))
    axes = ~0U;

  const gint value = reduce (self, reduction, gst_cl_lowering_input (self, 0), axes);

  for (gint i = 0; i < old.rank; i++) {
    if (!(axes >> i & 1))
      shape.dims[shape.rank++] = old.dims[i];
  }
  return gst_cl_lowering_int (self, "keepdims", 1) ? value
                                                   : gst_cl_net_reshape (self->net, value, shape);
}

gint
gst_cl_lower_global_pool (const GstClLowering *self, gint reduction)
{
  return reduce (self, reduction, gst_cl_lowering_input (self, 0), ~0U << 2);
}

/* Until set 13, it runs over the axis and all after it. */
gint
gst_cl_lower_softmax (const GstClLowering *self, gint logarithm)
{
  GstClNet *net = self->net;
  const gboolean old = self->opset < 13;
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  const gint axis =
      gst_cl_lowering_axis (self, gst_cl_lowering_int (self, "axis", old ? 1 : -1), shape.rank);
  gint value = gst_cl_net_reshape (
      net, gst_cl_lowering_input (self, 0), merge_axes (shape, axis, old ? shape.rank : axis + 1));

  if (!logarithm)
    return gst_cl_net_reshape (net, gst_cl_net_softmax (net, value, axis), shape);
  value = gst_cl_net_combine (
      net, GST_CL_LAYER_SUBTRACT, value, reduce (self, GST_CL_REDUCTION_MAX, value, 1U << axis));

  const gint total =
      reduce (self, GST_CL_REDUCTION_SUM, apply (self, GST_CL_ACTIVATION_EXP, value), 1U << axis);

  value = gst_cl_net_combine (
      net, GST_CL_LAYER_SUBTRACT, value, apply (self, GST_CL_ACTIVATION_LOG, total));
  return gst_cl_net_reshape (net, value, shape);
}

/* A list with a number for each channel of the first input, in a shape that broadcasts to it. */
static gint
by_channel (const GstClLowering *self, gint list)
{
  const GstClDims shape = gst_cl_lowering_shape (self, 0);

  return gst_cl_net_reshape (
      self->net, list, (GstClDims){ MAX (shape.rank - 1, 1), { shape.dims[1], 1, 1, 1, 1 } });
}

static gint
inverse_deviation (const GstClLowering *self, gint variance)
{
  const gfloat epsilon = gst_cl_lowering_real (self, "epsilon", -1, USUAL_EPSILON);

  return with_number (
      self, GST_CL_LAYER_POWER, with_number (self, GST_CL_LAYER_ADD, variance, epsilon), -0.5F);
}

gint
gst_cl_lower_batch_normalization (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const gint scale = gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY,
      inverse_deviation (self, gst_cl_lowering_input (self, 4)), gst_cl_lowering_input (self, 1));
  const gint shift =
      gst_cl_net_combine (net, GST_CL_LAYER_SUBTRACT, gst_cl_lowering_input (self, 2),
          gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, scale, gst_cl_lowering_input (self, 3)));
  const gint scaled = gst_cl_net_combine (
      net, GST_CL_LAYER_MULTIPLY, gst_cl_lowering_input (self, 0), by_channel (self, scale));

  return gst_cl_net_combine (net, GST_CL_LAYER_ADD, scaled, by_channel (self, shift));
}

gint
gst_cl_lower_normalization (const GstClLowering *self, gint of_layer)
{
  GstClNet *net = self->net;
  const gint given = of_layer ? gst_cl_lowering_int (self, "axis", -1) : 2;
  const guint axes =
      ~0U << gst_cl_lowering_axis (self, given, gst_cl_lowering_shape (self, 0).rank);
  gint value = gst_cl_lowering_input (self, 0);

  value = gst_cl_net_combine (
      net, GST_CL_LAYER_SUBTRACT, value, reduce (self, GST_CL_REDUCTION_MEAN, value, axes));

  const gint variance = reduce (self, GST_CL_REDUCTION_MEAN,
      gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, value, value), axes);

  value =
      gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, value, inverse_deviation (self, variance));
  for (guint i = 1; i <= 2; i++) {
    const gint term = gst_cl_lowering_input (self, i);

    if (term != GST_CL_NO_VALUE)
      value = gst_cl_net_combine (net, i == 1 ? GST_CL_LAYER_MULTIPLY : GST_CL_LAYER_ADD, value,
          of_layer ? term : by_channel (self, term));
  }
  return value;
}

static gint
swap_axes (GstClNet *net, gint matrix)
{
  if (gst_cl_net_shape (net, matrix).rank != 2)
    return gst_cl_net_fail (net, "its inputs are not matrices");
  return gst_cl_net_transpose (net, matrix, (gint[]){ 1, 0 });
}

/* A constant matrix, with a row for each column of the result, is a 1x1 convolution. The rows of
 * @value are its pixels. */
static gint
convolve_rows (GstClNet *net, gint value, gint weights, gint biases)
{
  GstClDims shape = gst_cl_net_shape (net, value);
  const GstClDims filter = gst_cl_net_shape (net, weights);

  if (shape.rank < 1 || filter.rank != 2)
    return gst_cl_net_fail (net, "its inputs are not matrices");

  const gint depth = shape.dims[shape.rank - 1];
  const gint rows = (gint) gst_cl_dims_count (&shape) / MAX (depth, 1);

  weights =
      gst_cl_net_reshape (net, weights, (GstClDims){ 4, { filter.dims[0], filter.dims[1], 1, 1 } });
  if (rows == 1) {
    value = gst_cl_net_reshape (net, value, (GstClDims){ 4, { 1, depth, 1, 1 } });
  } else {
    value = gst_cl_net_reshape (net, value, (GstClDims){ 4, { 1, 1, rows, depth } });
    value = gst_cl_net_transpose (net, value, (gint[]){ 0, 3, 1, 2 });
  }
  value = gst_cl_net_slide (net, GST_CL_LAYER_CONVOLUTION, value, weights, biases,
      (GstClWindow){ { 1, 1 }, { 1, 1 }, .dilation = { 1, 1 } }, (gint[]){ 0, 0 });
  shape.dims[shape.rank - 1] = filter.dims[0];
  return gst_cl_net_reshape (net, gst_cl_net_transpose (net, value, (gint[]){ 0, 2, 3, 1 }), shape);
}

gint
gst_cl_lower_mat_mul (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const gint first = gst_cl_lowering_input (self, 0), second = gst_cl_lowering_input (self, 1);
  const GstClTensor matrix = *gst_cl_net_value (net, second);
  GstClDims shape = gst_cl_lowering_shape (self, 0);

  if (!matrix.data || matrix.shape.rank > 2 || matrix.shape.rank == 0 || shape.rank == 0)
    return gst_cl_net_multiply_matrices (net, first, second);
  if (matrix.shape.rank == 2)
    return convolve_rows (net, first, swap_axes (net, second), GST_CL_NO_VALUE);

  const gint row = gst_cl_net_reshape (net, second, (GstClDims){ 2, { 1, matrix.shape.dims[0] } });

  shape.rank--;
  return gst_cl_net_reshape (net, convolve_rows (net, first, row, GST_CL_NO_VALUE), shape);
}

gint
gst_cl_lower_gemm (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const gfloat alpha = gst_cl_lowering_real (self, "alpha", -1, 1);
  gint first = gst_cl_lowering_input (self, 0), second = gst_cl_lowering_input (self, 1);
  gint term = gst_cl_lowering_input (self, 2), product;
  const gboolean is_constant = gst_cl_net_value (net, second)->data != NULL;

  if (gst_cl_lowering_int (self, "transA", 0))
    first = swap_axes (net, first);
  if ((gst_cl_lowering_int (self, "transB", 0) != 0) != is_constant)
    second = swap_axes (net, second);
  if (term != GST_CL_NO_VALUE)
    term = times (self, term, gst_cl_lowering_real (self, "beta", -1, 1));
  second = times (self, second, alpha);

  if (is_constant && term != GST_CL_NO_VALUE && gst_cl_net_value (net, term)->data &&
      gst_cl_dims_equal (&gst_cl_net_value (net, term)->shape,
          &(GstClDims){ 1, { gst_cl_net_shape (net, second).dims[0] } }))
    return convolve_rows (net, first, second, term);
  product = is_constant ? convolve_rows (net, first, second, GST_CL_NO_VALUE)
                        : gst_cl_net_multiply_matrices (net, first, second);
  return term == GST_CL_NO_VALUE ? product
                                 : gst_cl_net_combine (net, GST_CL_LAYER_ADD, product, term);
}
