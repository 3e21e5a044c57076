/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kinds of resident memory that only the plugin makes. Not installed. */
#pragma once

#include "gstclallocation.h"
#include "gstclmemory.h"

#include <gst/video/video.h>

/* That of the cl_mem that gst_cl_memory_begin_access() will return. */
GST_CL_API GstClAllocation *gst_cl_memory_get_allocation (GstMemory *memory);

/* Waits for the commands that gst_cl_memory_begin_access() would order a queue after. */
GST_CL_API void gst_cl_memory_wait (GstMemory *memory, GstMapFlags access);

/* Read-only resident memory whose host side is some memories of @buffer, which stay mapped. A
 * device that shares the host's memory reads them in place; another uploads them when needed. */
GST_CL_API GstMemory *gst_cl_memory_new_wrapped_range (
    GstClContext *context, GstBuffer *buffer, guint index, gint length, GError **error);

/* The picture of @frame, which has a GstVideoMeta, in the default layout of @info. The copy is made
 * when the memory is first mapped or accessed, and so never if nobody looks. */
GST_CL_API GstMemory *gst_cl_memory_new_packed (
    GstClContext *context, GstBuffer *frame, const GstVideoInfo *info, GError **error);

/* That frame, while the copy has not been made; else NULL, as for any other memory. */
GST_CL_API GstBuffer *gst_cl_memory_ref_unpacked (GstMemory *memory);
