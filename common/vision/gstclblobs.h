/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The connected regions of a foreground mask. */
#pragma once

#include "gstclframe.h"
#include "motion.h"

/* Starts as { 0 }. */
typedef struct {
  GstClArray counts, edges, nodes, blobs;
} GstClBlobFinder;

/* Returns the 8-connected regions of at least @min_area pixels, which must not be 0, as GstClBlob
 * in reading order. The padding of @mask's rows must be 0. It waits for the device. */
GArray *gst_cl_blob_finder_run (
    GstClBlobFinder *finder, GstClQueue *queue, const GstClPlane *mask, guint min_area);

void gst_cl_blob_finder_clear (GstClBlobFinder *finder);
