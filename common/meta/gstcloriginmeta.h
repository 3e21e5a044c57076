/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way back from a warped frame to the frame that it was made from. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

#define GST_CL_ORIGIN_META_API_TYPE (gst_cl_origin_meta_api_get_type ())
GST_CL_API GType gst_cl_origin_meta_api_get_type (void);

GST_CL_API gboolean gst_cl_buffer_map_to_source (GstBuffer *buffer, gdouble *x, gdouble *y);

#ifdef GST_CL_PRIVATE_API
/**
 * GstClOriginFunc:
 * @data: the contents of the #GBytes that came with the function
 * @x: (inout): a position in an element's output, and then in its input
 * @y: (inout): likewise
 *
 * One step of the way back. It may be called from any thread, and after its element is gone.
 *
 * Returns: %FALSE if the position has no source
 */
typedef gboolean (*GstClOriginFunc) (gconstpointer data, gdouble *x, gdouble *y);

GST_CL_API void gst_cl_buffer_add_origin (GstBuffer *buffer, GstClOriginFunc func, GBytes *data);
#endif

G_END_DECLS
