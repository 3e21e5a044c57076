/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The outcome of OpenCL calls and commands. */
#include "gstclstatus.h"

#define POLL_INTERVAL_US 250

/* Indexed by minus the status. */
static const gchar *const status_names[] = { "SUCCESS", "DEVICE_NOT_FOUND", "DEVICE_NOT_AVAILABLE",
  "COMPILER_NOT_AVAILABLE", "MEM_OBJECT_ALLOCATION_FAILURE", "OUT_OF_RESOURCES",
  "OUT_OF_HOST_MEMORY", "PROFILING_INFO_NOT_AVAILABLE", "MEM_COPY_OVERLAP",
  [-CL_BUILD_PROGRAM_FAILURE] = "BUILD_PROGRAM_FAILURE", "MAP_FAILURE",
  "MISALIGNED_SUB_BUFFER_OFFSET", "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
  [-CL_INVALID_VALUE] = "INVALID_VALUE", "INVALID_DEVICE_TYPE", "INVALID_PLATFORM",
  "INVALID_DEVICE", "INVALID_CONTEXT", "INVALID_QUEUE_PROPERTIES", "INVALID_COMMAND_QUEUE",
  "INVALID_HOST_PTR", "INVALID_MEM_OBJECT", [-CL_INVALID_BINARY] = "INVALID_BINARY",
  "INVALID_BUILD_OPTIONS", "INVALID_PROGRAM", "INVALID_PROGRAM_EXECUTABLE", "INVALID_KERNEL_NAME",
  "INVALID_KERNEL_DEFINITION", "INVALID_KERNEL", "INVALID_ARG_INDEX", "INVALID_ARG_VALUE",
  "INVALID_ARG_SIZE", "INVALID_KERNEL_ARGS", "INVALID_WORK_DIMENSION", "INVALID_WORK_GROUP_SIZE",
  "INVALID_WORK_ITEM_SIZE", "INVALID_GLOBAL_OFFSET", "INVALID_EVENT_WAIT_LIST", "INVALID_EVENT",
  "INVALID_OPERATION", [-CL_INVALID_BUFFER_SIZE] = "INVALID_BUFFER_SIZE",
  [-CL_INVALID_GLOBAL_WORK_SIZE] = "INVALID_GLOBAL_WORK_SIZE" };

static const gchar *
advice_on (cl_int status)
{
  /* Drivers may allocate a buffer only when a command first uses it. */
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    return ". Memory has run out: use smaller frames or fewer streams";
  /* PoCL takes an emptied file in its cache for a program without kernels. PoCL 7 ends a kernel
   * whose cached library it cannot load with -1. */
  if (status == CL_INVALID_KERNEL_NAME || status == CL_DEVICE_NOT_FOUND)
    return ". The driver's kernel cache may be damaged: empty it (PoCL: POCL_CACHE_DIR, by default "
           "~/.cache/pocl)";
  return "";
}

GstDebugCategory *
gst_cl_debug (void)
{
  static GstDebugCategory *category;

  if (g_once_init_enter (&category)) {
    GstDebugCategory *created = NULL;

    GST_DEBUG_CATEGORY_INIT (created, "cl", 0, "OpenCL devices, programs and memory");
    g_once_init_leave (&category, created);
  }
  return category;
}

gboolean
gst_cl_check (cl_int status, const gchar *action, GError **error)
{
  if (status == CL_SUCCESS)
    return TRUE;

  const guint index = -(guint) status;
  const gchar *name = index < G_N_ELEMENTS (status_names) ? status_names[index] : NULL;

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
      "OpenCL could not %s: CL_%s (%d)%s", action, name ? name : "UNKNOWN_ERROR", status,
      advice_on (status));
  return FALSE;
}

cl_int
gst_cl_event_get_state (cl_event event)
{
  cl_int state = CL_COMPLETE;
  const cl_int status =
      clGetEventInfo (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);

  return status == CL_SUCCESS ? state : CL_QUEUED;
}

gboolean
gst_cl_event_is_over (cl_event event)
{
  return gst_cl_event_get_state (event) <= CL_COMPLETE;
}

/* NVIDIA's wait succeeds even if the command did not. */
static cl_int
block_on (cl_event event)
{
  const cl_int status = clWaitForEvents (1, &event), state = gst_cl_event_get_state (event);

  return state < CL_COMPLETE ? state : status;
}

cl_int
gst_cl_event_wait (cl_event event, gboolean on_cpu)
{
  static gint spinning;

  if (on_cpu)
    return block_on (event);

  /* GPU drivers spin in clWaitForEvents(). One thread may, which gives a lone stream the least
   * latency; the others sleep, so that many streams do not burn a core each. */
  while (!g_atomic_int_compare_and_exchange (&spinning, FALSE, TRUE)) {
    if (gst_cl_event_is_over (event))
      return block_on (event);
    g_usleep (POLL_INTERVAL_US);
  }

  const cl_int status = block_on (event);

  g_atomic_int_set (&spinning, FALSE);
  return status;
}

cl_int
gst_cl_events_wait (const GPtrArray *events, gboolean on_cpu)
{
  cl_int worst = CL_SUCCESS;

  for (guint i = 0; i < events->len; i++) {
    const cl_int status = gst_cl_event_wait (events->pdata[i], on_cpu);

    worst = MIN (worst, status);
  }
  return worst;
}

void
gst_cl_event_release (cl_event event)
{
  clReleaseEvent (event);
}
