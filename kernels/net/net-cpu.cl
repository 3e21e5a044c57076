/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waves of a network's layers on a CPU.
 *
 * A work-item is a worker, and takes its share of each layer in turn. The second dimension is the
 * item of the batch. A result does not depend on how the workers share its layer. */
#include "convolution-cpu.cl"
#include "elements-cpu.cl"
#include "pictures-cpu.cl"
#include "winograd-cpu.cl"

#if BFLOAT16
#include "bfloat16-cpu.cl"
#endif
#if MEETS
#include "meeting-cpu.cl"
#endif

/* Workers share channels in blocks of so many. */
#define CHANNEL_BLOCK 32

typedef struct {
  global float *arena;
  global const float *weights;
  int index, count; /* among the workers of its item */
} Worker;

INLINE Picture
find_picture (const Worker *worker, global const GstClOperand *operand)
{
  return (Picture){ operand->offset < 0
        ? 0
        : worker->arena + operand->offset + worker->index * operand->worker_stride,
    operand->strides[0], operand->strides[1], operand->row_mask };
}

OUTLINE void
compute_rows (global const GstClNetLayer *layer, const Worker *worker, int2 cells, int2 channels)
{
  const Share share = { layer, worker->weights + layer->weights, worker->weights + layer->biases,
    find_picture (worker, &layer->result), find_picture (worker, &layer->first),
    find_picture (worker, &layer->second), cells, channels };

#if BFLOAT16
  if (layer->method == GST_CL_METHOD_BFLOAT16) {
    convolve_in_bfloat16 (&share);
    return;
  }
#endif
  if (GST_CL_METHOD_IS_WINOGRAD (layer->method)) {
    convolve_by_winograd (&share);
    return;
  }
  if (layer->method == GST_CL_METHOD_POINTWISE) {
    convolve_pointwise (&share);
    return;
  }

  const int2 interior = layer->method == GST_CL_METHOD_PLAIN ? 0 : find_interior (layer);

  for (int y = cells.x; y < cells.y; y++) {
    if (layer->kind == GST_CL_LAYER_CONVOLUTION)
      convolve_row (&share, y, interior);
    else if (layer->kind <= GST_CL_LAYER_MAX_POOL)
      slide_row (&share, y, interior);
    else
      resample_row (&share, y);
    finish_pixels (&share, y, 0, layer->dims[1]);
  }
}

/* Those that have a pixel in the first so many @rows. */
INLINE int
count_cells (global const GstClNetLayer *layer, int rows)
{
  return (rows + layer->cell_height - 1) / layer->cell_height * layer->cells_across;
}

/* Whether @workers do better in @more groups than in so many @groups, each with its own filters. */
INLINE bool
prefers_groups (global const GstClNetLayer *layer, int cells, int workers, int groups, int more)
{
#if BFLOAT16
  if (layer->method == GST_CL_METHOD_BFLOAT16)
    return estimate_share (layer, workers / more, more) <
        estimate_share (layer, workers / groups, groups);
#endif
  return cells / layer->least_cells < workers / groups;
}

/* A small picture with many filters is shared by filters, so each worker reads few weights. */
INLINE void
run_alone (global const GstClNetLayer *layer, const Worker *worker)
{
  const int cells = count_cells (layer, layer->dims[0]);
  const int blocks = (layer->dims[2] + CHANNEL_BLOCK - 1) / CHANNEL_BLOCK;
  int groups = 1;

  for (int more = 2; more <= min (blocks, worker->count); more++) {
    if (worker->count % more == 0 && blocks % more == 0 &&
        prefers_groups (layer, cells, worker->count, groups, more))
      groups = more;
  }
  compute_rows (layer, worker, part_of (cells, worker->index / groups, worker->count / groups),
      min (
          part_of (blocks, worker->index % groups, groups) * CHANNEL_BLOCK, (int2) layer->dims[2]));
}

/* The rows of its input that @layer needs for its @rows. */
INLINE int2
find_needed (global const GstClNetLayer *layer, int2 rows)
{
  global const GstClWindow *window = &layer->window;

  return (int2) (max (start_of (window, 0, rows.x), 0),
      min (start_of (window, 0, rows.y - 1) + extent_of (window, 0), layer->input_height));
}

/* A worker takes a strip through all the layers. Each makes its next band only when the one after
 * it cannot go on without. */
INLINE void
run_chain (global const GstClNetLayer *chain, int last, const Worker *worker)
{
  int2 to_do[GST_CL_NET_MAX_CHAIN]; /* rows, in whole cells */
  const int height = chain[last].cell_height;

  to_do[last] =
      part_of ((chain[last].dims[0] + height - 1) / height, worker->index, worker->count) * height;
  if (to_do[last].x == to_do[last].y)
    return;
  for (int i = last; i > 0; i--) {
    const int own = chain[i - 1].cell_height;

    to_do[i - 1] = (find_needed (chain + i, to_do[i]) + (int2) (0, own - 1)) & -own;
  }
  for (int i = last; to_do[last].x < to_do[last].y;) {
    global const GstClNetLayer *layer = chain + i;
    const int2 band = (int2) (to_do[i].x, min ((to_do[i].x | (layer->band - 1)) + 1, to_do[i].y));

    if (i > 0 && to_do[i - 1].x < find_needed (layer, band).y) {
      i--;
      continue;
    }
    compute_rows (layer, worker, (int2) (count_cells (layer, band.x), count_cells (layer, band.y)),
        (int2) (0, layer->dims[2]));
    to_do[i].x = band.y;
    i = min (i + 1, last);
  }
}

/* A worker's share of the layers from .x up to .y. */
OUTLINE void
run_share (global const GstClNetLayer *layers, int2 range, const Worker *worker)
{
  for (int i = range.x, start = i; i < range.y; i++) {
    if (layers[i].feeds_next)
      continue;
    if (i > start)
      run_chain (layers + start, i - start, worker);
    else if (GST_CL_LAYER_IS_ON_PICTURES (layers[i].kind))
      run_alone (layers + i, worker);
    else
      run_elements (
          layers + i, worker->arena, (global float *) layers, worker->index, worker->count);
    start = i + 1;
  }
}

#if MEETS
INLINE void
run_waves (global const GstClNetLayer *layers, int2 range, Worker worker, GstClMeeting *meeting)
{
  for (int2 part = range.xx; part.x < range.y; part.x = part.y) {
    const int wave = layers[part.x].wave;

    while (part.y < range.y && layers[part.y].wave == wave)
      part.y++;
    await_wave (meeting, wave - 1, worker.count);
    for (int i = 0; i < worker.count; i++) {
      if (take_share (meeting, wave, worker.index)) {
        run_share (layers, part, &worker);
        finish_share (meeting, wave, worker.count);
      }
      worker.index = worker.index + 1 < worker.count ? worker.index + 1 : 0;
    }
  }
}
#endif

kernel void
run_layers (global float *arena, global const GstClNetLayer *restrict layers,
    global const float *restrict weights, int first_layer, int n_layers, int item_size)
{
  arena += (GST_CL_NET_HEADER + get_global_id (1) * item_size) / sizeof (float);

  const Worker worker = { arena, weights, get_global_id (0), get_global_size (0) };
  const int2 range = (int2) (first_layer, first_layer + n_layers);

#if MEETS
  GstClMeeting *meeting = (GstClMeeting *) ((size_t) arena + item_size) - 1;

  if (first_layer > 0) {
    run_waves (layers, range, worker, meeting);
    return;
  }
  open_meeting (meeting, worker.index);
#endif
  run_share (layers, range, &worker);
}
