/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video frames as kernels see them.
 *
 * A resident frame is a buffer of one resident memory in GStreamer's default layout for its format
 * and size. Its planes and rows therefore start on multiples of four bytes, and nothing more is
 * promised: no byte outside the frame may be touched, not even by a wide load. */
#pragma once

#include "gstclqueue.h"
#include "layout.h"

#include <gst/video/video.h>

typedef struct {
  cl_mem memory;
  GstClLayout layout;
} GstClPlane;

/* Two kernel arguments: `global uchar *pixels, GstClLayout layout`. */
#define GST_CL_PLANE(plane) GST_CL_VALUE ((plane)->memory), GST_CL_VALUE ((plane)->layout)

/* Valid until the queue is next submitted. If the queue has failed, the planes have no memory. */
typedef struct {
  GstVideoInfo info;
  GstClPlane planes[GST_VIDEO_MAX_PLANES];
} GstClFrame;

/* Takes any buffer of video that @info describes, and returns it as a resident frame that is
 * writable as far as its metadata go. NULL if the queue has failed. */
GstBuffer *gst_cl_frame_import (GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info);

void gst_cl_frame_open (
    GstClFrame *frame, GstClQueue *queue, GstBuffer *resident, const GstVideoInfo *info);

/* A new resident frame, open for writing. Never NULL, but empty if the queue has failed. */
GstBuffer *gst_cl_frame_create (GstClFrame *frame, GstClQueue *queue, const GstVideoInfo *info);

/* Gives @resident, open as @frame, a copy of its pixels to draw into, and opens that instead.
 * The original may be another branch's frame or a decoder's reference, and is left alone. */
void gst_cl_frame_make_drawable (GstClFrame *frame, GstClQueue *queue, GstBuffer *resident);

/* Opens the buffer's foreground mask, which covers the whole frame at a size of its own.
 * FALSE if it has none. @learning may be NULL. */
gboolean gst_cl_frame_open_mask (
    GstClPlane *mask, GstClQueue *queue, GstBuffer *buffer, gboolean *learning);
