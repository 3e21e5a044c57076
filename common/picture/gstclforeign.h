/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Foreign frames: those that a hardware decoder has left in its own driver's memory. They become
 * resident frames without a trip through the host, and have plain caps from then on.
 *
 * No converter can work on them, so samples of 16 bits are narrowed to 8 here. */
#pragma once

#include "gstclframe.h"

gboolean gst_cl_caps_are_foreign (const GstCaps *caps);

/* The plain caps that frames of @caps have after their import. */
GstCaps *gst_cl_caps_to_plain (const GstCaps *caps);

/* Appends the foreign caps that become some of those in @caps. If there is a @context, they are
 * only those that its device can take. @upstream, if not NULL, is what the peer can make. */
GstCaps *gst_cl_caps_add_foreign (GstCaps *caps, GstClContext *context, const GstCaps *upstream);

/* One stream's way in. It starts as { 0 }. */
typedef struct {
  GstVideoInfo info; /* of the frames as they arrive */

  /*< private >*/
  gconstpointer kind;
  gpointer state;
  gboolean has_failed;
} GstClImporter;

/* As gst_cl_frame_import(), for any frame, foreign or not. @info is from the plain caps. */
GstBuffer *gst_cl_importer_take (
    GstClImporter *importer, GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info);

void gst_cl_importer_clear (GstClImporter *importer, GstClQueue *queue);
