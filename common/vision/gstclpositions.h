/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table from which the sampler takes a layer's positions; kernels/sampling.h lays it out. */
#pragma once

#include "gstclmapping.h"
#include "gstclqueue.h"
#include "sampling.h"

/* A lens's or a map's coordinates on the device, which all layers share. It starts as { 0 }. */
typedef struct {
  GstClArray coordinates, lens;
  gboolean loaded; /* clear this when the mapping changes */
} GstClDeviceMap;

void gst_cl_device_map_clear (GstClDeviceMap *map);

/* It starts as { 0 }. */
typedef struct {
  GstClArray table;
  gint form;
  gboolean built; /* clear this when the mapping changes */

  /* What else it was built for. */
  GstClSiting from, to;
  GstClSize size;
  gint fraction_bits;
} GstClPositions;

/* Builds the table unless it is up to date, and fills in what @layer says about it. */
void gst_cl_positions_update (GstClPositions *positions, GstClQueue *queue,
    const GstClMapping *mapping, GstClDeviceMap *map, GstClLayer *layer, GstClSiting from,
    GstClSiting to, gint fraction_bits);
