/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves a frame's metadata to its warped picture. */
#pragma once

#include "gstclforwardmap.h"

/* Copies flags, times and metas. Objects, regions and points move with the picture, and are left
 * out if that takes them out of view. Other metas that depend on its geometry are dropped, the mask
 * among them. */
void gst_cl_warp_meta_move (GstBuffer *from, GstBuffer *to, GstClForwardMap *forward);

/* Tells the search records of a frame of @source size that @mapping has made it into @buffer.
 * @repeats: the border shows the picture again, where its objects have no boxes. */
void gst_cl_warp_meta_move_search_records (
    GstBuffer *buffer, const GstClMapping *mapping, GstClSize source, gboolean repeats);

/* Lets applications map positions in @buffer back through @mapping. */
void gst_cl_warp_meta_add_origin (GstBuffer *buffer, GstClMapping *mapping);
