/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every kind of a network's layers on a GPU, plainly. Most dense convolutions have faster kernels,
 * which are tested against this one.
 *
 * A thread owns four channels of a pixel, or four elements. Where those come from a long sum, or a
 * long softmax, a team shares that and joins its parts in local memory. The weights of a filter are
 * a row of all filters for each tap and input channel, which are padded to whole vectors. */
#include "launch-gpu.cl"

typedef struct {
  global uchar *COPIED base;
  global int *COPIED overflow;
  COPIED int at, is_half;
} Address;

#include "elements.cl"

INLINE Address
advance (Address address, int elements)
{
  return (Address){ address.base, address.overflow, address.at + elements, address.is_half };
}

INLINE bool
is_whole_vector (Address loop, int stride, int start, int length)
{
  return stride == 1 && start + LANES <= length && (loop.at + start) % LANES == 0;
}

INLINE float
load_number (Address loop, int index)
{
  return HALVES && loop.is_half ? vload_half (loop.at + index, (global const half *) loop.base)
                                : ((global const float *) loop.base)[loop.at + index];
}

INLINE Floats
load_lanes (Address loop, int stride, int start, int length)
{
  if (is_whole_vector (loop, stride, start, length))
    return load_vector (loop.base, loop.is_half, loop.at + start);
  if (stride == 0)
    return load_number (loop, 0);

  const Ints at = min (start + LANE_NUMBERS, (Ints) (length - 1)) * stride;

  return (Floats) (load_number (loop, at.x), load_number (loop, at.y), load_number (loop, at.z),
      load_number (loop, at.w));
}

INLINE void
store_lanes (Floats lanes, Address loop, int stride, int start, int length)
{
  const Lanes apart = { lanes };

  if (HALVES && loop.is_half)
    check_range (lanes, LANES, loop.overflow);
  if (is_whole_vector (loop, stride, start, length)) {
    store_vector (lanes, loop.base, loop.is_half, loop.at + start);
    return;
  }
#pragma unroll
  for (int i = 0; i < LANES; i++) {
    const int at = loop.at + (start + i) * stride;

    if (start + i < length && HALVES && loop.is_half)
      vstore_half (apart.lanes[i], at, (global half *) loop.base);
    else if (start + i < length)
      ((global float *) loop.base)[at] = apart.lanes[i];
  }
}

INLINE Floats
load_pixel (Task task, int y, int x, int channel)
{
  global const GstClOperand *input = &task.layer->first;

  return load_vector (task.item, input->is_half, offset_of (input, y, x) + channel);
}

/* Four filters on all channels of one pixel. */
INLINE Floats
add_channels (Task task, Floats sums, int y, int x, global const float *weights, int stride)
{
  const int depth = task.layer->depth;

  for (int channel = 0; channel < depth; channel += LANES, weights += LANES * stride) {
    const Floats input = channel + LANE_NUMBERS < depth ? load_pixel (task, y, x, channel) : 0.0f;

    sums = fma (input.xxxx, *(global const Floats *) weights, sums);
    sums = fma (input.yyyy, *(global const Floats *) (weights + stride), sums);
    sums = fma (input.zzzz, *(global const Floats *) (weights + 2 * stride), sums);
    sums = fma (input.wwww, *(global const Floats *) (weights + 3 * stride), sums);
  }
  return sums;
}

/* With @kind and @side constant, the loads of a square window are all under way at once. */
INLINE Floats
slide (Task task, global const float *weights, int y, int x, int channel, int kind, int side)
{
  global const GstClNetLayer *layer = task.layer;
  const GstClWindow window = layer->window;
  const int2 size = side ? (int2) side : (int2) (window.size[0], window.size[1]);
  const int top = y * window.stride[0] - window.padding[0];
  const int left = x * window.stride[1] - window.padding[1];
  const int stride = padded_filters (layer);
  const int rows = kind == GST_CL_LAYER_CONVOLUTION ? (layer->depth + LANES - 1) & -LANES : 1;
  Floats result = kind == GST_CL_LAYER_MAX_POOL
      ? -INFINITY
      : *(global const Floats *) (weights + layer->biases + channel);

  weights += layer->weights + channel;
  for (int dy = 0; dy < size.x; dy++) {
#pragma unroll 5
    for (int dx = 0; dx < size.y; dx++) {
      const int2 wanted = (int2) (top + dy * window.dilation[0], left + dx * window.dilation[1]);
      const int2 at =
          clamp (wanted, (int2) 0, (int2) (layer->input_height - 1, layer->input_width - 1));
      const bool inside = at.x == wanted.x && at.y == wanted.y;
      global const float *tap = weights + (dy * size.y + dx) * rows * stride;
      const Floats value =
          kind == GST_CL_LAYER_CONVOLUTION ? 0.0f : load_pixel (task, at.x, at.y, channel);

      if (kind == GST_CL_LAYER_MAX_POOL)
        result = inside ? fmax (result, value) : result;
      else if (kind == GST_CL_LAYER_DEPTHWISE)
        result = fma (inside ? value : 0.0f, *(global const Floats *) tap, result);
      else if (inside)
        result = add_channels (task, result, at.x, at.y, tap, stride);
    }
  }
  return result;
}

INLINE Floats
resample (Task task, int y, int x, int channel)
{
  int2 rows, columns;
  const float down = find_taps (task.layer, 0, y, &rows);
  const float across = find_taps (task.layer, 1, x, &columns);
  const Floats nearest = load_pixel (task, rows.x, columns.x, channel);

  if (task.layer->kind == GST_CL_LAYER_NEAREST)
    return nearest;
  return blend (blend (nearest, load_pixel (task, rows.x, columns.y, channel), across),
      blend (load_pixel (task, rows.y, columns.x, channel),
          load_pixel (task, rows.y, columns.y, channel), across),
      down);
}

INLINE void
compute_pixel (Task task, global const float *weights, uint index)
{
  global const GstClNetLayer *layer = task.layer;
  const uint pixel = divide (index, layer->by_dims[INNER]), y = divide (pixel, layer->by_dims[1]);
  const int x = pixel - y * layer->dims[1];
  const int channel = (index - pixel * ((layer->dims[2] + LANES - 1) / LANES)) * LANES;
  const int kind = layer->kind;
  const int side = layer->window.size[0] == layer->window.size[1] ? layer->window.size[0] : 0;
  Floats result;

  if (y >= layer->dims[0])
    return;
  if (kind == GST_CL_LAYER_CONVOLUTION)
    result = slide (task, weights, y, x, channel, GST_CL_LAYER_CONVOLUTION, 0);
  else if (kind == GST_CL_LAYER_DEPTHWISE && side == 3)
    result = slide (task, weights, y, x, channel, GST_CL_LAYER_DEPTHWISE, 3);
  else if (kind == GST_CL_LAYER_DEPTHWISE)
    result = slide (task, weights, y, x, channel, GST_CL_LAYER_DEPTHWISE, 0);
  else if (kind == GST_CL_LAYER_MAX_POOL && side == 2)
    result = slide (task, weights, y, x, channel, GST_CL_LAYER_MAX_POOL, 2);
  else if (kind == GST_CL_LAYER_MAX_POOL)
    result = slide (task, weights, y, x, channel, GST_CL_LAYER_MAX_POOL, 0);
  else
    result = resample (task, y, x, channel);

  const Epilogue end = describe_epilogue (layer);

  finish (task, &end, result, y, x, channel);
}

INLINE Address
address_of (Task task, global const void *plan, global const GstClOperand *operand, int at)
{
  return (Address){ operand->is_constant ? (global uchar *) plan : task.item, task.overflow,
    operand->offset + at, operand->is_half };
}

INLINE Run
find_run (Task task, global const void *plan, uint index)
{
  global const GstClNetLayer *layer = task.layer;
  int3 at = 0;

  for (int axis = INNER - 1; axis >= 0 && index > 0; axis--) {
    const uint outer = divide (index, layer->by_dims[axis]);

    at += (int) (index - outer * layer->dims[axis]) * strides_of (layer, axis);
    index = outer;
  }
  return (Run){ address_of (task, plan, &layer->result, at.x),
    address_of (task, plan, &layer->first, at.y), address_of (task, plan, &layer->second, at.z) };
}

/* @parts are those of the team, each from measure_softmax(). */
INLINE float2
join_softmax (local const Floats *parts, int team)
{
  float peak = -INFINITY, total = 0.0f;

  for (int i = 0; i < team; i++)
    peak = max (peak, parts[i].x);
  for (int i = 0; i < team; i++)
    total += parts[i].y * exponential (parts[i].x - peak).x;
  return (float2) (peak, total);
}

kernel
GROUPS_OF (GROUP, 1) void run_layers (LAUNCH_PARAMETERS)
{
  local Floats parts[GROUP];
  const Task task = TASK;
  const Loop loop = describe_loop (task.layer);
  const bool softmax = loop.kind == GST_CL_LAYER_SOFTMAX;
  const uint thread = get_local_id (0), team = task.layer->team;
  const uint team_bits = 31 - clz (team), teams = GROUP >> team_bits;

  /* Neighbouring threads read neighbouring elements: those of one softmax, or of several sums. */
  const uint member = softmax ? thread & (team - 1) : (thread << team_bits) / GROUP;
  const uint index = task.group * teams + (softmax ? thread >> team_bits : thread & (teams - 1));
  const uint number = divide (index, task.layer->by_dims[INNER]);
  const int start =
      softmax ? member * LANES : (index - number * ((loop.length + LANES - 1) / LANES)) * LANES;
  const bool has_run = !GST_CL_LAYER_IS_ON_PICTURES (loop.kind) && number < count_runs (task.layer);
  const Run run = find_run (task, plan, has_run ? number : 0);
  Floats lanes = 0.0f;

  if (GST_CL_LAYER_IS_ON_PICTURES (loop.kind))
    compute_pixel (task, weights, index);
  else if (has_run && softmax)
    lanes.lo = measure_softmax (&loop, run, start, team * LANES);
  else if (has_run && GST_CL_LAYER_HAS_DEPTH (loop.kind))
    lanes = reduce_lanes (&loop, run, start, member, team);
  else if (has_run)
    lanes = combine_lanes (&loop, run, start);
  parts[thread] = lanes;
  barrier (CLK_LOCAL_MEM_FENCE);

  if (has_run && softmax) {
    write_softmax (&loop, run, start, team * LANES, join_softmax (parts + thread - member, team));
  } else if (has_run && member == 0) {
    for (int i = 1; i < team; i++)
      lanes = merge_parts (&loop, lanes, parts[thread + i * teams]);
    finish_lanes (&loop, run, start, lanes);
  }
}
