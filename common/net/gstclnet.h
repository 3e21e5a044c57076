/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network for one size of picture, as a flat list of operations on values of known shapes.
 *
 * The functions that add an operation infer its shape, and work it out at once if its inputs are
 * constants. Each returns its value. Failure is sticky: after it, they all return the input. */
#pragma once

#include "gstclnetview.h"
#include "net-gpu.h"

#define GST_CL_NET_INPUT 0
#define GST_CL_NET_MAX_INPUTS 16
#define GST_CL_NET_MAX_WINDOW 64

typedef enum {
  GST_CL_OP_NONE, /* fused into another, or not needed */
  GST_CL_OP_LAYER, /* computes */

  /* These rearrange. */
  GST_CL_OP_RESHAPE,
  GST_CL_OP_TRANSPOSE,
  GST_CL_OP_SLICE,
  GST_CL_OP_EXPAND,
  GST_CL_OP_CONCAT,
} GstClOpKind;

typedef struct {
  GstClOpKind kind;
  gint output, n_inputs, inputs[GST_CL_NET_MAX_INPUTS];

  GstClLayerKind layer;
  GstClActivation activation;
  GstClWindow window;
  GstClResampling resampling;
  gint weights, biases; /* constant values of a convolution; it may lack the biases */
  gint filter; /* counts the convolutions */
  gboolean residual_first; /* its second input is added before the activation */
  gint residual_shift; /* as in GstClNetLayer */
  guint node; /* of the file */

  gint axis, start, step; /* of a slice; the axis also of a concat, a reduction or a softmax */
  gint order[GST_CL_MAX_RANK];
} GstClOp;

typedef struct {
  GArray *values; /* GstClTensor */
  GArray *ops; /* GstClOp, each after those that make its inputs */
  GArray *outputs; /* gint: values */
  GArray *origins; /* gint: for each value, the file's or GST_CL_NO_VALUE; NULL without a file */

  GError *error;
  gint n_filters;
  guint node; /* that is being added */
  gint64 folded; /* elements that were worked out on the host */
} GstClNet;

GstClNet *gst_cl_net_new (gint width, gint height);
void gst_cl_net_free (GstClNet *net);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClNet, gst_cl_net_free)

static inline GstClTensor *
gst_cl_net_value (const GstClNet *net, gint value)
{
  return &g_array_index (net->values, GstClTensor, value);
}

static inline GstClDims
gst_cl_net_shape (const GstClNet *net, gint value)
{
  return gst_cl_net_value (net, value)->shape;
}

static inline GstClOp *
gst_cl_net_op (const GstClNet *net, guint index)
{
  return &g_array_index (net->ops, GstClOp, index);
}

/* The pixels from its first tap to its last. */
static inline gint
gst_cl_window_get_extent (const GstClWindow *window, gint axis)
{
  return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* @op may be NULL. */
static inline gboolean
gst_cl_op_is_filter (const GstClOp *op)
{
  return op && op->kind == GST_CL_OP_LAYER &&
      (op->layer == GST_CL_LAYER_CONVOLUTION || op->layer == GST_CL_LAYER_DEPTHWISE);
}

/* Whether it is a dense convolution with enough @filters, or a long enough sum over its @depth, for
 * the tiles of a GPU. */
static inline gboolean
gst_cl_op_is_tiled (const GstClOp *op, gint filters, gint depth)
{
  return op->layer == GST_CL_LAYER_CONVOLUTION &&
      (2 * filters >= GST_CL_NET_FILTER_STEP || depth >= GST_CL_NET_LONG_SUM);
}

/* Fails the network, unless it has failed already, and returns its input. */
gint gst_cl_net_fail (GstClNet *net, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* "1x3x640x640" */
gchar *gst_cl_dims_describe (const GstClDims *shape);

/* For messages: "its outputs (1x84x8400, 1x32x160x160)" */
gchar *gst_cl_net_describe_outputs (const GstClNet *net);

gint gst_cl_net_add_constant (GstClNet *net, const GstClTensor *tensor);

/* A constant whose elements the caller fills in at @numbers, unless that is NULL after a failure.
 */
gint gst_cl_net_add_numbers (GstClNet *net, GstClDims shape, gboolean integer, gfloat **numbers);

/* In a network that has not been fused. NULL for the input and for constants. */
const GstClOp *gst_cl_net_find_maker (const GstClNet *net, gint value);

/* NULL unless @value is a constant. */
const gfloat *gst_cl_net_get_numbers (const GstClNet *net, gint value);

/* The shape that both have after broadcasting, by NumPy's rules. */
GstClDims gst_cl_net_broadcast (GstClNet *net, GstClDims a, GstClDims b);

gint gst_cl_net_reshape (GstClNet *net, gint value, GstClDims shape);
gint gst_cl_net_transpose (GstClNet *net, gint value, const gint *order);
gint gst_cl_net_slice (GstClNet *net, gint value, gint axis, gint start, gint step, gint count);
gint gst_cl_net_expand (GstClNet *net, gint value, GstClDims shape);
gint gst_cl_net_concat (GstClNet *net, const gint *values, guint count, gint axis);

gint gst_cl_net_activate (GstClNet *net, gint value, GstClActivation activation);
gint gst_cl_net_combine (GstClNet *net, GstClLayerKind arithmetic, gint first, gint second);
gint gst_cl_net_multiply_matrices (GstClNet *net, gint first, gint second);
gint gst_cl_net_softmax (GstClNet *net, gint value, gint axis);

/* GST_CL_LAYER_REDUCE_SUM or _MAX along @axis, which keeps a length of 1. */
gint gst_cl_net_reduce (GstClNet *net, GstClLayerKind layer, gint value, gint axis);

/* GST_CL_LAYER_NEAREST or _BILINEAR, to a picture of @size, which is down and then across. */
gint gst_cl_net_resize (GstClNet *net, GstClLayerKind layer, gint picture, const gint size[2],
    GstClResampling resampling);

/* Fails the network if its sizes, strides or dilations are past the limit. */
gboolean gst_cl_net_check_window (GstClNet *net, const GstClWindow *window);

/* A convolution or a pool. @after is the padding below and to the right. A pool has neither weights
 * nor biases. */
gint gst_cl_net_slide (GstClNet *net, GstClLayerKind layer, gint picture, gint weights, gint biases,
    GstClWindow window, const gint after[2]);

/* The function of one number, on the host. */
gfloat gst_cl_activation_apply (GstClActivation activation, gfloat x);

/* What a transpose, a slice or an expand does to the view of its input. */
GstClNetView gst_cl_net_rearrange (const GstClNet *net, const GstClOp *op, GstClNetView view);
