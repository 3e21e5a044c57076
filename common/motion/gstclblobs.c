/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The connected regions of a foreground mask. */
#include "gstclblobs.h"

void
gst_cl_blob_finder_enqueue (
    GstClBlobFinder *finder, GstClQueue *queue, const GstClPlane *mask, guint min_area)
{
  const GstClSize size = { mask->layout.width, mask->layout.height };
  GstClProgram *program = gst_cl_queue_load (queue, "blobs.cl", NULL);
  const GstClGrid rows = gst_cl_runs_grid (size.height);
  const gsize most_blobs =
      MIN ((gsize) size.width * size.height / min_area, (gsize) gst_cl_runs_max_blobs (size));

#define RUNS GST_CL_ARRAY (&finder->runs), GST_CL_INT (gst_cl_runs_capacity (size))

  gst_cl_array_reserve (&finder->runs, queue, gst_cl_runs_size (size));
  gst_cl_array_reserve (
      &finder->blobs, queue, (1 + MAX (most_blobs, GST_CL_USUAL_BLOBS)) * sizeof (GstClBlob));
  gst_cl_queue_run (
      queue, program, "find_runs", rows, RUNS, GST_CL_PLANE (mask), GST_CL_ARRAY (&finder->blobs));
  gst_cl_queue_run (queue, program, "join_runs", rows, RUNS);
  gst_cl_queue_run (queue, program, "measure_blobs", rows, RUNS);
  gst_cl_queue_run (queue, program, "list_blobs", rows, RUNS, GST_CL_INT (min_area),
      GST_CL_ARRAY (&finder->blobs));
  finder->read = gst_cl_queue_read (
      queue, finder->blobs.memory, 0, (1 + GST_CL_USUAL_BLOBS) * sizeof (GstClBlob));
}

GArray *
gst_cl_blob_finder_collect (GstClBlobFinder *finder, GstClQueue *queue)
{
  GArray *blobs = g_array_new (FALSE, FALSE, sizeof (GstClBlob));
  const GstClBlob *list = gst_cl_queue_collect (queue, finder->read);
  const guint count = list ? list[0].area : 0;

  if (count > GST_CL_USUAL_BLOBS)
    list = gst_cl_queue_fetch (queue, finder->blobs.memory, 0, (1 + count) * sizeof *list);
  if (list)
    g_array_append_vals (blobs, list + 1, count);
  g_array_sort (blobs, gst_cl_blob_compare);
  return blobs;
}

void
gst_cl_blob_finder_clear (GstClBlobFinder *finder)
{
  gst_cl_array_clear (&finder->runs);
  gst_cl_array_clear (&finder->blobs);
}
