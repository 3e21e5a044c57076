/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search of corners.cl for a GPU: a group owns a tile, and keeps in local memory the gradient
 * products two pixels around it and the responses one pixel around it. */

#define TILE_WIDTH GST_CL_CORNER_GPU_TILE_WIDTH
#define TILE_HEIGHT GST_CL_CORNER_GPU_TILE_HEIGHT (GROUP)
#define COLUMNS (TILE_WIDTH + 4)
#define ROWS (TILE_HEIGHT + 4)

/* A thread owns this many rows of one column. */
#define RUN (ROWS * COLUMNS / GROUP)

INLINE Split
sum_row (local const float *at)
{
  return add_three (split (at[-1]), split (at[0]), split (at[1]));
}

INLINE float
highest_of_three (local const float *at)
{
  return max (max (at[-1], at[0]), at[1]);
}

kernel
GROUPS_OF (COLUMNS, ROWS / RUN) void find_candidates (global const uchar *gray, GstClLayout layout,
    int harris, float quality, global const GstClArea *ignored, int n_ignored,
    global GstClCornerCounters *counters, global ulong *candidates, uint room)
{
  JOINABLE ();

  local float products[3][ROWS][COLUMNS], responses[ROWS][COLUMNS];
  local uint maximum;
  const int column = get_local_id (0), first_row = get_local_id (1) * RUN;
  const bool leads = column == 0 && first_row == 0;
  const int x = (int) get_group_id (0) * TILE_WIDTH - 2 + column;
  const int top = (int) get_group_id (1) * TILE_HEIGHT - 2;
  const bool own_column = column >= 2 && column < COLUMNS - 2 && x < layout.width;
  const int own_end = min (ROWS - 2, layout.height - top);

  if (leads)
    maximum = 0;
#pragma unroll
  for (int j = 0; j < RUN; j++) {
    const int row = first_row + j;
    global const uchar *at =
        ROW (gray, layout, reflect101 (top + row, layout.height)) + reflect101 (x, layout.width);
    float pixels[3][3], own[3];

#pragma unroll
    for (int i = 0; i < 9; i++)
      pixels[i / 3][i % 3] = at[(i / 3 - 1) * layout.stride + i % 3 - 1];
    multiply_gradients (pixels, own);
#pragma unroll
    for (int i = 0; i < 3; i++)
      products[i][row][column] = own[i];
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  if (column >= 1 && column < COLUMNS - 1) {
    float sums[3][RUN], highest = 0;

#pragma unroll
    for (int i = 0; i < 3; i++) {
      Split above = sum_row (&products[i][max (first_row - 1, 0)][column]);
      Split here = sum_row (&products[i][first_row][column]);

#pragma unroll
      for (int j = 0; j < RUN; j++) {
        const Split below = sum_row (&products[i][min (first_row + j + 1, ROWS - 1)][column]);

        sums[i][j] = join (add_three (above, here, below));
        above = here, here = below;
      }
    }
#pragma unroll
    for (int j = 0; j < RUN; j++) {
      const int row = first_row + j;
      const float response = respond (sums[0][j], sums[1][j], sums[2][j], harris);

      responses[row][column] = response;
      if (own_column && row >= 2 && row < own_end && response > highest &&
          !is_ignored (x, top + row, ignored, n_ignored))
        highest = response;
    }
    atomic_max (&maximum, as_uint (highest));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (leads)
    maximum = max (maximum, atomic_max (&counters->maximum, maximum));
  barrier (CLK_LOCAL_MEM_FENCE);

  const float threshold = as_float (maximum) * quality;

  for (int row = max (first_row, 2); own_column && row < min (first_row + RUN, own_end); row++) {
    local const float *at = &responses[row][column];

    if (*at > threshold && *at >= highest_of_three (at) && *at >= highest_of_three (at - COLUMNS) &&
        *at >= highest_of_three (at + COLUMNS) && is_interior (x, top + row, layout) &&
        !is_ignored (x, top + row, ignored, n_ignored)) {
      const ulong key = key_of (*at, x, top + row);
      const uint slot = atomic_inc (&counters->found);

      atomic_inc (&counters->histogram[bin_of (key)]);
      if (slot < room)
        candidates[slot] = key;
    }
  }
}
