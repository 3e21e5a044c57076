/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the frames of CSV or MOT in order, by merging the table's sections. */
#pragma once

#include "gstclreportrows.h"

typedef struct GstClReportTable GstClReportTable;

/* Borrows @rows. With a @run above 0, only that run is read. @error is never NULL, nor below. */
GstClReportTable *gst_cl_report_table_new (GstClReportRows *rows, guint run, GError **error);
void gst_cl_report_table_free (GstClReportTable *table);

void gst_cl_report_table_rewind (GstClReportTable *table);

/* By run, then by frame. NULL at the end too, without an error. */
GstClReportFrame *gst_cl_report_table_read (GstClReportTable *table, GError **error);

guint gst_cl_report_table_count_runs (const GstClReportTable *table);
gboolean gst_cl_report_table_has_frame_zero (const GstClReportTable *table);
