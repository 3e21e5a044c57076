/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects as GstVideoRegionOfInterestMeta, which other plugins read and write. Not installed.
 *
 * videoconvert drops the parameters of a region of interest, so a mirror cannot carry a mark.
 * It is known by its label and box: a sighting. */
#pragma once

#include "gstclobjectmeta.h"

/* A set of the objects, by sighting. It points into the array, which may be NULL. */
GHashTable *gst_cl_mirror_index (const GArray *objects);

/* An id above all of those in @objects. */
gint gst_cl_mirror_next_id (const GArray *objects);

/* Appends to @objects the regions on @buffer that are sighted neither in it nor in @mirrors. */
void gst_cl_mirror_import (GstBuffer *buffer, GArray *objects, const GArray *mirrors);

/* Removes the regions that are not in @objects, and adds those that are missing. */
void gst_cl_mirror_update (GstBuffer *buffer, const GArray *objects);
