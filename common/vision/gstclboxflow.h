/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion of a box, from the flow of a grid of points inside it. */
#pragma once

#include "flow.h"
#include "gstclpyramid.h"

typedef struct {
  gdouble x, y; /* its centre, in pixels from the frame's top left edge */
  gdouble width, height;
} GstClBox;

typedef struct {
  gdouble dx, dy;
  gdouble growth; /* of its size, as a factor */
  gdouble support; /* the share of the points that made this step; 0 if none was found */
} GstClBoxStep;

/* The side of a square of the box's area: the unit of its tolerances. */
gdouble gst_cl_box_size (const GstClBox *box);

/* The area that two boxes share. */
gdouble gst_cl_box_intersection (const GstClBox *a, const GstClBox *b);

/* Appends the GstClMotions of a box in @before that is expected to move by @dx, @dy. */
void gst_cl_box_flow_request (
    const GstClBox *box, gdouble dx, gdouble dy, const GstClPyramid *before, GArray *motions);

/* The step that most of the answered @motions agree on. Where they fall into groups, such as the
 * object and its background, the group nearer to the expected step has the advantage. */
GstClBoxStep gst_cl_box_flow_measure (
    const GstClBox *box, gdouble dx, gdouble dy, const GstClMotion *motions);
