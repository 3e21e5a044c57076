/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a box is and how it moves: a Kalman filter with a constant step in each frame. */
#pragma once

#include "gstclboxflow.h"

typedef struct {
  GstClBox box;
  gdouble dx, dy; /* pixels in a frame */

  /* Both axes share these. Their unit is the box's size, so near and far objects behave alike. */
  gdouble position_variance, covariance, step_variance;
  guint detections;
} GstClBoxFilter;

GstClBoxFilter gst_cl_box_filter_start (const GstClBox *detected);

/* Goes on to the next frame. @step is what flow measured, or NULL. */
void gst_cl_box_filter_advance (GstClBoxFilter *filter, const GstClBoxStep *step);

/* Takes in a detection, which counts by its @weight, up to 1. */
void gst_cl_box_filter_correct (GstClBoxFilter *filter, const GstClBox *detected, gdouble weight);

/* How unlikely it is that @detected is this box, as twice a negative log-likelihood; infinite if
 * it is out of reach. */
gdouble gst_cl_box_filter_cost (const GstClBoxFilter *filter, const GstClBox *detected);
