/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runs of a mask's rows, which the kernels of runs.cl join into blobs. */
#include "gstclruns.h"

gint
gst_cl_runs_capacity (GstClSize mask)
{
  return gst_cl_divide_up (mask.width, 2);
}

gsize
gst_cl_runs_size (GstClSize mask)
{
  return mask.height * (gst_cl_runs_capacity (mask) * sizeof (GstClRunNode) + sizeof (cl_int));
}

/* The pixels of a 2x2 square all touch, so it holds at most one blob. */
gint
gst_cl_runs_max_blobs (GstClSize mask)
{
  return gst_cl_runs_capacity (mask) * gst_cl_divide_up (mask.height, 2);
}

/* Two blobs cannot have the same bounds without crossing. */
gint
gst_cl_blob_compare (gconstpointer first, gconstpointer second)
{
  const GstClArea *a = &((const GstClBlob *) first)->bounds;
  const GstClArea *b = &((const GstClBlob *) second)->bounds;

  if (a->top != b->top)
    return a->top - b->top;
  if (a->left != b->left)
    return a->left - b->left;
  return a->bottom != b->bottom ? a->bottom - b->bottom : a->right - b->right;
}
