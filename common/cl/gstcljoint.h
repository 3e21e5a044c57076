/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the batches of several streams as one: with one write, one launch for each kernel, and one
 * read. It has a command queue of its own, and belongs to one thread at a time. */
#pragma once

#include "gstclcommands.h"
#include "gstclcontext.h"

typedef struct GstClJoint GstClJoint;

/* It takes no reference to @context. NULL if the driver fails. */
GstClJoint *gst_cl_joint_new (GstClContext *context);
void gst_cl_joint_free (GstClJoint *joint);

/* All that these @batches have issued before must be over. They are over on return.
 * What cannot be done jointly is done for each stream by itself, so a failure
 * is that stream's own; unless it is the device that fails. */
void gst_cl_joint_run (GstClJoint *joint, GstClCommands *const *batches, guint count);
