/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What has happened to the whole view since the model: a shift, a change of light or of focus, more
 * noise, or something that hides it. Medians over cells find them, so that objects do not count. */

#define SHIFT_SIDE GST_CL_SCENE_SHIFT_SIDE
#define SLOPE_REACH 3
#define BORDER (GST_CL_SCENE_MAX_SHIFT + SLOPE_REACH) /* of the model, which is not compared */
#define SHIFT_ROWS GST_CL_SCENE_SHIFT_ROWS
#define CELL_ROW_STEP 4

/* A cell's flags. */
#define CELL_TEXTURED 1
#define CELL_MODEL_TEXTURED 2
#define CELL_VISIBLE 4 /* the model's texture shows, in whatever light */
#define CELL_LOST 8 /* it does not, and noise is not the reason */
#define CELL_INTACT 16 /* it shows as it always does */

/* A float's bits are nearly its logarithm, and the same on every device. */
#define BINS 256
#define GAIN_BIN_SHIFT 17 /* 64 bins an octave */
#define VARIANCE_BIN_SHIFT 19 /* 16 */
#define LEAST_VARIANCE_BIN (1.0f / 256)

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

/* Shifts are compared by the luma's slope along the diagonal. By the luma itself, a change of light
 * could fit a wrong shift better than the right one. */
#define SLOPE(load, at) \
  (load ((at) + SLOPE_REACH * (layout.pitch + 1)) - load ((at) -SLOPE_REACH * (layout.pitch + 1)))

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

  return gst_cl_scene_view_params.shift_margin * *still <
      min (min (still[-1], still[1]), min (still[-SHIFT_SIDE], still[SHIFT_SIDE]));
}

INLINE int2
best_shift (global const int *costs)
{
  int best = GST_CL_SCENE_SHIFTS / 2,
      least = (int) (costs[best] / gst_cl_scene_view_params.shift_margin);

  if (is_steady (costs))
    return 0;
  for (int i = 0; i < GST_CL_SCENE_SHIFTS; i++) {
    best = costs[i] < least ? i : best;
    least = min (least, costs[i]);
  }
  return shift_of (best);
}

/* Sums over the pixels of a cell that count. */
enum {
  COUNT,
  FOREGROUND,
  FRAME,
  MEAN,
  FRAME_SQUARES,
  PRODUCTS,
  MEAN_SQUARES,
  VARIANCE,
  FRAME_U,
  FRAME_V,
  MODEL_U,
  MODEL_V,
  SUMS
};

/* Adds to @sums down all the columns of cell @index on a CPU, and down one @column on a GPU. */
INLINE void
sum_columns (SCENE_ARGUMENTS, int index, int column, int2 shift, floatn sums[SUMS])
{
  global const float *model = PART (float, model);
  const int2 corner = CELL * (int2) (index % CELL_GRID.x, index / CELL_GRID.x);
  const intn columns = COLUMNS (corner.x + column);

#define MODEL(plane) (counted * LOAD (PLANE (model, plane) + at + shift.y * layout.pitch + shift.x))

#pragma unroll
  for (int i = 0; i < CELL; i += CELL_ROW_STEP) {
    const int y = corner.y + i, at = AT (corner.x + column, min (y, layout.height - 1));
    const intn counts = INSIDE (columns, y, 0) & INSIDE (columns + shift.x, y + shift.y, 0) &
        ((LOAD_INT (PLANE (bytes, FLAGS) + at) & FLAG_IGNORED) == 0);
    const floatn counted = CONVERT (float, counts & 1);
    const floatn now = counted * LOAD_FLOAT (PLANE (bytes, Y) + at), before = MODEL (MEAN_Y);

    sums[COUNT] += counted;
    sums[FOREGROUND] +=
        CONVERT (float, counts &LOAD_INT (PLANE (bytes, CLASSES) + at) & GST_CL_BLOB_OBJECT);
    sums[FRAME] += now;
    sums[MEAN] += before;
    sums[FRAME_SQUARES] += now * now;
    sums[PRODUCTS] += now * before;
    sums[MEAN_SQUARES] += before * before;
    sums[VARIANCE] += MODEL (LUMA_VARIANCE);
    sums[FRAME_U] += counted * (LOAD_FLOAT (PLANE (bytes, U) + at) - 128.0f);
    sums[FRAME_V] += counted * (LOAD_FLOAT (PLANE (bytes, V) + at) - 128.0f);
    sums[MODEL_U] += MODEL (MEAN_U);
    sums[MODEL_V] += MODEL (MEAN_V);
  }
}

/* Of a cell whose luma has the variance @contrast, and @covariance with the model's. */
INLINE int
cell_flags (global const GstClSceneCell *cell, float contrast, float covariance)
{
  const GstClSceneViewParams params = gst_cl_scene_view_params;
  const float expected = cell->contrast + cell->variance;
  const int textured = contrast > params.min_contrast ? CELL_TEXTURED : 0;

  if (expected <= params.min_contrast)
    return textured;

  /* Rain and noise lower the correlation, but not the slope. A loss of focus does the reverse. */
  const float full = cell->ratio * cell->contrast;
  const bool kept = covariance > params.min_slope * full && params.min_slope * covariance < full;
  const bool noisy = cell->noise > params.lost_noise;
  const bool correlated = covariance > 0.0f &&
      SQUARE (covariance) > params.min_correlation * (contrast + 0.1f) * cell->contrast;
  /* The model of water or leaves is a blur. There, any texture of about their strength will do. */
  const bool visible = cell->contrast > 3 * cell->variance
      ? correlated || (kept && textured)
      : 8 * contrast > 2 * params.min_contrast + SQUARE (cell->ratio) * expected;

  return textured | CELL_MODEL_TEXTURED | (visible ? CELL_VISIBLE : 0) |
      (kept && !noisy ? CELL_INTACT : 0) | (noisy && !kept ? CELL_LOST : 0);
}

INLINE void
describe_cell (const float sums[SUMS], global GstClSceneCell *cell)
{
  const float each = 1.0f / max (sums[COUNT], 1.0f);
  const float luma = each * sums[FRAME], mean = each * sums[MEAN], variance = each * sums[VARIANCE];
  const float contrast = max (each * sums[MEAN_SQUARES] - SQUARE (mean), 0.0f);
  /* What is left when the model is scaled to fit. */
  const float error =
      each * (sums[FRAME_SQUARES] - SQUARE (sums[PRODUCTS]) / (sums[MEAN_SQUARES] + 1.0f));
  const float noise = max (error, each) / (variance + gst_cl_pixel_params.luma_floor);

  cell->weight =
      (sums[COUNT] - sums[FOREGROUND]) / (CELL * CELL / CELL_ROW_STEP * (1.0f + SQUARE (noise)));
  cell->foreground = sums[COUNT] > 0.0f ? each * sums[FOREGROUND] : -1.0f;
  cell->ratio = (luma + 1.0f) / (mean + 1.0f);
  cell->noise = noise;
  cell->blur_share = max (error - 2 * variance, 0.0f) / (contrast + 1.0f);
  cell->contrast = contrast;
  cell->variance = variance;
  cell->luma = luma;
  cell->color = each * (fabs (sums[FRAME_U]) + fabs (sums[FRAME_V]));
  cell->model_color = each * (fabs (sums[MODEL_U]) + fabs (sums[MODEL_V]));
  cell->flags = cell_flags (
      cell, each * sums[FRAME_SQUARES] - SQUARE (luma), each * sums[PRODUCTS] - luma * mean);
}

#if GPU

#define CELLS_AT_ONCE GST_CL_SCENE_CELLS_AT_ONCE (GROUP)

/* For the whole group to call: measures the cells from @first on, a thread to a column. */
INLINE void
measure_cells (SCENE_ARGUMENTS, int first, int2 shift, local float16 columns[SUMS][CELLS_AT_ONCE])
{
  const int id = get_local_id (0), count = CELL_GRID.x * CELL_GRID.y - first;
  float sums[SUMS] = { 0 };

  if (id / CELL < count)
    sum_columns (SCENE, first + id / CELL, id % CELL, shift, sums);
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

/* Atomics on one word take turns, so the lanes spread a sum over so many. */
#define PARTS 32

/* For the whole group to call: adds to @costs the differences along row @y of the model, for the
 * shifts that go equally far @down. */
INLINE void
add_differences (
    SCENE_ARGUMENTS, int y, int down, local int parts[PARTS][SHIFT_SIDE], global int *costs)
{
  const int lane = get_local_id (0);
  int sum = 0;

  for (int i = lane; i < PARTS * SHIFT_SIDE; i += GROUP)
    ((local int *) parts)[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int x = BORDER + lane; x < layout.width - BORDER; x += GROUP) {
    const int known = (int) SLOPE (LOAD, PLANE (PART (float, model), MEAN_Y) + AT (x, y));
    int errors[SHIFT_SIDE];

    /* No load would pass an atomic. */
#pragma unroll
    for (int i = 0; i < SHIFT_SIDE; i++)
      errors[i] = SLOPE (LOAD_INT, PLANE (bytes, Y) + AT (x - shift_of (i).x, y - down)) - known;
#pragma unroll
    for (int i = 0; i < SHIFT_SIDE; i++)
      atomic_add (&parts[lane % PARTS][i],
          min ((int) abs (errors[i]), gst_cl_scene_view_params.shift_outlier));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (lane >= SHIFT_SIDE)
    return;
  for (int i = 0; i < PARTS; i++)
    sum += parts[i][lane];
  atomic_add (costs + lane, sum);
}

/* A group owns a compared row and a row of the shifts. Further groups measure the cells as if there
 * were no shift, which is the rule, and spares estimate_view's one group that work. */
kernel
GROUPS_OF (GROUP, 1) void try_shifts (SCENE_ARGUMENTS)
{
  JOINABLE ();

  local float16 columns[SUMS][CELLS_AT_ONCE];
  local int parts[PARTS][SHIFT_SIDE];
  const int index = get_group_id (0), first = index % SHIFT_SIDE * SHIFT_SIDE;

  if (index >= GST_CL_SCENE_SHIFT_GROUPS)
    measure_cells (SCENE, (index - GST_CL_SCENE_SHIFT_GROUPS) * CELLS_AT_ONCE, 0, columns);
  else if (layout.height > 2 * BORDER)
    add_differences (SCENE, compared_row (layout, index / SHIFT_SIDE), shift_of (first).y, parts,
        PART (int, costs) + first);
}

#else

INLINE void
measure_cell (SCENE_ARGUMENTS, int index, int2 shift)
{
  float16 columns[SUMS] = { 0 };
  float sums[SUMS];

  sum_columns (SCENE, index, 0, shift, columns);
#pragma unroll
  for (int i = 0; i < SUMS; i++)
    sums[i] = sum_floats (columns[i]);
  describe_cell (sums, PART (GstClSceneCell, cells) + index);
}

#define LOAD_SHORT(pointer) CONVERT (short, LOAD (pointer))

/* Sums the differences along some rows of the model, for the shifts that go equally far @down. */
INLINE void
sum_differences (GstClSceneLayout layout, global const uchar *bytes, global const float *model,
    int down, intn *sums)
{
  for (int i = 0; i < SHIFT_ROWS; i++) {
    const int y = compared_row (layout, i);
    global const uchar *row = PLANE (bytes, Y) + AT (0, y - down);
    short16 row_sums[SHIFT_SIDE] = { 0 };

    FOR_EACH_COLUMN (x)
    {
      const short16 known =
          CONVERT (short, CONVERT (int, SLOPE (LOAD, PLANE (model, MEAN_Y) + AT (x, y))));
      const short16 most = CONVERT (short,
          INSIDE (COLUMNS (x), y, BORDER) ? (intn) gst_cl_scene_view_params.shift_outlier : 0);

#pragma unroll
      for (int j = 0; j < SHIFT_SIDE; j++) {
        const short16 error = SLOPE (LOAD_SHORT, row + x - shift_of (j).x) - known;

        row_sums[j] += min (max (error, -error), most);
      }
    }
#pragma unroll
    for (int j = 0; j < SHIFT_SIDE; j++)
      sums[j] += CONVERT (int, row_sums[j]);
  }
}

/* One work-item goes outward from the middle row of the shifts. A steady view needs only three. */
kernel void
try_shifts (SCENE_ARGUMENTS)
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

/* Cells in the foreground have no say in the histograms and the colours. */
typedef struct {
  int gains[BINS], noises[BINS]; /* by votes */
  int blur_shares[BINS]; /* of the visible cells */
  int votes, colored_votes;
  int luma; /* the sum of the cells' means */
  int color, model_color; /* those sums by votes, in quarters of a level */
  GstClCellCounts cells;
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
count_cell (global GstClSceneCell *cell, local Totals *totals)
{
  const int flags = cell->flags;
  const bool foreground = cell->foreground >= 0.25f;
  const bool visible = !foreground && (flags & CELL_VISIBLE);
  /* Only texture shows that a change of brightness is one of light. */
  const int votes = visible ? gst_cl_scene_view_params.visible_votes
                            : !foreground && !(flags & CELL_MODEL_TEXTURED);

  ADD (totals->cells.all, 1);
  ADD (totals->cells.textured, (flags & CELL_TEXTURED) != 0);
  ADD (totals->cells.model_textured, (flags & CELL_MODEL_TEXTURED) != 0);
  ADD (totals->cells.visible, visible);
  ADD (totals->cells.lost, (flags & CELL_LOST) != 0);
  ADD (totals->cells.intact, (flags & CELL_INTACT) != 0);
  ADD (totals->cells.foreground, foreground);
  ADD (totals->cells.moving, fabs (cell->luma - cell->last_luma) > 2.0f);
  ADD (totals->luma, (int) cell->luma);
  ADD (totals->gains[bin_of (cell->ratio, GAIN_BIN_SHIFT)], votes);
  ADD (totals->noises[bin_of (cell->noise, VARIANCE_BIN_SHIFT)], votes);
  ADD (totals->blur_shares[bin_of (cell->blur_share, VARIANCE_BIN_SHIFT)], visible);
  ADD (totals->votes, votes);
  ADD (totals->colored_votes, cell->color > 2 * gst_cl_scene_view_params.colorless ? votes : 0);
  ADD (totals->color, votes * (int) (4 * cell->color));
  ADD (totals->model_color, votes * (int) (4 * cell->model_color));
  cell->last_luma = cell->luma;
}

/* Where the model has next to no texture to go by, a large foreground is taken to hide it. */
INLINE bool
is_occluded (local const GstClCellCounts *cells)
{
  return cells->visible + 2 < gst_cl_scene_view_params.min_visible * cells->model_textured ||
      cells->foreground > cells->all / 6 + 5 * cells->visible;
}

INLINE bool
has_switched_color (local const Totals *totals, float gain)
{
  const float colorless = gst_cl_scene_view_params.colorless, each = 0.25f / max (totals->votes, 1);
  const float color = each * totals->color, model_color = each * totals->model_color;

  return gain * model_color > 3 * color + colorless ||
      (model_color < colorless / 2 && 2 * totals->colored_votes > totals->votes);
}

/* Sets a cell's tolerance from the nine cells around, and returns their mean ratio, by Tukey's
 * weights about the view's @gain. */
INLINE float
blend_cells (global GstClSceneCell *cells, int2 grid, int2 cell, float gain)
{
  const GstClSegmentParams params = gst_cl_segment_params;
  const float inverse_gain = 1.0f / gain;
  float sum = 0.0f, weights = 0.1f, spread = 0.0f;

  for (int y = max (cell.y - 1, 0); y < min (cell.y + 2, grid.y); y++) {
    for (int x = max (cell.x - 1, 0); x < min (cell.x + 2, grid.x); x++) {
      global const GstClSceneCell *other = cells + y * grid.x + x;
      const float excess = other->ratio * inverse_gain - 1.0f;
      const float trust = max (
          1.0f - SQUARE (excess) * (1.0f / SQUARE (gst_cl_scene_view_params.light_reach)), 0.0f);
      const float weight =
          (1 + (x == cell.x)) * (1 + (y == cell.y)) * other->weight * SQUARE (trust);

      sum += weight * excess;
      weights += weight;
      spread = max (spread,
          params.familiar_variance * other->variance + params.familiar_contrast * other->contrast);
    }
  }
  cells[cell.y * grid.x + cell.x].tolerance = params.familiar_floor + spread;
  return gain * (1.0f + sum / weights);
}

/* Fills the cells and the view. One group; a lane owns some cells. */
kernel
GROUPS_OF (GROUP, 1) void estimate_view (SCENE_ARGUMENTS)
{
  JOINABLE ();

  local Totals totals;
  global GstClSceneCell *cells = PART (GstClSceneCell, cells);
  const int lane = get_local_id (0);
  const int2 grid = CELL_GRID, shift = best_shift (PART (int, costs));

#if GPU
  local float16 columns[SUMS][CELLS_AT_ONCE];

  for (int i = 0; (shift.x || shift.y) && i < grid.x * grid.y; i += CELLS_AT_ONCE)
    measure_cells (SCENE, i, shift, columns);
#else
  for (int i = 0; i < grid.x * grid.y; i++)
    measure_cell (SCENE, i, shift);
#endif

  for (int i = lane; i < sizeof totals / sizeof (int); i += GROUP)
    ((local int *) &totals)[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int i = lane; GPU && i < GST_CL_SCENE_SHIFTS; i += GROUP)
    PART (int, costs)[i] = 0;
  for (int i = lane; i < grid.x * grid.y; i += GROUP) {
    if (cells[i].foreground >= 0.0f)
      count_cell (&cells[i], &totals);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  const bool occluded = is_occluded (&totals.cells);
  const int votes = occluded ? 0 : totals.votes;
  const float gain = median (totals.gains, votes, GAIN_BIN_SHIFT);
  const float blur_share = occluded || totals.cells.visible == 0
      ? 0.0f
      : median (totals.blur_shares, totals.cells.visible, VARIANCE_BIN_SHIFT) - LEAST_VARIANCE_BIN;

  for (int i = lane; i < grid.x * grid.y; i += GROUP) {
    const float local_gain = blend_cells (cells, grid, (int2) (i % grid.x, i / grid.x), gain);

    cells[i].gain = occluded ? 1.0f : local_gain;
    cells[i].blur = blur_share * cells[i].contrast;
  }
  if (lane > 0)
    return;

  const float brightness =
      totals.luma / (max (totals.cells.all, 1) * gst_cl_scene_view_params.good_light);

  VIEW->shift_x = shift.x;
  VIEW->shift_y = shift.y;
  VIEW->gain = gain;
  VIEW->noise = max (median (totals.noises, votes, VARIANCE_BIN_SHIFT), 1.0f);
  VIEW->darkness = SQUARE (clamp (brightness, gst_cl_scene_view_params.darkest, 1.0f));
  VIEW->color_switched = !occluded && has_switched_color (&totals, gain);
  VIEW->occluded = occluded;
  VIEW->cells = totals.cells;
  VIEW->n_blobs = 0;
}
