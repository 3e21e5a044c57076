/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the launches of several queues from aborting PoCL before version 7. */
#pragma once

#include "gstclcontext.h"
#include "gstcllaunch.h"

typedef struct GstClPoclGrids GstClPoclGrids;

/* The context owns it. NULL for a driver that needs none. */
GstClPoclGrids *gst_cl_pocl_grids_get (GstClContext *context);

/* clEnqueueNDRangeKernel(), which must be given @event. Any thread may call this. */
cl_int gst_cl_pocl_grids_launch (GstClPoclGrids *self, cl_command_queue queue,
    const GstClKernel *kernel, cl_uint dimensions, const gsize *items, const gsize *group,
    cl_event *event);
