/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches of a network on a CPU. */
#include "gstclnetlaunch.h"
#include "gstclnetschedule.h"

/* A launch keeps its cores from every other stream. So it gives a worker about so many
 * multiplications at most, which take a few milliseconds. */
#define COST_OF_A_TURN 2e8

/* What it costs workers to meet after a wave, as multiplications. */
#define COST_OF_A_MEETING 1e5

/* Where each wave is a launch, a second worker fills a core's gaps between them. */
#define WORKERS_FOR_A_CORE 2

/* Whether one launch can run several waves, by meeting-cpu.cl. */
static gboolean
can_meet (const GstClQueue *queue)
{
#if defined(__x86_64__) && defined(__linux__)
  return gst_cl_queue_is_pocl_cpu (queue);
#else
  return FALSE;
#endif
}

/* The waves from @first up to @end. */
static void
launch (const GstClNetRun *run, gint first, gint end, gint workers)
{
  const GstClWave *waves = (const GstClWave *) run->waves->data;
  GstClProgram *program =
      gst_cl_queue_load (run->queue, "net-cpu.cl", "-cl-denorms-are-zero -DBFLOAT16=%d -DMEETS=%d",
          run->weights->target.bfloat16, can_meet (run->queue));

  gst_cl_queue_run (run->queue, program, "run_layers", gst_cl_grid (workers, run->batch, 1, 1),
      GST_CL_VALUE (run->arena), GST_CL_VALUE (run->plan), GST_CL_ARRAY (&run->weights->array),
      GST_CL_INT (waves[first].first),
      GST_CL_INT (waves[end - 1].first + waves[end - 1].count - waves[first].first),
      GST_CL_INT (run->item_size));
}

/* For each item. Workers that share a picture repeat each other's edge rows, and wait for each
 * other after every wave. So the items of all networks divide the cores among them. */
static gint
count_workers (const GstClNetRun *run, gdouble cost, gint networks)
{
  const gint cores = (gint) gst_cl_queue_get_compute_units (run->queue);
  const gdouble waves = run->waves->len;

  if (can_meet (run->queue))
    return cost < GST_CL_COST_OF_A_LAUNCH + waves * COST_OF_A_MEETING
        ? 1
        : MIN (gst_cl_divide_up (cores, run->batch * MAX (networks, 1)), GST_CL_NET_MAX_WORKERS);
  return cost < waves * GST_CL_COST_OF_A_LAUNCH
      ? 1
      : gst_cl_divide_up (cores, run->batch * MAX (networks / WORKERS_FOR_A_CORE, 1));
}

void
gst_cl_net_launch_on_cpu (const GstClNetRun *run, gdouble cost, gint networks)
{
  const gint count = (gint) run->waves->len, workers = count_workers (run, cost, networks);
  gint together = 1;

  if (count == 0)
    return;
  /* A worker that has an item to itself needs to wait for nobody. */
  if (workers == 1) {
    launch (run, 0, count, 1);
    return;
  }
  if (can_meet (run->queue))
    together = (gint) CLAMP (count * COST_OF_A_TURN * workers / cost, 1, count);
  launch (run, 0, 1, workers);
  for (gint first = 1; first < count; first += together)
    launch (run, first, MIN (first + together, count), workers);
}
