/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that make constants. */
#include "gstclnetonnxconstants.h"

#include <math.h>

/* By ONNX's numbers. Floats of every width are computed as float32. */
static const struct Type {
  const gchar *name;
  enum {
    NEVER,
    REAL,
    WHOLE,
    BOOLEAN
  } kind;
} types[] = { { "an unknown type" }, { "float32", REAL }, { "uint8" }, { "int8" }, { "uint16" },
  { "int16" }, { "int32", WHOLE }, { "int64", WHOLE }, { "string" }, { "bool", BOOLEAN },
  { "float16", REAL }, { "float64", REAL }, { "uint32" }, { "uint64" } };

static const struct Type *
find_type (const GstClOnnxNode *node)
{
  const gint to = gst_cl_lowering_int (&(GstClLowering){ .node = node }, "to", 0);

  return &types[to > 0 && to < (gint) G_N_ELEMENTS (types) ? to : 0];
}

const gchar *
gst_cl_cast_find_missing_type (const GstClOnnxNode *node, gboolean varies)
{
  const struct Type *type = find_type (node);

  return type->kind == REAL || (type->kind != NEVER && !varies) ? NULL : type->name;
}

gint
gst_cl_lower_cast (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const struct Type *type = find_type (self->node);
  const gint input = gst_cl_lowering_input (self, 0);
  const GstClTensor from = *gst_cl_net_value (net, input);

  if (type->kind != BOOLEAN && from.integer == (type->kind == WHOLE))
    return input;

  /* A picture of uint8 holds floats all along, so this is only another view of it. */
  if (!from.data) {
    const gint view = gst_cl_net_expand (net, input, from.shape);

    gst_cl_net_value (net, view)->integer = FALSE;
    return view;
  }

  const GstClFloats list = gst_cl_lowering_list (self, "input", 0);
  gfloat *at;
  const gint value = gst_cl_net_add_numbers (net, from.shape, type->kind != REAL, &at);

  for (gint i = 0; at && i < list.count; i++)
    at[i] = type->kind == BOOLEAN ? (gfloat) (list.at[i] != 0) : truncf (list.at[i]);
  return value;
}

static gfloat
decide (GstClLogic logic, gfloat a, gfloat b, gfloat c)
{
  switch (logic) {
    case GST_CL_LOGIC_CEIL:
      return ceilf (a);
    case GST_CL_LOGIC_FLOOR:
      return floorf (a);
    case GST_CL_LOGIC_MOD:
      return (gfloat) (a - b * floor ((gdouble) a / b));
    case GST_CL_LOGIC_WHERE:
      return a != 0 ? b : c;
    case GST_CL_LOGIC_EQUAL:
      return a == b;
    case GST_CL_LOGIC_GREATER:
      return a > b;
    case GST_CL_LOGIC_LESS:
      return a < b;
    default:
      return a == 0;
  }
}

gint
gst_cl_lower_logic (const GstClLowering *self, gint logic)
{
  GstClNet *net = self->net;
  const guint last = self->node->inputs->len - 1;
  const gboolean integer = logic >= GST_CL_LOGIC_EQUAL ||
      gst_cl_net_value (net, gst_cl_lowering_input (self, last))->integer;
  GstClDims shape = { 0 };
  const gfloat *operands[3];
  gfloat *at;

  for (guint i = 0; i <= last; i++)
    shape = gst_cl_net_broadcast (net, shape, gst_cl_lowering_shape (self, i));
  for (guint i = 0; i < G_N_ELEMENTS (operands); i++) {
    const gint wide = gst_cl_net_expand (net, gst_cl_lowering_input (self, MIN (i, last)), shape);

    if (!gst_cl_net_value (net, wide)->data)
      return gst_cl_net_fail (net, "its inputs are not constants");
    operands[i] = gst_cl_net_get_numbers (net, wide);
  }

  const gint value = gst_cl_net_add_numbers (net, shape, integer, &at);
  const gint64 count = gst_cl_dims_count (&shape);

  for (gint i = 0; at && i < count; i++)
    at[i] = decide (logic, operands[0][i], operands[1][i], operands[2][i]);
  return value;
}

gint
gst_cl_lower_constant (const GstClLowering *self, gint unused)
{
  if (self->node->attributes->len != 1)
    return gst_cl_net_fail (self->net, "it has no value");
  return gst_cl_net_add_constant (
      self->net, &g_array_index (self->node->attributes, GstClOnnxAttribute, 0).numbers);
}

gint
gst_cl_lower_constant_of_shape (const GstClLowering *self, gint unused)
{
  const GstClOnnxAttribute *given = gst_cl_onnx_find_attribute (self->node, "value");
  const gint value = gst_cl_lowering_scalar (
      self, gst_cl_lowering_real (self, "value", -1, 0), given && given->numbers.integer);

  return gst_cl_net_expand (
      self->net, value, gst_cl_lowering_to_shape (self, gst_cl_lowering_list (self, "shape", 0)));
}

gint
gst_cl_lower_shape (const GstClLowering *self, gint unused)
{
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  gint start = gst_cl_lowering_int (self, "start", 0);
  gint end = gst_cl_lowering_int (self, "end", shape.rank);
  gfloat *at;

  start = CLAMP (start < 0 ? start + shape.rank : start, 0, shape.rank);
  end = CLAMP (end < 0 ? end + shape.rank : end, start, shape.rank);

  const gint value =
      gst_cl_net_add_numbers (self->net, (GstClDims){ 1, { end - start } }, TRUE, &at);

  for (gint i = start; at && i < end; i++)
    at[i - start] = (gfloat) shape.dims[i];
  return value;
}

gint
gst_cl_lower_range (const GstClLowering *self, gint unused)
{
  const gfloat start = gst_cl_lowering_real (self, "start", 0, 0);
  const gfloat step = gst_cl_lowering_real (self, "delta", 2, 1);
  const gfloat steps = ceilf ((gst_cl_lowering_real (self, "limit", 1, 0) - start) / step);
  const gint count = MAX (gst_cl_floats_get ((GstClFloats){ &steps, 1 }, 0, 0), 0);
  gfloat *at;
  const gint value = gst_cl_net_add_numbers (self->net, (GstClDims){ 1, { count } },
      gst_cl_net_value (self->net, gst_cl_lowering_input (self, 0))->integer, &at);

  for (gint i = 0; at && i < count; i++)
    at[i] = start + (gfloat) i * step;
  return value;
}
