/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Part of a frame as a network's input, in one pass: scaled, turned, converted to three floats of
 * colour, and padded.
 *
 * A sample is the mean of the pixels under a box that is at least one pixel wide. So shrinking is
 * by area, and enlarging is bilinear. Components are averaged as they are, and converted
 * afterwards.
 *
 * Options: COMPONENTS (1 or 3), and for each its PLANE, its OFFSET in a pixel, and the STEP between
 * pixels; SHIFT_X and SHIFT_Y of chroma subsampling; HALVES for 16-bit floats.
 * A CPU work-item owns a strip of the rows of one crop; a GPU thread owns a sample, with the crops
 * one below another. */
#include "convert.h"

#if HALVES
typedef ushort Element;
#else
typedef float Element;
#endif

#define CONVERT_PARAMETERS \
  global const uchar *plane0, GstClLayout layout0, global const uchar *plane1, \
      GstClLayout layout1, global const uchar *plane2, GstClLayout layout2, \
      global const GstClConversion *jobs, int first, int count, global Element *tensor

#define PLANE_ROW(plane, y) \
  ((plane) == 0          ? ROW (plane0, layout0, y) \
          : (plane) == 1 ? ROW (plane1, layout1, (y) >> SHIFT_Y) \
                         : ROW (plane2, layout2, (y) >> SHIFT_Y))

typedef struct {
  COPIED float from, to;
  COPIED int first, last; /* the pixels that it touches */
} Box;

/* A box that would reach outside is moved in. */
INLINE Box
find_box (GstClConvertAxis axis, int index)
{
  const float from = max (
      min (fma ((float) index, axis.step, axis.start), axis.end - axis.span), (float) axis.first);
  const float to = from + axis.span;

  return (Box){ from, to, (int) from, min ((int) (to - 0x1p-12f), axis.end - 1) };
}

INLINE float
share_of (Box box, int pixel)
{
  return min (pixel + 1.0f, box.to) - max ((float) pixel, box.from);
}

#define CHANNELS(numbers) ((float4) ((numbers)[0], (numbers)[1], (numbers)[2], 0.0f))
#define COLUMN(job, i) CHANNELS (job.colors[i])

#if GPU

/* All of the pixel, since a GPU writes part of a line of its cache slowly. */
INLINE void
store_color (global Element *at, int pixel_stride, float4 color)
{
#if HALVES
  uint2 halves;

  vstore_half4 (color, 0, (half *) &halves);
  if (pixel_stride == 8)
    *(global uint4 *) at = (uint4) (halves, 0, 0);
  else
    *(global uint2 *) at = halves;
#else
  *(global float4 *) at = color;
#endif
}

kernel void
convert_picture (CONVERT_PARAMETERS)
{
  JOINABLE ();

  const int rows = jobs[first].y.padded, crop = count > 1 ? (int) get_global_id (1) / rows : 0;
  const int x = get_global_id (0), y = get_global_id (1) - crop * rows;

  if (crop >= count || y >= rows || x >= jobs[first].x.padded)
    return;

  const GstClConversion job = jobs[first + crop];

  tensor += job.offset;
  if (x >= job.x.count || y >= job.y.count) {
    store_color (tensor + x * job.x.padding_stride + y * job.y.padding_stride, job.pixel_stride,
        CHANNELS (job.padding));
    return;
  }

  const Box across = find_box (job.x, x), down = find_box (job.y, y);
  float3 sums = 0.0f;

  for (int row = down.first; row <= down.last; row++) {
#pragma unroll 4
    for (int column = across.first; column <= across.last; column++) {
      float3 pixel = PLANE_ROW (PLANE0, row)[column * STEP0 + OFFSET0];

      if (COMPONENTS > 1) {
        pixel.y = PLANE_ROW (PLANE1, row)[(column >> SHIFT_X) * STEP1 + OFFSET1];
        pixel.z = PLANE_ROW (PLANE2, row)[(column >> SHIFT_X) * STEP2 + OFFSET2];
      }
      sums = fma (pixel, (float3) (share_of (down, row) * share_of (across, column)), sums);
    }
  }

  const float4 color = COLUMN (job, 3) + sums.x * COLUMN (job, 0) + sums.y * COLUMN (job, 1) +
      sums.z * COLUMN (job, 2);

  store_color (tensor + job.x.origin + x * job.x.stride + job.y.origin + y * job.y.stride,
      job.pixel_stride, clamp (color, CHANNELS (job.lowest), CHANNELS (job.highest)));
}

#else

#define MAX_WIDTH 16384
#define MAX_SAMPLES 4096
#define SLACK 16 /* floats that may be read past a row */

#define N_PLANES (PLANE1 + PLANE2 > 2 ? 3 : PLANE1 + 1)
#define STEP_OF(plane) ((plane) == 0 ? STEP0 : STEP1)

/* One plane's part in a row of samples. The rows under their boxes are summed first. Each sample is
 * then some chunks of four sums, each with its weights, and four samples fill a vector. */
typedef struct {
  int start, length; /* bytes of a row */
  int chunks;
  int firsts[MAX_SAMPLES]; /* among the sums */
  float16 weights[(MAX_WIDTH + 3 * MAX_SAMPLES) / 4];
  float sums[MAX_WIDTH * (STEP0 > STEP1 ? STEP0 : STEP1) + SLACK];
} Filter;

/* Of a sample of a plane, which stands for 2 to the @shift pixels. */
#define PLANE_SHARE(box, at, shift) \
  max (min ((at) * (1 << (shift)) + (1 << (shift)), box.to) - \
          max ((at) * (1 << (shift)), box.from), \
      0.0f)

INLINE void
plan_filter (Filter *filter, GstClConvertAxis axis, int step, int shift)
{
  const int in_a_chunk = 4 / step, left = axis.first >> shift;
  const float4 pixels = convert_float4 ((int4) (0, 1, 2, 3) / step);
  float4 *weights = (float4 *) filter->weights;
  int widest = 0;

  for (int x = 0; x < axis.count; x++) {
    const Box box = find_box (axis, x);

    widest = max (widest, (box.last >> shift) - (box.first >> shift));
  }
  filter->start = left * step;
  filter->length = (((axis.end - 1) >> shift) + 1 - left) * step;
  filter->chunks = widest / in_a_chunk + 1;
  vstore16 (0.0f, 0, filter->sums + filter->length);

  for (int x = 0; x < ((axis.count + 3) & -4); x++) {
    const Box box = find_box (axis, min (x, axis.count - 1));
    const int first = box.first >> shift;

    filter->firsts[x] = (first - left) * step;
    for (int i = 0; i < filter->chunks; i++)
      weights[(x & -4) * filter->chunks + 4 * i + (x & 3)] =
          PLANE_SHARE (box, pixels + (float) (first + i * in_a_chunk), shift);
  }
}

/* Three rows at a time; any past the box repeat its last, with no share to speak of. */
INLINE void
sum_down (Filter *filter, global const uchar *plane, GstClLayout layout, Box box, int shift)
{
  const int first = box.first >> shift, last = box.last >> shift, length = filter->length;
  float *sums = filter->sums;

  for (int y = first; y <= last; y += 3) {
    global const uchar *a = ROW (plane, layout, y) + filter->start;
    global const uchar *b = ROW (plane, layout, min (y + 1, last)) + filter->start;
    global const uchar *c = ROW (plane, layout, min (y + 2, last)) + filter->start;
    const float4 shares = PLANE_SHARE (box, (float4) (0, 1, 2, 3) + (float) y, shift);
    int i = 0;

#define WIDEN(row) convert_float16 (convert_int16 (vload16 (0, (row) + i)))

    for (; i + 16 <= length; i += 16) {
      float16 sum = fma (WIDEN (a), (float16) shares.x, y > first ? vload16 (0, sums + i) : 0.0f);

      if (y < last)
        sum = fma (WIDEN (b), (float16) shares.y, sum);
      if (y + 1 < last)
        sum = fma (WIDEN (c), (float16) shares.z, sum);
      vstore16 (sum, 0, sums + i);
    }
    for (; i < length; i++)
      sums[i] = (y > first ? sums[i] : 0.0f) + a[i] * shares.x + b[i] * shares.y + c[i] * shares.z;
  }
}

INLINE float16
load_chunks (const float *sums, const int *firsts)
{
  return (float16) (vload4 (0, sums + firsts[0]), vload4 (0, sums + firsts[1]),
      vload4 (0, sums + firsts[2]), vload4 (0, sums + firsts[3]));
}

/* Four samples from @x. Each has its components where a pixel of the plane has them. */
INLINE float16
sum_across (const Filter *filter, int x, int step)
{
  const int *firsts = filter->firsts + x;
  const float16 *weights = filter->weights + x / 4 * filter->chunks;
  float16 four = load_chunks (filter->sums, firsts) * weights[0];

#pragma unroll 1
  for (int i = 1; i < filter->chunks; i++)
    four = fma (load_chunks (filter->sums + i * (4 / step * step), firsts), weights[i], four);
  if (step <= 2)
    four += four.s23016745ab89efcd;
  return step == 1 ? four + four.s1032547698badcfe : four;
}

/* What a component adds to the colours of four samples. */
#define ADD_COMPONENT(colors, four, offset, column) \
  fma (shuffle (four, (uint16) (0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12) + (offset)), \
      repeat (column), colors)

INLINE float16
repeat (float4 four)
{
  return (float16) (four, four, four, four);
}

INLINE void
store_color (global float *at, float3 color)
{
  at[0] = color.x;
  at[1] = color.y;
  at[2] = color.z;
}

kernel void
convert_picture (CONVERT_PARAMETERS)
{
  const GstClConversion job = jobs[first + get_global_id (1)];
  const int2 rows = own_rows (job.y.padded);
  const float16 lowest = repeat (CHANNELS (job.lowest)), highest = repeat (CHANNELS (job.highest));
  Filter filters[N_PLANES];

#pragma unroll
  for (int i = 0; i < N_PLANES; i++)
    plan_filter (filters + i, job.x, STEP_OF (i), i ? SHIFT_X : 0);

  tensor += job.offset;
  for (int row = rows.x; row < rows.y; row++) {
    for (int x = row < job.y.count ? job.x.count : 0; x < job.x.padded; x++)
      store_color (tensor + x * job.x.padding_stride + row * job.y.padding_stride,
          CHANNELS (job.padding).xyz);
    if (row >= job.y.count)
      continue;

    const Box box = find_box (job.y, row);
    global float *to = tensor + job.x.origin + job.y.origin + row * job.y.stride;

    sum_down (filters, plane0, layout0, box, 0);
    for (int i = 1; i < N_PLANES; i++)
      sum_down (filters + i, i == 1 ? plane1 : plane2, i == 1 ? layout1 : layout2, box, SHIFT_Y);

    for (int x = 0; x < job.x.count; x += 4) {
      float16 planes[N_PLANES], colors = repeat (COLUMN (job, 3));

#pragma unroll
      for (int i = 0; i < N_PLANES; i++)
        planes[i] = sum_across (filters + i, x, STEP_OF (i));
      colors = ADD_COMPONENT (colors, planes[0], OFFSET0, COLUMN (job, 0));
      colors = ADD_COMPONENT (colors, planes[PLANE1], OFFSET1, COLUMN (job, 1));
      colors = ADD_COMPONENT (colors, planes[PLANE2], OFFSET2, COLUMN (job, 2));
      colors = colors > lowest ? colors : lowest;
      colors = colors < highest ? colors : highest;
      if (job.x.stride == 3 && x + 6 <= job.x.count) {
        vstore16 (colors.s01245689acdeffff, 0, to + 3 * x);
        continue;
      }
      for (int i = 0; i < min (job.x.count - x, 4); i++, colors = colors.s456789abcdef0123)
        store_color (to + (x + i) * job.x.stride, colors.s012);
    }
  }
}

#endif
