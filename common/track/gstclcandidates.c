/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detections of one frame as a tracker sees them: how strong each is, and what it lies in. */
#include "gstclcandidates.h"

/* Networks often give one object two labels, such as car and truck, at once or by turns. Each box
 * then has this share inside the other; those of a rider and a bicycle have less. */
#define SHARE_OF_TWINS 0.75

/* Pieces that together outgrow their object's area by this factor are two objects that part. */
#define MOST_GROWTH 1.1

GstClCandidates
gst_cl_candidates_new (guint capacity)
{
  return (
      GstClCandidates){ g_new (GstClTrackCandidate, capacity + 1), g_new (GstClBox, capacity + 1) };
}

void
gst_cl_candidates_clear (GstClCandidates *candidates)
{
  g_clear_pointer (&candidates->grid, gst_cl_box_grid_free);
  g_free (candidates->boxes);
  g_free (candidates->all);
}

/* The confidence of motion is how much of its box it fills, which is no reason to doubt it. */
static gfloat
score_of (const gchar *label, gfloat confidence)
{
  return g_str_equal (label, "motion") ? NAN : confidence;
}

void
gst_cl_candidates_add (
    GstClCandidates *candidates, GstClObject *object, const GstClLook *look, GstClHabits *habits)
{
  GstClBox *box = &candidates->boxes[candidates->count];

  *box = gst_cl_box_of (object);
  candidates->all[candidates->count++] = (GstClTrackCandidate){ object, { box, look } };
  gst_cl_habits_note (habits, score_of (object->label, object->confidence));
}

/* Whether @candidate is the object in @box under another label. Motion is no rival of a label. */
static gboolean
is_twin (const GstClTrackCandidate *candidate, const GstClBox *box, const gchar *label,
    gfloat confidence)
{
  return candidate->object->label != label &&
      gst_cl_box_share_inside (candidate->sighting.box, box) > SHARE_OF_TWINS &&
      gst_cl_box_share_inside (box, candidate->sighting.box) > SHARE_OF_TWINS &&
      isfinite (score_of (candidate->object->label, candidate->object->confidence) +
          score_of (label, confidence));
}

/* @inner has its centre in @outer. */
static void
compare (GstClTrackCandidate *inner, const GstClTrackCandidate *outer)
{
  const gdouble share = gst_cl_box_share_inside (inner->sighting.box, outer->sighting.box);

  inner->sighting.overlapped |= share > GST_CL_SHARE_INSIDE && outer->sighting.strength > 0;
  inner->twin |= outer->object->confidence > inner->object->confidence &&
      is_twin (inner, outer->sighting.box, outer->object->label, outer->object->confidence) &&
      outer->sighting.strength > 0;
}

void
gst_cl_candidates_weigh (GstClCandidates *candidates, GHashTable *habits, GstClSize size)
{
  candidates->grid = gst_cl_box_grid_new (candidates->boxes, candidates->count, size);
  for (guint i = 0, count; i < candidates->count; i++) {
    GstClTrackCandidate *outer = &candidates->all[i];
    const guint *near = gst_cl_box_grid_find (candidates->grid, outer->sighting.box, &count);

    outer->sighting.strength =
        gst_cl_habits_get_strength (g_hash_table_lookup (habits, outer->object->label),
            score_of (outer->object->label, outer->object->confidence));
    for (guint j = 0; j < count; j++) {
      if (near[j] != i)
        compare (&candidates->all[near[j]], outer);
    }
  }
}

GstClBox
gst_cl_candidates_gather (
    const GstClCandidates *candidates, const GstClTrack *track, const GstClTrackCandidate *own)
{
  const GstClBox *expected = &track->flowing.box, *piece = own ? own->sighting.box : expected;
  GstClBox whole = *piece;
  guint count;
  const guint *near = gst_cl_box_grid_find (candidates->grid, expected, &count);

  for (guint i = 0; track->id != GST_CL_NO_ID && i < count; i++) {
    GstClTrackCandidate *other = &candidates->all[near[i]];

    other->twin |= is_twin (other, piece, track->label, track->confidence);
    if (!other->taken && other->object->label == track->label &&
        gst_cl_box_share_inside (other->sighting.box, expected) > GST_CL_SHARE_INSIDE) {
      other->part = TRUE;
      whole = gst_cl_box_join (&whole, other->sighting.box);
    }
  }

  /* A detector that gives scores gives whole objects. */
  return own && isnan (score_of (track->label, own->object->confidence)) &&
          whole.width * whole.height < MOST_GROWTH * expected->width * expected->height
      ? whole
      : *piece;
}

gboolean
gst_cl_candidate_may_start (const GstClTrackCandidate *candidate)
{
  return !candidate->taken && !candidate->part && !candidate->twin &&
      candidate->sighting.strength > 0;
}
