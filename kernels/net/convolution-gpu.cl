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

/* The summands of a layer's sum, each a GstClSummand, and the size of the picture that they lie in.
 */
typedef struct {
  global const int4 *COPIED summands;
  COPIED int count;
  COPIED uint height, width;
} Sum;

INLINE Sum
describe_sum (global const GstClNetLayer *layer, global const void *plan)
{
  return (Sum){ (global const int4 *) plan + layer->summands, layer->n_summands,
    layer->input_height, layer->input_width };
}

/* Past the end of the sum, it has no channels. */
INLINE int4
get_summand (const Sum *sum, int index)
{
  return sum->summands[min (index, sum->count)];
}

INLINE bool
is_in_picture (const Sum *sum, int3 window, int4 summand)
{
  return ((uint) (window.x + summand.x) < sum->height) &
      ((uint) (window.y + summand.y) < sum->width);
}
