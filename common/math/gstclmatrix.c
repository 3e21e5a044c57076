/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transformations of the plane, as 3x3 matrices by rows. */
#include "gstclmatrix.h"

#include <math.h>

/* A determinant this small beside its own terms is only their rounding error. */
#define SINGULAR 1e-14

GstClMatrix
gst_cl_matrix_multiply (GstClMatrix second, GstClMatrix first)
{
  GstClMatrix product = { 0 };

  for (gint i = 0; i < 9; i++) {
    for (gint k = 0; k < 3; k++)
      product.m[i] += second.m[i / 3 * 3 + k] * first.m[k * 3 + i % 3];
  }
  return product;
}

gboolean
gst_cl_matrix_invert (GstClMatrix matrix, GstClMatrix *inverse)
{
  const gdouble *m = matrix.m;
  gdouble determinant = 0, magnitude = 0;
  GstClMatrix adjugate;

  for (gint i = 0; i < 9; i++) {
    const gint row = i / 3, column = i % 3;
    const gdouble *next = m + (row + 1) % 3 * 3, *last = m + (row + 2) % 3 * 3;
    const gdouble plus = next[(column + 1) % 3] * last[(column + 2) % 3];
    const gdouble minus = next[(column + 2) % 3] * last[(column + 1) % 3];

    adjugate.m[column * 3 + row] = plus - minus;
    if (row == 0) {
      determinant += m[i] * (plus - minus);
      magnitude += fabs (m[i]) * (fabs (plus) + fabs (minus));
    }
  }
  if (!(fabs (determinant) > SINGULAR * magnitude))
    return FALSE;

  gdouble *result = inverse->m;

  for (gint i = 0; i < 9; i++)
    result[i] = adjugate.m[i] * (1 / determinant);
  /* An affine matrix stays exactly so, and its shift is rounded as in OpenCV. */
  if (m[6] == 0 && m[7] == 0 && m[8] == 1) {
    result[2] = -result[0] * m[2] - result[1] * m[5];
    result[5] = -result[3] * m[2] - result[4] * m[5];
    result[8] = 1;
  }
  for (gint i = 0; i < 9; i++) {
    if (!isfinite (result[i]))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_matrix_equal (GstClMatrix a, GstClMatrix b)
{
  for (gint i = 0; i < 9; i++) {
    if (a.m[i] != b.m[i])
      return FALSE;
  }
  return TRUE;
}

GstClPosition
gst_cl_matrix_apply (GstClMatrix matrix, GstClPosition position)
{
  const gdouble *m = matrix.m, x = position.x, y = position.y, w = m[6] * x + m[7] * y + m[8];

  return (GstClPosition){ (m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w };
}

static GstClMatrix
shift (gdouble by)
{
  return (GstClMatrix){ { 1, 0, by, 0, 1, by, 0, 0, 1 } };
}

GstClMatrix
gst_cl_matrix_for_edges (GstClMatrix matrix)
{
  return gst_cl_matrix_multiply (shift (0.5), gst_cl_matrix_multiply (matrix, shift (-0.5)));
}

GstClMatrix
gst_cl_matrix_for_centers (GstClMatrix matrix)
{
  return gst_cl_matrix_multiply (shift (-0.5), gst_cl_matrix_multiply (matrix, shift (0.5)));
}

GstClMatrix
gst_cl_matrix_resize (GstClSize from, GstClSize to)
{
  const gdouble x = (gdouble) to.width / from.width, y = (gdouble) to.height / from.height;

  return (GstClMatrix){ { x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1 } };
}

GstClMatrix
gst_cl_matrix_rotate (GstClPosition center, gdouble degrees, gdouble zoom)
{
  const gdouble radians = fmod (degrees, 360) * (G_PI / 180);
  const gdouble a = zoom * cos (radians), b = zoom * sin (radians);

  return (GstClMatrix){ { a, b, (1 - a) * center.x - b * center.y, -b, a,
      b * center.x + (1 - a) * center.y, 0, 0, 1 } };
}

GstClMatrix
gst_cl_matrix_square_to_quad (const gdouble quad[8])
{
  const gdouble x0 = quad[0], y0 = quad[1], x1 = quad[2], y1 = quad[3];
  const gdouble x2 = quad[4], y2 = quad[5], x3 = quad[6], y3 = quad[7];
  /* How far the quad is from a parallelogram decides the bottom row. */
  const gdouble skew_x = x0 - x1 + x2 - x3, skew_y = y0 - y1 + y2 - y3;
  const gdouble area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const gdouble g = (skew_x * (y3 - y2) - (x3 - x2) * skew_y) / area;
  const gdouble h = ((x1 - x2) * skew_y - skew_x * (y1 - y2)) / area;

  return (GstClMatrix){ { x1 - x0 + g * x1, x3 - x0 + h * x3, x0, y1 - y0 + g * y1,
      y3 - y0 + h * y3, y0, g, h, 1 } };
}
