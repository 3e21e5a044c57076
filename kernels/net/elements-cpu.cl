/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A worker's part of a layer that goes element by element, on a CPU: some runs of its innermost
 * loop, or a span of the only one. */
#include "tile-cpu.cl"

typedef global float *Address;

#include "elements.cl"

INLINE Address
advance (Address address, int elements)
{
  return address + elements;
}

INLINE Floats
load_lanes (Address loop, int stride, int start, int length)
{
  Lanes picked;

  if (stride == 0)
    return *loop;
  if (stride == 1 && start + LANES <= length)
    return vload16 (0, loop + start);
#pragma unroll
  for (int i = 0; i < LANES; i++)
    picked.lanes[i] = loop[min (start + i, length - 1) * stride];
  return picked.vector;
}

INLINE void
store_lanes (Floats lanes, Address loop, int stride, int start, int length)
{
  const Lanes apart = { lanes };

  if (stride == 1 && start + LANES <= length) {
    vstore16 (lanes, 0, loop + start);
    return;
  }
  for (int i = 0; i < min (length - start, LANES); i++)
    loop[(start + i) * stride] = apart.lanes[i];
}

/* The whole vectors of a span, for operands whose elements lie side by side or are all one. Returns
 * where they end. */
INLINE int
combine_vectors (const Loop *loop, Run run, int2 span, int kind)
{
  const Floats first = *run.first, second = kind == GST_CL_LAYER_COPY ? 0.0f : *run.second;
  int at = span.x;

  for (; at + LANES <= span.y; at += LANES) {
    Floats value = loop->strides.y ? vload16 (0, run.first + at) : first;

    if (kind != GST_CL_LAYER_COPY)
      value = combine (kind, value, loop->strides.z ? vload16 (0, run.second + at) : second);
    if (loop->activation)
      value = activate (value, loop->activation, loop->alpha, loop->beta);
    vstore16 (value, 0, run.result + at);
  }
  return at;
}

/* The last vector overlaps the one before it, so as to be whole. */
INLINE void
compute_span (const Loop *loop, Run run, int2 span, bool plain)
{
  int next = span.x;

  if (!plain && loop->strides.x == 1 && (uint) (loop->strides.y | loop->strides.z) <= 1 &&
      GST_CL_ACTIVATION_SUITS_PICTURES (loop->activation)) {
    if (loop->kind == GST_CL_LAYER_COPY)
      next = combine_vectors (loop, run, span, GST_CL_LAYER_COPY);
    else if (loop->kind == GST_CL_LAYER_ADD)
      next = combine_vectors (loop, run, span, GST_CL_LAYER_ADD);
    else if (loop->kind == GST_CL_LAYER_MULTIPLY)
      next = combine_vectors (loop, run, span, GST_CL_LAYER_MULTIPLY);
  }
  for (; next < span.y; next += LANES) {
    const int start = max (min (next, span.y - LANES), span.x);

    finish_lanes (loop, run, start,
        GST_CL_LAYER_HAS_DEPTH (loop->kind) ? reduce_lanes (loop, run, start, 0, 1)
                                            : combine_lanes (loop, run, start));
  }
}

INLINE Run
find_run (global const GstClNetLayer *layer, uint index, global float *arena, global float *plan)
{
  int3 at = (int3) (layer->result.offset, layer->first.offset, layer->second.offset);

  for (int axis = INNER - 1; axis >= 0 && index > 0; axis--) {
    const uint length = layer->dims[axis], outer = index / length;

    at += (int) (index - outer * length) * strides_of (layer, axis);
    index = outer;
  }
  return (Run){ arena + at.x, (layer->first.is_constant ? plan : arena) + at.y,
    (layer->second.is_constant ? plan : arena) + at.z };
}

/* TILE_ROWS runs of a product, which share their second operand. The last tile overlaps the one
 * before it. */
OUTLINE void
multiply_runs (global const GstClNetLayer *layer, Run run)
{
  const int length = layer->dims[INNER], depth = layer->depth;
  const long first_step = layer->first.depth_stride, second_step = layer->second.depth_stride;
  const long row_step = layer->first.strides[INNER - 1];
  const long result_step = layer->result.strides[INNER - 1];

  for (int next = 0; next < length; next += TILE_COLUMNS) {
    const int start = min (next, length - TILE_COLUMNS);
    Tile sums;

    FOR_TILE (row, column, TILE_ROWS, TILE_REGISTERS)
      sums[row][column] = 0.0f;
    for (long i = 0; i < depth; i++)
      ADD_TERMS (sums, TILE_ROWS, TILE_REGISTERS, run.first + i * first_step, row_step,
          run.second + start + i * second_step, REGISTER_LANES);
    FOR_TILE (row, column, TILE_ROWS, TILE_REGISTERS)
      store_register (
          sums[row][column], run.result + row * result_step + start + column * REGISTER_LANES);
  }
}

OUTLINE void
run_elements (global const GstClNetLayer *layer, global float *arena, global float *plan,
    int worker, int workers)
{
  const Loop loop = describe_loop (layer);
  const int runs = count_runs (layer), in_a_row = layer->dims[INNER - 1];
  const int3 steps = strides_of (layer, INNER - 1);
  const bool plain = layer->method == GST_CL_METHOD_PLAIN;
  const bool softmax = loop.kind == GST_CL_LAYER_SOFTMAX;
  const bool has_tiles = !plain && loop.kind == GST_CL_LAYER_PRODUCT && !loop.activation &&
      loop.length >= TILE_COLUMNS && steps.z == 0 && all (loop.strides == (int3) (1, 0, 1));
  /* Workers share the loops, unless there is just one. */
  const bool alone = runs == 1 && !softmax;
  const int2 own = alone ? (int2) (0, 1) : part_of (runs, worker, workers);
  const int2 span = alone
      ? min (part_of ((loop.length + LANES - 1) / LANES, worker, workers) * LANES,
            (int2) loop.length)
      : (int2) (0, loop.length);

  for (int index = own.x; index < own.y;) {
    const int end = min (index - index % in_a_row + in_a_row, own.y);

    for (Run run = find_run (layer, index, arena, plan); index < end;) {
      const int count = has_tiles && end - index >= TILE_ROWS ? TILE_ROWS : 1;

      if (count > 1)
        multiply_runs (layer, run);
      else if (softmax)
        write_softmax (&loop, run, 0, LANES, measure_softmax (&loop, run, 0, LANES));
      else
        compute_span (&loop, run, span, plain);
      run = (Run){ run.result + count * steps.x, run.first + count * steps.y,
        run.second + count * steps.z };
      index += count;
    }
  }
}
