/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a detector's cells mean: where their scores are, and how their boxes are decoded. */
#pragma once

#include "gstclfamily.h"
#include "gstcltrace.h"

#define GST_CL_BOX_NUMBERS 4

/* Neighbouring channels of one source. */
typedef struct {
  GstClChannel first;
  gint count; /* 0 for none */
  gboolean are_logits;
} GstClChannels;

typedef struct {
  GstClChannels classes, objectness;
  GstClFormula *numbers; /* the box and then each landmark, in the network's pixels */
} GstClBoxLevel;

/* It starts as { 0 }. */
typedef struct {
  GstClFamily family;
  gboolean has_corners; /* else a box is its centre and its size */
  gint n_landmarks;
  gint landmark_size; /* x and y, and a confidence if it is 3 */
  gboolean numbers_last; /* of a source that is a table, and not a picture */
  gint n_levels;
  GstClBoxLevel levels[GST_CL_MAX_TRACED_LEVELS];
} GstClBoxLayout;

static inline gint
gst_cl_box_layout_count_numbers (const GstClBoxLayout *layout)
{
  return GST_CL_BOX_NUMBERS + layout->n_landmarks * layout->landmark_size;
}

/* One more level, whose numbers are 0. NULL past the limit. */
GstClBoxLevel *gst_cl_box_layout_add_level (GstClBoxLayout *layout);

/* Makes it { 0 } again. */
void gst_cl_box_layout_clear (GstClBoxLayout *layout);

/* All that a family's finder has to go by. */
typedef struct {
  const GstClNet *net;
  const GPtrArray *tables; /* from gst_cl_trace_outputs() */
  GstClFamily named; /* by the user */
  gint n_names; /* of classes in the file's metadata; 0 without them */
  gboolean has_masks; /* the file has an output that may be their prototypes */
} GstClEvidence;

/* Whether the graph keeps @term from 0 to 1. */
gboolean gst_cl_evidence_is_score (const GstClEvidence *evidence, const GstClTerm *term);

/* FALSE unless the @count @numbers are the scores of neighbouring channels. If they are @trusted,
 * the graph need not show that they are scores. */
gboolean gst_cl_evidence_find_scores (const GstClEvidence *evidence, const GstClFormula *numbers,
    gint count, gboolean trusted, GstClChannels *scores);
