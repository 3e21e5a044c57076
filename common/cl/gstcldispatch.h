/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the commands of all a context's streams to the driver, one stream at a time.
 *
 * A GPU's driver has one lock, and handing it from thread to thread costs several times what a
 * launch does. So a stream that finds the driver free issues its own commands, and the others leave
 * theirs to one thread. */
#pragma once

#include "gstclcommands.h"
#include "gstclcontext.h"

typedef struct GstClDispatcher GstClDispatcher;

/* The context owns it. */
GstClDispatcher *gst_cl_dispatcher_get (GstClContext *context);

/* Returns when all of @commands have been issued and flushed, or one has failed. */
void gst_cl_dispatch (GstClDispatcher *self, GstClCommands *commands);
