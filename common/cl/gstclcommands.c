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
  commands->next = 0;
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

/* NULL after the last, or a failure. */
static const GstClCommand *
next_command (const GstClCommands *commands)
{
  return commands->next < commands->list->len && !*commands->error
      ? &g_array_index (commands->list, GstClCommand, commands->next)
      : NULL;
}

static gconstpointer
key_of (const GstClCommand *command)
{
  return command && command->kind == GST_CL_COMMAND_LAUNCH ? command->launch.grid.joint : NULL;
}

static cl_int
set_argument (cl_kernel kernel, guint place, const GstClCommands *commands, guint index)
{
  const Argument *kept = &g_array_index (commands->arguments, Argument, index);

  return clSetKernelArg (kernel, place, kept->size, commands->values->data + kept->offset);
}

/* The next command of each stream is the same launch, but for its first argument. */
static cl_int
set_arguments (GstClCommands *const *streams, guint count)
{
  const GstClCommand *command = next_command (streams[0]);
  const guint firsts = key_of (command) ? GST_CL_MAX_JOINED : 1;
  cl_kernel kernel = command->launch.kernel->handle;
  cl_int status = CL_SUCCESS;

  for (guint i = 0; status == CL_SUCCESS && i < firsts; i++)
    status = i < count
        ? set_argument (kernel, i, streams[i], next_command (streams[i])->launch.first_argument)
        : clSetKernelArg (kernel, i, sizeof (cl_mem), &(cl_mem){ NULL });
  for (guint i = 1; status == CL_SUCCESS && i < command->launch.n_arguments; i++)
    status = set_argument (kernel, firsts - 1 + i, streams[0], command->launch.first_argument + i);
  return status;
}

static void
launch (GstClCommands *const *streams, guint count)
{
  GstClCommands *commands = streams[0];
  const GstClCommand *command = next_command (commands);
  const GstClKernel *kernel = command->launch.kernel;
  const GstClGrid *grid = &command->launch.grid;
  /* An idle group is told from a working one by its third dimension. */
  const gboolean idle = gst_cl_grid_is_empty (*grid);
  const gsize group[] = { grid->group[0], grid->group[1], 1 };
  const gsize rows[] = { grid->items[0], grid->items[1] * count }, *items = idle ? group : rows;
  const cl_uint dimensions = idle ? 3 : 2;
  cl_int status = set_arguments (streams, count);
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
  for (guint i = 1; event && i < count; i++) {
    if (streams[i]->watched && clRetainEvent (event) == CL_SUCCESS)
      g_ptr_array_add (streams[i]->watched, event);
  }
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
      launch (&commands, 1);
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
    case GST_CL_COMMAND_MARK:
      check (commands, clEnqueueMarkerWithWaitList (commands->handle, 0, NULL, &commands->last),
          "end a frame");
      break;
  }
}

gconstpointer
gst_cl_commands_issue (GstClCommands *commands)
{
  for (const GstClCommand *command; (command = next_command (commands)); commands->next++) {
    if (key_of (command))
      return key_of (command);
    issue (commands, command);
  }
  gst_cl_commands_drop (commands);
  return NULL;
}

void
gst_cl_commands_flush (GstClCommands *commands)
{
  if (commands->unflushed && !*commands->error)
    check (commands, clFlush (commands->handle), "start a frame");
  commands->unflushed = FALSE;
}

/* An event for all that @commands has issued, which other queues may wait for. NULL if it failed.
 */
static cl_event
mark (GstClCommands *commands)
{
  if (!*commands->error)
    issue (commands, &(GstClCommand){ GST_CL_COMMAND_MARK });
  gst_cl_commands_flush (commands);
  return *commands->error ? NULL : commands->last;
}

static void
wait_behind (GstClCommands *commands, const cl_event *events, guint count)
{
  check (commands, clEnqueueBarrierWithWaitList (commands->handle, count, events, NULL),
      "wait for another stream");
}

void
gst_cl_commands_issue_joint (GstClCommands *const *streams, guint count)
{
  GstClCommands *leader = streams[0], *joined[GST_CL_MAX_JOINED] = { leader };
  gconstpointer key = key_of (next_command (leader));
  cl_event events[GST_CL_MAX_JOINED];
  guint n_joined = 1;

  for (guint i = 1; i < count; i++) {
    if ((events[n_joined - 1] = mark (streams[i])))
      joined[n_joined++] = streams[i];
  }
  if (n_joined > 1)
    wait_behind (leader, events, n_joined - 1);
  /* The others have not been touched, and are issued later. */
  if (*leader->error)
    return;

  while (key_of (next_command (leader)) == key) {
    launch (joined, n_joined);
    for (guint i = 0; i < n_joined; i++)
      joined[i]->next++;
  }

  cl_event done = n_joined > 1 ? mark (leader) : NULL;

  for (guint i = 0; i < n_joined; i++) {
    if (i > 0 && done)
      wait_behind (joined[i], &done, 1);
    else if (i > 0)
      *joined[i]->error = g_error_copy (*leader->error);
    joined[i]->unflushed = TRUE;
  }
  for (guint i = 0; i < n_joined; i++)
    g_clear_pointer (&joined[i]->last, gst_cl_event_release);
}
