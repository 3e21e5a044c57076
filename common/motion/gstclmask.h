/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the background model's votes to the foreground mask. */
#pragma once

#include "gstclareas.h"
#include "gstclframe.h"

#define GST_CL_MASK_MAX_SMOOTHING 255

/* Starts as { 0 }. */
typedef struct {
  GstClArray last_time;
} GstClMaskFilter;

/* Gives each pixel of @mask the majority of @votes in a square of odd side @smoothing. Those in
 * @ignored are never foreground. */
void gst_cl_mask_filter_run (GstClMaskFilter *filter, GstClQueue *queue, const GstClPlane *votes,
    const GstClPlane *mask, guint smoothing, const GstClAreas *ignored, guint64 time);

/* Waits for the device, and returns the time of the latest mask with any foreground, or 0. */
guint64 gst_cl_mask_filter_fetch_time (GstClMaskFilter *filter, GstClQueue *queue);

void gst_cl_mask_filter_clear (GstClMaskFilter *filter);
