/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers of a network that go element by element, for both shapes of its kernel.
 *
 * A layer is some runs of its innermost loop. The including file defines Address, which is where an
 * element lies, and these functions. Each takes the elements of a loop from @start, as many as a
 * vector has and the loop has left. Spare lanes repeat one of those. */
#include "functions.cl"

INLINE Address advance (Address address, int elements);
INLINE Floats load_lanes (Address loop, int stride, int start, int length);
INLINE void store_lanes (Floats lanes, Address loop, int stride, int start, int length);

#define INNER (GST_CL_NET_RANK - 1)

/* Where a run starts in each operand. */
typedef struct {
  Address result, first, second;
} Run;

INLINE int3
strides_of (global const GstClNetLayer *layer, int axis)
{
  return (
      int3) (layer->result.strides[axis], layer->first.strides[axis], layer->second.strides[axis]);
}

INLINE int
count_runs (global const GstClNetLayer *layer)
{
  return layer->dims[0] * layer->dims[1] * layer->dims[2] * layer->dims[3] * layer->dims[4];
}

/* What every run of a layer does. Strides are the result's, and then the operands'. */
typedef struct {
  COPIED int kind, activation, length, depth;
  COPIED float alpha, beta;
  COPIED int3 strides;
  COPIED int2 depth_strides;
} Loop;

INLINE Loop
describe_loop (global const GstClNetLayer *layer)
{
  return (Loop){ layer->kind, layer->activation.kind, layer->dims[INNER], layer->depth,
    layer->activation.alpha, layer->activation.beta, strides_of (layer, INNER),
    (int2) (layer->first.depth_stride, layer->second.depth_stride) };
}

INLINE Floats
merge_parts (const Loop *loop, Floats a, Floats b)
{
  return loop->kind == GST_CL_LAYER_REDUCE_MAX ? (a < b ? b : a) : a + b;
}

/* For a layer with a depth: over every @step of that from @first. */
INLINE Floats
reduce_lanes (const Loop *loop, Run run, int start, int first, int step)
{
  Floats lanes = loop->kind == GST_CL_LAYER_REDUCE_MAX ? -INFINITY : 0.0f;

  if (loop->kind == GST_CL_LAYER_PRODUCT) {
    for (int i = first; i < loop->depth; i += step)
      lanes = fma (load_lanes (advance (run.first, i * loop->depth_strides.x), loop->strides.y,
                       start, loop->length),
          load_lanes (advance (run.second, i * loop->depth_strides.y), loop->strides.z, start,
              loop->length),
          lanes);
    return lanes;
  }
  for (int i = first; i < loop->depth; i += step)
    lanes = merge_parts (loop, lanes,
        load_lanes (
            advance (run.first, i * loop->depth_strides.x), loop->strides.y, start, loop->length));
  return lanes;
}

/* For one without. */
INLINE Floats
combine_lanes (const Loop *loop, Run run, int start)
{
  const Floats first = load_lanes (run.first, loop->strides.y, start, loop->length);

  return loop->kind == GST_CL_LAYER_COPY
      ? first
      : combine (loop->kind, first, load_lanes (run.second, loop->strides.z, start, loop->length));
}

INLINE void
finish_lanes (const Loop *loop, Run run, int start, Floats lanes)
{
  store_lanes (apply (lanes, loop->activation, loop->alpha, loop->beta), run.result,
      loop->strides.x, start, loop->length);
}

/* Of the vectors of a softmax from @first, @step elements apart: their peak, and the sum of their
 * powers below that. */
INLINE float2
measure_softmax (const Loop *loop, Run run, int first, int step)
{
  const int length = loop->length, stride = loop->strides.y;
  Lanes highest = { (Floats) -INFINITY }, sums = { (Floats) 0.0f };
  float peak = -INFINITY, total = 0.0f;

  for (int start = first; start < length; start += step)
    highest.vector = max (highest.vector, load_lanes (run.first, stride, start, length));
#pragma unroll
  for (int i = 0; i < LANES; i++)
    peak = max (peak, highest.lanes[i]);

  for (int start = first; start < length; start += step) {
    const Floats powers = exponential (load_lanes (run.first, stride, start, length) - peak);

    sums.vector += start + LANE_NUMBERS < length ? powers : 0.0f;
  }
#pragma unroll
  for (int i = 0; i < LANES; i++)
    total += sums.lanes[i];
  return (float2) (peak, total);
}

/* @whole is what measure_softmax() gives for all of the run. */
INLINE void
write_softmax (const Loop *loop, Run run, int first, int step, float2 whole)
{
  for (int start = first; start < loop->length; start += step)
    store_lanes (
        exponential (load_lanes (run.first, loop->strides.y, start, loop->length) - whole.x) *
            (1.0f / whole.y),
        run.result, loop->strides.x, start, loop->length);
}
