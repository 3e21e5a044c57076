/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstMemory that lives on an OpenCL device. */
#pragma once

#include "gstclcontext.h"

G_BEGIN_DECLS

/**
 * GST_CL_MEMORY_TYPE:
 *
 * The type of resident memory, for gst_memory_is_type(). Such memory can be mapped like any
 * other, from any thread and after its pipeline is gone: the map waits for the device, and
 * downloads the contents once.
 */
#define GST_CL_MEMORY_TYPE "ClMemory"

GST_CL_API GstMemory *gst_cl_memory_new (GstClContext *context, gsize size, GError **error);

GST_CL_API gboolean gst_cl_memory_is_resident (GstMemory *memory, GstClContext *context);
GST_CL_API cl_mem gst_cl_memory_begin_access (
    GstMemory *memory, cl_command_queue queue, GstMapFlags access, GError **error);
GST_CL_API void gst_cl_memory_end_access (GstMemory *memory, GstMapFlags access, cl_event done);

#ifdef GST_CL_PRIVATE_API
GST_CL_API GstAllocator *gst_cl_allocator_new (GstClContext *context);
#endif

G_END_DECLS
