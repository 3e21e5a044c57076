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

/* Smaller convolutions gain little from bfloat16. Among them are the first, which sees the picture
 * itself, and most that give coordinates. */
#define LEAST_BFLOAT16_CHANNELS 16
#define LEAST_BFLOAT16_TERMS 32

/* A block of fewer rows rounds each row under its windows several times. One of fewer pixels leaves
 * much of its last product empty. */
#define LEAST_BLOCK_ROWS 4
#define LEAST_BLOCK_PIXELS 128
#define LEAST_BLOCK_COLUMNS 16

/* So many weights stay in a core's second cache from one block to the next. */
#define CACHED_WEIGHTS (1 << 17)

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

/* The rows or columns of results by which a patch is larger than its block. */
static gint
count_spare (const GstClWindow *window, gint axis)
{
  return (gst_cl_window_get_extent (window, axis) - 1) / window->stride[axis];
}

/* The most results, with the spare ones, whose patch fits. Each slice may have a vector more, and a
 * product reads past the end. */
static gint
find_largest_block (const GstClWindow *window, gint depth)
{
  const gint phases = MIN (window->stride[0], gst_cl_window_get_extent (window, 0));
  const gint room = GST_CL_NET_PATCH - GST_CL_NET_PRODUCT_PIXELS * window->stride[1];

  return (room / gst_cl_divide_up (depth, GST_CL_NET_SLICE) - 1) / (phases * window->stride[1]);
}

gboolean
gst_cl_net_suits_bfloat16 (const GstClOp *op, gint filters, gint depth, GstClNetTarget target)
{
  const GstClWindow *window = &op->window;
  const gint taps = window->size[0] * window->size[1];

  if (!target.bfloat16 || target.kernels != GST_CL_NET_KERNELS_CPU ||
      op->layer != GST_CL_LAYER_CONVOLUTION)
    return FALSE;
  /* Winograd's method saves more than dot products do, but would magnify their rounding. */
  if (target.bfloat16 == GST_CL_BFLOAT16_AVX512 && has_window (op, 3, 1))
    return FALSE;
  return MIN (filters, depth) >= LEAST_BFLOAT16_CHANNELS && taps <= GST_CL_NET_BFLOAT16_TAPS &&
      depth >= gst_cl_divide_up (LEAST_BFLOAT16_TERMS, taps) &&
      find_largest_block (window, depth) >=
      (1 + count_spare (window, 0)) * (LEAST_BLOCK_COLUMNS + count_spare (window, 1));
}

void
gst_cl_net_choose_block (GstClNetLayer *layer)
{
  const GstClWindow *window = &layer->window;
  const gint largest = find_largest_block (window, layer->depth), width = layer->dims[1];
  const gint spare_rows = count_spare (window, 0), spare_columns = count_spare (window, 1);
  const gint widest =
      MAX (largest / (LEAST_BLOCK_ROWS + spare_rows) - spare_columns, LEAST_BLOCK_COLUMNS);

  layer->block_columns = gst_cl_divide_up (width, gst_cl_divide_up (width, widest));
  layer->block_rows = largest / (layer->block_columns + spare_columns) - spare_rows;
  /* A small patch stays in the first cache. */
  if (spare_rows == 0 && (gint64) layer->depth * layer->dims[2] <= CACHED_WEIGHTS)
    layer->block_rows = MIN (layer->block_rows, layer->band);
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
gst_cl_net_choose_method (
    const GstClOp *op, const GstClNetView *result, const GstClNetView *input, GstClNetTarget target)
{
  if (target.kernels != GST_CL_NET_KERNELS_CPU)
    return GST_CL_METHOD_PLAIN;
  if (gst_cl_net_suits_bfloat16 (op, result->shape.dims[1], input->shape.dims[1], target))
    return GST_CL_METHOD_BFLOAT16;
  if (gst_cl_net_suits_winograd (op, result->shape, input->shape))
    return has_window (op, 3, 1) ? GST_CL_METHOD_WINOGRAD : GST_CL_METHOD_WINOGRAD_STRIDED;
  if (is_focus (op, input))
    return GST_CL_METHOD_WINOGRAD_FOCUS;
  return has_window (op, 1, 1) && has_no_gaps (input) && has_no_gaps (result)
      ? GST_CL_METHOD_POINTWISE
      : GST_CL_METHOD_TILES;
}

GstClCells
gst_cl_method_get_cells (GstClMethod method, const GstClWindow *window, gint width)
{
  GstClCells cells = { 1, 1, 1 };

  if (method == GST_CL_METHOD_POINTWISE)
    cells = (GstClCells){ 1, width, LEAST_PIXELS };
  else if (method == GST_CL_METHOD_BFLOAT16)
    cells.least = MAX (gst_cl_divide_up (LEAST_BLOCK_PIXELS, width),
        count_spare (window, 0) > 0 ? LEAST_BLOCK_ROWS / window->stride[0] : 1);
  else if (GST_CL_METHOD_IS_WINOGRAD (method))
    cells = (GstClCells){ CELL, gst_cl_divide_up (width, CELL), LEAST_SQUARES };
  for (cells.band = cells.height; cells.band / cells.height * cells.across < cells.least;)
    cells.band *= 2;
  return cells;
}
