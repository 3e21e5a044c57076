/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipeline that does a job. */
#include "pipeline.h"

#include "decoded.h"
#include "launch.h"
#include "streams.h"
#include "vision.h"

#include <gst/base/base.h>
#include <gst/video/video.h>
#include <unistd.h>

#define TYPE_BYTES (1 << 20)
#define TICKS_PER_SECOND 90000U

/* A terminal's line is written again after so long; in a log, a new one for each tenth. */
#define PROGRESS_PERIOD (GST_SECOND / 4)
#define ERASE_LINE "\033[K"

#define RAW_QUEUE "queue max-size-buffers=3 max-size-bytes=0 max-size-time=0"

/* Constant quality, which no bit rate caps. Without B-frames, any frame times pass unchanged. */
#define ENCODER \
  "x264enc speed-preset=veryfast pass=qual quantizer=20 bitrate=2048000 vbv-buf-capacity=0 " \
  "bframes=0"

/* The media type of the file's content. */
static const gchar *
find_type (const gchar *path, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, error);

  if (!file)
    return NULL;

  const gsize size = MIN (g_mapped_file_get_length (file), TYPE_BYTES);
  g_autoptr (GstCaps) caps = size > 0
      ? gst_type_find_helper_for_data (
            NULL, (guint8 *) g_mapped_file_get_contents (file), size, NULL)
      : NULL;

  return g_intern_string (caps ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "");
}

static gchar *
describe (const Job *job, const gchar *type)
{
  GString *line = g_string_new ("filesrc name=input ! ");

  if (!job->format->is_photo)
    g_string_append (line, "parsebin name=parser queue name=picture ! decodebin");
  else if (g_str_equal (type, "image/jpeg"))
    g_string_append (line, "jpegparse ! jpegdec idct-method=islow max-errors=0");
  else
    g_string_append (line, "decodebin");
  g_string_append (line,
      " ! videoconvert name=decoded ! capsfilter name=format ! videoflip video-direction=auto"
      " ! " RAW_QUEUE " name=upright ");
  if (job->format->is_photo)
    g_string_append (line, "videoconvert name=covered");
  else
    g_string_append (line, RAW_QUEUE " name=covered ! " ENCODER " ! " MUXER_QUEUE);
  g_string_append_printf (line, " ! %s name=writer ! filesink name=output", job->format->writer);
  return g_string_free (line, FALSE);
}

/* Chooses what depends on the size of the picture. */
static GstPadProbeReturn
adapt (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstElement *pipeline = GST_ELEMENT_PARENT (GST_PAD_PARENT (pad));
  GstVideoInfo info;
  GstCaps *caps;

  if (GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (probe)) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (GST_PAD_PROBE_INFO_EVENT (probe), &caps);
  if (!gst_video_info_from_caps (&info, caps))
    return GST_PAD_PROBE_OK;

  /* H.264 with halved chroma, which every player takes, has even sides. */
  gst_util_set_object_arg (G_OBJECT (launch_find (pipeline, "format")), "caps",
      (info.width | info.height) % 2 ? "video/x-raw,format=Y444" : "video/x-raw,format=I420");
  return GST_PAD_PROBE_OK;
}

/* A phone's JPEG may have a depth map or a preview after the photo. */
static GstPadProbeReturn
end_after_one (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  const gboolean is_first = !g_object_get_data (G_OBJECT (pad), "had-photo");

  g_object_set_data (G_OBJECT (pad), "had-photo", pad);
  return is_first ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

static void
set_up (GstElement *pipeline, const Job *job, const gchar *output, GstElement *vision)
{
  GstPad *written = launch_find_sink (pipeline, "writer");

  g_object_set (launch_find (pipeline, "input"), "location", job->input, NULL);
  g_object_set (launch_find (pipeline, "output"), "location", output, NULL);
  gst_bin_add (GST_BIN (pipeline), vision);
  gst_element_link_many (
      launch_find (pipeline, "upright"), vision, launch_find (pipeline, "covered"), NULL);

  /* By default times would be rounded to the stated frame rate. */
  if (g_object_class_find_property (G_OBJECT_GET_CLASS (written), "trak-timescale"))
    g_object_set (written, "trak-timescale", TICKS_PER_SECOND, NULL);
  decoded_correct_at (launch_find_sink (pipeline, "decoded"));
  streams_strip_at (vision->srcpads->data);
  if (job->format->is_photo)
    gst_pad_add_probe (launch_find_sink (pipeline, "decoded"), GST_PAD_PROBE_TYPE_BUFFER,
        end_after_one, NULL, NULL);
  else
    gst_pad_add_probe (launch_find_sink (pipeline, "decoded"), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
        adapt, NULL, NULL);
}

/* @shown is the last percentage that was, or -1. */
static void
show_progress (GstElement *pipeline, Review *review, gint *shown)
{
  gdouble seconds;
  gint64 duration = 0;
  const guint frames = review_get_progress (review, &seconds);

  gst_element_query_duration (launch_find (pipeline, "decoded"), GST_FORMAT_TIME, &duration);

  const gint percent = duration > 0 ? (gint) MIN (100 * seconds * GST_SECOND / duration, 99) : 0;

  if (frames == 0)
    return;
  if (isatty (STDERR_FILENO))
    g_printerr ("%3d%%, %u frames\r", percent, frames);
  else if (*shown < 0 || percent / 10 > *shown / 10)
    g_printerr ("%3d%%, %u frames\n", percent, frames);
  *shown = percent;
}

/* Names the file that a failure of one of GStreamer's own elements is about. */
static void
explain (GstElement *pipeline, const Job *job, GstMessage *message, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree gchar *details = NULL;
  const gchar *type = G_OBJECT_TYPE_NAME (GST_MESSAGE_SRC (message));

  gst_message_parse_error (message, &cause, &details);
  GST_ERROR_OBJECT (GST_MESSAGE_SRC (message), "%s", GST_STR_NULL (details));
  if (g_str_has_prefix (type, "GstCl"))
    g_propagate_error (error, g_steal_pointer (&cause));
  else if (GST_MESSAGE_SRC (message) == GST_OBJECT (launch_find (pipeline, "output")))
    (void) REFUSE (error, "Cannot write %s: %s", job->output,
        details && strrchr (details, '\n') ? strrchr (details, '\n') + 1 : cause->message);
  else
    (void) REFUSE (error, "%s: %s", job->input, cause->message);
}

static gboolean
play (GstElement *pipeline, const Job *job, Review *review, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  gint shown = -1;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (;;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        bus, PROGRESS_PERIOD, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    g_autoptr (GError) warning = NULL;

    if (!job->quiet && !job->format->is_photo)
      show_progress (pipeline, review, &shown);
    if (!message)
      continue;
    if (shown >= 0 && isatty (STDERR_FILENO))
      g_printerr (ERASE_LINE);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING) {
      gst_message_parse_warning (message, &warning, NULL);
      g_printerr ("Warning: %s\n", warning->message);
    } else {
      if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
        explain (pipeline, job, message, error);
      return GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS;
    }
  }
}

static gboolean
check_whole (const Job *job, Streams *streams, Review *review, GError **error)
{
  gdouble seconds;
  const guint frames = review_get_progress (review, &seconds);

  if (frames == 0)
    return REFUSE (error, "%s: No picture could be decoded", job->input);
  if (!streams || streams_check (streams, frames, error))
    return TRUE;
  g_prefix_error (error, "%s: ", job->input);
  return FALSE;
}

gboolean
pipeline_run (
    const Job *job, const gchar *output, const gchar *report, Review *review, GError **error)
{
  const gchar *type = find_type (job->input, error);

  if (!type)
    return FALSE;
  if (*type && g_str_has_prefix (type, "image/") != job->format->is_photo)
    return REFUSE (error, "%s is %s, which cannot become %s", job->input, type,
        job->format->is_photo ? "a photo" : "a video");

  g_autofree gchar *line = describe (job, type);
  g_autoptr (GstElement) pipeline = launch_pipeline (line, error);
  GstElement *vision = pipeline ? vision_new (job, report, review, error) : NULL;

  if (!vision)
    return FALSE;
  set_up (pipeline, job, output, vision);

  Streams *streams = job->format->is_photo
      ? NULL
      : streams_link (launch_find (pipeline, "parser"), launch_find (pipeline, "picture"),
            launch_find (pipeline, "writer"));
  const gboolean done =
      play (pipeline, job, review, error) && check_whole (job, streams, review, error);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  return done;
}
