/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The storage under a frame, and its recycling. */
#include "gstclblock.h"

#include "gstclstatus.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* A spare block that nobody has wanted for so long belongs to a stream that has gone. */
#define SPARE_LIFETIME (5 * G_TIME_SPAN_SECOND)

/* A request that no spare block fits means that the streams have changed. Then the spares that
 * are this old, or past this many, are freed. */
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

static void
block_free (GstClBlock *block, GstClContext *context)
{
  gst_cl_block_wait (block, GST_MAP_WRITE, context);
  g_clear_pointer (&block->write, gst_cl_event_release);
  g_ptr_array_unref (block->reads);
  if (block->device)
    clReleaseMemObject (block->device);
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
  cl_mem device =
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

void
gst_cl_block_record (GstClBlock *block, GstMapFlags access, cl_event event)
{
  clRetainEvent (event);
  if (access & GST_MAP_WRITE) {
    /* The writer has waited for all of these. */
    g_ptr_array_set_size (block->reads, 0);
    g_clear_pointer (&block->write, gst_cl_event_release);
    block->write = event;
    return;
  }
  gst_cl_events_drop_finished (block->reads);
  g_ptr_array_add (block->reads, event);
}

/* The commands that @access must come after. */
static GPtrArray *
conflicts (const GstClBlock *block, GstMapFlags access)
{
  GPtrArray *events = g_ptr_array_new ();

  if (block->write)
    g_ptr_array_add (events, block->write);
  if (access & GST_MAP_WRITE)
    g_ptr_array_extend (events, block->reads, NULL, NULL);
  return events;
}

cl_int
gst_cl_block_order (GstClBlock *block, GstMapFlags access, cl_command_queue queue)
{
  g_autoptr (GPtrArray) events = conflicts (block, access);

  for (guint i = events->len; i-- > 0;) {
    const cl_int state = gst_cl_event_get_state (events->pdata[i]);

    if (state < CL_COMPLETE && events->pdata[i] == block->write && (access & GST_MAP_READ))
      return state;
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
  g_autoptr (GPtrArray) events = conflicts (block, access);

  for (guint i = 0; i < events->len; i++)
    gst_cl_event_wait (events->pdata[i], context->device.is_cpu);
}
