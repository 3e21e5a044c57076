/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's encoded frames, through all its reconnections. */
#include "feed.h"

#include "connection.h"

#define MAX_QUEUED_BYTES (64 << 20)

/* Seconds between tries. Cameras lock an account after a few wrong passwords. */
#define FIRST_PAUSE 1
#define LONGEST_PAUSE 30
#define FIRST_PASSWORD_PAUSE 600
#define LONGEST_PASSWORD_PAUSE 3600
#define GOOD_CONNECTION 10 /* after which the pauses start again */
#define FILE_PAUSE (40 * G_TIME_SPAN_MILLISECOND)

/* A timestamp that is further than this from where it should be is a step of the camera's clock.
 * B-frames are out of order by less. */
#define LARGEST_JITTER (3 * GST_SECOND)

struct Feed {
  const SiteCamera *camera;
  const gchar *ca_file;
  Health *health;
  GThread *thread;
  GCancellable *cancel;

  /* The streaming thread's. */
  gint64 connected_at, last_arrival; /* microseconds; the first is 0 until a frame has come */
  GstClockTime last_stamp; /* the camera's */
  GstClockTime last_time, latest_time; /* ours */
  gboolean is_up;

  GMutex lock; /* for all below */
  GCond has_frames, must_retry;
  GQueue frames;
  gsize bytes;
  GstClockTime newest;
  gboolean is_hurried, has_ended;
};

/* Takes @frame. */
static void
enqueue (Feed *self, GstSample *frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->bytes > MAX_QUEUED_BYTES) {
    health_add (self->health, COUNT_MISSED, self->frames.length);
    g_queue_clear_full (&self->frames, (GDestroyNotify) gst_sample_unref);
    g_queue_push_tail (&self->frames, gst_sample_new (NULL, NULL, NULL, NULL));
    self->bytes = 0;
  }
  self->bytes += size_of (frame);
  self->newest = self->latest_time;
  g_queue_push_tail (&self->frames, frame);
  g_cond_signal (&self->has_frames);
}

/* Where the camera's clock cannot be believed, the time between arrivals stands in for it. */
static GstClockTime
retime (Feed *self, GstClockTime stamp)
{
  const gint64 now = g_get_monotonic_time ();
  const GstClockTimeDiff waited = MAX ((now - self->last_arrival) * GST_USECOND, GST_MSECOND);
  const GstClockTimeDiff step =
      GST_CLOCK_TIME_IS_VALID (stamp) && GST_CLOCK_TIME_IS_VALID (self->last_stamp)
      ? (GstClockTimeDiff) (stamp - self->last_stamp)
      : 0;
  const gboolean is_believed = step != 0 && step < waited + LARGEST_JITTER &&
      step > (GstClockTimeDiff) (self->latest_time - self->last_time) - LARGEST_JITTER;

  self->last_time = is_believed ? self->last_time + step : self->latest_time + waited;
  self->latest_time = MAX (self->latest_time, self->last_time);
  self->last_stamp = stamp;
  self->last_arrival = now;
  return self->last_time;
}

static void
on_frame (GstBuffer *frame, GstCaps *caps, gpointer data)
{
  Feed *self = data;
  g_autoptr (GstBuffer) copy = gst_buffer_copy (frame);

  if (!self->is_up) {
    health_set_trouble (self->health, TROUBLE_SOURCE, NULL);
    health_add (self->health, COUNT_CONNECTIONS, 1);
    health_say (self->health, "connected");
    self->is_up = TRUE;
  }
  GST_BUFFER_PTS (copy) = retime (
      self, GST_BUFFER_PTS_IS_VALID (frame) ? GST_BUFFER_PTS (frame) : GST_BUFFER_DTS (frame));
  GST_BUFFER_DTS (copy) = GST_CLOCK_TIME_NONE;
  self->connected_at = self->connected_at ? self->connected_at : self->last_arrival;
  health_add (self->health, COUNT_FRAMES, 1);
  enqueue (self, gst_sample_new (copy, caps, NULL, NULL));
}

static void
rest (Feed *self, gint64 microseconds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const gint64 end = g_get_monotonic_time () + microseconds;

  self->is_hurried = FALSE;
  while (!self->is_hurried && !g_cancellable_is_cancelled (self->cancel) &&
      g_cond_wait_until (&self->must_retry, &self->lock, end))
    continue;
}

/* Returns the seconds to wait, given the @last such pause. */
static guint
go_down (Feed *self, GError *error, guint last)
{
  const gboolean is_refused = g_error_matches (error, CONNECTION_ERROR, CONNECTION_ERROR_PASSWORD);
  const gboolean was_good = self->connected_at &&
      self->last_arrival - self->connected_at > GOOD_CONNECTION * G_TIME_SPAN_SECOND;
  const guint doubled = was_good ? 0 : 2 * last;
  const guint pause = is_refused ? CLAMP (doubled, FIRST_PASSWORD_PAUSE, LONGEST_PASSWORD_PAUSE)
                                 : CLAMP (doubled, FIRST_PAUSE, LONGEST_PAUSE);
  g_autoptr (GString) text = g_string_new ("down: ");

  g_string_append (text, error->message);
  g_string_truncate (text, text->len - g_str_has_suffix (text->str, "."));
  if (is_refused)
    g_string_append_printf (text, ". The next try is in %u minutes, or at a reload", pause / 60);
  health_set_trouble (self->health, TROUBLE_SOURCE, text->str);
  self->is_up = FALSE;
  enqueue (self, gst_sample_new (NULL, NULL, NULL, NULL));
  return pause;
}

static gpointer
run (gpointer data)
{
  Feed *self = data;
  guint pause = 0;

  while (!g_cancellable_is_cancelled (self->cancel)) {
    g_autoptr (GError) error = NULL;

    self->connected_at = 0;
    self->last_stamp = GST_CLOCK_TIME_NONE;
    connection_run (self->camera, self->ca_file, on_frame, self, self->cancel, &error);
    if (self->camera->file && self->connected_at &&
        g_error_matches (error, CONNECTION_ERROR, CONNECTION_ERROR_ENDED)) {
      rest (self, FILE_PAUSE);
    } else if (error) {
      pause = go_down (self, error, pause);
      rest (self, pause * G_TIME_SPAN_SECOND);
    }
  }
  g_mutex_lock (&self->lock);
  self->has_ended = TRUE;
  g_cond_signal (&self->has_frames);
  g_mutex_unlock (&self->lock);
  return NULL;
}

Feed *
feed_new (const SiteCamera *camera, const gchar *ca_file, Health *health)
{
  Feed *self = g_new (Feed, 1);

  *self = (Feed){ camera, ca_file, health, .cancel = g_cancellable_new (),
    .last_arrival = g_get_monotonic_time (), .latest_time = LARGEST_JITTER };
  g_mutex_init (&self->lock);
  g_cond_init (&self->has_frames);
  g_cond_init (&self->must_retry);
  return self;
}

void
feed_free (Feed *self)
{
  feed_stop (self);
  g_clear_pointer (&self->thread, g_thread_join);
  g_object_unref (self->cancel);
  g_queue_clear_full (&self->frames, (GDestroyNotify) gst_sample_unref);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->has_frames);
  g_cond_clear (&self->must_retry);
  g_free (self);
}

void
feed_start (Feed *self)
{
  self->thread = g_thread_new ("feed", run, self);
}

void
feed_retry (Feed *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_hurried = TRUE;
  g_cond_signal (&self->must_retry);
}

void
feed_stop (Feed *self)
{
  g_cancellable_cancel (self->cancel);
  feed_retry (self);
}

GstSample *
feed_pop (Feed *self, GstClockTime *lag)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->frames.length == 0 && !self->has_ended)
    g_cond_wait (&self->has_frames, &self->lock);

  GstSample *frame = g_queue_pop_head (&self->frames);

  self->bytes -= frame ? size_of (frame) : 0;
  *lag = frame && gst_sample_get_buffer (frame) && self->frames.length > 0
      ? self->newest - time_of (frame)
      : 0;
  return frame;
}
