/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runs of a mask's rows, which the kernels of runs.cl join into blobs. */
#pragma once

#include "gstclframe.h"
#include "motion.h"

/* So many blobs come with their count; more take a second fetch. */
#define GST_CL_USUAL_BLOBS 200

/* The most runs that a row of @mask can have. */
gint gst_cl_runs_capacity (GstClSize mask);

/* The bytes of all runs. */
gsize gst_cl_runs_size (GstClSize mask);

/* This also bounds the runs that touch none above them. */
gint gst_cl_runs_max_blobs (GstClSize mask);

/* A group for each row, of the size that the kernel states. */
static inline GstClGrid
gst_cl_runs_grid (gint rows)
{
  return gst_cl_grid (1, rows, 1, 1);
}

/* Orders GstClBlob for reading: from the top, then from the left. */
gint gst_cl_blob_compare (gconstpointer first, gconstpointer second);
