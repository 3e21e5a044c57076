/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera of a calibration file, in OpenCV's terms whichever program wrote it. */
#pragma once

#include "gstclintrinsics.h"

/* @camera counts from 0. @lens settles what the file leaves open, and is refused where the file
 * says otherwise. Errors are GST_RESOURCE_ERROR, and leave @calibration untouched. */
gboolean gst_cl_calibration_load (
    GstClCalibration *calibration, const gchar *path, guint camera, GstClLens lens, GError **error);

/* @name stands for the file in messages. */
gboolean gst_cl_calibration_parse (GstClCalibration *calibration, GBytes *bytes, const gchar *name,
    guint camera, GstClLens lens, GError **error);
