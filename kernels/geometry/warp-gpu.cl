/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warping and remapping on a GPU; sampler.cl has the arithmetic and the options.
 *
 * A group owns a tile, or a part of it if groups must be small, and a thread two pixels in each of
 * two rows. They lie half a span apart, so that neighbouring threads take neighbouring taps, from
 * few cache lines. The first layer's rows of tiles are followed by the chroma's, so a frame is one
 * launch. */
#include "sampling.h"

#define LANES 2
#define THREADS_DOWN ((FIRST_SIZE == 4 && GROUP > 128 ? 128 : GROUP) / THREADS_ACROSS)
#define TILE_GROUPS (TILE_HEIGHT / THREAD_ROWS / THREADS_DOWN)

typedef int2 Ints;
typedef uint2 Words;
typedef float2 Floats;
#define as_ints as_int2
#define as_words as_uint2
#define to_ints convert_int2
#define to_floats convert_float2

#define COLUMNS ((float2) (0, THREADS_ACROSS))

INLINE bool
every (Ints mask)
{
  return (mask.s0 & mask.s1) != 0;
}

INLINE Ints
load_lanes (global const int *first)
{
  return (Ints) (first[0], first[THREADS_ACROSS]);
}

INLINE uint
load_pixel (global const uchar *pixel, int size)
{
  return size == 1 ? *pixel
      : size == 2  ? *(global const ushort *) pixel
      : size == 3  ? pixel[0] | pixel[1] << 8 | pixel[2] << 16
                   : *(global const uint *) pixel;
}

INLINE Words
gather (global const uchar *base, Words offsets, int size)
{
  return (Words) (load_pixel (base + offsets.s0, size), load_pixel (base + offsets.s1, size));
}

INLINE Words
gather_or (global const uchar *base, Words offsets, int size, Ints wanted, uint other)
{
  return (Words) (wanted.s0 ? load_pixel (base + offsets.s0, size) : other,
      wanted.s1 ? load_pixel (base + offsets.s1, size) : other);
}

#include "sampler.cl"

INLINE void
store_lane (global uchar *to, Form form, uint pixel)
{
  if (is_interleaved (form) || form.size & 1)
    store_pixel (to, form, pixel);
  else if (form.size == 2)
    *(global ushort *) to = pixel;
  else
    *(global uint *) to = pixel;
}

INLINE void
store_planes (global uchar *output, GstClLayer layer, Form form, const Words *pixels, int x, int y)
{
  const uint offset = layer.to.offset + y * layer.to.stride + x * form.size;
  /* A pixel past the row's end is stored under the first. Behind a branch, its loads would wait. */
  const int apart = x + THREADS_ACROSS < layer.to.width ? THREADS_ACROSS : 0;

#pragma unroll
  for (int i = 0; i < MAX_PLANES; i++) {
    global uchar *to = output + (offset + i * layer.to_gap);

    if (i < form.planes) {
      store_lane (to + apart * form.size, form, pixels[i].s1);
      store_lane (to, form, pixels[i].s0);
    }
  }
}

/* Where a thread stands among its group's. An affine map may turn a row of wide pixels into a
 * column, each in its own cache line; so there neighbouring threads take a patch instead. */
INLINE uint2
own_place (GstClLayer layer)
{
  const uint x = get_local_id (0), y = get_local_id (1), width = THREADS_ACROSS / THREADS_DOWN;

  return FIRST_SIZE == 4 && layer.table_form == GST_CL_TABLE_AFFINE
      ? (uint2) (y * width + x % width, x / width)
      : (uint2) (x, y);
}

/* A thread's row @i in its tile. One past the layer's end repeats the one before it. */
INLINE int
own_row (GstClLayer layer, int tile_row, int i)
{
  const int row =
      (get_group_id (1) % TILE_GROUPS * THREADS_DOWN + own_place (layer).y) * THREAD_ROWS + i;

  return i ? min (row, layer.to.height - 1 - tile_row * TILE_HEIGHT) : row;
}

INLINE void
locate_rows (global const int *table, GstClLayer layer, int tile_row, Positions at[THREAD_ROWS])
{
  const uint column = own_place (layer).x, tile = tile_row * layer.tile_columns + get_group_id (0);

  if (layer.table_form == GST_CL_TABLE_MAP) {
#pragma unroll
    for (int i = 0; i < THREAD_ROWS; i++)
      at[i] =
          locate_in_map (table, layer, tile * TILE_HEIGHT + own_row (layer, tile_row, i), column);
  } else if (layer.table_form == GST_CL_TABLE_AFFINE) {
#pragma unroll
    for (int i = 0; i < THREAD_ROWS; i++)
      at[i] = locate_affine (table, layer, get_group_id (0) * TILE_WIDTH + column,
          tile_row * TILE_HEIGHT + own_row (layer, tile_row, i));
  } else {
    const GstClPerspectiveTile terms = ((global const GstClPerspectiveTile *) table)[tile];

#pragma unroll
    for (int i = 0; i < THREAD_ROWS; i++)
      at[i] = locate_perspective (terms, column, own_row (layer, tile_row, i));
  }
}

INLINE void
sample_rows (Source source, GstClLayer layer, Form form, const Positions *at, Edge edge,
    Words pixels[THREAD_ROWS][MAX_PLANES])
{
#pragma unroll
  for (int i = 0; i < THREAD_ROWS; i++)
    sample_planes (source, layer, form, at[i], edge, pixels[i]);
}

INLINE void
warp_tile (Source source, global uchar *output, global const int *table, GstClLayer layer,
    Form form, int tile_row)
{
  const int x = get_group_id (0) * TILE_WIDTH + own_place (layer).x, top = tile_row * TILE_HEIGHT;
  Words pixels[THREAD_ROWS][MAX_PLANES];
  Positions at[THREAD_ROWS];
  bool inside = true;

  if (x >= layer.to.width || top + own_row (layer, tile_row, 0) >= layer.to.height)
    return;

  locate_rows (table, layer, tile_row, at);
#pragma unroll
  for (int i = 0; i < THREAD_ROWS; i++)
    inside &= is_inside (at[i], layer.from);

  if (inside) {
    sample_rows (source, layer, form, at, INSIDE, pixels);
  } else if (edge_of (layer) == BOUNDED) {
    sample_rows (source, layer, form, at, BOUNDED, pixels);
  } else {
    /* One row at a time: the registers for both would leave room for fewer threads. */
#pragma unroll 1
    for (int i = 0; i < THREAD_ROWS; i++) {
      if (edge_of (layer) == CLAMPED)
        sample_planes (source, layer, form, at[0], CLAMPED, pixels[0]);
      else
        sample_planes (source, layer, form, at[0], FOLDED, pixels[0]);
      store_planes (output, layer, form, pixels[0], x, top + own_row (layer, tile_row, i));
      at[0] = at[1];
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < THREAD_ROWS; i++)
    store_planes (output, layer, form, pixels[i], x, top + own_row (layer, tile_row, i));
}

kernel
GROUPS_OF (THREADS_ACROSS, THREADS_DOWN) void warp (SOURCE_ARGUMENTS, global uchar *restrict output,
    global const int *restrict first_table, GstClLayer first,
    global const int *restrict chroma_table, GstClLayer chroma)
{
  JOINABLE ();

  const int tile_row = get_group_id (1) / TILE_GROUPS;

#if CHROMA_PLANES
  if (tile_row >= first.tile_rows) {
    warp_tile (
        CHROMA_SOURCE, output, chroma_table, chroma, CHROMA_FORM, tile_row - first.tile_rows);
    return;
  }
#endif
  warp_tile (FIRST_SOURCE, output, first_table, first, FIRST_FORM, tile_row);
}
