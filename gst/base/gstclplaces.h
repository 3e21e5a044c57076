/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings that are places in the picture. Their pixels are those of the first frame after they
 * were set, and they stay on the same part of the scene when the resolution changes. */
#pragma once

#include "gstclframe.h"
#include "gstclsettings.h"

static inline GstClFrameShape
gst_cl_shape_of (const GstVideoInfo *info)
{
  return (GstClFrameShape){ gst_cl_size_of (info), gst_cl_pixel_aspect_of (info) };
}

/* The size of the frame that the setting of @field is for, given the current frame. Fails if that
 * has another shape: the scene may then have been cropped or stretched. */
gboolean gst_cl_places_get_size (gpointer element, gconstpointer field, GstClFrameShape current,
    GstClSize *size, GError **error);

typedef enum {
  GST_CL_PLACES_RECTANGLES, /* x, y, width and height; whole numbers are edges of pixels */
  GST_CL_PLACES_POINTS, /* x and y; whole numbers are centres of pixels */
} GstClPlacesKind;

/* A copy of the numbers of @field, for the current frame. Free it with g_free(). */
gboolean gst_cl_places_scale (gpointer element, const GstClNumbers *field, GstClPlacesKind kind,
    GstClFrameShape current, gdouble **scaled, GError **error);
