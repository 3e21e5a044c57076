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

/* For a @count that is constant only once its function is inlined. No `else` may follow it. */
#define FOR(index, count, most) \
  _Pragma ("unroll") for (int index = 0; index < (most); index++) if (index < (count))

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
check_range (Floats sizes, int count, global int *overflow)
{
  if (any (sizes > GST_CL_NET_HALF_MAX & LANE_NUMBERS < count))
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
  COPIED int activation, height, channels, residual_first, residual_shift;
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
  return (Epilogue){ layer->activation.kind, layer->dims[0], layer->dims[2], layer->residual_first,
    layer->residual_shift, layer->activation.alpha, layer->activation.beta,
    describe_picture (&layer->result), describe_picture (&layer->second) };
}

/* A column is the same four channels of some pixels. Each choice is made once for all of them, so
 * that their loads and their long chains of steps overlap. */
#define MAX_COLUMN 8

typedef struct {
  int count;
  int2 pixels[MAX_COLUMN]; /* the row and the column of each; some may lie below the picture */
} Column;

#define FOR_COLUMN(index) FOR (index, column->count, MAX_COLUMN)

INLINE int
locate_vector (int4 picture, int2 pixel, int channel)
{
  return picture.x + pixel.x * picture.y + pixel.y * picture.z + channel;
}

INLINE void
load_residuals (
    Task task, const Epilogue *end, const Column *column, int channel, int is_half, Floats *added)
{
  FOR_COLUMN (i) {
    const int2 pixel = (int2) (min (column->pixels[i].x, end->height - 1), column->pixels[i].y);

    added[i] = load_vector (
        task.item, is_half, locate_vector (end->residual, pixel >> end->residual_shift, channel));
  }
}

INLINE void
activate_column (const Epilogue *end, const Column *column, Floats *sums)
{
#define CASE(name) \
  case GST_CL_ACTIVATION_##name: \
    FOR_COLUMN (i) \
      sums[i] = activate (sums[i], GST_CL_ACTIVATION_##name, end->alpha, end->beta); \
    break

  switch (end->activation) {
    CASE (RELU);
    CASE (SIGMOID);
    CASE (SILU);
    CASE (CLIP);
    CASE (LEAKY_RELU);
    CASE (HARD_SIGMOID);
    CASE (HARD_SWISH);
  }
}

INLINE void
store_column (
    Task task, const Epilogue *end, const Column *column, int channel, int is_half, Floats *sums)
{
  Floats peak = 0.0f;

  FOR_COLUMN (i) {
    if (column->pixels[i].x < end->height) {
      peak = fmax (peak, fabs (sums[i]));
      store_vector (
          sums[i], task.item, is_half, locate_vector (end->result, column->pixels[i], channel));
    }
  }
  if (is_half)
    check_range (peak, end->channels - channel, task.overflow);
}

/* @sums include the biases. */
INLINE void
finish_column (Task task, const Epilogue *end, const Column *column, int channel, Floats *sums)
{
  Floats added[MAX_COLUMN];

  if (channel >= end->channels)
    return;
  if (HALVES && end->residual.x >= 0 && end->residual.w)
    load_residuals (task, end, column, channel, true, added);
  else if (end->residual.x >= 0)
    load_residuals (task, end, column, channel, false, added);
  else
    FOR_COLUMN (i)
      added[i] = 0.0f;

  if (end->residual_first)
    FOR_COLUMN (i)
      sums[i] += added[i];
  activate_column (end, column, sums);
  if (end->residual.x >= 0 && !end->residual_first)
    FOR_COLUMN (i)
      sums[i] += added[i];

  if (HALVES && end->result.w)
    store_column (task, end, column, channel, true, sums);
  else
    store_column (task, end, column, channel, false, sums);
}

INLINE int
padded_filters (global const GstClNetLayer *layer)
{
  return (layer->dims[2] + GST_CL_NET_FILTER_STEP - 1) & -GST_CL_NET_FILTER_STEP;
}
