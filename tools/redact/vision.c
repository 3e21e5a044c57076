/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a pipeline that finds and covers. */
#include "vision.h"

#include "gstcllabels.h"
#include "launch.h"

#define LOOKAHEAD 30

static const gchar *const *
get_models (const Job *job)
{
  static const gchar *const stock[] = { "yunet", NULL };

  return job->models ? (const gchar *const *) job->models : stock;
}

static gchar *
describe (const Job *job)
{
  GString *line = g_string_new (job->from ? "clreplay name=replay label=face match=count" : NULL);

  for (guint i = 0; !job->from && get_models (job)[i]; i++)
    g_string_append_printf (line, "cldetect name=detector%u search=thorough ! ", i);
  if (!job->from)
    g_string_append (line, "cllktrack follow=* max-points=0 confirm=0");
  if (job->report)
    g_string_append (line, " ! clreport name=report");
  g_string_append_printf (
      line, " ! clredact name=redact lookahead=%d", job->format->is_photo ? 0 : LOOKAHEAD);
  if (job->show_tracks)
    g_string_append (line, " ! cloverlay");
  return g_string_free (line, FALSE);
}

static void
set_labels (GstElement *element, GStrv labels)
{
  g_autofree gchar *text = labels ? gst_cl_labels_to_string ((const gchar *const *) labels) : NULL;

  g_object_set (element, "labels", text, NULL);
}

/* Gives one of several detectors those of the labels that its model has. */
static void
share_labels (GstElement *detector, GParamSpec *spec, const Job *job)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) classes = NULL;
  g_autofree gchar *model = NULL;

  g_object_get (detector, "classes", &classes, "model", &model, NULL);
  for (guint i = 0; classes[i]; i++) {
    if (gst_cl_labels_contain ((const gchar *const *) job->labels, classes[i]))
      g_strv_builder_add (builder, classes[i]);
  }

  g_auto (GStrv) own = g_strv_builder_end (builder);

  if (!own[0])
    GST_ELEMENT_ERROR (detector, RESOURCE, SETTINGS,
        ("--labels has no class of the model %s, which would hide nothing. Add one, such as %s",
            model, classes[0]),
        (NULL));
  set_labels (detector, own);
}

static void
set_up_search (GstElement *bin, const Job *job)
{
  const gchar *const *models = get_models (job);

  for (guint i = 0; models[i]; i++) {
    g_autofree gchar *name = g_strdup_printf ("detector%u", i);
    GstElement *detector = launch_find (bin, name);

    g_object_set (
        detector, "model", models[i], "threshold", job->threshold, "size", job->size, NULL);
    if (job->labels && models[1])
      g_signal_connect (detector, "notify::classes", G_CALLBACK (share_labels), (gpointer) job);
    else
      set_labels (detector, job->labels);
  }
}

static void
set_kept (GstElement *redact, const GArray *tracks)
{
  g_auto (GValue) list = G_VALUE_INIT;

  gst_value_array_init (&list, tracks->len);
  for (guint i = 0; i < tracks->len; i++) {
    GValue track = G_VALUE_INIT;

    g_value_set_int64 (g_value_init (&track, G_TYPE_INT64), g_array_index (tracks, gint64, i));
    gst_value_array_append_and_take_value (&list, &track);
  }
  g_object_set_property (G_OBJECT (redact), "keep", &list);
}

static GstPadProbeReturn
show_to_review (GstPad *pad, GstPadProbeInfo *probe, gpointer review)
{
  GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER (probe);
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;

  gst_event_parse_segment (event, &segment);
  review_add_frame (review,
      segment->format == GST_FORMAT_TIME
          ? gst_segment_to_stream_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (frame))
          : GST_CLOCK_TIME_NONE,
      frame);
  return GST_PAD_PROBE_OK;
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
    g_object_set (launch_find (bin, "replay"), "location", job->from, "first-frame",
        job->first_frame, "run", job->run, "all-searched", job->all_searched, NULL);
  else
    set_up_search (bin, job);
  if (report) {
    g_autofree gchar *name = g_ascii_strdown (job->report, -1);

    g_object_set (launch_find (bin, "report"), "location", report, NULL);
    gst_util_set_object_arg (G_OBJECT (launch_find (bin, "report")), "format",
        g_str_has_suffix (name, ".csv") ? "csv" : "jsonl");
  }
  set_kept (redact, job->kept);
  g_signal_connect_swapped (redact, "track-covered", G_CALLBACK (review_cover_track), review);
  gst_pad_add_probe (
      launch_find_sink (bin, "redact"), GST_PAD_PROBE_TYPE_BUFFER, show_to_review, review, NULL);
  return bin;
}
