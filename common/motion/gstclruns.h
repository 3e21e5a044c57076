/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runs of a mask's rows, which the kernels of runs.cl join into blobs. */
#pragma once

#include "gstclframe.h"
#include "motion.h"

/* So many blobs come with their count; more take a second fetch. */
#define GST_CL_USUAL_BLOBS 200

/* Starts as { 0 }. */
typedef struct {
  GstClArray nodes;
  gint capacity; /* of a row */
  gsize most_blobs;
  GstClGrid rows; /* a group for each */
} GstClRuns;

/* The kernel arguments RUN_ARGUMENTS. */
#define GST_CL_RUNS(runs) GST_CL_ARRAY (&(runs)->nodes), GST_CL_INT ((runs)->capacity)

void gst_cl_runs_reserve (GstClRuns *runs, GstClQueue *queue, GstClSize mask);
void gst_cl_runs_clear (GstClRuns *runs);

/* Sorts an array of GstClBlob into reading order. */
void gst_cl_blobs_sort (GArray *blobs);
