/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interlaced frames, whose even and odd rows show two different moments. */
#pragma once

#include "gstclframe.h"

/* In a stream of mixed mode, only the frames that are flagged so are interlaced. */
static inline gboolean
gst_cl_buffer_is_interlaced (GstBuffer *buffer, const GstVideoInfo *info)
{
  return info->interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED
      ? GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
      : GST_VIDEO_INFO_IS_INTERLACED (info);
}

/* A picture of the size of @gray that shows only the moment of its top field, in @storage. */
GstClPlane gst_cl_top_field (GstClQueue *queue, const GstClPlane *gray, GstClArray *storage);
