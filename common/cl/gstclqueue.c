/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One element's command queue: the life of a frame's commands, and device arrays. */
#include "gstclmemory.h"
#include "gstclqueueprivate.h"

typedef struct {
  GstMemory *memory;
  GstMapFlags access;
  gboolean locked;
} GstClAccess;

static void
access_clear (GstClAccess *access)
{
  if (access->locked)
    gst_memory_unlock (access->memory, GST_LOCK_FLAG_READ);
  gst_memory_unref (access->memory);
}

GstClQueue *
gst_cl_queue_new (GstClContext *context, GError **error)
{
  const gboolean profiling = g_getenv ("GST_CL_PROFILE") != NULL;
  cl_int status;
  cl_command_queue handle = clCreateCommandQueue (
      context->handle, context->device.id, profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &status);

  if (!gst_cl_check (status, "create a queue", error))
    return NULL;

  GstClQueue *queue = g_new0 (GstClQueue, 1);

  queue->context = gst_object_ref (context);
  queue->handle = handle;
  queue->programs =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) gst_cl_program_free);
  queue->opened = g_array_new (FALSE, FALSE, sizeof (GstClAccess));
  g_array_set_clear_func (queue->opened, (GDestroyNotify) access_clear);
  for (guint i = 0; i < GST_CL_MAX_BATCHES; i++) {
    queue->batches[i].launches =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);
    queue->batches[i].payloads = g_ptr_array_new_with_free_func (g_free);
  }
  queue->profile = profiling ? gst_cl_profile_new () : NULL;
  return queue;
}

void
gst_cl_queue_free (GstClQueue *queue)
{
  clFinish (queue->handle);
  for (guint i = 0; i < GST_CL_MAX_BATCHES; i++) {
    g_clear_pointer (&queue->batches[i].done, gst_cl_event_release);
    g_ptr_array_unref (queue->batches[i].launches);
    g_ptr_array_unref (queue->batches[i].payloads);
  }
  g_clear_pointer (&queue->profile, gst_cl_profile_free);
  g_array_unref (queue->opened);
  g_hash_table_unref (queue->programs);
  gst_cl_host_memory_clear (&queue->fetched, queue->context);
  clReleaseCommandQueue (queue->handle);
  gst_object_unref (queue->context);
  g_clear_error (&queue->error);
  g_free (queue);
}

gboolean
gst_cl_queue_is_gpu (const GstClQueue *queue)
{
  return queue->context->acts_as_gpu;
}

guint
gst_cl_queue_get_compute_units (const GstClQueue *queue)
{
  return MAX (queue->context->device.compute_units, 1);
}

GstClGrid
gst_cl_queue_strips (const GstClQueue *queue, gint rows, gint strip_rows)
{
  const gint cores = (gint) gst_cl_queue_get_compute_units (queue);

  return gst_cl_jobs (MIN (gst_cl_divide_up (rows, strip_rows * cores) * cores, rows));
}

gsize
gst_cl_queue_get_local_memory (const GstClQueue *queue)
{
  return MIN (queue->context->device.local_memory, 48 * 1024);
}

GstStructure *
gst_cl_queue_get_profile (GstClQueue *queue)
{
  return queue->profile ? gst_cl_profile_get_totals (queue->profile) : NULL;
}

void
gst_cl_queue_fail (GstClQueue *queue, GError *error)
{
  if (queue->error)
    g_error_free (error);
  else
    queue->error = error;
}

static gboolean
check (GstClQueue *queue, cl_int status, const gchar *action)
{
  return !queue->error && gst_cl_check (status, action, &queue->error);
}

static gboolean
wait_for (GstClQueue *queue, cl_event event)
{
  return check (queue, gst_cl_event_wait (event, queue->context->device.is_cpu), "run kernels");
}

/* Whether none of the kernels of @batch has failed so far. */
static gboolean
check_launches (GstClQueue *queue, const GstClBatch *batch)
{
  for (guint i = 0; i < batch->launches->len; i++) {
    const cl_int state = gst_cl_event_get_state (batch->launches->pdata[i]);

    check (queue, MIN (state, CL_COMPLETE), "run kernels");
  }
  return !queue->error;
}

/* A kernel that fails from now on fails the marker. One that has failed already may not. */
static gboolean
end_batch (GstClQueue *queue, GstClBatch *batch)
{
  if (queue->error)
    return FALSE;

  const cl_int status = clEnqueueMarkerWithWaitList (queue->handle, 0, NULL, &batch->done);

  return check (queue, status, "end a frame") && check_launches (queue, batch) &&
      check (queue, clFlush (queue->handle), "start a frame");
}

static void
wait_for_batch (GstClQueue *queue, const GstClBatch *batch)
{
  if (batch->done && wait_for (queue, batch->done))
    check_launches (queue, batch);
}

cl_mem
gst_cl_queue_open (GstClQueue *queue, GstMemory *memory, GstMapFlags access)
{
  if (queue->error)
    return NULL;

  /* Until the submit there is no event for a writer to wait on, and a pool may hand the memory out
   * again as soon as its buffer is dropped. Locked as a map would lock it, it is copied instead. */
  const GstClAccess opened = { gst_memory_ref (memory), access,
    access == GST_MAP_READ && gst_memory_lock (memory, GST_LOCK_FLAG_READ) };

  g_array_append_val (queue->opened, opened);
  return gst_cl_memory_begin_access (memory, queue->handle, access, &queue->error);
}

GstBuffer *
gst_cl_queue_new_buffer (GstClQueue *queue, gsize size, cl_mem *opened)
{
  GstMemory *memory = queue->error ? NULL : gst_cl_memory_new (queue->context, size, &queue->error);
  GstBuffer *buffer = gst_buffer_new ();

  *opened = gst_cl_queue_open (queue, memory, GST_MAP_WRITE);
  if (memory)
    gst_buffer_append_memory (buffer, memory);
  return buffer;
}

gboolean
gst_cl_queue_submit (GstClQueue *queue, GError **error)
{
  GstClBatch *batch = &queue->batches[queue->batch];

  if (end_batch (queue, batch)) {
    for (guint i = 0; i < queue->opened->len; i++) {
      const GstClAccess *opened = &g_array_index (queue->opened, GstClAccess, i);

      gst_cl_memory_end_access (opened->memory, opened->access, batch->done);
    }
    queue->batch = (queue->batch + 1) % GST_CL_MAX_BATCHES;
    batch = &queue->batches[queue->batch];
    wait_for_batch (queue, batch);
  }

  if (queue->error) {
    /* Without an event to guard them, the memories must be idle before they go. */
    clFinish (queue->handle);
    g_propagate_error (error, g_error_copy (queue->error));
  }
  g_clear_pointer (&batch->done, gst_cl_event_release);
  g_ptr_array_set_size (batch->launches, 0);
  g_ptr_array_set_size (batch->payloads, 0);
  g_array_set_size (queue->opened, 0);
  if (queue->profile)
    gst_cl_profile_collect (queue->profile);
  return !queue->error;
}

gboolean
gst_cl_queue_finish (GstClQueue *queue, GError **error)
{
  if (queue->error)
    return TRUE;
  for (guint i = 0; i < GST_CL_MAX_BATCHES; i++)
    wait_for_batch (queue, &queue->batches[i]);
  if (queue->error)
    g_propagate_error (error, g_error_copy (queue->error));
  return !queue->error;
}

gboolean
gst_cl_array_reserve (GstClArray *array, GstClQueue *queue, gsize size)
{
  if (queue->error || (array->memory && size <= array->size))
    return FALSE;

  /* An array that has grown once tends to grow again: leave it room. */
  const gsize roomy = MIN (array->size + array->size / 2, queue->context->device.max_allocation);

  size = MAX (size, roomy);
  gst_cl_array_clear (array);
  array->memory = gst_cl_allocate (queue->context, 0, size, NULL, &queue->error);
  array->size = array->memory ? size : 0;
  return TRUE;
}

void
gst_cl_array_write (GstClArray *array, GstClQueue *queue, gconstpointer data, gsize size)
{
  gst_cl_array_reserve (array, queue, size);
  if (queue->error || size == 0)
    return;

  gpointer payload = g_memdup2 (data, size);

  g_ptr_array_add (queue->batches[queue->batch].payloads, payload);
  check (queue,
      clEnqueueWriteBuffer (
          queue->handle, array->memory, CL_FALSE, 0, size, payload, 0, NULL, NULL),
      "write an array");
}

void
gst_cl_array_zero (GstClArray *array, GstClQueue *queue, gsize size)
{
  const cl_uint zero = 0;

  size = GST_ROUND_UP_4 (size);
  gst_cl_array_reserve (array, queue, size);
  if (queue->error || size == 0)
    return;
  check (queue,
      clEnqueueFillBuffer (
          queue->handle, array->memory, &zero, sizeof zero, 0, size, 0, NULL, NULL),
      "zero an array");
}

void
gst_cl_array_clear (GstClArray *array)
{
  if (array->memory)
    clReleaseMemObject (array->memory);
  *array = (GstClArray){ 0 };
}

void
gst_cl_queue_copy (GstClQueue *queue, cl_mem from, cl_mem to, gsize size)
{
  if (!queue->error && size > 0)
    check (queue, clEnqueueCopyBuffer (queue->handle, from, to, 0, 0, size, 0, NULL, NULL),
        "copy on the device");
}

gconstpointer
gst_cl_queue_fetch (GstClQueue *queue, cl_mem memory, gsize offset, gsize size)
{
  cl_event done = NULL;

  if (queue->error)
    return NULL;
  if (!queue->fetched.data || size > queue->fetched_size) {
    gst_cl_host_memory_clear (&queue->fetched, queue->context);
    queue->fetched_size = size + size / 2;
    if (!gst_cl_host_memory_init (
            &queue->fetched, queue->context, queue->fetched_size, &queue->error))
      return NULL;
  }
  if (size == 0)
    return queue->fetched.data;

  const cl_int status = clEnqueueReadBuffer (
      queue->handle, memory, CL_FALSE, offset, size, queue->fetched.data, 0, NULL, &done);

  if (check (queue, status, "read results") &&
      check (queue, clFlush (queue->handle), "read results") && wait_for (queue, done))
    check_launches (queue, &queue->batches[queue->batch]);
  g_clear_pointer (&done, gst_cl_event_release);
  return queue->error ? NULL : queue->fetched.data;
}
