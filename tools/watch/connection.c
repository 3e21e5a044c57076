/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One connection to a camera, or one reading of its file. */
#include "connection.h"

#include "launch.h"

#include <gst/rtsp/gstrtspmessage.h>

/* A camera may rightly refuse the first, if its nonce has grown old. */
#define MAX_LOGINS 2
#define REFUSED "It refuses the user or the password"

/* Seconds. Data counts, and not frames: a parser passes nothing before the first key frame. */
#define ANSWER_TIMEOUT 10
#define SILENCE 5
#define FRAME_TIMEOUT 120

/* Frames keep the camera's timestamps: adjusting them to their arrival would shuffle B-frames. */
#define RTSP_LINE "rtspsrc name=source protocols=tcp latency=200 buffer-mode=none"
#define HTTP_LINE "souphttpsrc name=source is-live=true retries=0 ! parsebin name=streams"
#define FILE_LINE "filesrc name=source ! parsebin name=streams"

#define H264 "h264parse ! video/x-h264,stream-format=avc,alignment=au ! "
#define H265 "h265parse ! video/x-h265,stream-format=hvc1,alignment=au ! "

/* By RTP's name of the encoding, or else by the name of the caps. */
static const gchar *const unpackers[][2] = {
  { "H264", "rtph264depay ! " H264 },
  { "H265", "rtph265depay ! " H265 },
  { "JPEG", "rtpjpegdepay ! " },
  { "MP4V-ES", "rtpmp4vdepay ! mpeg4videoparse ! " },
  { "video/x-h264", H264 },
  { "video/x-h265", H265 },
  { "image/jpeg", "jpegparse ! " },
};

struct Connection {
  const SiteCamera *camera;
  ConnectionFunc func;
  gpointer data;
  GstElement *pipeline;
  gint has_selected, has_stream; /* atomic */
  GstRTSPMethod last_method; /* of rtspsrc's requests */
  guint n_repeats;

  GMutex lock; /* for all below */
  GCond changed;
  GError *error;
  gint64 last_data, last_frame; /* the first is 0 until there is any */
};

/* The first reason is the cause of the others, but a refused password must never be missed. */
static void
fail (Connection *self, ConnectionError code, const gchar *reason)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (code == CONNECTION_ERROR_PASSWORD)
    g_clear_error (&self->error);
  if (!self->error)
    self->error = g_error_new_literal (CONNECTION_ERROR, code, reason);
  g_cond_signal (&self->changed);
}

/* The message's debug text can hold the address, so it is not used. */
static void
explain (Connection *self, GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  const GstStructure *details = NULL;
  guint status = 0;

  gst_message_parse_error (message, &error, NULL);
  gst_message_parse_error_details (message, &details);
  if (details && !gst_structure_get_uint (details, "rtsp-status-code", &status))
    gst_structure_get_uint (details, "http-status-code", &status);

  const gint code = self->camera->url && error->domain == GST_RESOURCE_ERROR ? error->code : 0;
  g_autofree gchar *answer = g_strdup_printf ("It answers with the status %u", status);

  if (status == 401 || status == 403 || code == GST_RESOURCE_ERROR_NOT_AUTHORIZED)
    fail (self, CONNECTION_ERROR_PASSWORD, REFUSED);
  else if (status == 404)
    fail (self, CONNECTION_ERROR_FAILED, "It has no stream at this path");
  else if (status >= 300)
    fail (self, CONNECTION_ERROR_FAILED, answer);
  else if (code == GST_RESOURCE_ERROR_OPEN_READ_WRITE)
    fail (self, CONNECTION_ERROR_FAILED,
        g_str_equal (self->camera->url->scheme, "rtsps")
            ? "It cannot be reached, or its certificate is not trusted"
            : "It cannot be reached");
  else
    fail (self, CONNECTION_ERROR_FAILED, error->message);
}

static GstBusSyncReply
on_message (GstBus *bus, GstMessage *message, gpointer self)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    explain (self, message);
  else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    fail (self, CONNECTION_ERROR_ENDED, "The stream has ended");
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static void
note_arrival (Connection *self, gboolean is_frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->last_data = g_get_monotonic_time ();
  self->last_frame = is_frame ? self->last_data : self->last_frame;
}

static GstPadProbeReturn
on_data (GstPad *pad, GstPadProbeInfo *probe, gpointer self)
{
  note_arrival (self, FALSE);
  return GST_PAD_PROBE_OK;
}

static void
on_frame (GstElement *sink, GstBuffer *frame, GstPad *pad, Connection *self)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  note_arrival (self, TRUE);
  if (caps)
    self->func (frame, caps, self->data);
}

static gboolean
select_first_video (GstElement *source, guint number, GstCaps *caps, Connection *self)
{
  return g_strcmp0 (
             gst_structure_get_string (gst_caps_get_structure (caps, 0), "media"), "video") == 0 &&
      g_atomic_int_compare_and_exchange (&self->has_selected, FALSE, TRUE);
}

/* rtspsrc repeats a refused login eight times, which is enough to lock an account. */
static gboolean
allow_request (GstElement *source, GstRTSPMessage *request, Connection *self)
{
  const GstRTSPMethod method = request->type_data.request.method;

  self->n_repeats = method == self->last_method ? self->n_repeats + 1 : 0;
  self->last_method = method;
  if (self->n_repeats <= MAX_LOGINS || g_atomic_int_get (&self->has_stream))
    return TRUE;
  fail (self, CONNECTION_ERROR_PASSWORD, REFUSED);
  return FALSE;
}

static const gchar *
find_unpacker (const gchar *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (unpackers); i++) {
    if (g_ascii_strcasecmp (unpackers[i][0], name) == 0)
      return unpackers[i][1];
  }
  return strchr (name, '/') ? "" : NULL;
}

static void
unpack (Connection *self, GstPad *pad, const gchar *name)
{
  const gchar *unpacker = find_unpacker (name);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *line = g_strdup_printf (
      "%sfakesink name=sink signal-handoffs=true enable-last-sample=false async=false sync=%d",
      unpacker ? unpacker : "", self->camera->file != NULL);
  GstElement *bin = unpacker ? launch_bin (line, &error) : NULL;

  if (!bin) {
    g_autofree gchar *reason =
        g_strdup_printf ("It sends %.40s. Set it to H.264, H.265, MPEG-4 or JPEG", name);

    fail (self, CONNECTION_ERROR_FAILED, error ? error->message : reason);
    return;
  }
  g_signal_connect (launch_find (bin, "sink"), "handoff", G_CALLBACK (on_frame), self);
  gst_bin_add (GST_BIN (self->pipeline), bin);
  gst_element_sync_state_with_parent (bin);
  gst_pad_add_probe (
      pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, on_data, self, NULL);
  gst_pad_link_full (pad, bin->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
}

static void
on_stream (GstElement *element, GstPad *pad, Connection *self)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) caps = current ? gst_caps_ref (current) : gst_pad_query_caps (pad, NULL);
  const GstStructure *format =
      gst_caps_get_size (caps) > 0 ? gst_caps_get_structure (caps, 0) : NULL;
  const gchar *encoding = format ? gst_structure_get_string (format, "encoding-name") : NULL;
  const gchar *name = format ? gst_structure_get_name (format) : "";

  if ((encoding || g_str_has_prefix (name, "video/") || g_str_has_prefix (name, "image/")) &&
      g_atomic_int_compare_and_exchange (&self->has_stream, FALSE, TRUE))
    unpack (self, pad, encoding ? encoding : name);
}

static gboolean
build (Connection *self, const gchar *ca_file, GError **error)
{
  const GstClUrl *url = self->camera->url;
  const gboolean is_rtsp = url && g_str_has_prefix (url->scheme, "rtsp");
  GstElement *top = launch_pipeline (is_rtsp ? RTSP_LINE : (url ? HTTP_LINE : FILE_LINE), error);

  if (!top)
    return FALSE;
  self->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  gst_bin_add (GST_BIN (self->pipeline), top);
  gst_object_unref (top);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (self->pipeline), on_message, self, NULL);

  GstElement *source = launch_find (self->pipeline, "source");
  g_autoptr (GTlsDatabase) trusted =
      url && ca_file ? g_tls_file_database_new (ca_file, NULL) : NULL;

  g_object_set (source, "location", url ? url->location : self->camera->file, NULL);
  if (url && url->user)
    g_object_set (
        source, "user-id", url->user, "user-pw", url->password ? url->password : "", NULL);
  if (trusted)
    g_object_set (source, "tls-database", trusted, NULL);
  if (is_rtsp)
    g_object_connect (source, "signal::select-stream", select_first_video, self,
        "signal::before-send", allow_request, self, NULL);
  g_signal_connect (
      is_rtsp ? source : launch_find (top, "streams"), "pad-added", G_CALLBACK (on_stream), self);
  return TRUE;
}

static void
on_cancel (GCancellable *cancel, Connection *self)
{
  fail (self, CONNECTION_ERROR_ENDED, "It was stopped");
}

/* Returns why the camera counts as lost, or NULL after a failure. */
static const gchar *
watch_silence (Connection *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const gint64 start = self->last_frame = g_get_monotonic_time ();

  while (!self->error) {
    const gint64 now = g_get_monotonic_time ();

    if (!self->last_data && now - start > ANSWER_TIMEOUT * G_TIME_SPAN_SECOND)
      return "No video has come in " G_STRINGIFY (ANSWER_TIMEOUT) " seconds";
    if (self->last_data && now - self->last_data > SILENCE * G_TIME_SPAN_SECOND)
      return "No video for " G_STRINGIFY (SILENCE) " seconds";
    if (now - self->last_frame > FRAME_TIMEOUT * G_TIME_SPAN_SECOND)
      return "It sends data, but no whole frames";
    g_cond_wait_until (&self->changed, &self->lock, now + G_TIME_SPAN_SECOND);
  }
  return NULL;
}

void
connection_run (const SiteCamera *camera, const gchar *ca_file, ConnectionFunc func, gpointer data,
    GCancellable *cancel, GError **error)
{
  Connection self = { camera, func, data };

  if (!build (&self, ca_file, error))
    return;
  g_mutex_init (&self.lock);
  g_cond_init (&self.changed);

  const gulong handler = g_cancellable_connect (cancel, G_CALLBACK (on_cancel), &self, NULL);

  gst_element_set_state (self.pipeline, GST_STATE_PLAYING);

  const gchar *silence = watch_silence (&self);

  if (silence)
    fail (&self, CONNECTION_ERROR_FAILED, silence);
  g_cancellable_disconnect (cancel, handler);
  gst_element_set_state (self.pipeline, GST_STATE_NULL);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (self.pipeline), NULL, NULL, NULL);
  gst_object_unref (self.pipeline);
  g_propagate_error (g_cancellable_is_cancelled (cancel) ? NULL : error, self.error);
  g_mutex_clear (&self.lock);
  g_cond_clear (&self.changed);
}
