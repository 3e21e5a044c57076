/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a network on crops of frames. Each run of one plan converts its crops into the items of an
 * arena, launches the network once for all, and appends their cells to one list. */
#include "gstclinference.h"

#include "gstclbatcher.h"

#include <math.h>

/* A run has at most so many crops, and more than one only while its arena stays under so many
 * bytes. A CPU's arena should stay in its cache. */
#define MAX_RUN 128
#define MAX_GPU_ARENA (1 << 30)
#define MAX_CPU_ARENA (1 << 25)

/* At least so many. */
#define CLASSES_FOR_A_THREAD 8

/* One read serves unless there are suddenly far more cells than last time. */
#define FIRST_READ 4096 /* bytes */

/* An arena is freed after so many batches in a row that needed under a quarter of it. */
#define PATIENCE 256

/* What one batch needs while it is under way. */
typedef struct {
  GstClArray arena, conversions, list;
  GArray *written; /* GstClConversion: what those on the device hold */
  GstClQueue *queue; /* for the jobs of several streams, or NULL */
  gsize list_size; /* bytes, in recent batches */
  guint earlier_cells; /* the count of the list before this batch */
  guint small_batches;
} Workspace;

struct GstClInference {
  GstClBatcher *batcher;
  GMutex lock;
  GSList *idle; /* Workspace */
};

typedef struct {
  const GstClInferenceJob *job;
  GstClQueue *queue;
  GArray *cells;
  GstClInferenceOutcome outcome;
} Request;

typedef struct {
  const GstClInferenceCrop *crop;
  guint request, index; /* in the batch, and among that one's crops */
} Item;

/* The networks that the process's CPU devices are running. */
static gint cpu_networks;

void
gst_cl_inference_plan_set_readout (
    GstClInferencePlan *plan, GstClQueue *queue, const GstClReadout *readout)
{
  plan->readout = *readout;
  gst_cl_array_write (&plan->on_device, queue, readout, sizeof *readout);
}

void
gst_cl_inference_plan_clear (GstClInferencePlan *plan)
{
  gst_cl_net_plan_clear (&plan->net);
  gst_cl_array_clear (&plan->on_device);
}

static gint
count_cells (const GstClReadout *readout)
{
  gint cells = 0;

  for (gint i = 0; i < GST_CL_READOUT_LEVELS; i++)
    cells += readout->levels[i].cells;
  return cells;
}

static guint
cell_size (const GstClReadout *readout)
{
  guint size = sizeof (GstClCell);

  for (gint i = 0; i < GST_CL_READOUT_FIELDS; i++)
    size += readout->levels[0].fields[i].count * sizeof (gfloat);
  return size;
}

static void
workspace_free (Workspace *space)
{
  g_clear_pointer (&space->queue, gst_cl_queue_free);
  gst_cl_array_clear (&space->arena);
  gst_cl_array_clear (&space->conversions);
  gst_cl_array_clear (&space->list);
  g_array_unref (space->written);
  g_free (space);
}

static Workspace *
take_workspace (GstClInference *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Workspace *space = self->idle ? self->idle->data : g_new0 (Workspace, 1);

  if (!space->written)
    space->written = g_array_new (FALSE, FALSE, sizeof (GstClConversion));
  self->idle = g_slist_remove (self->idle, space);
  return space;
}

static void
give_workspace_back (GstClInference *self, Workspace *space)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->idle = g_slist_prepend (self->idle, space);
}

static gint
by_plan (gconstpointer first, gconstpointer second)
{
  const GstClInferencePlan *a = ((const Item *) first)->crop->plan;
  const GstClInferencePlan *b = ((const Item *) second)->crop->plan;

  return ((guintptr) a > (guintptr) b) - ((guintptr) a < (guintptr) b);
}

/* The sort is stable, so within one plan the crops of a frame stand together. */
static GArray *
list_items (Request *const *requests, guint count)
{
  GArray *items = g_array_new (FALSE, FALSE, sizeof (Item));

  for (guint i = 0; i < count; i++) {
    for (guint j = 0; j < requests[i]->job->n_crops; j++)
      g_array_append_vals (items, &(Item){ &requests[i]->job->crops[j], i, j }, 1);
  }
  g_array_sort (items, by_plan);
  return items;
}

/* How many of the @items from @first on are one run. */
static guint
measure_run (GstClQueue *queue, const GArray *items, guint first)
{
  const GstClInferencePlan *plan = g_array_index (items, Item, first).crop->plan;
  const gsize room = gst_cl_queue_is_gpu (queue)
      ? MIN (MAX_GPU_ARENA, gst_cl_queue_get_max_allocation (queue) / 2)
      : MAX_CPU_ARENA;
  guint count = 1;

  while (first + count < items->len && count < MIN (MAX_RUN, room / plan->net.item_size) &&
      g_array_index (items, Item, first + count).crop->plan == plan)
    count++;
  return count;
}

static GstClTensorPicture
describe_input (const GstClNetPlan *plan, guint item, GstClSize used, GstClTensorColors colors)
{
  const GstClNetView *input = &plan->input;
  const gsize element = plan->input_is_half ? sizeof (guint16) : sizeof (gfloat);

  return (GstClTensorPicture){ input->offset +
        (gint) ((GST_CL_NET_HEADER + item * plan->item_size) / element),
    input->strides[2], input->strides[3], { input->shape.dims[3], input->shape.dims[2] }, used,
    colors };
}

static void
reserve_arena (Workspace *space, GstClQueue *queue, gsize size)
{
  space->small_batches = size < space->arena.size / 4 ? space->small_batches + 1 : 0;
  if (space->small_batches > PATIENCE) {
    gst_cl_array_clear (&space->arena);
    space->small_batches = 0;
  }
  if (gst_cl_array_reserve (&space->arena, queue, size))
    gst_cl_array_zero (&space->arena, queue, GST_CL_NET_HEADER);
}

/* Gives the device the conversions of @items, and the arena that the largest run needs. */
static void
prepare (Workspace *space, GstClQueue *queue, Request *const *requests, const GArray *items)
{
  g_autoptr (GArray) conversions = g_array_new (FALSE, FALSE, sizeof (GstClConversion));
  gsize arena_size = 0;

  for (guint first = 0, count; first < items->len; first += count) {
    const Item *run = &g_array_index (items, Item, first);

    count = measure_run (queue, items, first);
    arena_size = MAX (arena_size, gst_cl_net_plan_get_arena_size (&run->crop->plan->net, count));
    for (guint i = 0; i < count; i++) {
      const GstClInferenceJob *job = requests[run[i].request]->job;
      const GstClInferenceCrop *crop = run[i].crop;
      const GstClTensorPicture input =
          describe_input (&crop->plan->net, i, crop->used, job->colors);
      const GstClConversion conversion =
          gst_cl_conversion_plan (&job->frame->info, &crop->view, crop->region, &input);

      g_array_append_val (conversions, conversion);
    }
  }
  reserve_arena (space, queue, arena_size);

  /* Cameras that search their whole pictures need the same ones every time. */
  const gsize size = conversions->len * sizeof (GstClConversion);

  if (conversions->len > space->written->len ||
      memcmp (conversions->data, space->written->data, size) != 0) {
    gst_cl_array_write (&space->conversions, queue, conversions->data, size);
    g_array_unref (space->written);
    space->written = g_steal_pointer (&conversions);
  }
}

typedef struct {
  Workspace *space;
  GstClQueue *queue;
  const GstClFrame *frames; /* of each request */
  gfloat least_score;
  guint capacity;
} Batch;

static void
select_cells (const Batch *batch, const GstClInferencePlan *plan, guint first, guint count)
{
  GstClQueue *queue = batch->queue;
  const gint cells = count_cells (&plan->readout);
  const gint shares = plan->readout.levels[0].classes.count / CLASSES_FOR_A_THREAD;
  const gint team = MIN (1 << (g_bit_storage (MAX (shares, 1)) - 1), GST_CL_READOUT_TEAM);
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid ((gsize) cells * team, count, GST_CL_READOUT_TEAM, 1)
      : gst_cl_grid (count > 1 ? 1 : gst_cl_queue_get_compute_units (queue), count, 1, 1);

  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "readout.cl", NULL), "select_cells", grid,
      GST_CL_ARRAY (&batch->space->arena), GST_CL_INT (plan->net.item_size),
      GST_CL_ARRAY (&plan->on_device), GST_CL_FLOAT (batch->least_score), GST_CL_INT (first),
      GST_CL_ARRAY (&batch->space->list), GST_CL_VALUE (batch->space->earlier_cells),
      GST_CL_INT (batch->capacity), GST_CL_INT (team));
}

static void
enqueue_run (const Batch *batch, const Item *items, guint first, guint count)
{
  const GstClInferencePlan *plan = items[first].crop->plan;
  const Workspace *space = batch->space;

  for (guint start = first, end = first; start < first + count; start = end) {
    while (end < first + count && items[end].request == items[start].request)
      end++;
    gst_cl_convert (batch->queue, &batch->frames[items[start].request],
        &(GstClConversions){ (GstClConversion *) space->written->data, space->conversions.memory,
            start, end - start },
        space->arena.memory, plan->net.input_is_half);
  }
  gst_cl_net_plan_enqueue (
      &plan->net, batch->queue, &space->arena, (gint) count, g_atomic_int_get (&cpu_networks));
  select_cells (batch, plan, first, count);
}

/* NULL if the queue has failed. It has no cells if they are too many. */
static const GstClCellList *
read_list (const Batch *batch, gsize size_of_cell, guint *count)
{
  Workspace *space = batch->space;
  const gsize guess = MIN (
      2 * space->list_size + FIRST_READ, sizeof (GstClCellList) + batch->capacity * size_of_cell);
  const GstClCellList *list = gst_cl_queue_fetch (batch->queue, space->list.memory, 0, guess);

  if (!list)
    return NULL;
  *count = list->count - space->earlier_cells;
  space->earlier_cells = list->count;
  if (*count > batch->capacity)
    return list;

  const gsize size = sizeof *list + *count * size_of_cell;

  space->list_size = MAX (size, space->list_size / 2);
  return size <= guess ? list : gst_cl_queue_fetch (batch->queue, space->list.memory, 0, size);
}

static void
hand_out (const GstClCellList *list, guint count, gsize size_of_cell, Request *const *requests,
    const Item *items)
{
  for (guint i = 0; i < count; i++) {
    const GstClCell *cell = (const GstClCell *) ((const guint8 *) (list + 1) + i * size_of_cell);
    const Item *item = &items[cell->crop];
    GArray *cells = requests[item->request]->cells;

    if (cell->score < requests[item->request]->job->least_score)
      continue;
    g_array_append_vals (cells, cell, 1);
    ((GstClCell *) gst_cl_cell_at (cells, cells->len - 1))->crop = (gint) item->index;
  }
}

/* FALSE, with no cells handed out, if the device failed or the outcome is not the best. */
static gboolean
execute (Workspace *space, GstClQueue *queue, Request *const *requests, guint count,
    GstClInferenceOutcome *outcome)
{
  g_autoptr (GArray) items = list_items (requests, count);
  g_autofree GstClFrame *frames = g_new (GstClFrame, count);
  const gsize size_of_cell = g_array_get_element_size (requests[0]->cells);
  Batch batch = { space, queue, frames, INFINITY };

  for (guint i = 0; i < count; i++) {
    const GstClInferenceJob *job = requests[i]->job;

    gst_cl_frame_open (&frames[i], queue, job->frame->buffer, &job->frame->info);
    batch.least_score = MIN (batch.least_score, job->least_score);
  }
  for (guint i = 0; i < items->len; i++)
    batch.capacity = MIN (GST_CL_MAX_CELLS,
        batch.capacity + count_cells (&g_array_index (items, Item, i).crop->plan->readout));
  prepare (space, queue, requests, items);
  if (gst_cl_array_reserve (
          &space->list, queue, sizeof (GstClCellList) + batch.capacity * size_of_cell)) {
    gst_cl_array_zero (&space->list, queue, sizeof (GstClCellList));
    space->earlier_cells = 0;
  }
  for (guint first = 0, length; first < items->len; first += length)
    enqueue_run (&batch, (Item *) items->data, first, length = measure_run (queue, items, first));

  guint n_cells = 0;
  const GstClCellList *list = read_list (&batch, size_of_cell, &n_cells);

  *outcome = GST_CL_INFERENCE_DONE;
  if (list && list->overflow)
    *outcome = GST_CL_INFERENCE_OVERFLOW;
  else if (n_cells > batch.capacity)
    *outcome = GST_CL_INFERENCE_TOO_MANY_CELLS;

  const gboolean done =
      gst_cl_queue_submit (queue, NULL) && list && *outcome == GST_CL_INFERENCE_DONE;

  if (*outcome == GST_CL_INFERENCE_OVERFLOW)
    gst_cl_array_clear (&space->list);
  if (done)
    hand_out (list, n_cells, size_of_cell, requests, (Item *) items->data);
  return done;
}

/* A lone job has its own queue, and so its own failures. Several have the workspace's. */
static gboolean
run_batch (gpointer const *jobs, guint count, gpointer data)
{
  Request *const *requests = (Request *const *) jobs;
  Workspace *space = take_workspace (data);
  GstClInferenceOutcome outcome;

  if (count > 1 && !space->queue)
    space->queue = gst_cl_queue_new_shared (gst_cl_queue_get_context (requests[0]->queue), NULL);

  GstClQueue *queue = count > 1 ? space->queue : requests[0]->queue;
  const gboolean done = queue &&
      execute (space, queue, requests, count, count > 1 ? &outcome : &requests[0]->outcome);

  if (queue && gst_cl_queue_submit (queue, NULL))
    give_workspace_back (data, space);
  else
    workspace_free (space);
  return done || count == 1;
}

GstClInference *
gst_cl_inference_new (void)
{
  GstClInference *self = g_new0 (GstClInference, 1);

  self->batcher = gst_cl_batcher_new (run_batch, self, 1);
  g_mutex_init (&self->lock);
  return self;
}

void
gst_cl_inference_free (GstClInference *self)
{
  g_slist_free_full (self->idle, (GDestroyNotify) workspace_free);
  gst_cl_batcher_free (self->batcher);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static gint
compare_cells (gconstpointer first, gconstpointer second)
{
  const GstClCell *a = first, *b = second;

  if (a->crop != b->crop)
    return a->crop - b->crop;
  return a->level != b->level ? a->level - b->level : a->cell - b->cell;
}

static void
wait_for_frame (gpointer request)
{
  gst_cl_frame_wait (((const Request *) request)->job->frame);
}

GArray *
gst_cl_inference_run (GstClInference *self, GstClQueue *queue, const GstClInferenceJob *job,
    GstClInferenceOutcome *outcome)
{
  const gboolean gpu = gst_cl_queue_is_gpu (queue);
  Request request = { job, queue,
    g_array_new (
        FALSE, FALSE, job->n_crops ? cell_size (&job->crops->plan->readout) : sizeof (GstClCell)) };
  gpointer alone = &request;

  *outcome = GST_CL_INFERENCE_DONE;
  if (job->n_crops == 0)
    return request.cells;

  /* A kernel for a new format is built here, where no other stream waits for it. */
  gst_cl_convert_load (queue, &job->frame->info, job->crops->plan->net.input_is_half);
  g_atomic_int_add (&cpu_networks, !gpu);
  if (gst_cl_queue_submit (queue, NULL) &&
      !(gpu && gst_cl_batcher_run (self->batcher, &request, wait_for_frame)))
    run_batch (&alone, 1, self);
  g_atomic_int_add (&cpu_networks, -!gpu);

  g_array_sort (request.cells, compare_cells);
  *outcome = request.outcome;
  return request.cells;
}
