/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records as text. */
#pragma once

#include <gst/gst.h>

typedef enum {
  GST_CL_RECORD_JSONL,
  GST_CL_RECORD_CSV,
  GST_CL_RECORD_MOT,
  GST_CL_RECORD_CVAT,
} GstClRecordFormat;

/* MOT has no column for the run. A comment with these words stands before each later one. */
#define GST_CL_MOT_RUN_COMMENT "clreport run"

void gst_cl_record_append_json (GString *text, const GstStructure *record);

/* The columns of a CSV file that starts with @first_line, or of a new one if that is NULL. */
GStrv gst_cl_record_get_csv_columns (const gchar *first_line, GError **error);

/* Events are left out unless @columns has their `type`, and the camera unless it has `motion`. */
void gst_cl_record_append_csv (GString *text, const GstStructure *record, GStrv columns);

/* If @tracked, objects without a track are left out. With @classes, a list of interned labels to
 * which new ones are added, the rows are in CVAT's form. */
void gst_cl_record_append_mot (
    GString *text, GstBuffer *buffer, guint64 number, gboolean tracked, GPtrArray *classes);
