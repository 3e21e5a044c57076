/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Kalman filter of a box's centre and step. Its size is a running mean. */
#include "gstclboxfilter.h"

#include <math.h>

/* Standard deviations, as shares of the box's size. */
#define DETECTION_NOISE 0.08
#define SIZE_NOISE 0.15
#define FLOW_NOISE 0.03
#define FIRST_STEP 0.2
#define ACCELERATION 0.04 /* in a frame */
#define DRIFT 0.04 /* in a frame */
#define WIDEST_SEARCH 0.5

/* In standard deviations. */
#define REACH 4

#define SIZE_GAIN 0.25
#define LEAST_POSITION_WEIGHT 0.3

static gdouble
square (gdouble x)
{
  return x * x;
}

GstClBoxFilter
gst_cl_box_filter_start (const GstClBox *detected)
{
  return (GstClBoxFilter){ .box = *detected,
    .position_variance = square (DETECTION_NOISE),
    .step_variance = square (FIRST_STEP),
    .detections = 1 };
}

static void
measure_step (GstClBoxFilter *filter, const GstClBoxStep *step)
{
  const gdouble variance = filter->step_variance + square (FLOW_NOISE) / step->support;
  const gdouble gain = filter->step_variance / variance;
  const gdouble position_gain = filter->covariance / variance;

  filter->box.x += position_gain * (step->dx - filter->dx);
  filter->box.y += position_gain * (step->dy - filter->dy);
  filter->dx += gain * (step->dx - filter->dx);
  filter->dy += gain * (step->dy - filter->dy);
  filter->box.width *= step->growth;
  filter->box.height *= step->growth;
  filter->position_variance -= position_gain * filter->covariance;
  filter->covariance *= 1 - gain;
  filter->step_variance *= 1 - gain;
}

void
gst_cl_box_filter_advance (GstClBoxFilter *filter, const GstClBoxStep *step)
{
  filter->step_variance += square (ACCELERATION);
  if (step)
    measure_step (filter, step);
  filter->box.x += filter->dx;
  filter->box.y += filter->dy;
  filter->position_variance += 2 * filter->covariance + filter->step_variance + square (DRIFT);
  filter->covariance += filter->step_variance;
}

void
gst_cl_box_filter_correct (GstClBoxFilter *filter, const GstClBox *detected, gdouble weight)
{
  GstClBox *box = &filter->box;

  filter->detections++;

  const gdouble variance =
      filter->position_variance + square (DETECTION_NOISE) / MAX (weight, LEAST_POSITION_WEIGHT);
  const gdouble gain = filter->position_variance / variance;
  const gdouble step_gain = filter->covariance / variance;
  const gdouble size_gain = MAX (1.0 / filter->detections, SIZE_GAIN * weight);

  filter->dx += step_gain * (detected->x - box->x);
  filter->dy += step_gain * (detected->y - box->y);
  box->x += gain * (detected->x - box->x);
  box->y += gain * (detected->y - box->y);
  box->width += size_gain * (detected->width - box->width);
  box->height += size_gain * (detected->height - box->height);
  filter->step_variance -= step_gain * filter->covariance;
  filter->covariance *= 1 - gain;
  filter->position_variance *= 1 - gain;
}

gdouble
gst_cl_box_filter_cost (const GstClBoxFilter *filter, const GstClBox *detected)
{
  const GstClBox *box = &filter->box;
  const gdouble area = box->width * box->height;
  const gdouble variance =
      MIN (filter->position_variance, square (WIDEST_SEARCH)) + square (DETECTION_NOISE);
  gdouble distance =
      (square (detected->x - box->x) + square (detected->y - box->y)) / (area * variance);

  if (distance <= square (REACH))
    distance += square (log (detected->width * detected->height / area) / 2 / SIZE_NOISE);
  return distance <= square (REACH) ? distance + 2 * log (variance / square (DETECTION_NOISE))
                                    : INFINITY;
}
