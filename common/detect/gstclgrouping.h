/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Merges a detector's overlapping hits, as OpenCV's groupRectangles() does. */
#pragma once

#include "gstclwindowsearch.h"

/* Working memory, kept because fresh pages would cost a crowded frame as much as grouping it does.
 * It starts as { 0 }. */
typedef struct {
  GArray *clumps, *numbers;
} GstClGrouping;

void gst_cl_grouping_clear (GstClGrouping *grouping);

/* Replaces @hits (GstClHit) by the means of their clusters of more than @min_neighbors members;
 * 0 keeps them all. Regions are grouped apart. Means are taken in floats if @single_precision. */
void gst_cl_group_hits (
    GstClGrouping *grouping, GArray *hits, guint min_neighbors, gboolean single_precision);
