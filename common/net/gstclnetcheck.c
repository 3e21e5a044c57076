/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a network's kernels, after checking the fast ones against the plain one. */
#include "gstclnetcheck.h"

#include "gstclnetfuse.h"
#include "gstclnetplan.h"
#include "gstclnetprocessor.h"

#include <math.h>

/* No size is a multiple of a vector or a tile, and the largest tile does not hold them. */
#define WIDTH 19
#define HEIGHT 9
#define CHANNELS 37
#define SLIDING_CHANNELS 61
#define FILTERS 101

/* Large enough for each of a CPU's methods, and no multiple of a cell. */
#define CPU_WIDTH 54
#define CPU_HEIGHT 42

/* Results are about 1. The first two allow for 16 bits. */
#define TOLERANCE 0.02
#define BFLOAT16_TOLERANCE 0.04
#define CPU_TOLERANCE 1e-4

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
add_window (GstClNet *net, GRand *random, GstClLayerKind layer, gint picture, gint filters,
    gint side, gint stride)
{
  const gint depth =
      layer == GST_CL_LAYER_CONVOLUTION ? gst_cl_net_shape (net, picture).dims[1] : 1;
  const gint before = (side - 1) / 2, after[] = { side / 2, side / 2 };
  gint weights = GST_CL_NO_VALUE, biases = GST_CL_NO_VALUE;

  if (layer != GST_CL_LAYER_MAX_POOL) {
    weights = add_noise (
        net, random, (GstClDims){ 4, { filters, depth, side, side } }, 2 / sqrt (depth) / side);
    biases = add_noise (net, random, (GstClDims){ 1, { filters } }, 1);
  }
  return gst_cl_net_slide (net, layer, picture, weights, biases,
      (GstClWindow){ { side, side }, { stride, stride }, { before, before }, { 1, 1 } }, after);
}

static gint
add_convolution (GstClNet *net, GRand *random, gint picture, gint filters, gint side)
{
  return add_window (net, random, GST_CL_LAYER_CONVOLUTION, picture, filters, side, 1);
}

/* A product of a constant matrix and the pixels of @picture. */
static gint
add_product (GstClNet *net, GRand *random, gint picture)
{
  const GstClDims shape = gst_cl_net_shape (net, picture);
  const gint rows = gst_cl_net_reshape (
      net, picture, (GstClDims){ 2, { shape.dims[1], shape.dims[2] * shape.dims[3] } });

  return gst_cl_net_multiply_matrices (
      net, add_noise (net, random, (GstClDims){ 3, { 2, HEIGHT, shape.dims[1] } }, 0.1), rows);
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
  const gint product = add_product (net, random, second);

  g_array_append_val (net->outputs, third);
  g_array_append_val (net->outputs, product);
  gst_cl_net_fuse (net);
  return net;
}

/* Two chains of layers from the input, which between them have every method. */
static GstClNet *
build_cpu_network (GRand *random, gint width, gint height)
{
  static const struct {
    GstClLayerKind layer;
    gint filters, side, stride;
    GstClActivationKind activation;
  } chains[][6] = {
    { { GST_CL_LAYER_CONVOLUTION, CHANNELS, 6, 2, GST_CL_ACTIVATION_SILU },
        { GST_CL_LAYER_CONVOLUTION, FILTERS, 1, 1, GST_CL_ACTIVATION_RELU },
        { GST_CL_LAYER_DEPTHWISE, FILTERS, 3, 1, GST_CL_ACTIVATION_RELU },
        { GST_CL_LAYER_CONVOLUTION, 64, 3, 2, GST_CL_ACTIVATION_SILU },
        { GST_CL_LAYER_CONVOLUTION, 64, 3, 1, GST_CL_ACTIVATION_RELU },
        { GST_CL_LAYER_MAX_POOL, 64, 5, 1 } },
    { { GST_CL_LAYER_CONVOLUTION, 19, 3, 1, GST_CL_ACTIVATION_RELU },
        { GST_CL_LAYER_DEPTHWISE, 19, 3, 2, GST_CL_ACTIVATION_SILU },
        { GST_CL_LAYER_CONVOLUTION, 19, 3, 1 }, { GST_CL_LAYER_MAX_POOL, 19, 2, 2 },
        { GST_CL_LAYER_DEPTHWISE, 19, 5, 1 }, { GST_CL_LAYER_CONVOLUTION, 5, 1, 1 } },
  };
  GstClNet *net = gst_cl_net_new (width, height);

  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    gint picture = GST_CL_NET_INPUT;

    for (gsize j = 0; j < G_N_ELEMENTS (chains[i]); j++) {
      picture = add_window (net, random, chains[i][j].layer, picture, chains[i][j].filters,
          chains[i][j].side, chains[i][j].stride);
      if (chains[i][j].activation)
        picture = gst_cl_net_activate (net, picture, (GstClActivation){ chains[i][j].activation });
    }

    const gint outputs[] = { gst_cl_net_combine (net, GST_CL_LAYER_ADD, picture, picture),
      add_product (net, random, picture) };

    g_array_append_vals (net->outputs, outputs, G_N_ELEMENTS (outputs));
  }
  gst_cl_net_fuse (net);
  return net;
}

/* The outputs in so many @ways, one after another. A GPU's ways are its tiles. A CPU's workers
 * first share a picture, and then have one each. */
static GArray *
run (GstClQueue *queue, const GstClNet *net, GstClNetTarget target, gint ways, const gfloat *input)
{
  const gint units = (gint) gst_cl_queue_get_compute_units (queue);
  GArray *outputs = g_array_new (FALSE, FALSE, sizeof (gfloat));
  GstClNetWeights weights = { 0 };
  GstClNetPlan plan = { 0 };
  GError *error = NULL;

  if (gst_cl_net_weights_init (&weights, queue, net, target, &error) &&
      gst_cl_net_plan_init (&plan, queue, net, &weights, &error)) {
    for (plan.tile = 0; plan.tile < ways; plan.tile++) {
      const gint on_cpu = plan.tile == 0 ? 1 : units;

      gst_cl_net_plan_run (
          &plan, queue, input, gst_cl_net_target_is_gpu (target) ? 2 : on_cpu, outputs);
    }
  } else {
    gst_cl_queue_fail (queue, error);
  }
  gst_cl_net_plan_clear (&plan);
  gst_cl_net_weights_clear (&weights);
  return outputs;
}

static gboolean
compare (GstClQueue *queue, GstClNet *net, GRand *random, GstClNetTarget target, GError **error)
{
  static const gchar *const names[] = { [GST_CL_NET_KERNELS_CPU] = "CPU's fast layers",
    [GST_CL_NET_KERNELS_TILES] = "standard convolutions",
    [GST_CL_NET_KERNELS_MATRIX_UNITS] = "matrix units' convolutions" };
  const gboolean gpu = gst_cl_net_target_is_gpu (target);
  const GstClNetTarget reference = { gpu ? GST_CL_NET_KERNELS_PLAIN : GST_CL_NET_KERNELS_PLAIN_CPU,
    target.halves, target.bfloat16 };
  const gdouble tolerance = gpu ? TOLERANCE : target.bfloat16 ? BFLOAT16_TOLERANCE : CPU_TOLERANCE;
  g_autoptr (GstClQueue) own = gst_cl_queue_new (gst_cl_queue_get_context (queue), error);
  const gint input = add_noise (net, random, gst_cl_net_shape (net, GST_CL_NET_INPUT), 1);
  const gfloat *pixels = g_bytes_get_data (gst_cl_net_value (net, input)->data, NULL);

  if (!own)
    return FALSE;

  g_autoptr (GArray) plain = run (own, net, reference, 1, pixels);
  g_autoptr (GArray) fast =
      run (own, net, target, gpu ? gst_cl_net_count_tiles (target) : 2, pixels);

  if (!gst_cl_queue_submit (own, error))
    return FALSE;
  for (guint i = 0; i < fast->len; i++) {
    const gfloat found = g_array_index (fast, gfloat, i);
    const gfloat first = g_array_index (fast, gfloat, i % plain->len);
    const gfloat expected = g_array_index (plain, gfloat, i % plain->len);

    if (fabsf (found - expected) <= tolerance && found == first)
      continue;
    g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
        "%s %u of the %s gives %.9g, but the first gives %.9g and the plain kernel %.9g",
        gpu ? "Tile" : "Run", i / plain->len,
        target.bfloat16 ? "layers in bfloat16" : names[target.kernels], found, first, expected);
    return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_net_check_tiles (GstClQueue *queue, GstClNetTarget target, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GstClNet) net = build_network (random);

  return compare (queue, net, random, target, error);
}

gboolean
gst_cl_net_check_methods (
    GstClQueue *queue, GstClNetTarget target, gint width, gint height, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GstClNet) net = build_cpu_network (random, width, height);

  return compare (queue, net, random, target, error);
}

static gboolean
passes (GstClQueue *queue, GstClNetTarget target, gboolean must)
{
  g_autoptr (GError) error = NULL;

  if (gst_cl_net_target_is_gpu (target)
          ? gst_cl_net_check_tiles (queue, target, &error)
          : gst_cl_net_check_methods (queue, target, CPU_WIDTH, CPU_HEIGHT, &error))
    return TRUE;
  GST_WARNING ("%s", error->message);
  if (must)
    gst_cl_queue_fail (queue, g_steal_pointer (&error));
  return FALSE;
}

static GstClNetTarget
choose_for_cpu (GstClQueue *queue, GstClPrecision precision, gboolean checks_all)
{
  GstClNetTarget target = { GST_CL_NET_KERNELS_CPU };

  for (; checks_all && target.bfloat16 < GST_CL_BFLOAT16_EMULATED; target.bfloat16++) {
    if (!target.bfloat16 || gst_cl_net_can_use_bfloat16 (queue, target.bfloat16))
      passes (queue, target, TRUE);
  }
  target.bfloat16 = precision == GST_CL_PRECISION_FLOAT32 ? GST_CL_BFLOAT16_NONE
                                                          : gst_cl_net_choose_bfloat16 (queue);
  if (target.bfloat16 && !passes (queue, target, checks_all))
    target.bfloat16 = GST_CL_BFLOAT16_NONE;
  return target;
}

GstClNetTarget
gst_cl_net_choose_target (GstClQueue *queue, const GstClNet *net, GstClPrecision precision)
{
  const gboolean checks_all = g_getenv ("GST_CL_CHECK") != NULL;
  const GstClNetTarget matrix_units = { GST_CL_NET_KERNELS_MATRIX_UNITS, TRUE };

  if (!gst_cl_queue_is_gpu (queue))
    return choose_for_cpu (queue, precision, checks_all);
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
