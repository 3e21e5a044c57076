/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected objects that keep their identity from frame to frame.
 *
 * It works on boxes alone. What the picture shows of them is a help that may be left out. */
#pragma once

#include "gstcltrack.h"

typedef struct {
  GstClSize size;
  gdouble seconds; /* since the last frame; above 0 */
  const GArray *searches; /* GstClSearch */

  /* What the picture shows; each may be NULL. */
  const GstClMatrix *camera; /* how the scene has moved */
  const GstClBoxStep *steps; /* for each track */
  const GstClLook *track_looks; /* for each track, where it was expected */
  const GstClLook *object_looks; /* for each object that is followed, in their order */
} GstClTrackFrame;

typedef struct GstClObjectTracks GstClObjectTracks;

GstClObjectTracks *gst_cl_object_tracks_new (void);
void gst_cl_object_tracks_free (GstClObjectTracks *tracks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClObjectTracks, gst_cl_object_tracks_free)

/* Ends all tracks. Their ids are not given again. */
void gst_cl_object_tracks_reset (GstClObjectTracks *tracks);

/* Takes a copy, but not of the list of labels. The tracks of labels that are no longer followed
 * end. */
void gst_cl_object_tracks_set_rules (GstClObjectTracks *tracks, const GstClTrackRules *rules);

gboolean gst_cl_object_tracks_follows (const GstClObjectTracks *tracks, const GstClObject *object);

/* The tracks as the last frame left them, confirmed or not. */
guint gst_cl_object_tracks_count (const GstClObjectTracks *tracks);
const GstClTrack *gst_cl_object_tracks_get (const GstClObjectTracks *tracks, guint index);

/* Goes on to the next frame. Sets the track of each followed GstClObject of @objects, and puts its
 * own carried boxes in place of any other tracker's. */
void gst_cl_object_tracks_update (
    GstClObjectTracks *tracks, const GstClTrackFrame *frame, GArray *objects);

/* The GstClTrackNames of the tracks that last, though the last frame got no box of theirs. */
const GArray *gst_cl_object_tracks_get_hidden (const GstClObjectTracks *tracks);
