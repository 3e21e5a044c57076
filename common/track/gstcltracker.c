/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracking by detection. In each frame: predict the tracks, match them with the detections near
 * them, update the matched ones, start new ones, and carry or end the rest. */
#include "gstcltracker.h"

#include "gstclassignment.h"
#include "gstcldetectorstats.h"
#include "gstcllabels.h"
#include "gstclsearches.h"

/* Labels may be without number, such as the text on number plates. */
#define MAX_LABELS 4096

/* Pieces of a blob that together outgrow its area by this factor are two objects that part. */
#define MAX_BLOB_GROWTH 1.1

struct GstClTracker {
  GstClTrackSettings settings;
  GArray *tracks; /* GstClTrack */
  GHashTable *stats; /* GstClDetectorStats, by interned label */
  gint64 last_id, last_tracklet;

  /* Of the last frame. */
  GArray *hidden, *tracklets;
};

/* One frame's work. */
typedef struct {
  GstClTracker *tracker;
  const GstClTrackFrame *frame;
  GArray *objects;
  GstClMeasurements measurements;
  guint *matches; /* for each of the old tracks, the index of its measurement */
  guint n_old;
} Update;

GstClTracker *
gst_cl_tracker_new (void)
{
  GstClTracker *tracker = g_new0 (GstClTracker, 1);

  tracker->tracks = g_array_new (FALSE, FALSE, sizeof (GstClTrack));
  tracker->stats = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  tracker->hidden = g_array_new (FALSE, FALSE, sizeof (GstClTrackName));
  tracker->tracklets = g_array_new (FALSE, FALSE, sizeof (gint64));
  return tracker;
}

void
gst_cl_tracker_free (GstClTracker *tracker)
{
  g_array_unref (tracker->tracks);
  g_hash_table_unref (tracker->stats);
  g_array_unref (tracker->hidden);
  g_array_unref (tracker->tracklets);
  g_free (tracker);
}

void
gst_cl_tracker_reset (GstClTracker *tracker)
{
  g_array_set_size (tracker->tracks, 0);
  g_hash_table_remove_all (tracker->stats);
}

static GstClTrack *
track_at (const GstClTracker *tracker, guint index)
{
  return &g_array_index (tracker->tracks, GstClTrack, index);
}

static gboolean
is_followed (const GstClTracker *tracker, const GstClObject *object)
{
  return gst_cl_labels_contain (
      tracker->settings.labels, gst_cl_object_get_detected_label (object));
}

void
gst_cl_tracker_configure (GstClTracker *tracker, const GstClTrackSettings *settings)
{
  tracker->settings = *settings;
  for (guint i = tracker->tracks->len; i-- > 0;) {
    if (!gst_cl_labels_contain (settings->labels, gst_cl_track_get_label (track_at (tracker, i))))
      g_array_remove_index (tracker->tracks, i);
  }
}

gboolean
gst_cl_tracker_follows (const GstClTracker *tracker, const GstClObject *object)
{
  return !object->carried && is_followed (tracker, object);
}

guint
gst_cl_tracker_count (const GstClTracker *tracker)
{
  return tracker->tracks->len;
}

const GstClTrack *
gst_cl_tracker_get (const GstClTracker *tracker, guint index)
{
  return track_at (tracker, index);
}

const GArray *
gst_cl_tracker_get_hidden (const GstClTracker *tracker)
{
  return tracker->hidden;
}

const GArray *
gst_cl_tracker_get_tracklets (const GstClTracker *tracker)
{
  return tracker->tracklets;
}

static GstClDetectorStats *
stats_of (GstClTracker *tracker, const gchar *label)
{
  GstClDetectorStats *stats = g_hash_table_lookup (tracker->stats, label);

  if (!stats)
    g_hash_table_insert (tracker->stats, (gpointer) label, stats = g_new0 (GstClDetectorStats, 1));
  return stats;
}

static void
drop_carried (const GstClTracker *tracker, GArray *list)
{
  GstClObject *objects = (GstClObject *) list->data;
  g_autoptr (GHashTable) gone = g_hash_table_new (NULL, NULL);
  guint kept = 0;

  for (guint i = 0; i < list->len; i++) {
    if (objects[i].carried && is_followed (tracker, &objects[i]))
      g_hash_table_add (gone, GINT_TO_POINTER (objects[i].id));
    else
      objects[kept++] = objects[i];
  }
  if (kept < list->len)
    gst_cl_objects_forget_parents (g_array_set_size (list, kept), gone);
}

/* The confidence of a blob is how much of its box it fills, which is no reason to doubt it. */
static gfloat
score_of (const GstClObject *object)
{
  return object->kind == GST_CL_OBJECT_KIND_MOTION ? NAN : object->confidence;
}

/* Takes what an earlier tracker has said off the followed objects, and lists them. */
static void
measure (Update *update)
{
  GstClTracker *tracker = update->tracker;
  const GstClTrackFrame *frame = update->frame;
  GstClMeasurements *measurements = &update->measurements;
  GHashTableIter all;
  gpointer label, stats;

  if (g_hash_table_size (tracker->stats) > MAX_LABELS)
    g_hash_table_remove_all (tracker->stats);
  g_array_set_size (tracker->tracklets, update->objects->len);
  for (guint i = 0; i < update->objects->len; i++) {
    GstClObject *object = &g_array_index (update->objects, GstClObject, i);
    const gboolean followed = is_followed (tracker, object);

    g_array_index (tracker->tracklets, gint64, i) = followed ? 0 : -1;
    if (!followed)
      continue;
    object->label = gst_cl_object_get_detected_label (object);
    object->detected_label = NULL;
    object->track = GST_CL_NO_ID;
    object->tentative = TRUE;
    measurements->all[measurements->count] = (GstClMeasurement){ object, gst_cl_box_of (object),
      frame->object_appearances ? &frame->object_appearances[measurements->count] : NULL };
    measurements->count++;
    gst_cl_detector_stats_add (stats_of (tracker, object->label), score_of (object));
  }
  for (g_hash_table_iter_init (&all, tracker->stats);
       g_hash_table_iter_next (&all, &label, &stats);)
    gst_cl_detector_stats_end_frame (
        stats, gst_cl_find_search (frame->searches, label), frame->seconds);
  for (guint i = 0; i < measurements->count; i++) {
    const GstClObject *object = measurements->all[i].object;

    measurements->all[i].strength =
        gst_cl_detector_stats_get_strength (stats_of (tracker, object->label), score_of (object));
  }
  gst_cl_measurements_compare (measurements, frame->size);
}

static void
match (Update *update)
{
  const GstClMeasurements *measurements = &update->measurements;
  g_autoptr (GArray) pairs =
      g_array_sized_new (FALSE, FALSE, sizeof (GstClPair), measurements->count);

  for (guint i = 0, count; i < update->n_old; i++) {
    const GstClTrack *track = track_at (update->tracker, i);
    const GstClBox gate = gst_cl_track_get_gate (track);
    const guint *near = gst_cl_measurements_find (measurements, &gate, &count);

    for (guint j = 0; j < count; j++) {
      const GstClPair pair = { i, near[j],
        gst_cl_track_get_gain (track, &measurements->all[near[j]]) };

      if (pair.gain > 0)
        g_array_append_val (pairs, pair);
    }
  }
  update->matches = gst_cl_assign (pairs, update->n_old, measurements->count);
  for (guint i = 0; i < update->n_old; i++) {
    if (update->matches[i] != GST_CL_UNASSIGNED)
      measurements->all[update->matches[i]].matched = TRUE;
  }
}

static GstClMeasurement *
match_of (const Update *update, guint index)
{
  const guint match = update->matches[index];

  return match == GST_CL_UNASSIGNED ? NULL : &update->measurements.all[match];
}

/* Marks the other measurements inside a confirmed track as its parts. If it is a blob that has
 * split, its match becomes the box around all pieces. */
static void
find_parts (Update *update, const GstClTrack *track, GstClMeasurement *match)
{
  const GstClBox *expected = &track->flowing.box;
  GstClBox whole = match ? match->box : *expected;
  guint count;
  const guint *near = gst_cl_measurements_find (&update->measurements, expected, &count);

  for (guint i = 0; i < count; i++) {
    GstClMeasurement *other = &update->measurements.all[near[i]];

    if (other == match || !gst_cl_label_vote_has (&track->vote, other->object->label) ||
        !gst_cl_box_is_mostly_inside (&other->box, expected))
      continue;
    other->part = TRUE;
    if (!other->matched)
      whole = gst_cl_box_join (&whole, &other->box);
  }
  if (match && track->last.kind == GST_CL_OBJECT_KIND_MOTION &&
      whole.width * whole.height < MAX_BLOB_GROWTH * expected->width * expected->height)
    match->box = whole;
}

/* Cuts @box to the frame. FALSE if nothing is left. */
static gboolean
place (GstClObject *object, const GstClBox *box, GstClSize size)
{
  const gint left = (gint) lrint (CLAMP (box->x - box->width / 2, 0, size.width));
  const gint top = (gint) lrint (CLAMP (box->y - box->height / 2, 0, size.height));
  const gint right = (gint) lrint (CLAMP (box->x + box->width / 2, 0, size.width));
  const gint bottom = (gint) lrint (CLAMP (box->y + box->height / 2, 0, size.height));

  if (right <= left || bottom <= top)
    return FALSE;
  object->x = left;
  object->y = top;
  object->width = right - left;
  object->height = bottom - top;
  return TRUE;
}

static void
identify (GstClObject *object, const GstClTrack *track)
{
  object->track = track->id;
  object->tentative = track->id == GST_CL_NO_ID;
  object->label = gst_cl_track_get_label (track);
  object->detected_label = object->label == track->last.label ? NULL : track->last.label;
}

/* For a @track that has just been measured by @object. */
static void
report_detected (Update *update, GstClTrack *track, GstClObject *object)
{
  GstClTracker *tracker = update->tracker;
  const GstClBox own = gst_cl_box_of (object), *steady = &track->coasting.box;
  const gdouble share = tracker->settings.smoothing;

  if (track->id == GST_CL_NO_ID) {
    if (gst_cl_track_is_proven (track, &tracker->settings))
      track->id = ++tracker->last_id;
    if (track->id == GST_CL_NO_ID || track->age > 0)
      g_array_index (tracker->tracklets, gint64, object - (GstClObject *) update->objects->data) =
          track->tracklet;
  }
  identify (object, track);
  if (share > 0)
    place (object,
        &(GstClBox){ own.x + share * (steady->x - own.x), own.y + share * (steady->y - own.y),
            own.width + share * (steady->width - own.width),
            own.height + share * (steady->height - own.height) },
        update->frame->size);
}

static void
update_matched (Update *update)
{
  for (guint i = 0; i < update->n_old; i++) {
    const GstClTrack *track = track_at (update->tracker, i);

    if (track->id != GST_CL_NO_ID && (match_of (update, i) || track->visible))
      find_parts (update, track, match_of (update, i));
  }
  for (guint i = 0; i < update->n_old; i++) {
    const GstClMeasurement *match = match_of (update, i);

    if (match) {
      gst_cl_track_update (track_at (update->tracker, i), match);
      report_detected (update, track_at (update->tracker, i), match->object);
    }
  }
}

static void
find_occluded (Update *update)
{
  g_autofree GstClBox *boxes = g_new (GstClBox, update->n_old + 1);
  g_autofree GstClTrack **missed = g_new (GstClTrack *, update->n_old + 1);
  guint n_missed = 0, count;

  for (guint i = 0; i < update->n_old; i++) {
    if (!match_of (update, i)) {
      missed[n_missed] = track_at (update->tracker, i);
      boxes[n_missed] = *gst_cl_track_get_box (missed[n_missed]);
      n_missed++;
    }
  }

  g_autoptr (GstClBoxGrid) grid = gst_cl_box_grid_new (boxes, n_missed, update->frame->size);

  for (guint i = 0; n_missed > 0 && i < update->measurements.count; i++) {
    const GstClMeasurement *front = &update->measurements.all[i];
    const guint *near = gst_cl_box_grid_find (grid, &front->box, &count);

    for (guint j = 0; front->object->track != GST_CL_NO_ID && j < count; j++)
      missed[near[j]]->occluded |= gst_cl_box_is_mostly_inside (&boxes[near[j]], &front->box);
  }
}

static void
start_tracks (Update *update)
{
  GstClTracker *tracker = update->tracker;

  for (guint i = 0; i < update->measurements.count; i++) {
    const GstClMeasurement *first = &update->measurements.all[i];
    GstClTrack track;

    if (first->matched || first->duplicate ||
        (first->part && first->object->kind == GST_CL_OBJECT_KIND_MOTION))
      continue;
    gst_cl_track_start (&track, ++tracker->last_tracklet, first);
    report_detected (update, &track, first->object);
    g_array_append_val (tracker->tracks, track);
  }
}

/* Gives it a carried box with the id @next_id, or lists it as hidden. FALSE if the track ends. */
static gboolean
report_missed (Update *update, GstClTrack *track, gint *next_id)
{
  GstClTracker *tracker = update->tracker;
  GstClObject object = { *next_id, GST_CL_NO_ID, .confidence = track->last.confidence,
    .carried = TRUE, .unverified = track->last.unverified, .kind = track->last.kind };
  const gint64 tracklet = track->id == GST_CL_NO_ID ? track->tracklet : 0;
  const GstClBox *box;

  if (!gst_cl_track_miss (track, &tracker->settings, update->frame->size,
          stats_of (tracker, track->last.label)->searched, &box))
    return FALSE;
  identify (&object, track);
  if (box && place (&object, box, update->frame->size)) {
    g_array_append_val (update->objects, object);
    g_array_append_val (tracker->tracklets, tracklet);
    ++*next_id;
  } else if (track->id != GST_CL_NO_ID) {
    g_array_append_vals (tracker->hidden, &(GstClTrackName){ object.label, track->id }, 1);
  }
  return TRUE;
}

static void
carry_or_end (Update *update)
{
  GstClTracker *tracker = update->tracker;
  gint next_id = gst_cl_objects_next_id (update->objects);
  guint kept = 0;

  g_array_set_size (tracker->hidden, 0);
  for (guint i = 0; i < tracker->tracks->len; i++) {
    GstClTrack *track = track_at (tracker, i);

    if (i < update->n_old && !match_of (update, i) && !report_missed (update, track, &next_id))
      continue;
    if (kept < i)
      *track_at (tracker, kept) = *track;
    kept++;
  }
  g_array_set_size (tracker->tracks, kept);
}

void
gst_cl_tracker_update (GstClTracker *tracker, const GstClTrackFrame *frame, GArray *objects)
{
  Update update = { tracker, frame, objects, gst_cl_measurements_new (objects->len),
    .n_old = tracker->tracks->len };

  for (guint i = 0; i < update.n_old; i++)
    gst_cl_track_predict (track_at (tracker, i), frame->seconds, frame->camera,
        frame->steps ? &frame->steps[i] : NULL,
        frame->track_appearances ? &frame->track_appearances[i] : NULL);
  drop_carried (tracker, objects);
  measure (&update);
  match (&update);
  update_matched (&update);
  find_occluded (&update);
  start_tracks (&update);
  carry_or_end (&update);
  gst_cl_measurements_clear (&update.measurements);
  g_free (update.matches);
}
