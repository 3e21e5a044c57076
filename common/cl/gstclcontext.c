/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL device and context, shared by elements and applications. */
#include "gstclblock.h"
#include "gstclprivate.h"
#include "gstclstatus.h"

G_DEFINE_TYPE (GstClContext, gst_cl_context, GST_TYPE_OBJECT)

static void
gst_cl_context_finalize (GObject *object)
{
  GstClContext *self = GST_CL_CONTEXT (object);

  gst_cl_block_free_spares (self);
  g_hash_table_unref (self->block_counts);
  if (self->transfers)
    clReleaseCommandQueue (self->transfers);
  clReleaseContext (self->handle);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (gst_cl_context_parent_class)->finalize (object);
}

static void
gst_cl_context_class_init (GstClContextClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_context_finalize;
}

static void
gst_cl_context_init (GstClContext *self)
{
  g_mutex_init (&self->lock);
  self->block_counts = g_hash_table_new (NULL, NULL);
}

typedef enum {
  AS_CPU,
  AS_GPU,
  AS_UNIFIED,
  N_ROLES
} Role;

/* A CPU's driver with no vectors, such as llvmpipe, runs work-items side by side as a GPU does. */
static Role
role_of (const GstClDevice *device)
{
  static const gchar *const names[N_ROLES] = { "cpu", "gpu", "unified" };

  for (Role role = device->is_cpu ? AS_CPU : AS_GPU; role < N_ROLES; role++) {
    if (g_strcmp0 (g_getenv ("GST_CL_EMULATE"), names[role]) == 0)
      return role;
  }
  if (device->is_cpu && device->vector_width > 1)
    return AS_CPU;
  return device->shares_host_memory ? AS_UNIFIED : AS_GPU;
}

/* Among several, a driver moves a buffer to the device whose kernel names it. */
static gboolean
has_one_device (cl_context handle)
{
  cl_uint count = 0;

  clGetContextInfo (handle, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
  return count == 1;
}

/* Takes over the caller's reference to @handle. */
static GstClContext *
context_new (cl_context handle, const GstClDevice *device, GError **error)
{
  g_autoptr (GstClContext) self = gst_object_ref_sink (g_object_new (GST_TYPE_CL_CONTEXT, NULL));
  cl_int status;

  self->handle = handle;
  self->device = *device;
  self->gpu_shapes = role_of (device) != AS_CPU;
  self->copies_frames = role_of (device) == AS_GPU;
  self->joins_streams = self->copies_frames && device->keeps_addresses && has_one_device (handle);
  self->transfers = clCreateCommandQueue (handle, device->id, 0, &status);
  return gst_cl_check (status, "create a queue", error) ? g_steal_pointer (&self) : NULL;
}

/**
 * gst_cl_context_get:
 * @device: (nullable): `gpu`, `cpu`, an index, or part of a device's name; %NULL or empty for
 *   the best GPU of any platform, else a CPU
 * @error: return location for an error
 *
 * Finds the process's context for a device, or creates it if nobody holds one.
 *
 * Returns: (transfer full): the context, or %NULL
 */
GstClContext *
gst_cl_context_get (const gchar *device, GError **error)
{
  static GMutex lock;
  static GHashTable *live; /* cl_device_id to a GWeakRef for each role */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstClDevice chosen;

  if (!gst_cl_device_choose (device, &chosen, error))
    return NULL;
  if (!live)
    live = g_hash_table_new (NULL, NULL);
  if (!g_hash_table_contains (live, chosen.id))
    g_hash_table_insert (live, chosen.id, g_new0 (GWeakRef, N_ROLES));

  GWeakRef *slot = (GWeakRef *) g_hash_table_lookup (live, chosen.id) + role_of (&chosen);
  GstClContext *context = g_weak_ref_get (slot);

  if (context)
    return context;

  cl_context handle = gst_cl_device_open (&chosen, error);

  if (!handle)
    return NULL;
  context = context_new (handle, &chosen, error);
  g_weak_ref_set (slot, context);
  return context;
}

/**
 * gst_cl_context_new_wrapped: (skip)
 * @handle: the application's context, which is retained
 * @device: one of its devices
 * @error: return location for an error
 *
 * Lets elements work in an application's own OpenCL context: pass the result of
 * gst_cl_context_share() to gst_element_set_context() before the pipeline starts.
 *
 * Returns: (transfer full): a new context, or %NULL
 */
GstClContext *
gst_cl_context_new_wrapped (cl_context handle, cl_device_id device, GError **error)
{
  GstClDevice described;

  if (!gst_cl_device_describe (device, &described, error) ||
      !gst_cl_check (clRetainContext (handle), "retain the application's context", error))
    return NULL;
  return context_new (handle, &described, error);
}

/**
 * gst_cl_context_matches:
 * @context: a context
 * @device: (nullable): as for gst_cl_context_get()
 *
 * Returns: whether @device describes the device of @context; an empty one always does
 */
gboolean
gst_cl_context_matches (GstClContext *context, const gchar *device)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), FALSE);

  return gst_cl_device_matches (&context->device, device);
}

/**
 * gst_cl_context_share:
 * @context: a context
 *
 * Returns: (transfer full): a #GstContext of %GST_CL_CONTEXT_TYPE that carries @context
 */
GstContext *
gst_cl_context_share (GstClContext *context)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), NULL);

  GstContext *shared = gst_context_new (GST_CL_CONTEXT_TYPE, TRUE);

  gst_structure_set (gst_context_writable_structure (shared), "context", GST_TYPE_CL_CONTEXT,
      context, "device", G_TYPE_STRING, context->device.name, NULL);
  return shared;
}

/**
 * gst_cl_context_get_handle: (skip)
 * @context: a context
 *
 * Returns: the `cl_context`, valid as long as @context is
 */
cl_context
gst_cl_context_get_handle (GstClContext *context)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), NULL);

  return context->handle;
}

/**
 * gst_cl_context_get_device_id: (skip)
 * @context: a context
 *
 * Returns: the `cl_device_id`
 */
cl_device_id
gst_cl_context_get_device_id (GstClContext *context)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), NULL);

  return context->device.id;
}

/**
 * gst_cl_context_get_stats:
 * @context: a context
 *
 * Returns: (transfer full): `device`, its name; `uploads` and `downloads`, 64-bit counts of the
 *   video frames copied between host and device. A CPU device needs no copies.
 */
GstStructure *
gst_cl_context_get_stats (GstClContext *context)
{
  g_return_val_if_fail (GST_CL_IS_CONTEXT (context), NULL);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);

  return gst_structure_new ("stats", "device", G_TYPE_STRING, context->device.name, "uploads",
      G_TYPE_UINT64, context->uploads, "downloads", G_TYPE_UINT64, context->downloads, NULL);
}
