/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera at work. Its thread takes each frame through the recorder, the decoder and the
 * analysis in turn. So however far it lags, a clip and its verdict are about the same frames. */
#include "camera.h"

#include "decoder.h"
#include "feed.h"
#include "gstclobjectmeta.h"
#include "recorder.h"

/* With this much video queued, fewer pictures are analysed; and then none are decoded. */
#define LATE (1500 * GST_MSECOND)
#define TOO_LATE (15 * GST_SECOND)

#define RETRY_PAUSE (30 * G_TIME_SPAN_SECOND) /* after the analysis has failed */

struct Camera {
  Site *site;
  const SiteCamera *settings;
  GStrv labels;
  History *history;
  Camera *predecessor;
  Health *health;
  Feed *feed;
  GThread *thread;
  gint withdraws, is_stopping, has_ended; /* atomic */

  /* The thread's. */
  Recorder *recorder;
  Decoder *decoder;
  Analysis *analysis;
  SiteCamera sized; /* the settings for that, with the size of the first picture by default */
  gint64 retry_at;
  GstClockTime record_until;

  GMutex lock; /* for changing these, and for other threads to use them */
  Outputs *outputs;
  GstSample *picture;
};

static gboolean
overlap (const GstClObject *a, const GstClObject *b)
{
  return a->x < b->x + b->width && b->x < a->x + a->width && a->y < b->y + b->height &&
      b->y < a->y + a->height;
}

/* A parked car is detected in every picture, but says nothing about what moves beside it. */
static gboolean
shows_visitor (GstBuffer *picture)
{
  g_autoptr (GArray) list = gst_cl_buffer_get_objects (picture);
  const GstClObject *objects = (GstClObject *) list->data;

  for (guint i = 0; i < list->len; i++) {
    if (objects[i].kind != GST_CL_OBJECT_KIND_DETECTION || objects[i].carried)
      continue;
    for (guint j = 0; j < list->len; j++) {
      if (objects[i].track == GST_CL_NO_ID ||
          (objects[j].kind == GST_CL_OBJECT_KIND_MOTION && overlap (&objects[i], &objects[j])))
        return TRUE;
    }
  }
  return FALSE;
}

/* An `end`, and the `leave` that comes with it, happen some seconds after the object has gone. */
static gboolean
has_news (const GPtrArray *events)
{
  for (guint i = 0; i < events->len; i++) {
    const gchar *type = gst_structure_get_string (g_ptr_array_index (events, i), "type");

    if (g_strcmp0 (type, "end") != 0 && g_strcmp0 (type, "leave") != 0)
      return TRUE;
  }
  return FALSE;
}

static void
steer_recorder (Camera *self, const Findings *findings)
{
  const GstClockTime now = time_of (findings->picture);
  const gboolean is_notable = findings->is_changed || has_news (findings->events);

  if (findings->is_changed && now >= self->record_until)
    health_say (self->health, "the whole view has changed");
  if (is_notable)
    self->record_until = now + from_seconds (self->settings->post_roll);
  recorder_advance (self->recorder, now,
      is_notable || findings->is_moving || now < self->record_until,
      is_notable || findings->is_incomplete || !self->settings->model ||
          shows_visitor (gst_sample_get_buffer (findings->picture)));
}

static void
on_findings (const Findings *findings, gpointer data)
{
  Camera *self = data;

  g_mutex_lock (&self->lock);
  g_clear_pointer (&self->picture, gst_sample_unref);
  self->picture = findings->picture ? gst_sample_ref (findings->picture) : NULL;
  g_mutex_unlock (&self->lock);
  if (findings->picture) {
    health_set_trouble (self->health, TROUBLE_VISION, NULL);
    steer_recorder (self, findings);
  }
  outputs_send (self->outputs, findings);
}

/* The size outlives the analysis, so places stay on the scene whatever the camera sends later. */
static void
settle_size (SiteCamera *camera, GstSample *picture)
{
  const gboolean has_places = camera->shapes->len + camera->ground->len + camera->ignore->len > 0;

  if (camera->width == 0 && has_places)
    gst_structure_get (gst_caps_get_structure (gst_sample_get_caps (picture), 0), "width",
        G_TYPE_INT, &camera->width, "height", G_TYPE_INT, &camera->height, NULL);
}

static gboolean
analyse_pictures (Camera *self, gboolean is_late, GError **error)
{
  for (GstSample *next; (next = decoder_pop (self->decoder));) {
    g_autoptr (GstSample) picture = next;

    settle_size (&self->sized, picture);
    if (!analysis_push (self->analysis, picture, is_late, error))
      return FALSE;
  }
  return TRUE;
}

static void
break_off (Camera *self)
{
  if (self->decoder && self->analysis) {
    decoder_finish (self->decoder);
    analyse_pictures (self, FALSE, NULL);
  }
  g_clear_pointer (&self->decoder, decoder_free);
  if (self->analysis)
    analysis_flush (self->analysis);
  recorder_cut (self->recorder);
  self->record_until = 0;
}

static void
complain (Camera *self, const GError *error)
{
  g_autofree gchar *text = g_strconcat ("down: ", error->message, NULL);

  g_clear_pointer (&self->decoder, decoder_free);
  break_off (self);
  health_set_trouble (self->health, TROUBLE_VISION, text);
}

static gboolean
ensure_analysis (Camera *self, GError **error)
{
  if (!self->analysis && g_get_monotonic_time () >= self->retry_at)
    self->analysis = analysis_new (&self->sized, self->health, on_findings, self, error);
  return self->analysis != NULL;
}

/* FALSE if the frame is left out. A decoder that fails is made anew at the next key frame. */
static gboolean
decode (Camera *self, GstSample *frame, GstClockTime lag)
{
  g_autoptr (GError) error = NULL;

  if (lag > TOO_LATE || (lag > LATE && g_atomic_int_get (&self->is_stopping))) {
    g_clear_pointer (&self->decoder, decoder_free);
    health_add (self->health, COUNT_MISSED, 1);
  } else if (self->decoder && !decoder_push (self->decoder, frame, NULL)) {
    g_clear_pointer (&self->decoder, decoder_free);
  }
  if (!self->decoder && is_key_frame (frame) && lag <= TOO_LATE &&
      !g_atomic_int_get (&self->is_stopping) && !(self->decoder = decoder_new (frame, &error)))
    complain (self, error);
  return self->decoder != NULL;
}

static void
take_frame (Camera *self, GstSample *frame, GstClockTime lag)
{
  g_autoptr (GError) error = NULL;

  recorder_add (self->recorder, frame);
  if (!ensure_analysis (self, &error) || !decode (self, frame, lag) ||
      !analyse_pictures (self, lag > LATE, &error))
    recorder_skip (self->recorder, time_of (frame));
  if (error) {
    complain (self, error);
    g_clear_pointer (&self->analysis, analysis_free);
    self->retry_at = g_get_monotonic_time () + RETRY_PAUSE;
  }
}

static Outputs *
swap_outputs (Camera *self, Outputs *outputs)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Outputs *before = self->outputs;

  self->outputs = outputs;
  return before;
}

static gpointer
run (gpointer data)
{
  Camera *self = data;
  g_autofree gchar *folder = g_build_filename (self->site->folder, self->settings->name, NULL);
  Disk *disk = disk_new (folder, self->health);
  GstClockTime lag;

  g_clear_pointer (&self->predecessor, camera_free);
  swap_outputs (self,
      outputs_new (self->site, self->settings, self->labels, self->health, disk, self->history));
  self->recorder = recorder_new (self->settings, disk, self->health);
  feed_start (self->feed);
  for (GstSample *next; (next = feed_pop (self->feed, &lag));) {
    g_autoptr (GstSample) frame = next;

    if (gst_sample_get_buffer (frame))
      take_frame (self, frame, lag);
    else
      break_off (self);
  }
  break_off (self);
  g_clear_pointer (&self->analysis, analysis_free);
  recorder_free (self->recorder);
  outputs_close (swap_outputs (self, NULL), g_atomic_int_get (&self->withdraws));
  disk_close (disk);
  g_atomic_int_set (&self->has_ended, TRUE);
  return NULL;
}

Camera *
camera_new (
    Site *site, const SiteCamera *settings, GStrv labels, History *history, Camera *predecessor)
{
  Camera *self = g_new (Camera, 1);
  Health *health = health_new (settings->name);

  *self = (Camera){ site_ref (site), settings, labels, history, predecessor, health,
    feed_new (settings, site->ca_file, health), .sized = *settings };
  g_mutex_init (&self->lock);
  self->thread = g_thread_new ("camera", run, self);
  return self;
}

void
camera_free (Camera *self)
{
  g_thread_join (self->thread);
  feed_free (self->feed);
  health_unref (self->health);
  g_strfreev (self->labels);
  site_unref (self->site);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
camera_stop (Camera *self, gboolean withdraws)
{
  g_atomic_int_set (&self->withdraws, withdraws);
  g_atomic_int_set (&self->is_stopping, TRUE);
  feed_stop (self->feed);
}

void
camera_retry (Camera *self)
{
  feed_retry (self->feed);
}

gboolean
camera_has_ended (Camera *self)
{
  return g_atomic_int_get (&self->has_ended);
}

const SiteCamera *
camera_get_settings (const Camera *self)
{
  return self->settings;
}

Health *
camera_get_health (const Camera *self)
{
  return self->health;
}

GstSample *
camera_dup_picture (Camera *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->picture ? gst_sample_ref (self->picture) : NULL;
}

gboolean
camera_get_stats (Camera *self, Receiver receiver, GstClOutboxStats *stats)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->outputs && outputs_get_stats (self->outputs, receiver, stats);
}
