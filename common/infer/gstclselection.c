/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table is the last Concat before a TopK or a suppression through which all of the first output
 * comes. */
#include "gstclselection.h"

#include <string.h>

#define MAX_TRIES 32

/* Whether the first output depends on the pixels in any other way than through @cut. */
static gboolean
is_bypassed (const GstClOnnx *onnx, gint cut)
{
  g_autofree gboolean *varies = g_new0 (gboolean, onnx->values->len);

  varies[0] = TRUE;
  for (guint i = 0; i < onnx->nodes->len; i++) {
    gst_cl_onnx_follow_pixels (&g_array_index (onnx->nodes, GstClOnnxNode, i), varies);
    varies[cut] = FALSE;
  }
  return varies[g_array_index (onnx->outputs, gint, 0)];
}

GstClSelection
gst_cl_selection_find (const GstClOnnx *onnx)
{
  const GstClOnnxNode *nodes = (const GstClOnnxNode *) onnx->nodes->data;
  GstClSelection selection = { GST_CL_NO_VALUE };
  guint first = 0;

  for (guint i = onnx->nodes->len; onnx->outputs->len > 0 && i-- > 0;) {
    const gboolean suppresses =
        g_str_equal (nodes[i].type, "NonMaxSuppression") || strstr (nodes[i].type, "NMS");

    selection.suppresses |= suppresses;
    if (suppresses || g_str_equal (nodes[i].type, "TopK"))
      first = i;
  }
  for (guint tries = 0; first-- > 0 && tries < MAX_TRIES;) {
    if (!g_str_equal (nodes[first].type, "Concat") || nodes[first].outputs->len != 1)
      continue;
    tries++;
    if (!is_bypassed (onnx, g_array_index (nodes[first].outputs, gint, 0))) {
      selection.table = g_array_index (nodes[first].outputs, gint, 0);
      break;
    }
  }
  return selection;
}
