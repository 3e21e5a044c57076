/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers of any layout become resident frames, and those become what downstream understands.
 * Neither step copies pixels on the host. */
#pragma once

#include "gstclframe.h"

/* Where the visible picture lies, in bytes from the start of its buffer. */
typedef struct {
  gsize offset[GST_VIDEO_MAX_PLANES];
  gint stride[GST_VIDEO_MAX_PLANES];
} GstClPlacement;

/* FALSE unless all of the picture lies inside the buffer. */
gboolean gst_cl_frame_find_picture (
    GstClPlacement *place, GstBuffer *buffer, const GstVideoInfo *info);

/* Takes any buffer of video that @info describes, and returns it as a resident frame that is
 * writable as far as its metadata go. NULL if the queue has failed. */
GstBuffer *gst_cl_frame_import (GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info);

/* Whether a resident frame needs its GstVideoMeta to be understood. */
gboolean gst_cl_frame_needs_meta (GstBuffer *resident, const GstVideoInfo *info);

/* Makes such a frame fit for an element that does or does not understand that meta. It stays
 * resident; if it must be packed, that is done when someone first looks at it. */
void gst_cl_frame_export (
    GstClQueue *queue, GstBuffer *resident, const GstVideoInfo *info, gboolean meta_understood);

/* Opens the buffer's foreground mask, which covers the whole frame at a size of its own.
 * FALSE if it has none. @learning may be NULL. */
gboolean gst_cl_frame_open_mask (
    GstClPlane *mask, GstClQueue *queue, GstBuffer *buffer, gboolean *learning);
