/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A named line or zone: its text, and where places lie from it. */
#pragma once

#include "gstclmatrix.h"

typedef struct {
  const gchar *name; /* interned */
  gboolean closed; /* a zone; else a line */
  GstClPosition *corners; /* no two neighbours are the same */
  guint n_corners;
  GstClPosition low, high; /* of the box around them */
  gdouble depth; /* of a zone: area over perimeter, half the radius of a circle that would fit */
} GstClBoundary;

/* An array of GstClBoundary that frees them. */
GArray *gst_cl_borders_new (void);

/* Appends those of @text, as in "door=x1,y1,x2,y2;gate=...", which may be NULL. */
gboolean gst_cl_borders_parse (GArray *borders, const gchar *text, gboolean closed, GError **error);

gboolean gst_cl_border_equal (const GstClBoundary *a, const GstClBoundary *b);

/* For a zone, by the even-odd rule. */
gboolean gst_cl_border_contains (const GstClBoundary *zone, GstClPosition place);

/* Whether @place is more than @margin from the border. If @frame is given, the parts of the border
 * that run along its edge or beyond do not count. */
gboolean gst_cl_border_is_clear (
    const GstClBoundary *border, GstClPosition place, gdouble margin, const GstClSize *frame);

/* For someone who walks the line on the screen: whether @place is left of its nearest part. */
gboolean gst_cl_border_has_on_left (const GstClBoundary *line, GstClPosition place);

/* How often a straight step crosses the line to its left, less how often to its right. */
gint gst_cl_border_count_crossings (
    const GstClBoundary *line, GstClPosition from, GstClPosition to);
