/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG on a GPU. See hog.cl for the options and layouts.
 *
 * A group computes a tile of blocks, a slab of pixel rows at a time. A pixel's share in a cell is
 * a product of one across and one down, so its votes are summed along the rows first.
 *
 * More options: TILE_W and TILE_H, the most blocks of a group, which has a thread for each of their
 * cells; SLAB_ROWS, the rows that fit local memory at once; SCORE_SIDE, that of the square of
 * windows that a group scores. */
#include "hog.cl"

#define CELLS (CELLS_X * CELLS_Y)
#define THREADS (CELLS > GROUP ? CELLS : GROUP)
#define BLOCKS_ACROSS GST_CL_FITTING (TILE_W, CELLS, GROUP)
#define BLOCKS_DOWN GST_CL_FITTING (TILE_H, (BLOCKS_ACROSS * CELLS), GROUP)
#define CELLS_ACROSS (BLOCKS_ACROSS * CELLS_X)
#define PIXELS_W ((BLOCKS_ACROSS - 1) * STEP_X + BLOCK_W)

/* The most pixels of a row that have a share in one cell. */
#define CELL_REACH (CELL_W + CELL_W / 2 * (CELLS_X > 2 ? 2 : CELLS_X - 1))

#define FOR_EACH(i, count) for (uint i = get_local_id (0); i < (count); i += THREADS)

/* The pitches put the entries that neighbouring threads use in different banks. */
typedef struct {
  float intensity_of[256];
  float intensities[CHANNELS][SLAB_ROWS + 2][PIXELS_W + 2];
  float2 votes[SLAB_ROWS][PIXELS_W | 1]; /* magnitude and direction */
  float row_sums[BINS][SLAB_ROWS][CELLS_ACROSS + 4];
  float squares[2][THREADS];
  int wanted;
} Shared;

INLINE bool
tile_is_wanted (local Shared *shared, GstClLevel level, GstClTile tile, global const uchar *flags)
{
  const int columns = BLOCKS_ACROSS + BLOCKS_X - 1, rows = BLOCKS_DOWN + BLOCKS_Y - 1;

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

/* A thread keeps to one column, and so to one tap across. */
INLINE void
resize_slab (local Shared *shared, global const uchar *restrict frame, GstClLayout layout,
    global const uint *restrict table, GstClLevel level, int left, int top)
{
  const uint columns = PIXELS_W + 2, parts = columns < THREADS ? THREADS / columns : 1;

  FOR_EACH (job, columns * parts) {
    const uint x = job % columns, tap_x = tap_at (table, level.x, left + x);

#pragma unroll 6
    for (uint i = 0; i < (SLAB_ROWS + 1) / parts + 1; i++) {
      const uint y = i * parts + job / columns, tap_y = tap_at (table, level.y, top + y);

#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++) {
        const uint pixel = resized_pixel (
            frame + layout.offset + CHANNEL_OFFSET (channel), layout.stride, tap_x, tap_y);

        if (y < SLAB_ROWS + 2)
          shared->intensities[channel][y][x] = shared->intensity_of[pixel];
      }
    }
  }
}

#define INTENSITY(x, y) shared->intensities[channel][y][x]

INLINE void
differentiate_slab (local Shared *shared, int rows)
{
  FOR_EACH (i, rows * PIXELS_W) {
    const uint x = i % PIXELS_W, y = i / PIXELS_W;
    Gradient gradient;

#pragma unroll
    for (int channel = 0; channel < CHANNELS; channel++)
      keep_strongest (&gradient, channel, INTENSITY (x + 2, y + 1) - INTENSITY (x, y + 1),
          INTENSITY (x + 1, y + 2) - INTENSITY (x + 1, y));
    shared->votes[y][x] =
        (float2) (gradient.squared * rsqrt (gradient.squared + TINY), direction (gradient));
  }
}

/* A thread sums one row of a column of cells. Every bin is tried, so that all stay in registers.
 * That is cheapest for what lies beyond each bin, and a bin is the difference of two such sums. */
INLINE void
sum_rows (local Shared *shared, global const float *restrict shares, int rows)
{
  FOR_EACH (job, SLAB_ROWS * CELLS_ACROSS) {
    const uint y = job % SLAB_ROWS, column = job / SLAB_ROWS;
    const int cell = column / BLOCKS_ACROSS, block_left = column % BLOCKS_ACROSS * STEP_X;
    const int left = clamp (cell * CELL_W - CELL_W / 2, 0, BLOCK_W - CELL_REACH);
    float total = 0, beyond[BINS] = { 0 };

    if (y >= rows)
      continue;
#pragma unroll 12
    for (int i = 0; i < CELL_REACH; i++) {
      const float2 vote = shared->votes[y][block_left + left + i];
      const float amount = vote.x * SHARE_X (left + i, cell);

      total += amount;
#pragma unroll
      for (int bin = 0; bin < BINS; bin++)
        beyond[bin] = fma (amount, clamp (vote.y - bin, 0.0f, 1.0f), beyond[bin]);
    }
    shared->row_sums[0][y][column] = total - beyond[0] + beyond[BINS - 1];
#pragma unroll
    for (int bin = 1; bin < BINS; bin++)
      shared->row_sums[bin][y][column] = beyond[bin - 1] - beyond[bin];
  }
}

/* Adds the slab's @rows to one cell. @block_top is the block's first row, counted from the slab's.
 */
INLINE void
add_rows (local const Shared *shared, global const float *restrict shares, int rows, int block_x,
    int block_top, int2 cell, float histogram[BINS])
{
  const int top = max (max (cell.y * CELL_H - CELL_H / 2, 0), -block_top);
  const int bottom = min (min ((cell.y + 1) * CELL_H + CELL_H / 2, BLOCK_H), rows - block_top);

#pragma unroll 4
  for (int y = top; y < bottom; y++) {
#pragma unroll
    for (int bin = 0; bin < BINS; bin++)
      histogram[bin] = fma (shared->row_sums[bin][block_top + y][cell.x * BLOCKS_ACROSS + block_x],
          SHARE_Y (y, cell.y), histogram[bin]);
  }
}

/* @first is the thread of the block's first cell. */
INLINE float
block_sum_of_squares (local float *squares, int first, const float histogram[BINS])
{
  float sum = 0;

#pragma unroll
  for (int bin = 0; bin < BINS; bin++)
    sum = fma (histogram[bin], histogram[bin], sum);
  squares[get_local_id (0)] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);

  sum = 0;
  for (int cell = 0; cell < CELLS; cell++)
    sum += squares[min (first + cell * BLOCKS_ACROSS, THREADS - 1)];
  return sum;
}

kernel
GROUPS_OF (THREADS, 1) void compute_blocks (SEARCH_PARAMETERS, global const uchar *restrict frame,
    GstClLayout layout, global const float *restrict shares, float clip,
    global float *restrict blocks)
{
  JOINABLE ();

  local Shared shared;
  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  const int id = get_local_id (0), cell = id / BLOCKS_ACROSS % CELLS;
  const int2 block = (int2) (id % BLOCKS_ACROSS, id / (BLOCKS_ACROSS * CELLS));
  const int blocks_down = min (BLOCKS_DOWN, level.y.windows + BLOCKS_Y - 1 - tile.y);
  const int height = (blocks_down - 1) * STEP_Y + BLOCK_H;
  float histogram[BINS] = { 0 };

  if (gated && !tile_is_wanted (&shared, level, tile, flags))
    return;

  FOR_EACH (i, 256)
    shared.intensity_of[i] = intensity (i);
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int top = 0; top < height; top += SLAB_ROWS) {
    const int rows = min (SLAB_ROWS, height - top);

    resize_slab (&shared, frame, layout, table, level, tile.x * STEP_X, tile.y * STEP_Y + top);
    barrier (CLK_LOCAL_MEM_FENCE);
    differentiate_slab (&shared, rows);
    barrier (CLK_LOCAL_MEM_FENCE);
    sum_rows (&shared, shares, rows);
    barrier (CLK_LOCAL_MEM_FENCE);
    add_rows (&shared, shares, rows, block.x, block.y * STEP_Y - top,
        (int2) (cell / CELLS_Y, cell % CELLS_Y), histogram);
  }

  const int first = id - cell * BLOCKS_ACROSS;
  const float before =
      scale_before_clip (block_sum_of_squares (shared.squares[0], first, histogram));

#pragma unroll
  for (int bin = 0; bin < BINS; bin++)
    histogram[bin] = min (histogram[bin] * before, clip);

  const float after = scale_after_clip (block_sum_of_squares (shared.squares[1], first, histogram));
  const int x = tile.x + block.x, y = tile.y + block.y;

  if (x < level.x.windows + BLOCKS_X - 1 && block.y < blocks_down) {
#pragma unroll
    for (int bin = 0; bin < BINS; bin++)
      blocks[block_at (level, x, y) + (cell * BINS + bin) * level.pitch] = histogram[bin] * after;
  }
}

/* A thread scores a patch of windows, so that what it loads serves many. Several threads share a
 * patch, each for a part of the values. */
#define PATCH_W 4
#define PATCH_H 4
#define PATCHES_ACROSS (SCORE_SIDE / PATCH_W)
#define PATCHES (PATCHES_ACROSS * SCORE_SIDE / PATCH_H)
#define PARTS (GROUP / PATCHES)
#define PATCH_FOURS ((PATCH_W + BLOCKS_X - 1 + 3) / 4)

/* A value of the blocks under a row of the patch. Rows past the level's last repeat it. */
INLINE void
load_row (global const float *restrict blocks, GstClLevel level, int x, int y, int value,
    float row[4 * PATCH_FOURS])
{
  global const float4 *fours = (global const float4 *) (blocks +
      block_at (level, x, min (y, level.y.windows + BLOCKS_Y - 2)) + value * level.pitch);

#pragma unroll
  for (int i = 0; i < PATCH_FOURS; i++) {
    const float4 four = fours[i];

    row[4 * i] = four.x, row[4 * i + 1] = four.y, row[4 * i + 2] = four.z, row[4 * i + 3] = four.w;
  }
}

/* Goes down the rows of a window's blocks, with those under the patch sliding through @rows. */
INLINE void
weigh_value (global const float *restrict blocks, global const float *restrict weights,
    GstClLevel level, int x, int y, int value, float4 sums[PATCH_H])
{
  float rows[PATCH_H][4 * PATCH_FOURS];

#pragma unroll
  for (int j = 1; j < PATCH_H; j++)
    load_row (blocks, level, x, y + j - 1, value, rows[j]);
#pragma unroll 4
  for (int row = 0; row < BLOCKS_Y; row++) {
#pragma unroll
    for (int j = 1; j < PATCH_H; j++) {
#pragma unroll
      for (int i = 0; i < 4 * PATCH_FOURS; i++)
        rows[j - 1][i] = rows[j][i];
    }
    load_row (blocks, level, x, y + row + PATCH_H - 1, value, rows[PATCH_H - 1]);
#pragma unroll
    for (int column = 0; column < BLOCKS_X; column++) {
      const float4 weight = weights[(column * VALUES + value) * WEIGHT_ROWS + row];

#pragma unroll
      for (int j = 0; j < PATCH_H; j++) {
        const float *at = &rows[j][column];

        sums[j] = fma ((float4) (at[0], at[1], at[2], at[3]), weight, sums[j]);
      }
    }
  }
}

INLINE bool
is_scored (GstClLevel level, global const uchar *flags, int gated, int x, int y)
{
  return x < level.x.windows && y < level.y.windows && window_counts (level, flags, gated, x, y);
}

kernel
GROUPS_OF (GROUP, 1) void score_windows (SEARCH_PARAMETERS, global const float *restrict blocks,
    global const float *restrict weights, float bias, float threshold)
{
  JOINABLE ();

  local float4 parts[PARTS][SCORE_SIDE][PATCHES_ACROSS];
  local int wanted[PATCHES];
  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  const int id = get_local_id (0), patch = id % PATCHES, part = id / PATCHES;
  const int2 corner = (int2) (patch % PATCHES_ACROSS * PATCH_W, patch / PATCHES_ACROSS * PATCH_H);
  float4 sums[PATCH_H] = { 0 };

  if (part == 0)
    wanted[patch] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = id; i < SCORE_SIDE * SCORE_SIDE; i += GROUP) {
    const int x = i % SCORE_SIDE, y = i / SCORE_SIDE;

    if (is_scored (level, flags, gated, tile.x + x, tile.y + y))
      atomic_or (&wanted[y / PATCH_H * PATCHES_ACROSS + x / PATCH_W], 1);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int value = part; wanted[patch] && value < VALUES; value += PARTS)
    weigh_value (blocks, weights, level, tile.x + corner.x, tile.y + corner.y, value, sums);
#pragma unroll
  for (int j = 0; j < PATCH_H; j++)
    parts[part][corner.y + j][corner.x / PATCH_W] = sums[j];
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = id; i < SCORE_SIDE * SCORE_SIDE; i += GROUP) {
    const int x = tile.x + i % SCORE_SIDE, y = tile.y + i / SCORE_SIDE;
    float score = 0;

    if (!is_scored (level, flags, gated, x, y))
      continue;
    for (int other = 0; other < PARTS; other++)
      score += ((local const float *) parts[other])[i];
    if (bias + score >= threshold)
      add_hit (counters, capacity, tile.level, x, y, bias + score);
  }
}
