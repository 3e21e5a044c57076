/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG on a CPU. See hog.cl for the options and layouts.
 *
 * A work-item owns a tile at a time, and a vector's lanes are neighbouring places on the grid
 * of blocks. Each row of pixels is therefore split into STEP_X phases. A pixel's share in a cell is
 * a product of a share across and a share down, so votes are summed first across one stride, then
 * down one stride, and a block is put together from the strides that it spans. Nothing scatters.
 *
 * More options: TILE_W, TILE_H (blocks), SCORE_SIDE (windows), ROWS_AT_ONCE. */
#include "resize-cpu.cl"

#include "hog.cl"

#define SPAN_X ((BLOCK_W + STEP_X - 1) / STEP_X)
#define SPAN_Y ((BLOCK_H + STEP_Y - 1) / STEP_Y)
#define PLACES (ROUND_UP_TO_LANES (TILE_W + SPAN_X - 1) + LANES)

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
  const int gap = patches->reach.x + LANES / 2;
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

typedef float PixelRow[CHANNELS][STEP_X][PLACES];

typedef struct {
  Columns columns[PLACES / LANES][STEP_X];
  PixelRow rows[STEP_Y + 2]; /* a ring */
  float open[SPAN_Y][SPAN_X][VALUES][PLACES]; /* a ring of unfinished rows of blocks */
} Workspace;

/* Where neighbouring pixels are cheap to pick, a row is resized in its own order, and then dealt
 * into phases. Otherwise each phase is picked directly. */
#if defined(NATIVE_512) && (STEP_X == 4 || STEP_X == 8)
#define DEALT 1
#else
#define DEALT 0
#endif

/* The last stride's gradients look two pixels into the vector after it. */
#define LAST_PHASES (STEP_X > 1 ? 2 : 1)

INLINE void
plan_columns (Workspace *work, Resizer *resizer, global const uint *table, GstClAxis axis, int left,
    int lanes)
{
  resizer_start (resizer);
  for (int x = 0; x <= lanes; x += LANES) {
    const bool dealt = DEALT && x < lanes;

    for (int i = 0; i < (x < lanes ? STEP_X : LAST_PHASES); i++)
      resizer_want (resizer, &work->columns[x / LANES][i], table, axis,
          (left + x) * STEP_X + (dealt ? i * LANES : i), dealt ? 1 : STEP_X,
          (left + lanes) * STEP_X + 1);
  }
}

/* Each round moves the lowest bit of a pixel's index to the top. */
INLINE void
deal_into_phases (Floats pixels[STEP_X])
{
  UNROLL
  for (int piles = 1; piles < STEP_X; piles *= 2) {
    Floats dealt[STEP_X];

    UNROLL
    for (int i = 0; i < STEP_X / 2; i++) {
      dealt[i] = (Floats) (pixels[2 * i].even, pixels[2 * i + 1].even);
      dealt[i + STEP_X / 2] = (Floats) (pixels[2 * i].odd, pixels[2 * i + 1].odd);
    }
    UNROLL
    for (int i = 0; i < STEP_X; i++)
      pixels[i] = dealt[i];
  }
}

INLINE Floats
intensities (const Resizer *resizer, int channel, const Columns *columns)
{
  return intensity (
      CONVERT (float, as_ints (resized_pixels (resizer, CHANNEL_OFFSET (channel), columns))));
}

INLINE void
resize_row (Workspace *work, const Resizer *resizer, int lanes, int y)
{
  PixelRow *row = &work->rows[y % (STEP_Y + 2)];
  uint x = 0;

  for (; DEALT && x < lanes; x += LANES) {
    for (int channel = 0; channel < CHANNELS; channel++) {
      Floats pixels[STEP_X];

      UNROLL
      for (int i = 0; i < STEP_X; i++)
        pixels[i] = intensities (resizer, channel, &work->columns[x / LANES][i]);
      deal_into_phases (pixels);
      UNROLL
      for (int phase = 0; phase < STEP_X; phase++)
        store_lanes (pixels[phase], (*row)[channel][phase] + x);
    }
  }
  for (; x <= lanes; x += LANES) {
    for (int phase = 0; phase < (x < lanes ? STEP_X : LAST_PHASES); phase++) {
      UNROLL
      for (int channel = 0; channel < CHANNELS; channel++)
        store_lanes (intensities (resizer, channel, &work->columns[x / LANES][phase]),
            (*row)[channel][phase] + x);
    }
  }
}

/* A pixel votes for two neighbouring bins: one even and one odd. So one comparison finds what it
 * gives any bin. */
typedef struct {
  COPIED Ints bins[2], amounts[2];
} Votes;

#define PIXELS(row, position) \
  load_lanes ((*(row))[channel][(position) % STEP_X] + x + (position) / STEP_X)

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

    const Floats magnitude = sqrt (gradient.squared), place = direction (gradient);
    const Ints bin = CONVERT (int, place), is_odd = bin << 31;
    const Floats upper = magnitude * (place - CONVERT (float, bin)), lower = magnitude - upper;

    votes[phase] = (Votes){ { (bin + 1) & ~1, bin | 1 },
      { as_ints (select (lower, upper, is_odd)), as_ints (select (upper, lower, is_odd)) } };
  }
}

INLINE Ints
vote_for (const Votes *votes, int bin)
{
  return (votes->bins[bin & 1] == bin) & votes->amounts[bin & 1];
}

/* What one row of a stride gives each cell column, for each place of that stride in a block. */
typedef Floats RowSums[BINS][SPAN_X][CELLS_X];

INLINE void
sum_across (const Votes votes[STEP_X], global const float *restrict shares, RowSums sums)
{
#if BINS <= 18
  UNROLL
#endif
  for (int bin = 0; bin < BINS; bin++) {
    Floats totals[SPAN_X][CELLS_X] = { { 0 } };

    UNROLL
    for (int phase = 0; phase < STEP_X; phase++) {
      const Floats vote =
          as_floats (vote_for (&votes[phase], bin) | (bin ? 0 : vote_for (&votes[phase], BINS)));

      UNROLL
      for (int i = 0; i < SPAN_X * CELLS_X; i++) {
        const int span = i / CELLS_X, cell = i % CELLS_X, pixel = span * STEP_X + phase;

        if (REACHES (pixel, cell, CELL_W, BLOCK_W))
          totals[span][cell] = fma (vote, (Floats) SHARE_X (pixel, cell), totals[span][cell]);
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
        Floats total = span ? load_lanes (open) : 0;

        UNROLL
        for (int row = 0; row < STEP_Y; row++) {
          if (REACHES (span * STEP_Y + row, cell, CELL_H, BLOCK_H))
            total = fma (sums[row][bin][span_x][cell_x],
                (Floats) SHARE_Y (span * STEP_Y + row, cell), total);
        }
        store_lanes (total, open);
      }
    }
  }
}

/* Sums of squares go in four chains, which hides the latency of each addition. */
#define CHAINS 4

INLINE void
finish_blocks (const Workspace *work, int x, int y, float clip, global float *blocks, int pitch)
{
  Floats values[VALUES], raw[CHAINS] = { 0 }, clipped[CHAINS] = { 0 };

#pragma unroll 36
  for (int i = 0; i < VALUES; i++) {
    values[i] = load_lanes (work->open[y % SPAN_Y][0][i] + x);
    for (int span = 1; span < SPAN_X; span++)
      values[i] += load_lanes (work->open[y % SPAN_Y][span][i] + x + span);
    raw[i % CHAINS] = fma (values[i], values[i], raw[i % CHAINS]);
  }

  const Floats before = scale_before_clip (raw[0] + raw[1] + raw[2] + raw[3]);

#pragma unroll 36
  for (int i = 0; i < VALUES; i++) {
    values[i] *= before;
    values[i] = values[i] < clip ? values[i] : clip;
    clipped[i % CHAINS] = fma (values[i], values[i], clipped[i % CHAINS]);
  }

  const Floats after = scale_after_clip (clipped[0] + clipped[1] + clipped[2] + clipped[3]);

  for (int i = 0; i < VALUES; i++)
    store_lanes (values[i] * after, blocks + i * pitch);
}

/* @patch is at least one vector wide. */
INLINE void
compute_patch (global const uchar *frame, GstClLayout layout, global const uint *table,
    GstClLevel level, Patch patch, global const float *restrict shares, float clip,
    global float *blocks)
{
  const int width = patch.right - patch.left, lanes = ROUND_UP_TO_LANES (width + SPAN_X - 1);
  Workspace work __attribute__ ((aligned (64)));
  Resizer resizer;
  int resized = 0;

  plan_columns (&work, &resizer, table, level.x, patch.left, lanes);
  for (int y = 0; y < patch.bottom - patch.top + SPAN_Y - 1; y++) {
    for (; resized < (y + 1) * STEP_Y + 2; resized++) {
      resizer_blend_rows (&resizer, frame, layout, table, level.y, patch.top * STEP_Y + resized);
      resize_row (&work, &resizer, lanes, resized);
    }

    for (int x = 0; x < lanes; x += LANES) {
      global const float *later = blocks + block_at (level, patch.left + x, patch.top + y);
      RowSums sums[STEP_Y];

      for (int row = 0; row < STEP_Y; row++) {
        Votes votes[STEP_X];

        /* The blocks that begin here will be written to memory that is not in the cache. */
        for (int value = row; value < VALUES; value += STEP_Y)
          PREFETCH (later + value * level.pitch + LANES - 1);
        cast_votes (&work, y * STEP_Y + row, x, votes);
        sum_across (votes, shares, sums[row]);
      }
      sum_down (&work, sums, shares, x, y);
    }

    /* The last vector steps back rather than write into the next tile. */
    for (int next = 0, done = y - (SPAN_Y - 1); done >= 0 && next < width; next += LANES) {
      const int x = min (next, width - LANES);

      finish_blocks (&work, x, done, clip,
          blocks + block_at (level, patch.left + x, patch.top + done), level.pitch);
    }
  }
}

kernel void
compute_blocks (SEARCH_PARAMETERS, global const uchar *frame, GstClLayout layout,
    global const float *restrict shares, float clip, global float *blocks)
{
  RETURN_IF_IDLE ();

  FOR_EACH_FREE_TILE (index, &counters->tiles_taken[0]) {
    const GstClTile tile = tiles[index];
    const GstClLevel level = levels[tile.level];
    const int2 reach = (int2) (BLOCKS_X - 1, BLOCKS_Y - 1);
    Patch patch = { tile.x, tile.y, min (tile.x + TILE_W, level.x.windows + reach.x),
      min (tile.y + TILE_H, level.y.windows + reach.y) };
    Patches patches;

    patches_find (&patches, level, flags, gated, patch, reach);
    while (patches_next (&patches, &patch)) {
      patch.left = min (patch.left, tile.x + TILE_W - LANES);
      patch.right = max (patch.right, patch.left + LANES);
      compute_patch (frame, layout, table, level, patch, shares, clip, blocks);
    }
  }
}

/* Vectors of sixteen windows, whose sums for ROWS_AT_ONCE rows fit in registers. */
#define VECTORS_AT_ONCE (LANES / 8)

typedef float16 Scores[SCORE_SIDE][SCORE_SIDE / 16];

/* A row of blocks is a different row of each window above it. This weighs it for ROWS_AT_ONCE of
 * those, and @vectors across, a constant, so that most multiplications need no load. It adds to
 * @scores from (@x, @y) upwards, in the rows from @top to before @end. */
INLINE void
weigh_blocks (global const float *blocks, int pitch, global const float *weights, int vectors,
    Scores scores, int x, int y, int top, int end)
{
  float16 sums[VECTORS_AT_ONCE][ROWS_AT_ONCE] = { { 0 } };

  for (int value = 0; value < VALUES; value++) {
    UNROLL
    for (int v = 0; v < vectors; v++)
      PREFETCH (blocks + (VALUES + value) * pitch + 16 * v + 16);
#pragma unroll 8
    for (int column = 0; column < BLOCKS_X; column++) {
      UNROLL
      for (int v = 0; v < vectors; v++) {
        const float16 values = vload16 (v, blocks + value * pitch + column);

        UNROLL
        for (int i = 0; i < ROWS_AT_ONCE; i++)
          sums[v][i] = fma (
              values, (float16) weights[(column * VALUES + value) * WEIGHT_ROWS + i], sums[v][i]);
      }
    }
  }
  UNROLL
  for (int i = 0; i < ROWS_AT_ONCE * vectors; i++) {
    const int row = y - i / vectors;

    if (row >= top && row < end)
      scores[row][x + i % vectors] += sums[i % vectors][i / vectors];
  }
}

INLINE void
score_patch (GstClLevel level, Patch patch, global const float *blocks, global const float *weights,
    float bias, Scores scores)
{
  const int rows = patch.bottom - patch.top, vectors = (patch.right - patch.left + 15) / 16;

  for (int y = 0; y < rows; y++) {
    for (int x = 0; x < vectors; x++)
      scores[y][x] = bias;
  }
  for (int y = 0; y < rows + BLOCKS_Y - 1; y++) {
    global const float *row = blocks + block_at (level, patch.left, patch.top + y);
    const int top = max (y - (BLOCKS_Y - 1), 0);

    for (int lowest = y; lowest >= top; lowest -= ROWS_AT_ONCE) {
      global const float *some = weights + y - lowest;
      int x = 0;

      if (lowest - (ROWS_AT_ONCE - 1) >= rows)
        continue;
      for (; x + VECTORS_AT_ONCE <= vectors; x += VECTORS_AT_ONCE)
        weigh_blocks (
            row + 16 * x, level.pitch, some, VECTORS_AT_ONCE, scores, x, lowest, top, rows);
      if (VECTORS_AT_ONCE > 1 && x < vectors)
        weigh_blocks (row + 16 * x, level.pitch, some, 1, scores, x, lowest, top, rows);
    }
  }
}

kernel void
score_windows (SEARCH_PARAMETERS, global const float *blocks, global const float *weights,
    float bias, float threshold)
{
  RETURN_IF_IDLE ();

  FOR_EACH_FREE_TILE (index, &counters->tiles_taken[1]) {
    const GstClTile tile = tiles[index];
    const GstClLevel level = levels[tile.level];
    Patch patch = { tile.x, tile.y, min (tile.x + SCORE_SIDE, level.x.windows),
      min (tile.y + SCORE_SIDE, level.y.windows) };
    Scores scores;
    Patches patches;

    patches_find (&patches, level, flags, gated, patch, 0);
    while (patches_next (&patches, &patch)) {
      score_patch (level, patch, blocks, weights, bias, scores);
      for (int y = patch.top; y < patch.bottom; y++) {
        const float *row = (const float *) scores[y - patch.top] - patch.left;

        for (int x = patch.left; x < patch.right; x++) {
          if (row[x] >= threshold && window_counts (level, flags, gated, x, y))
            add_hit (counters, capacity, tile.level, x, y, row[x]);
        }
      }
    }
  }
}
