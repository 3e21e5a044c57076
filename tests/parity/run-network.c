/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an ONNX graph on floats, for comparison with onnxruntime.
 *
 * usage: run-network WIDTH HEIGHT MODEL... For each model it reads MODEL.in, three planes of
 * floats, and writes the elements of every output, in order, to MODEL.out. */
#include "gstclnetfuse.h"
#include "gstclnetonnx.h"
#include "gstclnetplan.h"

#include <math.h>

static void
run (GstClQueue *queue, const GstClNetPlan *plan, const gfloat *input, GArray *output)
{
  const gsize floats = plan->arena_size / sizeof (gfloat);
  g_autofree gfloat *start = g_new (gfloat, floats);
  GstClArray arena = { 0 };

  /* Whatever is read before it is written shows. */
  for (gsize i = 0; i < floats; i++)
    start[i] = NAN;
  for (gint i = 0; i < gst_cl_dims_count (&plan->input.shape); i++)
    start[gst_cl_net_view_locate (&plan->input, i)] = input[i];
  gst_cl_array_write (&arena, queue, start, plan->arena_size);
  gst_cl_net_plan_enqueue (plan, queue, &arena, 1);

  const gfloat *end = gst_cl_queue_fetch (queue, arena.memory, 0, plan->arena_size);

  for (guint i = 0; end && i < plan->outputs->len; i++) {
    const GstClNetView *view = &g_array_index (plan->outputs, GstClNetView, i);
    const gint count = (gint) gst_cl_dims_count (&view->shape);

    for (gint j = 0; j < count; j++)
      g_array_append_vals (output, &end[gst_cl_net_view_locate (view, j)], 1);
  }
  gst_cl_array_clear (&arena);
}

static gboolean
run_file (GstClQueue *queue, const gchar *path, gint width, gint height, GError **error)
{
  g_autofree gchar *in = g_strconcat (path, ".in", NULL), *out = g_strconcat (path, ".out", NULL);
  g_autofree gchar *input = NULL;
  g_autoptr (GArray) output = g_array_new (FALSE, FALSE, sizeof (gfloat));
  g_autoptr (GstClOnnx) onnx = gst_cl_onnx_load (path, error);
  g_autoptr (GstClNet) net = onnx ? gst_cl_net_from_onnx (onnx, width, height, NULL, error) : NULL;
  GstClNetWeights weights = { 0 };
  GstClNetPlan plan = { 0 };

  if (!net || !g_file_get_contents (in, &input, NULL, error))
    return FALSE;
  gst_cl_net_fuse (net);

  const gboolean planned = gst_cl_net_weights_init (&weights, queue, net, error) &&
      gst_cl_net_plan_init (&plan, queue, net, &weights, error);

  if (planned) {
    run (queue, &plan, (const gfloat *) input, output);
    g_print ("%" G_GSIZE_FORMAT "\n", plan.arena_size);
  }
  gst_cl_net_plan_clear (&plan);
  gst_cl_net_weights_clear (&weights);
  return planned && gst_cl_queue_submit (queue, error) &&
      g_file_set_contents_full (out, output->data, (gssize) (output->len * sizeof (gfloat)),
          G_FILE_SET_CONTENTS_NONE, 0666, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (NULL, NULL);

  g_autoptr (GstClContext) context = gst_cl_context_get (g_getenv ("GST_CL_DEVICE"), &error);
  g_autoptr (GstClQueue) queue = context ? gst_cl_queue_new (context, &error) : NULL;

  for (gint i = 3; i < argc && !error; i++)
    run_file (queue, argv[i], (gint) g_ascii_strtoll (argv[1], NULL, 10),
        (gint) g_ascii_strtoll (argv[2], NULL, 10), &error);
  if (error)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
