/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Allocation on the device and in pinned host memory. */
#include "gstclprivate.h"

#include "gstclstatus.h"

GstClAllocation *
gst_cl_allocate (
    GstClContext *context, cl_mem_flags flags, gsize size, gpointer host, GError **error)
{
  const GstClDevice *device = &context->device;
  cl_int status = CL_INVALID_BUFFER_SIZE;
  cl_mem memory = NULL;

  if (size <= device->max_allocation)
    memory = clCreateBuffer (context->handle, flags, MAX (size, 1), host, &status);
  if (memory)
    return gst_cl_allocation_new (memory);

  g_autofree gchar *action = g_strdup_printf ("allocate %" G_GSIZE_FORMAT " bytes on %s, whose "
                                              "limit for one buffer is %" G_GUINT64_FORMAT
                                              " (use smaller frames or another device)",
      size, device->name, device->max_allocation);

  gst_cl_check (status, action, error);
  return NULL;
}

gboolean
gst_cl_host_memory_init (GstClHostMemory *memory, GstClContext *context, gsize size, GError **error)
{
  cl_int status = CL_OUT_OF_HOST_MEMORY;

  size = MAX (size, 1);
  if (!context->gpu_shapes) {
    memory->data = malloc (size);
  } else {
    memory->pinned = gst_cl_allocate (context, CL_MEM_ALLOC_HOST_PTR, size, NULL, error);
    if (!memory->pinned)
      return FALSE;
    memory->data = clEnqueueMapBuffer (context->transfers, memory->pinned->handle, CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
  }
  if (memory->data)
    return TRUE;

  gst_cl_host_memory_clear (memory, context);
  return gst_cl_check (status, "allocate host memory", error);
}

void
gst_cl_host_memory_clear (GstClHostMemory *memory, GstClContext *context)
{
  if (!memory->pinned) {
    free (memory->data);
  } else {
    if (memory->data) {
      clEnqueueUnmapMemObject (
          context->transfers, memory->pinned->handle, memory->data, 0, NULL, NULL);
      clFinish (context->transfers);
    }
    gst_cl_allocation_unref (memory->pinned);
  }
  *memory = (GstClHostMemory){ 0 };
}
