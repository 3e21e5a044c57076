/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns votes (bytes of 0 or 1) into the foreground mask: the majority of a square of SIZE pixels
 * a side with a replicated border, less the ignored rectangles. If any foreground is left, `time`
 * is stored in `last_time`. Both planes have one layout, and the padding of the mask's rows is 0.
 *
 * A CPU work-item owns a strip of rows; a GPU thread owns four pixels. */
#include "motion.h"

#define RADIUS (SIZE / 2)
#define MINORITY (SIZE * SIZE / 2)

#define ARGUMENTS \
  global const uchar *votes, global uchar *mask, GstClLayout layout, \
      global const GstClArea *ignored, int n_ignored, global ulong *last_time, ulong time

INLINE global const uchar *
clamped_row (global const uchar *votes, GstClLayout layout, int y)
{
  return ROW (votes, layout, clamp (y, 0, layout.height - 1));
}

#if GPU

#define GROUP_WIDTH 32
#define HALO_WORDS ((RADIUS + 3) / 4)
#define TILE_WORDS (GROUP_WIDTH + 2 * HALO_WORDS)

kernel
GROUPS_OF (GROUP_WIDTH, GROUP / GROUP_WIDTH) void finish_mask (ARGUMENTS)
{
  JOINABLE ();

  local uint tile[GROUP / GROUP_WIDTH][TILE_WORDS];
  local uint *column_sums = tile[get_local_id (1)];
  const int x = get_global_id (0) * 4, y = get_global_id (1);
  const int first_word = (int) get_group_id (0) * GROUP_WIDTH - HALO_WORDS;

  /* Four columns at a time: no sum outgrows its byte. */
  for (int i = get_local_id (0); i < TILE_WORDS; i += GROUP_WIDTH) {
    const int word = clamp (first_word + i, 0, layout.stride / 4 - 1);
    uint sums = 0;

    for (int dy = -RADIUS; dy <= RADIUS; dy++)
      sums += ((global const uint *) clamped_row (votes, layout, y + dy))[word];
    column_sums[i] = sums;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (x >= layout.width || y >= layout.height)
    return;

#define COLUMN(at) \
  ((local const uchar *) column_sums)[clamp (at, 0, layout.width - 1) - 4 * first_word]

  const int4 xs = x + (int4) (0, 1, 2, 3);
  int4 sums = 0;

  for (int dx = -RADIUS; dx <= RADIUS; dx++)
    sums.x += COLUMN (x + dx);
  sums.y = sums.x + COLUMN (x + RADIUS + 1) - COLUMN (x - RADIUS);
  sums.z = sums.y + COLUMN (x + RADIUS + 2) - COLUMN (x - RADIUS + 1);
  sums.w = sums.z + COLUMN (x + RADIUS + 3) - COLUMN (x - RADIUS + 2);

  int4 foreground = (sums > MINORITY) & (xs < layout.width);

  for (int i = 0; i < n_ignored; i++) {
    if (y >= ignored[i].top && y < ignored[i].bottom)
      foreground &= (xs < ignored[i].left) | (xs >= ignored[i].right);
  }
  *(global char4 *) (ROW (mask, layout, y) + x) = convert_char4 (foreground);
  if (any (foreground))
    *last_time = time;
}

#else

#define MAX_WIDTH 16384

/* @sign is 1 or -1. */
INLINE void
add_row (ushort *sums, global const uchar *row, int width, short sign)
{
  int x = 0;

  for (; x + 16 <= width; x += 16)
    vstore16 (vload16 (0, sums + x) + (ushort) sign * convert_ushort16 (vload16 (0, row + x)), 0,
        sums + x);
  for (; x < width; x++)
    sums[x] += sign * row[x];
}

INLINE bool
has_foreground (global const uchar *row, int width)
{
  uchar16 found = 0;
  int x = 0;

  for (; x + 16 <= width; x += 16)
    found |= vload16 (0, row + x);
  while (x < width && !row[x])
    x++;
  return x < width || any (as_char16 (found));
}

INLINE void
vote_along_row (const ushort *column_sums, global uchar *row, int width)
{
  for (int x = 0; x < width; x += 16) {
    ushort16 sums = 0;

#pragma unroll 15
    for (int dx = -RADIUS; dx <= RADIUS; dx++)
      sums += vload16 (0, column_sums + x + dx);

    const uchar16 foreground = as_uchar16 (convert_char16 (sums > (ushort) MINORITY));

    if (x + 16 <= width) {
      vstore16 (foreground, 0, row + x);
    } else {
      uchar last[16];

      vstore16 (foreground, 0, last);
      for (int i = 0; i < width - x; i++)
        row[x + i] = last[i];
    }
  }
}

INLINE void
blank (global uchar *row, int left, int right)
{
  for (int x = left; x < right; x++)
    row[x] = 0;
}

kernel void
finish_mask (ARGUMENTS)
{
  const int2 rows = own_rows (layout.height);
  const int width = layout.width;
  ushort padded[RADIUS + MAX_WIDTH + RADIUS + 16];
  ushort *column_sums = padded + RADIUS;
  bool found = false;

  for (int x = 0; x < width + RADIUS + 16; x++)
    column_sums[x] = 0;
  for (int y = rows.x - RADIUS; y < rows.x + RADIUS; y++)
    add_row (column_sums, clamped_row (votes, layout, y), width, 1);

  for (int y = rows.x; y < rows.y; y++) {
    global uchar *row = ROW (mask, layout, y);

    add_row (column_sums, clamped_row (votes, layout, y + RADIUS), width, 1);
    for (int i = 1; i <= RADIUS; i++) {
      column_sums[-i] = column_sums[0];
      column_sums[width - 1 + i] = column_sums[width - 1];
    }
    vote_along_row (column_sums, row, width);
    add_row (column_sums, clamped_row (votes, layout, y - RADIUS), width, -1);

    blank (row, width, layout.stride);
    for (int i = 0; i < n_ignored; i++) {
      if (y >= ignored[i].top && y < ignored[i].bottom)
        blank (row, ignored[i].left, ignored[i].right);
    }
    found = found || has_foreground (row, width);
  }
  if (found)
    *last_time = time;
}

#endif
