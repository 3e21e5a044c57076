/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides how each value lies in memory.
 *
 * Most rearranging is only a new view. A value that will be joined to others is made in its place
 * among them, its home, so most joins cost nothing either. What is left over is copied. */
#include "gstclnetlayout.h"

#include "gstclnetfuse.h"

#include <gst/gst.h>

typedef struct {
  const GstClNet *net;
  GstClNetLayout *layout;
  gboolean gpu;
  GstClNetTarget target;
  gint lanes;
  GstClNetView *views; /* of each value; without storage until it is placed */
  const GstClOp **hosts; /* for each value, the operation that may give it a home, or NULL */
} Placer;

static gint
add_storage (Placer *self, gint size, GBytes *constant)
{
  const GstClStorage storage = { size, constant ? g_bytes_ref (constant) : NULL };

  g_array_append_val (self->layout->storages, storage);
  return (gint) self->layout->storages->len - 1;
}

static GstClNetView
new_by_rows (Placer *self, GstClDims shape, GBytes *constant)
{
  return gst_cl_net_view_by_rows (
      shape, add_storage (self, (gint) gst_cl_dims_count (&shape), constant));
}

static GstClNetView
new_by_pixels (Placer *self, GstClDims shape, gint lanes)
{
  const gint pitch = GST_ROUND_UP_N (shape.dims[1], lanes);
  const gint size = (gint) gst_cl_dims_count (&shape) / shape.dims[1] * pitch;
  GstClNetView view = gst_cl_net_view_by_pixels (shape, pitch, add_storage (self, size, NULL));

  view.padded = lanes == self->lanes;
  return view;
}

/* A list of cells keeps the few numbers of each together, whichever axis they are on. */
static GstClNetView
new_view (Placer *self, GstClDims shape, gboolean picture)
{
  if (shape.rank == 4 && picture)
    return new_by_pixels (self, shape, self->lanes);
  if (shape.rank == 3 && shape.dims[1] < shape.dims[2])
    return new_by_pixels (self, shape, 1);
  return new_by_rows (self, shape, NULL);
}

static gboolean
has_channels_together (const Placer *self, const GstClNetView *view)
{
  return view->shape.rank == 4 && (view->shape.dims[1] == 1 || view->strides[1] == 1) &&
      !gst_cl_net_storage (self->layout, view->storage)->constant;
}

/* Whether kernels can take it by whole vectors. */
static gboolean
is_picture (const Placer *self, const GstClNetView *view)
{
  const gint *dims = view->shape.dims;
  const gint places =
      view->offset | (dims[2] > 1 ? view->strides[2] : 0) | (dims[3] > 1 ? view->strides[3] : 0);

  return has_channels_together (self, view) && places % self->lanes == 0 &&
      (view->padded || dims[1] % self->lanes == 0);
}

static gboolean
can_slide (const GstClWindow *window, GstClDims result, GstClDims input)
{
  return window->size[1] == GST_CL_NET_SLIDING_STEPS && window->padding[1] == 1 &&
      (window->stride[1] | window->dilation[1]) == 1 && result.dims[3] == input.dims[3] &&
      GST_ROUND_UP_N (input.dims[1], GST_CL_NET_MATRIX_LANES) %
          (GST_CL_NET_MATRIX_LANES * GST_CL_NET_MATRIX_STEP) ==
      0;
}

static GstClLaunchKind
choose_launch (const Placer *self, const GstClOp *op, GstClDims result, GstClDims first)
{
  if (self->target.kernels <= GST_CL_NET_KERNELS_PLAIN)
    return GST_CL_LAUNCH_PLAIN;
  if (!gst_cl_op_is_tiled (op, result.dims[1], first.dims[1]))
    return op->layer == GST_CL_LAYER_PRODUCT ? GST_CL_LAUNCH_PRODUCT : GST_CL_LAUNCH_PLAIN;
  return self->target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS &&
          can_slide (&op->window, result, first)
      ? GST_CL_LAUNCH_SLIDING_CONVOLUTION
      : GST_CL_LAUNCH_CONVOLUTION;
}

static void
add_step (Placer *self, const GstClOp *op, GstClNetView result, GstClNetView first,
    const GstClNetView *second)
{
  const GstClStep step = { *op, result,
    { first, second ? *second : (GstClNetView){ .storage = GST_CL_NO_STORAGE } },
    choose_launch (self, op, result.shape, first.shape),
    gst_cl_net_choose_method (op, &result, &first, self->target) };

  g_array_append_val (self->layout->steps, step);
}

static GstClNetView
copy (Placer *self, GstClNetView from, GstClNetView to)
{
  if (!gst_cl_net_view_equal (&from, &to))
    add_step (self, &(GstClOp){ .layer = GST_CL_LAYER_COPY }, to, from, NULL);
  return to;
}

static GstClNetView
view_of (Placer *self, gint value)
{
  const GstClTensor *tensor = gst_cl_net_value (self->net, value);

  if (self->views[value].storage == GST_CL_NO_STORAGE)
    self->views[value] = new_by_rows (self, tensor->shape, tensor->data);
  return self->views[value];
}

static GstClNetView
picture_of (Placer *self, gint value)
{
  const GstClNetView view = view_of (self, value);

  return is_picture (self, &view) ? view : copy (self, view, new_view (self, view.shape, TRUE));
}

/* The part of a join's result that is its input number @index. */
static GstClNetView
part_of (const Placer *self, const GstClOp *join, GstClNetView whole, gint index)
{
  const GstClDims shape = gst_cl_net_shape (self->net, join->inputs[index]);
  gint start = 0;

  for (gint i = 0; i < index; i++)
    start += gst_cl_net_shape (self->net, join->inputs[i]).dims[join->axis];
  return gst_cl_net_view_slice (whole, join->axis, start, 1, shape.dims[join->axis]);
}

/* Nested joins are shallow in any real network. */
#define MAX_NESTING 8

static GstClNetView place (Placer *self, gint value, gboolean picture, gint depth);

static gboolean
find_home (Placer *self, gint value, GstClNetView *home, gint depth)
{
  const GstClOp *host = depth < MAX_NESTING ? self->hosts[value] : NULL;
  gint index = 0;

  if (!host)
    return FALSE;
  if (host->kind == GST_CL_OP_LAYER) {
    *home = new_view (self, gst_cl_net_shape (self->net, value), TRUE);
    return TRUE;
  }
  if (host->kind == GST_CL_OP_RESHAPE)
    return find_home (self, host->output, home, depth + 1) &&
        gst_cl_net_view_reshape (home, gst_cl_net_shape (self->net, value));
  while (host->inputs[index] != value)
    index++;
  *home = part_of (self, host, place (self, host->output, TRUE, depth + 1), index);
  return TRUE;
}

/* Where @value is to be written. */
static GstClNetView
place (Placer *self, gint value, gboolean picture, gint depth)
{
  GstClNetView view = self->views[value];

  if (view.storage == GST_CL_NO_STORAGE && !find_home (self, value, &view, depth))
    view = new_view (self, gst_cl_net_shape (self->net, value), picture);
  return self->views[value] = view;
}

static void
lay_out_reshape (Placer *self, const GstClOp *op)
{
  const GstClNetView from = view_of (self, op->inputs[0]);
  const GstClDims shape = gst_cl_net_shape (self->net, op->output);
  GstClNetView view = from;

  if (gst_cl_net_view_reshape (&view, shape)) {
    self->views[op->output] = view;
    return;
  }
  view = place (self, op->output, TRUE, 0);
  if (!gst_cl_net_view_reshape (&view, from.shape)) {
    view = self->views[op->output] = new_by_rows (self, shape, NULL);
    gst_cl_net_view_reshape (&view, from.shape);
  }
  copy (self, from, view);
}

static void
lay_out_join (Placer *self, const GstClOp *op)
{
  const GstClNetView whole = place (self, op->output, TRUE, 0);

  for (gint i = 0; i < op->n_inputs; i++)
    copy (self, view_of (self, op->inputs[i]), part_of (self, op, whole, i));
}

/* Most of a CPU's convolutions take their input a number at a time, and so from anywhere. */
static void
lay_out_picture_layer (Placer *self, const GstClOp *op)
{
  GstClNetView input = view_of (self, op->inputs[0]), result = { 0 }, residual;
  const GstClDims shape = gst_cl_net_shape (self->net, op->output);

  if (self->gpu || op->layer != GST_CL_LAYER_CONVOLUTION || !has_channels_together (self, &input) ||
      gst_cl_net_suits_winograd (op, shape, input.shape) ||
      gst_cl_net_suits_bfloat16 (op, shape.dims[1], input.shape.dims[1], self->target))
    input = picture_of (self, op->inputs[0]);
  if (op->n_inputs > 1)
    residual = picture_of (self, op->inputs[1]);
  if (!find_home (self, op->output, &result, 0) || !is_picture (self, &result))
    result = new_view (self, shape, TRUE);
  self->views[op->output] = result;
  add_step (self, op, result, input, op->n_inputs > 1 ? &residual : NULL);
}

static void
lay_out_layer (Placer *self, const GstClOp *op)
{
  const GstClNetView first = view_of (self, op->inputs[0]);
  GstClNetView second = view_of (self, op->inputs[op->n_inputs - 1]);

  /* A CPU reads each row of the second matrix many times, by whole vectors. */
  if (!self->gpu && op->layer == GST_CL_LAYER_PRODUCT && second.strides[second.shape.rank - 1] != 1)
    second = copy (self, second, new_by_rows (self, second.shape, NULL));

  const gboolean picture = op->layer != GST_CL_LAYER_PRODUCT &&
      (has_channels_together (self, &first) || has_channels_together (self, &second));

  add_step (
      self, op, place (self, op->output, picture, 0), first, op->n_inputs > 1 ? &second : NULL);
}

static void
lay_out_op (Placer *self, const GstClOp *op)
{
  if (op->kind == GST_CL_OP_RESHAPE)
    lay_out_reshape (self, op);
  else if (op->kind == GST_CL_OP_CONCAT)
    lay_out_join (self, op);
  else if (op->kind == GST_CL_OP_LAYER && GST_CL_LAYER_IS_ON_PICTURES (op->layer))
    lay_out_picture_layer (self, op);
  else if (op->kind == GST_CL_OP_LAYER)
    lay_out_layer (self, op);
  else if (op->kind != GST_CL_OP_NONE)
    self->views[op->output] = gst_cl_net_rearrange (self->net, op, view_of (self, op->inputs[0]));
}

static void
find_hosts (Placer *self)
{
  g_autofree gint *uses = gst_cl_net_count_uses (self->net);

  for (guint i = self->net->ops->len; i-- > 0;) {
    const GstClOp *op = gst_cl_net_op (self->net, i);

    for (gint j = 0; j < op->n_inputs; j++) {
      /* A GPU writes in any order at little cost, and so saves the launch of a filter's copy. */
      if (op->kind == GST_CL_OP_CONCAT ||
          (op->kind == GST_CL_OP_RESHAPE && uses[op->inputs[j]] == 1) ||
          (self->gpu && gst_cl_op_is_filter (op) && !self->hosts[op->inputs[j]]))
        self->hosts[op->inputs[j]] = op;
    }
  }
}

static gboolean
fits (const GstClNet *net, gint lanes)
{
  for (guint i = 0; i < net->values->len; i++) {
    GstClDims shape = gst_cl_net_shape (net, (gint) i);

    shape.dims[1] = GST_ROUND_UP_N (shape.dims[1], lanes);
    if (shape.rank == 4 && gst_cl_dims_count (&shape) > GST_CL_MAX_ELEMENTS)
      return FALSE;
  }
  return TRUE;
}

/* Tiled convolutions read halves, and so do the layers on pictures that lead to them. The rest
 * stays exact: the decoding of boxes after them, and the sums and powers of attention or a
 * normalisation.
 */
static void
choose_halves (GstClNetLayout *layout)
{
  for (guint i = layout->steps->len; i-- > 0;) {
    const GstClStep *step = gst_cl_net_step (layout, i);
    const GstClNetView *result = &step->result;
    const gboolean passes_on = gst_cl_net_storage (layout, result->storage)->is_half &&
        (gst_cl_step_is_on_pictures (step) ||
            (step->op.layer == GST_CL_LAYER_COPY && !step->op.activation.kind));

    for (gint j = 0; j < 2 && step->inputs[j].storage != GST_CL_NO_STORAGE; j++) {
      GstClStorage *input = gst_cl_net_storage (layout, step->inputs[j].storage);

      input->is_half |= !input->constant &&
          (passes_on ||
              (j == 0 &&
                  gst_cl_op_is_tiled (
                      &step->op, result->shape.dims[1], step->inputs[0].shape.dims[1])));
    }
  }
}

static void
storage_clear (gpointer storage)
{
  g_bytes_unref (((GstClStorage *) storage)->constant);
}

GstClNetLayout *
gst_cl_net_lay_out (const GstClNet *net, GstClNetTarget target)
{
  const gboolean gpu = gst_cl_net_target_is_gpu (target);
  const gint lanes = gst_cl_net_target_get_lanes (target);

  if (!fits (net, lanes))
    return NULL;

  GstClNetLayout *layout = g_new0 (GstClNetLayout, 1);
  g_autofree GstClNetView *views = g_new0 (GstClNetView, net->values->len);
  g_autofree const GstClOp **hosts = g_new0 (const GstClOp *, net->values->len);
  Placer self = { net, layout, gpu, target, lanes, views, hosts };

  layout->storages = g_array_new (FALSE, FALSE, sizeof (GstClStorage));
  g_array_set_clear_func (layout->storages, storage_clear);
  layout->steps = g_array_new (FALSE, FALSE, sizeof (GstClStep));
  layout->outputs = g_array_new (FALSE, FALSE, sizeof (GstClNetView));
  for (guint i = 0; i < net->values->len; i++)
    views[i].storage = GST_CL_NO_STORAGE;
  find_hosts (&self);

  layout->input = views[GST_CL_NET_INPUT] =
      new_by_pixels (&self, gst_cl_net_shape (net, GST_CL_NET_INPUT), gpu ? lanes : 1);
  for (guint i = 0; i < net->ops->len; i++)
    lay_out_op (&self, gst_cl_net_op (net, i));
  if (target.halves)
    choose_halves (layout);
  for (guint i = 0; i < net->outputs->len; i++) {
    GstClNetView view = view_of (&self, g_array_index (net->outputs, gint, i));
    const GstClStorage *storage = gst_cl_net_storage (layout, view.storage);

    if (storage->constant || storage->is_half)
      view = copy (&self, view, new_by_rows (&self, view.shape, NULL));
    g_array_append_val (layout->outputs, view);
  }
  return layout;
}

void
gst_cl_net_layout_free (GstClNetLayout *layout)
{
  g_array_unref (layout->storages);
  g_array_unref (layout->steps);
  g_array_unref (layout->outputs);
  g_free (layout);
}
