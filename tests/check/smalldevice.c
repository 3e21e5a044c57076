/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A library for LD_PRELOAD that makes every device a small one, and holds launches to that.
 *
 * Like a phone's GPU it has the embedded profile, 16 KiB of local memory and no exact division, and
 * claims larger groups than its kernels turn out to allow. CLVISION_DEVICE_FLAW makes it worse. */
#define _GNU_SOURCE
#include "gstclapi.h"
#include "real.h"

#define DEVICE_GROUP 128
#define KERNEL_GROUP 64
#define LOCAL_MEMORY 16384

/* So that the next definitions are the loader's, even where only the plugin needs it. */
__attribute__ ((used)) static __typeof__ (&clGetKernelInfo) const needs_loader = clGetKernelInfo;

static gboolean
has_flaw (const gchar *name)
{
  return g_strcmp0 (g_getenv ("CLVISION_DEVICE_FLAW"), name) == 0;
}

static cl_int
answer_text (const gchar *text, size_t size, void *value, size_t *used)
{
  if (value)
    g_strlcpy (value, text, size);
  if (used)
    *used = strlen (text) + 1;
  return CL_SUCCESS;
}

cl_int
clGetDeviceInfo (cl_device_id device, cl_device_info what, size_t size, void *value, size_t *used)
{
  if (what == CL_DEVICE_PROFILE)
    return answer_text ("EMBEDDED_PROFILE", size, value, used);
  if (what == CL_DEVICE_EXTENSIONS)
    return answer_text (has_flaw ("no-long") ? "" : "cles_khr_int64", size, value, used);

  const cl_int status = REAL (clGetDeviceInfo) (device, what, size, value, used);
  gchar name[256] = "";

  if (status != CL_SUCCESS || !value)
    return status;
  REAL (clGetDeviceInfo) (device, CL_DEVICE_NAME, sizeof name, name, NULL);
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE)
    *(size_t *) value = DEVICE_GROUP;
  if (what == CL_DEVICE_LOCAL_MEM_SIZE)
    *(cl_ulong *) value = has_flaw ("little-memory") ? LOCAL_MEMORY / 2 : LOCAL_MEMORY;
  if (what == CL_DEVICE_SINGLE_FP_CONFIG)
    *(cl_device_fp_config *) value =
        has_flaw ("truncates") ? CL_FP_ROUND_TO_ZERO : CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  /* Of PoCL's two devices, this is the one that would otherwise win. */
  if (what == CL_DEVICE_TYPE && has_flaw ("accelerator") && !g_str_has_prefix (name, "basic") &&
      !g_str_has_prefix (name, "cpu-minimal"))
    *(cl_device_type *) value = CL_DEVICE_TYPE_ACCELERATOR;
  return status;
}

cl_int
clGetKernelWorkGroupInfo (cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
    size_t size, void *value, size_t *used)
{
  const cl_int status = REAL (clGetKernelWorkGroupInfo) (kernel, device, what, size, value, used);

  if (status == CL_SUCCESS && value && what == CL_KERNEL_WORK_GROUP_SIZE)
    *(size_t *) value = KERNEL_GROUP;
  return status;
}

cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
    const size_t *offset, const size_t *items, const size_t *group, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  cl_ulong local_memory = 0;
  cl_device_id device = NULL;
  gchar name[64] = "";

  clGetCommandQueueInfo (queue, CL_QUEUE_DEVICE, sizeof (cl_device_id), &device, NULL);
  clGetKernelWorkGroupInfo (
      kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory, NULL);
  clGetKernelInfo (kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  if (group && group[0] * (dimensions > 1 ? group[1] : 1) > KERNEL_GROUP)
    return CL_INVALID_WORK_GROUP_SIZE;
  if (local_memory > LOCAL_MEMORY)
    return CL_OUT_OF_RESOURCES;
  if (has_flaw ("buggy") && g_str_equal (name, "find_candidates"))
    abort ();

  /* The last row of groups is lost, in silence. */
  const gboolean garbles = group && has_flaw ("buggy") && g_str_equal (name, "warp");
  const size_t fewer[] = { items[0], garbles ? items[1] - group[1] : 0 };

  return REAL (clEnqueueNDRangeKernel) (
      queue, kernel, dimensions, offset, garbles ? fewer : items, group, n_waits, waits, event);
}
