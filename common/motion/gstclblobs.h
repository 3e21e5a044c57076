/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The connected regions of a foreground mask. */
#pragma once

#include "gstclruns.h"

/* Starts as { 0 }. */
typedef struct {
  GstClArray runs, blobs;
  GstClRead read;
} GstClBlobFinder;

/* Finds the 8-connected regions of at least @min_area pixels, which must not be 0. The padding of
 * @mask's rows must be 0. */
void gst_cl_blob_finder_enqueue (
    GstClBlobFinder *finder, GstClQueue *queue, const GstClPlane *mask, guint min_area);

/* Waits, and returns them as GstClBlob in reading order. */
GArray *gst_cl_blob_finder_collect (GstClBlobFinder *finder, GstClQueue *queue);

void gst_cl_blob_finder_clear (GstClBlobFinder *finder);
