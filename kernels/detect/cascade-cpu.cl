/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cascades on a CPU. See cascade.cl for the options and layouts.
 *
 * A work-item owns a tile at a time, 64 windows wide so that a row's windows are the bits of a
 * word. A vector's lanes are neighbouring windows. Each stage thins a list of such groups, which
 * stay vectors to the end, however few of their lanes live.
 *
 * Loads are what a stage costs. So the integral is also kept in 16 bits, where it wraps sooner but
 * still gives the sums of small rectangles, and a vector is a register of such entries. */
#ifdef __AVX2__
#define LANES 16
#endif

#include "lanes.cl"

/* LBP only takes the sums of cells, which are at most a ninth of a window. */
#define ALL_SMALL (LBP && WINDOW_W / 3 * (WINDOW_H / 3) * UCHAR_MAX <= USHRT_MAX)

/* The origin of a group's first window in the integral, and which form of it to read. */
typedef struct {
  const ushort *COPIED narrow;
  const uint *COPIED wide;
  COPIED bool is_small;
} Window;

#if ALL_SMALL
typedef VECTOR (ushort) Sums;
#define LOAD(window, offset) load_lanes ((window).narrow + (offset))
#else
typedef Words Sums;
#define LOAD(window, offset) load_lanes ((window).wide + (offset))
#endif

typedef Ints Counts;
typedef Floats Real;
typedef VECTOR (long) Wide;

#define CORNERS(node, i) \
  (int4) ( \
      (node)->corners[i][0], (node)->corners[i][1], (node)->corners[i][2], (node)->corners[i][3])

#include "cascade.cl"
#include "prefix.cl"
#include "resize-cpu.cl"

#define TILE_ROWS (2 * (TILE_H - 1) + WINDOW_H + 1)

/* So many rows of windows are taken through all stages together; they stay in the L1 cache. */
#define BATCH_ROWS 8

#define SUM_OF_CORNERS(integral, at) \
  (load_lanes (integral + at.x) - load_lanes (integral + at.y) - load_lanes (integral + at.z) + \
      load_lanes (integral + at.w))

INLINE Sums
rectangle_sum (Window window, int4 corners)
{
#if ALL_SMALL
  return SUM_OF_CORNERS (window.narrow, corners);
#else
  return window.is_small ? CONVERT (uint, SUM_OF_CORNERS (window.narrow, corners))
                         : SUM_OF_CORNERS (window.wide, corners);
#endif
}

#if LBP
INLINE uint8
subset_words (global const uint *subset, uint8 index)
{
#ifdef __AVX2__
  return as_uint8 (__builtin_ia32_permvarsi256 (as_int8 (vload8 (0, subset)), as_int8 (index)));
#else
  /* PoCL's shuffle() would pick lane by lane. */
#define ONE_OF_TWO(first) ((index & 1) != 0 ? (uint8) subset[(first) + 1] : (uint8) subset[first])
  const int8 second = (index & 2) != 0;

  return (index & 4) != 0 ? (second ? ONE_OF_TWO (6) : ONE_OF_TWO (4))
                          : (second ? ONE_OF_TWO (2) : ONE_OF_TWO (0));
#endif
}

INLINE Ints
is_in_subset (global const uint *subset, Sums code)
{
#if defined(NATIVE_512) && ALL_SMALL
  const short16 halves =
      __builtin_ia32_permvarhi256 (as_short16 (vload8 (0, subset)), as_short16 (code >> 4));

  return CONVERT (int, (as_ushort16 (halves) & (Sums) 1 << code) != (Sums) 0);
#else
  const Words bit = CONVERT (uint, code), index = bit >> 5;

#if LANES == 8
  return (subset_words (subset, index) >> bit & 1) != 0;
#else
  return ((Words) (subset_words (subset, index.lo), subset_words (subset, index.hi)) >> bit & 1) !=
      0;
#endif
#endif
}
#endif

typedef struct {
  ushort narrow[PLANE * (1 + TILTED)];
  uint wide[ALL_SMALL ? 1 : PLANE * (1 + TILTED)];
  uint squares[LBP ? 1 : PLANE];
  int step;
} Integrals;

typedef struct {
  global const GstClStage *stages;
  global const int *roots;
  global const Node *nodes;
} Cascade;

/* The integrals grow by two vectors of columns at a time, which are held as the even and the odd.
 */
#define CHUNK (2 * LANES)

typedef struct {
  COPIED Words even, odd;
} Chunk;

#if LANES == 8
#define INTERLEAVE(first, second) ((Words) (first, second)).s04152637
#define LAST(vector) (vector).s7
#else
#define INTERLEAVE(first, second) ((Words) (first, second)).s08192a3b4c5d6e7f
#define LAST(vector) (vector).sf
#endif

INLINE Chunk
chunk_of (Words low, Words high)
{
  return (Chunk){ (Words) (low.even, high.even), (Words) (low.odd, high.odd) };
}

/* @part is 0 for the chunk's first LANES columns, in their order, and 1 for the rest. */
INLINE Words
half_of (Chunk chunk, int part)
{
  return part ? INTERLEAVE (chunk.even.hi, chunk.odd.hi) : INTERLEAVE (chunk.even.lo, chunk.odd.lo);
}

/* Stores the chunk at column @x in those of the two rows that are not null. */
INLINE void
store_chunk (ushort *narrow, uint *wide, int step, uint x, Chunk chunk)
{
#pragma unroll
  for (int i = 0; i < 2; i++) {
    const int at = step == 2 ? COLUMN (x + i, 2) : x + i * LANES;
    const Words entries = step == 2 ? (i ? chunk.odd : chunk.even) : half_of (chunk, i);

    if (narrow)
      store_lanes (CONVERT (ushort, entries), narrow + at);
    if (wide)
      store_lanes (entries, wide + at);
  }
}

INLINE void
store_sums (Integrals *integrals, int row, int step, uint x, Chunk chunk)
{
  store_chunk (integrals->narrow + row * PITCH, ALL_SMALL ? 0 : integrals->wide + row * PITCH, step,
      x, chunk);
}

/* Returns the sums of the row's values before each column, and moves @total past these. */
INLINE Chunk
sums_before (Words even, Words odd, Words *total)
{
  const Words through = VECTOR (prefix_sums) (even + odd), before_odd = *total + through - odd;

  *total += LAST (through);
  return (Chunk){ before_odd - even, before_odd };
}

INLINE Chunk
add_to (Chunk *above, Chunk row)
{
  return *above = (Chunk){ above->even + row.even, above->odd + row.odd };
}

/* Builds the integrals under @rows rows of windows, from window (@left, @top) of the level.
 * The tilted one is the difference of the rows' running sums, added up along the two diagonals. */
static void
integrate (Integrals *integrals, global const uchar *frame, GstClLayout layout,
    global const uint *table, GstClLevel level, int left, int top, int rows)
{
  const int step = level.x.step, windows = min (level.x.windows - left, TILE_W);
  const int width = (windows - 1) * step + WINDOW_W + CHUNK & -CHUNK;
  const int height = (rows - 1) * step + WINDOW_H;
  uint rising[PITCH + TILE_ROWS] = { 0 }, falling[PITCH + TILE_ROWS + 1] = { 0 };
  Chunk sums[PITCH / CHUNK] = { 0 }, squares[PITCH / CHUNK] = { 0 };
  Columns columns[PITCH / LANES];
  Resizer resizer;

  resizer_start (&resizer);
  for (int x = 0; x < width; x += LANES)
    resizer_want (&resizer, &columns[x / LANES], table, level.x, left * step + x, 1, INT_MAX);

  integrals->step = step;
  for (int x = 0; x < width; x += CHUNK) {
    for (int plane = 0; plane <= TILTED; plane++)
      store_sums (integrals, plane * TILE_ROWS, step, x, (Chunk){ 0 });
    if (!LBP)
      store_chunk (0, integrals->squares, step, x, (Chunk){ 0 });
  }
  for (int y = 1; y <= height; y++) {
    uint *up = rising + y, *down = falling + TILE_ROWS - y;
    Words total = 0, total_squares = 0;

    resizer_blend_rows (&resizer, frame, layout, table, level.y, top * step + y - 1);
    for (uint x = 0; x < width; x += CHUNK) {
      const Chunk pixels = chunk_of (resized_pixels (&resizer, 0, &columns[x / LANES]),
          resized_pixels (&resizer, 0, &columns[x / LANES + 1]));
      const Chunk running = sums_before (pixels.even, pixels.odd, &total);

      store_sums (integrals, y, step, x, add_to (&sums[x / CHUNK], running));
      if (!LBP)
        store_chunk (0, integrals->squares + y * PITCH, step, x,
            add_to (&squares[x / CHUNK],
                sums_before (pixels.even * pixels.even, pixels.odd * pixels.odd, &total_squares)));
      for (int i = 0, at = x; TILTED && i < 2; i++, at += LANES) {
        store_lanes (load_lanes (up + at) + half_of (running, i), up + at);
        store_lanes (load_lanes (down + at + 1) + half_of (running, i), down + at + 1);
      }
    }
    for (int x = 0; TILTED && x < width; x += CHUNK)
      store_sums (integrals, TILE_ROWS + y, step, x,
          chunk_of (load_lanes (up + x) - load_lanes (down + x),
              load_lanes (up + x + LANES) - load_lanes (down + x + LANES)));
  }
}

/* Neighbouring windows of a row. */
typedef struct {
  COPIED Floats scale;
  COPIED int origin; /* in the integrals */
  COPIED int alive; /* a bit for each */
  COPIED int x, y; /* in the tile */
} Group;

INLINE Group
group_at (const Integrals *integrals, int x, int y, int wanted)
{
  Group group = { 1, y * integrals->step * PITCH + x, wanted, x, y };

#if !LBP
  group.scale = contrast_scale (
      inner_sum ((Window){ .wide = integrals->wide + group.origin }, integrals->step),
      inner_sum ((Window){ .wide = integrals->squares + group.origin }, integrals->step));
  group.alive &= bits_of (group.scale != 0);
#endif
  return group;
}

/* Groups that go through a stage together. LBP's take too many registers for that, short of 32. */
#ifdef NATIVE_512
#define AT_ONCE 2
#else
#define AT_ONCE (LBP ? 1 : 2)
#endif

/* All nodes of a tree are evaluated; a lane takes the leaf of the one that it has come to, which is
 * @next unless this is the root. */
INLINE void
visit_node (global const Node *node, int index, bool is_root, Window window, Floats scale,
    Ints *sum, Ints *next)
{
  const GstClBranches branches = node->branches;
  const Ints left = goes_left (node, window, scale), here = is_root ? (Ints) -1 : *next == index;

  *sum += here & (left ? (Ints) branches.leaves[0] : (Ints) branches.leaves[1]);
  *next = here ? (left ? (Ints) branches.children[0] : (Ints) branches.children[1]) : *next;
}

/* The stage's sums for @count groups, a constant, which share the loads of each node. */
INLINE void
sum_stage (Cascade cascade, int stage, const Integrals *integrals, const Group *groups, int count,
    Ints *sums)
{
  Ints next[AT_ONCE];

#pragma unroll
  for (int i = 0; i < count; i++)
    sums[i] = 0;
  for (int tree = cascade.stages[stage].first_tree; tree < cascade.stages[stage].end_tree; tree++) {
    const int root = TREES ? cascade.roots[tree] : tree;

    for (int at = root; at < (TREES ? cascade.roots[tree + 1] : root + 1); at++) {
      global const Node *node = cascade.nodes + at;

#define VISIT_ALL(is_small) \
  _Pragma ("unroll") for (int i = 0; i < count; i++) visit_node (node, at, at == root, \
      (Window){ \
          integrals->narrow + groups[i].origin, integrals->wide + groups[i].origin, is_small }, \
      groups[i].scale, &sums[i], &next[i])

#if LBP
      VISIT_ALL (ALL_SMALL);
#else
      if (node->is_small)
        VISIT_ALL (true);
      else
        VISIT_ALL (false);
#endif
    }
  }
}

/* Keeps the groups in which a window passes, with their sums. Returns how many. */
static int
run_stage (
    Cascade cascade, int stage, const Integrals *integrals, Group *groups, int count, Ints *sums)
{
  int done = 0, kept = 0;

  for (; done + AT_ONCE <= count; done += AT_ONCE) {
    Ints some[AT_ONCE];

    sum_stage (cascade, stage, integrals, groups + done, AT_ONCE, some);
    for (int i = 0; i < AT_ONCE; i++)
      sums[done + i] = some[i];
  }
  for (; done < count; done++) {
    Ints one;

    sum_stage (cascade, stage, integrals, groups + done, 1, &one);
    sums[done] = one;
  }
  for (int i = 0; i < count; i++) {
    const int alive = groups[i].alive & bits_of (sums[i] >= cascade.stages[stage].threshold);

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

  for (int x = 0; x < columns; x += LANES) {
    Group group = group_at (integrals, x, y, ALL_LANES);
    const int tried = group.alive;
    Ints sums;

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

  for (int x = 0; gated && x < columns; x += LANES)
    wanted |= (ulong) bits_of (CONVERT (int, load_lanes (row + x)) != 0) << x;
  return wanted & ~0ul >> (TILE_W - columns);
}

/* Leaves in @windows those that pass every stage, and their last sums in @scores. */
static void
run_cascade (Cascade cascade, int n_stages, const Integrals *integrals, ulong *windows, int rows,
    int scores[TILE_H][TILE_W])
{
  for (int top = 0; top < rows; top += BATCH_ROWS) {
    Group groups[BATCH_ROWS * TILE_W / LANES];
    Ints sums[BATCH_ROWS * TILE_W / LANES];
    int count = 0;

    for (int y = top; y < min (top + BATCH_ROWS, rows); y++) {
      for (int x = 0; x < TILE_W && windows[y] >> x; x += LANES) {
        groups[count] = group_at (integrals, x, y, windows[y] >> x & ALL_LANES);
        count += groups[count].alive != 0;
      }
      windows[y] = 0;
    }
    for (int stage = 0; stage < n_stages && count > 0; stage++)
      count = run_stage (cascade, stage, integrals, groups, count, sums);
    for (int i = 0; i < count; i++) {
      windows[groups[i].y] |= (ulong) groups[i].alive << groups[i].x;
      store_lanes (sums[i], scores[groups[i].y] + groups[i].x);
    }
  }
}

kernel void
search_tiles (SEARCH_PARAMETERS, CASCADE_PARAMETERS, global uint *unused_scratch)
{
  RETURN_IF_IDLE ();

  FOR_EACH_FREE_TILE (index, &counters->tiles_taken[0]) {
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
          add_hit (counters, capacity, tile.level, tile.x + x, top + y, scores[y][x] * leaf_unit);
      }
    }
  }
}
