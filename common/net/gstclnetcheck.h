/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a network's kernels, after checking the fast ones against the plain one. */
#pragma once

#include "gstclnet.h"
#include "gstclnettarget.h"
#include "gstclqueue.h"

/* For @net, which has been fused. Matrix units and bfloat16 are chosen only if they pass the check
 * below. With GST_CL_CHECK set, every fast kernel that the device has is checked, and one that
 * fails also fails
 * @queue. */
GstClNetTarget gst_cl_net_choose_target (
    GstClQueue *queue, const GstClNet *net, GstClPrecision precision);

/* Whether each tile of @target gives what the plain kernel does, and the very numbers of the other
 * tiles. It does not use @queue itself, which therefore cannot fail. */
gboolean gst_cl_net_check_tiles (GstClQueue *queue, GstClNetTarget target, GError **error);

/* The same for a CPU's methods, on a picture of this size. Their numbers must not change with the
 * count of workers. */
gboolean gst_cl_net_check_methods (
    GstClQueue *queue, GstClNetTarget target, gint width, gint height, GError **error);
