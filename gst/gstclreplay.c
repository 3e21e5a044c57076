/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clreplay
 * @title: clreplay
 *
 * Puts a report back on its video: one from clreport, a MOTChallenge file, or CVAT's MOT export.
 * Frames that the report leaves out are marked as not searched. It never touches pixels, and
 * needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=street.avi ! decodebin ! clreplay location=det.txt \
 *     ! cllktrack follow=person max-points=0 ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstcleventlog.h"
#include "gstclinput.h"
#include "gstclmetafilter.h"
#include "gstclrecord.h"
#include "gstclredaction.h"
#include "gstclreportattach.h"
#include "gstclreportcursor.h"
#include "gstclsearchrecord.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_replay_debug);
#define GST_CAT_DEFAULT gst_cl_replay_debug

G_DECLARE_FINAL_TYPE (GstClReplay, gst_cl_replay, GST_CL, REPLAY, GstClMetaFilter)

struct _GstClReplay {
  GstClMetaFilter parent;

  const gchar *location;
  GstClReportOptions options;
  GstClReportMatch match;
  gboolean all_searched;

  GstClReportReader *reader;
  GstClReportCursor *cursor;
  gboolean warned;
  gboolean in_stream; /* a frame of this stream has come */
  GstClEventLog *log;
  GHashTable *serials; /* of each interned label that the report has been seen to search for */
  guint omitted; /* frames that the report left out, any of which may have been a search */
};

G_DEFINE_TYPE (GstClReplay, gst_cl_replay, GST_TYPE_CL_META_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clreplay, "clreplay", GST_RANK_NONE, gst_cl_replay_get_type ())

static void
learn_label (GstClReplay *self, const gchar *text)
{
  const gchar *label =
      g_hash_table_size (self->serials) < GST_CL_MAX_REPORT_LABELS ? g_intern_string (text) : NULL;

  if (label && !g_hash_table_contains (self->serials, label))
    g_hash_table_insert (self->serials, (gpointer) label, NULL);
}

static gboolean
gst_cl_replay_configure (GstClMetaFilter *filter, GError **error)
{
  GstClReplay *self = GST_CL_REPLAY (filter);

  g_clear_pointer (&self->reader, gst_cl_report_reader_free);
  g_hash_table_remove_all (self->serials);
  if (!self->location || !self->options.label)
    return GST_CL_BAD_SETTINGS (error, "%s",
        self->options.label ? "Set location to the report to replay" : "label must not be empty");

  GST_INFO_OBJECT (self, "reading %s", self->location);
  self->warned = FALSE;
  self->reader = gst_cl_report_reader_open (self->location, &self->options, error);
  if (!self->reader)
    return FALSE;
  gst_cl_report_cursor_set_reader (self->cursor, self->reader, self->match);

  const GPtrArray *classes = gst_cl_report_reader_get_classes (self->reader);

  for (guint i = 0; i < classes->len; i++)
    learn_label (self, g_ptr_array_index (classes, i));
  return TRUE;
}

/* A report that does not say what was searched for was searched for all that it has shown. */
static void
learn_labels (GstClReplay *self, const GstClReportFrame *frame)
{
  for (guint i = 0; frame->searched && i < frame->searched->len; i++)
    learn_label (self, g_ptr_array_index (frame->searched, i));
  for (guint i = 0; !frame->searched && i < frame->objects->len; i++)
    learn_label (self, g_array_index (frame->objects, GstClReportObject, i).object.label);
}

static void
record_search (
    GstClReplay *self, GstBuffer *buffer, gpointer label, gboolean searched, gboolean partial)
{
  const guint serial = GPOINTER_TO_UINT (g_hash_table_lookup (self->serials, label)) + searched;
  const guint lost = self->omitted + gst_cl_report_cursor_count_skips (self->cursor);
  /* A later frame of the report may bring a label that none had so far. */
  const GstClSearchRecord record = { self, label, .finds_others = TRUE, .searched = searched,
    .partial = partial, .serial = serial + lost, .kind = gst_cl_record_get_usual_kind (label) };

  if (g_hash_table_contains (self->serials, label))
    g_hash_table_insert (self->serials, label, GUINT_TO_POINTER (serial));
  gst_cl_buffer_add_search_record (buffer, &record);
}

static gint
compare_labels (gconstpointer first, gconstpointer second)
{
  return strcmp (first, second);
}

/* Records @listed, which may be NULL, as searched, and the other known labels as @others says. */
static void
record_searches (
    GstClReplay *self, GstBuffer *buffer, GPtrArray *listed, gboolean others, gboolean partial)
{
  g_autoptr (GList) known = g_list_sort (g_hash_table_get_keys (self->serials), compare_labels);

  for (guint i = 0; listed && i < listed->len; i++)
    record_search (self, buffer, g_ptr_array_index (listed, i), TRUE, partial);
  for (const GList *label = known; label; label = label->next) {
    if (!listed || !g_ptr_array_find (listed, label->data, NULL))
      record_search (self, buffer, label->data, others, partial);
  }
  if (!listed && !known)
    record_search (self, buffer, (gpointer) g_intern_string (self->options.label), others, partial);
}

static void
post_warning (GstClReplay *self, const gchar *warning)
{
  g_autofree gchar *text = g_utf8_make_valid (warning, -1);

  self->warned = TRUE;
  GST_ELEMENT_WARNING (self, RESOURCE, READ, ("%s", text), (NULL));
}

/* In MOT, a frame without rows has no objects for a tracker. But it may not have been searched at
 * all, so that search is partial, and clredact does not rely on it. */
static void
record_omitted_frame (GstClReplay *self, GstBuffer *buffer)
{
  const gboolean past_end = !gst_cl_report_cursor_peek (self->cursor);
  const gboolean complete =
      self->all_searched && !(past_end && gst_cl_report_reader_is_cut_short (self->reader));
  const gboolean partial =
      !complete && !past_end && gst_cl_report_reader_omits_empty_frames (self->reader);

  self->omitted += !complete && !partial;
  record_searches (self, buffer, NULL, complete || partial, partial);
  if (past_end && !self->warned && gst_cl_report_reader_get_warning (self->reader))
    post_warning (self, gst_cl_report_reader_get_warning (self->reader));
}

static void
attach_events (GstClReplay *self, GstBuffer *buffer, const GPtrArray *events)
{
  if (!self->log)
    self->log = gst_cl_event_log_new ();
  for (guint i = 0; events && i < events->len; i++)
    gst_cl_event_log_append (self->log, gst_structure_copy (g_ptr_array_index (events, i)));
  gst_cl_event_log_attach (self->log, buffer);
}

static gboolean
gst_cl_replay_process (GstClMetaFilter *filter, GstBuffer *buffer, GError **error)
{
  GstClReplay *self = GST_CL_REPLAY (filter);
  const GstClFrameTimes times = { GST_BUFFER_PTS (buffer), filter->stream_time,
    GST_BUFFER_DURATION (buffer), filter->fps_n, filter->fps_d };
  const GstClReportFrame *frame = gst_cl_report_cursor_find (self->cursor, &times, error);

  self->in_stream = TRUE;
  if (*error)
    return FALSE;
  gst_cl_detector_list_join (self, GST_CL_UNKNOWN_LABEL);
  if (gst_cl_report_cursor_peek (self->cursor))
    learn_labels (self, gst_cl_report_cursor_peek (self->cursor));
  if (!frame) {
    attach_events (self, buffer, NULL);
    record_omitted_frame (self, buffer);
    return TRUE;
  }
  if (!gst_cl_report_frame_attach (frame, buffer, filter->size.width, filter->size.height, error)) {
    gst_cl_input_blame (self->location, error);
    return FALSE;
  }
  attach_events (self, buffer, frame->events);
  record_searches (self, buffer, frame->searched, !frame->searched, frame->partial);
  return TRUE;
}

/* A segment seek does not flush, and shows only by its new base. */
static void
start_segment (GstClReplay *self, GstEvent *event)
{
  const GstSegment *segment;

  gst_event_parse_segment (event, &segment);
  if (self->in_stream && segment->base != GST_BASE_TRANSFORM (self)->segment.base)
    gst_cl_report_cursor_seek (self->cursor);
  gst_cl_report_cursor_start_segment (
      self->cursor, segment->format == GST_FORMAT_TIME ? segment->time : GST_CLOCK_TIME_NONE);
}

static void
finish (GstClReplay *self)
{
  g_autoptr (GError) error = NULL;
  gboolean runs_left;

  if (!gst_cl_report_cursor_finish (self->cursor, &runs_left, &error)) {
    gst_cl_element_post_error (self, error);
  } else if (runs_left) {
    g_autofree gchar *warning = g_strdup_printf (
        "%s: only its first run was replayed; set run to choose one", self->location);

    post_warning (self, warning);
  }
}

static gboolean
gst_cl_replay_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstClReplay *self = GST_CL_REPLAY (transform);

  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    self->in_stream = FALSE;
  else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_cl_report_cursor_seek (self->cursor);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT)
    start_segment (self, event);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_EOS && self->reader)
    finish (self);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_replay_parent_class)->sink_event (transform, event);
}

static void
gst_cl_replay_stop (GstClMetaFilter *filter)
{
  GstClReplay *self = GST_CL_REPLAY (filter);

  gst_cl_report_cursor_free (self->cursor);
  self->cursor = gst_cl_report_cursor_new ();
  g_clear_pointer (&self->reader, gst_cl_report_reader_free);
  g_clear_pointer (&self->log, gst_cl_event_log_close);
  self->omitted = 0;
  self->in_stream = FALSE;
}

static void
gst_cl_replay_finalize (GObject *object)
{
  GstClReplay *self = GST_CL_REPLAY (object);

  gst_cl_report_cursor_free (self->cursor);
  g_hash_table_unref (self->serials);

  G_OBJECT_CLASS (gst_cl_replay_parent_class)->finalize (object);
}

static void
gst_cl_replay_class_init (GstClReplayClass *klass)
{
  static const GEnumValue matches[] = {
    { GST_CL_MATCH_FRAME, "By counting frames; after a seek or a gap, by time", "frame" },
    { GST_CL_MATCH_TIME, "By time, to within half a frame", "time" },
    { GST_CL_MATCH_COUNT, "By counting frames, whatever their timestamps", "count" },
    { 0 },
  };
  GstClMetaFilterClass *filter_class = GST_CL_META_FILTER_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_replay_finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_replay_sink_event;
  filter_class->configure = gst_cl_replay_configure;
  filter_class->process = gst_cl_replay_process;
  filter_class->stop = gst_cl_replay_stop;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReplay, location),
      g_param_spec_string ("location", "Location",
          "The report to read: JSON lines, CSV or MOT, in a file or a pipe", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReplay, options.label),
      g_param_spec_string ("label", "Label", "The label of objects that have none, as in MOT",
          "person", GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReplay, match),
      gst_cl_param_spec_enum ("match", "Match", "How a frame of the video is found in the report",
          "GstClReplayMatch", matches, GST_CL_MATCH_FRAME));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReplay, options.first_frame),
      g_param_spec_int ("first-frame", "First frame",
          "The number that the report gives to the video's first frame; -1: as its format says", -1,
          G_MAXINT, -1, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReplay, options.run),
      g_param_spec_uint ("run", "Run",
          "Which run of an appended report to replay, from 1; 0: all, one after another", 0,
          G_MAXINT, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReplay, all_searched),
      g_param_spec_boolean ("all-searched", "All searched",
          "A frame that the report leaves out was searched, and has no objects", FALSE,
          GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "Vision replay", "Filter/Analyzer/Video",
      "Puts the objects and points of a report back on their video", "ANY", "ANY");
  GST_DEBUG_CATEGORY_INIT (gst_cl_replay_debug, "clreplay", 0, "Vision replay");
}

static void
gst_cl_replay_init (GstClReplay *self)
{
  self->cursor = gst_cl_report_cursor_new ();
  self->serials = g_hash_table_new (NULL, NULL);
}
