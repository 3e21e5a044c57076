/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries a frame's metadata over to its warped picture. */
#pragma once

#include "gstcllocator.h"

/* Copies flags, times and metas. Objects, regions and points move with the picture, and are left
 * out if that takes them out of view. Other metas that depend on its geometry are dropped, the mask
 * among them. */
void gst_cl_carry_metadata (GstBuffer *from, GstBuffer *to, GstClLocator *locator);

/* Lets applications map positions in @buffer back through @mapping. */
void gst_cl_carry_origin (GstBuffer *buffer, GstClMapping *mapping);
