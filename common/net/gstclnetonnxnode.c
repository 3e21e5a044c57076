/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One node of a file while it is lowered. */
#include "gstclnetonnxnode.h"

#include <math.h>

#define FARTHEST (1 << 28)

gint
gst_cl_lowering_input (const GstClLowering *self, guint index)
{
  const GArray *inputs = self->node->inputs;
  const gint value = index < inputs->len ? g_array_index (inputs, gint, index) : GST_CL_NO_VALUE;

  return value == GST_CL_NO_VALUE ? value : self->values[value];
}

GstClDims
gst_cl_lowering_shape (const GstClLowering *self, guint index)
{
  return gst_cl_net_shape (self->net, gst_cl_lowering_input (self, index));
}

GstClFloats
gst_cl_lowering_list (const GstClLowering *self, const gchar *name, gint index)
{
  const GstClOnnxAttribute *attribute = gst_cl_onnx_find_attribute (self->node, name);
  const gint value = index < 0 ? GST_CL_NO_VALUE : gst_cl_lowering_input (self, index);
  const GstClTensor *tensor = attribute ? &attribute->numbers
      : value != GST_CL_NO_VALUE        ? gst_cl_net_value (self->net, value)
                                        : NULL;

  if (tensor && !tensor->data)
    gst_cl_net_fail (self->net, "its %s would depend on the pixels", name);
  if (!tensor || !tensor->data)
    return (GstClFloats){ 0 };

  const gint count = (gint) gst_cl_dims_count (&tensor->shape);

  return (GstClFloats){ g_bytes_get_data (tensor->data, NULL), count };
}

gint
gst_cl_floats_get (GstClFloats list, gint index, gint usual)
{
  return index < list.count ? (gint) fminf (fmaxf (list.at[index], -FARTHEST), FARTHEST) : usual;
}

gfloat
gst_cl_lowering_real (const GstClLowering *self, const gchar *name, gint index, gfloat usual)
{
  const GstClFloats list = gst_cl_lowering_list (self, name, index);

  if (list.count > 1)
    gst_cl_net_fail (self->net, "its %s is not a single number", name);
  return list.count ? list.at[0] : usual;
}

gint
gst_cl_lowering_int (const GstClLowering *self, const gchar *name, gint usual)
{
  return gst_cl_floats_get (gst_cl_lowering_list (self, name, -1), 0, usual);
}

const gchar *
gst_cl_lowering_word (const GstClLowering *self, const gchar *name, const gchar *usual)
{
  const GstClOnnxAttribute *attribute = gst_cl_onnx_find_attribute (self->node, name);

  return attribute && attribute->text ? attribute->text : usual;
}

gint
gst_cl_lowering_axis (const GstClLowering *self, gint axis, gint rank)
{
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  gst_cl_net_fail (self->net, "there is no axis %d", axis);
  return 0;
}

guint
gst_cl_lowering_axes (const GstClLowering *self, GstClFloats axes, gint rank)
{
  guint named = 0;

  for (gint i = 0; i < axes.count && !self->net->error; i++) {
    const guint bit = 1U << gst_cl_lowering_axis (self, gst_cl_floats_get (axes, i, 0), rank);

    if (named & bit)
      gst_cl_net_fail (self->net, "it names an axis twice");
    named |= bit;
  }
  return named;
}

GstClDims
gst_cl_lowering_to_shape (const GstClLowering *self, GstClFloats list)
{
  GstClDims shape = { MIN (list.count, GST_CL_MAX_RANK) };

  if (list.count > GST_CL_MAX_RANK)
    gst_cl_net_fail (self->net, "more than the limit of %d dimensions", GST_CL_MAX_RANK);
  for (gint i = 0; i < shape.rank; i++)
    shape.dims[i] = gst_cl_floats_get (list, i, 0);
  return shape;
}

gint
gst_cl_lowering_scalar (const GstClLowering *self, gfloat number, gboolean integer)
{
  gfloat *at;
  const gint value = gst_cl_net_add_numbers (self->net, (GstClDims){ 0 }, integer, &at);

  if (at)
    *at = number;
  return value;
}
