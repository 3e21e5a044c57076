/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What has happened to the whole view since the model: a shift, a change of light, more noise.
 * Medians over cells find them, so that things in the view do not count. */

#define SHIFT_SIDE GST_CL_SCENE_SHIFT_SIDE
#define BORDER GST_CL_SCENE_MAX_SHIFT /* of the model, which is not compared */
#define SHIFT_ROWS 16 /* that are compared */
#define SHIFT_PENALTY 1.15f /* a shift must fit so much better than none */
#define SHIFT_OUTLIER 32 /* levels: things and glints count no more than this */

#define CELL GST_CL_SCENE_CELL
#define CELL_ROW_STEP 4
#define LIGHT_REACH 0.3f /* a cell further than this from the frame's gain is taken for a thing */
#define MISFIT 1.0f /* the unrest at which a cell counts half: more than the light has changed */
#define GOOD_LIGHT 100.0f /* the mean luma below which the least variances shrink */
#define DARKEST 0.3f
#define COLORLESS 1.5f /* |U| + |V| */

/* A float's bits are nearly its logarithm, and the same on every device. */
#define BINS 256
#define GAIN_BIN_SHIFT 17 /* 64 bins an octave */
#define UNREST_BIN_SHIFT 19 /* 16 */

#define SUM_OF_16(sums, type) \
  INLINE type sums (type##16 all) \
  { \
    const type##8 eight = all.lo + all.hi; \
    const type##4 four = eight.lo + eight.hi; \
\
    return (four.x + four.z) + (four.y + four.w); \
  }

SUM_OF_16 (sum_ints, int)
SUM_OF_16 (sum_floats, float)

INLINE int2
shift_of (int index)
{
  return (int2) (index % SHIFT_SIDE, index / SHIFT_SIDE) - GST_CL_SCENE_MAX_SHIFT;
}

INLINE int
compared_row (GstClSceneLayout layout, int index)
{
  return BORDER + max (layout.height - 2 * BORDER, 0) * (2 * index + 1) / (2 * SHIFT_ROWS);
}

/* No shift at all fits clearly better than one of a pixel. */
INLINE bool
is_steady (global const int *costs)
{
  global const int *still = costs + GST_CL_SCENE_SHIFTS / 2;

  return SHIFT_PENALTY * *still <
      min (min (still[-1], still[1]), min (still[-SHIFT_SIDE], still[SHIFT_SIDE]));
}

INLINE int2
best_shift (global const int *costs)
{
  int best = GST_CL_SCENE_SHIFTS / 2, least = (int) (costs[best] / SHIFT_PENALTY);

  if (is_steady (costs))
    return 0;
  for (int i = 0; i < GST_CL_SCENE_SHIFTS; i++) {
    best = costs[i] < least ? i : best;
    least = min (least, costs[i]);
  }
  return shift_of (best);
}

INLINE bool
is_ignored (int2 pixel, global const GstClArea *ignored, int n_ignored)
{
  bool inside = false;

  for (int i = 0; i < n_ignored; i++)
    inside |= pixel.x >= ignored[i].left && pixel.x < ignored[i].right &&
        pixel.y >= ignored[i].top && pixel.y < ignored[i].bottom;
  return inside;
}

/* What the kernels that measure cells are given. */
#define VIEW_ARGUMENTS \
  GstClSceneLayout layout, global uchar *bytes, global const GstClArea *ignored, int n_ignored, \
      int factor
#define VIEW layout, bytes, ignored, n_ignored, factor
#define CELL_GRID (((int2) (layout.width, layout.height) + CELL - 1) / CELL)

/* Sums over the pixels of a cell that count. */
enum {
  COUNT,
  FRAME,
  MEAN,
  FRAME_SQUARES,
  PRODUCTS,
  MEAN_SQUARES,
  USUAL,
  FRAME_U,
  FRAME_V,
  MODEL_U,
  MODEL_V,
  SUMS
};

/* Adds to @sums down all the columns of cell @index on a CPU, and down one @column on a GPU. */
INLINE void
sum_columns (VIEW_ARGUMENTS, int index, int column, int2 shift, floatn sums[SUMS])
{
  global const float *model = PART (float, model);
  const int2 corner = CELL * (int2) (index % CELL_GRID.x, index / CELL_GRID.x);
  const intn columns = COLUMNS (corner.x + column);

  if (is_ignored ((corner + CELL / 2) * factor, ignored, n_ignored))
    return;

#define MODEL(plane) (counted * LOAD (PLANE (model, plane) + at + shift.y * layout.pitch + shift.x))

#pragma unroll
  for (int i = 0; i < CELL; i += CELL_ROW_STEP) {
    const int y = corner.y + i, at = AT (corner.x + column, min (y, layout.height - 1));
    const intn clear = INSIDE (columns, y, 0) & INSIDE (columns + shift.x, y + shift.y, 0) &
        (LOAD_INT (PLANE (bytes, VERDICTS) + at) != GST_CL_VERDICT_THING);
    const floatn counted = CONVERT (float, clear & 1);
    const floatn now = counted * LOAD_FLOAT (PLANE (bytes, Y) + at), before = MODEL (MEAN_Y);

    sums[COUNT] += counted;
    sums[FRAME] += now;
    sums[MEAN] += before;
    sums[FRAME_SQUARES] += now * now;
    sums[PRODUCTS] += now * before;
    sums[MEAN_SQUARES] += before * before;
    sums[USUAL] += MODEL (LUMA_VARIANCE);
    sums[FRAME_U] += counted * (LOAD_FLOAT (PLANE (bytes, U) + at) - 128.0f);
    sums[FRAME_V] += counted * (LOAD_FLOAT (PLANE (bytes, V) + at) - 128.0f);
    sums[MODEL_U] += MODEL (MEAN_U);
    sums[MODEL_V] += MODEL (MEAN_V);
  }
}

INLINE void
describe_cell (const float sums[SUMS], global GstClSceneCell *cell)
{
  const float count = sums[COUNT], divisor = max (count, 1.0f);
  /* What is left when the model is scaled to fit. */
  const float error = sums[FRAME_SQUARES] - SQUARE (sums[PRODUCTS]) / (sums[MEAN_SQUARES] + 1.0f);
  const float unrest = max (error, 1.0f) / (sums[USUAL] + divisor * LUMA_FLOOR);

  cell->weight = count / (CELL * CELL / CELL_ROW_STEP * (1.0f + SQUARE (unrest / MISFIT)));
  cell->ratio = (sums[FRAME] + divisor) / (sums[MEAN] + divisor);
  cell->unrest = unrest;
  cell->luma = sums[FRAME] / divisor;
  cell->color = (fabs (sums[FRAME_U]) + fabs (sums[FRAME_V])) / divisor;
  cell->model_color = (fabs (sums[MODEL_U]) + fabs (sums[MODEL_V])) / divisor;
}

#if GPU

#define CELLS_AT_ONCE GST_CL_SCENE_CELLS_AT_ONCE (GROUP)

/* For the whole group to call: measures the cells from @first on, a thread to a column. */
INLINE void
measure_cells (VIEW_ARGUMENTS, int first, int2 shift, local float16 columns[SUMS][CELLS_AT_ONCE])
{
  const int id = get_local_id (0), count = CELL_GRID.x * CELL_GRID.y - first;
  float sums[SUMS] = { 0 };

  if (id / CELL < count)
    sum_columns (VIEW, first + id / CELL, id % CELL, shift, sums);
#pragma unroll
  for (int i = 0; i < SUMS; i++)
    ((local float *) columns[i])[id] = sums[i];
  barrier (CLK_LOCAL_MEM_FENCE);
  if (id < min (count, CELLS_AT_ONCE)) {
#pragma unroll
    for (int i = 0; i < SUMS; i++)
      sums[i] = sum_floats (columns[i][id]);
    describe_cell (sums, PART (GstClSceneCell, cells) + first + id);
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* A group owns a shift. Further groups measure the cells as if there were none, which is the rule,
 * and spares survey_view's one group that work. */
kernel
GROUPS_OF (GROUP, 1) void try_shifts (VIEW_ARGUMENTS)
{
  local float16 columns[SUMS][CELLS_AT_ONCE];
  local int cost;
  global const float *model = PART (float, model);
  const int index = get_group_id (0), id = get_local_id (0);
  const int2 shift = shift_of (index);
  int sum = 0;

  if (index >= GST_CL_SCENE_SHIFTS) {
    measure_cells (VIEW, (index - GST_CL_SCENE_SHIFTS) * CELLS_AT_ONCE, 0, columns);
    return;
  }
  if (id == 0)
    cost = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int x = BORDER + id; x < layout.width - BORDER && layout.height > 2 * BORDER; x += GROUP) {
#pragma unroll
    for (int i = 0; i < SHIFT_ROWS; i++) {
      const int y = compared_row (layout, i),
                luma = PLANE (bytes, Y)[AT (x - shift.x, y - shift.y)];

      sum += min ((int) abs (luma - (int) PLANE (model, MEAN_Y)[AT (x, y)]), SHIFT_OUTLIER);
    }
  }
  atomic_add (&cost, sum);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (id == 0)
    PART (int, costs)[index] = cost;
}

#else

INLINE void
measure_cell (VIEW_ARGUMENTS, int index, int2 shift)
{
  float16 columns[SUMS] = { 0 };
  float sums[SUMS];

  sum_columns (VIEW, index, 0, shift, columns);
#pragma unroll
  for (int i = 0; i < SUMS; i++)
    sums[i] = sum_floats (columns[i]);
  describe_cell (sums, PART (GstClSceneCell, cells) + index);
}

/* Sums the differences along some rows of the model, for the shifts that go equally far @down. */
INLINE void
sum_differences (GstClSceneLayout layout, global const uchar *bytes, global const float *model,
    int down, intn *sums)
{
  for (int i = 0; i < SHIFT_ROWS; i++) {
    const int y = compared_row (layout, i);
    global const uchar *row = PLANE (bytes, Y) + AT (0, y - down);
    ushortn row_sums[SHIFT_SIDE] = { 0 };

    FOR_EACH_COLUMN (x)
    {
      const ushortn mean =
          CONVERT (ushort, CONVERT (int, LOAD (PLANE (model, MEAN_Y) + AT (x, y))));
      const ushortn most =
          CONVERT (ushort, INSIDE (COLUMNS (x), y, BORDER) ? (intn) SHIFT_OUTLIER : 0);

#pragma unroll
      for (int j = 0; j < SHIFT_SIDE; j++) {
        const ushortn luma = CONVERT (ushort, LOAD (row + x - shift_of (j).x));

        row_sums[j] += min ((ushortn) (max (luma, mean) - min (luma, mean)), most);
      }
    }
#pragma unroll
    for (int j = 0; j < SHIFT_SIDE; j++)
      sums[j] += CONVERT (int, row_sums[j]);
  }
}

/* One work-item goes outward from the middle row of the shifts. A steady view needs only three. */
kernel void
try_shifts (VIEW_ARGUMENTS)
{
  global int *costs = PART (int, costs);

  for (int i = 0; i < SHIFT_SIDE && !(i == 3 && is_steady (costs)); i++) {
    const int down = i % 2 ? -(i + 1) / 2 : i / 2;
    int16 sums[SHIFT_SIDE] = { 0 };

    sum_differences (layout, bytes, PART (float, model), down, sums);
    for (int j = 0; j < SHIFT_SIDE; j++)
      costs[(GST_CL_SCENE_MAX_SHIFT + down) * SHIFT_SIDE + j] = sum_ints (sums[j]);
  }
}

#endif

typedef struct {
  int gains[BINS], unrests[BINS];
  int cells, colored_cells;
  int luma, color, model_color; /* sums of the cells' means; colours are in quarters */
} Totals;

/* A GPU's lanes share the totals. */
#if GPU
#define ADD(total, amount) atomic_add (&(total), amount)
#else
#define ADD(total, amount) ((total) += (amount))
#endif

INLINE int
bin_of (float value, int shift)
{
  return clamp (
      ((as_int (value) - as_int (1.0f) + (1 << (shift - 1))) >> shift) + BINS / 2, 0, BINS - 1);
}

INLINE float
median (local const int *bins, int count, int shift)
{
  int bin = 0, below = 0;

  while (2 * (below + sum_ints (vload16 (0, bins + bin))) < count) {
    below += sum_ints (vload16 (0, bins + bin));
    bin += 16;
  }
  for (below += bins[bin]; 2 * below < count;)
    below += bins[++bin];
  return count > 0 ? as_float (as_int (1.0f) + (bin - BINS / 2) * (1 << shift)) : 1.0f;
}

INLINE void
count_cell (global const GstClSceneCell *cell, local Totals *totals)
{
  ADD (totals->gains[bin_of (cell->ratio, GAIN_BIN_SHIFT)], 1);
  ADD (totals->unrests[bin_of (cell->unrest, UNREST_BIN_SHIFT)], 1);
  ADD (totals->cells, 1);
  ADD (totals->colored_cells, cell->color > 2 * COLORLESS);
  ADD (totals->luma, (int) cell->luma);
  ADD (totals->color, (int) (4 * cell->color));
  ADD (totals->model_color, (int) (4 * cell->model_color));
}

/* The mean ratio of the nine cells around, by Tukey's weights about the frame's @gain. */
INLINE float
local_gain (global const GstClSceneCell *cells, int2 grid, int2 cell, float gain)
{
  float sum = 0.0f, weights = 0.1f;

  for (int y = max (cell.y - 1, 0); y < min (cell.y + 2, grid.y); y++) {
    for (int x = max (cell.x - 1, 0); x < min (cell.x + 2, grid.x); x++) {
      const float excess = cells[y * grid.x + x].ratio / gain - 1.0f;
      const float trust = max (1.0f - SQUARE (excess) * (1.0f / SQUARE (LIGHT_REACH)), 0.0f);
      const float weight =
          (1 + (x == cell.x)) * (1 + (y == cell.y)) * cells[y * grid.x + x].weight * SQUARE (trust);

      sum += weight * excess;
      weights += weight;
    }
  }
  return gain * (1.0f + sum / weights);
}

/* One group; a lane owns some cells. */
kernel
GROUPS_OF (GROUP, 1) void survey_view (VIEW_ARGUMENTS, global GstClSceneSurvey *survey)
{
  local Totals totals;
  global GstClSceneCell *cells = PART (GstClSceneCell, cells);
  const int lane = get_local_id (0);
  const int2 grid = CELL_GRID, shift = best_shift (PART (int, costs));

#if GPU
  local float16 columns[SUMS][CELLS_AT_ONCE];

  for (int i = 0; (shift.x || shift.y) && i < grid.x * grid.y; i += CELLS_AT_ONCE)
    measure_cells (VIEW, i, shift, columns);
#else
  for (int i = 0; i < grid.x * grid.y; i++)
    measure_cell (VIEW, i, shift);
#endif

  for (int i = lane; i < sizeof totals / sizeof (int); i += GROUP)
    ((local int *) &totals)[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = lane; i < grid.x * grid.y; i += GROUP) {
    if (cells[i].weight > 0.0f)
      count_cell (&cells[i], &totals);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  const float gain = median (totals.gains, totals.cells, GAIN_BIN_SHIFT);

  for (int i = lane; i < grid.x * grid.y; i += GROUP)
    cells[i].gain = local_gain (cells, grid, (int2) (i % grid.x, i / grid.x), gain);
  if (lane > 0)
    return;

  const float count = max (totals.cells, 1), color = totals.color / (4 * count);
  const float model_color = totals.model_color / (4 * count);
  const float brightness = clamp (totals.luma / (count * GOOD_LIGHT), DARKEST, 1.0f);

  *survey = (GstClSceneSurvey){ shift.x, shift.y, gain,
    max (median (totals.unrests, totals.cells, UNREST_BIN_SHIFT), 1.0f), SQUARE (brightness),
    gain * model_color > 3 * color + COLORLESS ||
        (model_color < COLORLESS / 2 && 2 * totals.colored_cells > totals.cells),
    0 };
}
