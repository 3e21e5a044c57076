/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warping and remapping on a GPU; sampler.cl has the arithmetic and the options.
 *
 * A group owns a tile, and a thread four pixels of one span. The first layer's rows of tiles are
 * followed by the chroma's, so a frame is one launch. */
#include "sampling.h"

#define LANES 4
#define THREADS_ACROSS (TILE_WIDTH / LANES)

typedef int4 Ints;
typedef uint4 Words;
typedef float4 Floats;
#define as_ints as_int4
#define as_words as_uint4
#define to_ints convert_int4
#define to_floats convert_float4

/* Small pixels lie side by side, and leave as whole words. Pixels that are words already lie apart,
 * so that neighbouring threads touch neighbouring words. */
#define PITCH(size) ((size) == 4 ? THREADS_ACROSS : 1)
#define COLUMNS(size) ((float4) (0, 1, 2, 3) * (float) PITCH (size))

INLINE bool
every (Ints mask)
{
  return (mask.s0 & mask.s1 & mask.s2 & mask.s3) != 0;
}

INLINE Ints
load_lanes (global const int *first, int size)
{
  const int pitch = PITCH (size);

  return pitch == 1 ? *(global const int4 *) first
                    : (int4) (first[0], first[pitch], first[2 * pitch], first[3 * pitch]);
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
  return (Words) (load_pixel (base + offsets.s0, size), load_pixel (base + offsets.s1, size),
      load_pixel (base + offsets.s2, size), load_pixel (base + offsets.s3, size));
}

#include "sampler.cl"

/* @room is the count of pixels from @to up to the end of the row. */
INLINE void
store_lanes (global uchar *to, Form form, Words pixels, int room)
{
  const int pitch = PITCH (form.size);
  global uint *words = (global uint *) to;

  if (is_interleaved (form) || room <= 3 * pitch) {
    const uint each[LANES] = { pixels.s0, pixels.s1, pixels.s2, pixels.s3 };

#pragma unroll
    for (int i = 0; i < LANES; i++) {
      if (i * pitch < room)
        store_pixel (to + i * pitch * form.size, form, each[i]);
    }
  } else if (form.size == 1) {
    words[0] = pixels.s0 | pixels.s1 << 8 | pixels.s2 << 16 | pixels.s3 << 24;
  } else if (form.size == 2) {
    words[0] = pixels.s0 | pixels.s1 << 16;
    words[1] = pixels.s2 | pixels.s3 << 16;
  } else if (form.size == 3) {
    words[0] = pixels.s0 | pixels.s1 << 24;
    words[1] = pixels.s1 >> 8 | pixels.s2 << 16;
    words[2] = pixels.s2 >> 16 | pixels.s3 << 8;
  } else {
    words[0] = pixels.s0;
    words[pitch] = pixels.s1;
    words[2 * pitch] = pixels.s2;
    words[3 * pitch] = pixels.s3;
  }
}

INLINE void
warp_tile (global const uchar *source, global uchar *output, global const int *table,
    GstClLayer layer, Form form, int tile_row)
{
  const int column = (int) get_local_id (0) * (PITCH (form.size) == 1 ? LANES : 1);
  const int row = get_local_id (1), tile_column = get_group_id (0);
  const int x = tile_column * TILE_WIDTH + column, y = tile_row * TILE_HEIGHT + row;
  const uint tile = tile_row * layer.tile_columns + tile_column;
  Words pixels[MAX_PLANES] = { layer.color[0], layer.color[1], layer.color[2] };
  Positions at;

  if (x >= layer.to.width || y >= layer.to.height)
    return;

  if (layer.table_form == GST_CL_TABLE_MAP)
    at = locate_in_map (table, layer, form, tile * TILE_HEIGHT + row, column);
  else if (layer.table_form == GST_CL_TABLE_AFFINE)
    at = locate_affine (table, layer, form, x, y);
  else
    at =
        locate_perspective (((global const GstClPerspectiveTile *) table)[tile], form, column, row);

  if (is_inside (at, layer.from))
    sample_planes (source, layer, form, at, INSIDE, pixels);
  else if (edge_of (layer) == FOLDED)
    sample_planes (source, layer, form, at, FOLDED, pixels);
  else if (!is_blank (at, layer))
    sample_planes (source, layer, form, at, CLAMPED, pixels);

  const uint offset = layer.to.offset + y * layer.to.stride + x * form.size;

#pragma unroll
  for (int i = 0; i < MAX_PLANES; i++) {
    if (i < form.planes)
      store_lanes (output + (offset + i * layer.to_gap), form, pixels[i], layer.to.width - x);
  }
}

kernel __attribute__ ((reqd_work_group_size (THREADS_ACROSS, TILE_HEIGHT, 1))) void
warp (global const uchar *restrict source, global uchar *restrict output,
    global const int *restrict first_table, GstClLayer first,
    global const int *restrict chroma_table, GstClLayer chroma)
{
  const int tile_row = get_group_id (1);

#if CHROMA_PLANES
  if (tile_row >= first.tile_rows) {
    warp_tile (source, output, chroma_table, chroma, CHROMA_FORM, tile_row - first.tile_rows);
    return;
  }
#endif
  warp_tile (source, output, first_table, first, FIRST_FORM, tile_row);
}
