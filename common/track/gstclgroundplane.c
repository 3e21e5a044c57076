/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flat ground that a camera sees: a homography from pixels to metres, by the normalised direct
 * linear transformation. */
#include "gstclgroundplane.h"

#include <gst/gst.h>
#include <math.h>

#define UNKNOWNS 8

/* All are for points with a spread of 1 about the origin. */
static const struct {
  gdouble min_pivot, min_determinant; /* below these, the points lie nearly on a line */
  gdouble max_error; /* of a point in the picture */
} params = { .min_pivot = 1e-6, .min_determinant = 1e-4, .max_error = 0.1 };

#define REFUSE(error, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, __VA_ARGS__), FALSE)

static GstClPosition
position_at (const gdouble *pairs, gsize index)
{
  return (GstClPosition){ pairs[4 * index], pairs[4 * index + 1] };
}

/* Moves the mean of every second pair to the origin, and makes their spread 1. */
static GstClMatrix
normalize (const gdouble *pairs, guint count)
{
  GstClPosition mean = { 0, 0 };
  gdouble spread = 0;

  for (guint i = 0; i < count; i++) {
    mean.x += position_at (pairs, i).x / count;
    mean.y += position_at (pairs, i).y / count;
  }
  for (guint i = 0; i < count; i++)
    spread += hypot (position_at (pairs, i).x - mean.x, position_at (pairs, i).y - mean.y) / count;
  return (
      GstClMatrix){ { 1 / spread, 0, -mean.x / spread, 0, 1 / spread, -mean.y / spread, 0, 0, 1 } };
}

/* Gauss-Jordan elimination. Normal equations need no exchange of rows. */
static gboolean
solve (gdouble rows[UNKNOWNS][UNKNOWNS + 1], gdouble *solution)
{
  for (guint pivot = 0; pivot < UNKNOWNS; pivot++) {
    if (!(rows[pivot][pivot] > params.min_pivot))
      return FALSE;
    for (guint row = 0; row < UNKNOWNS; row++) {
      const gdouble factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];

      for (guint column = 0; column <= UNKNOWNS; column++)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  for (guint i = 0; i < UNKNOWNS; i++)
    solution[i] = rows[i][UNKNOWNS] / rows[i][i];
  return TRUE;
}

/* From metres to pixels, where the errors of the given points are. */
static gboolean
fit_normalized (
    GstClMatrix *fit, const gdouble *points, guint count, GstClMatrix pixels, GstClMatrix metres)
{
  gdouble normal[UNKNOWNS][UNKNOWNS + 1] = { 0 };
  const gdouble *m = fit->m;

  for (guint i = 0; i < count; i++) {
    const GstClPosition a = gst_cl_matrix_apply (metres, position_at (points + 2, i));
    const GstClPosition b = gst_cl_matrix_apply (pixels, position_at (points, i));
    const gdouble across[] = { a.x, a.y, 1, 0, 0, 0, -a.x * b.x, -a.y * b.x, b.x };
    const gdouble down[] = { 0, 0, 0, a.x, a.y, 1, -a.x * b.y, -a.y * b.y, b.y };

    for (guint row = 0; row < UNKNOWNS; row++) {
      for (guint column = 0; column <= UNKNOWNS; column++)
        normal[row][column] += (across[row] * across[column] + down[row] * down[column]) / count;
    }
  }
  fit->m[UNKNOWNS] = 1;
  return solve (normal, fit->m) &&
      fabs (m[0] * (m[4] - m[5] * m[7]) - m[1] * (m[3] - m[5] * m[6]) +
          m[2] * (m[3] * m[7] - m[4] * m[6])) > params.min_determinant;
}

gboolean
gst_cl_ground_plane_fit (GstClMatrix *ground, const gdouble *points, guint count, GError **error)
{
  if (count < 4)
    return REFUSE (error,
        "ground has %u points, but needs at least 4, each as x, y in pixels and X, Y in metres",
        count);

  const GstClMatrix pixels = normalize (points, count), metres = normalize (points + 2, count);
  GstClMatrix fit, inverse;

  if (!fit_normalized (&fit, points, count, pixels, metres) ||
      !gst_cl_matrix_invert (fit = gst_cl_matrix_multiply (fit, metres), &inverse))
    return REFUSE (error,
        "The points of ground define no plane. It needs four of which no three lie on one line, in "
        "the picture or on the ground");
  *ground = gst_cl_matrix_multiply (inverse, pixels);
  for (guint i = 0; i < count; i++) {
    const GstClPosition given = gst_cl_matrix_apply (pixels, position_at (points, i));
    const GstClPosition fitted = gst_cl_matrix_apply (fit, position_at (points + 2, i));
    GstClPosition located;

    if (!gst_cl_ground_plane_locate (ground, position_at (points, i), &located) ||
        !(hypot (fitted.x - given.x, fitted.y - given.y) <= params.max_error))
      return REFUSE (error,
          "The points of ground do not fit one plane. Check that each x, y in pixels is followed "
          "by its own X, Y in metres");
  }
  return TRUE;
}

gboolean
gst_cl_ground_plane_locate (const GstClMatrix *ground, GstClPosition pixel, GstClPosition *metres)
{
  *metres = gst_cl_matrix_apply (*ground, pixel);
  return ground->m[6] * pixel.x + ground->m[7] * pixel.y + ground->m[8] > 0;
}
