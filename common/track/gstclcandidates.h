/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detections of one frame as a tracker sees them: how strong each is, and what it lies in. */
#pragma once

#include "gstclboxgrid.h"
#include "gstclhabits.h"
#include "gstcltrack.h"

/* With this share inside another box, a track is behind that object, and a detection is a part of
 * it: a second box for one person, or a piece of a blob. */
#define GST_CL_SHARE_INSIDE 0.5

typedef struct {
  GstClObject *object;
  GstClSighting sighting;
  gboolean taken; /* by a track; for the caller to set */
  gboolean twin; /* of a likelier detection or of a confirmed track, under another label */

  /*< private >*/
  gboolean part;
} GstClTrackCandidate;

typedef struct {
  GstClTrackCandidate *all;
  GstClBox *boxes;
  guint count;
  GstClBoxGrid *grid; /* of the boxes, once they are weighed */
} GstClCandidates;

GstClCandidates gst_cl_candidates_new (guint capacity);
void gst_cl_candidates_clear (GstClCandidates *candidates);

/* Also notes it in the @habits of its label. @look may be NULL. */
void gst_cl_candidates_add (
    GstClCandidates *candidates, GstClObject *object, const GstClLook *look, GstClHabits *habits);

/* When all are added, and the GstClHabits in @habits, by label, are settled. */
void gst_cl_candidates_weigh (GstClCandidates *candidates, GHashTable *habits, GstClSize size);

/* Marks the free ones inside a confirmed @track as its parts, and marks its twins. Returns what to
 * measure the track by: the box of @own, which may be NULL, or the whole of a blob that has split.
 */
GstClBox gst_cl_candidates_gather (
    const GstClCandidates *candidates, const GstClTrack *track, const GstClTrackCandidate *own);

gboolean gst_cl_candidate_may_start (const GstClTrackCandidate *candidate);
