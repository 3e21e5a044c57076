/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When each step runs, and where each storage lies in the arena. */
#include "gstclnetschedule.h"

#include <gst/gst.h>

/* What a chain saves for each float that stays in the cache, as multiplications. */
#define COST_OF_A_FLOAT 8

#define ALIGNMENT 32 /* floats */
#define NONE (-1)

typedef struct {
  gint writers, readers, writer; /* steps */
  gint born, written, last_used; /* waves */
} Life;

typedef struct {
  const GstClNetLayout *layout;
  GstClNetSchedule *schedule;
  gint workers;
  Life *lives; /* of each storage */
  gint *feeders; /* for each step, the one before it in its chain, or NONE */
  gboolean *feeds;
  GArray *launches; /* GstClLaunchKind, of each wave from the first */
} Scheduler;

gdouble
gst_cl_step_get_cost (const GstClStep *step)
{
  const GstClDims *input = &step->inputs[0].shape;
  gdouble cost = (gdouble) gst_cl_dims_count (&step->result.shape);

  if (gst_cl_step_is_on_pictures (step))
    cost *= step->op.window.size[0] * step->op.window.size[1];
  if (step->op.layer == GST_CL_LAYER_CONVOLUTION)
    cost *= input->dims[1];
  if (step->op.layer == GST_CL_LAYER_PRODUCT)
    cost *= input->dims[input->rank - 1];
  else if (GST_CL_LAYER_HAS_DEPTH (step->op.layer))
    cost *= input->dims[step->op.axis];
  return cost;
}

static void
count_uses (Scheduler *self)
{
  const GstClNetLayout *layout = self->layout;

  for (guint i = 0; i < layout->steps->len; i++) {
    const GstClStep *step = gst_cl_net_step (layout, i);

    self->lives[step->result.storage].writers++;
    self->lives[step->result.storage].writer = (gint) i;
    for (gint j = 0; j < 2 && step->inputs[j].storage != GST_CL_NO_STORAGE; j++)
      self->lives[step->inputs[j].storage].readers++;
    self->feeders[i] = NONE;
  }
  for (guint i = 0; i < layout->outputs->len; i++) {
    Life *life = &self->lives[g_array_index (layout->outputs, GstClNetView, i).storage];

    life->readers++;
    life->last_used = G_MAXINT;
  }
}

/* The step whose result only @step needs, and needs as it is. */
static gint
find_feeder (const Scheduler *self, const GstClStep *step)
{
  const Life *life = &self->lives[step->inputs[0].storage];

  if (step->op.layer > GST_CL_LAYER_MAX_POOL || life->writers != 1 || life->readers != 1)
    return NONE;

  const GstClStep *writer = gst_cl_net_step (self->layout, life->writer);

  return gst_cl_step_is_on_pictures (writer) &&
          gst_cl_net_view_equal (&writer->result, &step->inputs[0])
      ? life->writer
      : NONE;
}

/* Whether each worker's strip would have enough cells. */
static gboolean
has_strips (const Scheduler *self, const GstClStep *step)
{
  const GstClCells cells = gst_cl_step_get_cells (step);

  return self->workers == 1 ||
      step->result.shape.dims[2] / cells.height / self->workers * cells.across >= cells.least ||
      gst_cl_step_get_cost (step) < GST_CL_COST_OF_A_LAUNCH;
}

static gint
round_up_to_power (gint count)
{
  return count > 1 ? 1 << g_bit_storage (count - 1) : 1;
}

/* Enough for a band of @step, and for the rows by which @source's last band goes past that. */
static gint
count_ring_rows (const GstClStep *source, const GstClStep *step)
{
  const GstClWindow *window = &step->op.window;
  const gint made = gst_cl_step_get_cells (source).band, band = gst_cl_step_get_cells (step).band;
  const gint rows = window->size[0] == 1 && window->stride[0] == 1
      ? MAX (made, band)
      : (band - 1) * window->stride[0] + gst_cl_window_get_extent (window, 0) + made - 1;

  return round_up_to_power (MIN (rows, source->result.shape.dims[2]));
}

/* Neighbouring strips both compute the rows between them, more of them for each layer further up. A
 * chain ends where that costs more than it saves. */
static void
chain_up_from (Scheduler *self, gint index)
{
  gint overlap = 0, feeder;

  for (gint length = 1; length < GST_CL_NET_MAX_CHAIN; length++, index = feeder) {
    const GstClStep *step = gst_cl_net_step (self->layout, index);
    const GstClWindow *window = &step->op.window;

    feeder = find_feeder (self, step);
    if (feeder == NONE)
      return;

    const GstClStep *source = gst_cl_net_step (self->layout, feeder);
    const gint height = source->result.shape.dims[2], extent = gst_cl_window_get_extent (window, 0);
    const gint cell = gst_cl_step_get_cells (source).height;

    overlap = CLAMP ((overlap - 1) * window->stride[0] + extent, 0, height);
    /* A strip starts and ends with whole cells. */
    overlap = overlap > 0 ? overlap + 2 * (cell - 1) : 0;
    if (!has_strips (self, step) || !has_strips (self, source) ||
        gst_cl_step_get_cost (source) * overlap * (self->workers - 1) / height >
            (gdouble) gst_cl_dims_count (&source->result.shape) * COST_OF_A_FLOAT +
                GST_CL_COST_OF_A_LAUNCH)
      return;
    self->feeders[index] = feeder;
    self->feeds[feeder] = TRUE;
    self->schedule->places[source->result.storage].ring_rows = count_ring_rows (source, step);
  }
}

/* The first wave from @earliest that is of this @kind. */
static gint
find_wave (Scheduler *self, gint earliest, GstClLaunchKind kind)
{
  guint index = earliest - 1;

  while (
      index < self->launches->len && g_array_index (self->launches, GstClLaunchKind, index) != kind)
    index++;
  if (index == self->launches->len)
    g_array_append_val (self->launches, kind);
  return (gint) index + 1;
}

/* A chain runs as soon as all that it reads has been written. One that only writes constants waits
 * for its storage to be needed. */
static void
add_chain (Scheduler *self, gint last)
{
  GArray *order = self->schedule->order;
  const guint start = order->len;
  gint wave = 0;

  for (gint index = last; index != NONE; index = self->feeders[index]) {
    const GstClStep *step = gst_cl_net_step (self->layout, index);

    for (gint j = self->feeders[index] != NONE; j < 2; j++) {
      const gint storage = step->inputs[j].storage;

      if (storage != GST_CL_NO_STORAGE)
        wave = MAX (wave,
            gst_cl_net_storage (self->layout, storage)->constant
                ? MAX (self->lives[step->result.storage].written, 1)
                : self->lives[storage].written + 1);
    }
    g_array_insert_vals (order, start, &(GstClScheduledStep){ index, 0, index != last }, 1);
  }

  wave = find_wave (self, wave, gst_cl_net_step (self->layout, last)->launch);
  for (guint i = start; i < order->len; i++) {
    GstClScheduledStep *scheduled = &g_array_index (order, GstClScheduledStep, i);
    const GstClStep *step = gst_cl_net_step (self->layout, scheduled->step);
    Life *result = &self->lives[step->result.storage];

    scheduled->wave = wave;
    result->born = result->born ? MIN (result->born, wave) : wave;
    result->written = MAX (result->written, wave);
    result->last_used = MAX (result->last_used, wave);
    for (gint j = 0; j < 2 && step->inputs[j].storage != GST_CL_NO_STORAGE; j++) {
      Life *input = &self->lives[step->inputs[j].storage];

      input->last_used = MAX (input->last_used, wave);
    }
  }
}

static gint
highest_first (gconstpointer first, gconstpointer second, gpointer heights)
{
  return ((gint *) heights)[*(const gint *) second] - ((gint *) heights)[*(const gint *) first];
}

/* A step's height is the length of the longest path from it. The highest go first and open the
 * waves, which the others then join. A step is higher than all that read its result. */
static GArray *
order_by_height (const GstClNetLayout *layout)
{
  const gint count = (gint) layout->steps->len;
  GArray *steps = g_array_new (FALSE, FALSE, sizeof (gint));
  g_autofree gint *heights = g_new (gint, count);
  g_autofree gint *readers = g_new0 (gint, layout->storages->len); /* the highest's height */

  for (gint i = count - 1; i >= 0; i--) {
    const GstClStep *step = gst_cl_net_step (layout, i);

    heights[i] = readers[step->result.storage] + 1;
    for (gint j = 0; j < 2 && step->inputs[j].storage != GST_CL_NO_STORAGE; j++)
      readers[step->inputs[j].storage] = MAX (readers[step->inputs[j].storage], heights[i]);
  }
  for (gint i = 0; i < count; i++)
    g_array_append_val (steps, i);
  g_array_sort_with_data (steps, highest_first, heights);
  return steps;
}

static gint
by_wave (gconstpointer first, gconstpointer second)
{
  return ((const GstClScheduledStep *) first)->wave - ((const GstClScheduledStep *) second)->wave;
}

typedef struct {
  gint storage;
  gint64 size, offset;
} Block;

static gint
largest_first (gconstpointer first, gconstpointer second)
{
  const Block *a = first, *b = second;

  return (a->size < b->size) - (a->size > b->size);
}

static gint64
size_of (const Scheduler *self, gint storage)
{
  const gint rows = self->schedule->places[storage].ring_rows;
  const gint64 size = rows ? (gint64) self->workers * rows *
          gst_cl_net_step (self->layout, self->lives[storage].writer)->result.strides[2]
                           : gst_cl_net_storage (self->layout, storage)->size;

  return GST_ROUND_UP_N (
      gst_cl_net_storage (self->layout, storage)->is_half ? (size + 1) / 2 : size, ALIGNMENT);
}

/* Each takes the lowest gap among those that live at the same time. @placed is in order of offset.
 */
static gint64
place_block (Scheduler *self, GArray *placed, Block block)
{
  const Life *life = &self->lives[block.storage];
  guint at = 0;

  for (guint i = 0; i < placed->len; i++) {
    const Block *other = &g_array_index (placed, Block, i);
    const Life *rival = &self->lives[other->storage];

    if (rival->born <= life->last_used && life->born <= rival->last_used &&
        other->offset < block.offset + block.size)
      block.offset = MAX (block.offset, other->offset + other->size);
  }
  while (at < placed->len && g_array_index (placed, Block, at).offset < block.offset)
    at++;
  g_array_insert_val (placed, at, block);
  self->schedule->arena_size = MAX (self->schedule->arena_size, block.offset + block.size);
  return block.offset;
}

static void
plan_memory (Scheduler *self)
{
  GstClNetSchedule *schedule = self->schedule;
  g_autoptr (GArray) blocks = g_array_new (FALSE, FALSE, sizeof (Block));
  g_autoptr (GArray) placed = g_array_new (FALSE, FALSE, sizeof (Block));

  for (gint i = 0; i < (gint) self->layout->storages->len; i++) {
    const Block block = { i, size_of (self, i) };

    if (gst_cl_net_storage (self->layout, i)->constant) {
      schedule->places[i].offset = schedule->constants_size;
      schedule->constants_size += block.size;
    } else if (self->lives[i].writers > 0 || i == self->layout->input.storage) {
      g_array_append_val (blocks, block);
    }
  }
  g_array_sort (blocks, largest_first);
  for (guint i = 0; i < blocks->len; i++) {
    const Block *block = &g_array_index (blocks, Block, i);

    schedule->places[block->storage].offset = place_block (self, placed, *block);
  }
}

void
gst_cl_net_schedule_init (GstClNetSchedule *schedule, const GstClNetLayout *layout, gint workers)
{
  const gint count = (gint) layout->steps->len;
  g_autofree Life *lives = g_new0 (Life, layout->storages->len);
  g_autofree gint *feeders = g_new (gint, count);
  g_autofree gboolean *feeds = g_new0 (gboolean, count);
  g_autoptr (GArray) launches = g_array_new (FALSE, FALSE, sizeof (GstClLaunchKind));
  g_autoptr (GArray) steps = order_by_height (layout);
  Scheduler self = { layout, schedule, workers, lives, feeders, feeds, launches };

  *schedule = (GstClNetSchedule){ g_array_new (FALSE, FALSE, sizeof (GstClScheduledStep)),
    g_new0 (GstClPlace, layout->storages->len) };
  count_uses (&self);
  for (gint i = count - 1; workers > 0 && i >= 0; i--) {
    if (!feeds[i])
      chain_up_from (&self, i);
  }
  for (gint i = 0; i < count; i++) {
    if (!feeds[g_array_index (steps, gint, i)])
      add_chain (&self, g_array_index (steps, gint, i));
  }
  /* The sort is stable, and so keeps chains together. */
  g_array_sort (schedule->order, by_wave);
  plan_memory (&self);
}

void
gst_cl_net_schedule_clear (GstClNetSchedule *schedule)
{
  g_clear_pointer (&schedule->order, g_array_unref);
  g_clear_pointer (&schedule->places, g_free);
}
