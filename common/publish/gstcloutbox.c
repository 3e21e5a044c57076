/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A bounded queue to one receiver, and the thread that empties it. */
#include "gstcloutbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define MAX_EVENTS 10000
#define MAX_CHANGES 10000
#define MAX_SNAPSHOT_BYTES (32 << 20)

#define FIRST_RETRY (250 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_RETRY (5 * G_TIME_SPAN_SECOND)
#define REPORT_INTERVAL (10 * G_TIME_SPAN_SECOND)
#define DRAIN_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define LONGEST_DRAIN (60 * G_TIME_SPAN_SECOND)
#define CLOSE_PATIENCE (2 * G_TIME_SPAN_SECOND)

/* An event; or if it has a topic, a change of state. */
typedef struct {
  gchar *topic, *text;
  GBytes *jpeg;
} Item;

/* A GArcBox. The thread has a reference, since a name lookup or a connection cannot be stopped. */
struct GstClOutbox {
  gchar *server;
  GstClTransport *transport; /* the thread's */
  gboolean keeps_state;
  GCancellable *cancel;
  gint wake; /* an eventfd */

  GMutex warn_lock;
  GstClWarn warn;
  gpointer data;

  GMutex lock; /* for all below */
  GCond changed;
  GQueue items; /* without the one that is being sent */
  guint n_changes;
  gsize snapshot_bytes;
  GHashTable *states;
  gboolean is_out_of_step; /* changes are not queued: all states will be sent */
  gboolean is_sending, is_closing, has_ended;
  GstClOutboxStats stats;
  guint64 lost_events, lost_snapshots; /* since the last report */
  const gchar *cause; /* of the last loss */
  gchar *refusal;
  gint64 next_report, last_success, retry_at;
};

static Item *
new_item (const gchar *topic, const gchar *text, GBytes *jpeg)
{
  const Item item = { g_strdup (topic), g_strdup (text), jpeg ? g_bytes_ref (jpeg) : NULL };

  return g_memdup2 (&item, sizeof item);
}

static void
free_item (gpointer data)
{
  Item *item = data;

  g_free (item->topic);
  g_free (item->text);
  g_clear_pointer (&item->jpeg, g_bytes_unref);
  g_free (item);
}

static void
clear_outbox (gpointer data)
{
  GstClOutbox *self = data;

  g_free (self->server);
  g_object_unref (self->cancel);
  close (self->wake);
  g_queue_clear_full (&self->items, free_item);
  g_hash_table_unref (self->states);
  g_free (self->refusal);
  g_mutex_clear (&self->warn_lock);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
}

/* Takes @text, which may be NULL. Not under the lock. */
static void
warn (GstClOutbox *self, gchar *text)
{
  g_mutex_lock (&self->warn_lock);
  if (text && self->warn)
    self->warn (text, self->data);
  g_mutex_unlock (&self->warn_lock);
  g_free (text);
}

static void
report_losses (GstClOutbox *self, gboolean at_once)
{
  gchar *text = NULL;

  g_mutex_lock (&self->lock);
  if (self->lost_events + self->lost_snapshots > 0 &&
      (at_once || g_get_monotonic_time () >= self->next_report)) {
    text = g_strdup_printf ("Dropped %" G_GUINT64_FORMAT
                            " events, and the snapshots of %" G_GUINT64_FORMAT " more, for %s: %s",
        self->lost_events, self->lost_snapshots, self->server, self->cause);
    self->lost_events = self->lost_snapshots = 0;
    self->next_report = g_get_monotonic_time () + REPORT_INTERVAL;
  }
  g_mutex_unlock (&self->lock);
  warn (self, text);
}

/* The following are called under the lock, as far as the thread's function. */
static void
lose_events (GstClOutbox *self, guint count, const gchar *cause)
{
  self->stats.waiting -= count;
  self->stats.dropped += count;
  self->lost_events += count;
  self->cause = count > 0 ? cause : self->cause;
}

/* @sign is 1 for an item that joins the queue, and -1 for one that leaves it. */
static Item *
account (GstClOutbox *self, Item *item, gint sign)
{
  self->n_changes += item->topic ? sign : 0;
  self->snapshot_bytes += item->jpeg ? sign * (gssize) g_bytes_get_size (item->jpeg) : 0;
  return item;
}

static void
remove_link (GstClOutbox *self, GList *link)
{
  free_item (account (self, link->data, -1));
  g_queue_delete_link (&self->items, link);
}

static void
fall_out_of_step (GstClOutbox *self)
{
  for (GList *link = self->items.head, *next; link && self->n_changes > 0; link = next) {
    next = link->next;
    if (((Item *) link->data)->topic)
      remove_link (self, link);
  }
  self->is_out_of_step = self->keeps_state;
}

/* The status goes last, so that nobody takes an old value for a live one. */
static void
queue_all_states (GstClOutbox *self)
{
  GHashTableIter all;
  gpointer topic, value;

  for (gboolean is_status = TRUE; is_status >= FALSE; is_status--) {
    for (g_hash_table_iter_init (&all, self->states);
         g_hash_table_iter_next (&all, &topic, &value);) {
      if (g_str_has_suffix (topic, "/" GST_CL_LEVEL_STATUS) == is_status)
        g_queue_push_head (&self->items, account (self, new_item (topic, value, NULL), 1));
    }
  }
  self->is_out_of_step = FALSE;
}

/* The oldest go first, and snapshots before events. */
static void
keep_bounds (GstClOutbox *self)
{
  static const gchar full[] = "the queue is full";

  for (GList *link = self->items.head, *next;
       link && (self->stats.waiting > MAX_EVENTS || self->snapshot_bytes > MAX_SNAPSHOT_BYTES);
       link = next) {
    Item *item = link->data;

    next = link->next;
    if (!item->topic && self->stats.waiting > MAX_EVENTS) {
      remove_link (self, link);
      lose_events (self, 1, full);
    } else if (item->jpeg) {
      g_clear_pointer (&account (self, item, -1)->jpeg, g_bytes_unref);
      self->lost_snapshots++;
      self->cause = full;
    }
  }
}

static void
wake (GstClOutbox *self)
{
  eventfd_write (self->wake, 1);
  g_cond_broadcast (&self->changed);
}

/* Takes @item, which is NULL if the transport was idle. Returns a warning, or NULL. */
static gchar *
note_outcome (GstClOutbox *self, Item *item, const GError *error)
{
  const gboolean is_event = item && !item->topic, was_away = self->stats.is_away;

  self->stats.is_away = error && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
  if (self->stats.is_away) {
    if (item)
      g_queue_push_head (&self->items, account (self, item, 1));
    fall_out_of_step (self);
    return was_away || g_cancellable_is_cancelled (self->cancel)
        ? NULL
        : g_strdup_printf (
              "Events for %s are kept, and it is tried again: %s", self->server, error->message);
  }
  if (is_event && error) {
    g_free (self->refusal);
    lose_events (self, 1, self->refusal = g_strdup (error->message));
  } else if (is_event) {
    self->stats.waiting--;
    self->stats.sent++;
  }
  if (item) {
    self->last_success = g_get_monotonic_time ();
    free_item (item);
  }
  return NULL;
}

static void
work_on (GstClOutbox *self, const Item *item, GError **error)
{
  GstClTransport *transport = self->transport;
  eventfd_t count;

  if (item && item->topic)
    transport->retain (transport, item->topic, item->text, error);
  else if (item)
    transport->send (transport, item->text, item->jpeg, error);
  else if (transport->idle)
    transport->idle (transport, self->wake, error);
  else
    g_poll (&(GPollFD){ self->wake, G_IO_IN }, 1, 1000);
  eventfd_read (self->wake, &count);
}

static gpointer
run (gpointer data)
{
  GstClOutbox *self = data;
  gint64 pause = FIRST_RETRY;

  g_mutex_lock (&self->lock);
  while (!g_cancellable_is_cancelled (self->cancel)) {
    g_autoptr (GError) error = NULL;

    if (self->is_out_of_step)
      queue_all_states (self);
    if (self->is_closing && self->items.length == 0)
      break;

    Item *item = self->items.head ? account (self, g_queue_pop_head (&self->items), -1) : NULL;
    const gboolean is_last_try = self->is_closing;

    self->is_sending = item != NULL;
    g_mutex_unlock (&self->lock);
    work_on (self, item, &error);
    g_mutex_lock (&self->lock);

    gchar *warning = note_outcome (self, item, error);

    self->is_sending = FALSE;
    self->retry_at = g_get_monotonic_time () + pause;
    pause = self->stats.is_away ? MIN (2 * pause, LONGEST_RETRY) : FIRST_RETRY;
    g_cond_broadcast (&self->changed);
    g_mutex_unlock (&self->lock);
    warn (self, warning);
    report_losses (self, FALSE);
    g_mutex_lock (&self->lock);
    if (self->stats.is_away && is_last_try)
      break;
    while (self->stats.is_away && !self->is_closing && g_get_monotonic_time () < self->retry_at)
      g_cond_wait_until (&self->changed, &self->lock, self->retry_at);
  }
  g_mutex_unlock (&self->lock);
  self->transport->free (self->transport);

  g_mutex_lock (&self->lock);
  self->has_ended = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
  g_atomic_rc_box_release_full (self, clear_outbox);
  return NULL;
}

GstClOutbox *
gst_cl_outbox_new (const GstClReceiver *receiver, GstClWarn warn_func, gpointer data)
{
  GstClOutbox *self = g_atomic_rc_box_new0 (GstClOutbox);

  self->server = g_strdup (receiver->url->server);
  self->cancel = g_cancellable_new ();
  self->transport = gst_cl_transport_find (receiver->url, NULL) (receiver, self->cancel);
  self->keeps_state = self->transport->retain != NULL;
  self->wake = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  self->warn = warn_func;
  self->data = data;
  self->states = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_mutex_init (&self->warn_lock);
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  g_thread_unref (g_thread_new ("cl-outbox", run, g_atomic_rc_box_acquire (self)));
  return self;
}

void
gst_cl_outbox_close (GstClOutbox *self)
{
  const gint64 deadline = g_get_monotonic_time () + CLOSE_PATIENCE;

  g_mutex_lock (&self->lock);
  self->is_closing = TRUE;
  wake (self);
  while (!self->has_ended && g_cond_wait_until (&self->changed, &self->lock, deadline))
    continue;
  lose_events (self, self->stats.waiting, "it had not taken them by the end");
  g_mutex_unlock (&self->lock);
  g_cancellable_cancel (self->cancel);
  report_losses (self, TRUE);

  g_mutex_lock (&self->warn_lock);
  self->warn = NULL;
  g_mutex_unlock (&self->warn_lock);
  g_atomic_rc_box_release_full (self, clear_outbox);
}

void
gst_cl_outbox_send (GstClOutbox *self, const gchar *json, GBytes *jpeg)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_queue_push_tail (&self->items, account (self, new_item (NULL, json, jpeg), 1));
  self->stats.waiting++;
  keep_bounds (self);
  wake (self);
}

void
gst_cl_outbox_retain (GstClOutbox *self, const gchar *topic, const gchar *value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->keeps_state || g_strcmp0 (g_hash_table_lookup (self->states, topic), value) == 0)
    return;
  g_hash_table_replace (self->states, g_strdup (topic), g_strdup (value));
  if (self->n_changes > MAX_CHANGES + g_hash_table_size (self->states))
    fall_out_of_step (self);
  if (!self->is_out_of_step)
    g_queue_push_tail (&self->items, account (self, new_item (topic, value, NULL), 1));
  wake (self);
}

void
gst_cl_outbox_drain (GstClOutbox *self)
{
  const gint64 start = g_get_monotonic_time ();
  gchar *warning = NULL;

  g_mutex_lock (&self->lock);
  self->retry_at = start;
  wake (self);
  while (self->items.length > 0 || self->is_sending) {
    const gint64 deadline =
        MIN (MAX (start, self->last_success) + DRAIN_PATIENCE, start + LONGEST_DRAIN);

    if (g_get_monotonic_time () >= deadline || (self->stats.is_away && self->stats.waiting == 0))
      break;
    g_cond_wait_until (&self->changed, &self->lock, deadline);
  }
  if (self->stats.waiting > 0)
    warning =
        g_strdup_printf ("%u events have not reached %s, and are dropped if the pipeline stops",
            self->stats.waiting, self->server);
  g_mutex_unlock (&self->lock);
  report_losses (self, TRUE);
  warn (self, warning);
}

GstClOutboxStats
gst_cl_outbox_get_stats (GstClOutbox *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->stats;
}
