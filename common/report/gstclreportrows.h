/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells which of the formats a report is in, and reads its rows. A line of JSON is a row too. */
#pragma once

#include "gstcllinereader.h"
#include "gstclrecordtext.h"
#include "gstclreportframe.h"

typedef struct {
  GstClLineReader *lines;
  GstClRecordFormat format; /* CVAT's is read as MOT */
  GstClLinePlace first; /* of the rows */
  gint first_frame; /* the number of the video's first frame; -1 if the format does not say */
  GstClReportLabels labels;

  /* Of CSV and MOT: */
  const gchar *frame_column;
  GstClObjectColumns object_columns;
  gboolean follows_header; /* the header was repeated just before the current row */

  /*< private >*/
  GstClCsvRow row;
  goffset split_offset; /* of the line that @row holds */
  GStrv names; /* of the columns, as the file spells them */
  guint n_named, n_columns; /* the second counts those at the end that have no name */
  GHashTable *columns;
  gboolean has_header;
  gboolean ragged; /* a row has left out the empty cells at its end */
} GstClReportRows;

/* Takes @lines, and reads up to the first row. Clear @rows even if that fails. */
gboolean gst_cl_report_rows_init (
    GstClReportRows *rows, GstClLineReader *lines, const gchar *label, GError **error);
void gst_cl_report_rows_clear (GstClReportRows *rows);

/* Goes to the first row from @place on. FALSE at the end too, without an error. */
gboolean gst_cl_report_rows_seek (GstClReportRows *rows, GstClLinePlace place, GError **error);

/* All that the current row says. Its frame has the number that the file has. @error is not NULL. */
GstClReportFrame *gst_cl_report_rows_parse (GstClReportRows *rows, GError **error);

/* These look at single cells of the current row of CSV or MOT, which is far quicker. */
const gchar *gst_cl_report_rows_peek (const GstClReportRows *rows, const gchar *column);
gboolean gst_cl_report_rows_peek_frame (const GstClReportRows *rows, guint64 *number);
gboolean gst_cl_report_rows_have_mot_class (const GstClReportRows *rows);

/* Whether it is a table as clreport writes it, which has a row for every frame. */
gboolean gst_cl_report_rows_have_kinds (const GstClReportRows *rows);
