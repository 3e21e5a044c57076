/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs frames that the program has through elements. */
#include "chain.h"

#include "launch.h"
#include "progress.h"
#include "refuse.h"

#define QUEUE "queue max-size-buffers=3 max-size-bytes=0 max-size-time=0"

/* Frames of more bytes do not wait in a queue, but are handed over. */
#define LARGE_BUFFER (6 << 20)
#define IDLE_QUERY \
  ((GstQueryType) GST_QUERY_MAKE_TYPE (1000, GST_QUERY_TYPE_DOWNSTREAM | GST_QUERY_TYPE_SERIALIZED))

struct Chain {
  GstElement *pipeline;
  GstPad *entry;
  ResultFunc on_result;
  gpointer data;
};

void
chain_free (Chain *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  g_free (self);
}

/* Goes through the messages, until an error, the end, or @patience without any. */
static gboolean
listen (Chain *self, GstClockTime patience, GError **error)
{
  for (;;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (self->pipeline),
        patience, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    g_autoptr (GError) warning = NULL;

    if (!message || GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
      return TRUE;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, error, NULL);
      return FALSE;
    }
    gst_message_parse_warning (message, &warning, NULL);
    progress_warn ("%s", warning->message);
  }
}

static GstPadProbeReturn
deliver (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const Chain *self = data;
  g_autoptr (GstBuffer) buffer = GST_PAD_PROBE_INFO_BUFFER (probe);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GError) error = NULL;
  GstVideoFrame frame;
  GstVideoInfo info;

  if (gst_video_info_from_caps (&info, caps) &&
      gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ)) {
    self->on_result (&frame, self->data, &error);
    gst_video_frame_unmap (&frame);
  } else {
    (void) REFUSE (&error, "A frame cannot be read from the OpenCL device");
  }
  if (error)
    gst_element_post_message (
        self->pipeline, gst_message_new_error (GST_OBJECT (pad), error, NULL));
  GST_PAD_PROBE_INFO_FLOW_RETURN (probe) = error ? GST_FLOW_ERROR : GST_FLOW_OK;
  return GST_PAD_PROBE_HANDLED;
}

/* A serialized query comes back when the queue's thread is done with all before it. */
static GstPadProbeReturn
await_idle (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  if (gst_buffer_get_size (GST_PAD_PROBE_INFO_BUFFER (probe)) > LARGE_BUFFER) {
    g_autoptr (GstQuery) query = gst_query_new_custom (IDLE_QUERY, NULL);

    gst_pad_query (pad, query);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
answer_idle (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  return GST_QUERY_TYPE (GST_PAD_PROBE_INFO_QUERY (probe)) == IDLE_QUERY ? GST_PAD_PROBE_HANDLED
                                                                         : GST_PAD_PROBE_OK;
}

static GstElement *
prepare_queue (GstElement *pipeline, const gchar *name)
{
  GstElement *queue = launch_find (pipeline, name);

  gst_pad_add_probe (queue->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, await_idle, NULL, NULL);
  gst_pad_add_probe (queue->srcpads->data,
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer_idle, NULL, NULL);
  return queue;
}

Chain *
chain_new (GstElement *elements, ResultFunc on_result, gpointer data, GError **error)
{
  g_autoptr (GstElement) owned = gst_object_ref_sink (elements);
  GstElement *pipeline =
      launch_pipeline (QUEUE " name=entry " QUEUE " name=results "
                             "! fakesink name=exit sync=false async=false enable-last-sample=false",
          error);

  if (!pipeline)
    return NULL;

  g_autoptr (Chain) self = g_new (Chain, 1);

  *self = (Chain){ pipeline, launch_find_sink (pipeline, "entry"), on_result, data };
  gst_pad_add_probe (
      launch_find_sink (pipeline, "exit"), GST_PAD_PROBE_TYPE_BUFFER, deliver, self, NULL);
  gst_bin_add (GST_BIN (pipeline), owned);
  gst_element_link_many (
      prepare_queue (pipeline, "entry"), owned, prepare_queue (pipeline, "results"), NULL);
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    return g_steal_pointer (&self);
  if (listen (self, 0, error))
    (void) REFUSE (error, "The elements cannot be started");
  return NULL;
}

void
chain_begin (Chain *self, GstCaps *caps)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_send_event (self->entry, gst_event_new_stream_start ("frames"));
  gst_pad_send_event (self->entry, gst_event_new_caps (caps));
  gst_pad_send_event (self->entry, gst_event_new_segment (&segment));
}

gboolean
chain_push (Chain *self, GstBuffer *frame, GError **error)
{
  const GstFlowReturn flow = gst_pad_chain (self->entry, frame);

  return listen (self, 0, error) &&
      (flow == GST_FLOW_OK ||
          REFUSE (error, "The elements take no frame: %s", gst_flow_get_name (flow)));
}

gboolean
chain_finish (Chain *self, GError **error)
{
  const gboolean is_running = gst_pad_send_event (self->entry, gst_event_new_eos ());

  return listen (self, is_running ? GST_CLOCK_TIME_NONE : 0, error) &&
      (is_running || REFUSE (error, "The elements have stopped"));
}
