/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of a layer whose channels do not mix, on a CPU: a depthwise convolution, a pool, or a
 * change of size. Each goes through memory in order, a few pixels at a time. */
#include "share-cpu.cl"

#define SLIDE_PIXELS 4

/* What a loop knows of its windows when it is compiled. A @side of 0 is any window. */
typedef struct {
  bool pools;
  int side, stride;
} Shape;

/* So many @groups of @pixels from @x. Only the first pixel's window may reach past the input's left
 * edge, and only the last one's past the right. In a known @shape, they do so by one tap at most.
 */
INLINE void
slide_groups (int groups, int pixels, Shape shape, const Share *share, int y, int x)
{
  global const GstClNetLayer *layer = share->layer;
  global const GstClWindow *window = &layer->window;
  const int across = shape.side ? shape.side : window->size[1], count = across * window->size[0];
  const int stride = shape.side ? shape.stride : window->stride[1];
  const int gap = shape.side ? 1 : window->dilation[1], row_gap = window->dilation[0];
  const int top = start_of (window, 0, y), input_width = layer->input_width;
  const int2 downs = taps_inside (window, 0, top, layer->input_height), channels = share->channels;
  const Picture input = share->input;
  const long step = input.step, result_step = share->result.step;
  global const float *all_weights = share->weights, *biases = share->biases;
  global float *results = pixel_of (&share->result, y, x);
  const bool rectified = rectifies (layer);

  for (int left = start_of (window, 1, x); groups > 0; groups--) {
    for (int channel = channels.x; channel < channels.y; channel += REGISTER_LANES) {
      global const float *weights = all_weights + locate_filter (channel, count);
      Register sums[SLIDE_PIXELS];

      UNROLL
      for (int i = 0; i < SLIDE_PIXELS; i++)
        sums[i] = shape.pools ? -INFINITY : load_register (biases + channel);
      NO_UNROLL
      for (int down = downs.x; down < downs.y; down++) {
        global const float *row = pixel_of (&input, top + down * row_gap, left) + channel;

        for (int tap = 0; tap < across; tap++) {
          const Register weight =
              shape.pools ? 0.0f : load_register (weights + (down * across + tap) * LANES);

          UNROLL
          for (int i = 0; i < SLIDE_PIXELS; i++) {
            const int column = i * stride + tap * gap;

            if (i >= pixels || (i == 0 && (!shape.side || tap == 0) && left + column < 0) ||
                (i == pixels - 1 && (!shape.side || tap == across - 1) &&
                    left + column >= input_width))
              continue;

            const Register value = load_register (row + column * step);

            sums[i] =
                shape.pools ? (value > sums[i] ? value : sums[i]) : fma (value, weight, sums[i]);
          }
        }
      }
      if (rectified) {
        UNROLL
        for (int i = 0; i < SLIDE_PIXELS; i++)
          sums[i] = rectify (sums[i]);
      }
      UNROLL
      for (int i = 0; i < SLIDE_PIXELS; i++) {
        if (i < pixels)
          store_register (sums[i], results + i * result_step + channel);
      }
    }
    left += pixels * stride;
    results += pixels * result_step;
  }
}

/* The last group overlaps the one before it, so as to be whole. */
INLINE void
slide_run (int pixels, Shape shape, const Share *share, int y, int2 run)
{
  NO_UNROLL
  for (int x = run.x, groups; x < run.y; x += groups * pixels) {
    x = min (x, run.y - pixels);
    groups = (run.y - x) / pixels;
    slide_groups (groups, pixels, shape, share, y, x);
  }
}

/* One by one, wherever their windows lie. */
OUTLINE void
slide_pixels (const Share *share, int y, int2 run)
{
  if (share->layer->kind == GST_CL_LAYER_MAX_POOL)
    slide_run (1, (Shape){ true }, share, y, run);
  else
    slide_run (1, (Shape){ false }, share, y, run);
}

OUTLINE void
slide_row (const Share *share, int y, int2 interior)
{
  global const GstClNetLayer *layer = share->layer;
  global const GstClWindow *window = &layer->window;
  const int width = layer->dims[1];
  const int2 run = (int2) (max (interior.x - 1, 0), min (interior.y + 1, width));
  const bool pools = layer->kind == GST_CL_LAYER_MAX_POOL;
  const int side = window->size[1], stride = window->stride[1];
  const bool usual = window->dilation[1] == 1 && window->padding[1] <= 1 &&
      start_of (window, 1, width - 1) + side <= layer->input_width + 1;

  if (run.y - run.x < SLIDE_PIXELS) {
    slide_pixels (share, y, (int2) (0, width));
    return;
  }
  if (pools && usual && side == 2 && stride == 2)
    slide_run (SLIDE_PIXELS, (Shape){ true, 2, 2 }, share, y, run);
  else if (pools)
    slide_run (SLIDE_PIXELS, (Shape){ true }, share, y, run);
  else if (usual && side == 3 && stride == 1)
    slide_run (SLIDE_PIXELS, (Shape){ false, 3, 1 }, share, y, run);
  else if (usual && side == 3 && stride == 2)
    slide_run (SLIDE_PIXELS, (Shape){ false, 3, 2 }, share, y, run);
  else
    slide_run (SLIDE_PIXELS, (Shape){ false }, share, y, run);
  if (run.y - run.x < width) {
    slide_pixels (share, y, (int2) (0, run.x));
    slide_pixels (share, y, (int2) (run.y, width));
  }
}

OUTLINE void
resample_row (const Share *share, int y)
{
  global const GstClNetLayer *layer = share->layer;
  int2 rows, columns;
  const float down = find_taps (layer, 0, y, &rows);
  global float *above = pixel_of (&share->input, rows.x, 0);
  global float *below = pixel_of (&share->input, rows.y, 0);
  const int2 channels = share->channels;
  const bool blends = layer->kind == GST_CL_LAYER_BILINEAR, rectified = rectifies (layer);

  for (int x = 0; x < layer->dims[1]; x++) {
    const float across = find_taps (layer, 1, x, &columns);
    global float *result = pixel_of (&share->result, y, x);

    columns *= share->input.step;
    for (int channel = channels.x; channel < channels.y; channel += LANES) {
      const int2 at = columns + channel;
      Floats value = VECTOR_AT (above + at.x);

      if (blends)
        value = blend (blend (value, VECTOR_AT (above + at.y), across),
            blend (VECTOR_AT (below + at.x), VECTOR_AT (below + at.y), across), down);
      VECTOR_AT (result + channel) = rectified ? (value < 0.0f ? 0.0f : value) : value;
    }
  }
}
