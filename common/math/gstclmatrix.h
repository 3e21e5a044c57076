/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transformations of the plane, as 3x3 matrices by rows. */
#pragma once

#include <glib.h>

typedef struct {
  gdouble m[9];
} GstClMatrix;

typedef struct {
  gdouble x, y;
} GstClPosition;

typedef struct {
  gint width, height;
} GstClSize;

static inline gboolean
gst_cl_size_equal (GstClSize a, GstClSize b)
{
  return a.width == b.width && a.height == b.height;
}

/* Whether two sizes have the same ratio of width to height, when the pixels of @b are @stretch
 * times as wide. It allows 2%, since encoders round sizes, as in 854x480 and 1920x1088. */
static inline gboolean
gst_cl_sizes_show_same_view (GstClSize a, GstClSize b, gdouble stretch)
{
  return ABS (stretch * b.width * a.height / b.height / a.width - 1) <= 0.02;
}

#define GST_CL_MATRIX_IDENTITY ((GstClMatrix){ { 1, 0, 0, 0, 1, 0, 0, 0, 1 } })

/* Applies @second after @first. */
GstClMatrix gst_cl_matrix_multiply (GstClMatrix second, GstClMatrix first);

/* FALSE if @matrix is singular or not finite. */
gboolean gst_cl_matrix_invert (GstClMatrix matrix, GstClMatrix *inverse);

gboolean gst_cl_matrix_equal (GstClMatrix a, GstClMatrix b);

/* Not finite for a position that goes to infinity. */
GstClPosition gst_cl_matrix_apply (GstClMatrix matrix, GstClPosition position);

/* @matrix takes positions in which whole numbers are the centres of pixels. The result does the
 * same to positions in which they are edges. */
GstClMatrix gst_cl_matrix_for_edges (GstClMatrix matrix);

/* The other way round. */
GstClMatrix gst_cl_matrix_for_centers (GstClMatrix matrix);

/* Stretches a picture, keeping its edges, half a pixel outside the outer centres, in place. */
GstClMatrix gst_cl_matrix_resize (GstClSize from, GstClSize to);

/* Counter-clockwise as seen in a picture, whose y axis points down. */
GstClMatrix gst_cl_matrix_rotate (GstClPosition center, gdouble degrees, gdouble zoom);

/* Takes the unit square's corners, clockwise from (0, 0), to four x, y pairs. It is singular or not
 * finite if three of those lie on a line. */
GstClMatrix gst_cl_matrix_square_to_quad (const gdouble quad[8]);
