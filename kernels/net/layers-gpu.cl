/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every kind of a network's layers on a GPU, plainly. Most dense convolutions, and products, have
 * faster kernels, which are tested against this one.
 *
 * Of a layer that goes element by element, a thread owns four. Where those come from a long sum, or
 * a long softmax, a team shares that and joins its parts in local memory. */
#include "pictures-gpu.cl"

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
    check_range (fabs (lanes), LANES, loop.overflow);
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
    compute_pixels (task, weights, index);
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

/* A product of matrices, in tiles. Its last two dimensions are the rows and the columns. */
#define COLUMNS GST_CL_NET_PRODUCT_COLUMNS
#define PRODUCT_ROWS (GROUP * LANES / COLUMNS)
#define STEP 32 /* of the depth */

#define MAX_LOADS (COLUMNS * STEP / GROUP)

/* One operand of a tile: @count rows or columns. The strides and the room that is left are along
 * those, and then along the depth. */
typedef struct {
  Address start;
  int count;
  int2 strides, room;
} Panel;

/* Neighbouring threads read neighbouring elements. */
INLINE int2
place_in_panel (const Panel *panel, int load)
{
  const uint i = load * GROUP + get_local_id (0);

  return panel->strides.y == 1 ? (int2) (i / STEP, i % STEP)
                               : (int2) (i % panel->count, i / panel->count);
}

#define FOR_LOADS(index) FOR (index, panel->count * STEP / GROUP, MAX_LOADS)

/* The step from @done. Past the ends it repeats the last element, so that no load needs a branch.
 */
INLINE void
fetch_step (const Panel *panel, int done, float *numbers)
{
  int offsets[MAX_LOADS];

  FOR_LOADS (i) {
    const int2 at = min (place_in_panel (panel, i) + (int2) (0, done), panel->room - 1);

    offsets[i] = panel->start.at + at.x * panel->strides.x + at.y * panel->strides.y;
  }
  if (HALVES && panel->start.is_half) {
    FOR_LOADS (i)
      numbers[i] = vload_half (offsets[i], (global const half *) panel->start.base);
  } else {
    FOR_LOADS (i)
      numbers[i] = ((global const float *) panel->start.base)[offsets[i]];
  }
}

/* In local memory, the rows or columns lie side by side. */
INLINE void
store_step (const Panel *panel, int done, const float *numbers, local float *to)
{
  FOR_LOADS (i) {
    const int2 at = place_in_panel (panel, i);

    to[at.y * (panel->count + LANES) + at.x] = done + at.y < panel->room.y ? numbers[i] : 0.0f;
  }
}

kernel
GROUPS_OF (GROUP, 1) void multiply_matrices (LAUNCH_PARAMETERS)
{
  local float firsts[STEP * (PRODUCT_ROWS + LANES)];
  local Floats seconds[STEP * (COLUMNS / LANES + 1)];
  const Task task = TASK;
  const Loop loop = describe_loop (task.layer);
  const int height = task.layer->dims[INNER - 1];
  const uint across = (loop.length + COLUMNS - 1) / COLUMNS;
  const uint down = (height + PRODUCT_ROWS - 1) / PRODUCT_ROWS;
  const int left = task.group % across * COLUMNS, top = task.group / across % down * PRODUCT_ROWS;
  const int row = get_local_id (0) / (COLUMNS / LANES),
            vector = get_local_id (0) % (COLUMNS / LANES);
  const int3 row_strides = strides_of (task.layer, INNER - 1);
  const Run run = find_run (task, plan, task.group / across / down * height + top);
  const Panel rows = { run.first, PRODUCT_ROWS, (int2) (row_strides.y, loop.depth_strides.x),
    (int2) (height - top, loop.depth) };
  const Panel columns = { advance (run.second, left * loop.strides.z), COLUMNS,
    (int2) (loop.strides.z, loop.depth_strides.y), (int2) (loop.length - left, loop.depth) };
  float next_firsts[MAX_LOADS], next_seconds[MAX_LOADS];
  Floats sums = 0.0f;

  fetch_step (&rows, 0, next_firsts);
  fetch_step (&columns, 0, next_seconds);
  for (int done = 0; done < loop.depth; done += STEP) {
    store_step (&rows, done, next_firsts, firsts);
    store_step (&columns, done, next_seconds, (local float *) seconds);
    barrier (CLK_LOCAL_MEM_FENCE);
    fetch_step (&rows, done + STEP, next_firsts);
    fetch_step (&columns, done + STEP, next_seconds);
#pragma unroll
    for (int i = 0; i < STEP; i++)
      sums = fma (firsts[i * (PRODUCT_ROWS + LANES) + row],
          seconds[i * (COLUMNS / LANES + 1) + vector], sums);
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  if (top + row < height && left + vector * LANES < loop.length)
    finish_lanes (
        &loop, (Run){ advance (run.result, row * row_strides.x) }, left + vector * LANES, sums);
}
