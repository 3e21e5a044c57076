/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells which of the formats a report is in, and reads its rows. */
#include "gstclreportrows.h"

#include "gstclinput.h"

#define MOT_COLUMNS "frame,track,x,y,width,height,confidence,class,visibility,z"

/* A frame and a box. */
#define LEAST_COLUMNS 5

/* Titles may stand above the header or the first row. A line with so many numbers is no title. */
#define MAX_TITLES 16
#define NUMBERS_OF_A_ROW 4

static void
add_column (GstClReportRows *rows, const gchar *name)
{
  gchar *key = g_strdelimit (g_ascii_strdown (name, -1), "_ ", '-');

  rows->n_columns++;
  if (g_hash_table_contains (rows->columns, key))
    g_free (key);
  else
    g_hash_table_insert (rows->columns, key, GUINT_TO_POINTER (rows->n_columns));
}

static void
set_columns (
    GstClReportRows *rows, GstClRecordFormat format, const gchar *const *names, guint count)
{
  rows->format = format;
  rows->n_columns = 0;
  g_hash_table_remove_all (rows->columns);
  for (guint i = 0; i < count; i++)
    add_column (rows, names[i]);
}

static void
assume_columns (GstClReportRows *rows, GstClRecordFormat format)
{
  g_auto (GStrv) names = format == GST_CL_RECORD_MOT ? g_strsplit (MOT_COLUMNS, ",", -1)
                                                     : gst_cl_record_get_csv_columns (NULL, NULL);

  set_columns (rows, format, (const gchar *const *) names, g_strv_length (names));
}

const gchar *
gst_cl_report_rows_peek (const GstClReportRows *rows, const gchar *column)
{
  return gst_cl_csv_row_get (
      &rows->row, GPOINTER_TO_UINT (g_hash_table_lookup (rows->columns, column)) - 1);
}

static gboolean
take_header (GstClReportRows *rows, GError **error)
{
  static const gchar *const needed[] = { "x", "y", "width", "height" };

  rows->first = rows->lines->next;
  if (g_hash_table_contains (rows->columns, "bb-left")) {
    assume_columns (rows, GST_CL_RECORD_MOT);
    return TRUE;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (needed); i++) {
    if (!g_hash_table_contains (rows->columns, needed[i]))
      return GST_CL_BAD_LINE (error, rows->lines->place.number,
          "the header has no column %s. CSV needs frame, x, y, width and height; MOT rows need no "
          "header",
          needed[i]);
  }
  return TRUE;
}

static gboolean
is_row (GstClReportRows *rows)
{
  static const gchar *const kinds[] = { "object", "point", "event", "camera", "none", NULL };
  guint numbers = 0;
  gdouble number;

  assume_columns (rows, GST_CL_RECORD_CSV);
  if (g_strv_contains (kinds, gst_cl_report_rows_peek (rows, "kind")))
    return TRUE;
  assume_columns (rows, GST_CL_RECORD_MOT);
  for (guint i = 0; i < rows->row.cells->len; i++)
    numbers += gst_cl_cell_to_number (gst_cl_csv_row_get (&rows->row, i), &number);
  return numbers >= NUMBERS_OF_A_ROW;
}

static gboolean
find_format (GstClReportRows *rows, GError **error)
{
  GstClLineReader *lines = rows->lines;
  guint64 title = 0;

  rows->first = GST_CL_FIRST_LINE;
  for (guint i = 0; i <= MAX_TITLES && gst_cl_line_reader_read (lines, rows->first, error); i++) {
    const gchar *text = lines->text->str + strspn (lines->text->str, " \t");

    rows->first = lines->place;
    rows->format = GST_CL_RECORD_JSONL;
    if (*text == '{' || *text == '[')
      return TRUE;
    if (*text == '<')
      return GST_CL_BAD_FILE (error, "this is XML or a web page; from CVAT, export MOT 1.1");
    if (gst_cl_csv_row_find_separator (&rows->row, lines->text->str, LEAST_COLUMNS)) {
      set_columns (rows, GST_CL_RECORD_CSV, (const gchar *const *) rows->row.cells->pdata,
          rows->row.cells->len);
      if (g_hash_table_contains (rows->columns, "frame"))
        return take_header (rows, error);
      if (is_row (rows))
        return TRUE;
    }

    /* A first row that is damaged must not pass for a title. */
    const gboolean damaged = g_ascii_isdigit (*text) && text[strspn (text, "0123456789")] == ',';

    title = title && !damaged ? title : lines->place.number;
    rows->first = lines->next;
    if (damaged)
      break;
  }
  if (*error)
    return FALSE;
  return !title ||
      GST_CL_BAD_LINE (error, title,
          "not a report: neither JSON, nor a CSV header with frame, nor a MOT row of frame, "
          "track, x, y, width and height");
}

gboolean
gst_cl_report_rows_init (
    GstClReportRows *rows, GstClLineReader *lines, const gchar *label, GError **error)
{
  *rows = (GstClReportRows){ lines, .label = g_intern_string (label), .classes = g_ptr_array_new (),
    .columns = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  gst_cl_csv_row_init (&rows->row);
  return find_format (rows, error);
}

void
gst_cl_report_rows_clear (GstClReportRows *rows)
{
  gst_cl_line_reader_free (rows->lines);
  g_ptr_array_unref (rows->classes);
  gst_cl_csv_row_clear (&rows->row);
  g_hash_table_unref (rows->columns);
}

gboolean
gst_cl_report_rows_seek (GstClReportRows *rows, GstClLinePlace place, GError **error)
{
  for (; gst_cl_line_reader_read (rows->lines, place, error); place = rows->lines->next) {
    if (rows->format == GST_CL_RECORD_JSONL)
      return TRUE;

    /* Files that were joined repeat their header. */
    gst_cl_csv_row_split (&rows->row, rows->lines->text->str);
    if (g_ascii_strcasecmp (gst_cl_report_rows_peek (rows, "frame"), "frame") != 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean
check_cells (GstClReportRows *rows, GError **error)
{
  const GstClLineReader *lines = rows->lines;
  const gboolean is_short = rows->row.written < rows->n_columns;

  if (rows->row.cells->len > rows->n_columns)
    return GST_CL_BAD_LINE (error, lines->place.number,
        "%u cells, but there are only %u columns; is there a decimal comma, or a comma in a label?",
        rows->row.cells->len, rows->n_columns);
  if (rows->format == GST_CL_RECORD_CSV && is_short && !lines->ended && !rows->ragged)
    return GST_CL_BAD_LINE (error, lines->place.number, "the file ends in the middle of this row");
  rows->ragged |= is_short;
  return TRUE;
}

GstClReportFrame *
gst_cl_report_rows_parse (GstClReportRows *rows, GError **error)
{
  const GstClReportFields row = { NULL, &rows->row, rows->columns, rows->lines->place.number,
    error };

  if (rows->format == GST_CL_RECORD_JSONL)
    return gst_cl_report_frame_from_json (rows->lines->text, row.line, rows->label, error);
  if (!check_cells (rows, error))
    return NULL;
  return rows->format == GST_CL_RECORD_CSV
      ? gst_cl_report_frame_from_csv (&row, rows->label)
      : gst_cl_report_frame_from_mot (&row, rows->label, rows->classes);
}
