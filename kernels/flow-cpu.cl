/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The window arithmetic of flow.cl for a CPU: one work-item goes down strips of eight columns.
 *
 * A 32-bit lane holds two 16-bit neighbours, so that one multiply-add interpolates a row. */

#define STRIPS ((WINDOW + 7) / 8)
#define LANES ((int8) (0, 1, 2, 3, 4, 5, 6, 7))

/* A lane can sum this many products of a sample (to 8160) and a gradient (to 4080). */
#define ROWS_PER_SUM 64

typedef struct {
  int8 samples[STRIPS][WINDOW];
  int8 gradients[STRIPS][WINDOW][2]; /* zero in lanes beyond the window */
  long2 own_sums; /* of I Ix and I Iy, which no iteration changes */
} Template;

/* Lane i holds pixels i + @skip and i + @skip + 1. */
INLINE short16
load_pairs (global const uchar *at, int skip)
{
#ifdef __AVX2__
  typedef char Bytes __attribute__ ((ext_vector_type (32)));
  const uchar16 bytes = vload16 (0, at);
  const int8 picks = (LANES + skip) * 0x10001 + as_int (0x80018000);

  return as_short16 (__builtin_ia32_pshufb256 (
      __builtin_astype ((uint8) (as_uint4 (bytes), as_uint4 (bytes)), Bytes),
      __builtin_astype (picks, Bytes)));
#else
  return as_short16 (
      convert_int8 (vload8 (0, at + skip)) | convert_int8 (vload8 (0, at + skip + 1)) << 16);
#endif
}

INLINE int8
dot_pairs (short16 a, short16 b)
{
#ifdef __AVX2__
  return __builtin_ia32_pmaddwd256 (a, b);
#else
  const int8 x = as_int8 (a), y = as_int8 (b);

  return (x << 16 >> 16) * (y << 16 >> 16) + (x >> 16) * (y >> 16);
#endif
}

/* The product of two 16-bit numbers, of which @low must have nothing in its lanes' upper halves. */
INLINE int8
multiply (int8 low, int8 other)
{
  return dot_pairs (as_short16 (low), as_short16 (other));
}

INLINE int8
interpolate (short16 upper, short16 lower, int4 weights, int shift)
{
  return DESCALE (dot_pairs (upper, as_short16 ((int8) (weights.x | weights.y << 16))) +
          dot_pairs (lower, as_short16 ((int8) (weights.z | weights.w << 16))),
      shift);
}

INLINE long4
widen (int8 sums)
{
  return convert_long4 (sums.lo) + convert_long4 (sums.hi);
}

INLINE long
total (long4 sums)
{
  const long2 two = sums.lo + sums.hi;

  return two.x + two.y;
}

INLINE short16
scharr (short16 before, short16 here, short16 after)
{
  return (before + after) * (short) 3 + here * (short) 10;
}

/* A row's pixels, with the horizontal halves of the two Scharr filters. */
typedef struct {
  short16 pixels, slope, smooth;
} Row;

INLINE Row
load_row (global const uchar *at)
{
  const short16 left = load_pairs (at - 1, 0), here = load_pairs (at - 1, 1);
  const short16 right = load_pairs (at - 1, 2);

  return (Row){ here, right - left, scharr (left, here, right) };
}

/* Samples one strip of the template. @clipped is a constant: whether it may leave the level. */
INLINE void
take_strip (Template *template, Window window, GstClLayout level, int strip, bool clipped)
{
  const long down = window.stride;
  const int8 columns = LANES + 8 * strip, in_window = columns < WINDOW;
  const int8 x = columns + window.x;
  const short16 in_level = as_short16 (((as_uint8 (x) < (uint) level.width) & 0xffff) |
      (as_uint8 (x + 1) < (uint) level.width) << 16);
  global const uchar *at = window.pixels + 8 * strip;
  Row above = load_row (at - down), here = load_row (at);
  short16 upper_x = 0, upper_y = 0;

  for (int y = 0; y <= WINDOW; y++) {
    const Row below = load_row (at += down);
    short16 lower_x = scharr (above.slope, here.slope, below.slope);
    short16 lower_y = below.smooth - above.smooth;

    if (clipped) {
      const short16 kept = (uint) (window.y + y) < (uint) level.height ? in_level : (short16) (0);

      lower_x &= kept;
      lower_y &= kept;
    }
    if (y > 0) {
      int8 *gradients = template->gradients[strip][y - 1];

      template->samples[strip][y - 1] =
          interpolate (above.pixels, here.pixels, window.weights, PIXEL_SHIFT);
      gradients[0] =
          interpolate (upper_x, lower_x, window.weights, GRADIENT_SHIFT) & (in_window & 0xffff);
      gradients[1] =
          interpolate (upper_y, lower_y, window.weights, GRADIENT_SHIFT) & (in_window & 0xffff);
    }
    above = here, here = below;
    upper_x = lower_x, upper_y = lower_y;
  }
}

INLINE float3
take_template (Template *template, Window window, GstClLayout level)
{
  const bool inside = window.x >= 0 && window.y >= 0 && window.x + WINDOW < level.width &&
      window.y + WINDOW < level.height;
  long4 xx = 0, xy = 0, yy = 0, own_x = 0, own_y = 0;

  for (int strip = 0; strip < STRIPS; strip++) {
    if (inside)
      take_strip (template, window, level, strip, false);
    else
      take_strip (template, window, level, strip, true);

    for (int top = 0; top < WINDOW; top += ROWS_PER_SUM) {
      int8 a = 0, b = 0, c = 0, u = 0, v = 0;

      for (int y = top; y < min (top + ROWS_PER_SUM, WINDOW); y++) {
        const int8 sample = template->samples[strip][y];
        const int8 dx = template->gradients[strip][y][0], dy = template->gradients[strip][y][1];

        a += multiply (dx, dx);
        b += multiply (dx, dy);
        c += multiply (dy, dy);
        u += multiply (sample, dx);
        v += multiply (sample, dy);
      }
      xx += widen (a), xy += widen (b), yy += widen (c);
      own_x += widen (u), own_y += widen (v);
    }
  }
  template->own_sums = (long2) (total (own_x), total (own_y));
  return (float3) ((float) total (xx), (float) total (xy), (float) total (yy));
}

INLINE float2
mismatch (const Template *template, Window window)
{
  long4 along_x = 0, along_y = 0;

  for (int strip = 0; strip < STRIPS; strip++) {
    global const uchar *at = window.pixels + 8 * strip;
    short16 upper = load_pairs (at, 0);

    for (int top = 0; top < WINDOW; top += ROWS_PER_SUM) {
      int8 u = 0, v = 0;

      for (int y = top; y < min (top + ROWS_PER_SUM, WINDOW); y++) {
        const short16 lower = load_pairs (at += window.stride, 0);
        const int8 sample = interpolate (upper, lower, window.weights, PIXEL_SHIFT);

        u += multiply (sample, template->gradients[strip][y][0]);
        v += multiply (sample, template->gradients[strip][y][1]);
        upper = lower;
      }
      along_x += widen (u), along_y += widen (v);
    }
  }
  return (float2) ((float) (total (along_x) - template->own_sums.x),
      (float) (total (along_y) - template->own_sums.y));
}

INLINE float
difference (const Template *template, Window window)
{
  int8 sums = 0;

  for (int strip = 0; strip < STRIPS; strip++) {
    global const uchar *at = window.pixels + 8 * strip;
    short16 upper = load_pairs (at, 0);
    int8 sum = 0;

    for (int y = 0; y < WINDOW; y++) {
      const short16 lower = load_pairs (at += window.stride, 0);
      const int8 change =
          interpolate (upper, lower, window.weights, PIXEL_SHIFT) - template->samples[strip][y];

      sum += max (change, -change);
      upper = lower;
    }
    sums += sum & (LANES + 8 * strip < WINDOW);
  }
  return total (widen (sums));
}
