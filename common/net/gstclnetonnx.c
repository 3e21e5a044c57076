/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators in terms of our few operations. */
#include "gstclnetonnx.h"

#include <gst/gst.h>
#include <math.h>

#define FIRST_OPSET 7

/* ONNX's numbers for the types of whole numbers: INT32 and INT64. */
#define IS_INTEGER_TYPE(type) ((type) == 6 || (type) == 7)

typedef struct {
  GstClNet *net;
  const GstClOnnx *onnx;
  const GstClOnnxNode *node;
  gint *values; /* ours, for each of the file's */
} Lowering;

typedef struct {
  const gfloat *at;
  gint count;
} Numbers;

static gint
input (const Lowering *self, guint index)
{
  const GArray *inputs = self->node->inputs;
  const gint value = index < inputs->len ? g_array_index (inputs, gint, index) : GST_CL_NO_VALUE;

  return value == GST_CL_NO_VALUE ? value : self->values[value];
}

static GstClDims
input_shape (const Lowering *self, guint index)
{
  return gst_cl_net_shape (self->net, input (self, index));
}

/* The attribute @name, or else the input @index: later sets of operators made inputs of many. */
static Numbers
numbers (const Lowering *self, const gchar *name, gint index)
{
  const GstClOnnxAttribute *attribute = gst_cl_onnx_find_attribute (self->node, name);
  const gint value = index < 0 ? GST_CL_NO_VALUE : input (self, index);
  const GstClTensor *tensor = attribute ? &attribute->numbers
      : value != GST_CL_NO_VALUE        ? gst_cl_net_value (self->net, value)
                                        : NULL;

  if (tensor && !tensor->data)
    gst_cl_net_fail (self->net, "its %s would depend on the pixels", name);
  if (!tensor || !tensor->data)
    return (Numbers){ 0 };
  return (
      Numbers){ g_bytes_get_data (tensor->data, NULL), (gint) gst_cl_dims_count (&tensor->shape) };
}

/* Far enough for any index, and near enough that a few add up. */
static gint
whole (Numbers list, gint index, gint usual)
{
  return index < list.count ? (gint) fminf (fmaxf (list.at[index], -(1 << 28)), 1 << 28) : usual;
}

static gint
setting (const Lowering *self, const gchar *name, gint usual)
{
  return whole (numbers (self, name, -1), 0, usual);
}

/* Fails unless the attribute is absent, or one of @words, which are each between bars. */
static void
allow (const Lowering *self, const gchar *name, const gchar *words)
{
  const GstClOnnxAttribute *attribute = gst_cl_onnx_find_attribute (self->node, name);
  g_autofree gchar *word = attribute ? g_strconcat ("|", attribute->text, "|", NULL) : NULL;

  if (word && !strstr (words, word))
    gst_cl_net_fail (self->net, "%s=%s is not supported", name, attribute->text);
}

static gint
to_axis (const Lowering *self, gint axis, gint rank)
{
  if (axis < -rank || axis >= rank)
    return gst_cl_net_fail (self->net, "there is no axis %d", axis);
  return axis < 0 ? axis + rank : axis;
}

static GstClDims
to_shape (const Lowering *self, Numbers list)
{
  GstClDims shape = { MIN (list.count, GST_CL_MAX_RANK) };

  if (list.count > GST_CL_MAX_RANK)
    gst_cl_net_fail (self->net, "more than the limit of %d dimensions", GST_CL_MAX_RANK);
  for (gint i = 0; i < shape.rank; i++)
    shape.dims[i] = whole (list, i, 0);
  return shape;
}

static gint
scalar (const Lowering *self, gfloat number, gboolean integer)
{
  gfloat *at;
  const gint value = gst_cl_net_add_numbers (self->net, (GstClDims){ 0 }, integer, &at);

  if (at)
    *at = number;
  return value;
}

static GstClWindow
read_window (const Lowering *self, Numbers sizes, gint after[2])
{
  const Numbers strides = numbers (self, "strides", -1), pads = numbers (self, "pads", -1);
  GstClWindow window;

  allow (self, "auto_pad", "|NOTSET|VALID|");
  for (gint i = 0; i < 2; i++) {
    window.size[i] = whole (sizes, i, 0);
    window.stride[i] = whole (strides, i, 1);
    window.padding[i] = whole (pads, i, 0);
    after[i] = whole (pads, 2 + i, 0);
    window.dilation[i] = whole (numbers (self, "dilations", -1), i, 1);
  }
  return window;
}

static GstClWindow
read_filter (const Lowering *self, gint after[2])
{
  const GstClDims weights = input_shape (self, 1);

  return read_window (self, (Numbers){ (gfloat[]){ weights.dims[2], weights.dims[3] }, 2 }, after);
}

static gint
lower_conv (const Lowering *self, gint unused)
{
  const gint groups = setting (self, "group", 1);
  gint after[2];
  const GstClWindow window = read_filter (self, after);

  if (groups != 1 &&
      (groups != input_shape (self, 0).dims[1] || groups != input_shape (self, 1).dims[0]))
    return gst_cl_net_fail (
        self->net, "group=%d is not supported, only dense and depthwise", groups);
  return gst_cl_net_slide (self->net,
      groups > 1 || (input_shape (self, 0).dims[1] == 1 && input_shape (self, 1).dims[0] == 1)
          ? GST_CL_LAYER_DEPTHWISE
          : GST_CL_LAYER_CONVOLUTION,
      input (self, 0), input (self, 1), input (self, 2), window, after);
}

/* With windows that do not overlap, it is a 1x1 convolution whose channels are dealt out to them.
 */
static gint
lower_conv_transpose (const Lowering *self, gint unused)
{
  GstClNet *net = self->net;
  gint after[2];
  const GstClWindow window = read_filter (self, after);
  const GstClDims picture = input_shape (self, 0), filter = input_shape (self, 1);
  const gint down = window.size[0], across = window.size[1], channels = filter.dims[1];
  const Numbers extra = numbers (self, "output_padding", -1);

  if (filter.rank != 4 || window.dilation[0] != 1 || window.dilation[1] != 1 ||
      window.stride[0] != down || window.stride[1] != across || window.padding[0] ||
      window.padding[1] || after[0] || after[1] || whole (extra, 0, 0) || whole (extra, 1, 0) ||
      setting (self, "group", 1) != 1 || numbers (self, "output_shape", -1).count ||
      MAX (down, across) > 64)
    return gst_cl_net_fail (net, "only dense windows that tile the output are supported");

  const gint filters = down * across * channels;
  gint weights = gst_cl_net_transpose (net, input (self, 1), (gint[]){ 2, 3, 1, 0 });
  gint biases = input (self, 2);

  weights = gst_cl_net_reshape (net, weights, (GstClDims){ 4, { filters, filter.dims[0], 1, 1 } });
  if (biases != GST_CL_NO_VALUE)
    biases = gst_cl_net_expand (net, biases, (GstClDims){ 2, { down * across, channels } });

  gint value = gst_cl_net_slide (net, GST_CL_LAYER_CONVOLUTION, input (self, 0), weights, biases,
      (GstClWindow){ { 1, 1 }, { 1, 1 }, .dilation = { 1, 1 } }, after);

  value = gst_cl_net_reshape (
      net, value, (GstClDims){ 5, { down, across, channels, picture.dims[2], picture.dims[3] } });
  value = gst_cl_net_transpose (net, value, (gint[]){ 2, 3, 0, 4, 1 });
  return gst_cl_net_reshape (net, value,
      (GstClDims){ 4, { 1, channels, picture.dims[2] * down, picture.dims[3] * across } });
}

static gint
lower_max_pool (const Lowering *self, gint unused)
{
  gint after[2];
  const GstClWindow window = read_window (self, numbers (self, "kernel_shape", -1), after);

  /* Rounding up is padding, as far as the last window still starts in the picture. */
  for (gint i = 0; i < 2 && setting (self, "ceil_mode", 0); i++)
    after[i] = MAX (
        MIN (after[i] + window.stride[i], gst_cl_window_get_extent (&window, i)) - 1, after[i]);
  return gst_cl_net_slide (self->net, GST_CL_LAYER_MAX_POOL, input (self, 0), GST_CL_NO_VALUE,
      GST_CL_NO_VALUE, window, after);
}

static gint
lower_batch_normalization (const Lowering *self, gint unused)
{
  GstClNet *net = self->net;
  const GstClDims shape = input_shape (self, 0);
  const GstClDims by_channel = { MAX (shape.rank - 1, 1), { shape.dims[1], 1, 1, 1, 1 } };
  const Numbers epsilon = numbers (self, "epsilon", -1);
  gint scale = gst_cl_net_combine (net, GST_CL_LAYER_ADD, input (self, 4),
      scalar (self, epsilon.count ? epsilon.at[0] : 1e-5F, FALSE));

  scale = gst_cl_net_combine (net, GST_CL_LAYER_POWER, scale, scalar (self, -0.5F, FALSE));
  scale = gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, scale, input (self, 1));

  const gint shift = gst_cl_net_combine (net, GST_CL_LAYER_SUBTRACT, input (self, 2),
      gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, scale, input (self, 3)));
  const gint scaled = gst_cl_net_combine (
      net, GST_CL_LAYER_MULTIPLY, input (self, 0), gst_cl_net_reshape (net, scale, by_channel));

  return gst_cl_net_combine (
      net, GST_CL_LAYER_ADD, scaled, gst_cl_net_reshape (net, shift, by_channel));
}

/* At whole factors, these ways of placing and rounding all repeat each pixel. */
static gint
lower_resize (const Lowering *self, gint unused)
{
  const GstClOnnxAttribute *placing =
      gst_cl_onnx_find_attribute (self->node, "coordinate_transformation_mode");
  const gboolean asymmetric = placing && g_strcmp0 (placing->text, "asymmetric") == 0;
  const Numbers scales = numbers (self, "scales", self->onnx->opset < 11 ? 1 : 2);
  const Numbers sizes = numbers (self, "sizes", 3);
  const GstClDims from = input_shape (self, 0);
  gint factors[4] = { 0 };
  gboolean exact = from.rank == 4 && MAX (scales.count, sizes.count) == 4;

  allow (self, "mode", "|nearest|");
  allow (self, "coordinate_transformation_mode", "|asymmetric|half_pixel|pytorch_half_pixel|");
  allow (self, "nearest_mode", asymmetric ? "|floor|" : "|round_prefer_floor|round_prefer_ceil|");
  for (gint i = 0; exact && i < 4; i++) {
    const gfloat factor = sizes.count == 4 ? sizes.at[i] / (gfloat) from.dims[i] : scales.at[i];

    factors[i] = whole ((Numbers){ &factor, 1 }, 0, 0);
    exact = factor == (gfloat) factors[i] && factors[i] >= 1 && factors[i] <= (i < 2 ? 1 : 64);
    /* The default rounding of asymmetric places is the floor only up to doubling. */
    exact &=
        !asymmetric || factors[i] <= 2 || gst_cl_onnx_find_attribute (self->node, "nearest_mode");
  }
  if (!exact)
    return gst_cl_net_fail (self->net, "only enlarging a picture by a whole factor is supported");

  const gint *d = from.dims;
  gint value = gst_cl_net_reshape (
      self->net, input (self, 0), (GstClDims){ 6, { d[0], d[1], d[2], 1, d[3], 1 } });

  value = gst_cl_net_expand (self->net, value, (GstClDims){ 3, { factors[2], 1, factors[3] } });
  return gst_cl_net_reshape (
      self->net, value, (GstClDims){ 4, { d[0], d[1], d[2] * factors[2], d[3] * factors[3] } });
}

static gint
lower_activation (const Lowering *self, gint activation)
{
  return gst_cl_net_activate (self->net, input (self, 0), (GstClActivation){ activation });
}

static gint
lower_arithmetic (const Lowering *self, gint layer)
{
  return gst_cl_net_combine (self->net, layer, input (self, 0), input (self, 1));
}

static gint
lower_mat_mul (const Lowering *self, gint unused)
{
  return gst_cl_net_multiply_matrices (self->net, input (self, 0), input (self, 1));
}

/* Until set 13, it runs over the axis and all after it. */
static gint
lower_softmax (const Lowering *self, gint unused)
{
  const gboolean old = self->onnx->opset < 13;
  const GstClDims shape = input_shape (self, 0);
  const gint axis = to_axis (self, setting (self, "axis", old ? 1 : -1), shape.rank);
  GstClDims flat = shape;

  if (!old || axis >= shape.rank - 1)
    return gst_cl_net_softmax (self->net, input (self, 0), axis);
  for (; flat.rank > axis + 1; flat.rank--)
    flat.dims[axis] *= flat.dims[flat.rank - 1];
  return gst_cl_net_reshape (self->net,
      gst_cl_net_softmax (self->net, gst_cl_net_reshape (self->net, input (self, 0), flat), axis),
      shape);
}

static gint
lower_concat (const Lowering *self, gint unused)
{
  gint values[GST_CL_NET_MAX_INPUTS + 1] = { 0 };
  const guint count = MIN (self->node->inputs->len, G_N_ELEMENTS (values));

  for (guint i = 0; i < count; i++)
    values[i] = MAX (input (self, i), 0);
  return gst_cl_net_concat (self->net, values, count,
      to_axis (self, setting (self, "axis", 1), input_shape (self, 0).rank));
}

/* Sets every output, and returns the first. */
static gint
lower_split (const Lowering *self, gint unused)
{
  const GArray *outputs = self->node->outputs;
  const GstClDims shape = input_shape (self, 0);
  const gint axis = to_axis (self, setting (self, "axis", 0), shape.rank);
  const gint even = (shape.dims[axis] + (gint) outputs->len - 1) / (gint) outputs->len;
  const Numbers lengths = numbers (self, "split", 1);
  gint start = 0;

  for (guint i = 0; i < outputs->len && !self->net->error; i++) {
    const gint length = whole (lengths, (gint) i, MIN (even, shape.dims[axis] - start));

    self->values[g_array_index (outputs, gint, i)] =
        gst_cl_net_slice (self->net, input (self, 0), axis, start, 1, length);
    start += length;
  }
  if (start != shape.dims[axis])
    gst_cl_net_fail (self->net, "its parts do not add up to %d", shape.dims[axis]);
  return self->values[g_array_index (outputs, gint, 0)];
}

static gint
lower_slice (const Lowering *self, gint unused)
{
  const Numbers starts = numbers (self, "starts", 1), ends = numbers (self, "ends", 2);
  const Numbers axes = numbers (self, "axes", 3), steps = numbers (self, "steps", 4);
  gint value = input (self, 0);

  for (gint i = 0; i < MIN (starts.count, GST_CL_MAX_RANK); i++) {
    const GstClDims shape = gst_cl_net_shape (self->net, value);
    const gint axis = to_axis (self, whole (axes, i, i), shape.rank), length = shape.dims[axis];
    const gint step = whole (steps, i, 1);
    gint start = whole (starts, i, 0), end = whole (ends, i, 0);

    if (step < 1)
      return gst_cl_net_fail (self->net, "a step of %d is not supported", step);
    start = CLAMP (start < 0 ? start + length : start, 0, length);
    end = CLAMP (end < 0 ? end + length : end, start, length);
    value = gst_cl_net_slice (self->net, value, axis, start, step, (end - start + step - 1) / step);
  }
  return value;
}

static gint
lower_gather (const Lowering *self, gint unused)
{
  GstClDims shape = input_shape (self, 0);
  const gint axis = to_axis (self, setting (self, "axis", 0), shape.rank);
  const Numbers indices = numbers (self, "indices", 1);
  gint parts[GST_CL_NET_MAX_INPUTS];

  if (input_shape (self, 1).rank > 1 || indices.count < 1 || indices.count > GST_CL_NET_MAX_INPUTS)
    return gst_cl_net_fail (self->net, "only a few fixed indices are supported");
  for (gint i = 0; i < indices.count; i++) {
    const gint index = whole (indices, i, 0);

    parts[i] = gst_cl_net_slice (
        self->net, input (self, 0), axis, index < 0 ? index + shape.dims[axis] : index, 1, 1);
  }
  if (input_shape (self, 1).rank == 1 || self->net->error)
    return gst_cl_net_concat (self->net, parts, indices.count, axis);
  memmove (shape.dims + axis, shape.dims + axis + 1, (--shape.rank - axis) * sizeof (gint));
  return gst_cl_net_reshape (self->net, parts[0], shape);
}

static gint
lower_reshape (const Lowering *self, gint unused)
{
  const GstClDims old = input_shape (self, 0);
  GstClDims shape = to_shape (self, numbers (self, "shape", 1));
  gint open = -1;

  for (gint i = 0; i < shape.rank; i++) {
    if (shape.dims[i] == 0 && i < old.rank)
      shape.dims[i] = old.dims[i];
    if (shape.dims[i] == -1 && open < 0)
      shape.dims[open = i] = 1;
  }
  if (open >= 0)
    shape.dims[open] = (gint) (gst_cl_dims_count (&old) / MAX (gst_cl_dims_count (&shape), 1));
  return gst_cl_net_reshape (self->net, input (self, 0), shape);
}

/* Unsqueeze if @adding, and else Squeeze. */
static gint
lower_squeeze (const Lowering *self, gint adding)
{
  const GstClDims old = input_shape (self, 0);
  const Numbers axes = numbers (self, "axes", 1);
  const gint rank = to_shape (
      self, (Numbers){ (gfloat[GST_CL_MAX_RANK]){ 0 }, old.rank + (adding ? axes.count : 0) })
                        .rank;
  GstClDims shape = { 0 };
  guint named = 0;

  for (gint i = 0; i < MIN (axes.count, rank); i++)
    named |= 1U << to_axis (self, whole (axes, i, 0), rank);
  for (gint i = 0, from = 0; i < rank; i++) {
    if (adding)
      shape.dims[shape.rank++] = named >> i & 1 ? 1 : old.dims[from++];
    else if (axes.count ? !(named >> i & 1) : old.dims[i] != 1)
      shape.dims[shape.rank++] = old.dims[i];
  }
  return gst_cl_net_reshape (self->net, input (self, 0), shape);
}

static gint
lower_transpose (const Lowering *self, gint unused)
{
  const gint rank = input_shape (self, 0).rank;
  gint order[GST_CL_MAX_RANK];

  for (gint i = 0; i < GST_CL_MAX_RANK; i++)
    order[i] = whole (numbers (self, "perm", -1), i, rank - 1 - i);
  return gst_cl_net_transpose (self->net, input (self, 0), order);
}

static gint
lower_expand (const Lowering *self, gint unused)
{
  return gst_cl_net_expand (
      self->net, input (self, 0), to_shape (self, numbers (self, "shape", 1)));
}

static gint
lower_identity (const Lowering *self, gint unused)
{
  return input (self, 0);
}

/* Everything is computed in float32. */
static gint
lower_cast (const Lowering *self, gint unused)
{
  const GstClTensor from = *gst_cl_net_value (self->net, input (self, 0));
  const gboolean integer = IS_INTEGER_TYPE (setting (self, "to", 1));

  if (integer == from.integer)
    return input (self, 0);

  const Numbers list = numbers (self, "whole numbers", 0);
  gfloat *at;
  const gint value = gst_cl_net_add_numbers (self->net, from.shape, integer, &at);

  for (gint i = 0; at && i < list.count; i++)
    at[i] = truncf (list.at[i]);
  return value;
}

static gint
lower_constant (const Lowering *self, gint unused)
{
  if (self->node->attributes->len != 1)
    return gst_cl_net_fail (self->net, "it has no value");
  return gst_cl_net_add_constant (
      self->net, &g_array_index (self->node->attributes, GstClOnnxAttribute, 0).numbers);
}

static gint
lower_constant_of_shape (const Lowering *self, gint unused)
{
  const GstClOnnxAttribute *given = gst_cl_onnx_find_attribute (self->node, "value");
  const Numbers value = numbers (self, "value", -1);

  return gst_cl_net_expand (self->net,
      scalar (self, value.count ? value.at[0] : 0, given && given->numbers.integer),
      to_shape (self, numbers (self, "shape", 0)));
}

static gint
lower_shape (const Lowering *self, gint unused)
{
  const GstClDims shape = input_shape (self, 0);
  gint start = setting (self, "start", 0), end = setting (self, "end", shape.rank);
  gfloat *at;

  start = CLAMP (start < 0 ? start + shape.rank : start, 0, shape.rank);
  end = CLAMP (end < 0 ? end + shape.rank : end, start, shape.rank);

  const gint value =
      gst_cl_net_add_numbers (self->net, (GstClDims){ 1, { end - start } }, TRUE, &at);

  for (gint i = start; at && i < end; i++)
    at[i - start] = (gfloat) shape.dims[i];
  return value;
}

static gint
lower_range (const Lowering *self, gint unused)
{
  const Numbers start = numbers (self, "start", 0), limit = numbers (self, "limit", 1);
  const Numbers step = numbers (self, "delta", 2);

  if (start.count != 1 || limit.count != 1 || step.count != 1)
    return gst_cl_net_fail (self->net, "its bounds are not single numbers");

  const gfloat steps = ceilf ((limit.at[0] - start.at[0]) / step.at[0]);
  const gint count = MAX (whole ((Numbers){ &steps, 1 }, 0, 0), 0);
  gfloat *at;
  const gint value = gst_cl_net_add_numbers (self->net, (GstClDims){ 1, { count } },
      gst_cl_net_value (self->net, input (self, 0))->integer, &at);

  for (gint i = 0; at && i < count; i++)
    at[i] = start.at[0] + (gfloat) i * step.at[0];
  return value;
}

static const struct Operator {
  const gchar *type;
  gint (*lower) (const Lowering *self, gint variant);
  guint inputs; /* that it cannot do without */
  gint variant;
} operators[] = {
  { "Add", lower_arithmetic, 2, GST_CL_LAYER_ADD },
  { "BatchNormalization", lower_batch_normalization, 5 },
  { "Cast", lower_cast, 1 },
  { "Concat", lower_concat, 1 },
  { "Constant", lower_constant, 0 },
  { "ConstantOfShape", lower_constant_of_shape, 1 },
  { "Conv", lower_conv, 2 },
  { "ConvTranspose", lower_conv_transpose, 2 },
  { "Div", lower_arithmetic, 2, GST_CL_LAYER_DIVIDE },
  { "Expand", lower_expand, 2 },
  { "Gather", lower_gather, 2 },
  { "Identity", lower_identity, 1 },
  { "MatMul", lower_mat_mul, 2 },
  { "MaxPool", lower_max_pool, 1 },
  { "Mul", lower_arithmetic, 2, GST_CL_LAYER_MULTIPLY },
  { "Pow", lower_arithmetic, 2, GST_CL_LAYER_POWER },
  { "Range", lower_range, 3 },
  { "Relu", lower_activation, 1, GST_CL_ACTIVATION_RELU },
  { "Reshape", lower_reshape, 2 },
  { "Resize", lower_resize, 1 },
  { "Shape", lower_shape, 1 },
  { "Sigmoid", lower_activation, 1, GST_CL_ACTIVATION_SIGMOID },
  { "Slice", lower_slice, 1 },
  { "Softmax", lower_softmax, 1 },
  { "Split", lower_split, 1 },
  { "Squeeze", lower_squeeze, 1, FALSE },
  { "Sub", lower_arithmetic, 2, GST_CL_LAYER_SUBTRACT },
  { "Transpose", lower_transpose, 1 },
  { "Unsqueeze", lower_squeeze, 1, TRUE },
  { "Upsample", lower_resize, 1 },
};

static const struct Operator *
find_operator (const gchar *type)
{
  for (gsize i = 0; i < G_N_ELEMENTS (operators); i++) {
    if (g_str_equal (operators[i].type, type))
      return &operators[i];
  }
  return NULL;
}

static gboolean
check_operators (const GstClOnnx *onnx, GError **error)
{
  for (guint i = 0; i < onnx->nodes->len; i++) {
    const gchar *type = g_array_index (onnx->nodes, GstClOnnxNode, i).type;

    if (find_operator (type))
      continue;
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "the operator %s is not supported. Use a plain export of YuNet, CenterFace, YOLOX, YOLOv5, "
        "YOLOv8 or YOLO11, without suppression (nms, end2end); GStreamer's onnxinference runs "
        "other "
        "models",
        type);
    return FALSE;
  }
  if (onnx->opset < FIRST_OPSET)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "its opset is %d; export it with %d or later", onnx->opset, FIRST_OPSET);
  return onnx->opset >= FIRST_OPSET;
}

/* A Reshape is where a size is built in, so there the picture gets back the one that was declared.
 * That is sound only if nothing mixes its cells afterwards. */
static void
restore_size (const Lowering *self, const GstClNet *declared)
{
  const gint value = input (self, 0);
  const GstClDims *full_size = &gst_cl_net_value (declared, GST_CL_NET_INPUT)->shape;

  if (gst_cl_dims_equal (full_size, &gst_cl_net_value (self->net, GST_CL_NET_INPUT)->shape))
    return;
  if (g_str_equal (self->node->type, "MatMul"))
    gst_cl_net_fail (self->net, "attention needs the whole picture");
  for (guint i = 0; g_str_equal (self->node->type, "Reshape") && i < declared->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (declared, i);
    const GstClDims full = gst_cl_net_shape (declared, op->inputs[0]);

    if (op->node == self->net->node &&
        !gst_cl_dims_equal (&full, &gst_cl_net_value (self->net, value)->shape))
      self->values[g_array_index (self->node->inputs, gint, 0)] =
          gst_cl_net_pad (self->net, value, full);
  }
}

static void
lower_node (const Lowering *self, const GstClNet *declared)
{
  const struct Operator *known = find_operator (self->node->type);

  for (guint i = 0; i < known->inputs; i++) {
    if (input (self, i) == GST_CL_NO_VALUE)
      gst_cl_net_fail (self->net, "it lacks an input");
  }
  if (self->node->outputs->len != 1 && (known->lower != lower_split || !self->node->outputs->len))
    gst_cl_net_fail (self->net, "it has %u outputs", self->node->outputs->len);
  if (declared && !self->net->error)
    restore_size (self, declared);
  if (!self->net->error)
    self->values[g_array_index (self->node->outputs, gint, 0)] =
        known->lower (self, known->variant);
}

GstClNet *
gst_cl_net_from_onnx (
    const GstClOnnx *onnx, gint width, gint height, const GstClNet *declared, GError **error)
{
  if (!check_operators (onnx, error))
    return NULL;

  g_autoptr (GstClNet) net = gst_cl_net_new (width, height);
  g_autofree gint *values = g_new0 (gint, onnx->values->len);

  for (guint i = 0; i < onnx->values->len; i++) {
    const GstClTensor *constant = &g_array_index (onnx->values, GstClOnnxValue, i).constant;

    if (constant->data)
      values[i] = gst_cl_net_add_constant (net, constant);
  }
  for (; net->node < onnx->nodes->len; net->node++) {
    const GstClOnnxNode *node = &g_array_index (onnx->nodes, GstClOnnxNode, net->node);

    lower_node (&(Lowering){ net, onnx, node, values }, declared);
    if (net->error) {
      g_propagate_prefixed_error (error, g_steal_pointer (&net->error),
          "for a picture of %dx%d, in the %s \"%s\": ", width, height, node->type, node->name);
      return NULL;
    }
  }
  for (guint i = 0; i < onnx->outputs->len; i++)
    g_array_append_val (net->outputs, values[g_array_index (onnx->outputs, gint, i)]);
  return g_steal_pointer (&net);
}
