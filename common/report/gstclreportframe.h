/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a report says of one frame, read back from a line of JSON or from rows. */
#pragma once

#include "gstclcameramotionmeta.h"
#include "gstcleventmeta.h"
#include "gstclpointmeta.h"
#include "gstclreportobject.h"

/* Of what a frame is said to be searched for, and of the classes of a MOT file. */
#define GST_CL_MAX_REPORT_LABELS 4096

typedef struct {
  guint64 line; /* the first about it */
  guint64 number;
  guint run; /* from 1 */
  gchar *run_id; /* as a line of JSON states it, or NULL */
  gboolean follows_run; /* its number counts the frames of earlier runs too */
  GstClockTime pts, stream_time;
  gint width, height; /* 0 if the report does not say */
  gchar *source; /* or NULL */
  GPtrArray *searched; /* interned labels; NULL if the report does not say */
  gboolean partial; /* the search may have left objects out */
  GArray *objects; /* GstClReportObject */
  GArray *points; /* GstClPoint */
  GPtrArray *events; /* GstStructure */
  GstClCameraMotion *camera; /* or NULL */
} GstClReportFrame;

void gst_cl_report_frame_free (GstClReportFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClReportFrame, gst_cl_report_frame_free)

/* These give NULL on failure. */
GstClReportFrame *gst_cl_report_frame_from_json (
    const GString *text, guint64 line, GstClReportLabels *labels, GError **error);
GstClReportFrame *gst_cl_report_frame_from_csv (const GstClReportFields *row,
    const gchar *frame_column, const GstClObjectColumns *columns, GstClReportLabels *labels);
GstClReportFrame *gst_cl_report_frame_from_mot (const GstClReportFields *row,
    const gchar *frame_column, const GstClObjectColumns *columns, GstClReportLabels *labels);

#define GST_CL_FRAME_TOO_LATE "its frame comes too late; sort the lines by frame"

/* Moves to @frame what another row says of it. */
gboolean gst_cl_report_frame_merge (GstClReportFrame *frame, GstClReportFrame *row, GError **error);
