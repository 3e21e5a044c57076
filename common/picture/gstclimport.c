/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers of any layout become resident frames, and those become what downstream understands. */
#include "gstclimport.h"

#include "gstclcropmeta.h"
#include "gstclmaskmeta.h"
#include "gstclmemoryprivate.h"
#include "gstclqueueprivate.h"

static gint
count_rows (const GstVideoInfo *info, guint plane)
{
  return GST_VIDEO_INFO_COMP_HEIGHT (info, gst_cl_plane_get_component (info, plane));
}

static gint64
bytes_before (const GstVideoInfo *info, guint plane, gint stride, gint64 left, gint64 top)
{
  const GstVideoFormatInfo *format = info->finfo;
  const gint component = gst_cl_plane_get_component (info, plane);
  const gint64 group = format->n_planes == 1 ? 1 << format->w_sub[1] : 1;

  return (top >> format->h_sub[component]) * stride +
      GST_ROUND_DOWN_N (left >> format->w_sub[component], group) * format->pixel_stride[component];
}

/* FALSE unless all of the picture lies inside the buffer. */
static gboolean
find_picture (GstClPlacement *place, GstBuffer *pixels, const GstVideoCropMeta *crop,
    const GstVideoInfo *info)
{
  const GstVideoMeta *video = gst_buffer_get_video_meta (pixels);
  const gint64 left = crop ? crop->x : 0, top = crop ? crop->y : 0;
  const gsize size = gst_buffer_get_size (pixels);

  if (size > G_MAXINT ||
      (video ? video->format != GST_VIDEO_INFO_FORMAT (info) || left + info->width > video->width ||
                  top + info->height > video->height
             : size < info->size || left > 0 || top > 0))
    return FALSE;

  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    const gsize offset = video ? video->offset[i] : info->offset[i];
    const gint stride = video ? video->stride[i] : info->stride[i];

    if (offset > size || MAX (left, top) > G_MAXINT)
      return FALSE;

    const gint64 first = (gint64) offset + bytes_before (info, i, stride, left, top);
    const gint64 last = first + (gint64) stride * (count_rows (info, i) - 1);

    if (MIN (first, last) < 0 ||
        MAX (first, last) + gst_cl_plane_get_row_size (info, i) > (gint64) size)
      return FALSE;
    place->offset[i] = first;
    place->stride[i] = stride;
  }
  return TRUE;
}

gboolean
gst_cl_frame_find_picture (GstClPlacement *place, GstBuffer *buffer, const GstVideoInfo *info)
{
  return find_picture (place, buffer, gst_buffer_get_video_crop_meta (buffer), info);
}

/* Whether a plane, with @tail bytes in its last row, lies in one memory, at @inside bytes. */
static gboolean
lies_in_one_memory (
    GstBuffer *buffer, gsize offset, gint stride, gint rows, gsize tail, gsize *inside)
{
  const gsize span = (gsize) ABS ((gint64) stride) * (rows - 1);
  const gsize first = stride < 0 ? offset - span : offset;
  guint index, length;

  return first + span + tail <= gst_buffer_get_size (buffer) &&
      gst_buffer_find_memory (buffer, first, span + tail, &index, &length, inside) && length == 1;
}

/* What gstclframe.h promises to kernels. */
static gboolean
suits_kernels (GstBuffer *buffer, const GstClPlacement *place, const GstVideoInfo *info)
{
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    const gint stride = place->stride[i];
    const gboolean like_last = i == 2 || (i == 1 && info->finfo->w_sub[1] == 0);
    gsize inside;

    if (stride <= 0 || stride % 4 != 0 || (like_last && stride != place->stride[i - 1]) ||
        !lies_in_one_memory (buffer, place->offset[i], stride, count_rows (info, i),
            GST_ROUND_UP_4 (gst_cl_plane_get_row_size (info, i)), &inside) ||
        inside % 4 != 0)
      return FALSE;
  }
  return TRUE;
}

static gboolean
is_default (GstBuffer *buffer, const gsize *offset, const gint *stride, const GstVideoInfo *info)
{
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    if (offset[i] != info->offset[i] || stride[i] != info->stride[i])
      return FALSE;
  }
  return gst_buffer_n_memory (buffer) == 1 && gst_buffer_get_size (buffer) >= info->size;
}

/* The same bytes, memory for memory. */
static GstBuffer *
make_resident (GstClQueue *queue, GstBuffer *pixels)
{
  GstBuffer *resident = gst_buffer_new ();

  for (guint i = 0; i < gst_buffer_n_memory (pixels) && !queue->error; i++) {
    GstMemory *memory = gst_buffer_peek_memory (pixels, i);

    if (memory->size == 0)
      continue;
    memory = gst_cl_memory_is_resident (memory, queue->context)
        ? gst_memory_ref (memory)
        : gst_cl_memory_new_wrapped_range (queue->context, pixels, i, 1, &queue->error);
    if (memory)
      gst_buffer_append_memory (resident, memory);
  }
  return resident;
}

/* One memory on the device with the bytes of all of a resident buffer's. */
static GstClAllocation *
join_memories (GstClQueue *queue, GstBuffer *resident)
{
  GstClAllocation *joined;
  gsize at = 0;

  if (gst_buffer_n_memory (resident) == 1)
    return gst_cl_queue_open (queue, gst_buffer_peek_memory (resident, 0), GST_MAP_READ);

  gst_buffer_unref (gst_cl_queue_new_buffer (queue, gst_buffer_get_size (resident), &joined));
  for (guint i = 0; i < gst_buffer_n_memory (resident); i++) {
    GstMemory *memory = gst_buffer_peek_memory (resident, i);

    gst_cl_queue_copy (
        queue, gst_cl_queue_open (queue, memory, GST_MAP_READ), joined, at, memory->size);
    at += memory->size;
  }
  return joined;
}

/* For the rare layouts that kernels cannot take as they are. The copy is made on the device. */
static GstBuffer *
repack (
    GstClQueue *queue, GstBuffer *resident, const GstClPlacement *place, const GstVideoInfo *info)
{
  GstClAllocation *joined = join_memories (queue, resident);
  GstClFrame from = { *info }, to;

  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++)
    from.planes[i] = (GstClPlane){ joined,
      { (gint) place->offset[i], place->stride[i], 0, count_rows (info, i) } };
  return gst_cl_frame_copy (&to, queue, &from);
}

static void
describe_layout (
    GstBuffer *buffer, GstClPlacement *place, const GstVideoInfo *info, GstVideoFrameFlags flags)
{
  gst_buffer_add_video_meta_full (buffer, flags, GST_VIDEO_INFO_FORMAT (info), info->width,
      info->height, GST_VIDEO_INFO_N_PLANES (info), place->offset, place->stride);
}

static gboolean
is_ready (
    GstClQueue *queue, GstBuffer *buffer, const GstClPlacement *place, const GstVideoInfo *info)
{
  return gst_buffer_is_writable (buffer) && !gst_buffer_get_video_crop_meta (buffer) &&

      is_default (buffer, place->offset, place->stride, info) &&
      gst_cl_memory_is_resident (gst_buffer_peek_memory (buffer, 0), queue->context);
}

GstBuffer *
gst_cl_frame_import (GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info)
{
  g_autoptr (GstBuffer) input = buffer;
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (input);
  const GstVideoMeta *video = gst_buffer_get_video_meta (input);
  g_autoptr (GstBuffer) unpacked = gst_buffer_n_memory (input) == 1 && !video
      ? gst_cl_memory_ref_unpacked (gst_buffer_peek_memory (input, 0))
      : NULL;
  GstBuffer *pixels = unpacked ? unpacked : input;
  GstClPlacement place = { 0 };

  if (!find_picture (&place, pixels, crop, info))
    gst_cl_queue_fail (queue,
        g_error_new (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
            "A buffer of %" G_GSIZE_FORMAT " bytes does not hold the %dx%d %s frame that the caps "
            "describe (%" G_GSIZE_FORMAT " bytes), or has 2 GiB or more",
            gst_buffer_get_size (input), info->width, info->height, info->finfo->name, info->size));
  if (queue->error)
    return NULL;
  if (!unpacked && is_ready (queue, input, &place, info))
    return g_steal_pointer (&input);

  g_autoptr (GstBuffer) resident = make_resident (queue, pixels);
  const gboolean plain = is_default (resident, place.offset, place.stride, info);

  if (queue->error)
    return NULL;
  if (!plain && info->finfo->format != GST_VIDEO_FORMAT_UNKNOWN &&
      suits_kernels (resident, &place, info)) {
    describe_layout (resident, &place, info, video ? video->flags : GST_VIDEO_FRAME_FLAG_NONE);
  } else if (!plain) {
    g_autoptr (GstBuffer) odd = resident;

    resident = repack (queue, odd, &place, info);
  }
  gst_cl_buffer_copy_visible_metadata (resident, input);
  return queue->error ? NULL : g_steal_pointer (&resident);
}

gboolean
gst_cl_frame_needs_meta (GstBuffer *resident, const GstVideoInfo *info)
{
  const GstVideoMeta *video = gst_buffer_get_video_meta (resident);

  return video && !is_default (resident, video->offset, video->stride, info);
}

/* Elements may take a plane for whole strides, which the last row of a cropped one is not. */
static gboolean
has_whole_rows (GstBuffer *resident, const GstVideoMeta *video, const GstVideoInfo *info)
{
  gsize inside;

  for (guint i = 0; i < video->n_planes; i++) {
    if (!lies_in_one_memory (resident, video->offset[i], video->stride[i], count_rows (info, i),
            video->stride[i], &inside))
      return FALSE;
  }
  return TRUE;
}

void
gst_cl_frame_export (
    GstClQueue *queue, GstBuffer *resident, const GstVideoInfo *info, gboolean meta_understood)
{
  if (queue->error ||
      (meta_understood && has_whole_rows (resident, gst_buffer_get_video_meta (resident), info)))
    return;

  g_autoptr (GstBuffer) unpacked = gst_buffer_new ();
  GstVideoMeta *video = gst_buffer_get_video_meta (resident);

  gst_buffer_copy_into (unpacked, resident, GST_BUFFER_COPY_MEMORY, 0, -1);
  gst_buffer_add_video_meta_full (unpacked, video->flags, video->format, video->width,
      video->height, video->n_planes, video->offset, video->stride);

  GstMemory *packed = gst_cl_memory_new_packed (queue->context, unpacked, info, &queue->error);

  if (packed)
    gst_cl_frame_replace_memory (resident, packed);
}

gboolean
gst_cl_frame_open_mask (GstClPlane *mask, GstClQueue *queue, GstBuffer *buffer, gboolean *learning)
{
  GstBuffer *attached = gst_cl_buffer_get_mask (buffer, learning);

  if (!attached)
    return FALSE;

  const GstVideoMeta *video = gst_buffer_get_video_meta (attached);
  GstVideoInfo info;
  GstClFrame frame;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, video->width, video->height);

  g_autoptr (GstBuffer) resident = gst_cl_frame_import (queue, gst_buffer_ref (attached), &info);

  gst_cl_frame_open (&frame, queue, resident, &info);
  *mask = frame.planes[0];
  return TRUE;
}
