/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scans a table once, for the order of its rows and for the runs that were appended to it.
 *
 * A run is what a pipeline wrote between its start and its stop. A section is a part of a run in
 * which frame numbers do not fall. MOTChallenge sorts its ground truth by track, and a spreadsheet
 * sorts by anything, so a run can have many sections. */
#pragma once

#include "gstclreportrows.h"

typedef struct {
  GstClLinePlace place; /* of its first row */
  goffset end;
  guint run; /* from 1 */
  guint64 number; /* the frame in that row, or less if that is not known */
} GstClReportSection;

/* GstClReportSection, in the order of the file; never empty. NULL on failure. A pipe is not
 * scanned, and is one section. */
GArray *gst_cl_report_index_new (GstClReportRows *rows, GError **error);
