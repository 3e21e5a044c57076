/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers objects through the frames in which their detector misses them or does not look. */
#include "gstclheldobjects.h"

#include "gstclassignment.h"
#include "gstclboxgrid.h"

static const struct {
  /* Intersection over union. In doubt an object counts as new, which keeps both boxes. Less will do
   * if a tracker agrees, and the object has not been missed in between. */
  gdouble min_overlap, min_tracked_overlap;

  /* An object may be a missed one if their centres lie this many of its sizes apart at most, and
   * their sizes differ by no more than this factor. */
  gdouble reach, max_growth;

  gdouble velocity_memory; /* the seconds over which velocity is averaged */
  gdouble near_edge; /* in its own lengths: the frame may cut a box whose centre is this near */
} params = { .min_overlap = 0.5,
  .min_tracked_overlap = 0.2,
  .reach = 1,
  .max_growth = 1.5,
  .velocity_memory = 0.2,
  .near_edge = 1.5 };

/* The objects of earlier frames, as one frame's are matched with them. */
typedef struct {
  GstClHeldObject *all; /* followed by the new ones */
  guint n_old, n_new;
  const GstClBox *places; /* two for each: where it was, and where it is expected */
  GstClBoxGrid *grid; /* of those */
  GHashTable *by_track; /* those without a successor */
} Memory;

static guint
hash_track (gconstpointer seen)
{
  return g_int64_hash (&((const GstClHeldObject *) seen)->track);
}

static gboolean
are_of_one_track (gconstpointer first, gconstpointer second)
{
  const GstClHeldObject *a = first, *b = second;

  return a->track == b->track && a->label == b->label && a->carried == b->carried;
}

/* How well @box, of @seen, matches the place of @old: 0 if not at all. */
typedef gdouble (*Similarity) (
    const GstClHeldObject *old, const GstClBox *place, const GstClHeldObject *seen);

static gdouble
as_replacement (const GstClHeldObject *old, const GstClBox *place, const GstClHeldObject *seen)
{
  const gboolean tracked = old->track != GST_CL_NO_ID && seen->track != GST_CL_NO_ID;
  const gdouble shared = gst_cl_box_iou (place, &seen->last.box);

  if (tracked && old->track != seen->track)
    return 0;
  return shared >= (tracked && old->misses == 0 ? params.min_tracked_overlap : params.min_overlap)
      ? shared + !old->has_successor
      : 0;
}

static gdouble
as_replacement_of_carried (
    const GstClHeldObject *old, const GstClBox *place, const GstClHeldObject *seen)
{
  return old->carried ? as_replacement (old, place, seen) : 0;
}

static gdouble
as_replacement_of_detected (
    const GstClHeldObject *old, const GstClBox *place, const GstClHeldObject *seen)
{
  return old->carried || seen->carried ? 0 : as_replacement (old, place, seen);
}

static gdouble
as_successor (const GstClHeldObject *old, const GstClBox *place, const GstClHeldObject *seen)
{
  const GstClBox *box = &seen->last.box;
  const gdouble size = gst_cl_box_size (box), growth = size / gst_cl_box_size (place);

  if (seen->observations > 1 || old->has_successor || old->carried != seen->carried ||
      growth > params.max_growth || growth < 1 / params.max_growth)
    return 0;
  return params.reach - hypot (box->x - place->x, box->y - place->y) / size;
}

/* For each new object, the index of an earlier one of its label, so that all together are most
 * similar; or GST_CL_UNASSIGNED. */
static guint *
assign (const Memory *memory, Similarity similarity)
{
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (GstClPair));

  for (guint row = 0, count; row < memory->n_new; row++) {
    const GstClHeldObject *seen = &memory->all[memory->n_old + row];
    const GstClBox *box = &seen->last.box;
    const GstClBox area = { box->x, box->y, 2 * params.reach * box->width,
      2 * params.reach * box->height };
    const guint *near = gst_cl_box_grid_find (memory->grid, &area, &count);

    for (guint i = 0; i < count; i++) {
      const GstClHeldObject *old = &memory->all[near[i] / 2];
      const GstClPair pair = { row, near[i] / 2,
        old->label == seen->label ? similarity (old, &memory->places[near[i]], seen) : 0 };

      if (pair.gain > 0)
        g_array_append_val (pairs, pair);
    }
  }
  return gst_cl_assign (pairs, memory->n_new, memory->n_old);
}

static GstClHeldObject *
old_at (const Memory *memory, guint index)
{
  return index == GST_CL_UNASSIGNED ? NULL : &memory->all[index];
}

static GstClHeldObject *
find_by_track (const Memory *memory, const GstClHeldObject *seen)
{
  GstClHeldObject *old = g_hash_table_lookup (memory->by_track, seen);

  return old && !old->has_successor ? old : NULL;
}

/* Along one axis. The frame's edge may cut a box near it, so there only the far side counts. */
static gdouble
step_between (gdouble from, gdouble from_length, gdouble to, gdouble to_length, gint limit)
{
  const gint side =
      (to < params.near_edge * to_length) - (to > limit - params.near_edge * to_length);

  return to - from + side * (to_length - from_length) / 2;
}

static void
succeed (GstClHeldObject *seen, GstClHeldObject *old, GstClSize size)
{
  const GstClBox *from = &old->last.box, *to = &seen->last.box;
  const gdouble seconds = seen->last.moment.time - old->last.moment.time;
  const gdouble age = seen->last.moment.time - old->first.moment.time;
  const gdouble weight = MIN (seconds / MIN (age, params.velocity_memory), 1);
  const GstClPosition step = { step_between (from->x, from->width, to->x, to->width, size.width),
    step_between (from->y, from->height, to->y, to->height, size.height) };

  seen->first = old->first;
  seen->previous = old->last;
  seen->observations = old->observations + 1;
  seen->sure = old->replaced;
  seen->was_verified = old->verified;
  seen->verified = TRUE;
  seen->velocity = (GstClPosition){ (1 - weight) * old->velocity.x + weight * step.x / seconds,
    (1 - weight) * old->velocity.y + weight * step.y / seconds };
  old->has_successor = TRUE;
}

/* An object replaces one detection at most, so that a found neighbour does not stand in for a
 * missed one. A tracker's boxes may lead to it across frames that were not searched. */
static void
replace (const Memory *memory, GstClHeldObject *seen, GstClHeldObject *carried,
    GstClHeldObject *detected, GstClSize size)
{
  GstClHeldObject *old = seen->carried ? carried : detected;

  if (!old && carried && carried->track == seen->track) {
    old = find_by_track (memory, seen);
    old = old && old->misses == 0 ? old : NULL;
  }
  if (carried)
    carried->replaced = carried->has_successor = TRUE;
  if (old) {
    old->replaced = TRUE;
    succeed (seen, old, size);
  }
}

static void
follow_step (GstClHeldObject *old, const GstClObservedFrame *frame)
{
  const GstClPosition ahead = gst_cl_matrix_apply (frame->step,
      (GstClPosition){ old->last.box.x + old->velocity.x, old->last.box.y + old->velocity.y });

  old->first.box = gst_cl_box_transform (&old->first.box, &frame->step);
  old->last.box = gst_cl_box_transform (&old->last.box, &frame->step);
  old->velocity = (GstClPosition){ ahead.x - old->last.box.x, ahead.y - old->last.box.y };
  old->misplaced |= frame->step_is_guess;
}

static void
match (GArray *held, guint n_old, const GstClObservedFrame *frame)
{
  GstClHeldObject *all = (GstClHeldObject *) held->data;
  g_autofree GstClBox *places = g_new (GstClBox, 2 * n_old);
  g_autoptr (GHashTable) by_track = g_hash_table_new (hash_track, are_of_one_track);

  for (guint i = 0; i < n_old; i++) {
    GstClHeldObject *old = &all[i];
    const gdouble seconds = old->has_successor ? 0 : frame->moment.time - old->last.moment.time;

    follow_step (old, frame);
    places[2 * i] = places[2 * i + 1] = old->last.box;
    places[2 * i + 1].x += old->velocity.x * seconds;
    places[2 * i + 1].y += old->velocity.y * seconds;
    if (old->track != GST_CL_NO_ID && !old->has_successor)
      g_hash_table_add (by_track, old);
  }

  g_autoptr (GstClBoxGrid) grid = gst_cl_box_grid_new (places, 2 * n_old, frame->size);
  const Memory memory = { all, n_old, held->len - n_old, places, grid, by_track };
  g_autofree guint *carried = assign (&memory, as_replacement_of_carried);
  g_autofree guint *detected = assign (&memory, as_replacement_of_detected);

  for (guint i = 0; i < memory.n_new; i++) {
    if (old_at (&memory, detected[i]))
      replace (&memory, &all[n_old + i], old_at (&memory, carried[i]),
          old_at (&memory, detected[i]), frame->size);
  }
  for (guint i = 0; i < memory.n_new; i++) {
    if (!old_at (&memory, detected[i]))
      replace (&memory, &all[n_old + i], old_at (&memory, carried[i]), NULL, frame->size);
  }
  for (GstClHeldObject *seen = all + n_old, *old; seen < all + held->len; seen++) {
    if (seen->observations == 1 && (old = find_by_track (&memory, seen)))
      succeed (seen, old, frame->size);
  }

  g_autofree guint *missed = assign (&memory, as_successor);

  for (guint i = 0; i < memory.n_new; i++) {
    if (old_at (&memory, missed[i]))
      succeed (&all[n_old + i], old_at (&memory, missed[i]), frame->size);
  }
}

void
gst_cl_held_objects_update (GArray *held, const GstClObservedFrame *frame, guint hold)
{
  const guint n_old = held->len;
  guint kept = 0;

  for (guint i = 0; i < frame->objects->len; i++) {
    const GstClObject *object = &g_array_index (frame->objects, GstClObject, i);
    const GstClObservation now = { gst_cl_box_of (object), frame->moment };
    const GstClHeldObject seen = { object->label, object->track, !!object->carried,
      !object->unverified, .first = now, .last = now, .observations = 1,
      .counted = frame->moment.frame };

    if (object->width > 0 && object->height > 0)
      g_array_append_val (held, seen);
  }
  if (n_old > 0)
    match (held, n_old, frame);

  for (guint i = 0; i < held->len; i++) {
    GstClHeldObject *seen = &g_array_index (held, GstClHeldObject, i);

    if (seen->replaced)
      continue;
    if (i < n_old &&
        gst_cl_coverage_get_searched_since (frame->coverage, seen->label) > seen->counted) {
      seen->misses++;
      seen->counted = frame->moment.frame;
    }
    if (seen->misses <= hold)
      g_array_index (held, GstClHeldObject, kept++) = *seen;
  }
  g_array_set_size (held, kept);
}
