/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The speed of one object over the ground, from a robust line through its recent positions.
 *
 * The line is fitted to the shortest stretch of time that gives a precise slope. So the speed from
 * exact boxes follows a turn, and that from jumpy boxes is averaged for longer. */
#include "gstclspeed.h"

#include "gstclgroundplane.h"

#include <math.h>

#define KMH_PER_METRE_A_SECOND 3.6

static const struct {
  gdouble min_spacing; /* seconds between samples, so that the ring holds the longest window */
  gdouble shortest_window, longest_window; /* seconds; each is twice the last */
  gdouble max_age; /* seconds from the last sample */
  guint min_samples;

  /* Standard errors, as a share of the speed: for a window to be long enough, and for a speed to be
   * given at all. An error of @small_error km/h is accepted at any speed. */
  gdouble good_error, max_error, small_error;

  gdouble pixel_noise; /* the least error of a position, in pixels */
  gdouble outlier; /* at this multiple of the mean residual, a position counts half */
  guint rounds; /* of reweighting */
} params = { .min_spacing = 0.03,
  .shortest_window = 0.6,
  .longest_window = 2.4,
  .max_age = 1,
  .min_samples = 5,
  .good_error = 0.03,
  .max_error = 0.1,
  .small_error = 0.7,
  .pixel_noise = 0.3,
  .outlier = 1.5,
  .rounds = 3 };

typedef struct {
  gdouble speed, error; /* km/h */
} Estimate;

/* Iteratively reweighted least squares, on the newest @count samples. A position is uncertain by
 * at least @noise metres. */
static Estimate
fit (const GstClSpeed *self, guint count, gdouble noise)
{
  gdouble times[GST_CL_SPEED_SAMPLES], weights[GST_CL_SPEED_SAMPLES];
  GstClPosition positions[GST_CL_SPEED_SAMPLES];
  Estimate estimate = { 0 };

  for (guint i = 0; i < count; i++) {
    times[i] = self->samples[(self->count - 1 - i) % GST_CL_SPEED_SAMPLES].time;
    positions[i] = self->samples[(self->count - 1 - i) % GST_CL_SPEED_SAMPLES].metres;
    weights[i] = 1;
  }
  for (guint round = 0; round < params.rounds; round++) {
    gdouble total = 0, time = 0, x = 0, y = 0, tt = 0, tx = 0, ty = 0, residual = 0, along = 0;
    gdouble squares[GST_CL_SPEED_SAMPLES];

    for (guint i = 0; i < count; i++) {
      total += weights[i];
      time += weights[i] * times[i];
      x += weights[i] * positions[i].x;
      y += weights[i] * positions[i].y;
    }
    time /= total, x /= total, y /= total;
    for (guint i = 0; i < count; i++) {
      tt += weights[i] * (times[i] - time) * (times[i] - time);
      tx += weights[i] * (times[i] - time) * (positions[i].x - x);
      ty += weights[i] * (times[i] - time) * (positions[i].y - y);
    }
    for (guint i = 0; i < count; i++) {
      const gdouble dx = positions[i].x - x - (times[i] - time) * tx / tt;
      const gdouble dy = positions[i].y - y - (times[i] - time) * ty / tt;

      squares[i] = dx * dx + dy * dy;
      along += weights[i] * squares[i];
      residual += sqrt (squares[i]) / count;
    }
    estimate = (Estimate){ KMH_PER_METRE_A_SECOND * hypot (tx, ty) / tt,
      KMH_PER_METRE_A_SECOND * sqrt ((along / (count - 2) + noise * noise) / tt) };
    for (guint i = 0; i < count; i++)
      weights[i] = 1 /
          (1 +
              pow (squares[i] /
                      (params.outlier * params.outlier * residual * residual + noise * noise),
                  2));
  }
  return estimate;
}

static gdouble
age_of (const GstClSpeed *self, guint back, gdouble time)
{
  return time - self->samples[(self->count - 1 - back) % GST_CL_SPEED_SAMPLES].time;
}

static gdouble
estimate_speed (const GstClSpeed *self, gdouble time, gdouble noise)
{
  const guint available = (guint) MIN (self->count, GST_CL_SPEED_SAMPLES);
  Estimate estimate = { NAN, INFINITY };
  guint count = 0;

  for (gdouble window = params.shortest_window; window <= params.longest_window &&
       count < available && !(estimate.error <= params.good_error * estimate.speed);
       window *= 2) {
    while (count < available && age_of (self, count, time) <= window + 1e-6)
      count++;
    if (count >= params.min_samples)
      estimate = fit (self, count, noise);
  }
  return estimate.error <= MAX (params.max_error * estimate.speed, params.small_error)
      ? estimate.speed
      : NAN;
}

void
gst_cl_speed_add (GstClSpeed *self, const GstClMatrix *ground, GstClPosition pixel, gdouble time)
{
  GstClPosition metres, beside;

  if ((self->count > 0 && age_of (self, 0, time) < params.min_spacing) ||
      !gst_cl_ground_plane_locate (ground, pixel, &metres) ||
      !gst_cl_ground_plane_locate (ground,
          (GstClPosition){ pixel.x + params.pixel_noise, pixel.y + params.pixel_noise }, &beside))
    return;
  self->samples[self->count % GST_CL_SPEED_SAMPLES].time = time;
  self->samples[self->count++ % GST_CL_SPEED_SAMPLES].metres = metres;
  self->speed = estimate_speed (self, time, hypot (beside.x - metres.x, beside.y - metres.y));
}

gdouble
gst_cl_speed_get (const GstClSpeed *self, gdouble time)
{
  return self->count > 0 && age_of (self, 0, time) <= params.max_age ? round (10 * self->speed) / 10
                                                                     : NAN;
}
