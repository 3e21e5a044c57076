/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the commands of all a context's streams to the driver, one stream at a time. */
#include "gstcldispatch.h"

#include "gstclprivate.h"

/* While other streams keep the driver busy, a joint launch waits this long for company. */
#define PATIENCE (8 * G_TIME_SPAN_MILLISECOND)

/* Waking a thread costs as much as a launch. While more streams wait, so many that have had their
 * turn are gathered, and wake each other. */
#define WOKEN_TOGETHER 4

/* A stream that waits, and whose thread owns this. */
typedef struct Turn {
  GstClCommands *commands;
  gconstpointer key; /* of the joint launch at which it has stopped */
  gint64 stopped_at;

  GMutex lock;
  GCond changed;
  gboolean done;
  struct Turn *next; /* for it to wake */
} Turn;

struct GstClDispatcher {
  GMutex lock;
  GCond changed;
  GThread *thread; /* started when two streams first meet */
  GQueue arrivals; /* Turn */
  gboolean busy, serving, closing; /* someone is issuing; that is the thread; it must end */

  /* Only the thread uses these. */
  GQueue stopped; /* Turn, the oldest first */
  Turn *served; /* the first of those that are yet to be woken */
  guint n_served;
};

static gpointer
dispatcher_new (void)
{
  GstClDispatcher *self = g_new0 (GstClDispatcher, 1);

  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  return self;
}

static void
dispatcher_free (GstClDispatcher *self)
{
  g_mutex_lock (&self->lock);
  self->closing = TRUE;
  g_cond_signal (&self->changed);
  g_mutex_unlock (&self->lock);
  g_clear_pointer (&self->thread, g_thread_join);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
  g_free (self);
}

GstClDispatcher *
gst_cl_dispatcher_get (GstClContext *context)
{
  return gst_cl_context_keep (
      context, "dispatcher", dispatcher_new, (GDestroyNotify) dispatcher_free);
}

void
gst_cl_dispatch_directly (GstClCommands *commands)
{
  while (gst_cl_commands_issue (commands))
    gst_cl_commands_issue_joint (&commands, 1);
}

static void
wake (Turn *turn)
{
  g_mutex_lock (&turn->lock);
  turn->done = TRUE;
  g_cond_signal (&turn->changed);
  g_mutex_unlock (&turn->lock);
}

static void
advance (GstClDispatcher *self, Turn *turn)
{
  turn->key = gst_cl_commands_issue (turn->commands);
  if (turn->key) {
    turn->stopped_at = g_get_monotonic_time ();
    g_queue_push_tail (&self->stopped, turn);
    return;
  }
  gst_cl_commands_flush (turn->commands);
  turn->next = self->served;
  self->served = turn;
  self->n_served++;
}

/* Runs the joint launches at which the oldest stream has stopped, for all that share them. */
static void
join_oldest (GstClDispatcher *self)
{
  gconstpointer key = ((Turn *) self->stopped.head->data)->key;
  GstClCommands *streams[GST_CL_MAX_JOINED];
  Turn *turns[GST_CL_MAX_JOINED];
  guint count = 0;

  for (GList *link = self->stopped.head; link && count < GST_CL_MAX_JOINED; link = link->next) {
    turns[count] = link->data;
    streams[count] = turns[count]->commands;
    count += turns[count]->key == key;
  }
  gst_cl_commands_issue_joint (streams, count);
  for (guint i = 0; i < count; i++) {
    g_queue_remove (&self->stopped, turns[i]);
    advance (self, turns[i]);
  }
}

static gboolean
oldest_is_due (const GstClDispatcher *self)
{
  const Turn *oldest = self->stopped.head ? self->stopped.head->data : NULL;

  return oldest &&
      (self->stopped.length >= GST_CL_MAX_JOINED ||
          g_get_monotonic_time () > oldest->stopped_at + PATIENCE);
}

static gpointer
serve (gpointer data)
{
  GstClDispatcher *self = data;

  g_mutex_lock (&self->lock);
  while (!self->closing) {
    if (!self->serving) {
      g_cond_wait (&self->changed, &self->lock);
    } else if (self->served &&
        (self->n_served >= WOKEN_TOGETHER || self->arrivals.length == 0 || oldest_is_due (self))) {
      g_mutex_unlock (&self->lock);
      wake (g_steal_pointer (&self->served));
      self->n_served = 0;
      g_mutex_lock (&self->lock);
    } else if (self->arrivals.length + self->stopped.length == 0) {
      self->busy = self->serving = FALSE;
    } else {
      Turn *turn = oldest_is_due (self) ? NULL : g_queue_pop_head (&self->arrivals);

      g_mutex_unlock (&self->lock);
      if (turn)
        advance (self, turn);
      else
        join_oldest (self);
      g_mutex_lock (&self->lock);
    }
  }
  g_mutex_unlock (&self->lock);
  return NULL;
}

static void
wait_for_turn (Turn *turn)
{
  g_mutex_lock (&turn->lock);
  while (!turn->done)
    g_cond_wait (&turn->changed, &turn->lock);
  g_mutex_unlock (&turn->lock);
  if (turn->next)
    wake (turn->next);
}

/* Whether @turn has been left to the thread. If not, the driver is now the caller's. */
static gboolean
line_up (GstClDispatcher *self, Turn *turn)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->busy) {
    self->busy = TRUE;
    return FALSE;
  }
  if (!self->thread)
    self->thread = g_thread_new ("cldispatch", serve, self);
  g_queue_push_tail (&self->arrivals, turn);
  return TRUE;
}

static void
hand_over (GstClDispatcher *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->busy = self->serving = self->arrivals.length > 0;
  if (self->serving)
    g_cond_signal (&self->changed);
}

void
gst_cl_dispatch (GstClDispatcher *self, GstClCommands *commands)
{
  Turn turn = { commands };

  g_mutex_init (&turn.lock);
  g_cond_init (&turn.changed);
  if (line_up (self, &turn)) {
    wait_for_turn (&turn);
  } else {
    gst_cl_dispatch_directly (commands);
    gst_cl_commands_flush (commands);
    hand_over (self);
  }
  g_cond_clear (&turn.changed);
  g_mutex_clear (&turn.lock);
}
