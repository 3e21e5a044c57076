/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected objects that keep their identity from frame to frame.
 *
 * For each frame: request the motions of their points, have the flow found, advance, and update
 * with the frame's detections. */
#pragma once

#include "gstclboxflow.h"
#include "gstclobjectmeta.h"

typedef struct GstClObjectTracks GstClObjectTracks;

GstClObjectTracks *gst_cl_object_tracks_new (void);
void gst_cl_object_tracks_free (GstClObjectTracks *tracks);

/* Ends all tracks. Their ids are not given again. */
void gst_cl_object_tracks_reset (GstClObjectTracks *tracks);

/* Chooses the objects to follow: those with @label, all for "*", or none for NULL. The tracks of
 * other labels end. */
void gst_cl_object_tracks_follow (GstClObjectTracks *tracks, const gchar *label);

/* Appends GstClMotions for the boxes in @before, the last frame. */
void gst_cl_object_tracks_request (
    GstClObjectTracks *tracks, const GstClPyramid *before, GArray *motions);

/* Moves the boxes by the answers to the last request, into a frame @seconds later. */
void gst_cl_object_tracks_advance (
    GstClObjectTracks *tracks, const GArray *motions, gdouble seconds);

/* Sets the track of each followed GstClObject of @objects, and appends the carried ones.
 * A label counts as searched unless its GstClSearch in @searches says otherwise. */
void gst_cl_object_tracks_update (
    GstClObjectTracks *tracks, GArray *objects, const GArray *searches, const GstClLayout *frame);
