/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plays the scene through one element. */
#include "check.h"
#include "trials.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* For a driver that hangs. Some take minutes to compile a kernel. */
#define MOST_SECONDS 600

typedef struct {
  GstBuffer *last;
  gint64 steps[SCENE_FRAMES], time; /* microseconds */
  guint frames;
} Arrivals;

/* Mapping the frame waits for the device. */
static GstPadProbeReturn
arrive (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Arrivals *arrivals = data;
  guint8 byte;

  gst_buffer_extract (GST_PAD_PROBE_INFO_BUFFER (probe), 0, &byte, 1);
  gst_buffer_replace (&arrivals->last, GST_PAD_PROBE_INFO_BUFFER (probe));

  const gint64 now = g_get_monotonic_time ();

  arrivals->steps[arrivals->frames++ % SCENE_FRAMES] = now - arrivals->time;
  arrivals->time = now;
  return GST_PAD_PROBE_OK;
}

static gint
compare_steps (gconstpointer first, gconstpointer second)
{
  const gint64 a = *(const gint64 *) first, b = *(const gint64 *) second;

  return (a > b) - (a < b);
}

/* The median leaves out the frames for which kernels were compiled. */
static gdouble
frames_a_second (Arrivals *arrivals)
{
  qsort (arrivals->steps, SCENE_FRAMES, sizeof (gint64), compare_steps);
  return 1e6 / (gdouble) MAX (arrivals->steps[SCENE_FRAMES / 2], 1);
}

/* Says what went wrong, or returns NULL. */
static gchar *
play (GstElement *pipeline, const GstVideoInfo *info, GstBufferList *frames)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  GstFlowReturn flow;

  g_object_set (source, "caps", caps, NULL);

  const gboolean started =
      gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;

  for (guint i = 0; started && i < gst_buffer_list_length (frames); i++)
    g_signal_emit_by_name (source, "push-buffer", gst_buffer_list_get (frames, i), &flow);
  g_signal_emit_by_name (source, "end-of-stream", &flow);

  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
    gst_message_parse_error (end, &error, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return error ? g_strdup (error->message) : NULL;
}

static gchar *
judge (const Trial *trial, GstBuffer *input, const Arrivals *arrivals, const gchar *file)
{
  const GstVideoInfo info = scene_info (trial->format);
  Outcome outcome = { .file = file };

  if (arrivals->frames != SCENE_FRAMES)
    return g_strdup_printf ("%u of %d frames came out", arrivals->frames, SCENE_FRAMES);
  if (!gst_video_frame_map (&outcome.output, &info, arrivals->last, GST_MAP_READ))
    return g_strdup ("the last frame cannot be read");
  gst_video_frame_map (&outcome.input, &info, input, GST_MAP_READ);

  gchar *fault = trial->judge (&outcome);

  gst_video_frame_unmap (&outcome.input);
  gst_video_frame_unmap (&outcome.output);
  return fault;
}

/* Says what is wrong, or returns NULL. */
static gchar *
run_trial (const Trial *trial, const gchar *selector, const gchar *file, gdouble *speed)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *line =
      g_strdup_printf ("appsrc name=source format=time ! %s name=tried %s ! fakesink",
          trial->element, trial->settings);
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, &error);
  g_autoptr (GBytes) contents = trial->make_file ? trial->make_file () : NULL;

  if (error ||
      (contents &&
          !g_file_set_contents (file, g_bytes_get_data (contents, NULL),
              (gssize) g_bytes_get_size (contents), &error)))
    return g_strdup (error->message);

  const GstVideoInfo info = scene_info (trial->format);
  g_autoptr (GstBufferList) frames = scene_draw (&info, trial->scene);
  g_autoptr (GstElement) tried = gst_bin_get_by_name (GST_BIN (pipeline), "tried");
  g_autoptr (GstPad) output = gst_element_get_static_pad (tried, "src");
  Arrivals arrivals = { 0 };

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (tried), "device"))
    g_object_set (tried, "device", selector, NULL);
  if (trial->file_property)
    g_object_set (tried, trial->file_property, file, NULL);
  gst_pad_add_probe (output, GST_PAD_PROBE_TYPE_BUFFER, arrive, &arrivals, NULL);

  gchar *fault = play (pipeline, &info, frames);

  if (!fault)
    fault = judge (trial, gst_buffer_list_get (frames, SCENE_FRAMES - 1), &arrivals, file);
  gst_clear_buffer (&arrivals.last);
  *speed = *speed ? *speed : frames_a_second (&arrivals);
  return fault;
}

gboolean
try_element (const gchar *name, const gchar *selector)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *file = NULL, *fault = NULL;
  const gint descriptor = g_file_open_tmp ("gst-clvision-check-XXXXXX", &file, &error);
  gdouble speed = 0;

  if (descriptor < 0) {
    g_print ("%s\n", error->message);
    return FALSE;
  }
  close (descriptor);
  alarm (MOST_SECONDS);
  /* A network then tests each of its fast kernels, and not only those that the scene needs. */
  g_setenv ("GST_CL_CHECK", "1", TRUE);
  for (const Trial *trial = trials; trial->element && !fault; trial++) {
    if (g_str_equal (trial->element, name))
      fault = run_trial (trial, selector, file, &speed);
  }
  g_unlink (file);
  if (fault || !speed)
    g_print ("%s\n", fault ? fault : "there is no trial for it");
  else
    g_print ("%6.0f frames a second\n", speed);
  return !fault && speed;
}
