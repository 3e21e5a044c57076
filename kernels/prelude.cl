/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Comes before every program. GPU is 1 for the GPU's kernel shapes and 0 for the CPU's. */
#include "layout.h"

/* OpenCV's results depend on each product being rounded. Write fma() to fuse. */
#pragma OPENCL FP_CONTRACT OFF

#if !GPU
/* No vector crosses a call here, and PoCL would print the count of these warnings. */
#pragma clang diagnostic ignored "-Wpsabi"
#endif

#define INLINE static inline __attribute__ ((always_inline))

#include "unaligned.cl"

#define ROW(pixels, layout, y) ((pixels) + (layout).offset + (y) * (layout).stride)

/* Adding this to a float below 2^22 in magnitude leaves it, rounded to nearest even, in the low
 * bits. PoCL's rint() and convert_int_rte() cost several times as much. */
#define ROUNDER 12582912.0f
#define ROUNDER_BITS 0x4B400000

INLINE int8
round_to_int8 (float8 x)
{
  return as_int8 (x + ROUNDER) - ROUNDER_BITS;
}

/* One bit for each lane of a comparison's result. */
INLINE int
lane_bits (int8 mask)
{
#ifdef __AVX2__
  return __builtin_ia32_movmskps256 (as_float8 (mask));
#else
  const int8 bits = mask & (int8) (1, 2, 4, 8, 16, 32, 64, 128);
  const int4 four = bits.lo | bits.hi;

  return four.x | four.y | four.z | four.w;
#endif
}

/* The first and the end row of this work-item's strip, which may be empty. */
INLINE int2
own_rows (int height)
{
  const int rows = (height + get_global_size (0) - 1) / get_global_size (0);
  const int top = get_global_id (0) * rows;

  return (int2) (min (top, height), min (top + rows, height));
}

/* Extends abcd as cb|abcd|cb, however far @i lies outside. */
INLINE int
reflect101 (int i, int length)
{
  if ((uint) i < (uint) length)
    return i;

  const int period = max (2 * length - 2, 1);
  const int phase = (int) abs (i) % period;

  return phase < length ? phase : period - phase;
}
