/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a CPU computes each layer, and in what pieces. */
#include "gstclnetmethod.h"

#include "gstclqueue.h"

#define CELL GST_CL_NET_WINOGRAD_CELL

/* Weights that serve fewer cells at a time take long to fetch, or to transform. */
#define LEAST_PIXELS 48
#define LEAST_SQUARES 24

/* With less, Winograd's transforms take longer than they save. A stride saves less. */
#define LEAST_WINOGRAD_DEPTH 8
#define LEAST_WINOGRAD_PIXELS 16
#define LEAST_STRIDED_DEPTH 16
#define LEAST_STRIDED_PIXELS 128

static gboolean
has_window (const GstClOp *op, gint side, gint stride)
{
  const GstClWindow *window = &op->window;
  gboolean has = op->layer == GST_CL_LAYER_CONVOLUTION;

  for (gint i = 0; i < 2; i++)
    has &= window->size[i] == side && window->stride[i] == stride && window->dilation[i] == 1;
  return has;
}

gboolean
gst_cl_net_suits_winograd (const GstClOp *op, GstClDims result, GstClDims input)
{
  const gint depth = input.dims[1], pixels = result.dims[2] * result.dims[3];

  return has_window (op, 3, 1)
      ? depth >= LEAST_WINOGRAD_DEPTH && pixels >= LEAST_WINOGRAD_PIXELS
      : has_window (op, 3, 2) && depth >= LEAST_STRIDED_DEPTH && pixels >= LEAST_STRIDED_PIXELS;
}

/* Each 2x2 pixels of @input must lie wholly inside it or outside. */
static gboolean
is_focus (const GstClOp *op, const GstClNetView *input)
{
  const gint *dims = input->shape.dims, *padding = op->window.padding;

  return has_window (op, 6, 2) && dims[1] == 3 && input->strides[3] == 3 &&
      (dims[2] | dims[3] | padding[0] | padding[1]) % 2 == 0;
}

static gboolean
has_no_gaps (const GstClNetView *picture)
{
  return picture->strides[2] == picture->shape.dims[3] * picture->strides[3];
}

GstClMethod
gst_cl_net_choose_method (const GstClOp *op, const GstClNetView *result, const GstClNetView *input)
{
  if (gst_cl_net_suits_winograd (op, result->shape, input->shape))
    return has_window (op, 3, 1) ? GST_CL_METHOD_WINOGRAD : GST_CL_METHOD_WINOGRAD_STRIDED;
  if (is_focus (op, input))
    return GST_CL_METHOD_WINOGRAD_FOCUS;
  return has_window (op, 1, 1) && has_no_gaps (input) && has_no_gaps (result)
      ? GST_CL_METHOD_POINTWISE
      : GST_CL_METHOD_TILES;
}

GstClCells
gst_cl_method_get_cells (GstClMethod method, gint width)
{
  GstClCells cells = { 1, 1, 1 };

  if (method == GST_CL_METHOD_POINTWISE)
    cells = (GstClCells){ 1, width, LEAST_PIXELS };
  else if (GST_CL_METHOD_IS_WINOGRAD (method))
    cells = (GstClCells){ CELL, gst_cl_divide_up (width, CELL), LEAST_SQUARES };
  for (cells.band = cells.height; cells.band / cells.height * cells.across < cells.least;)
    cells.band *= 2;
  return cells;
}
