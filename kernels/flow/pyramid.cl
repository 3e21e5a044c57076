/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The levels of an image pyramid, each with @margin reflected pixels on every side.
 *
 * All levels lie in one buffer, with their rows and first pixels on multiples of 16 bytes. A level
 * is the one before it under the filter [1 4 6 4 1], read at every @step-th pixel (16.16 fixed
 * point). A CPU work-item owns a strip of rows and their mirror images; a GPU thread owns four
 * pixels, of the level or of its margin. But a GPU makes the first halvings in the launch that
 * copies the picture. */
#include "pyramid.h"

#define HALVING (2 << 16)

/* For scalars and vectors alike. */
#define BLUR(a, b, c, d, e) ((a) + (e) + (((b) + (c) + (d)) << 2) + ((c) << 1))

INLINE int
source_of (int position, int step)
{
  return (position * step + (1 << 15)) >> 16;
}

#if GPU

INLINE uint
blur_row (global const uchar *at)
{
  return BLUR (at[-2], at[-1], at[0], at[1], at[2]);
}

/* The upper field of @a, then the lower field of @b. */
#define STRADDLE(a, b) \
  as_uint2 ((ushort4) (as_ushort4 (a).s1, as_ushort4 (b).s0, as_ushort4 (a).s3, as_ushort4 (b).s2))

/* Filters a row at pixels 0, 2, 4 and 6 of @words, into 16-bit fields in that order. */
INLINE uint2
halve_row (global const uint *words)
{
  const uint4 four = vload4 (0, words - 1);
  const uint4 even = four & 0x00ff00ff, odd = (four >> 8) & 0x00ff00ff;

  return BLUR (STRADDLE (even.s01, even.s12), STRADDLE (odd.s01, odd.s12), even.s12, odd.s12,
      STRADDLE (even.s12, even.s23));
}

/* The words that a thread loads, of those that its group does. */
#define WORD(i) ((uint) get_local_id (0) + (i) *GROUP)
#define SHARE_OF(words) (((words) + GROUP - 1) / GROUP)

/* reflect101() without a branch, behind which loads would wait for each other. */
INLINE int
mirrored (int i, int length)
{
  const uint period = max (2 * length - 2, 1), phase = abs (i) % period;

  return min (phase, period - phase);
}

/* Loads this thread's @count words of a rectangle that is @columns of them wide. */
INLINE void
load_words (global const uchar *restrict gray, GstClLayout from, int2 corner, int columns,
    int count, uint *words)
{
#define LEFT(i) (corner.x + (int) (WORD (i) % columns * 4))
#define ROW_OF(i) ROW (gray, from, mirrored (corner.y + (int) (WORD (i) / columns), from.height))
#define PIXEL(i, x) ROW_OF (i)[mirrored (LEFT (i) + (x), from.width)]

  if (corner.x >= 0 && corner.x + 4 * columns <= from.width) {
#pragma unroll
    for (int i = 0; i < count; i++)
      words[i] = *(global const uint *) (ROW_OF (i) + LEFT (i));
  } else {
#pragma unroll
    for (int i = 0; i < count; i++)
      words[i] = as_uint ((uchar4) (PIXEL (i, 0), PIXEL (i, 1), PIXEL (i, 2), PIXEL (i, 3)));
  }
}

/* The first place from -@margin on that is a whole number of periods from @position. */
INLINE int
first_image (int position, uint period, int margin)
{
  return (int) ((position + margin + period) % period) - margin;
}

/* Stores a pixel, and its mirror images in the margin. */
INLINE void
store_with_images (global uchar *pixels, GstClLayout to, int margin, int2 at, uchar value)
{
  const int2 size = (int2) (to.width, to.height), period = 2 * size - 2;

  if (all (at > margin & at < size - 1 - margin)) {
    ROW (pixels, to, at.y)[at.x] = value;
    return;
  }
#pragma unroll
  for (int flips = 0; flips < 4; flips++) {
    const int left = first_image (flips & 1 ? -at.x : at.x, period.x, margin);
    const int top = first_image (flips & 2 ? -at.y : at.y, period.y, margin);

#pragma unroll 1
    for (int y = top; y < size.y + margin; y += period.y) {
#pragma unroll 1
      for (int x = left; x < size.x + margin; x += period.x)
        ROW (pixels, to, y)[x] = value;
    }
  }
}

/* A group's tile of a level: the pixels that it owns, those before them that the deeper levels
 * need, and its whole side. */
#define OWN(level) (GST_CL_PYRAMID_TILE >> (level))
#define HALO(level) ((2 << (GST_CL_PYRAMID_HALVINGS - (level))) - 2)
#define SIDE(level) (OWN (level) + HALO (level) * 3 / 2)

/* For the whole group to call. Makes its tile of @level, from that of the level before. */
INLINE void
halve_tile (local const uchar *finer, int finer_pitch, local uchar *tile, int level,
    global uchar *pixels, GstClLayout to, int margin)
{
  const int2 origin = (int2) (get_group_id (0), get_group_id (1)) * OWN (level) - HALO (level);
  const int2 size = (int2) (to.width, to.height);

  for (uint i = get_local_id (0); i < SIDE (level) * SIDE (level); i += GROUP) {
    const int2 place = (int2) (i % SIDE (level), i / SIDE (level)), at = origin + place;
    /* A pixel whose mirror image lies outside the tile is of no use to the next level. */
    const int2 source = clamp ((int2) (mirrored (at.x, size.x), mirrored (at.y, size.y)) - origin,
        (int2) 0, (int2) (SIDE (level) - 1));
    uint rows[5];

#pragma unroll
    for (int j = 0; j < 5; j++) {
      local const uchar *row = finer + (2 * source.y + j) * finer_pitch + 2 * source.x;

      rows[j] = BLUR (row[0], row[1], row[2], row[3], row[4]);
    }
    tile[i] = (BLUR (rows[0], rows[1], rows[2], rows[3], rows[4]) + 128) >> 8;
    if (all (place >= HALO (level) & place < HALO (level) + OWN (level) & at < size))
      store_with_images (pixels, to, margin, at, tile[i]);
  }
}

/* Copies the picture, and halves it up to three times. A group owns a tile of each level. There are
 * enough groups for the margin as well, so what one copies lies a margin before that tile. */
kernel
GROUPS_OF (GROUP, 1) void start_pyramid (global const uchar *restrict gray, GstClLayout from,
    global uchar *restrict pixels, GstClLayout to, int margin, int halvings, GstClLayout first,
    GstClLayout second, GstClLayout third)
{
  JOINABLE ();

  enum {
    LEAD = (HALO (0) + 3) / 4 * 4,
    WORDS = (LEAD - HALO (0) + SIDE (0) + 3) / 4,
    SOURCES = SIDE (0) * WORDS,
    COPIES = OWN (0) * OWN (0) / 4
  };
  local uint words[SHARE_OF (SOURCES) * GROUP];
  local uchar tile1[SIDE (1) * SIDE (1)], tile2[SIDE (2) * SIDE (2)], tile3[SIDE (3) * SIDE (3)];
  const int2 corner = (int2) (get_group_id (0), get_group_id (1)) * OWN (0);
  const bool halves = halvings > 0 && corner.x < to.width && corner.y < to.height;
  uint copies[SHARE_OF (COPIES)], sources[SHARE_OF (SOURCES)];

  load_words (gray, from, corner - margin, OWN (0) / 4, SHARE_OF (COPIES), copies);
  if (halves)
    load_words (gray, from, corner - (int2) (LEAD, HALO (0)), WORDS, SHARE_OF (SOURCES), sources);
#pragma unroll
  for (int i = 0; i < SHARE_OF (COPIES); i++) {
    const int2 at = corner - margin + (int2) (4 * WORD (i) % OWN (0), 4 * WORD (i) / OWN (0));

    if (at.x < to.width + margin && at.y < to.height + margin)
      *(global uint *) (ROW (pixels, to, at.y) + at.x) = copies[i];
  }
#pragma unroll
  for (int i = 0; i < SHARE_OF (SOURCES) && halves; i++)
    words[WORD (i)] = sources[i];
  barrier (CLK_LOCAL_MEM_FENCE);
  if (halves)
    halve_tile (
        (local uchar *) words + LEAD - HALO (0), 4 * WORDS, tile1, 1, pixels, first, margin);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (halves && halvings > 1)
    halve_tile (tile1, SIDE (1), tile2, 2, pixels, second, margin);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (halves && halvings > 2)
    halve_tile (tile2, SIDE (2), tile3, 3, pixels, third, margin);
}

kernel void
shrink_level (global uchar *pixels, GstClLayout from, GstClLayout to, int margin, int step)
{
  JOINABLE ();

  const int x = (int) get_global_id (0) * 4 - margin, y = (int) get_global_id (1) - margin;

  if (x >= to.width + margin || y >= to.height + margin)
    return;

  global const uchar *row = ROW (pixels, from, source_of (reflect101 (y, to.height), step));
  const int down = from.stride;
  uint word = 0;

  if (step == HALVING && x >= 0 && x + 4 <= to.width) {
    global const uint *at = (global const uint *) (row + 2 * x);
    const uint2 middle = halve_row (at);
    const uint2 sums = BLUR (halve_row (at - down / 2), halve_row (at - down / 4), middle,
        halve_row (at + down / 4), halve_row (at + down / 2));

    word = as_uint (as_uchar8 (sums + 0x00800080).odd);
  } else {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      global const uchar *at = row + source_of (reflect101 (x + i, to.width), step);
      const uint middle = blur_row (at);
      const uint sum = BLUR (blur_row (at - 2 * down), blur_row (at - down), middle,
          blur_row (at + down), blur_row (at + 2 * down));

      word |= (sum + 128) >> 8 << (8 * i);
    }
  }
  *(global uint *) (ROW (pixels, to, y) + x) = word;
}

#else

INLINE void
copy_bytes (global const uchar *from, global uchar *to, int count)
{
  int x = 0;

  for (; x + 32 <= count; x += 32)
    vstore8 (vload8 (0, (global const uint *) (from + x)), 0, (global uint *) (to + x));
  for (; x < count; x++)
    to[x] = from[x];
}

INLINE void
reflect_sides (global uchar *row, int width, int margin)
{
  if (width > margin) {
    for (int i = 0; i < margin; i += 16) {
      vstore16 (vload16 (0, row + 1 + i).sfedcba9876543210, 0, row - 16 - i);
      vstore16 (vload16 (0, row + width - 17 - i).sfedcba9876543210, 0, row + width + i);
    }
  } else {
    for (int i = 0; i < margin; i++) {
      row[-1 - i] = row[reflect101 (-1 - i, width)];
      row[width + i] = row[reflect101 (width + i, width)];
    }
  }
}

/* Fills the parts of the margin that mirror @rows. */
INLINE void
reflect_strip (global uchar *pixels, GstClLayout level, int margin, int2 rows)
{
  for (int y = rows.x; y < rows.y; y++)
    reflect_sides (ROW (pixels, level, y), level.width, margin);
  if (rows.x > margin && rows.y < level.height - margin)
    return;
  for (int i = -margin; i < margin; i++) {
    const int y = i < 0 ? i : level.height + i, mirror = reflect101 (y, level.height);

    if (mirror >= rows.x && mirror < rows.y)
      copy_bytes (
          ROW (pixels, level, mirror) - margin, ROW (pixels, level, y) - margin, level.stride);
  }
}

/* Filters a row at pixels 0, 2, ... 30 of @at. */
INLINE ushort16
halve_row (global const uchar *at)
{
  global const ushort *pairs = (global const ushort *) at;
  const ushort16 before = vload16 (0, pairs - 1), here = vload16 (0, pairs);
  const ushort16 after = vload16 (0, pairs + 1), low = 0xff;

#ifdef __AVX2__
  typedef char Bytes __attribute__ ((ext_vector_type (32)));
#define WEIGH(pair, even, odd) \
  as_ushort16 (__builtin_ia32_pmaddubsw256 ( \
      __builtin_astype (pair, Bytes), __builtin_astype ((ushort16) ((odd) << 8 | (even)), Bytes)))

  return WEIGH (before, 1, 4) + WEIGH (here, 6, 4) + (after & low);
#else
  return BLUR (before & low, before >> 8, here & low, here >> 8, after & low);
#endif
}

/* Sixteen columns at a time; the last ones spill into the margin, which is filled afterwards. */
INLINE void
halve_strip (global uchar *pixels, GstClLayout from, GstClLayout to, int2 rows)
{
  const long down = from.stride;

  for (int x = 0; x < to.width; x += 16) {
    global const uchar *at = ROW (pixels, from, 2 * rows.x) + 2 * x;
    ushort16 a = halve_row (at - 2 * down), b = halve_row (at - down), c = halve_row (at);

    for (int y = rows.x; y < rows.y; y++, at += 2 * down) {
      const ushort16 d = halve_row (at + down), e = halve_row (at + 2 * down);

      vstore16 (
          convert_uchar16 ((BLUR (a, b, c, d, e) + (ushort) 128) >> 8), 0, ROW (pixels, to, y) + x);
      a = c, b = d, c = e;
    }
  }
}

INLINE ushort16
blur_column (global const uchar *at, long down)
{
#define WIDE(row) convert_ushort16 (vload16 (0, at + (row) *down))
  return BLUR (WIDE (-2), WIDE (-1), WIDE (0), WIDE (1), WIDE (2));
}

/* For steps below two: blurs a run of the source row, then picks from it. */
INLINE void
resample_row (global const uchar *from, int down, global uchar *to, int width, int step)
{
  enum {
    RUN = 256
  };
  ushort columns[2 * RUN + 32];
  uchar blurred[2 * RUN + 16];

  for (int first = 0; first < width; first += RUN) {
    const int end = min (first + RUN, width), left = source_of (first, step);
    const int count = source_of (end - 1, step) - left + 1;

    for (int i = 0; i < count + 20; i += 16)
      vstore16 (blur_column (from + left - 2 + i, down), 0, columns + i);
    for (int i = 0; i < count; i += 16) {
#define COLUMN(offset) vload16 (0, columns + i + (offset))
      const ushort16 sum = BLUR (COLUMN (0), COLUMN (1), COLUMN (2), COLUMN (3), COLUMN (4));

      vstore16 (convert_uchar16 ((sum + (ushort) 128) >> 8), 0, blurred + i);
    }
    for (int x = first; x < end; x++)
      to[x] = blurred[source_of (x, step) - left];
  }
}

kernel void
copy_level (
    global const uchar *gray, GstClLayout from, global uchar *pixels, GstClLayout to, int margin)
{
  const int2 rows = own_rows (to.height);

  for (int y = rows.x; y < rows.y; y++)
    copy_bytes (ROW (gray, from, y), ROW (pixels, to, y), to.width);
  reflect_strip (pixels, to, margin, rows);
}

kernel void
shrink_level (global uchar *pixels, GstClLayout from, GstClLayout to, int margin, int step)
{
  const int2 rows = own_rows (to.height);

  if (step == HALVING) {
    halve_strip (pixels, from, to, rows);
  } else {
    for (int y = rows.x; y < rows.y; y++)
      resample_row (ROW (pixels, from, source_of (y, step)), from.stride, ROW (pixels, to, y),
          to.width, step);
  }
  reflect_strip (pixels, to, margin, rows);
}

#endif
