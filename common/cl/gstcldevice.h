/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL devices of every platform, and the choice among them. */
#pragma once

#include "gstclapi.h"

typedef struct {
  cl_device_id id;
  cl_platform_id platform;
  gchar name[256];
  gboolean is_cpu, is_gpu; /* neither for an accelerator */
  gboolean shares_host_memory;
  gboolean is_mesa; /* its driver is rusticl */
  gboolean is_pocl_cpu;
  guint pocl_version; /* the major one; 0 for another driver */
  gboolean divides_exactly; /* and takes exact roots, if asked to */
  gboolean has_matrix_units; /* NVIDIA's, from Ampere on */
  gboolean keeps_addresses; /* a kernel can reach a buffer that is not among its arguments */
  cl_uint import_handles[16]; /* the kinds of external memory that it takes; then zeros */
  guint vector_width; /* floats */
  gsize max_group;
  gsize stack; /* bytes that a CPU's work-item can count on */
  guint compute_units;
  guint clock_mhz;
  guint64 max_allocation, local_memory; /* bytes */
} GstClDevice;

/* The least that kernels need. */
#define GST_CL_LEAST_GROUP 64
#define GST_CL_LEAST_LOCAL_MEMORY (16 * 1024)
#define GST_CL_LEAST_STACK (2 * 1024 * 1024)

/* "cpu", "gpu" or "accelerator" */
const gchar *gst_cl_device_get_kind (const GstClDevice *device);

/* Fails for a device that cannot run the kernels. */
gboolean gst_cl_device_describe (cl_device_id id, GstClDevice *device, GError **error);

/* The best device that @selector (see gst_cl_context_get()) accepts. */
gboolean gst_cl_device_choose (const gchar *selector, GstClDevice *device, GError **error);

/* A new context of this one device, or NULL. */
cl_context gst_cl_device_open (const GstClDevice *device, GError **error);

gboolean gst_cl_device_matches (const GstClDevice *device, const gchar *selector);
