/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which way up a stream's frames are. */
#pragma once

#include "gstclview.h"

/* It starts as { 0 }, and belongs to the streaming thread. */
typedef struct {
  GstVideoOrientationMethod tagged;
  gboolean tagged_by_stream; /* such a tag overrules a global one */
} GstClOrientation;

/* Takes every event of a sink pad. */
void gst_cl_orientation_handle_event (GstClOrientation *orientation, GstEvent *event);

/* The rotation that makes the frames at @sink upright: the tag's, less what elements upstream have
 * done without correcting it. */
GstVideoOrientationMethod gst_cl_orientation_get_rotation (
    const GstClOrientation *orientation, GstPad *sink);

/* For an element of ours that rotates the picture, from any thread. */
void gst_cl_orientation_note_rotation (gpointer element, GstVideoOrientationMethod rotation);
