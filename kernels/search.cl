/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the detectors' kernels share: the pixels of a level, its tiles, and the list of hits.
 *
 * Options: PIXEL_SIZE, the bytes in a pixel of the frame. */
#include "search.h"

#define SEARCH_PARAMETERS \
  global const GstClLevel *restrict levels, global const GstClTile *restrict tiles, int n_tiles, \
      global const uint *restrict table, global const uchar *restrict flags, int gated, \
      global GstClTally *tally, int capacity

INLINE void
add_hit (global GstClTally *tally, int capacity, int level, int x, int y, float score)
{
  const int slot = atomic_inc (&tally->hits);

  if (slot < capacity)
    ((global GstClRawHit *) (tally + 1))[slot] = (GstClRawHit){ level, x, y, score };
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

#define MAX_ROW_BYTES (16384 * PIXEL_SIZE)

typedef uint __attribute__ ((aligned (2))) UnalignedPair;

/* A CPU resizes a row in two steps: this blends two whole rows of the frame, and resized_pixels()
 * picks from the result in whatever order suits the detector. */
typedef struct {
  int first, end; /* the bytes of a frame's row that the tile needs */
  ushort blended[MAX_ROW_BYTES];
} Resizer;

INLINE void
resizer_start (Resizer *resizer)
{
  resizer->first = MAX_ROW_BYTES;
  resizer->end = 0;
}

/* Adds a pixel to those that the tile needs, and returns its place in a blended row. */
INLINE int
resizer_want (Resizer *resizer, uint tap)
{
  const int source = GST_CL_TAP_SOURCE (tap) * PIXEL_SIZE;

  resizer->first = min (resizer->first, source);
  resizer->end = max (resizer->end, source + 2 * PIXEL_SIZE);
  return source;
}

INLINE void
resizer_blend_rows (Resizer *resizer, global const uchar *frame, GstClLayout layout, uint tap)
{
  global const uchar *above = ROW (frame, layout, (int) GST_CL_TAP_SOURCE (tap));
  global const uchar *below = above + layout.stride;
  const ushort weight = GST_CL_TAP_WEIGHT (tap);
  const int first = resizer->first, end = resizer->end;

  if (end - first < 16) {
    for (int x = first; x < end; x++)
      resizer->blended[x] = BLEND (above[x], below[x], weight);
    return;
  }
  for (int next = first; next < end; next += 16) {
    const int x = min (next, end - 16);
    const ushort16 upper = convert_ushort16 (vload16 (0, above + x));
    const ushort16 lower = convert_ushort16 (vload16 (0, below + x));

    vstore16 (BLEND (upper, lower, weight), 0, resizer->blended + x);
  }
}

#define PICK8(pick, at) \
  (uint8) (pick (at[0]), pick (at[1]), pick (at[2]), pick (at[3]), pick (at[4]), pick (at[5]), \
      pick (at[6]), pick (at[7]))

INLINE int8
resized_pixels (const Resizer *resizer, int channel, const int *sources, const uint *weights)
{
  const ushort *row = resizer->blended + channel;

#if PIXEL_SIZE == 1
#define PAIR(source) *(const UnalignedPair *) (row + (source))
  const uint8 pairs = PICK8 (PAIR, sources), left = pairs & 0xffff, right = pairs >> 16;
#else
#define LEFT(source) row[source]
#define RIGHT(source) row[(source) + PIXEL_SIZE]
  const uint8 left = PICK8 (LEFT, sources), right = PICK8 (RIGHT, sources);
#endif

  return as_int8 (BLENDED_TO_PIXEL (BLEND (left, right, vload8 (0, weights))));
}

#endif
