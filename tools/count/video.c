/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts one video. */
#include "video.h"

#include "chain.h"
#include "collector.h"
#include "launch.h"
#include "movie.h"
#include "progress.h"

typedef struct {
  Video *video;
  Result *result;
  Footage *footage;
  Collector *collector;
  Movie *movie;
  Chain *chain;
  GstClockTime last_time;
} Run;

void
video_free (Video *self)
{
  g_free (self->path);
  g_free (self->name);
  g_free (self->recipe);
  g_free (self->store);
  g_free (self->copy);
  g_clear_pointer (&self->draft, draft_free);
  g_clear_pointer (&self->result, result_free);
  g_clear_error (&self->error);
  g_free (self);
}

static void
run_clear (Run *self)
{
  g_clear_pointer (&self->chain, chain_free);
  g_clear_pointer (&self->movie, movie_free);
  g_clear_pointer (&self->collector, collector_free);
  g_clear_pointer (&self->footage, footage_free);
  g_clear_pointer (&self->result, result_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

/* What progress_warn() says in a video's thread belongs to its result, and so to every report. */
static void
keep_warning (const gchar *text, gpointer data)
{
  const Run *self = data;
  g_autofree gchar *name = g_strconcat (self->video->path, ": ", NULL);

  g_ptr_array_add (self->result->warnings,
      g_utf8_make_valid (g_str_has_prefix (text, name) ? text + strlen (name) : text, -1));
}

/* It stands before cloverlay, so the thumbnails are the same with and without an annotated copy. */
static GstPadProbeReturn
collect (GstPad *pad, GstPadProbeInfo *probe, gpointer collector)
{
  g_autoptr (GError) error = NULL;

  if (collector_add_frame (collector, GST_PAD_PROBE_INFO_BUFFER (probe), &error))
    return GST_PAD_PROBE_OK;
  gst_element_post_message (
      GST_PAD_PARENT (pad), gst_message_new_error (GST_OBJECT (pad), error, NULL));
  gst_buffer_unref (GST_PAD_PROBE_INFO_BUFFER (probe));
  GST_PAD_PROBE_INFO_FLOW_RETURN (probe) = GST_FLOW_ERROR;
  return GST_PAD_PROBE_HANDLED;
}

static gboolean
write_frame (const GstVideoFrame *frame, gpointer data, GError **error)
{
  const Run *self = data;

  return !self->movie || movie_write_frame (self->movie, frame, error);
}

static gboolean
begin_copy (Run *self, GstElement *vision, GstPad *exit, GstPad *counted, GError **error)
{
  GstElement *overlay = launch_bin ("cloverlay mask=false", error);

  if (!overlay)
    return FALSE;
  gst_bin_add (GST_BIN (vision), overlay);
  gst_ghost_pad_set_target (GST_GHOST_PAD (exit), overlay->srcpads->data);
  gst_pad_link (counted, overlay->sinkpads->data);
  self->movie = movie_new ((MovieTarget){ self->video->copy, "mp4", TRUE },
      draft_get_path (self->video->draft), footage_get_facts (self->footage), error);
  return self->movie && movie_begin (self->movie, error);
}

static gboolean
begin (Run *self, const Survey *survey, GError **error)
{
  const gint64 frames = footage_get_facts (self->footage)->frames;
  g_autoptr (GstCaps) caps = footage_make_caps (self->footage);
  GstElement *floating = survey_make_vision (survey, caps, error);
  g_autoptr (GstElement) vision = floating ? gst_object_ref_sink (floating) : NULL;
  GstVideoInfo info;

  if (!vision)
    return FALSE;

  g_autoptr (GstPad) exit = gst_element_get_static_pad (vision, "src");
  g_autoptr (GstPad) counted = gst_ghost_pad_get_target (GST_GHOST_PAD (exit));

  gst_video_info_from_caps (&info, caps);
  self->result->width = info.width;
  self->result->height = info.height;
  self->result->pixel_shape = (gdouble) info.par_n / info.par_d;
  self->collector = collector_new (survey, &info, frames / 2, self->result);
  g_atomic_int_set (&self->video->frames, (gint) CLAMP (frames, 1, G_MAXINT));
  gst_pad_add_probe (counted, GST_PAD_PROBE_TYPE_BUFFER, collect, self->collector, NULL);
  if ((self->video->draft && !begin_copy (self, vision, exit, counted, error)) ||
      !(self->chain = chain_new (vision, write_frame, self, error)))
    return FALSE;
  chain_begin (self->chain, caps);
  return TRUE;
}

static gboolean
push_frame (GstBuffer *frame, gpointer data, GError **error)
{
  Run *self = data;

  self->last_time = GST_BUFFER_PTS (frame);
  self->result->frames++;
  g_atomic_int_inc (&self->video->frames_done);
  return chain_push (self->chain, frame, error);
}

static gboolean
count (Run *self, const Survey *survey, GError **error)
{
  if (!(self->footage = footage_open (self->video->path, NULL, NULL, error)) ||
      !begin (self, survey, error) || !footage_play (self->footage, push_frame, NULL, self, error))
    return FALSE;
  self->result->is_damaged = footage_is_damaged (self->footage);
  self->result->seconds =
      (gdouble) (self->last_time + footage_get_facts (self->footage)->last_duration) / GST_SECOND;
  return chain_finish (self->chain, error) && collector_finish (self->collector, error) &&
      (!self->movie || movie_finish (self->movie, error));
}

void
video_count (Video *self, const Survey *survey)
{
  g_auto (Run) run = { self, result_new () };

  progress_listen (keep_warning, &run);
  if (count (&run, survey, &self->error) &&
      result_save (run.result, self->store, self->recipe, &self->error) &&
      !(self->result = result_load (self->store, self->recipe, survey->camera->shapes->len)))
    (void) REFUSE (&self->error, "Its result cannot be read back from %s", self->store);
  progress_listen (NULL, NULL);
}

const gchar *
video_get_status (const Video *self)
{
  if (!self->result)
    return "failed";
  return self->result->is_damaged ? "damaged" : "whole";
}

gchar *
video_get_remarks (const Video *self)
{
  if (!self->result)
    return g_utf8_make_valid (self->error->message, -1);

  GString *text = g_string_new (NULL);

  for (guint i = 0; i < self->result->warnings->len; i++)
    g_string_append_printf (
        text, "%s%s", i ? ". " : "", (gchar *) self->result->warnings->pdata[i]);
  return g_string_free (text, FALSE);
}
