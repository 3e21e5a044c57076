/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Merges several streams' batches into one list of steps, with the table that those work from. */
#include "gstcljointplan.h"

#include "joint.h"

/* Bytes. One group moves them, and the host copies them once more. */
#define MAX_MOVE (64 * 1024)

/* A grid is widened to at most so many groups. The spare ones cost little, but not nothing. */
#define MAX_WIDENED_GROUPS 4096

/* The commands of a stream that are in no step yet. */
typedef struct {
  GstClCommands *commands;
  const GstClCommand *next, *end;
} Cursor;

void
gst_cl_joint_plan_init (GstClJointPlan *plan)
{
  plan->steps = g_array_new (FALSE, FALSE, sizeof (GstClJointStep));
  plan->members = g_array_new (FALSE, FALSE, sizeof (GstClJointMember));
  plan->gaps = g_array_new (FALSE, FALSE, sizeof (GstClJointGap));
  plan->table = g_byte_array_sized_new (GST_CL_RECORD_ALIGNMENT);
}

void
gst_cl_joint_plan_clear (GstClJointPlan *plan)
{
  g_array_unref (plan->steps);
  g_array_unref (plan->members);
  g_array_unref (plan->gaps);
  g_byte_array_unref (plan->table);
}

static gboolean
is_move (const GstClCommand *command)
{
  return (command->kind == GST_CL_COMMAND_WRITE || command->kind == GST_CL_COMMAND_ZERO ||
             command->kind == GST_CL_COMMAND_READ) &&
      command->transfer.size <= MAX_MOVE && command->transfer.offset <= G_MAXINT &&
      (command->transfer.offset | command->transfer.size) % sizeof (cl_uint) == 0;
}

static gboolean
is_joinable_launch (const GstClCommand *command)
{
  return command->kind == GST_CL_COMMAND_LAUNCH && command->launch.joint_kernel;
}

/* Launches can be joined if this is equal. */
static gsize
width_class (const GstClGrid *grid)
{
  return grid->may_widen ? MAX (grid->items[0], MAX_WIDENED_GROUPS * grid->group[0])
                         : grid->items[0];
}

static gboolean
launches_match (const GstClCommand *a, const GstClCommand *b)
{
  const GstClGrid *first = &a->launch.grid, *second = &b->launch.grid;

  return is_joinable_launch (b) && a->launch.kernel->name == b->launch.kernel->name &&
      a->launch.kernel->program == b->launch.kernel->program &&
      memcmp (first->group, second->group, sizeof first->group) == 0 &&
      first->items[1] == second->items[1] && width_class (first) == width_class (second);
}

/* Adds @size bytes to the table, and returns where. */
static guint
append (GstClJointPlan *plan, gconstpointer data, guint size)
{
  const guint end = plan->table->len, offset = GST_CL_ARGUMENT_OFFSET (end, size);

  g_byte_array_set_size (plan->table, offset);
  memset (plan->table->data + end, 0, offset - end);
  g_byte_array_append (plan->table, data, size);
  return offset;
}

static guint
start_record (GstClJointPlan *plan)
{
  return append (plan, "", 0);
}

static void
leave_gap (GstClJointPlan *plan, GstClAllocation *memory, guint offset)
{
  if (memory)
    g_array_append_vals (plan->gaps, &(GstClJointGap){ memory, offset }, 1);
}

static void
record_launches (GstClJointPlan *plan, GstClJointStep *step)
{
  step->records = start_record (plan);
  for (guint i = 0; i < step->count; i++) {
    const GstClJointMember *member = gst_cl_joint_plan_get_member (plan, step, i);
    const GstClCommand *command = member->command;
    const guint start = plan->table->len;

    for (guint j = 0; j < command->launch.n_arguments; j++) {
      const GstClArgument argument = gst_cl_commands_get_argument (member->commands, command, j);

      leave_gap (plan, gst_cl_argument_get_allocation (argument),
          append (plan, argument.value, argument.size));
    }
    step->record_size = start_record (plan) - start;
    step->width = MAX (step->width, command->launch.grid.items[0]);
  }
}

static void
record_moves (GstClJointPlan *plan, GstClJointStep *step)
{
  for (guint i = 0; i < step->count; i++) {
    GstClJointMember *member = gst_cl_joint_plan_get_member (plan, step, i);
    const GstClCommand *command = member->command;

    if (command->kind == GST_CL_COMMAND_WRITE)
      member->place = append (plan, command->transfer.host, command->transfer.size);
    if (command->kind == GST_CL_COMMAND_READ) {
      member->place = plan->results_size;
      plan->results_size += command->transfer.size;
    }
  }

  step->records = start_record (plan);
  for (guint i = 0; i < step->count; i++) {
    const GstClJointMember *member = gst_cl_joint_plan_get_member (plan, step, i);
    const GstClCommand *command = member->command;
    const gint kind = command->kind == GST_CL_COMMAND_WRITE ? GST_CL_MOVE_IN
        : command->kind == GST_CL_COMMAND_READ              ? GST_CL_MOVE_OUT
                                                            : GST_CL_MOVE_ZEROS;
    const GstClMove move = { 0, (gint) command->transfer.offset, (gint) command->transfer.size,
      kind, (gint) member->place };

    leave_gap (plan, command->memory, append (plan, &move, sizeof move));
  }
}

static void
take (GstClJointPlan *plan, Cursor *cursor)
{
  g_array_append_vals (plan->members, &(GstClJointMember){ cursor->commands, cursor->next++ }, 1);
}

/* Makes a step of the members that have been taken since the last one. FALSE if there are none. */
static gboolean
end_step (GstClJointPlan *plan)
{
  const GstClJointStep *last =
      plan->steps->len ? &g_array_index (plan->steps, GstClJointStep, plan->steps->len - 1) : NULL;
  GstClJointStep step = { last ? last->first + last->count : 0 };

  step.count = plan->members->len - step.first;
  if (step.count == 0)
    return FALSE;
  if (step.count > 1 && is_move (gst_cl_joint_plan_get_member (plan, &step, 0)->command))
    record_moves (plan, &step);
  else if (step.count > 1)
    record_launches (plan, &step);
  g_array_append_val (plan->steps, step);
  return TRUE;
}

static void
take_unjoinable (GstClJointPlan *plan, Cursor *cursor)
{
  while (
      cursor->next < cursor->end && !is_move (cursor->next) && !is_joinable_launch (cursor->next)) {
    if (cursor->next->kind == GST_CL_COMMAND_MARK)
      cursor->next++;
    else
      take (plan, cursor);
    end_step (plan);
  }
}

static gboolean
join_moves (GstClJointPlan *plan, Cursor *cursors, guint count)
{
  for (Cursor *cursor = cursors; cursor < cursors + count; cursor++) {
    if (cursor->next < cursor->end && is_move (cursor->next))
      take (plan, cursor);
  }
  return end_step (plan);
}

static guint
count_launches_left (const Cursor *cursor)
{
  guint launches = 0;

  for (const GstClCommand *command = cursor->next; command < cursor->end; command++)
    launches += command->kind == GST_CL_COMMAND_LAUNCH;
  return launches;
}

/* The stream with the most launches to go leads, so one that skips some waits for the others. */
static gboolean
join_launches (GstClJointPlan *plan, Cursor *cursors, guint count)
{
  const GstClCommand *leading = NULL;

  for (guint i = 0, most = 0; i < count; i++) {
    const guint launches = count_launches_left (&cursors[i]);

    leading = launches > most ? cursors[i].next : leading;
    most = MAX (most, launches);
  }
  for (Cursor *cursor = cursors; leading && cursor < cursors + count; cursor++) {
    for (guint taken = 0; cursor->next < cursor->end && launches_match (leading, cursor->next) &&
         (taken == 0 || cursor->next->launch.grid.is_independent);
         taken++)
      take (plan, cursor);
  }
  return end_step (plan);
}

void
gst_cl_joint_plan_make (GstClJointPlan *plan, GstClCommands *const *batches, guint count)
{
  g_autofree Cursor *cursors = g_new (Cursor, count);

  g_array_set_size (plan->steps, 0);
  g_array_set_size (plan->members, 0);
  g_array_set_size (plan->gaps, 0);
  g_byte_array_set_size (plan->table, 0);
  plan->results_size = 0;
  for (guint i = 0; i < count; i++)
    cursors[i] = (Cursor){ batches[i], gst_cl_commands_at (batches[i], 0),
      gst_cl_commands_at (batches[i], batches[i]->list->len) };

  do {
    for (guint i = 0; i < count; i++)
      take_unjoinable (plan, &cursors[i]);
  } while (join_moves (plan, cursors, count) || join_launches (plan, cursors, count));
  if (plan->table->len > 0)
    start_record (plan);
}

gboolean
gst_cl_joint_plan_fill_gaps (GstClJointPlan *plan)
{
  for (guint i = plan->gaps->len; i-- > 0;) {
    const GstClJointGap *gap = &g_array_index (plan->gaps, GstClJointGap, i);
    const gsize address = g_atomic_pointer_get (&gap->memory->address);

    memcpy (plan->table->data + gap->offset, &address, sizeof address);
    if (address)
      g_array_remove_index_fast (plan->gaps, i);
  }
  return plan->gaps->len == 0;
}
