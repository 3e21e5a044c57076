/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstMemory that lives on an OpenCL device, and moves between it and the host on demand. */
#include "gstclmemory.h"

#include "gstclblock.h"
#include "gstclmemoryprivate.h"
#include "gstclstatus.h"

#define GST_CAT_DEFAULT gst_cl_debug ()

/* The least that OpenCL allows, in bytes: the size of a long16. */
#define BUFFER_ALIGNMENT 128

G_DECLARE_FINAL_TYPE (GstClAllocator, gst_cl_allocator, GST_CL, ALLOCATOR, GstAllocator)

struct _GstClAllocator {
  GstAllocator parent;
  GstClContext *context;
};

G_DEFINE_TYPE (GstClAllocator, gst_cl_allocator, GST_TYPE_ALLOCATOR)

/* A shared region uses only @parent; the rest belongs to the memory that it came from. */
typedef struct {
  GstMemory parent;

  GMutex fetching; /* held by whoever waits for the device's side; taken before @lock */
  GMutex lock;
  GstClBlock *block;
  gboolean host_stale, device_stale; /* neither, while the contents are undefined */
  guint maps;
  GstMapFlags access; /* of the first of those, which the others cannot exceed */
  guint8 *mapping; /* of a block that the host shares, while it has maps */
  /* Why the last map for writing failed. Some elements then send the frame on unwritten. */
  GError *unwritten;

  /* Wrapped memory: the host side is another buffer. Holding only that buffer's memory would
   * make its pool discard it. */
  GstBuffer *source;
  GstMapInfo source_map;
  cl_event upload;
  gboolean uncounted; /* a later part of its frame, which counts as one upload */

  /* Packed memory that nobody has looked at yet: the frame that it stands for. */
  GstBuffer *unpacked;
  GstVideoInfo *layout;
} GstClMemory;

static GstClMemory *
root_of (GstMemory *memory)
{
  return (GstClMemory *) (memory->parent ? memory->parent : memory);
}

static GstClContext *
context_of (const GstClMemory *self)
{
  return GST_CL_ALLOCATOR (self->parent.allocator)->context;
}

static guint8 *
host_side (const GstClMemory *self)
{
  return self->source ? self->source_map.data
      : self->mapping ? self->mapping
                      : self->block->host.data;
}

static GstClMemory *
memory_new (GstAllocator *allocator, GstClBlock *block, GstMemoryFlags flags)
{
  GstClMemory *self = g_new0 (GstClMemory, 1);

  gst_memory_init (&self->parent, flags, allocator, NULL, block->size, 0, 0, block->size);
  g_mutex_init (&self->fetching);
  g_mutex_init (&self->lock);
  self->block = block;
  return self;
}

static gboolean
download (const GstClMemory *self, GError **error)
{
  GstClContext *context = context_of (self);
  GstClBlock *block = self->block;

  if (!gst_cl_block_provide_host (block, context, error))
    return FALSE;

  const cl_int status = clEnqueueReadBuffer (context->transfers, block->device->handle, CL_TRUE, 0,
      block->size, block->host.data, 0, NULL, NULL);

  if (!gst_cl_check (status, "download a frame", error))
    return FALSE;
  gst_cl_context_count (context, &context->downloads);
  return TRUE;
}

/* Brings the host what kernels have written, also for a caller who will write: that may write only
 * a part. The lock is let go meanwhile. Behind a tee, others may be issuing commands that read the
 * frame, and every stream would wait with them. Nobody can write it while it is being mapped. */
static gboolean
fetch (GstClMemory *self, GError **error)
{
  GstClContext *context = context_of (self);
  g_autoptr (GPtrArray) writes = gst_cl_block_list_conflicts (self->block, GST_MAP_READ);

  g_mutex_unlock (&self->lock);

  const gboolean fetched = gst_cl_check (gst_cl_events_wait (writes, context->device.is_cpu),
                               "compute a frame", error) &&
      (!context->copies_frames || download (self, error));

  g_mutex_lock (&self->lock);
  self->host_stale = !fetched;
  return fetched;
}

static gboolean
upload (GstClMemory *self, cl_command_queue queue, GError **error)
{
  GstClContext *context = context_of (self);
  GstClBlock *block = self->block;
  cl_int status = gst_cl_block_order (block, GST_MAP_WRITE, queue);

  g_clear_pointer (&self->upload, gst_cl_event_release);
  if (status == CL_SUCCESS)
    status = clEnqueueWriteBuffer (queue, block->device->handle, CL_FALSE, 0, block->size,
        host_side (self), 0, NULL, &self->upload);
  if (!gst_cl_check (status, "upload a frame", error))
    return FALSE;

  gst_cl_block_record (block, GST_MAP_WRITE, self->upload);
  if (context->copies_frames && !self->uncounted)
    gst_cl_context_count (context, &context->uploads);
  self->device_stale = FALSE;
  /* Another queue may now wait for the upload. */
  return gst_cl_check (clFlush (queue), "upload a frame", error);
}

static gboolean
pack (GstClMemory *self, GError **error)
{
  const gsize size = self->block->size;
  g_autoptr (GstBuffer) packed =
      gst_buffer_new_wrapped_full (0, host_side (self), size, 0, size, NULL, NULL);
  GstVideoFrame from, to;

  if (!gst_video_frame_map (&from, self->layout, self->unpacked, GST_MAP_READ)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "A frame cannot be mapped");
    return FALSE;
  }
  /* Memory is recycled: the padding of rows must not show what it held before. */
  if (self->layout->width % 8 != 0 || self->layout->height % 4 != 0)
    memset (host_side (self), 0, size);
  if (gst_video_frame_map (&to, self->layout, packed, GST_MAP_WRITE)) {
    gst_video_frame_copy (&to, &from);
    gst_video_frame_unmap (&to);
  }
  gst_video_frame_unmap (&from);
  gst_clear_buffer (&self->unpacked);
  return TRUE;
}

/* Where both sides are the same bytes, OpenCL's map and unmap say when they change hands. */
static gboolean
map_shared (GstClMemory *self, GstMapFlags access, GError **error)
{
  GstClContext *context = context_of (self);
  cl_int status;

  gst_cl_block_wait (self->block, access, context);
  self->mapping = clEnqueueMapBuffer (context->transfers, self->block->device->handle, CL_TRUE,
      CL_MAP_READ | (access & GST_MAP_WRITE ? CL_MAP_WRITE : 0), 0, MAX (self->block->size, 1), 0,
      NULL, NULL, &status);
  return gst_cl_check (status, "map a frame", error);
}

static void
unmap_shared (GstClMemory *self)
{
  cl_command_queue queue = context_of (self)->transfers;
  cl_event done = NULL;
  cl_int status = clEnqueueUnmapMemObject (
      queue, self->block->device->handle, g_steal_pointer (&self->mapping), 0, NULL, &done);

  if (done) {
    gst_cl_block_record (self->block, self->access, done);
    gst_cl_event_release (done);
    status = clFlush (queue);
  }
  if ((self->access & GST_MAP_WRITE) && !self->unwritten)
    gst_cl_check (status, "unmap a frame", &self->unwritten);
}

static gboolean
map_separate (GstClMemory *self, GstMapFlags access, GError **error)
{
  GstClContext *context = context_of (self);
  GstClBlock *block = self->block;

  if (!gst_cl_block_provide_host (block, context, error))
    return FALSE;
  if (access & GST_MAP_WRITE) {
    gst_cl_block_wait (block, access, context);
    self->device_stale = TRUE;
  }
  return TRUE;
}

static gboolean
begin_host_access (GstClMemory *self, GstMapFlags access, GError **error)
{
  if (self->maps == 0) {
    if (!self->source &&
        !(context_of (self)->copies_frames ? map_separate : map_shared) (self, access, error))
      return FALSE;
    self->access = access;
  }
  self->maps++;
  return TRUE;
}

static void
end_host_access (GstClMemory *self)
{
  if (--self->maps == 0 && self->mapping)
    unmap_shared (self);
}

static gboolean
pack_once (GstClMemory *self, GError **error)
{
  if (!begin_host_access (self, GST_MAP_WRITE, error))
    return FALSE;

  const gboolean packed = pack (self, error);

  end_host_access (self);
  return packed;
}

static gpointer
gst_cl_memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  GstClMemory *self = root_of (memory);
  g_autoptr (GMutexLocker) fetcher = g_mutex_locker_new (&self->fetching);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GError) error = NULL;

  if ((self->host_stale && !fetch (self, &error)) ||
      (self->unpacked && !pack_once (self, &error)) ||
      !begin_host_access (self, info->flags, &error)) {
    GST_ERROR ("%s", error->message);
    if ((info->flags & GST_MAP_WRITE) && !self->unwritten)
      self->unwritten = g_steal_pointer (&error);
    return NULL;
  }
  if (info->flags & GST_MAP_WRITE)
    g_clear_error (&self->unwritten);
  return host_side (self);
}

static void
gst_cl_memory_unmap (GstMemory *memory, GstMapInfo *info)
{
  GstClMemory *self = root_of (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  end_host_access (self);
}

static GstMemory *
gst_cl_memory_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *region = (GstMemory *) g_new0 (GstClMemory, 1);

  gst_memory_init (region, GST_MINI_OBJECT_FLAGS (memory) | GST_MEMORY_FLAG_READONLY,
      memory->allocator, &root_of (memory)->parent, memory->maxsize, memory->align,
      memory->offset + offset, size < 0 ? memory->size - offset : (gsize) size);
  return region;
}

static void
gst_cl_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  GstClContext *context = GST_CL_ALLOCATOR (allocator)->context;
  GstClMemory *self = (GstClMemory *) memory;

  if (self->block) {
    gst_cl_block_release (self->block, context);
    g_mutex_clear (&self->fetching);
    g_mutex_clear (&self->lock);
  }
  if (self->source) {
    if (self->upload)
      gst_cl_event_wait (self->upload, context->device.is_cpu);
    gst_buffer_unmap (self->source, &self->source_map);
    gst_buffer_unref (self->source);
  }
  g_clear_pointer (&self->upload, gst_cl_event_release);
  g_clear_error (&self->unwritten);
  gst_clear_buffer (&self->unpacked);
  g_free (self->layout);
  g_free (self);
}

static GstMemory *
gst_cl_allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  g_autoptr (GError) error = NULL;

  /* Resident memory cannot promise these. */
  if ((params->prefix && (params->flags & GST_MEMORY_FLAG_ZERO_PREFIXED)) ||
      (params->padding && (params->flags & GST_MEMORY_FLAG_ZERO_PADDED)) ||
      params->align >= BUFFER_ALIGNMENT)
    return gst_allocator_alloc (NULL, size, params);

  GstClBlock *block = gst_cl_block_acquire (
      GST_CL_ALLOCATOR (allocator)->context, params->prefix + size + params->padding, &error);

  /* Callers have no way to learn the cause of a failure, and many do not expect one. The element
   * that takes the frame in will meet it again, and report it. */
  if (!block) {
    GST_WARNING ("using system memory: %s", error->message);
    return gst_allocator_alloc (NULL, size, params);
  }

  GstMemory *memory = &memory_new (allocator, block, 0)->parent;

  memory->align = params->align;
  gst_memory_resize (memory, (gssize) params->prefix, size);
  return memory;
}

static void
gst_cl_allocator_finalize (GObject *object)
{
  gst_object_unref (GST_CL_ALLOCATOR (object)->context);

  G_OBJECT_CLASS (gst_cl_allocator_parent_class)->finalize (object);
}

static void
gst_cl_allocator_class_init (GstClAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = gst_cl_allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = gst_cl_allocator_free;
}

static void
gst_cl_allocator_init (GstClAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = GST_CL_MEMORY_TYPE;
  allocator->mem_map_full = gst_cl_memory_map;
  allocator->mem_unmap_full = gst_cl_memory_unmap;
  allocator->mem_share = gst_cl_memory_share;
}

/**
 * gst_cl_allocator_new:
 * @context: a context
 *
 * Returns: (transfer full): an allocator of memory like that of gst_cl_memory_new()
 */
GstAllocator *
gst_cl_allocator_new (GstClContext *context)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), NULL);

  GstClAllocator *self = g_object_new (gst_cl_allocator_get_type (), "name", "clallocator", NULL);

  self->context = gst_object_ref (context);
  return gst_object_ref_sink (self);
}

/**
 * gst_cl_memory_new:
 * @context: a context
 * @size: bytes
 * @error: return location for an error
 *
 * Allocates resident memory with undefined contents. Freed memory is recycled, so this is cheap
 * enough to call for every frame. On a discrete GPU its host side is pinned, and uploads at full
 * speed.
 *
 * Returns: (transfer full): the memory, or %NULL
 */
GstMemory *
gst_cl_memory_new (GstClContext *context, gsize size, GError **error)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), NULL);

  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  GstClBlock *block = gst_cl_block_acquire (context, size, error);

  return block ? &memory_new (allocator, block, 0)->parent : NULL;
}

GstMemory *
gst_cl_memory_new_wrapped_range (
    GstClContext *context, GstBuffer *buffer, guint index, gint length, GError **error)
{
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  GstMapInfo map;

  if (!gst_buffer_map_range (buffer, index, length, &map, GST_MAP_READ)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "A frame cannot be mapped. If it lies on another OpenCL device, that one has failed");
    return NULL;
  }

  /* Kernels load whole words. */
  const gboolean in_place = !context->copies_frames && (guintptr) map.data % sizeof (cl_uint) == 0;
  GstClBlock *block = in_place ? gst_cl_block_borrow (context, map.data, map.size, error)
                               : gst_cl_block_acquire (context, map.size, error);

  if (!block) {
    gst_buffer_unmap (buffer, &map);
    return NULL;
  }

  GstClMemory *self = memory_new (allocator, block, GST_MEMORY_FLAG_READONLY);

  self->source = gst_buffer_ref (buffer);
  self->source_map = map;
  self->device_stale = !in_place;
  self->uncounted = index > 0;
  return &self->parent;
}

GstMemory *
gst_cl_memory_new_packed (
    GstClContext *context, GstBuffer *frame, const GstVideoInfo *info, GError **error)
{
  GstMemory *memory = gst_cl_memory_new (context, info->size, error);

  if (memory) {
    root_of (memory)->unpacked = gst_buffer_ref (frame);
    root_of (memory)->layout = g_memdup2 (info, sizeof *info);
  }
  return memory;
}

GstBuffer *
gst_cl_memory_ref_unpacked (GstMemory *memory)
{
  if (!gst_memory_is_type (memory, GST_CL_MEMORY_TYPE) || memory->parent ||
      memory->size != memory->maxsize)
    return NULL;

  GstClMemory *self = root_of (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->unpacked ? gst_buffer_ref (self->unpacked) : NULL;
}

/**
 * gst_cl_memory_is_resident:
 * @memory: any memory
 * @context: a context
 *
 * Returns: whether kernels of @context can use @memory as it is: it is a whole memory of that
 *   context, and nobody has it mapped for writing
 */
gboolean
gst_cl_memory_is_resident (GstMemory *memory, GstClContext *context)
{
  if (!gst_memory_is_type (memory, GST_CL_MEMORY_TYPE) || memory->parent || memory->offset)
    return FALSE;

  GstClMemory *self = root_of (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return context_of (self) == context && !(self->maps > 0 && (self->access & GST_MAP_WRITE));
}

GstClAllocation *
gst_cl_memory_get_allocation (GstMemory *memory)
{
  return root_of (memory)->block->device;
}

void
gst_cl_memory_wait (GstMemory *memory, GstMapFlags access)
{
  GstClMemory *self = root_of (memory);

  g_mutex_lock (&self->lock);
  const gboolean needs_upload = self->device_stale || self->unpacked;
  g_autoptr (GPtrArray) events =
      gst_cl_block_list_conflicts (self->block, needs_upload ? GST_MAP_WRITE : access);
  g_mutex_unlock (&self->lock);

  gst_cl_events_wait (events, context_of (self)->device.is_cpu);
}

/**
 * gst_cl_memory_begin_access: (skip)
 * @memory: memory for which gst_cl_memory_is_resident() holds
 * @queue: an in-order queue of its context
 * @access: what the commands to come will do. To write, the caller must own @memory alone
 * @error: return location for an error
 *
 * Orders @queue after the work that is pending on @memory, and uploads it if the host has the
 * newer contents. It does not wait. Enqueue your commands, flush @queue, and then call
 * gst_cl_memory_end_access().
 *
 * Returns: the `cl_mem`, which @memory owns, or %NULL
 */
cl_mem
gst_cl_memory_begin_access (
    GstMemory *memory, cl_command_queue queue, GstMapFlags access, GError **error)
{
  g_return_val_if_fail (gst_memory_is_type (memory, GST_CL_MEMORY_TYPE), NULL);
  g_return_val_if_fail (!(access & GST_MAP_WRITE) || !GST_MEMORY_IS_READONLY (memory), NULL);

  GstClMemory *self = root_of (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->unwritten) {
    g_propagate_error (error, g_error_copy (self->unwritten));
    return NULL;
  }
  if (self->unpacked && !pack_once (self, error))
    return NULL;

  const gboolean ready = self->device_stale
      ? upload (self, queue, error)
      : gst_cl_check (gst_cl_block_order (self->block, access, queue), "wait for a frame", error);

  return ready ? self->block->device->handle : NULL;
}

/**
 * gst_cl_memory_end_access: (skip)
 * @memory: the memory
 * @access: as for gst_cl_memory_begin_access()
 * @done: (nullable): the event of the last command that uses @memory, which is retained; or %NULL
 *   if that is over
 *
 * Lets later maps and commands wait for @done.
 */
void
gst_cl_memory_end_access (GstMemory *memory, GstMapFlags access, cl_event done)
{
  g_return_if_fail (gst_memory_is_type (memory, GST_CL_MEMORY_TYPE));

  GstClMemory *self = root_of (memory);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  gst_cl_block_record (self->block, access, done);
  if (!done)
    g_clear_pointer (&self->upload, gst_cl_event_release);
  if (access & GST_MAP_WRITE)
    self->host_stale = TRUE;
}
