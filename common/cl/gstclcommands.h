/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A queue's commands, from when they are asked for until the driver has them. */
#pragma once

#include "gstcllaunch.h"
#include "gstclpoclgrids.h"
#include "gstclprofile.h"

typedef enum {
  GST_CL_COMMAND_OPEN,
  GST_CL_COMMAND_LAUNCH,
  GST_CL_COMMAND_WRITE,
  GST_CL_COMMAND_ZERO,
  GST_CL_COMMAND_COPY,
  GST_CL_COMMAND_READ,
  GST_CL_COMMAND_MARK,
  GST_CL_COMMAND_HAND_OVER,
} GstClCommandKind;

/* Acquires or releases external memory. */
typedef cl_int (*GstClHandOver) (cl_command_queue queue, cl_uint count, const cl_mem *memories,
    cl_uint n_waits, const cl_event *waits, cl_event *event);

typedef struct {
  GstClCommandKind kind;
  union {
    struct {
      GstMemory *memory;
      GstMapFlags access;
    } open;
    struct {
      const GstClKernel *kernel;
      GstClGrid grid; /* empty for one idle group */
      guint first_argument, n_arguments;
    } launch;
    struct {
      cl_mem memory, source;
      gsize offset, size;
      gpointer host;
      cl_event *done; /* receives the event of a read */
    } transfer;
    struct {
      GstClHandOver function;
      cl_mem memory;
    } external;
  };
} GstClCommand;

typedef struct {
  /* The queue's. */
  cl_command_queue handle;
  GError **error; /* once it is set, nothing more is issued */
  GstClProfile *profile; /* or NULL */
  GstClPoclGrids *pocl_grids; /* or NULL */
  GPtrArray *watched; /* receives the event of each launch; or NULL */

  GArray *list; /* GstClCommand */
  GArray *arguments;
  GByteArray *values; /* of the arguments */
  gboolean unflushed;
  cl_event last; /* of the last command that was issued, if it has an event */
} GstClCommands;

void gst_cl_commands_init (GstClCommands *commands);
void gst_cl_commands_clear (GstClCommands *commands);

/* Forgets those that have not been issued. */
void gst_cl_commands_drop (GstClCommands *commands);

/* @arguments are those of a launch, and are copied. */
void gst_cl_commands_add (
    GstClCommands *commands, GstClCommand command, const GstClArgument *arguments);

/* Gives the driver the commands, up to a failure, and forgets them. */
void gst_cl_commands_issue (GstClCommands *commands);

/* Has the device start on what has been issued. */
void gst_cl_commands_flush (GstClCommands *commands);
