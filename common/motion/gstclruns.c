/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runs of a mask's rows, which the kernels of runs.cl join into blobs. */
#include "gstclruns.h"

void
gst_cl_runs_reserve (GstClRuns *runs, GstClQueue *queue, GstClSize mask)
{
  const gsize height = mask.height, lanes = gst_cl_queue_is_gpu (queue) ? GST_CL_BLOB_LANES : 1;

  runs->capacity = gst_cl_divide_up (mask.width, 2);
  /* The pixels of a 2x2 square all touch, so it holds at most one blob. */
  runs->most_blobs = runs->capacity * ((height + 1) / 2);
  runs->rows = gst_cl_grid (lanes, height, lanes, 1);
  gst_cl_array_reserve (
      &runs->nodes, queue, height * (runs->capacity * sizeof (GstClRunNode) + sizeof (cl_int)));
}

void
gst_cl_runs_clear (GstClRuns *runs)
{
  gst_cl_array_clear (&runs->nodes);
}

/* Two blobs cannot have the same bounds without crossing. */
static gint
compare_blobs (gconstpointer first, gconstpointer second)
{
  const GstClArea *a = &((const GstClBlob *) first)->bounds;
  const GstClArea *b = &((const GstClBlob *) second)->bounds;

  if (a->top != b->top)
    return a->top - b->top;
  if (a->left != b->left)
    return a->left - b->left;
  return a->bottom != b->bottom ? a->bottom - b->bottom : a->right - b->right;
}

void
gst_cl_blobs_sort (GArray *blobs)
{
  g_array_sort (blobs, compare_blobs);
}
