/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attributes in the cells of CSV, and back from there and from JSON.
 *
 * A cell is `name=value|name=value`, which no spreadsheet takes for a number or a date. Bars,
 * equals signs, percent signs and control characters in either are escaped as in a URL. */
#pragma once

#include "gstclattribute.h"
#include "gstclreportfields.h"

#define GST_CL_VALUES_COLUMN "attributes"
#define GST_CL_CONFIDENCES_COLUMN "attribute-confidences"
#define GST_CL_VECTORS_COLUMN "attribute-vectors"

/* What one of those columns holds of @attributes, a structure from gst_cl_attributes_describe(). */
gchar *gst_cl_attributes_to_cell (const GstStructure *attributes, const gchar *column);

/* The list of those of an object or an event. Other programs have such a key too, so what is not in
 * our form is passed over. @names is the set of the report's names so far, which has a limit. */
GPtrArray *gst_cl_attributes_read (const GstClReportFields *fields, GHashTable *names);
