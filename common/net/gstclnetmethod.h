/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a CPU computes each layer, and in what pieces. */
#pragma once

#include "gstclnet.h"
#include "gstclnettarget.h"

/* Whether it is a convolution that @target multiplies in bfloat16. Its input must then be a
 * picture. That does not depend on the picture's size, since all sizes share the weights. */
gboolean gst_cl_net_suits_bfloat16 (
    const GstClOp *op, gint filters, gint depth, GstClNetTarget target);

/* Whether it is a 3x3 convolution that is faster so. Its @input must then be a picture. */
gboolean gst_cl_net_suits_winograd (const GstClOp *op, GstClDims result, GstClDims input);

/* It depends on the layer alone, so results do not change with the batch or the workers. */
GstClMethod gst_cl_net_choose_method (const GstClOp *op, const GstClNetView *result,
    const GstClNetView *input, GstClNetTarget target);

/* As in GstClNetLayer. */
typedef struct {
  gint height, across, least, band;
} GstClCells;

/* For a result that is @width pixels wide. */
GstClCells gst_cl_method_get_cells (GstClMethod method, const GstClWindow *window, gint width);

/* Fills in the block of a @layer in bfloat16, from the rest of it. */
void gst_cl_net_choose_block (GstClNetLayer *layer);
