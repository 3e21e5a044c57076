/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches that run a network's layers, wave by wave. Each kind of device has a file for this.
 */
#pragma once

#include "gstclnetweights.h"

/* Layers that need none of each other, but for the chains of a CPU. */
typedef struct {
  gint first, count;
  GstClLaunchKind launch;
  gint tile_for_one; /* of convolutions; it is chosen ahead, since a lone stream would wait for that
                      */
} GstClWave;

/* All that the launches of one batch are made from. */
typedef struct {
  GstClQueue *queue;
  const GstClNetWeights *weights;
  const GstClNetLayer *layers;
  const GArray *waves; /* GstClWave */
  GstClAllocation *arena, *plan; /* the second starts with the layers */
  gint item_size; /* bytes */
  gint batch;
} GstClNetRun;

/* @cost is the multiplications of one item. @networks, counting this one, are at work now. */
void gst_cl_net_launch_on_cpu (const GstClNetRun *run, gdouble cost, gint networks);

/* Fills in the part of @layer that is for a GPU. */
void gst_cl_net_describe_for_gpu (GstClNetLayer *layer, gint units);

/* Builds the kernels, so that no launch has to. */
void gst_cl_net_load_for_gpu (GstClQueue *queue, GstClNetTarget target);

#define GST_CL_BEST_TILE (-1)

gint gst_cl_net_count_tiles (GstClNetTarget target);

/* The index of the fastest for a wave of convolutions. */
gint gst_cl_net_choose_tile (const GstClNetRun *run, GstClWave wave);

/* @tile is the index of one, for a test, or GST_CL_BEST_TILE. */
void gst_cl_net_launch_on_gpu (const GstClNetRun *run, gint tile);
