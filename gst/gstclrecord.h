/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clreport says of one frame, and that record as text. */
#pragma once

#include <gst/gst.h>

typedef enum {
  GST_CL_RECORD_JSONL,
  GST_CL_RECORD_CSV,
  GST_CL_RECORD_MOT,
} GstClRecordFormat;

typedef struct {
  guint64 number;
  gint width, height;
  const gchar *source; /* or NULL */
  gboolean wall_clock;
} GstClRecordFrame;

/* A `cl-report` structure: the fields of a JSON line, with `pts` as a GstClockTime. */
GstStructure *gst_cl_record_new (GstBuffer *buffer, const GstClRecordFrame *frame);

void gst_cl_record_append_json (GString *text, const GstStructure *record);
void gst_cl_record_append_csv_header (GString *text);
void gst_cl_record_append_csv (GString *text, const GstStructure *record);
void gst_cl_record_append_mot (GString *text, GstBuffer *buffer, guint64 number);
