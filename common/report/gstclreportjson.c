/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the frames of JSON lines, which must be in order, and finds their runs on the way. */
#include "gstclreportjson.h"

void
gst_cl_report_json_clear (GstClReportJson *json)
{
  g_clear_pointer (&json->held, gst_cl_report_frame_free);
  g_clear_pointer (&json->run_id, g_free);
}

void
gst_cl_report_json_start (GstClReportJson *json, GstClReportRows *rows, guint run)
{
  gst_cl_report_json_clear (json);
  *json = (GstClReportJson){ .rows = rows, .wanted_run = run, .place = rows->first };
}

/* Older files do not mark their runs. There, the frames go back to the start. */
static gboolean
starts_run (const GstClReportJson *json, const GstClReportFrame *line)
{
  return json->runs == 0 || (line->run_id && g_strcmp0 (line->run_id, json->run_id) != 0) ||
      (line->number < json->last_number && line->number <= json->first_number);
}

/* A process that is killed leaves half a line, at the end of the file or before the next run. That
 * ends a run, but leaves its length unknown, so the runs cannot follow each other. Returns the line
 * after it, or NULL. */
static GstClReportFrame *
pass_cut_line (GstClReportJson *json, GError **error)
{
  const GstClLineReader *lines = json->rows->lines;
  const guint64 number = lines->place.number;
  g_autoptr (GstClReportFrame) next = NULL;
  g_autoptr (GError) ignored = NULL;

  if (json->runs == 0 || g_str_has_suffix (lines->text->str, "]}"))
    return NULL;
  if (lines->ended) {
    if (lines->seekable && gst_cl_report_rows_seek (json->rows, lines->next, &ignored))
      next = gst_cl_report_rows_parse (json->rows, &ignored);
    if (!next || !starts_run (json, next))
      return NULL;
  }
  g_clear_error (error);
  if (next && json->wanted_run == 0) {
    (void) GST_CL_BAD_LINE (error, number,
        "it is cut short, so the length of its run is unknown. Set run to the one to replay");
    return NULL;
  }
  if (json->wanted_run == 0 || json->wanted_run == json->runs)
    json->cut_line = number;
  return g_steal_pointer (&next);
}

/* After a failure, the next call fails in the same way. */
static GstClReportFrame *
read_line (GstClReportJson *json, GError **error)
{
  if (json->cut_line || !gst_cl_report_rows_seek (json->rows, json->place, error))
    return NULL;
  json->place = json->rows->lines->place;

  g_autoptr (GstClReportFrame) line = gst_cl_report_rows_parse (json->rows, error);

  if (!line)
    line = pass_cut_line (json, error);
  if (!line)
    return NULL;
  if (starts_run (json, line)) {
    json->runs++;
    json->first_number = line->number;
    g_free (json->run_id);
    json->run_id = g_strdup (line->run_id);
  } else if (line->number < json->last_number) {
    (void) GST_CL_BAD_LINE (error, line->line, GST_CL_FRAME_TOO_LATE);
    return NULL;
  }
  json->last_number = line->number;
  json->place = json->rows->lines->next;
  line->run = json->runs;
  return g_steal_pointer (&line);
}

static GstClReportFrame *
read_frame (GstClReportJson *json, GError **error)
{
  g_autoptr (GstClReportFrame) frame =
      json->held ? g_steal_pointer (&json->held) : read_line (json, error);

  /* A program that writes to a pipe may need this frame to pass before it can go on. */
  while (frame && json->rows->lines->seekable) {
    g_autoptr (GError) later = NULL;
    g_autoptr (GstClReportFrame) line = read_line (json, &later);

    if (!line || line->run != frame->run || line->number != frame->number) {
      json->held = g_steal_pointer (&line);
      break;
    }
    if (!gst_cl_report_frame_merge (frame, line, error))
      return NULL;
  }
  return g_steal_pointer (&frame);
}

GstClReportFrame *
gst_cl_report_json_read (GstClReportJson *json, GError **error)
{
  while (json->wanted_run == 0 || json->runs <= json->wanted_run) {
    g_autoptr (GstClReportFrame) frame = read_frame (json, error);

    if (!frame || json->wanted_run == 0 || frame->run == json->wanted_run)
      return g_steal_pointer (&frame);
  }
  return NULL;
}
