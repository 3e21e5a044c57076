/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A neural detector, and its plans for each size of picture. The context shares both. */
#pragma once

#include "gstclheads.h"
#include "gstclshared.h"

#define GST_CL_MAX_CLASSES 4096

typedef struct {
  gchar *path;
  GstClFamily family;
  gint n_classes;
  GStrv names; /* of its classes */
  GstClSize size; /* that it declares, or a usual one */
  gboolean fixed; /* its graph has that size built in, so no picture may be larger */

  GstClInference *inference;

  /*< private >*/
  gchar *key;
  GstClOnnx *onnx;
  GstClNet *net; /* for that size */
  GstClNetWeights weights;
} GstClNetModel;

/* @name is a path, or a stock name. Release both results with gst_cl_shared_release(). */
const GstClNetModel *gst_cl_net_model_get (GstClQueue *queue, const gchar *name, GstClFamily family,
    GstClPrecision precision, GError **error);

typedef struct {
  GstClSize size; /* of its input */
  GstClInferencePlan plan;
  GstClCells cells;
} GstClNetVariant;

/* For a picture of at least @size, whose sides are multiples of 32. @model must outlive it. */
const GstClNetVariant *gst_cl_net_model_get_variant (
    const GstClNetModel *model, GstClQueue *queue, GstClSize size, GError **error);
