/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One element's command queue: the life of a frame's commands, and device arrays. */
#include "gstclmemoryprivate.h"
#include "gstclqueueprivate.h"

#define MAX_PROGRAM_KEY 1024

/* Freeing memory makes a GPU's driver wait for the device, with all streams. So arrays and reads
 * start with room for the lists of a usual scene. */
#define LEAST_GPU_ALLOCATION (32 * 1024)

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

/* A fault loses a GPU's whole context, which every later command reports. A CPU driver may fail one
 * kernel and run the next, so there each launch is watched. */
static void
start_submission (GstClQueue *queue, guint index)
{
  queue->current = index;
  if (queue->context->device.is_cpu || queue->profile)
    queue->commands.watched = queue->submissions[index].launches;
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
  queue->dispatcher = gst_cl_dispatcher_acquire (context);
  queue->programs =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) gst_cl_program_free);
  queue->opened = g_array_new (FALSE, FALSE, sizeof (GstClAccess));
  g_array_set_clear_func (queue->opened, (GDestroyNotify) access_clear);
  queue->reads = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < GST_CL_MAX_SUBMISSIONS; i++) {
    queue->submissions[i].launches =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);
    queue->submissions[i].payloads = g_ptr_array_new_with_free_func (g_free);
  }
  queue->profile = profiling ? gst_cl_profile_new () : NULL;
  queue->commands =
      (GstClCommands){ handle, &queue->error, queue->profile, gst_cl_pocl_grids_get (context) };
  gst_cl_commands_init (&queue->commands);
  start_submission (queue, 0);
  return queue;
}

GstClQueue *
gst_cl_queue_new_shared (GstClContext *context, GError **error)
{
  GstClQueue *queue = gst_cl_queue_new (context, error);

  if (queue)
    queue->is_shared = TRUE;
  return queue;
}

static GstClReadSlot *
slot_at (GstClQueue *queue, guint index)
{
  return queue->reads->pdata[index];
}

void
gst_cl_queue_free (GstClQueue *queue)
{
  clFinish (queue->handle);
  for (guint i = 0; i < GST_CL_MAX_SUBMISSIONS; i++) {
    g_clear_pointer (&queue->submissions[i].done, gst_cl_event_release);
    g_ptr_array_unref (queue->submissions[i].launches);
    g_ptr_array_unref (queue->submissions[i].payloads);
  }
  g_clear_pointer (&queue->profile, gst_cl_profile_free);
  gst_cl_commands_clear (&queue->commands);
  g_array_unref (queue->opened);
  g_hash_table_unref (queue->programs);
  for (guint i = 0; i < queue->reads->len; i++) {
    g_clear_pointer (&slot_at (queue, i)->done, gst_cl_event_release);
    gst_cl_host_memory_clear (&slot_at (queue, i)->host, queue->context);
  }
  g_ptr_array_unref (queue->reads);
  clReleaseCommandQueue (queue->handle);
  gst_cl_dispatcher_release (queue->dispatcher);
  gst_object_unref (queue->context);
  g_clear_error (&queue->error);
  g_free (queue);
}

gboolean
gst_cl_queue_is_gpu (const GstClQueue *queue)
{
  return queue->context->gpu_shapes;
}

GstClContext *
gst_cl_queue_get_context (const GstClQueue *queue)
{
  return queue->context;
}

gboolean
gst_cl_queue_is_pocl_cpu (const GstClQueue *queue)
{
  return queue->context->device.is_pocl_cpu;
}

GstClMatrixUnits
gst_cl_queue_get_matrix_units (const GstClQueue *queue)
{
  const gchar *wish = g_getenv ("GST_CL_MATRIX_UNITS");

  if (g_strcmp0 (wish, "emulated") == 0)
    return GST_CL_MATRIX_UNITS_EMULATED;
  return queue->context->device.has_matrix_units && g_strcmp0 (wish, "off") != 0
      ? GST_CL_MATRIX_UNITS_NVIDIA
      : GST_CL_MATRIX_UNITS_NONE;
}

gsize
gst_cl_queue_get_max_allocation (const GstClQueue *queue)
{
  return queue->context->device.max_allocation;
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

gsize
gst_cl_queue_get_stack (const GstClQueue *queue)
{
  return queue->context->device.stack;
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

void
gst_cl_queue_add_command (GstClQueue *queue, GstClCommand command, const GstClArgument *arguments)
{
  if (queue->error)
    return;
  gst_cl_commands_add (&queue->commands, command, arguments);
  queue->has_work |= command.kind != GST_CL_COMMAND_OPEN || command.open.access != GST_MAP_READ;
  if (!queue->context->gpu_shapes)
    gst_cl_commands_issue (&queue->commands);
}

GstClProgram *
gst_cl_queue_load (GstClQueue *queue, const gchar *file, const gchar *options, ...)
{
  va_list arguments;

  if (queue->error)
    return NULL;

  /* "file options". Operations look their programs up for every frame. */
  gchar key[MAX_PROGRAM_KEY];
  gchar *formatted = g_stpcpy (g_stpcpy (key, file), " ");

  va_start (arguments, options);
  if (options)
    g_vsnprintf (formatted, key + sizeof key - formatted, options, arguments);
  va_end (arguments);

  GstClProgram *program = g_hash_table_lookup (queue->programs, key);

  if (!program &&
      (program = gst_cl_program_new (
           queue->context, file, formatted, !queue->is_shared, &queue->error)))
    g_hash_table_insert (queue->programs, g_strdup (key), program);
  return program;
}

static GstClGrid
fit_grid (GstClGrid grid, const GstClKernel *kernel)
{
  if (kernel->required[0])
    return gst_cl_grid (grid.items[0], grid.items[1], kernel->required[0], kernel->required[1]);
  while (grid.group[0] * grid.group[1] > MAX (kernel->limit, GST_CL_LEAST_GROUP))
    grid.group[grid.group[1] > 1] /= 2;
  return grid;
}

void
gst_cl_queue_launch (GstClQueue *queue, GstClProgram *program, const gchar *name, GstClGrid grid,
    const GstClArgument *arguments)
{
  const gboolean empty = gst_cl_grid_is_empty (grid);
  const GstClKernel *kernel = queue->error ? NULL : gst_cl_program_find_kernel (program, name);

  if (queue->error || (empty && (kernel || !grid.may_idle)))
    return;
  kernel = kernel ? kernel : gst_cl_program_add_kernel (program, name, &queue->error);
  if (!kernel || (empty && queue->context->gpu_shapes))
    return;
  grid = fit_grid (grid, kernel);
  gst_cl_queue_add_command (queue,
      (GstClCommand){ GST_CL_COMMAND_LAUNCH,
          .launch = { kernel, gst_cl_program_get_joint_kernel (program, name, grid), grid } },
      arguments);
}

gboolean
gst_cl_queue_flush (GstClQueue *queue)
{
  if (!queue->context->gpu_shapes)
    gst_cl_commands_issue (&queue->commands);
  else if (queue->commands.list->len > 0 && !queue->error)
    gst_cl_dispatch (queue->dispatcher, &queue->commands);
  gst_cl_commands_drop (&queue->commands);
  gst_cl_commands_flush (&queue->commands);
  return !queue->error;
}

/* Fails the queue unless @status is success. Returns FALSE if the queue has failed. */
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

static gboolean
check_launches (GstClQueue *queue, const GstClSubmission *submission)
{
  return gst_cl_commands_check_launches (&queue->commands, submission->launches);
}

/* Starts all commands, so that they are finished or have a last event. A kernel that fails from now
 * on fails that; one that has failed already may not. */
static gboolean
end_commands (GstClQueue *queue)
{
  gst_cl_commands_mark (&queue->commands);
  return gst_cl_queue_flush (queue) && check_launches (queue, &queue->submissions[queue->current]);
}

static void
wait_for_submission (GstClQueue *queue, const GstClSubmission *submission)
{
  if (!submission->done || wait_for (queue, submission->done))
    check_launches (queue, submission);
}

GstClAllocation *
gst_cl_queue_open (GstClQueue *queue, GstMemory *memory, GstMapFlags access)
{
  if (queue->error)
    return NULL;

  /* Until the submit there is no event for a writer to wait on, and a pool may hand the memory out
   * again as soon as its buffer is dropped. Locked as a map would lock it, it is copied instead. */
  const GstClAccess opened = { gst_memory_ref (memory), access,
    access == GST_MAP_READ && gst_memory_lock (memory, GST_LOCK_FLAG_READ) };

  g_array_append_val (queue->opened, opened);
  gst_cl_queue_add_command (
      queue, (GstClCommand){ GST_CL_COMMAND_OPEN, .open = { memory, access } }, NULL);
  return queue->error ? NULL : gst_cl_memory_get_allocation (memory);
}

GstBuffer *
gst_cl_queue_new_buffer (GstClQueue *queue, gsize size, GstClAllocation **opened)
{
  GstMemory *memory = queue->error ? NULL : gst_cl_memory_new (queue->context, size, &queue->error);
  GstBuffer *buffer = gst_buffer_new ();

  *opened = gst_cl_queue_open (queue, memory, GST_MAP_WRITE);
  if (memory)
    gst_buffer_append_memory (buffer, memory);
  return buffer;
}

/* Keeps the frame's last event, and waits for the frame whose place the next one takes. */
static void
advance (GstClQueue *queue)
{
  clRetainEvent (queue->commands.last);
  queue->submissions[queue->current].done = queue->commands.last;
  start_submission (queue, (queue->current + 1) % GST_CL_MAX_SUBMISSIONS);

  const GstClSubmission *oldest = &queue->submissions[queue->current];

  /* It is nearly always over, and asking holds the driver up less than waiting does. */
  if (oldest->done && gst_cl_event_get_state (oldest->done) == CL_COMPLETE)
    check_launches (queue, oldest);
  else
    wait_for_submission (queue, oldest);
}

gboolean
gst_cl_queue_submit (GstClQueue *queue, GError **error)
{
  /* Reads that turned out not to be needed. */
  for (guint i = 0; i < queue->reads->len; i++) {
    if (slot_at (queue, i)->taken)
      gst_cl_queue_collect (queue, (GstClRead){ i });
  }
  /* A detector that skips a frame has only opened it, which the driver need not hear of. But an
   * opening that has left the list has been issued, and must be closed. */
  if ((queue->has_work || queue->commands.list->len < queue->opened->len) && end_commands (queue)) {
    for (guint i = 0; i < queue->opened->len; i++) {
      const GstClAccess *opened = &g_array_index (queue->opened, GstClAccess, i);

      gst_cl_memory_end_access (opened->memory, opened->access, queue->commands.last);
    }
    if (queue->commands.last)
      advance (queue);
  }
  gst_cl_commands_drop (&queue->commands);
  queue->has_work = FALSE;

  GstClSubmission *submission = &queue->submissions[queue->current];

  if (queue->error) {
    /* Without an event to guard them, the memories must be idle before they go. */
    clFinish (queue->handle);
    g_propagate_error (error, g_error_copy (queue->error));
  }
  g_clear_pointer (&submission->done, gst_cl_event_release);
  g_ptr_array_set_size (submission->launches, 0);
  g_ptr_array_set_size (submission->payloads, 0);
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
  for (guint i = 0; i < GST_CL_MAX_SUBMISSIONS; i++) {
    wait_for_submission (queue, &queue->submissions[i]);
    g_clear_pointer (&queue->submissions[i].done, gst_cl_event_release);
  }
  if (queue->error)
    g_propagate_error (error, g_error_copy (queue->error));
  return !queue->error;
}

static gsize
with_least_room (const GstClQueue *queue, gsize size)
{
  return queue->context->device.is_cpu ? size : MAX (size, LEAST_GPU_ALLOCATION);
}

gboolean
gst_cl_array_reserve (GstClArray *array, GstClQueue *queue, gsize size)
{
  if (queue->error || (array->memory && size <= array->size))
    return FALSE;

  /* An array that has grown once tends to grow again: leave it room. */
  const gsize roomy = MIN (array->size + array->size / 2, queue->context->device.max_allocation);

  size = with_least_room (queue, MAX (size, roomy));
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

  g_ptr_array_add (queue->submissions[queue->current].payloads, payload);
  gst_cl_queue_add_command (queue,
      (GstClCommand){
          GST_CL_COMMAND_WRITE, array->memory, .transfer = { .size = size, .host = payload } },
      NULL);
}

void
gst_cl_array_zero (GstClArray *array, GstClQueue *queue, gsize size)
{
  size = GST_ROUND_UP_4 (size);
  gst_cl_array_reserve (array, queue, size);
  if (size > 0)
    gst_cl_queue_add_command (queue,
        (GstClCommand){ GST_CL_COMMAND_ZERO, array->memory, .transfer = { .size = size } }, NULL);
}

void
gst_cl_array_clear (GstClArray *array)
{
  g_clear_pointer (&array->memory, gst_cl_allocation_unref);
  *array = (GstClArray){ 0 };
}

void
gst_cl_queue_copy (
    GstClQueue *queue, GstClAllocation *from, GstClAllocation *to, gsize to_offset, gsize size)
{
  if (size > 0)
    gst_cl_queue_add_command (queue,
        (GstClCommand){ GST_CL_COMMAND_COPY, to, from, .transfer = { to_offset, size } }, NULL);
}

GstClRead
gst_cl_queue_read (GstClQueue *queue, GstClAllocation *memory, gsize offset, gsize size)
{
  GstClRead read = { 0 };

  if (queue->error)
    return read;
  while (read.slot < queue->reads->len && slot_at (queue, read.slot)->taken)
    read.slot++;
  if (read.slot == queue->reads->len)
    g_ptr_array_add (queue->reads, g_new0 (GstClReadSlot, 1));

  GstClReadSlot *slot = slot_at (queue, read.slot);

  if (size > slot->size) {
    gst_cl_host_memory_clear (&slot->host, queue->context);
    slot->size = with_least_room (queue, size + size / 2);
    if (!gst_cl_host_memory_init (&slot->host, queue->context, slot->size, &queue->error))
      return read;
  }
  queue->last_read = read.slot;
  slot->taken = TRUE;
  gst_cl_queue_add_command (queue,
      (GstClCommand){
          GST_CL_COMMAND_READ, memory, .transfer = { offset, size, slot->host.data, &slot->done } },
      NULL);
  return read;
}

/* Without an @event, they are over. So then are the earlier frames. */
static gboolean
wait_for_results (GstClQueue *queue, cl_event event)
{
  if (event && !wait_for (queue, event))
    return FALSE;
  for (guint i = 0; i < GST_CL_MAX_SUBMISSIONS; i++)
    g_clear_pointer (&queue->submissions[i].done, gst_cl_event_release);
  return check_launches (queue, &queue->submissions[queue->current]);
}

gconstpointer
gst_cl_queue_collect (GstClQueue *queue, GstClRead read)
{
  if (queue->error)
    return NULL;

  GstClReadSlot *slot = slot_at (queue, read.slot), *last = slot_at (queue, queue->last_read);

  if (gst_cl_queue_flush (queue) &&
      (!last->taken || last == slot || wait_for_results (queue, last->done)))
    wait_for_results (queue, slot->done);
  g_clear_pointer (&slot->done, gst_cl_event_release);
  slot->taken = FALSE;
  return queue->error ? NULL : slot->host.data;
}

gboolean
gst_cl_queue_drain (GstClQueue *queue)
{
  return end_commands (queue) && wait_for_results (queue, queue->commands.last);
}
