/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The seconds from frame to frame, as the timestamps tell them.
 *
 * A network source stamps frames when they arrive: in bursts, or out of order. A frame whose
 * timestamp comes far too early is given the usual interval, and later frames make up for it. So
 * each interval is above 0, and their sum follows the timestamps. */
#pragma once

#include <gst/gst.h>

/* It starts as { 0 }. */
typedef struct {
  gboolean has_timestamp;
  GstClockTime timestamp; /* of the last frame */
  gdouble lag; /* seconds by which the intervals so far fall short of the timestamps */

  /* Their ratios are the usual interval, and that since the timestamps last moved on. */
  gdouble seconds, frames, new_seconds, new_frames;
} GstClFrameClock;

/* Goes on to the next frame. Where timestamps tell no time, @nominal seconds pass. */
gdouble gst_cl_frame_clock_advance (
    GstClFrameClock *clock, GstClockTime timestamp, gdouble nominal);
