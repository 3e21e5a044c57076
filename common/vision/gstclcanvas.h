/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame of any 8-bit format as something to draw on: its components, colours and areas. */
#pragma once

#include "canvas.h"
#include "gstclframe.h"

GstClCanvas gst_cl_canvas_of (const GstVideoInfo *info);

/* The opaque colour 0xRRGGBB in the frame's components, by its matrix and range. */
guint32 gst_cl_canvas_color (const GstVideoInfo *info, guint32 rgb);

/* Sets @area to the pixels of the frame that a rectangle touches. FALSE if there are none. */
gboolean gst_cl_canvas_clip (
    const GstVideoInfo *info, gdouble x, gdouble y, gdouble width, gdouble height, GstClArea *area);

/* @width x @height groups, of @gpu_lanes threads on a GPU and of one work-item on a CPU. */
GstClGrid gst_cl_canvas_groups (
    const GstClQueue *queue, gsize width, gsize height, gsize gpu_lanes);
