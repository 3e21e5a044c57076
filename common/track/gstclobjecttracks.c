/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected objects that keep their identity: advance the tracks, match them with the detections
 * near them, start new ones, and carry or end the rest. */
#include "gstclobjecttracks.h"

#include "gstclassignment.h"
#include "gstclcandidates.h"
#include "gstclobjectprivate.h"
#include "gstclsearches.h"

/* Labels may be without number, such as the text on number plates. */
#define MAX_LABELS 4096

struct GstClObjectTracks {
  GstClTrackRules rules; /* its label is interned, like all labels here */
  GArray *tracks, *hidden;
  GHashTable *habits; /* by label */
  gint64 next_id;
};

GstClObjectTracks *
gst_cl_object_tracks_new (void)
{
  GstClObjectTracks *tracks = g_new0 (GstClObjectTracks, 1);

  tracks->tracks = g_array_new (FALSE, FALSE, sizeof (GstClTrack));
  tracks->hidden = g_array_new (FALSE, FALSE, sizeof (GstClTrackName));
  tracks->habits = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  tracks->next_id = 1;
  return tracks;
}

void
gst_cl_object_tracks_free (GstClObjectTracks *tracks)
{
  g_array_unref (tracks->tracks);
  g_array_unref (tracks->hidden);
  g_hash_table_unref (tracks->habits);
  g_free (tracks);
}

void
gst_cl_object_tracks_reset (GstClObjectTracks *tracks)
{
  g_array_set_size (tracks->tracks, 0);
  g_hash_table_remove_all (tracks->habits);
}

static GstClTrack *
track_at (const GstClObjectTracks *tracks, guint index)
{
  return &g_array_index (tracks->tracks, GstClTrack, index);
}

static gboolean
is_followed (const GstClObjectTracks *tracks, const gchar *label)
{
  return gst_cl_labels_contain (tracks->rules.labels, label);
}

void
gst_cl_object_tracks_set_rules (GstClObjectTracks *tracks, const GstClTrackRules *rules)
{
  tracks->rules = *rules;
  for (guint i = tracks->tracks->len; i-- > 0;) {
    if (!is_followed (tracks, track_at (tracks, i)->label))
      g_array_remove_index (tracks->tracks, i);
  }
}

gboolean
gst_cl_object_tracks_follows (const GstClObjectTracks *tracks, const GstClObject *object)
{
  return !object->carried && is_followed (tracks, object->label);
}

guint
gst_cl_object_tracks_count (const GstClObjectTracks *tracks)
{
  return tracks->tracks->len;
}

const GstClTrack *
gst_cl_object_tracks_get (const GstClObjectTracks *tracks, guint index)
{
  return track_at (tracks, index);
}

const GArray *
gst_cl_object_tracks_get_hidden (const GstClObjectTracks *tracks)
{
  return tracks->hidden;
}

static GstClHabits *
habits_of (GstClObjectTracks *tracks, const gchar *label)
{
  GstClHabits *habits = g_hash_table_lookup (tracks->habits, label);

  if (!habits)
    g_hash_table_insert (tracks->habits, (gpointer) label, habits = g_new0 (GstClHabits, 1));
  return habits;
}

static void
drop_carried (const GstClObjectTracks *tracks, GArray *list)
{
  GstClObject *objects = (GstClObject *) list->data;
  g_autoptr (GHashTable) gone = g_hash_table_new (NULL, NULL);
  guint kept = 0;

  for (guint i = 0; i < list->len; i++) {
    if (objects[i].carried && is_followed (tracks, objects[i].label))
      g_hash_table_add (gone, GINT_TO_POINTER (objects[i].id));
    else
      objects[kept++] = objects[i];
  }
  if (kept < list->len)
    gst_cl_objects_forget_parents (g_array_set_size (list, kept), gone);
}

static GstClCandidates
list_candidates (GstClObjectTracks *tracks, const GstClTrackFrame *frame, GArray *objects)
{
  GstClCandidates candidates = gst_cl_candidates_new (objects->len);
  GHashTableIter all;
  gpointer label, habits;

  if (g_hash_table_size (tracks->habits) > MAX_LABELS)
    g_hash_table_remove_all (tracks->habits);
  for (guint i = 0; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (!is_followed (tracks, object->label))
      continue;
    object->track = GST_CL_NO_ID;
    object->tentative = TRUE;
    gst_cl_candidates_add (&candidates, object,
        frame->object_looks ? &frame->object_looks[candidates.count] : NULL,
        habits_of (tracks, object->label));
  }
  for (g_hash_table_iter_init (&all, tracks->habits);
       g_hash_table_iter_next (&all, &label, &habits);)
    gst_cl_habits_settle (habits, gst_cl_find_search (frame->searches, label), frame->seconds);
  gst_cl_candidates_weigh (&candidates, tracks->habits, frame->size);
  return candidates;
}

/* For each track, the index of the candidate that continues it. */
static guint *
match (const GstClObjectTracks *tracks, const GstClCandidates *candidates)
{
  g_autoptr (GArray) pairs =
      g_array_sized_new (FALSE, FALSE, sizeof (GstClPair), candidates->count);

  for (guint i = 0; i < tracks->tracks->len; i++) {
    const GstClTrack *track = track_at (tracks, i);
    const GstClBox area = gst_cl_track_get_search_area (track);
    guint count;
    const guint *near = gst_cl_box_grid_find (candidates->grid, &area, &count);

    for (guint j = 0; j < count; j++) {
      const GstClTrackCandidate *candidate = &candidates->all[near[j]];
      const GstClPair pair = { i, near[j],
        candidate->object->label == track->label
            ? gst_cl_track_get_gain (track, &candidate->sighting)
            : 0 };

      if (pair.gain > 0)
        g_array_append_val (pairs, pair);
    }
  }
  return gst_cl_assign (pairs, tracks->tracks->len, candidates->count);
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
take (GstClObjectTracks *tracks, GstClTrack *track, const GstClTrackCandidate *candidate,
    GstClSize size)
{
  const GstClBox *own = candidate->sighting.box, *steady = &track->coasting.box;
  const gdouble share = tracks->rules.smoothing;
  GstClObject *object = candidate->object;

  track->confidence = object->confidence;
  track->unverified = object->unverified;
  if (track->id == GST_CL_NO_ID && !candidate->twin &&
      gst_cl_track_is_proven (track, &tracks->rules))
    track->id = tracks->next_id++;
  object->track = track->id;
  object->tentative = track->id == GST_CL_NO_ID;
  if (share > 0)
    place (object,
        &(GstClBox){ own->x + share * (steady->x - own->x), own->y + share * (steady->y - own->y),
            own->width + share * (steady->width - own->width),
            own->height + share * (steady->height - own->height) },
        size);
}

static void
continue_tracks (GstClObjectTracks *tracks, const guint *chosen, const GstClCandidates *candidates,
    GstClSize size)
{
  for (guint i = 0; i < tracks->tracks->len; i++) {
    if (chosen[i] != GST_CL_UNASSIGNED)
      candidates->all[chosen[i]].taken = TRUE;
  }
  for (guint i = 0; i < tracks->tracks->len; i++) {
    GstClTrack *track = track_at (tracks, i);

    if (chosen[i] != GST_CL_UNASSIGNED) {
      const GstClTrackCandidate *own = &candidates->all[chosen[i]];
      const GstClBox whole = gst_cl_candidates_gather (candidates, track, own);
      GstClSighting sighting = own->sighting;

      sighting.box = &whole;
      gst_cl_track_continue (track, &sighting);
      take (tracks, track, own, size);
    } else if (track->visible) {
      gst_cl_candidates_gather (candidates, track, NULL);
    }
  }
}

static void
mark_covered (GstClObjectTracks *tracks, const guint *chosen, guint n_tracks,
    const GstClCandidates *candidates, GstClSize size)
{
  g_autofree GstClBox *boxes = g_new (GstClBox, n_tracks + 1);
  g_autofree GstClTrack **missed = g_new (GstClTrack *, n_tracks + 1);
  guint n_missed = 0, count;

  for (guint i = 0; i < n_tracks; i++) {
    if (chosen[i] == GST_CL_UNASSIGNED) {
      boxes[n_missed] = *gst_cl_track_get_box (track_at (tracks, i));
      missed[n_missed++] = track_at (tracks, i);
    }
  }

  g_autoptr (GstClBoxGrid) grid = gst_cl_box_grid_new (boxes, n_missed, size);

  for (guint i = 0; n_missed > 0 && i < candidates->count; i++) {
    const guint *near = gst_cl_box_grid_find (grid, &candidates->boxes[i], &count);

    for (guint j = 0; candidates->all[i].object->track != GST_CL_NO_ID && j < count; j++)
      missed[near[j]]->covered |=
          gst_cl_box_share_inside (&boxes[near[j]], &candidates->boxes[i]) > GST_CL_SHARE_INSIDE;
  }
}

static void
start_tracks (GstClObjectTracks *tracks, const GstClCandidates *candidates, GstClSize size)
{
  for (guint i = 0; i < candidates->count; i++) {
    GstClTrackCandidate *candidate = &candidates->all[i];
    GstClTrack track;

    if (!gst_cl_candidate_may_start (candidate))
      continue;
    gst_cl_track_start (&track, candidate->object->label, &candidate->sighting);
    take (tracks, &track, candidate, size);
    g_array_append_val (tracks->tracks, track);
  }
}

/* FALSE if the track ends. */
static gboolean
go_without (GstClObjectTracks *tracks, GstClTrack *track, GstClSize size, GArray *objects)
{
  GstClObject object = { GST_CL_NO_ID, GST_CL_NO_ID, track->label, .confidence = track->confidence,
    .carried = TRUE, .tentative = track->id == GST_CL_NO_ID, .track = track->id,
    .unverified = track->unverified };
  const GstClBox *box;

  if (!gst_cl_track_go_without (
          track, &tracks->rules, size, habits_of (tracks, track->label)->searched, &box))
    return FALSE;
  if (box && place (&object, box, size))
    g_array_append_val (objects, object);
  else if (track->id != GST_CL_NO_ID)
    g_array_append_vals (tracks->hidden, &(GstClTrackName){ track->label, track->id }, 1);
  return TRUE;
}

void
gst_cl_object_tracks_update (
    GstClObjectTracks *tracks, const GstClTrackFrame *frame, GArray *objects)
{
  const guint n_old = tracks->tracks->len;
  guint kept = 0;

  for (guint i = 0; i < n_old; i++)
    gst_cl_track_advance (track_at (tracks, i), frame->seconds, frame->camera,
        frame->steps ? &frame->steps[i] : NULL, frame->track_looks ? &frame->track_looks[i] : NULL);
  drop_carried (tracks, objects);

  GstClCandidates candidates = list_candidates (tracks, frame, objects);
  g_autofree guint *chosen = match (tracks, &candidates);

  continue_tracks (tracks, chosen, &candidates, frame->size);
  mark_covered (tracks, chosen, n_old, &candidates, frame->size);
  start_tracks (tracks, &candidates, frame->size);
  gst_cl_candidates_clear (&candidates);

  g_array_set_size (tracks->hidden, 0);
  for (guint i = 0; i < tracks->tracks->len; i++) {
    GstClTrack *track = track_at (tracks, i);

    if (i < n_old && chosen[i] == GST_CL_UNASSIGNED &&
        !go_without (tracks, track, frame->size, objects))
      continue;
    if (kept < i)
      *track_at (tracks, kept) = *track;
    kept++;
  }
  g_array_set_size (tracks->tracks, kept);
}
