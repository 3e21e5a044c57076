/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Statistics of the detector of one label: how it scores, and when it searches. */
#pragma once

#include "gstclobjectmeta.h"

/* It starts as { 0 }. */
typedef struct {
  gboolean searched; /* whether the detector searched this frame */

  /*< private >*/
  gboolean found; /* anything, in this frame */
  gboolean scored;
  gdouble best; /* of this frame's scores */
  gdouble lowest, usual_best, scored_seconds;
  gboolean unbounded; /* its scores are no probabilities */
  gdouble pause, last_pause; /* seconds since it found anything; and before it did */
  guint serial;
} GstClDetectorStats;

/* For each frame: add its detections, and then end it. @search is its record, or NULL. */
void gst_cl_detector_stats_add (GstClDetectorStats *stats, gfloat confidence);
void gst_cl_detector_stats_end_frame (
    GstClDetectorStats *stats, const GstClSearch *search, gdouble seconds);

/* From 0 for a weak detection to 1 for one of the detector's best, or one without a score. */
gdouble gst_cl_detector_stats_get_strength (const GstClDetectorStats *stats, gfloat confidence);
