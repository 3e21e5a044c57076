/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Statistics of the detector of one label: how it scores, and when it searches. */
#include "gstcldetectorstats.h"

#include <math.h>

static const struct {
  /* A score counts by how far it falls short of a frame's usual best. A probability is weak at
   * this share of the way down to the lowest that the detector gives, which is taken to be no more
   * than @max_lowest of the best. */
  gdouble probability_weak, max_lowest;

  /* The margins of HOG and cascades spread down to nothing. Their strength falls from 1 to 0
   * between these shortfalls, as shares of the best. */
  gdouble margin_strong, margin_weak;

  gdouble memory; /* seconds over which the best score is averaged */

  /* A detector that leaves no search records is taken to search at least this often. */
  gdouble max_pause;
} params = { .probability_weak = 0.6,
  .max_lowest = 0.5,
  .margin_strong = 0.35,
  .margin_weak = 0.85,
  .memory = 30,
  .max_pause = 1 };

void
gst_cl_detector_stats_add (GstClDetectorStats *stats, gfloat confidence)
{
  stats->found = TRUE;
  if (!isfinite (confidence))
    return;
  stats->best = stats->scored ? MAX (stats->best, confidence) : confidence;
  stats->lowest =
      stats->scored || stats->scored_seconds > 0 ? MIN (stats->lowest, confidence) : confidence;
  stats->scored = TRUE;
  stats->unbounded |= confidence < 0 || confidence > 1;
}

static void
learn_scores (GstClDetectorStats *stats, gdouble seconds)
{
  stats->scored_seconds += seconds;
  stats->usual_best += (stats->best - stats->usual_best) *
      MIN (seconds / MIN (stats->scored_seconds, params.memory), 1);
}

void
gst_cl_detector_stats_end_frame (
    GstClDetectorStats *stats, const GstClSearch *search, gdouble seconds)
{
  stats->pause += seconds;
  if (stats->scored)
    learn_scores (stats, MIN (stats->pause, params.max_pause));

  /* Without a record, or after a search that never came here, an empty frame counts as searched
   * once the detector has been silent for as long as the last time. */
  if (search && (search->searched || search->serial == stats->serial))
    stats->searched = search->searched;
  else
    stats->searched = stats->found || stats->pause + seconds / 2 > stats->last_pause;
  if (search && (search->searched || stats->found))
    stats->serial = search->serial;

  if (stats->found) {
    stats->last_pause =
        stats->last_pause > 0 ? MIN (stats->pause, params.max_pause) : params.max_pause;
    stats->pause = 0;
  }
  stats->found = stats->scored = FALSE;
}

gdouble
gst_cl_detector_stats_get_strength (const GstClDetectorStats *stats, gfloat confidence)
{
  const gdouble strong = stats->unbounded ? params.margin_strong : 0;
  const gdouble weak = stats->unbounded
      ? params.margin_weak
      : params.probability_weak * (1 - MIN (stats->lowest / stats->usual_best, params.max_lowest));

  if (!(confidence < stats->usual_best))
    return 1;

  const gdouble shortfall = (stats->usual_best - confidence) / fabs (stats->usual_best);

  return CLAMP ((weak - shortfall) / (weak - strong), 0, 1);
}
