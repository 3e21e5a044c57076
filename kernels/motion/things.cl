/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From changed pixels to blobs, and from what each blob's pixels show to a verdict on it.
 *
 * Two sums over 5x5 pixels make the blobs. The first is lenient and the second strict, which closes
 * small holes and drops thin lines. But for the first kernel, a group owns a row. */

#define WINDOW 5
#define RADIUS (WINDOW / 2)

/* Of the window's mean score, up to 1. */
#define SUPPORT_FROM 0.3f
#define SUPPORT_TO 0.6f
#define STIRRED 0.5f
#define SOLID 0.9f

/* Of its mean vote, from 0 for agreement to 2. */
#define RELIT 0.75f
#define UNLIKE 1.65f

#define FULL_SUPPORT 10 /* 25 of them fit a byte */
#define CHANGED_PERCENT 85 /* of full support */

#define OLD 400 /* milliseconds */
#define GHOST_PERCENT 105 /* how strong its outline is in the model, against the frame */
#define BEYOND 4 /* pixels from an outline, up to which the luma's errors are summed */
#define CLEAN_ERROR 6 /* the sum at which that piece of outline counts half */
#define LEAST_SOLID 5 /* pixels */

/* So many of the largest would fill the picture. */
#define SMALL_IN_PICTURE 100
#define DROPS_IN_PICTURE 300

/* Rows beyond the picture repeat its edge. Columns beyond it hold 0, and are not counted. */
#define ROW_AT(plane, x, y) ((plane) + AT (0, clamp (y, 0, layout.height - 1)) + (x))
#define SUM_ACROSS(at) \
  (LOAD ((at) -2) + LOAD ((at) -1) + LOAD (at) + LOAD ((at) + 1) + LOAD ((at) + 2))

INLINE intn
count_window (intn columns, int width)
{
  return WINDOW * max (min (columns + RADIUS, width - 1) - max (columns - RADIUS, 0) + 1, 1);
}

/* Fills the planes SUPPORT and SIGNS. Both are 0 where the rows next to the pixel's show little
 * change, which spares most of the picture the rest of the window. */
kernel void
weigh_changes (GstClSceneLayout layout, global uchar *bytes)
{
  global const ushort *changes = PART (ushort, changes);

  FOR_EACH_PIXEL (x, y)
  {
    ushortn sum = SUM_ACROSS (ROW_AT (changes, x, y - 1)) + SUM_ACROSS (ROW_AT (changes, x, y + 1));
    const intn none = 0;
    const intn touched =
        ((CONVERT (int, sum) & SCORE_BITS) > 2 * FULL_SCORE) & (COLUMNS (x) < layout.width);
    intn support = 0, signs = 0;

    if (ANY (touched)) {
#pragma unroll
      for (int dy = -RADIUS; dy <= RADIUS; dy += 2)
        sum += SUM_ACROSS (ROW_AT (changes, x, y + dy));

      const intn sums = CONVERT (int, sum), vote = LOAD_INT (changes + AT (x, y)) >> VOTE_SHIFT;
      const floatn count = CONVERT (float, count_window (COLUMNS (x), layout.width));
      const floatn score = CONVERT (float, (sums & SCORE_BITS)) / (count * FULL_SCORE);
      const floatn votes = CONVERT (float, sums >> VOTE_SHIFT);

      support = CONVERT (
          int, (score - SUPPORT_FROM) * (FULL_SUPPORT / (SUPPORT_TO - SUPPORT_FROM)) + 0.5f);
      signs = (vote == VOTE_AGREES ? SIGN_AGREES : none) |
          (vote == VOTE_DIFFERS ? SIGN_DIFFERS : none) |
          (votes < RELIT * count ? SIGN_RELIT : none) |
          (votes > UNLIKE * count ? SIGN_UNLIKE : none) | (score > STIRRED ? SIGN_STIRRED : none) |
          (score > SOLID ? SIGN_SOLID : none);
    }
    STORE (CONVERT (uchar, touched ? clamp (support, 0, FULL_SUPPORT) : 0),
        PLANE (bytes, SUPPORT) + AT (x, y));
    STORE (CONVERT (uchar, touched ? signs : 0), PLANE (bytes, SIGNS) + AT (x, y));
  }
}

/* For the whole group to call. A byte is always the same lane's, so fills may overlap. */
INLINE void
fill (global uchar *row, int left, int right, uchar value)
{
  for (int x = left + ((get_local_id (0) - left) & (LANES - 1)); x < right; x += LANES)
    row[x] = value;
}

/* Fills the plane CHANGED, and lists its runs. */
kernel void
outline_changes (RUN_ARGUMENTS, GstClSceneLayout layout, global uchar *bytes,
    global const GstClArea *ignored, int n_ignored, int factor, int blind,
    global GstClSceneEvidence *evidence)
{
  local int edges_of_lane[LANES];
  const int y = get_global_id (1);
  global uchar *row = PLANE (bytes, CHANGED) + AT (0, y);

  FOR_EACH_COLUMN (x)
  {
    intn changed = blind ? 0 : LOAD_INT (PLANE (bytes, SUPPORT) + AT (x, y)) > 0;

    if (ANY (changed)) {
      ucharn sum = 0;

#pragma unroll
      for (int dy = -RADIUS; dy <= RADIUS; dy++)
        sum += SUM_ACROSS (ROW_AT (PLANE (bytes, SUPPORT), x, y + dy));
      changed &= 100 * CONVERT (int, sum) >
          CHANGED_PERCENT * FULL_SUPPORT * count_window (COLUMNS (x), layout.width);
    }
    STORE (CONVERT (uchar, changed & 1), row + x);
  }
  for (int i = 0; i < n_ignored; i++) {
    const GstClArea area = reduce_area (ignored[i], factor, layout);

    if (y >= area.top && y < area.bottom)
      fill (row, area.left, area.right, 0);
  }
  barrier (CLK_GLOBAL_MEM_FENCE);
  list_runs (RUNS, (global const uint *) row, (layout.width + 3) / 4, edges_of_lane);
  barrier (CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_RUN (run, y)
  {
    evidence[run] = (GstClSceneEvidence){ 0 };
  }
}

/* How far the largest step among five pixels in a line stands out from the others: much at an edge,
 * and little in a texture, however strong. An outline is found only to a pixel or two. */
INLINE int
edge_strength (int4 steps)
{
  const int4 sizes = max (steps, -steps);

  return 4 * max (max (sizes.x, sizes.y), max (sizes.z, sizes.w)) -
      (sizes.x + sizes.y + sizes.z + sizes.w);
}

#define FOUR(at, first, pitch) \
  ((int4) ((int) (at)[(first) * (pitch)], (int) (at)[((first) + 1) * (pitch)], \
      (int) (at)[((first) + 2) * (pitch)], (int) (at)[((first) + 3) * (pitch)]))
#define EDGE_STRENGTH(at, pitch) edge_strength (FOUR (at, -1, pitch) - FOUR (at, -2, pitch))

INLINE int
error_beyond (global const uchar *frame, global const float *known, int pitch)
{
  int error = 0;

  for (int i = 2; i <= BEYOND; i++)
    error += abs (frame[i * pitch] - (int) known[i * pitch]);
  return error;
}

/* Positive if the model has the stronger edge there, in all three components. */
INLINE int
edge_excess (
    GstClSceneLayout layout, global const uchar *frame, global const float *known, int pitch)
{
  int excess = 0;

  for (int i = 0; i < 3; i++)
    excess += 100 * EDGE_STRENGTH (known + i * layout.plane_size, pitch) -
        GHOST_PERCENT * EDGE_STRENGTH (frame + i * layout.plane_size, pitch);

  /* Beyond a true outline the frame is the model. Where it is so on neither side, the outline is
   * only that of a detail which a faint thing hides. */
  const int error = min (error_beyond (frame, known, pitch), error_beyond (frame, known, -pitch));

  return excess * SQUARE (CLEAN_ERROR) / (64 * (SQUARE (CLEAN_ERROR) + SQUARE (error)));
}

kernel void
gather_evidence (RUN_ARGUMENTS, GstClSceneLayout layout, global const uchar *bytes,
    global const GstClSceneSurvey *survey, global GstClSceneEvidence *evidence)
{
  global const float *model = PART (const float, model);
  global const int *ages = PART (const int, ages);
  const int y = get_global_id (1), shift_x = survey->shift_x, shift_y = survey->shift_y;
  const int up = y > 0 ? layout.pitch : 0, down = y + 1 < layout.height ? layout.pitch : 0;

  FOR_EACH_RUN (run, y)
  {
    const int left = nodes[run].edges[0], right = nodes[run].edges[1];
    GstClSceneEvidence own = { 0 };

    for (int x = left; x < right; x++) {
      const int at = AT (x, y), place = AT (x + shift_x, y + shift_y);
      const int signs = PLANE (bytes, SIGNS)[at];
      global const uchar *changed = PLANE (bytes, CHANGED) + at;

      own.agreeing += (signs & SIGN_AGREES) != 0;
      own.differing += (signs & SIGN_DIFFERS) != 0;
      own.unlike += (signs & SIGN_UNLIKE) != 0;
      own.solid += (signs & SIGN_SOLID) != 0;
      own.seen_before += ages[place] > 0;

      /* The picture's own edge is no outline. */
      const bool upright = !(changed[-(x > 0)] & changed[x + 1 < layout.width]);

      if (!upright && changed[-up] && changed[down])
        continue;

      const int across = upright ? 1 : layout.pitch;
      int signs_across = 0;

      for (int i = -2; i <= 2; i++)
        signs_across |= PLANE (bytes, SIGNS)[at + i * across];
      own.outline++;
      own.sharp_outline += (signs_across & SIGN_DIFFERS) != 0;
      own.old_outline += ages[place] >= OLD;
      if (ages[place] >= OLD && INSIDE (x, y, BEYOND) && INSIDE (x + shift_x, y + shift_y, BEYOND))
        own.edge_excess += edge_excess (layout, bytes + at, model + place, across);
    }

    global int *total = (global int *) &evidence[add_to_blob (RUNS, run)];

#pragma unroll
    for (int i = 0; i < sizeof own / sizeof (int); i++) {
      if (((int *) &own)[i])
        atomic_add (total + i, ((int *) &own)[i]);
    }
  }
}

INLINE int
judge (GstClSceneEvidence seen, int area, int picture_area)
{
  const bool is_new = 2 * seen.seen_before < area;

  /* It stands still, and its outline is in the model but not in the frame. */
  if (10 * seen.old_outline > 7 * seen.outline && seen.edge_excess > 0)
    return GST_CL_VERDICT_GHOST;
  /* The background's texture shows, and no part has another, as a thing beside its shadow would. */
  if (seen.agreeing > seen.differing && seen.unlike < 20 + area / 50)
    return GST_CL_VERDICT_LIGHT;
  /* It fades out with no outline, as a lamp's light does on a bare wall. */
  if (10 * seen.sharp_outline < 3 * seen.outline)
    return GST_CL_VERDICT_LIGHT;
  if (seen.solid < LEAST_SOLID || (is_new && 5 * seen.solid < 2 * area))
    return GST_CL_VERDICT_SPECK;
  return area < picture_area / SMALL_IN_PICTURE && 2 * seen.old_outline < seen.outline
      ? GST_CL_VERDICT_SMALL
      : GST_CL_VERDICT_THING;
}

/* The list of blobs follows the survey in its buffer. */
kernel void
judge_blobs (RUN_ARGUMENTS, GstClSceneLayout layout, global GstClSceneEvidence *evidence,
    global GstClSceneSurvey *survey)
{
  const int y = get_global_id (1), picture_area = layout.width * layout.height;

  FOR_EACH_RUN (run, y)
  {
    const GstClBlob blob = nodes[run].blob;

    if (blob.area == 0)
      continue;

    const int verdict = judge (evidence[run], blob.area, picture_area);

    evidence[run].verdict = verdict;
    ((global GstClSceneBlob *) (survey + 1))[atomic_inc (&survey->n_blobs)] =
        (GstClSceneBlob){ blob, verdict,
          verdict >= GST_CL_VERDICT_SPECK && 2 * evidence[run].seen_before < blob.area &&
              blob.area < picture_area / DROPS_IN_PICTURE };
  }
}

/* Fills the plane VERDICTS, and the rows of the full-sized mask that the row stands for. Blobs with
 * a verdict in @things are foreground. */
kernel void
paint_verdicts (RUN_ARGUMENTS, GstClSceneLayout layout, global const GstClSceneEvidence *evidence,
    int things, int factor, global uchar *bytes, global uchar *mask, GstClLayout full)
{
  const int y = get_global_id (1), top = y * factor;
  const int bottom = y + 1 < layout.height ? top + factor : full.height;
  global uchar *verdicts = PLANE (bytes, VERDICTS) + AT (0, y);
  global uint *words = (global uint *) ROW (mask, full, top);

  fill (verdicts, 0, layout.width, 0);
  for (int i = get_local_id (0); i < (bottom - top) * full.stride / 4; i += LANES)
    words[i] = 0;
  barrier (CLK_GLOBAL_MEM_FENCE);

  for (int run = y * capacity; run < y * capacity + RUNS_IN_ROW (y); run++) {
    const int left = nodes[run].edges[0], right = nodes[run].edges[1];
    int root = run;

    while (nodes[root].parent != root)
      root = nodes[root].parent;

    const int verdict = evidence[root].verdict;

    fill (verdicts, left, right,
        verdict & things                      ? GST_CL_VERDICT_THING
            : verdict == GST_CL_VERDICT_THING ? GST_CL_VERDICT_SPECK
                                              : verdict);
    for (int row = top; (verdict & things) && row < bottom; row++)
      fill (ROW (mask, full, row), left * factor,
          right < layout.width ? right * factor : full.width, 255);
  }
}
