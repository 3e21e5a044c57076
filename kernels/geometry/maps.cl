/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the map of a lens, and turns any map into the table of a layer, as sampling.h lays it out.
 * These run when a map changes, not for each frame. On any device a work-item owns one span.
 *
 * A map has a source x and y for each output pixel, by rows; either is not finite if it has none.
 */
#include "sampling.h"

#include "lens.h"

/* Each number of the lens comes as a float and its remainder. */
kernel void
trace_lens (global const float2 *numbers, global float2 *map, int width, int height)
{
  const int left = get_global_id (0) * TILE_WIDTH, y = get_global_id (1);
  union {
    GstClLensModel lens;
    GstClReal numbers[GST_CL_LENS_NUMBERS];
  } model;

  if (y >= height)
    return;
  for (uint i = 0; i < GST_CL_LENS_NUMBERS; i++)
    model.numbers[i] = (GstClReal) numbers[i].x + numbers[i].y;
  for (int x = left; x < min (left + TILE_WIDTH, width); x++) {
    GstClReal source[2];

    map[y * width + x] = gst_cl_lens_trace (&model.lens, x, y, source)
        ? (float2) ((float) source[0], (float) source[1])
        : (float2) NAN;
  }
}

/* A neighbour of no weight does not count, even if it has no source. */
INLINE float2
between (float2 first, float2 second, float share)
{
  return share == 0 ? first : share == 1 ? second : first + (second - first) * share;
}

/* Chroma may lie half a pixel past the last column or row, where the map is carried straight on. */
INLINE float2
read_map (global const float2 *map, int2 size, float2 at)
{
  const int2 first = max (min (convert_int2 (at), size - 2), (int2) 0),
             second = min (first + 1, size - 1);
  const float2 share = at - convert_float2 (first);
  global const float2 *upper = map + first.y * size.x, *lower = map + second.y * size.x;
  const float2 source = between (between (upper[first.x], upper[second.x], share.x),
      between (lower[first.x], lower[second.x], share.x), share.y);

  return source + (first == second ? share : (float2) 0);
}

INLINE uint2
locate (
    global const float2 *map, int2 size, GstClSiting from, GstClSiting to, float one, int x, int y)
{
  const float2 source =
      read_map (map, size, (float2) (to.origin_x + x * to.step_x, to.origin_y + y * to.step_y));
  const float2 position = (source - (float2) (from.origin_x, from.origin_y)) /
      (float2) (from.step_x, from.step_y) * one;

  if (!(fabs (source.x) < INFINITY && fabs (source.y) < INFINITY))
    return as_uint2 ((int2) (NOWHERE, 0));
  return as_uint2 (clamp (position, (float) -FARTHEST, (float) FARTHEST) + ROUNDER) - ROUNDER_BITS;
}

/* @one is a pixel, in the units of positions. */
kernel void
pack_map (global const float2 *map, int width, int height, GstClSiting from, GstClSiting to,
    float one, global uint *table, GstClLayer layer)
{
  const int tile_column = get_global_id (0), y = get_global_id (1);

  if (y >= layer.to.height)
    return;

  const int2 size = (int2) (width, height);
  const uint pixels = layer.tile_columns * layer.tile_rows * (TILE_WIDTH * TILE_HEIGHT);
  const uint span =
      (y / TILE_HEIGHT * layer.tile_columns + tile_column) * TILE_HEIGHT + y % TILE_HEIGHT;
  uint2 positions[TILE_WIDTH];
  int2 least = INT_MAX, most = INT_MIN;

  for (int i = 0; i < TILE_WIDTH; i++) {
    const int x = min (tile_column * TILE_WIDTH + i, layer.to.width - 1);

    positions[i] = locate (map, size, from, to, one, x, y);
    least = min (least, as_int2 (positions[i]));
    most = max (most, as_int2 (positions[i]));
  }

  uint2 anchor = as_uint2 (least) & ~1u;
  const uint2 extent = as_uint2 (most) - anchor;

  anchor.x |= max (extent.x, extent.y) > 0xffff;
  ((global uint2 *) table)[pixels + span] = anchor;
  for (int i = 0; i < TILE_WIDTH; i++) {
    const uint2 offset = positions[i] - anchor;

    table[span * TILE_WIDTH + i] = (offset.x & 0xffff) | offset.y << 16;
    if (anchor.x & 1)
      table[pixels + span * TILE_WIDTH + i] = offset.x >> 16 | (offset.y & 0xffff0000);
  }
}
