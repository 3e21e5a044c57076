/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pyramidal Lucas-Kanade flow, in OpenCV's fixed point.
 *
 * The option WINDOW is its side in pixels. A group owns a point, through all
 * levels. Sums over a window are exact integers, so every device and shape gives the same result.
 * The two pyramids have one layout, with margins that no window can leave. */
#include "flow.h"

#define THREADS GST_CL_FLOW_THREADS (WINDOW, GROUP)

#define WEIGHT_ONE 16384
#define PIXEL_SHIFT 9 /* leaves a sampled pixel five bits of fraction */
#define GRADIENT_SHIFT 14
#define SCHARR_GAIN 32
#define DESCALE(sum, shift) (((sum) + (1 << ((shift) -1))) >> (shift))
#define SUM_SCALE 0x1p-20f
#define HALF_WINDOW ((WINDOW - 1) * 0.5f)
#define OSCILLATION 0.01f

/* A window at a position between pixels. */
typedef struct {
  global const uchar *COPIED pixels; /* at x, y */
  COPIED int stride;
  COPIED int x, y; /* the whole part of its origin */
  COPIED int4 weights; /* top left, top right, bottom left, bottom right */
} Window;

/* Each shape defines a Template, which holds a window's samples and Scharr gradients, and:
 *
 *   take_template   fills it, and returns the sums of Ix Ix, Ix Iy and Iy Iy
 *   mismatch        returns the sums of (J - I) Ix and (J - I) Iy over a window J
 *   difference      returns the sum of |J - I|
 *
 * Gradients outside the level count as zero. */
#if GPU
#include "flow-gpu.cl"
#else
#include "flow-cpu.cl"
#endif

/* False for NaN too. */
INLINE bool
touches_level (float2 origin, GstClLayout level)
{
  return origin.x >= -WINDOW && origin.x < level.width && origin.y >= -WINDOW &&
      origin.y < level.height;
}

INLINE Window
window_at (global const uchar *pixels, GstClLayout level, float2 origin)
{
  const int2 truncated = convert_int2 (origin);
  const int2 whole = truncated + (convert_float2 (truncated) > origin);
  const float2 far = origin - convert_float2 (whole), near = 1 - far;
  const float4 shares = (float4) (near.x, far.x, near.x, 0) * (float4) (near.yy, far.yy);
  int4 weights = as_int4 (shares * WEIGHT_ONE + ROUNDER) - ROUNDER_BITS;

  weights.w = WEIGHT_ONE - weights.x - weights.y - weights.z;
  return (
      Window){ ROW (pixels, level, whole.y) + whole.x, level.stride, whole.x, whole.y, weights };
}

/* Moves @estimate to where the window around @point is in @after. False if that fails.
 * @energy receives the window's sum of squared gradients. */
INLINE bool
refine (Template *template, global const uchar *before, global const uchar *after,
    GstClLayout level, GstClFlowLimits limits, float2 point, float2 *estimate, float *energy)
{
  if (!touches_level (point - HALF_WINDOW, level))
    return false;

  const float3 matrix =
      take_template (template, window_at (before, level, point - HALF_WINDOW), level) * SUM_SCALE;
  const float a = matrix.x, b = matrix.y, c = matrix.z, determinant = a * c - b * b;
  const float eigenvalue = (c + a - sqrt ((a - c) * (a - c) + 4 * b * b)) / (2 * WINDOW * WINDOW);

  *energy = a + c;
  if (eigenvalue < limits.min_eigen || determinant < FLT_EPSILON)
    return false;

  const float inverse = 1 / determinant;
  float2 origin = *estimate - HALF_WINDOW, last_step = 0;

  for (int i = 0; i < limits.iterations; i++) {
    if (!touches_level (origin, level))
      return false;

    const float2 sums = mismatch (template, window_at (after, level, origin)) * SUM_SCALE;
    const float2 step = (float2) (b * sums.y - c * sums.x, b * sums.x - a * sums.y) * inverse;
    const float2 net = fabs (step + last_step);

    origin += step;
    *estimate = origin + HALF_WINDOW;
    if (step.x * step.x + step.y * step.y <= limits.epsilon * limits.epsilon)
      break;
    if (i > 0 && net.x <= OSCILLATION && net.y <= OSCILLATION) {
      *estimate -= step * 0.5f;
      break;
    }
    last_step = step;
  }
  return true;
}

/* Follows @point from the coarsest level down. Returns the error, or -1 if the point is lost. */
INLINE float
follow (Template *template, global const uchar *before, global const uchar *after,
    CONSTANT GstClFlowLevel *levels, int n_levels, GstClFlowLimits limits, float2 point,
    float2 *estimate, float *energy)
{
  float coarser_scale = 1;
  bool found = false;

  for (int i = n_levels - 1; i >= 0; i--) {
    const float scale = levels[i].scale;

    *estimate *= scale / coarser_scale;
#if !GPU
    if (i == 1 || i == 2) {
      const GstClFlowLevel finer = levels[i - 1];

      prefetch_window (before, finer.layout, point * finer.scale);
      prefetch_window (after, finer.layout, *estimate * (finer.scale / scale));
    }
#endif
    found =
        refine (template, before, after, levels[i].layout, limits, point * scale, estimate, energy);
    coarser_scale = scale;
  }

  const float2 origin = *estimate - HALF_WINDOW;

  if (!found || !touches_level (origin, levels[0].layout))
    return -1;
  return difference (template, window_at (after, levels[0].layout, origin)) /
      (32 * WINDOW * WINDOW);
}

kernel
GROUPS_OF (THREADS, 1) void track_points (global const uchar *before, global const uchar *after,
    CONSTANT GstClFlowLevel *levels, int n_levels, GstClFlowLimits limits, int count,
    global const GstClMotion *requests, global GstClMotion *results)
{
  JOINABLE ();
  RETURN_IF_IDLE ();
  if (GPU && get_group_id (0) >= count)
    return;

  GstClMotion motion = requests[get_group_id (0)];
  const float2 start = (float2) (motion.x, motion.y);
  float2 point = start, estimate = (float2) (motion.to_x, motion.to_y);
  const float2 expected_step = estimate - start;
  Template template;

#if GPU
  local Sums sums;

  template.sums = &sums;
#endif
  if (motion.levels > 0)
    n_levels = min (n_levels, motion.levels);

  /* There, and for the round trip back again. */
  for (int back = 0; back <= (motion.max_round_trip > 0); back++) {
    float energy = 0;
    const float error = follow (&template, back ? after : before, back ? before : after, levels,
        n_levels, limits, point, &estimate, &energy);
    const float2 miss = estimate - start;

    if (back) {
      motion.lost = error < 0 ||
          miss.x * miss.x + miss.y * miss.y > motion.max_round_trip * motion.max_round_trip;
    } else {
      motion.to_x = estimate.x;
      motion.to_y = estimate.y;
      motion.error = max (error, 0.0f);
      motion.contrast = sqrt (energy / SUM_SCALE) / (SCHARR_GAIN * WINDOW);
      motion.lost = error < 0;
    }
    if (motion.lost)
      break;
    point = estimate;
    estimate -= expected_step;
  }
  if (get_local_id (0) == 0)
    results[get_group_id (0)] = motion;
}
