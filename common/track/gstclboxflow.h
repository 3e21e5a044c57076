/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion of a box, from the flow of a grid of points inside it. */
#pragma once

#include "flow.h"
#include "gstclbox.h"
#include "gstclpyramid.h"

#define GST_CL_BOX_GRID 4
#define GST_CL_BOX_POINTS (GST_CL_BOX_GRID * GST_CL_BOX_GRID)

/* Whether an answered point was found in a window that looks like its own. */
gboolean gst_cl_motion_is_match (const GstClMotion *motion);

/* Appends the GstClMotions of a box in @before that is expected to move by @dx, @dy. */
void gst_cl_box_flow_request (
    const GstClBox *box, gdouble dx, gdouble dy, const GstClPyramid *before, GArray *motions);

/* The step that most of the answered @motions agree on. */
GstClBoxStep gst_cl_box_flow_measure (const GstClBox *box, const GstClMotion *motions);
