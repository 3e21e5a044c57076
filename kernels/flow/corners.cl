/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Corner candidates, as goodFeaturesToTrack finds them, and a shortlist of the strongest.
 *
 * `find_candidates` lists the local maxima of the response in no order. They are counted in a
 * histogram: on a GPU at once, and on a CPU later, by one core. The threshold depends on the
 * frame's highest response; until that is known, the highest so far gives a lower one.
 * `list_strongest` then copies whole bins from the top down. The picture must have a reflected
 * margin of 16 pixels.
 *
 * The order of two corners can hang on a response's last bit, so each operation rounds as it does
 * in OpenCV on a processor with fused multiply-add. */
#include "corners.h"

#define SOBEL_SCALE (1.0f / (4 * 3 * 255))
#define HARRIS_K 0.04f

#if GPU
typedef float Real;
#else
typedef float8 Real;
#endif

/* OpenCV sums a block in double precision. Here each product is split into a multiple of 2^-23,
 * of which nine sum exactly, and a remainder so small that the rounding of its sum is lost. */
typedef struct {
  COPIED Real coarse, fine;
} Split;

INLINE Split
split (Real product)
{
  const Real coarse = (product + 1.5f) - 1.5f;

  return (Split){ coarse, product - coarse };
}

INLINE Split
add_three (Split a, Split b, Split c)
{
  return (Split){ a.coarse + b.coarse + c.coarse, a.fine + b.fine + c.fine };
}

INLINE Real
join (Split sum)
{
  return sum.coarse + sum.fine;
}

INLINE Real
smooth (Real left, Real middle, Real right)
{
  return fma (
      right, (Real) SOBEL_SCALE, fma (middle, (Real) (2 * SOBEL_SCALE), left * SOBEL_SCALE));
}

/* Gives Ix Ix, Ix Iy and Iy Iy from the pixels around one, by rows. */
INLINE void
multiply_gradients (Real pixels[3][3], Real products[3])
{
  const Real outer = (pixels[0][2] - pixels[0][0]) + (pixels[2][2] - pixels[2][0]);
  const Real dx =
      fma (outer, (Real) SOBEL_SCALE, (pixels[1][2] - pixels[1][0]) * (2 * SOBEL_SCALE));
  const Real dy = smooth (pixels[2][0], pixels[2][1], pixels[2][2]) -
      smooth (pixels[0][0], pixels[0][1], pixels[0][2]);

  products[0] = dx * dx;
  products[1] = dx * dy;
  products[2] = dy * dy;
}

INLINE Real
respond (Real a, Real b, Real c, int harris)
{
  if (harris)
    return (a * c - b * b) - HARRIS_K * ((a + c) * (a + c));

  const Real half_difference = (a - c) * 0.5f;

  return (a + c) * 0.5f - sqrt (half_difference * half_difference + b * b);
}

INLINE bool
is_ignored (int x, int y, global const GstClArea *ignored, int n_ignored)
{
  for (int i = 0; i < n_ignored; i++) {
    const GstClArea area = ignored[i];

    if (x >= area.left && y >= area.top && x < area.right && y < area.bottom)
      return true;
  }
  return false;
}

INLINE bool
is_interior (int x, int y, GstClLayout layout)
{
  return x > 0 && y > 0 && x < layout.width - 1 && y < layout.height - 1;
}

INLINE ulong
key_of (float response, int x, int y)
{
  return ((ulong) as_uint (response) << GST_CL_CORNER_AXIS_BITS | y) << GST_CL_CORNER_AXIS_BITS | x;
}

INLINE uint
bin_of (ulong key)
{
  return key >> (2 * GST_CL_CORNER_AXIS_BITS + GST_CL_CORNER_BIN_SHIFT);
}

#if GPU
#include "corners-gpu.cl"
#else
#include "corners-cpu.cl"
#endif

/* Goes down from bin @top, with @count candidates above it, until @wanted are reached. */
INLINE uint
lowest_bin_for (global const uint *histogram, uint top, uint count, uint wanted)
{
  while (top > 0 && (count += histogram[top]) < wanted)
    top--;
  return top;
}

/* Lists the fewest bins that hold @wanted candidates. @listed_before is the count so far.
 */
kernel
GROUPS_OF (GROUP, 1) void list_strongest (global GstClCornerCounters *counters,
    global const ulong *candidates, uint room, uint wanted, uint listed_before, uint list_room)
{
  JOINABLE ();

  global ulong *list = (global ulong *) (counters + 1);
  const uint count = min (counters->found, room);

#if GPU
  enum {
    SPAN = 16,
    SPANS = GST_CL_CORNER_BINS / SPAN
  };
  local uint spans[SPANS], shared_bin[1];
  const uint thread = get_local_id (0);

  for (uint span = thread; span < SPANS; span += GROUP) {
    uint sum = 0;

#pragma unroll
    for (int i = 0; i < SPAN; i++)
      sum += counters->histogram[span * SPAN + i];
    spans[span] = sum;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (thread == 0) {
    uint span = SPANS - 1, above = 0;

    while (span > 0 && above + spans[span] < wanted)
      above += spans[span--];
    *shared_bin = lowest_bin_for (counters->histogram, span * SPAN + SPAN - 1, above, wanted);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  const uint lowest_bin = *shared_bin;
#define NEXT_SLOT() atomic_inc (&counters->listed)
#else
  for (uint bin = 0; bin < GST_CL_CORNER_BINS; bin++)
    counters->histogram[bin] = 0;
  for (uint i = 0; i < count; i++)
    counters->histogram[bin_of (candidates[i])]++;

  const uint lowest_bin = lowest_bin_for (counters->histogram, GST_CL_CORNER_BINS - 1, 0, wanted);
#define NEXT_SLOT() counters->listed++
#endif

  if (get_global_id (0) == 0)
    counters->lowest_bin = lowest_bin;
  for (uint i = get_global_id (0); i < count; i += get_global_size (0)) {
    if (bin_of (candidates[i]) >= lowest_bin) {
      const uint slot = NEXT_SLOT () - listed_before;

      if (slot < list_room)
        list[slot] = candidates[i];
    }
  }
}
