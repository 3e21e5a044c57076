/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG on a CPU. See hog.cl for the options and layouts.
 *
 * A work-item owns a tile at a time, and a vector's lanes are eight neighbouring places on the grid
 * of blocks. Each row of pixels is therefore split into STEP_X phases. A pixel's share in a cell is
 * a product of a share across and a share down, so votes are summed first across one stride, then
 * down one stride, and a block is put together from the strides that it spans. Nothing scatters.
 *
 * More options: TILE_W, TILE_H (blocks), SCORE_SIDE (windows), ROWS_AT_ONCE. */
#include "hog.cl"

#define SPAN_X ((BLOCK_W + STEP_X - 1) / STEP_X)
#define SPAN_Y ((BLOCK_H + STEP_Y - 1) / STEP_Y)
#define LANES ((TILE_W + SPAN_X + 6) / 8 * 8 + 8)

/* Whether a pixel of a block lies within a cell's width of that cell's centre. */
#define REACHES(pixel, cell, cell_size, block_size) \
  ((pixel) < (block_size) && 2 * (pixel) + 1 > (2 * (cell) -1) * (cell_size) && \
      2 * (pixel) + 1 < (2 * (cell) + 3) * (cell_size))

#define UNROLL _Pragma ("unroll")

typedef GstClArea Patch;

/* The parts of a tile that lie under flagged windows. */
#define PATCH_COLUMNS (TILE_W + SCORE_SIDE + BLOCKS_X + 16)

typedef struct {
  Patch tile;
  int2 reach; /* how far a window extends past its own place */
  int first, next, end; /* columns of windows */
  int tops[PATCH_COLUMNS], bottoms[PATCH_COLUMNS]; /* of each column's flagged windows */
} Patches;

INLINE void
patches_find (Patches *patches, GstClLevel level, global const uchar *flags, int gated, Patch tile,
    int2 reach)
{
  const int top = max (tile.top - reach.y, 0), bottom = min (tile.bottom, level.y.windows);

  patches->tile = tile;
  patches->reach = reach;
  patches->first = patches->next = max (tile.left - reach.x, 0);
  patches->end = min (tile.right, level.x.windows);
  for (int x = patches->first; x < patches->end; x += 8) {
    int8 tops = gated ? bottom : top, bottoms = gated ? 0 : bottom;

    for (int y = top; gated && y < bottom; y++) {
      const int8 flagged =
          convert_int8 (vload8 (0, flags + level.first_flag + y * level.x.windows + x)) != 0;

      tops = flagged ? min (tops, (int8) y) : tops;
      bottoms = flagged ? y + 1 : bottoms;
    }
    vstore8 (tops, 0, patches->tops + x - patches->first);
    vstore8 (bottoms, 0, patches->bottoms + x - patches->first);
  }
}

INLINE bool
patches_next (Patches *patches, Patch *patch)
{
  /* Windows whose blocks are less than half a vector apart go together. */
  const int gap = patches->reach.x + 4;
  Patch windows = { INT_MAX, INT_MAX, 0, 0 };
  int x = patches->next;

  for (; x < patches->end && (windows.right == 0 || x < windows.right + gap); x++) {
    const int top = patches->tops[x - patches->first],
              bottom = patches->bottoms[x - patches->first];

    if (bottom > top)
      windows = (Patch){ min (windows.left, x), min (windows.top, top), x + 1,
        max (windows.bottom, bottom) };
  }
  patches->next = x;
  *patch = (Patch){ max (windows.left, patches->tile.left), max (windows.top, patches->tile.top),
    min (windows.right + patches->reach.x, patches->tile.right),
    min (windows.bottom + patches->reach.y, patches->tile.bottom) };
  return windows.right > 0;
}

typedef float PixelRow[CHANNELS][STEP_X][LANES];

typedef struct {
  int sources[STEP_X][LANES];
  uint weights[STEP_X][LANES];
  PixelRow rows[STEP_Y + 2]; /* a ring */
  float open[SPAN_Y][SPAN_X][VALUES][LANES]; /* a ring of unfinished rows of blocks */
} Workspace;

/* The last stride's gradients look two pixels into the lanes after it. */
INLINE int
lanes_of_phase (int lanes, int phase)
{
  return phase < 2 ? lanes + 8 : lanes;
}

INLINE void
resize_row (Workspace *work, const Resizer *resizer, int lanes, int row)
{
  for (int phase = 0; phase < STEP_X; phase++) {
    for (int x = 0; x < lanes_of_phase (lanes, phase); x += 8) {
      UNROLL
      for (int channel = 0; channel < CHANNELS; channel++) {
        const int8 pixels = resized_pixels (
            resizer, CHANNEL_OFFSET (channel), work->sources[phase] + x, work->weights[phase] + x);

        vstore8 (intensity (convert_float8 (pixels)), 0,
            work->rows[row % (STEP_Y + 2)][channel][phase] + x);
      }
    }
  }
}

/* A pixel votes for two neighbouring bins: one even and one odd. So one comparison finds what it
 * gives any bin. */
typedef struct {
  int8 bins[2], amounts[2];
} Votes;

#define PIXELS(row, position) \
  vload8 (0, (*(row))[channel][(position) % STEP_X] + x + (position) / STEP_X)

INLINE void
cast_votes (const Workspace *work, int row, int x, Votes votes[STEP_X])
{
  const PixelRow *above = &work->rows[row % (STEP_Y + 2)];
  const PixelRow *middle = &work->rows[(row + 1) % (STEP_Y + 2)];
  const PixelRow *below = &work->rows[(row + 2) % (STEP_Y + 2)];

  UNROLL
  for (int phase = 0; phase < STEP_X; phase++) {
    Gradient gradient;

    UNROLL
    for (int channel = 0; channel < CHANNELS; channel++)
      keep_strongest (&gradient, channel, PIXELS (middle, phase + 2) - PIXELS (middle, phase),
          PIXELS (below, phase + 1) - PIXELS (above, phase + 1));

    const float8 magnitude = sqrt (gradient.squared), place = direction (gradient);
    const int8 bin = convert_int8 (place), is_odd = bin << 31;
    const float8 upper = magnitude * (place - convert_float8 (bin)), lower = magnitude - upper;

    votes[phase] = (Votes){ { (bin + 1) & ~1, bin | 1 },
      { as_int8 (select (lower, upper, is_odd)), as_int8 (select (upper, lower, is_odd)) } };
  }
}

INLINE int8
vote_for (const Votes *votes, int bin)
{
  return (votes->bins[bin & 1] == bin) & votes->amounts[bin & 1];
}

/* What one row of a stride gives each cell column, for each place of that stride in a block. */
typedef float8 RowSums[BINS][SPAN_X][CELLS_X];

INLINE void
sum_across (const Votes votes[STEP_X], global const float *restrict shares, RowSums sums)
{
#if BINS <= 18
  UNROLL
#endif
  for (int bin = 0; bin < BINS; bin++) {
    float8 totals[SPAN_X][CELLS_X] = { { 0 } };

    UNROLL
    for (int phase = 0; phase < STEP_X; phase++) {
      const float8 vote =
          as_float8 (vote_for (&votes[phase], bin) | (bin ? 0 : vote_for (&votes[phase], BINS)));

      UNROLL
      for (int i = 0; i < SPAN_X * CELLS_X; i++) {
        const int span = i / CELLS_X, cell = i % CELLS_X, pixel = span * STEP_X + phase;

        if (REACHES (pixel, cell, CELL_W, BLOCK_W))
          totals[span][cell] = fma (vote, (float8) SHARE_X (pixel, cell), totals[span][cell]);
      }
    }
    UNROLL
    for (int i = 0; i < SPAN_X * CELLS_X; i++)
      sums[bin][i / CELLS_X][i % CELLS_X] = totals[i / CELLS_X][i % CELLS_X];
  }
}

/* Stride @y begins block row @y, and adds to the rows above that reach down to it. */
INLINE void
sum_down (Workspace *work, RowSums sums[STEP_Y], global const float *restrict shares, int x, int y)
{
  for (int column = 0; column < SPAN_X * CELLS_X; column++) {
    const int span_x = column / CELLS_X, cell_x = column % CELLS_X;

    for (int bin = 0; bin < BINS; bin++) {
      UNROLL
      for (int i = 0; i < SPAN_Y * CELLS_Y; i++) {
        const int span = i / CELLS_Y, cell = i % CELLS_Y;
        float *open = x +
            work->open[(uint) (y + SPAN_Y - span) % SPAN_Y][span_x]
                      [(cell_x * CELLS_Y + cell) * BINS + bin];
        float8 total = span ? vload8 (0, open) : 0;

        UNROLL
        for (int row = 0; row < STEP_Y; row++) {
          if (REACHES (span * STEP_Y + row, cell, CELL_H, BLOCK_H))
            total = fma (sums[row][bin][span_x][cell_x],
                (float8) SHARE_Y (span * STEP_Y + row, cell), total);
        }
        vstore8 (total, 0, open);
      }
    }
  }
}

/* Sums of squares go in four chains, which hides the latency of each addition. */
#define CHAINS 4

INLINE void
finish_blocks (const Workspace *work, int x, int y, float clip, global float *blocks, int pitch)
{
  float8 values[VALUES], raw[CHAINS] = { 0 }, clipped[CHAINS] = { 0 };

#pragma unroll 36
  for (int i = 0; i < VALUES; i++) {
    values[i] = vload8 (0, work->open[y % SPAN_Y][0][i] + x);
    for (int span = 1; span < SPAN_X; span++)
      values[i] += vload8 (0, work->open[y % SPAN_Y][span][i] + x + span);
    raw[i % CHAINS] = fma (values[i], values[i], raw[i % CHAINS]);
  }

  const float8 before = scale_before_clip (raw[0] + raw[1] + raw[2] + raw[3]);

#pragma unroll 36
  for (int i = 0; i < VALUES; i++) {
    values[i] *= before;
    values[i] = values[i] < clip ? values[i] : clip;
    clipped[i % CHAINS] = fma (values[i], values[i], clipped[i % CHAINS]);
  }

  const float8 after = scale_after_clip (clipped[0] + clipped[1] + clipped[2] + clipped[3]);

  for (int i = 0; i < VALUES; i++)
    vstore8 (values[i] * after, 0, blocks + i * pitch);
}

/* @patch is at least one vector wide. */
INLINE void
compute_patch (global const uchar *frame, GstClLayout layout, global const uint *table,
    GstClLevel level, Patch patch, global const float *restrict shares, float clip,
    global float *blocks)
{
  const int width = patch.right - patch.left, lanes = (width + SPAN_X - 1 + 7) / 8 * 8;
  Workspace work __attribute__ ((aligned (64)));
  Resizer resizer;
  int resized = 0;

  resizer_start (&resizer);
  for (int phase = 0; phase < STEP_X; phase++) {
    for (int x = 0; x < lanes_of_phase (lanes, phase); x++) {
      const uint tap = tap_at (table, level.x, (patch.left + min (x, lanes + 1)) * STEP_X + phase);

      work.sources[phase][x] = resizer_want (&resizer, tap);
      work.weights[phase][x] = GST_CL_TAP_WEIGHT (tap);
    }
  }

  for (int y = 0; y < patch.bottom - patch.top + SPAN_Y - 1; y++) {
    for (; resized < (y + 1) * STEP_Y + 2; resized++) {
      resizer_blend_rows (
          &resizer, frame, layout, tap_at (table, level.y, patch.top * STEP_Y + resized));
      resize_row (&work, &resizer, lanes, resized);
    }

    for (int x = 0; x < lanes; x += 8) {
      Votes votes[STEP_Y][STEP_X];
      RowSums sums[STEP_Y];

      for (int row = 0; row < STEP_Y; row++)
        cast_votes (&work, y * STEP_Y + row, x, votes[row]);
      for (int row = 0; row < STEP_Y; row++)
        sum_across (votes[row], shares, sums[row]);
      sum_down (&work, sums, shares, x, y);
    }

    /* The last vector steps back rather than write into the next tile. */
    for (int next = 0, done = y - (SPAN_Y - 1); done >= 0 && next < width; next += 8) {
      const int x = min (next, width - 8);

      finish_blocks (&work, x, done, clip,
          blocks + block_at (level, patch.left + x, patch.top + done), level.pitch);
    }
  }
}

kernel void
compute_blocks (SEARCH_PARAMETERS, global const uchar *frame, GstClLayout layout,
    global const float *restrict shares, float clip, global float *blocks)
{
  FOR_EACH_FREE_TILE (index, &tally->tiles_taken[0]) {
    const GstClTile tile = tiles[index];
    const GstClLevel level = levels[tile.level];
    const int2 reach = (int2) (BLOCKS_X - 1, BLOCKS_Y - 1);
    Patch patch = { tile.x, tile.y, min (tile.x + TILE_W, level.x.windows + reach.x),
      min (tile.y + TILE_H, level.y.windows + reach.y) };
    Patches patches;

    patches_find (&patches, level, flags, gated, patch, reach);
    while (patches_next (&patches, &patch)) {
      patch.left = min (patch.left, tile.x + TILE_W - 8);
      patch.right = max (patch.right, patch.left + 8);
      compute_patch (frame, layout, table, level, patch, shares, clip, blocks);
    }
  }
}

/* A row of blocks is a different row of each window above it. This weighs it for ROWS_AT_ONCE of
 * those, and sixteen windows across, so that most multiplications need no load. */
INLINE void
weigh_blocks (
    global const float *blocks, int pitch, global const float *weights, float16 sums[ROWS_AT_ONCE])
{
  UNROLL
  for (int i = 0; i < ROWS_AT_ONCE; i++)
    sums[i] = 0;
  for (int value = 0; value < VALUES; value++) {
#pragma unroll 8
    for (int column = 0; column < BLOCKS_X; column++) {
      const float16 values = vload16 (0, blocks + value * pitch + column);

      UNROLL
      for (int i = 0; i < ROWS_AT_ONCE; i++)
        sums[i] =
            fma (values, (float16) weights[(column * VALUES + value) * WEIGHT_ROWS + i], sums[i]);
    }
  }
}

INLINE void
score_patch (GstClLevel level, Patch patch, global const float *blocks, global const float *weights,
    float bias, float16 scores[SCORE_SIDE][SCORE_SIDE / 16])
{
  const int rows = patch.bottom - patch.top, vectors = (patch.right - patch.left + 15) / 16;

  for (int y = 0; y < rows; y++) {
    for (int x = 0; x < vectors; x++)
      scores[y][x] = bias;
  }
  for (int y = 0; y < rows + BLOCKS_Y - 1; y++) {
    for (int x = 0; x < vectors; x++) {
      for (int first = 0; first <= min (y, BLOCKS_Y - 1); first += ROWS_AT_ONCE) {
        float16 sums[ROWS_AT_ONCE];

        if (y - first - (ROWS_AT_ONCE - 1) >= rows)
          continue;
        weigh_blocks (blocks + block_at (level, patch.left + 16 * x, patch.top + y), level.pitch,
            weights + first, sums);
        UNROLL
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
          if (first + i < BLOCKS_Y && (uint) (y - first - i) < (uint) rows)
            scores[y - first - i][x] += sums[i];
        }
      }
    }
  }
}

kernel void
score_windows (SEARCH_PARAMETERS, global const float *blocks, global const float *weights,
    float bias, float threshold)
{
  FOR_EACH_FREE_TILE (index, &tally->tiles_taken[1]) {
    const GstClTile tile = tiles[index];
    const GstClLevel level = levels[tile.level];
    Patch patch = { tile.x, tile.y, min (tile.x + SCORE_SIDE, level.x.windows),
      min (tile.y + SCORE_SIDE, level.y.windows) };
    float16 scores[SCORE_SIDE][SCORE_SIDE / 16];
    Patches patches;

    patches_find (&patches, level, flags, gated, patch, 0);
    while (patches_next (&patches, &patch)) {
      score_patch (level, patch, blocks, weights, bias, scores);
      for (int y = patch.top; y < patch.bottom; y++) {
        const float *row = (const float *) scores[y - patch.top] - patch.left;

        for (int x = patch.left; x < patch.right; x++) {
          if (row[x] >= threshold && window_counts (level, flags, gated, x, y))
            add_hit (tally, capacity, tile.level, x, y, row[x]);
        }
      }
    }
  }
}
