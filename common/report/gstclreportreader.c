/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a report frame by frame, in the order of the video. */
#include "gstclreportreader.h"

#include "gstclclassfile.h"
#include "gstclinput.h"
#include "gstclreportjson.h"
#include "gstclreporttable.h"

/* One more than the highest of each. */
typedef struct {
  guint64 frames;
  gint64 tracks;
} Counts;

struct GstClReportReader {
  gchar *path;
  GstClReportOptions options;
  GstClReportRows rows;
  GstClReportTable *table; /* or NULL, for: */
  GstClReportJson json;
  gboolean is_empty;
  gchar *warning;

  guint run; /* of the last frame; 0 before the first */
  Counts before_run, so_far;
};

static gboolean
start_table (GstClReportReader *reader, GError **error)
{
  g_autofree gchar *class_path = gst_cl_class_file_get_path (reader->path);
  GstClReportRows *rows = &reader->rows;

  if (gst_cl_report_rows_have_mot_class (rows) &&
      !gst_cl_class_file_read (class_path, rows->labels.classes, error))
    return FALSE;
  reader->table = gst_cl_report_table_new (rows, reader->options.run, error);
  if (!reader->table)
    return FALSE;
  if (reader->options.first_frame >= 0 || rows->first_frame >= 0)
    return TRUE;
  rows->first_frame = 0;
  return gst_cl_report_table_has_frame_zero (reader->table) ||
      GST_CL_BAD_SETTINGS (error,
          "the column %s may count from 0 or from 1, and no row has frame 0. Set first-frame to 0 "
          "or 1; or count from 0, and name the column frame_index",
          rows->frame_column);
}

static gboolean
start (GstClReportReader *reader, GstClLineReader *lines, GError **error)
{
  GstClReportRows *rows = &reader->rows;

  if (!gst_cl_report_rows_init (rows, lines, reader->options.label, error))
    return FALSE;
  if (!gst_cl_report_rows_seek (rows, rows->first, error)) {
    reader->warning = g_strdup_printf ("%s: it has no rows, so nothing is replayed", reader->path);
    reader->is_empty = TRUE;
    return !*error;
  }
  rows->first = lines->place;
  if (rows->format != GST_CL_RECORD_JSONL && !start_table (reader, error))
    return FALSE;
  if (reader->options.first_frame >= 0)
    rows->first_frame = reader->options.first_frame;
  return TRUE;
}

static gpointer
fail (const gchar *path, GError *cause, GError **error)
{
  gst_cl_input_blame (path, &cause);
  g_propagate_error (error, cause);
  return NULL;
}

GstClReportReader *
gst_cl_report_reader_new (
    GstClLineReader *lines, const gchar *path, const GstClReportOptions *options, GError **error)
{
  g_autoptr (GstClReportReader) reader = g_new0 (GstClReportReader, 1);
  GError *cause = NULL;

  reader->path = g_strdup (path);
  reader->options = *options;
  if (!start (reader, lines, &cause))
    return fail (path, cause, error);
  gst_cl_report_reader_rewind (reader);
  return g_steal_pointer (&reader);
}

GstClReportReader *
gst_cl_report_reader_open (const gchar *path, const GstClReportOptions *options, GError **error)
{
  GstClLineReader *lines = gst_cl_line_reader_open (path, error);

  return lines ? gst_cl_report_reader_new (lines, path, options, error) : NULL;
}

void
gst_cl_report_reader_free (GstClReportReader *reader)
{
  g_clear_pointer (&reader->table, gst_cl_report_table_free);
  gst_cl_report_json_clear (&reader->json);
  gst_cl_report_rows_clear (&reader->rows);
  g_free (reader->warning);
  g_free (reader->path);
  g_free (reader);
}

void
gst_cl_report_reader_rewind (GstClReportReader *reader)
{
  if (reader->table)
    gst_cl_report_table_rewind (reader->table);
  else
    gst_cl_report_json_start (&reader->json, &reader->rows, reader->options.run);
  reader->run = 0;
  reader->before_run = reader->so_far = (Counts){ 0 };
}

static gint64
renumber_track (GstClReportReader *reader, gint64 track)
{
  if (track == GST_CL_NO_ID)
    return track;
  track += reader->before_run.tracks;
  reader->so_far.tracks = MAX (reader->so_far.tracks, track + 1);
  return track;
}

static void
renumber_tracks (GstClReportReader *reader, GstClReportFrame *frame)
{
  for (guint i = 0; i < frame->objects->len; i++) {
    GstClObject *object = &g_array_index (frame->objects, GstClReportObject, i).object;

    object->track = renumber_track (reader, object->track);
  }
  for (guint i = 0; i < frame->events->len; i++) {
    GstStructure *event = g_ptr_array_index (frame->events, i);
    const gint64 track = g_value_get_int64 (gst_structure_get_value (event, "track"));

    gst_structure_set (event, "track", G_TYPE_INT64, renumber_track (reader, track), NULL);
  }
}

static gboolean
renumber (GstClReportReader *reader, GstClReportFrame *frame, GError **error)
{
  const guint first_frame = reader->rows.first_frame;

  if (frame->number < first_frame)
    return GST_CL_BAD_LINE (error, frame->line,
        "the frame is %" G_GUINT64_FORMAT ", but frames count from %u. If they do not, set "
        "first-frame",
        frame->number, first_frame);
  if (frame->run != reader->run)
    reader->before_run = reader->so_far;
  if (reader->before_run.frames > GST_CL_MAX_WHOLE || reader->before_run.tracks > GST_CL_MAX_WHOLE)
    return GST_CL_BAD_LINE (
        error, frame->line, "the runs have more than the limit of 2^53 frames or tracks");
  reader->run = frame->run;
  frame->number += reader->before_run.frames - first_frame;
  reader->so_far.frames = frame->number + 1;
  frame->follows_run = reader->before_run.frames > 0;
  if (frame->follows_run)
    frame->pts = frame->stream_time = GST_CLOCK_TIME_NONE;
  renumber_tracks (reader, frame);
  return TRUE;
}

static gboolean
check_end (GstClReportReader *reader, GError **error)
{
  const guint runs =
      reader->table ? gst_cl_report_table_count_runs (reader->table) : reader->json.runs;

  if (reader->json.cut_line && !reader->warning)
    reader->warning =
        g_strdup_printf ("%s: line %" G_GUINT64_FORMAT " is cut short, and is not replayed",
            reader->path, reader->json.cut_line);
  return reader->options.run <= runs ||
      GST_CL_BAD_SETTINGS (
          error, "run is %u, but the report has only %u", reader->options.run, runs);
}

GstClReportFrame *
gst_cl_report_reader_read (GstClReportReader *reader, GError **error)
{
  if (reader->is_empty)
    return NULL;

  GError *cause = NULL;
  g_autoptr (GstClReportFrame) frame = reader->table
      ? gst_cl_report_table_read (reader->table, &cause)
      : gst_cl_report_json_read (&reader->json, &cause);

  if (cause || !(frame ? renumber (reader, frame, &cause) : check_end (reader, &cause)))
    return fail (reader->path, cause, error);
  return g_steal_pointer (&frame);
}

const gchar *
gst_cl_report_reader_get_path (const GstClReportReader *reader)
{
  return reader->path;
}

gboolean
gst_cl_report_reader_is_pipe (const GstClReportReader *reader)
{
  return !reader->rows.lines->seekable;
}

gboolean
gst_cl_report_reader_omits_empty_frames (const GstClReportReader *reader)
{
  return reader->rows.format == GST_CL_RECORD_MOT;
}

const GPtrArray *
gst_cl_report_reader_get_classes (const GstClReportReader *reader)
{
  return reader->rows.labels.classes;
}

const gchar *
gst_cl_report_reader_get_warning (const GstClReportReader *reader)
{
  return reader->warning;
}

gboolean
gst_cl_report_reader_is_cut_short (const GstClReportReader *reader)
{
  return reader->json.cut_line > 0;
}
