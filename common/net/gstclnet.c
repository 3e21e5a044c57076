/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Infers the shape of each operation, and folds those on constants. */
#include "gstclnet.h"

#include <gst/gst.h>
#include <math.h>

/* Shapes and grids are far smaller; this keeps a bad file from holding the host up. */
#define MAX_FOLDED (1 << 24)
#define MAX_OPS (4 * GST_CL_ONNX_MAX_NODES)

#define MAX_DESCRIBED 12 /* outputs */

G_STATIC_ASSERT (GST_CL_NET_RANK == GST_CL_MAX_RANK);

static void
tensor_clear (gpointer tensor)
{
  g_bytes_unref (((GstClTensor *) tensor)->data);
}

GstClNet *
gst_cl_net_new (gint width, gint height)
{
  GstClNet *net = g_new0 (GstClNet, 1);
  const GstClTensor input = { { 4, { 1, 3, height, width } } };

  net->values = g_array_new (FALSE, FALSE, sizeof input);
  g_array_set_clear_func (net->values, tensor_clear);
  net->ops = g_array_new (FALSE, FALSE, sizeof (GstClOp));
  net->outputs = g_array_new (FALSE, FALSE, sizeof (gint));
  g_array_append_val (net->values, input);
  return net;
}

void
gst_cl_net_free (GstClNet *net)
{
  g_array_unref (net->values);
  g_array_unref (net->ops);
  g_array_unref (net->outputs);
  g_clear_pointer (&net->origins, g_array_unref);
  g_clear_error (&net->error);
  g_free (net);
}

gint
gst_cl_net_fail (GstClNet *net, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (!net->error)
    net->error =
        g_error_new_valist (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, format, arguments);
  va_end (arguments);
  return GST_CL_NET_INPUT;
}

gchar *
gst_cl_dims_describe (const GstClDims *shape)
{
  GString *text = g_string_new (shape->rank ? "" : "a scalar");

  for (gint i = 0; i < shape->rank; i++)
    g_string_append_printf (text, "%s%d", i ? "x" : "", shape->dims[i]);
  return g_string_free (text, FALSE);
}

gchar *
gst_cl_net_describe_outputs (const GstClNet *net)
{
  GString *text = g_string_new ("its outputs (");

  for (guint i = 0; i < MIN (net->outputs->len, MAX_DESCRIBED); i++) {
    const GstClDims shape = gst_cl_net_shape (net, g_array_index (net->outputs, gint, i));
    g_autofree gchar *dims = gst_cl_dims_describe (&shape);

    g_string_append_printf (text, "%s%s", i ? ", " : "", dims);
  }
  return g_string_free (g_string_append_c (text, ')'), FALSE);
}

static gint
mismatch (GstClNet *net, GstClDims a, GstClDims b)
{
  g_autofree gchar *first = gst_cl_dims_describe (&a), *second = gst_cl_dims_describe (&b);

  return gst_cl_net_fail (net, "the shapes %s and %s do not match", first, second);
}

gint
gst_cl_net_add_constant (GstClNet *net, const GstClTensor *tensor)
{
  if (gst_cl_dims_count (&tensor->shape) > GST_CL_MAX_ELEMENTS)
    gst_cl_net_fail (net, "a tensor is past the limit of %d elements", GST_CL_MAX_ELEMENTS);
  if (net->error)
    return GST_CL_NET_INPUT;
  g_array_append_vals (net->values, tensor, 1);
  if (tensor->data)
    g_bytes_ref (tensor->data);
  return (gint) net->values->len - 1;
}

gint
gst_cl_net_add_numbers (GstClNet *net, GstClDims shape, gboolean integer, gfloat **numbers)
{
  const gint64 count = gst_cl_dims_count (&shape);

  *numbers = NULL;
  if ((net->folded += count) > MAX_FOLDED)
    gst_cl_net_fail (net, "its constants take more than the limit of %d steps", MAX_FOLDED);
  if (net->error)
    return GST_CL_NET_INPUT;

  *numbers = g_new (gfloat, count + 1);

  g_autoptr (GBytes) data = g_bytes_new_take (*numbers, count * sizeof (gfloat));

  return gst_cl_net_add_constant (net, &(GstClTensor){ shape, data, integer });
}

static gint
compare_output (gconstpointer value, gconstpointer op)
{
  return *(const gint *) value - ((const GstClOp *) op)->output;
}

const GstClOp *
gst_cl_net_find_maker (const GstClNet *net, gint value)
{
  return net->ops->len
      ? bsearch (&value, net->ops->data, net->ops->len, sizeof (GstClOp), compare_output)
      : NULL;
}

GstClNetView
gst_cl_net_rearrange (const GstClNet *net, const GstClOp *op, GstClNetView view)
{
  const GstClDims shape = gst_cl_net_shape (net, op->output);

  if (op->kind == GST_CL_OP_TRANSPOSE)
    return gst_cl_net_view_transpose (view, op->order);
  if (op->kind == GST_CL_OP_SLICE)
    return gst_cl_net_view_slice (view, op->axis, op->start, op->step, shape.dims[op->axis]);
  return gst_cl_net_view_broadcast (view, shape);
}

gfloat
gst_cl_activation_apply (GstClActivation activation, gfloat x)
{
  switch (activation.kind) {
    case GST_CL_ACTIVATION_RELU:
      return MAX (x, 0);
    case GST_CL_ACTIVATION_SIGMOID:
      return 1 / (1 + expf (-x));
    case GST_CL_ACTIVATION_SILU:
      return x / (1 + expf (-x));
    case GST_CL_ACTIVATION_CLIP:
      return MIN (MAX (x, activation.alpha), activation.beta);
    case GST_CL_ACTIVATION_LEAKY_RELU:
      return x < 0 ? activation.alpha * x : x;
    case GST_CL_ACTIVATION_HARD_SIGMOID:
      return CLAMP (activation.alpha * x + activation.beta, 0, 1);
    case GST_CL_ACTIVATION_HARD_SWISH:
      return x * CLAMP (activation.alpha * x + activation.beta, 0, 1);
    case GST_CL_ACTIVATION_TANH:
      return tanhf (x);
    case GST_CL_ACTIVATION_EXP:
      return expf (x);
    case GST_CL_ACTIVATION_LOG:
      return logf (x);
    case GST_CL_ACTIVATION_SQRT:
      return sqrtf (x);
    case GST_CL_ACTIVATION_ERF:
      return erff (x);
    case GST_CL_ACTIVATION_SOFTPLUS:
      return MAX (x, 0) + log1pf (expf (-fabsf (x)));
    default:
      return x;
  }
}

static gfloat
calculate (const GstClOp *op, gfloat a, gfloat b, gboolean integer)
{
  switch (op->kind == GST_CL_OP_LAYER ? op->layer : GST_CL_LAYER_COPY) {
    case GST_CL_LAYER_ADD:
      return a + b;
    case GST_CL_LAYER_SUBTRACT:
      return a - b;
    case GST_CL_LAYER_MULTIPLY:
      return a * b;
    case GST_CL_LAYER_DIVIDE:
      return integer ? (gfloat) trunc ((gdouble) a / b) : a / b;
    case GST_CL_LAYER_POWER:
      return powf (a, b);
    case GST_CL_LAYER_MAXIMUM:
      return MAX (a, b);
    case GST_CL_LAYER_MINIMUM:
      return MIN (a, b);
    case GST_CL_LAYER_PRELU:
      return a < 0 ? a * b : a;
    default:
      return op->activation.kind ? gst_cl_activation_apply (op->activation, a) : a;
  }
}

const gfloat *
gst_cl_net_get_numbers (const GstClNet *net, gint value)
{
  GBytes *data = gst_cl_net_value (net, value)->data;

  return data ? g_bytes_get_data (data, NULL) : NULL;
}

static GstClNetView
view_of (const GstClNet *net, gint value)
{
  return gst_cl_net_view_by_rows (gst_cl_net_shape (net, value), 0);
}

static void
fold_concat (const GstClNet *net, const GstClOp *op, gfloat *result)
{
  for (gint i = 0, start = 0; i < op->n_inputs; i++) {
    const GstClDims shape = gst_cl_net_shape (net, op->inputs[i]);
    const GstClNetView part =
        gst_cl_net_view_slice (view_of (net, op->output), op->axis, start, 1, shape.dims[op->axis]);
    const gint count = (gint) gst_cl_dims_count (&shape);

    for (gint j = 0; j < count; j++)
      result[gst_cl_net_view_locate (&part, j)] = gst_cl_net_get_numbers (net, op->inputs[i])[j];
    start += shape.dims[op->axis];
  }
}

static gint
fold (GstClNet *net, GstClOp op, GstClDims shape)
{
  const GstClTensor input = *gst_cl_net_value (net, op.inputs[0]);
  const gint last = op.inputs[op.n_inputs - 1], count = (gint) gst_cl_dims_count (&shape);
  gfloat *result;

  if (op.kind == GST_CL_OP_RESHAPE)
    return gst_cl_net_add_constant (net, &(GstClTensor){ shape, input.data, input.integer });
  op.output = gst_cl_net_add_numbers (net, shape, input.integer, &result);
  if (result && op.kind == GST_CL_OP_CONCAT) {
    fold_concat (net, &op, result);
  } else if (result) {
    const GstClNetView first = gst_cl_net_rearrange (net, &op, view_of (net, op.inputs[0]));
    const GstClNetView second = gst_cl_net_rearrange (net, &op, view_of (net, last));
    const gfloat *a = gst_cl_net_get_numbers (net, op.inputs[0]),
                 *b = gst_cl_net_get_numbers (net, last);

    const gint inner = MAX (shape.rank - 1, 0), length = shape.rank ? shape.dims[inner] : 1;

    for (gint start = 0; start < count; start += length) {
      const gfloat *row_a = a + gst_cl_net_view_locate (&first, start);
      const gfloat *row_b = b + gst_cl_net_view_locate (&second, start);

      for (gint i = 0; i < length; i++)
        result[start + i] = calculate (
            &op, row_a[i * first.strides[inner]], row_b[i * second.strides[inner]], input.integer);
    }
  }
  return op.output;
}

static gint
add (GstClNet *net, GstClOp op, GstClDims shape)
{
  gboolean constant = op.kind != GST_CL_OP_LAYER ||
      (op.layer >= GST_CL_LAYER_COPY && op.layer <= GST_CL_LAYER_PRELU);
  gboolean empty = gst_cl_dims_count (&shape) == 0;

  if (net->error)
    return GST_CL_NET_INPUT;
  for (gint i = 0; i < op.n_inputs; i++) {
    constant &= gst_cl_net_value (net, op.inputs[i])->data != NULL;
    empty |= gst_cl_dims_count (&gst_cl_net_value (net, op.inputs[i])->shape) == 0;
  }
  if (constant)
    return fold (net, op, shape);
  if (empty)
    return gst_cl_net_fail (net, "a tensor has no elements");
  if (net->ops->len == MAX_OPS)
    return gst_cl_net_fail (net, "it takes more than the limit of %d operations", MAX_OPS);

  op.node = net->node;
  op.output = gst_cl_net_add_constant (
      net, &(GstClTensor){ shape, .integer = gst_cl_net_value (net, op.inputs[0])->integer });
  if (!net->error)
    g_array_append_val (net->ops, op);
  return op.output;
}

gint
gst_cl_net_reshape (GstClNet *net, gint value, GstClDims shape)
{
  const GstClDims old = gst_cl_net_shape (net, value);

  if (gst_cl_dims_count (&old) != gst_cl_dims_count (&shape))
    return mismatch (net, old, shape);
  if (gst_cl_dims_equal (&old, &shape))
    return value;
  return add (net, (GstClOp){ GST_CL_OP_RESHAPE, 0, 1, { value } }, shape);
}

gint
gst_cl_net_transpose (GstClNet *net, gint value, const gint *order)
{
  const GstClDims old = gst_cl_net_shape (net, value);
  GstClOp op = { GST_CL_OP_TRANSPOSE, 0, 1, { value } };
  GstClDims shape = old;
  guint seen = 0;

  for (gint i = 0; i < old.rank; i++) {
    if (order[i] < 0 || order[i] >= old.rank || (seen >> order[i] & 1))
      return gst_cl_net_fail (net, "the new order of the axes is not a permutation");
    seen |= 1U << order[i];
    op.order[i] = order[i];
    shape.dims[i] = old.dims[order[i]];
  }
  return add (net, op, shape);
}

gint
gst_cl_net_slice (GstClNet *net, gint value, gint axis, gint start, gint step, gint count)
{
  GstClDims shape = gst_cl_net_shape (net, value);
  const gint64 last = start + (gint64) step * (count - 1);
  gfloat *none;

  if (axis >= shape.rank || count < 0 ||
      (count > 0 && (MIN (start, last) < 0 || MAX (start, last) >= shape.dims[axis])))
    return gst_cl_net_fail (net, "a part reaches outside its tensor");
  if (step == 1 && count == shape.dims[axis])
    return value;
  shape.dims[axis] = count;
  if (count == 0)
    return gst_cl_net_add_numbers (net, shape, gst_cl_net_value (net, value)->integer, &none);
  return add (net,
      (GstClOp){ GST_CL_OP_SLICE, 0, 1, { value }, .axis = axis, .start = start, .step = step },
      shape);
}

GstClDims
gst_cl_net_broadcast (GstClNet *net, GstClDims a, GstClDims b)
{
  GstClDims shape = a.rank > b.rank ? a : b;

  for (gint i = 1; i <= MIN (a.rank, b.rank); i++) {
    const gint first = a.dims[a.rank - i], second = b.dims[b.rank - i];

    if (first != second && first != 1 && second != 1)
      mismatch (net, a, b);
    shape.dims[shape.rank - i] = first == 1 ? second : first;
  }
  return shape;
}

gint
gst_cl_net_expand (GstClNet *net, gint value, GstClDims shape)
{
  return add (net, (GstClOp){ GST_CL_OP_EXPAND, 0, 1, { value } },
      gst_cl_net_broadcast (net, gst_cl_net_shape (net, value), shape));
}

gint
gst_cl_net_concat (GstClNet *net, const gint *values, guint count, gint axis)
{
  GstClOp op = { GST_CL_OP_CONCAT, 0, (gint) count, .axis = axis };
  GstClDims shape = gst_cl_net_shape (net, values[0]);
  gint length = 0;

  if (count > GST_CL_NET_MAX_INPUTS)
    return gst_cl_net_fail (net, "more than the limit of %d inputs", GST_CL_NET_MAX_INPUTS);
  if (count == 1)
    return values[0];
  for (guint i = 0; i < count; i++) {
    const GstClDims part = gst_cl_net_shape (net, values[i]);

    shape.dims[axis] = part.dims[axis];
    if (!gst_cl_dims_equal (&shape, &part))
      return mismatch (net, gst_cl_net_shape (net, values[0]), part);
    length += part.dims[axis];
    op.inputs[i] = values[i];
  }
  shape.dims[axis] = length;
  return add (net, op, shape);
}

gint
gst_cl_net_activate (GstClNet *net, gint value, GstClActivation activation)
{
  return add (net, (GstClOp){ GST_CL_OP_LAYER, 0, 1, { value }, GST_CL_LAYER_COPY, activation },
      gst_cl_net_shape (net, value));
}

gint
gst_cl_net_combine (GstClNet *net, GstClLayerKind arithmetic, gint first, gint second)
{
  const GstClTensor *exponent = gst_cl_net_value (net, second);
  const GstClDims shape =
      gst_cl_net_broadcast (net, gst_cl_net_shape (net, first), exponent->shape);

  /* A square is far cheaper as a product. */
  if (arithmetic == GST_CL_LAYER_POWER && exponent->data &&
      gst_cl_dims_count (&exponent->shape) == 1 && gst_cl_net_get_numbers (net, second)[0] == 2) {
    arithmetic = GST_CL_LAYER_MULTIPLY;
    second = first;
  }
  return add (net, (GstClOp){ GST_CL_OP_LAYER, 0, 2, { first, second }, arithmetic }, shape);
}

gint
gst_cl_net_multiply_matrices (GstClNet *net, gint first, gint second)
{
  GstClDims a = gst_cl_net_shape (net, first), b = gst_cl_net_shape (net, second);

  if (MIN (a.rank, b.rank) < 2 || a.dims[a.rank - 1] != b.dims[b.rank - 2])
    return mismatch (net, a, b);
  a.dims[a.rank - 1] = b.dims[b.rank - 2] = 1;
  return add (net, (GstClOp){ GST_CL_OP_LAYER, 0, 2, { first, second }, GST_CL_LAYER_PRODUCT },
      gst_cl_net_broadcast (net, a, b));
}

gint
gst_cl_net_softmax (GstClNet *net, gint value, gint axis)
{
  return add (net,
      (GstClOp){ GST_CL_OP_LAYER, 0, 1, { value }, GST_CL_LAYER_SOFTMAX, .axis = axis },
      gst_cl_net_shape (net, value));
}

gint
gst_cl_net_reduce (GstClNet *net, GstClLayerKind layer, gint value, gint axis)
{
  GstClDims shape = gst_cl_net_shape (net, value);

  shape.dims[axis] = 1;
  return add (net, (GstClOp){ GST_CL_OP_LAYER, 0, 1, { value }, layer, .axis = axis }, shape);
}

static gboolean
check_picture (GstClNet *net, GstClDims shape)
{
  if (shape.rank != 4 || shape.dims[0] != 1)
    gst_cl_net_fail (net, "its input is not one picture");
  return !net->error;
}

gint
gst_cl_net_resize (GstClNet *net, GstClLayerKind layer, gint picture, const gint size[2],
    GstClResampling resampling)
{
  const GstClDims shape = gst_cl_net_shape (net, picture);

  if (!isfinite (
          resampling.scale[0] + resampling.scale[1] + resampling.shift[0] + resampling.shift[1]))
    gst_cl_net_fail (net, "its scales are not finite");
  if (!check_picture (net, shape))
    return GST_CL_NET_INPUT;
  return add (net,
      (GstClOp){ GST_CL_OP_LAYER, 0, 1, { picture }, layer,
          .window = { { 1, 1 }, { 1, 1 }, .dilation = { 1, 1 } }, .resampling = resampling },
      (GstClDims){ 4, { 1, shape.dims[1], size[0], size[1] } });
}

static gint
count_filters (GstClNet *net, const GstClOp *op, GstClDims picture)
{
  const GstClTensor *weights = gst_cl_net_value (net, op->weights);
  const GstClTensor *biases = op->biases < 0 ? NULL : gst_cl_net_value (net, op->biases);
  const gint filters = weights->shape.dims[0];
  const gboolean depthwise = op->layer == GST_CL_LAYER_DEPTHWISE;
  const GstClDims needed = { 4,
    { depthwise ? picture.dims[1] : filters, depthwise ? 1 : picture.dims[1], op->window.size[0],
        op->window.size[1] } };

  if (!weights->data || (biases && !biases->data))
    gst_cl_net_fail (net, "its weights are not constants");
  if (!gst_cl_dims_equal (&weights->shape, &needed))
    mismatch (net, picture, weights->shape);
  if (biases && gst_cl_dims_count (&biases->shape) != filters)
    mismatch (net, weights->shape, biases->shape);
  return filters;
}

gboolean
gst_cl_net_check_window (GstClNet *net, const GstClWindow *window)
{
  for (gint i = 0; i < 2; i++) {
    if (MIN (MIN (window->size[i], window->stride[i]), window->dilation[i]) < 1 ||
        MAX (MAX (window->size[i], window->stride[i]), window->dilation[i]) > GST_CL_NET_MAX_WINDOW)
      gst_cl_net_fail (
          net, "windows, strides and dilations must be from 1 to %d", GST_CL_NET_MAX_WINDOW);
  }
  return !net->error;
}

gint
gst_cl_net_slide (GstClNet *net, GstClLayerKind layer, gint picture, gint weights, gint biases,
    GstClWindow window, const gint after[2])
{
  const GstClOp op = { GST_CL_OP_LAYER, 0, 1, { picture }, layer, .window = window,
    .weights = weights, .biases = biases, .filter = net->n_filters };
  GstClDims shape = gst_cl_net_shape (net, picture);

  if (!check_picture (net, shape) || !gst_cl_net_check_window (net, &window))
    return GST_CL_NET_INPUT;
  if (layer != GST_CL_LAYER_MAX_POOL) {
    shape.dims[1] = count_filters (net, &op, shape);
    net->n_filters++;
  }
  for (gint i = 0; i < 2; i++) {
    const gint before = window.padding[i];
    const gint size = gst_cl_window_get_extent (&window, i);

    /* So every window reaches into the picture. */
    if (MIN (before, after[i]) < 0 || MAX (before, after[i]) >= size)
      return gst_cl_net_fail (net, "its padding must be less than its window");
    if (shape.dims[2 + i] + before + after[i] < size)
      return gst_cl_net_fail (net, "its window is larger than the picture");
    shape.dims[2 + i] = (shape.dims[2 + i] + before + after[i] - size) / window.stride[i] + 1;
  }
  return add (net, op, shape);
}
