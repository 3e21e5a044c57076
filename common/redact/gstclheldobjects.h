/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers objects through the frames in which their detector misses them or does not look.
 *
 * An object is forgotten only when it is found in its place or where it was heading, or has been
 * missed too often. A track's id alone is not believed, since a neighbour can take it over. */
#pragma once

#include "gstclcoverage.h"
#include "gstclobjectprivate.h"

typedef struct {
  guint64 frame; /* counts from 1 */
  gdouble time; /* seconds, which rise from frame to frame */
} GstClMoment;

typedef struct {
  GstClBox box; /* where the picture's motion has taken it by the latest frame */
  GstClMoment moment;
} GstClObservation;

typedef struct {
  const gchar *label;
  gint64 track;
  gboolean carried; /* a tracker can drift, so such boxes never stand in for a detection */
  gboolean verified; /* by its detector, or by being found again; else it is not held */
  gboolean was_verified; /* before its last observation */
  gboolean misplaced; /* the picture has changed since in a way that its box could not follow */

  GstClObservation first, previous, last;
  guint observations;
  gboolean sure; /* that the last two observations are of one object */
  GstClPosition velocity; /* against the scene, in pixels a second */
  gboolean has_successor; /* a later object, which may be the same, has taken its motion over */
  guint misses;

  /*< private >*/
  gboolean replaced;
  guint64 counted; /* the frame of the last observation or miss */
} GstClHeldObject;

typedef struct {
  GstClMoment moment;
  GstClSize size;
  const GArray *objects; /* GstClObject */
  const GstClCoverage *coverage; /* which has noted the frame */
  GstClMatrix step; /* from the last frame's pixels to this one's */
  gboolean step_is_guess;
} GstClObservedFrame;

/* Makes @held, an array of GstClHeldObject, list the frame's objects and those earlier ones that
 * none of them replaces and that were missed at most @hold times. */
void gst_cl_held_objects_update (GArray *held, const GstClObservedFrame *frame, guint hold);
