/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the pixels' scores to runs of changed pixels.
 *
 * Two sums over 5x5 pixels do that. The first is lenient and the second strict, which closes small
 * holes and drops thin lines. A distinct pixel needs less of the second, which restores the
 * outline.
 */

#define WINDOW 5
#define RADIUS (WINDOW / 2)
#define FULL_SUPPORT 10 /* 25 of them fit a byte */

/* Rows beyond the picture repeat its edge. Columns beyond it hold 0, and are not counted. */
#define ROW_AT(plane, x, y) ((plane) + AT (0, clamp (y, 0, layout.height - 1)) + (x))
#define SUM_ACROSS(at) \
  (LOAD ((at) -2) + LOAD ((at) -1) + LOAD (at) + LOAD ((at) + 1) + LOAD ((at) + 2))

INLINE floatn
count_window (intn columns, int width)
{
  return CONVERT (
      float, WINDOW *max (min (columns + RADIUS, width - 1) - max (columns - RADIUS, 0) + 1, 1));
}

/* Fills the planes SUPPORT and FLAGS. Both are 0 where the rows next to the pixel's show little
 * change, which spares most of the picture the rest of the window. */
kernel void
smooth_scores (SCENE_ARGUMENTS)
{
  JOINABLE ();

  const GstClSegmentParams params = gst_cl_segment_params;
  global const ushort *scores = PART (ushort, scores);

  FOR_EACH_PIXEL (x, y)
  {
    ushortn sum = SUM_ACROSS (ROW_AT (scores, x, y - 1)) + SUM_ACROSS (ROW_AT (scores, x, y + 1));
    const intn none = 0;
    const intn touched = ((CONVERT (int, sum) & (SCORE_DIFFERS - 1)) >
                             (int) (params.min_beside * 2 * WINDOW * FULL_SCORE)) &
        (COLUMNS (x) < layout.width);
    intn support = 0, flags = 0;

    if (ANY (touched)) {
#pragma unroll
      for (int dy = -RADIUS; dy <= RADIUS; dy += 2)
        sum += SUM_ACROSS (ROW_AT (scores, x, y + dy));

      const intn sums = CONVERT (int, sum), own = LOAD_INT (scores + AT (x, y));
      const floatn count = count_window (COLUMNS (x), layout.width);
      const floatn score = CONVERT (float, (sums & (SCORE_DIFFERS - 1))) / (count * FULL_SCORE);
      const floatn differing = CONVERT (float, (sums & (SCORE_MATCHES - SCORE_DIFFERS)));

      support = CONVERT (int,
          (score - params.support_from) *
                  (FULL_SUPPORT / (params.support_to - params.support_from)) +
              0.5f);
      flags = ((own & SCORE_DIFFERS) != 0 ? FLAG_DIFFERS : none) |
          ((own & SCORE_MATCHES) != 0 ? FLAG_MATCHES : none) |
          ((own & SCORE_DISTINCT) != 0 ? FLAG_DISTINCT : none) |
          (differing > params.unlike * SCORE_DIFFERS * count ? FLAG_UNLIKE : none) |
          (score > params.busy ? FLAG_BUSY : none) | (score > params.solid ? FLAG_SOLID : none);
    }
    STORE (CONVERT (uchar, touched ? clamp (support, 0, FULL_SUPPORT) : 0),
        PLANE (bytes, SUPPORT) + AT (x, y));
    STORE (CONVERT (uchar, touched ? flags : 0), PLANE (bytes, FLAGS) + AT (x, y));
  }
}

/* Where a swaying leaf may have come from: on the ring of these points, or half way to it. */
constant int2 RING[] = { (int2) (10, 0), (int2) (7, 7), (int2) (0, 10), (int2) (-7, 7),
  (int2) (-10, 0), (int2) (-7, -7), (int2) (0, -10), (int2) (7, -7) };

/* The model's margin is black, and counts as such. */
INLINE intn
is_familiar (
    GstClSceneLayout layout, global const uchar *frame, global const float *known, float tolerance)
{
  const floatn luma = LOAD_FLOAT (frame);
  const floatn u = LOAD_FLOAT (PLANE (frame, U)) - 128.0f,
               v = LOAD_FLOAT (PLANE (frame, V)) - 128.0f;
  floatn least = INFINITY;

  for (int i = 0; i < 16; i++) {
    const int2 offset = i < 8 ? RING[i] : RING[i - 8] / 2;
    global const float *other = known + offset.y * layout.pitch + offset.x;
    const floatn chroma_error =
        SQUARE (u - LOAD (PLANE (other, MEAN_U))) + SQUARE (v - LOAD (PLANE (other, MEAN_V)));

    least = min (
        least, gst_cl_segment_params.familiar_chroma * SQUARE (luma - LOAD (other)) + chroma_error);
  }
  return least < gst_cl_segment_params.familiar_chroma * tolerance;
}

/* It is blind to the ramp at the edge of a beam, which a gradient is not. */
#define LAPLACIAN(at) \
  (4.0f * LOAD_FLOAT (at) - LOAD_FLOAT ((at) -2) - LOAD_FLOAT ((at) + 2) - \
      LOAD_FLOAT ((at) -2 * layout.pitch) - LOAD_FLOAT ((at) + 2 * layout.pitch))

/* The further bits of the plane CHANGED. */
INLINE intn
sample_pixels (SCENE_ARGUMENTS, int x, int y)
{
  const int known_x = x + VIEW->shift_x, known_y = y + VIEW->shift_y;
  global const uchar *frame = bytes + AT (x, y);
  global const float *known = PART (float, model) + AT (known_x, known_y);
  const floatn grain = LAPLACIAN (known);
  const intn none = 0;
  const intn counts = INSIDE (COLUMNS (x), y, 2) & INSIDE (COLUMNS (known_x), known_y, 2) &
      (fabs (grain) > gst_cl_segment_params.min_laplacian);
  const intn sign = grain * LAPLACIAN (frame) > 0.0f ? (intn) CORRELATED : ANTICORRELATED;

  return (counts ? sign : none) |
      (is_familiar (layout, frame, known, CELL_AT (x, y)->tolerance) ? FAMILIAR : none);
}

/* For the whole group to call. A column is always the same lane's, as in FOR_EACH_COLUMN, so spans
 * may overlap. */
#define FOR_EACH_IN_SPAN(x, left, right) \
  for (int x = (left) + ((get_local_id (0) - (left)) & (LANES - 1)); x < (right); x += LANES)

/* Fills the plane CHANGED, and lists its runs. A group owns a row. The last row and column stand
 * for what is left over of the frame. */
kernel
GROUPS_OF (LANES, 1) void segment_rows (
    SCENE_ARGUMENTS, global const GstClArea *ignored, int n_ignored, int factor, int learning)
{
  JOINABLE ();

  local int edges_of_lane[LANES];
  DECLARE_RUNS ();
  const GstClSegmentParams params = gst_cl_segment_params;
  const int y = get_global_id (1);
  global uchar *row = PLANE (bytes, CHANGED) + AT (0, y), *flags = PLANE (bytes, FLAGS) + AT (0, y);

  FOR_EACH_COLUMN (x)
  {
    intn changed = learning ? 0 : LOAD_INT (PLANE (bytes, SUPPORT) + AT (x, y)) > 0;
    intn bits = IN_BLOB;

    if (ANY (changed)) {
      const floatn needed = (LOAD_INT (flags + x) & FLAG_DISTINCT) != 0
          ? (floatn) params.changed_if_distinct
          : params.changed;
      ucharn sum = 0;

#pragma unroll
      for (int dy = -RADIUS; dy <= RADIUS; dy++)
        sum += SUM_ACROSS (ROW_AT (PLANE (bytes, SUPPORT), x, y + dy));
      changed &=
          CONVERT (float, sum) > needed * FULL_SUPPORT * count_window (COLUMNS (x), layout.width);
      if (IS_SAMPLED (y) && ANY (changed))
        bits |= sample_pixels (SCENE, x, y);
    }
    STORE (CONVERT (uchar, changed ? bits : 0), row + x);
  }
  for (int i = 0; i < n_ignored; i++) {
    const GstClArea area = ignored[i];
    const int left = min (area.left / factor, layout.width - 1);
    const int right = min ((area.right + factor - 1) / factor, layout.width);

    if (y < min (area.top / factor, layout.height - 1) || y * factor >= area.bottom)
      continue;
    FOR_EACH_IN_SPAN (x, left, right)
    {
      row[x] = 0;
      flags[x] |= FLAG_IGNORED;
    }
  }
  barrier (CLK_GLOBAL_MEM_FENCE);
  list_runs (RUNS, (global const uint *) row, (layout.width + 3) / 4, edges_of_lane);
}
