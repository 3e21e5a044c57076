/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which way up a stream's frames are. */
#pragma once

#include "gstclview.h"

#include <gst/base/gstbasetransform.h>

/* A later one overrules an earlier one. */
typedef enum {
  GST_CL_ORIENTATION_UNKNOWN,
  GST_CL_ORIENTATION_FROM_FILE,
  GST_CL_ORIENTATION_FROM_GLOBAL_TAG,
  GST_CL_ORIENTATION_FROM_STREAM_TAG,
} GstClOrientationSource;

/* It starts as { 0 }, and belongs to the streaming thread. */
typedef struct {
  GstVideoOrientationMethod stated;
  GstClOrientationSource source;

  /* What stands for @stated after the warps upstream, and after this element's own. */
  GstVideoOrientationMethod received, sent;
  gboolean has_received, has_sent;
} GstClOrientation;

/* Takes every event of a sink pad. */
void gst_cl_orientation_handle_event (GstClOrientation *orientation, GstEvent *event);

/* The rotation that makes the frames at @sink upright: the stated one, less what elements upstream
 * have done without correcting the tag. */
GstVideoOrientationMethod gst_cl_orientation_get_rotation (
    GstClOrientation *orientation, GstPad *sink);

/* For an @element that moves the picture, before each frame leaves it with this @rotation. */
void gst_cl_orientation_send_rotation (
    GstClOrientation *orientation, GstBaseTransform *element, GstVideoOrientationMethod rotation);
