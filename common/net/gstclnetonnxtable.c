/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of ONNX's operators. */
#include "gstclnetonnxtable.h"

#include "gstclnetonnxconstants.h"
#include "gstclnetonnxmath.h"
#include "gstclnetonnxshapes.h"
#include "gstclnetonnxwindows.h"

#define FLOATS GST_CL_TAKES_FLOATS
#define ANY GST_CL_TAKES_ANY
#define CONSTANTS GST_CL_TAKES_CONSTANTS
#define MANY G_MAXUINT

#define WINDOW "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations kernel_shape pads strides"
#define REDUCE "axes keepdims noop_with_empty_axes"

/* Three of these matter only to modes that are not listed. */
#define RESIZE \
  "antialias=0 axes coordinate_transformation_mode=half_pixel|pytorch_half_pixel|align_corners|" \
  "asymmetric|tf_half_pixel_for_nn cubic_coeff_a exclude_outside extrapolation_value " \
  "keep_aspect_ratio_policy=stretch mode=nearest|linear " \
  "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil"

/* clang-format off */
static const GstClOperator operators[] = {
  { "Abs", gst_cl_lower_composite, GST_CL_COMPOSITE_ABS, 1, 1, FLOATS, "" },
  { "Add", gst_cl_lower_arithmetic, GST_CL_LAYER_ADD, 2, 2, FLOATS, "" },
  { "AveragePool", gst_cl_lower_pool, GST_CL_LAYER_DEPTHWISE, 1, 1, FLOATS, WINDOW " ceil_mode count_include_pad" },
  { "BatchNormalization", gst_cl_lower_batch_normalization, 0, 5, 5, FLOATS, "epsilon momentum spatial=1 training_mode=0" },
  { "Cast", gst_cl_lower_cast, 0, 1, 1, ANY, "round_mode saturate to" },
  { "Ceil", gst_cl_lower_logic, GST_CL_LOGIC_CEIL, 1, 1, CONSTANTS, "" },
  { "Clip", gst_cl_lower_activation, GST_CL_ACTIVATION_CLIP, 1, 3, FLOATS, "max min" },
  { "Concat", gst_cl_lower_concat, 0, 1, MANY, ANY, "axis" },
  { "Constant", gst_cl_lower_constant, 0, 0, 0, CONSTANTS, "value value_float value_floats value_int value_ints" },
  { "ConstantOfShape", gst_cl_lower_constant_of_shape, 0, 1, 1, CONSTANTS, "value" },
  { "Conv", gst_cl_lower_conv, 0, 2, 3, FLOATS, WINDOW " group" },
  { "ConvTranspose", gst_cl_lower_conv_transpose, 0, 2, 3, FLOATS, "auto_pad=NOTSET|VALID dilations=1 group=1 kernel_shape output_padding=0 pads=0 strides" },
  { "Div", gst_cl_lower_arithmetic, GST_CL_LAYER_DIVIDE, 2, 2, FLOATS, "" },
  { "Dropout", gst_cl_lower_identity, 0, 1, 2, FLOATS, "ratio seed" },
  { "Equal", gst_cl_lower_logic, GST_CL_LOGIC_EQUAL, 2, 2, CONSTANTS, "" },
  { "Erf", gst_cl_lower_activation, GST_CL_ACTIVATION_ERF, 1, 1, FLOATS, "" },
  { "Exp", gst_cl_lower_activation, GST_CL_ACTIVATION_EXP, 1, 1, FLOATS, "" },
  { "Expand", gst_cl_lower_expand, 0, 2, 2, ANY, "" },
  { "Flatten", gst_cl_lower_flatten, 0, 1, 1, ANY, "axis" },
  { "Floor", gst_cl_lower_logic, GST_CL_LOGIC_FLOOR, 1, 1, CONSTANTS, "" },
  { "Gather", gst_cl_lower_gather, 0, 2, 2, ANY, "axis" },
  { "Gelu", gst_cl_lower_composite, GST_CL_COMPOSITE_GELU, 1, 1, FLOATS, "approximate=none" },
  { "Gemm", gst_cl_lower_gemm, 0, 2, 3, FLOATS, "alpha beta transA transB" },
  { "GlobalAveragePool", gst_cl_lower_global_pool, GST_CL_REDUCTION_MEAN, 1, 1, FLOATS, "" },
  { "GlobalMaxPool", gst_cl_lower_global_pool, GST_CL_REDUCTION_MAX, 1, 1, FLOATS, "" },
  { "Greater", gst_cl_lower_logic, GST_CL_LOGIC_GREATER, 2, 2, CONSTANTS, "" },
  { "HardSigmoid", gst_cl_lower_activation, GST_CL_ACTIVATION_HARD_SIGMOID, 1, 1, FLOATS, "alpha beta" },
  { "HardSwish", gst_cl_lower_activation, GST_CL_ACTIVATION_HARD_SWISH, 1, 1, FLOATS, "" },
  { "Identity", gst_cl_lower_identity, 0, 1, 1, ANY, "" },
  { "InstanceNormalization", gst_cl_lower_normalization, FALSE, 3, 3, FLOATS, "epsilon" },
  { "LayerNormalization", gst_cl_lower_normalization, TRUE, 2, 3, FLOATS, "axis epsilon stash_type=1" },
  { "LeakyRelu", gst_cl_lower_activation, GST_CL_ACTIVATION_LEAKY_RELU, 1, 1, FLOATS, "alpha" },
  { "Less", gst_cl_lower_logic, GST_CL_LOGIC_LESS, 2, 2, CONSTANTS, "" },
  { "Log", gst_cl_lower_activation, GST_CL_ACTIVATION_LOG, 1, 1, FLOATS, "" },
  { "LogSoftmax", gst_cl_lower_softmax, TRUE, 1, 1, FLOATS, "axis" },
  { "MatMul", gst_cl_lower_mat_mul, 0, 2, 2, FLOATS, "" },
  { "Max", gst_cl_lower_arithmetic, GST_CL_LAYER_MAXIMUM, 1, MANY, FLOATS, "" },
  { "MaxPool", gst_cl_lower_pool, GST_CL_LAYER_MAX_POOL, 1, 1, FLOATS, WINDOW " ceil_mode storage_order" },
  { "Min", gst_cl_lower_arithmetic, GST_CL_LAYER_MINIMUM, 1, MANY, FLOATS, "" },
  { "Mish", gst_cl_lower_composite, GST_CL_COMPOSITE_MISH, 1, 1, FLOATS, "" },
  { "Mod", gst_cl_lower_logic, GST_CL_LOGIC_MOD, 2, 2, CONSTANTS, "fmod=0" },
  { "Mul", gst_cl_lower_arithmetic, GST_CL_LAYER_MULTIPLY, 2, 2, FLOATS, "" },
  { "Neg", gst_cl_lower_composite, GST_CL_COMPOSITE_NEG, 1, 1, FLOATS, "" },
  { "Not", gst_cl_lower_logic, GST_CL_LOGIC_NOT, 1, 1, CONSTANTS, "" },
  { "PRelu", gst_cl_lower_arithmetic, GST_CL_LAYER_PRELU, 2, 2, FLOATS, "" },
  { "Pad", gst_cl_lower_pad, 0, 1, 4, ANY, "mode=constant|edge|reflect pads value" },
  { "Pow", gst_cl_lower_arithmetic, GST_CL_LAYER_POWER, 2, 2, FLOATS, "" },
  { "Range", gst_cl_lower_range, 0, 3, 3, CONSTANTS, "" },
  { "Reciprocal", gst_cl_lower_composite, GST_CL_COMPOSITE_RECIPROCAL, 1, 1, FLOATS, "" },
  { "ReduceL2", gst_cl_lower_reduce, GST_CL_REDUCTION_L2, 1, 2, FLOATS, "axes keepdims noop_with_empty_axes=0" },
  { "ReduceMax", gst_cl_lower_reduce, GST_CL_REDUCTION_MAX, 1, 2, FLOATS, REDUCE },
  { "ReduceMean", gst_cl_lower_reduce, GST_CL_REDUCTION_MEAN, 1, 2, FLOATS, REDUCE },
  { "ReduceSum", gst_cl_lower_reduce, GST_CL_REDUCTION_SUM, 1, 2, FLOATS, REDUCE },
  { "Relu", gst_cl_lower_activation, GST_CL_ACTIVATION_RELU, 1, 1, FLOATS, "" },
  { "Reshape", gst_cl_lower_reshape, 0, 2, 2, ANY, "allowzero" },
  { "Resize", gst_cl_lower_resize, 0, 1, 4, FLOATS, RESIZE },
  { "Shape", gst_cl_lower_shape, 0, 1, 1, ANY, "end start" },
  { "Sigmoid", gst_cl_lower_activation, GST_CL_ACTIVATION_SIGMOID, 1, 1, FLOATS, "" },
  { "Slice", gst_cl_lower_slice, 0, 1, 5, ANY, "axes ends starts" },
  { "Softmax", gst_cl_lower_softmax, FALSE, 1, 1, FLOATS, "axis" },
  { "Softplus", gst_cl_lower_activation, GST_CL_ACTIVATION_SOFTPLUS, 1, 1, FLOATS, "" },
  { "Split", gst_cl_lower_split, 0, 1, 2, ANY, "axis num_outputs split" },
  { "Sqrt", gst_cl_lower_activation, GST_CL_ACTIVATION_SQRT, 1, 1, FLOATS, "" },
  { "Squeeze", gst_cl_lower_squeeze, FALSE, 1, 2, ANY, "axes" },
  { "Sub", gst_cl_lower_arithmetic, GST_CL_LAYER_SUBTRACT, 2, 2, FLOATS, "" },
  { "Sum", gst_cl_lower_arithmetic, GST_CL_LAYER_ADD, 1, MANY, FLOATS, "" },
  { "Tanh", gst_cl_lower_activation, GST_CL_ACTIVATION_TANH, 1, 1, FLOATS, "" },
  { "Tile", gst_cl_lower_tile, 0, 2, 2, ANY, "" },
  { "Transpose", gst_cl_lower_transpose, 0, 1, 1, ANY, "perm" },
  { "Unsqueeze", gst_cl_lower_squeeze, TRUE, 1, 2, ANY, "axes" },
  { "Upsample", gst_cl_lower_resize, 0, 1, 2, FLOATS, "mode=nearest|linear scales" },
  { "Where", gst_cl_lower_logic, GST_CL_LOGIC_WHERE, 3, 3, CONSTANTS, "" },
};
/* clang-format on */

const GstClOperator *
gst_cl_operator_find (const gchar *type)
{
  for (gsize i = 0; i < G_N_ELEMENTS (operators); i++) {
    if (g_str_equal (operators[i].type, type))
      return &operators[i];
  }
  return NULL;
}

static void
note (GPtrArray *missing, gchar *text)
{
  if (g_ptr_array_find_with_equal_func (missing, text, g_str_equal, NULL))
    g_free (text);
  else
    g_ptr_array_add (missing, text);
}

/* What follows @word in @list, whose words stand between @separators. NULL if it is not there. */
static const gchar *
find_word (const gchar *list, const gchar *word, const gchar *separators)
{
  const gsize length = strlen (word);

  for (gsize own; *list; list += own + (list[own] != '\0')) {
    own = strcspn (list, separators);
    if (own >= length && strncmp (list, word, length) == 0 &&
        (own == length || list[length] == '='))
      return list + length;
  }
  return NULL;
}

static void
check_attribute (const GstClOperator *row, const GstClOnnxAttribute *attribute, GPtrArray *missing)
{
  const gchar *rest = find_word (row->attributes, attribute->name, " ");

  if (!rest)
    note (missing, g_strdup_printf ("%s with %s", row->type, attribute->name));
  if (!rest || *rest != '=')
    return;

  g_autofree gchar *honoured = g_strndup (rest + 1, strcspn (rest + 1, " "));
  const gfloat *numbers = g_bytes_get_data (attribute->numbers.data, NULL);
  const gint64 count = attribute->text ? 1 : gst_cl_dims_count (&attribute->numbers.shape);

  for (gint i = 0; i < count; i++) {
    gchar number[G_ASCII_DTOSTR_BUF_SIZE];
    const gchar *given = attribute->text
        ? attribute->text
        : g_ascii_formatd (number, sizeof number, "%g", numbers[i]);

    if (!find_word (honoured, given, "|")) {
      note (missing, g_strdup_printf ("%s with %s=%s", row->type, attribute->name, given));
      return;
    }
  }
}

void
gst_cl_operator_check (
    const GstClOnnxNode *node, gboolean varies, const gboolean *needed, GPtrArray *missing)
{
  const GstClOperator *row = gst_cl_operator_find (node->type);

  if (!row) {
    note (missing, g_strdup (node->type));
    return;
  }
  if (varies && row->takes == GST_CL_TAKES_CONSTANTS)
    note (missing, g_strdup_printf ("%s of values that depend on the pixels", row->type));
  if (row->lower == gst_cl_lower_cast) {
    const gchar *type = gst_cl_cast_find_missing_type (node, varies);

    if (type)
      note (missing, g_strdup_printf ("Cast to %s", type));
  }
  if (node->inputs->len > row->most_inputs)
    note (missing, g_strdup_printf ("%s with %u inputs", row->type, node->inputs->len));
  for (guint i = 1; i < node->outputs->len && row->lower != gst_cl_lower_split; i++) {
    if (needed[g_array_index (node->outputs, gint, i)])
      note (missing, g_strdup_printf ("%s with more than one output", row->type));
  }
  for (guint i = 0; i < node->attributes->len; i++)
    check_attribute (row, &g_array_index (node->attributes, GstClOnnxAttribute, i), missing);
}
