/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The queue's state, for the few files that need more than gstclqueue.h. */
#pragma once

#include "gstclcommands.h"
#include "gstcldispatch.h"
#include "gstclprivate.h"
#include "gstclprofile.h"
#include "gstclqueue.h"
#include "gstclstatus.h"

/* What is kept of a frame while the device works on it. */
typedef struct {
  cl_event done;
  GPtrArray *launches; /* cl_event, where kernels can fail one by one */
  GPtrArray *payloads; /* host copies that its writes read from */
} GstClSubmission;

/* Where a read lands. Slots are used again from frame to frame. */
typedef struct {
  GstClHostMemory host;
  gsize size;
  gboolean taken;
  cl_event done; /* once the read has been issued, unless it is known to be over */
} GstClReadSlot;

/* How far the host may run ahead of the device. */
#define GST_CL_MAX_SUBMISSIONS 4

struct GstClQueue {
  GstClContext *context;
  cl_command_queue handle;
  GError *error;
  gboolean is_shared;

  GstClDispatcher *dispatcher; /* the context's */
  GstClCommands commands;

  GHashTable *programs; /* "file options" to GstClProgram */
  GArray *opened; /* GstClAccess */
  GstClSubmission submissions[GST_CL_MAX_SUBMISSIONS];
  guint current; /* the one being filled */
  gboolean has_work; /* that one does more than open memories for reading */

  GPtrArray *reads; /* GstClReadSlot */
  guint last_read;

  GstClProfile *profile; /* NULL unless profiling */
};

/* @arguments are those of a launch, else NULL. */
void gst_cl_queue_add_command (
    GstClQueue *queue, GstClCommand command, const GstClArgument *arguments);

/* Waits for all that has been enqueued. FALSE if the queue has failed. */
gboolean gst_cl_queue_drain (GstClQueue *queue);
