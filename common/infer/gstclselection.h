/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where an end-to-end detector starts to pick its objects. The search does that itself, so the
 * graph is cut there. */
#pragma once

#include "gstclonnx.h"

typedef struct {
  gint table; /* the file's value with all cells; GST_CL_NO_VALUE if there is no such cut */
  gboolean suppresses; /* else it only takes the best cells */
} GstClSelection;

GstClSelection gst_cl_selection_find (const GstClOnnx *onnx);
