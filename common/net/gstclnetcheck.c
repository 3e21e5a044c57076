/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a network's kernels, after checking the fast ones against the plain one. */
#include "gstclnetcheck.h"

#include "gstclnetfuse.h"
#include "gstclnetplan.h"

#include <math.h>

/* No size is a multiple of a vector or a tile, and the largest tile does not hold them. */
#define WIDTH 19
#define HEIGHT 9
#define CHANNELS 37
#define SLIDING_CHANNELS 61
#define FILTERS 101

/* Results are about 1. This allows for 16 bits. */
#define TOLERANCE 0.02

static gint
add_noise (GstClNet *net, GRand *random, GstClDims shape, gdouble reach)
{
  gfloat *numbers;
  const gint value = gst_cl_net_add_numbers (net, shape, FALSE, &numbers);

  for (gint i = 0; i < gst_cl_dims_count (&shape); i++)
    numbers[i] = (gfloat) g_rand_double_range (random, -reach, reach);
  return value;
}

static gint
add_convolution (GstClNet *net, GRand *random, gint picture, gint filters, gint side)
{
  const gint depth = gst_cl_net_shape (net, picture).dims[1], padding[] = { side / 2, side / 2 };
  const gint weights = add_noise (
      net, random, (GstClDims){ 4, { filters, depth, side, side } }, 2 / sqrt (depth) / side);
  const gint biases = add_noise (net, random, (GstClDims){ 1, { filters } }, 1);

  return gst_cl_net_slide (net, GST_CL_LAYER_CONVOLUTION, picture, weights, biases,
      (GstClWindow){ { side, side }, { 1, 1 }, { padding[0], padding[1] }, { 1, 1 } }, padding);
}

static GstClNet *
build_network (GRand *random)
{
  const GstClActivation silu = { GST_CL_ACTIVATION_SILU };
  GstClNet *net = gst_cl_net_new (WIDTH, HEIGHT);
  const gint first = add_convolution (net, random, GST_CL_NET_INPUT, CHANNELS, 3);
  const gint second = gst_cl_net_combine (net, GST_CL_LAYER_ADD, first,
      gst_cl_net_activate (net, add_convolution (net, random, first, CHANNELS, 3), silu));
  const gint third = add_convolution (
      net, random, add_convolution (net, random, second, SLIDING_CHANNELS, 1), FILTERS, 3);

  const gint rows =
      gst_cl_net_reshape (net, second, (GstClDims){ 2, { CHANNELS, WIDTH * HEIGHT } });
  const gint product = gst_cl_net_multiply_matrices (
      net, add_noise (net, random, (GstClDims){ 3, { 2, HEIGHT, CHANNELS } }, 0.1), rows);

  g_array_append_val (net->outputs, third);
  g_array_append_val (net->outputs, product);
  gst_cl_net_fuse (net);
  return net;
}

/* The outputs with each of @tiles, one after another. */
static GArray *
run (GstClQueue *queue, const GstClNet *net, GstClNetTarget target, gint tiles, const gfloat *input)
{
  GArray *outputs = g_array_new (FALSE, FALSE, sizeof (gfloat));
  GstClNetWeights weights = { 0 };
  GstClNetPlan plan = { 0 };
  GError *error = NULL;

  if (gst_cl_net_weights_init (&weights, queue, net, target, &error) &&
      gst_cl_net_plan_init (&plan, queue, net, &weights, &error)) {
    for (plan.tile = 0; plan.tile < tiles; plan.tile++)
      gst_cl_net_plan_run (&plan, queue, input, 2, outputs);
  } else {
    gst_cl_queue_fail (queue, error);
  }
  gst_cl_net_plan_clear (&plan);
  gst_cl_net_weights_clear (&weights);
  return outputs;
}

gboolean
gst_cl_net_check_tiles (GstClQueue *queue, GstClNetTarget target, GError **error)
{
  g_autoptr (GstClQueue) own = gst_cl_queue_new (gst_cl_queue_get_context (queue), error);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GstClNet) net = build_network (random);
  const gint input = add_noise (net, random, gst_cl_net_shape (net, GST_CL_NET_INPUT), 1);
  const gfloat *pixels = g_bytes_get_data (gst_cl_net_value (net, input)->data, NULL);

  if (!own)
    return FALSE;

  g_autoptr (GArray) plain =
      run (own, net, (GstClNetTarget){ GST_CL_NET_KERNELS_PLAIN, target.halves }, 1, pixels);
  g_autoptr (GArray) tiled = run (own, net, target, gst_cl_net_count_tiles (target), pixels);

  if (!gst_cl_queue_submit (own, error))
    return FALSE;
  for (guint i = 0; i < tiled->len; i++) {
    const gfloat found = g_array_index (tiled, gfloat, i);
    const gfloat expected = g_array_index (plain, gfloat, i % plain->len);

    if (fabsf (found - expected) <= TOLERANCE &&
        found == g_array_index (tiled, gfloat, i % plain->len))
      continue;
    g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
        "Tile %u of the %s convolutions gives %.9g, but the first gives %.9g and the plain kernel "
        "%.9g",
        i / plain->len, target.kernels == GST_CL_NET_KERNELS_TILES ? "standard" : "matrix units'",
        found, g_array_index (tiled, gfloat, i % plain->len), expected);
    return FALSE;
  }
  return TRUE;
}

static gboolean
passes (GstClQueue *queue, GstClNetTarget target, gboolean must)
{
  g_autoptr (GError) error = NULL;

  if (gst_cl_net_check_tiles (queue, target, &error))
    return TRUE;
  GST_WARNING ("%s", error->message);
  if (must)
    gst_cl_queue_fail (queue, g_steal_pointer (&error));
  return FALSE;
}

GstClNetTarget
gst_cl_net_choose_target (GstClQueue *queue, const GstClNet *net, GstClPrecision precision)
{
  const gboolean checks_all = g_getenv ("GST_CL_CHECK") != NULL;
  const GstClNetTarget matrix_units = { GST_CL_NET_KERNELS_MATRIX_UNITS, TRUE };

  if (!gst_cl_queue_is_gpu (queue))
    return (GstClNetTarget){ GST_CL_NET_KERNELS_CPU };
  if (precision != GST_CL_PRECISION_FLOAT32 && !gst_cl_net_fits_halves (net))
    precision = GST_CL_PRECISION_FLOAT32;

  /* Without matrix units, sums take the time, and halves save none. */
  const GstClNetTarget standard = { GST_CL_NET_KERNELS_TILES,
    precision == GST_CL_PRECISION_FLOAT16 };

  if (checks_all)
    passes (queue, standard, TRUE);
  return precision != GST_CL_PRECISION_FLOAT32 &&
          gst_cl_queue_get_matrix_units (queue) != GST_CL_MATRIX_UNITS_NONE &&
          passes (queue, matrix_units, checks_all)
      ? matrix_units
      : standard;
}
