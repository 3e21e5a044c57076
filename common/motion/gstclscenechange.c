/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scene changes by its light or by the camera, and never by what stands in it. So where the
 * background's texture is lost, the question is whether objects account for that. If they may, it
 * is motion, and only a view that then stays still and textured is learned. */
#include "gstclscenechange.h"

#include <math.h>

/* Times are in seconds. */
static const struct {
  gdouble gain_step; /* a factor of the light that is a change */
  gdouble gain_memory; /* so that a quick fade is a step at any frame rate */
  gdouble light; /* a share of the picture that is a change when it is lit otherwise */

  /* The camera has moved if, beside those that objects may hide, this share of the textured cells
   * is lost. Noise and blur may do that too, but then leave no blobs. */
  gdouble lost, min_blobs;
  gdouble hidden_cells; /* for each cell's worth of unfamiliar pixels */

  /* It has not, if this share of the textured cells is intact. A blob that then takes this share of
   * the picture is a visitor. */
  gdouble intact, visitor;

  /* The frame is a view, and no cover, with so many textured cells for each that the model has.
   * After a visitor came, it takes more. */
  gdouble textured, textured_after_visitor;

  gdouble shift_memory; /* long enough to average a shake away */
  gdouble far_shift; /* the mean, in working pixels, from which the camera has moved */

  gdouble visible; /* the share of the textured cells below which none of the old view is left */
  gdouble scattered_lost; /* that share, lost to scattered blobs, which also shows another view */
  gdouble unsettled, still; /* soon after either, a picture that is still for so long is learned */

  gdouble activity_margin; /* with less than this above the usual activity, the picture is still */
  gdouble activity_memory, early_activity_memory;
} params = {
  .gain_step = 1.28,
  .gain_memory = 0.2,
  .light = 0.35,
  .lost = 0.35,
  .min_blobs = 0.015,
  .hidden_cells = 1.2,
  .intact = 0.3,
  .visitor = 0.2,
  .textured = 0.2,
  .textured_after_visitor = 0.6,
  .shift_memory = 0.7,
  .far_shift = 4.5,
  .visible = 0.1,
  .scattered_lost = 0.25,
  .unsettled = 3,
  .still = 1,
  .activity_margin = 0.1,
  .activity_memory = 10,
  .early_activity_memory = 0.3,
};

static void
approach (gdouble *mean, gdouble value, gdouble elapsed, gdouble memory)
{
  *mean -= expm1 (-elapsed / memory) * (value - *mean);
}

static gboolean
light_has_changed (const GstClSceneChange *change, const GstClSceneView *view, gdouble lit)
{
  const gdouble step = view->gain / (1 + change->gain);

  return !view->occluded &&
      (view->color_switched || fmax (step, 1 / step) > params.gain_step || lit > params.light);
}

static gboolean
has_lost_its_place (const GstClCellCounts *cells, GstClBlobShares shares)
{
  const gdouble hidden = params.hidden_cells * shares.unfamiliar * cells->all;

  return shares.all > params.min_blobs &&
      cells->lost > 3 + params.lost * cells->model_textured + hidden;
}

/* None of it is left, or much is lost to blobs that are too scattered to be a visitor. */
static gboolean
has_lost_the_old_view (const GstClSceneView *view, GstClBlobShares shares)
{
  const gdouble known = MAX (view->cells.model_textured, 1);

  return (view->occluded && view->cells.visible < params.visible * known) ||
      (view->cells.lost > params.scattered_lost * known && 2 * view->cells.intact < known &&
          2 * shares.largest < shares.all);
}

gboolean
gst_cl_scene_change_update (GstClSceneChange *change, const GstClSceneView *view,
    GstClBlobShares shares, gdouble elapsed, gboolean learned)
{
  const GstClCellCounts *cells = &view->cells;
  const gdouble known = MAX (cells->model_textured, 1);
  const gdouble activity = (gdouble) cells->moving / MAX (cells->all, 1);
  const gboolean shifted = view->shift_x != 0 || view->shift_y != 0;
  const gboolean followed = 2 * cells->visible > known;
  const gboolean textured =
      cells->textured > (change->visited ? params.textured_after_visitor : params.textured) * known;
  const gboolean still = activity < change->activity + params.activity_margin;
  /* Dense traffic also loses much of the view at its usual activity, but does not hide all of it.
   */
  const gboolean settled = view->occluded ? still : activity < params.activity_margin;
  const gboolean intact = cells->intact > params.intact * known;

  approach (&change->shift_x, followed * view->shift_x, elapsed, params.shift_memory);
  approach (&change->shift_y, followed * view->shift_y, elapsed, params.shift_memory);
  change->visited = shares.largest > params.visitor && (change->visited || intact);
  /* Ghosts soon take parts of a new view into the model, which does not make the rest objects. */
  change->unsettled =
      has_lost_the_old_view (view, shares) ? params.unsettled : change->unsettled - elapsed;
  change->still =
      change->unsettled > 0 && textured && settled && shares.all > 0 ? change->still + elapsed : 0;

  /* While the camera turns, the model is the frame before. */
  const gboolean moved =
      (textured && !intact && !change->visited && has_lost_its_place (cells, shares)) ||
      hypot (change->shift_x, change->shift_y) > params.far_shift || change->still > params.still ||
      (change->turning && !still && (shifted || !intact));
  const gboolean changed = moved || light_has_changed (change, view, shares.light);
  const gdouble memory = learned ? params.activity_memory : params.early_activity_memory;

  change->turning = moved && learned;
  approach (&change->activity, activity, elapsed, memory);
  change->gain += fmin (elapsed / params.gain_memory, 1) * (view->gain - 1 - change->gain);
  change->visited &= !changed;
  if (changed)
    change->gain = change->shift_x = change->shift_y = change->unsettled = change->still = 0;
  return changed;
}
