/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network for one size of picture, as a list of launches. It is constant, so streams can share
 * it; each brings an arena of its own. */
#pragma once

#include "gstclnetweights.h"

/* It starts as { 0 }. The views' offsets are from the start of the arena. */
typedef struct {
  GstClNetView input; /* 1 x 3 x height x width, with the channels of a pixel together */
  GArray *outputs; /* GstClNetView */
  gsize arena_size; /* bytes */

  /*< private >*/
  const GstClNetWeights *weights;
  GstClArray layers, constants;
  GArray *launches;
} GstClNetPlan;

/* @net has been fused, and comes from the same file as @weights, which must outlive the plan. */
gboolean gst_cl_net_plan_init (GstClNetPlan *plan, GstClQueue *queue, const GstClNet *net,
    const GstClNetWeights *weights, GError **error);
void gst_cl_net_plan_clear (GstClNetPlan *plan);

/* From the input in @arena to the outputs there. @networks, counting this one, are at work now. */
void gst_cl_net_plan_enqueue (
    const GstClNetPlan *plan, GstClQueue *queue, const GstClArray *arena, gint networks);
