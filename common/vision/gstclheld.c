/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers objects through the frames in which their detector misses them or does not look. */
#include "gstclheld.h"

#include "gstclsearches.h"

/* Intersection over union. In doubt an object counts as new, which keeps both boxes. */
#define MIN_OVERLAP 0.5

#define SAME_TRACK 2
#define CONTINUED G_MAXUINT

static gdouble
shared_length (gdouble a, gdouble a_length, gdouble b, gdouble b_length)
{
  return MAX (MIN (a + a_length, b + b_length) - MAX (a, b), 0);
}

/* How well @b continues @a. A tracker can drift, so a carried box never replaces a detection. */
static gdouble
likeness (const GstClObject *a, const GstClObject *b)
{
  if (a->label != b->label || (b->carried && !a->carried))
    return 0;
  if (a->track != GST_CL_NO_ID && b->track != GST_CL_NO_ID)
    return a->track == b->track ? SAME_TRACK : 0;

  const gdouble shared = shared_length (a->x, a->width, b->x, b->width) *
      shared_length (a->y, a->height, b->y, b->height);

  return shared > 0
      ? shared / ((gdouble) a->width * a->height + (gdouble) b->width * b->height - shared)
      : 0;
}

/* Beyond its own track an object continues only one, so that a found neighbour does not stand in
 * for a missed one. */
static void
mark_continued (GArray *held, const GstClObject *object)
{
  GstClHeld *best = NULL;
  gdouble best_likeness = MIN_OVERLAP;

  for (guint i = 0; i < held->len; i++) {
    GstClHeld *candidate = &g_array_index (held, GstClHeld, i);
    const gdouble value =
        candidate->misses == CONTINUED ? 0 : likeness (&candidate->object, object);

    if (value == SAME_TRACK)
      candidate->misses = CONTINUED;
    if (value >= best_likeness) {
      best = candidate;
      best_likeness = value;
    }
  }
  if (best)
    best->misses = CONTINUED;
}

void
gst_cl_held_update (GArray *held, const GArray *objects, const GArray *searches, guint patience)
{
  guint kept = 0;

  for (guint i = 0; i < objects->len; i++)
    mark_continued (held, &g_array_index (objects, GstClObject, i));
  for (guint i = 0; i < held->len; i++) {
    GstClHeld old = g_array_index (held, GstClHeld, i);

    if (old.misses == CONTINUED)
      continue;
    old.misses += gst_cl_was_searched (searches, old.object.label);
    if (old.misses <= patience)
      g_array_index (held, GstClHeld, kept++) = old;
  }
  g_array_set_size (held, kept);
  for (guint i = 0; i < objects->len; i++)
    g_array_append_vals (held, &(GstClHeld){ g_array_index (objects, GstClObject, i) }, 1);
}
