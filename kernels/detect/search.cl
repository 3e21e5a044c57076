/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the detectors' kernels share: the pixels of a level, its tiles, and the list of hits.
 *
 * Options: PIXEL_SIZE, the bytes in a pixel of the frame. */
#pragma once

#include "search.h"

#define SEARCH_PARAMETERS \
  global const GstClLevel *restrict levels, global const GstClTile *restrict tiles, int n_tiles, \
      global const uint *restrict table, global const uchar *restrict flags, int gated, \
      global GstClHitCounters *counters, int capacity

INLINE void
add_hit (global GstClHitCounters *counters, int capacity, int level, int x, int y, float score)
{
  const int slot = atomic_inc (&counters->hits);

  if (slot < capacity)
    ((global GstClRawHit *) (counters + 1))[slot] = (GstClRawHit){ level, x, y, score };
}

/* A tile may reach past its level, where it sees the last pixel again. */
INLINE uint
tap_at (global const uint *table, GstClAxis axis, int position)
{
  return table[axis.first_tap + min (position, axis.taps - 1)];
}

/* Exact for scalars and for vectors of 16 bits or more: the sum is at most 256 times a pixel. */
#define BLEND(first, second, weight) (((first) << 8) + ((second) - (first)) * (weight))
#define BLENDED_TO_PIXEL(twice_blended) (((twice_blended) + 32768) >> 16)

#if GPU

/* @frame points at the wanted channel of the first pixel. */
INLINE uint
resized_pixel (global const uchar *frame, int stride, uint tap_x, uint tap_y)
{
  global const uchar *above =
      frame + GST_CL_TAP_SOURCE (tap_y) * stride + GST_CL_TAP_SOURCE (tap_x) * PIXEL_SIZE;
  global const uchar *below = above + stride;
  const uint right = GST_CL_TAP_WEIGHT (tap_x);
  const uint upper = BLEND ((uint) above[0], above[PIXEL_SIZE], right);
  const uint lower = BLEND ((uint) below[0], below[PIXEL_SIZE], right);

  return BLENDED_TO_PIXEL (BLEND (upper, lower, GST_CL_TAP_WEIGHT (tap_y)));
}

#else

/* PoCL deals out work-groups in runs, and tiles differ in cost, so each takes the next free one. */
#define FOR_EACH_FREE_TILE(index, counter) \
  for (int index = atomic_inc (counter); index < n_tiles; index = atomic_inc (counter))

#endif
