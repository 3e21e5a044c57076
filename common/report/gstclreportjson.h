/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the frames of JSON lines, which must be in order, and finds their runs on the way. */
#pragma once

#include "gstclreportrows.h"

typedef struct {
  guint runs; /* so far */
  guint64 cut_line; /* the line, cut short, at which the report has ended; or 0 */

  /*< private >*/
  GstClReportRows *rows;
  guint wanted_run;
  GstClLinePlace place; /* of the next line */
  GstClReportFrame *held; /* a line that was read ahead */
  gchar *run_id;
  guint64 first_number, last_number; /* of the current run */
} GstClReportJson;

/* Starts, or starts again, at the first line. @json is zeroed before the first call. It borrows
 * @rows. With a @run above 0, only that run is read. */
void gst_cl_report_json_start (GstClReportJson *json, GstClReportRows *rows, guint run);
void gst_cl_report_json_clear (GstClReportJson *json);

/* NULL at the end too, without an error. @error is not NULL. */
GstClReportFrame *gst_cl_report_json_read (GstClReportJson *json, GError **error);
