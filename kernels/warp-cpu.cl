/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warping and remapping on a CPU; sampler.cl has the arithmetic and the options.
 *
 * A work-item owns a row of tiles, and the chroma of those rows. It goes tile by tile, so that the
 * source stays in the cache at any angle, and finds a span's positions before it samples them. */
#include "sampling.h"

#define LANES 8
#define SPAN_VECTORS (TILE_WIDTH / LANES)
#define RUN (2 * LANES)
#define SPAN_RUNS (TILE_WIDTH / RUN)
#define ALL_RUNS ((1 << SPAN_RUNS) - 1)
#define CACHE_LINE 64

typedef int8 Ints;
typedef uint8 Words;
typedef float8 Floats;
#define as_ints as_int8
#define as_words as_uint8
#define to_ints convert_int8
#define to_floats convert_float8

#define COLUMNS ((float8) (0, 1, 2, 3, 4, 5, 6, 7))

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
load_lanes (global const int *first)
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

/* Lanes that are not @wanted get @other, and their offsets may be anything. */
INLINE Words
gather_or (global const uchar *base, Words offsets, int size, Ints wanted, uint other)
{
  return wanted ? gather (base, offsets & as_words (wanted), size) : (Words) other;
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

#include "bilinear-cpu.cl"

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
locate_span (global const int *table, GstClLayer layer, uint tile_column, uint y, Positions *at)
{
  const uint tile = y / TILE_HEIGHT * layer.tile_columns + tile_column, row = y % TILE_HEIGHT;

  if (layer.table_form == GST_CL_TABLE_MAP) {
    prefetch_span (
        (ulong) (table + (tile * TILE_HEIGHT + row + TILE_HEIGHT / 2) * TILE_WIDTH), sizeof (int));
#pragma unroll
    for (int i = 0; i < SPAN_VECTORS; i++)
      at[i] = locate_in_map (table, layer, tile * TILE_HEIGHT + row, i * LANES);
  } else if (layer.table_form == GST_CL_TABLE_AFFINE) {
#pragma unroll
    for (int i = 0; i < SPAN_VECTORS; i++)
      at[i] = locate_affine (table, layer, tile_column * TILE_WIDTH + i * LANES, y);
  } else {
    const GstClPerspectiveTile terms = ((global const GstClPerspectiveTile *) table)[tile];

    /* Two loops, so that the usual one is compiled without the test. */
    if (terms.near_horizon) {
#pragma unroll 1
      for (int i = 0; i < SPAN_VECTORS; i++)
        at[i] = locate_perspective (terms, i * LANES, row);
      return;
    }
#pragma unroll
    for (int i = 0; i < SPAN_VECTORS; i++)
      at[i] = locate_perspective (terms, i * LANES, row);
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

/* Whether every lane is just the border's colour. */
INLINE bool
is_blank (Positions at, GstClLayer layer)
{
  const uint reach = TAPS * ONE;

  if (layer.border != GST_CL_BORDER_CONSTANT)
    return every (at.x == NOWHERE);
  return every ((as_words (at.x) + reach >= layer.from.width * ONE + 2 * reach) |
      (as_words (at.y) + reach >= layer.from.height * ONE + 2 * reach));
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
  uint done = sample_clear_runs (source, to, layer, form, at, count);

  if (done == ALL_RUNS)
    return;
#pragma unroll 1
  for (int room = count; room > 0;
       room -= RUN, to += RUN * form.size, at += RUN / LANES, done >>= 1) {
    if (done & 1 || (room >= RUN && fill_run (to, layer, form, at)))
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

      locate_span (table, layer, tile_column, y, at);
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
