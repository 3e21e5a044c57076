/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A layer over OpenCL that makes chosen calls fail, and counts the references to its objects.
 * The program's own definitions take the place of the loader's, for the plugin too. */
#pragma once

#include "gstclapi.h"
#include "real.h"

#define FAULT CL_OUT_OF_RESOURCES

/* The linker exports these definitions only if the program needs the loader, which has them too. */
__attribute__ ((used)) static __typeof__ (&clGetKernelInfo) const needs_loader = clGetKernelInfo;

/* Set the first four only while nothing runs. The counts are atomic. */
static struct {
  gint first, last; /* the calls to fail, from 1; 0 for none */
  const gchar *only; /* NULL, or the one function whose calls are numbered */
  gboolean late; /* a launch that fails is accepted, and only its event shows the fault */
  gint calls, failures;
  gint references;
  const gchar *failed; /* the function that failed last */
} layer;

static gboolean
fails_now (const gchar *function)
{
  if (layer.only && !g_str_equal (layer.only, function))
    return FALSE;

  const gint number = g_atomic_int_add (&layer.calls, 1) + 1;

  if (number < layer.first || number > layer.last)
    return FALSE;
  g_atomic_int_inc (&layer.failures);
  g_atomic_pointer_set (&layer.failed, function);
  return TRUE;
}

static cl_int
count_event (cl_int status, const cl_event *event)
{
  g_atomic_int_add (&layer.references, status == CL_SUCCESS && event);
  return status;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CALL(function, parameters, arguments) \
  cl_int function parameters { return fails_now (#function) ? FAULT : REAL (function) arguments; }

/* When a wait fails, the commands have ended all the same. */
#define WAIT(function, parameters, arguments) \
  cl_int function parameters \
  { \
    const cl_int status = REAL (function) arguments; \
    return fails_now (#function) ? FAULT : status; \
  }

#define WAIT_LIST cl_uint n_waits, const cl_event *waits, cl_event *event
#define WAITS n_waits, waits, event
#define ENQUEUE(function, parameters, arguments) \
  cl_int function parameters \
  { \
    return fails_now (#function) ? FAULT : count_event (REAL (function) arguments, event); \
  }

#define CREATE(Type, function, counts, parameters, arguments) \
  Type function parameters \
  { \
    if (fails_now (#function)) { \
      *status = FAULT; \
      return NULL; \
    } \
    Type made = REAL (function) arguments; \
    g_atomic_int_add (&layer.references, made && counts); \
    return made; \
  }

/* These have nothing to fail on. */
#define COUNT(function, Type, change) \
  cl_int function (Type object) \
  { \
    g_atomic_int_add (&layer.references, change); \
    return REAL (function) (object); \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

CALL (clGetPlatformIDs, (cl_uint n, cl_platform_id *ids, cl_uint *count), (n, ids, count))
CALL (clGetDeviceIDs,
    (cl_platform_id platform, cl_device_type type, cl_uint n, cl_device_id *ids, cl_uint *count),
    (platform, type, n, ids, count))
CALL (clGetDeviceInfo,
    (cl_device_id device, cl_device_info what, size_t size, void *value, size_t *used),
    (device, what, size, value, used))
CALL (clGetPlatformInfo,
    (cl_platform_id platform, cl_platform_info what, size_t size, void *value, size_t *used),
    (platform, what, size, value, used))
CALL (clGetKernelWorkGroupInfo,
    (cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, size_t size,
        void *value, size_t *used),
    (kernel, device, what, size, value, used))
CALL (clGetEventInfo, (cl_event event, cl_event_info what, size_t size, void *value, size_t *used),
    (event, what, size, value, used))
CALL (clGetProgramInfo,
    (cl_program program, cl_program_info what, size_t size, void *value, size_t *used),
    (program, what, size, value, used))
CALL (clBuildProgram,
    (cl_program program, cl_uint n, const cl_device_id *devices, const char *options,
        void (*notify) (cl_program, void *), void *data),
    (program, n, devices, options, notify, data))
CALL (clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
    (kernel, index, size, value))
CALL (clFlush, (cl_command_queue queue), (queue))

WAIT (clFinish, (cl_command_queue queue), (queue))
WAIT (clWaitForEvents, (cl_uint n, const cl_event *events), (n, events))

ENQUEUE (clEnqueueBarrierWithWaitList, (cl_command_queue queue, WAIT_LIST), (queue, WAITS))
ENQUEUE (clEnqueueMarkerWithWaitList, (cl_command_queue queue, WAIT_LIST), (queue, WAITS))
ENQUEUE (clEnqueueCopyBuffer,
    (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
        size_t size, WAIT_LIST),
    (queue, from, to, from_offset, to_offset, size, WAITS))
ENQUEUE (clEnqueueFillBuffer,
    (cl_command_queue queue, cl_mem memory, const void *pattern, size_t pattern_size,
        size_t offset, size_t size, WAIT_LIST),
    (queue, memory, pattern, pattern_size, offset, size, WAITS))
ENQUEUE (clEnqueueReadBuffer,
    (cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t size, void *data,
        WAIT_LIST),
    (queue, memory, blocks, offset, size, data, WAITS))
ENQUEUE (clEnqueueWriteBuffer,
    (cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t size,
        const void *data, WAIT_LIST),
    (queue, memory, blocks, offset, size, data, WAITS))
ENQUEUE (clEnqueueUnmapMemObject, (cl_command_queue queue, cl_mem memory, void *data, WAIT_LIST),
    (queue, memory, data, WAITS))

CREATE (void *, clEnqueueMapBuffer, event,
    (cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags, size_t offset,
        size_t size, WAIT_LIST, cl_int *status),
    (queue, memory, blocks, flags, offset, size, WAITS, status))
CREATE (cl_context, clCreateContext, TRUE,
    (const cl_context_properties *properties, cl_uint n, const cl_device_id *devices,
        void (*notify) (const char *, const void *, size_t, void *), void *data, cl_int *status),
    (properties, n, devices, notify, data, status))
CREATE (cl_command_queue, clCreateCommandQueue, TRUE,
    (cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int *status),
    (context, device, flags, status))
CREATE (cl_mem, clCreateBuffer, TRUE,
    (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status),
    (context, flags, size, host, status))
CREATE (cl_program, clCreateProgramWithSource, TRUE,
    (cl_context context, cl_uint n, const char **texts, const size_t *sizes, cl_int *status),
    (context, n, texts, sizes, status))
CREATE (cl_program, clCreateProgramWithBinary, TRUE,
    (cl_context context, cl_uint n, const cl_device_id *devices, const size_t *sizes,
        const unsigned char **binaries, cl_int *statuses, cl_int *status),
    (context, n, devices, sizes, binaries, statuses, status))
CREATE (cl_kernel, clCreateKernel, TRUE, (cl_program program, const char *name, cl_int *status),
    (program, name, status))

COUNT (clRetainContext, cl_context, 1)
COUNT (clRetainEvent, cl_event, 1)
COUNT (clReleaseCommandQueue, cl_command_queue, -1)
COUNT (clReleaseContext, cl_context, -1)
COUNT (clReleaseEvent, cl_event, -1)
COUNT (clReleaseKernel, cl_kernel, -1)
COUNT (clReleaseMemObject, cl_mem, -1)
COUNT (clReleaseProgram, cl_program, -1)
/* clang-format on */

cl_int
clCreateKernelsInProgram (cl_program program, cl_uint n, cl_kernel *kernels, cl_uint *count)
{
  if (fails_now ("clCreateKernelsInProgram"))
    return FAULT;
  g_atomic_int_add (&layer.references, (gint) n);
  return REAL (clCreateKernelsInProgram) (program, n, kernels, count);
}

cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
    const size_t *offset, const size_t *items, const size_t *group, WAIT_LIST)
{
  cl_context context;

  if (!fails_now ("clEnqueueNDRangeKernel"))
    return count_event (
        REAL (clEnqueueNDRangeKernel) (queue, kernel, dimensions, offset, items, group, WAITS),
        event);
  if (!layer.late || !event)
    return FAULT;
  clGetCommandQueueInfo (queue, CL_QUEUE_CONTEXT, sizeof (cl_context), &context, NULL);
  *event = clCreateUserEvent (context, NULL);
  return count_event (clSetUserEventStatus (*event, FAULT), event);
}
