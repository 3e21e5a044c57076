/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches of a network on a CPU. */
#include "gstclnetlaunch.h"
#include "gstclnetschedule.h"

/* Workers that share a picture repeat each other's edge rows, and wait for each other after every
 * launch. So when many networks run, each takes fewer, until each core has about so many. */
#define WORKERS_FOR_A_CORE 2

static void
launch (const GstClNetRun *run, GstClWave wave, gint workers)
{
  gst_cl_queue_run (run->queue,
      gst_cl_queue_load (run->queue, "net-cpu.cl", "-cl-denorms-are-zero -DBFLOAT16=%d",
          run->weights->target.bfloat16),
      "run_layers", gst_cl_grid (workers, run->batch, 1, 1), GST_CL_VALUE (run->arena),
      GST_CL_VALUE (run->plan), GST_CL_ARRAY (&run->weights->array), GST_CL_INT (wave.first),
      GST_CL_INT (wave.count), GST_CL_INT (run->item_size));
}

void
gst_cl_net_launch_on_cpu (const GstClNetRun *run, gdouble cost, gint networks)
{
  const GstClWave *waves = (const GstClWave *) run->waves->data;
  const guint count = run->waves->len;
  const gint workers = gst_cl_divide_up ((gint) gst_cl_queue_get_compute_units (run->queue),
      run->batch * MAX (networks / WORKERS_FOR_A_CORE, 1));

  /* A worker that has an item to itself needs to wait for nobody. */
  if (count > 0 && (workers == 1 || cost < count * GST_CL_COST_OF_A_LAUNCH)) {
    launch (run, (GstClWave){ 0, waves[count - 1].first + waves[count - 1].count }, 1);
    return;
  }
  for (guint i = 0; i < count; i++)
    launch (run, waves[i], workers);
}
