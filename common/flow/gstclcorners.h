/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The strongest corners of a picture, as OpenCV's goodFeaturesToTrack lists them. */
#pragma once

#include "gstclareas.h"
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
  GstClAreas ignored; /* borrowed */
} GstClCornerSearch;

/* It starts as { 0 }. */
typedef struct {
  GstClArray candidates, counters;
  guint examined; /* candidates that the last search had to look at */

  /* The search under way. */
  GstClCornerSearch search;
  GstClPlane gray;
  guint needed; /* room for candidates */
  guint wanted, listed; /* in this round; by those before it */
  guint room; /* in the shortlist; 0 if the picture is too small to have corners */
  GstClRead read;
} GstClCorners;

void gst_cl_corners_enqueue (GstClCorners *corners, GstClQueue *queue, const GstClPyramid *picture,
    const GstClCornerSearch *search);

/* Waits, and appends GstClCorners to @list, strongest first, until it has `max_corners`. They keep
 * their distance from those that are in it already. FALSE if the queue has failed. */
gboolean gst_cl_corners_collect (GstClCorners *corners, GstClQueue *queue, GArray *list);

void gst_cl_corners_clear (GstClCorners *corners);
