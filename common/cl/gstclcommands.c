/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A batch: a queue's commands, from when they are asked for until the driver has them. */
#include "gstclcommands.h"

#include "gstclmemory.h"
#include "gstclstatus.h"

typedef struct {
  guint size, offset; /* among the values */
  gboolean is_allocation;
} Argument;

void
gst_cl_commands_init (GstClCommands *commands)
{
  commands->list = g_array_new (FALSE, FALSE, sizeof (GstClCommand));
  commands->arguments = g_array_new (FALSE, FALSE, sizeof (Argument));
  commands->values = g_byte_array_new ();
  commands->held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_allocation_unref);
  commands->finished = TRUE;
}

void
gst_cl_commands_clear (GstClCommands *commands)
{
  g_array_unref (commands->list);
  g_array_unref (commands->arguments);
  g_byte_array_unref (commands->values);
  g_ptr_array_unref (commands->held);
  g_clear_pointer (&commands->last, gst_cl_event_release);
}

void
gst_cl_commands_drop (GstClCommands *commands)
{
  g_array_set_size (commands->list, 0);
  g_array_set_size (commands->arguments, 0);
  g_byte_array_set_size (commands->values, 0);
  g_ptr_array_set_size (commands->held, 0);
}

static void
hold (GstClCommands *commands, GstClAllocation *memory)
{
  if (memory)
    g_ptr_array_add (commands->held, gst_cl_allocation_ref (memory));
}

void
gst_cl_commands_add (GstClCommands *commands, GstClCommand command, const GstClArgument *arguments)
{
  hold (commands, command.memory);
  hold (commands, command.source);
  if (arguments)
    command.launch.first_argument = commands->arguments->len;
  for (; arguments && arguments->size > 0; arguments++, command.launch.n_arguments++) {
    const Argument kept = { arguments->size, commands->values->len, arguments->is_allocation };

    g_array_append_val (commands->arguments, kept);
    g_byte_array_append (commands->values, arguments->value, arguments->size);
    hold (commands, gst_cl_argument_get_allocation (*arguments));
  }
  g_array_append_val (commands->list, command);
}

GstClArgument
gst_cl_commands_get_argument (
    const GstClCommands *commands, const GstClCommand *launch, guint index)
{
  const Argument *kept =
      &g_array_index (commands->arguments, Argument, launch->launch.first_argument + index);

  return (GstClArgument){ kept->size, commands->values->data + kept->offset, kept->is_allocation };
}

void
gst_cl_commands_mark (GstClCommands *commands)
{
  GstClCommand *last =
      commands->list->len ? gst_cl_commands_at (commands, commands->list->len - 1) : NULL;

  if (last && last->kind == GST_CL_COMMAND_LAUNCH)
    last->launch.marks = TRUE;
  else if (last || !(commands->last || commands->finished))
    gst_cl_commands_add (commands, (GstClCommand){ GST_CL_COMMAND_MARK }, NULL);
}

static gboolean
check (GstClCommands *commands, cl_int status, const gchar *action)
{
  return !*commands->error && gst_cl_check (status, action, commands->error);
}

static void
set_last (GstClCommands *commands, cl_event event)
{
  clRetainEvent (event);
  commands->last = event;
}

static cl_int
set_arguments (const GstClCommands *commands, const GstClCommand *command)
{
  cl_int status = CL_SUCCESS;

  for (guint i = 0; status == CL_SUCCESS && i < command->launch.n_arguments; i++) {
    const GstClArgument argument = gst_cl_commands_get_argument (commands, command, i);
    const GstClAllocation *allocation = gst_cl_argument_get_allocation (argument);

    status = clSetKernelArg (command->launch.kernel->handle, i, argument.size,
        allocation ? &allocation->handle : argument.value);
  }
  return status;
}

static void
launch (GstClCommands *commands, const GstClCommand *command, cl_command_queue queue)
{
  const GstClKernel *kernel = command->launch.kernel;
  const GstClGrid *grid = &command->launch.grid;
  /* An idle group is told from a working one by its third dimension. */
  const gboolean idle = gst_cl_grid_is_empty (*grid);
  const gsize group[] = { grid->group[0], grid->group[1], 1 };
  const gsize all[] = { grid->items[0], grid->items[1], command->launch.depth };
  const gsize *items = idle ? group : all;
  const cl_uint dimensions = idle || command->launch.depth > 0 ? 3 : 2;
  cl_int status = set_arguments (commands, command);
  cl_event event = NULL;

  if (status == CL_SUCCESS && commands->pocl_grids)
    status = gst_cl_pocl_grids_launch (
        commands->pocl_grids, queue, kernel, dimensions, items, group, &event);
  else if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel (queue, kernel->handle, dimensions, NULL, items, group, 0, NULL,
        commands->watched || command->launch.marks ? &event : NULL);
  if (status != CL_SUCCESS) {
    g_autofree gchar *action = g_strconcat ("launch the kernel ", kernel->name, NULL);

    gst_cl_check (status, action, commands->error);
    return;
  }
  if (command->launch.marks)
    set_last (commands, event);
  if (commands->profile)
    gst_cl_profile_add (commands->profile, kernel->name, event);
  if (commands->watched)
    g_ptr_array_add (commands->watched, event);
  else
    g_clear_pointer (&event, gst_cl_event_release);
}

void
gst_cl_commands_issue_in (
    GstClCommands *commands, const GstClCommand *command, cl_command_queue queue)
{
  const __typeof__ (command->transfer) *transfer = &command->transfer;
  const cl_uint zero = 0;

  if (*commands->error)
    return;
  g_clear_pointer (&commands->last, gst_cl_event_release);
  commands->finished = FALSE;
  commands->unflushed = TRUE;
  switch (command->kind) {
    case GST_CL_COMMAND_OPEN:
      gst_cl_memory_begin_access (
          command->open.memory, queue, command->open.access, commands->error);
      break;
    case GST_CL_COMMAND_LAUNCH:
      launch (commands, command, queue);
      break;
    case GST_CL_COMMAND_WRITE:
      check (commands,
          clEnqueueWriteBuffer (queue, command->memory->handle, CL_FALSE, 0, transfer->size,
              transfer->host, 0, NULL, NULL),
          "write an array");
      break;
    case GST_CL_COMMAND_ZERO:
      check (commands,
          clEnqueueFillBuffer (
              queue, command->memory->handle, &zero, sizeof zero, 0, transfer->size, 0, NULL, NULL),
          "zero an array");
      break;
    case GST_CL_COMMAND_COPY:
      check (commands,
          clEnqueueCopyBuffer (queue, command->source->handle, command->memory->handle, 0,
              transfer->offset, transfer->size, 0, NULL, NULL),
          "copy on the device");
      break;
    case GST_CL_COMMAND_READ:
      if (check (commands,
              clEnqueueReadBuffer (queue, command->memory->handle, CL_FALSE, transfer->offset,
                  transfer->size, transfer->host, 0, NULL, transfer->done),
              "read results"))
        set_last (commands, *transfer->done);
      break;
    case GST_CL_COMMAND_MARK:
      check (
          commands, clEnqueueMarkerWithWaitList (queue, 0, NULL, &commands->last), "end a frame");
      break;
  }
}

void
gst_cl_commands_issue (GstClCommands *commands)
{
  for (guint i = 0; i < commands->list->len; i++)
    gst_cl_commands_issue_in (commands, gst_cl_commands_at (commands, i), commands->handle);
  gst_cl_commands_drop (commands);
}

void
gst_cl_commands_flush (GstClCommands *commands)
{
  if (commands->unflushed && !*commands->error)
    check (commands, clFlush (commands->handle), "start a frame");
  commands->unflushed = FALSE;
}

void
gst_cl_commands_set_finished (GstClCommands *commands)
{
  g_clear_pointer (&commands->last, gst_cl_event_release);
  commands->finished = TRUE;
  commands->unflushed = FALSE;
}

gboolean
gst_cl_commands_check_launches (GstClCommands *commands, const GPtrArray *watched)
{
  for (guint i = 0; i < watched->len; i++)
    check (commands, MIN (gst_cl_event_get_state (watched->pdata[i]), CL_COMPLETE), "run kernels");
  return !*commands->error;
}
