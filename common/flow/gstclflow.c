/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pyramidal Lucas-Kanade flow of single points: one launch and one fetch. */
#include "gstclflow.h"

#include <string.h>

/* A thread for each run of the window, as far as a group goes. */
static void
describe_levels (GstClFlow *flow, GstClQueue *queue, const GstClPyramid *pyramid)
{
  gboolean changed = FALSE;

  for (gint i = 0; i < pyramid->n_levels; i++) {
    GstClFlowLevel *level = &flow->written_levels[i];

    changed |= level->scale != pyramid->scales[i] ||
        memcmp (&level->layout, &pyramid->levels[i], sizeof level->layout) != 0;
    *level = (GstClFlowLevel){ pyramid->levels[i], pyramid->scales[i] };
  }
  if (changed)
    gst_cl_array_write (&flow->levels, queue, flow->written_levels, sizeof flow->written_levels);
}

void
gst_cl_flow_enqueue (GstClFlow *flow, GstClQueue *queue, const GstClPyramid *before,
    const GstClPyramid *after, const GstClFlowLimits *limits, const GstClMotion *motions,
    guint count)
{
  const gsize size = count * sizeof *motions;
  GstClProgram *program =
      gst_cl_queue_load (queue, "flow.cl", "-DWINDOW=%d", after->shape.window_size);
  const gint threads =
      GST_CL_FLOW_THREADS (after->shape.window_size, gst_cl_program_get_group (program));

  describe_levels (flow, queue, after);
  gst_cl_array_write (&flow->requests, queue, motions, size);
  gst_cl_array_reserve (&flow->results, queue, size);
  gst_cl_queue_run (queue, program, "track_points",
      gst_cl_or_idle (gst_cl_or_wider (gst_cl_grid ((gsize) count * threads, 1, threads, 1))),
      GST_CL_ARRAY (&before->pixels), GST_CL_ARRAY (&after->pixels), GST_CL_ARRAY (&flow->levels),
      GST_CL_INT (after->n_levels), GST_CL_VALUE (*limits), GST_CL_INT (count),
      GST_CL_ARRAY (&flow->requests), GST_CL_ARRAY (&flow->results));
  flow->count = count;
  if (count > 0)
    flow->read = gst_cl_queue_read (queue, flow->results.memory, 0, size);
}

gboolean
gst_cl_flow_collect (GstClFlow *flow, GstClQueue *queue, GstClMotion *motions)
{
  if (flow->count == 0)
    return TRUE;

  const GstClMotion *results = gst_cl_queue_collect (queue, flow->read);

  if (results)
    memcpy (motions, results, flow->count * sizeof *motions);
  return results != NULL;
}

void
gst_cl_flow_clear (GstClFlow *flow)
{
  gst_cl_array_clear (&flow->levels);
  gst_cl_array_clear (&flow->requests);
  gst_cl_array_clear (&flow->results);
  *flow = (GstClFlow){ 0 };
}
