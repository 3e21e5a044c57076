/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's filters on the device. Each kernel's file describes its layout. */
#include "gstclnetweights.h"

#include "gstclnetmethod.h"
#include "net-gpu.h"

#include <math.h>

/* Training leaves weights so small that their products are denormal, which slows some CPUs down a
 * hundredfold. */
#define NEGLIGIBLE 1e-20F

/* Floats. A tile that reaches past the last filter reads, and ignores, up to so many more. */
#define SLACK 2048

#define STEP_CHANNELS (GST_CL_NET_MATRIX_STEP * GST_CL_NET_MATRIX_LANES)

/* One filter operation, on its way to the device. */
typedef struct {
  GstClFilterPlace *place;
  GstClNetKernels kernels; /* that read it */
  gint filters, taps, depth; /* with their padding */
  gboolean is_bfloat16;
} Packing;

static Packing
plan_packing (GstClFilterPlace *place, const GstClOp *op, GstClNetTarget target)
{
  const gint *dims = place->given_weights.shape.dims;
  const gboolean dense = op->layer == GST_CL_LAYER_CONVOLUTION;

  if (!gst_cl_net_target_is_gpu (target)) {
    const gboolean is_bfloat16 = gst_cl_net_suits_bfloat16 (op, dims[0], dims[1], target);

    return (Packing){ place, GST_CL_NET_KERNELS_CPU, GST_ROUND_UP_N (dims[0], GST_CL_NET_CPU_LANES),
      dims[2] * dims[3], is_bfloat16 ? GST_ROUND_UP_N (dims[1], GST_CL_NET_SLICE) : dims[1],
      is_bfloat16 };
  }

  target.kernels =
      gst_cl_op_is_tiled (op, dims[0], dims[1]) ? target.kernels : GST_CL_NET_KERNELS_PLAIN;

  const gint lanes = gst_cl_net_target_get_lanes (target);
  const gint vectors = gst_cl_divide_up (dims[1], lanes);

  /* A short block lets the taps of a window meet their pixels in the cache. */
  place->block =
      target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS && vectors % GST_CL_NET_MATRIX_STEP == 0
      ? GST_CL_NET_MATRIX_STEP
      : vectors;
  return (Packing){ place, target.kernels, GST_ROUND_UP_N (dims[0], GST_CL_NET_FILTER_STEP),
    dims[2] * dims[3], dense ? vectors * lanes : 1 };
}

/* In floats. */
static gint64
packed_size (const Packing *self)
{
  const gint64 channels = (gint64) self->taps * self->depth;

  return self->filters *
      (self->kernels == GST_CL_NET_KERNELS_MATRIX_UNITS
              ? GST_ROUND_UP_N (channels, STEP_CHANNELS) / 2
              : channels / (self->is_bfloat16 ? 2 : 1));
}

/* Where a weight lies, in elements of its own type. */
static gint
locate (const Packing *self, gint filter, gint tap, gint channel)
{
  if (self->is_bfloat16) {
    const gint slice = (filter / GST_CL_NET_CPU_LANES * self->depth + channel) / GST_CL_NET_SLICE;
    const gint pair =
        ((slice * self->taps + tap) * GST_CL_NET_SLICE + channel % GST_CL_NET_SLICE) / 2;

    return (pair * GST_CL_NET_CPU_LANES + filter % GST_CL_NET_CPU_LANES) * 2 + channel % 2;
  }
  if (self->kernels == GST_CL_NET_KERNELS_CPU)
    return ((filter / GST_CL_NET_CPU_LANES * self->taps + tap) * self->depth + channel) *
        GST_CL_NET_CPU_LANES +
        filter % GST_CL_NET_CPU_LANES;
  if (self->kernels != GST_CL_NET_KERNELS_MATRIX_UNITS)
    return (tap * self->depth + channel) * self->filters + filter;

  const gint block = self->place->block * GST_CL_NET_MATRIX_LANES;
  const gint in_sum = (channel / block * self->taps + tap) * block + channel % block;

  /* Of a block's rows, a thread has 2i, 2i + 1, 2i + 8 and 2i + 9. */
  const gint row = (filter & ~15) | (filter & 2) << 2 | (filter & 12) >> 1 | (filter & 1);

  return (in_sum / STEP_CHANNELS * self->filters + row) * STEP_CHANNELS + in_sum % STEP_CHANNELS;
}

void
gst_cl_net_weights_list_summands (
    const GstClNetWeights *self, gint filter, const GstClNetLayer *layer, GArray *summands)
{
  const GstClWindow *window = &layer->window;
  const gint lanes = gst_cl_net_target_get_lanes (self->target);
  const gint block = self->filters[filter].block * lanes;

  for (gint start = 0; start < layer->depth; start += block) {
    for (gint tap = 0; tap < window->size[0] * window->size[1]; tap++) {
      const gint down = tap / window->size[1] * window->dilation[0];
      const gint across = tap % window->size[1] * window->dilation[1];

      for (gint channel = start; channel < start + block; channel += lanes) {
        const GstClSummand summand = { down, across,
          down * layer->first.strides[0] + across * layer->first.strides[1] + channel,
          MIN (layer->depth - channel, lanes) };

        g_array_append_val (summands, summand);
      }
    }
  }
}

guint16
gst_cl_to_half (gfloat number)
{
  /* Adding 0.5 leaves the digits of a denormal half at the end of a float. */
  const GFloatIEEE754 size = { fabsf (number) }, denormal = { fabsf (number) + 0.5F };
  const guint rebased = ((guint) size.mpn.biased_exponent - 112) << 23 | size.mpn.mantissa;
  const guint nearest_even = (rebased + 0xfff + (rebased >> 13 & 1)) >> 13;

  return (signbit (number) ? 0x8000 : 0) |
      (size.v_float < 0x1p-14F ? denormal.mpn.mantissa : nearest_even);
}

/* The nearest, and from a tie the even one. Processors take denormal ones as 0, at full speed. */
static guint16
to_bfloat16 (gfloat number)
{
  guint32 bits;

  memcpy (&bits, &number, sizeof bits);
  return isnan (number) ? G_MAXUINT16 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static void
pack (const Packing *self, gfloat *packed)
{
  const GstClFilterPlace *place = self->place;
  const gint *dims = place->given_weights.shape.dims, count = dims[1] * self->taps;
  const gfloat *from = g_bytes_get_data (place->given_weights.data, NULL);
  g_autofree gint *places =
      g_new (gint, count); /* of the first filter's; the others' are shifted */

  for (gint i = 0; i < count; i++)
    places[i] = locate (self, 0, i % self->taps, i / self->taps);
  for (gint filter = 0; filter < dims[0]; filter++, from += count) {
    const gint shift = locate (self, filter, 0, 0);
    guint16 *halves = (guint16 *) (packed + place->weights) + shift;

    if (self->kernels == GST_CL_NET_KERNELS_MATRIX_UNITS) {
      for (gint i = 0; i < count; i++)
        halves[places[i]] = gst_cl_to_half (from[i]);
    } else if (self->is_bfloat16) {
      for (gint i = 0; i < count; i++)
        halves[places[i]] = to_bfloat16 (from[i]);
    } else {
      for (gint i = 0; i < count; i++)
        packed[place->weights + shift + places[i]] = fabsf (from[i]) < NEGLIGIBLE ? 0 : from[i];
    }
  }
  if (place->given_biases.data)
    memcpy (packed + place->biases, g_bytes_get_data (place->given_biases.data, NULL),
        dims[0] * sizeof (gfloat));
}

static GstClTensor
tensor_of (const GstClNet *net, gint value)
{
  return value == GST_CL_NO_VALUE ? (GstClTensor){ 0 } : *gst_cl_net_value (net, value);
}

static GstClTensor
ref_tensor (GstClTensor tensor)
{
  if (tensor.data)
    g_bytes_ref (tensor.data);
  return tensor;
}

gboolean
gst_cl_net_weights_init (GstClNetWeights *self, GstClQueue *queue, const GstClNet *net,
    GstClNetTarget target, GError **error)
{
  g_autoptr (GArray) packings = g_array_new (FALSE, FALSE, sizeof (Packing));
  gint64 size = 0;

  self->target = target;
  self->n_filters = net->n_filters;
  self->filters = g_new0 (GstClFilterPlace, net->n_filters + 1);
  for (guint i = 0; i < net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (net, i);

    if (!gst_cl_op_is_filter (op))
      continue;

    GstClFilterPlace *place = &self->filters[op->filter];

    place->given_weights = ref_tensor (tensor_of (net, op->weights));
    place->given_biases = ref_tensor (tensor_of (net, op->biases));

    const Packing packing = plan_packing (place, op, target);
    const gint64 biases = size + packed_size (&packing);

    if (biases + packing.filters > GST_CL_MAX_ELEMENTS) {
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
          "its weights are past the limit of 1 GiB on the device; use a smaller model");
      return FALSE;
    }
    place->weights = (gint) size;
    place->biases = (gint) biases;
    size = GST_ROUND_UP_32 (biases + packing.filters);
    g_array_append_val (packings, packing);
  }

  g_autofree gfloat *packed = g_new0 (gfloat, size + SLACK);

  for (guint i = 0; i < packings->len; i++)
    pack (&g_array_index (packings, Packing, i), packed);
  gst_cl_array_write (&self->array, queue, packed, (size + SLACK) * sizeof *packed);
  return TRUE;
}

void
gst_cl_net_weights_clear (GstClNetWeights *self)
{
  for (gint i = 0; i < self->n_filters; i++) {
    g_bytes_unref (self->filters[i].given_weights.data);
    g_bytes_unref (self->filters[i].given_biases.data);
  }
  gst_cl_array_clear (&self->array);
  g_free (self->filters);
  *self = (GstClNetWeights){ 0 };
}

static gboolean
are_same (GstClTensor a, GstClTensor b)
{
  return gst_cl_dims_equal (&a.shape, &b.shape) &&
      (a.data == b.data || (a.data && b.data && g_bytes_equal (a.data, b.data)));
}

gboolean
gst_cl_net_weights_match (const GstClNetWeights *self, const GstClNet *net)
{
  for (guint i = 0; i < net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (net, i);

    if (gst_cl_op_is_filter (op) &&
        !(op->filter < self->n_filters &&
            are_same (self->filters[op->filter].given_weights, tensor_of (net, op->weights)) &&
            are_same (self->filters[op->filter].given_biases, tensor_of (net, op->biases))))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_net_fits_halves (const GstClNet *net)
{
  for (guint i = 0; i < net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (net, i);
    gsize size = 0;
    const gfloat *weights = gst_cl_op_is_filter (op)
        ? g_bytes_get_data (tensor_of (net, op->weights).data, &size)
        : NULL;

    for (gsize j = 0; j < size / sizeof (gfloat); j++) {
      if (!(fabsf (weights[j]) <= GST_CL_NET_HALF_MAX))
        return FALSE;
    }
  }
  return TRUE;
}
