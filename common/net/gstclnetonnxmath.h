/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that compute: element by element, along axes, and with matrices. */
#pragma once

#include "gstclnetonnxnode.h"

/* Functions of one number that are made of others. */
typedef enum {
  GST_CL_COMPOSITE_ABS,
  GST_CL_COMPOSITE_GELU,
  GST_CL_COMPOSITE_MISH,
  GST_CL_COMPOSITE_NEG,
  GST_CL_COMPOSITE_RECIPROCAL,
} GstClComposite;

typedef enum {
  GST_CL_REDUCTION_L2,
  GST_CL_REDUCTION_MAX,
  GST_CL_REDUCTION_MEAN,
  GST_CL_REDUCTION_SUM,
} GstClReduction;

GstClLowerFunc gst_cl_lower_activation; /* of a GstClActivationKind */
GstClLowerFunc gst_cl_lower_arithmetic; /* of a GstClLayerKind */
GstClLowerFunc gst_cl_lower_composite; /* of a GstClComposite */
GstClLowerFunc gst_cl_lower_reduce; /* of a GstClReduction */
GstClLowerFunc gst_cl_lower_global_pool; /* the same */
GstClLowerFunc gst_cl_lower_softmax; /* its logarithm, if its variant is TRUE */
GstClLowerFunc gst_cl_lower_batch_normalization;
GstClLowerFunc
    gst_cl_lower_normalization; /* of a layer if its variant is TRUE, else of instances */
GstClLowerFunc gst_cl_lower_gemm;
GstClLowerFunc gst_cl_lower_mat_mul;
