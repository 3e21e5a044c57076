/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that another driver owns, as OpenCL sees it through cl_khr_external_memory. */
#pragma once

#include "gstclqueue.h"

/* A file descriptor of such memory. The values are OpenCL's. */
typedef enum {
  GST_CL_EXTERNAL_OPAQUE_FD = 0x2060,
} GstClExternalHandle;

#define GST_CL_UUID_SIZE 16

/* Whether the device takes that kind of handle. */
gboolean gst_cl_external_is_supported (GstClContext *context, GstClExternalHandle kind);

/* Whether that is the UUID by which other drivers know the device. */
gboolean gst_cl_external_is_same_device (
    GstClContext *context, const guint8 uuid[GST_CL_UUID_SIZE]);

/* Takes the @descriptor. Returns FALSE, and leaves the queue alone, if the driver refuses it.
 *
 * The memory stays acquired until it is closed: NVIDIA's driver (580) leaks 32 bytes at each
 * acquire and each release, and needs neither to see the other driver's writes. So the two sides
 * take turns only by waiting for each other's commands. */
gboolean gst_cl_external_open (
    GstClArray *array, GstClQueue *queue, GstClExternalHandle kind, gint descriptor, gsize size);

/* In place of gst_cl_array_clear(): the driver never frees memory that is still acquired. */
void gst_cl_external_close (GstClArray *array, GstClQueue *queue);
