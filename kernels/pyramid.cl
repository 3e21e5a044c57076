/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The levels of an image pyramid, each with @margin reflected pixels on every side.
 *
 * All levels lie in one buffer, with their rows and first pixels on multiples of 16 bytes. A level
 * is the one before it under the filter [1 4 6 4 1], read at every @step-th pixel (16.16 fixed
 * point). A CPU work-item owns a strip of rows and their mirror images; a GPU thread owns four
 * pixels, of the level or of its margin. */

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

kernel void
copy_level (
    global const uchar *gray, GstClLayout from, global uchar *pixels, GstClLayout to, int margin)
{
  const int x = (int) get_global_id (0) * 4 - margin, y = (int) get_global_id (1) - margin;

  if (x >= to.width + margin || y >= to.height + margin)
    return;

  global const uchar *row = ROW (gray, from, reflect101 (y, to.height));
  global uint *word = (global uint *) (ROW (pixels, to, y) + x);

  if (x >= 0 && x + 4 <= to.width)
    *word = *(global const uint *) (row + x);
  else
    *word = as_uint ((uchar4) (row[reflect101 (x, to.width)], row[reflect101 (x + 1, to.width)],
        row[reflect101 (x + 2, to.width)], row[reflect101 (x + 3, to.width)]));
}

kernel void
shrink_level (global uchar *pixels, GstClLayout from, GstClLayout to, int margin, int step)
{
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
