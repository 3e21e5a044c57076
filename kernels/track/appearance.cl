/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes the appearance of boxes, from a grid of pixels in each of their bands.
 *
 * A group owns one band of one box, whatever its size. On a CPU a lane of its vectors is a bin; a
 * GPU has a thread for each pixel of the grid. Sums are whole numbers: all devices agree. */
#include "appearance.h"

#define GRID GST_CL_APPEARANCE_GRID
#define BANDS GST_CL_APPEARANCE_BANDS
#define BINS GST_CL_APPEARANCE_BINS
#define CELLS GST_CL_APPEARANCE_CELLS
#define CELL_OF(column, row) ((row) / 2 * (GRID / 2) + (column) / 2)

/* A value is shared between its two nearest bins, in so many parts. */
#define PARTS 16

/* Clothes and paint are mostly pale, so the bins of a colour difference span only this much. */
#define CHROMA_REACH 28

/* @format is the bytes from one sample to the next, and the shifts of subsampling. */
INLINE int
sample (global const uchar *pixels, GstClLayout layout, int4 format, int2 at)
{
  return ROW (pixels, layout, at.y >> format.z)[(at.x >> format.y) * format.x];
}

INLINE short
place_chroma (int difference)
{
  return (clamp (difference, -CHROMA_REACH, CHROMA_REACH) + CHROMA_REACH) * 7 * PARTS /
      (2 * CHROMA_REACH);
}

/* The three components are Y, U and V; or R, G and B; or three times grey, which counts as RGB. */
#define FRAME_ARGUMENTS \
  global const uchar *first, GstClLayout first_layout, int4 first_format, \
      global const uchar *second, GstClLayout second_layout, int4 second_format, \
      global const uchar *third, GstClLayout third_layout, int4 third_format, int is_yuv
#define FRAME \
  first, first_layout, first_format, second, second_layout, second_format, third, third_layout, \
      third_format, is_yuv

/* Where a pixel of the grid falls among the bins of brightness, blue and red, in parts. */
INLINE short3
place_pixel (FRAME_ARGUMENTS, global const GstClAppearanceArea *area, int column, int row)
{
  const float2 last = (float2) (first_layout.width - 1, first_layout.height - 1);
  const float down = (row + 0.5f) * (1.0f / (GRID * BANDS)) - 0.5f;
  const float across = (column + 0.5f) / GRID - 0.5f;
  const float2 middle = (float2) (area->x, area->y) + down * (float2) (area->down_x, area->down_y);
  const int2 at = convert_int2 (
      clamp (middle + across * (float2) (area->across_x, area->across_y), (float2) 0, last));
  const int a = sample (first, first_layout, first_format, at);
  const int b = sample (second, second_layout, second_format, at);
  const int c = sample (third, third_layout, third_format, at);
  const int luma = is_yuv ? a : (5 * a + 9 * b + 2 * c) >> 4;

  return (short3) (luma * 15 * PARTS / 255, place_chroma (is_yuv ? b - 128 : (c - luma) / 2),
      place_chroma (is_yuv ? c - 128 : (a - luma) * 5 / 8));
}

#define ROOT(sums) (sqrt ((sums) * (255.0f * 255 / (GRID * GRID * PARTS))) + 0.5f)

#if GPU

INLINE void
share_out (local int *bins, int place)
{
  atomic_add (&bins[place / PARTS], PARTS - place % PARTS);
  if (place % PARTS)
    atomic_add (&bins[place / PARTS + 1], place % PARTS);
}

kernel GROUPS_OF ((GRID * GRID), 1) void describe_boxes (FRAME_ARGUMENTS, int count,
    global const GstClAppearanceArea *areas, global GstClAppearance *results)
{
  JOINABLE ();
  if (get_group_id (0) >= count * GST_CL_APPEARANCE_BANDS)
    return;

  local int bins[BINS + CELLS];
  const int item = get_group_id (0), id = get_local_id (0);
  const short3 places =
      place_pixel (FRAME, &areas[item / BANDS], id % GRID, item % BANDS * GRID + id / GRID);

  global GstClAppearance *result = &results[item / BANDS];

  if (id < BINS + CELLS)
    bins[id] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  share_out (bins, places.x);
  share_out (bins + 16, places.y);
  share_out (bins + 24, places.z);
  atomic_add (&bins[BINS + CELL_OF (id % GRID, id / GRID)], places.x);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (id < BINS)
    result->bins[item % BANDS * BINS + id] = convert_uchar (ROOT ((float) bins[id]));
  if (id < CELLS)
    result->cells[item % BANDS * CELLS + id] = bins[BINS + id] / 4;
}

#else

INLINE short16
share_out (short16 places, short16 bins)
{
  const short16 offsets = places - bins * (short) PARTS;

  return max ((short) PARTS - max (offsets, -offsets), (short16) 0);
}

kernel void
describe_boxes (FRAME_ARGUMENTS, int count, global const GstClAppearanceArea *areas,
    global GstClAppearance *results)
{
  RETURN_IF_IDLE ();

  const int item = get_global_id (0), band = item % BANDS;
  const short16 bins = (short16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  global GstClAppearance *result = &results[item / BANDS];
  short16 brightness = 0, colour = 0, cells = 0;

  for (int row = band * GRID; row < (band + 1) * GRID; row++) {
#pragma unroll
    for (int column = 0; column < GRID; column++) {
      const short3 places = place_pixel (FRAME, &areas[item / BANDS], column, row);

      brightness += share_out ((short16) places.x, bins);
      colour += share_out ((short16) ((short8) places.y, (short8) places.z), bins & (short) 7);
      cells += (bins == (short) CELL_OF (column, row % GRID)) & places.x;
    }
  }
  vstore16 (convert_uchar16 (ROOT (convert_float16 (brightness))), 2 * band, result->bins);
  vstore16 (convert_uchar16 (ROOT (convert_float16 (colour))), 2 * band + 1, result->bins);
  vstore16 (convert_uchar16 (cells >> 2), band, result->cells);
}

#endif
