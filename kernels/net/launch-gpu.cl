/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all of a GPU's kernels for networks share: finding a group's layer, and vectors of four
 * channels in either precision. net-gpu.h describes a launch.
 *
 * Option: HALVES is 1 if some operands are 16-bit floats. */
#include "net-gpu.h"

#define LANES 4
#define LANE_NUMBERS ((int4) (0, 1, 2, 3))

typedef float4 Floats;
typedef int4 Ints;

#include "functions.cl"

#define LAUNCH_PARAMETERS \
  global uchar *arena, global const GstClNetLayer *restrict plan, \
      global const float *restrict weights, int first_layer, int item_size, int8 group_ends

/* A group's part of a launch. */
typedef struct {
  global const GstClNetLayer *COPIED layer;
  global uchar *COPIED item;
  global int *COPIED overflow;
  COPIED uint group; /* among those of the layer */
} Task;

INLINE Task
find_task (global uchar *arena, global const GstClNetLayer *layers, int item_size, int8 group_ends)
{
  const int8 past = group_ends <= (int) get_group_id (0), starts = past & group_ends;
  const int4 past4 = past.lo + past.hi, starts4 = max (starts.lo, starts.hi);

  return (Task){ layers - (past4.x + past4.y + past4.z + past4.w),
    arena + GST_CL_NET_HEADER + get_group_id (1) * (size_t) item_size, (global int *) arena,
    get_group_id (0) - max (max (starts4.x, starts4.y), max (starts4.z, starts4.w)) };
}

#define TASK find_task (arena, plan + first_layer, item_size, group_ends)

INLINE uint
divide (uint number, GstClDivisor divisor)
{
  return mul_hi (2 * number, divisor.factor) >> divisor.shift;
}

/* @at is a multiple of four. */
INLINE Floats
load_vector (global const uchar *base, int is_half, int at)
{
  if (!HALVES || !is_half)
    return *(global const Floats *) ((global const float *) base + at);

  const uint2 halves = *(global const uint2 *) ((global const ushort *) base + at);

  return vload_half4 (0, (const half *) &halves);
}

/* Only the first @count lanes matter. */
INLINE void
check_range (Floats lanes, int count, global int *overflow)
{
  const Floats sizes = fabs (lanes);

  if (fmax (fmax (sizes.x, sizes.y), fmax (sizes.z, sizes.w)) > GST_CL_NET_HALF_MAX &&
      any (sizes > GST_CL_NET_HALF_MAX & LANE_NUMBERS < count))
    *overflow = 1;
}

INLINE void
store_vector (Floats lanes, global uchar *base, int is_half, int at)
{
  uint2 halves;

  if (!HALVES || !is_half) {
    *(global Floats *) ((global float *) base + at) = lanes;
    return;
  }
  vstore_half4 (lanes, 0, (half *) &halves);
  *(global uint2 *) ((global ushort *) base + at) = halves;
}

INLINE int
offset_of (global const GstClOperand *picture, int y, int x)
{
  return picture->offset + y * picture->strides[0] + x * picture->strides[1];
}

/* What becomes of the sums of a layer on pictures. A kernel reads it once, for all its pixels. */
typedef struct {
  COPIED int activation, channels, residual_first;
  COPIED float alpha, beta;
  COPIED int4 result, residual; /* the offset, the two strides, and whether it is of halves */
} Epilogue;

INLINE int4
describe_picture (global const GstClOperand *picture)
{
  return (int4) (picture->offset, picture->strides[0], picture->strides[1], picture->is_half);
}

INLINE Epilogue
describe_epilogue (global const GstClNetLayer *layer)
{
  return (Epilogue){ layer->activation.kind, layer->dims[2], layer->residual_first,
    layer->activation.alpha, layer->activation.beta, describe_picture (&layer->result),
    describe_picture (&layer->second) };
}

/* @sums include the biases. */
INLINE void
finish (Task task, const Epilogue *end, Floats sums, int y, int x, int channel)
{
  const int4 result = end->result, residual = end->residual;
  const Floats added = residual.x < 0
      ? 0.0f
      : load_vector (task.item, residual.w, residual.x + y * residual.y + x * residual.z + channel);

  sums =
      activate (end->residual_first ? sums + added : sums, end->activation, end->alpha, end->beta);
  sums = end->residual_first ? sums : sums + added;
  if (HALVES && result.w)
    check_range (sums, end->channels - channel, task.overflow);
  store_vector (sums, task.item, result.w, result.x + y * result.y + x * result.z + channel);
}

INLINE int
padded_filters (global const GstClNetLayer *layer)
{
  return (layer->dims[2] + GST_CL_NET_FILTER_STEP - 1) & -GST_CL_NET_FILTER_STEP;
}
