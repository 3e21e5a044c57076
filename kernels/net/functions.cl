/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's functions of one and of two numbers, on the vectors Floats and Ints of the including
 * file. NaN stays NaN. */
#pragma once

#include "net.h"

#define EXPONENT_LIMIT 87.0f

typedef union {
  Floats vector;
  float lanes[LANES];
} Lanes;

INLINE Floats
limit (Floats x, float lowest, float highest)
{
  x = x < lowest ? lowest : x;
  return x > highest ? highest : x;
}

/* e to the @x within 3e-7. It saturates near the ends of a float's range. */
INLINE Floats
exponential (Floats x)
{
#if GPU
  return native_exp (x > EXPONENT_LIMIT ? EXPONENT_LIMIT : x);
#else
  const Floats bits = limit (x, -EXPONENT_LIMIT, EXPONENT_LIMIT) * M_LOG2E_F;
  const Floats rounded = bits + ROUNDER, part = bits - (rounded - ROUNDER);
  Floats power = fma (part, (Floats) 1.3276472e-3f, (Floats) 9.6755413e-3f);

  power = fma (part, power, (Floats) 5.5507133e-2f);
  power = fma (part, power, (Floats) 0.24022120f);
  power = fma (part, power, (Floats) 0.69314697f);
  power = fma (part, power, (Floats) 1.0000001f);
  return power * as_floats ((as_ints (rounded) + 127) << 23);
#endif
}

INLINE Floats
quotient (Floats above, Floats below)
{
#if GPU
  return native_divide (above, below);
#else
  return above / below;
#endif
}

/* @above times the sigmoid of @x, within 1e-6 of that. */
INLINE Floats
times_sigmoid (Floats above, Floats x)
{
#if GPU
  return quotient (above, 1.0f + exponential (-x));
#else
  /* e to the -x is a power of two times e to the -rest. That is a quotient of two parabolas, as in
   * Padé's approximation, which shares the sigmoid's own division. */
  const Floats near = limit (x, -EXPONENT_LIMIT, EXPONENT_LIMIT);
  const Floats rounded = fma (near, (Floats) -M_LOG2E_F, (Floats) (ROUNDER + 127.0f));
  const Floats rest = fma (rounded - (ROUNDER + 127.0f), (Floats) M_LN2_F, near);
  const Floats even = fma (rest, rest, (Floats) 12.030117f);
  const Floats rising = fma (rest, (Floats) 6.0150211f, even);
  const Floats falling = fma (rest, (Floats) -6.0150211f, even);

  return above * rising / fma (as_floats (as_ints (rounded) << 23), falling, rising);
#endif
}

/* Within 2e-7, by formula 7.1.26 of Abramowitz and Stegun. */
INLINE Floats
error_function (Floats x)
{
  const Floats t = quotient (1.0f, fma (fabs (x), (Floats) 0.3275911f, (Floats) 1.0f));
  Floats series = fma (t, (Floats) 1.061405429f, (Floats) -1.453152027f);

  series = fma (t, series, (Floats) 1.421413741f);
  series = fma (t, series, (Floats) -0.284496736f);
  series = fma (t, series, (Floats) 0.254829592f);
  return copysign (1.0f - t * series * exponential (-x * x), x);
}

/* For the kinds that suit pictures. */
INLINE Floats
activate (Floats x, int kind, float alpha, float beta)
{
  switch (kind) {
    case GST_CL_ACTIVATION_NONE:
      return x;
    case GST_CL_ACTIVATION_RELU:
      return x < 0.0f ? 0.0f : x;
    case GST_CL_ACTIVATION_SIGMOID:
    case GST_CL_ACTIVATION_SILU:
      return times_sigmoid (kind == GST_CL_ACTIVATION_SILU ? x : (Floats) 1.0f, x);
    case GST_CL_ACTIVATION_CLIP:
      return limit (x, alpha, beta);
    case GST_CL_ACTIVATION_LEAKY_RELU:
      return x < 0.0f ? alpha * x : x;
    default:
      return (kind == GST_CL_ACTIVATION_HARD_SWISH ? x : (Floats) 1.0f) *
          limit (fma (x, (Floats) alpha, (Floats) beta), 0.0f, 1.0f);
  }
}

/* For every kind. */
INLINE Floats
apply (Floats x, int kind, float alpha, float beta)
{
  if (GST_CL_ACTIVATION_SUITS_PICTURES (kind))
    return activate (x, kind, alpha, beta);
  switch (kind) {
    case GST_CL_ACTIVATION_TANH:
      return 1.0f - quotient (2.0f, 1.0f + exponential (2.0f * x));
    case GST_CL_ACTIVATION_EXP:
      return exponential (x);
    case GST_CL_ACTIVATION_LOG:
      return log (x);
    case GST_CL_ACTIVATION_SQRT:
      return sqrt (x);
    case GST_CL_ACTIVATION_ERF:
      return error_function (x);
    default:
      return (x > 0.0f ? x : 0.0f) + log (1.0f + exponential (-fabs (x)));
  }
}

INLINE Floats
combine (int kind, Floats first, Floats second)
{
  switch (kind) {
    case GST_CL_LAYER_ADD:
      return first + second;
    case GST_CL_LAYER_SUBTRACT:
      return first - second;
    case GST_CL_LAYER_MULTIPLY:
      return first * second;
    case GST_CL_LAYER_DIVIDE:
      return first / second;
    case GST_CL_LAYER_POWER:
      return pow (first, second);
    case GST_CL_LAYER_MAXIMUM:
      return first < second ? second : first;
    case GST_CL_LAYER_MINIMUM:
      return first > second ? second : first;
    default:
      return first < 0.0f ? first * second : first;
  }
}

/* Along one axis of a resized picture: the two pixels of the input on either side of pixel @index,
 * and the share of the second. */
INLINE float
find_taps (global const GstClNetLayer *layer, int axis, int index, int2 *taps)
{
  const int last = (axis ? layer->input_width : layer->input_height) - 1;
  const float position =
      clamp (fma ((float) index, layer->resampling.scale[axis], layer->resampling.shift[axis]),
          0.0f, (float) last);
  const int before = (int) position;

  *taps = (int2) (before, layer->kind == GST_CL_LAYER_NEAREST ? before : min (before + 1, last));
  return position - before;
}

INLINE Floats
blend (Floats first, Floats second, float share)
{
  return fma (second - first, (Floats) share, first);
}
