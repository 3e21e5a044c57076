/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video frames as kernels see them. */
#include "gstclframe.h"

#include "gstclmemoryprivate.h"

#define STRIP_ROWS 32

gint
gst_cl_plane_get_component (const GstVideoInfo *info, guint plane)
{
  gint components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (info->finfo, (gint) plane, components);
  return components[0];
}

gint
gst_cl_plane_get_row_size (const GstVideoInfo *info, guint plane)
{
  const gint component = gst_cl_plane_get_component (info, plane);
  /* In YUY2 and its like, two pixels share one group of bytes. */
  const gint group = info->finfo->n_planes == 1 ? 1 << info->finfo->w_sub[1] : 1;

  return GST_ROUND_UP_N (GST_VIDEO_INFO_COMP_WIDTH (info, component), group) *
      GST_VIDEO_INFO_COMP_PSTRIDE (info, component);
}

static GstClLayout
default_layout (const GstVideoInfo *info, guint plane)
{
  const gint component = gst_cl_plane_get_component (info, plane);

  return (GstClLayout){ (gint) info->offset[plane], info->stride[plane],
    GST_VIDEO_INFO_COMP_WIDTH (info, component), GST_VIDEO_INFO_COMP_HEIGHT (info, component) };
}

void
gst_cl_frame_lay_out (GstClFrame *frame, GstClAllocation *memory, const GstVideoInfo *info)
{
  *frame = (GstClFrame){ *info };
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    frame->planes[i] = (GstClPlane){ memory, default_layout (info, i) };
    frame->memory_sizes[i] = (gint) info->size;
  }
}

void
gst_cl_frame_open (
    GstClFrame *frame, GstClQueue *queue, GstBuffer *resident, const GstVideoInfo *info)
{
  const GstVideoMeta *video = resident ? gst_buffer_get_video_meta (resident) : NULL;
  const GstMemory *opened = NULL;

  gst_cl_frame_lay_out (frame, NULL, info);
  frame->buffer = resident;
  for (guint i = 0; resident && i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    GstClPlane *plane = &frame->planes[i];
    guint index, length;
    gsize offset;

    if (!gst_buffer_find_memory (
            resident, video ? video->offset[i] : info->offset[i], 1, &index, &length, &offset))
      return; /* the empty buffer of a queue that has failed */

    GstMemory *memory = gst_buffer_peek_memory (resident, index);

    plane->memory = i > 0 && memory == opened ? plane[-1].memory
                                              : gst_cl_queue_open (queue, memory, GST_MAP_READ);
    plane->layout.offset = (gint) offset;
    plane->layout.stride = video ? video->stride[i] : info->stride[i];
    frame->memory_sizes[i] = (gint) memory->size;
    opened = memory;
  }
}

void
gst_cl_frame_wait (const GstClFrame *frame)
{
  for (guint i = 0; i < gst_buffer_n_memory (frame->buffer); i++)
    gst_cl_memory_wait (gst_buffer_peek_memory (frame->buffer, i), GST_MAP_READ);
}

GstBuffer *
gst_cl_frame_create (GstClFrame *frame, GstClQueue *queue, const GstVideoInfo *info)
{
  GstClAllocation *memory;
  GstBuffer *buffer = gst_cl_queue_new_buffer (queue, info->size, &memory);

  gst_cl_frame_lay_out (frame, memory, info);
  return buffer;
}

static gboolean
is_packed (const GstClFrame *frame)
{
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (&frame->info); i++) {
    const GstClPlane *plane = &frame->planes[i];

    if (plane->memory != frame->planes[0].memory ||
        plane->layout.offset != (gint) frame->info.offset[i] ||
        plane->layout.stride != frame->info.stride[i])
      return FALSE;
  }
  return frame->memory_sizes[0] >= (gint) frame->info.size;
}

/* With no rows it only has the kernel ready. */
static void
copy_plane (GstClQueue *queue, const GstClPlane *from, const GstClPlane *to, gint row_size,
    gint rows, gboolean narrows)
{
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (to->layout.stride / 4, rows, 64, 4)
      : gst_cl_queue_strips (queue, rows, STRIP_ROWS);

  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "copy.cl", NULL), "copy_plane",
      gst_cl_or_idle (grid), GST_CL_PLANE (from), GST_CL_PLANE (to), GST_CL_INT (row_size),
      GST_CL_INT (narrows));
}

GstBuffer *
gst_cl_frame_copy (GstClFrame *frame, GstClQueue *queue, const GstClFrame *source)
{
  const GstVideoInfo info = source->info;

  return gst_cl_frame_copy_as (frame, queue, source, &info);
}

GstBuffer *
gst_cl_frame_copy_as (
    GstClFrame *frame, GstClQueue *queue, const GstClFrame *source, const GstVideoInfo *info)
{
  const GstClFrame from = *source;
  const gboolean narrows = from.info.finfo->format != info->finfo->format;
  GstBuffer *copy = gst_cl_frame_create (frame, queue, info);

  if (!narrows && is_packed (&from)) {
    gst_cl_queue_copy (queue, from.planes[0].memory, frame->planes[0].memory, 0, info->size);
    return copy;
  }
  /* Memory is recycled: spare rows between planes must not show what it held before. */
  if (info->height % 4 != 0)
    gst_cl_array_zero (&(GstClArray){ frame->planes[0].memory, info->size }, queue, info->size);
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++)
    copy_plane (queue, &from.planes[i], &frame->planes[i], gst_cl_plane_get_row_size (info, i),
        from.planes[i].layout.height, narrows);
  return copy;
}

void
gst_cl_frame_make_drawable (
    GstClFrame *frame, GstClQueue *queue, GstBuffer *resident, gboolean wanted)
{
  if (!wanted) {
    if (!is_packed (frame))
      copy_plane (queue, &frame->planes[0], &frame->planes[0], 0, 0, FALSE);
    return;
  }

  g_autoptr (GstBuffer) copy = gst_cl_frame_copy (frame, queue, frame);

  if (gst_buffer_n_memory (copy) > 0)
    gst_cl_frame_replace_memory (resident, gst_buffer_get_memory (copy, 0));
}

void
gst_cl_frame_replace_memory (GstBuffer *buffer, GstMemory *packed)
{
  GstVideoMeta *video = gst_buffer_get_video_meta (buffer);

  /* A pool locks its meta. Such a buffer is only taken in as it is if it has the default layout. */
  if (video && !GST_META_FLAG_IS_SET (video, GST_META_FLAG_LOCKED))
    gst_buffer_remove_meta (buffer, &video->meta);
  gst_buffer_replace_all_memory (buffer, packed);
}
