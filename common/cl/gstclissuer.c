/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Issues the batches of many streams, one stream at a time. */
#include "gstclissuer.h"

/* Waking a thread costs as much as a launch. While more streams wait, this many whose requests are
 * done are collected, and wake each other. */
#define WOKEN_TOGETHER 4

/* A stream's commands, while it waits for them to be issued. The stream's thread owns this. */
typedef struct Request {
  GstClCommands *commands;

  GMutex lock;
  GCond changed;
  gboolean done;
  struct Request *next; /* for it to wake */
} Request;

struct GstClIssuer {
  GMutex lock;
  GCond changed;
  GThread *thread; /* started when two streams first meet */
  GQueue pending; /* Request */
  gboolean busy, serving, closing; /* someone is issuing; that is the thread; it must end */

  /* Only the thread uses these. */
  Request *served; /* the first of those that are yet to be woken */
  guint n_served;
};

GstClIssuer *
gst_cl_issuer_new (void)
{
  GstClIssuer *self = g_new0 (GstClIssuer, 1);

  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  return self;
}

void
gst_cl_issuer_free (GstClIssuer *self)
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

static void
wake (Request *request)
{
  g_mutex_lock (&request->lock);
  request->done = TRUE;
  g_cond_signal (&request->changed);
  g_mutex_unlock (&request->lock);
}

static void
issue (GstClIssuer *self, Request *request)
{
  gst_cl_commands_issue (request->commands);
  gst_cl_commands_flush (request->commands);
  request->next = self->served;
  self->served = request;
  self->n_served++;
}

static gpointer
serve (gpointer data)
{
  GstClIssuer *self = data;

  g_mutex_lock (&self->lock);
  while (!self->closing) {
    if (!self->serving) {
      g_cond_wait (&self->changed, &self->lock);
    } else if (self->served && (self->n_served >= WOKEN_TOGETHER || self->pending.length == 0)) {
      g_mutex_unlock (&self->lock);
      wake (g_steal_pointer (&self->served));
      self->n_served = 0;
      g_mutex_lock (&self->lock);
    } else if (self->pending.length == 0) {
      self->busy = self->serving = FALSE;
    } else {
      Request *request = g_queue_pop_head (&self->pending);

      g_mutex_unlock (&self->lock);
      issue (self, request);
      g_mutex_lock (&self->lock);
    }
  }
  g_mutex_unlock (&self->lock);
  return NULL;
}

static void
wait_until_issued (Request *request)
{
  g_mutex_lock (&request->lock);
  while (!request->done)
    g_cond_wait (&request->changed, &request->lock);
  g_mutex_unlock (&request->lock);
  if (request->next)
    wake (request->next);
}

/* Whether @request has been left to the thread. If not, the driver is now the caller's. */
static gboolean
enqueue_request (GstClIssuer *self, Request *request)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->busy) {
    self->busy = TRUE;
    return FALSE;
  }
  if (!self->thread)
    self->thread = g_thread_new ("cldispatch", serve, self);
  g_queue_push_tail (&self->pending, request);
  return TRUE;
}

static void
hand_over (GstClIssuer *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->busy = self->serving = self->pending.length > 0;
  if (self->serving)
    g_cond_signal (&self->changed);
}

void
gst_cl_issuer_issue (GstClIssuer *self, GstClCommands *commands)
{
  Request request = { commands };

  g_mutex_init (&request.lock);
  g_cond_init (&request.changed);
  if (enqueue_request (self, &request)) {
    wait_until_issued (&request);
  } else {
    gst_cl_commands_issue (commands);
    gst_cl_commands_flush (commands);
    hand_over (self);
  }
  g_cond_clear (&request.changed);
  g_mutex_clear (&request.lock);
}
