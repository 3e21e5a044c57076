/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cells of a row of CSV, as clreport or a spreadsheet wrote it. */
#pragma once

#include <glib.h>

typedef struct {
  gchar separator; /* a space stands for any run of them */
  gchar decimal_mark; /* the file's, or 0 while none of its numbers has shown it */
  GPtrArray *cells; /* const gchar *, up to the last that is not empty */
  guint written; /* counting the empty ones at the end too */

  /*< private >*/
  GString *storage;
} GstClCsvRow;

void gst_cl_csv_row_init (GstClCsvRow *row);
void gst_cl_csv_row_clear (GstClCsvRow *row);

/* Takes away quotes, the spaces around a cell, and the apostrophe that guards a formula. */
void gst_cl_csv_row_split (GstClCsvRow *row, const gchar *line);

/* Splits at the first usual separator that gives at least @count cells. FALSE if none does. */
gboolean gst_cl_csv_row_find_separator (GstClCsvRow *row, const gchar *line, guint count);

/* Empty for any @index that the row does not have. */
static inline const gchar *
gst_cl_csv_row_get (const GstClCsvRow *row, guint index)
{
  return index < row->cells->len ? g_ptr_array_index (row->cells, index) : "";
}

typedef enum {
  GST_CL_CELL_TEXT,
  GST_CL_CELL_NUMBER,
  GST_CL_CELL_AMBIGUOUS, /* such as 1,234 while the decimal mark is unknown */
} GstClCellKind;

/* Reads all of @cell as one number. Points and commas may be decimal marks or part thousands. */
GstClCellKind gst_cl_csv_row_read_number (
    const GstClCsvRow *row, const gchar *cell, gdouble *number);

/* Sets the decimal mark if @cell shows it. It must hold a number below 100,000, or none. */
void gst_cl_csv_row_learn_decimal_mark (GstClCsvRow *row, const gchar *cell);

/* A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first. */
#define GST_CL_FORMULA_STARTS "=+-@\t\r"
