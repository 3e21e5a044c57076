/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A dense convolution as a product of matrices. A row of the first is the window of one pixel. It
 * is never stored: the tiled kernels gather it from the picture, a vector at a time. */
#include "launch-gpu.cl"

/* The top of the window of a pixel past the picture's end. */
#define NOWHERE (-(1 << 24))

typedef struct {
  COPIED int first_pixel, first_filter;
} Tile;

/* Neighbouring groups have the same pixels, which they then find in the cache. */
INLINE Tile
find_tile (Task task, int pixels, int filters)
{
  const uint across = (task.layer->dims[2] + filters - 1) / filters, row = task.group / across;

  return (Tile){ row * pixels, (task.group - row * across) * filters };
}

/* Its row and its column. */
INLINE int2
locate_pixel (global const GstClNetLayer *layer, uint pixel)
{
  const uint y = divide (pixel, layer->by_dims[1]);

  return (int2) (y, pixel - y * layer->dims[1]);
}

/* A place in the input: a row, a column, and the offset of that pixel or of a vector in it. */
INLINE int3
find_window (global const GstClNetLayer *layer, uint pixel)
{
  const int2 at = locate_pixel (layer, pixel);
  const int top = at.x * layer->window.stride[0] - layer->window.padding[0];
  const int left = at.y * layer->window.stride[1] - layer->window.padding[1];

  return at.x < layer->dims[0] ? (int3) (top, left, offset_of (&layer->first, top, left))
                               : (int3) (NOWHERE, 0, 0);
}

typedef struct {
  COPIED uint height, width;
  COPIED int depth, window_width, count, block, in_a_block;
  COPIED int2 dilation, strides;
  COPIED uint2 by_block, by_in_a_block, by_window_width;
} Gather;

INLINE Gather
describe_gather (global const GstClNetLayer *layer)
{
  const GstClSumOrder order = layer->order;

  return (Gather){ layer->input_height, layer->input_width, layer->depth, layer->window.size[1],
    order.count, order.block, order.in_a_block,
    (int2) (layer->window.dilation[0], layer->window.dilation[1]),
    (int2) (layer->first.strides[0], layer->first.strides[1]),
    (uint2) (order.by_block.factor, order.by_block.shift),
    (uint2) (order.by_in_a_block.factor, order.by_in_a_block.shift),
    (uint2) (order.by_window_width.factor, order.by_window_width.shift) };
}

#define DIVIDE(number, pair) divide (number, (GstClDivisor){ (pair).x, (pair).y })

/* Vector @index of the sum, which has @lanes channels: its place from a window's corner, and then
 * how many channels are left from it on. Past the end of the sum, none are. */
INLINE int4
find_vector (const Gather *gather, uint index, int lanes)
{
  const uint block = DIVIDE (index, gather->by_in_a_block);
  const uint rest = index - block * gather->in_a_block, tap = DIVIDE (rest, gather->by_block);
  const int channel = ((block - tap) * gather->block + rest) * lanes;
  const uint row = DIVIDE (tap, gather->by_window_width);
  const int2 place = (int2) (row, tap - row * gather->window_width) * gather->dilation;

  return (int4) (place, place.x * gather->strides.x + place.y * gather->strides.y + channel,
      max (gather->depth - channel, 0));
}

INLINE bool
is_in_picture (const Gather *gather, int3 window, int4 vector)
{
  return (uint) (window.x + vector.x) < gather->height &&
      (uint) (window.y + vector.y) < gather->width;
}
