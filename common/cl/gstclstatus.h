/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The outcome of OpenCL calls and commands, and the log. */
#pragma once

#include "gstclapi.h"

/* The debug category of everything below the elements. */
GstDebugCategory *gst_cl_debug (void);

/* TRUE for CL_SUCCESS; otherwise sets "could not <action>: <name of the status>". */
gboolean gst_cl_check (cl_int status, const gchar *action, GError **error);

/* Blocks until the command has run, and returns how it ended. Its queue must have been flushed. */
cl_int gst_cl_event_wait (cl_event event, gboolean on_cpu);
cl_int gst_cl_events_wait (const GPtrArray *events, gboolean on_cpu);

/* CL_COMPLETE; above it while the command is unfinished, or if the driver cannot say; below it,
 * the command's failure. */
cl_int gst_cl_event_get_state (cl_event event);

/* TRUE once the command has run, or has failed. */
gboolean gst_cl_event_is_over (cl_event event);

void gst_cl_event_release (cl_event event);
