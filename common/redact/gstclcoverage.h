/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule by which a frame may leave without being wholly covered: each detector has a valid
 * search for it.
 *
 * A detector's latest search is valid if it was of the whole picture, came here since the stream
 * last jumped, and showed the picture as this frame does. */
#pragma once

#include "gstclsearchrecord.h"

/* From the least to the most lasting. */
typedef enum {
  GST_CL_SEARCH_VALID,
  GST_CL_SEARCH_MISSING,
  GST_CL_SEARCH_OF_OTHER_VIEW,
  GST_CL_SEARCH_MISPLACED,
  GST_CL_SEARCH_DROPPED,
} GstClSearchState;

typedef struct GstClCoverage GstClCoverage;

GstClCoverage *gst_cl_coverage_new (void);
void gst_cl_coverage_free (GstClCoverage *coverage);

/* No search so far is valid for the frames to come. */
void gst_cl_coverage_forget (GstClCoverage *coverage);

/* Notes the @count @records of the frame @number, which counts from 1. */
void gst_cl_coverage_note (
    GstClCoverage *coverage, const GstClSearchRecord *records, guint count, guint64 number);

/* For one of the records that were last noted, on a frame of @size. */
GstClSearchState gst_cl_coverage_get_state (
    const GstClCoverage *coverage, const GstClSearchRecord *record, GstClSize size);

/* The number of the last frame from which on every detector of @label has searched. Other plugins'
 * detectors leave no records, and are taken to search every frame. */
guint64 gst_cl_coverage_get_searched_since (const GstClCoverage *coverage, const gchar *label);
