/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the runs of changed pixels to the list of blobs and their features. A group owns a row. */

#define BEYOND 4 /* pixels from an outline, up to which it has an effect */

/* So many lanes share the pixels of a run. A row has few runs, and the longest sets the time. */
#define TEAM (GPU ? 8 : 1)

/* A blob's root is its first run, which touches none above it. So each such run takes an entry of
 * the list now, and no further launch has to list the roots. */
kernel
GROUPS_OF (LANES, 1) void label_runs (SCENE_ARGUMENTS)
{
  JOINABLE ();

  DECLARE_RUNS ();
  const int y = get_global_id (1);
  int above = (y - 1) * capacity;

  FOR_EACH_RUN (run, y)
  {
    if (join_upward (RUNS, run, &above))
      continue;

    const int entry = atomic_inc (&VIEW->n_blobs);

    nodes[run].as.entry = entry;
    BLOBS[entry] = (GstClSceneBlob){ { { INT_MAX, y, 0, 0 }, 0 }, { 0 } };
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
  const int clean = SQUARE (gst_cl_segment_params.clean_error);
  int excess = 0;

  for (int i = 0; i < 3; i++)
    excess += 100 * EDGE_STRENGTH (known + i * layout.plane_size, pitch) -
        gst_cl_segment_params.ghost_percent * EDGE_STRENGTH (frame + i * layout.plane_size, pitch);

  /* Beyond a true outline the frame is the model. Where it is so on neither side, the outline is
   * only that of a detail which a faint object hides. */
  const int error = min (error_beyond (frame, known, pitch), error_beyond (frame, known, -pitch));

  return excess * clean / (64 * (clean + SQUARE (error)));
}

/* Adds a pixel of an outline, which runs across @pitch. */
INLINE void
measure_outline (SCENE_ARGUMENTS, int2 pixel, int2 shift, int pitch, GstClBlobFeatures *own)
{
  const int at = AT (pixel.x, pixel.y), place = at + shift.y * layout.pitch + shift.x;
  const bool old = PART (int, ages)[place] >= gst_cl_segment_params.old_age;
  int flags = 0;

  for (int i = -2; i <= 2; i++)
    flags |= PLANE (bytes, FLAGS)[at + i * pitch];
  own->outline++;
  own->sharp_outline += (flags & FLAG_DIFFERS) != 0;
  own->old_outline += old;
  if (old && INSIDE (pixel.x, pixel.y, BEYOND) &&
      INSIDE (pixel.x + shift.x, pixel.y + shift.y, BEYOND))
    own->edge_excess += edge_excess (layout, bytes + at, PART (float, model) + place, pitch);
}

/* Adds each run to its blob's entry, and tells the run which that is. */
kernel
GROUPS_OF (LANES, 1) void measure_features (SCENE_ARGUMENTS)
{
  JOINABLE ();

  DECLARE_RUNS ();
  const int2 shift = (int2) (VIEW->shift_x, VIEW->shift_y);
  const int y = get_global_id (1), pitch = layout.pitch;
  const int up = y > 0 ? pitch : 0, down = y + 1 < layout.height ? pitch : 0;

  for (int i = get_local_id (0) / TEAM; i < RUNS_IN_ROW (y); i += LANES / TEAM) {
    const int run = y * capacity + i, left = nodes[run].edges[0], right = nodes[run].edges[1];
    const int first = left + get_local_id (0) % TEAM;
    GstClBlobFeatures own = { 0 };

    if (first >= right)
      continue;
    for (int x = first; x < right; x += TEAM) {
      const int flags = PLANE (bytes, FLAGS)[AT (x, y)];
      const int classes = PLANE (bytes, CLASSES)[AT (x, y)]; /* of the last frame */
      global const uchar *changed = PLANE (bytes, CHANGED) + AT (x, y);

      own.matching += (flags & FLAG_MATCHES) != 0;
      own.differing += (flags & FLAG_DIFFERS) != 0;
      own.unlike += (flags & FLAG_UNLIKE) != 0;
      own.solid += (flags & FLAG_SOLID) != 0;
      own.inner_unlike += ((flags & FLAG_UNLIKE) != 0) & changed[-BEYOND] & changed[BEYOND] &
          changed[-BEYOND * pitch] & changed[BEYOND * pitch];
      own.seen_before += PART (int, ages)[AT (x + shift.x, y + shift.y)] > 0;
      own.history += classes & GST_CL_BLOB_OBJECT ? 1 : -((classes & GST_CL_BLOB_TENTATIVE) != 0);
      own.familiar += (*changed & FAMILIAR) != 0;
      own.correlated += (*changed & CORRELATED) != 0;
      own.anticorrelated += (*changed & ANTICORRELATED) != 0;
    }
    own.sampled = IS_SAMPLED (y) && first == left ? right - left : 0;

    for (int x = first; x < right; x += TEAM) {
      global const uchar *changed = PLANE (bytes, CHANGED) + AT (x, y);
      /* The picture's own edge is no outline. */
      const bool upright = (x == left && x > 0) || (x + 1 == right && right < layout.width);

      if (upright || !changed[-up] || !changed[down])
        measure_outline (SCENE, (int2) (x, y), shift, upright ? 1 : pitch, &own);
    }

    const int root = find_root (nodes, run), entry = nodes[root].as.entry;
    global int *total = (global int *) &BLOBS[entry].features;

    if (first == left && run != root)
      nodes[run].as.entry = entry;
    if (first == left)
      add_to_blob (&nodes[run], &BLOBS[entry].blob);
#pragma unroll
    for (int j = 0; j < sizeof own / sizeof (int); j++) {
      if (((int *) &own)[j])
        atomic_add (total + j, ((int *) &own)[j]);
    }
  }
}
