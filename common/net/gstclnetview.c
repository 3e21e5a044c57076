/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tensor's elements within some storage. */
#include "gstclnetview.h"

#include <string.h>

GstClNetView
gst_cl_net_view_by_rows (GstClDims shape, gint storage)
{
  GstClNetView view = { shape, .storage = storage };

  for (gint i = shape.rank - 1, stride = 1; i >= 0; stride *= shape.dims[i--])
    view.strides[i] = stride;
  return view;
}

GstClNetView
gst_cl_net_view_by_pixels (GstClDims shape, gint pitch, gint storage)
{
  GstClNetView view = { shape, .storage = storage, .padded = TRUE };

  for (gint i = shape.rank - 1; i > 1; pitch *= shape.dims[i--])
    view.strides[i] = pitch;
  view.strides[0] = pitch;
  view.strides[1] = 1;
  return view;
}

GstClNetView
gst_cl_net_view_slice (GstClNetView view, gint axis, gint start, gint step, gint count)
{
  view.offset += start * view.strides[axis];
  view.strides[axis] *= count > 1 ? step : 1;
  view.padded &= axis != 1;
  view.shape.dims[axis] = count;
  return view;
}

GstClNetView
gst_cl_net_view_transpose (GstClNetView view, const gint *order)
{
  GstClNetView permuted = view;

  for (gint i = 0; i < view.shape.rank; i++) {
    permuted.shape.dims[i] = view.shape.dims[order[i]];
    permuted.strides[i] = view.strides[order[i]];
  }
  permuted.padded = FALSE;
  return permuted;
}

GstClNetView
gst_cl_net_view_broadcast (GstClNetView view, GstClDims shape)
{
  GstClNetView wide = { shape, .offset = view.offset, .storage = view.storage };

  if (gst_cl_dims_equal (&view.shape, &shape))
    return view;
  for (gint i = 1; i <= view.shape.rank; i++) {
    if (view.shape.dims[view.shape.rank - i] > 1)
      wide.strides[shape.rank - i] = view.strides[view.shape.rank - i];
  }
  return wide;
}

/* From the inside out, each new dimension takes its elements from a run of evenly spaced ones. */
gboolean
gst_cl_net_view_reshape (GstClNetView *view, GstClDims shape)
{
  GstClNetView result = { shape, .offset = view->offset, .storage = view->storage };
  gint old = view->shape.rank;
  gint64 run = 1, stride = 1;

  if (gst_cl_dims_equal (&view->shape, &shape))
    return TRUE;
  for (gint i = shape.rank - 1; i >= 0; i--) {
    while (run % shape.dims[i] != 0) {
      old--;
      if (view->shape.dims[old] == 1)
        continue;
      if (run > 1 && view->strides[old] != run * stride)
        return FALSE;
      stride = run > 1 ? stride : view->strides[old];
      run *= view->shape.dims[old];
    }
    result.strides[i] = shape.dims[i] > 1 ? (gint) stride : 0;
    stride *= shape.dims[i];
    run /= shape.dims[i];
  }
  *view = result;
  return TRUE;
}

gboolean
gst_cl_net_view_equal (const GstClNetView *a, const GstClNetView *b)
{
  for (gint i = 0; i < a->shape.rank; i++) {
    if (a->shape.dims[i] > 1 && a->strides[i] != b->strides[i])
      return FALSE;
  }
  return a->storage == b->storage && a->offset == b->offset &&
      gst_cl_dims_equal (&a->shape, &b->shape);
}

gint
gst_cl_net_view_locate (const GstClNetView *view, gint index)
{
  gint at = view->offset;

  for (gint i = view->shape.rank - 1; i >= 0; index /= view->shape.dims[i--])
    at += index % view->shape.dims[i] * view->strides[i];
  return at;
}

gboolean
gst_cl_dims_equal (const GstClDims *a, const GstClDims *b)
{
  return a->rank == b->rank && memcmp (a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}
