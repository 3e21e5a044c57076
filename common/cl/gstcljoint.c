/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the batches of several streams as one. */
#include "gstcljoint.h"

#include "gstcljointplan.h"
#include "gstclprivate.h"
#include "gstclprogram.h"
#include "gstclstatus.h"

#define GST_CAT_DEFAULT gst_cl_debug ()

/* Pinning memory takes a millisecond, so the staging should seldom grow. */
#define LEAST_STAGING (256 * 1024)

struct GstClJoint {
  GstClContext *context;
  GstClCommands own; /* in the queue where all streams' commands run */
  GError *error; /* of the last of its own commands */
  GstClProgram *program;
  const GstClKernel *locate, *move;

  GstClJointPlan plan;
  GPtrArray *moved_reads; /* GstClJointMember */

  /* The table and then the results, on both sides. */
  GstClAllocation *staging;
  GstClHostMemory host;
  gsize size;
};

GstClJoint *
gst_cl_joint_new (GstClContext *context)
{
  cl_command_queue handle = clCreateCommandQueue (context->handle, context->device.id, 0, NULL);

  if (!handle)
    return NULL;

  GstClJoint *self = g_new0 (GstClJoint, 1);

  self->context = context;
  self->own = (GstClCommands){ handle, &self->error, NULL, gst_cl_pocl_grids_get (context) };
  if (context->device.is_cpu)
    self->own.watched = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_event_release);
  gst_cl_commands_init (&self->own);
  gst_cl_joint_plan_init (&self->plan);
  self->moved_reads = g_ptr_array_new ();
  self->program = gst_cl_program_new (context, GST_CL_JOINT_PROGRAM, "", FALSE, NULL);
  if (self->program) {
    self->locate = gst_cl_program_add_kernel (self->program, "locate_buffer", NULL);
    self->move = gst_cl_program_add_kernel (self->program, "move_words", NULL);
  }
  if (!self->locate || !self->move)
    g_clear_pointer (&self, gst_cl_joint_free);
  return self;
}

static void
free_staging (GstClJoint *self)
{
  g_clear_pointer (&self->staging, gst_cl_allocation_unref);
  gst_cl_host_memory_clear (&self->host, self->context);
  self->size = 0;
}

void
gst_cl_joint_free (GstClJoint *self)
{
  free_staging (self);
  g_clear_pointer (&self->program, gst_cl_program_free);
  g_ptr_array_unref (self->moved_reads);
  gst_cl_joint_plan_clear (&self->plan);
  g_clear_pointer (&self->own.watched, g_ptr_array_unref);
  gst_cl_commands_clear (&self->own);
  clReleaseCommandQueue (self->own.handle);
  g_free (self);
}

static gboolean
reserve_staging (GstClJoint *self, gsize size)
{
  if (size <= self->size)
    return TRUE;
  free_staging (self);
  size = MAX (2 * size, LEAST_STAGING);
  self->staging = gst_cl_allocate (self->context, 0, size, NULL, NULL);
  if (self->staging && gst_cl_host_memory_init (&self->host, self->context, size, NULL))
    self->size = size;
  return self->size > 0;
}

/* Issues a command of the joint's own. If that fails, the streams' commands take its place. */
static gboolean
try_command (GstClJoint *self, GstClCommand command, const GstClArgument *arguments)
{
  gst_cl_commands_add (&self->own, command, arguments);
  gst_cl_commands_issue (&self->own);

  g_autoptr (GError) error = g_steal_pointer (&self->error);

  if (error)
    GST_WARNING ("streams go on by themselves: %s", error->message);
  return !error;
}

/* The host's side of the staging has @size bytes from @offset, once the queue has been waited for.
 */
static gboolean
read_staging (GstClJoint *self, gsize offset, gsize size)
{
  cl_event done = NULL;
  const gboolean started = try_command (self,
      (GstClCommand){ GST_CL_COMMAND_READ, self->staging,
          .transfer = { offset, size, self->host.data + offset, &done } },
      NULL);

  g_clear_pointer (&done, gst_cl_event_release);
  return started;
}

/* Waits for the queue. Returns NULL, or the device's failure. */
static GError *
finish (GstClJoint *self)
{
  GstClCommands *own = &self->own;

  gst_cl_commands_flush (own);
  g_clear_error (&self->error);
  gst_cl_check (own->last ? gst_cl_event_wait (own->last, self->context->device.is_cpu)
                          : clFinish (own->handle),
      "run kernels", &self->error);
  if (own->watched) {
    gst_cl_commands_check_launches (own, own->watched);
    g_ptr_array_set_size (own->watched, 0);
  }
  if (self->error)
    clFinish (own->handle);
  gst_cl_commands_set_finished (own);
  return g_steal_pointer (&self->error);
}

/* Has the device say where the buffers of the plan's gaps lie. Each is asked for only once in its
 * life, and frames are recycled. */
static void
locate_buffers (GstClJoint *self)
{
  const GArray *gaps = self->plan.gaps;
  g_autoptr (GHashTable) set = g_hash_table_new (NULL, NULL);
  gboolean asked = TRUE;
  guint count;

  for (guint i = 0; i < gaps->len; i++)
    g_hash_table_add (set, g_array_index (gaps, GstClJointGap, i).memory);

  g_autofree GstClAllocation **memories =
      (GstClAllocation **) g_hash_table_get_keys_as_array (set, &count);

  for (guint i = 0; asked && i < count; i++)
    asked = try_command (self,
        (GstClCommand){
            GST_CL_COMMAND_LAUNCH, .launch = { self->locate, .grid = gst_cl_jobs (1) } },
        (const GstClArgument[]){
            GST_CL_VALUE (memories[i]), GST_CL_VALUE (self->staging), GST_CL_INT (i), { 0 } });
  asked = asked && read_staging (self, 0, count * sizeof (cl_ulong));

  g_autoptr (GError) error = finish (self);

  for (guint i = 0; asked && !error && i < count; i++)
    g_atomic_pointer_set (&memories[i]->address, ((const gsize *) self->host.data)[i]);
}

/* Whether the host's side of the staging now has the whole table. */
static gboolean
stage_table (GstClJoint *self)
{
  GstClJointPlan *plan = &self->plan;

  if (plan->table->len == 0 || !reserve_staging (self, plan->table->len + plan->results_size))
    return FALSE;
  if (!gst_cl_joint_plan_fill_gaps (plan))
    locate_buffers (self);
  if (!gst_cl_joint_plan_fill_gaps (plan))
    return FALSE;
  memcpy (self->host.data, plan->table->data, plan->table->len);
  return TRUE;
}

static gboolean
move_jointly (GstClJoint *self, const GstClJointStep *step)
{
  const GstClGrid grid = gst_cl_groups (self->program, step->count, 1);

  if (!try_command (self,
          (GstClCommand){ GST_CL_COMMAND_LAUNCH, .launch = { self->move, .grid = grid } },
          (const GstClArgument[]){ GST_CL_VALUE (self->staging), GST_CL_INT (step->records),
              GST_CL_INT (self->plan.table->len), { 0 } }))
    return FALSE;
  for (guint i = 0; i < step->count; i++) {
    GstClJointMember *member = gst_cl_joint_plan_get_member (&self->plan, step, i);

    if (member->command->kind == GST_CL_COMMAND_READ)
      g_ptr_array_add (self->moved_reads, member);
  }
  return TRUE;
}

/* FALSE if nothing has been issued. */
static gboolean
issue_jointly (GstClJoint *self, const GstClJointStep *step)
{
  const GstClCommand *first = gst_cl_joint_plan_get_member (&self->plan, step, 0)->command;

  /* The record of a stream that has failed leads to buffers that nothing has filled. */
  for (guint i = 0; i < step->count; i++) {
    if (*gst_cl_joint_plan_get_member (&self->plan, step, i)->commands->error)
      return FALSE;
  }
  if (first->kind != GST_CL_COMMAND_LAUNCH)
    return move_jointly (self, step);

  GstClGrid grid = first->launch.grid;

  grid.items[0] = step->width;
  return try_command (self,
      (GstClCommand){ GST_CL_COMMAND_LAUNCH,
          .launch = { first->launch.joint_kernel, .grid = grid, .depth = step->count } },
      (const GstClArgument[]){ GST_CL_VALUE (self->staging), GST_CL_INT (step->records),
          GST_CL_INT (step->record_size), { 0 } });
}

/* Also gives the queue a last event. The streams' own commands have left it none. */
static void
read_results (GstClJoint *self)
{
  const gsize start = self->plan.table->len;

  if (self->moved_reads->len > 0 && read_staging (self, start, self->plan.results_size))
    return;
  while (self->moved_reads->len > 0) {
    const GstClJointMember *member = g_ptr_array_steal_index_fast (self->moved_reads, 0);
    GstClCommand read = *member->command;

    read.memory = self->staging;
    read.transfer.offset = start + member->place;
    gst_cl_commands_issue_in (member->commands, &read, self->own.handle);
  }
  try_command (self, (GstClCommand){ GST_CL_COMMAND_MARK }, NULL);
}

static void
issue (GstClJoint *self)
{
  const GstClJointPlan *plan = &self->plan;
  const gboolean has_table = stage_table (self) &&
      try_command (self,
          (GstClCommand){ GST_CL_COMMAND_WRITE, self->staging,
              .transfer = { 0, plan->table->len, self->host.data } },
          NULL);

  for (guint i = 0; i < plan->steps->len; i++) {
    const GstClJointStep *step = &g_array_index (plan->steps, GstClJointStep, i);

    if (has_table && step->count > 1 && issue_jointly (self, step))
      continue;
    for (guint j = 0; j < step->count; j++) {
      const GstClJointMember *member = gst_cl_joint_plan_get_member (plan, step, j);

      gst_cl_commands_issue_in (member->commands, member->command, self->own.handle);
    }
  }
  read_results (self);
}

void
gst_cl_joint_run (GstClJoint *self, GstClCommands *const *batches, guint count)
{
  gst_cl_joint_plan_make (&self->plan, batches, count);
  issue (self);

  g_autoptr (GError) error = finish (self);

  for (guint i = 0; i < self->moved_reads->len; i++) {
    const GstClJointMember *member = self->moved_reads->pdata[i];

    memcpy (member->command->transfer.host, self->host.data + self->plan.table->len + member->place,
        member->command->transfer.size);
  }
  g_ptr_array_set_size (self->moved_reads, 0);
  for (guint i = 0; i < count; i++) {
    if (error && !*batches[i]->error)
      *batches[i]->error = g_error_copy (error);
    gst_cl_commands_set_finished (batches[i]);
  }
}
