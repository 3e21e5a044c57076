/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model has said of each track: the answer that its readings vote for, and whether another
 * reading may help. */
#pragma once

#include "gstclobjectprivate.h"

typedef struct GstClTrackVotes GstClTrackVotes;
typedef struct GstClVote GstClVote;

/* An object in this frame. */
typedef struct {
  const GstClObject *object;
  gint64 tracklet; /* or 0 */
  gboolean is_cut; /* by the edge of the frame */
  GstClVote *vote; /* NULL if nothing follows the object; it lasts until the next frame */
} GstClSighting;

GstClTrackVotes *gst_cl_track_votes_new (void);
void gst_cl_track_votes_free (GstClTrackVotes *votes);

/* Goes on to a frame @seconds later, and sets the vote of each of its @count @sightings. It forgets
 * the tracks that have ended. @hidden is as gst_cl_buffer_get_hidden_tracks() gives it. */
void gst_cl_track_votes_advance (GstClTrackVotes *votes, gdouble seconds, GstClSighting *sightings,
    guint count, const GArray *hidden);

/* These two are for a sighting that has a vote. @answer is NULL if the model gave none. */
gboolean gst_cl_sighting_wants_reading (const GstClSighting *sighting);
void gst_cl_sighting_add_reading (const GstClSighting *sighting, GstClAttribute *answer);

/* It belongs to the vote. NULL while no reading has had an answer. */
GstClAttribute *gst_cl_vote_get_answer (const GstClVote *vote);
