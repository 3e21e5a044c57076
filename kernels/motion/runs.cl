/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 8-connected components of a mask, by union-find over its runs of foreground.
 *
 * Each row has room for `capacity` runs, the most that its width allows, and run i of row y is
 * number y * capacity + i. After the last row's come the counts of runs in each row.
 * A group owns a row. On a CPU it has one work-item, so the two shapes differ only in LANES,
 * the size of a group, which the including file defines. */
#include "motion.h"

#define RUN_ARGUMENTS global GstClRunNode *nodes, int capacity
#define RUNS nodes, capacity
#define RUNS_IN_ROW(y) ((global int *) (nodes + get_global_size (1) * capacity))[y]

#define FOR_EACH_RUN(run, y) \
  for (int run = (y) *capacity + get_local_id (0), end = (y) *capacity + RUNS_IN_ROW (y); \
       run < end; run += LANES)

/* The low bit of each byte is set where a pixel differs from its left neighbour. One more word
 * than the row has is read as background, to close a run that reaches the end. */
INLINE uint
edges_in_word (global const uint *row, int word, int n_words)
{
  const uint pixels = word < n_words ? row[word] : 0, before = word > 0 ? row[word - 1] : 0;

  return (pixels ^ (pixels << 8 | before >> 24)) & 0x01010101;
}

/* For the whole group to call. @edges_of_lane has room for LANES. */
INLINE void
list_runs (RUN_ARGUMENTS, global const uint *row, int n_words, local int *edges_of_lane)
{
  const int y = get_global_id (1), lane = get_local_id (0);
  const int share = n_words / LANES + 1;
  const int first = lane * share, end = min (first + share, n_words + 1);
  int edge = 2 * y * capacity;

#if GPU
  int count = 0;

  for (int word = first; word < end; word++)
    count += popcount (edges_in_word (row, word, n_words));
  edges_of_lane[lane] = count;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < min (lane, n_words + 1); i++)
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
      /* A run's other edge may be another lane's. */
      if (edge % 2 == 0) {
        nodes[edge / 2].parent = edge / 2;
        nodes[edge / 2].as.blob = (GstClBlob){ { INT_MAX, y, 0, 0 }, 0 };
      }
      nodes[edge / 2].edges[edge % 2] = x;
      edge++;
    }
  }
  if (lane == LANES - 1)
    RUNS_IN_ROW (y) = edge / 2 - y * capacity;
}

/* OpenCL 1.2 has no atomic load. An atomic_or() of 0 would do, but on x86 it becomes a slow fence.
 */
INLINE int
parent_of (global GstClRunNode *nodes, int run)
{
  return atomic_cmpxchg (&nodes[run].parent, -1, -1);
}

/* Parents only ever decrease, so a root is its blob's first run. Each step also shortens the path
 * for others, which keeps tall blobs from costing a step for each row. */
INLINE int
find_root (global GstClRunNode *nodes, int run)
{
  int parent = parent_of (nodes, run);

  while (parent != run) {
    const int grandparent = parent_of (nodes, parent);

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

/* Unites @run with the runs that it touches in the row above, and returns whether there are any.
 * @above starts as that row's first run, and only moves to the right. */
INLINE bool
join_upward (RUN_ARGUMENTS, int run, int *above)
{
  const int y = get_global_id (1);
  const int end = y > 0 ? (y - 1) * capacity + RUNS_IN_ROW (y - 1) : *above;
  int other;

  while (*above < end && nodes[*above].edges[1] < nodes[run].edges[0])
    ++*above;
  for (other = *above; other < end && nodes[other].edges[0] <= nodes[run].edges[1]; other++)
    unite (nodes, run, other);
  return other > *above;
}

/* Adds a run of this group's row to its @blob. */
INLINE void
add_to_blob (global const GstClRunNode *run, global GstClBlob *blob)
{
  const int left = run->edges[0], right = run->edges[1];

  atomic_min (&blob->bounds.left, left);
  atomic_max (&blob->bounds.right, right);
  atomic_max (&blob->bounds.bottom, (int) get_global_id (1) + 1);
  atomic_add (&blob->area, right - left);
}
