/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packed RGB to grey, with OpenCV's weights.
 *
 * Options: PIXEL_SIZE (3 or 4 bytes) and the offsets RED, GREEN and BLUE within a pixel.
 * A CPU work-item owns a strip of rows; a GPU thread owns four pixels. */

/* For scalars and vectors alike. */
#define GRAY(red, green, blue) ((9798 * (red) + 19235 * (green) + 3735 * (blue) + 16384) >> 15)

#define CHANNEL(words, offset) (((words) >> (8 * (offset))) & 0xff)
#define GRAY_OF_WORDS(words) \
  GRAY (CHANNEL (words, RED), CHANNEL (words, GREEN), CHANNEL (words, BLUE))

INLINE void
convert_pixels (global const uchar *from, global uchar *to, int first, int end)
{
  for (int x = first; x < end; x++) {
    global const uchar *pixel = from + x * PIXEL_SIZE;

    to[x] = GRAY (pixel[RED], pixel[GREEN], pixel[BLUE]);
  }
}

/* Four pixels, one in the low bytes of each word. */
INLINE uint4
load_four (global const uchar *row, int x)
{
  global const uint *words = (global const uint *) (row + x * PIXEL_SIZE);

#if PIXEL_SIZE == 4
  return vload4 (0, words);
#else
  const uint a = words[0], b = words[1], c = words[2];

  return (uint4) (a, a >> 24 | b << 8, b >> 16 | c << 16, c >> 8);
#endif
}

#if GPU

kernel void
to_gray (global const uchar *color, GstClLayout from, global uchar *gray, GstClLayout to)
{
  JOINABLE ();

  const int x = get_global_id (0) * 4, y = get_global_id (1);

  if (y >= to.height)
    return;
  if (x + 4 <= to.width) {
    const uint4 words = load_four (ROW (color, from, y), x);

    *(global uchar4 *) (ROW (gray, to, y) + x) = convert_uchar4 (GRAY_OF_WORDS (words));
  } else {
    convert_pixels (ROW (color, from, y), ROW (gray, to, y), x, to.width);
  }
}

#else

INLINE uint8
load_eight (global const uchar *row, int x)
{
#if PIXEL_SIZE == 4
  return vload8 (0, (global const uint *) row + x);
#else
  const uchar16 a = vload16 (0, row + 3 * x), b = vload16 (0, row + 3 * x + 8);

  return (uint8) (as_uint4 (a.s0122345567889abb), as_uint4 (b.s45667899abccdeff));
#endif
}

kernel void
to_gray (global const uchar *color, GstClLayout from, global uchar *gray, GstClLayout to)
{
  const int2 rows = own_rows (to.height);

  for (int y = rows.x; y < rows.y; y++) {
    int x = 0;

    for (; x + 8 <= to.width; x += 8) {
      const uint8 words = load_eight (ROW (color, from, y), x);

      vstore8 (convert_uchar8 (GRAY_OF_WORDS (words)), 0, ROW (gray, to, y) + x);
    }
    convert_pixels (ROW (color, from, y), ROW (gray, to, y), x, to.width);
  }
}

#endif
