/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library shares with the plugin of the same build. Not installed. */
#pragma once

#include "gstclallocation.h"
#include "gstclcontext.h"
#include "gstcldevice.h"

/* Constant once the context is made, but for the counters and the spare blocks. */
struct _GstClContext {
  GstObject parent;

  GstClDevice device;
  cl_context handle;
  cl_command_queue transfers; /* downloads and maps */
  gboolean gpu_shapes;
  gboolean copies_frames; /* the device has memory of its own */
  gboolean joins_streams; /* in joint batches */

  GMutex lock;
  guint64 uploads, downloads;
  GQueue spare_blocks; /* the most recently used first */
  GHashTable *block_counts; /* by size */
};

/* Adds one to the context's uploads or downloads. */
static inline void
gst_cl_context_count (GstClContext *context, guint64 *counter)
{
  g_mutex_lock (&context->lock);
  ++*counter;
  g_mutex_unlock (&context->lock);
}

/* What the context keeps under @name for as long as it lasts. The first call makes it. */
static inline gpointer
gst_cl_context_keep (
    GstClContext *context, const gchar *name, gpointer (*make) (void), GDestroyNotify destroy)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);

  if (!g_object_get_data (G_OBJECT (context), name))
    g_object_set_data_full (G_OBJECT (context), name, make (), destroy);
  return g_object_get_data (G_OBJECT (context), name);
}

/* An allocation of @size bytes, or an error that gives that size and the device's limit. */
GstClAllocation *gst_cl_allocate (
    GstClContext *context, cl_mem_flags flags, gsize size, gpointer host, GError **error);

/* Host memory that the device reads and writes at full speed. */
typedef struct {
  guint8 *data;
  GstClAllocation *pinned;
} GstClHostMemory;

gboolean gst_cl_host_memory_init (
    GstClHostMemory *memory, GstClContext *context, gsize size, GError **error);
void gst_cl_host_memory_clear (GstClHostMemory *memory, GstClContext *context);
