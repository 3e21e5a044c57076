/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a tracker tells the detectors before it where its objects stand still.
 *
 * A detector that searches only what moves would lose them. So after each frame with such a search,
 * the tracker sends that detector an event, and the detector searches those boxes too. A queue
 * between the two delays the event. That changes only the frames at which the search of a box
 * begins and ends, because the box itself does not move. */
#pragma once

#include "gstcltracker.h"

/* For a tracker that has just had @frame, of @size, from its @sink pad. */
void gst_cl_still_objects_send (
    GstPad *sink, GstBuffer *frame, GstClSize size, const GstClTracker *tracker);

/* What the trackers have last told one detector. For any thread. */
typedef struct GstClStillObjects GstClStillObjects;

GstClStillObjects *gst_cl_still_objects_new (void);
void gst_cl_still_objects_free (GstClStillObjects *objects);

/* FALSE if @event, from downstream, is no such event for @detector. */
gboolean gst_cl_still_objects_receive (
    GstClStillObjects *objects, gconstpointer detector, GstEvent *event);

void gst_cl_still_objects_forget (GstClStillObjects *objects);

/* The GstClBoxes to search, in shares of the width and height of the detector's frame. */
GArray *gst_cl_still_objects_dup_boxes (GstClStillObjects *objects);
