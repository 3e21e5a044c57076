/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A wave of a network's layers on a CPU.
 *
 * A work-item is a worker, and takes its share of each layer in turn: a strip of a picture's rows,
 * or some of a tensor's loops. A lane is a channel. The second dimension is the item of the batch.
 *
 * The weights of a filter are, for each vector of output channels, such a vector for each tap and
 * input channel. */
#define LANES 16
#define LANE_NUMBERS ((int16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

typedef float16 Floats;
typedef int16 Ints;
#define as_ints as_int16
#define as_floats as_float16

typedef global float *Address;

#include "elements.cl"

/* A convolution keeps a tile of pixels by vectors in registers, and ends a row with smaller ones.
 */
#define TILE_PIXELS 6
#define END_PIXELS 2
#ifdef __AVX512F__
#define TILE_VECTORS 2
#else
#define TILE_VECTORS 1
#endif

#define VECTOR_AT(pointer) (*(global Floats *) (pointer))
#define CONST_VECTOR_AT(pointer) (*(global const Floats *) (pointer))

INLINE Address
advance (Address address, int elements)
{
  return address + elements;
}

INLINE Floats
load_lanes (Address loop, int stride, int start, int length)
{
  Lanes picked;

  if (stride == 0)
    return *loop;
  if (stride == 1 && start + LANES <= length)
    return vload16 (0, loop + start);
#pragma unroll
  for (int i = 0; i < LANES; i++)
    picked.lanes[i] = loop[min (start + i, length - 1) * stride];
  return picked.vector;
}

INLINE void
store_lanes (Floats lanes, Address loop, int stride, int start, int length)
{
  const Lanes apart = { lanes };

  if (stride == 1 && start + LANES <= length) {
    vstore16 (lanes, 0, loop + start);
    return;
  }
  for (int i = 0; i < min (length - start, LANES); i++)
    loop[(start + i) * stride] = apart.lanes[i];
}

/* This worker's share of @count things. */
INLINE int2
own_share (int count)
{
  const long worker = get_global_id (0), workers = get_global_size (0);

  return (int2) ((int) (count * worker / workers), (int) (count * (worker + 1) / workers));
}

/* One row of a layer on pictures, with all that its loops need at hand. */
typedef struct {
  global float *result;
  global const float *input, *residual; /* the input's first row; a row, or NULL */
  global const float *weights, *biases;
  int result_step, input_step, residual_step; /* between pixels */
  int input_row, row_mask;
  int top, first_tap, end_tap; /* the window's top in the input, and its rows that lie there */
  int width, input_width, channels, depth, activation, residual_first, residual_shift;
  float alpha, beta;
  GstClWindow window;
} Row;

INLINE global float *
row_of (global float *arena, global const GstClOperand *picture, int y)
{
  return arena + picture->offset + (int) get_global_id (0) * picture->worker_stride +
      (y & picture->row_mask) * picture->strides[0];
}

INLINE global const float *
input_row (const Row *row, int tap)
{
  return row->input + ((row->top + tap * row->window.dilation[0]) & row->row_mask) * row->input_row;
}

INLINE void
finish (const Row *row, Floats sums, int x, int channel, int activation)
{
  const int residual = (x >> row->residual_shift) * row->residual_step + channel;

  if (row->residual_first)
    sums += CONST_VECTOR_AT (row->residual + residual);
  sums = activate (sums, activation, row->alpha, row->beta);
  if (row->residual && !row->residual_first)
    sums += CONST_VECTOR_AT (row->residual + residual);
  VECTOR_AT (row->result + x * row->result_step + channel) = sums;
}

INLINE int
extent_of (const GstClWindow *window, int axis)
{
  return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* Along @axis of a window that starts at @start, the taps from .x up to .y lie within @length. */
INLINE int2
taps_inside (const GstClWindow *window, int axis, int start, int length)
{
  const int dilation = window->dilation[axis];
  const int2 distances = (int2) (max (-start, 0), length - start);
  const int2 taps = dilation == 1 ? distances : (distances + dilation - 1) / dilation;

  return (int2) (taps.x, min (taps.y, window->size[axis]));
}

typedef Floats Tile[TILE_PIXELS][TILE_VECTORS];

/* Adds @count inputs of each pixel, times their rows of weights. Blocks lie @block floats apart. */
INLINE void
accumulate (Tile sums, int pixels, int vectors, global const float *const inputs[TILE_PIXELS],
    global const float *weights, int block, int count)
{
  for (long i = 0; i < count; i++) {
#pragma unroll
    for (int p = 0; p < TILE_PIXELS; p++) {
#pragma unroll
      for (int v = 0; v < TILE_VECTORS; v++) {
        if (p < pixels && v < vectors)
          sums[p][v] = fma (
              (Floats) inputs[p][i], CONST_VECTOR_AT (weights + v * block + i * LANES), sums[p][v]);
      }
    }
  }
}

/* The @pixels from @x, whose windows lie within the input's width. */
INLINE void
convolve_tile (const Row *row, int x, int channel, int pixels, int vectors)
{
  const int across = row->window.size[1], step = row->window.stride[1] * row->input_step;
  const int block = row->window.size[0] * across * row->depth * LANES;
  const int left = x * row->window.stride[1] - row->window.padding[1];
  /* A single pixel may also be at an edge. */
  const int2 taps =
      pixels > 1 ? (int2) (0, across) : taps_inside (&row->window, 1, left, row->input_width);
  const int first = taps.x, end = taps.y, dilation = row->window.dilation[1];
  /* With no gap between pixels, a row of the window is one run of numbers. */
  const int together = row->input_step * dilation == row->depth ? end - first : 1;
  global const float *weights = row->weights + channel / LANES * block;
  Tile sums;

#pragma unroll
  for (int i = 0; i < TILE_PIXELS * TILE_VECTORS; i++) {
    if (i % TILE_VECTORS < vectors)
      sums[i / TILE_VECTORS][i % TILE_VECTORS] =
          CONST_VECTOR_AT (row->biases + channel + i % TILE_VECTORS * LANES);
  }
  for (int down = row->first_tap; down < row->end_tap; down++) {
    for (int tap = first; tap < end; tap += together) {
      global const float *start = input_row (row, down) + (left + tap * dilation) * row->input_step;
      global const float *const inputs[TILE_PIXELS] = { start, start + step, start + 2 * step,
        start + 3 * step, start + 4 * step, start + 5 * step };

      accumulate (sums, pixels, vectors, inputs,
          weights + (down * across + tap) * row->depth * LANES, block, together * row->depth);
    }
  }

#define FINISH_TILE(activation) \
  _Pragma ("unroll") for (int i = 0; i < TILE_PIXELS * TILE_VECTORS; i++) \
  { \
    if (i / TILE_VECTORS < pixels && i % TILE_VECTORS < vectors) \
      finish (row, sums[i / TILE_VECTORS][i % TILE_VECTORS], x + i / TILE_VECTORS, \
          channel + i % TILE_VECTORS * LANES, activation); \
  }

  /* Without a branch between them, the vectors' long chains of steps overlap. */
  if (row->activation == GST_CL_ACTIVATION_SILU) {
    FINISH_TILE (GST_CL_ACTIVATION_SILU)
  } else {
    FINISH_TILE (row->activation)
  }
}

/* The pixels whose windows lie within the input's width are from .x up to .y. */
INLINE int2
find_interior (const Row *row)
{
  const GstClWindow *window = &row->window;
  const int room = row->input_width + window->padding[1] - extent_of (window, 1);
  const int end = room < 0 ? 0 : min (room / window->stride[1] + 1, row->width);

  return (int2) (min ((window->padding[1] + window->stride[1] - 1) / window->stride[1], end), end);
}

INLINE void
convolve_block (const Row *row, int2 interior, int channel, int vectors)
{
  for (int x = 0; x < row->width;) {
    const int room = x < interior.x ? 0 : interior.y - x;

    if (room >= TILE_PIXELS) {
      convolve_tile (row, x, channel, TILE_PIXELS, vectors);
      x += TILE_PIXELS;
    } else if (room >= END_PIXELS) {
      convolve_tile (row, x, channel, END_PIXELS, vectors);
      x += END_PIXELS;
    } else {
      convolve_tile (row, x++, channel, 1, vectors);
    }
  }
}

INLINE void
convolve (const Row *row)
{
  const int2 interior = find_interior (row);
  int channel = 0;

  for (; channel + (TILE_VECTORS - 1) * LANES < row->channels; channel += TILE_VECTORS * LANES)
    convolve_block (row, interior, channel, TILE_VECTORS);
  if (TILE_VECTORS > 1 && channel < row->channels)
    convolve_block (row, interior, channel, 1);
}

/* One vector of a depthwise convolution or a pool, for any window. */
INLINE Floats
slide (const Row *row, int x, int channel, bool pooling)
{
  const int across = row->window.size[1], left = x * row->window.stride[1] - row->window.padding[1];
  global const float *weights = row->weights + channel * row->window.size[0] * across;
  const int2 taps = taps_inside (&row->window, 1, left, row->input_width);
  Floats result = pooling ? -INFINITY : CONST_VECTOR_AT (row->biases + channel);

  for (int down = row->first_tap; down < row->end_tap; down++) {
    global const float *input = input_row (row, down) + channel;

    for (int tap = taps.x; tap < taps.y; tap++) {
      const Floats value =
          CONST_VECTOR_AT (input + (left + tap * row->window.dilation[1]) * row->input_step);

      result = pooling
          ? (value > result ? value : result)
          : fma (value, CONST_VECTOR_AT (weights + (down * across + tap) * LANES), result);
    }
  }
  return result;
}

/* The interior of a row of 3x3 windows. Each column of the input serves three of them, and a row
 * outside the picture is a real one with no weight. */
INLINE void
filter_3x3 (const Row *row, int2 interior, int channel, int stride, int activation)
{
  const Floats bias = CONST_VECTOR_AT (row->biases + channel);
  const long step = row->input_step;
  global const float *inputs[3];
  Floats weights[3][3];

#pragma unroll
  for (int down = 0; down < 3; down++) {
    const int real = clamp (down, row->first_tap, row->end_tap - 1);

    inputs[down] =
        input_row (row, real) + (interior.x * stride - row->window.padding[1]) * step + channel;
#pragma unroll
    for (int tap = 0; tap < 3; tap++)
      weights[down][tap] = real == down
          ? CONST_VECTOR_AT (row->weights + channel * 9 + (down * 3 + tap) * LANES)
          : 0.0f;
  }

#define ADD_COLUMN(sums, at, tap) \
  fma (CONST_VECTOR_AT (inputs[2] + (at)), weights[2][tap], \
      fma (CONST_VECTOR_AT (inputs[1] + (at)), weights[1][tap], \
          fma (CONST_VECTOR_AT (inputs[0] + (at)), weights[0][tap], sums)))

  Floats begun = ADD_COLUMN (bias, stride == 1 ? step : 0, 0);
  Floats nearly = ADD_COLUMN (ADD_COLUMN (bias, 0, 0), step, 1);
  long at = 2 * step;

  for (int x = interior.x; x < interior.y; x++, at += stride * step) {
    if (stride == 2)
      nearly = ADD_COLUMN (begun, at - step, 1);

    const Floats sums = ADD_COLUMN (nearly, at, 2);

    if (stride == 1)
      nearly = ADD_COLUMN (begun, at, 1);
    begun = ADD_COLUMN (bias, at, 0);
    finish (row, sums, x, channel, activation);
  }
}

INLINE void
pool_2x2 (const Row *row, int2 interior, int channel)
{
  global const float *above = input_row (row, row->first_tap) + channel;
  global const float *below = input_row (row, row->end_tap - 1) + channel;
  const long step = row->input_step;

  for (int x = interior.x; x < interior.y; x++) {
    const long at = (x * row->window.stride[1] - row->window.padding[1]) * step;
    const Floats a = CONST_VECTOR_AT (above + at), b = CONST_VECTOR_AT (above + at + step);
    const Floats c = CONST_VECTOR_AT (below + at), d = CONST_VECTOR_AT (below + at + step);
    const Floats upper = a > b ? a : b, lower = c > d ? c : d;

    finish (row, upper > lower ? upper : lower, x, channel, row->activation);
  }
}

INLINE void
slide_row (const Row *row, bool pooling)
{
  const GstClWindow *window = &row->window;
  const int side = pooling ? 2 : 3;
  const bool usual = window->size[0] == side && window->size[1] == side && window->stride[1] <= 2 &&
      window->dilation[0] == 1 && window->dilation[1] == 1;
  const int2 interior = usual ? find_interior (row) : 0;

  for (int channel = 0; channel < row->channels; channel += LANES) {
    for (int x = 0; x < row->width; x++) {
      if (x == interior.x && x < interior.y)
        x = interior.y - 1;
      else
        finish (row, slide (row, x, channel, pooling), x, channel, row->activation);
    }
    if (interior.x == interior.y)
      continue;
    if (pooling)
      pool_2x2 (row, interior, channel);
    else if (window->stride[1] == 2)
      filter_3x3 (row, interior, channel, 2, row->activation);
    else if (row->activation == GST_CL_ACTIVATION_RELU)
      filter_3x3 (row, interior, channel, 1, GST_CL_ACTIVATION_RELU);
    else
      filter_3x3 (row, interior, channel, 1, row->activation);
  }
}

INLINE void
resample_row (global const GstClNetLayer *layer, const Row *row, int y)
{
  int2 rows, columns;
  const float down = find_taps (layer, 0, y, &rows);
  global const float *above = row->input + rows.x * row->input_row;
  global const float *below = row->input + rows.y * row->input_row;

  for (int x = 0; x < row->width; x++) {
    const float across = find_taps (layer, 1, x, &columns);

    for (int channel = 0; channel < row->channels; channel += LANES) {
      const int2 at = columns * row->input_step + channel;
      Floats value = CONST_VECTOR_AT (above + at.x);

      if (layer->kind == GST_CL_LAYER_BILINEAR)
        value = blend (blend (value, CONST_VECTOR_AT (above + at.y), across),
            blend (CONST_VECTOR_AT (below + at.x), CONST_VECTOR_AT (below + at.y), across), down);
      finish (row, value, x, channel, row->activation);
    }
  }
}

INLINE int
window_top (global const GstClNetLayer *layer, int y)
{
  return y * layer->window.stride[0] - layer->window.padding[0];
}

INLINE void
compute_row (
    global const GstClNetLayer *layer, int y, global float *arena, global const float *weights)
{
  const int top = window_top (layer, y);
  const GstClWindow window = layer->window;
  const int2 taps = taps_inside (&window, 0, top, layer->input_height);
  const Row row = { row_of (arena, &layer->result, y), row_of (arena, &layer->first, 0),
    layer->second.offset < 0 ? 0 : row_of (arena, &layer->second, y >> layer->residual_shift),
    weights + layer->weights, weights + layer->biases, layer->result.strides[1],
    layer->first.strides[1], layer->second.strides[1], layer->first.strides[0],
    layer->first.row_mask, top, taps.x, taps.y, layer->dims[1], layer->input_width, layer->dims[2],
    layer->depth, layer->activation.kind, layer->residual_first, layer->residual_shift,
    layer->activation.alpha, layer->activation.beta, window };

  if (layer->kind == GST_CL_LAYER_CONVOLUTION)
    convolve (&row);
  else if (layer->kind == GST_CL_LAYER_DEPTHWISE)
    slide_row (&row, false);
  else if (layer->kind == GST_CL_LAYER_MAX_POOL)
    slide_row (&row, true);
  else
    resample_row (layer, &row, y);
}

/* Each layer makes its next row only when the one after it cannot go on without. */
INLINE void
run_chain (
    global const GstClNetLayer *chain, int last, global float *arena, global const float *weights)
{
  const int2 strip = own_share (chain[last].dims[0]);
  int next[GST_CL_NET_MAX_CHAIN];

  next[last] = strip.x;
  for (int i = last; i > 0; i--)
    next[i - 1] = max (window_top (chain + i, next[i]), 0);
  for (int i = last; next[last] < strip.y;) {
    const GstClWindow window = chain[i].window;
    const int needed =
        min (window_top (chain + i, next[i]) + extent_of (&window, 0), chain[i].input_height);

    if (i > 0 && next[i - 1] < needed) {
      i--;
    } else {
      compute_row (chain + i, next[i]++, arena, weights);
      i = min (i + 1, last);
    }
  }
}

/* The last vector overlaps the one before it, so as to be whole. */
INLINE void
compute_span (const Loop *loop, Run run, int2 span)
{
  for (int next = span.x; next < span.y; next += LANES) {
    const int start = max (min (next, span.y - LANES), span.x);

    finish_lanes (loop, run, start,
        GST_CL_LAYER_HAS_DEPTH (loop->kind) ? reduce_lanes (loop, run, start, 0, 1)
                                            : combine_lanes (loop, run, start));
  }
}

INLINE Run
find_run (global const GstClNetLayer *layer, uint index, global float *arena, global float *plan)
{
  int3 at = (int3) (layer->result.offset, layer->first.offset, layer->second.offset);

  for (int axis = INNER - 1; axis >= 0 && index > 0; axis--) {
    const uint length = layer->dims[axis], outer = index / length;

    at += (int) (index - outer * length) * strides_of (layer, axis);
    index = outer;
  }
  return (Run){ arena + at.x, (layer->first.is_constant ? plan : arena) + at.y,
    (layer->second.is_constant ? plan : arena) + at.z };
}

INLINE void
run_elements (global const GstClNetLayer *layer, global float *arena, global float *plan)
{
  const Loop loop = describe_loop (layer);
  const int runs = count_runs (layer), in_a_row = layer->dims[INNER - 1];
  const int3 steps = strides_of (layer, INNER - 1);
  const bool softmax = loop.kind == GST_CL_LAYER_SOFTMAX;
  /* Workers share the loops, unless there is just one. */
  const bool alone = runs == 1 && !softmax;
  const int2 own = alone ? (int2) (0, 1) : own_share (runs);
  const int2 span = alone
      ? min (own_share ((loop.length + LANES - 1) / LANES) * LANES, (int2) loop.length)
      : (int2) (0, loop.length);

  for (int index = own.x; index < own.y;) {
    const int end = min (index - index % in_a_row + in_a_row, own.y);

    for (Run run = find_run (layer, index, arena, plan); index < end; index++) {
      if (softmax)
        write_softmax (&loop, run, 0, LANES, measure_softmax (&loop, run, 0, LANES));
      else
        compute_span (&loop, run, span);
      run = (Run){ run.result + steps.x, run.first + steps.y, run.second + steps.z };
    }
  }
}

kernel void
run_layers (global float *arena, global const GstClNetLayer *restrict layers,
    global const float *restrict weights, int first_layer, int n_layers, int item_size)
{
  arena += (GST_CL_NET_HEADER + get_global_id (1) * item_size) / sizeof (float);
  for (int i = first_layer, start = i; i < first_layer + n_layers; i++) {
    if (layers[i].feeds_next)
      continue;
    if (GST_CL_LAYER_IS_ON_PICTURES (layers[i].kind))
      run_chain (layers + start, i - start, arena, weights);
    else
      run_elements (layers + i, arena, (global float *) layers);
    start = i + 1;
  }
}
