/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The storage under a frame: a cl_mem, its host side, and the commands that use it.
 *
 * Creating a buffer costs a GPU more than warping a frame does, so blocks are recycled. A block
 * keeps its events when it changes hands, and so its next owner waits for its last one's work. */
#pragma once

#include "gstclprivate.h"

typedef struct {
  gsize size;
  GstClAllocation *device;
  GstClHostMemory host; /* if the device has memory of its own; allocated when first needed */
  gboolean borrowed; /* over someone else's host memory, and so not recycled */
  cl_event write; /* the last command that wrote the device side, or NULL */
  GPtrArray *reads; /* cl_event: the commands that have read it since */
  gint64 spare_since; /* monotonic time */
} GstClBlock;

GstClBlock *gst_cl_block_acquire (GstClContext *context, gsize size, GError **error);

/* For a device that shares the host's memory: a block whose storage is @data. */
GstClBlock *gst_cl_block_borrow (GstClContext *context, gpointer data, gsize size, GError **error);

void gst_cl_block_release (GstClBlock *block, GstClContext *context);
void gst_cl_block_free_spares (GstClContext *context);

/* For a device with memory of its own: gives the block a host side, unless it has one. */
gboolean gst_cl_block_provide_host (GstClBlock *block, GstClContext *context, GError **error);

/* Notes that the command behind @event reads or writes the block. Without one, it is over. */
void gst_cl_block_record (GstClBlock *block, GstMapFlags access, cl_event event);

/* The events of the commands that @access must come after. */
GPtrArray *gst_cl_block_list_conflicts (const GstClBlock *block, GstMapFlags access);

/* Make @queue, or the caller, wait for the commands that conflict with @access. For a queue, a
 * failed write is an error: it leaves the contents undefined. */
cl_int gst_cl_block_order (GstClBlock *block, GstMapFlags access, cl_command_queue queue);
void gst_cl_block_wait (GstClBlock *block, GstMapFlags access, GstClContext *context);
