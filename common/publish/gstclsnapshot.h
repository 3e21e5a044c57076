/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame with the boxes of its tracked objects, as a JPEG. cloverlay draws them. */
#pragma once

#include <gst/gst.h>

/* For one thread at a time. */
typedef struct GstClSnapshotEncoder GstClSnapshotEncoder;

/* A frame with a longer side than @max_side is shrunk. @zones also draws lines and zones. */
GstClSnapshotEncoder *gst_cl_snapshot_encoder_new (gint max_side, gboolean zones);
void gst_cl_snapshot_encoder_free (GstClSnapshotEncoder *encoder);

GBytes *gst_cl_snapshot_encode (GstClSnapshotEncoder *encoder, GstSample *frame, GError **error);
