/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the ONNX reader, and every step from there to a schedule. */
#include "fuzz.h"
#include "gstclclassnames.h"
#include "gstclnetfuse.h"
#include "gstclnetonnx.h"
#include "gstclnetschedule.h"

/* Kernels trust that a view lies within its storage. */
static void
check_view (const GstClNetLayout *layout, const GstClNetView *view)
{
  if (view->storage == GST_CL_NO_STORAGE)
    return;

  const gint last = (gint) gst_cl_dims_count (&view->shape) - 1;

  g_assert (view->offset >= 0 && last >= 0);
  g_assert (gst_cl_net_view_locate (view, last) < gst_cl_net_storage (layout, view->storage)->size);
}

static void
plan (const GstClNet *net, GstClNetTarget target)
{
  g_autoptr (GstClNetLayout) layout = gst_cl_net_lay_out (net, target);
  g_auto (GstClNetSchedule) schedule = { 0 };

  if (!layout)
    return;
  for (guint i = 0; i < layout->steps->len; i++) {
    const GstClStep *step = gst_cl_net_step (layout, i);

    check_view (layout, &step->result);
    check_view (layout, &step->inputs[0]);
    check_view (layout, &step->inputs[1]);
  }
  gst_cl_net_schedule_init (&schedule, layout, gst_cl_net_target_is_gpu (target) ? 0 : 3);
  g_assert (schedule.order->len == layout->steps->len);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstClOnnx) onnx = gst_cl_onnx_parse (bytes, "input", &error);

  if (!check_outcome (onnx != NULL, error))
    return 0;

  g_auto (GStrv) names =
      gst_cl_class_names_from_metadata (onnx->class_names ? onnx->class_names : "");
  g_autoptr (GstClNet) declared = gst_cl_net_from_onnx (onnx, 64, 64, NULL, NULL);
  g_autoptr (GstClNet) net =
      declared ? gst_cl_net_from_onnx (onnx, 64, size % 2 ? 64 : 32, declared, NULL) : NULL;

  if (net) {
    gst_cl_net_fuse (net);
    plan (net, (GstClNetTarget){ GST_CL_NET_KERNELS_CPU });
    plan (net, (GstClNetTarget){ GST_CL_NET_KERNELS_MATRIX_UNITS, TRUE });
  }
  return 0;
}
