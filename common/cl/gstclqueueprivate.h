/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The queue's state, shared by the files that implement it. */
#pragma once

#include "gstclprivate.h"
#include "gstclprofile.h"
#include "gstclqueue.h"
#include "gstclstatus.h"

/* The commands of one frame. */
typedef struct {
  cl_event done;
  GPtrArray *launches; /* cl_event, where kernels can fail one by one */
  GPtrArray *payloads; /* host copies that its writes read from */
} GstClBatch;

/* How far the host may run ahead of the device. */
#define GST_CL_MAX_BATCHES 4

struct GstClQueue {
  GstClContext *context;
  cl_command_queue handle;
  GError *error;

  GHashTable *programs; /* "file options" to GstClProgram */
  GArray *opened; /* GstClAccess */
  GstClBatch batches[GST_CL_MAX_BATCHES];
  guint batch; /* the one being filled */

  GstClHostMemory fetched;
  gsize fetched_size;

  GstClProfile *profile; /* NULL unless profiling */
};

void gst_cl_program_free (GstClProgram *program);
