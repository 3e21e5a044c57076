/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Object tracks on a video: has the device measure the flow and the appearance of their boxes.
 *
 * For each frame: enqueue, have the flow found, and collect. */
#pragma once

#include "gstclpyramid.h"
#include "gstcltracker.h"

typedef struct GstClVisualTracker GstClVisualTracker;

GstClVisualTracker *gst_cl_visual_tracker_new (void);
void gst_cl_visual_tracker_free (GstClVisualTracker *self);

GstClTracker *gst_cl_visual_tracker_get_tracker (GstClVisualTracker *self);

typedef struct {
  GstBuffer *buffer;
  const GstClFrame *frame;
  GstVideoOrientationMethod rotation; /* that makes it upright */
  const GstClPyramid *before; /* of the last frame */
  gdouble seconds; /* since that */
} GstClVisualFrame;

/* Appends the GstClMotions whose flow it needs. */
void gst_cl_visual_tracker_enqueue (
    GstClVisualTracker *self, GstClQueue *queue, const GstClVisualFrame *input, GArray *motions);

/* Takes their answers from the same array, and gives the buffer's objects their tracks. No other
 * read may have been started since the flow was collected. */
void gst_cl_visual_tracker_collect (GstClVisualTracker *self, GstClQueue *queue,
    const GstClVisualFrame *input, const GArray *motions);
