/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a box is and how it moves: a Kalman filter with a steady speed across the scene. */
#pragma once

#include "gstclbox.h"

typedef struct {
  GstClBox box;
  gdouble speed_x, speed_y; /* pixels a second, apart from the camera's motion */

  /* Both axes share these. Their unit is the box's size, so near and far objects behave alike. */
  gdouble position_variance, covariance, speed_variance;
  gdouble size_variance; /* of the logarithm of each side */
} GstClBoxFilter;

GstClBoxFilter gst_cl_box_filter_start (const GstClBox *detected);

/* Call this once, before its first step of @seconds. */
void gst_cl_box_filter_start_speed (GstClBoxFilter *filter, gdouble seconds, gboolean is_tentative);

/* Its step in the next @seconds, if the scene moves by @camera, which may be NULL. */
GstClBoxStep gst_cl_box_filter_expect_step (
    const GstClBoxFilter *filter, gdouble seconds, const GstClMatrix *camera);

/* Goes on to a frame @seconds later. @scene is how the camera has moved the scene at this box, and
 * @step is what flow measured of the box itself, or NULL. */
void gst_cl_box_filter_advance (
    GstClBoxFilter *filter, gdouble seconds, const GstClBoxStep *scene, const GstClBoxStep *step);

void gst_cl_box_filter_correct (GstClBoxFilter *filter, const GstClBox *detected);

/* How far from its centre that of a detection may lie, in pixels. */
gdouble gst_cl_box_filter_reach (const GstClBoxFilter *filter);

/* How unlikely it is that @detected is this box, as twice a negative log-likelihood; infinite if
 * it is out of reach. */
gdouble gst_cl_box_filter_cost (const GstClBoxFilter *filter, const GstClBox *detected);
