/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Haar and LBP cascades: the arithmetic that both kernel shapes share.
 *
 * Options: WINDOW_W, WINDOW_H; LBP, STUMPS, TREES and TILTED (0 or 1); TILE_W and TILE_H in
 * windows; PITCH and PLANE, the entries in a row and in the whole of a tile's integral.
 *
 * Each tile has integrals of its own, which wrap around: only differences are used. The tilted
 * one follows the upright one. There is a set of nodes for each step between windows, 1 and 2.
 *
 * OpenCV passes over the window after one that the first stage rejects. So a hit is dropped if the
 * unbroken run of such rejects to its left has an odd length; that run may start in other tiles.
 *
 * The including file defines Sums, Counts and Real as scalars or vectors of uint, int and float; a
 * Window's origin in the integral; LOAD (window, offset), CONVERT (type, value), and the functions
 * that are only declared here. */
#include "cascade.h"
#include "search.cl"

#if LBP
typedef GstClLbpNode Node;
#elif STUMPS
typedef GstClHaarStump Node;
#else
typedef GstClHaarNode Node;
#endif

#define CASCADE_PARAMETERS \
  global const uchar *restrict frame, GstClLayout layout, \
      global const GstClStage *restrict stages, int n_stages, global const int *restrict roots, \
      global const Node *restrict all_nodes, int n_nodes, float leaf_unit

#define COLUMN(x, step) GST_CL_INTEGRAL_COLUMN (x, step, PITCH)

INLINE Sums rectangle_sum (Window window, int4 corners);

/* The sum over the window less its outermost pixels. */
INLINE Sums
inner_sum (Window window, int step)
{
  const int2 sides = (int2) (COLUMN (1, step), COLUMN (WINDOW_W - 1, step));

  return rectangle_sum (window, (int4) (sides + PITCH, sides + (WINDOW_H - 1) * PITCH));
}

/* What Haar features are multiplied by; 0 for a flat window, whose deviation is at most 10. */
INLINE Real
contrast_scale (Sums sum, Sums squares)
{
  const long area = (WINDOW_W - 2) * (WINDOW_H - 2);
  const Wide spread = area * CONVERT (long, squares) - CONVERT (long, sum) * CONVERT (long, sum);

  return CONVERT (int, spread > 100 * area * area) ? 1 / sqrt (CONVERT (float, spread)) : (Real) 0;
}

#if LBP

INLINE Counts is_in_subset (global const uint *subset, Sums code);

#define CELL(x, y) (columns[(y) + 1][x] - columns[y][x])
#define BIT(x, y, value) (CELL (x, y) < centre ? (Sums) 0 : (Sums) (value))

/* A comparison's result: whether to take the left branch. */
INLINE Counts
goes_left (global const Node *node, Window window, Real scale)
{
  Sums columns[4][3];

#pragma unroll
  for (int y = 0; y < 4; y++) {
    const int4 at = CORNERS (node, y);
    const Sums a = LOAD (window, at.x), b = LOAD (window, at.y);
    const Sums c = LOAD (window, at.z), d = LOAD (window, at.w);

    columns[y][0] = b - a;
    columns[y][1] = c - b;
    columns[y][2] = d - c;
  }

  /* The code's bits run clockwise from the top left. */
  const Sums centre = CELL (1, 1);

  return is_in_subset (node->subset,
      BIT (0, 0, 128) | BIT (1, 0, 64) | BIT (2, 0, 32) | BIT (2, 1, 16) | BIT (2, 2, 8) |
          BIT (1, 2, 4) | BIT (0, 2, 2) | BIT (0, 1, 1));
}

#elif !STUMPS

#define WEIGHED(i) \
  (node->weights[i] * CONVERT (float, CONVERT (int, rectangle_sum (window, CORNERS (node, i)))))

INLINE Counts
goes_left (global const Node *node, Window window, Real scale)
{
  Real value = WEIGHED (0) + WEIGHED (1);

  if (node->weights[2] != 0)
    value += WEIGHED (2);
  return value * scale < node->threshold;
}

#endif
