/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells blobs that travel from blobs that sway in place, by following their boxes. */
#pragma once

#include "gstclruns.h"

#define GST_CL_TRAVEL_MAX_BLOBS 64

typedef struct {
  GstClArea bounds; /* in the last frame that had it */
  GstClArea anchor; /* where its last stride ended */
  GstClPosition drift; /* the fading sum of its strides' directions */
  gdouble size; /* of its box, when it last travelled */
  GstClockTime seen_at, strode_at, travels_until;
} GstClTravelTrack;

/* Starts as { 0 }. */
typedef struct {
  GstClTravelTrack tracks[2 * GST_CL_TRAVEL_MAX_BLOBS];
  guint count;
} GstClTravel;

/* Takes the @bounds of a frame's blobs, at most GST_CL_TRAVEL_MAX_BLOBS, and sets @travels for
 * each. @now must rise from frame to frame. */
void gst_cl_travel_update (
    GstClTravel *travel, const GstClArea *bounds, guint count, GstClockTime now, gboolean *travels);
