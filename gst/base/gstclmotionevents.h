/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bus messages about motion, and when motion counts as started or stopped. */
#pragma once

#include "gstclfilter.h"

#define GST_CL_MAX_MOTION_GAP 1000000 /* seconds */

/* Starts as { 0 }. Its own times are in nanoseconds, rise with each frame, and are never 0. */
typedef struct {
  gdouble gap, min_duration; /* settings, in seconds */
  guint64 time; /* of the current frame */

  /*< private >*/
  GstClockTime timestamp, stream_time, running_time;
  guint64 motion_time;
  guint64 onset; /* of motion that has not yet lasted, or 0 */
  gboolean moving;
} GstClMotionEvents;

/* Makes @buffer the current frame, whose times the messages carry. */
void gst_cl_motion_events_advance (
    GstClMotionEvents *events, GstClFilter *filter, GstBuffer *buffer);

void gst_cl_motion_events_post (GstClMotionEvents *events, GstClFilter *filter, const gchar *name);

/* FALSE while motion was seen less than the gap ago: no update could then cause a message. */
gboolean gst_cl_motion_events_awaits_update (const GstClMotionEvents *events);

/* Takes the time of the latest frame with motion, or 0 if there was none, and posts what is due. */
void gst_cl_motion_events_update (
    GstClMotionEvents *events, GstClFilter *filter, guint64 motion_time);

/* Stops any motion now. */
void gst_cl_motion_events_finish (GstClMotionEvents *events, GstClFilter *filter);
