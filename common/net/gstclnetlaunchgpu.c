/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches of a network on a GPU: a kernel for each wave, and groups for each of its layers. */
#include "gstclnetlaunch.h"

#include "net-gpu.h"

#include <math.h>

/* A team grows while a layer has fewer threads than so many for each unit, and each member keeps so
 * many vectors. */
#define THREADS_FOR_A_UNIT 512
#define LEAST_VECTORS 2

/* For a lone picture, the device starts on so many waves while the host lists the others. */
#define EARLY_WAVES 3

/* On matrix units; or, in the standard tiles, one for each team. */
#define SUMMANDS_IN_A_STEP 4

typedef struct {
  const gchar *kernel;
  gint pixels, filters, steps;
} Tile;

#define TILE(pixels, filters, down, pixel_parts, filter_parts, steps, ...) \
  { "convolve_" #pixels "x" #filters "x" #steps, pixels, filters, steps },

static const Tile standard_tiles[] = { GST_CL_NET_STANDARD_TILES (TILE) };
static const Tile matrix_tiles[] = { GST_CL_NET_MATRIX_TILES (TILE) };

/* The cycles that a group takes of its unit. They are fitted to an H100's times for each tile on
 * the layers of six detectors; the choice is then within 3% of the best. */
typedef struct {
  gdouble product; /* for each pixel, filter and step */
  gdouble copy; /* for each pixel or filter of a step that is brought to local memory */
  gdouble output; /* for each pixel and filter */
  gdouble start;

  /* A group that has its unit to itself also waits. */
  gdouble stage_wait, output_wait;
} Speed;

static const Speed standard_speed = { 0.087, 6.5, 2.3, 450 };
static const Speed matrix_speed = { 0.008, 6.5, 0.17, 400, 60, 0.7 };

static GstClDivisor
divisor_of (gint number)
{
  const guint shift = number > 1 ? g_bit_storage (number - 1) : 0;

  return (GstClDivisor){ (guint) (((G_GUINT64_CONSTANT (1) << (31 + shift)) + number - 1) / number),
    shift };
}

/* Those that share one run of a layer, or one pixel. */
static gint
count_vectors (const GstClNetLayer *layer)
{
  if (layer->kind == GST_CL_LAYER_SOFTMAX)
    return 1;
  return gst_cl_divide_up (
      layer->dims[GST_CL_LAYER_IS_ON_PICTURES (layer->kind) ? 2 : GST_CL_NET_RANK - 1],
      GST_CL_NET_GPU_LANES);
}

static gint64
count_threads (const GstClNetLayer *layer)
{
  gint64 threads = (gint64) count_vectors (layer) * layer->team;

  if (GST_CL_LAYER_IS_ON_PICTURES (layer->kind))
    return threads * gst_cl_divide_up (layer->dims[0], GST_CL_NET_PLAIN_ROWS) * layer->dims[1];
  for (gint i = 0; i < GST_CL_NET_RANK - 1; i++)
    threads *= layer->dims[i];
  return threads;
}

void
gst_cl_net_describe_for_gpu (GstClNetLayer *layer, gint units)
{
  gint shared = 0; /* vectors */

  for (gint i = 0; i < GST_CL_NET_RANK - 1; i++)
    layer->by_dims[i] = divisor_of (MAX (layer->dims[i], 1));
  layer->by_dims[GST_CL_NET_RANK - 1] = divisor_of (count_vectors (layer));

  if (layer->kind == GST_CL_LAYER_SOFTMAX)
    shared = layer->dims[GST_CL_NET_RANK - 1] / GST_CL_NET_GPU_LANES;
  else if (GST_CL_LAYER_HAS_DEPTH (layer->kind))
    shared = layer->depth;
  for (layer->team = 1; layer->team < MIN (shared / LEAST_VECTORS, GST_CL_NET_MAX_TEAM) &&
       count_threads (layer) < (gint64) units * THREADS_FOR_A_UNIT;)
    layer->team *= 2;
}

static GstClProgram *
load_program (GstClQueue *queue, GstClNetTarget target, gboolean tiled)
{
  if (tiled && target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS)
    return gst_cl_queue_load (queue, "matrix-gpu.cl", "-cl-denorms-are-zero -DHALVES=1 -DPTX=%d",
        gst_cl_queue_get_matrix_units (queue) == GST_CL_MATRIX_UNITS_NVIDIA);
  return gst_cl_queue_load (queue, tiled ? "tiles-gpu.cl" : "layers-gpu.cl",
      "-cl-denorms-are-zero -DHALVES=%d", target.halves);
}

void
gst_cl_net_load_for_gpu (GstClQueue *queue, GstClNetTarget target)
{
  load_program (queue, target, FALSE);
  load_program (queue, target, target.kernels != GST_CL_NET_KERNELS_PLAIN);
}

gint
gst_cl_net_count_tiles (GstClNetTarget target)
{
  return target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS ? G_N_ELEMENTS (matrix_tiles)
                                                           : G_N_ELEMENTS (standard_tiles);
}

static gint
count_groups (const GstClNetLayer *layer, const Tile *tile)
{
  return gst_cl_divide_up (layer->dims[0] * layer->dims[1], tile->pixels) *
      gst_cl_divide_up (layer->dims[2], tile->filters);
}

static gboolean
slides (const Tile *tile)
{
  return tile->steps == GST_CL_NET_SLIDING_STEPS;
}

/* In cycles. Small tiles fill more units, and large ones copy less for each product. */
static gdouble
estimate_time (const GstClNetRun *run, GstClWave wave, const Tile *tile)
{
  const gboolean matrix = run->weights->target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS;
  const Speed *speed = matrix ? &matrix_speed : &standard_speed;
  const gint outputs = tile->pixels * tile->filters;
  const gint copies =
      tile->steps * tile->filters + (slides (tile) ? 1 : tile->steps) * tile->pixels;
  const gdouble stage_time = speed->product * outputs * tile->steps + speed->copy * copies;
  gdouble groups = 0, stages = 0, longest = 0;

  for (gint i = wave.first; i < wave.first + wave.count; i++) {
    const gdouble own_groups = (gdouble) count_groups (&run->layers[i], tile) * run->batch;
    const gint own_stages =
        gst_cl_divide_up (run->layers[i].n_summands, tile->steps * SUMMANDS_IN_A_STEP);

    groups += own_groups;
    stages += own_groups * own_stages;
    longest = MAX (longest, own_stages);
  }
  return hypot (longest * (stage_time + speed->stage_wait) + outputs * speed->output_wait,
      ceil (groups / gst_cl_queue_get_compute_units (run->queue)) *
          (stages / groups * stage_time + outputs * speed->output + speed->start));
}

static gboolean
suits (GstClWave wave, const Tile *tile)
{
  return !slides (tile) || wave.launch == GST_CL_LAUNCH_SLIDING_CONVOLUTION;
}

static const Tile *
get_tiles (const GstClNetRun *run)
{
  return run->weights->target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS ? matrix_tiles
                                                                         : standard_tiles;
}

gint
gst_cl_net_choose_tile (const GstClNetRun *run, GstClWave wave)
{
  const Tile *tiles = get_tiles (run);
  gdouble least = INFINITY;
  gint best = 0;

  for (gint i = 0; i < gst_cl_net_count_tiles (run->weights->target); i++) {
    const gdouble time = suits (wave, &tiles[i]) ? estimate_time (run, wave, &tiles[i]) : INFINITY;

    if (time < least) {
      least = time;
      best = i;
    }
  }
  return best;
}

static const Tile *
find_tile (const GstClNetRun *run, GstClWave wave, gint wanted)
{
  const Tile *tiles = get_tiles (run);

  if (wanted != GST_CL_BEST_TILE && suits (wave, &tiles[wanted]))
    return &tiles[wanted];
  return &tiles[run->batch == 1 ? wave.tile_for_one : gst_cl_net_choose_tile (run, wave)];
}

static gint
count_product_groups (const GstClNetLayer *layer, gint group)
{
  const gint *dims = layer->dims;

  return dims[0] * dims[1] * dims[2] * dims[3] *
      gst_cl_divide_up (dims[4], group * GST_CL_NET_GPU_LANES / GST_CL_NET_PRODUCT_COLUMNS) *
      gst_cl_divide_up (dims[5], GST_CL_NET_PRODUCT_COLUMNS);
}

/* @tile is NULL unless the wave is of convolutions. */
static void
launch_wave (const GstClNetRun *run, GstClProgram *program, GstClWave wave, const Tile *tile)
{
  const gboolean product = wave.launch == GST_CL_LAUNCH_PRODUCT;
  const gint group = tile && run->weights->target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS
      ? GST_CL_NET_MATRIX_GROUP
      : gst_cl_program_get_group (program);
  const gchar *kernel = product ? "multiply_matrices" : "run_layers";
  cl_int8 group_ends;
  gint groups = 0;

  for (gint i = 0; i < GST_CL_NET_GPU_LAYERS; i++) {
    const GstClNetLayer *layer = &run->layers[wave.first + MIN (i, wave.count - 1)];

    if (i < wave.count && tile)
      groups += count_groups (layer, tile);
    else if (i < wave.count)
      groups += product ? count_product_groups (layer, group)
                        : (gint) ((count_threads (layer) + group - 1) / group);
    group_ends.s[i] = groups;
  }
  gst_cl_queue_run (run->queue, program, tile ? tile->kernel : kernel,
      gst_cl_grid ((gsize) groups * group, run->batch, group, 1), GST_CL_VALUE (run->arena),
      GST_CL_VALUE (run->plan), GST_CL_ARRAY (&run->weights->array), GST_CL_INT (wave.first),
      GST_CL_INT (run->item_size), GST_CL_VALUE (group_ends));
}

void
gst_cl_net_launch_on_gpu (const GstClNetRun *run, gint wanted_tile)
{
  const GstClNetTarget target = run->weights->target;
  GstClProgram *plain = load_program (run->queue, target, FALSE);
  GstClProgram *tiled =
      load_program (run->queue, target, target.kernels != GST_CL_NET_KERNELS_PLAIN);

  for (guint i = 0; i < run->waves->len; i++) {
    const GstClWave wave = g_array_index (run->waves, GstClWave, i);

    if (gst_cl_launch_is_convolution (wave.launch))
      launch_wave (run, tiled, wave, find_tile (run, wave, wanted_tile));
    else
      launch_wave (run, plain, wave, NULL);
    if (run->batch == 1 && i + 1 == EARLY_WAVES)
      gst_cl_queue_flush (run->queue);
  }
}
