/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells which of the formats a report is in, and reads its rows. */
#include "gstclreportrows.h"

#include "gstclinput.h"
#include "gstclnumbers.h"

#define MOT_COLUMNS "frame,track,x,y,width,height,confidence,class,visibility,z"

/* A frame and a box. */
#define LEAST_COLUMNS 5

/* Titles may stand above the header or the first row. A line with so many numbers is no title. */
#define MAX_TITLES 16
#define NUMBERS_OF_A_ROW 4

/* A column is found by its name as the file spells it, and as clreport would. Takes @names. */
static void
set_columns (GstClReportRows *rows, GstClRecordFormat format, GStrv names)
{
  gboolean from_zero;

  g_hash_table_remove_all (rows->columns);
  g_strfreev (rows->names);
  rows->names = names;
  rows->n_named = rows->n_columns = g_strv_length (names);
  for (guint i = rows->n_named; i > 0; i--) {
    g_hash_table_insert (rows->columns, g_strdup (names[i - 1]), GUINT_TO_POINTER (i));
    g_hash_table_insert (rows->columns,
        g_strdelimit (g_ascii_strdown (names[i - 1], -1), "_ ", '-'), GUINT_TO_POINTER (i));
  }
  rows->format = format;
  rows->object_columns = gst_cl_object_columns_find ((const gchar *const *) names);
  rows->frame_column = gst_cl_frame_column_find ((const gchar *const *) names, &from_zero);
  rows->first_frame = format == GST_CL_RECORD_MOT ? 1 : from_zero ? 0 : -1;
}

/* From 1; 0 if there is no such column. */
static guint
position_of (const GstClReportRows *rows, const gchar *column)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (rows->columns, column));
}

const gchar *
gst_cl_report_rows_peek (const GstClReportRows *rows, const gchar *column)
{
  return gst_cl_csv_row_get (&rows->row, position_of (rows, column) - 1);
}

gboolean
gst_cl_report_rows_peek_frame (const GstClReportRows *rows, guint64 *number)
{
  const gchar *cell = gst_cl_report_rows_peek (rows, rows->frame_column);
  gdouble value;

  if (gst_cl_csv_row_read_number (&rows->row, cell, &value) != GST_CL_CELL_NUMBER ||
      !gst_cl_number_is_whole (value, 0, GST_CL_MAX_WHOLE))
    return FALSE;
  *number = (guint64) value;
  return TRUE;
}

/* Rows of ten cells end with a position in the world; those of nine, with a class and a visibility.
 */
gboolean
gst_cl_report_rows_have_mot_class (const GstClReportRows *rows)
{
  return rows->format == GST_CL_RECORD_MOT && rows->object_columns.label_is_class &&
      *gst_cl_report_rows_peek (rows, rows->object_columns.label) &&
      (rows->has_header || !*gst_cl_report_rows_peek (rows, "z"));
}

gboolean
gst_cl_report_rows_have_kinds (const GstClReportRows *rows)
{
  return position_of (rows, "kind") > 0;
}

/* Frame, track, and a box's corner and size. */
static gboolean
has_mot_order (const GstClReportRows *rows)
{
  const GstClObjectColumns *columns = &rows->object_columns;
  gboolean ordered = position_of (rows, rows->frame_column) == 1 &&
      (position_of (rows, "id") == 2 || position_of (rows, columns->track) == 2) &&
      (columns->form == GST_CL_BOX_XY_SIZE || columns->form == GST_CL_BOX_CORNER_SIZE);

  for (guint i = 0; i < G_N_ELEMENTS (columns->box); i++)
    ordered &= position_of (rows, columns->box[i]) == 3 + i;
  return ordered;
}

/* A header in MOT's order may stand above MOT's rows, which count from 1. That is certain only if
 * it has MOT's names or is a comment; and clreport's names always count from 0. */
static void
recognise_mot (GstClReportRows *rows, gboolean commented)
{
  GstClObjectColumns *columns = &rows->object_columns;
  const gboolean ordered = has_mot_order (rows);

  if (columns->has_mot_names || (ordered && commented)) {
    rows->format = GST_CL_RECORD_MOT;
    rows->first_frame = 1;
  } else if (ordered && (position_of (rows, "x") != 3 || position_of (rows, "width") != 5)) {
    rows->first_frame = position_of (rows, "frame") ? -1 : rows->first_frame;
  } else {
    return;
  }
  if (!position_of (rows, columns->track))
    columns->track = "id";
}

/* Takes the current cells as the header. */
static gboolean
take_header (GstClReportRows *rows, guint64 line, gboolean commented, GError **error)
{
  const GstClObjectColumns *columns = &rows->object_columns;
  GStrv names = g_new0 (gchar *, rows->row.cells->len + 1);

  for (guint i = 0; i < rows->row.cells->len; i++)
    names[i] = g_strdup (gst_cl_csv_row_get (&rows->row, i));
  set_columns (rows, GST_CL_RECORD_CSV, names);
  if (!rows->frame_column)
    return GST_CL_BAD_LINE (error, line,
        "the header has no column of frame numbers. Add one named frame, which counts from 0");
  if (columns->form == GST_CL_BOX_NONE)
    return GST_CL_BAD_LINE (
        error, line, "the header names no box. It needs the columns " GST_CL_BOX_COLUMNS_ADVICE);
  if (columns->repeated)
    return GST_CL_BAD_LINE (
        error, line, "the header has two columns named %s; remove one", columns->repeated);
  rows->n_columns = rows->row.written;
  rows->has_header = TRUE;
  recognise_mot (rows, commented);
  return TRUE;
}

static guint
count_numbers (const GstClCsvRow *row)
{
  guint count = 0;
  gdouble number;

  for (guint i = 0; i < row->cells->len; i++)
    count +=
        gst_cl_csv_row_read_number (row, gst_cl_csv_row_get (row, i), &number) != GST_CL_CELL_TEXT;
  return count;
}

/* Takes the current cells as a row of MOT, or of clreport's CSV without its header. */
static gboolean
take_first_row (GstClReportRows *rows)
{
  static const gchar *const kinds[] = { "object", "point", "event", "camera", "none", NULL };

  set_columns (rows, GST_CL_RECORD_CSV, gst_cl_record_get_csv_columns (NULL, NULL));
  if (g_strv_contains (kinds, gst_cl_report_rows_peek (rows, "kind")))
    return TRUE;
  set_columns (rows, GST_CL_RECORD_MOT, g_strsplit (MOT_COLUMNS, ",", -1));
  return count_numbers (&rows->row) >= NUMBERS_OF_A_ROW;
}

/* NumPy writes its header as a comment. One with a word for each cell of the first row is that. */
static gboolean
take_commented_header (GstClReportRows *rows, GError **error)
{
  g_auto (GStrv) comments = g_strsplit (rows->lines->comments->str, "\n", -1);
  GstClCsvRow *row = &rows->row;
  const gchar separator = row->separator;
  const guint count = row->cells->len;

  for (guint i = 0; comments[i]; i++) {
    const gboolean is_header = gst_cl_csv_row_find_separator (row, comments[i], count) &&
        count_numbers (row) == 0 &&
        (row->separator != ' ' || (separator == ' ' && row->cells->len == count));

    row->separator = separator;
    if (is_header)
      return take_header (rows, rows->lines->comments_number + i, TRUE, error);
  }
  return TRUE;
}

/* What is known of the lines above the first row. */
typedef struct {
  guint64 first_title;
  GError *header; /* why one with several cells is no header */
  GError *sentence; /* the same for one with several words, which is most likely a title */
} Preamble;

/* Whether the current line is the header or the first row, or @error says that it is neither. */
static gboolean
starts_table (GstClReportRows *rows, Preamble *above, GError **error)
{
  const GstClLineReader *lines = rows->lines;
  g_autoptr (GError) cause = NULL;

  /* Ultralytics' box is a single column. */
  if (!gst_cl_csv_row_find_separator (&rows->row, lines->text->str, LEAST_COLUMNS) &&
      !gst_cl_csv_row_find_separator (&rows->row, lines->text->str, 2))
    return FALSE;
  if (take_header (rows, lines->place.number, FALSE, &cause)) {
    rows->first = lines->next;
    return TRUE;
  }

  GError **why = rows->row.separator == ' ' ? &above->sentence : &above->header;

  if (rows->row.cells->len < LEAST_COLUMNS) {
    if (rows->frame_column && !*why)
      *why = g_steal_pointer (&cause);
    return FALSE;
  }
  if (!take_first_row (rows)) {
    if (!*why)
      *why = g_steal_pointer (&cause);
    return FALSE;
  }

  /* A header that is not understood must not pass for a title above MOT's rows. */
  why = above->header ? &above->header : why;
  if (*why)
    g_propagate_error (error, g_steal_pointer (why));
  else if (rows->format == GST_CL_RECORD_MOT)
    take_commented_header (rows, error);
  return TRUE;
}

static gboolean
find_format (GstClReportRows *rows, Preamble *above, GError **error)
{
  GstClLineReader *lines = rows->lines;

  rows->first = GST_CL_FIRST_LINE;
  for (guint i = 0; i <= MAX_TITLES && gst_cl_line_reader_read (lines, rows->first, error); i++) {
    const gchar *text = lines->text->str + strspn (lines->text->str, " \t");

    rows->first = lines->place;
    if (*text == '{') {
      rows->format = GST_CL_RECORD_JSONL;
      rows->first_frame = 0;
      return TRUE;
    }
    if (*text == '[')
      return GST_CL_BAD_LINE (error, lines->place.number,
          "a JSON list cannot be read. Write CSV, or a line of JSON for each frame");
    if (*text == '<')
      return GST_CL_BAD_FILE (error, "this is XML or a web page; from CVAT, export MOT 1.1");
    if (starts_table (rows, above, error))
      return !*error;

    /* A first row that is damaged must not pass for a title. */
    const gboolean damaged = g_ascii_isdigit (*text) && text[strspn (text, "0123456789")] == ',';

    if (damaged || !above->first_title)
      above->first_title = lines->place.number;
    rows->first = lines->next;
    if (damaged)
      break;
  }
  if (*error)
    return FALSE;
  if (above->header) {
    g_propagate_error (error, g_steal_pointer (&above->header));
    return FALSE;
  }
  return !above->first_title ||
      GST_CL_BAD_LINE (error, above->first_title,
          "not a report: neither JSON, nor a CSV header with frame, nor a MOT row of frame, "
          "track, x, y, width and height");
}

gboolean
gst_cl_report_rows_init (
    GstClReportRows *rows, GstClLineReader *lines, const gchar *label, GError **error)
{
  Preamble above = { 0 };

  *rows = (GstClReportRows){ lines, GST_CL_RECORD_JSONL, .split_offset = -1,
    .columns = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  gst_cl_report_labels_init (&rows->labels, label);
  gst_cl_csv_row_init (&rows->row);

  const gboolean found = find_format (rows, &above, error);

  g_clear_error (&above.header);
  g_clear_error (&above.sentence);
  return found;
}

void
gst_cl_report_rows_clear (GstClReportRows *rows)
{
  gst_cl_line_reader_free (rows->lines);
  gst_cl_report_labels_clear (&rows->labels);
  gst_cl_csv_row_clear (&rows->row);
  g_hash_table_unref (rows->columns);
  g_strfreev (rows->names);
}

static void
split (GstClReportRows *rows)
{
  const GstClObjectColumns *columns = &rows->object_columns;

  if (rows->split_offset == rows->lines->place.offset)
    return;
  rows->split_offset = rows->lines->place.offset;
  gst_cl_csv_row_split (&rows->row, rows->lines->text->str);
  for (guint i = 0; !rows->row.decimal_mark && i <= G_N_ELEMENTS (columns->box); i++) {
    const gchar *column = i < G_N_ELEMENTS (columns->box) ? columns->box[i] : columns->confidence;

    gst_cl_csv_row_learn_decimal_mark (&rows->row, gst_cl_report_rows_peek (rows, column));
  }
}

gboolean
gst_cl_report_rows_seek (GstClReportRows *rows, GstClLinePlace place, GError **error)
{
  rows->follows_header = FALSE;
  for (; gst_cl_line_reader_read (rows->lines, place, error); place = rows->lines->next) {
    if (rows->format == GST_CL_RECORD_JSONL)
      return TRUE;

    /* Files that were joined repeat their header. */
    split (rows);
    if (g_ascii_strcasecmp (
            gst_cl_report_rows_peek (rows, rows->frame_column), rows->frame_column) != 0)
      return TRUE;
    rows->follows_header = TRUE;
  }
  return FALSE;
}

static gboolean
check_cells (GstClReportRows *rows, GError **error)
{
  const GstClLineReader *lines = rows->lines;
  const gboolean is_short = rows->row.written < rows->n_named;

  if (rows->row.cells->len > rows->n_columns)
    return GST_CL_BAD_LINE (error, lines->place.number,
        "%u cells, but there are only %u columns; is there a comma in a number or in a label?",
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
  GstClObjectColumns columns = rows->object_columns;

  if (rows->format == GST_CL_RECORD_JSONL)
    return gst_cl_report_frame_from_json (rows->lines->text, row.line, &rows->labels, error);
  if (!check_cells (rows, error))
    return NULL;
  if (rows->format == GST_CL_RECORD_CSV)
    return gst_cl_report_frame_from_csv (&row, rows->frame_column, &columns, &rows->labels);
  if (columns.label_is_class && !gst_cl_report_rows_have_mot_class (rows))
    columns.label = "label";
  return gst_cl_report_frame_from_mot (&row, rows->frame_column, &columns, &rows->labels);
}
