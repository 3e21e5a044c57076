/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which windows hold enough foreground to be searched.
 *
 * The integral has the mask's size: entry (x, y) counts the foreground at or above and left of that
 * pixel. Its pitch is a multiple of 8. On a GPU it starts anew in each upright strip, so that one
 * launch can make it. */
#include "prefix.cl"
#include "search.h"

INLINE uint
foreground_before (global const uint *integral, int pitch, int x, int y)
{
  return x && y ? integral[(y - 1) * pitch + x - 1] : 0;
}

#if GPU

#define STRIP GST_CL_MASK_STRIP
#define WORDS (STRIP / 4)

/* The foreground of a strip's row, from its start through each pixel of one @word. */
INLINE uint4
sum_through_word (global const uchar *restrict mask, GstClLayout layout, int y, int word)
{
  global const uint *words = (global const uint *) ROW (mask, layout, y);
  uint sums = 0;

#pragma unroll
  for (int i = 0; i < WORDS; i++) {
    const uint pixels = words[min ((int) get_group_id (0) * WORDS + i, (layout.width - 1) / 4)];
    /* A 1 in each byte that is not zero; the product sums each byte with those before it. */
    const uint ones = (((pixels & 0x7f7f7f7f) + 0x7f7f7f7f) | pixels) >> 7 & 0x01010101;

    sums = i <= word ? ((sums >> 24) + ones) * 0x01010101 : sums;
  }
  return convert_uint4 (as_uchar4 (sums));
}

/* A group owns a strip, and a thread a stretch of four of its columns. */
kernel
GROUPS_OF (GROUP, 1) void sum_mask (global const uchar *restrict mask, GstClLayout layout,
    global uint *restrict integral, int pitch)
{
  JOINABLE ();

  local uint4 totals[GROUP];
  const int id = get_local_id (0), word = id % WORDS, x = get_group_id (0) * STRIP + 4 * word;
  const int rows = (layout.height - 1) / (GROUP / WORDS) + 1;
  const int top = id / WORDS * rows, bottom = min (top + rows, layout.height);
  uint4 sums = 0;

#pragma unroll 8
  for (int y = top; y < bottom; y++)
    sums += sum_through_word (mask, layout, y, word);
  totals[id] = sums;
  barrier (CLK_LOCAL_MEM_FENCE);

  sums = 0;
#pragma unroll 8
  for (int above = word; above < id; above += WORDS)
    sums += totals[above];
#pragma unroll 8
  for (int y = top; y < (x < pitch ? bottom : top); y++) {
    sums += sum_through_word (mask, layout, y, word);
    *(global uint4 *) (integral + y * pitch + x) = sums;
  }
}

/* In the strip of the column before @x, up to that column. */
INLINE uint
foreground_in_strip (global const uint *integral, int pitch, int x, uint2 down)
{
  return foreground_before (integral, pitch, x, down.y) -
      foreground_before (integral, pitch, x, down.x);
}

INLINE uint
foreground_in (global const uint *integral, int pitch, uint2 across, uint2 down)
{
  uint sum = foreground_in_strip (integral, pitch, across.y, down) -
      foreground_in_strip (integral, pitch, across.x, down);

#pragma unroll 4
  for (uint end = (across.x + STRIP - 1) / STRIP * STRIP; end < across.y; end += STRIP)
    sum += foreground_in_strip (integral, pitch, end, down);
  return sum;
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
      sums = sums.s7 + prefix_sums8 (load_foreground (pixels + x));
      vstore8 (sums + vload8 (0, row + x - pitch), 0, row + x);
    }
    for (uint sum = sums.s7; x < layout.width; x++) {
      sum += pixels[x] != 0;
      row[x] = sum + row[x - pitch];
    }
  }
}

INLINE uint
foreground_in (global const uint *integral, int pitch, uint2 across, uint2 down)
{
  return foreground_before (integral, pitch, across.y, down.y) -
      foreground_before (integral, pitch, across.x, down.y) -
      foreground_before (integral, pitch, across.y, down.x) +
      foreground_before (integral, pitch, across.x, down.x);
}

#endif

/* A column of groups, of any size, owns a tile. Most tiles lie over no foreground, which a CPU
 * gains by finding out. It also clears the @counters, which spares the host a command. */
kernel void
flag_windows (global const GstClLevel *levels, global const GstClTile *tiles, int tile_side,
    global const uint *table, global const uint *integral, int pitch, int millionths,
    global uchar *flags, global GstClHitCounters *counters)
{
  JOINABLE ();

  const GstClTile tile = tiles[get_group_id (0)];
  const GstClLevel level = levels[tile.level];
  global const uint *edges_x = table + level.x.first_edge, *edges_y = table + level.y.first_edge;
  const int right = min (tile.x + tile_side, level.x.windows);
  const int bottom = min (tile.y + tile_side, level.y.windows);
  const uint2 whole_width = (uint2) (edges_x[2 * tile.x], edges_x[2 * right - 1]);

  if (get_global_id (0) == 0 && get_global_id (1) == 0)
    *counters = (GstClHitCounters){ 0 };
  for (int y = tile.y + get_global_id (1); y < bottom; y += get_global_size (1)) {
    global uchar *row = flags + level.first_flag + y * level.x.windows;
    const uint2 down = vload2 (y, edges_y);
    const bool hopeful =
        GPU || millionths == 0 || foreground_in (integral, pitch, whole_width, down) > 0;

    for (int x = tile.x + get_local_id (0); x < right; x += get_local_size (0)) {
      const uint2 across = vload2 (x, edges_x);
      const ulong area = (across.y - across.x) * (down.y - down.x);

      row[x] = hopeful && area > 0 &&
          foreground_in (integral, pitch, across, down) * 1000000ul >= area * millionths;
    }
  }
}
