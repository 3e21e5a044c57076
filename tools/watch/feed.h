/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's encoded frames, through all its reconnections. A thread keeps it connected, and queues
 * the frames. Their timestamps go on steadily, whatever the camera's clock does. */
#pragma once

#include "health.h"
#include "site.h"

typedef struct Feed Feed;

/* @camera and @ca_file must outlive it. It sets TROUBLE_SOURCE while the camera is down. */
Feed *feed_new (const SiteCamera *camera, const gchar *ca_file, Health *health);
void feed_free (Feed *feed);

/* For any thread. The first starts the thread. The second ends a wait before the next try. */
void feed_start (Feed *feed);
void feed_retry (Feed *feed);
void feed_stop (Feed *feed);

/* Waits for the next frame. One without a buffer says that the stream is broken there. @lag is the
 * length of what is still queued. Returns NULL once the feed has stopped, and all has been taken.
 */
GstSample *feed_pop (Feed *feed, GstClockTime *lag);

static inline gboolean
is_key_frame (GstSample *frame)
{
  return !GST_BUFFER_FLAG_IS_SET (gst_sample_get_buffer (frame), GST_BUFFER_FLAG_DELTA_UNIT);
}

static inline GstClockTime
time_of (GstSample *frame)
{
  return GST_BUFFER_PTS (gst_sample_get_buffer (frame));
}

static inline gsize
size_of (GstSample *frame)
{
  return gst_sample_get_buffer (frame) ? gst_buffer_get_size (gst_sample_get_buffer (frame)) : 0;
}

static inline GstClockTime
from_seconds (gdouble seconds)
{
  return (GstClockTime) (seconds * GST_SECOND);
}
