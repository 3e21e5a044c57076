/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transformation that most points share: least median of squares, then reweighted steps.
 *
 * What counts as an outlier scales with the median residual. A still scene thus sheds even a slow
 * walker, while a scene with depth is averaged and does not flip between its planes. */
#include "gstclmotionfit.h"

#include <math.h>
#include <stdlib.h>

/* With half of the matches wrong, all trials fail about once in 100,000 fits. */
#define SIMILARITY_TRIALS 40
#define PERSPECTIVE_TRIALS 180
#define REFINEMENTS 4

/* A match has no weight from this many median residuals on, or this many pixels if that is more. */
#define CUTOFF_MEDIANS 4.0
#define MIN_CUTOFF 0.1

/* Holds back the terms that the points leave open, as when they lie in one corner. In matches. */
#define DAMPING 0.05

/* Shift x and y, zoom and rotation; then stretch, shear and the two tilts. */
#define SIMILARITY_TERMS 4
#define ALL_TERMS 8

gdouble
gst_cl_match_miss (const GstClMatch *match, const GstClMatrix *motion)
{
  const GstClPosition at = gst_cl_matrix_apply (*motion, match->from);
  const gdouble x = match->to.x - at.x, y = match->to.y - at.y;

  return isfinite (x + y) ? x * x + y * y : G_MAXDOUBLE;
}

static gint
compare_numbers (gconstpointer a, gconstpointer b)
{
  const gdouble first = *(const gdouble *) a, second = *(const gdouble *) b;

  return (first > second) - (first < second);
}

/* The median residual, or @bound if it is no less, which takes no sorting to see. */
static gdouble
median_residual (const GstClMatch *matches, guint count, const GstClMatrix *motion, gdouble bound)
{
  g_autofree gdouble *residuals = g_new (gdouble, count);
  guint below = 0;

  for (guint i = 0; i < count; i++) {
    residuals[below] = gst_cl_match_miss (&matches[i], motion);
    below += residuals[below] < bound;
  }
  if (below <= count / 2)
    return bound;
  qsort (residuals, below, sizeof *residuals, compare_numbers);
  return residuals[count / 2];
}

/* Not finite if both start at one place. */
static GstClMatrix
similarity_through (const GstClMatch *p, const GstClMatch *q)
{
  const gdouble x = q->from.x - p->from.x, y = q->from.y - p->from.y;
  const gdouble u = q->to.x - p->to.x, v = q->to.y - p->to.y;
  const gdouble a = (x * u + y * v) / (x * x + y * y), b = (x * v - y * u) / (x * x + y * y);

  return (GstClMatrix){ { a, -b, p->to.x - a * p->from.x + b * p->from.y, b, a,
      p->to.y - b * p->from.x - a * p->from.y, 0, 0, 1 } };
}

/* Not finite if three lie on a line. */
static GstClMatrix
homography_through (const GstClMatch *const four[4])
{
  GstClMatrix to_square = { { NAN } };
  gdouble from[8], to[8];

  for (gint i = 0; i < 4; i++) {
    from[2 * i] = four[i]->from.x;
    from[2 * i + 1] = four[i]->from.y;
    to[2 * i] = four[i]->to.x;
    to[2 * i + 1] = four[i]->to.y;
  }
  gst_cl_matrix_invert (gst_cl_matrix_square_to_quad (from), &to_square);
  return gst_cl_matrix_multiply (gst_cl_matrix_square_to_quad (to), to_square);
}

static GstClMatrix
best_of_samples (const GstClMatch *matches, guint count, gboolean perspective)
{
  /* Multiples of irrational numbers spread the samples evenly, with no generator to seed. */
  static const gdouble strides[] = { G_SQRT2, G_LN2, G_E, G_LN10 };
  const guint trials = SIMILARITY_TRIALS + (perspective ? PERSPECTIVE_TRIALS : 0);
  GstClMatrix best = GST_CL_MATRIX_IDENTITY;
  gdouble least = G_MAXDOUBLE;

  for (guint trial = 1; trial <= trials; trial++) {
    const GstClMatch *sample[4];

    for (gint i = 0; i < 4; i++)
      sample[i] = &matches[(guint) (trial * strides[i] * count) % count];

    const GstClMatrix motion = trial <= SIMILARITY_TRIALS
        ? similarity_through (sample[0], sample[1])
        : homography_through (sample);
    const gdouble residual = median_residual (matches, count, &motion, least);

    if (residual < least) {
      least = residual;
      best = motion;
    }
  }
  return best;
}

/* Each row ends with its right-hand side, which becomes the solution. The system is positive
 * definite, and so needs no pivoting. */
static void
solve (gdouble rows[ALL_TERMS][ALL_TERMS + 1], gint terms)
{
  for (gint i = 0; i < terms; i++) {
    for (gint k = ALL_TERMS; k >= i; k--)
      rows[i][k] /= rows[i][i];
    for (gint j = 0; j < terms; j++) {
      for (gint k = ALL_TERMS; j != i && k >= i; k--)
        rows[j][k] -= rows[j][i] * rows[i][k];
    }
  }
}

/* One Gauss-Newton step with Tukey's weights, in coordinates of about -1 to 1. */
static GstClMatrix
refine (const GstClMatch *matches, guint count, GstClSize size, gint terms, GstClMatrix motion)
{
  const gdouble radius = MAX (size.width, size.height) / 2.0;
  const gdouble left = size.width / 2.0, top = size.height / 2.0;
  const GstClMatrix to_pixels = { { radius, 0, left, 0, radius, top, 0, 0, 1 } };
  const GstClMatrix to_units = { { 1 / radius, 0, -left / radius, 0, 1 / radius, -top / radius, 0,
      0, 1 } };
  const gdouble cutoff = MAX (MIN_CUTOFF * MIN_CUTOFF,
      CUTOFF_MEDIANS * CUTOFF_MEDIANS * median_residual (matches, count, &motion, G_MAXDOUBLE));
  const GstClMatrix predict = gst_cl_matrix_multiply (to_units, motion);
  gdouble rows[ALL_TERMS][ALL_TERMS + 1] = { 0 }, t[ALL_TERMS] = { 0 };

  for (guint i = 0; i < count; i++) {
    const gdouble closeness = 1 - gst_cl_match_miss (&matches[i], &motion) / cutoff;

    if (closeness <= 0)
      continue;

    const GstClPosition at = gst_cl_matrix_apply (predict, matches[i].from);
    const GstClPosition to = gst_cl_matrix_apply (to_units, matches[i].to);
    const gdouble x = at.x, y = at.y;
    const gdouble along_x[] = { 1, 0, x, -y, x, y, x * x, x * y, to.x - x };
    const gdouble along_y[] = { 0, 1, y, x, -y, x, x * y, y * y, to.y - y };

    for (gint j = 0; j < terms; j++) {
      for (gint k = 0; k <= ALL_TERMS; k++)
        rows[j][k] += closeness * closeness * (along_x[j] * along_x[k] + along_y[j] * along_y[k]);
    }
  }
  for (gint j = 0; j < terms; j++)
    rows[j][j] += DAMPING;
  solve (rows, terms);
  for (gint j = 0; j < terms; j++)
    t[j] = rows[j][ALL_TERMS];

  const GstClMatrix step = { { 1 + t[2] + t[4], t[5] - t[3], t[0], t[5] + t[3], 1 + t[2] - t[4],
      t[1], -t[6], -t[7], 1 } };

  return gst_cl_matrix_multiply (to_pixels, gst_cl_matrix_multiply (step, predict));
}

GstClMatrix
gst_cl_motion_fit (const GstClMatch *matches, guint count, GstClSize size, gboolean perspective)
{
  GstClMatrix motion = best_of_samples (matches, count, perspective);

  for (gint i = 0; i < REFINEMENTS; i++)
    motion = refine (matches, count, size, perspective ? ALL_TERMS : SIMILARITY_TERMS, motion);
  for (gint i = 0; i < 9; i++)
    motion.m[i] /= motion.m[8];
  return motion;
}
