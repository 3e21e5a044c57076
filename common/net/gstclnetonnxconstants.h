/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that make constants, such as shapes and grids. */
#pragma once

#include "gstclnetonnxnode.h"

typedef enum {
  GST_CL_LOGIC_CEIL,
  GST_CL_LOGIC_FLOOR,
  GST_CL_LOGIC_MOD,
  GST_CL_LOGIC_WHERE,

  /* These give booleans. */
  GST_CL_LOGIC_EQUAL,
  GST_CL_LOGIC_GREATER,
  GST_CL_LOGIC_LESS,
  GST_CL_LOGIC_NOT,
} GstClLogic;

GstClLowerFunc gst_cl_lower_logic; /* of a GstClLogic */
GstClLowerFunc gst_cl_lower_cast;
GstClLowerFunc gst_cl_lower_constant;
GstClLowerFunc gst_cl_lower_constant_of_shape;
GstClLowerFunc gst_cl_lower_range;
GstClLowerFunc gst_cl_lower_shape;

/* The name of the type that a Cast cannot give, or NULL. What @varies can only become floats. */
const gchar *gst_cl_cast_find_missing_type (const GstClOnnxNode *node, gboolean varies);
