/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fewer passes over memory for the same results. */
#pragma once

#include "gstclnet.h"

/* Drops the operations that no output needs, and moves activations, scales, shifts and residual
 * sums into the layers before them. */
void gst_cl_net_fuse (GstClNet *net);

/* For each value, how many operations and outputs use it. */
gint *gst_cl_net_count_uses (const GstClNet *net);
