/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Kalman filter of a box's centre and speed, and another of its size. */
#include "gstclboxfilter.h"

/* Standard deviations, in units of the box's size and in seconds. */
static const struct {
  gdouble position_noise, side_noise; /* of a detection */
  gdouble flow_noise; /* of a second's steps */

  /* The change of speed and of size in a second. A walker needs a few seconds to turn round. */
  gdouble acceleration, growth;

  /* The same for each size that the box travels, the first as a share of its speed. Perspective
   * makes a vehicle faster and larger as it comes near, however little time that takes. */
  gdouble travel_acceleration, travel_growth;

  /* A new box's speed; and however high the frame rate, its first step. A tentative track may
   * try a longer one, because a wrong guess will not be confirmed. */
  gdouble first_speed, first_step, tentative_first_step;

  /* The position's uncertainty stops growing here, or any box would match a long-hidden track. */
  gdouble max_uncertainty;
  gdouble gate; /* standard deviations */

  /* A half-hidden object's sides are far off, so their errors have Student's distribution. */
  gdouble degrees_of_freedom;
} params = { .position_noise = 0.12,
  .side_noise = 0.15,
  .flow_noise = 0.1,
  .acceleration = 0.7,
  .growth = 0.1,
  .travel_acceleration = 0.2,
  .travel_growth = 0.1,
  .first_speed = 2,
  .first_step = 0.2,
  .tentative_first_step = 0.3,
  .max_uncertainty = 0.5,
  .gate = 4,
  .degrees_of_freedom = 6 };

static gdouble
square (gdouble x)
{
  return x * x;
}

GstClBoxFilter
gst_cl_box_filter_start (const GstClBox *detected)
{
  return (GstClBoxFilter){ .box = *detected,
    .position_variance = square (params.position_noise),
    .size_variance = square (params.side_noise) };
}

void
gst_cl_box_filter_start_speed (GstClBoxFilter *filter, gdouble seconds, gboolean is_tentative)
{
  filter->speed_variance = square (MAX (params.first_speed,
      (is_tentative ? params.tentative_first_step : params.first_step) / seconds));
}

static void
measure_speed (GstClBoxFilter *filter, gdouble x, gdouble y, gdouble noise)
{
  const gdouble variance = filter->speed_variance + noise;
  const gdouble gain = filter->speed_variance / variance;
  const gdouble position_gain = filter->covariance / variance;

  filter->box.x += position_gain * (x - filter->speed_x);
  filter->box.y += position_gain * (y - filter->speed_y);
  filter->speed_x += gain * (x - filter->speed_x);
  filter->speed_y += gain * (y - filter->speed_y);
  filter->position_variance -= position_gain * filter->covariance;
  filter->covariance *= 1 - gain;
  filter->speed_variance *= 1 - gain;
}

GstClBoxStep
gst_cl_box_filter_expect_step (
    const GstClBoxFilter *filter, gdouble seconds, const GstClMatrix *camera)
{
  GstClBoxStep step = gst_cl_box_camera_step (&filter->box, camera);

  step.dx += filter->speed_x * seconds;
  step.dy += filter->speed_y * seconds;
  return step;
}

void
gst_cl_box_filter_advance (
    GstClBoxFilter *filter, gdouble seconds, const GstClBoxStep *scene, const GstClBoxStep *step)
{
  const gdouble growth = (step ? step : scene)->growth;
  const gdouble squared_speed = (square (filter->speed_x) + square (filter->speed_y)) /
      (filter->box.width * filter->box.height);
  const gdouble travel = sqrt (squared_speed) * seconds;

  /* The step is made at the speed of half way, by when half of the change has come. */
  const gdouble change = square (params.acceleration) * seconds +
      square (params.travel_acceleration) * squared_speed * travel;

  filter->speed_variance += change / 2;
  if (step)
    measure_speed (filter, (step->dx - scene->dx) / seconds, (step->dy - scene->dy) / seconds,
        square (params.flow_noise) / (seconds * step->support));
  filter->box.x += scene->dx + filter->speed_x * seconds;
  filter->box.y += scene->dy + filter->speed_y * seconds;
  filter->box.width *= growth;
  filter->box.height *= growth;
  filter->position_variance +=
      (2 * filter->covariance + filter->speed_variance * seconds) * seconds;
  filter->covariance += filter->speed_variance * seconds;
  filter->speed_variance += change / 2;
  filter->size_variance +=
      square (params.growth) * seconds + square (params.travel_growth) * travel;
}

void
gst_cl_box_filter_correct (GstClBoxFilter *filter, const GstClBox *detected)
{
  GstClBox *box = &filter->box;
  const gdouble variance = filter->position_variance + square (params.position_noise);
  const gdouble gain = filter->position_variance / variance;
  const gdouble speed_gain = filter->covariance / variance;
  const gdouble size_gain =
      filter->size_variance / (filter->size_variance + square (params.side_noise));

  filter->speed_x += speed_gain * (detected->x - box->x);
  filter->speed_y += speed_gain * (detected->y - box->y);
  box->x += gain * (detected->x - box->x);
  box->y += gain * (detected->y - box->y);
  box->width += size_gain * (detected->width - box->width);
  box->height += size_gain * (detected->height - box->height);
  filter->speed_variance -= speed_gain * filter->covariance;
  filter->covariance *= 1 - gain;
  filter->position_variance *= 1 - gain;
  filter->size_variance *= 1 - size_gain;
}

static gdouble
search_variance (const GstClBoxFilter *filter)
{
  return MIN (filter->position_variance, square (params.max_uncertainty)) +
      square (params.position_noise);
}

gdouble
gst_cl_box_filter_reach (const GstClBoxFilter *filter)
{
  return params.gate * sqrt (search_variance (filter) * filter->box.width * filter->box.height);
}

/* The factor by which a side's error makes a detection less likely, before its power. */
static gdouble
side_misfit (const GstClBoxFilter *filter, gdouble side, gdouble detected)
{
  return 1 +
      square (log (detected / side)) /
      (params.degrees_of_freedom * (filter->size_variance + square (params.side_noise)));
}

gdouble
gst_cl_box_filter_cost (const GstClBoxFilter *filter, const GstClBox *detected)
{
  const GstClBox *box = &filter->box;
  const gdouble variance = search_variance (filter);
  const gdouble distance = (square (detected->x - box->x) + square (detected->y - box->y)) /
      (box->width * box->height * variance);

  if (!(distance <= square (params.gate)))
    return INFINITY;
  return distance + 2 * log (variance / square (params.position_noise)) +
      params.degrees_of_freedom *
      log (side_misfit (filter, box->width, detected->width) *
          side_misfit (filter, box->height, detected->height));
}
