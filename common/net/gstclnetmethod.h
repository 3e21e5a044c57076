/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a CPU computes each layer, and in what pieces. */
#pragma once

#include "gstclnet.h"

/* Whether it is a 3x3 convolution that is faster so. Its @input must then be a picture. */
gboolean gst_cl_net_suits_winograd (const GstClOp *op, GstClDims result, GstClDims input);

/* It depends on the layer alone, so results do not change with the batch or the workers. */
GstClMethod gst_cl_net_choose_method (
    const GstClOp *op, const GstClNetView *result, const GstClNetView *input);

/* As in GstClNetLayer. */
typedef struct {
  gint height, across, least, band;
} GstClCells;

/* For a result that is @width pixels wide. */
GstClCells gst_cl_method_get_cells (GstClMethod method, gint width);
