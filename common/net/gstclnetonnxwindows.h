/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that move a window over a picture. */
#pragma once

#include "gstclnetonnxnode.h"

GstClLowerFunc gst_cl_lower_conv;
GstClLowerFunc gst_cl_lower_conv_transpose;
GstClLowerFunc gst_cl_lower_pool; /* GST_CL_LAYER_MAX_POOL, or _DEPTHWISE for the mean */
GstClLowerFunc gst_cl_lower_resize;
