/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a graph that declares one size is the same network at another. */
#pragma once

#include "gstclnet.h"

/* @declared and @other come from one file, for pictures that differ in height or in width, but not
 * in both. Neither has been fused.
 *
 * TRUE if they are the same operations with the same constants, and none of them looks along the
 * whole of that side, as a mean or attention does. A result then depends only on the pixels around
 * its own place, so it is the declared network's wherever it does not reach the picture's edge. */
gboolean gst_cl_net_is_local (const GstClNet *declared, const GstClNet *other);
