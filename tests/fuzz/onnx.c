/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the ONNX reader, and every step from there to a schedule and to a decoded cell. */
#include "fuzz.h"
#include "gstclanswerhead.h"
#include "gstclboxhead.h"
#include "gstclnetfuse.h"
#include "gstclnetlocality.h"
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

/* The formulas must read only the numbers that come with a cell. */
static void
decode (const GstClBoxHead *head, const GArray *outputs)
{
  GstClReadout readout = { 0 };

  if (!gst_cl_box_head_type.locate (head, outputs, &readout, NULL))
    return;
  for (gint i = 0; i < head->layout.n_levels; i++) {
    gsize count = 0;

    for (gint j = 0; j < GST_CL_READOUT_FIELDS; j++)
      count += readout.levels[i].fields[j].count;

    g_autofree GstClCell *cell = g_malloc0 (sizeof *cell + count * sizeof (gfloat));

    g_assert (readout.levels[i].classes.count == head->n_classes);
    cell->level = i;
    gst_cl_box_head_decode (head, &readout, cell);
    for (gint j = 0; j < head->layout.n_landmarks; j++)
      gst_cl_box_head_decode_landmark (head, &readout, cell, j);
  }
}

static void
plan (const GstClNet *net, GstClNetTarget target, const GstClBoxHead *head)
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
  if (head)
    decode (head, layout->outputs);
}

/* The last number of the last cell must lie within the output. */
static void
try_answer_head (const GstClModel *model, gint choice)
{
  g_autoptr (GArray) wanted = g_array_new (FALSE, FALSE, sizeof (gint));
  GstClAnswerHead head = { 0 };
  GstClReadout readout = { 0 };

  if (!gst_cl_answer_head_type.examine (&head, model, choice, wanted, NULL))
    return;

  g_autoptr (GstClNet) net = gst_cl_net_from_onnx (model->onnx, 64, 64, wanted, NULL);

  gst_cl_answer_head_type.extend (&head, net);
  if (net->error)
    return;
  gst_cl_net_fuse (net);

  g_autoptr (GstClNetLayout) layout =
      gst_cl_net_lay_out (net, (GstClNetTarget){ GST_CL_NET_KERNELS_CPU });

  if (!layout || !gst_cl_answer_head_type.locate (&head, layout->outputs, &readout, NULL))
    return;

  const GstClReadoutLevel *level = readout.levels;
  const GstClCellField *field = level->classes.count ? &level->classes : level->fields;

  g_assert (
      field->offset + (level->cells - 1) * field->cell_stride + (field->count - 1) * field->stride <
      gst_cl_net_storage (layout, g_array_index (layout->outputs, GstClNetView, 0).storage)->size);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstClOnnx) onnx = gst_cl_onnx_parse (bytes, "input", &error);

  if (!check_outcome (onnx != NULL, error))
    return 0;

  GstClModel model = { .onnx = onnx, .size = { 64, 64 } };
  g_autoptr (GArray) wanted = g_array_new (FALSE, FALSE, sizeof (gint));
  GstClBoxHead head = { 0 };
  const gboolean has_head = gst_cl_box_head_type.examine (&head, &model,
      size % 4 ? GST_CL_FAMILY_AUTO : (gint) (size / 4 % GST_CL_N_FAMILIES), wanted, NULL);
  const GArray *outputs = has_head ? wanted : NULL;
  g_autoptr (GstClNet) declared = gst_cl_net_from_onnx (onnx, 64, 64, outputs, NULL);
  g_autoptr (GstClNet) lower =
      declared ? gst_cl_net_from_onnx_resized (onnx, 64, 32, outputs, declared, NULL) : NULL;
  GstClNet *net = lower && gst_cl_net_is_local (declared, lower) ? lower : declared;

  if (net) {
    gst_cl_net_fuse (net);
    plan (net, (GstClNetTarget){ GST_CL_NET_KERNELS_CPU }, has_head ? &head : NULL);
    plan (net, (GstClNetTarget){ GST_CL_NET_KERNELS_CPU, .bfloat16 = GST_CL_BFLOAT16_EMULATED },
        has_head ? &head : NULL);
    plan (net, (GstClNetTarget){ GST_CL_NET_KERNELS_MATRIX_UNITS, TRUE }, has_head ? &head : NULL);
  }
  gst_cl_box_head_type.clear (&head);
  if (!has_head)
    try_answer_head (&model, (gint) (size % 8));
  return 0;
}
