/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pyramidal Lucas-Kanade flow of single points. */
#pragma once

#include "flow.h"
#include "gstclpyramid.h"

/* It starts as { 0 }. */
typedef struct {
  GstClArray levels, requests, results;
  gint rehearsed_window;
  GstClFlowLevel written_levels[GST_CL_MAX_LEVELS];
} GstClFlow;

/* Finds the points of @before in @after, a pyramid of the same size and shape, and waits for the
 * results. FALSE if the queue has failed. */
gboolean gst_cl_flow_track (GstClFlow *flow, GstClQueue *queue, const GstClPyramid *before,
    const GstClPyramid *after, const GstClFlowLimits *limits, GstClMotion *motions, guint count);

/* Compiles the kernel for pyramids like @pyramid, by tracking a point to where it is. Call it on
 * the first frame, which has nothing to track yet; later calls do nothing. */
void gst_cl_flow_rehearse (GstClFlow *flow, GstClQueue *queue, const GstClPyramid *pyramid);

void gst_cl_flow_clear (GstClFlow *flow);
