/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes with fractions of pixels. */
#pragma once

#include "gstclmatrix.h"

#include <math.h>

typedef struct {
  gdouble x, y; /* its centre, in pixels from the frame's top left edge */
  gdouble width, height;
} GstClBox;

static inline GstClBox
gst_cl_box_from_edges (gdouble left, gdouble top, gdouble right, gdouble bottom)
{
  return (GstClBox){ (left + right) / 2, (top + bottom) / 2, right - left, bottom - top };
}

/* The side of a square of the box's area: the unit of its tolerances. */
static inline gdouble
gst_cl_box_size (const GstClBox *box)
{
  return sqrt (box->width * box->height);
}

/* The share of @box that lies inside @other. */
static inline gdouble
gst_cl_box_share_inside (const GstClBox *box, const GstClBox *other)
{
  const gdouble across = (box->width + other->width) / 2 - fabs (box->x - other->x);
  const gdouble down = (box->height + other->height) / 2 - fabs (box->y - other->y);

  if (across <= 0 || down <= 0)
    return 0;
  return MIN (across, MIN (box->width, other->width)) *
      MIN (down, MIN (box->height, other->height)) / (box->width * box->height);
}

/* Intersection over union. */
static inline gdouble
gst_cl_box_iou (const GstClBox *a, const GstClBox *b)
{
  const gdouble shared = gst_cl_box_share_inside (a, b) * a->width * a->height;

  return shared > 0 ? shared / (a->width * a->height + b->width * b->height - shared) : 0;
}

/* The least box around both. */
static inline GstClBox
gst_cl_box_join (const GstClBox *a, const GstClBox *b)
{
  const gdouble left = MIN (a->x - a->width / 2, b->x - b->width / 2);
  const gdouble top = MIN (a->y - a->height / 2, b->y - b->height / 2);
  const gdouble right = MAX (a->x + a->width / 2, b->x + b->width / 2);
  const gdouble bottom = MAX (a->y + a->height / 2, b->y + b->height / 2);

  return gst_cl_box_from_edges (left, top, right, bottom);
}

/* The box around what @matrix makes of the ellipse in @box. A box around the corners would grow
 * with each small rotation. */
static inline GstClBox
gst_cl_box_transform (const GstClBox *box, const GstClMatrix *matrix)
{
  const GstClPosition center = gst_cl_matrix_apply (*matrix, (GstClPosition){ box->x, box->y });
  const GstClPosition right =
      gst_cl_matrix_apply (*matrix, (GstClPosition){ box->x + box->width / 2, box->y });
  const GstClPosition below =
      gst_cl_matrix_apply (*matrix, (GstClPosition){ box->x, box->y + box->height / 2 });

  return (GstClBox){ center.x, center.y, 2 * hypot (right.x - center.x, below.x - center.x),
    2 * hypot (right.y - center.y, below.y - center.y) };
}

/* How a box has moved in the picture since the last frame. */
typedef struct {
  gdouble dx, dy;
  gdouble growth; /* of its size, as a factor */
  gdouble support; /* the share of its points that made this step; 0 if none was found */
} GstClBoxStep;

/* The step of the scene at @box, under the motion of a @camera, which is NULL if it is still. */
static inline GstClBoxStep
gst_cl_box_camera_step (const GstClBox *box, const GstClMatrix *camera)
{
  if (!camera)
    return (GstClBoxStep){ .growth = 1 };

  const GstClPosition moved = gst_cl_matrix_apply (*camera, (GstClPosition){ box->x, box->y });

  return (GstClBoxStep){ moved.x - box->x, moved.y - box->y,
    sqrt (camera->m[0] * camera->m[0] + camera->m[3] * camera->m[3]) };
}
