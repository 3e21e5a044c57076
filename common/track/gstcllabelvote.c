/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The label of a track: a weighted vote among those of its detections. */
#include "gstcllabelvote.h"

/* The factor by which a label must lead to replace the winner, so that a near tie is steady. */
#define HYSTERESIS 1.1

void
gst_cl_label_vote_add (GstClLabelVote *vote, const gchar *label, gdouble weight)
{
  guint at = 0, weakest = 1;

  for (; at < G_N_ELEMENTS (vote->entries) && vote->entries[at].label &&
       vote->entries[at].label != label;
       at++) {
    if (at > 0 && vote->entries[at].weight < vote->entries[weakest].weight)
      weakest = at;
  }
  if (at == G_N_ELEMENTS (vote->entries))
    vote->entries[at = weakest].weight = 0;
  weight += vote->entries[at].weight;
  if (weight > HYSTERESIS * vote->entries[0].weight) {
    vote->entries[at] = vote->entries[0];
    at = 0;
  }
  vote->entries[at].label = label;
  vote->entries[at].weight = weight;
}

gboolean
gst_cl_label_vote_has (const GstClLabelVote *vote, const gchar *label)
{
  for (guint i = 0; i < G_N_ELEMENTS (vote->entries); i++) {
    if (vote->entries[i].label == label)
      return TRUE;
  }
  return FALSE;
}
