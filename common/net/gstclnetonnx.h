/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX graph in terms of our few operations. */
#pragma once

#include "gstclnet.h"

/* The network for a picture of this size, or NULL. Errors name the node, but not the file.
 *
 * Its outputs are @wanted, which are gint values of the file, or else the file's own outputs. Only
 * the nodes that they need must be supported. */
GstClNet *gst_cl_net_from_onnx (
    const GstClOnnx *onnx, gint width, gint height, const GArray *wanted, GError **error);
