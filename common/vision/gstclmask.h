/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the background model's votes to the foreground mask. */
#pragma once

#include "gstclframe.h"

#define GST_CL_MASK_MAX_SMOOTHING 255

/* Starts as { 0 }. */
typedef struct {
  GstClArray ignored, last_stamp;
  guint n_ignored;
} GstClMaskFilter;

/* Sets the rectangles, four numbers each, whose pixels are never foreground. */
void gst_cl_mask_filter_prepare (GstClMaskFilter *filter, GstClQueue *queue,
    const GstVideoInfo *info, const gdouble *ignored, guint n_ignored);

/* Gives each pixel of @mask the majority of @votes in a square of odd side @smoothing. */
void gst_cl_mask_filter_run (GstClMaskFilter *filter, GstClQueue *queue, const GstClPlane *votes,
    const GstClPlane *mask, guint smoothing, guint64 stamp);

/* Waits for the device, and returns the stamp of the latest mask with any foreground, or 0. */
guint64 gst_cl_mask_filter_fetch_stamp (GstClMaskFilter *filter, GstClQueue *queue);

void gst_cl_mask_filter_clear (GstClMaskFilter *filter);
