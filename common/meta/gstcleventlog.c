/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Delivers each event once, whatever drops or repeats the frames that carry them. */
#include "gstcleventlog.h"

#include "gstcleventbatch.h"
#include "gstcleventmeta.h"

/* A log keeps so many events for a reader that has had no frame yet, and for one that lags. */
#define MIN_KEPT 1024
#define MAX_KEPT 65536

/* It guards all logs and cursors. */
static GMutex lock;
static guint64 logs_made;

/* A GArcBox, as are its scope and its batches. */
struct GstClEventLog {
  guint64 serial;
  GQueue kept; /* the latest events */
  guint64 count, attached; /* of all that were appended, and that frames were given */
  GstClEventScope *scope;
  GList *cursors;
  gboolean closed;
};

typedef struct {
  GstClEventReader *reader;
  GstClEventLog *log;
  guint64 next;
} Cursor;

struct GstClEventReader {
  guint64 logs_before;
  GPtrArray *cursors;
  GPtrArray *batches; /* of the last frame */
  void (*func) (GstObject *owner);
  GstObject *owner;
};

static void
clear_scope (gpointer scope)
{
  g_strfreev (((GstClEventScope *) scope)->labels);
  g_strfreev (((GstClEventScope *) scope)->names);
}

static void
release_scope (GstClEventScope *scope)
{
  g_atomic_rc_box_release_full (scope, clear_scope);
}

static void
clear_log (gpointer data)
{
  GstClEventLog *log = data;

  g_queue_clear_full (&log->kept, (GDestroyNotify) gst_structure_free);
  g_clear_pointer (&log->scope, release_scope);
}

static void
clear_batch (gpointer data)
{
  GstClEventBatch *batch = data;

  g_ptr_array_unref (batch->events);
  g_clear_pointer (&batch->scope, release_scope);
  g_atomic_rc_box_release_full (batch->log, clear_log);
}

GstClEventLog *
gst_cl_event_log_new (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstClEventLog *log = g_atomic_rc_box_new0 (GstClEventLog);

  log->serial = ++logs_made;
  return log;
}

void
gst_cl_event_log_set_scope (
    GstClEventLog *log, const gchar *const *labels, const gchar *const *names)
{
  g_clear_pointer (&log->scope, release_scope);
  log->scope = g_atomic_rc_box_new (GstClEventScope);
  *log->scope = (GstClEventScope){ g_strdupv ((GStrv) labels), g_strdupv ((GStrv) names) };
}

void
gst_cl_event_log_append (GstClEventLog *log, GstStructure *event)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_queue_push_tail (&log->kept, event);
  log->count++;
}

/* The event of this @number, or the oldest that is kept; NULL if there is none yet. */
static GList *
find_event (GstClEventLog *log, guint64 *number)
{
  *number = MAX (*number, log->count - log->kept.length);
  return g_queue_peek_nth_link (&log->kept, (guint) (*number + log->kept.length - log->count));
}

static void
trim (GstClEventLog *log)
{
  guint64 wanted = MIN_KEPT;

  for (const GList *link = log->cursors; link; link = link->next)
    wanted = MAX (wanted, log->count - ((Cursor *) link->data)->next);
  while (log->kept.length > MIN (wanted, MAX_KEPT))
    gst_structure_free (g_queue_pop_head (&log->kept));
}

void
gst_cl_event_log_attach (GstClEventLog *log, GstBuffer *buffer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstClEventBatch *batch = g_atomic_rc_box_new (GstClEventBatch);

  *batch = (GstClEventBatch){ gst_cl_events_new (),
    log->scope ? g_atomic_rc_box_acquire (log->scope) : NULL, g_atomic_rc_box_acquire (log),
    log->attached, clear_batch };
  for (const GList *link = find_event (log, &batch->first); link; link = link->next)
    g_ptr_array_add (batch->events, gst_structure_copy (link->data));
  log->attached = log->count;
  trim (log);
  gst_cl_buffer_add_event_batch (buffer, batch);
}

static gboolean
has_open_log (const GstClEventReader *reader)
{
  for (guint i = 0; i < reader->cursors->len; i++) {
    if (!((Cursor *) g_ptr_array_index (reader->cursors, i))->log->closed)
      return TRUE;
  }
  return FALSE;
}

void
gst_cl_event_log_close (GstClEventLog *log)
{
  g_autoptr (GArray) waiting = g_array_new (FALSE, FALSE, sizeof (GstClEventReader));

  g_mutex_lock (&lock);
  log->closed = TRUE;
  for (const GList *link = log->cursors; link; link = link->next) {
    const GstClEventReader *reader = ((Cursor *) link->data)->reader;

    if (reader->func && !has_open_log (reader)) {
      gst_object_ref (reader->owner);
      g_array_append_vals (waiting, reader, 1);
    }
  }
  g_mutex_unlock (&lock);

  for (guint i = 0; i < waiting->len; i++) {
    const GstClEventReader *reader = &g_array_index (waiting, GstClEventReader, i);

    reader->func (reader->owner);
    gst_object_unref (reader->owner);
  }
  g_atomic_rc_box_release_full (log, clear_log);
}

static void
free_cursor (gpointer data)
{
  Cursor *cursor = data;

  cursor->log->cursors = g_list_remove (cursor->log->cursors, cursor);
  g_atomic_rc_box_release_full (cursor->log, clear_log);
  g_free (cursor);
}

GstClEventReader *
gst_cl_event_reader_new (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  const GstClEventReader reader = { logs_made, g_ptr_array_new_with_free_func (free_cursor),
    g_ptr_array_new_with_free_func (gst_cl_event_batch_release) };

  return g_memdup2 (&reader, sizeof reader);
}

void
gst_cl_event_reader_free (GstClEventReader *reader)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_ptr_array_unref (reader->cursors);
  g_ptr_array_unref (reader->batches);
  g_free (reader);
}

static Cursor *
ensure_cursor (GstClEventReader *reader, const GstClEventBatch *batch)
{
  GstClEventLog *log = batch->log;
  Cursor *cursor;

  for (guint i = 0; i < reader->cursors->len; i++) {
    if ((cursor = g_ptr_array_index (reader->cursors, i))->log == log)
      return cursor;
  }
  cursor = g_new (Cursor, 1);
  *cursor = (Cursor){ reader, g_atomic_rc_box_acquire (log),
    log->serial > reader->logs_before ? 0 : batch->first };
  log->cursors = g_list_prepend (log->cursors, cursor);
  g_ptr_array_add (reader->cursors, cursor);
  return cursor;
}

/* The index of the last frame's batch from @log; their count if it had none. */
static guint
find_batch (const GstClEventReader *reader, const GstClEventLog *log)
{
  guint at = 0;

  while (at < reader->batches->len &&
      ((GstClEventBatch *) g_ptr_array_index (reader->batches, at))->log != log)
    at++;
  return at;
}

static void
take (Cursor *cursor, const GstStructure *event, GPtrArray *events)
{
  const GPtrArray *batches = cursor->reader->batches;
  const guint next = MIN (find_batch (cursor->reader, cursor->log) + 1, batches->len);

  gst_cl_events_add_copy (
      events, event, (GstClEventBatch **) batches->pdata + next, batches->len - next);
  cursor->next++;
}

/* Takes the events before the number @end from the log. Returns how many it no longer had. */
static guint64
catch_up (Cursor *cursor, guint64 end, GPtrArray *events)
{
  const guint64 wanted = cursor->next;

  if (wanted >= end)
    return 0;

  const GList *link = find_event (cursor->log, &cursor->next);
  const guint64 lost = (cursor->next = MIN (cursor->next, end)) - wanted;

  for (; cursor->next < end; link = link->next)
    take (cursor, link->data, events);
  return lost;
}

GPtrArray *
gst_cl_event_reader_read (GstClEventReader *reader, GstBuffer *buffer, guint64 *lost)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GPtrArray *events = gst_cl_events_new ();
  guint count;
  GstClEventBatch *const *batches = gst_cl_buffer_get_event_batches (buffer, &count);

  *lost = 0;
  g_ptr_array_set_size (reader->batches, 0);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (reader->batches, g_atomic_rc_box_acquire (batches[i]));

  /* An element upstream has stopped, and its frames have all passed. */
  for (guint i = reader->cursors->len; i-- > 0;) {
    Cursor *cursor = g_ptr_array_index (reader->cursors, i);

    if (cursor->log->closed && find_batch (reader, cursor->log) == count) {
      *lost += catch_up (cursor, cursor->log->count, events);
      g_ptr_array_remove_index (reader->cursors, i);
    }
  }
  for (guint i = 0; i < count; i++) {
    Cursor *cursor = ensure_cursor (reader, batches[i]);

    *lost += catch_up (cursor, batches[i]->first, events);
    while (cursor->next < batches[i]->first + batches[i]->events->len)
      take (
          cursor, g_ptr_array_index (batches[i]->events, cursor->next - batches[i]->first), events);
  }
  return events;
}

GPtrArray *
gst_cl_event_reader_drain (GstClEventReader *reader, guint64 *lost)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GPtrArray *events = gst_cl_events_new ();

  *lost = 0;
  for (guint i = 0; i < reader->cursors->len; i++) {
    Cursor *cursor = g_ptr_array_index (reader->cursors, i);

    *lost += catch_up (cursor, cursor->log->count, events);
  }
  return events;
}

gboolean
gst_cl_event_reader_wait (
    GstClEventReader *reader, void (*func) (GstObject *owner), GstObject *owner)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  reader->func = func;
  reader->owner = owner;
  return has_open_log (reader);
}
