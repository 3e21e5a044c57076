/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cascades on a GPU. See cascade.cl for the options and layouts.
 *
 * A group owns a tile at a time, 32 windows wide so that a row's windows are the bits of a word.
 * Each stage thins a list of windows; once there are fewer than threads, several threads share a
 * window's trees. With the option IN_LOCAL the tile's pixels and integrals are in local memory;
 * those of a large window are in the group's part of a global scratch buffer. */
typedef uint Sums;
typedef int Counts;
typedef float Real;
typedef long Wide;

#if IN_LOCAL
#define SPACE local
#define SYNC() barrier (CLK_LOCAL_MEM_FENCE)
#else
#define SPACE global
#define SYNC() barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif
typedef SPACE const uint *Window;
#define LOAD(integral, offset) (integral)[offset]
#define CONVERT(type, value) ((type) (value))
#define CORNERS(node, i) *(global const int4 *) (node)->corners[i]

#include "cascade.cl"

#define WINDOWS (TILE_W * TILE_H)
#define TILE_WORDS (PLANE * (1 + TILTED) + (PLANE + 3) / 4)
#define FOR_EACH(i, count) for (int i = get_local_id (0); i < (count); i += GROUP)

INLINE uint
rectangle_sum (Window window, int4 corners)
{
  return window[corners.x] - window[corners.y] - window[corners.z] + window[corners.w];
}

#if LBP
INLINE int
is_in_subset (global const uint *subset, uint code)
{
  return subset[code >> 5] >> code & 1;
}
#endif

/* A window is known by its index in the tile. */
typedef struct {
  float scales[WINDOWS];
  int sums[WINDOWS];
  ushort lists[2][WINDOWS];
  int counts[3]; /* of the lists before a stage, after it, and one being reset */
  uint rejects[TILE_H]; /* by the first stage */
  int open_runs;
} Shared;

typedef struct {
  SPACE uint *integral;
  SPACE uchar *pixels;
  int step, width, height; /* in pixels */
} Tile;

typedef struct {
  global const GstClStage *stages;
  global const int *roots;
  global const Node *nodes;
} Cascade;

INLINE SPACE const uint *
window_of (Tile tile, int window)
{
  return tile.integral + window / TILE_W * tile.step * PITCH + window % TILE_W;
}

/* A thread for each row, then one for each column; the pitch is odd, so neither collides in a bank.
 */
INLINE void
sum_rows (Tile tile, bool squared)
{
  FOR_EACH (y, tile.height + 1) {
    SPACE uint *row = tile.integral + y * PITCH;
    uint sum = row[0] = 0;

    /* Loads come in eights, since one that followed a store would have to wait for it. */
    for (uint x = 0; x < tile.width; x += 8) {
      SPACE uint *even = row + COLUMN (x, tile.step), *odd = row + COLUMN (x + 1, tile.step);
      uint pixels[8];

#pragma unroll
      for (int i = 0; i < 8; i++)
        pixels[i] = y ? tile.pixels[(y - 1) * PITCH + x + i] : 0;
#pragma unroll
      for (int i = 0; i < 8; i++) {
        sum += squared ? pixels[i] * pixels[i] : pixels[i];
        if (x + i < tile.width)
          (i % 2 ? even : odd)[tile.step == 2 ? (i + 1) / 2 : (i + 1) / 2 * 2] = sum;
      }
    }
  }
  SYNC ();
}

INLINE void
sum_columns (Tile tile)
{
  FOR_EACH (x, tile.width + 1) {
    SPACE uint *column = tile.integral + COLUMN (x, tile.step);
    uint sum = 0;

#pragma unroll 8
    for (int y = 1; y <= tile.height; y++)
      column[y * PITCH] = sum += column[y * PITCH];
  }
  SYNC ();
}

/* The tilted integral is the difference of the rows' running sums, added up along the rising and
 * the falling diagonals. A thread owns a diagonal. */
INLINE void
sum_diagonals (Tile tile, bool rising)
{
  FOR_EACH (diagonal, tile.width + tile.height + 1) {
    uint sum = 0;

    for (int y = 0; y <= tile.height; y++) {
      const int x = rising ? diagonal - y : diagonal - tile.height + y;
      SPACE uint *row = tile.integral + y * PITCH;

      if (x < 0 || x > tile.width)
        continue;
      sum += row[COLUMN (rising ? x : max (x - 1, 0), tile.step)];
      row[PLANE + COLUMN (x, tile.step)] = rising ? sum : row[PLANE + COLUMN (x, tile.step)] - sum;
    }
  }
  SYNC ();
}

/* Builds the integrals and scales of the tile at window (@left, @top) of the level. */
INLINE void
load_tile (local Shared *shared, Tile tile, global const uchar *restrict frame, GstClLayout layout,
    global const uint *restrict table, GstClLevel level, int left, int top)
{
  const int id = get_local_id (0);

  for (int x = id % 32; x < tile.width; x += 32) {
    const uint tap_x = tap_at (table, level.x, left * tile.step + x);

#pragma unroll 2
    for (int y = id / 32; y < tile.height; y += GROUP / 32)
      tile.pixels[y * PITCH + x] = resized_pixel (frame + layout.offset, layout.stride, tap_x,
          tap_at (table, level.y, top * tile.step + y));
  }
  FOR_EACH (y, TILE_H)
    shared->rejects[y] = 0;
  SYNC ();

#if !LBP
  sum_rows (tile, true);
  sum_columns (tile);
  FOR_EACH (window, WINDOWS)
    shared->scales[window] = as_float (inner_sum (window_of (tile, window), tile.step));
  SYNC ();
#endif
  sum_rows (tile, false);
#if TILTED
  sum_diagonals (tile, true);
  sum_diagonals (tile, false);
#endif
  sum_columns (tile);
  FOR_EACH (window, WINDOWS)
    shared->scales[window] = LBP ? 1
                                 : contrast_scale (inner_sum (window_of (tile, window), tile.step),
                                       as_uint (shared->scales[window]));
}

#if STUMPS

/* The corners come two to a word. */
INLINE int
stump_sum (Window window, uint2 corners)
{
#define AT(bytes) *(Window) ((local const uchar *) window + (bytes))

  return AT (corners.x & 0xffff) - AT (corners.x >> 16) - AT (corners.y & 0xffff) +
      AT (corners.y >> 16);
}

/* The arithmetic of goes_left(), from three loads. */
INLINE int
leaf_of (Cascade cascade, int tree, Window window, float scale)
{
  global const uint4 *parts = (global const uint4 *) (cascade.nodes + tree);
  const uint4 corners = parts[0], third_and_leaves = parts[1];
  const float4 weights_and_threshold = as_float4 (parts[2]);
  const float3 weights = weights_and_threshold.xyz;
  float value =
      weights.x * stump_sum (window, corners.lo) + weights.y * stump_sum (window, corners.hi);

  if (weights.z != 0)
    value += weights.z * stump_sum (window, third_and_leaves.lo);
  return value * scale < weights_and_threshold.w ? third_and_leaves.z : third_and_leaves.w;
}

#else

INLINE int
leaf_of (Cascade cascade, int tree, Window window, float scale)
{
  int at = TREES ? cascade.roots[tree] : tree, leaf;

  do {
    global const Node *node = cascade.nodes + at;
    const int4 branches = *(global const int4 *) &node->branches;
    const bool left = goes_left (node, window, scale);

    leaf = left ? branches.x : branches.y;
    at = left ? branches.z : branches.w;
  } while (TREES && at);
  return leaf;
}

#endif

/* The sum of every @parts-th tree of a stage, from its @part-th. */
INLINE int
sum_trees (Cascade cascade, GstClStage stage, Window window, float scale, int part, int parts)
{
  int sum = 0;

#pragma unroll 1
  for (int tree = stage.first_tree + part; tree < stage.end_tree; tree += parts)
    sum += leaf_of (cascade, tree, window, scale);
  return sum;
}

/* Notes the rejects, and returns whether the window passes. */
INLINE bool
try_first_stage (local Shared *shared, Cascade cascade, Tile tile, int window, int *sum)
{
  const float scale = shared->scales[window];

  if (scale == 0)
    return false;
  *sum = sum_trees (cascade, cascade.stages[0], window_of (tile, window), scale, 0, 1);
  if (*sum < cascade.stages[0].threshold)
    atomic_or (&shared->rejects[window / TILE_W], 1u << window % TILE_W);
  return *sum >= cascade.stages[0].threshold;
}

/* Moves the windows that pass from list (@stage - 1) % 2 to the other. */
INLINE void
run_stage (local Shared *shared, Cascade cascade, Tile tile, int stage, int count, bool last)
{
  local const ushort *list = shared->lists[(stage - 1) % 2];
  const int parts = max (GROUP / count, 1);

  FOR_EACH (job, count * parts) {
    const int window = list[job % count];

    atomic_add (&shared->sums[window],
        sum_trees (cascade, cascade.stages[stage], window_of (tile, window), shared->scales[window],
            job / count, parts));
  }
  SYNC ();
  FOR_EACH (i, count) {
    const int window = list[i];

    if (shared->sums[window] >= cascade.stages[stage].threshold)
      shared->lists[stage % 2][atomic_inc (&shared->counts[stage % 3])] = window;
    if (!last)
      shared->sums[window] = 0;
  }
  if (get_local_id (0) == 0)
    shared->counts[(stage + 1) % 3] = 0;
  SYNC ();
}

INLINE int
run_before (uint bits, int x)
{
  return x ? clz (~(bits << (TILE_W - x))) : 0;
}

INLINE bool
is_wanted (GstClLevel level, GstClTile place, global const uchar *flags, int gated, int window)
{
  const int x = place.x + window % TILE_W, y = place.y + window / TILE_W;

  return x < level.x.windows && y < level.y.windows &&
      (!gated || flags[level.first_flag + y * level.x.windows + x]);
}

kernel
GROUPS_OF (GROUP, 1) void search_tiles (SEARCH_PARAMETERS, CASCADE_PARAMETERS, global uint *scratch)
{
  local Shared shared;
#if IN_LOCAL
  local uint words[TILE_WORDS];
#else
  global uint *words = scratch + get_group_id (0) * TILE_WORDS;
#endif

  /* From the coarsest level: its windows live longest, and would be left running alone. */
  for (int index = n_tiles - 1 - get_group_id (0); index >= 0; index -= get_num_groups (0)) {
    const GstClTile place = tiles[index];
    const GstClLevel level = levels[place.level];
    const int step = level.x.step;
    const Cascade cascade = { stages, roots, all_nodes + (step - 1) * n_nodes };
    const Tile tile = { words, (SPACE uchar *) (words + PLANE * (1 + TILTED)), step,
      (TILE_W - 1) * step + WINDOW_W, (TILE_H - 1) * step + WINDOW_H };
    local ushort *runs = shared.lists[n_stages % 2]; /* of rejects, beside each hit */
    local const ushort *hits = shared.lists[(n_stages - 1) % 2];
    int count = 0;

    SYNC ();
    if (get_local_id (0) == 0)
      shared.counts[0] = shared.counts[1] = shared.open_runs = 0;
    SYNC ();
    FOR_EACH (window, WINDOWS) {
      if (window == 0 ? is_wanted (level, place, flags, gated, 0)
                      : gated && is_wanted (level, place, flags, gated, window))
        atomic_or (&shared.open_runs, 1);
    }
    SYNC ();

    /* The first pass searches this tile. Later ones, which are rare, follow runs of rejects through
     * the tiles to its left. */
    for (int left = place.x; shared.open_runs && left >= 0; left -= TILE_W) {
      load_tile (&shared, tile, frame, layout, table, level, left, place.y);
      if (get_local_id (0) == 0)
        shared.open_runs = 0;
      FOR_EACH (window, WINDOWS) {
        int sum;

        if (try_first_stage (&shared, cascade, tile, window, &sum) && left == place.x &&
            is_wanted (level, place, flags, gated, window)) {
          shared.lists[0][atomic_inc (&shared.counts[0])] = window;
          shared.sums[window] = n_stages == 1 ? sum : 0;
        }
      }
      SYNC ();

      count = left == place.x ? shared.counts[0] : count;
      for (int stage = left == place.x ? 1 : n_stages; stage < n_stages && count > 0; stage++) {
        run_stage (&shared, cascade, tile, stage, count, stage == n_stages - 1);
        count = shared.counts[stage % 3];
      }

      FOR_EACH (i, count) {
        const int beyond = place.x + hits[i] % TILE_W - left; /* windows from @left to the hit */
        const int run = left == place.x ? 0 : runs[i];

        if (run < beyond - TILE_W)
          continue;
        runs[i] = run + run_before (shared.rejects[hits[i] / TILE_W], beyond - run);
        if (runs[i] == beyond)
          atomic_or (&shared.open_runs, 1);
      }
      SYNC ();
    }

    FOR_EACH (i, count) {
      if (runs[i] % 2 == 0)
        add_hit (counters, capacity, place.level, place.x + hits[i] % TILE_W,
            place.y + hits[i] / TILE_W, shared.sums[hits[i]] * leaf_unit);
    }
  }
}
