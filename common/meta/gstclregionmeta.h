/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects as GstVideoRegionOfInterestMeta, which other plugins read and write. Not installed.
 *
 * The region of a listed object is our own implementation of that API. It moves by the same rules
 * as its object, so the two never part, and is never taken for another plugin's. */
#pragma once

#include "gstclmetachange.h"
#include "gstclobjectmeta.h"

/* That of an object that has none. */
#define GST_CL_PLAIN_LABEL "object"

/* The type of an object in GStreamer's standard forms. */
static inline GQuark
gst_cl_object_get_quark (const GstClObject *object)
{
  const GQuark quark = g_quark_try_string (object->label);

  return quark ? quark : g_quark_from_static_string (GST_CL_PLAIN_LABEL);
}

/* A set of the objects, by label and box. It points into the array. */
GHashTable *gst_cl_regions_index (const GArray *objects);

/* Appends to @objects, whose ids are below @next_id, the regions that other plugins attached. */
void gst_cl_regions_import (GstBuffer *buffer, GArray *objects, gint next_id);

/* Leaves a region for each of @objects, and no other. */
void gst_cl_regions_update (GstBuffer *buffer, const GArray *objects);

/* Gives @to what is left of any region after @change. */
void gst_cl_regions_copy (
    GstBuffer *to, const GstVideoRegionOfInterestMeta *region, const GstClMetaChange *change);
