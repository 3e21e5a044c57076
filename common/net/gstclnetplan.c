/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes each step to the kernel, and lists the waves. */
#include "gstclnetplan.h"

#include "gstclnetschedule.h"

#define MAX_ARENA ((1 << 29) - (gint64) sizeof (GstClMeeting)) /* floats */
#define MAX_COST 2e12

typedef struct {
  const GstClNetLayout *layout;
  const GstClNetSchedule *schedule;
  const GstClNetWeights *weights;
  gint constants; /* floats into the plan on the device */
  GArray *summands; /* GstClSummand, which follow those */
} Planner;

/* In its own elements. */
static gint
start_of (const Planner *self, gint index)
{
  const GstClStorage *storage = gst_cl_net_storage (self->layout, index);

  return (gint) self->schedule->places[index].offset * (storage->is_half ? 2 : 1) +
      (storage->constant ? self->constants : 0);
}

static GstClOperand
operand_of (const Planner *self, const GstClNetView *view)
{
  if (view->storage == GST_CL_NO_STORAGE)
    return (GstClOperand){ .offset = -1 };

  const GstClStorage *storage = gst_cl_net_storage (self->layout, view->storage);
  const gint ring_rows = self->schedule->places[view->storage].ring_rows;

  return (GstClOperand){ start_of (self, view->storage) + (ring_rows ? 0 : view->offset),
    storage->constant != NULL, storage->is_half, .row_mask = ring_rows - 1,
    .worker_stride = ring_rows * view->strides[2] };
}

static void
describe_pictures (GstClNetLayer *layer, const GstClStep *step)
{
  GstClOperand *operands[] = { &layer->result, &layer->first, &layer->second };
  const GstClNetView *views[] = { &step->result, &step->inputs[0], &step->inputs[1] };

  for (gint i = 0; i < 3; i++) {
    operands[i]->strides[0] = views[i]->strides[2];
    operands[i]->strides[1] = views[i]->strides[3];
  }
  layer->dims[0] = step->result.shape.dims[2];
  layer->dims[1] = step->result.shape.dims[3];
  layer->dims[2] = step->result.shape.dims[1];
  layer->window = step->op.window;
  layer->resampling = step->op.resampling;
  layer->residual_first = step->op.residual_first;
  layer->residual_shift = step->op.residual_shift;
  layer->depth = step->inputs[0].shape.dims[1];
  layer->input_height = step->inputs[0].shape.dims[2];
  layer->input_width = step->inputs[0].shape.dims[3];
}

/* One loop of a layer that goes element by element. */
typedef struct {
  gint length, strides[3];
} Loop;

static gint
outermost_first (gconstpointer first, gconstpointer second)
{
  return ((const Loop *) second)->strides[0] - ((const Loop *) first)->strides[0];
}

static gboolean
continues (const Loop *outer, const Loop *inner)
{
  for (gint i = 0; i < 3; i++) {
    if (outer->strides[i] != (gint64) inner->strides[i] * inner->length)
      return FALSE;
  }
  return TRUE;
}

/* The loops over every axis but @skipped, in the order of the result's memory, and as few as can
 * be. Returns their count. */
static gint
list_loops (Loop *loops, const GstClNetView views[3], gint skipped)
{
  gint count = 0, merged = 0;

  for (gint i = 0; i < views[0].shape.rank; i++) {
    if (i != skipped && views[0].shape.dims[i] > 1)
      loops[count++] = (Loop){ views[0].shape.dims[i],
        { views[0].strides[i], views[1].strides[i], views[2].strides[i] } };
  }
  qsort (loops, count, sizeof *loops, outermost_first);
  for (gint i = 0; i < count; i++) {
    const Loop loop = loops[i];
    const gboolean joins = merged > 0 && continues (&loops[merged - 1], &loop);
    const gint outer = joins ? loops[--merged].length : 1;

    loops[merged] = loop;
    loops[merged++].length *= outer;
  }
  return merged;
}

/* Takes the axis along which it is summed out of its view. */
static gint
take_depth (GstClNetLayer *layer, GstClNetView *view, gint axis)
{
  layer->depth = view->shape.dims[axis];
  view->shape.dims[axis] = 1;
  return view->strides[axis];
}

/* A GPU's product has the loops over its matrices, then one along which only the first operand
 * moves, and then one for the second. Returns their count. */
static gint
list_product_loops (Loop *loops, GstClNetLayer *layer, GstClNetView views[3])
{
  const gint rank = views[0].shape.rank;
  /* Neighbouring threads should write neighbouring elements. */
  const gboolean swaps = views[0].strides[rank - 2] < views[0].strides[rank - 1];
  const GstClOperand first = layer->first;
  const GstClNetView ordered[] = { views[0], views[1 + swaps], views[2 - swaps] };

  if (swaps) {
    layer->first = layer->second;
    layer->second = first;
  }
  for (gint i = 0; i < rank; i++) {
    const gint axis = swaps && i >= rank - 2 ? 2 * rank - 3 - i : i;

    loops[i] = (Loop){ ordered[0].shape.dims[axis],
      { ordered[0].strides[axis], ordered[1].strides[axis], ordered[2].strides[axis] } };
  }
  return rank;
}

static void
describe_elements (GstClNetLayer *layer, const GstClStep *step, gboolean gpu)
{
  GstClOperand *operands[] = { &layer->result, &layer->first, &layer->second };
  GstClNetView views[] = { step->result, step->inputs[0], step->inputs[1] };
  const gint axis = layer->kind == GST_CL_LAYER_SOFTMAX ? step->op.axis : -1;
  Loop loops[GST_CL_NET_RANK];

  if (layer->kind == GST_CL_LAYER_PRODUCT) {
    layer->first.depth_stride = take_depth (layer, &views[1], views[1].shape.rank - 1);
    layer->second.depth_stride = take_depth (layer, &views[2], views[2].shape.rank - 2);
  } else if (GST_CL_LAYER_HAS_DEPTH (layer->kind)) {
    layer->first.depth_stride = take_depth (layer, &views[1], step->op.axis);
  }
  for (gint i = 1; i < 3; i++)
    views[i] = gst_cl_net_view_broadcast (views[i], views[0].shape);

  gint count = step->launch == GST_CL_LAUNCH_PRODUCT ? list_product_loops (loops, layer, views)
                                                     : list_loops (loops, views, axis);

  if (axis >= 0) {
    loops[count++] =
        (Loop){ views[0].shape.dims[axis], { views[0].strides[axis], views[1].strides[axis] } };
  } else if (!gpu && count > 1 && loops[count - 1].length < GST_CL_NET_CPU_LANES &&
      loops[count - 2].length > loops[count - 1].length) {
    /* A CPU would spend its time on starting short loops. */
    const Loop inner = loops[count - 1];

    loops[count - 1] = loops[count - 2];
    loops[count - 2] = inner;
  }
  for (gint i = 0; i < GST_CL_NET_RANK; i++) {
    const gint index = i - (GST_CL_NET_RANK - count);

    layer->dims[i] = index < 0 ? 1 : loops[index].length;
    for (gint j = 0; index >= 0 && j < 3; j++)
      operands[j]->strides[i] = loops[index].strides[j];
  }
}

/* In floats. */
static gint
start_of_summands (const Planner *self)
{
  return self->constants + (gint) self->schedule->constants_size;
}

static void
list_summands (const Planner *self, const GstClStep *step, GstClNetLayer *layer)
{
  const gint first = (gint) self->summands->len;

  gst_cl_net_weights_list_summands (self->weights, step->op.filter, layer, self->summands);
  layer->summands =
      start_of_summands (self) / (gint) (sizeof (GstClSummand) / sizeof (gfloat)) + first;
  layer->n_summands = (gint) self->summands->len - first;
  g_array_append_vals (self->summands, &(GstClSummand){ 0 }, 1);
}

static void
describe_method (GstClNetLayer *layer, const GstClStep *step)
{
  const GstClCells cells = gst_cl_step_get_cells (step);

  layer->method = step->method;
  layer->cell_height = cells.height;
  layer->cells_across = cells.across;
  layer->least_cells = cells.least;
  layer->band = cells.band;
  if (step->method == GST_CL_METHOD_BFLOAT16)
    gst_cl_net_choose_block (layer);
}

static GstClNetLayer
describe_layer (const Planner *self, const GstClScheduledStep *scheduled, gint units)
{
  const GstClStep *step = gst_cl_net_step (self->layout, scheduled->step);
  const GstClFilterPlace *filter =
      gst_cl_op_is_filter (&step->op) ? &self->weights->filters[step->op.filter] : NULL;
  const gboolean gpu = gst_cl_net_target_is_gpu (self->weights->target);
  GstClNetLayer layer = { step->op.layer, step->op.activation,
    .result = operand_of (self, &step->result), .first = operand_of (self, &step->inputs[0]),
    .second = operand_of (self, &step->inputs[1]), .weights = filter ? filter->weights : 0,
    .biases = filter ? filter->biases : 0, .feeds_next = scheduled->feeds_next };

  if (gst_cl_step_is_on_pictures (step))
    describe_pictures (&layer, step);
  else
    describe_elements (&layer, step, gpu);
  if (gpu)
    gst_cl_net_describe_for_gpu (&layer, units);
  else
    describe_method (&layer, step);
  if (gst_cl_launch_is_convolution (step->launch))
    list_summands (self, step, &layer);
  return layer;
}

static void
list_layers (GstClNetPlan *plan, const Planner *planner, gint units)
{
  GArray *order = planner->schedule->order;
  const gint most =
      gst_cl_net_target_is_gpu (plan->weights->target) ? GST_CL_NET_GPU_LAYERS : G_MAXINT;
  GstClWave *wave = NULL;

  plan->layers = g_new (GstClNetLayer, order->len + 1);
  plan->waves = g_array_new (FALSE, FALSE, sizeof (GstClWave));
  for (guint i = 0; i < order->len; i++) {
    const GstClScheduledStep *scheduled = &g_array_index (order, GstClScheduledStep, i);

    if (!wave || wave->count == most || scheduled->wave != scheduled[-1].wave) {
      g_array_append_vals (plan->waves,
          &(GstClWave){ (gint) i, 0, gst_cl_net_step (planner->layout, scheduled->step)->launch },
          1);
      wave = &g_array_index (plan->waves, GstClWave, plan->waves->len - 1);
    }
    plan->layers[i] = describe_layer (planner, scheduled, units);
    plan->layers[i].wave = (gint) plan->waves->len - 1;
    wave->count++;
  }
}

/* Each layer with summands learns where the next one's weights are. */
static void
link_weights (GstClNetLayer *layers, guint count)
{
  const GstClNetLayer *next = NULL;

  for (guint i = count; i-- > 0;) {
    GstClNetLayer *layer = &layers[i];

    layer->next_weights = next ? next->weights : 0;
    layer->next_size = next ? next->biases + next->dims[2] - next->weights : 0;
    next = layer->n_summands > 0 ? layer : next;
  }
}

static void
choose_tiles (GstClNetPlan *plan, GstClQueue *queue)
{
  const GstClNetRun run = { queue, plan->weights, plan->layers, plan->waves, .batch = 1 };

  for (guint i = 0; i < plan->waves->len; i++) {
    GstClWave *wave = &g_array_index (plan->waves, GstClWave, i);

    if (gst_cl_launch_is_convolution (wave->launch))
      wave->tile_for_one = gst_cl_net_choose_tile (&run, *wave);
  }
}

static void
upload (GstClNetPlan *plan, const Planner *planner, GstClQueue *queue)
{
  const gsize summands_size = planner->summands->len * sizeof (GstClSummand);
  const gsize size = (start_of_summands (planner) + 1) * sizeof (gfloat) + summands_size;
  g_autofree gfloat *contents = g_malloc0 (size);

  memcpy (contents, plan->layers, planner->schedule->order->len * sizeof *plan->layers);
  for (gint i = 0; i < (gint) planner->layout->storages->len; i++) {
    const GstClStorage *storage = gst_cl_net_storage (planner->layout, i);

    if (storage->constant && storage->size > 0)
      memcpy (contents + start_of (planner, i), g_bytes_get_data (storage->constant, NULL),
          storage->size * sizeof (gfloat));
  }
  if (summands_size > 0)
    memcpy (contents + start_of_summands (planner), planner->summands->data, summands_size);
  gst_cl_array_write (&plan->on_device, queue, contents, size);
}

static gboolean
refuse (GError **error, const gchar *reason)
{
  g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, reason);
  return FALSE;
}

static GstClNetView
in_item (const Planner *self, GstClNetView view)
{
  view.offset += start_of (self, view.storage);
  return view;
}

gboolean
gst_cl_net_plan_init (GstClNetPlan *plan, GstClQueue *queue, const GstClNet *net,
    const GstClNetWeights *weights, GError **error)
{
  const gboolean gpu = gst_cl_net_target_is_gpu (weights->target);
  const gint units = (gint) gst_cl_queue_get_compute_units (queue);
  g_autoptr (GstClNetLayout) layout = gst_cl_net_lay_out (net, weights->target);
  g_auto (GstClNetSchedule) schedule = { 0 };

  if (!gst_cl_net_weights_match (weights, net))
    return refuse (error, "its weights depend on the size of the picture");
  for (guint i = 0; layout && i < layout->steps->len; i++)
    plan->cost += gst_cl_step_get_cost (gst_cl_net_step (layout, i));
  if (plan->cost > MAX_COST)
    return refuse (error,
        "it is past the limit of 2e12 multiplications for a picture; lower size, or use a smaller "
        "model");
  if (layout)
    gst_cl_net_schedule_init (&schedule, layout, gpu ? 0 : units);
  if (!layout || MAX (schedule.arena_size, schedule.constants_size) >= MAX_ARENA)
    return refuse (error,
        "it is past the limit of 1 GiB for a layer, or of 2 GiB for all; lower size, or use a "
        "smaller model");

  g_autoptr (GArray) summands = g_array_new (FALSE, FALSE, sizeof (GstClSummand));
  const Planner planner = { layout, &schedule, weights,
    GST_ROUND_UP_32 (layout->steps->len * sizeof (GstClNetLayer) / sizeof (gfloat)), summands };

  plan->weights = weights;
  plan->tile = GST_CL_BEST_TILE;
  plan->input = in_item (&planner, layout->input);
  plan->input_is_half = gst_cl_net_storage (layout, layout->input.storage)->is_half;
  plan->outputs = g_array_new (FALSE, FALSE, sizeof (GstClNetView));
  for (guint i = 0; i < layout->outputs->len; i++) {
    const GstClNetView view = in_item (&planner, g_array_index (layout->outputs, GstClNetView, i));

    g_array_append_val (plan->outputs, view);
  }
  plan->item_size = schedule.arena_size * sizeof (gfloat) + (gpu ? 0 : sizeof (GstClMeeting));
  list_layers (plan, &planner, units);
  link_weights (plan->layers, schedule.order->len);
  choose_tiles (plan, queue);
  upload (plan, &planner, queue);
  if (gpu)
    gst_cl_net_load_for_gpu (queue, weights->target);
  return TRUE;
}

void
gst_cl_net_plan_clear (GstClNetPlan *plan)
{
  g_clear_pointer (&plan->outputs, g_array_unref);
  g_clear_pointer (&plan->waves, g_array_unref);
  g_clear_pointer (&plan->layers, g_free);
  gst_cl_array_clear (&plan->on_device);
}

void
gst_cl_net_plan_enqueue (
    const GstClNetPlan *plan, GstClQueue *queue, const GstClArray *arena, gint batch, gint networks)
{
  const GstClNetRun run = { queue, plan->weights, plan->layers, plan->waves, arena->memory,
    plan->on_device.memory, (gint) plan->item_size, batch };

  if (gst_cl_net_target_is_gpu (plan->weights->target))
    gst_cl_net_launch_on_gpu (&run, plan->tile);
  else
    gst_cl_net_launch_on_cpu (&run, plan->cost, networks);
}

gboolean
gst_cl_net_plan_run (
    const GstClNetPlan *plan, GstClQueue *queue, const gfloat *input, gint batch, GArray *outputs)
{
  const gsize size = gst_cl_net_plan_get_arena_size (plan, batch);
  g_autofree guint8 *start = g_malloc0 (size);
  guint8 *items = start + GST_CL_NET_HEADER;
  GstClArray arena = { 0 };

  /* That is NaN in either precision, so whatever is read before it is written shows. */
  memset (items, 0xff, plan->item_size);
  for (gint i = 0; i < gst_cl_dims_count (&plan->input.shape); i++) {
    const gint at = gst_cl_net_view_locate (&plan->input, i);

    if (plan->input_is_half)
      ((guint16 *) items)[at] = gst_cl_to_half (input[i]);
    else
      ((gfloat *) items)[at] = input[i];
  }
  for (gint i = 1; i < batch; i++)
    memcpy (items + i * plan->item_size, items, plan->item_size);
  gst_cl_array_write (&arena, queue, start, size);
  gst_cl_net_plan_enqueue (plan, queue, &arena, batch, 1);

  const guint8 *end = gst_cl_queue_fetch (queue, arena.memory, 0, size);

  for (guint i = 0; end && i < plan->outputs->len; i++) {
    const GstClNetView *view = &g_array_index (plan->outputs, GstClNetView, i);
    const gfloat *last = (const gfloat *) (end + size - plan->item_size);
    const gint count = (gint) gst_cl_dims_count (&view->shape);

    for (gint j = 0; j < count; j++)
      g_array_append_vals (outputs, &last[gst_cl_net_view_locate (view, j)], 1);
  }
  gst_cl_array_clear (&arena);
  return !end || *(const gint *) end == 0;
}
