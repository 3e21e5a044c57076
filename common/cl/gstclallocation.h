/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cl_mem, with its address and a count of references.
 *
 * OpenCL's own count would do, but changing that takes the driver's one lock. */
#pragma once

#include "gstclapi.h"

typedef struct {
  cl_mem handle;
  gsize address; /* atomic; on the device, once a joint batch has needed it; else 0 */
} GstClAllocation;

/* Takes @handle. */
static inline GstClAllocation *
gst_cl_allocation_new (cl_mem handle)
{
  GstClAllocation *allocation = g_atomic_rc_box_new0 (GstClAllocation);

  allocation->handle = handle;
  return allocation;
}

static inline GstClAllocation *
gst_cl_allocation_ref (GstClAllocation *allocation)
{
  return g_atomic_rc_box_acquire (allocation);
}

static inline void
gst_cl_allocation_clear (gpointer allocation)
{
  clReleaseMemObject (((GstClAllocation *) allocation)->handle);
}

static inline void
gst_cl_allocation_unref (GstClAllocation *allocation)
{
  g_atomic_rc_box_release_full (allocation, gst_cl_allocation_clear);
}
