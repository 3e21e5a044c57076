/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One followed object: where it may be, how it looks, and what speaks for it. */
#pragma once

#include "gstclboxfilter.h"
#include "gstcllooks.h"
#include "gstclobjectprivate.h"

/* Times are seconds. */
typedef struct {
  const gchar *const *labels; /* of the objects to follow */
  gdouble confirm; /* from an object's first detection until another may give it a track */
  gdouble carry; /* from its last detection until a missed object's box is no longer given */
  gdouble forget; /* from its last detection until a missed object's track ends */
  gdouble smoothing; /* 0 gives a detected object its own box, and 1 the filter's */
} GstClTrackRules;

/* Any second detection confirms, whatever the frame rate. */
#define GST_CL_DEFAULT_TRACK_RULES ((GstClTrackRules){ NULL, 0.001, 3, 3, 0 })

typedef struct {
  const GstClBox *box;
  const GstClLook *look; /* or NULL */
  gdouble strength; /* 0 if it is weak, up to 1 */
  gboolean overlapped; /* by another, whose look it may have */
} GstClSighting;

typedef struct {
  gint64 id; /* GST_CL_NO_ID until it is confirmed */
  const gchar *label; /* interned */
  gfloat confidence; /* of its last detection */
  gboolean unverified; /* likewise */

  /* Two guesses since that: flow has kept hold of it, or it went straight on. Flow follows a turn,
   * but stays with whatever the object slides behind. */
  GstClBoxFilter flowing, coasting;
  gboolean visible; /* the picture shows it at the first */
  gboolean covered; /* another object is detected over its box; for the caller to set */

  /*< private >*/
  GstClLook look;
  guint strong_sightings, misses;
  gdouble trust;
  gdouble age, undetected, unseen; /* seconds since the first detection, the last, and any sign */
  gdouble watched; /* seconds between detections with no miss */
  GstClPosition resting_place;
  gdouble resting; /* seconds for which it was detected there */
} GstClTrack;

void gst_cl_track_start (GstClTrack *track, const gchar *label, const GstClSighting *first);

/* Goes on to a frame @seconds later. The others may be NULL: how the @camera has moved the scene,
 * and the @step and the @look that were measured for the flowing box. */
void gst_cl_track_advance (GstClTrack *track, gdouble seconds, const GstClMatrix *camera,
    const GstClBoxStep *step, const GstClLook *look);

/* The better of the two guesses. */
static inline const GstClBox *
gst_cl_track_get_box (const GstClTrack *track)
{
  return track->visible ? &track->flowing.box : &track->coasting.box;
}

/* FALSE if the next step would not be used. */
gboolean gst_cl_track_wants_flow (const GstClTrack *track);

/* Where the centre of a sighting must lie. */
GstClBox gst_cl_track_get_search_area (const GstClTrack *track);

/* How well @sighting would continue the track; not at all unless this is above 0. */
gdouble gst_cl_track_get_gain (const GstClTrack *track, const GstClSighting *sighting);

void gst_cl_track_continue (GstClTrack *track, const GstClSighting *sighting);

/* After a sighting: whether it has earned an id. */
gboolean gst_cl_track_is_proven (const GstClTrack *track, const GstClTrackRules *rules);

/* For a frame of @size without a sighting. FALSE if the track ends; else sets @carried to the box
 * to give for it, or to NULL. */
gboolean gst_cl_track_go_without (GstClTrack *track, const GstClTrackRules *rules, GstClSize size,
    gboolean searched, const GstClBox **carried);
