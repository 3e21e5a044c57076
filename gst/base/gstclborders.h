/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Before GStreamer 1.28, a scaler that adds borders moves metas as if it had stretched the picture.
 */
#pragma once

#include <gst/gst.h>

/* Takes a @frame that has come to @sink, and returns it with its metas on the picture. If it cannot
 * be known whether there are borders, this warns, unless it has @warned. */
GstBuffer *gst_cl_borders_correct (GstPad *sink, GstBuffer *frame, gboolean *warned);
