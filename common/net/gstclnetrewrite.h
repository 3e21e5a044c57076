/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replaces the usual blocks of vision networks by equal ones that copy or compute less. */
#pragma once

#include "gstclnet.h"

/* For a network whose layers have been fused. It may leave operations that nothing needs. */
void gst_cl_net_rewrite (GstClNet *net);
