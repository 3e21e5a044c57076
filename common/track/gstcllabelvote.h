/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The label of a track: a weighted vote among those of its detections. */
#pragma once

#include <glib.h>

/* It starts as { 0 }. Labels are interned. */
typedef struct {
  struct {
    const gchar *label;
    gdouble weight;
  } entries[4]; /* the winner first */
} GstClLabelVote;

/* @weight is above 0. */
void gst_cl_label_vote_add (GstClLabelVote *vote, const gchar *label, gdouble weight);

gboolean gst_cl_label_vote_has (const GstClLabelVote *vote, const gchar *label);

static inline const gchar *
gst_cl_label_vote_get_winner (const GstClLabelVote *vote)
{
  return vote->entries[0].label;
}
