/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table from which the sampler takes a layer's positions; sampling.h lays it out.
 *
 * A matrix's table is small, and may change with every frame. That of a lens or a map takes eight
 * bytes a pixel, and is shared through the context. */
#pragma once

#include "gstclmapping.h"
#include "gstclqueue.h"
#include "sampling.h"

/* It starts as { 0 }. */
typedef struct {
  GstClAllocation *table;
  gboolean built; /* clear this when the mapping changes */

  /* The rest is only to be read. */
  gint form;
  GstClArray own;
  gconstpointer shared;

  /* What else it was built for. */
  GstClSiting from, to;
  GstClSize size;
  gint fraction_bits;
  guint serial; /* rises with each build */
} GstClPositions;

/* Builds the table unless it is up to date, and fills in what @layer says about it. */
void gst_cl_positions_update (GstClPositions *positions, GstClQueue *queue, GstClMapping *mapping,
    GstClLayer *layer, GstClSiting from, GstClSiting to, gint fraction_bits);

void gst_cl_positions_clear (GstClPositions *positions);
