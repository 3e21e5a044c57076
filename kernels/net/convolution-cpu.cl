/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense convolutions on a CPU, summed as they are defined. They take their input a number at a
 * time, so it needs no alignment or padding. */
#include "tile-cpu.cl"

/* A 1x1 convolution takes so many pixels through all its filters: at least the first, and more
 * while their inputs and results are no more floats than the second. */
#define LEAST_BLOCK 48
#define BLOCK_FLOATS 4096

/* Some filters, and where a tile of them reads and writes. */
typedef struct {
  global const float *weights, *biases;
  long register_step; /* among the weights */
  long input_step, result_step; /* between pixels */
  bool rectifies;
} Filters;

INLINE Filters
find_filters (const Share *share, int first, int taps)
{
  global const GstClNetLayer *layer = share->layer;
  const int count = taps * layer->depth;

  return (Filters){ share->weights + locate_filter (first, count), share->biases + first,
    locate_filter (REGISTER_LANES, count), share->input.step * layer->window.stride[1],
    share->result.step, rectifies (layer) };
}

INLINE void
start_tile (Tile sums, int rows, int registers, const Filters *filters)
{
  FOR_TILE (row, column, rows, registers)
    sums[row][column] = load_register (filters->biases + column * REGISTER_LANES);
}

/* Adds @count inputs of each pixel, times the weights from number @first. */
INLINE void
add_run (Tile sums, int rows, int registers, const Filters *filters, global const float *inputs,
    int first, int count)
{
  global const float *weights = filters->weights + first * LANES;

  for (long i = 0; i < count; i++)
    ADD_TERMS (sums, rows, registers, inputs + i, filters->input_step, weights + i * LANES,
        filters->register_step);
}

INLINE void
store_tile (Tile sums, int rows, int registers, const Filters *filters, global float *results)
{
  if (filters->rectifies) {
    FOR_TILE (row, column, rows, registers)
      sums[row][column] = larger ((Register) 0.0f, sums[row][column]);
  }
  FOR_TILE (row, column, rows, registers)
    store_register (
        sums[row][column], results + row * filters->result_step + column * REGISTER_LANES);
}

/* So many @tiles of a 1x1 convolution. Returns their pixels. */
INLINE int
mix_tiles (int tiles, int rows, int registers, const Filters *filters, global const float *inputs,
    global float *results, int depth)
{
  for (int i = 0; i < tiles; i++) {
    Tile sums;

    start_tile (sums, rows, registers, filters);
    add_run (sums, rows, registers, filters, inputs, 0, depth);
    store_tile (sums, rows, registers, filters, results);
    inputs += rows * filters->input_step;
    results += rows * filters->result_step;
  }
  return tiles * rows;
}

OUTLINE void
mix_pixels (const Share *share, int y, int x, int count)
{
  const int depth = share->layer->depth;

  for (int first = share->channels.x; first < share->channels.y; first += TILE_COLUMNS) {
    const Filters filters = find_filters (share, first, 1);
    const bool wide = count_registers (share, first) > 1;

    for (int done = 0; done < count;) {
      global const float *inputs = pixel_of (&share->input, y, x + done);
      global float *results = pixel_of (&share->result, y, x + done) + first;
      const int left = count - done;
      const int whole = count_whole_tiles (left);

      if (whole > 0 && wide)
        done += mix_tiles (whole, TILE_ROWS, 2, &filters, inputs, results, depth);
      else if (left >= TILE_ROWS && !wide)
        done += mix_tiles (left / TILE_ROWS, TILE_ROWS, 1, &filters, inputs, results, depth);
      else if (left >= LEAST_TILE_ROWS && wide)
        done += mix_tiles (1, LEAST_TILE_ROWS, 2, &filters, inputs, results, depth);
      else if (wide)
        done += mix_tiles (left, 1, 2, &filters, inputs, results, depth);
      else
        done += mix_tiles (left, 1, 1, &filters, inputs, results, depth);
    }
  }
}

/* A cell is a pixel, and rows follow each other without a gap. */
INLINE void
convolve_pointwise (const Share *share)
{
  const int width = share->layer->dims[1];
  const int floats = share->layer->depth + share->channels.y - share->channels.x;
  const int block = max (BLOCK_FLOATS / TILE_ROWS / floats * TILE_ROWS, LEAST_BLOCK);

  for (int first = share->cells.x, count; first < share->cells.y; first += count) {
    count = share->cells.y - first;
    count = count < block + block / 2 ? count : block;
    mix_pixels (share, first / width, first % width, count);
    finish_pixels (share, first / width, first % width, count);
  }
}

/* So many @tiles from @x in row @y. The windows of all their pixels have the @taps from .x up to .y
 * within the input's width. Returns their pixels. */
INLINE int
convolve_tiles (
    int tiles, int rows, int registers, const Share *share, int first, int y, int x, int2 taps)
{
  global const GstClWindow *window = &share->layer->window;
  const int depth = share->layer->depth, across = window->size[1], top = start_of (window, 0, y);
  const int2 downs = taps_inside (window, 0, top, share->layer->input_height);
  const int row_gap = window->dilation[0], gap = window->dilation[1] * share->input.step;
  /* With no gap between pixels, a row of the window is one run of numbers. */
  const int together = gap == depth ? taps.y - taps.x : 1;
  const Filters filters = find_filters (share, first, window->size[0] * across);
  Picture input = share->input;
  global float *results = pixel_of (&share->result, y, x) + first;

  input.start += start_of (window, 1, x) * input.step;
  for (int i = 0; i < tiles; i++) {
    Tile sums;

    start_tile (sums, rows, registers, &filters);
    for (int down = downs.x; down < downs.y; down++) {
      for (int tap = taps.x; tap < taps.y; tap += together)
        add_run (sums, rows, registers, &filters,
            pixel_of (&input, top + down * row_gap, 0) + tap * gap, (down * across + tap) * depth,
            together * depth);
    }
    store_tile (sums, rows, registers, &filters, results);
    input.start += rows * filters.input_step;
    results += rows * filters.result_step;
  }
  return tiles * rows;
}

/* Pixels outside the @interior go one by one. */
OUTLINE void
convolve_row (const Share *share, int y, int2 interior)
{
  global const GstClNetLayer *layer = share->layer;

  for (int first = share->channels.x; first < share->channels.y; first += TILE_COLUMNS) {
    const bool wide = count_registers (share, first) > 1;

    for (int x = 0; x < layer->dims[1];) {
      const int left = x < interior.x ? 0 : interior.y - x;
      const int whole = count_whole_tiles (left);
      const int2 taps =
          taps_inside (&layer->window, 1, start_of (&layer->window, 1, x), layer->input_width);

      if (whole > 0 && wide)
        x += convolve_tiles (whole, TILE_ROWS, 2, share, first, y, x, taps);
      else if (left >= TILE_ROWS && !wide)
        x += convolve_tiles (left / TILE_ROWS, TILE_ROWS, 1, share, first, y, x, taps);
      else if (left >= LEAST_TILE_ROWS && wide)
        x += convolve_tiles (1, LEAST_TILE_ROWS, 2, share, first, y, x, taps);
      else if (wide)
        x += convolve_tiles (1, 1, 2, share, first, y, x, taps);
      else
        x += convolve_tiles (1, 1, 1, share, first, y, x, taps);
    }
  }
}
