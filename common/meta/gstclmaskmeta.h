/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The foreground mask of a buffer. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

#define GST_CL_MASK_META_API_TYPE (gst_cl_mask_meta_api_get_type ())
GST_CL_API GType gst_cl_mask_meta_api_get_type (void);

GST_CL_API GstBuffer *gst_cl_buffer_get_mask (GstBuffer *buffer, gboolean *learning);
GST_CL_API void gst_cl_buffer_set_mask (GstBuffer *buffer, GstBuffer *mask, gboolean learning);

G_END_DECLS
