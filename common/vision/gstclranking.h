/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranks a detector's confidences among its recent ones, since each has a scale of its own. */
#pragma once

#include <glib.h>

#define GST_CL_RANKING_MEMORY 256

/* It starts as { 0 }. */
typedef struct {
  gfloat recent[GST_CL_RANKING_MEMORY];
  guint count, next;
} GstClRanking;

static inline void
gst_cl_ranking_add (GstClRanking *ranking, gfloat confidence)
{
  ranking->recent[ranking->next] = confidence;
  ranking->next = (ranking->next + 1) % GST_CL_RANKING_MEMORY;
  ranking->count = MIN (ranking->count + 1, GST_CL_RANKING_MEMORY);
}

/* The share of recent confidences that are lower. Equal ones and NaN count half, so a detector
 * that gives none is always in the middle. */
static inline gdouble
gst_cl_ranking_rank (const GstClRanking *ranking, gfloat confidence)
{
  gint lead = 0;

  for (guint i = 0; i < ranking->count; i++)
    lead += (confidence > ranking->recent[i]) - (confidence < ranking->recent[i]);
  return 0.5 + 0.5 * lead / (ranking->count + 1);
}
