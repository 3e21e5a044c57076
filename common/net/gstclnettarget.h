/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which kernels run a network, and in what precision. */
#pragma once

#include "net.h"

#include <glib.h>

/* That of the activations and weights that are multiplied. Sums are always 32-bit. */
typedef enum {
  GST_CL_PRECISION_AUTO, /* 16 bits only where that is faster */
  GST_CL_PRECISION_FLOAT32,
  GST_CL_PRECISION_FLOAT16, /* on any GPU; on a CPU it is AUTO */
} GstClPrecision;

typedef enum {
  GST_CL_NET_KERNELS_PLAIN_CPU, /* the reference for the next ones */
  GST_CL_NET_KERNELS_CPU,
  GST_CL_NET_KERNELS_PLAIN, /* a GPU's, without tiles: the reference for the next ones */
  GST_CL_NET_KERNELS_TILES,
  GST_CL_NET_KERNELS_MATRIX_UNITS, /* these need halves */
} GstClNetKernels;

typedef struct {
  GstClNetKernels kernels;
  gboolean halves; /* what convolutions read is stored as 16-bit floats */
  gint bfloat16; /* on a CPU: a GST_CL_BFLOAT16_ */
} GstClNetTarget;

/* The kind of kernel that runs a layer. A launch has layers of one kind. */
typedef enum {
  GST_CL_LAUNCH_PLAIN, /* the only kind on a CPU */
  GST_CL_LAUNCH_CONVOLUTION,
  GST_CL_LAUNCH_SLIDING_CONVOLUTION, /* the sliding tiles of matrix units suit it too */
  GST_CL_LAUNCH_PRODUCT,
} GstClLaunchKind;

static inline gboolean
gst_cl_launch_is_convolution (GstClLaunchKind kind)
{
  return kind == GST_CL_LAUNCH_CONVOLUTION || kind == GST_CL_LAUNCH_SLIDING_CONVOLUTION;
}

static inline gboolean
gst_cl_net_target_is_gpu (GstClNetTarget target)
{
  return target.kernels > GST_CL_NET_KERNELS_CPU;
}

/* Channels in a vector. */
static inline gint
gst_cl_net_target_get_lanes (GstClNetTarget target)
{
  if (target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS)
    return GST_CL_NET_MATRIX_LANES;
  return gst_cl_net_target_is_gpu (target) ? GST_CL_NET_GPU_LANES : GST_CL_NET_CPU_LANES;
}
