/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that only rearrange elements. */
#include "gstclnetonnxshapes.h"

/* Each is a slice of its own. */
#define MAX_INDICES (GST_CL_NET_MAX_INPUTS * GST_CL_NET_MAX_INPUTS)

/* Any count of @parts, which it overwrites. */
static gint
join (GstClNet *net, gint *parts, gint count, gint axis)
{
  gint kept = 0;

  for (gint i = 0; i < count; i++) {
    const GstClDims shape = gst_cl_net_shape (net, parts[i]);

    if (axis >= shape.rank || shape.dims[axis] > 0 || (kept == 0 && i == count - 1))
      parts[kept++] = parts[i];
  }
  while (kept > 1) {
    count = kept;
    kept = 0;
    for (gint i = 0; i < count; i += GST_CL_NET_MAX_INPUTS)
      parts[kept++] =
          gst_cl_net_concat (net, parts + i, MIN (count - i, GST_CL_NET_MAX_INPUTS), axis);
  }
  return parts[0];
}

/* Kernels read only forwards, so a negative @step takes the elements one by one. */
static gint
take (GstClNet *net, gint value, gint axis, gint start, gint step, gint count)
{
  gint parts[MAX_INDICES];

  if (step > 0 || count <= 1 || gst_cl_net_value (net, value)->data)
    return gst_cl_net_slice (net, value, axis, start, count > 1 ? step : 1, count);
  if (count > MAX_INDICES)
    return gst_cl_net_fail (net, "it reverses more than the limit of %d elements", MAX_INDICES);
  for (gint i = 0; i < count; i++)
    parts[i] = gst_cl_net_slice (net, value, axis, start + i * step, 1, 1);
  return join (net, parts, count, axis);
}

gint
gst_cl_lower_concat (const GstClLowering *self, gint unused)
{
  const gint count = (gint) self->node->inputs->len;
  const gint axis = gst_cl_lowering_axis (
      self, gst_cl_lowering_int (self, "axis", 1), gst_cl_lowering_shape (self, 0).rank);
  gint parts[MAX_INDICES] = { 0 };

  if (count > MAX_INDICES)
    return gst_cl_net_fail (self->net, "more than the limit of %d inputs", MAX_INDICES);
  for (gint i = 0; i < count; i++) {
    if ((parts[i] = gst_cl_lowering_input (self, i)) == GST_CL_NO_VALUE)
      return gst_cl_net_fail (self->net, "it lacks an input");
  }
  return join (self->net, parts, count, axis);
}

gint
gst_cl_lower_split (const GstClLowering *self, gint unused)
{
  const GArray *outputs = self->node->outputs;
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  const gint axis = gst_cl_lowering_axis (self, gst_cl_lowering_int (self, "axis", 0), shape.rank);
  const gint even = (shape.dims[axis] + (gint) outputs->len - 1) / (gint) outputs->len;
  const GstClFloats lengths = gst_cl_lowering_list (self, "split", 1);
  gint start = 0;

  for (guint i = 0; i < outputs->len && !self->net->error; i++) {
    const gint length = gst_cl_floats_get (lengths, (gint) i, MIN (even, shape.dims[axis] - start));

    self->values[g_array_index (outputs, gint, i)] =
        gst_cl_net_slice (self->net, gst_cl_lowering_input (self, 0), axis, start, 1, length);
    start += length;
  }
  if (start != shape.dims[axis])
    gst_cl_net_fail (self->net, "its parts do not add up to %d", shape.dims[axis]);
  return self->values[g_array_index (outputs, gint, 0)];
}

gint
gst_cl_lower_slice (const GstClLowering *self, gint unused)
{
  const GstClFloats starts = gst_cl_lowering_list (self, "starts", 1);
  const GstClFloats ends = gst_cl_lowering_list (self, "ends", 2);
  const GstClFloats axes = gst_cl_lowering_list (self, "axes", 3);
  const GstClFloats steps = gst_cl_lowering_list (self, "steps", 4);
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  gint value = gst_cl_lowering_input (self, 0);

  gst_cl_lowering_axes (self, axes, shape.rank);
  for (gint i = 0; i < starts.count && !self->net->error; i++) {
    const gint axis = gst_cl_lowering_axis (self, gst_cl_floats_get (axes, i, i), shape.rank);
    const gint step = gst_cl_floats_get (steps, i, 1), length = shape.dims[axis];
    const gint last = step < 0 ? length - 1 : length;
    gint start = gst_cl_floats_get (starts, i, 0), end = gst_cl_floats_get (ends, i, 0);

    if (step == 0)
      return gst_cl_net_fail (self->net, "it has a step of 0");
    start = CLAMP (start < 0 ? start + length : start, 0, last);
    end = CLAMP (end < 0 ? end + length : end, step < 0 ? -1 : 0, last);

    const gint span = MAX (step < 0 ? start - end : end - start, 0);

    value = take (self->net, value, axis, start, step, (span + ABS (step) - 1) / ABS (step));
  }
  return value;
}

gint
gst_cl_lower_gather (const GstClLowering *self, gint unused)
{
  GstClDims shape = gst_cl_lowering_shape (self, 0);
  const gint axis = gst_cl_lowering_axis (self, gst_cl_lowering_int (self, "axis", 0), shape.rank);
  const GstClFloats indices = gst_cl_lowering_list (self, "indices", 1);
  const gint rank = gst_cl_lowering_shape (self, 1).rank;
  gint parts[MAX_INDICES];

  if (rank > 1 || indices.count < 1 || indices.count > MAX_INDICES)
    return gst_cl_net_fail (self->net, "only a list of up to %d indices is supported", MAX_INDICES);
  for (gint i = 0; i < indices.count; i++) {
    const gint index = gst_cl_floats_get (indices, i, 0);

    parts[i] = gst_cl_net_slice (self->net, gst_cl_lowering_input (self, 0), axis,
        index < 0 ? index + shape.dims[axis] : index, 1, 1);
  }
  if (rank == 1 || self->net->error)
    return join (self->net, parts, indices.count, axis);
  memmove (shape.dims + axis, shape.dims + axis + 1, (--shape.rank - axis) * sizeof (gint));
  return gst_cl_net_reshape (self->net, parts[0], shape);
}

/* The shape that this Reshape gave in the declared network, if it kept the last two axes there, as
 * a shuffle of channels does. They become those of its input now. */
static gboolean
keep_sides (const GstClLowering *self, GstClDims *shape)
{
  const GstClDims now = gst_cl_lowering_shape (self, 0);

  for (guint i = 0; self->declared && i < self->declared->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (self->declared, i);

    if (op->node != self->net->node)
      continue;

    const GstClDims from = gst_cl_net_shape (self->declared, op->inputs[0]);

    *shape = gst_cl_net_shape (self->declared, op->output);
    if (MIN (from.rank, shape->rank) < 4 || from.rank != now.rank ||
        memcmp (from.dims + from.rank - 2, shape->dims + shape->rank - 2, 2 * sizeof (gint)) != 0)
      return FALSE;
    memcpy (shape->dims + shape->rank - 2, now.dims + now.rank - 2, 2 * sizeof (gint));
    return gst_cl_dims_count (shape) == gst_cl_dims_count (&now);
  }
  return FALSE;
}

gint
gst_cl_lower_reshape (const GstClLowering *self, gint unused)
{
  const GstClDims old = gst_cl_lowering_shape (self, 0);
  GstClDims shape;
  gint open = -1;

  if (!keep_sides (self, &shape))
    shape = gst_cl_lowering_to_shape (self, gst_cl_lowering_list (self, "shape", 1));
  for (gint i = 0; i < shape.rank; i++) {
    if (shape.dims[i] == 0 && i < old.rank && !gst_cl_lowering_int (self, "allowzero", 0))
      shape.dims[i] = old.dims[i];
    if (shape.dims[i] == -1 && open < 0)
      shape.dims[open = i] = 1;
  }
  if (open >= 0)
    shape.dims[open] = (gint) (gst_cl_dims_count (&old) / MAX (gst_cl_dims_count (&shape), 1));
  return gst_cl_net_reshape (self->net, gst_cl_lowering_input (self, 0), shape);
}

gint
gst_cl_lower_flatten (const GstClLowering *self, gint unused)
{
  const GstClDims old = gst_cl_lowering_shape (self, 0);
  const gint given = gst_cl_lowering_int (self, "axis", 1);
  const gint axis = given == old.rank ? given : gst_cl_lowering_axis (self, given, old.rank);
  GstClDims shape = { 2, { 1, 1 } };

  for (gint i = 0; i < old.rank; i++)
    shape.dims[i >= axis] *= old.dims[i];
  return gst_cl_net_reshape (self->net, gst_cl_lowering_input (self, 0), shape);
}

gint
gst_cl_lower_squeeze (const GstClLowering *self, gint adding)
{
  const GstClDims old = gst_cl_lowering_shape (self, 0);
  const GstClFloats axes = gst_cl_lowering_list (self, "axes", 1);
  const gint rank = old.rank + (adding ? axes.count : 0);
  GstClDims shape = { 0 };

  if (rank > GST_CL_MAX_RANK)
    return gst_cl_net_fail (self->net, "more than the limit of %d dimensions", GST_CL_MAX_RANK);

  const guint named = gst_cl_lowering_axes (self, axes, rank);

  for (gint i = 0, from = 0; i < rank; i++) {
    if (adding)
      shape.dims[shape.rank++] = named >> i & 1 ? 1 : old.dims[from++];
    else if (axes.count ? !(named >> i & 1) : old.dims[i] != 1)
      shape.dims[shape.rank++] = old.dims[i];
  }
  return gst_cl_net_reshape (self->net, gst_cl_lowering_input (self, 0), shape);
}

gint
gst_cl_lower_transpose (const GstClLowering *self, gint unused)
{
  const gint rank = gst_cl_lowering_shape (self, 0).rank;
  const GstClFloats given = gst_cl_lowering_list (self, "perm", -1);
  gint order[GST_CL_MAX_RANK];

  for (gint i = 0; i < GST_CL_MAX_RANK; i++)
    order[i] = gst_cl_floats_get (given, i, given.count ? -1 : rank - 1 - i);
  return gst_cl_net_transpose (self->net, gst_cl_lowering_input (self, 0), order);
}

gint
gst_cl_lower_expand (const GstClLowering *self, gint unused)
{
  return gst_cl_net_expand (self->net, gst_cl_lowering_input (self, 0),
      gst_cl_lowering_to_shape (self, gst_cl_lowering_list (self, "shape", 1)));
}

/* For each axis in turn, all from it inwards is one row that is repeated. */
gint
gst_cl_lower_tile (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const GstClFloats repeats = gst_cl_lowering_list (self, "repeats", 1);
  GstClDims shape = gst_cl_lowering_shape (self, 0);
  gint value = gst_cl_lowering_input (self, 0);

  for (gint axis = 0; axis < shape.rank && !net->error; axis++) {
    const gint times = gst_cl_floats_get (repeats, axis, -1);
    GstClDims rows = { 3, { 1, 1, 1 } };

    if (times == 1)
      continue;
    for (gint i = 0; i < shape.rank; i++)
      rows.dims[i < axis ? 0 : 2] *= shape.dims[i];
    value = gst_cl_net_expand (
        net, gst_cl_net_reshape (net, value, rows), (GstClDims){ 2, { times, 1 } });
    shape.dims[axis] *= net->error ? 1 : times;
  }
  return gst_cl_net_reshape (net, value, shape);
}

gint
gst_cl_lower_identity (const GstClLowering *self, gint unused)
{
  return gst_cl_lowering_input (self, 0);
}

static gint
fill_strip (const GstClLowering *self, gint value, gint axis, gint length, gfloat fill)
{
  GstClTensor tensor = *gst_cl_net_value (self->net, value);

  tensor.shape.dims[axis] = length;
  return gst_cl_net_expand (
      self->net, gst_cl_lowering_scalar (self, fill, tensor.integer), tensor.shape);
}

gint
gst_cl_lowering_pad (
    const GstClLowering *self, gint value, gint axis, gint before, gint after, gfloat fill)
{
  gint parts[] = { fill_strip (self, value, axis, before, fill), value,
    fill_strip (self, value, axis, after, fill) };

  return join (self->net, parts, G_N_ELEMENTS (parts), axis);
}

/* With the outermost elements repeated, or with those beside them in reverse. */
static gint
pad_from_inside (GstClNet *net, gint value, gint axis, const gint lengths[2], gboolean reflects)
{
  GstClDims strip = gst_cl_net_shape (net, value);
  const gint last = strip.dims[axis] - 1;
  gint parts[3] = { 0, value };

  for (gint end = 0; end < 2; end++) {
    strip.dims[axis] = lengths[end];
    parts[2 * end] = reflects || lengths[end] == 0
        ? take (net, value, axis, end ? last - 1 : lengths[0], -1, lengths[end])
        : gst_cl_net_expand (net, gst_cl_net_slice (net, value, axis, end * last, 1, 1), strip);
  }
  return join (net, parts, G_N_ELEMENTS (parts), axis);
}

gint
gst_cl_lower_pad (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const GstClFloats pads = gst_cl_lowering_list (self, "pads", 1);
  const GstClFloats axes = gst_cl_lowering_list (self, "axes", 3);
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  const gchar *mode = gst_cl_lowering_word (self, "mode", "constant");
  const gint count = axes.count ? axes.count : shape.rank;
  const gboolean fills = g_str_equal (mode, "constant");
  gint value = gst_cl_lowering_input (self, 0);
  GstClPadding padding = { fills && shape.rank == 4, value,
    .fill = gst_cl_lowering_real (self, "value", 2, 0) };

  gst_cl_lowering_axes (self, axes, shape.rank);
  if (pads.count != 2 * count)
    return gst_cl_net_fail (net, "it does not have two pads for each axis");
  for (gint i = 0; i < count && !net->error; i++) {
    const gint axis = gst_cl_lowering_axis (self, gst_cl_floats_get (axes, i, i), shape.rank);
    const gint before = gst_cl_floats_get (pads, i, 0);
    const gint after = gst_cl_floats_get (pads, count + i, 0);
    const gint lengths[] = { MAX (before, 0), MAX (after, 0) };

    if (before == 0 && after == 0)
      continue;
    /* A negative pad cuts. */
    value = gst_cl_net_slice (
        net, value, axis, -MIN (before, 0), 1, shape.dims[axis] + MIN (before, 0) + MIN (after, 0));
    value = fills ? gst_cl_lowering_pad (self, value, axis, lengths[0], lengths[1], padding.fill)
                  : pad_from_inside (net, value, axis, lengths, g_str_equal (mode, "reflect"));
    padding.exists &= axis >= 2 && MIN (before, after) >= 0;
    if (padding.exists) {
      padding.before[axis - 2] = before;
      padding.after[axis - 2] = after;
    }
  }
  self->paddings[g_array_index (self->node->outputs, gint, 0)] = padding;
  return value;
}
