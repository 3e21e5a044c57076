/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A blob makes a stride each time it has moved a few pixels. One that travels makes many strides in
 * one direction. A branch soon turns back, and a jump to another branch's blob is one stride. */
#include "gstcltravel.h"

#include "gstclbox.h"

/* Lengths are in working pixels. */
static const struct {
  gdouble reach, reach_per_size; /* by which boxes grow on each side before they are matched */
  gdouble min_overlap; /* of two such boxes that are one blob */
  GstClockTime max_absence; /* for which a track waits for its blob */
  gdouble stride, stride_per_size; /* the larger of these: a large blob's box is less steady */
  gdouble likeness; /* of its sides before and after a stride, or that only fades the drift */
  gdouble fading; /* what is left of the drift after a stride */
  gdouble drift; /* in strides, from which a blob travels. Half of it keeps it so */
  gdouble drift_per_blob, max_drift; /* among many blobs, chance makes longer drifts */

  /* It travels until the time of so many more strides has passed without one, within these limits.
   */
  gint rest;
  GstClockTime min_rest, max_rest;
} params = {
  .reach = 2,
  .reach_per_size = 0.4,
  .min_overlap = 0.25,
  .max_absence = 500 * GST_MSECOND,
  .stride = 4,
  .stride_per_size = 0.15,
  .likeness = 0.6,
  .fading = 0.9,
  .drift = 3.4,
  .drift_per_blob = 0.03,
  .max_drift = 5,
  .rest = 3,
  .min_rest = 400 * GST_MSECOND,
  .max_rest = 2 * GST_SECOND,
};

static GstClBox
box_of (GstClArea area)
{
  return gst_cl_box_from_edges (area.left, area.top, area.right, area.bottom);
}

static GstClBox
grown_box (GstClArea area)
{
  const GstClBox box = box_of (area);
  const gdouble reach = params.reach + params.reach_per_size * gst_cl_box_size (&box);

  return (GstClBox){ box.x, box.y, box.width + 2 * reach, box.height + 2 * reach };
}

/* The index of the track whose box overlaps @box most, or -1. Those that drift are favoured, so
 * that an object keeps its track where it joins a branch's blob. */
static gint
find_match (GstClBox box, const GstClTravelTrack *tracks, const GstClBox *boxes, guint count)
{
  gdouble most = 0;
  gint best = -1;

  for (guint i = 0; i < count; i++) {
    const gdouble overlap = gst_cl_box_iou (&box, &boxes[i]);

    if (overlap < params.min_overlap)
      continue;

    const gdouble score = overlap * (1 + hypot (tracks[i].drift.x, tracks[i].drift.y));

    best = score > most ? (gint) i : best;
    most = MAX (most, score);
  }
  return best;
}

/* How far two opposite edges have both moved. So growing, splitting and joining are no motion. */
static gint
common_step (gint first, gint second)
{
  return first > 0 ? CLAMP (second, 0, first) : CLAMP (second, first, 0);
}

static gboolean
is_like (gint first, gint second)
{
  return MIN (first, second) >= params.likeness * MAX (first, second);
}

static void
follow (GstClTravelTrack *track, GstClArea bounds, gdouble needed_drift, GstClockTime now)
{
  const GstClBox box = box_of (bounds);
  const GstClArea from = track->anchor;
  const gdouble dx = common_step (bounds.left - from.left, bounds.right - from.right);
  const gdouble dy = common_step (bounds.top - from.top, bounds.bottom - from.bottom);
  const gdouble distance = hypot (dx, dy);
  const gboolean steady = is_like (from.right - from.left, bounds.right - bounds.left) &&
      is_like (from.bottom - from.top, bounds.bottom - bounds.top);

  track->bounds = bounds;
  track->seen_at = now;
  if (distance < MAX (params.stride, params.stride_per_size * gst_cl_box_size (&box)))
    return;

  track->anchor = bounds;
  track->drift.x = params.fading * track->drift.x + steady * dx / distance;
  track->drift.y = params.fading * track->drift.y + steady * dy / distance;
  if (steady &&
      hypot (track->drift.x, track->drift.y) >=
          (now < track->travels_until ? 0.5 : 1) * needed_drift) {
    track->travels_until =
        now + CLAMP (params.rest * (now - track->strode_at), params.min_rest, params.max_rest);
    track->size = gst_cl_box_size (&box);
  }
  track->strode_at = now;
}

void
gst_cl_travel_update (
    GstClTravel *travel, const GstClArea *bounds, guint count, GstClockTime now, gboolean *travels)
{
  const gdouble needed_drift = MIN (params.drift + params.drift_per_blob * count, params.max_drift);
  GstClTravelTrack old[G_N_ELEMENTS (travel->tracks)];
  GstClBox boxes[G_N_ELEMENTS (old)];
  gboolean continued[G_N_ELEMENTS (old)] = { FALSE };
  const guint n_old = travel->count;

  for (guint i = 0; i < n_old; i++) {
    old[i] = travel->tracks[i];
    boxes[i] = grown_box (old[i].bounds);
  }

  /* The pieces of a blob that splits all continue its track. */
  for (guint i = 0; i < count; i++) {
    const gint match = find_match (grown_box (bounds[i]), old, boxes, n_old);
    GstClTravelTrack *track = &travel->tracks[i];

    *track = match < 0 ? (GstClTravelTrack){ .anchor = bounds[i], .strode_at = now } : old[match];
    if (match >= 0)
      continued[match] = TRUE;
    follow (track, bounds[i], needed_drift, now);

    /* A falling leaf does not make an object of the branch whose blob it joins. */
    const GstClBox box = box_of (bounds[i]);

    travels[i] =
        now < track->travels_until && params.likeness * gst_cl_box_size (&box) <= track->size;
  }

  travel->count = count;
  for (guint i = 0; i < n_old && travel->count < G_N_ELEMENTS (old); i++) {
    if (!continued[i] && now - old[i].seen_at < params.max_absence)
      travel->tracks[travel->count++] = old[i];
  }
}
