/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A named line or zone: its text, and its geometry. */
#pragma once

#include "gstclmatrix.h"

typedef struct {
  const gchar *name; /* interned */
  gboolean closed; /* a zone; else a line */
  GstClPosition *corners; /* no two neighbours are the same */
  guint n_corners;
  GstClPosition low, high; /* of the box around them */
  const gchar *directions[2]; /* interned names of a line's left and right; or NULL */
  gdouble depth; /* of a zone: area over perimeter, half the radius of a circle that would fit */
} GstClZoneShape;

/* An array of GstClZoneShape that frees them. */
GArray *gst_cl_zone_shapes_new (void);

/* Appends those of @text, as in "door=x1,y1,x2,y2;gate=...", which may be NULL. */
gboolean gst_cl_zone_shapes_parse (
    GArray *shapes, const gchar *text, gboolean closed, GError **error);

/* Names the sides of lines, as in "door=in,out;gate=...". @text may be NULL. */
gboolean gst_cl_zone_shapes_parse_directions (GArray *shapes, const gchar *text, GError **error);

gboolean gst_cl_zone_shape_equal (const GstClZoneShape *a, const GstClZoneShape *b);

/* For a zone, by the even-odd rule. */
gboolean gst_cl_zone_shape_contains (const GstClZoneShape *zone, GstClPosition position);

/* Scales it from the frame that it was @drawn_on to one of @size. FALSE, with an error that names
 * it, if no anchor can cross or enter it. */
gboolean gst_cl_zone_shape_fit (
    GstClZoneShape *shape, GstClSize drawn_on, GstClSize size, GError **error);

/* The distance of @position from the shape's edges; anything above @limit may be given as
 * infinite. If @frame is given, edges that run along its rim or beyond do not count. */
gdouble gst_cl_zone_shape_distance (
    const GstClZoneShape *shape, GstClPosition position, gdouble limit, const GstClSize *frame);

/* For someone who walks the line on the screen: whether @position is left of its nearest part. */
gboolean gst_cl_zone_shape_has_on_left (const GstClZoneShape *line, GstClPosition position);

typedef struct {
  gdouble share; /* of the step, from 0 to 1 */
  gboolean to_left; /* of the edge */
  GstClPosition direction; /* of the edge, of length 1 */
} GstClIntersection;

/* Fills @intersections with those of a straight step, in their order along it. */
void gst_cl_zone_shape_intersect (
    const GstClZoneShape *shape, GstClPosition from, GstClPosition to, GArray *intersections);

/* A box that the frame cuts off has its anchor on the rim. This moves it in a little, so that
 * shapes that were drawn up to the last pixel take it in. */
GstClPosition gst_cl_keep_in_frame (GstClPosition anchor, GstClSize size);
