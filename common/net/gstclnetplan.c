/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes each step to the kernel, and launches it wave by wave. */
#include "gstclnetplan.h"

#include "gstclnetschedule.h"

#define MAX_ARENA (1 << 29) /* floats */
#define MAX_COST 2e12

/* A group's threads split a convolution's sums until the GPU has so many groups for each of its
 * units, while each thread still has so many vectors of input. */
#define GROUPS_FOR_A_UNIT 1
#define LEAST_VECTORS 2

/* A CPU's workers repeat each other's edge rows, and wait for each other after every launch. So
 * when many networks run, each takes fewer, until each core has about so many. */
#define WORKERS_FOR_A_CORE 2

typedef struct {
  gint first, count; /* layers */
  gint groups;
  cl_int16 group_ends; /* on a GPU, of each layer */
} Launch;

typedef struct {
  const GstClNetLayout *layout;
  const GstClNetSchedule *schedule;
} Planner;

static GstClOperand
operand_of (const Planner *self, const GstClNetView *view)
{
  if (view->storage == GST_CL_NO_STORAGE)
    return (GstClOperand){ .offset = -1 };

  const GstClPlace *place = &self->schedule->places[view->storage];

  return (GstClOperand){ (gint) place->offset + (place->ring_rows ? 0 : view->offset),
    gst_cl_net_storage (self->layout, view->storage)->constant != NULL,
    .row_mask = place->ring_rows - 1, .worker_stride = place->ring_rows * view->strides[2] };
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

/* Takes the axis along which a matrix is summed out of its view. */
static gint
take_depth (GstClNetView *view, gint from_end)
{
  const gint axis = view->shape.rank - from_end;

  view->shape.dims[axis] = 1;
  return view->strides[axis];
}

static void
describe_elements (GstClNetLayer *layer, const GstClStep *step, gboolean gpu)
{
  GstClOperand *operands[] = { &layer->result, &layer->first, &layer->second };
  GstClNetView views[] = { step->result, step->inputs[0], step->inputs[1] };
  const gint axis = layer->kind == GST_CL_LAYER_SOFTMAX ? step->op.axis : -1;
  Loop loops[GST_CL_NET_RANK];

  if (layer->kind == GST_CL_LAYER_PRODUCT) {
    layer->depth = views[1].shape.dims[views[1].shape.rank - 1];
    layer->first.depth_stride = take_depth (&views[1], 1);
    layer->second.depth_stride = take_depth (&views[2], 2);
  }
  for (gint i = 1; i < 3; i++)
    views[i] = gst_cl_net_view_broadcast (views[i], views[0].shape);

  gint count = list_loops (loops, views, axis);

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

static gint
count_convolution_groups (const GstClNetLayer *layer, gint group)
{
  const gint pixels = group / (layer->channel_threads * layer->splits) * GST_CL_NET_GPU_SHARE;

  return gst_cl_divide_up (layer->dims[0] * layer->dims[1], pixels) *
      gst_cl_divide_up (layer->dims[2], layer->channel_threads * GST_CL_NET_GPU_LANES);
}

/* Shares the layer among a GPU's threads, and returns its groups. */
static gint
share_out (GstClNetLayer *layer, gint units, gint group)
{
  const gint *dims = layer->dims;
  const gint vectors = gst_cl_divide_up (dims[2], GST_CL_NET_GPU_LANES);
  const gint depth = gst_cl_divide_up (layer->depth, GST_CL_NET_GPU_LANES);
  const gint taps = layer->window.size[0] * layer->window.size[1];

  if (layer->kind == GST_CL_LAYER_CONVOLUTION) {
    layer->channel_threads = layer->splits = 1;
    while (layer->channel_threads < MIN (vectors, GST_CL_NET_GPU_BLOCK / GST_CL_NET_GPU_LANES))
      layer->channel_threads *= 2;
    while (count_convolution_groups (layer, group) < GROUPS_FOR_A_UNIT * units &&
        2 * layer->splits <= MIN (MIN (depth, depth * taps / LEAST_VECTORS), group / 16))
      layer->splits *= 2;
    return count_convolution_groups (layer, group);
  }
  if (layer->kind <= GST_CL_LAYER_MAX_POOL)
    return gst_cl_divide_up (dims[0] * dims[1] * vectors, group);

  const gint rows = dims[0] * dims[1] * dims[2] * dims[3] * dims[4];

  return gst_cl_divide_up (rows *
          (layer->kind == GST_CL_LAYER_SOFTMAX ? 1
                                               : gst_cl_divide_up (dims[5], GST_CL_NET_GPU_SHARE)),
      group);
}

static GstClProgram *
load_program (GstClQueue *queue)
{
  return gst_cl_queue_load (
      queue, gst_cl_queue_is_gpu (queue) ? "net-gpu.cl" : "net-cpu.cl", "-cl-denorms-are-zero");
}

static void
list_layers (GstClNetPlan *plan, const Planner *planner, GstClQueue *queue)
{
  const GArray *turns = planner->schedule->turns;
  const gboolean gpu = gst_cl_queue_is_gpu (queue);
  const gint units = (gint) gst_cl_queue_get_compute_units (queue);
  g_autofree GstClNetLayer *layers = g_new (GstClNetLayer, turns->len);
  Launch *launch = NULL;

  for (guint i = 0; i < turns->len; i++) {
    const GstClTurn *turn = &g_array_index (turns, GstClTurn, i);
    const GstClStep *step = gst_cl_net_step (planner->layout, turn->step);
    const GstClFilterPlace *filter = &plan->weights->filters[step->op.node];

    layers[i] = (GstClNetLayer){ step->op.layer, step->op.activation,
      .result = operand_of (planner, &step->result),
      .first = operand_of (planner, &step->inputs[0]),
      .second = operand_of (planner, &step->inputs[1]), .weights = filter->weights,
      .biases = filter->biases, .feeds_next = turn->feeds_next };
    if (gst_cl_step_is_on_pictures (step))
      describe_pictures (&layers[i], step);
    else
      describe_elements (&layers[i], step, gpu);

    if (!launch || turn->wave != turn[-1].wave || (gpu && launch->count == GST_CL_NET_GPU_LAYERS)) {
      g_array_append_vals (plan->launches, &(Launch){ (gint) i, 0, gpu ? 0 : units }, 1);
      launch = &g_array_index (plan->launches, Launch, plan->launches->len - 1);
    }
    if (gpu)
      launch->groups +=
          share_out (&layers[i], units, gst_cl_program_get_group (load_program (queue)));
    for (gint j = launch->count++; j < GST_CL_NET_GPU_LAYERS; j++)
      launch->group_ends.s[j] = launch->groups;
  }
  gst_cl_array_write (&plan->layers, queue, layers, turns->len * sizeof *layers);
}

static void
upload_constants (GstClNetPlan *plan, const Planner *planner, GstClQueue *queue)
{
  const gsize size = planner->schedule->constants_size * sizeof (gfloat);
  g_autofree gfloat *constants = g_malloc0 (size);

  for (gint i = 0; i < (gint) planner->layout->storages->len; i++) {
    const GstClStorage *storage = gst_cl_net_storage (planner->layout, i);

    if (storage->constant && storage->size > 0)
      memcpy (constants + planner->schedule->places[i].offset,
          g_bytes_get_data (storage->constant, NULL), storage->size * sizeof (gfloat));
  }
  gst_cl_array_write (&plan->constants, queue, constants, size);
}

static gboolean
refuse (GError **error, const gchar *reason)
{
  g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, reason);
  return FALSE;
}

static gboolean
has_these_filters (const GstClNet *net, const GstClNetWeights *weights)
{
  for (guint i = 0; i < net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (net, i);

    if (op->kind == GST_CL_OP_LAYER && op->layer <= GST_CL_LAYER_DEPTHWISE &&
        !gst_cl_dims_equal (
            &weights->filters[op->node].shape, &gst_cl_net_value (net, op->weights)->shape))
      return FALSE;
  }
  return TRUE;
}

static GstClNetView
in_arena (const GstClNetSchedule *schedule, GstClNetView view)
{
  view.offset += (gint) schedule->places[view.storage].offset;
  return view;
}

gboolean
gst_cl_net_plan_init (GstClNetPlan *plan, GstClQueue *queue, const GstClNet *net,
    const GstClNetWeights *weights, GError **error)
{
  const gboolean gpu = gst_cl_queue_is_gpu (queue);
  g_autoptr (GstClNetLayout) layout = gst_cl_net_lay_out (net, gpu);
  g_auto (GstClNetSchedule) schedule = { 0 };
  const Planner planner = { layout, &schedule };
  gdouble cost = 0;

  if (!has_these_filters (net, weights))
    return refuse (error, "its weights depend on the size of the picture");
  for (guint i = 0; layout && i < layout->steps->len; i++)
    cost += gst_cl_step_get_cost (gst_cl_net_step (layout, i));
  if (cost > MAX_COST)
    return refuse (error,
        "it is past the limit of 2e12 multiplications for a picture; lower size, or use a smaller "
        "model");
  if (layout)
    gst_cl_net_schedule_init (
        &schedule, layout, gpu ? 0 : (gint) gst_cl_queue_get_compute_units (queue));
  if (!layout || MAX (schedule.arena_size, schedule.constants_size) > MAX_ARENA)
    return refuse (error,
        "it is past the limit of 1 GiB for a layer, or of 2 GiB for all; lower size, or use a "
        "smaller model");

  plan->weights = weights;
  plan->input = in_arena (&schedule, layout->input);
  plan->outputs = g_array_new (FALSE, FALSE, sizeof (GstClNetView));
  for (guint i = 0; i < layout->outputs->len; i++) {
    const GstClNetView view =
        in_arena (&schedule, g_array_index (layout->outputs, GstClNetView, i));

    g_array_append_val (plan->outputs, view);
  }
  plan->arena_size = schedule.arena_size * sizeof (gfloat);
  plan->launches = g_array_new (FALSE, FALSE, sizeof (Launch));
  list_layers (plan, &planner, queue);
  upload_constants (plan, &planner, queue);
  return TRUE;
}

void
gst_cl_net_plan_clear (GstClNetPlan *plan)
{
  g_clear_pointer (&plan->outputs, g_array_unref);
  g_clear_pointer (&plan->launches, g_array_unref);
  gst_cl_array_clear (&plan->layers);
  gst_cl_array_clear (&plan->constants);
}

void
gst_cl_net_plan_enqueue (
    const GstClNetPlan *plan, GstClQueue *queue, const GstClArray *arena, gint networks)
{
  GstClProgram *program = load_program (queue);
  const gboolean gpu = gst_cl_queue_is_gpu (queue);
  gconstpointer joint = gpu ? plan : NULL;
  const gint sharers = gpu ? 1 : MAX (networks / WORKERS_FOR_A_CORE, 1);

  for (guint i = 0; i < plan->launches->len; i++) {
    const Launch *launch = &g_array_index (plan->launches, Launch, i);

    gst_cl_queue_run (queue, program, "run_layers",
        gst_cl_jointly (
            gst_cl_groups (program, gst_cl_divide_up (launch->groups, sharers), 1), joint),
        GST_CL_ARRAY (arena), GST_CL_ARRAY (&plan->layers), GST_CL_INT (launch->first),
        GST_CL_INT (launch->count), GST_CL_VALUE (launch->group_ends),
        GST_CL_ARRAY (&plan->weights->array), GST_CL_ARRAY (&plan->constants));
  }
}
