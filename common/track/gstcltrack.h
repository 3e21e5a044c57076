/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One tracked object: its motion, its appearance, its label, and the evidence that it is real. */
#pragma once

#include "gstclboxfilter.h"
#include "gstcllabelvote.h"
#include "gstclmeasurements.h"

/* Times are seconds. */
typedef struct {
  const gchar *const *labels; /* of the objects to track */
  gdouble confirm; /* the least time from an object's first detection until it gets an id */
  gdouble carry; /* from its last detection until a missed object's box is no longer given */
  gdouble forget; /* from its last detection until a missed object's track ends */
  gdouble smoothing; /* 0 gives a detected object its own box, and 1 the filter's */
} GstClTrackSettings;

/* A second detection can confirm, whatever the frame rate. */
#define GST_CL_DEFAULT_TRACK_SETTINGS ((GstClTrackSettings){ NULL, 0.001, 3, 3, 0 })

typedef struct {
  gint64 id; /* GST_CL_NO_ID until it is confirmed */
  gint64 tracklet; /* its number until then */
  GstClLabelVote vote;
  GstClObject last; /* its last detection */

  /* Two hypotheses since that: optical flow has kept hold of it, or it went straight on. Flow
   * follows a turn, but stays with whatever the object slides behind. */
  GstClBoxFilter flowing, coasting;
  gboolean visible; /* the picture shows it at the first */
  gboolean occluded; /* another tracked object is detected over its box; for the caller to set */

  /*< private >*/
  GstClAppearance appearance; /* mean histograms, and the last template */
  GstClBox template_box; /* where that was taken */
  guint detections, misses; /* the misses in a row */
  gdouble evidence; /* from its detections, for its confirmation */
  gdouble quality; /* a running mean of its detections' strength, in which a miss counts as 0 */
  gdouble age, undetected, unseen; /* seconds since the first detection, the last, and any sign */
  gdouble unbroken; /* seconds between detections with no miss */
  GstClBox origin; /* where it was first seen by itself */
  GstClBox stop; /* where it has last come to a halt */
  gdouble stopped; /* seconds for which it was detected there */
} GstClTrack;

void gst_cl_track_start (GstClTrack *track, gint64 tracklet, const GstClMeasurement *first);

static inline const gchar *
gst_cl_track_get_label (const GstClTrack *track)
{
  return gst_cl_label_vote_get_winner (&track->vote);
}

/* The better of the two hypotheses. */
static inline const GstClBox *
gst_cl_track_get_box (const GstClTrack *track)
{
  return track->visible ? &track->flowing.box : &track->coasting.box;
}

/* Whether it is confirmed and stands still. If so, sets @area to a box around it that stays the
 * same until it moves on. */
gboolean gst_cl_track_get_still_area (const GstClTrack *track, GstClBox *area);

/* FALSE if the next step of its flowing box would not be used. */
gboolean gst_cl_track_wants_flow (const GstClTrack *track);

/* Where to measure its appearance, @seconds later. @camera may be NULL. */
GstClBox gst_cl_track_expect (const GstClTrack *track, gdouble seconds, const GstClMatrix *camera);

/* Goes on to a frame @seconds later. The others may be NULL: how the @camera has moved the scene,
 * and the @step and the @appearance that were measured for it. */
void gst_cl_track_predict (GstClTrack *track, gdouble seconds, const GstClMatrix *camera,
    const GstClBoxStep *step, const GstClAppearance *appearance);

/* Where the centre of a measurement must lie. */
GstClBox gst_cl_track_get_gate (const GstClTrack *track);

/* How well @measurement would continue the track; not at all unless this is above 0. */
gdouble gst_cl_track_get_gain (const GstClTrack *track, const GstClMeasurement *measurement);

void gst_cl_track_update (GstClTrack *track, const GstClMeasurement *measurement);

/* After a measurement: whether it has earned an id. */
gboolean gst_cl_track_is_proven (const GstClTrack *track, const GstClTrackSettings *settings);

/* For a frame of @size without a measurement. FALSE if the track ends; else sets @carried to the
 * box to give for it, or to NULL. */
gboolean gst_cl_track_miss (GstClTrack *track, const GstClTrackSettings *settings, GstClSize size,
    gboolean searched, const GstClBox **carried);
