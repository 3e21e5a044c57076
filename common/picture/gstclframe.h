/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video frames as kernels see them: planes, each with its own memory, offset and stride.
 *
 * A resident frame is a buffer of resident memories. Its GstVideoMeta, if it has one, gives just
 * the visible picture; else it has the default layout. Each plane lies in one memory, its rows
 * start on multiples of four bytes, and planes of one size have one stride. A kernel may read a row
 * up to the end of its last word, and no further. */
#pragma once

#include "gstclmatrix.h"
#include "gstclqueue.h"
#include "layout.h"

#include <gst/video/video.h>

/* Offsets into a frame fit 32 bits, and positions in 1/32 pixel fit a float's 24. */
#define GST_CL_MAX_SIDE 16384

typedef struct {
  GstClAllocation *memory;
  GstClLayout layout;
} GstClPlane;

/* Two kernel arguments: `global uchar *pixels, GstClLayout layout`. */
#define GST_CL_PLANE(plane) GST_CL_VALUE ((plane)->memory), GST_CL_VALUE ((plane)->layout)

/* Valid until the queue is next submitted. If the queue has failed, the planes have no memory. */
typedef struct {
  GstVideoInfo info; /* as the caps have it; the planes may lie otherwise */
  GstClPlane planes[GST_VIDEO_MAX_PLANES];
  gint memory_sizes[GST_VIDEO_MAX_PLANES]; /* bytes, for a kernel that loads past a row */
  GstBuffer *buffer; /* that gst_cl_frame_open() was given; not a reference */
} GstClFrame;

static inline GstClSize
gst_cl_size_of (const GstVideoInfo *info)
{
  return (GstClSize){ info->width, info->height };
}

/* A pixel's width over its height. */
static inline gdouble
gst_cl_pixel_aspect_of (const GstVideoInfo *info)
{
  return info->par_n > 0 && info->par_d > 0 ? (gdouble) info->par_n / info->par_d : 1;
}

/* The first component in a plane. */
gint gst_cl_plane_get_component (const GstVideoInfo *info, guint plane);

/* The bytes that the pixels of one of its rows take. */
gint gst_cl_plane_get_row_size (const GstVideoInfo *info, guint plane);

/* A frame that lies in @memory in the default layout. */
void gst_cl_frame_lay_out (GstClFrame *frame, GstClAllocation *memory, const GstVideoInfo *info);

void gst_cl_frame_open (
    GstClFrame *frame, GstClQueue *queue, GstBuffer *resident, const GstVideoInfo *info);

/* Waits for the commands of other queues that write an opened frame. */
void gst_cl_frame_wait (const GstClFrame *frame);

/* A new resident frame of one memory in the default layout, open for writing. Never NULL, but empty
 * if the queue has failed. */
GstBuffer *gst_cl_frame_create (GstClFrame *frame, GstClQueue *queue, const GstVideoInfo *info);

/* Such a frame with the picture of @source, whose planes may start and step by any count of bytes.
 */
GstBuffer *gst_cl_frame_copy (GstClFrame *frame, GstClQueue *queue, const GstClFrame *source);

/* The same in the format of @info. That is the source's, or the one with 8 bits for its 16. */
GstBuffer *gst_cl_frame_copy_as (
    GstClFrame *frame, GstClQueue *queue, const GstClFrame *source, const GstVideoInfo *info);

/* If @wanted, gives @resident, open as @frame, such a copy to draw into, and opens that instead.
 * The original may be another branch's frame or a decoder's reference, and is left alone. */
void gst_cl_frame_make_drawable (
    GstClFrame *frame, GstClQueue *queue, GstBuffer *resident, gboolean wanted);

/* Replaces a writable buffer's pixels, and what describes their layout, by @packed, which it takes.
 */
void gst_cl_frame_replace_memory (GstBuffer *buffer, GstMemory *packed);
