/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG on a GPU. See hog.cl for the options and layouts.
 *
 * More options: TILE_W and TILE_H, the blocks of a group, which has a thread for each of their
 * cells; SLAB_ROWS, the rows of pixels that fit local memory at once. */
#include "hog.cl"

#define TILE_BLOCKS (TILE_W * TILE_H)
#define THREADS (TILE_BLOCKS * CELLS_X * CELLS_Y)
#define PIXELS_W ((TILE_W - 1) * STEP_X + BLOCK_W)
#define PIXELS_H ((TILE_H - 1) * STEP_Y + BLOCK_H)

/* A spare entry after each stride, and an odd pitch, put neighbouring blocks in different banks. */
#define SKEWED(x) ((x) + (x) / STEP_X)
#define VOTE_PITCH (SKEWED (PIXELS_W) | 1)

typedef struct {
  uchar pixels[CHANNELS][SLAB_ROWS + 2][PIXELS_W + 2];
  float intensities[256];
  float magnitudes[SLAB_ROWS][VOTE_PITCH], directions[SLAB_ROWS][VOTE_PITCH];
  float squares[2][THREADS];
  int wanted;
} Shared;

INLINE bool
tile_is_wanted (local Shared *shared, GstClLevel level, GstClTile tile, global const uchar *flags)
{
  const int columns = TILE_W + BLOCKS_X - 1, rows = TILE_H + BLOCKS_Y - 1;

  if (get_local_id (0) == 0)
    shared->wanted = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id (0); i < columns * rows; i += THREADS) {
    const uint x = tile.x - (BLOCKS_X - 1) + i % columns, y = tile.y - (BLOCKS_Y - 1) + i / columns;

    if (x < level.x.windows && y < level.y.windows &&
        flags[level.first_flag + y * level.x.windows + x])
      atomic_or (&shared->wanted, 1);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  return shared->wanted;
}

INLINE void
resize_slab (local Shared *shared, global const uchar *restrict frame, GstClLayout layout,
    global const uint *restrict table, GstClLevel level, int left, int top)
{
#pragma unroll 4
  for (uint i = get_local_id (0); i < (SLAB_ROWS + 2) * (PIXELS_W + 2); i += THREADS) {
    const int x = i % (PIXELS_W + 2), y = i / (PIXELS_W + 2);
    const uint tap_x = tap_at (table, level.x, left + x), tap_y = tap_at (table, level.y, top + y);

    for (int channel = 0; channel < CHANNELS; channel++)
      shared->pixels[channel][y][x] = resized_pixel (
          frame + layout.offset + CHANNEL_OFFSET (channel), layout.stride, tap_x, tap_y);
  }
}

#define INTENSITY(x, y) shared->intensities[shared->pixels[channel][y][x]]

INLINE void
differentiate_slab (local Shared *shared)
{
  for (uint i = get_local_id (0); i < SLAB_ROWS * PIXELS_W; i += THREADS) {
    const uint x = i % PIXELS_W, y = i / PIXELS_W;
    Gradient gradient;

    for (int channel = 0; channel < CHANNELS; channel++)
      keep_strongest (&gradient, channel, INTENSITY (x + 2, y + 1) - INTENSITY (x, y + 1),
          INTENSITY (x + 1, y + 2) - INTENSITY (x + 1, y));
    shared->magnitudes[y][SKEWED (x)] = sqrt (gradient.squared);
    shared->directions[y][SKEWED (x)] = direction (gradient);
  }
}

/* Adds the slab's votes to one cell. Every bin is tried, so that all stay in registers.
 * @block_top is the block's first row, counted from the slab's. */
INLINE void
count_votes (local const Shared *shared, global const float *restrict shares, int block_x,
    int block_top, int2 cell, float histogram[BINS + 1])
{
  const int left = max (cell.x * CELL_W - CELL_W / 2, 0);
  const int right = min ((cell.x + 1) * CELL_W + CELL_W / 2, BLOCK_W);
  const int top = max (max (cell.y * CELL_H - CELL_H / 2, 0), -block_top);
  const int bottom = min (min ((cell.y + 1) * CELL_H + CELL_H / 2, BLOCK_H), SLAB_ROWS - block_top);

  for (int y = top; y < bottom; y++) {
    const float share_y = SHARE_Y (y, cell.y);

#pragma unroll 4
    for (uint x = left; x < right; x++) {
      const int at = block_x * (STEP_X + 1) + SKEWED (x);
      const float vote = shared->magnitudes[block_top + y][at] * (share_y * SHARE_X (x, cell.x));
      const float place = shared->directions[block_top + y][at];

#pragma unroll
      for (int bin = 0; bin <= BINS; bin++)
        histogram[bin] = fma (vote, clamp (1 - fabs (place - bin), 0.0f, 1.0f), histogram[bin]);
    }
  }
}

INLINE float
block_sum_of_squares (local float *squares, const float histogram[BINS])
{
  float sum = 0;

#pragma unroll
  for (int bin = 0; bin < BINS; bin++)
    sum = fma (histogram[bin], histogram[bin], sum);
  squares[get_local_id (0)] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);

  sum = 0;
  for (int i = get_local_id (0) % TILE_BLOCKS; i < THREADS; i += TILE_BLOCKS)
    sum += squares[i];
  return sum;
}

kernel __attribute__ ((reqd_work_group_size (THREADS, 1, 1))) void
compute_blocks (SEARCH_PARAMETERS, global const uchar *restrict frame, GstClLayout layout,
    global const float *restrict shares, float clip, global float *restrict blocks)
{
  local Shared shared;
  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  const int id = get_local_id (0), cell = id / TILE_BLOCKS;
  const int2 block = (int2) (id % TILE_W, id / TILE_W % TILE_H);
  float histogram[BINS + 1] = { 0 };

  if (gated && !tile_is_wanted (&shared, level, tile, flags))
    return;

  for (int i = id; i < 256; i += THREADS)
    shared.intensities[i] = intensity (i);
  for (int top = 0; top < PIXELS_H; top += SLAB_ROWS) {
    resize_slab (&shared, frame, layout, table, level, tile.x * STEP_X, tile.y * STEP_Y + top);
    barrier (CLK_LOCAL_MEM_FENCE);
    differentiate_slab (&shared);
    barrier (CLK_LOCAL_MEM_FENCE);
    count_votes (&shared, shares, block.x, block.y * STEP_Y - top,
        (int2) (cell / CELLS_Y, cell % CELLS_Y), histogram);
  }
  histogram[0] += histogram[BINS];

  const float before = scale_before_clip (block_sum_of_squares (shared.squares[0], histogram));

#pragma unroll
  for (int bin = 0; bin < BINS; bin++)
    histogram[bin] = min (histogram[bin] * before, clip);

  const float after = scale_after_clip (block_sum_of_squares (shared.squares[1], histogram));
  const int x = tile.x + block.x, y = tile.y + block.y;

  if (x < level.x.windows + BLOCKS_X - 1 && y < level.y.windows + BLOCKS_Y - 1) {
#pragma unroll
    for (int bin = 0; bin < BINS; bin++)
      blocks[block_at (level, x, y) + (cell * BINS + bin) * level.pitch] = histogram[bin] * after;
  }
}

/* The partial scores are [row of blocks][row within a window][column], like the blocks. */
INLINE int
partial_at (GstClLevel level, int x, int y, int row_in_window)
{
  return level.first_value / VALUES * BLOCKS_Y + (y * BLOCKS_Y + row_in_window) * level.pitch + x;
}

/* A row of blocks is a different row of each window above it. A thread owns a window's width of one
 * row, and weighs it for all of them, so that it loads each value once. */
kernel void
weigh_blocks (SEARCH_PARAMETERS, global const float *restrict blocks,
    global const float4 *restrict weights, global float *restrict partials)
{
  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  const int x = tile.x + get_local_id (0), y = tile.y + get_local_id (1);
  float4 sums[WEIGHT_ROWS / 4] = { 0 };
  bool wanted = false;

  if (x >= level.x.windows)
    return;
  for (int above = max (y - BLOCKS_Y + 1, 0); above <= min (y, level.y.windows - 1); above++)
    wanted |= window_counts (level, flags, gated, x, above);
  if (!wanted)
    return;

  for (int value = 0; value < VALUES; value++) {
#pragma unroll 8
    for (int column = 0; column < BLOCKS_X; column++) {
      const float4 amount = blocks[block_at (level, x + column, y) + value * level.pitch];

#pragma unroll
      for (int i = 0; i < WEIGHT_ROWS / 4; i++)
        sums[i] = fma (amount, weights[(column * VALUES + value) * (WEIGHT_ROWS / 4) + i], sums[i]);
    }
  }

#pragma unroll
  for (int row = 0; row < BLOCKS_Y; row++) {
    const float4 four = sums[row / 4];

    partials[partial_at (level, x, y, row)] = row % 4 == 0 ? four.x
        : row % 4 == 1                                     ? four.y
        : row % 4 == 2                                     ? four.z
                                                           : four.w;
  }
}

/* A thread owns a window. */
kernel void
score_windows (
    SEARCH_PARAMETERS, global const float *restrict partials, float bias, float threshold)
{
  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  const int x = tile.x + get_local_id (0), y = tile.y + get_local_id (1);
  float score = bias;

  if (x >= level.x.windows || y >= level.y.windows || !window_counts (level, flags, gated, x, y))
    return;
  for (int row = 0; row < BLOCKS_Y; row++)
    score += partials[partial_at (level, x, y + row, row)];
  if (score >= threshold)
    add_hit (tally, capacity, tile.level, x, y, score);
}
