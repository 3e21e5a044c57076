/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that another driver owns, as OpenCL sees it. */
#define _GNU_SOURCE
#include "gstclexternal.h"

#include "gstclqueueprivate.h"

#include <dlfcn.h>
#include <unistd.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

/* These come from extensions, and from OpenCL 3.0, which older headers and loaders lack. */
#define DEVICE_UUID 0x106A
#define DEVICE_HANDLE_LIST 0x2051

typedef cl_mem (*CreateBuffer) (cl_context context, const cl_ulong *properties, cl_mem_flags flags,
    size_t size, void *host, cl_int *status);
typedef cl_int (*HandOver) (cl_command_queue queue, cl_uint count, const cl_mem *memories,
    cl_uint n_waits, const cl_event *waits, cl_event *event);

static CreateBuffer
find_create_buffer (void)
{
  return (CreateBuffer) dlsym (RTLD_DEFAULT, "clCreateBufferWithProperties");
}

gboolean
gst_cl_external_is_supported (GstClContext *context, GstClExternalHandle kind)
{
  gboolean listed = FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (context->device.import_handles); i++)
    listed |= context->device.import_handles[i] == kind;
  return listed && find_create_buffer ();
}

gboolean
gst_cl_external_is_same_device (GstClContext *context, const guint8 uuid[GST_CL_UUID_SIZE])
{
  guint8 own[GST_CL_UUID_SIZE];

  return clGetDeviceInfo (context->device.id, DEVICE_UUID, sizeof own, own, NULL) == CL_SUCCESS &&
      memcmp (own, uuid, sizeof own) == 0;
}

/* It waits, since a joint batch runs in another queue. */
static gboolean
hand_over (const GstClQueue *queue, cl_mem memory, const gchar *function)
{
  const HandOver enqueue = (HandOver) clGetExtensionFunctionAddressForPlatform (
      queue->context->device.platform, function);

  return enqueue && enqueue (queue->handle, 1, &memory, 0, NULL, NULL) == CL_SUCCESS &&
      clFinish (queue->handle) == CL_SUCCESS;
}

gboolean
gst_cl_external_open (
    GstClArray *array, GstClQueue *queue, GstClExternalHandle kind, gint descriptor, gsize size)
{
  const GstClContext *context = queue->context;
  const cl_ulong properties[] = { kind, descriptor, DEVICE_HANDLE_LIST,
    (guintptr) context->device.id, 0, 0 };
  cl_int status;
  cl_mem memory =
      find_create_buffer () (context->handle, properties, CL_MEM_READ_WRITE, size, NULL, &status);

  if (!memory) {
    GST_WARNING ("%s refuses external memory with error %d", context->device.name, status);
    close (descriptor);
    return FALSE;
  }
  *array = (GstClArray){ gst_cl_allocation_new (memory), size };
  if (hand_over (queue, memory, "clEnqueueAcquireExternalMemObjectsKHR"))
    return TRUE;
  GST_WARNING ("%s cannot acquire external memory", context->device.name);
  gst_cl_array_clear (array);
  return FALSE;
}

void
gst_cl_external_close (GstClArray *array, GstClQueue *queue)
{
  if (!array->memory)
    return;
  gst_cl_queue_finish (queue, NULL);
  if (!hand_over (queue, array->memory->handle, "clEnqueueReleaseExternalMemObjectsKHR"))
    GST_WARNING ("%s cannot release external memory", queue->context->device.name);
  gst_cl_array_clear (array);
}
