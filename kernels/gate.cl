/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which windows hold enough foreground to be searched.
 *
 * The integral has the mask's size: entry (x, y) counts the foreground at or above and left of that
 * pixel. Its pitch is a multiple of 8. */
#include "prefix.cl"
#include "search.h"

#if GPU

#define GROUP_SIDE 16
#define GROUP_SIZE (GROUP_SIDE * GROUP_SIDE)

/* A thread owns one of GROUP_SIDE stretches of a column. */
kernel void
sum_mask_columns (global const uchar *restrict mask, GstClLayout layout,
    global uint *restrict integral, int pitch)
{
  local uint totals[GROUP_SIDE][GROUP_SIDE];
  const int x = min ((int) get_global_id (0), layout.width - 1), stretch = get_local_id (1);
  const int rows = (layout.height + GROUP_SIDE - 1) / GROUP_SIDE;
  const int top = stretch * rows, bottom = min (top + rows, layout.height);
  uint sum = 0;

#pragma unroll 8
  for (int y = top; y < bottom; y++)
    sum += ROW (mask, layout, y)[x] != 0;
  totals[stretch][get_local_id (0)] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);

  if (x != get_global_id (0))
    return;
  sum = 0;
  for (int above = 0; above < stretch; above++)
    sum += totals[above][get_local_id (0)];
#pragma unroll 8
  for (int y = top; y < bottom; y++) {
    sum += ROW (mask, layout, y)[x] != 0;
    integral[y * pitch + x] = sum;
  }
}

/* A group owns a row, and a thread a stretch of it. */
kernel void
sum_mask_rows (global uint *integral, int pitch, int width)
{
  local uint totals[GROUP_SIZE], sixteens[GROUP_SIDE];
  global uint *row = integral + get_group_id (0) * pitch;
  const int id = get_local_id (0), length = (width + GROUP_SIZE - 1) / GROUP_SIZE;
  const int left = id * length, right = min (left + length, width);
  uint sum = 0;

  for (int x = left; x < right; x++)
    sum += row[x];
  totals[id] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);

  sum = 0;
  for (int i = id - id % GROUP_SIDE; i < id; i++)
    sum += totals[i];
  if (id % GROUP_SIDE == GROUP_SIDE - 1)
    sixteens[id / GROUP_SIDE] = sum + totals[id];
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = 0; i < id / GROUP_SIDE; i++)
    sum += sixteens[i];
  for (int x = left; x < right; x++)
    row[x] = sum += row[x];
}

#else

INLINE uint8
load_foreground (global const uchar *pixels)
{
  return min (convert_uint8 (vload8 (0, pixels)), (uint8) 1);
}

/* Row @last of the integral, straight from the mask. */
INLINE void
sum_rows_through (global const uchar *mask, GstClLayout layout, int last, global uint *row)
{
  for (int x = 0; x < layout.width; x++)
    row[x] = 0;
  for (int y = 0; y <= last; y++) {
    global const uchar *pixels = ROW (mask, layout, y);
    int x = 0;

    for (; x + 8 <= layout.width; x += 8)
      vstore8 (vload8 (0, row + x) + load_foreground (pixels + x), 0, row + x);
    for (; x < layout.width; x++)
      row[x] += pixels[x] != 0;
  }
  for (int x = 1; x < layout.width; x++)
    row[x] += row[x - 1];
}

/* A work-item owns a strip of rows. Counting what lies above it costs little beside writing. */
kernel void
sum_mask (global const uchar *mask, GstClLayout layout, global uint *integral, int pitch)
{
  const int2 rows = own_rows (layout.height);

  if (rows.x < rows.y)
    sum_rows_through (mask, layout, rows.x, integral + rows.x * pitch);
  for (int y = rows.x + 1; y < rows.y; y++) {
    global const uchar *pixels = ROW (mask, layout, y);
    global uint *row = integral + y * pitch;
    uint8 sums = 0;
    int x = 0;

    for (; x + 8 <= layout.width; x += 8) {
      sums = sums.s7 + prefix_sums (load_foreground (pixels + x));
      vstore8 (sums + vload8 (0, row + x - pitch), 0, row + x);
    }
    for (uint sum = sums.s7; x < layout.width; x++) {
      sum += pixels[x] != 0;
      row[x] = sum + row[x - pitch];
    }
  }
}

#endif

INLINE uint
foreground_before (global const uint *integral, int pitch, int x, int y)
{
  return x && y ? integral[(y - 1) * pitch + x - 1] : 0;
}

INLINE uint
foreground_in (global const uint *integral, int pitch, uint2 across, uint2 down)
{
  return foreground_before (integral, pitch, across.y, down.y) -
      foreground_before (integral, pitch, across.x, down.y) -
      foreground_before (integral, pitch, across.y, down.x) +
      foreground_before (integral, pitch, across.x, down.x);
}

/* A group, of any size, owns a tile. Most tiles lie over too little foreground for any window. */
kernel void
flag_windows (global const GstClLevel *levels, global const GstClTile *tiles, int tile_side,
    global const uint *table, global const uint *integral, int pitch, int millionths,
    global uchar *flags)
{
  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  global const uint *edges_x = table + level.x.first_edge, *edges_y = table + level.y.first_edge;
  const int right = min (tile.x + tile_side, level.x.windows);
  const int bottom = min (tile.y + tile_side, level.y.windows);
  const uint2 whole_width = (uint2) (edges_x[2 * tile.x], edges_x[2 * right - 1]);

  for (int y = tile.y + get_local_id (1); y < bottom; y += get_local_size (1)) {
    global uchar *row = flags + level.first_flag + y * level.x.windows;
    const uint2 down = vload2 (y, edges_y);
    const bool hopeful = millionths == 0 || foreground_in (integral, pitch, whole_width, down) > 0;

    for (int x = tile.x + get_local_id (0); x < right; x += get_local_size (0)) {
      const uint2 across = vload2 (x, edges_x);
      const ulong area = (across.y - across.x) * (down.y - down.x);

      row[x] = hopeful && area > 0 &&
          foreground_in (integral, pitch, across, down) * 1000000ul >= area * millionths;
    }
  }
}
