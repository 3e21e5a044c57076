/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Comes before every program. GPU is 1 for the GPU's kernel shapes and 0 for the CPU's.
 * gst_cl_program_get_group() says what GROUP is. */
#include "layout.h"

/* OpenCV's results depend on each product being rounded. Write fma() to fuse. */
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__ ((always_inline))

/* Clang with the CPU's own target, as in PoCL. Fast paths may use its extensions. */
#if !GPU && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define NATIVE 1
/* No vector crosses a call here, and PoCL would print the count of these warnings. */
#pragma clang diagnostic ignored "-Wpsabi"
#endif

/* A CPU's groups have one work-item. PoCL 5 crashes as it compiles some barriers in loops. */
#if !GPU
#undef barrier
#define barrier(fences)
#endif

#define GROUPS_OF(width, height) __attribute__ ((reqd_work_group_size (width, height, 1)))

/* For the members of a private struct that is assigned or returned. Mesa 25 does not count the copy
 * of a struct as a read, and in an unrolled loop drops the stores before it
 * (nir_opt_dead_write_vars). */
#ifdef MESA
#define COPIED volatile
#else
#define COPIED
#endif

#include "unaligned.cl"

/* Starts a kernel that the host launches with gst_cl_or_idle(). */
#define RETURN_IF_IDLE() \
  if (!GPU && get_work_dim () == 3) \
  return

/* Starts a kernel whose launches, for several streams, may become one: see records.cl. Its buffers
 * are global, or CONSTANT. */
#define JOINABLE()
#define CONSTANT constant

/* PoCL's own prefetch() does nothing. */
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(pointer) __builtin_prefetch ((const void *) (size_t) (pointer))
#else
#define PREFETCH(pointer) prefetch (pointer, 1)
#endif

#define ROW(pixels, layout, y) ((pixels) + (layout).offset + (y) * (layout).stride)

/* Adding this to a float below 2^22 in magnitude leaves it, rounded to nearest even, in the low
 * bits. PoCL's rint() and convert_int_rte() cost several times as much. */
#define ROUNDER 12582912.0f
#define ROUNDER_BITS 0x4B400000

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
