/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracking by detection: objects keep their identity from frame to frame.
 *
 * It works on boxes alone. Optical flow, appearance and the camera's motion are optional inputs. */
#pragma once

#include "gstcltrack.h"

typedef struct {
  GstClSize size;
  gdouble seconds; /* since the last frame; above 0 */
  const GArray *searches; /* GstClSearch */

  /* What the picture shows; each may be NULL. */
  const GstClMatrix *camera; /* how the scene has moved */
  const GstClBoxStep *steps; /* for each track */
  const GstClAppearance *track_appearances; /* for each track, at gst_cl_track_expect() */
  const GstClAppearance *object_appearances; /* for each object that is followed, in their order */
} GstClTrackFrame;

typedef struct GstClTracker GstClTracker;

GstClTracker *gst_cl_tracker_new (void);
void gst_cl_tracker_free (GstClTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClTracker, gst_cl_tracker_free)

/* Ends all tracks. Their ids are not given again. */
void gst_cl_tracker_reset (GstClTracker *tracker);

/* Takes a copy, but not of the list of labels. The tracks of labels that are no longer followed
 * end. */
void gst_cl_tracker_configure (GstClTracker *tracker, const GstClTrackSettings *settings);

gboolean gst_cl_tracker_follows (const GstClTracker *tracker, const GstClObject *object);

/* The tracks as the last frame left them, confirmed or not. */
guint gst_cl_tracker_count (const GstClTracker *tracker);
const GstClTrack *gst_cl_tracker_get (const GstClTracker *tracker, guint index);

/* Goes on to the next frame. Sets the track and the label of each followed GstClObject of
 * @objects, which all have ids, and puts its own carried boxes in place of any other tracker's. */
void gst_cl_tracker_update (GstClTracker *tracker, const GstClTrackFrame *frame, GArray *objects);

/* The GstClTrackNames of the tracks that last, though the last frame got no box of theirs. */
const GArray *gst_cl_tracker_get_hidden (const GstClTracker *tracker);

/* The tracklet of each of the last frame's objects, as gint64; 0 if it has none, and -1 if the
 * object is not followed. */
const GArray *gst_cl_tracker_get_tracklets (const GstClTracker *tracker);
