/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clreport
 * @title: clreport
 *
 * Writes each frame's objects, points and events as JSON lines, CSV or MOT, and posts them on the
 * bus if asked. It never touches pixels, and needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=street.avi ! decodebin ! clhog \
 *     ! clreport location=people.jsonl ! fakesink
 * ]|
 */
#include "gstclclassfile.h"
#include "gstcleventfilter.h"
#include "gstcllinefile.h"
#include "gstclobjectprivate.h"
#include "gstclrecord.h"
#include "gstclrecordtext.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_report_debug);
#define GST_CAT_DEFAULT gst_cl_report_debug

G_DECLARE_FINAL_TYPE (GstClReport, gst_cl_report, GST_CL, REPORT, GstClEventFilter)

struct _GstClReport {
  GstClEventFilter parent;

  const gchar *location;
  GstClRecordFormat format;
  gboolean append, post_messages;
  GstClRecordFrame frame;
  GstClockTime pts; /* of the last frame */
  gchar *run; /* the time of the first frame */

  GstClLineFile *file;
  GstClRecordFormat file_format;
  GStrv columns; /* of a CSV file */
  gboolean warned_of_columns;
  GPtrArray *classes; /* of a file for CVAT */
  gboolean tracked; /* a tracker has been at work upstream */
  GHashTable *written; /* the locations of this run, which are never overwritten */
};

G_DEFINE_TYPE (GstClReport, gst_cl_report, GST_TYPE_CL_EVENT_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clreport, "clreport", GST_RANK_NONE, gst_cl_report_get_type ())

static const GEnumValue formats[] = {
  { GST_CL_RECORD_JSONL, "A line of JSON for each frame", "jsonl" },
  { GST_CL_RECORD_CSV, "A row for each object, point or event", "csv" },
  { GST_CL_RECORD_MOT, "MOTChallenge rows of tracked objects", "mot" },
  { GST_CL_RECORD_CVAT, "MOT rows with classes, and labels.txt, as CVAT imports them", "cvat" },
  { 0 },
};

/* A file that has a header keeps its columns. */
static gboolean
start_csv (GstClReport *self, GError **error)
{
  const gchar *first_line = gst_cl_line_file_get_first_line (self->file);

  self->warned_of_columns = FALSE;
  self->columns = gst_cl_record_get_csv_columns (first_line, error);
  if (!self->columns) {
    g_prefix_error (error, "%s: ", self->location);
    return FALSE;
  }

  g_autofree gchar *names = g_strjoinv (",", self->columns);
  g_autoptr (GString) header = g_string_append_c (g_string_new (names), '\n');

  return first_line || gst_cl_line_file_write (self->file, header, error);
}

/* NULL for standard output. */
static gchar *
get_class_path (const GstClReport *self)
{
  return g_str_equal (self->location, "-") ? NULL : gst_cl_class_file_get_path (self->location);
}

/* Labels that are there already keep their numbers, since other rows may use them. */
static gboolean
start_cvat (GstClReport *self, GError **error)
{
  g_autofree gchar *path = get_class_path (self);

  self->classes = g_ptr_array_new ();
  return !path || gst_cl_class_file_read (path, self->classes, error);
}

static gboolean
mark_mot_run (GstClReport *self, GError **error)
{
  g_autoptr (GString) comment = g_string_new (NULL);

  g_string_printf (comment, "# " GST_CL_MOT_RUN_COMMENT " %s\n", self->run);
  return gst_cl_line_file_write (self->file, comment, error);
}

/* @is_new is false for a file that this run has written to before. */
static gboolean
start_file (GstClReport *self, gboolean is_new, GError **error)
{
  if (self->format == GST_CL_RECORD_JSONL)
    return TRUE;
  if (self->format == GST_CL_RECORD_CSV)
    return start_csv (self, error);
  return (self->format != GST_CL_RECORD_CVAT || start_cvat (self, error)) &&
      (!is_new || !gst_cl_line_file_get_first_line (self->file) || mark_mot_run (self, error));
}

static void
close_file (GstClReport *self)
{
  g_clear_pointer (&self->file, gst_cl_line_file_close);
  g_clear_pointer (&self->columns, g_strfreev);
  g_clear_pointer (&self->classes, g_ptr_array_unref);
}

static gboolean
gst_cl_report_configure (GstClMetaFilter *filter, GError **error)
{
  GstClReport *self = GST_CL_REPORT (filter);

  if (!self->written)
    self->written = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (gst_cl_settings_changed (self, &self->location))
    close_file (self);
  return TRUE;
}

/* Files are opened late, so that a pipeline that fails to start leaves them alone. */
static gboolean
open_file (GstClReport *self, GError **error)
{
  if (self->file || !self->location)
    return TRUE;

  const gboolean is_new = !g_hash_table_contains (self->written, self->location);

  GST_INFO_OBJECT (self, "writing to %s", self->location);
  self->file = gst_cl_line_file_open (self->location, self->append || !is_new, error);
  if (!self->file)
    return FALSE;
  self->file_format = self->format;
  g_hash_table_add (self->written, g_strdup (self->location));
  if (start_file (self, is_new, error))
    return TRUE;
  close_file (self);
  return FALSE;
}

/* Other plugins' trackers leave no mark, but their tracks show. */
static gboolean
is_tracked (GstClReport *self, GstBuffer *buffer)
{
  g_autoptr (GArray) objects = self->tracked ? NULL : gst_cl_buffer_peek_objects (buffer);

  for (guint i = 0; objects && i < objects->len; i++)
    self->tracked |= g_array_index (objects, GstClObject, i).track != GST_CL_NO_ID;
  return self->tracked || gst_cl_buffer_get_hidden_tracks (buffer);
}

static gboolean
append_mot (GstClReport *self, GString *text, GstBuffer *buffer, GError **error)
{
  const guint known = self->classes ? self->classes->len : 0;

  gst_cl_record_append_mot (
      text, buffer, self->frame.number, is_tracked (self, buffer), self->classes);

  g_autofree gchar *path =
      self->classes && self->classes->len > known ? get_class_path (self) : NULL;

  return !path || gst_cl_class_file_extend (path, self->classes, known, error);
}

static void
warn_of_columns (GstClReport *self, const gchar *noun)
{
  self->warned_of_columns = TRUE;
  GST_ELEMENT_WARNING (self, RESOURCE, WRITE,
      ("The report has no columns for %s, so they are left out; write to a new file", noun),
      (NULL));
}

static gboolean
has_attributes (const GstStructure *record)
{
  const GValue *objects = gst_structure_get_value (record, "objects");

  for (guint i = 0; i < gst_value_array_get_size (objects); i++) {
    if (gst_structure_has_field (
            gst_value_get_structure (gst_value_array_get_value (objects, i)), "attributes"))
      return TRUE;
  }
  return FALSE;
}

static void
append_csv (GstClReport *self, GString *text, const GstStructure *record)
{
  static const struct {
    const gchar *field, *column, *noun;
  } extras[] = { { "events", "type", "events" }, { "camera", "motion", "camera moves" },
    { "partial", "partial", "partial searches" } };
  const gchar *const *columns = (const gchar *const *) self->columns;

  gst_cl_record_append_csv (text, record, self->columns);
  for (guint i = 0; i < G_N_ELEMENTS (extras) && !self->warned_of_columns; i++) {
    if (gst_structure_has_field (record, extras[i].field) &&
        !g_strv_contains (columns, extras[i].column))
      warn_of_columns (self, extras[i].noun);
  }
  if (!self->warned_of_columns && !g_strv_contains (columns, "attributes") &&
      has_attributes (record))
    warn_of_columns (self, "attributes");
}

static gboolean
report (GstClReport *self, GstBuffer *buffer, const GstClRecordFrame *frame, GError **error)
{
  const gboolean needs_record = self->post_messages ||
      (self->file && (self->file_format == GST_CL_RECORD_JSONL || self->columns));
  g_autoptr (GstStructure) record = needs_record ? gst_cl_record_new (buffer, frame) : NULL;
  g_autoptr (GString) text = g_string_new (NULL);

  if (self->file) {
    if (self->file_format == GST_CL_RECORD_JSONL)
      gst_cl_record_append_json (text, record);
    else if (self->file_format == GST_CL_RECORD_CSV)
      append_csv (self, text, record);
    else if (!append_mot (self, text, buffer, error))
      return FALSE;
    if (!gst_cl_line_file_write (self->file, text, error))
      return FALSE;
  }
  if (self->post_messages)
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), g_steal_pointer (&record)));
  return TRUE;
}

static void
warn_of_lost_events (GstClReport *self, guint64 lost)
{
  if (lost > 0)
    GST_ELEMENT_WARNING (self, RESOURCE, WRITE,
        ("%" G_GUINT64_FORMAT
         " events are missing from the report, because too many frames were dropped before it",
            lost),
        (NULL));
}

static gboolean
gst_cl_report_process (GstClMetaFilter *filter, GstBuffer *buffer, GError **error)
{
  GstClReport *self = GST_CL_REPORT (filter);
  guint64 lost;
  g_autoptr (GPtrArray) events = gst_cl_event_reader_read (self->parent.events, buffer, &lost);

  warn_of_lost_events (self, lost);
  self->frame.events = events;
  if (!self->run)
    self->run = gst_cl_record_format_now ();
  self->frame.run = self->append ? self->run : NULL;
  self->pts = GST_BUFFER_PTS (buffer);
  self->frame.stream_time = filter->stream_time;
  self->frame.width = filter->size.width;
  self->frame.height = filter->size.height;
  if (!open_file (self, error) || !report (self, buffer, &self->frame, error))
    return FALSE;
  self->frame.number++;
  return TRUE;
}

/* Those that came after the last frame get one more record of it. */
static void
report_last_events (GstClReport *self)
{
  guint64 lost;
  g_autoptr (GPtrArray) events = gst_cl_event_reader_drain (self->parent.events, &lost);
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  GstClRecordFrame frame = self->frame;
  g_autoptr (GError) error = NULL;

  warn_of_lost_events (self, lost);
  GST_BUFFER_PTS (buffer) = self->pts;
  frame.events = events;
  frame.final = TRUE;
  if (events->len > 0 && frame.number-- > 0 && !report (self, buffer, &frame, &error))
    gst_cl_element_post_error (self, error);
}

static gboolean
gst_cl_report_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    report_last_events (GST_CL_REPORT (transform));
  return GST_BASE_TRANSFORM_CLASS (gst_cl_report_parent_class)->sink_event (transform, event);
}

static void
gst_cl_report_finish (GstClEventFilter *filter)
{
  GstClReport *self = GST_CL_REPORT (filter);

  report_last_events (self);
  close_file (self);
  g_clear_pointer (&self->written, g_hash_table_unref);
  g_clear_pointer (&self->run, g_free);
  self->frame.number = 0;
  self->tracked = FALSE;
}

static void
gst_cl_report_class_init (GstClReportClass *klass)
{
  GstClMetaFilterClass *filter_class = GST_CL_META_FILTER_CLASS (klass);

  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_report_sink_event;
  filter_class->configure = gst_cl_report_configure;
  filter_class->process = gst_cl_report_process;
  GST_CL_EVENT_FILTER_CLASS (klass)->finish = gst_cl_report_finish;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, location),
      g_param_spec_string ("location", "Location",
          "The file to write; - for standard output, empty for none. Setting it while playing "
          "starts a new file",
          "-", GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, format),
      gst_cl_param_spec_enum ("format", "Format", "The format of the next file that is opened",
          "GstClReportFormat", formats, GST_CL_RECORD_JSONL));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, append),
      g_param_spec_boolean ("append", "Append",
          "Add to an existing file instead of replacing it, and mark what is added as a new run",
          FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, frame.source),
      g_param_spec_string ("source", "Source", "A name to put on each line, such as the camera's",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, frame.wall_clock),
      g_param_spec_boolean ("wall-clock", "Wall clock",
          "Put the time of writing, in UTC, on each line", FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, frame.with_vectors),
      g_param_spec_boolean ("vectors", "Vectors",
          "Also report the attributes of objects that are vectors", FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClReport, post_messages),
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post each frame's results on the bus, as cl-report", FALSE, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "Vision report", "Filter/Analyzer/Video",
      "Writes objects, points and events as JSON lines, CSV or MOT", "ANY", "ANY");
  GST_DEBUG_CATEGORY_INIT (gst_cl_report_debug, "clreport", 0, "Vision report");
}

static void
gst_cl_report_init (GstClReport *self)
{
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}
