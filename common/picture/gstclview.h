/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame as it is displayed: rotated upright, and stretched to square pixels. */
#pragma once

#include "gstclframe.h"

/* The matrices take positions in which whole numbers are the edges of pixels. */
typedef struct {
  GstClSize frame, upright;
  GstClMatrix to_upright, to_frame;
} GstClView;

/* @rotation is what makes the frame upright. Stretching only adds pixels, up to GST_CL_MAX_SIDE. */
GstClView gst_cl_view_new (
    GstClSize frame, GstVideoOrientationMethod rotation, gdouble pixel_aspect);

/* The same, with left and right of the upright picture exchanged. */
GstClView gst_cl_view_mirror (const GstClView *view);

gboolean gst_cl_view_is_plain (const GstClView *view);

/* Upright pixels for each of the frame's, down the upright picture. */
gdouble gst_cl_view_get_height_scale (const GstClView *view);

/* A box through one of a view's matrices, with its edges rounded. */
GstVideoRectangle gst_cl_view_move_box (const GstClMatrix *matrix, GstVideoRectangle box);

/* What one of the eight rotations and flips does to directions. */
GstClMatrix gst_cl_rotation_to_matrix (GstVideoOrientationMethod rotation);

/* The one that comes nearest to what @matrix does. */
GstVideoOrientationMethod gst_cl_rotation_from_matrix (GstClMatrix matrix);
