/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected objects that keep their identity: matching, confirming, carrying and ending. */
#include "gstclobjecttracks.h"

#include "gstclboxfilter.h"
#include "gstclranking.h"
#include "gstclsearches.h"

#include <math.h>

/* False alarms are mostly among a detector's weakest answers. A detection's weight rises from the
 * least to 1 between these ranks. */
#define WEAK_RANK 0.1
#define STRONG_RANK 0.35
#define LEAST_WEIGHT 0.1

/* Labels may be without number, such as the text on number plates. */
#define MAX_RANKINGS 4096

/* Weights add up to the evidence that confirms a track; until then each miss takes some away. */
#define EVIDENCE_TO_CONFIRM 1.5
#define EVIDENCE_OF_A_MISS 0.25

/* A track that has gone undetected this long ends, once the detector or the flow has failed it. */
#define TENTATIVE_SECONDS 1.0
#define CONFIRMED_SECONDS 3.0
#define MISSES_TO_END 2

/* An object is hidden after this long without flow since its last detection. */
#define BLIND_SECONDS 0.25

/* Flow counts if this share of a box's points agree. Unless nearly all do, or a clear share in two
 * frames running, it must also keep to the expected step, within a share of the box's size: a box
 * that slides behind something would otherwise stay with that. */
#define LEAST_SUPPORT 0.15
#define CLEAR_SUPPORT 0.5
#define FULL_SUPPORT 0.9
#define LARGEST_SWERVE 0.03

/* A track ends when less of its box is in the frame. */
#define LEAST_SHARE_IN_FRAME 0.5

/* In the unit of gst_cl_box_filter_cost(). A weak detection must fit better than a strong one. */
#define COST_OF_COASTING 2
#define COST_OF_TENTATIVE 6
#define COST_LIMIT(weight) (5 + 20 * (weight))

typedef struct {
  gint64 id; /* GST_CL_NO_ID until it is confirmed */
  const gchar *label;
  gfloat confidence; /* of its last detection */
  gdouble evidence;

  /* Two guesses since its last detection: flow has kept hold of it, or it went straight on. */
  GstClBoxFilter flowing, coasting;
  guint first_motion;
  gdouble support; /* of its last step; 0 without flow */
  gboolean vanished; /* all at once, as at a cut: what flow finds there now is something else */

  gboolean detected; /* in this frame */
  gdouble seconds_undetected, seconds_blind;
  guint misses;
} Track;

typedef struct {
  GstClObject *object;
  GstClBox box;
  gdouble weight;
  gboolean taken;
} Detection;

typedef struct {
  gdouble cost;
  Track *track;
  Detection *detection;
  gboolean coasting;
} Pairing;

struct GstClObjectTracks {
  GArray *tracks;
  const gchar *label; /* interned, like all labels here */
  GHashTable *rankings; /* by label */
  gint64 next_id;
};

GstClObjectTracks *
gst_cl_object_tracks_new (void)
{
  GstClObjectTracks *tracks = g_new0 (GstClObjectTracks, 1);

  tracks->tracks = g_array_new (FALSE, FALSE, sizeof (Track));
  tracks->rankings = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  tracks->next_id = 1;
  return tracks;
}

void
gst_cl_object_tracks_free (GstClObjectTracks *tracks)
{
  g_array_unref (tracks->tracks);
  g_hash_table_unref (tracks->rankings);
  g_free (tracks);
}

void
gst_cl_object_tracks_reset (GstClObjectTracks *tracks)
{
  g_array_set_size (tracks->tracks, 0);
  g_hash_table_remove_all (tracks->rankings);
}

static Track *
track_at (const GstClObjectTracks *tracks, guint index)
{
  return &g_array_index (tracks->tracks, Track, index);
}

static gboolean
is_followed (const GstClObjectTracks *tracks, const gchar *label)
{
  return tracks->label &&
      (g_ascii_strcasecmp (label, tracks->label) == 0 || g_str_equal (tracks->label, "*"));
}

void
gst_cl_object_tracks_follow (GstClObjectTracks *tracks, const gchar *label)
{
  tracks->label = g_intern_string (label);
  for (guint i = tracks->tracks->len; i-- > 0;) {
    if (!is_followed (tracks, track_at (tracks, i)->label))
      g_array_remove_index (tracks->tracks, i);
  }
}

void
gst_cl_object_tracks_request (
    GstClObjectTracks *tracks, const GstClPyramid *before, GArray *motions)
{
  for (guint i = 0; i < tracks->tracks->len; i++) {
    Track *track = track_at (tracks, i);

    track->first_motion = motions->len;
    gst_cl_box_flow_request (
        &track->flowing.box, track->flowing.dx, track->flowing.dy, before, motions);
  }
}

static gboolean
is_credible (const Track *track, const GstClBoxStep *step)
{
  const GstClBoxFilter *filter = &track->flowing;
  const gdouble swerve = hypot (step->dx - filter->dx, step->dy - filter->dy);

  return step->support >= LEAST_SUPPORT &&
      (filter->detections == 1 || MIN (step->support, track->support) >= CLEAR_SUPPORT ||
          step->support >= FULL_SUPPORT ||
          swerve <= LARGEST_SWERVE * gst_cl_box_size (&filter->box));
}

void
gst_cl_object_tracks_advance (GstClObjectTracks *tracks, const GArray *motions, gdouble seconds)
{
  for (guint i = 0; i < tracks->tracks->len; i++) {
    Track *track = track_at (tracks, i);
    const GstClBoxStep step = gst_cl_box_flow_measure (&track->flowing.box, track->flowing.dx,
        track->flowing.dy, &g_array_index (motions, GstClMotion, track->first_motion));

    track->vanished |= track->support >= CLEAR_SUPPORT && step.support < LEAST_SUPPORT;

    const gboolean credible = !track->vanished && is_credible (track, &step);

    gst_cl_box_filter_advance (&track->flowing, credible ? &step : NULL);
    gst_cl_box_filter_advance (&track->coasting, NULL);
    track->support = credible ? step.support : 0;
    track->seconds_blind += credible ? 0 : seconds;
    track->seconds_undetected += seconds;
    track->detected = FALSE;
  }
}

static GstClRanking *
ranking_of (GstClObjectTracks *tracks, const gchar *label)
{
  if (!g_hash_table_contains (tracks->rankings, label))
    g_hash_table_insert (tracks->rankings, (gpointer) label, g_new0 (GstClRanking, 1));
  return g_hash_table_lookup (tracks->rankings, label);
}

static GArray *
list_detections (GstClObjectTracks *tracks, GArray *objects)
{
  GArray *detections = g_array_new (FALSE, FALSE, sizeof (Detection));

  if (g_hash_table_size (tracks->rankings) > MAX_RANKINGS)
    g_hash_table_remove_all (tracks->rankings);
  for (guint i = 0; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);
    const Detection detection = { object,
      { object->x + object->width / 2.0, object->y + object->height / 2.0, MAX (object->width, 1),
          MAX (object->height, 1) } };

    if (is_followed (tracks, object->label)) {
      g_array_append_val (detections, detection);
      gst_cl_ranking_add (ranking_of (tracks, object->label), object->confidence);
    }
  }
  for (guint i = 0; i < detections->len; i++) {
    Detection *detection = &g_array_index (detections, Detection, i);
    const gdouble rank = gst_cl_ranking_rank (
        ranking_of (tracks, detection->object->label), detection->object->confidence);

    detection->weight = CLAMP ((rank - WEAK_RANK) / (STRONG_RANK - WEAK_RANK), LEAST_WEIGHT, 1);
  }
  return detections;
}

static gint
by_cost (gconstpointer first, gconstpointer second)
{
  const Pairing *a = first, *b = second;

  return (a->cost > b->cost) - (a->cost < b->cost);
}

/* The plausible ones, best first. */
static GArray *
list_pairings (const GstClObjectTracks *tracks, GArray *detections)
{
  GArray *pairings = g_array_new (FALSE, FALSE, sizeof (Pairing));

  for (guint i = 0; i < detections->len; i++) {
    Detection *detection = &g_array_index (detections, Detection, i);

    for (guint j = 0; j < tracks->tracks->len; j++) {
      Track *track = track_at (tracks, j);

      if (track->label != detection->object->label)
        continue;

      const gdouble flowing = gst_cl_box_filter_cost (&track->flowing, &detection->box);
      const gdouble coasting =
          gst_cl_box_filter_cost (&track->coasting, &detection->box) + COST_OF_COASTING;
      const gdouble cost = MIN (flowing, coasting);
      const Pairing pairing = { cost + (track->id == GST_CL_NO_ID ? COST_OF_TENTATIVE : 0), track,
        detection, coasting < flowing };

      if (cost < COST_LIMIT (detection->weight))
        g_array_append_val (pairings, pairing);
    }
  }
  g_array_sort (pairings, by_cost);
  return pairings;
}

static void
take_detection (GstClObjectTracks *tracks, Track *track, Detection *detection)
{
  track->coasting = track->flowing;
  track->confidence = detection->object->confidence;
  track->evidence += detection->weight;
  track->detected = TRUE;
  track->vanished = FALSE;
  track->seconds_undetected = track->seconds_blind = 0;
  track->misses = 0;
  if (track->id == GST_CL_NO_ID && track->evidence >= EVIDENCE_TO_CONFIRM)
    track->id = tracks->next_id++;

  detection->taken = TRUE;
  detection->object->track = track->id;
  detection->object->tentative = track->id == GST_CL_NO_ID;
}

static void
continue_tracks (GstClObjectTracks *tracks, GArray *detections)
{
  g_autoptr (GArray) pairings = list_pairings (tracks, detections);

  for (guint i = 0; i < pairings->len; i++) {
    const Pairing *pairing = &g_array_index (pairings, Pairing, i);
    Track *track = pairing->track;
    Detection *detection = pairing->detection;

    if (track->detected || detection->taken)
      continue;
    if (pairing->coasting)
      track->flowing = track->coasting;
    if (track->vanished)
      track->flowing = gst_cl_box_filter_start (&detection->box);
    else
      gst_cl_box_filter_correct (&track->flowing, &detection->box, detection->weight);

    take_detection (tracks, track, detection);
  }
}

static void
start_tracks (GstClObjectTracks *tracks, GArray *detections)
{
  for (guint i = 0; i < detections->len; i++) {
    Detection *detection = &g_array_index (detections, Detection, i);
    Track track = { .id = GST_CL_NO_ID,
      .label = detection->object->label,
      .flowing = gst_cl_box_filter_start (&detection->box) };

    if (!detection->taken) {
      take_detection (tracks, &track, detection);
      g_array_append_val (tracks->tracks, track);
    }
  }
}

static gboolean
has_ended (const Track *track, const GstClLayout *frame)
{
  const GstClBox whole = { frame->width / 2.0, frame->height / 2.0, frame->width, frame->height };
  const GstClBox *box = &track->flowing.box;
  const gdouble patience = track->id == GST_CL_NO_ID ? TENTATIVE_SECONDS : CONFIRMED_SECONDS;

  return gst_cl_box_intersection (box, &whole) < LEAST_SHARE_IN_FRAME * box->width * box->height ||
      (track->seconds_undetected > patience &&
          (track->misses >= MISSES_TO_END || track->seconds_blind >= BLIND_SECONDS));
}

static void
carry (const Track *track, const GstClLayout *frame, GArray *objects)
{
  const GstClBox *box = &track->flowing.box;
  const gint left = (gint) lrint (MAX (box->x - box->width / 2, 0));
  const gint top = (gint) lrint (MAX (box->y - box->height / 2, 0));
  const GstClObject object = { .id = GST_CL_NO_ID,
    .parent = GST_CL_NO_ID,
    .label = track->label,
    .x = left,
    .y = top,
    .width = (gint) lrint (MIN (box->x + box->width / 2, frame->width)) - left,
    .height = (gint) lrint (MIN (box->y + box->height / 2, frame->height)) - top,
    .confidence = track->confidence,
    .carried = TRUE,
    .tentative = track->id == GST_CL_NO_ID,
    .track = track->id };

  if (object.width > 0 && object.height > 0)
    g_array_append_val (objects, object);
}

void
gst_cl_object_tracks_update (
    GstClObjectTracks *tracks, GArray *objects, const GArray *searches, const GstClLayout *frame)
{
  g_autoptr (GArray) detections = list_detections (tracks, objects);
  guint kept = 0;

  continue_tracks (tracks, detections);
  start_tracks (tracks, detections);

  for (guint i = 0; i < tracks->tracks->len; i++) {
    Track *track = track_at (tracks, i);

    if (!track->detected) {
      if (gst_cl_was_searched (searches, track->label)) {
        track->misses++;
        track->evidence = MAX (track->evidence - EVIDENCE_OF_A_MISS, 0);
      }
      if (has_ended (track, frame))
        continue;
      if (track->misses == 0 || track->seconds_blind < BLIND_SECONDS)
        carry (track, frame, objects);
    }
    *track_at (tracks, kept++) = *track;
  }
  g_array_set_size (tracks->tracks, kept);
}
