/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PoCL keeps a count of the users of each loaded kernel. It loads a kernel anew for a grid wider
 * than any before, and takes all later releases off that new count, even those of launches that
 * began earlier; an assertion then aborts the process. So a kernel's widest launch yet runs alone:
 * it waits for the kernel's other launches, and later ones wait for it. The host never waits. */
#include "gstclpoclgrids.h"

#include "gstclprivate.h"
#include "gstclstatus.h"

#define FIRST_SOUND_VERSION 7

/* What PoCL loads. It is compared as bytes. */
typedef struct {
  cl_program program;
  const gchar *name; /* interned */
  gsize group[2];
} Identity;

typedef struct {
  gsize width; /* the longest side of any of its grids */
  GPtrArray *widest, *others; /* cl_event: that launch, and those since; some may be over */
  guint unfinished; /* of the others, when they were last counted */
} History;

struct GstClPoclGrids {
  GMutex lock;
  GHashTable *histories; /* Identity, as GBytes, to History */
};

static void
history_free (History *history)
{
  g_ptr_array_unref (history->widest);
  g_ptr_array_unref (history->others);
  g_free (history);
}

static gpointer
grids_new (void)
{
  GstClPoclGrids *self = g_new0 (GstClPoclGrids, 1);

  g_mutex_init (&self->lock);
  self->histories = g_hash_table_new_full (
      g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, (GDestroyNotify) history_free);
  return self;
}

static void
grids_free (GstClPoclGrids *self)
{
  g_hash_table_unref (self->histories);
  g_mutex_clear (&self->lock);
  g_free (self);
}

GstClPoclGrids *
gst_cl_pocl_grids_get (GstClContext *context)
{
  const GstClDevice *device = &context->device;

  if (!device->is_pocl_cpu || device->pocl_version >= FIRST_SOUND_VERSION)
    return NULL;
  return gst_cl_context_keep (context, "pocl-grids", grids_new, (GDestroyNotify) grids_free);
}

static History *
history_of (GstClPoclGrids *self, const Identity *identity)
{
  g_autoptr (GBytes) key = g_bytes_new (identity, sizeof *identity);
  History *history = g_hash_table_lookup (self->histories, key);

  if (history)
    return history;
  history = g_new0 (History, 1);
  history->widest = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);
  history->others = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);
  g_hash_table_insert (self->histories, g_steal_pointer (&key), history);
  return history;
}

static void
drop_finished (GPtrArray *events)
{
  for (guint i = events->len; i-- > 0;) {
    if (gst_cl_event_is_over (events->pdata[i]))
      g_ptr_array_remove_index_fast (events, i);
  }
}

cl_int
gst_cl_pocl_grids_launch (GstClPoclGrids *self, cl_command_queue queue, const GstClKernel *kernel,
    cl_uint dimensions, const gsize *items, const gsize *group, cl_event *event)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  History *history =
      history_of (self, &(Identity){ kernel->program, kernel->name, { group[0], group[1] } });
  const gsize width = MAX (MAX (items[0], items[1]), items[dimensions - 1]);
  const gboolean is_widest = width > history->width;

  drop_finished (history->widest);
  if (is_widest || history->others->len > 2 * history->unfinished) {
    drop_finished (history->others);
    history->unfinished = history->others->len;
  }

  /* The others wait for the widest, so that waiting for them is enough. */
  const GPtrArray *before = is_widest && history->others->len ? history->others : history->widest;
  const cl_int status = clEnqueueNDRangeKernel (queue, kernel->handle, dimensions, NULL, items,
      group, before->len, before->len ? (const cl_event *) before->pdata : NULL, event);

  if (status != CL_SUCCESS)
    return status;
  if (is_widest) {
    history->width = width;
    g_ptr_array_set_size (history->widest, 0);
    g_ptr_array_set_size (history->others, 0);
  }
  clRetainEvent (*event);
  g_ptr_array_add (is_widest ? history->widest : history->others, *event);
  return CL_SUCCESS;
}
