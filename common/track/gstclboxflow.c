/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion of a box, from the flow of a grid of points inside it. */
#include "gstclboxflow.h"

#define GRID GST_CL_BOX_GRID
#define POINTS GST_CL_BOX_POINTS

/* Distances are shares of the box's size, unless they say otherwise. */
static const struct {
  gdouble span; /* the grid's share of each side, since the rim of a box is mostly background */

  /* A level is used while the box's shorter side there is at least this share of the window. */
  gdouble min_side;

  /* A point counts if it comes back this near to its start, and its two windows differ by no more
   * than noise (grey levels) and a slip (pixels) explain. */
  gdouble max_round_trip, noise, slip;

  gdouble agreement; /* steps this close are the same motion */
  gdouble support_to_grow; /* a change of size is believed only from this share of the points */
} params = { .span = 0.4,
  .min_side = 0.5,
  .max_round_trip = 0.04,
  .noise = 2,
  .slip = 0.75,
  .agreement = 0.04,
  .support_to_grow = 0.8 };

static gdouble
tolerance (const GstClBox *box, gdouble share)
{
  return MAX (share * gst_cl_box_size (box), 1);
}

void
gst_cl_box_flow_request (
    const GstClBox *box, gdouble dx, gdouble dy, const GstClPyramid *before, GArray *motions)
{
  const gdouble least_scale =
      params.min_side * before->shape.window_size / MIN (box->width, box->height);
  gint levels = 1;

  while (levels < before->n_levels && before->scales[levels] >= least_scale)
    levels++;
  for (gint row = 0; row < GRID; row++) {
    for (gint column = 0; column < GRID; column++) {
      const gdouble x = box->x - 0.5 + box->width * params.span * (column / (GRID - 1.0) - 0.5);
      const gdouble y = box->y - 0.5 + box->height * params.span * (row / (GRID - 1.0) - 0.5);
      const GstClMotion motion = { x, y, x + dx, y + dy, .levels = levels,
        .max_round_trip = tolerance (box, params.max_round_trip) };

      g_array_append_val (motions, motion);
    }
  }
}

static gdouble
squared_length (gdouble x, gdouble y)
{
  return x * x + y * y;
}

static gdouble
squared_deviation (const GstClMotion *motion, gdouble dx, gdouble dy)
{
  return squared_length (motion->to_x - motion->x - dx, motion->to_y - motion->y - dy);
}

gboolean
gst_cl_motion_is_match (const GstClMotion *motion)
{
  return !motion->lost && motion->error <= params.noise + params.slip * motion->contrast;
}

/* Lists the points that moved as @leader did, and returns how many. */
static guint
gather (const GstClMotion *motions, const GstClMotion *leader, gdouble radius,
    const GstClMotion **group)
{
  guint count = 0;

  for (guint i = 0; i < POINTS; i++) {
    if (gst_cl_motion_is_match (&motions[i]) &&
        squared_deviation (&motions[i], leader->to_x - leader->x, leader->to_y - leader->y) <=
            radius * radius)
      group[count++] = &motions[i];
  }
  return count;
}

/* The group's mean step, and the change of its spread. */
static GstClBoxStep
fit (const GstClMotion **group, guint count)
{
  gdouble x = 0, y = 0, to_x = 0, to_y = 0, spread = 0, new_spread = 0;

  for (guint i = 0; i < count; i++) {
    x += group[i]->x / (gdouble) count;
    y += group[i]->y / (gdouble) count;
    to_x += group[i]->to_x / (gdouble) count;
    to_y += group[i]->to_y / (gdouble) count;
  }
  for (guint i = 0; i < count; i++) {
    spread += squared_length (group[i]->x - x, group[i]->y - y);
    new_spread += squared_length (group[i]->to_x - to_x, group[i]->to_y - to_y);
  }
  return (GstClBoxStep){ to_x - x, to_y - y,
    count > POINTS * params.support_to_grow ? sqrt (new_spread / spread) : 1,
    (gdouble) count / POINTS };
}

GstClBoxStep
gst_cl_box_flow_measure (const GstClBox *box, const GstClMotion *motions)
{
  const gdouble radius = tolerance (box, params.agreement);
  const GstClMotion *group[POINTS], *leader = NULL;
  guint best = 0;

  for (guint i = 0; i < POINTS; i++) {
    if (!gst_cl_motion_is_match (&motions[i]))
      continue;

    const guint weight = gather (motions, &motions[i], radius, group);

    if (weight > best) {
      best = weight;
      leader = &motions[i];
    }
  }
  return leader ? fit (group, gather (motions, leader, radius, group)) : (GstClBoxStep){ 0, 0, 1 };
}
