/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host's processor can do with bfloat16, where it is the device. Each @units is a
 * GST_CL_BFLOAT16_ of net.h. */
#pragma once

#include "gstclqueue.h"

/* Whether kernels on @queue may use them. For AMX, this asks Linux to let the process do so. */
gboolean gst_cl_net_can_use_bfloat16 (GstClQueue *queue, gint units);

/* Those that are known to be faster than float32 there, unless GST_CL_MATRIX_UNITS names others.
 * Nothing is timed, so every run makes the same choice. */
gint gst_cl_net_choose_bfloat16 (GstClQueue *queue);
