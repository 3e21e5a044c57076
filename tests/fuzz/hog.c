/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the HOG model reader, with a fallback geometry that short inputs can fit. */
#include "fuzz.h"
#include "gstclhogmodel.h"

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  static const GstClHogGeometry tiny = { 8, 8, 8, 8, 8, 8, 8, 8, .bins = 3, .clip = 1,
    .levels = 1 };
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstClHogModel) model = gst_cl_hog_model_parse (bytes, "input", &tiny, &error);

  if (!check_outcome (model != NULL, error))
    return 0;
  g_assert (gst_cl_hog_geometry_validate (&model->geometry, NULL));
  g_assert (model->n_weights == gst_cl_hog_geometry_get_length (&model->geometry));
  g_assert (isfinite (model->bias));
  for (guint i = 0; i < model->n_weights; i++)
    g_assert (isfinite (model->weights[i]));
  return 0;
}
