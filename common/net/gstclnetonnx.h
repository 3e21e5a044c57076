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

/* The same for another size than that of @declared, which it made and which has not been fused. A
 * Reshape that left the height and width alone there does so here too, although the file has them
 * built in. Only gst_cl_net_is_local() can say whether the result is still the same network. */
GstClNet *gst_cl_net_from_onnx_resized (const GstClOnnx *onnx, gint width, gint height,
    const GArray *wanted, const GstClNet *declared, GError **error);
