/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when one track has crossed one line, or has entered or left one zone.
 *
 * The path between two positions is taken as straight. A crossing counts once the anchor is past
 * the margin. An anchor that has gone to and fro over the edge is swaying: it must get much further
 * away, or stay past the margin for some seconds. */
#pragma once

#include "gstclzoneshape.h"

/* Where a track was. */
typedef struct {
  gdouble time;
  GstClPosition anchor;
  gdouble size; /* of its box */
} GstClWaypoint;

typedef struct {
  const GstClWaypoint *from, *to; /* the same at a track's start */
  gdouble margin; /* pixels; below 0 for a share of the object's size */
  GstClSize frame;
  GArray *intersections; /* room for GstClIntersections */
} GstClPathStep;

/* It starts as { 0 }. Times are seconds. */
typedef struct {
  gboolean left; /* of a line: the side that counts */
  gboolean visiting; /* a zone */
  gdouble entered; /* when that visit began, at the zone's edge */

  /*< private >*/
  gboolean settled; /* it has been past the margin */
  guint passages; /* over the edge, since it was last far from it */
  gdouble last_near; /* when it was last within the margin, or passed the edge */
  gint net_crossings; /* of a line: to the left, less to the right, since a side last counted */
  gboolean inside; /* a zone, however slightly */
  gdouble passed; /* when that last changed */
  GstClPosition entrance; /* the direction of the edge by which it came in */
} GstClCrossing;

/* Both return 1 if the line has been crossed to the left, -1 if to the right, and else 0. The
 * second is for a track that has ended at the end of @step, and so will get no further. */
gint gst_cl_crossing_step_line (
    GstClCrossing *crossing, const GstClZoneShape *line, const GstClPathStep *step);
gint gst_cl_crossing_end_line (
    GstClCrossing *crossing, const GstClZoneShape *line, const GstClPathStep *step);

typedef enum {
  GST_CL_ZONE_ENTERED = 1 << 0,
  GST_CL_ZONE_LEFT = 1 << 1, /* after entering, if both are set */
} GstClZoneChange;

GstClZoneChange gst_cl_crossing_step_zone (
    GstClCrossing *crossing, const GstClZoneShape *zone, const GstClPathStep *step);

/* The length of the current or last visit, for a track that was last seen at @time. */
static inline gdouble
gst_cl_crossing_get_dwell_time (const GstClCrossing *crossing, gdouble time)
{
  return (crossing->inside ? time : crossing->passed) - crossing->entered;
}
