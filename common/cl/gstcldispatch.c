/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the batches of all a context's streams to the driver. */
#include "gstcldispatch.h"

#include "gstclbatcher.h"
#include "gstclissuer.h"
#include "gstcljoint.h"
#include "gstclmemoryprivate.h"
#include "gstclprivate.h"
#include "gstclstatus.h"

/* A joint batch makes its streams wait for the device, and for each other. That starts to pay when
 * so many commands wait for the driver, which is about a millisecond of its time. It goes on paying
 * while the recent joint batches have had so many streams each. */
#define LEAST_BACKLOG 160
#define LEAST_STREAMS 4
#define RECENT_BATCHES 8

/* The driver is the limit by then, so a few more streams should rather wait for the next batch. */
#define LEAST_SECOND_BATCH 16

/* So many independent launches of one batch are worth joining with each other. */
#define LEAST_INDEPENDENT 4

struct GstClDispatcher {
  GstClIssuer *issuer; /* for the batches that are not joined */
  gint backlog; /* atomic; the commands of the streams that are here */
  gint recent_streams; /* atomic; a sum that forgets one part in RECENT_BATCHES at each joint batch
                        */

  GMutex lock;
  GstClContext *context;
  guint users;
  GHashTable *batchers; /* by the interned name of the last kernel, or NULL */
  GSList *idle; /* GstClJoint */
};

static GstClJoint *
take_idle_joint (GstClDispatcher *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClJoint *joint = self->idle ? self->idle->data : NULL;

  self->idle = g_slist_remove (self->idle, joint);
  return joint;
}

static gboolean
run_jointly (GstClDispatcher *self, GstClCommands *const *batches, guint count)
{
  GstClJoint *joint = take_idle_joint (self);

  if (!joint && !(joint = gst_cl_joint_new (self->context)))
    return FALSE;
  gst_cl_joint_run (joint, batches, count);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->idle = g_slist_prepend (self->idle, joint);
  return TRUE;
}

static gboolean
run_streams (gpointer const *batches, guint count, gpointer data)
{
  GstClDispatcher *self = data;

  g_atomic_int_add (&self->recent_streams,
      (gint) count - g_atomic_int_get (&self->recent_streams) / RECENT_BATCHES);
  return run_jointly (self, (GstClCommands *const *) batches, count);
}

static gpointer
dispatcher_new (void)
{
  GstClDispatcher *self = g_new0 (GstClDispatcher, 1);

  g_mutex_init (&self->lock);
  self->issuer = gst_cl_issuer_new ();
  self->batchers = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) gst_cl_batcher_free);
  return self;
}

static void
dispatcher_free (GstClDispatcher *self)
{
  g_hash_table_unref (self->batchers);
  gst_cl_issuer_free (self->issuer);
  g_mutex_clear (&self->lock);
  g_free (self);
}

GstClDispatcher *
gst_cl_dispatcher_acquire (GstClContext *context)
{
  GstClDispatcher *self =
      gst_cl_context_keep (context, "dispatcher", dispatcher_new, (GDestroyNotify) dispatcher_free);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->users++ == 0)
    self->context = context;
  return self;
}

void
gst_cl_dispatcher_release (GstClDispatcher *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (--self->users == 0)
    g_clear_slist (&self->idle, (GDestroyNotify) gst_cl_joint_free);
}

static GstClBatcher *
find_batcher (GstClDispatcher *self, const gchar *last_kernel)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!g_hash_table_contains (self->batchers, last_kernel))
    g_hash_table_insert (self->batchers, (gpointer) last_kernel,
        gst_cl_batcher_new (run_streams, self, LEAST_SECOND_BATCH));
  return g_hash_table_lookup (self->batchers, last_kernel);
}

typedef struct {
  const gchar *last_kernel;
  guint unjoinable, independent; /* launches; the second among the joinable ones */
} Shape;

static Shape
shape_of (const GstClCommands *commands)
{
  Shape shape = { 0 };

  for (guint i = 0; i < commands->list->len; i++) {
    const GstClCommand *command = gst_cl_commands_at (commands, i);

    if (command->kind != GST_CL_COMMAND_LAUNCH)
      continue;
    shape.last_kernel = command->launch.kernel->name;
    shape.unjoinable += !command->launch.joint_kernel;
    shape.independent += command->launch.joint_kernel && command->launch.grid.is_independent;
  }
  return shape;
}

/* A joint batch runs in another queue, so what the stream has issued in its own must be over. */
static gboolean
finish_earlier (GstClDispatcher *self, GstClCommands *commands)
{
  if (commands->last &&
      gst_cl_event_wait (commands->last, self->context->device.is_cpu) == CL_SUCCESS)
    gst_cl_commands_set_finished (commands);
  return commands->finished;
}

/* A stream waits for its frames by itself, so that one that stalls holds up no other. It does so
 * even when it is the first: few streams would not start a second batch beside it. */
static void
wait_for_frames (const GstClCommands *commands)
{
  for (guint i = 0; i < commands->list->len; i++) {
    const GstClCommand *command = gst_cl_commands_at (commands, i);

    if (command->kind == GST_CL_COMMAND_OPEN)
      gst_cl_memory_wait (command->open.memory, command->open.access);
  }
}

/* FALSE if @commands are still to be issued. */
static gboolean
try_joining (GstClDispatcher *self, GstClCommands *commands, gint backlog)
{
  const Shape shape = shape_of (commands);
  const gboolean is_crowded = backlog >= LEAST_BACKLOG ||
      g_atomic_int_get (&self->recent_streams) >= LEAST_STREAMS * RECENT_BATCHES;

  if (shape.independent >= LEAST_INDEPENDENT)
    return finish_earlier (self, commands) && run_jointly (self, &commands, 1);
  if (!is_crowded || shape.unjoinable > 0 || !finish_earlier (self, commands))
    return FALSE;
  wait_for_frames (commands);
  return gst_cl_batcher_run (find_batcher (self, shape.last_kernel), commands, NULL);
}

void
gst_cl_dispatch (GstClDispatcher *self, GstClCommands *commands)
{
  const gint length = (gint) commands->list->len;
  const gint backlog = g_atomic_int_add (&self->backlog, length);

  if (!self->context->joins_streams || commands->profile || !try_joining (self, commands, backlog))
    gst_cl_issuer_issue (self->issuer, commands);
  g_atomic_int_add (&self->backlog, -length);
}
