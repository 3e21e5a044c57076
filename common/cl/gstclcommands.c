/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A queue's commands, from when they are asked for until the driver has them. */
#include "gstclcommands.h"

#include "gstclmemory.h"
#include "gstclstatus.h"

typedef struct {
  guint size, offset; /* among the values */
} Argument;

void
gst_cl_commands_init (GstClCommands *commands)
{
  commands->list = g_array_new (FALSE, FALSE, sizeof (GstClCommand));
  commands->arguments = g_array_new (FALSE, FALSE, sizeof (Argument));
  commands->values = g_byte_array_new ();
}

void
gst_cl_commands_clear (GstClCommands *commands)
{
  g_array_unref (commands->list);
  g_array_unref (commands->arguments);
  g_byte_array_unref (commands->values);
  g_clear_pointer (&commands->last, gst_cl_event_release);
}

void
gst_cl_commands_drop (GstClCommands *commands)
{
  g_array_set_size (commands->list, 0);
  g_array_set_size (commands->arguments, 0);
  g_byte_array_set_size (commands->values, 0);
}

void
gst_cl_commands_add (GstClCommands *commands, GstClCommand command, const GstClArgument *arguments)
{
  if (arguments)
    command.launch.first_argument = commands->arguments->len;
  for (; arguments && arguments->size > 0; arguments++, command.launch.n_arguments++) {
    const Argument kept = { arguments->size, commands->values->len };

    g_array_append_val (commands->arguments, kept);
    g_byte_array_append (commands->values, arguments->value, arguments->size);
  }
  g_array_append_val (commands->list, command);
}

static gboolean
check (GstClCommands *commands, cl_int status, const gchar *action)
{
  return !*commands->error && gst_cl_check (status, action, commands->error);
}

static cl_int
set_arguments (const GstClCommands *commands, const GstClCommand *command)
{
  cl_int status = CL_SUCCESS;

  for (guint i = 0; status == CL_SUCCESS && i < command->launch.n_arguments; i++) {
    const Argument *kept =
        &g_array_index (commands->arguments, Argument, command->launch.first_argument + i);

    status = clSetKernelArg (
        command->launch.kernel->handle, i, kept->size, commands->values->data + kept->offset);
  }
  return status;
}

static void
launch (GstClCommands *commands, const GstClCommand *command)
{
  const GstClKernel *kernel = command->launch.kernel;
  const GstClGrid *grid = &command->launch.grid;
  /* An idle group is told from a working one by its third dimension. */
  const gboolean idle = gst_cl_grid_is_empty (*grid);
  const gsize group[] = { grid->group[0], grid->group[1], 1 };
  const gsize *items = idle ? group : grid->items;
  const cl_uint dimensions = idle ? 3 : 2;
  cl_int status = set_arguments (commands, command);
  cl_event event = NULL;

  if (status == CL_SUCCESS && commands->pocl_grids)
    status = gst_cl_pocl_grids_launch (
        commands->pocl_grids, commands->handle, kernel, dimensions, items, group, &event);
  else if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel (commands->handle, kernel->handle, dimensions, NULL, items,
        group, 0, NULL, commands->watched ? &event : NULL);
  if (status != CL_SUCCESS) {
    g_autofree gchar *action = g_strconcat ("launch the kernel ", kernel->name, NULL);

    gst_cl_check (status, action, commands->error);
    return;
  }
  if (event)
    g_ptr_array_add (commands->watched, event);
  if (commands->profile)
    gst_cl_profile_add (commands->profile, kernel->name, event);
}

static void
read_back (GstClCommands *commands, const GstClCommand *command)
{
  cl_event *done = command->transfer.done;
  const cl_int status = clEnqueueReadBuffer (commands->handle, command->transfer.memory, CL_FALSE,
      command->transfer.offset, command->transfer.size, command->transfer.host, 0, NULL, done);

  if (check (commands, status, "read results")) {
    clRetainEvent (*done);
    commands->last = *done;
  }
}

static void
issue (GstClCommands *commands, const GstClCommand *command)
{
  const __typeof__ (command->transfer) *transfer = &command->transfer;
  const cl_uint zero = 0;

  g_clear_pointer (&commands->last, gst_cl_event_release);
  commands->unflushed = TRUE;
  switch (command->kind) {
    case GST_CL_COMMAND_OPEN:
      gst_cl_memory_begin_access (
          command->open.memory, commands->handle, command->open.access, commands->error);
      break;
    case GST_CL_COMMAND_LAUNCH:
      launch (commands, command);
      break;
    case GST_CL_COMMAND_WRITE:
      check (commands,
          clEnqueueWriteBuffer (commands->handle, transfer->memory, CL_FALSE, 0, transfer->size,
              transfer->host, 0, NULL, NULL),
          "write an array");
      break;
    case GST_CL_COMMAND_ZERO:
      check (commands,
          clEnqueueFillBuffer (commands->handle, transfer->memory, &zero, sizeof zero, 0,
              transfer->size, 0, NULL, NULL),
          "zero an array");
      break;
    case GST_CL_COMMAND_COPY:
      check (commands,
          clEnqueueCopyBuffer (commands->handle, transfer->source, transfer->memory, 0,
              transfer->offset, transfer->size, 0, NULL, NULL),
          "copy on the device");
      break;
    case GST_CL_COMMAND_READ:
      read_back (commands, command);
      break;
    case GST_CL_COMMAND_HAND_OVER:
      check (commands,
          command->external.function (
              commands->handle, 1, &command->external.memory, 0, NULL, NULL),
          "share a frame with another driver");
      break;
    case GST_CL_COMMAND_MARK:
      check (commands, clEnqueueMarkerWithWaitList (commands->handle, 0, NULL, &commands->last),
          "end a frame");
      break;
  }
}

void
gst_cl_commands_issue (GstClCommands *commands)
{
  for (guint i = 0; i < commands->list->len && !*commands->error; i++)
    issue (commands, &g_array_index (commands->list, GstClCommand, i));
  gst_cl_commands_drop (commands);
}

void
gst_cl_commands_flush (GstClCommands *commands)
{
  if (commands->unflushed && !*commands->error)
    check (commands, clFlush (commands->handle), "start a frame");
  commands->unflushed = FALSE;
}
