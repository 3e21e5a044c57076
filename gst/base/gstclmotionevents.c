/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bus messages about motion, and when motion counts as started or stopped. */
#include "gstclmotionevents.h"

#include <math.h>

/* Longer than any gap, and short enough that jumps in the timestamps do not overflow the times. */
#define LONGEST_STEP ((GST_CL_MAX_MOTION_GAP + 1) * GST_SECOND)

/* The share of min-duration for which motion may pause, and still count as lasting. */
#define MAX_PAUSE 0.25

static GstClockTime
frame_duration (const GstVideoInfo *info)
{
  return info->fps_n > 0 ? gst_util_uint64_scale_int (GST_SECOND, info->fps_d, info->fps_n)
                         : GST_SECOND / GST_CL_ASSUMED_FRAME_RATE;
}

void
gst_cl_motion_events_advance (GstClMotionEvents *events, GstClFilter *filter, GstBuffer *buffer)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (filter)->segment;
  const GstClockTime before = events->timestamp, now = GST_BUFFER_PTS (buffer);
  const gboolean timed = GST_CLOCK_TIME_IS_VALID (before) && GST_CLOCK_TIME_IS_VALID (now);

  /* Times rise even where timestamps repeat, run backwards or are missing. */
  events->time += timed && now > before ? MIN (now - before, LONGEST_STEP)
                                        : MAX (frame_duration (&filter->in_info), 1);
  events->timestamp = now;
  events->stream_time = events->running_time = GST_CLOCK_TIME_NONE;
  if (segment->format == GST_FORMAT_TIME) {
    events->stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, now);
    events->running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, now);
  }
}

void
gst_cl_motion_events_post (GstClMotionEvents *events, GstClFilter *filter, const gchar *name)
{
  GstStructure *fields = gst_structure_new (name, "timestamp", G_TYPE_UINT64, events->timestamp,
      "stream-time", G_TYPE_UINT64, events->stream_time, "running-time", G_TYPE_UINT64,
      events->running_time, NULL);

  gst_element_post_message (
      GST_ELEMENT (filter), gst_message_new_element (GST_OBJECT (filter), fields));
}

static gboolean
has_passed (const GstClMotionEvents *events, guint64 since, gdouble seconds)
{
  return events->time - since >= (guint64) llround (seconds * GST_SECOND);
}

static gboolean
has_been_still (const GstClMotionEvents *events, gdouble seconds)
{
  return events->motion_time != events->time && has_passed (events, events->motion_time, seconds);
}

gboolean
gst_cl_motion_events_awaits_update (const GstClMotionEvents *events)
{
  return !events->moving || has_been_still (events, events->gap);
}

void
gst_cl_motion_events_update (GstClMotionEvents *events, GstClFilter *filter, guint64 motion_time)
{
  events->motion_time = MAX (events->motion_time, motion_time);
  if (!events->moving && motion_time == events->time) {
    events->onset = events->onset ? events->onset : motion_time;
    events->moving = has_passed (events, events->onset, events->min_duration);
    if (events->moving)
      gst_cl_motion_events_post (events, filter, "cl-motion-start");
  } else if (has_been_still (
                 events, events->moving ? events->gap : MAX_PAUSE * events->min_duration)) {
    gst_cl_motion_events_finish (events, filter);
  }
}

void
gst_cl_motion_events_finish (GstClMotionEvents *events, GstClFilter *filter)
{
  if (events->moving)
    gst_cl_motion_events_post (events, filter, "cl-motion-stop");
  events->moving = FALSE;
  events->onset = 0;
}
