/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion, from the flow of a fixed grid of points. */
#include "gstclcameraflow.h"

#include "gstclboxflow.h"
#include "gstclmotionfit.h"

#define GRID 6

static const struct {
  /* The camera has moved if this many points agree on how, to within so many pixels and a share of
   * their displacement, which allows for depth. */
  guint min_points;
  gdouble max_error, max_relative_error;

  gdouble still; /* pixels; noise and compression move the points of a still scene by less */
} params = { .min_points = 6, .max_error = 1, .max_relative_error = 0.25, .still = 0.2 };

void
gst_cl_camera_flow_request (GstClSize size, const GArray *boxes, GArray *motions)
{
  const gdouble across = (gdouble) size.width / GRID, down = (gdouble) size.height / GRID;
  gboolean covered[GRID][GRID] = { 0 };

  for (guint i = 0; i < boxes->len; i++) {
    const GstClBox *box = &g_array_index (boxes, GstClBox, i);
    const gdouble left = (box->x - box->width / 2) / across, right = left + box->width / across;
    const gdouble top = (box->y - box->height / 2) / down, bottom = top + box->height / down;

    for (gint row = 0; row < GRID; row++) {
      for (gint column = 0; row + 0.5 > top && row + 0.5 < bottom && column < GRID; column++)
        covered[row][column] |= column + 0.5 > left && column + 0.5 < right;
    }
  }
  for (gint row = 0; row < GRID; row++) {
    for (gint column = 0; column < GRID; column++) {
      const gfloat x = (gfloat) ((column + 0.5) * across), y = (gfloat) ((row + 0.5) * down);

      if (!covered[row][column])
        g_array_append_vals (motions, &(GstClMotion){ x, y, x, y }, 1);
    }
  }
}

static gdouble
squared_displacement (const GstClMatch *match)
{
  return gst_cl_match_miss (match, &GST_CL_MATRIX_IDENTITY);
}

gboolean
gst_cl_camera_flow_measure (
    GstClSize size, const GstClMotion *motions, guint count, GstClMatrix *camera)
{
  GstClMatch matches[GRID * GRID];
  guint found = 0, moved = 0, agreed = 0;

  for (const GstClMotion *motion = motions; motion < motions + count; motion++) {
    if (gst_cl_motion_is_match (motion)) {
      matches[found] = (GstClMatch){ { motion->x, motion->y }, { motion->to_x, motion->to_y } };
      moved += squared_displacement (&matches[found++]) > params.still * params.still;
    }
  }
  if (found < params.min_points || 2 * moved <= found)
    return FALSE;

  *camera = gst_cl_motion_fit (matches, found, size, FALSE);
  for (guint i = 0; i < found; i++)
    agreed += gst_cl_match_miss (&matches[i], camera) <= params.max_error * params.max_error +
            params.max_relative_error * params.max_relative_error *
                squared_displacement (&matches[i]);
  return agreed >= MAX (params.min_points, found / 2);
}
