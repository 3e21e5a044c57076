/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One object of a report, read from a row or from a member of a JSON line. */
#pragma once

#include "gstclobjectmeta.h"
#include "gstclreportcolumns.h"
#include "gstclreportfields.h"

typedef struct {
  GstClObject object; /* without its box; it owns its labels; its id may be missing or repeated */
  gdouble left, top, right, bottom; /* they may lie outside the frame */
  gboolean normalized; /* the edges are fractions of the frame's size, not pixels */
  GStrv zones; /* or NULL */
  GArray *landmarks, *landmark_confidences; /* gfloat, or NULL */
  GPtrArray *attributes; /* a list, as gstclattribute.h has them */
  gint64 tracklet;
  gdouble speed;
  guint64 line;
} GstClReportObject;

/* What one report has interned. */
typedef struct {
  const gchar *fallback; /* for objects that have none */
  GPtrArray *classes; /* the names of a MOT file's classes, from class 1 */
  GHashTable *seen; /* the searched labels */
  GHashTable *attribute_names;
} GstClReportLabels;

void gst_cl_report_labels_init (GstClReportLabels *labels, const gchar *fallback);
void gst_cl_report_labels_clear (GstClReportLabels *labels);

/* For a searched label. Fails in @fields, and gives the fallback, if the report has too many. */
const gchar *gst_cl_report_labels_intern (
    GstClReportLabels *labels, const GstClReportFields *fields, const gchar *label);

/* Both append to @objects, which is made by gst_cl_report_objects_new(), and fail in @fields. */
void gst_cl_report_objects_read (GArray *objects, const GstClReportFields *fields,
    const GstClObjectColumns *columns, GstClReportLabels *labels);
void gst_cl_report_objects_read_json (
    GArray *objects, const GstClReportFields *fields, GstClReportLabels *labels);

/* The same by MOT's rules, for a class and for a box to ignore. */
void gst_cl_report_objects_read_mot (GArray *objects, const GstClReportFields *fields,
    const GstClObjectColumns *columns, GstClReportLabels *labels);

GArray *gst_cl_report_objects_new (void);
