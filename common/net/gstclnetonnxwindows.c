/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX's operators that move a window over a picture. */
#include "gstclnetonnxwindows.h"

#include "gstclnetonnxshapes.h"

#include <math.h>

typedef struct {
  gint picture;
  GstClWindow window;
  gint after[2]; /* the padding below and to the right */
} Sweep;

static gint
side_of (const GstClLowering *self, const Sweep *sweep, gint axis)
{
  return gst_cl_net_shape (self->net, sweep->picture).dims[2 + axis];
}

/* A window of one dimension runs along a picture of one row. One of three must be one channel deep:
 * that is how PyTorch pools across channels. */
static gint
to_picture (const GstClLowering *self, gint dimensions)
{
  GstClNet *net = self->net;
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  const gint *last = shape.dims + MAX (shape.rank - 3, 0);
  const gint input = gst_cl_lowering_input (self, 0);

  if (dimensions == 1 && shape.rank == 3)
    return gst_cl_net_reshape (net, input, (GstClDims){ 4, { last[0], last[1], 1, last[2] } });
  if (dimensions == 2 && shape.rank == 4)
    return input;

  const GstClFloats sizes = gst_cl_lowering_list (self, "kernel_shape", -1);
  const GstClFloats pads = gst_cl_lowering_list (self, "pads", -1);
  const gint step = gst_cl_floats_get (gst_cl_lowering_list (self, "strides", -1), 0, 1);

  if (dimensions != 3 || shape.rank < 4 || gst_cl_floats_get (sizes, 0, 0) != 1 || step < 1 ||
      gst_cl_floats_get (pads, 0, 0) || gst_cl_floats_get (pads, 3, 0) ||
      gst_cl_lowering_int (self, "ceil_mode", 0))
    return gst_cl_net_fail (net, "only windows of one or two dimensions are supported");
  return gst_cl_net_slice (net,
      gst_cl_net_reshape (net, input, (GstClDims){ 4, { 1, last[0], last[1], last[2] } }), 1, 0,
      step, (last[0] + step - 1) / step);
}

/* Gives the result of a sweep the rank of the node's input. */
static gint
from_picture (const GstClLowering *self, gint value)
{
  const gint rank = gst_cl_lowering_shape (self, 0).rank;
  const GstClDims shape = gst_cl_net_shape (self->net, value);
  GstClDims own = { rank, { 1, 1, 1, 1, 1, 1 } };

  for (gint i = 1; i <= MIN (rank, 3); i++)
    own.dims[rank - i] = shape.dims[rank == 3 && i > 1 ? 3 - i : 4 - i];
  return gst_cl_net_reshape (self->net, value, own);
}

/* @sizes has the window's size in each of its dimensions. */
static Sweep
read_sweep (const GstClLowering *self, GstClFloats sizes)
{
  const GstClFloats strides = gst_cl_lowering_list (self, "strides", -1);
  const GstClFloats dilations = gst_cl_lowering_list (self, "dilations", -1);
  const GstClFloats pads = gst_cl_lowering_list (self, "pads", -1);
  const gchar *padding = gst_cl_lowering_word (self, "auto_pad", "NOTSET");
  Sweep sweep = { to_picture (self, sizes.count), { { 1, 1 }, { 1, 1 }, .dilation = { 1, 1 } } };
  GstClWindow *window = &sweep.window;

  for (gint axis = sizes.count == 1; axis < 2 && !self->net->error; axis++) {
    const gint i = sizes.count - 2 + axis;

    window->size[axis] = gst_cl_floats_get (sizes, i, 0);
    window->stride[axis] = gst_cl_floats_get (strides, i, 1);
    window->dilation[axis] = gst_cl_floats_get (dilations, i, 1);
    if (!gst_cl_net_check_window (self->net, window))
      return (Sweep){ GST_CL_NET_INPUT, { { 1, 1 }, { 1, 1 }, .dilation = { 1, 1 } } };

    if (g_str_has_prefix (padding, "SAME")) {
      const gint spare = (side_of (self, &sweep, axis) - 1) % window->stride[axis];
      const gint total = MAX (gst_cl_window_get_extent (window, axis) - 1 - spare, 0);

      window->padding[axis] = (total + g_str_equal (padding, "SAME_LOWER")) / 2;
      sweep.after[axis] = total - window->padding[axis];
    } else if (g_str_equal (padding, "NOTSET")) {
      window->padding[axis] = gst_cl_floats_get (pads, i, 0);
      sweep.after[axis] = gst_cl_floats_get (pads, sizes.count + i, 0);
    }
    if (MIN (window->padding[axis], sweep.after[axis]) < 0)
      gst_cl_net_fail (self->net, "its padding is negative");
  }
  return sweep;
}

static gboolean
fits_window (const Sweep *sweep, gint axis)
{
  return MAX (sweep->window.padding[axis], sweep->after[axis]) <
      gst_cl_window_get_extent (&sweep->window, axis);
}

/* A Pad with the @fill that the window's own padding has becomes part of that. */
static void
absorb_pad (const GstClLowering *self, Sweep *sweep, gfloat fill)
{
  const GstClPadding *pad = &self->paddings[g_array_index (self->node->inputs, gint, 0)];
  Sweep wider = *sweep;

  if (!pad->exists || pad->fill != fill || sweep->picture != gst_cl_lowering_input (self, 0))
    return;
  wider.picture = pad->picture;
  for (gint axis = 0; axis < 2; axis++) {
    wider.window.padding[axis] += pad->before[axis];
    wider.after[axis] += pad->after[axis];
  }
  if (fits_window (&wider, 0) && fits_window (&wider, 1))
    *sweep = wider;
}

static gint
slide (const GstClLowering *self, GstClLayerKind layer, Sweep sweep, gint weights, gint biases)
{
  return gst_cl_net_slide (
      self->net, layer, sweep.picture, weights, biases, sweep.window, sweep.after);
}

/* The filters of several @groups as those of one, with zeros for the other groups' channels. */
static gint
spread_groups (GstClNet *net, gint weights, gint groups)
{
  GstClDims shape = gst_cl_net_shape (net, weights);
  const gfloat *from = gst_cl_net_get_numbers (net, weights);
  const gint filters = shape.dims[0];
  const gsize length = gst_cl_dims_count (&shape) / MAX (filters, 1);
  gfloat *to;

  if (groups <= 1 || filters < groups || !from)
    return weights;
  shape.dims[1] *= groups;
  weights = gst_cl_net_add_numbers (net, shape, FALSE, &to);
  if (to)
    memset (to, 0, length * groups * filters * sizeof *to);
  for (gint i = 0; to && i < filters; i++)
    memcpy (to + (i * groups + i / (filters / groups)) * length, from + i * length,
        length * sizeof *to);
  return weights;
}

/* Groups become as many dense convolutions side by side as have whole vectors of channels. */
static gint
convolve_groups (const GstClLowering *self, Sweep sweep, gint weights, gint biases, gint groups)
{
  GstClNet *net = self->net;
  const gint picture = sweep.picture, channels = gst_cl_net_shape (net, picture).dims[1];
  const GstClDims filter = gst_cl_net_shape (net, weights);
  const gint filters = filter.dims[0];
  gint parts[GST_CL_NET_MAX_INPUTS], count = 1;

  if (groups < 1 || filters % groups != 0 ||
      (groups > 1 && (gint64) filter.dims[1] * groups != channels))
    return gst_cl_net_fail (net, "its channels do not fall into %d groups", groups);
  for (gint more = 2; more <= MIN (groups, GST_CL_NET_MAX_INPUTS); more++) {
    if (groups % more == 0 && (channels / more | filters / more) % GST_CL_NET_CPU_LANES == 0)
      count = more;
  }
  if (biases != GST_CL_NO_VALUE)
    biases = gst_cl_net_reshape (net, biases, (GstClDims){ 1, { filters } });

  for (gint i = 0, each = filters / count; i < count; i++) {
    const gint own = gst_cl_net_slice (net, weights, 0, i * each, 1, each);

    sweep.picture = gst_cl_net_slice (net, picture, 1, i * (channels / count), 1, channels / count);
    parts[i] = slide (self, GST_CL_LAYER_CONVOLUTION, sweep,
        spread_groups (net, own, groups / count),
        biases == GST_CL_NO_VALUE ? biases : gst_cl_net_slice (net, biases, 0, i * each, 1, each));
  }
  return gst_cl_net_concat (net, parts, count, 1);
}

gint
gst_cl_lower_conv (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const GstClDims filter = gst_cl_lowering_shape (self, 1);
  const gint groups = gst_cl_lowering_int (self, "group", 1);

  if (filter.rank != 3 && filter.rank != 4)
    return gst_cl_net_fail (net, "only windows of one or two dimensions are supported");

  Sweep sweep = read_sweep (
      self, (GstClFloats){ (gfloat[]){ filter.dims[2], filter.dims[3] }, filter.rank - 2 });
  const gint *size = sweep.window.size, biases = gst_cl_lowering_input (self, 2);
  const gint weights = gst_cl_net_reshape (net, gst_cl_lowering_input (self, 1),
      (GstClDims){ 4, { filter.dims[0], filter.dims[1], size[0], size[1] } });

  absorb_pad (self, &sweep, 0);
  for (gint axis = 0; axis < 2; axis++) {
    if (fits_window (&sweep, axis))
      continue;
    sweep.picture = gst_cl_lowering_pad (
        self, sweep.picture, 2 + axis, sweep.window.padding[axis], sweep.after[axis], 0);
    sweep.window.padding[axis] = sweep.after[axis] = 0;
  }
  if (net->error)
    return GST_CL_NET_INPUT;
  return from_picture (self,
      groups == filter.dims[0] && groups == gst_cl_net_shape (net, sweep.picture).dims[1]
          ? slide (self, GST_CL_LAYER_DEPTHWISE, sweep, weights, biases)
          : convolve_groups (self, sweep, weights, biases, groups));
}

/* With windows that do not overlap, it is a 1x1 convolution whose channels are dealt out to them.
 */
gint
gst_cl_lower_conv_transpose (const GstClLowering *self, gint unused)
{
  GstClNet *net = self->net;
  const GstClDims picture = gst_cl_lowering_shape (self, 0);
  const GstClDims filter = gst_cl_lowering_shape (self, 1);
  const GstClFloats strides = gst_cl_lowering_list (self, "strides", -1);
  const gint down = filter.dims[2], across = filter.dims[3], channels = filter.dims[1];

  if (filter.rank != 4 || gst_cl_floats_get (strides, 0, 1) != down ||
      gst_cl_floats_get (strides, 1, 1) != across || MAX (down, across) > GST_CL_NET_MAX_WINDOW)
    return gst_cl_net_fail (net, "only a window that is as large as its stride is supported");

  const gint filters = down * across * channels;
  gint weights =
      gst_cl_net_transpose (net, gst_cl_lowering_input (self, 1), (gint[]){ 2, 3, 1, 0 });
  gint biases = gst_cl_lowering_input (self, 2);

  weights = gst_cl_net_reshape (net, weights, (GstClDims){ 4, { filters, filter.dims[0], 1, 1 } });
  if (biases != GST_CL_NO_VALUE)
    biases = gst_cl_net_expand (net, biases, (GstClDims){ 2, { down * across, channels } });

  gint value = slide (self, GST_CL_LAYER_CONVOLUTION,
      (Sweep){ gst_cl_lowering_input (self, 0), { { 1, 1 }, { 1, 1 }, .dilation = { 1, 1 } } },
      weights, biases);

  if (net->error)
    return value;
  value = gst_cl_net_reshape (
      net, value, (GstClDims){ 5, { down, across, channels, picture.dims[2], picture.dims[3] } });
  value = gst_cl_net_transpose (net, value, (gint[]){ 2, 3, 0, 4, 1 });
  return gst_cl_net_reshape (net, value,
      (GstClDims){ 4, { 1, channels, picture.dims[2] * down, picture.dims[3] * across } });
}

/* Rounding up is padding, as far as the last window still starts in the picture. */
static void
round_up (Sweep *sweep)
{
  for (gint axis = 0; axis < 2; axis++) {
    const gint reach = sweep->after[axis] + sweep->window.stride[axis];

    sweep->after[axis] =
        MAX (MIN (reach, gst_cl_window_get_extent (&sweep->window, axis)) - 1, sweep->after[axis]);
  }
}

/* @mean counted every tap. This counts only those from @first to before @end along @axis, in the
 * pixels of the input. */
static gint
recount (GstClNet *net, gint mean, const GstClWindow *window, gint axis, gint first, gint end)
{
  const gint length = gst_cl_net_shape (net, mean).dims[2 + axis];
  gboolean differs = FALSE;
  gfloat *factors;
  const gint constant =
      gst_cl_net_add_numbers (net, (GstClDims){ 2 - axis, { length, 1 } }, FALSE, &factors);

  for (gint i = 0; factors && i < length; i++) {
    gint count = 0;

    for (gint tap = 0; tap < window->size[axis]; tap++) {
      const gint at =
          i * window->stride[axis] + tap * window->dilation[axis] - window->padding[axis];

      count += at >= first && at < end;
    }
    factors[i] = (gfloat) window->size[axis] / (gfloat) MAX (count, 1);
    differs |= count != window->size[axis];
  }
  return differs ? gst_cl_net_combine (net, GST_CL_LAYER_MULTIPLY, mean, constant) : mean;
}

/* A depthwise convolution. @given is the sweep before rounding up and before it took a Pad over. */
static gint
average (const GstClLowering *self, Sweep sweep, Sweep given)
{
  GstClNet *net = self->net;
  const gint *size = sweep.window.size;
  const gboolean counts_padding = gst_cl_lowering_int (self, "count_include_pad", 0) != 0;
  const gint weights = gst_cl_net_expand (net,
      gst_cl_lowering_scalar (self, 1.0F / (gfloat) (size[0] * size[1]), FALSE),
      (GstClDims){ 4, { gst_cl_net_shape (net, sweep.picture).dims[1], 1, size[0], size[1] } });
  gint value = slide (self, GST_CL_LAYER_DEPTHWISE, sweep, weights, GST_CL_NO_VALUE);

  for (gint axis = 0; axis < 2 && !net->error; axis++)
    value = recount (net, value, &given.window, axis, -counts_padding * given.window.padding[axis],
        side_of (self, &given, axis) + counts_padding * given.after[axis]);
  return value;
}

gint
gst_cl_lower_pool (const GstClLowering *self, gint layer)
{
  const Sweep given = read_sweep (self, gst_cl_lowering_list (self, "kernel_shape", -1));
  Sweep sweep = given;

  if (self->net->error)
    return GST_CL_NET_INPUT;
  if (gst_cl_lowering_int (self, "ceil_mode", 0))
    round_up (&sweep);
  absorb_pad (self, &sweep, layer == GST_CL_LAYER_MAX_POOL ? -INFINITY : 0);
  return from_picture (self,
      layer == GST_CL_LAYER_MAX_POOL ? slide (self, layer, sweep, GST_CL_NO_VALUE, GST_CL_NO_VALUE)
                                     : average (self, sweep, given));
}

/* One axis of a resized picture. */
typedef struct {
  gint from, to;
  gdouble factor;
} Stretch;

static gboolean
read_stretches (const GstClLowering *self, Stretch stretches[4])
{
  const GstClFloats scales = gst_cl_lowering_list (self, "scales", self->opset < 11 ? 1 : 2);
  const GstClFloats sizes = gst_cl_lowering_list (self, "sizes", 3);
  const GstClFloats axes = gst_cl_lowering_list (self, "axes", -1);
  const GstClDims shape = gst_cl_lowering_shape (self, 0);
  const gint count = sizes.count ? sizes.count : scales.count;

  if (shape.rank != 4 || count != (axes.count ? axes.count : 4) || count > 4)
    return FALSE;
  for (gint i = 0; i < 4; i++)
    stretches[i] = (Stretch){ shape.dims[i], shape.dims[i], 1 };
  for (gint i = 0; i < count; i++) {
    Stretch *own = &stretches[gst_cl_lowering_axis (self, gst_cl_floats_get (axes, i, i), 4)];
    const gfloat size = sizes.count ? sizes.at[i] : scales.at[i] * (gfloat) own->from;

    own->to = gst_cl_floats_get ((GstClFloats){ &size, 1 }, 0, 0);
    own->factor = sizes.count ? (gdouble) own->to / own->from : scales.at[i];
    if (own->to < 1 || own->from < 1)
      return FALSE;
  }
  return stretches[0].factor == 1 && stretches[1].factor == 1;
}

static gint
greatest_divisor (gint a, gint b)
{
  return b ? greatest_divisor (b, a % b) : a;
}

/* What makes the floor of a position the nearest pixel. Positions are multiples of half of
 * 1 / @parts, so a nudge that is smaller than that decides ties, and nothing else. */
static gdouble
find_rounding (const GstClLowering *self, Stretch stretch, gint parts)
{
  const gchar *old = stretch.factor < 1 ? "ceil" : "floor";
  const gchar *mode =
      gst_cl_lowering_word (self, "nearest_mode", self->opset < 11 ? old : "round_prefer_floor");
  const gdouble nudge = 0.125 / parts;

  if (g_str_has_prefix (mode, "round"))
    return g_str_has_suffix (mode, "ceil") ? 0.5 + nudge : 0.5 - nudge;
  return g_str_equal (mode, "ceil") ? 1 - nudge : nudge;
}

static void
place_pixels (const GstClLowering *self, Stretch stretch, gboolean nearest,
    GstClResampling *resampling, gint axis)
{
  const gchar *mode = gst_cl_lowering_word (
      self, "coordinate_transformation_mode", self->opset < 11 ? "asymmetric" : "half_pixel");
  gdouble scale = 1 / stretch.factor, shift = scale / 2 - 0.5;
  gint parts = stretch.to;

  if (fabs (stretch.from * stretch.factor - stretch.to) < 1e-3)
    parts /= greatest_divisor (stretch.from, stretch.to);
  if (g_str_equal (mode, "align_corners")) {
    parts = MAX (stretch.to - 1, 1);
    scale = (stretch.from - 1.0) / parts;
    shift = 0;
  } else if (g_str_equal (mode, "tf_half_pixel_for_nn")) {
    shift = scale / 2;
  } else if (g_str_equal (mode, "asymmetric") ||
      (g_str_equal (mode, "pytorch_half_pixel") && stretch.to == 1)) {
    shift = 0;
  }
  resampling->scale[axis] = (gfloat) scale;
  resampling->shift[axis] = (gfloat) (shift + (nearest ? find_rounding (self, stretch, parts) : 0));
}

gint
gst_cl_lower_resize (const GstClLowering *self, gint unused)
{
  const gboolean nearest = g_str_equal (gst_cl_lowering_word (self, "mode", "nearest"), "nearest");
  GstClResampling resampling;
  Stretch stretches[4];

  if (!read_stretches (self, stretches))
    return gst_cl_net_fail (self->net, "only the height and the width of a picture can be resized");
  for (gint axis = 0; axis < 2; axis++)
    place_pixels (self, stretches[2 + axis], nearest, &resampling, axis);
  return gst_cl_net_resize (self->net, nearest ? GST_CL_LAYER_NEAREST : GST_CL_LAYER_BILINEAR,
      gst_cl_lowering_input (self, 0), (gint[]){ stretches[2].to, stretches[3].to }, resampling);
}
