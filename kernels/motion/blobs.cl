/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the connected regions of a mask. A group owns a row. The list starts at blobs[1], and the
 * area of blobs[0] is its length. */
#define LANES (GPU ? 64 : 1)

#include "runs.cl"

kernel
GROUPS_OF (LANES, 1) void find_runs (
    RUN_ARGUMENTS, global const uchar *mask, GstClLayout layout, global GstClBlob *blobs)
{
  JOINABLE ();

  local int edges_of_lane[LANES];
  const int y = get_global_id (1);

  list_runs (RUNS, (global const uint *) ROW (mask, layout, y), layout.stride / 4, edges_of_lane);
  if (y == 0 && get_local_id (0) == 0)
    blobs[0].area = 0;
}

kernel
GROUPS_OF (LANES, 1) void join_runs (RUN_ARGUMENTS)
{
  JOINABLE ();

  const int y = get_global_id (1);
  int above = (y - 1) * capacity;

  FOR_EACH_RUN (run, y)
  {
    join_upward (RUNS, run, &above);
  }
}

kernel
GROUPS_OF (LANES, 1) void measure_blobs (RUN_ARGUMENTS)
{
  JOINABLE ();

  const int y = get_global_id (1);

  FOR_EACH_RUN (run, y)
  {
    add_to_blob (&nodes[run], &nodes[find_root (nodes, run)].as.blob);
  }
}

kernel
GROUPS_OF (LANES, 1) void list_blobs (RUN_ARGUMENTS, int min_area, global GstClBlob *blobs)
{
  JOINABLE ();

  const int y = get_global_id (1);

  FOR_EACH_RUN (run, y)
  {
    if (nodes[run].as.blob.area >= min_area)
      blobs[1 + atomic_inc (&blobs[0].area)] = nodes[run].as.blob;
  }
}
