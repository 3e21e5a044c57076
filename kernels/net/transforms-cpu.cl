/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Winograd's transforms along one axis, for 4 results of a filter with 3 taps.
 *
 * Inputs and weights are each transformed to their values at a few points. They are multiplied
 * point by point, and the products are transformed back to the results.
 *
 * With a stride of 1 this is F(4, 3), with 6 products for 12. Its points are 0, ±NEAR, ±FAR and
 * infinity. These round less than the usual ±1 and ±2.
 *
 * With a stride of 2 there are 9 products. The outer taps meet only the even inputs, which is
 * F(4, 2), with the points 0, ±1, HALF and infinity. The middle tap meets the 4 odd inputs as they
 * are. */
#pragma once

#include "share-cpu.cl"

#define POINTS 6
#define STRIDED_POINTS 9

#define NEAR 0.6875f
#define FAR (1.0f / NEAR)
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)
#define HALF 0.5f

/* The inverse denominators of Lagrange's polynomials. */
#define BY_NEAR (0.5f / (NEAR2 * (NEAR2 - FAR2)))
#define BY_FAR (0.5f / (FAR2 * (FAR2 - NEAR2)))
#define BY_ZERO (1.0f / HALF)
#define BY_ONE (0.5f / (1.0f - HALF))
#define BY_MINUS_ONE (-0.5f / (1.0f + HALF))
#define BY_HALF (1.0f / (HALF * (HALF * HALF - 1.0f)))

/* A row or a column of a patch. */
typedef Register Line[STRIDED_POINTS];

/* Over its first @count, which unrolls to no test if that is a constant. */
#define FOR_POINTS(i, count) \
  UNROLL \
  for (int i = 0; i < STRIDED_POINTS; i++) \
    if (i < (count))

INLINE int
count_points (bool strided)
{
  return strided ? STRIDED_POINTS : POINTS;
}

INLINE Register
add_times (Register sum, float factor, Register term)
{
  return fma ((Register) factor, term, sum);
}

INLINE void
transform_inputs (Line d, bool strided)
{
  if (strided) {
    const Register even[] = { d[0], d[2], d[4], d[6], d[8] }, rise = even[3] - even[1];
    const Register early = add_times (even[2], -HALF, even[1]);
    const Register late = add_times (even[3], -HALF, even[2]);

    d[8] = d[7];
    d[7] = d[5];
    d[6] = d[3];
    d[5] = d[1];
    d[0] = add_times (rise, HALF, even[0] - even[2]);
    d[1] = late + early;
    d[2] = late - early;
    d[3] = rise;
    d[4] = add_times (even[4] - even[2], -HALF, rise);
    return;
  }

  const Register even_near = add_times (d[4], -FAR2, d[2]);
  const Register odd_near = add_times (d[3], -FAR2, d[1]);
  const Register even_far = add_times (d[4], -NEAR2, d[2]);
  const Register odd_far = add_times (d[3], -NEAR2, d[1]);

  d[0] = add_times (d[0] + d[4], -NEAR2 - FAR2, d[2]);
  d[5] = add_times (d[1] + d[5], -NEAR2 - FAR2, d[3]);
  d[1] = add_times (even_near, NEAR, odd_near);
  d[2] = add_times (even_near, -NEAR, odd_near);
  d[3] = add_times (even_far, FAR, odd_far);
  d[4] = add_times (even_far, -FAR, odd_far);
}

/* Three taps at one of the first POINTS. With a stride, the later points are like the last. */
INLINE Register
transform_weights (Register g0, Register g1, Register g2, int point, bool strided)
{
  const float at = point <= 2 ? NEAR : FAR;

  if (point == 0)
    return g0;
  if (point == POINTS - 1)
    return strided ? g1 : g2;
  if (!strided)
    return add_times (add_times (g0, at * at, g2), point & 1 ? at : -at, g1);
  return point == 1 ? g0 + g2 : point == 2 ? g0 - g2 : point == 3 ? add_times (g0, HALF, g2) : g2;
}

/* The results replace the first four. */
INLINE void
transform_sums (Line m, bool strided)
{
  if (strided) {
    const Register at_one = m[1] * BY_ONE, at_half = m[3];
    const Register even = add_times (at_one, BY_MINUS_ONE, m[2]);
    const Register odd = add_times (at_one, -BY_MINUS_ONE, m[2]);

    m[0] = add_times (add_times (even + m[5], BY_HALF, at_half), BY_ZERO, m[0]);
    m[1] = add_times (odd + m[6], BY_HALF * HALF, at_half);
    m[2] = add_times (even + m[7], BY_HALF * HALF * HALF, at_half);
    m[3] = add_times (odd + m[8] + m[4], BY_HALF * HALF * HALF * HALF, at_half);
    return;
  }

  const Register even_near = m[1] + m[2], odd_near = m[1] - m[2];
  const Register even_far = m[3] + m[4], odd_far = m[3] - m[4];

  m[0] = add_times (add_times (m[0], BY_NEAR, even_near), BY_FAR, even_far);
  m[1] = add_times (BY_NEAR * NEAR * odd_near, BY_FAR * FAR, odd_far);
  m[2] = add_times (BY_NEAR * NEAR2 * even_near, BY_FAR * FAR2, even_far);
  m[3] =
      add_times (add_times (m[5], BY_NEAR * NEAR2 * NEAR, odd_near), BY_FAR * FAR2 * FAR, odd_far);
}
