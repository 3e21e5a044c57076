/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running counts for each line or zone, and each label. Any thread may use it. */
#pragma once

#include "gstclzoneshape.h"

#include <gst/gst.h>

typedef enum {
  GST_CL_COUNT_LEFT,
  GST_CL_COUNT_RIGHT,
  GST_CL_COUNT_ENTER,
  GST_CL_COUNT_LEAVE,
  GST_CL_COUNT_LOITER,
  GST_CL_COUNT_OCCUPANCY,
  GST_CL_N_COUNTS,
} GstClCountKind;

typedef struct GstClCounts GstClCounts;

GstClCounts *gst_cl_counts_new (void);
void gst_cl_counts_free (GstClCounts *counts);

/* A shape keeps the counts of an earlier one of its name and kind. The others' are dropped. */
void gst_cl_counts_set_shapes (GstClCounts *counts, const GArray *shapes);

/* Totals one for an interned @label at the shape of this @index. Entering and leaving also change
 * the occupancy, which is returned. */
guint64 gst_cl_counts_add (
    GstClCounts *counts, guint index, const gchar *label, GstClCountKind what);

/* Counts an object in the zone of this @index under the label @to instead of @from: its entry, and
 * its loitering if it is @loitering. Returns the occupancy of @to. */
guint64 gst_cl_counts_relabel (
    GstClCounts *counts, guint index, const gchar *from, const gchar *to, gboolean loitering);

/* Over all labels. */
guint64 gst_cl_counts_get_total (GstClCounts *counts, guint index, GstClCountKind what);

/* Sets all to 0 but the occupancy. */
void gst_cl_counts_reset (GstClCounts *counts);

/* A structure for each shape, which has one for each label. */
GstStructure *gst_cl_counts_describe (GstClCounts *counts);
