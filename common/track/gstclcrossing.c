/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when one track has crossed one line, or has entered or left one zone. */
#include "gstclcrossing.h"

#include <math.h>

static const struct {
  /* By default the margin is as much as detections jitter: a share of the box's size, or pixels. */
  gdouble margin, min_margin;

  /* Swaying ends at this share of the size from the edge, or after so many seconds past the margin.
   */
  gdouble sway_reach, sway_seconds;

  gdouble opposite; /* the cosine between two edges of a zone that face each other */
} params = {
  .margin = 0.1, .min_margin = 5, .sway_reach = 0.6, .sway_seconds = 3, .opposite = -0.7
};

static gdouble
get_margin (const GstClPathStep *step)
{
  return step->margin < 0 ? MAX (params.margin * step->to->size, params.min_margin) : step->margin;
}

/* A margin that the user has set is all there is. */
static gdouble
get_sway_reach (const GstClPathStep *step)
{
  return step->margin < 0 ? MAX (params.sway_reach * step->to->size, 2 * params.min_margin)
                          : step->margin;
}

/* Whether the side that the anchor is on counts, at this @distance from the edge. */
static gboolean
settle (GstClCrossing *crossing, const GstClPathStep *step, gdouble distance, gdouble margin)
{
  crossing->passages += step->intersections->len;
  if (distance <= margin || step->intersections->len > 0 || step->from == step->to)
    crossing->last_near = step->to->time;
  if (distance > get_sway_reach (step) ||
      step->to->time - crossing->last_near >= params.sway_seconds)
    crossing->passages = 0;
  return distance > margin && crossing->passages <= 1;
}

/* Jitter round the end of a line adds up to crossings, though the object keeps to its side. */
static gint
take_side (GstClCrossing *crossing, const GstClZoneShape *line, GstClPosition anchor)
{
  const gboolean left = gst_cl_zone_shape_has_on_left (line, anchor);
  const gint result = left == crossing->left ? 0 : CLAMP (crossing->net_crossings, -1, 1);

  crossing->left = left;
  crossing->net_crossings = 0;
  crossing->settled = TRUE;
  return result;
}

gint
gst_cl_crossing_step_line (
    GstClCrossing *crossing, const GstClZoneShape *line, const GstClPathStep *step)
{
  const GstClPosition anchor = step->to->anchor;

  if (step->from == step->to)
    crossing->left = gst_cl_zone_shape_has_on_left (line, anchor);
  gst_cl_zone_shape_intersect (line, step->from->anchor, anchor, step->intersections);
  for (guint i = 0; i < step->intersections->len; i++)
    crossing->net_crossings +=
        g_array_index (step->intersections, GstClIntersection, i).to_left ? 1 : -1;

  /* What has swayed on the line since it was first seen came from neither side. */
  if (!crossing->settled && crossing->passages + step->intersections->len > 1)
    crossing->net_crossings = 0;
  return settle (crossing, step,
             gst_cl_zone_shape_distance (line, anchor, get_sway_reach (step), NULL),
             get_margin (step))
      ? take_side (crossing, line, anchor)
      : 0;
}

gint
gst_cl_crossing_end_line (
    GstClCrossing *crossing, const GstClZoneShape *line, const GstClPathStep *step)
{
  const gboolean is_past = crossing->passages == 1 ||
      gst_cl_zone_shape_distance (line, step->to->anchor, get_margin (step), NULL) >
          get_margin (step);

  return step->margin < 0 && crossing->settled && is_past
      ? take_side (crossing, line, step->to->anchor)
      : 0;
}

static GstClZoneChange
enter (GstClCrossing *crossing)
{
  crossing->visiting = TRUE;
  crossing->entered = crossing->passed;
  return GST_CL_ZONE_ENTERED;
}

/* Follows the step over the zone's edges. A path has visited the zone if it leaves by the far side,
 * or has cut deeper than @margin into it, even if no frame shows the object there. */
static GstClZoneChange
pass_edges (
    GstClCrossing *crossing, const GstClZoneShape *zone, const GstClPathStep *step, gdouble margin)
{
  const GstClWaypoint *from = step->from, *to = step->to;
  GstClZoneChange change = 0;
  gdouble last_share = 0;

  gst_cl_zone_shape_intersect (zone, from->anchor, to->anchor, step->intersections);
  for (guint i = 0; i < step->intersections->len; i++) {
    const GstClIntersection *edge = &g_array_index (step->intersections, GstClIntersection, i);
    const gdouble share = (last_share + edge->share) / 2;
    const GstClPosition middle = { from->anchor.x + share * (to->anchor.x - from->anchor.x),
      from->anchor.y + share * (to->anchor.y - from->anchor.y) };

    if (crossing->inside && !crossing->visiting &&
        (edge->direction.x * crossing->entrance.x + edge->direction.y * crossing->entrance.y <
                params.opposite ||
            (crossing->passages + i <= 1 &&
                gst_cl_zone_shape_distance (zone, middle, margin, &step->frame) > margin)))
      change = enter (crossing);
    crossing->inside = !crossing->inside;
    crossing->entrance = edge->direction;
    crossing->passed = from->time + edge->share * (to->time - from->time);
    last_share = edge->share;
  }
  return change;
}

GstClZoneChange
gst_cl_crossing_step_zone (
    GstClCrossing *crossing, const GstClZoneShape *zone, const GstClPathStep *step)
{
  /* Even a narrow zone can be entered, and one that reaches the frame's rim. */
  const gdouble inner_margin = MIN (get_margin (step), zone->depth);
  gboolean inside = gst_cl_zone_shape_contains (zone, step->to->anchor);
  const gdouble distance = gst_cl_zone_shape_distance (
      zone, step->to->anchor, get_sway_reach (step), inside ? &step->frame : NULL);
  GstClZoneChange change = pass_edges (crossing, zone, step, inner_margin);

  /* Exactly on an edge, the path says which side it is. */
  if (distance < 1e-6 && step->from != step->to)
    inside = crossing->inside;
  if (inside != crossing->inside)
    crossing->passed = step->to->time;
  crossing->inside = inside;
  if (!(settle (crossing, step, distance, inside ? inner_margin : get_margin (step)) ||
          step->from == step->to) ||
      inside == crossing->visiting)
    return change;
  if (inside)
    return enter (crossing);
  crossing->visiting = FALSE;
  return change | GST_CL_ZONE_LEFT;
}
