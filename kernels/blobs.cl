/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 8-connected components of a mask, by union-find over its runs of foreground.
 *
 * Each row has room for `capacity` runs, the most that its width allows, and run i of row y is
 * number y * capacity + i. `edges` holds each run's first column and the one after its last.
 * A group owns a row. On a CPU it has one work-item, so the two shapes differ only in LANES. */
#include "motion.h"

#define LANES (GPU ? GST_CL_BLOB_LANES : 1)

#define ARGUMENTS global int *counts, global ushort *edges, global GstClRunNode *nodes, int capacity

#define FOR_EACH_RUN(run, y) \
  for (int run = (y) *capacity + get_local_id (0), end = (y) *capacity + counts[y]; run < end; \
       run += LANES)

/* The low bit of each byte is set where a pixel differs from its left neighbour. One more word
 * than the row has is read as background, to close a run that reaches the end. */
INLINE uint
edges_in_word (global const uint *row, int word, int n_words)
{
  const uint pixels = word < n_words ? row[word] : 0, before = word > 0 ? row[word - 1] : 0;

  return (pixels ^ (pixels << 8 | before >> 24)) & 0x01010101;
}

kernel void
find_runs (ARGUMENTS, global const uchar *mask, GstClLayout layout, global GstClBlob *blobs)
{
  const int y = get_global_id (1), lane = get_local_id (0), n_words = layout.stride / 4;
  const int share = n_words / LANES + 1;
  const int first = lane * share, end = min (first + share, n_words + 1);
  global const uint *row = (global const uint *) ROW (mask, layout, y);
  int edge = 2 * y * capacity;

#if GPU
  local int edges_of_lane[LANES];
  int count = 0;

  for (int word = first; word < end; word++)
    count += popcount (edges_in_word (row, word, n_words));
  edges_of_lane[lane] = count;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < lane; i++)
    edge += edges_of_lane[i];
#endif

  for (int word = first; word < end; word++) {
#if !GPU
    /* Most of a mask is background. */
    while (word > 0 && word + 8 <= n_words &&
        lane_bits ((vload8 (0, row + word) | vload8 (0, row + word - 1)) != 0) == 0)
      word += 8;
#endif
    int x = 4 * word;

    for (uint bits = edges_in_word (row, word, n_words); bits; bits >>= 8, x++) {
      if (!(bits & 1))
        continue;
      if (edge % 2 == 0)
        nodes[edge / 2] = (GstClRunNode){ edge / 2, { { INT_MAX, y, 0, 0 }, 0 } };
      edges[edge++] = x;
    }
  }
  if (lane == LANES - 1)
    counts[y] = edge / 2 - y * capacity;
  if (y == 0 && lane == 0)
    blobs[0].area = 0;
}

/* Parents only ever decrease, so a root is its blob's first run. Each step also shortens the path
 * for others, which keeps tall blobs from costing a step for each row. */
INLINE int
find_root (global GstClRunNode *nodes, int run)
{
  int parent = atomic_or (&nodes[run].parent, 0);

  while (parent != run) {
    const int grandparent = atomic_or (&nodes[parent].parent, 0);

    if (grandparent != parent)
      atomic_min (&nodes[run].parent, grandparent);
    run = parent;
    parent = grandparent;
  }
  return run;
}

INLINE void
unite (global GstClRunNode *nodes, int a, int b)
{
  for (;;) {
    a = find_root (nodes, a);
    b = find_root (nodes, b);

    const int later = max (a, b);

    if (a == b || atomic_cmpxchg (&nodes[later].parent, later, min (a, b)) == later)
      return;
  }
}

kernel void
join_runs (ARGUMENTS)
{
  const int y = get_global_id (1);

  if (y == 0)
    return;

  const int end_above = (y - 1) * capacity + counts[y - 1];
  int above = (y - 1) * capacity;

  FOR_EACH_RUN (run, y)
  {
    while (above < end_above && edges[2 * above + 1] < edges[2 * run])
      above++;
    for (int other = above; other < end_above && edges[2 * other] <= edges[2 * run + 1]; other++)
      unite (nodes, run, other);
  }
}

kernel void
measure_blobs (ARGUMENTS)
{
  const int y = get_global_id (1);

  FOR_EACH_RUN (run, y)
  {
    global GstClBlob *blob = &nodes[find_root (nodes, run)].blob;
    const int left = edges[2 * run], right = edges[2 * run + 1];

    atomic_min (&blob->bounds.left, left);
    atomic_max (&blob->bounds.right, right);
    atomic_max (&blob->bounds.bottom, y + 1);
    atomic_add (&blob->area, right - left);
  }
}

/* The list starts at blobs[1], and the area of blobs[0] is its length. */
kernel void
list_blobs (ARGUMENTS, int min_area, global GstClBlob *blobs)
{
  const int y = get_global_id (1);

  FOR_EACH_RUN (run, y)
  {
    if (nodes[run].blob.area >= min_area)
      blobs[1 + atomic_inc (&blobs[0].area)] = nodes[run].blob;
  }
}
