/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a CPU's layers have in common: their vectors, the part of a layer on pictures that a worker
 * computes at a time, and the last pass over that part. A lane is a channel. */
#pragma once

#define LANES 16
#define LANE_NUMBERS ((int16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

typedef float16 Floats;
typedef int16 Ints;
#define as_ints as_int16
#define as_floats as_float16

#include "functions.cl"

/* Loops that need all of the processor's registers work on these narrower vectors. */
#ifdef __AVX512F__
#define REGISTER_LANES 16
typedef float16 Register;
#define load_register(pointer) vload16 (0, pointer)
#define store_register(value, pointer) vstore16 (value, 0, pointer)
#else
#define REGISTER_LANES 8
typedef float8 Register;
#define load_register(pointer) vload8 (0, pointer)
#define store_register(value, pointer) vstore8 (value, 0, pointer)
#endif

/* A function that is compiled once, with the registers to itself. */
#define OUTLINE static __attribute__ ((noinline))
#define UNROLL _Pragma ("unroll")
#define NO_UNROLL _Pragma ("nounroll")

typedef struct {
  global float *start; /* NULL if the layer has no such operand */
  int row_step, step, row_mask;
} Picture;

/* The @cells and @channels from .x up to .y of a layer on pictures. net.h says what a cell is. */
typedef struct {
  global const GstClNetLayer *layer;
  global const float *weights, *biases;
  Picture result, input, residual;
  int2 cells, channels;
} Share;

/* Part @index of @parts of so many things. */
INLINE int2
part_of (int count, long index, long parts)
{
  return (int2) ((int) (count * index / parts), (int) (count * (index + 1) / parts));
}

INLINE global float *
pixel_of (const Picture *picture, int y, int x)
{
  return picture->start + (y & picture->row_mask) * picture->row_step + x * picture->step;
}

/* A layer's weights are, for each block of LANES filters, such a vector for each tap and input
 * channel. This is the first weight of @filter, if each has @count. */
INLINE int
locate_filter (int filter, int count)
{
  return (filter & -LANES) * count + (filter & (LANES - 1));
}

INLINE int
extent_of (global const GstClWindow *window, int axis)
{
  return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* Where the window of pixel @index starts in the input. */
INLINE int
start_of (global const GstClWindow *window, int axis, int index)
{
  return index * window->stride[axis] - window->padding[axis];
}

/* Along @axis of a window that starts at @start, the taps from .x up to .y lie within @length. */
INLINE int2
taps_inside (global const GstClWindow *window, int axis, int start, int length)
{
  const int dilation = window->dilation[axis];
  const int2 distances = (int2) (max (-start, 0), length - start);
  const int2 taps = dilation == 1 ? distances : (distances + dilation - 1) / dilation;

  return (int2) (taps.x, min (taps.y, window->size[axis]));
}

/* The pixels of a row whose windows lie within the input's width are from .x up to .y. */
INLINE int2
find_interior (global const GstClNetLayer *layer)
{
  global const GstClWindow *window = &layer->window;
  const int room = layer->input_width + window->padding[1] - extent_of (window, 1);
  const int end = room < 0 ? 0 : min (room / window->stride[1] + 1, layer->dims[1]);

  return (int2) (min ((window->padding[1] + window->stride[1] - 1) / window->stride[1], end), end);
}

/* A layer's own loops store sums, and finish_pixels() makes results of them while they are in the
 * cache. That is as fast as doing it in registers, except for ReLU, which those loops do. */
INLINE bool
rectifies (global const GstClNetLayer *layer)
{
  return layer->activation.kind == GST_CL_ACTIVATION_RELU && !layer->residual_first &&
      !GST_CL_METHOD_IS_WINOGRAD (layer->method);
}

/* If either is NaN, it is the @second. */
INLINE Register
larger (Register first, Register second)
{
  return first > second ? first : second;
}

#define VECTOR_AT(pointer) (*(global Floats *) (pointer))

/* What follows a layer's sums. */
typedef struct {
  int activation;
  float alpha, beta;
  bool adds_first, adds_last; /* the residual */
} Ending;

/* A loop gets smaller if @activation and @adds are constants. */
INLINE Ending
find_ending (global const GstClNetLayer *layer, int activation, bool adds)
{
  return (Ending){ activation, layer->activation.alpha, layer->activation.beta,
    adds && layer->residual_first, adds && !layer->residual_first };
}

INLINE Floats
finish_vector (Floats value, global const float *residual, Ending ending)
{
  if (ending.adds_first)
    value += VECTOR_AT (residual);
  value = activate (value, ending.activation, ending.alpha, ending.beta);
  return ending.adds_last ? value + VECTOR_AT (residual) : value;
}

INLINE void
finish_run (const Share *share, int y, int2 run, int activation, bool adds)
{
  global const GstClNetLayer *layer = share->layer;
  const Ending ending = find_ending (layer, activation, adds);
  const int first = share->channels.x, channels = share->channels.y - first;
  const int shift = layer->residual_shift;
  const Picture result = share->result, residual = share->residual;
  global float *pixel = pixel_of (&result, y, run.x) + first;

  for (int x = run.x; x < run.y; x++, pixel += result.step) {
    global float *terms = adds ? pixel_of (&residual, y >> shift, x >> shift) + first : 0;

    NO_UNROLL
    for (long i = 0; i < channels; i += LANES)
      VECTOR_AT (pixel + i) = finish_vector (VECTOR_AT (pixel + i), terms + i, ending);
  }
}

/* Adds the residual to @count pixels, and activates them. They may run on into later rows. */
OUTLINE void
finish_pixels (const Share *share, int y, int x, int count)
{
  global const GstClNetLayer *layer = share->layer;
  const int activation = rectifies (layer) ? GST_CL_ACTIVATION_NONE : layer->activation.kind;
  const bool adds = share->residual.start;

  if (!activation && !adds)
    return;
  for (; count > 0; y++, x = 0) {
    const int2 run = (int2) (x, min (x + count, layer->dims[1]));

    /* The usual cases have loops of their own. */
    if (activation == GST_CL_ACTIVATION_SILU && !adds)
      finish_run (share, y, run, GST_CL_ACTIVATION_SILU, false);
    else if (activation == GST_CL_ACTIVATION_SILU)
      finish_run (share, y, run, GST_CL_ACTIVATION_SILU, true);
    else if (activation == GST_CL_ACTIVATION_RELU && adds)
      finish_run (share, y, run, GST_CL_ACTIVATION_RELU, true);
    else if (activation == GST_CL_ACTIVATION_NONE)
      finish_run (share, y, run, GST_CL_ACTIVATION_NONE, true);
    else
      finish_run (share, y, run, activation, adds);
    count -= run.y - run.x;
  }
}
