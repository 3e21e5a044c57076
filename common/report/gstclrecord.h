/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clreport says of one frame. */
#pragma once

#include <gst/gst.h>

typedef struct {
  guint64 number;
  GstClockTime stream_time;
  gint width, height;
  const gchar *source; /* or NULL */
  const gchar *run; /* or NULL */
  gboolean wall_clock;
  gboolean final; /* no frame, but the events that the end of the stream caused after this one */
} GstClRecordFrame;

/* A `cl-report` structure: the fields of a JSON line, with `pts` and `stream-time` as GstClockTime.
 */
GstStructure *gst_cl_record_new (GstBuffer *buffer, const GstClRecordFrame *frame);

/* The time in UTC, as reports have it. */
gchar *gst_cl_record_format_now (void);
