/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A part of a frame as a JPEG file. */
#pragma once

#include <gst/video/video.h>

/* For the frames of footage.h. @view lies in the frame and starts on even pixels. The picture has
 * square pixels, and is shrunk to at most @longest of them on a side. */
GBytes *thumbnail_encode (GstBuffer *frame, const GstVideoInfo *info, GstVideoRectangle view,
    gint longest, GError **error);
