/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checked reading of named values, alike from a JSON object and from a row of cells.
 *
 * Failure is sticky: after the first, every call gives its fallback, and @error stays. A value that
 * is missing, null or empty gives the fallback too. */
#pragma once

#include "gstclcsvrow.h"

#include <json-glib/json-glib.h>

typedef struct {
  JsonObject *json; /* or NULL, for: */
  const GstClCsvRow *csv;
  GHashTable *columns; /* from a name to its index plus one */

  guint64 line;
  GError **error; /* not NULL */
} GstClReportFields;

/* Whether there is such a key or column, even if it is empty. */
gboolean gst_cl_report_fields_know (const GstClReportFields *fields, const gchar *name);

/* Whether there is a value; and whether that is a number. */
gboolean gst_cl_report_fields_have (const GstClReportFields *fields, const gchar *name);
gboolean gst_cl_report_fields_is_number (const GstClReportFields *fields, const gchar *name);

void gst_cl_report_fields_fail (const GstClReportFields *fields, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Fails unless each of @names, which end with NULL, has a value. */
void gst_cl_report_fields_require (const GstClReportFields *fields, const gchar *const *names);

void gst_cl_report_fields_refuse (
    const GstClReportFields *fields, const gchar *name, const gchar *wanted);

gdouble gst_cl_report_fields_get_number (const GstClReportFields *fields, const gchar *name,
    gdouble least, gdouble most, gdouble fallback);

gfloat gst_cl_report_fields_get_float (
    const GstClReportFields *fields, const gchar *name, gfloat fallback);

/* Fails if it is missing. Its fallback is @least. */
gdouble gst_cl_report_fields_need_number (
    const GstClReportFields *fields, const gchar *name, gdouble least, gdouble most);

/* @most is at most GST_CL_MAX_WHOLE. */
gint64 gst_cl_report_fields_get_whole (
    const GstClReportFields *fields, const gchar *name, gint64 least, gint64 most, gint64 fallback);
#define GST_CL_MAX_WHOLE (G_GINT64_CONSTANT (1) << 53)

gboolean gst_cl_report_fields_get_flag (const GstClReportFields *fields, const gchar *name);

/* Valid UTF-8, which lives as long as the fields do. */
const gchar *gst_cl_report_fields_get_text (
    const GstClReportFields *fields, const gchar *name, const gchar *fallback);

/* These two give NULL for an empty list. In a cell, bars part the members. */
GStrv gst_cl_report_fields_get_words (const GstClReportFields *fields, const gchar *name);

/* gfloat; NaN where one is missing. @pairs are x and y in turn. */
GArray *gst_cl_report_fields_get_floats (
    const GstClReportFields *fields, const gchar *name, gboolean pairs);

void gst_cl_report_fields_get_matrix (
    const GstClReportFields *fields, const gchar *name, gdouble matrix[9]);

/* A list in JSON, or NULL. */
JsonArray *gst_cl_report_fields_get_list (const GstClReportFields *fields, const gchar *name);

/* An object in JSON. Anything else gives NULL, and is no failure. */
JsonObject *gst_cl_report_fields_get_object (const GstClReportFields *fields, const gchar *name);

/* An object in JSON, or a dictionary as Python prints it into a cell. NULL if it is missing. */
JsonObject *gst_cl_report_fields_dup_object (const GstClReportFields *fields, const gchar *name);

/* NULL unless @text is one JSON object. */
JsonObject *gst_cl_report_parse_object (const gchar *text);
