/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers on pictures, for a GPU's plain kernel.
 *
 * A thread owns four channels of a few pixels, one below the other. The weights of a filter are a
 * row of all filters for each tap and input channel, which are padded to whole vectors. */
#include "launch-gpu.cl"

#define ROWS GST_CL_NET_PLAIN_ROWS
#define FOR_ROWS(index) FOR (index, ROWS, ROWS)

/* A layer's input, as one thread reads it. */
typedef struct {
  global const uchar *COPIED item;
  COPIED int4 picture;
  COPIED uint height, width;
} Input;

INLINE Input
describe_input (Task task)
{
  return (Input){ task.item, describe_picture (&task.layer->first), task.layer->input_height,
    task.layer->input_width };
}

/* It loads in any case, since a branch would keep loads from overlapping. */
INLINE Floats
load_pixel (const Input *input, int y, int x, int channel, float outside)
{
  const int2 at = (int2) (min ((uint) y, input->height - 1), min ((uint) x, input->width - 1));
  const Floats vector =
      load_vector (input->item, input->picture.w, locate_vector (input->picture, at, channel));

  return ((at.x == y) & (at.y == x)) ? vector : outside;
}

/* Four filters on all channels of one tap. */
INLINE void
add_channels (
    Task task, const Input *input, int y, int x, global const float *weights, Floats *sums)
{
  const int depth = task.layer->depth, stride = padded_filters (task.layer);

  for (int channel = 0; channel < depth; channel += LANES, weights += LANES * stride) {
    FOR_ROWS (i) {
      const Floats vector =
          load_pixel (input, y + i * task.layer->window.stride[0], x, channel, 0.0f);
      const Lanes inputs = { channel + LANE_NUMBERS < depth ? vector : 0.0f };

      FOR (lane, LANES, LANES)
        sums[i] =
            fma (inputs.lanes[lane], *(global const Floats *) (weights + lane * stride), sums[i]);
    }
  }
}

/* Any window, whose first @corner is a row and a column of the input. */
INLINE void
slide (Task task, Input input, global const float *weights, int2 corner, int channel, bool is_half,
    Floats *results)
{
  global const GstClNetLayer *layer = task.layer;
  const GstClWindow window = layer->window;
  const int kind = layer->kind;
  const int tap_size = padded_filters (layer) *
      (kind == GST_CL_LAYER_CONVOLUTION ? (layer->depth + LANES - 1) & -LANES : 1);

  input.picture.w = is_half;
  for (int dy = 0; dy < window.size[0]; dy++) {
    for (int dx = 0; dx < window.size[1]; dx++, weights += tap_size) {
      const int y = corner.x + dy * window.dilation[0], x = corner.y + dx * window.dilation[1];

      if (kind == GST_CL_LAYER_CONVOLUTION) {
        add_channels (task, &input, y, x, weights, results);
      } else if (kind == GST_CL_LAYER_DEPTHWISE) {
        FOR_ROWS (i)
          results[i] = fma (load_pixel (&input, y + i * window.stride[0], x, channel, 0.0f),
              *(global const Floats *) weights, results[i]);
      } else {
        FOR_ROWS (i)
          results[i] = fmax (
              results[i], load_pixel (&input, y + i * window.stride[0], x, channel, -INFINITY));
      }
    }
  }
}

/* The usual windows, which are square. Each pixel of the input is loaded once
 * for all rows. With @side constant, the loads are all under way together. */
#define MAX_SIDE 5
#define MAX_SPAN 9

INLINE void
slide_square (Task task, Input input, global const float *weights, int2 corner, int channel,
    bool pooling, int side, int stride, Floats *results)
{
  const int tap_size = padded_filters (task.layer);

  input.picture.w = HALVES;
  FOR (dx, side, MAX_SIDE) {
    Floats values[MAX_SPAN];

    FOR (i, (ROWS - 1) * stride + side, MAX_SPAN)
      values[i] =
          load_pixel (&input, corner.x + i, corner.y + dx, channel, pooling ? -INFINITY : 0.0f);
    FOR (dy, side, MAX_SIDE)
      FOR_ROWS (i)
        results[i] = pooling
            ? fmax (results[i], values[i * stride + dy])
            : fma (values[i * stride + dy],
                  *(global const Floats *) (weights + (dy * side + dx) * tap_size), results[i]);
  }
}

/* For slide_square(), or 0. */
INLINE int
find_side (global const GstClNetLayer *layer)
{
  const GstClWindow window = layer->window;

  return window.size[0] == window.size[1] && layer->first.is_half == HALVES &&
          (window.dilation[0] | window.dilation[1]) == 1
      ? window.size[0]
      : 0;
}

INLINE Floats
resample (Task task, const Input *input, int y, int x, int channel)
{
  int2 rows, columns;
  const float down = find_taps (task.layer, 0, y, &rows);
  const float across = find_taps (task.layer, 1, x, &columns);
  const Floats nearest = load_pixel (input, rows.x, columns.x, channel, 0.0f);

  if (task.layer->kind == GST_CL_LAYER_NEAREST)
    return nearest;
  return blend (blend (nearest, load_pixel (input, rows.x, columns.y, channel, 0.0f), across),
      blend (load_pixel (input, rows.y, columns.x, channel, 0.0f),
          load_pixel (input, rows.y, columns.y, channel, 0.0f), across),
      down);
}

INLINE void
compute_pixels (Task task, global const float *weights, uint index)
{
  global const GstClNetLayer *layer = task.layer;
  const uint pixel = divide (index, layer->by_dims[GST_CL_NET_RANK - 1]);
  const int strip = divide (pixel, layer->by_dims[1]);
  const int y = strip * ROWS, x = pixel - strip * layer->dims[1];
  const int channel = (index - pixel * ((layer->dims[2] + LANES - 1) / LANES)) * LANES;
  const int2 corner = (int2) (y * layer->window.stride[0] - layer->window.padding[0],
      x * layer->window.stride[1] - layer->window.padding[1]);
  const int kind = layer->kind, side = find_side (layer), stride = layer->window.stride[0];
  const Input input = describe_input (task);
  Column column = { ROWS };
  Floats results[MAX_COLUMN];

  if (y >= layer->dims[0])
    return;
  FOR_ROWS (i) {
    column.pixels[i] = (int2) (y + i, x);
    results[i] = kind < GST_CL_LAYER_MAX_POOL
        ? *(global const Floats *) (weights + layer->biases + channel)
        : -INFINITY;
  }
  weights += layer->weights + channel;
  if (kind == GST_CL_LAYER_DEPTHWISE && side == 3 && stride == 1)
    slide_square (task, input, weights, corner, channel, false, 3, 1, results);
  else if (kind == GST_CL_LAYER_DEPTHWISE && side == 3 && stride == 2)
    slide_square (task, input, weights, corner, channel, false, 3, 2, results);
  else if (kind == GST_CL_LAYER_MAX_POOL && side == 5 && stride == 1)
    slide_square (task, input, weights, corner, channel, true, 5, 1, results);
  else if (kind == GST_CL_LAYER_MAX_POOL && side == 2 && stride == 2)
    slide_square (task, input, weights, corner, channel, true, 2, 2, results);
  else if (kind <= GST_CL_LAYER_MAX_POOL && HALVES && input.picture.w)
    slide (task, input, weights, corner, channel, true, results);
  else if (kind <= GST_CL_LAYER_MAX_POOL)
    slide (task, input, weights, corner, channel, false, results);
  else
    FOR_ROWS (i)
      results[i] = resample (task, &input, y + i, x, channel);

  const Epilogue end = describe_epilogue (layer);

  finish_column (task, &end, &column, channel, results);
}
