/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a report says of one frame, read back from a line of JSON or from rows. */
#pragma once

#include "gstclcameramotionmeta.h"
#include "gstcleventmeta.h"
#include "gstclobjectmeta.h"
#include "gstclpointmeta.h"
#include "gstclreportfields.h"

/* Of what a frame is said to be searched for, and of the classes of a MOT file. */
#define GST_CL_MAX_REPORT_LABELS 4096

typedef struct {
  GstClObject object; /* its box may leave the frame; its id may be missing or repeated */
  GStrv zones; /* or NULL */
  GArray *landmarks; /* gfloat, or NULL */
  guint64 line;
} GstClReportObject;

typedef struct {
  guint64 line; /* the first about it */
  guint64 number; /* from 0 */
  GstClockTime pts, stream_time;
  gint width, height; /* 0 if the report does not say */
  gchar *source; /* or NULL */
  GPtrArray *searched; /* interned labels; NULL if the report does not say */
  GArray *objects; /* GstClReportObject */
  GArray *points; /* GstClPoint */
  GPtrArray *events; /* GstStructure */
  GstClCameraMotion *camera; /* or NULL */
} GstClReportFrame;

void gst_cl_report_frame_free (GstClReportFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClReportFrame, gst_cl_report_frame_free)

/* These give NULL on failure. @label, which is interned, is that of objects that have none. */
GstClReportFrame *gst_cl_report_frame_from_json (
    const GString *text, guint64 line, const gchar *label, GError **error);
GstClReportFrame *gst_cl_report_frame_from_csv (const GstClReportFields *row, const gchar *label);

/* @classes has the interned label of each class, from the first. */
GstClReportFrame *gst_cl_report_frame_from_mot (
    const GstClReportFields *row, const gchar *label, const GPtrArray *classes);

/* Moves to @frame what another row says of it. */
gboolean gst_cl_report_frame_merge (GstClReportFrame *frame, GstClReportFrame *row, GError **error);
