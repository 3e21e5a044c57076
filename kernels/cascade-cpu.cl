/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cascades on a CPU. See cascade.cl for the options and layouts.
 *
 * A work-item owns a tile at a time, 64 windows wide so that a row's windows are the bits of a
 * word. A vector's lanes are eight neighbouring windows. Each stage thins a list of such groups,
 * which stay vectors to the end, however few of their lanes live. */
typedef uint8 Sums;
typedef int8 Counts;
typedef float8 Real;
typedef long8 Wide;

#define SPACE private
#define LOAD(integral, offset) vload8 (0, (integral) + (offset))
#define CONVERT(type, value) convert_##type##8(value)
#define CORNERS(node, i) \
  (int4) ( \
      (node)->corners[i][0], (node)->corners[i][1], (node)->corners[i][2], (node)->corners[i][3])

#include "cascade.cl"
#include "prefix.cl"

#define TILE_ROWS (2 * (TILE_H - 1) + WINDOW_H + 1)

/* So many rows of windows are taken through all stages together; they stay in the L1 cache. */
#define BATCH_ROWS 8

#if LBP
INLINE uint8
subset_word (global const uint *subset, uint8 index)
{
#ifdef __AVX2__
  return as_uint8 (__builtin_ia32_permvarsi256 (as_int8 (vload8 (0, subset)), as_int8 (index)));
#else
  return shuffle (vload8 (0, subset), index);
#endif
}
#endif

typedef struct {
  uint sums[PLANE * (1 + TILTED)];
  uint squares[LBP ? 1 : PLANE];
  int step;
} Integrals;

typedef struct {
  global const GstClStage *stages;
  global const int *roots;
  global const Node *nodes;
} Cascade;

/* Stores sixteen columns from @x, given as the even and the odd ones, on top of the row above. */
INLINE void
store_columns (uint *row, int step, int x, uint8 even, uint8 odd, bool add_above)
{
  uint *first = row + COLUMN (x, step), *second = first + (step == 2 ? PITCH / 2 : 8);
  const uint16 both = (uint16) (even, odd);
  uint16 columns = step == 2 ? both : both.s08192a3b4c5d6e7f;

  if (add_above)
    columns += (uint16) (vload8 (0, first - PITCH), vload8 (0, second - PITCH));
  vstore8 (columns.lo, 0, first);
  vstore8 (columns.hi, 0, second);
}

/* Returns the sums of the pixels before each even column, and moves @total past these sixteen. */
INLINE uint8
sums_before (uint8 even, uint8 odd, uint8 *total)
{
  const uint8 through = prefix_sums (even + odd), before = *total + through - even - odd;

  *total += through.s7;
  return before;
}

/* Builds the integrals under @rows rows of windows, from window (@left, @top) of the level.
 * The tilted one is the difference of the rows' running sums, added up along the two diagonals. */
static void
integrate (Integrals *integrals, global const uchar *frame, GstClLayout layout,
    global const uint *table, GstClLevel level, int left, int top, int rows)
{
  const int step = level.x.step, windows = min (level.x.windows - left + 7 & ~7, TILE_W);
  const int width = (windows - 1) * step + WINDOW_W + 1 + 15 & ~15;
  uint rising[PITCH + TILE_ROWS] = { 0 }, falling[PITCH + TILE_ROWS + 1] = { 0 };
  uint weights[2][PITCH / 2];
  int sources[2][PITCH / 2];
  Resizer resizer;

  resizer_start (&resizer);
  for (int x = 0; x < width; x++) {
    const uint tap = tap_at (table, level.x, left * step + x);

    sources[x % 2][x / 2] = resizer_want (&resizer, tap);
    weights[x % 2][x / 2] = GST_CL_TAP_WEIGHT (tap);
  }

  integrals->step = step;
  for (int x = 0; x < PITCH; x++) {
    integrals->sums[x] = integrals->sums[TILTED * PLANE + x] = 0;
    integrals->squares[LBP ? 0 : x] = 0;
  }
  for (int y = 1; y <= (rows - 1) * step + WINDOW_H; y++) {
    uint *up = rising + y, *down = falling + TILE_ROWS - y;
    uint8 total = 0, total_squares = 0;

    resizer_blend_rows (&resizer, frame, layout, tap_at (table, level.y, top * step + y - 1));
    for (int x = 0; x < width; x += 16) {
      const uint8 even =
          as_uint8 (resized_pixels (&resizer, 0, sources[0] + x / 2, weights[0] + x / 2));
      const uint8 odd =
          as_uint8 (resized_pixels (&resizer, 0, sources[1] + x / 2, weights[1] + x / 2));
      const uint8 before = sums_before (even, odd, &total);

      store_columns (integrals->sums + y * PITCH, step, x, before, before + even, true);
      if (!LBP) {
        const uint8 squares = sums_before (even * even, odd * odd, &total_squares);

        store_columns (
            integrals->squares + y * PITCH, step, x, squares, squares + even * even, true);
      }
      if (TILTED) {
        const uint16 running = ((uint16) (before, before + even)).s08192a3b4c5d6e7f;

        vstore16 (vload16 (0, up + x) + running, 0, up + x);
        vstore16 (vload16 (0, down + x + 1) + running, 0, down + x + 1);
      }
    }
    for (int x = 0; TILTED && x < width; x += 16) {
      const uint16 tilted = vload16 (0, up + x) - vload16 (0, down + x);

      store_columns (integrals->sums + PLANE + y * PITCH, step, x, tilted.even, tilted.odd, false);
    }
  }
}

/* Eight windows of a row. */
typedef struct {
  float8 scale;
  int origin; /* in the integrals */
  int alive; /* a bit for each */
  int x, y; /* in the tile */
} Group;

INLINE Group
group_at (const Integrals *integrals, int x, int y, int wanted)
{
  Group group = { 1, y * integrals->step * PITCH + x, wanted, x, y };

  if (!LBP) {
    group.scale = contrast_scale (inner_sum (integrals->sums + group.origin, integrals->step),
        inner_sum (integrals->squares + group.origin, integrals->step));
    group.alive &= lane_bits (group.scale != 0);
  }
  return group;
}

/* The stage's sums for @count groups, a constant, which share the loads of each node. All nodes of
 * a tree are evaluated; a lane takes the leaf of the one that it has come to. */
INLINE void
sum_stage (Cascade cascade, int stage, const Integrals *integrals, const Group *groups, int count,
    int8 *sums)
{
  int8 next[4];

#pragma unroll
  for (int i = 0; i < count; i++)
    sums[i] = 0;
  for (int tree = cascade.stages[stage].first_tree; tree < cascade.stages[stage].end_tree; tree++) {
    const int root = TREES ? cascade.roots[tree] : tree;

    for (int at = root; at < (TREES ? cascade.roots[tree + 1] : root + 1); at++) {
      global const Node *node = cascade.nodes + at;
      const GstClBranches branches = node->branches;

#pragma unroll
      for (int i = 0; i < count; i++) {
        const int8 left = goes_left (node, integrals->sums + groups[i].origin, groups[i].scale);
        const int8 here = at == root ? (int8) -1 : next[i] == at;

        sums[i] += here & (left ? (int8) branches.leaves[0] : (int8) branches.leaves[1]);
        next[i] =
            here ? (left ? (int8) branches.children[0] : (int8) branches.children[1]) : next[i];
      }
    }
  }
}

#define AT_ONCE (LBP ? 1 : 2)

/* Keeps the groups in which a window passes, with their sums. Returns how many. */
static int
run_stage (
    Cascade cascade, int stage, const Integrals *integrals, Group *groups, int count, int8 *sums)
{
  int done = 0, kept = 0;

  for (; done + AT_ONCE <= count; done += AT_ONCE) {
    int8 some[AT_ONCE];

    sum_stage (cascade, stage, integrals, groups + done, AT_ONCE, some);
    for (int i = 0; i < AT_ONCE; i++)
      sums[done + i] = some[i];
  }
  for (; done < count; done++) {
    int8 one;

    sum_stage (cascade, stage, integrals, groups + done, 1, &one);
    sums[done] = one;
  }
  for (int i = 0; i < count; i++) {
    const int alive = groups[i].alive & lane_bits (sums[i] >= cascade.stages[stage].threshold);

    groups[kept] = groups[i];
    groups[kept].alive = alive;
    sums[kept] = sums[i];
    kept += alive != 0;
  }
  return kept;
}

/* The windows among the first @columns of a row that the first stage rejects. */
static ulong
first_stage_rejects (Cascade cascade, const Integrals *integrals, int y, int columns)
{
  ulong rejects = 0;

  for (int x = 0; x < columns; x += 8) {
    Group group = group_at (integrals, x, y, 0xff);
    const int tried = group.alive;
    int8 sums;

    run_stage (cascade, 0, integrals, &group, 1, &sums);
    rejects |= (ulong) (tried & ~group.alive) << x;
  }
  return rejects;
}

/* The length of the run of set bits that ends just below bit @x. */
INLINE int
run_before (ulong bits, int x)
{
  return x ? clz (~(bits << (TILE_W - x))) : 0;
}

INLINE ulong
wanted_windows (GstClLevel level, global const uchar *flags, int gated, int left, int y)
{
  const int columns = min (level.x.windows - left, TILE_W);
  global const uchar *row = flags + level.first_flag + y * level.x.windows + left;
  ulong wanted = gated ? 0 : ~0ul;

  for (int x = 0; gated && x < columns; x += 8)
    wanted |= (ulong) lane_bits (convert_int8 (vload8 (0, row + x)) != 0) << x;
  return wanted & ~0ul >> (TILE_W - columns);
}

/* Leaves in @windows those that pass every stage, and their last sums in @scores. */
static void
run_cascade (Cascade cascade, int n_stages, const Integrals *integrals, ulong *windows, int rows,
    int scores[TILE_H][TILE_W])
{
  for (int top = 0; top < rows; top += BATCH_ROWS) {
    Group groups[BATCH_ROWS * TILE_W / 8];
    int8 sums[BATCH_ROWS * TILE_W / 8];
    int count = 0;

    for (int y = top; y < min (top + BATCH_ROWS, rows); y++) {
      for (int x = 0; x < TILE_W && windows[y] >> x; x += 8) {
        groups[count] = group_at (integrals, x, y, windows[y] >> x & 0xff);
        count += groups[count].alive != 0;
      }
      windows[y] = 0;
    }
    for (int stage = 0; stage < n_stages && count > 0; stage++)
      count = run_stage (cascade, stage, integrals, groups, count, sums);
    for (int i = 0; i < count; i++) {
      windows[groups[i].y] |= (ulong) groups[i].alive << groups[i].x;
      vstore8 (sums[i], 0, scores[groups[i].y] + groups[i].x);
    }
  }
}

kernel void
search_tiles (SEARCH_PARAMETERS, CASCADE_PARAMETERS, global uint *unused_scratch)
{
  FOR_EACH_FREE_TILE (index, &tally->tiles_taken[0]) {
    const GstClTile tile = tiles[index];
    const GstClLevel level = levels[tile.level];
    const Cascade cascade = { stages, roots, all_nodes + (level.x.step - 1) * n_nodes };
    Integrals integrals __attribute__ ((aligned (64)));
    ulong windows[TILE_H], rejects[TILE_H];
    int scores[TILE_H][TILE_W];
    int top = tile.y, rows = 0;

    for (int y = tile.y; y < min (tile.y + TILE_H, level.y.windows); y++) {
      const ulong wanted = wanted_windows (level, flags, gated, tile.x, y);

      top = rows ? top : y;
      windows[y - top] = wanted;
      rows = wanted ? y - top + 1 : rows;
    }
    if (rows == 0)
      continue;

    integrate (&integrals, frame, layout, table, level, tile.x, top, rows);
    run_cascade (cascade, n_stages, &integrals, windows, rows, scores);
    for (int y = 0; y < rows; y++)
      rejects[y] = first_stage_rejects (cascade, &integrals, y, TILE_W - clz (windows[y]));

    for (int y = 0; y < rows; y++) {
      for (int x = 0; x < TILE_W && windows[y] >> x; x++) {
        if (!(windows[y] >> x & 1))
          continue;

        int run = run_before (rejects[y], x);

        for (int left = tile.x; left > 0 && run == tile.x + x - left; left -= TILE_W) {
          integrate (&integrals, frame, layout, table, level, left - TILE_W, top + y, 1);
          run += run_before (first_stage_rejects (cascade, &integrals, 0, TILE_W), TILE_W);
        }
        if (run % 2 == 0)
          add_hit (tally, capacity, tile.level, tile.x + x, top + y, scores[y][x] * leaf_unit);
      }
    }
  }
}
