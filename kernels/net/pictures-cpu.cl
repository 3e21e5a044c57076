/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of a layer whose channels do not mix, on a CPU: a depthwise convolution, a pool, or a
 * change of size. The usual windows have loops of their own. */
#include "share-cpu.cl"

#define SLIDE_PIXELS 4

/* 3x3 filters go through all channels for a segment of a row at a time. It has so many floats,
 * which stay in the first cache, but at least so many pixels. */
#define SEGMENT_FLOATS 1024
#define LEAST_SEGMENT 16

/* Results are raised to this, which does ReLU without a branch. */
INLINE float
find_lowest (global const GstClNetLayer *layer)
{
  return rectifies (layer) ? 0.0f : -INFINITY;
}

/* Any window, for the @run of a row in groups of so many @pixels. Only its first pixel's window may
 * reach past the input's left edge, and only its last one's past the right. The last group overlaps
 * the one before it, so as to be whole. */
INLINE void
slide_run (const Share *share, int y, int2 run, int pixels, bool pools)
{
  global const GstClNetLayer *layer = share->layer;
  const GstClWindow window = layer->window;
  const int across = window.size[1], top = start_of (&layer->window, 0, y);
  const int2 downs = taps_inside (&layer->window, 0, top, layer->input_height);
  const int2 channels = share->channels;
  const Picture input = share->input, result = share->result;
  const long step = input.step, input_width = layer->input_width;
  global const float *all_weights = share->weights, *biases = share->biases;
  const float lowest = find_lowest (layer);

  for (int next = run.x; next < run.y; next += pixels) {
    const int x = min (next, run.y - pixels), left = x * window.stride[1] - window.padding[1];

    for (int channel = channels.x; channel < channels.y; channel += REGISTER_LANES) {
      global const float *weights = all_weights + locate_filter (channel, across * window.size[0]);
      Register sums[SLIDE_PIXELS];

      UNROLL
      for (int i = 0; i < SLIDE_PIXELS; i++)
        sums[i] = pools ? -INFINITY : load_register (biases + channel);
      NO_UNROLL
      for (int down = downs.x; down < downs.y; down++) {
        global const float *row = pixel_of (&input, top + down * window.dilation[0], 0) + channel;

        for (int tap = 0; tap < across; tap++) {
          const Register weight =
              pools ? 0.0f : load_register (weights + (down * across + tap) * LANES);

          UNROLL
          for (int i = 0; i < SLIDE_PIXELS; i++) {
            const long column =
                left + (long) i * window.stride[1] + (long) tap * window.dilation[1];

            if (i >= pixels || (i == 0 && column < 0) || (i == pixels - 1 && column >= input_width))
              continue;

            const Register value = load_register (row + column * step);

            sums[i] = pools ? larger (value, sums[i]) : fma (value, weight, sums[i]);
          }
        }
      }
      UNROLL
      for (int i = 0; i < SLIDE_PIXELS; i++) {
        if (i < pixels)
          store_register (
              larger ((Register) lowest, sums[i]), pixel_of (&result, y, x + i) + channel);
      }
    }
  }
}

/* One by one, wherever their windows lie. */
OUTLINE void
slide_pixels (const Share *share, int y, int2 run)
{
  if (share->layer->kind == GST_CL_LAYER_MAX_POOL)
    slide_run (share, y, run, 1, true);
  else
    slide_run (share, y, run, 1, false);
}

/* One register of channels, in the three rows that a 3x3 filter covers. */
typedef struct {
  global const float *rows[3];
  Register weights[3][3], bias;
} Filter;

/* Adds the input's column that is @at floats into the rows, as the filter's column @tap. */
INLINE Register
add_column (const Filter *filter, Register sums, long at, int tap)
{
  UNROLL
  for (int down = 0; down < 3; down++)
    sums = fma (load_register (filter->rows[down] + at), filter->weights[down][tap], sums);
  return sums;
}

/* Each column of the input is loaded once. It ends one pixel's sum, and begins a later one's. Of
 * the
 * @run, the pixels before @inside have their last column in the input. */
INLINE void
filter_segment (const Filter *filter, int left, long step, int2 run, int inside, int stride,
    float lowest, global float *to, long result_step)
{
  long at = left * step;
  Register begun = left < 0 ? filter->bias : add_column (filter, filter->bias, at, 0), nearly;

  if (stride == 1) {
    at += step;
    nearly = add_column (filter, begun, at, 1);
    begun = add_column (filter, filter->bias, at, 0);
  }
  NO_UNROLL
  for (int x = run.x; x < min (run.y, inside); x++, to += result_step) {
    at += stride * step;
    if (stride == 2)
      nearly = add_column (filter, begun, at - step, 1);
    store_register (larger ((Register) lowest, add_column (filter, nearly, at, 2)), to);
    if (stride == 1)
      nearly = add_column (filter, begun, at, 1);
    begun = add_column (filter, filter->bias, at, 0);
  }
  if (inside < run.y)
    store_register (
        larger ((Register) lowest, stride == 1 ? nearly : add_column (filter, begun, at + step, 1)),
        to);
}

/* Windows reach past an edge by one pixel at most. A row outside the input is a real one with no
 * weight. */
OUTLINE void
filter_3x3 (const Share *share, int y, int inside)
{
  global const GstClNetLayer *layer = share->layer;
  const int width = layer->dims[1], top = start_of (&layer->window, 0, y);
  const int last_row = layer->input_height - 1, stride = layer->window.stride[1];
  const int2 channels = share->channels;
  const int segment = max (SEGMENT_FLOATS / max (channels.y - channels.x, 1), LEAST_SEGMENT);
  const long step = share->input.step, result_step = share->result.step;
  const float lowest = find_lowest (layer);
  global const float *all_weights = share->weights, *biases = share->biases, *rows[3];

  UNROLL
  for (int down = 0; down < 3; down++)
    rows[down] = pixel_of (&share->input, clamp (top + down, 0, last_row), 0);
  for (int2 run = 0; run.x < width; run.x = run.y) {
    const int left = start_of (&layer->window, 1, run.x);
    global float *to = pixel_of (&share->result, y, run.x);

    run.y = width - run.x < 2 * segment ? width : run.x + segment;
    for (int channel = channels.x; channel < channels.y; channel += REGISTER_LANES) {
      global const float *weights = all_weights + locate_filter (channel, 3 * 3);
      Filter filter;

      filter.bias = load_register (biases + channel);
      UNROLL
      for (int down = 0; down < 3; down++) {
        const bool real = top + down >= 0 && top + down <= last_row;

        filter.rows[down] = rows[down] + channel;
        UNROLL
        for (int tap = 0; tap < 3; tap++)
          filter.weights[down][tap] =
              real ? load_register (weights + (down * 3 + tap) * LANES) : 0.0f;
      }
      if (stride == 1)
        filter_segment (&filter, left, step, run, inside, 1, lowest, to + channel, result_step);
      else
        filter_segment (&filter, left, step, run, inside, 2, lowest, to + channel, result_step);
    }
  }
}

/* Its windows lie within the input's width. */
INLINE void
pool_2x2 (const Share *share, int y)
{
  global const GstClNetLayer *layer = share->layer;
  const int top = start_of (&layer->window, 0, y), width = layer->dims[1];
  const int2 channels = share->channels;
  const long step = share->input.step, result_step = share->result.step;
  const long pixel_step = step * layer->window.stride[1];
  const float lowest = find_lowest (layer);
  global const float *above = pixel_of (&share->input, max (top, 0), 0);
  global const float *below = pixel_of (&share->input, min (top + 1, layer->input_height - 1), 0);
  global float *to = pixel_of (&share->result, y, 0);

  for (int x = 0; x < width; x++, above += pixel_step, below += pixel_step, to += result_step) {
    NO_UNROLL
    for (long i = channels.x; i < channels.y; i += REGISTER_LANES) {
      const Register upper = larger (load_register (above + i), load_register (above + step + i));
      const Register lower = larger (load_register (below + i), load_register (below + step + i));

      store_register (larger ((Register) lowest, larger (upper, lower)), to + i);
    }
  }
}

INLINE bool
is_square (global const GstClWindow *window, int side)
{
  return window->size[0] == side && window->size[1] == side && window->dilation[0] == 1 &&
      window->dilation[1] == 1;
}

/* With no @interior, it goes pixel by pixel. */
OUTLINE void
slide_row (const Share *share, int y, int2 interior)
{
  global const GstClNetLayer *layer = share->layer;
  global const GstClWindow *window = &layer->window;
  const int width = layer->dims[1];
  const int2 run = (int2) (max (interior.x - 1, 0), min (interior.y + 1, width));
  const bool pools = layer->kind == GST_CL_LAYER_MAX_POOL;

  if (run.y - run.x < SLIDE_PIXELS) {
    slide_pixels (share, y, (int2) (0, width));
  } else if (pools && is_square (window, 2) && interior.y - interior.x == width) {
    pool_2x2 (share, y);
  } else if (!pools && is_square (window, 3) && window->stride[1] <= 2 && window->padding[1] <= 1 &&
      start_of (window, 1, width - 1) + 1 < layer->input_width) {
    filter_3x3 (share, y, interior.y);
  } else {
    if (pools)
      slide_run (share, y, run, SLIDE_PIXELS, true);
    else
      slide_run (share, y, run, SLIDE_PIXELS, false);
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
