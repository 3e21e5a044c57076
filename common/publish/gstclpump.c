/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small pipeline that works in the thread that feeds it. */
#include "gstclpump.h"

#define END_TIMEOUT (30 * GST_SECOND)

struct GstClPump {
  GstElement *pipeline;
  GstPad *sink;
  GstCaps *caps;
};

GstClPump *
gst_cl_pump_new (const gchar *line, GError **error)
{
  GstElement *pipeline = gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (!pipeline)
    return NULL;

  const GstClPump pump = { gst_object_ref_sink (pipeline),
    gst_bin_find_unlinked_pad (GST_BIN (pipeline), GST_PAD_SINK) };

  return g_memdup2 (&pump, sizeof pump);
}

void
gst_cl_pump_free (GstClPump *pump)
{
  gst_element_set_state (pump->pipeline, GST_STATE_NULL);
  gst_clear_caps (&pump->caps);
  gst_object_unref (pump->sink);
  gst_object_unref (pump->pipeline);
  g_free (pump);
}

GstElement *
gst_cl_pump_find (GstClPump *pump, const gchar *name)
{
  g_autoptr (GstElement) element =
      name ? gst_bin_get_by_name (GST_BIN (pump->pipeline), name) : NULL;

  return name ? element : pump->pipeline;
}

/* This also empties the bus. */
static gboolean
check (GstClPump *pump, gboolean succeeded, GstClockTime wait, GError **error)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pump->pipeline), wait, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);

  if (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, error, NULL);
  else if (!succeeded && !message)
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "The video has a format that cannot be used");
  else
    return TRUE;
  return FALSE;
}

gboolean
gst_cl_pump_start (GstClPump *pump, GError **error)
{
  return check (pump,
      gst_element_set_state (pump->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE, 0,
      error);
}

gboolean
gst_cl_pump_push (GstClPump *pump, GstCaps *caps, GstBuffer *buffer, GError **error)
{
  const gboolean is_first = !pump->caps;
  gboolean accepted = TRUE;
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  if (is_first)
    gst_pad_send_event (pump->sink, gst_event_new_stream_start ("pump"));
  if (is_first || !gst_caps_is_equal (pump->caps, caps))
    accepted = gst_pad_send_event (pump->sink, gst_event_new_caps (caps));
  gst_caps_replace (&pump->caps, caps);
  if (is_first)
    gst_pad_send_event (pump->sink, gst_event_new_segment (&segment));
  if (!accepted)
    gst_buffer_unref (buffer);
  return check (pump, accepted && gst_pad_chain (pump->sink, buffer) == GST_FLOW_OK, 0, error);
}

gboolean
gst_cl_pump_finish (GstClPump *pump, GError **error)
{
  gst_pad_send_event (pump->sink, gst_event_new_eos ());
  return check (pump, FALSE, END_TIMEOUT, error);
}

void
gst_cl_pump_flush (GstClPump *pump)
{
  gst_pad_send_event (pump->sink, gst_event_new_flush_start ());
  gst_pad_send_event (pump->sink, gst_event_new_flush_stop (FALSE));
  gst_clear_caps (&pump->caps);
}
