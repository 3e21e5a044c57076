/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects and tracks as GstAnalytics metadata. Built without it, these do nothing. Not installed.
 */
#pragma once

#include "gstclobjectmeta.h"

/* Appends the detections that @objects lacks, and gives its own the tracks that others found.
 * @updated: @objects stems from the list that gst_cl_analytics_update() last had for @buffer. */
void gst_cl_analytics_import (GstBuffer *buffer, GArray *objects, gint next_id, gboolean updated);

typedef const GPtrArray *(*GstClAttributesOf) (GstBuffer *buffer, gint id);

/* Gives each of @objects its entries. Nothing of another plugin's is removed. */
void gst_cl_analytics_update (
    GstBuffer *buffer, const GArray *objects, GstClAttributesOf attributes_of);
