/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The seconds from frame to frame, as the timestamps tell them. */
#include "gstclframeclock.h"

static const struct {
  gdouble min_step; /* seconds; timestamps that move by less, such as frame numbers, tell no time */
  gdouble early; /* a share of the usual interval */
  gdouble memory; /* frames over which that is averaged */

  /* A timestamp that goes back by more than both is a new start, and not a frame out of order. */
  gdouble max_back_seconds, max_back_frames;
} params = {
  .min_step = 1e-4, .early = 0.125, .memory = 32, .max_back_seconds = 1, .max_back_frames = 4
};

static void
learn_interval (GstClFrameClock *clock, gdouble step)
{
  clock->new_seconds += step;
  clock->new_frames++;
  if (step < params.min_step || clock->new_seconds <= 0)
    return;

  const gdouble kept = params.memory / (params.memory + clock->new_frames);

  clock->seconds = kept * clock->seconds + clock->new_seconds;
  clock->frames = kept * clock->frames + clock->new_frames;
  clock->new_seconds = clock->new_frames = 0;
}

gdouble
gst_cl_frame_clock_advance (GstClFrameClock *clock, GstClockTime timestamp, gdouble nominal)
{
  const gboolean comparable = clock->has_timestamp && GST_CLOCK_TIME_IS_VALID (timestamp);
  const gdouble step =
      comparable ? (gdouble) (gint64) (timestamp - clock->timestamp) / GST_SECOND : 0;

  /* The nominal interval counts as one more frame. */
  const gdouble usual = (clock->seconds + nominal) / (clock->frames + 1);
  const gdouble max_back = MAX (params.max_back_seconds, params.max_back_frames * usual);
  const gboolean is_start = !clock->has_timestamp || step < -max_back;

  if (GST_CLOCK_TIME_IS_VALID (timestamp)) {
    clock->has_timestamp = TRUE;
    clock->timestamp = timestamp;
  }
  if (is_start)
    return usual;
  learn_interval (clock, step);
  clock->lag += step;
  if (step < MAX (params.early * usual, params.min_step)) {
    clock->lag -= usual;
    return usual;
  }

  const gdouble seconds = MAX (clock->lag, MIN (step, usual) / 4);

  /* Timestamps that stood still and then went on from there never make up for it. */
  clock->lag = MAX (clock->lag - seconds, -max_back);
  return seconds;
}
