/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The connected regions of a foreground mask. */
#include "gstclblobs.h"

/* So many blobs come with their count; more take a second fetch. */
#define USUAL_BLOBS 200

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

static GArray *
fetch_blobs (GstClBlobFinder *finder, GstClQueue *queue)
{
  GArray *blobs = g_array_new (FALSE, FALSE, sizeof (GstClBlob));
  const GstClBlob *list =
      gst_cl_queue_fetch (queue, finder->blobs.memory, 0, (1 + USUAL_BLOBS) * sizeof *list);
  const guint count = list ? list[0].area : 0;

  if (count > USUAL_BLOBS)
    list = gst_cl_queue_fetch (queue, finder->blobs.memory, 0, (1 + count) * sizeof *list);
  if (list)
    g_array_append_vals (blobs, list + 1, count);
  g_array_sort (blobs, compare_blobs);
  return blobs;
}

GArray *
gst_cl_blob_finder_run (
    GstClBlobFinder *finder, GstClQueue *queue, const GstClPlane *mask, guint min_area)
{
  const gsize height = mask->layout.height;
  const gint capacity = gst_cl_divide_up (mask->layout.width, 2);
  /* The pixels of a 2x2 square all touch, so it holds at most one blob. */
  const gsize most_blobs =
      MIN (mask->layout.width * height / min_area, capacity * ((height + 1) / 2));
  const gsize lanes = gst_cl_queue_is_gpu (queue) ? GST_CL_BLOB_LANES : 1;
  const GstClGrid rows = gst_cl_grid (lanes, height, lanes, 1);
  GstClProgram *program = gst_cl_queue_load (queue, "blobs.cl", NULL);

  gst_cl_array_reserve (&finder->counts, queue, height * sizeof (cl_int));
  gst_cl_array_reserve (&finder->edges, queue, height * capacity * 2 * sizeof (cl_ushort));
  gst_cl_array_reserve (&finder->nodes, queue, height * capacity * sizeof (GstClRunNode));
  gst_cl_array_reserve (
      &finder->blobs, queue, (1 + MAX (most_blobs, USUAL_BLOBS)) * sizeof (GstClBlob));

#define RUNS \
  GST_CL_ARRAY (&finder->counts), GST_CL_ARRAY (&finder->edges), GST_CL_ARRAY (&finder->nodes), \
      GST_CL_INT (capacity)

  gst_cl_queue_run (
      queue, program, "find_runs", rows, RUNS, GST_CL_PLANE (mask), GST_CL_ARRAY (&finder->blobs));
  gst_cl_queue_run (queue, program, "join_runs", rows, RUNS);
  gst_cl_queue_run (queue, program, "measure_blobs", rows, RUNS);
  gst_cl_queue_run (queue, program, "list_blobs", rows, RUNS, GST_CL_INT (min_area),
      GST_CL_ARRAY (&finder->blobs));
  return fetch_blobs (finder, queue);
}

void
gst_cl_blob_finder_clear (GstClBlobFinder *finder)
{
  gst_cl_array_clear (&finder->counts);
  gst_cl_array_clear (&finder->edges);
  gst_cl_array_clear (&finder->nodes);
  gst_cl_array_clear (&finder->blobs);
}
