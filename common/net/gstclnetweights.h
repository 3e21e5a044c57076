/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's filters on the device, each laid out for its kernel. They serve every size of
 * picture.
 */
#pragma once

#include "gstclnet.h"
#include "gstclnettarget.h"
#include "gstclqueue.h"

typedef struct {
  GstClTensor given_weights, given_biases; /* without data if there are none */
  gint weights, biases; /* floats into the array */
  gint block; /* a GPU sums so many vectors of channels over all taps, and then the next ones */
} GstClFilterPlace;

/* It starts as { 0 }. */
typedef struct {
  GstClNetTarget target;
  GstClArray array;
  GstClFilterPlace *filters;
  gint n_filters;
} GstClNetWeights;

/* @net has been fused. */
gboolean gst_cl_net_weights_init (GstClNetWeights *weights, GstClQueue *queue, const GstClNet *net,
    GstClNetTarget target, GError **error);
void gst_cl_net_weights_clear (GstClNetWeights *weights);

/* Whether @net, which has been fused, has just these filters. */
gboolean gst_cl_net_weights_match (const GstClNetWeights *weights, const GstClNet *net);

/* For a dense convolution in a GPU's tiles: appends the GstClSummand of @layer to @summands, in the
 * order of its weights. */
void gst_cl_net_weights_list_summands (
    const GstClNetWeights *weights, gint filter, const GstClNetLayer *layer, GArray *summands);

/* Whether no weight of @net is too large for 16 bits. */
gboolean gst_cl_net_fits_halves (const GstClNet *net);

/* The bits of the nearest 16-bit float, for a @number within their range. */
guint16 gst_cl_to_half (gfloat number);
