/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that was counted at one shape, over all videos and by label: what the sums are made from. */
#pragma once

#include "video.h"

/* A crossing; or the start or the end of a visit. */
typedef struct {
  guint video; /* its index */
  gdouble time;
  guint side; /* as survey_name_direction() takes it */
  gdouble value; /* the speed of a crossing, the seconds of a visit at its end; else NaN */
} Passage;

typedef struct {
  guint shape;
  const gchar *label; /* empty in the one series of a shape at which nothing was counted */
  GArray *passages; /* by video, and then by time */
  guint totals[2]; /* for each side */
} Series;

/* An array of Series, by shape and then by label. */
GArray *series_list (const Survey *survey, const GPtrArray *videos);
