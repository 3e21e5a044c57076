/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The small YUV picture on which the scene model works. */
#pragma once

#include "gstclframe.h"
#include "scene.h"

/* The least whole factor that brings the frame's longer side down to @size. */
gint gst_cl_reduction_factor (GstClSize frame, gint size);

/* What is left over of a side, less than @factor pixels, is not looked at. */
GstClSceneLayout gst_cl_reduced_layout (GstClSize frame, gint factor);
gint gst_cl_reduced_count_cells (const GstClSceneLayout *layout);

/* Fills the first three planes of @bytes. @factor is at most 256. */
void gst_cl_reduce (
    GstClQueue *queue, const GstClFrame *frame, gint factor, const GstClArray *bytes);

/* The grid of the kernels that are written with FOR_EACH_PIXEL. */
GstClGrid gst_cl_reduced_grid (const GstClQueue *queue, const GstClSceneLayout *layout);
