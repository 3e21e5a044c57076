/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the nodes that are needed, checks them all against the table, and lowers each in turn. */
#include "gstclnetonnx.h"

#include "gstclinput.h"
#include "gstclnetonnxtable.h"

#define FIRST_OPSET 7
#define MAX_LISTED 40

static const GstClOnnxNode *
node_at (const GstClOnnx *onnx, guint index)
{
  return &g_array_index (onnx->nodes, GstClOnnxNode, index);
}

static gboolean
is_needed (const GstClOnnxNode *node, const gboolean *needed)
{
  for (guint i = 0; i < node->outputs->len; i++) {
    if (needed[g_array_index (node->outputs, gint, i)])
      return TRUE;
  }
  return FALSE;
}

/* For each of the file's values. */
static gboolean *
find_needed (const GstClOnnx *onnx, const GArray *wanted)
{
  gboolean *needed = g_new0 (gboolean, onnx->values->len);

  for (guint i = 0; i < wanted->len; i++)
    needed[g_array_index (wanted, gint, i)] = TRUE;
  for (guint i = onnx->nodes->len; i-- > 0;) {
    const GstClOnnxNode *node = node_at (onnx, i);

    if (!is_needed (node, needed))
      continue;
    for (guint j = 0; j < node->inputs->len; j++) {
      if (g_array_index (node->inputs, gint, j) != GST_CL_NO_VALUE)
        needed[g_array_index (node->inputs, gint, j)] = TRUE;
    }
  }
  return needed;
}

static gboolean
check_nodes (const GstClOnnx *onnx, const gboolean *needed, GError **error)
{
  g_autoptr (GPtrArray) missing = g_ptr_array_new_with_free_func (g_free);
  g_autofree gboolean *varies = g_new0 (gboolean, onnx->values->len);

  if (onnx->opset < FIRST_OPSET)
    return GST_CL_BAD_FILE (
        error, "its opset is %d; export it with %d or later", onnx->opset, FIRST_OPSET);
  varies[0] = TRUE;
  for (guint i = 0; i < onnx->nodes->len && missing->len < MAX_LISTED; i++) {
    const GstClOnnxNode *node = node_at (onnx, i);

    if (is_needed (node, needed))
      gst_cl_operator_check (node, gst_cl_onnx_follow_pixels (node, varies), needed, missing);
  }
  if (missing->len == 0)
    return TRUE;
  g_ptr_array_add (missing, NULL);

  g_autofree gchar *list = g_strjoinv (", ", (GStrv) missing->pdata);

  return GST_CL_BAD_FILE (error,
      "it needs what is not supported: %s. Export it without its pre- and post-processing, or "
      "simplify it with PyPI's onnxslim. Or run it in a program of your own, and give its boxes to "
      "clreplay",
      list);
}

/* The network's own input always has three channels, which are equal in a grey picture. */
static gint
lower_input (GstClNet *net, const GstClOnnxInput *input)
{
  const gint value = gst_cl_net_slice (net, GST_CL_NET_INPUT, 1, 0, 1, input->channels);

  return input->channels_last ? gst_cl_net_transpose (net, value, (gint[]){ 0, 2, 3, 1 }) : value;
}

static void
lower_node (const GstClLowering *self)
{
  const GstClOperator *row = gst_cl_operator_find (self->node->type);

  for (guint i = 0; i < self->node->inputs->len || i < row->least_inputs; i++) {
    const gint value = gst_cl_lowering_input (self, i);

    if (value == GST_CL_NO_VALUE && i < row->least_inputs)
      gst_cl_net_fail (self->net, "it lacks an input");
    if (value != GST_CL_NO_VALUE && row->takes != GST_CL_TAKES_ANY &&
        gst_cl_net_value (self->net, value)->integer && !gst_cl_net_value (self->net, value)->data)
      gst_cl_net_fail (self->net, "it computes with uint8; put a Cast to float32 before it");
  }
  if (!self->net->error)
    self->values[g_array_index (self->node->outputs, gint, 0)] = row->lower (self, row->variant);
}

static void
note_origins (GstClNet *net, const gint *values, gint count)
{
  net->origins = g_array_new (FALSE, FALSE, sizeof (gint));
  g_array_set_size (net->origins, net->values->len);
  for (guint i = 0; i < net->values->len; i++)
    g_array_index (net->origins, gint, i) = GST_CL_NO_VALUE;
  for (gint i = count - 1; i >= 0; i--) {
    if (values[i] != GST_CL_NO_VALUE)
      g_array_index (net->origins, gint, values[i]) = i;
  }
}

GstClNet *
gst_cl_net_from_onnx_resized (const GstClOnnx *onnx, gint width, gint height, const GArray *wanted,
    const GstClNet *declared, GError **error)
{
  const GArray *outputs = wanted ? wanted : onnx->outputs;
  g_autofree gboolean *needed = find_needed (onnx, outputs);

  if (!check_nodes (onnx, needed, error))
    return NULL;

  g_autoptr (GstClNet) net = gst_cl_net_new (width, height);
  g_autofree gint *values = g_new (gint, onnx->values->len);
  g_autofree GstClPadding *paddings = g_new0 (GstClPadding, onnx->values->len);

  for (guint i = 0; i < onnx->values->len; i++) {
    const GstClTensor *constant = &g_array_index (onnx->values, GstClOnnxValue, i).constant;

    values[i] = constant->data ? gst_cl_net_add_constant (net, constant) : GST_CL_NO_VALUE;
  }
  gst_cl_net_value (net, GST_CL_NET_INPUT)->integer = onnx->input.has_bytes;
  values[0] = lower_input (net, &onnx->input);
  for (; net->node < onnx->nodes->len; net->node++) {
    const GstClOnnxNode *node = node_at (onnx, net->node);

    if (is_needed (node, needed))
      lower_node (&(GstClLowering){ net, onnx->opset, node, values, paddings, declared });
    if (net->error) {
      g_propagate_prefixed_error (error, g_steal_pointer (&net->error),
          "for a picture of %dx%d, in the %s \"%s\": ", width, height, node->type, node->name);
      return NULL;
    }
  }
  for (guint i = 0; i < outputs->len; i++) {
    const gint value = values[g_array_index (outputs, gint, i)];

    if (gst_cl_dims_count (&gst_cl_net_value (net, value)->shape) == 0) {
      (void) GST_CL_BAD_FILE (error, "an output has no elements");
      return NULL;
    }
    g_array_append_val (net->outputs, value);
  }
  note_origins (net, values, (gint) onnx->values->len);
  return g_steal_pointer (&net);
}

GstClNet *
gst_cl_net_from_onnx (
    const GstClOnnx *onnx, gint width, gint height, const GArray *wanted, GError **error)
{
  return gst_cl_net_from_onnx_resized (onnx, width, height, wanted, NULL, error);
}
