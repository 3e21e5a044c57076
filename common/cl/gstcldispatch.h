/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the batches of all a context's streams to the driver.
 *
 * A GPU's driver takes one call at a time. While it keeps up, each batch is issued as it is. When
 * it falls behind, the batches that end with the same kernel are joined. */
#pragma once

#include "gstclcommands.h"
#include "gstclcontext.h"

typedef struct GstClDispatcher GstClDispatcher;

/* The context's one dispatcher. Release it before the context. */
GstClDispatcher *gst_cl_dispatcher_acquire (GstClContext *context);
void gst_cl_dispatcher_release (GstClDispatcher *self);

/* Returns when all of @commands have been issued and flushed, or one has failed. If they were
 * joined, they are also finished. */
void gst_cl_dispatch (GstClDispatcher *self, GstClCommands *commands);
