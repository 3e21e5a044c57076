/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds rectangles to a foreground mask, which itself stays as it is. */
#pragma once

#include "gstclareas.h"
#include "gstclframe.h"

/* It starts as { 0 }. */
typedef struct {
  GstClAreas areas;
  GstClArray copy;
} GstClMaskAreas;

/* If there are any @boxes, replaces @mask with a copy in which they are foreground. They are
 * GstClBoxes, in shares of its width and height. */
void gst_cl_mask_areas_add (
    GstClMaskAreas *self, GstClQueue *queue, GstClPlane *mask, const GArray *boxes);

void gst_cl_mask_areas_clear (GstClMaskAreas *self);
