/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins the jobs of many streams into batches. */
#include "gstclbatcher.h"

#define MAX_JOBS 64

/* Each is woken by the one whose index is its own over this. Waking costs as much as a launch. */
#define WOKEN_BY_EACH 4

typedef enum {
  WAITING,
  LEADING,
  DONE,
  FAILED,
} State;

/* It belongs to the thread of its job. */
typedef struct Request {
  gpointer job;
  GPtrArray *batch; /* Request: those that it is to lead, itself the first */

  GMutex lock;
  GCond changed;
  State state;
  struct Request *to_wake[WOKEN_BY_EACH];
} Request;

struct GstClBatcher {
  GstClBatchFunc run;
  gpointer data;
  guint least_second;

  GMutex lock;
  GQueue waiting; /* Request */
  guint batches, jobs; /* that are under way */
};

GstClBatcher *
gst_cl_batcher_new (GstClBatchFunc run, gpointer data, guint least_second)
{
  GstClBatcher *self = g_new0 (GstClBatcher, 1);

  self->run = run;
  self->data = data;
  self->least_second = least_second;
  g_mutex_init (&self->lock);
  return self;
}

void
gst_cl_batcher_free (GstClBatcher *self)
{
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
wake (Request *request, State state)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&request->lock);

  request->state = state;
  g_cond_signal (&request->changed);
}

static State
wait_to_be_woken (Request *request)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&request->lock);

  while (request->state == WAITING)
    g_cond_wait (&request->changed, &request->lock);
  return request->state;
}

/* Call with the lock held. A second batch uploads while the first computes. But it costs as many
 * launches as a full one, so it must be at least half as large. */
static void
start_batch (GstClBatcher *self)
{
  const guint least = self->batches == 0 ? 1 : MAX ((self->jobs + 1) / 2, self->least_second);

  if (self->waiting.length < least || self->batches > 1)
    return;

  Request *leader = g_queue_peek_head (&self->waiting);

  leader->batch = g_ptr_array_new ();
  while (self->waiting.length > 0 && leader->batch->len < MAX_JOBS)
    g_ptr_array_add (leader->batch, g_queue_pop_head (&self->waiting));
  self->batches++;
  self->jobs += leader->batch->len;
  wake (leader, LEADING);
}

static State
lead (GstClBatcher *self, GPtrArray *batch)
{
  Request **requests = (Request **) batch->pdata;
  gpointer jobs[MAX_JOBS];

  for (guint i = 0; i < batch->len; i++) {
    jobs[i] = requests[i]->job;
    if (i > 0)
      requests[(i - 1) / WOKEN_BY_EACH]->to_wake[(i - 1) % WOKEN_BY_EACH] = requests[i];
  }

  const gboolean done = self->run (jobs, batch->len, self->data);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->batches--;
  self->jobs -= batch->len;
  start_batch (self);
  return done ? DONE : FAILED;
}

gboolean
gst_cl_batcher_run (GstClBatcher *self, gpointer job, GstClReadyFunc wait_until_ready)
{
  Request request = { job };

  g_mutex_init (&request.lock);
  g_cond_init (&request.changed);

  g_mutex_lock (&self->lock);
  if (wait_until_ready && self->batches > 0) {
    g_mutex_unlock (&self->lock);
    wait_until_ready (job);
    g_mutex_lock (&self->lock);
  }
  g_queue_push_tail (&self->waiting, &request);
  start_batch (self);
  g_mutex_unlock (&self->lock);

  State state = wait_to_be_woken (&request);

  if (state == LEADING) {
    state = lead (self, request.batch);
    g_ptr_array_unref (request.batch);
  }
  for (guint i = 0; i < WOKEN_BY_EACH && request.to_wake[i]; i++)
    wake (request.to_wake[i], state);
  g_cond_clear (&request.changed);
  g_mutex_clear (&request.lock);
  return state == DONE;
}
