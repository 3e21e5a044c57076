/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pool that is offered upstream, so that frames are written straight into pinned memory. */
#pragma once

#include "gstclcontext.h"

#include <gst/video/video.h>

G_DECLARE_FINAL_TYPE (GstClPool, gst_cl_pool, GST_CL, POOL, GstVideoBufferPool)

/* Answers an allocation query. */
gboolean gst_cl_pool_propose (GstClContext *context, GstQuery *query);
