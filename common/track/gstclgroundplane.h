/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flat ground that a camera sees: a homography from pixels to metres. */
#pragma once

#include "gstclmatrix.h"

/* Fits it to @count points, each x and y in pixels and X and Y in metres. Fails, and says why, if
 * they define no plane. */
gboolean gst_cl_ground_plane_fit (
    GstClMatrix *ground, const gdouble *points, guint count, GError **error);

/* FALSE for a @pixel at or above the horizon. */
gboolean gst_cl_ground_plane_locate (
    const GstClMatrix *ground, GstClPosition pixel, GstClPosition *metres);
