/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a pipeline that finds and covers. */
#include "vision.h"

#include "boxes.h"
#include "launch.h"

#include <gst/video/video.h>

/* The networks do not know a face that fills a large picture, so a small copy is searched too. Only
 * its large and sure boxes count: the search at full size knows the others better. */
#define SMALL_SIZE 192
#define SMALL_THRESHOLD 0.6
#define LARGE_BOX 300

/* The most at which cldetect searches by itself. A larger photo's second search goes beyond it. */
#define DETECTOR_SIZE 1920

#define LOOKAHEAD 30

static gchar *
describe (const Job *job)
{
  GString *line = g_string_new (NULL);

  /* It moves nothing, but marks the cuts. */
  if (job->kept->len > 0)
    g_string_append (line, "clstabilize smoothing=0 crop=0 ! ");
  if (job->from)
    g_string_append (line, "clreplay name=replay label=face");
  else
    g_string_append_printf (line,
        "cldetect name=small ! cldetect name=large%s"
        " ! cllktrack name=tracker follow=* max-points=0 confirm=0",
        job->format->is_photo ? " ! cldetect name=mirrored orientation=horiz" : "");
  if (job->report)
    g_string_append (line, " ! clreport name=report");
  g_string_append_printf (
      line, " ! clredact name=redact lookahead=%d", job->format->is_photo ? 0 : LOOKAHEAD);
  if (job->show_tracks)
    g_string_append (line, " ! cloverlay");
  return g_string_free (line, FALSE);
}

static GstPadProbeReturn
fit_search (GstPad *pad, GstPadProbeInfo *probe, gpointer detector)
{
  GstVideoInfo info;
  GstCaps *caps;

  if (GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (probe)) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (GST_PAD_PROBE_INFO_EVENT (probe), &caps);
  if (gst_video_info_from_caps (&info, caps) && MAX (info.width, info.height) > DETECTOR_SIZE)
    g_object_set (detector, "size", MIN (MAX (info.width, info.height), MAX_SEARCH_SIZE), NULL);
  return GST_PAD_PROBE_OK;
}

/* A network may miss a face that it finds in the mirror, and one find covers the frames around it.
 */
static GstPadProbeReturn
mirror_by_turns (GstPad *pad, GstPadProbeInfo *probe, gpointer detector)
{
  GstVideoOrientationMethod last;

  g_object_get (detector, "orientation", &last, NULL);
  g_object_set (detector, "orientation",
      last == GST_VIDEO_ORIENTATION_IDENTITY ? GST_VIDEO_ORIENTATION_HORIZ
                                             : GST_VIDEO_ORIENTATION_IDENTITY,
      NULL);
  return GST_PAD_PROBE_OK;
}

static void
set_labels (GstElement *element, GStrv labels)
{
  g_auto (GValue) list = G_VALUE_INIT;

  gst_value_array_init (&list, 0);
  for (; labels && *labels; labels++) {
    GValue label = G_VALUE_INIT;

    g_value_set_string (g_value_init (&label, G_TYPE_STRING), *labels);
    gst_value_array_append_and_take_value (&list, &label);
  }
  g_object_set_property (G_OBJECT (element), "labels", &list);
}

static void
set_detector (GstElement *detector, const Job *job, gint size, gdouble threshold)
{
  const gchar *model = job->models ? job->models[g_strv_length (job->models) - 1] : "yunet";

  g_object_set (detector, "model", model, "threshold", threshold, "size", size, NULL);
  set_labels (detector, job->labels);
}

static void
set_up_search (GstElement *bin, const Job *job)
{
  set_detector (launch_find (bin, "small"), job, SMALL_SIZE, MAX (job->threshold, SMALL_THRESHOLD));
  boxes_drop_small_at (launch_find_sink (bin, "large"), LARGE_BOX);
  set_detector (launch_find (bin, "large"), job, job->size, job->threshold);
  if (job->format->is_photo)
    set_detector (launch_find (bin, "mirrored"), job, job->size, job->threshold);
  else
    gst_pad_add_probe (launch_find_sink (bin, "large"), GST_PAD_PROBE_TYPE_BUFFER, mirror_by_turns,
        launch_find (bin, "large"), NULL);
  if (job->format->is_photo && job->size == 0 && !job->models)
    gst_pad_add_probe (launch_find_sink (bin, "small"), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
        fit_search, launch_find (bin, "mirrored"), NULL);
  boxes_merge_at (launch_find_sink (bin, "tracker"));
}

GstElement *
vision_new (const Job *job, const gchar *report, Review *review, GError **error)
{
  g_autofree gchar *line = describe (job);
  GstElement *bin = launch_bin (line, error);

  if (!bin)
    return NULL;

  GstElement *redact = launch_find (bin, "redact");

  g_object_set (redact, "margin", job->margin, NULL);
  gst_util_set_object_arg (G_OBJECT (redact), "mode", job->mode);
  set_labels (redact, job->labels);
  if (job->from)
    g_object_set (launch_find (bin, "replay"), "location", job->from, NULL);
  else
    set_up_search (bin, job);
  if (report) {
    g_autofree gchar *name = g_ascii_strdown (job->report, -1);

    g_object_set (launch_find (bin, "report"), "location", report, NULL);
    gst_util_set_object_arg (G_OBJECT (launch_find (bin, "report")), "format",
        g_str_has_suffix (name, ".csv") ? "csv" : "jsonl");
  }
  boxes_review_at (launch_find_sink (bin, "redact"), job->kept, review);
  return bin;
}
