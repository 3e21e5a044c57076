/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GMG background model: each pixel keeps a list of quantised colours with weights, and is
 * foreground when its present colour is light.
 *
 * Nine pixels in ten repeat their last colour, so that entry, the front, has planes of its own.
 * The pixel's other entries are SLOTS adjacent colours and SLOTS adjacent weights, in no order;
 * an unused one has weight 0. Two tricks spare a repeated colour from writing anything:
 *  - Instead of decaying all weights, the host lets increments and the limit grow.
 *  - A front weight is stored less `earned`, the sum of all increments, which the host keeps.
 *
 * Options: FEATURES entries of type COLOR; COMPONENTS (1 or 3) samples of SAMPLE_SIZE bytes (4 is
 * float), SWAPPED if big-endian; STEP and CHROMA_STEP samples between neighbours; SHIFT_X and
 * SHIFT_Y of chroma subsampling.
 * A CPU work-item owns a strip of rows; a GPU thread owns a pixel. */
#include "motion.h"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_ (a, b)
#define COLOR8 JOIN (COLOR, 8)

#if SAMPLE_SIZE == 1
#define SAMPLE uchar
#elif SAMPLE_SIZE == 2
#define SAMPLE ushort
#else
#define SAMPLE float
#endif

#define OTHERS (FEATURES - 1)
#define LANES (int8) (0, 1, 2, 3, 4, 5, 6, 7)

#define FRAME_ARGUMENTS \
  global const uchar *memory0, global const uchar *memory1, global const uchar *memory2, \
      GstClComponents components
#define FRAME memory0, memory1, memory2, components
#define MEMORY_OF(component) ((component) == 0 ? memory0 : (component) == 1 ? memory1 : memory2)

#define MODEL_ARGUMENTS \
  global COLOR *front_colors, global float *front_weights, global COLOR *colors, \
      global float *weights
#define MODEL front_colors, front_weights, colors, weights

/* The next three serve scalars and vectors alike. */
#if SWAPPED
#define IN_ORDER(samples) ((samples) >> 8 | (samples) << 8)
#else
#define IN_ORDER(samples) (samples)
#endif

/* A value on the border of two levels must not fall into the lower one. One step of Newton's method
 * mends a rough quotient, once infinity is kept out of it. */
#ifdef ROUGH_DIVISION
#define MENDED(a, b) ((a) / (b) + fma (-((a) / (b)), 0.0f * (a) + (b), (a)) / (b))
#define DIVIDED(a, step) MENDED (fmin (fmax ((a), 0.0f), (step).levels *(step).range), (step).range)
#else
#define DIVIDED(a, step) ((a) / (step).range)
#endif

/* The level of a value, before truncation. */
#define SCALED(value, step) \
  min (max (DIVIDED (((value) - (step).lowest) * (step).levels, step), 0.0f), (step).levels)

/* Depth cameras send NaN where they see nothing: that is a colour of its own. */
#if SAMPLE_SIZE == 4
#define LEVEL(value, step) (isnan (value) ? (step).levels + 1.0f : SCALED (value, step))
#else
#define LEVEL SCALED
#endif

INLINE global const SAMPLE *
sample_at (FRAME_ARGUMENTS, int component, int x, int y)
{
  const int row = component ? y >> SHIFT_Y : y;

  return (global const SAMPLE *) (MEMORY_OF (component) + components.offset[component] +
             row * components.stride[component]) +
      (component ? (x >> SHIFT_X) * CHROMA_STEP : x * STEP);
}

INLINE int
color_at (FRAME_ARGUMENTS, int x, int y, GstClBackgroundStep step)
{
  int color = 0;

#pragma unroll
  for (int i = 0; i < COMPONENTS; i++) {
    const float value = (SAMPLE) IN_ORDER (*sample_at (FRAME, i, x, y));

    color = color * ((int) step.levels + 2) + (int) LEVEL (value, step);
  }
  return color;
}

/* A work-item owns a pixel of a grid over the frame, and writes its components in turn. */
kernel void
sample_values (FRAME_ARGUMENTS, int width, int height, global float *values)
{
  const int index = get_global_id (0);

  if (index >= GST_CL_RANGE_GRID * GST_CL_RANGE_GRID)
    return;

  const int x = (2 * (index % GST_CL_RANGE_GRID) + 1) * width / (2 * GST_CL_RANGE_GRID);
  const int y = (2 * (index / GST_CL_RANGE_GRID) + 1) * height / (2 * GST_CL_RANGE_GRID);

  for (int i = 0; i < COMPONENTS; i++)
    values[index * COMPONENTS + i] = (SAMPLE) IN_ORDER (*sample_at (FRAME, i, x, y));
}

/* -1 if there is none. */
INLINE int
lowest_bit (ulong bits)
{
  return 63 - (int) clz (bits & -bits);
}

/* Unused slots hold colour 0, but they come last and weigh nothing. */
INLINE int
find_slot (global const COLOR *colors, int color)
{
  ulong found = 0;

#pragma unroll
  for (int i = 0; i < SLOTS / 8; i++)
    found |= (ulong) lane_bits (convert_int8 (((global const COLOR8 *) colors)[i]) == color)
        << (8 * i);
  return lowest_bit (found & ((1ul << OTHERS) - 1));
}

/* The first of the lightest slots, or -1 if none is lighter than @rival. */
INLINE int
lightest_slot (global const float *weights, float rival)
{
  global const float8 *groups = (global const float8 *) weights;
  float8 least = INFINITY;
  ulong found = 0;

#pragma unroll
  for (int i = 0; i < SLOTS / 8; i++)
    least = min (least, LANES + 8 * i < OTHERS ? groups[i] : INFINITY);

  const float4 four = min (least.lo, least.hi);
  const float lightest = min (min (four.x, four.y), min (four.z, four.w));

#pragma unroll
  for (int i = 0; i < SLOTS / 8; i++)
    found |= (ulong) lane_bits (groups[i] == lightest) << (8 * i);
  return lightest < rival ? lowest_bit (found) : -1;
}

/* Returns the weight of a colour that is not the pixel's front, and makes it the front. */
INLINE float
observe_change (MODEL_ARGUMENTS, int pixel, int color, GstClBackgroundStep step)
{
  colors += (size_t) pixel * SLOTS;
  weights += (size_t) pixel * SLOTS;

  int slot = find_slot (colors, color);
  const float weight = slot < 0 ? 0.0f : weights[slot];

  if (step.update) {
    const float front_weight = front_weights[pixel] + step.earned;

    if (slot < 0)
      slot = lightest_slot (weights, front_weight);
    if (slot >= 0) {
      colors[slot] = front_colors[pixel];
      weights[slot] = front_weight;
    }
    front_colors[pixel] = color;
    front_weights[pixel] = weight - step.earned;
  }
  return weight;
}

/* Returns 1 for foreground. */
INLINE uchar
observe (MODEL_ARGUMENTS, int pixel, int color, GstClBackgroundStep step)
{
  const float front_weight = front_weights[pixel] + step.earned;

  return (color == front_colors[pixel] ? front_weight
                                       : observe_change (MODEL, pixel, color, step)) < step.limit;
}

/* Multiplies every weight by @factor or, if that is 0, makes each pixel's sum 1. It leaves
 * `earned` at 0. */
kernel void
scale_weights (
    global float *front_weights, global float *weights, int pixels, float earned, float factor)
{
  JOINABLE ();
  RETURN_IF_IDLE ();

  const int pixel = get_global_id (0);

  if (pixel >= pixels)
    return;

  global float8 *groups = (global float8 *) (weights + (size_t) pixel * SLOTS);
  const float front_weight = front_weights[pixel] + earned;

  if (factor == 0.0f) {
    float8 sums = 0.0f;

    for (int i = 0; i < SLOTS / 8; i++)
      sums += groups[i];

    const float4 four = sums.lo + sums.hi;

    factor = 1.0f / (front_weight + four.x + four.y + four.z + four.w);
  }
  front_weights[pixel] = front_weight * factor;
  for (int i = 0; i < SLOTS / 8; i++)
    groups[i] *= factor;
}

#if GPU

kernel void
classify (FRAME_ARGUMENTS, MODEL_ARGUMENTS, GstClBackgroundStep step, global uchar *votes,
    GstClLayout layout)
{
  JOINABLE ();

  const int x = get_global_id (0), y = get_global_id (1);
  global uchar *row = ROW (votes, layout, y);

  if (x < layout.width && y < layout.height)
    row[x] = observe (MODEL, y * layout.width + x, color_at (FRAME, x, y, step), step);
}

#else

#define SPAN 2048 /* pixels whose changes are gathered before they are looked up */
#define READ_SAMPLES 32 /* the most that load_samples() reads */
#define PREFETCH_DISTANCE 12 /* changes */

INLINE float8
load_samples (global const SAMPLE *first, int8 picks)
{
#if SAMPLE_SIZE == 4
  return (float8) (first[picks.s0], first[picks.s1], first[picks.s2], first[picks.s3],
      first[picks.s4], first[picks.s5], first[picks.s6], first[picks.s7]);
#else
  return convert_float8 (IN_ORDER (shuffle2 (
      vload16 (0, first), vload16 (1, first), JOIN (convert_, JOIN (SAMPLE, 8)) (picks))));
#endif
}

INLINE int8
colors_at (FRAME_ARGUMENTS, int x, int y, GstClBackgroundStep step)
{
  int8 color = 0;

#pragma unroll
  for (int i = 0; i < COMPONENTS; i++) {
    const float8 value = load_samples (
        sample_at (FRAME, i, x, y), i ? (LANES >> SHIFT_X) * CHROMA_STEP : LANES * STEP);

    color = color * ((int) step.levels + 2) + convert_int8 (LEVEL (value, step));
  }
  return color;
}

/* Whether colors_at() stays inside the frame's memories all along a row. */
INLINE bool
has_slack (FRAME_ARGUMENTS, int width, int y)
{
  bool slack = true;

#pragma unroll
  for (int i = 0; i < COMPONENTS; i++)
    slack &= (global const uchar *) (sample_at (FRAME, i, width - 1, y) + READ_SAMPLES) <=
        MEMORY_OF (i) + components.size[i];
  return slack;
}

/* Looks up the pixels, from @first, that have a bit in @changed. Each is a cache miss, so they
 * are listed first and then fetched well ahead. */
INLINE void
observe_changes (MODEL_ARGUMENTS, int first, int count, const ulong *changed, const int *seen,
    GstClBackgroundStep step, global uchar *votes)
{
  ushort list[SPAN];
  int listed = 0;

  for (int x = 0; x < count; x += 64) {
    for (ulong bits = changed[x / 64]; bits; bits &= bits - 1)
      list[listed++] = x + lowest_bit (bits);
  }
  for (int i = -PREFETCH_DISTANCE; i < listed; i++) {
    if (i + PREFETCH_DISTANCE < listed) {
      const size_t ahead = (size_t) (first + list[i + PREFETCH_DISTANCE]) * SLOTS;

      PREFETCH (colors + ahead);
      PREFETCH (weights + ahead);
    }
    if (i >= 0)
      votes[list[i]] = observe_change (MODEL, first + list[i], seen[list[i]], step) < step.limit;
  }
}

kernel void
classify (FRAME_ARGUMENTS, MODEL_ARGUMENTS, GstClBackgroundStep step, global uchar *votes,
    GstClLayout layout)
{
  const int2 rows = own_rows (layout.height);

  for (int y = rows.x; y < rows.y; y++) {
    const int vector_width = has_slack (FRAME, layout.width, y) ? layout.width & ~7 : 0;
    global uchar *row = ROW (votes, layout, y);

    for (int left = 0; left < vector_width; left += SPAN) {
      const int count = min (SPAN, vector_width - left), first = y * layout.width + left;
      ulong changed[SPAN / 64] = { 0 };
      int seen[SPAN];

      for (int x = 0; x < count; x += 8) {
        const int8 color = colors_at (FRAME, left + x, y, step);
        const float8 weight = vload8 (0, front_weights + first + x) + step.earned;

        vstore8 (color, 0, seen + x);
        vstore8 (convert_uchar8 (-(weight < step.limit)), 0, row + left + x);
        ((uchar *) changed)[x / 8] =
            lane_bits (color != convert_int8 (vload8 (0, front_colors + first + x)));
      }
      observe_changes (MODEL, first, count, changed, seen, step, row + left);
    }
    for (int x = vector_width; x < layout.width; x++)
      row[x] = observe (MODEL, y * layout.width + x, color_at (FRAME, x, y, step), step);
  }
}

#endif
