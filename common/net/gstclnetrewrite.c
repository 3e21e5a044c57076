/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replaces the usual blocks of vision networks by equal ones that copy or compute less. The
 * operations are listed anew, each after any new ones that it needs. */
#include "gstclnetrewrite.h"

#include <string.h>

typedef struct {
  GstClNet *net;
  const GstClOp **makers; /* of each value that the network had; NULL if it has no operation */
  const GstClOp **pools; /* for each value, the last pool of it that keeps its size, or NULL */
  gint64 copied; /* weights */
} Rewrite;

/* New weights for @filter must not take long, nor much memory. */
static gboolean
may_copy (Rewrite *self, const GstClOp *filter)
{
  self->copied += gst_cl_dims_count (&gst_cl_net_value (self->net, filter->weights)->shape);
  return self->copied <= GST_CL_MAX_ELEMENTS;
}

/* The join of channels that a dense convolution reads, if that has so many @parts. */
static const GstClOp *
find_join (const Rewrite *self, const GstClOp *filter, gint parts)
{
  const GstClOp *join = self->makers[filter->inputs[0]];

  return filter->layer == GST_CL_LAYER_CONVOLUTION && join && join->kind == GST_CL_OP_CONCAT &&
          join->axis == 1 && join->n_inputs == parts
      ? join
      : NULL;
}

static gboolean
is_slice_from (const GstClOp *op, gint axis, gint whole, gint start)
{
  return op && op->kind == GST_CL_OP_SLICE && op->axis == axis && op->step == 1 &&
      op->inputs[0] == whole && op->start == start;
}

/* A tensor that is split, and joined again in the same order, is joined whole. */
static void
rejoin_slices (const Rewrite *self, GstClOp *join)
{
  gint kept = 0;

  for (gint i = 0; i < join->n_inputs; i++) {
    const GstClOp *first = self->makers[join->inputs[i]];
    const gint whole = first ? first->inputs[0] : GST_CL_NET_INPUT;
    gint end = i, length = 0;

    while (end < join->n_inputs &&
        is_slice_from (self->makers[join->inputs[end]], join->axis, whole, length))
      length += gst_cl_net_shape (self->net, join->inputs[end++]).dims[join->axis];

    const gboolean covers =
        end > i && length == gst_cl_net_shape (self->net, whole).dims[join->axis];

    join->inputs[kept++] = covers ? whole : join->inputs[i];
    i = covers ? end - 1 : i;
  }
  join->n_inputs = kept;
}

static gboolean
enlarges (const GstClOp *op)
{
  return op && op->kind == GST_CL_OP_LAYER && !op->activation.kind &&
      (op->layer == GST_CL_LAYER_NEAREST || op->layer == GST_CL_LAYER_BILINEAR) &&
      op->resampling.scale[0] < 1 && op->resampling.scale[1] < 1;
}

/* Whether pixel i of its result is pixel i / 2 of its input. */
static gboolean
doubles (const GstClNet *net, const GstClOp *op)
{
  gboolean exactly = enlarges (op) && op->layer == GST_CL_LAYER_NEAREST;

  for (gint i = 0; exactly && i < 2; i++)
    exactly = op->resampling.scale[i] == 0.5F && op->resampling.shift[i] >= 0 &&
        op->resampling.shift[i] < 0.49F &&
        gst_cl_net_shape (net, op->output).dims[2 + i] <=
            2 * gst_cl_net_shape (net, op->inputs[0]).dims[2 + i];
  return exactly;
}

/* @maker makes the residual of @filter. */
static void
read_doubled_in_place (const GstClNet *net, GstClOp *filter, const GstClOp *maker)
{
  if (doubles (net, maker)) {
    filter->inputs[1] = maker->inputs[0];
    filter->residual_shift = 1;
  }
}

static gboolean
is_pointwise (const GstClOp *op)
{
  const GstClWindow *window = &op->window;

  return (window->size[0] | window->size[1] | window->stride[0] | window->stride[1]) == 1;
}

/* The weights of a 1x1 convolution for @count channels from @start. */
static gint
take_channels (GstClNet *net, gint weights, gint start, gint count)
{
  const GstClTensor all = *gst_cl_net_value (net, weights);
  const gint filters = all.shape.dims[0];
  const gfloat *from = g_bytes_get_data (all.data, NULL);
  gfloat *part = g_new (gfloat, (gsize) filters * count);
  g_autoptr (GBytes) data = g_bytes_new_take (part, (gsize) filters * count * sizeof *part);

  for (gsize i = 0; i < (gsize) filters; i++)
    memcpy (part + i * count, from + i * all.shape.dims[1] + start, count * sizeof *part);
  return gst_cl_net_add_constant (net, &(GstClTensor){ { 4, { filters, count, 1, 1 } }, data });
}

static gint
append (GstClNet *net, GstClOp op, GstClDims shape)
{
  op.output = gst_cl_net_add_constant (net, &(GstClTensor){ shape });
  g_array_append_val (net->ops, op);
  return op.output;
}

/* A feature pyramid enlarges a picture, joins it to another, and mixes their channels. Enlarging
 * and mixing commute, so the small picture's part is mixed first, and becomes a residual. */
static void
mix_before_enlarging (Rewrite *self, GstClOp *mix)
{
  GstClNet *net = self->net;
  const GstClOp *join = find_join (self, mix, 2);

  if (!is_pointwise (mix) || !join)
    return;

  const gint side = enlarges (self->makers[join->inputs[1]]), other = join->inputs[!side];
  const GstClOp *enlargement = self->makers[join->inputs[side]];

  if (!enlarges (enlargement) || !may_copy (self, mix))
    return;

  const GstClDims large = gst_cl_net_shape (net, mix->output);
  const gint other_channels = gst_cl_net_shape (net, other).dims[1];
  GstClDims small = gst_cl_net_shape (net, enlargement->inputs[0]);
  const gint channels = small.dims[1];
  GstClOp resize = *enlargement;

  small.dims[1] = large.dims[1];
  resize.inputs[0] = append (net,
      (GstClOp){ GST_CL_OP_LAYER, 0, 1, { enlargement->inputs[0] }, GST_CL_LAYER_CONVOLUTION,
          .window = mix->window, .biases = GST_CL_NO_VALUE, .filter = net->n_filters++,
          .weights = take_channels (net, mix->weights, side * other_channels, channels) },
      small);
  resize.output = append (net, resize, large);

  mix->weights = take_channels (net, mix->weights, !side * channels, other_channels);
  mix->inputs[0] = other;
  mix->inputs[mix->n_inputs++] = resize.output;
  mix->residual_first = TRUE;
  read_doubled_in_place (net, mix, &resize);
}

/* If @value is every other row and column of a picture, returns that picture, and its first row and
 * column in @starts. */
static gint
find_subsampled (const Rewrite *self, gint value, gint starts[2])
{
  starts[0] = starts[1] = -1;
  for (gint i = 0; i < 2; i++) {
    const GstClOp *slice = self->makers[value];

    if (!slice || slice->kind != GST_CL_OP_SLICE || slice->axis < 2 || slice->step != 2 ||
        starts[slice->axis - 2] >= 0 ||
        gst_cl_net_shape (self->net, slice->inputs[0]).dims[slice->axis] !=
            2 * gst_cl_net_shape (self->net, value).dims[slice->axis])
      return GST_CL_NO_VALUE;
    starts[slice->axis - 2] = slice->start;
    value = slice->inputs[0];
  }
  return value;
}

/* The weights for the four subsampled pictures at @starts, as those of one window of twice the
 * size. */
static gint
interleave_weights (GstClNet *net, gint weights, gint starts[4][2])
{
  const GstClTensor old = *gst_cl_net_value (net, weights);
  const gint depth = old.shape.dims[1] / 4, height = old.shape.dims[2], width = old.shape.dims[3];
  const gint count = (gint) gst_cl_dims_count (&old.shape);
  const gfloat *from = g_bytes_get_data (old.data, NULL);
  gfloat *to = g_new0 (gfloat, count);
  g_autoptr (GBytes) data = g_bytes_new_take (to, count * sizeof *to);

  for (gint i = 0; i < count; i++) {
    const gint plane = i / width / height, *start = starts[plane / depth % 4];
    const gint y = 2 * (i / width % height) + start[0], x = 2 * (i % width) + start[1];

    to[((plane / depth / 4 * depth + plane % depth) * 2 * height + y) * 2 * width + x] += from[i];
  }
  return gst_cl_net_add_constant (
      net, &(GstClTensor){ { 4, { old.shape.dims[0], depth, 2 * height, 2 * width } }, data });
}

/* YOLO's Focus block turns each 2x2 pixels into channels, and convolves those. A larger window with
 * a longer stride does the same. */
static void
absorb_space_to_depth (Rewrite *self, GstClOp *filter)
{
  const GstClOp *join = find_join (self, filter, 4);
  GstClWindow *window = &filter->window;
  gint starts[4][2], pictures[4];

  if (!join || (window->dilation[0] | window->dilation[1]) != 1)
    return;
  for (gint i = 0; i < 4; i++) {
    pictures[i] = find_subsampled (self, join->inputs[i], starts[i]);
    if (pictures[i] == GST_CL_NO_VALUE || pictures[i] != pictures[0])
      return;
  }
  if (!may_copy (self, filter))
    return;
  filter->inputs[0] = pictures[0];
  filter->weights = interleave_weights (self->net, filter->weights, starts);
  for (gint i = 0; i < 2; i++) {
    window->size[i] *= 2;
    window->stride[i] *= 2;
    window->padding[i] *= 2;
  }
}

static gboolean
keeps_size (const GstClNet *net, const GstClOp *pool)
{
  const GstClWindow *window = &pool->window;
  gboolean keeps = gst_cl_dims_equal (&gst_cl_net_value (net, pool->inputs[0])->shape,
      &gst_cl_net_value (net, pool->output)->shape);

  for (gint i = 0; i < 2; i++)
    keeps &= (window->stride[i] | window->dilation[i]) == 1 &&
        window->size[i] == 2 * window->padding[i] + 1;
  return keeps;
}

/* Spatial pyramid pooling takes ever larger maxima of one picture. Each is a small one of the last.
 */
static void
cascade_pools (Rewrite *self, const GstClOp *original, GstClOp *pool)
{
  const GstClOp *last = self->pools[pool->inputs[0]];

  if (!keeps_size (self->net, pool))
    return;
  self->pools[pool->inputs[0]] = pool->activation.kind ? last : original;
  if (!last || last->window.size[0] > pool->window.size[0] ||
      last->window.size[1] > pool->window.size[1])
    return;
  pool->inputs[0] = last->output;
  for (gint i = 0; i < 2; i++) {
    pool->window.padding[i] -= last->window.padding[i];
    pool->window.size[i] = 2 * pool->window.padding[i] + 1;
  }
}

void
gst_cl_net_rewrite (GstClNet *net)
{
  g_autoptr (GArray) old = g_steal_pointer (&net->ops);
  g_autofree const GstClOp **makers = g_new0 (const GstClOp *, net->values->len);
  g_autofree const GstClOp **pools = g_new0 (const GstClOp *, net->values->len);
  Rewrite self = { net, makers, pools };

  net->ops = g_array_new (FALSE, FALSE, sizeof (GstClOp));
  for (guint i = 0; i < old->len; i++) {
    const GstClOp *original = &g_array_index (old, GstClOp, i);
    GstClOp op = *original;

    if (op.kind == GST_CL_OP_NONE)
      continue;
    if (op.kind == GST_CL_OP_CONCAT) {
      rejoin_slices (&self, &op);
    } else if (op.kind == GST_CL_OP_LAYER && op.layer == GST_CL_LAYER_MAX_POOL) {
      cascade_pools (&self, original, &op);
    } else if (gst_cl_op_is_filter (&op) && op.n_inputs == 1) {
      absorb_space_to_depth (&self, &op);
      mix_before_enlarging (&self, &op);
    } else if (gst_cl_op_is_filter (&op)) {
      read_doubled_in_place (net, &op, makers[op.inputs[1]]);
    }
    makers[op.output] = original;
    g_array_append_val (net->ops, op);
  }
}
