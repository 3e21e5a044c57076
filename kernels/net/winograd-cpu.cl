/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense 3x3 convolutions on a CPU, by Winograd's minimal filtering (Lavin and Gray, 2016).
 *
 * A cell of 4x4 results comes from a patch of the input. For a block of cells, the patches are
 * transformed along both axes. At each point, the convolution is then one product of matrices:
 * cells by channels, times channels by filters. The sums are transformed back to results.
 *
 * The weights are transformed anew for each block, just before their use. Stored so, they would be
 * four times as large, and would have to come from memory.
 *
 * A 6x6 window with a stride of 2 is a 3x3 window on pixels that each hold 2x2 of the input's. That
 * is YOLO's Focus. */
#include "tile-cpu.cl"
#include "transforms-cpu.cl"

#define CELL GST_CL_NET_WINOGRAD_CELL
#define FOCUS_DEPTH 12

/* A block has at most so many channels and cells, which keeps it near the size of a core's cache.
 */
#define MOST_CHANNELS 64
#define MOST_CELLS 60
#define MOST_STRIDED_CELLS 30

/* Each point has a matrix. They lie a cache line further apart than they must, and so fall into
 * different sets of the cache. */
#define SKEW 16
#define WEIGHT_STEP (MOST_CHANNELS * TILE_COLUMNS + SKEW)
#define SUM_STEP(strided) (((strided) ? MOST_STRIDED_CELLS : MOST_CELLS) * TILE_COLUMNS | SKEW)

/* The floats of a block's matrices that have so many @columns. A strided one has the most. A tile
 * may read, and ignore, some rows past the last. */
#define BLOCK_ROOM(columns) \
  (STRIDED_POINTS * STRIDED_POINTS * (MOST_STRIDED_CELLS * (columns) + SKEW) + \
      TILE_ROWS * (columns))

typedef struct {
  bool strided, focus;
  int first, count; /* cells */
  int channel, depth; /* the first, and their count */
  int cell_step, point_step; /* among the transformed inputs */
} Block;

/* Of the 12 numbers in two pixels of two rows, a register from @channel. */
INLINE Register
load_focus (global const float *above, global const float *below, int channel)
{
  const float16 all = (float16) (vload4 (0, above), vload2 (2, above), vload2 (0, below),
      vload4 (0, below + 2), (float4) 0.0f);

#if REGISTER_LANES == 16
  return all;
#else
  return channel ? all.hi : all.lo;
#endif
}

/* Only a patch @at_edge has pixels outside the input. */
INLINE void
transform_patch (const Share *share, const Block *block, int top, int left, float *to, bool strided,
    bool focus, bool at_edge)
{
  const int points = count_points (strided), scale = focus ? 2 : 1;
  const Picture input = share->input;
  const long step = input.step * scale, point_step = block->point_step;
  const uint height = share->layer->input_height, width = share->layer->input_width;
  const int depth = block->depth, first = block->channel;

  for (int channel = 0; channel < depth; channel += REGISTER_LANES) {
    Line columns[STRIDED_POINTS], line;

    NO_UNROLL
    for (int i = 0; i < points; i++) {
      const int y = top + i * scale;
      global const float *row = pixel_of (&input, y, left), *below = pixel_of (&input, y + 1, left);

      FOR_POINTS (j, points) {
        if (at_edge && ((uint) y >= height || (uint) (left + j * scale) >= width))
          line[j] = 0.0f;
        else if (focus)
          line[j] = load_focus (row + j * step, below + j * step, channel);
        else
          line[j] = load_register (row + first + channel + j * step);
      }
      transform_inputs (line, strided);
      FOR_POINTS (j, points)
        columns[j][i] = line[j];
    }
    NO_UNROLL
    for (int j = 0; j < points; j++) {
      FOR_POINTS (i, points)
        line[i] = columns[j][i];
      transform_inputs (line, strided);
      FOR_POINTS (i, points)
        store_register (line[i], to + (i * points + j) * point_step + channel);
    }
  }
}

INLINE void
transform_patches (const Share *share, const Block *block, float *to, bool strided, bool focus)
{
  global const GstClNetLayer *layer = share->layer;
  global const GstClWindow *window = &layer->window;
  const int across = layer->cells_across, extent = (CELL - 1) * window->stride[0] + window->size[0];
  int y = block->first / across, x = block->first % across;

  for (int i = 0; i < block->count; i++, to += block->cell_step) {
    const int top = start_of (window, 0, y * CELL), left = start_of (window, 1, x * CELL);

    if (min (top, left) < 0 || top + extent > layer->input_height ||
        left + extent > layer->input_width)
      transform_patch (share, block, top, left, to, strided, focus, true);
    else
      transform_patch (share, block, top, left, to, strided, focus, false);
    if (++x == across)
      x = 0, y++;
  }
}

/* To a matrix of cells by channels for each point. */
OUTLINE void
transform_input (const Share *share, const Block *block, float *to)
{
  if (block->focus)
    transform_patches (share, block, to, false, true);
  else if (block->strided)
    transform_patches (share, block, to, true, false);
  else
    transform_patches (share, block, to, false, false);
}

/* The steps among a tile's weights. */
typedef struct {
  long down, across, to_register;
} Steps;

INLINE void
transform_channels (
    global const float *from, Steps steps, int count, int row, bool strided, float *to)
{
  NO_UNROLL
  for (int channel = 0; channel < count; channel++, from += LANES, to += TILE_COLUMNS) {
    UNROLL
    for (int column = 0; column < TILE_REGISTERS; column++) {
      Register taps[3];

      UNROLL
      for (int j = 0; j < 3; j++) {
        global const float *top = from + column * steps.to_register + j * steps.across;

        taps[j] = transform_weights (load_register (top), load_register (top + steps.down),
            load_register (top + 2 * steps.down), row, strided);
      }
      FOR_POINTS (j, POINTS)
        store_register (transform_weights (taps[0], taps[1], taps[2], j, strided),
            to + j * WEIGHT_STEP + column * REGISTER_LANES);
    }
  }
}

/* A tile's filters from @first, to a matrix of channels by filters for each point in @row. */
OUTLINE void
transform_filters (
    const Share *share, const Block *block, int first, int registers, int row, float *to)
{
  /* The channels of a Focus lie in two rows of its window. */
  const int scale = block->focus ? 2 : 1, length = block->depth / scale;
  const int depth = share->layer->depth * scale, count = 3 * 3 * scale * depth;
  const Steps steps = { 3 * scale * depth * LANES, depth * LANES,
    registers > 1 ? locate_filter (REGISTER_LANES, count) : 0 };
  global const float *from = share->weights + locate_filter (first, count) + block->channel * LANES;

  for (int run = 0; run < scale; run++, from += 3 * steps.across, to += length * TILE_COLUMNS) {
    FOR_POINTS (i, POINTS) {
      if (i == row && block->strided)
        transform_channels (from, steps, length, i, true, to);
      else if (i == row)
        transform_channels (from, steps, length, i, false, to);
    }
  }
}

/* So many @tiles from cell @first. Returns the cell after them. */
INLINE int
multiply_tiles (int tiles, int rows, int registers, const Block *block, int first,
    const float *inputs, const float *weights, float *to)
{
  const long cell_step = block->cell_step, depth = block->depth;

  inputs += first * cell_step;
  to += first * TILE_COLUMNS;
  for (int i = 0; i < tiles; i++, inputs += rows * cell_step, to += rows * TILE_COLUMNS) {
    Tile sums;

    FOR_TILE (row, column, rows, registers)
      sums[row][column] = 0.0f;
    for (long k = 0; k < depth; k++)
      ADD_TERMS (
          sums, rows, registers, inputs + k, cell_step, weights + k * TILE_COLUMNS, REGISTER_LANES);
    FOR_TILE (row, column, rows, registers)
      store_register (sums[row][column], to + row * TILE_COLUMNS + column * REGISTER_LANES);
  }
  return first + tiles * rows;
}

/* The product at one point. Tiles of 6, 5 and 4 rows cover the cells with as few spare rows as can
 * be. */
OUTLINE void
multiply_point (
    const Block *block, int registers, const float *inputs, const float *weights, float *sums)
{
  const int tiles = (block->count + TILE_ROWS - 1) / TILE_ROWS;
  const int spare = min (tiles * TILE_ROWS - block->count, 2 * tiles);
  const int fours = max (spare - tiles, 0), fives = spare - 2 * fours;

  if (registers == 1) {
    multiply_tiles (tiles, 6, 1, block, 0, inputs, weights, sums);
    return;
  }

  int done = multiply_tiles (tiles - fives - fours, 6, 2, block, 0, inputs, weights, sums);

  done = multiply_tiles (fives, 5, 2, block, done, inputs, weights, sums);
  multiply_tiles (fours, 4, 2, block, done, inputs, weights, sums);
}

/* Stores the @size of a cell that lies in the picture, added to the @biases. Without those, it is
 * added to what is there. */
INLINE void
transform_cell (const float *sums, global const float *biases, const Picture *result,
    global float *to, int2 size, bool strided)
{
  const int points = count_points (strided);
  const long step = result->step;
  Line rows[CELL], line;

  NO_UNROLL
  for (int j = 0; j < points; j++) {
    FOR_POINTS (i, points)
      line[i] = load_register (sums + (i * points + j) * SUM_STEP (strided));
    transform_sums (line, strided);
    FOR_POINTS (i, CELL)
      rows[i][j] = line[i];
  }
  NO_UNROLL
  for (int i = 0; i < size.y; i++, to += result->row_step) {
    FOR_POINTS (j, points)
      line[j] = rows[i][j];
    transform_sums (line, strided);
    FOR_POINTS (j, CELL) {
      /* The next cell's results are seldom in the cache. */
      PREFETCH (to + (j + CELL) * step);
      if (j < size.x)
        store_register (line[j] + load_register (biases ? biases : to + j * step), to + j * step);
    }
  }
}

/* From a matrix of cells by a tile's filters for each point. */
OUTLINE void
transform_result (
    const Share *share, const Block *block, int first, int registers, const float *sums)
{
  global const GstClNetLayer *layer = share->layer;
  const int across = layer->cells_across, width = layer->dims[1], height = layer->dims[0];
  const Picture result = share->result;
  const bool adds = block->channel > 0, strided = block->strided;
  int y = block->first / across * CELL, x = block->first % across * CELL;

  for (int i = 0, count = block->count; i < count; i++, sums += TILE_COLUMNS) {
    const int2 size = min ((int2) (width - x, height - y), (int2) CELL);
    global float *to = pixel_of (&result, y, x) + first;

    NO_UNROLL
    for (int at = 0; at < registers * REGISTER_LANES; at += REGISTER_LANES) {
      global const float *biases = adds ? 0 : share->biases + first + at;

      if (strided)
        transform_cell (sums + at, biases, &result, to + at, size, true);
      else
        transform_cell (sums + at, biases, &result, to + at, size, false);
    }
    if ((x += CELL) >= width)
      x = 0, y += CELL;
  }
}

INLINE void
finish_cells (const Share *share, int first, int end)
{
  global const GstClNetLayer *layer = share->layer;

  for (int count; first < end; first += count) {
    const int top = first / layer->cells_across * CELL, x = first % layer->cells_across;

    count = min (end - first, layer->cells_across - x);
    for (int y = top; y < min (top + CELL, layer->dims[0]); y++)
      finish_pixels (share, y, x * CELL, min (count * CELL, layer->dims[1] - x * CELL));
  }
}

/* Its matrices take under 1 MB of the thread's stack. */
OUTLINE void
convolve_block (const Share *share, const Block *block)
{
  float inputs[BLOCK_ROOM (MOST_CHANNELS)] __attribute__ ((aligned (64)));
  float weights[POINTS * WEIGHT_STEP] __attribute__ ((aligned (64)));
  float sums[BLOCK_ROOM (TILE_COLUMNS)] __attribute__ ((aligned (64)));
  const int points = count_points (block->strided);

  transform_input (share, block, inputs);
  for (int first = share->channels.x; first < share->channels.y; first += TILE_COLUMNS) {
    const int registers = count_registers (share, first);

    for (int i = 0, point = 0; i < points; i++) {
      if (i < POINTS)
        transform_filters (share, block, first, registers, i, weights);
      for (int j = 0; j < points; j++, point++)
        multiply_point (block, registers, inputs + point * block->point_step,
            weights + min (j, POINTS - 1) * WEIGHT_STEP, sums + point * SUM_STEP (block->strided));
    }
    transform_result (share, block, first, registers, sums);
  }
}

/* The size of equal parts of @count, none larger than @most, as a multiple of @unit. That is a
 * power of two, and divides @most. */
INLINE int
split_evenly (int count, int most, int unit)
{
  const int parts = (count + most - 1) / most;

  return ((count + parts - 1) / parts + unit - 1) & -unit;
}

INLINE void
convolve_by_winograd (const Share *share)
{
  global const GstClNetLayer *layer = share->layer;
  Block block = { layer->method == GST_CL_METHOD_WINOGRAD_STRIDED,
    layer->method == GST_CL_METHOD_WINOGRAD_FOCUS };
  const int depth = block.focus ? FOCUS_DEPTH : layer->depth;
  const int most = block.strided ? MOST_STRIDED_CELLS : MOST_CELLS;

  /* The same for every width of register, since it decides the order of the sums. */
  block.cell_step = split_evenly (depth, MOST_CHANNELS, LANES);
  for (block.first = share->cells.x; block.first < share->cells.y; block.first += block.count) {
    const int left = share->cells.y - block.first;

    block.count = min (split_evenly (left, most, 2), left);
    block.point_step = block.count * block.cell_step | SKEW;
    for (block.channel = 0; block.channel < depth; block.channel += block.cell_step) {
      block.depth = min (block.cell_step, depth - block.channel);
      convolve_block (share, &block);
    }
    finish_cells (share, block.first, block.first + block.count);
  }
}
