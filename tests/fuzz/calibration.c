/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the calibration reader. The input's length picks the camera and the lens. */
#include "fuzz.h"
#include "gstclcalibration.h"

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  GstClCalibration result;
  gboolean read = gst_cl_calibration_parse (&result, bytes, "input", size % 2, size % 3, &error);

  if (!check_outcome (read, error))
    return 0;
  g_assert (result.lens != GST_CL_LENS_AUTO && (result.width > 0) == (result.height > 0));
  g_assert (result.camera_matrix[0] > 0 && result.camera_matrix[4] > 0);
  g_assert (result.projection[0] > 0 && result.projection[4] > 0);
  for (guint i = 0; i < 9; i++)
    g_assert (isfinite (result.camera_matrix[i] + result.rectification[i] + result.projection[i]));
  for (guint i = 0; i < GST_CL_CALIBRATION_COEFFICIENTS; i++)
    g_assert (isfinite (result.coefficients[i]));
  return 0;
}
