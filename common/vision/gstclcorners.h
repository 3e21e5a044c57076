/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The strongest corners of a picture, as OpenCV's goodFeaturesToTrack lists them. */
#pragma once

#include "gstclpyramid.h"

typedef enum {
  GST_CL_CORNERS_MIN_EIGEN,
  GST_CL_CORNERS_HARRIS,
} GstClCornerMeasure;

typedef struct {
  gfloat x, y;
  gfloat strength;
} GstClCorner;

typedef struct {
  guint max_corners;
  gdouble quality; /* the least response, as a share of the highest */
  gdouble min_distance; /* pixels */
  GstClCornerMeasure measure;
  const GstVideoRectangle *ignored; /* inside the picture */
  guint n_ignored;
} GstClCornerSearch;

/* It starts as { 0 }. */
typedef struct {
  GstClArray candidates, tally, ignored;
  guint examined; /* candidates that the last search had to look at */
} GstClCorners;

/* Appends GstClCorners to @list, strongest first, until it has `max_corners`. They keep their
 * distance from those that are in it already. FALSE if the queue has failed. */
gboolean gst_cl_corners_find (GstClCorners *corners, GstClQueue *queue, const GstClPyramid *picture,
    const GstClCornerSearch *search, GArray *list);

void gst_cl_corners_clear (GstClCorners *corners);
