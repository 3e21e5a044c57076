/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clreport says of one frame. */
#pragma once

#include "gstclobjectmeta.h"

typedef struct {
  guint64 number;
  GstClockTime stream_time;
  gint width, height;
  gboolean with_vectors;
  const gchar *source; /* or NULL */
  const gchar *run; /* or NULL */
  gboolean wall_clock;
  const GPtrArray *events; /* GstStructure */
  gboolean final; /* no frame, but the events that the end of the stream caused after this one */
} GstClRecordFrame;

/* A `cl-report` structure: the fields of a JSON line, with `pts` and `stream-time` as GstClockTime.
 */
GstStructure *gst_cl_record_new (GstBuffer *buffer, const GstClRecordFrame *frame);

/* The names of GstClObjectKind in reports. */
#define GST_CL_OBJECT_KIND_NAMES ((const gchar *const[]){ "detection", "motion" })

/* The kind of an object whose record does not state one. Formats 1 and 2 never do. */
static inline GstClObjectKind
gst_cl_record_get_usual_kind (const gchar *label)
{
  return g_str_equal (label, GST_CL_OBJECT_KIND_NAMES[GST_CL_OBJECT_KIND_MOTION])
      ? GST_CL_OBJECT_KIND_MOTION
      : GST_CL_OBJECT_KIND_DETECTION;
}

/* The time in UTC, as reports have it. */
gchar *gst_cl_record_format_now (void);
