/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Merges a detector's overlapping hits, as OpenCV's groupRectangles() does. */
#pragma once

#include "gstclsweep.h"

/* Replaces @hits (GstClHit) by the means of their clusters of more than @min_neighbors members;
 * 0 keeps them all. Regions are grouped apart. Means are taken in floats if @single_precision. */
void gst_cl_group_hits (GArray *hits, guint min_neighbors, gboolean single_precision);
