/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video frames as kernels see them. */
#include "gstclframe.h"

#include "gstclmaskmeta.h"
#include "gstclmemory.h"
#include "gstclqueueprivate.h"

static void
refuse (GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info)
{
  gst_cl_queue_fail (queue,
      g_error_new (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
          "A buffer of %" G_GSIZE_FORMAT " bytes does not hold the %dx%d %s frame that the caps "
          "describe (%" G_GSIZE_FORMAT " bytes), or cannot be mapped",
          gst_buffer_get_size (buffer), info->width, info->height, info->finfo->name, info->size));
}

static gboolean
has_default_layout (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstVideoMeta *video = gst_buffer_get_video_meta (buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  if (gst_buffer_n_memory (buffer) != 1 || gst_buffer_get_size (buffer) < info->size ||
      (crop && (crop->x || crop->y)))
    return FALSE;
  for (guint i = 0; video && i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    if (video->offset[i] != info->offset[i] || video->stride[i] != info->stride[i])
      return FALSE;
  }
  return TRUE;
}

static GstClLayout
plane_layout (const GstVideoInfo *info, guint plane, gint *first_component)
{
  gint components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (info->finfo, (gint) plane, components);
  if (first_component)
    *first_component = components[0];
  return (GstClLayout){ (gint) info->offset[plane], info->stride[plane],
    GST_VIDEO_INFO_COMP_WIDTH (info, components[0]),
    GST_VIDEO_INFO_COMP_HEIGHT (info, components[0]) };
}

/* Whether @count bytes from @start lie inside the memories that @frame has mapped. */
static gboolean
is_mapped (const GstVideoFrame *frame, guint plane, const guint8 *start, gsize count)
{
  const GstMapInfo *map = &frame->map[frame->meta ? plane : 0];

  return start >= map->data && (gsize) (start - map->data) + count <= map->size;
}

/* Copies the picture at (@left, @top) of @source into @packed, row by row. */
static gboolean
pack_planes (
    const GstVideoFrame *source, gint left, gint top, const GstVideoInfo *info, guint8 *packed)
{
  const GstVideoFormatInfo *format = info->finfo;

  if (source->info.finfo != format || left < 0 || top < 0 ||
      left > source->info.width - info->width || top > source->info.height - info->height)
    return FALSE;

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    gint component;
    const GstClLayout to = plane_layout (info, plane, &component);
    /* In YUY2 and its like, two pixels share one group of bytes. */
    const gint group = format->n_planes == 1 ? 1 << format->w_sub[1] : 1;
    const gint pixel_size = format->pixel_stride[component];
    const gsize row_size = (gsize) GST_ROUND_UP_N (to.width, group) * pixel_size;
    const gssize stride = GST_VIDEO_FRAME_PLANE_STRIDE (source, plane);
    const guint8 *row = (const guint8 *) source->data[plane] +
        (top >> format->h_sub[component]) * stride +
        (gssize) GST_ROUND_DOWN_N (left >> format->w_sub[component], group) * pixel_size;

    for (gint y = 0; y < to.height; y++, row += stride) {
      guint8 *destination = packed + to.offset + (gsize) y * to.stride;

      if (!is_mapped (source, plane, row, row_size))
        return FALSE;
      memcpy (destination, row, row_size);
      memset (destination + row_size, 0, to.stride - row_size);
    }
  }
  return TRUE;
}

/* Padded, cropped or split frames are packed once, so that neither kernels nor downstream
 * elements ever meet another layout. On a GPU that copy also puts them in pinned memory. */
static GstMemory *
pack (GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstVideoMeta *video = gst_buffer_get_video_meta (buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  g_autoptr (GstMemory) memory = gst_cl_memory_new (queue->context, info->size, &queue->error);
  gboolean packed = FALSE;
  GstVideoFrame source;
  GstMapInfo map;

  if (!memory)
    return NULL;

  const gboolean agrees = !video ||
      (video->format == GST_VIDEO_INFO_FORMAT (info) && (gint) video->width >= info->width &&
          (gint) video->height >= info->height);

  if (agrees && gst_video_frame_map (&source, info, buffer, GST_MAP_READ)) {
    if (gst_memory_map (memory, &map, GST_MAP_WRITE)) {
      packed = pack_planes (
          &source, crop ? (gint) crop->x : 0, crop ? (gint) crop->y : 0, info, map.data);
      gst_memory_unmap (memory, &map);
    }
    gst_video_frame_unmap (&source);
  }
  if (packed)
    return g_steal_pointer (&memory);
  refuse (queue, buffer, info);
  return NULL;
}

/* Copies the metas that do not describe the old memory. */
static gboolean
copy_meta (GstBuffer *from, GstMeta **meta, gpointer to)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  if (info->transform_func && info->api != GST_VIDEO_CROP_META_API_TYPE &&
      !gst_meta_api_type_has_tag (info->api, g_quark_from_static_string (GST_META_TAG_MEMORY_STR)))
    info->transform_func (to, *meta, from, g_quark_from_static_string ("gst-copy"), &whole);
  return TRUE;
}

GstBuffer *
gst_cl_frame_import (GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info)
{
  g_autoptr (GstBuffer) input = buffer;

  if (queue->error)
    return NULL;

  GstMemory *memory;

  if (!has_default_layout (input, info))
    memory = pack (queue, input, info);
  else if (!gst_cl_memory_is_resident (gst_buffer_peek_memory (input, 0), queue->context))
    memory = gst_cl_memory_new_wrapped (queue->context, input, &queue->error);
  else if (!gst_buffer_is_writable (input))
    memory = gst_buffer_get_memory (input, 0);
  else
    return g_steal_pointer (&input);
  if (!memory)
    return NULL;

  GstBuffer *resident = gst_buffer_new ();

  gst_buffer_append_memory (resident, memory);
  gst_buffer_copy_into (resident, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_buffer_foreach_meta (input, copy_meta, resident);
  return resident;
}

static void
lay_out (GstClFrame *frame, cl_mem memory, const GstVideoInfo *info)
{
  frame->info = *info;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++)
    frame->planes[i] = (GstClPlane){ memory, plane_layout (info, i, NULL) };
}

void
gst_cl_frame_open (
    GstClFrame *frame, GstClQueue *queue, GstBuffer *resident, const GstVideoInfo *info)
{
  GstMemory *memory = queue->error ? NULL : gst_buffer_peek_memory (resident, 0);

  lay_out (frame, gst_cl_queue_open (queue, memory, GST_MAP_READ), info);
}

GstBuffer *
gst_cl_frame_create (GstClFrame *frame, GstClQueue *queue, const GstVideoInfo *info)
{
  cl_mem memory;
  GstBuffer *buffer = gst_cl_queue_new_buffer (queue, info->size, &memory);

  lay_out (frame, memory, info);
  return buffer;
}

void
gst_cl_frame_make_drawable (GstClFrame *frame, GstClQueue *queue, GstBuffer *resident)
{
  cl_mem original = frame->planes[0].memory;
  g_autoptr (GstBuffer) copy = gst_cl_frame_create (frame, queue, &frame->info);

  gst_cl_queue_copy (queue, original, frame->planes[0].memory, frame->info.size);
  gst_buffer_remove_all_memory (resident);
  gst_buffer_copy_into (resident, copy, GST_BUFFER_COPY_MEMORY, 0, -1);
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
