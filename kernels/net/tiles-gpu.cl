/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense convolutions in standard OpenCL C, in tiles that net-gpu.h lists.
 *
 * Each team sums a part of the window for the whole tile. It fetches the next step into registers
 * while it multiplies this one from local memory, where a step is a row of pixels and a row of
 * filters for each channel. The weights have such a row of filters for each channel of the sum. */
#include "convolution-gpu.cl"

#define TEAM GST_CL_NET_TILE_TEAM
#define TEAMS (GROUP / TEAM)
#define OWN_PIXELS (LANES / TEAMS) /* of each vector, that a team finishes */

/* Of any tile. */
#define MAX_PIXEL_VECTORS 2
#define MAX_FILTER_VECTORS 3
#define MAX_INPUT_LOADS 8
#define MAX_WEIGHT_LOADS 6

#define UNROLLED_CHANNELS 4

/* In vectors. The row of pixels has a spare one, so that writing a column meets no bank twice. */
#define PIXEL_ROW(pixels) ((pixels) / LANES + 1)
#define STEP_SIZE(pixels, filters, depth) \
  (LANES * (depth) * (PIXEL_ROW (pixels) + (filters) / LANES))

typedef struct {
  int pixels, filters, down, pixel_vectors, filter_vectors, depth;
} Shape;

typedef Floats Sums[MAX_PIXEL_VECTORS][MAX_FILTER_VECTORS][LANES];

/* A thread's first vector of pixels, and of filters. Local memory serves neighbours at once if they
 * read the same, so they share one or the other. */
INLINE int2
place_in_team (Shape shape)
{
  const uint across = TEAM / shape.down, member = get_local_id (0) % TEAM;

  return (int2) (member / (2 * across) * 2 + member % 2, member / 2 % across);
}

/* The channels of a step from @first. */
INLINE void
multiply_channels (Shape shape, local const Floats *step, int first, Sums sums)
{
  const int across = TEAM / shape.down;
  const int2 own = place_in_team (shape);
  local const Floats *inputs = step + own.x;
  local const Floats *filters = step + LANES * shape.depth * PIXEL_ROW (shape.pixels) + own.y;

#pragma unroll
  for (int i = 0; i < UNROLLED_CHANNELS; i++) {
    const int channel = first + i;
    Floats pixels[MAX_PIXEL_VECTORS];

    FOR (p, shape.pixel_vectors, MAX_PIXEL_VECTORS)
      pixels[p] = inputs[channel * PIXEL_ROW (shape.pixels) + p * shape.down];
    FOR (f, shape.filter_vectors, MAX_FILTER_VECTORS) {
      const Floats row = filters[channel * shape.filters / LANES + f * across];

      FOR (p, shape.pixel_vectors, MAX_PIXEL_VECTORS) {
        sums[p][f][0] = fma (pixels[p].xxxx, row, sums[p][f][0]);
        sums[p][f][1] = fma (pixels[p].yyyy, row, sums[p][f][1]);
        sums[p][f][2] = fma (pixels[p].zzzz, row, sums[p][f][2]);
        sums[p][f][3] = fma (pixels[p].wwww, row, sums[p][f][3]);
      }
    }
  }
}

/* This team's part of the sum. */
INLINE void
sum_part (Shape shape, Task task, Tile tile, const Sum *sum, global const float *weights,
    local Floats *step, Sums sums)
{
  const int member = get_local_id (0) % TEAM, column = member % shape.depth;
  const int rows = TEAM / shape.depth, input_loads = shape.pixels / rows;
  const int row_vectors = shape.filters / LANES, step_weights = LANES * shape.depth * row_vectors;
  const int size = STEP_SIZE (shape.pixels, shape.filters, shape.depth);
  const int stride = padded_filters (task.layer), is_half = task.layer->first.is_half;
  const int part = (sum->count + TEAMS - 1) / TEAMS, start = get_local_id (0) / TEAM * part;
  const int end = min (start + part, sum->count);
  int3 windows[MAX_INPUT_LOADS];
  int4 next = get_summand (sum, start + column);

  weights += task.layer->weights + tile.first_filter;
  FOR (i, input_loads, MAX_INPUT_LOADS)
    windows[i] = find_window (task.layer, tile.first_pixel + member / shape.depth + i * rows);

  for (int done = 0; done < part + shape.depth; done += shape.depth) {
    const int first = start + done;
    const int4 summand = next;
    Floats inputs[MAX_INPUT_LOADS], filters[MAX_WEIGHT_LOADS];

    next = get_summand (sum, first + shape.depth + column);
    FOR (i, input_loads, MAX_INPUT_LOADS)
      inputs[i] = first + column < end && is_in_picture (sum, windows[i], summand)
          ? load_vector (task.item, is_half, windows[i].z + summand.z)
          : 0.0f;
    FOR (i, (step_weights + TEAM - 1) / TEAM, MAX_WEIGHT_LOADS) {
      const int index = member + i * TEAM, channel = LANES * first + index / row_vectors;

      filters[i] = index < step_weights && channel < LANES * end
          ? *(global const Floats *) (weights + channel * stride + index % row_vectors * LANES)
          : 0.0f;
    }

    /* Those of the step before this one. */
    const int channels = done > 0 ? LANES * min (shape.depth, part + shape.depth - done) : 0;

#pragma unroll 1
    for (int channel = 0; channel < channels; channel += UNROLLED_CHANNELS)
      multiply_channels (shape, step, channel, sums);
    barrier (CLK_LOCAL_MEM_FENCE);

    FOR (i, input_loads, MAX_INPUT_LOADS) {
      const int row = LANES * PIXEL_ROW (shape.pixels);
      local float *to =
          (local float *) step + LANES * column * row + member / shape.depth + i * rows;

      to[0] = inputs[i].x;
      to[row] = summand.w > 1 ? inputs[i].y : 0.0f;
      to[2 * row] = summand.w > 2 ? inputs[i].z : 0.0f;
      to[3 * row] = summand.w > 3 ? inputs[i].w : 0.0f;
    }
    FOR (i, (step_weights + TEAM - 1) / TEAM, MAX_WEIGHT_LOADS) {
      if (member + i * TEAM < step_weights)
        step[size - step_weights + member + i * TEAM] = filters[i];
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
}

/* Adds up the parts of four pixels by four filters. Each team gets some of those pixels. */
INLINE void
join_parts (local Floats *parts, const Floats sums[LANES], Floats biases, Floats *totals)
{
#pragma unroll
  for (int i = 0; i < LANES; i++)
    parts[i * GROUP + get_local_id (0)] = sums[i];
  barrier (CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < OWN_PIXELS; i++) {
    local const Floats *own =
        parts + (get_local_id (0) / TEAM * OWN_PIXELS + i) * GROUP + get_local_id (0) % TEAM;

    totals[i] = biases;
#pragma unroll
    for (int team = 0; team < TEAMS; team++)
      totals[i] += own[team * TEAM];
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

INLINE void
convolve_tile (Shape shape, Task task, global const void *plan, global const float *weights,
    local Floats *memory)
{
  const Tile tile = find_tile (task, shape.pixels, shape.filters);
  const Sum sum = describe_sum (task.layer, plan);
  const int team = get_local_id (0) / TEAM;
  Sums sums = { { { 0.0f } } };

  sum_part (shape, task, tile, &sum, weights,
      memory + team * STEP_SIZE (shape.pixels, shape.filters, shape.depth), sums);

  const Epilogue end = describe_epilogue (task.layer);
  const int2 own = place_in_team (shape);
  Column column = { shape.pixel_vectors * OWN_PIXELS };

  FOR (i, column.count, MAX_COLUMN)
    column.pixels[i] = locate_pixel (task.layer,
        tile.first_pixel + LANES * (i / OWN_PIXELS * shape.down + own.x) + team * OWN_PIXELS +
            i % OWN_PIXELS);
  FOR (f, shape.filter_vectors, MAX_FILTER_VECTORS) {
    const int channel = tile.first_filter + LANES * (f * TEAM / shape.down + own.y);
    const Floats biases = *(global const Floats *) (weights + task.layer->biases + channel);
    Floats totals[MAX_COLUMN];

    FOR (p, shape.pixel_vectors, MAX_PIXEL_VECTORS)
      join_parts (memory, sums[p][f], biases, totals + p * OWN_PIXELS);
    finish_column (task, &end, &column, channel, totals);
  }
}

#define TILE(pixels, filters, down, pixel_vectors, filter_vectors, depth) \
  kernel GROUPS_OF (GROUP, 1) void convolve_##pixels##x##filters##x##depth (LAUNCH_PARAMETERS) \
  { \
    local Floats memory[TEAMS * STEP_SIZE (pixels, filters, depth)]; \
\
    convolve_tile ((Shape){ pixels, filters, down, pixel_vectors, filter_vectors, depth }, TASK, \
        plan, weights, memory); \
  }

GST_CL_NET_STANDARD_TILES (TILE)
