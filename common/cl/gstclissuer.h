/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Issues the batches of many streams, one stream at a time, each in its own queue.
 *
 * A GPU's driver has one lock, and handing it from thread to thread costs several times what a
 * launch does. So a stream that finds the driver free issues its own commands, and the others leave
 * theirs to one thread. */
#pragma once

#include "gstclcommands.h"

typedef struct GstClIssuer GstClIssuer;

GstClIssuer *gst_cl_issuer_new (void);
void gst_cl_issuer_free (GstClIssuer *self);

/* Returns when all of @commands have been issued and flushed, or one has failed. */
void gst_cl_issuer_issue (GstClIssuer *self, GstClCommands *commands);
