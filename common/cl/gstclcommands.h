/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A batch: a queue's commands, from when they are asked for until the driver has them. */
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
} GstClCommandKind;

typedef struct {
  GstClCommandKind kind;
  GstClAllocation *memory, *source; /* of a transfer; only a copy has the second */
  union {
    struct {
      GstMemory *memory;
      GstMapFlags access;
    } open;
    struct {
      const GstClKernel *kernel;
      const GstClKernel *joint_kernel; /* or NULL */
      GstClGrid grid; /* empty for one idle group */
      guint depth; /* the records of a joint kernel; else 0 */
      gboolean marks; /* it has an event, in place of a marker's */
      guint first_argument, n_arguments;
    } launch;
    struct {
      gsize offset, size;
      gpointer host;
      cl_event *done; /* receives the event of a read, unless that is over by then */
    } transfer;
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
  gboolean finished; /* all that were issued are known to be over */
  cl_event last; /* else that of the last, if it has an event */

  /*< private >*/
  GArray *arguments;
  GByteArray *values; /* of the arguments */
  GPtrArray *held; /* GstClAllocation: whoever asked for a command may free its arrays at once */
  gboolean unflushed;
} GstClCommands;

void gst_cl_commands_init (GstClCommands *commands);
void gst_cl_commands_clear (GstClCommands *commands);

/* Forgets the list. */
void gst_cl_commands_drop (GstClCommands *commands);

/* @arguments are those of a launch, and are copied. */
void gst_cl_commands_add (
    GstClCommands *commands, GstClCommand command, const GstClArgument *arguments);

static inline GstClCommand *
gst_cl_commands_at (const GstClCommands *commands, guint index)
{
  return &g_array_index (commands->list, GstClCommand, index);
}

GstClArgument gst_cl_commands_get_argument (
    const GstClCommands *commands, const GstClCommand *launch, guint index);

/* Makes sure that there will be an event for the end of the commands, unless they are over. */
void gst_cl_commands_mark (GstClCommands *commands);

/* Gives the driver the commands, up to a failure, and forgets them. */
void gst_cl_commands_issue (GstClCommands *commands);

/* Gives it one of them in another's @queue, unless they have failed. */
void gst_cl_commands_issue_in (
    GstClCommands *commands, const GstClCommand *command, cl_command_queue queue);

/* Has the device start on what has been issued. */
void gst_cl_commands_flush (GstClCommands *commands);

/* Notes that all that were issued are over. */
void gst_cl_commands_set_finished (GstClCommands *commands);

/* Fails the commands if a kernel of the @watched has failed so far. FALSE if they have failed. */
gboolean gst_cl_commands_check_launches (GstClCommands *commands, const GPtrArray *watched);
