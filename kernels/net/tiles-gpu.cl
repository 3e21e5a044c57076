/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense convolutions in standard OpenCL C, in tiles that net-gpu.h lists.
 *
 * Each team sums a part of the window for the whole tile. It fetches the next step into registers
 * while it multiplies this one from local memory, where a step is a row of pixels and a row of
 * filters for each channel. The weights have such a row of filters for each channel of the sum. */
#include "convolution-gpu.cl"

#define TEAM GST_CL_NET_TILE_TEAM
#define TEAMS (GROUP / TEAM)

/* Of any tile. */
#define MAX_PIXEL_VECTORS 2
#define MAX_FILTER_VECTORS 3
#define MAX_INPUT_LOADS 4
#define MAX_WEIGHT_LOADS 3

/* In vectors. The row of pixels has a spare one, so that writing a column meets no bank twice. */
#define PIXEL_ROW(pixels) ((pixels) / LANES + 1)
#define STEP_SIZE(pixels, filters, depth) \
  (LANES * (depth) * (PIXEL_ROW (pixels) + (filters) / LANES))

typedef struct {
  int pixels, filters, down, pixel_vectors, filter_vectors, depth;
} Shape;

typedef Floats Sums[MAX_PIXEL_VECTORS][MAX_FILTER_VECTORS][LANES];

#define FOR(index, count, most) \
  _Pragma ("unroll") for (int index = 0; index < (most); index++) if (index < (count))

INLINE void
multiply_step (Shape shape, local const Floats *step, Sums sums)
{
  const int across = TEAM / shape.down, member = get_local_id (0) % TEAM;
  local const Floats *inputs = step + member / across;
  local const Floats *filters =
      step + LANES * shape.depth * PIXEL_ROW (shape.pixels) + member % across;

#pragma unroll 8
  for (int channel = 0; channel < LANES * shape.depth; channel++) {
    Floats pixels[MAX_PIXEL_VECTORS];

    FOR (p, shape.pixel_vectors, MAX_PIXEL_VECTORS)
    pixels[p] = inputs[channel * PIXEL_ROW (shape.pixels) + p * shape.down];
    FOR (f, shape.filter_vectors, MAX_FILTER_VECTORS)
    {
      const Floats row = filters[channel * shape.filters / LANES + f * across];

      FOR (p, shape.pixel_vectors, MAX_PIXEL_VECTORS)
      {
        sums[p][f][0] = fma (pixels[p].xxxx, row, sums[p][f][0]);
        sums[p][f][1] = fma (pixels[p].yyyy, row, sums[p][f][1]);
        sums[p][f][2] = fma (pixels[p].zzzz, row, sums[p][f][2]);
        sums[p][f][3] = fma (pixels[p].wwww, row, sums[p][f][3]);
      }
    }
  }
}

/* This team's part of the sum. @steps has room for two. */
INLINE void
sum_part (
    Shape shape, Task task, Tile tile, global const float *weights, local Floats *steps, Sums sums)
{
  const int member = get_local_id (0) % TEAM, column = member % shape.depth;
  const int rows = TEAM / shape.depth, input_loads = shape.pixels / rows;
  const int row_vectors = shape.filters / LANES, step_weights = LANES * shape.depth * row_vectors;
  const int size = STEP_SIZE (shape.pixels, shape.filters, shape.depth);
  const Gather gather = describe_gather (task.layer);
  const int stride = padded_filters (task.layer), is_half = task.layer->first.is_half;
  const int part = (gather.count + TEAMS - 1) / TEAMS, start = get_local_id (0) / TEAM * part;
  const int end = min (start + part, gather.count);
  int3 windows[MAX_INPUT_LOADS];

  weights += task.layer->weights + tile.first_filter;
  FOR (i, input_loads, MAX_INPUT_LOADS)
  windows[i] = find_window (task.layer, tile.first_pixel + member / shape.depth + i * rows);

  for (int done = 0, side = 0; done < part + shape.depth; done += shape.depth, side ^= 1) {
    const int first = start + done;
    const int4 vector = find_vector (&gather, first + column, LANES);
    Floats inputs[MAX_INPUT_LOADS], filters[MAX_WEIGHT_LOADS];

    FOR (i, input_loads, MAX_INPUT_LOADS)
    inputs[i] = first + column < end && is_in_picture (&gather, windows[i], vector)
        ? load_vector (task.item, is_half, windows[i].z + vector.z)
        : 0.0f;
    FOR (i, (step_weights + TEAM - 1) / TEAM, MAX_WEIGHT_LOADS)
    {
      const int index = member + i * TEAM, channel = LANES * first + index / row_vectors;

      filters[i] = index < step_weights && channel < LANES * end
          ? *(global const Floats *) (weights + channel * stride + index % row_vectors * LANES)
          : 0.0f;
    }
    if (done > 0)
      multiply_step (shape, steps + (side ^ 1) * size, sums);

    local Floats *step = steps + side * size;

    FOR (i, input_loads, MAX_INPUT_LOADS)
    {
      const int row = LANES * PIXEL_ROW (shape.pixels);
      local float *to =
          (local float *) step + LANES * column * row + member / shape.depth + i * rows;

      to[0] = inputs[i].x;
      to[row] = vector.w > 1 ? inputs[i].y : 0.0f;
      to[2 * row] = vector.w > 2 ? inputs[i].z : 0.0f;
      to[3 * row] = vector.w > 3 ? inputs[i].w : 0.0f;
    }
    FOR (i, (step_weights + TEAM - 1) / TEAM, MAX_WEIGHT_LOADS)
    {
      if (member + i * TEAM < step_weights)
        step[size - step_weights + member + i * TEAM] = filters[i];
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
}

/* Adds up the parts of four pixels by four filters. The teams each finish some of those pixels. */
INLINE void
finish_block (Task task, const Epilogue *end, global const float *biases, local Floats *parts,
    const Floats sums[LANES], int pixel, int channel)
{
#pragma unroll
  for (int i = 0; i < LANES; i++)
    parts[i * GROUP + get_local_id (0)] = sums[i];
  barrier (CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int i = get_local_id (0) / TEAM; i < LANES && channel < end->channels; i += TEAMS) {
    const int2 at = locate_pixel (task.layer, pixel + i);
    Floats total = *(global const Floats *) (biases + channel);

#pragma unroll
    for (int team = 0; team < TEAMS; team++)
      total += parts[i * GROUP + team * TEAM + get_local_id (0) % TEAM];
    if (at.x < task.layer->dims[0])
      finish (task, end, total, at.x, at.y, channel);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

INLINE void
convolve_tile (Shape shape, Task task, global const float *weights, local Floats *memory)
{
  const Tile tile = find_tile (task, shape.pixels, shape.filters);
  const int across = TEAM / shape.down, member = get_local_id (0) % TEAM;
  Sums sums = { { { 0.0f } } };

  sum_part (shape, task, tile, weights,
      memory + get_local_id (0) / TEAM * 2 * STEP_SIZE (shape.pixels, shape.filters, shape.depth),
      sums);

  const Epilogue end = describe_epilogue (task.layer);

  FOR (p, shape.pixel_vectors, MAX_PIXEL_VECTORS)
  FOR (f, shape.filter_vectors, MAX_FILTER_VECTORS)
  finish_block (task, &end, weights + task.layer->biases, memory, sums[p][f],
      tile.first_pixel + LANES * (p * shape.down + member / across),
      tile.first_filter + LANES * (f * across + member % across));
}

#define TILE(pixels, filters, down, pixel_vectors, filter_vectors, depth) \
  kernel GROUPS_OF (GROUP, 1) void convolve_##pixels##x##filters (LAUNCH_PARAMETERS) \
  { \
    local Floats memory[TEAMS * 2 * STEP_SIZE (pixels, filters, depth)]; \
\
    convolve_tile ((Shape){ pixels, filters, down, pixel_vectors, filter_vectors, depth }, TASK, \
        weights, memory); \
  }

GST_CL_NET_STANDARD_TILES (TILE)
