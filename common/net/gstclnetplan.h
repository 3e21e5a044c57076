/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network for one size of picture, as a list of layers. It is constant, so streams can share it.
 * Each batch brings an arena, as net.h describes. */
#pragma once

#include "gstclnetlaunch.h"

/* It starts as { 0 }. The views' offsets are from the start of an item. */
typedef struct {
  GstClNetView input; /* 1 x 3 x height x width, with the channels of a pixel together */
  gboolean input_is_half;
  GArray *outputs; /* GstClNetView, of 32-bit floats */
  gsize item_size; /* bytes */

  gint tile; /* GST_CL_BEST_TILE, unless a test chooses another */

  /*< private >*/
  const GstClNetWeights *weights;
  GstClNetLayer *layers;
  GArray *waves; /* GstClWave */
  GstClArray on_device; /* the layers, and then the constants */
  gdouble cost;
} GstClNetPlan;

/* @net has been fused, and comes from the same file as @weights, which must outlive the plan. */
gboolean gst_cl_net_plan_init (GstClNetPlan *plan, GstClQueue *queue, const GstClNet *net,
    const GstClNetWeights *weights, GError **error);
void gst_cl_net_plan_clear (GstClNetPlan *plan);

static inline gsize
gst_cl_net_plan_get_arena_size (const GstClNetPlan *plan, gsize batch)
{
  return GST_CL_NET_HEADER + batch * plan->item_size;
}

/* From the inputs of @batch items in @arena to their outputs there. On a CPU, @networks are at work
 * now, counting this one. */
void gst_cl_net_plan_enqueue (const GstClNetPlan *plan, GstClQueue *queue, const GstClArray *arena,
    gint batch, gint networks);

/* For checks and tests: runs @batch copies of the @input, three planes of floats, in an arena full
 * of NaN. Appends every element of every output of the last copy to @outputs, an array of floats.
 * Returns whether no result was too large for 16 bits. */
gboolean gst_cl_net_plan_run (
    const GstClNetPlan *plan, GstClQueue *queue, const gfloat *input, gint batch, GArray *outputs);
