/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pyramidal Lucas-Kanade flow of single points: one launch and one fetch. */
#include "gstclflow.h"

#include <string.h>

/* A thread for each run of the window, as far as a group goes. */
static gint
count_threads (GstClQueue *queue, gint window_size)
{
  const gint runs = window_size * gst_cl_divide_up (window_size, GST_CL_FLOW_RUN);

  return gst_cl_queue_is_gpu (queue) ? MIN (GST_ROUND_UP_32 (runs), 256) : 1;
}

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

gboolean
gst_cl_flow_track (GstClFlow *flow, GstClQueue *queue, const GstClPyramid *before,
    const GstClPyramid *after, const GstClFlowLimits *limits, GstClMotion *motions, guint count)
{
  if (count == 0)
    return TRUE;

  const gsize size = count * sizeof *motions;
  const gint threads = count_threads (queue, after->shape.window_size);
  GstClProgram *program = gst_cl_queue_load (
      queue, "flow.cl", "-DWINDOW=%d -DTHREADS=%d", after->shape.window_size, threads);

  describe_levels (flow, queue, after);
  gst_cl_array_write (&flow->requests, queue, motions, size);
  gst_cl_array_reserve (&flow->results, queue, size);
  gst_cl_queue_run (queue, program, "track_points",
      gst_cl_grid ((gsize) count * threads, 1, threads, 1), GST_CL_ARRAY (&before->pixels),
      GST_CL_ARRAY (&after->pixels), GST_CL_ARRAY (&flow->levels), GST_CL_INT (after->n_levels),
      GST_CL_VALUE (*limits), GST_CL_ARRAY (&flow->requests), GST_CL_ARRAY (&flow->results));

  const GstClMotion *results = gst_cl_queue_fetch (queue, flow->results.memory, 0, size);

  if (results)
    memcpy (motions, results, size);
  return results != NULL;
}

void
gst_cl_flow_rehearse (GstClFlow *flow, GstClQueue *queue, const GstClPyramid *pyramid)
{
  if (flow->rehearsed_window != pyramid->shape.window_size)
    gst_cl_flow_track (
        flow, queue, pyramid, pyramid, &(GstClFlowLimits){ 0 }, &(GstClMotion){ 0 }, 1);
  flow->rehearsed_window = pyramid->shape.window_size;
}

void
gst_cl_flow_clear (GstClFlow *flow)
{
  gst_cl_array_clear (&flow->levels);
  gst_cl_array_clear (&flow->requests);
  gst_cl_array_clear (&flow->results);
  *flow = (GstClFlow){ 0 };
}
