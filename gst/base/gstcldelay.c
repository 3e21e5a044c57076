/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames that an element holds back so as to look ahead. */
#include "gstcldelay.h"

#include "gstclcropmeta.h"
#include "gstclimport.h"

/* Any thread may ask, so this reads the property and the pad, not their copies. */
static GstClockTime
get_latency (GstPad *sink)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (sink);
  gint lookahead, frames = 0, seconds = 1;

  g_object_get (GST_PAD_PARENT (sink), "lookahead", &lookahead, NULL);
  if (caps)
    gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds);
  if (frames == 0) {
    frames = GST_CL_ASSUMED_FRAME_RATE;
    seconds = 1;
  }
  return gst_util_uint64_scale_int_ceil (lookahead * GST_SECOND, seconds, frames);
}

void
gst_cl_delay_add_latency (GstPad *sink, GstQuery *query)
{
  const GstClockTime latency = get_latency (sink);
  GstClockTime least, most;
  gboolean live;

  gst_query_parse_latency (query, &live, &least, &most);
  gst_query_set_latency (
      query, live, least + latency, GST_CLOCK_TIME_IS_VALID (most) ? most + latency : most);
}

void
gst_cl_delay_announce (GstClDelay *delay, GstPad *sink)
{
  GstElement *element = GST_PAD_PARENT (sink);
  const GstClockTime latency = delay->lookahead > 0 ? get_latency (sink) : 0;

  if (latency != delay->announced_latency)
    gst_element_post_message (element, gst_message_new_latency (GST_OBJECT (element)));
  delay->announced_latency = latency;
}

/* The original may be one of the few in a camera's or decoder's pool, which no allocation query can
 * enlarge through a tee, or after the lookahead has grown. */
void
gst_cl_delay_hold (GstClDelay *delay, GstClQueue *queue, GstBuffer *buffer, const GstClFrame *frame)
{
  GstClFrame target;
  GstBuffer *copy = gst_cl_frame_copy (&target, queue, frame);

  gst_cl_buffer_copy_visible_metadata (copy, buffer);
  g_queue_push_tail (&delay->frames, copy);
}

void
gst_cl_delay_drop (GstClDelay *delay)
{
  g_queue_clear_full (&delay->frames, (GDestroyNotify) gst_buffer_unref);
}

gboolean
gst_cl_delay_must_drain (GstPad *sink, GstEvent *event)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS: {
      g_autoptr (GstCaps) current = gst_pad_get_current_caps (sink);
      GstCaps *caps;

      gst_event_parse_caps (event, &caps);
      return !current || !gst_caps_is_equal (current, caps);
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_EOS:
      return TRUE;
    default:
      return FALSE;
  }
}
