/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --check: connects to each camera once, and analyses its first picture. */
#include "trial.h"

#include "analysis.h"
#include "connection.h"
#include "decoder.h"
#include "feed.h"
#include "refuse.h"

/* Frames, after which a camera that has given no picture has failed. */
#define MAX_FRAMES 1000

typedef struct {
  const Site *site;
  const SiteCamera *camera;
  GThread *thread;
  GCancellable *done;
  guint n_frames;
  Decoder *decoder;
  gchar *codec;
  GstSample *picture;
  GError *error;
} Trial;

static void
on_frame (GstBuffer *buffer, GstCaps *caps, gpointer data)
{
  Trial *self = data;
  g_autoptr (GstSample) frame = gst_sample_new (buffer, caps, NULL, NULL);

  if (g_cancellable_is_cancelled (self->done))
    return;
  if (self->decoder) {
    decoder_push (self->decoder, frame, &self->error);
  } else if (is_key_frame (frame)) {
    self->codec = g_strdup (gst_structure_get_name (gst_caps_get_structure (caps, 0)));
    self->decoder = decoder_new (frame, &self->error);
  }
  self->picture = self->decoder ? decoder_pop (self->decoder) : NULL;
  if (self->picture || self->error || ++self->n_frames > MAX_FRAMES)
    g_cancellable_cancel (self->done);
}

static void
ignore_findings (const Findings *findings, gpointer data)
{
}

static gboolean
analyse (Trial *self, GError **error)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_copy (gst_sample_get_buffer (self->picture));
  Health *health = health_new (self->camera->name);
  Analysis *analysis = analysis_new (self->camera, health, ignore_findings, NULL, error);

  GST_BUFFER_PTS (buffer) = GST_SECOND;
  gst_sample_set_buffer (self->picture, buffer);

  const gboolean succeeded = analysis && analysis_push (analysis, self->picture, FALSE, error);

  g_clear_pointer (&analysis, analysis_free);
  health_unref (health);
  return succeeded;
}

static gpointer
run (gpointer data)
{
  Trial *self = data;
  g_autoptr (GError) error = NULL;

  connection_run (self->camera, self->site->ca_file, on_frame, self, self->done, &error);
  if (!self->error && self->picture)
    analyse (self, &self->error);
  else if (!self->error)
    (void) REFUSE (&self->error, "%s", error ? error->message : "Its frames give no picture");
  g_clear_pointer (&self->decoder, decoder_free);
  return NULL;
}

static gboolean
finish (Trial *self)
{
  g_thread_join (self->thread);

  g_autoptr (GError) error = self->error;
  g_autoptr (GstSample) picture = self->picture;
  g_autofree gchar *codec = self->codec;
  gint width = 0, height = 0;

  g_object_unref (self->done);
  if (error) {
    g_printerr ("%s: down: %s\n", self->camera->name, error->message);
    return FALSE;
  }
  gst_structure_get (gst_caps_get_structure (gst_sample_get_caps (picture), 0), "width", G_TYPE_INT,
      &width, "height", G_TYPE_INT, &height, NULL);
  g_print ("%s: ok: %s, %dx%d\n", self->camera->name, codec, width, height);
  return TRUE;
}

gboolean
trial_run (const Site *site)
{
  g_autofree Trial *trials = g_new (Trial, site->cameras->len);
  gboolean passed = TRUE;

  for (guint i = 0; i < site->cameras->len; i++) {
    trials[i] = (Trial){ site, g_ptr_array_index (site->cameras, i), .done = g_cancellable_new () };
    trials[i].thread = g_thread_new ("trial", run, &trials[i]);
  }
  for (guint i = 0; i < site->cameras->len; i++)
    passed &= finish (&trials[i]);
  return passed;
}
