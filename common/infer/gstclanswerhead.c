/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The head of a model that gives a class, a line of text or a vector. Their outputs can have one
 * shape, so the kind is taken from the operators that make the output, and from the metadata. */
#include "gstclanswerhead.h"

#include "gstclinput.h"
#include "gstclnetonnx.h"

#define MAX_LENGTH 65536
#define NO_AXIS (-1)

#define USUAL_SIDE 224
#define USUAL_TEXT_HEIGHT 48

#define IS_ONE_OF(text, ...) g_strv_contains ((const gchar *const[]){ __VA_ARGS__, NULL }, text)

static const GstClConvention imagenet = { { GST_CL_COLOR_ORDER_RGB, { 123.675F, 116.28F, 103.53F },
                                              { 58.395F, 57.12F, 57.375F } },
  GST_CL_FIT_STRETCH };
static const GstClConvention ultralytics = { { GST_CL_COLOR_ORDER_RGB, { 0 }, { 255, 255, 255 } },
  GST_CL_FIT_STRETCH };
static const GstClConvention paddle_ocr = { { GST_CL_COLOR_ORDER_BGR, { 127.5F, 127.5F, 127.5F },
                                                { 127.5F, 127.5F, 127.5F }, 127.5F },
  GST_CL_FIT_PAD };

typedef enum {
  ENDING_LINEAR, /* logits or features: nothing tells which */
  ENDING_SOFTMAX,
  ENDING_SIGMOID,
  ENDING_LOG_SOFTMAX,
  ENDING_FEATURES, /* rectified or normalised, as scores never are */
  ENDING_OTHER, /* probabilities that were worked on further, or several outputs that were joined */
} Ending;

/* The operation that makes the first input of @op that is not a constant, or NULL. */
static const GstClOp *
step_back (const GstClNet *net, const GstClOp *op)
{
  return gst_cl_net_find_maker (
      net, op->inputs[op->n_inputs > 1 && gst_cl_net_get_numbers (net, op->inputs[0])]);
}

static gboolean
has_weights (const GstClOp *op)
{
  return op->kind == GST_CL_OP_LAYER &&
      (op->layer == GST_CL_LAYER_CONVOLUTION || op->layer == GST_CL_LAYER_PRODUCT);
}

static const gchar *
get_operator (const GstClOnnx *onnx, const GstClOp *op)
{
  return op && op->node < onnx->nodes->len
      ? g_array_index (onnx->nodes, GstClOnnxNode, op->node).type
      : "";
}

static Ending
find_ending (const GstClOnnx *onnx, const GstClNet *net, gint output)
{
  const GstClOp *op = gst_cl_net_find_maker (net, output);

  while (op && op->kind != GST_CL_OP_LAYER && op->kind != GST_CL_OP_CONCAT)
    op = step_back (net, op);

  const gchar *last = get_operator (onnx, op);

  if (IS_ONE_OF (last, "Softmax", "Sigmoid"))
    return g_str_equal (last, "Softmax") ? ENDING_SOFTMAX : ENDING_SIGMOID;
  if (g_str_equal (last, "LogSoftmax") ||
      (g_str_equal (last, "Log") &&
          g_str_equal (get_operator (onnx, step_back (net, op)), "Softmax")))
    return ENDING_LOG_SOFTMAX;

  const gboolean divides_by_result =
      g_str_equal (last, "Div") && !gst_cl_net_get_numbers (net, op->inputs[op->n_inputs - 1]);

  for (; op && !has_weights (op); op = step_back (net, op)) {
    if (IS_ONE_OF (get_operator (onnx, op), "Softmax", "Sigmoid", "Exp", "Concat"))
      return ENDING_OTHER;
  }
  return divides_by_result || IS_ONE_OF (last, "Relu", "BatchNormalization", "LayerNormalization")
      ? ENDING_FEATURES
      : ENDING_LINEAR;
}

static gint64
count_before (GstClDims shape, gint axis)
{
  shape.rank = axis;
  return gst_cl_dims_count (&shape);
}

/* The axis of @from that becomes @axis of the output of @op, or NO_AXIS. */
static gint
find_source_axis (const GstClNet *net, const GstClOp *op, GstClDims from, gint axis)
{
  const GstClDims to = gst_cl_net_shape (net, op->output);

  if (op->kind == GST_CL_OP_TRANSPOSE)
    return op->order[axis];
  if (op->kind != GST_CL_OP_RESHAPE)
    return op->kind != GST_CL_OP_CONCAT && from.rank == to.rank ? axis : NO_AXIS;
  for (gint i = 0; i < from.rank; i++) {
    if (from.dims[i] == to.dims[axis] && count_before (from, i) == count_before (to, axis))
      return i;
  }
  return NO_AXIS;
}

/* Whether @axis of @value is that of the last softmax, or else of the last layer's filters. */
static gboolean
is_class_axis (const GstClNet *net, gint value, gint axis)
{
  for (const GstClOp *op = gst_cl_net_find_maker (net, value), *before; op && axis != NO_AXIS;
       op = before) {
    if (op->kind == GST_CL_OP_LAYER && op->layer == GST_CL_LAYER_SOFTMAX)
      return axis == op->axis;
    if (has_weights (op))
      return axis ==
          (op->layer == GST_CL_LAYER_PRODUCT ? gst_cl_net_shape (net, op->output).rank - 1 : 1);
    if ((before = step_back (net, op)))
      axis = find_source_axis (net, op, gst_cl_net_shape (net, before->output), axis);
  }
  return FALSE;
}

/* Axes of length 1 do not count. Of two others, one must be the classes'. */
static gboolean
find_axes (GstClAnswerHead *self, const GstClNet *net, gint output)
{
  const GstClDims shape = gst_cl_net_shape (net, output);
  gint axes[GST_CL_MAX_RANK] = { NO_AXIS, NO_AXIS }, count = 0;

  for (gint i = 0; i < shape.rank; i++) {
    if (shape.dims[i] > 1)
      axes[count++] = i;
  }

  const gboolean steps_first = count == 2 && is_class_axis (net, output, axes[1]);

  self->axis = axes[steps_first];
  self->step_axis = axes[!steps_first];
  self->length = count > 0 ? shape.dims[self->axis] : 1;
  return count < 2 || steps_first || (count == 2 && is_class_axis (net, output, axes[0]));
}

static GstClAnswerKind
recognise (const GstClAnswerHead *self, Ending ending, gboolean is_named)
{
  if (self->step_axis != NO_AXIS)
    return GST_CL_ANSWER_TEXT;
  if (ending == ENDING_SOFTMAX || ending == ENDING_SIGMOID || ending == ENDING_LOG_SOFTMAX ||
      is_named)
    return GST_CL_ANSWER_CLASS;
  return ending == ENDING_FEATURES ? GST_CL_ANSWER_VECTOR : GST_CL_ANSWER_AUTO;
}

static gboolean
check_kind (const GstClAnswerHead *self, const GstClNet *net, Ending ending, GError **error)
{
  const gint output = g_array_index (net->outputs, gint, 0);
  const GstClDims dims = gst_cl_net_shape (net, output);
  g_autofree gchar *shape = gst_cl_dims_describe (&dims);

  if (self->length > MAX_LENGTH)
    return GST_CL_BAD_FILE (
        error, "its output (%s) is past the limit of %d classes or numbers", shape, MAX_LENGTH);
  if (self->kind == GST_CL_ANSWER_AUTO)
    return GST_CL_BAD_SETTINGS (error,
        "its graph does not show whether its output (%s) is the scores of classes or a vector; set "
        "kind=class or kind=vector",
        shape);
  if ((self->kind == GST_CL_ANSWER_TEXT) != (self->step_axis != NO_AXIS))
    return GST_CL_BAD_SETTINGS (error, "its output (%s) has %s; leave kind at auto", shape,
        self->kind == GST_CL_ANSWER_TEXT
            ? "no steps, so it is not a line of text"
            : "classes for many steps, so it is not one class or one vector");
  if (self->kind == GST_CL_ANSWER_VECTOR)
    return TRUE;
  if (ending == ENDING_OTHER ||
      (ending == ENDING_SOFTMAX && !is_class_axis (net, output, self->axis)))
    return GST_CL_BAD_FILE (error,
        "its output (%s) is neither the logits nor the probabilities of one set of classes. Export "
        "it without its post-processing, or take its numbers as they are with kind=vector",
        shape);
  return TRUE;
}

static GstClConvention
choose_convention (const GstClAnswerHead *self, const GstClOnnx *onnx)
{
  GstClConvention convention = paddle_ocr;

  if (self->kind != GST_CL_ANSWER_TEXT)
    return g_strcmp0 (gst_cl_onnx_find_metadata (onnx, "task"), "classify") == 0 ? ultralytics
                                                                                 : imagenet;

  /* LPRNet and CRNN, which have one width, stretch a line to it. */
  if (onnx->input.width && !self->characters)
    convention.fit = GST_CL_FIT_STRETCH;
  return convention;
}

static gboolean
examine (gpointer head, const GstClModel *model, gint choice, GArray *wanted, GError **error)
{
  GstClAnswerHead *self = head;
  const GstClOnnx *onnx = model->onnx;
  g_autoptr (GstClNet) net =
      gst_cl_net_from_onnx (onnx, model->size.width, model->size.height, NULL, error);

  if (!net)
    return FALSE;
  if (net->outputs->len != 1 || !find_axes (self, net, g_array_index (net->outputs, gint, 0))) {
    g_autofree gchar *outputs = gst_cl_net_describe_outputs (net);

    return GST_CL_BAD_FILE (error,
        "%s are not one class, one line of text or one vector. Export it with only such an output; "
        "a model that gives boxes is for cldetect",
        outputs);
  }

  const Ending ending = find_ending (onnx, net, g_array_index (net->outputs, gint, 0));

  self->names = gst_cl_onnx_find_metadata (onnx, "names");
  self->characters = gst_cl_onnx_find_metadata (onnx, "character");
  self->kind = choice & ~GST_CL_ANSWER_IS_NAMED;
  if (self->kind == GST_CL_ANSWER_AUTO)
    self->kind = recognise (self, ending, self->names || (choice & GST_CL_ANSWER_IS_NAMED));
  self->has_logits =
      self->kind != GST_CL_ANSWER_VECTOR && ending != ENDING_SOFTMAX && ending != ENDING_SIGMOID;
  self->convention = choose_convention (self, onnx);
  g_array_append_vals (wanted, onnx->outputs->data, 1);
  return check_kind (self, net, ending, error);
}

static void
extend (gconstpointer head, GstClNet *net)
{
  const GstClAnswerHead *self = head;
  gint *output = &g_array_index (net->outputs, gint, 0);

  if (self->has_logits && self->axis >= gst_cl_net_shape (net, *output).rank)
    gst_cl_net_fail (net, "its output changes with the size of the picture");
  else if (self->has_logits)
    *output = self->axis == NO_AXIS
        ? gst_cl_net_activate (net, *output, (GstClActivation){ GST_CL_ACTIVATION_SIGMOID })
        : gst_cl_net_softmax (net, *output, self->axis);
}

static gboolean
locate (gconstpointer head, const GArray *outputs, GstClReadout *readout, GError **error)
{
  const GstClAnswerHead *self = head;
  const GstClNetView *view = &g_array_index (outputs, GstClNetView, 0);
  const gboolean has_steps = self->step_axis != NO_AXIS;
  GstClReadoutLevel *level = readout->levels;

  level->cells = has_steps ? view->shape.dims[self->step_axis] : 1;
  *(self->kind == GST_CL_ANSWER_VECTOR ? level->fields : &level->classes) =
      (GstClCellField){ self->length, view->offset, has_steps ? view->strides[self->step_axis] : 0,
        self->axis == NO_AXIS ? 0 : view->strides[self->axis] };
  return (MAX (self->axis, self->step_axis) < view->shape.rank &&
             gst_cl_dims_count (&view->shape) == (gint64) level->cells * self->length) ||
      GST_CL_BAD_FILE (error, "its output changes with the size of the picture");
}

/* Ultralytics notes the size of the training as "[height, width]". */
static GstClSize
get_usual_size (const GstClOnnx *onnx, gint choice)
{
  const gchar *noted = gst_cl_onnx_find_metadata (onnx, "imgsz");
  g_auto (GStrv) parts =
      g_regex_split_simple ("^\\[([1-9]\\d{0,3}), *([1-9]\\d{0,3})]$", noted ? noted : "", 0, 0);

  if ((choice & ~GST_CL_ANSWER_IS_NAMED) == GST_CL_ANSWER_TEXT ||
      gst_cl_onnx_find_metadata (onnx, "character"))
    return (GstClSize){ GST_CL_LEAST_TEXT_WIDTH, USUAL_TEXT_HEIGHT };
  if (g_strv_length (parts) > 2)
    return (GstClSize){ (gint) g_ascii_strtoll (parts[2], NULL, 10),
      (gint) g_ascii_strtoll (parts[1], NULL, 10) };
  return (GstClSize){ USUAL_SIDE, USUAL_SIDE };
}

const GstClHeadType gst_cl_answer_head_type = { "answers", sizeof (GstClAnswerHead), get_usual_size,
  examine, extend, locate };
