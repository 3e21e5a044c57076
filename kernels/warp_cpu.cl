/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warping and remapping on a CPU; sampler.cl has the arithmetic and the options.
 *
 * A work-item owns a row of tiles, and the chroma of those rows. It goes tile by tile, so that the
 * source stays in the cache at any angle, and finds a span's positions before it samples them.
 * Eight-bit bilinear sampling away from the edges has a path of its own, in 16-bit lanes. */
#include "sampling.h"

/* No vector crosses a call here, and PoCL would print the count of these warnings. */
#pragma clang diagnostic ignored "-Wpsabi"

#define LANES 8
#define SPAN_VECTORS (TILE_WIDTH / LANES)
#define RUN (2 * LANES)
#define CACHE_LINE 64

typedef int8 Ints;
typedef uint8 Words;
typedef float8 Floats;
#define as_ints as_int8
#define as_words as_uint8
#define to_ints convert_int8
#define to_floats convert_float8

#define COLUMNS(size) ((float8) (0, 1, 2, 3, 4, 5, 6, 7))

/* A frame that is borrowed from another element may start at any address. */
typedef ushort __attribute__ ((aligned (1))) Bytes2;
typedef uint __attribute__ ((aligned (1))) Bytes4;
typedef ulong __attribute__ ((aligned (1))) Bytes8;
typedef uchar16 __attribute__ ((aligned (1))) Bytes16;

INLINE bool
every (Ints mask)
{
  return lane_bits (mask) == 0xff;
}

INLINE Ints
load_lanes (global const int *first, int size)
{
  return *(global const int8 *) first;
}

INLINE uint
load_pixel (global const uchar *pixel, int size)
{
  return size == 1 ? *pixel
      : size == 2  ? *(global const Bytes2 *) pixel
      : size == 3  ? *(global const Bytes2 *) pixel | pixel[2] << 16
                   : *(global const Bytes4 *) pixel;
}

INLINE Words
gather (global const uchar *base, Words offsets, int size)
{
  Words pixels;

#pragma unroll
  for (int i = 0; i < LANES; i++)
    pixels[i] = load_pixel (base + offsets[i], size);
  return pixels;
}

#include "sampler.cl"

/* Writes the 16 bytes of four words, or of more pixels that are smaller. Where layers interleave,
 * the first one writes everything, and the chroma then takes its own bytes back. */
INLINE void
store_bytes (global uchar *to, Form form, uchar16 bytes)
{
  if (form.size == 3) {
    const uchar16 packed = bytes.s01245689acdeffff;

    *(global Bytes8 *) to = as_ulong2 (packed).s0;
    *(global Bytes4 *) (to + 8) = as_uint4 (packed).s2;
  } else if (form.size == 4 && is_interleaved (form)) {
    const uchar16 owned = as_uchar16 ((uint4) form.owned);

    *(global Bytes16 *) to = (bytes & owned) | (*(global Bytes16 *) to & ~owned);
  } else {
    *(global Bytes16 *) to = bytes;
  }
}

/* @room is the count of pixels from @to up to the end of the row. */
INLINE void
store_lanes (global uchar *to, Form form, Words pixels, int room)
{
  if (room < LANES) {
    for (int i = 0; i < room; i++)
      store_pixel (to + i * form.size, form, pixels[i]);
  } else if (form.size == 1) {
    *(global Bytes8 *) to = as_ulong (convert_uchar8 (pixels));
  } else if (form.size == 2) {
    store_bytes (to, form, as_uchar16 (convert_ushort8 (pixels)));
  } else {
    store_bytes (to, form, as_uchar16 (pixels.lo));
    store_bytes (to + 4 * form.size, form, as_uchar16 (pixels.hi));
  }
}

#if TAPS == 2 && DEPTH == 8

typedef char __attribute__ ((ext_vector_type (32))) Chars32;

/* Reorders 32 bytes: four places in every eight are left taps, and each is joined by its right tap,
 * @size bytes after it. */
#define PAIRS_AT(first, size, a, b, c, d) \
  first + a, first + a + size, first + b, first + b + size, first + c, first + c + size, \
      first + d, first + d + size
#define PAIR_UP(vector, ...) \
  __builtin_astype (__builtin_shufflevector (__builtin_astype (vector, Chars32), (Chars32) 0, \
                        PAIRS_AT (0, __VA_ARGS__), PAIRS_AT (8, __VA_ARGS__), \
                        PAIRS_AT (16, __VA_ARGS__), PAIRS_AT (24, __VA_ARGS__)), \
      ushort16)

/* Sixteen samples of 16, 8 or 4 pixels, each with its left tap in the low byte and its right tap
 * in the high one. */
typedef struct {
  ushort16 upper, lower;
} Pairs;

/* One load takes both taps of a pixel in a row. Being volatile, the loads stay in this order, and
 * an offset needs a register only for a moment. */
#define LOAD_PAIRS(Vector, Bytes) \
  Vector upper, lower; \
  _Pragma ("unroll") for (int i = 0; i < vec_step (Vector); i++) \
  { \
    const uint offset = offsets[i]; \
    upper[i] = *(volatile global const Bytes *) (row + offset); \
    lower[i] = *(volatile global const Bytes *) (row + stride + offset); \
  }

INLINE Pairs
load_pairs (global const uchar *row, int stride, volatile const uint *offsets, int size)
{
  if (size == 1) {
    LOAD_PAIRS (ushort16, Bytes2)
    return (Pairs){ upper, lower };
  }
  if (size == 2) {
    LOAD_PAIRS (uint8, Bytes4)
    return (Pairs){ PAIR_UP (upper, 2, 0, 1, 4, 5), PAIR_UP (lower, 2, 0, 1, 4, 5) };
  }

  LOAD_PAIRS (ulong4, Bytes8)
  if (size == 3)
    return (Pairs){ PAIR_UP (upper, 3, 0, 1, 2, 3), PAIR_UP (lower, 3, 0, 1, 2, 3) };
  return (Pairs){ PAIR_UP (upper, 4, 0, 1, 2, 3), PAIR_UP (lower, 4, 0, 1, 2, 3) };
}

/* The sum of the products of the low bytes and of the high bytes. */
INLINE short16
weigh_pairs (ushort16 pairs, ushort16 weights)
{
#ifdef __AVX2__
  return __builtin_ia32_pmaddubsw256 (
      __builtin_astype (pairs, Chars32), __builtin_astype (weights, Chars32));
#else
  const ushort low = 0xff;

  return as_short16 ((pairs & low) * (weights & low) + (pairs >> 8) * (weights >> 8));
#endif
}

/* Gives each sample of the @part-th vector of a run its pixel's value. */
INLINE ushort16
spread (ushort16 values, int size, int part)
{
  if (size == 1)
    return values;
  if (size == 2)
    return (part ? values.hi : values.lo).s0011223344556677;

  const ushort8 eight = part / 2 ? values.hi : values.lo;

  return (part % 2 ? eight.hi : eight.lo).s0000111122223333;
}

/* ONE - right in the low byte, and right in the high one. */
INLINE ushort16
weights_across (ushort16 x)
{
  return (x & (ushort) (ONE - 1)) * (ushort) 0xff + (ushort) ONE;
}

/* The fraction, at the top of a short. */
INLINE ushort16
weights_down (ushort16 y)
{
  return (y & (ushort) (ONE - 1)) << (15 - FRACTION_BITS);
}

INLINE uchar16
blend_rows (short16 upper, short16 lower, ushort16 down)
{
  /* The top half of this product is (lower - upper) * fraction / ONE, rounded down. The bits that
   * it drops lie below those that the last rounding looks at, so the result is exact. */
  const short16 step = convert_short16 (
      convert_int16 ((lower - upper) << 1) * convert_int16 (as_short16 (down)) >> 16);

  return convert_uchar16 (as_ushort16 (upper + step + (short) (ONE / 2)) >> FRACTION_BITS);
}

#ifdef __AVX2__

#define PATCH_WIDTH 16
#define PATCH_HEIGHT 3

/* With saturation. */
INLINE ushort16
narrow (Ints first, Ints second)
{
  return as_ushort16 (as_ulong4 (__builtin_ia32_packssdw256 (first, second)).s0213);
}

/* Under a gentle warp, eight single bytes in a row come from one small patch of the source. Its
 * rows are then loaded whole, and a shuffle picks the taps. Samples RUN pixels, if that holds. */
INLINE bool
sample_gentle_run (
    global const uchar *source, global uchar *to, GstClLayer layer, Form form, const Positions *at)
{
  const GstClLayout from = layer.from;
  int left[2], top[2];

  if (form.size != 1)
    return false;
#pragma unroll
  for (int i = 0; i < 2; i++) {
    const int *x = (const int *) &at[i].x, *y = (const int *) &at[i].y;

    left[i] = min (x[0], x[LANES - 1]) >> FRACTION_BITS;
    top[i] = min (y[0], y[LANES - 1]) >> FRACTION_BITS;
    if ((max (y[0], y[LANES - 1]) >> FRACTION_BITS) > top[i] + PATCH_HEIGHT - 2 ||
        (uint) left[i] >= max (from.width - PATCH_WIDTH + 1, 0) ||
        (uint) top[i] >= max (from.height - PATCH_HEIGHT + 1, 0))
      return false;
  }

  const ushort16 x = narrow (at[0].x - left[0] * ONE, at[1].x - left[1] * ONE);
  const ushort16 y = narrow (at[0].y - top[0] * ONE, at[1].y - top[1] * ONE);
  const short16 fits =
      (x < (ushort) ((PATCH_WIDTH - 1) * ONE)) & (y < (ushort) ((PATCH_HEIGHT - 1) * ONE));

  if (__builtin_ia32_pmovmskb256 (__builtin_astype (fits, Chars32)) != -1)
    return false;

  const Chars32 picks =
      __builtin_astype ((x >> FRACTION_BITS) * (ushort) 0x101 + (ushort) 0x100, Chars32);

#pragma unroll
  for (int plane = 0; plane < form.planes; plane++) {
    short16 rows[PATCH_HEIGHT];

#pragma unroll
    for (int i = 0; i < PATCH_HEIGHT; i++) {
      global const uchar *row = ROW (source, from, i) + plane * layer.from_gap;
      const uint8 patches =
          (uint8) (as_uint4 (vload16 (0, row + (uint) (top[0] * from.stride + left[0]))),
              as_uint4 (vload16 (0, row + (uint) (top[1] * from.stride + left[1]))));

      rows[i] = weigh_pairs (
          __builtin_astype (
              __builtin_ia32_pshufb256 (__builtin_astype (patches, Chars32), picks), ushort16),
          weights_across (x));
    }

    const short16 high = as_short16 (y) < (short) ONE;

    vstore16 (blend_rows (high ? rows[0] : rows[1], high ? rows[1] : rows[2], weights_down (y)), 0,
        to + plane * layer.to_gap);
  }
  return true;
}

#else

#define sample_gentle_run(...) false

#endif

/* Samples RUN pixels, if they are all clear of the source's edges. */
INLINE bool
sample_run (
    global const uchar *source, global uchar *to, GstClLayer layer, Form form, const Positions *at)
{
  GstClLayout clear = layer.from;

  if (sample_gentle_run (source, to, layer, form, at))
    return true;

  /* Two pixels of three bytes are loaded as eight. */
  clear.width -= form.size == 3;

  const Positions farthest = { as_ints (max (as_words (at[0].x), as_words (at[1].x))),
    as_ints (max (as_words (at[0].y), as_words (at[1].y))) };

  if (!is_inside (farthest, clear))
    return false;

  const int16 x = (int16) (at[0].x, at[1].x), y = (int16) (at[0].y, at[1].y);
  const ushort16 across = weights_across (convert_ushort16 (x & (ONE - 1)));
  const ushort16 down = weights_down (convert_ushort16 (y & (ONE - 1)));
  const int parts = form.size == 3 ? 4 : form.size, part_pixels = RUN / parts;
  /* Reading lanes back from memory costs less than taking them out of a register. */
  volatile union {
    int16 vector;
    uint lanes[RUN];
  } offsets;

  offsets.vector = (y >> FRACTION_BITS) * clear.stride + (x >> FRACTION_BITS) * form.size;

#pragma unroll
  for (int i = 0; i < MAX_PLANES * 4; i++) {
    const int plane = i / 4, part = i % 4;

    if (plane >= form.planes || part >= parts)
      continue;

    global const uchar *row = source + clear.offset + plane * layer.from_gap;
    const ushort16 weights = spread (across, form.size, part);
    const Pairs pairs =
        load_pairs (row, clear.stride, offsets.lanes + part * part_pixels, form.size);
    const short16 upper = weigh_pairs (pairs.upper, weights),
                  lower = weigh_pairs (pairs.lower, weights);

    store_bytes (to + plane * layer.to_gap + part * part_pixels * form.size, form,
        blend_rows (upper, lower, spread (down, form.size, part)));
  }
  return true;
}

#else

#define sample_run(...) false

#endif

/* A span is as many cache lines as a pixel is bytes. The address need not be valid. */
INLINE void
prefetch_span (ulong address, int size)
{
#ifdef __x86_64__
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (i < size)
      __builtin_prefetch ((const void *) (address + i * CACHE_LINE));
  }
#endif
}

INLINE void
locate_span (
    global const int *table, GstClLayer layer, Form form, uint tile_column, uint y, Positions *at)
{
  const uint tile = y / TILE_HEIGHT * layer.tile_columns + tile_column, row = y % TILE_HEIGHT;

  if (layer.table_form == GST_CL_TABLE_MAP) {
    prefetch_span (
        (ulong) (table + (tile * TILE_HEIGHT + row + TILE_HEIGHT / 2) * TILE_WIDTH), sizeof (int));
#pragma unroll
    for (int i = 0; i < SPAN_VECTORS; i++)
      at[i] = locate_in_map (table, layer, form, tile * TILE_HEIGHT + row, i * LANES);
  } else if (layer.table_form == GST_CL_TABLE_AFFINE) {
#pragma unroll
    for (int i = 0; i < SPAN_VECTORS; i++)
      at[i] = locate_affine (table, layer, form, tile_column * TILE_WIDTH + i * LANES, y);
  } else {
    const GstClPerspectiveTile terms = ((global const GstClPerspectiveTile *) table)[tile];

    /* Two loops, so that the usual one is compiled without the test. */
    if (terms.near_horizon) {
#pragma unroll 1
      for (int i = 0; i < SPAN_VECTORS; i++)
        at[i] = locate_perspective (terms, form, i * LANES, row);
      return;
    }
#pragma unroll
    for (int i = 0; i < SPAN_VECTORS; i++)
      at[i] = locate_perspective (terms, form, i * LANES, row);
  }
}

/* A tile's many short rows defeat the hardware's prefetcher. This asks for what the same row of the
 * next tile will write, and for what it will read if it carries straight on. */
INLINE void
prefetch_next (
    global const uchar *source, global uchar *to, GstClLayer layer, Form form, const Positions *at)
{
  const Positions first = at[0], last = at[SPAN_VECTORS - 1];
  const uint start = (first.y.s0 >> FRACTION_BITS) * (uint) layer.from.stride +
      (first.x.s0 >> FRACTION_BITS) * (uint) form.size;
  const uint end = (last.y.s7 >> FRACTION_BITS) * (uint) layer.from.stride +
      (last.x.s7 >> FRACTION_BITS) * (uint) form.size;
  const ulong next = (ulong) source + layer.from.offset + (2 * end - start);

  prefetch_span (next - (form.size - 1) * CACHE_LINE, form.size);
  prefetch_span ((ulong) to + form.size * CACHE_LINE, form.size);
}

INLINE void
store_planes (global uchar *to, GstClLayer layer, Form form, const Words *pixels, int room)
{
#pragma unroll
  for (int i = 0; i < MAX_PLANES; i++) {
    if (i < form.planes)
      store_lanes (to + i * layer.to_gap, form, pixels[i], room);
  }
}

/* Fills RUN pixels, if they are all border. */
INLINE bool
fill_run (global uchar *to, GstClLayer layer, Form form, const Positions *at)
{
  const Words colors[MAX_PLANES] = { layer.color[0], layer.color[1], layer.color[2] };

  if (!is_blank (at[0], layer) || !is_blank (at[1], layer))
    return false;
  store_planes (to, layer, form, colors, LANES);
  store_planes (to + LANES * form.size, layer, form, colors, LANES);
  return true;
}

INLINE void
sample_span (global const uchar *source, global uchar *to, GstClLayer layer, Form form,
    const Positions *at, int count)
{
#pragma unroll 1
  for (int room = count; room > 0; room -= RUN, to += RUN * form.size, at += RUN / LANES) {
    if (room >= RUN && (sample_run (source, to, layer, form, at) || fill_run (to, layer, form, at)))
      continue;

#pragma unroll 1
    for (uint x = 0; x < min (room, RUN); x += LANES) {
      Words pixels[MAX_PLANES];

      if (is_inside (at[x / LANES], layer.from))
        sample_planes (source, layer, form, at[x / LANES], INSIDE, pixels);
      else
        sample_planes (source, layer, form, at[x / LANES], edge_of (layer), pixels);
      store_planes (to + x * form.size, layer, form, pixels, room - x);
    }
  }
}

INLINE void
warp_rows (global const uchar *source, global uchar *output, global const int *table,
    GstClLayer layer, Form form, int rows)
{
  const int top = get_global_id (0) * rows, bottom = min (top + rows, layer.to.height);

  for (int tile_column = 0; tile_column < layer.tile_columns; tile_column++) {
    const int left = tile_column * TILE_WIDTH;

    for (int y = top; y < bottom; y++) {
      global uchar *to = ROW (output, layer.to, y) + left * form.size;
      Positions at[SPAN_VECTORS];

      locate_span (table, layer, form, tile_column, y, at);
      prefetch_next (source, to, layer, form, at);
      sample_span (source, to, layer, form, at, min (layer.to.width - left, TILE_WIDTH));
    }
  }
}

kernel void
warp (global const uchar *restrict source, global uchar *restrict output,
    global const int *restrict first_table, GstClLayer first,
    global const int *restrict chroma_table, GstClLayer chroma)
{
  warp_rows (source, output, first_table, first, FIRST_FORM, TILE_HEIGHT);
#if CHROMA_PLANES
  warp_rows (source, output, chroma_table, chroma, CHROMA_FORM,
      chroma.to.height < first.to.height ? TILE_HEIGHT / 2 : TILE_HEIGHT);
#endif
}
