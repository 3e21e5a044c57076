/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The storage under a frame, and its recycling. */
#include "gstclblock.h"

#include "gstclstatus.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* A spare block that nobody has wanted for so long belongs to a stream that has gone. */
#define SPARE_LIFETIME (5 * G_TIME_SPAN_SECOND)

/* A request for a size that no block has means that the streams have changed. Then the spares that
 * are this old, or past this many, are freed. Not sooner: freeing makes a GPU's driver wait for the
 * device, and the spares of many streams come and go in waves. */
#define SPARE_LIFETIME_ON_CHANGE G_TIME_SPAN_SECOND
#define MAX_SPARES 32

static GstClBlock *
block_new (gsize size)
{
  GstClBlock *block = g_new0 (GstClBlock, 1);

  block->size = size;
  block->reads = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);
  return block;
}

/* Changes the count of the recycled blocks of @size, spare or in use, and returns the old one. */
static gint
count_blocks (GstClContext *context, gsize size, gint change)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);
  gpointer key = GSIZE_TO_POINTER (size);
  const gint count = GPOINTER_TO_INT (g_hash_table_lookup (context->block_counts, key));

  if (count + change > 0)
    g_hash_table_insert (context->block_counts, key, GINT_TO_POINTER (count + change));
  else
    g_hash_table_remove (context->block_counts, key);
  return count;
}

static void
block_free (GstClBlock *block, GstClContext *context)
{
  if (!block->borrowed)
    count_blocks (context, block->size, -1);
  gst_cl_block_wait (block, GST_MAP_WRITE, context);
  g_clear_pointer (&block->write, gst_cl_event_release);
  g_ptr_array_unref (block->reads);
  g_clear_pointer (&block->device, gst_cl_allocation_unref);
  gst_cl_host_memory_clear (&block->host, context);
  g_free (block);
}

static void
free_all (GQueue *blocks, GstClContext *context)
{
  while (!g_queue_is_empty (blocks))
    block_free (g_queue_pop_head (blocks), context);
}

/* Frees the spares that are older than @lifetime, or past the first @count. */
static void
free_stale (GstClContext *context, GTimeSpan lifetime, guint count)
{
  const gint64 oldest_kept = g_get_monotonic_time () - lifetime;
  GQueue *spares = &context->spare_blocks;
  GQueue stale = G_QUEUE_INIT;

  g_mutex_lock (&context->lock);
  while (spares->length > count ||
      (spares->tail && ((GstClBlock *) spares->tail->data)->spare_since < oldest_kept))
    g_queue_push_head (&stale, g_queue_pop_tail (spares));
  g_mutex_unlock (&context->lock);
  if (stale.length == 0)
    return;
  free_all (&stale, context);
#ifdef __GLIBC__
  /* A CPU's driver has them from malloc(), which would keep them for itself. */
  if (context->device.is_cpu)
    malloc_trim (0);
#endif
}

static GstClBlock *
take_spare (GstClContext *context, gsize size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);

  for (GList *link = context->spare_blocks.head; link; link = link->next) {
    GstClBlock *block = link->data;

    if (block->size == size) {
      g_queue_delete_link (&context->spare_blocks, link);
      return block;
    }
  }
  return NULL;
}

GstClBlock *
gst_cl_block_acquire (GstClContext *context, gsize size, GError **error)
{
  GstClBlock *block = take_spare (context, size);

  if (block)
    return block;
  if (count_blocks (context, size, 1) == 0)
    free_stale (context, SPARE_LIFETIME_ON_CHANGE, MAX_SPARES);

  block = block_new (size);
  /* Of all the ways to share memory with the host, this is the one that no driver copies for. */
  block->device = gst_cl_allocate (
      context, context->copies_frames ? 0 : CL_MEM_ALLOC_HOST_PTR, size, NULL, error);
  if (block->device)
    return block;
  block_free (block, context);
  return NULL;
}

GstClBlock *
gst_cl_block_borrow (GstClContext *context, gpointer data, gsize size, GError **error)
{
  GstClAllocation *device =
      gst_cl_allocate (context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, size, data, error);

  if (!device)
    return NULL;

  GstClBlock *block = block_new (size);

  block->device = device;
  block->borrowed = TRUE;
  return block;
}

void
gst_cl_block_release (GstClBlock *block, GstClContext *context)
{
  free_stale (context, SPARE_LIFETIME, G_MAXUINT);
  if (block->borrowed) {
    block_free (block, context);
    return;
  }
  block->spare_since = g_get_monotonic_time ();
  g_mutex_lock (&context->lock);
  g_queue_push_head (&context->spare_blocks, block);
  g_mutex_unlock (&context->lock);
}

void
gst_cl_block_free_spares (GstClContext *context)
{
  free_all (&context->spare_blocks, context);
}

gboolean
gst_cl_block_provide_host (GstClBlock *block, GstClContext *context, GError **error)
{
  return block->host.data || gst_cl_host_memory_init (&block->host, context, block->size, error);
}

static void
add_event (GPtrArray *events, cl_event event)
{
  clRetainEvent (event);
  g_ptr_array_add (events, event);
}

/* A queue's commands run in order, so they need not ask for each other's state. That costs NVIDIA's
 * driver a third of a launch, and this next to nothing. */
static cl_command_queue
queue_of (cl_event event)
{
  cl_command_queue queue = NULL;

  clGetEventInfo (event, CL_EVENT_COMMAND_QUEUE, sizeof (cl_command_queue), &queue, NULL);
  return queue;
}

void
gst_cl_block_record (GstClBlock *block, GstMapFlags access, cl_event event)
{
  /* Any command has waited for the last write, and a writer also for the reads. */
  if (!event || (access & GST_MAP_WRITE))
    g_clear_pointer (&block->write, gst_cl_event_release);
  if (access & GST_MAP_WRITE)
    g_ptr_array_set_size (block->reads, 0);

  if (event && (access & GST_MAP_WRITE)) {
    clRetainEvent (event);
    block->write = event;
  } else if (event) {
    for (guint i = block->reads->len; i-- > 0;) {
      cl_event read = block->reads->pdata[i];

      if (queue_of (read) == queue_of (event) || gst_cl_event_is_over (read))
        g_ptr_array_remove_index_fast (block->reads, i);
    }
    add_event (block->reads, event);
  }
}

GPtrArray *
gst_cl_block_list_conflicts (const GstClBlock *block, GstMapFlags access)
{
  GPtrArray *events = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);

  if (block->write)
    add_event (events, block->write);
  for (guint i = 0; (access & GST_MAP_WRITE) && i < block->reads->len; i++)
    add_event (events, block->reads->pdata[i]);
  return events;
}

cl_int
gst_cl_block_order (GstClBlock *block, GstMapFlags access, cl_command_queue queue)
{
  g_autoptr (GPtrArray) events = gst_cl_block_list_conflicts (block, access);

  for (guint i = events->len; i-- > 0;) {
    cl_event event = events->pdata[i];
    const gboolean gives_contents = event == block->write && (access & GST_MAP_READ);
    const cl_int state =
        !gives_contents && queue_of (event) == queue ? CL_COMPLETE : gst_cl_event_get_state (event);

    if (gives_contents && state < CL_COMPLETE)
      return state;
    if (gives_contents && state == CL_COMPLETE)
      g_clear_pointer (&block->write, gst_cl_event_release);
    if (state <= CL_COMPLETE)
      g_ptr_array_remove_index_fast (events, i);
  }
  if (events->len == 0)
    return CL_SUCCESS;
  return clEnqueueBarrierWithWaitList (queue, events->len, (cl_event *) events->pdata, NULL);
}

void
gst_cl_block_wait (GstClBlock *block, GstMapFlags access, GstClContext *context)
{
  g_autoptr (GPtrArray) events = gst_cl_block_list_conflicts (block, access);

  gst_cl_events_wait (events, context->device.is_cpu);
}
