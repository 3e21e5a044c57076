/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of all tracks at all lines and zones. It tells what they do there as events.
 *
 * For each frame: begin it, update each tracked or tentative object, and end it. */
#pragma once

#include "gstclcounts.h"
#include "gstclobjectprivate.h"

typedef struct {
  gdouble margin; /* pixels; below 0 for a share of each object's size */
  gdouble loiter; /* seconds; 0 for never */
} GstClZoneSettings;

typedef struct GstClZoneState GstClZoneState;

/* It counts in @counts and appends `cl-event` structures to @events. All three outlive it. */
GstClZoneState *gst_cl_zone_state_new (
    const GstClZoneSettings *settings, GstClCounts *counts, GPtrArray *events);
void gst_cl_zone_state_free (GstClZoneState *state);

/* Takes a reference. Visits to zones that have changed or gone are closed. */
void gst_cl_zone_state_set_shapes (GstClZoneState *state, GArray *shapes);

/* @ground leads from pixels to metres; NULL for no speeds. */
void gst_cl_zone_state_set_ground (GstClZoneState *state, const GstClMatrix *ground);

/* End all tracks before a frame of another @size. */
void gst_cl_zone_state_begin_frame (GstClZoneState *state, GstClSize size, gdouble seconds);

/* Notes the path of a tentative object, which counts if its @tracklet is ever confirmed. @anchor
 * is the position that stands for it. */
void gst_cl_zone_state_update_tentative (
    GstClZoneState *state, const GstClObject *object, gint64 tracklet, GstClPosition anchor);

/* For an object with a track, its @tracklet or 0, and its list of @attributes. Appends to @zones
 * the interned names of those that hold it. Returns its speed in km/h, or NaN. */
gdouble gst_cl_zone_state_update (GstClZoneState *state, const GstClObject *object, gint64 tracklet,
    const GPtrArray *attributes, GstClPosition anchor, GPtrArray *zones);

/* Ends the tracks that were not updated, but for the GstClTrackNames of @hidden. If that is NULL,
 * since their tracker does not say, they get some seconds to return. */
void gst_cl_zone_state_end_frame (GstClZoneState *state, const GArray *hidden);

void gst_cl_zone_state_end_all (GstClZoneState *state);
