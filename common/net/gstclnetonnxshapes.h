/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that only rearrange elements. */
#pragma once

#include "gstclnetonnxnode.h"

GstClLowerFunc gst_cl_lower_concat;
GstClLowerFunc gst_cl_lower_expand;
GstClLowerFunc gst_cl_lower_flatten;
GstClLowerFunc gst_cl_lower_gather;
GstClLowerFunc gst_cl_lower_identity;
GstClLowerFunc gst_cl_lower_pad;
GstClLowerFunc gst_cl_lower_reshape;
GstClLowerFunc gst_cl_lower_slice;
GstClLowerFunc gst_cl_lower_split; /* sets every output */
GstClLowerFunc gst_cl_lower_squeeze; /* Unsqueeze, if its variant is TRUE */
GstClLowerFunc gst_cl_lower_tile;
GstClLowerFunc gst_cl_lower_transpose;

/* Adds elements of @fill at both ends of @axis. */
gint gst_cl_lowering_pad (
    const GstClLowering *self, gint value, gint axis, gint before, gint after, gfloat fill);
