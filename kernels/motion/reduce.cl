/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reduces a frame to the planes Y, U and V of the scene model: each pixel is the mean of a box of
 * BOX_WIDTH by BOX_HEIGHT. Where chroma is subsampled, its box starts in the first pixel's sample.
 *
 * Options: the box; COMPONENTS (1 or 3), which are RGB or not; the PLANES and OFFSETS that hold
 * them, a hexadecimal digit each; STEP and CHROMA_STEP bytes between neighbours; SHIFT_X and
 * SHIFT_Y of chroma subsampling. A CPU work-item owns a strip of rows; a GPU thread owns a pixel.
 */
#include "planes.cl"

#define PLANE_OF(c) (PLANES >> 4 * (c) &15)
#define OFFSET_OF(c) (OFFSETS >> 4 * (c) &15)
#define STEP_OF(c) ((c) ? CHROMA_STEP : STEP)
#define WIDTH_OF(c) ((c) ? (BOX_WIDTH + SHIFT_X) >> SHIFT_X : BOX_WIDTH)
#define HEIGHT_OF(c) ((c) ? (BOX_HEIGHT + SHIFT_Y) >> SHIFT_Y : BOX_HEIGHT)
#define LEFT_OF(c, x) (((x) *BOX_WIDTH >> ((c) ? SHIFT_X : 0)) * STEP_OF (c))
#define TOP_OF(c, y) ((y) *BOX_HEIGHT >> ((c) ? SHIFT_Y : 0))
#define AREA_OF(c) (WIDTH_OF (c) * HEIGHT_OF (c))

#define ARGUMENTS \
  global const uchar *pixels0, GstClLayout layout0, global const uchar *pixels1, \
      GstClLayout layout1, global const uchar *pixels2, GstClLayout layout2, \
      GstClSceneLayout layout, global uchar *restrict bytes

#define OF_PLANE(name, c) (PLANE_OF (c) == 0 ? name##0 : PLANE_OF (c) == 1 ? name##1 : name##2)
#define FIRST_ROW(c, y) ROW (OF_PLANE (pixels, c), OF_PLANE (layout, c), TOP_OF (c, y))

/* RGB becomes BT.601's YUV, which is what most cameras send. */
INLINE void
store_pixels (const intn *means, GstClSceneLayout layout, global uchar *first)
{
#if COMPONENTS == 1
  const intn y = means[0], u = 128, v = 128;
#elif RGB
  const intn y = (66 * means[0] + 129 * means[1] + 25 * means[2] + (16 << 8) + 128) >> 8;
  const intn u = (-38 * means[0] - 74 * means[1] + 112 * means[2] + (128 << 8) + 128) >> 8;
  const intn v = (112 * means[0] - 94 * means[1] - 18 * means[2] + (128 << 8) + 128) >> 8;
#else
  const intn y = means[0], u = means[1], v = means[2];
#endif

  STORE (CONVERT (uchar, y), PLANE (first, Y));
  STORE (CONVERT (uchar, u), PLANE (first, U));
  STORE (CONVERT (uchar, v), PLANE (first, V));
}

#if GPU

kernel void
reduce_frame (ARGUMENTS)
{
  JOINABLE ();

  FOR_EACH_PIXEL (x, y)
  {
    int means[3];

#pragma unroll
    for (int c = 0; c < COMPONENTS; c++) {
      global const uchar *box = FIRST_ROW (c, y) + LEFT_OF (c, x) + OFFSET_OF (c);
      uint sum = 0;

      for (int row = 0; row < HEIGHT_OF (c); row++) {
        for (int i = 0; i < WIDTH_OF (c); i++)
          sum += box[row * OF_PLANE (layout, c).stride + i * STEP_OF (c)];
      }
      means[c] = (sum + AREA_OF (c) / 2) / AREA_OF (c);
    }
    store_pixels (means, layout, bytes + AT (x, y));
  }
}

#else

/* The pixels that are made at one go, and the bytes of a row that they span. */
#define SPAN (BOX_WIDTH > 16 ? 16 : 512)
#define SPAN_BYTES (SPAN * BOX_WIDTH * STEP)

#if BOX_WIDTH * BOX_HEIGHT <= 256
typedef ushort Sum;
typedef ushort16 Sums;
#define TO_SUMS convert_ushort16
#else
typedef uint Sum;
typedef uint16 Sums;
#define TO_SUMS convert_uint16
#endif

/* Sums down the columns of bytes, whatever they hold. */
INLINE void
sum_rows (global const uchar *first, int stride, int rows, int size, Sum *sums)
{
  int i = 0;

  for (; i + 16 <= size; i += 16) {
    Sums sum = 0;

#pragma unroll 8
    for (int row = 0; row < rows; row++)
      sum += TO_SUMS (vload16 (0, first + row * stride + i));
    /* The next boxes' rows, in the order of their addresses. */
    for (int line = 0; line < (rows + 3) / 4; line++)
      PREFETCH (first + rows * stride + rows * i + 64 * line);
    vstore16 (sum, 0, sums + i);
  }
  for (; i < size; i++) {
    sums[i] = 0;
    for (int row = 0; row < rows; row++)
      sums[i] += first[row * stride + i];
  }
}

/* Sums a box that starts at each column. Most are not wanted, but whole vectors cost less than
 * picking the columns out. */
INLINE void
sum_boxes (const Sum *columns, int size, int width, int step, Sum *boxes)
{
  for (int i = 0; i < size; i += 16) {
    Sums sum = 0;

#pragma unroll 8
    for (int column = 0; column < width; column++)
      sum += vload16 (0, columns + i + column * step);
    vstore16 (sum, 0, boxes + i);
  }
}

#define PICK(from, x) (from)[LEFT_OF (c, x)]
#define PICK_FOUR(from, x) \
  PICK (from, x), PICK (from, x + 1), PICK (from, x + 2), PICK (from, x + 3)
#define PICK_ALL(from) \
  ((Sums) (PICK_FOUR (from, 0), PICK_FOUR (from, 4), PICK_FOUR (from, 8), PICK_FOUR (from, 12)))

/* Sixteen pixels' sums of a component. Those that lie close are picked from whole vectors, which a
 * compiler turns into a few shuffles. */
INLINE Sums
pick_boxes (const Sum *first, int c)
{
#if BOX_WIDTH * STEP <= 8
  Sums vectors[BOX_WIDTH * STEP];

#pragma unroll
  for (int i = 0; i < BOX_WIDTH * STEP; i++)
    vectors[i] = vload16 (i, first);
  return PICK_ALL ((const Sum *) vectors + OFFSET_OF (c));
#else
  return PICK_ALL (first + OFFSET_OF (c));
#endif
}

kernel void
reduce_frame (ARGUMENTS)
{
  const int2 rows = own_rows (layout.height);
  Sum columns[SPAN_BYTES + BOX_WIDTH * STEP] = { 0 }, boxes[SPAN_BYTES] = { 0 };
  Sums means[3][SPAN / 16];

  for (int y = rows.x; y < rows.y; y++) {
    for (int left = 0; left < layout.width; left += SPAN) {
      const int count = min (SPAN, layout.width - left);

#pragma unroll
      for (int c = 0; c < COMPONENTS; c++) {
        const int size = LEFT_OF (c, count - 1) + WIDTH_OF (c) * STEP_OF (c);

        if (c == 0 || PLANE_OF (c) != PLANE_OF (c - 1)) {
          sum_rows (FIRST_ROW (c, y) + LEFT_OF (c, left), OF_PLANE (layout, c).stride,
              HEIGHT_OF (c), size, columns);
          if (BOX_WIDTH > 1)
            sum_boxes (columns, size, WIDTH_OF (c), STEP_OF (c), boxes);
        }
        for (int x = 0; x < count; x += 16) {
          const Sums sums = pick_boxes ((BOX_WIDTH > 1 ? boxes : columns) + LEFT_OF (c, x), c);

          means[c][x / 16] = (sums + (Sum) (AREA_OF (c) / 2)) / (Sum) AREA_OF (c);
        }
      }
      for (int x = 0; x < count; x += 16) {
        int16 pixels[3];

#pragma unroll
        for (int c = 0; c < COMPONENTS; c++)
          pixels[c] = convert_int16 (means[c][x / 16]);
        store_pixels (pixels, layout, bytes + AT (left + x, y));
      }
    }
  }
}

#endif
