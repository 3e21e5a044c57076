/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launches of a network on a GPU: a kernel for each wave, and groups for each of its layers. */
#include "gstclnetlaunch.h"

#include "net-gpu.h"

#include <math.h>

/* A team grows while a layer has fewer threads than so many for each unit, and each member keeps so
 * many vectors. */
#define THREADS_FOR_A_UNIT 512
#define LEAST_VECTORS 8

typedef struct {
  const gchar *kernel;
  gint pixels, filters;
} Tile;

#define TILE(pixels, filters, ...) { "convolve_" #pixels "x" #filters, pixels, filters },

static const Tile standard_tiles[] = { GST_CL_NET_STANDARD_TILES (TILE) };
static const Tile matrix_tiles[] = { GST_CL_NET_MATRIX_TILES (TILE) };

/* The time of a group in cycles of its unit, for each channel of its sum. */
typedef struct {
  gdouble product; /* for each pixel and filter */
  gdouble load; /* for each pixel, and each filter */
  gdouble latency; /* the least, however few groups share the unit */
  gdouble ends; /* the channels that its start and its end are worth */
} Speed;

static const Speed standard_speed = { 1 / 100.0, 1 / 12.0, 16, 32 };
static const Speed matrix_speed = { 1 / 1200.0, 1 / 24.0, 5, 64 };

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

  for (gint i = 0; i < (GST_CL_LAYER_IS_ON_PICTURES (layer->kind) ? 2 : GST_CL_NET_RANK - 1); i++)
    threads *= layer->dims[i];
  return threads;
}

void
gst_cl_net_describe_for_gpu (
    GstClNetLayer *layer, const GstClFilterPlace *filter, GstClNetTarget target, gint units)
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

  if (filter && filter->tiled) {
    const gint taps = layer->window.size[0] * layer->window.size[1];

    layer->order = (GstClSumOrder){ taps *
          gst_cl_divide_up (layer->depth, gst_cl_net_target_get_lanes (target)),
      filter->block, taps * filter->block, divisor_of (filter->block),
      divisor_of (taps * filter->block), divisor_of (layer->window.size[1]) };
  }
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

/* In cycles. Small tiles fill more units, and large ones load less for each product. */
static gdouble
estimate_time (const GstClNetRun *run, GstClWave wave, const Tile *tile)
{
  const GstClNetTarget target = run->weights->target;
  const Speed *speed =
      target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS ? &matrix_speed : &standard_speed;
  const gdouble channel_time =
      speed->product * tile->pixels * tile->filters + speed->load * (tile->pixels + tile->filters);
  gdouble groups = 0, channels = 0, longest = 0;

  for (gint i = wave.first; i < wave.first + wave.count; i++) {
    const gdouble own_groups = (gdouble) count_groups (&run->layers[i], tile) * run->batch;
    const gdouble own_channels =
        run->layers[i].order.count * gst_cl_net_target_get_lanes (target) + speed->ends;

    groups += own_groups;
    channels += own_groups * own_channels;
    longest = MAX (longest, own_channels);
  }
  return MAX (longest * MAX (channel_time, speed->latency),
      ceil (groups / gst_cl_queue_get_compute_units (run->queue)) * channels / groups *
          channel_time);
}

static const Tile *
choose_tile (const GstClNetRun *run, GstClWave wave, gint wanted)
{
  const GstClNetTarget target = run->weights->target;
  const Tile *tiles =
      target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS ? matrix_tiles : standard_tiles;
  const Tile *best = &tiles[MAX (wanted, 0)];
  gdouble least = INFINITY;

  for (gint i = 0; wanted == GST_CL_BEST_TILE && i < gst_cl_net_count_tiles (target); i++) {
    const gdouble time = estimate_time (run, wave, &tiles[i]);

    if (time < least) {
      least = time;
      best = &tiles[i];
    }
  }
  return best;
}

void
gst_cl_net_launch_on_gpu (const GstClNetRun *run, gint wanted_tile)
{
  const GstClNetTarget target = run->weights->target;
  GstClProgram *programs[] = { load_program (run->queue, target, FALSE),
    load_program (run->queue, target, target.kernels != GST_CL_NET_KERNELS_PLAIN) };

  for (guint i = 0; i < run->waves->len; i++) {
    const GstClWave wave = g_array_index (run->waves, GstClWave, i);
    const Tile *tile = wave.tiled ? choose_tile (run, wave, wanted_tile) : NULL;
    const gint group = tile && target.kernels == GST_CL_NET_KERNELS_MATRIX_UNITS
        ? GST_CL_NET_MATRIX_GROUP
        : gst_cl_program_get_group (programs[wave.tiled]);
    cl_int8 group_ends;
    gint groups = 0;

    for (gint j = 0; j < GST_CL_NET_GPU_LAYERS; j++) {
      const GstClNetLayer *layer = &run->layers[wave.first + MIN (j, wave.count - 1)];

      if (j < wave.count)
        groups += tile ? count_groups (layer, tile)
                       : (gint) ((count_threads (layer) + group - 1) / group);
      group_ends.s[j] = groups;
    }
    gst_cl_queue_run (run->queue, programs[wave.tiled], tile ? tile->kernel : "run_layers",
        gst_cl_grid ((gsize) groups * group, run->batch, group, 1), GST_CL_VALUE (run->arena),
        GST_CL_VALUE (run->plan), GST_CL_ARRAY (&run->weights->array), GST_CL_INT (wave.first),
        GST_CL_INT (run->item_size), GST_CL_VALUE (group_ends));
  }
}
