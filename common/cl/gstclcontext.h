/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL device and context, shared by elements and applications. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

/**
 * GST_CL_CONTEXT_TYPE:
 *
 * The type of the #GstContext that carries a #GstClContext, in its field `context`.
 */
#define GST_CL_CONTEXT_TYPE "gst.cl.context"

/**
 * GstClContext:
 *
 * One OpenCL device with its `cl_context`. Every function may be called from any thread.
 */
#define GST_TYPE_CL_CONTEXT (gst_cl_context_get_type ())
GST_CL_API
G_DECLARE_FINAL_TYPE (GstClContext, gst_cl_context, GST_CL, CONTEXT, GstObject)

GST_CL_API GstClContext *gst_cl_context_get (const gchar *device, GError **error);
GST_CL_API GstClContext *gst_cl_context_new_wrapped (
    cl_context handle, cl_device_id device, GError **error);

GST_CL_API GstContext *gst_cl_context_share (GstClContext *context);

GST_CL_API cl_context gst_cl_context_get_handle (GstClContext *context);
GST_CL_API cl_device_id gst_cl_context_get_device_id (GstClContext *context);

#ifdef GST_CL_PRIVATE_API
GST_CL_API gboolean gst_cl_context_matches (GstClContext *context, const gchar *device);
GST_CL_API GstStructure *gst_cl_context_get_stats (GstClContext *context);
#endif

G_END_DECLS
