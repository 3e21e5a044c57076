/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a calibration to the lens model of one stream: its size, and the view that alpha asks for.
 */
#pragma once

#include "gstclcalibration.h"
#include "gstclmatrix.h"

#include <math.h>

#include "lens.h"

/* @alpha runs from 0, a view with no border pixels, to 1, which shows the whole source. If it is
 * negative, the view is the calibration's projection. Fails if @input has another shape than the
 * calibrated pictures. @view is the output's camera matrix. With @antialias, @alpha holds for
 * all the area of the output's pixels, and not just for their centres. */
gboolean gst_cl_camera_fit (GstClLensModel *lens, GstClMatrix *view,
    const GstClCalibration *calibration, GstClSize input, GstClSize output, gdouble alpha,
    gboolean antialias, GError **error);

typedef enum {
  GST_CL_CAMERA_MATCH_CENTERED,
  GST_CL_CAMERA_MATCH_OFF_CENTER, /* as in a picture that is cropped on one side */
  GST_CL_CAMERA_MATCH_NONE, /* it is for larger, smaller or rotated pictures */
} GstClCameraMatch;

/* What the principal point says of whether a calibration is for pictures of @size. */
GstClCameraMatch gst_cl_camera_match (const GstClCalibration *calibration, GstClSize size);
