/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an ONNX graph on floats, for comparison with onnxruntime.
 *
 * usage: run-network float32|float16 WIDTH HEIGHT MODEL... For each model it reads MODEL.in, three
 * planes of floats, and writes the elements of every output, in order, to MODEL.out. It prints the
 * bytes that one picture takes. */
#include "gstclnetcheck.h"
#include "gstclnetfuse.h"
#include "gstclnetonnx.h"
#include "gstclnetplan.h"

static gboolean
run_file (GstClQueue *queue, const gchar *path, GstClPrecision precision, gint width, gint height,
    GError **error)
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

  const GstClNetTarget target = gst_cl_net_choose_target (queue, net, precision);
  const gboolean planned = gst_cl_net_weights_init (&weights, queue, net, target, error) &&
      gst_cl_net_plan_init (&plan, queue, net, &weights, error);

  if (planned) {
    /* On a CPU, workers share one picture, and each have their own of two. */
    gst_cl_net_plan_run (&plan, queue, (const gfloat *) input, 1 + (width + 1) % 2, output);
    g_print ("%" G_GSIZE_FORMAT "\n", plan.item_size);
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

  for (gint i = 4; i < argc && !error; i++)
    run_file (queue, argv[i],
        g_str_equal (argv[1], "float16") ? GST_CL_PRECISION_FLOAT16 : GST_CL_PRECISION_FLOAT32,
        (gint) g_ascii_strtoll (argv[2], NULL, 10), (gint) g_ascii_strtoll (argv[3], NULL, 10),
        &error);
  if (error)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
