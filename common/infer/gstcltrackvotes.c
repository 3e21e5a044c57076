/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model has said of each track.
 *
 * A reading weighs as much as its confidence times the area of its box, so a few close views
 * outweigh many distant ones. Classes and texts vote, and vectors are averaged. */
#include "gstcltrackvotes.h"

#include <math.h>

static const struct {
  gdouble growth; /* of a box's area, since its largest reading, that always calls for another */
  gdouble first_wait, longest_wait; /* seconds between readings, which double until it is settled */

  /* An answer is settled by this sum of confidences, and this share of all weight. */
  gdouble settling_confidence, settling_share;

  gdouble cut_weight; /* of a box that the frame cuts off, which may lack some characters */
  guint max_candidates;

  /* A track that had no box for so many seconds may go on with another object. Its past then weighs
   * at most as much as so many new readings. */
  gdouble absence, past_readings;

  /* Seconds for a track to return, if its tracker does not say when it ends; and for a tracklet. */
  gdouble timeout;
} params = { .growth = 1.2,
  .first_wait = 0.1,
  .longest_wait = 3.2,
  .settling_confidence = 2.5,
  .settling_share = 2.0 / 3,
  .cut_weight = 0.1,
  .max_candidates = 16,
  .absence = 0.5,
  .past_readings = 1.5,
  .timeout = 5 };

/* Clocks add up intervals, and so miss a round time by a little. */
#define SLACK 1e-6

typedef struct {
  GstClAttribute *answer; /* with the mean confidence, or the mean vector */
  gdouble area, weight; /* sums over its readings: of areas, and of those times the confidence */
  gdouble confidence; /* the sum over its readings of whole boxes */
} Candidate;

struct GstClVote {
  GstClTrackName name; /* a tracklet's number is negated */
  GstClVote *namesake; /* the next with this number */
  GstClBox box;
  gboolean is_listed; /* in this frame */
  gdouble unlisted, unseen, unread, wait; /* seconds */
  gdouble largest; /* area that was read; 0 before the first reading */
  GArray *candidates; /* the heaviest first */
};

struct GstClTrackVotes {
  GPtrArray *all;
};

static void
candidate_clear (gpointer candidate)
{
  gst_cl_attribute_unref (((Candidate *) candidate)->answer);
}

static void
vote_free (gpointer vote)
{
  g_array_unref (((GstClVote *) vote)->candidates);
  g_free (vote);
}

GstClTrackVotes *
gst_cl_track_votes_new (void)
{
  GstClTrackVotes *self = g_new (GstClTrackVotes, 1);

  self->all = g_ptr_array_new_with_free_func (vote_free);
  return self;
}

void
gst_cl_track_votes_free (GstClTrackVotes *self)
{
  g_ptr_array_unref (self->all);
  g_free (self);
}

static GstClVote *
add_vote (GstClTrackVotes *self)
{
  GstClVote *vote = g_new0 (GstClVote, 1);

  vote->candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));
  g_array_set_clear_func (vote->candidates, candidate_clear);
  g_ptr_array_add (self->all, vote);
  return vote;
}

/* The first vote of each number, for this frame. */
static GHashTable *
index_votes (GstClTrackVotes *self, gdouble seconds)
{
  GHashTable *index = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);

  for (guint i = 0; i < self->all->len; i++) {
    GstClVote *vote = self->all->pdata[i];

    vote->namesake = g_hash_table_lookup (index, &vote->name.track);
    vote->is_listed = FALSE;
    vote->unlisted += seconds;
    vote->unseen += seconds;
    vote->unread += seconds;
    g_hash_table_insert (index, g_memdup2 (&vote->name.track, sizeof (gint64)), vote);
  }
  return index;
}

/* Takes a vote that nothing has in this frame. It has this @label or, for NULL, a box near @box. */
static GstClVote *
claim (GHashTable *index, gint64 number, const gchar *label, const GstClBox *box)
{
  for (GstClVote *vote = g_hash_table_lookup (index, &number); vote; vote = vote->namesake) {
    if (!vote->is_listed &&
        (label ? vote->name.label == label : gst_cl_box_iou (&vote->box, box) > 0)) {
      vote->is_listed = TRUE;
      return vote;
    }
  }
  return NULL;
}

/* A track that has just been confirmed goes on with the vote of its tracklet. */
static GstClVote *
claim_for (GHashTable *index, const GstClSighting *sighting, const gchar *label)
{
  const GstClBox box = gst_cl_box_of (sighting->object);
  GstClVote *vote =
      sighting->object->track >= 0 ? claim (index, sighting->object->track, label, &box) : NULL;

  return vote || sighting->tracklet <= 0 ? vote : claim (index, -sighting->tracklet, label, &box);
}

static void
forget_ended (GstClTrackVotes *self, gboolean lists_hidden)
{
  for (guint i = self->all->len; i-- > 0;) {
    GstClVote *vote = self->all->pdata[i];

    if (vote->is_listed)
      vote->unlisted = 0;
    else if ((lists_hidden && vote->name.track >= 0) || vote->unlisted > params.timeout)
      g_ptr_array_remove_index_fast (self->all, i);
  }
}

static gdouble
area_of (const GstClSighting *sighting)
{
  const GstClBox *box = &sighting->vote->box;

  return box->width * box->height * (sighting->is_cut ? params.cut_weight : 1);
}

static gdouble
sum_weights (const GstClVote *vote)
{
  gdouble sum = 0;

  for (guint i = 0; i < vote->candidates->len; i++)
    sum += g_array_index (vote->candidates, Candidate, i).weight;
  return sum;
}

/* The answer stays, but must be settled again. */
static void
doubt (const GstClSighting *sighting)
{
  GstClVote *vote = sighting->vote;
  const gdouble most = params.past_readings * area_of (sighting), weight = sum_weights (vote);
  const gdouble share = weight > most ? most / weight : 1;

  for (guint i = 0; i < vote->candidates->len; i++) {
    Candidate *past = &g_array_index (vote->candidates, Candidate, i);

    *past = (Candidate){ past->answer, share * past->area, share * past->weight };
  }
  vote->largest = MIN (vote->largest, area_of (sighting));
  vote->wait = params.first_wait / 2;
}

/* Each tracker numbers its tracks by itself, and may change their labels. So a number with another
 * label is the same track only if nothing has claimed it under its old one. */
void
gst_cl_track_votes_advance (GstClTrackVotes *self, gdouble seconds, GstClSighting *sightings,
    guint count, const GArray *hidden)
{
  g_autoptr (GHashTable) index = index_votes (self, seconds);

  for (guint i = 0; i < count; i++)
    sightings[i].vote = claim_for (index, &sightings[i], sightings[i].object->label);
  for (guint i = 0; hidden && i < hidden->len; i++) {
    const GstClTrackName *name = &g_array_index (hidden, GstClTrackName, i);

    claim (index, name->track, name->label, &(GstClBox){ 0 });
  }
  for (GstClSighting *sighting = sightings; sighting < sightings + count; sighting++) {
    const GstClObject *object = sighting->object;

    if (object->track < 0 && sighting->tracklet <= 0)
      continue;
    if (!sighting->vote && !(sighting->vote = claim_for (index, sighting, NULL)))
      sighting->vote = add_vote (self);
    sighting->vote->name =
        (GstClTrackName){ object->label, object->track >= 0 ? object->track : -sighting->tracklet };
    sighting->vote->box = gst_cl_box_of (object);
    sighting->vote->is_listed = TRUE;
    if (sighting->vote->unseen - seconds + SLACK >= params.absence)
      doubt (sighting);
    sighting->vote->unseen = 0;
  }
  forget_ended (self, hidden != NULL);
}

static gboolean
has_grown (const GstClSighting *sighting)
{
  return area_of (sighting) >= params.growth * sighting->vote->largest;
}

static gboolean
is_settled (const GstClVote *vote)
{
  const Candidate *all = (Candidate *) vote->candidates->data;

  return vote->candidates->len > 0 && all->confidence >= params.settling_confidence &&
      all->weight >= params.settling_share * sum_weights (vote);
}

/* A carried box is a guess. */
gboolean
gst_cl_sighting_wants_reading (const GstClSighting *sighting)
{
  const GstClVote *vote = sighting->vote;

  if (sighting->object->carried)
    return vote->largest == 0;
  return has_grown (sighting) || (vote->unread + SLACK >= vote->wait && !is_settled (vote));
}

static Candidate *
ensure_candidate (GArray *candidates, GstClAttribute *answer)
{
  for (guint i = 0; i < candidates->len; i++) {
    if (g_strcmp0 (g_array_index (candidates, Candidate, i).answer->value, answer->value) == 0)
      return &g_array_index (candidates, Candidate, i);
  }
  if (candidates->len == params.max_candidates)
    g_array_set_size (candidates, candidates->len - 1);
  g_array_append_vals (candidates, &(Candidate){ gst_cl_attribute_ref (answer) }, 1);
  return &g_array_index (candidates, Candidate, candidates->len - 1);
}

/* @mean, moved towards @answer by a @share of the way. */
static GstClAttribute *
blend (const GstClAttribute *mean, const GstClAttribute *answer, gfloat share)
{
  if (answer->value)
    return (answer->is_class ? gst_cl_attribute_new_class : gst_cl_attribute_new) (answer->name,
        answer->value, mean->confidence + share * (answer->confidence - mean->confidence));

  g_autofree gfloat *numbers = g_new (gfloat, answer->length);

  for (guint i = 0; i < answer->length; i++)
    numbers[i] = mean->vector[i] + share * (answer->vector[i] - mean->vector[i]);
  return gst_cl_attribute_new_vector (answer->name, numbers, answer->length);
}

static gint
heaviest_first (gconstpointer first, gconstpointer second)
{
  const Candidate *a = first, *b = second;

  return (a->weight < b->weight) - (a->weight > b->weight);
}

void
gst_cl_sighting_add_reading (const GstClSighting *sighting, GstClAttribute *answer)
{
  GstClVote *vote = sighting->vote;
  const gdouble area = area_of (sighting);

  vote->wait = has_grown (sighting) ? params.first_wait : MIN (2 * vote->wait, params.longest_wait);
  vote->largest = MAX (vote->largest, area);
  vote->unread = 0;
  if (!answer)
    return;

  Candidate *candidate = ensure_candidate (vote->candidates, answer);
  g_autoptr (GstClAttribute) before = candidate->answer;
  const gdouble confidence = answer->value ? answer->confidence : 1;

  candidate->area += area;
  candidate->weight += area * confidence;
  candidate->confidence += sighting->is_cut ? 0 : confidence;
  candidate->answer = blend (before, answer, (gfloat) (area / candidate->area));
  g_array_sort (vote->candidates, heaviest_first);
}

GstClAttribute *
gst_cl_vote_get_answer (const GstClVote *vote)
{
  return vote->candidates->len > 0 ? g_array_index (vote->candidates, Candidate, 0).answer : NULL;
}
