/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Redacts a video. */
#include "video.h"

#include "chain.h"
#include "demuxer.h"
#include "progress.h"
#include "sound.h"
#include "vision.h"

/* Seconds that a track of sound may lack: containers round their times. */
#define SOUND_SLACK 0.1

#define MPEG_CLOCK_BITS 33

typedef struct {
  gboolean was_met;
  Sound *sound; /* NULL if the stream is left out */
  GError *refusal; /* why, if it is sound */
} Stream;

typedef struct {
  const Job *job;
  GArray *streams; /* by their index in the input */
  Footage *footage;
  Movie *movie;
  Chain *chain;
  gint64 frames;
} Video;

static void
stream_clear (Stream *stream)
{
  g_clear_pointer (&stream->sound, sound_free);
  g_clear_error (&stream->refusal);
}

static void
video_clear (Video *self)
{
  g_clear_pointer (&self->chain, chain_free);
  g_clear_pointer (&self->movie, movie_free);
  g_array_unref (self->streams);
  g_clear_pointer (&self->footage, footage_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Video, video_clear)

static Stream *
stream_at (const Video *self, guint index)
{
  g_array_set_size (self->streams, MAX (self->streams->len, index + 1));
  return &g_array_index (self->streams, Stream, index);
}

/* A recorder's MPEG stream may have sound that names no codec. MP4 always tells what a track is. */
static void
warn_of_loss (const Video *self, const AVStream *source)
{
  const AVCodecParameters *codec = source->codecpar;

  if (codec->codec_type == AVMEDIA_TYPE_SUBTITLE)
    progress_warn ("%s: Its subtitles are left out", self->job->input);
  else if (codec->codec_type != AVMEDIA_TYPE_VIDEO && source->pts_wrap_bits == MPEG_CLOCK_BITS &&
      (codec->codec_id == AV_CODEC_ID_NONE || codec->codec_id == AV_CODEC_ID_BIN_DATA))
    progress_warn (
        "%s: A stream of an unknown kind is left out. It may be sound", self->job->input);
}

static gboolean
survey_packet (const AVStream *source, const AVPacket *packet, gpointer data, GError **error)
{
  const Video *self = data;
  Stream *stream = stream_at (self, source->index);

  if (!stream->was_met && source->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
    stream->sound = sound_new (source, &stream->refusal);
  else if (!stream->was_met)
    warn_of_loss (self, source);
  stream->was_met = TRUE;
  if (stream->sound)
    sound_survey (stream->sound, packet);
  return TRUE;
}

/* A track that cannot be decoded may be left out beside one that can, as a phone's spatial sound.
 */
static gboolean
choose_sounds (const Video *self, GError **error)
{
  gboolean has_sound = FALSE;

  for (guint i = 0; i < self->streams->len; i++) {
    Stream *stream = stream_at (self, i);
    const guint failures = stream->sound ? sound_get_failures (stream->sound) : 0;

    if (stream->sound && sound_get_seconds (stream->sound) == 0) {
      g_clear_pointer (&stream->sound, sound_free);
      if (failures > 0)
        (void) REFUSE (&stream->refusal, "Its sound is damaged, and cannot be decoded");
    } else if (failures > 1) { /* One is what a cut through a stream leaves. */
      progress_warn ("%s: %u damaged packets of its sound are silent", self->job->input, failures);
    }
    has_sound |= stream->sound != NULL;
  }
  for (guint i = 0; i < self->streams->len; i++) {
    const GError *refusal = stream_at (self, i)->refusal;

    if (refusal && !has_sound)
      return REFUSE (error, "%s", refusal->message);
    if (refusal)
      progress_warn ("%s: %s. That track is left out", self->job->input, refusal->message);
  }
  return TRUE;
}

static gboolean
write_frame (const GstVideoFrame *frame, gpointer data, GError **error)
{
  return movie_write_frame (((Video *) data)->movie, frame, error);
}

static gboolean
begin (Video *self, const gchar *output, const gchar *report, Review *review, GError **error)
{
  const Format *format = self->job->format;
  const MovieTarget target = { self->job->output, format->muxer, format->has_edit_lists };

  if (!(self->movie = movie_new (target, output, footage_get_facts (self->footage), error)))
    return FALSE;
  for (guint i = 0; i < self->streams->len; i++) {
    Sound *sound = stream_at (self, i)->sound;

    if (sound && !sound_begin (sound, self->movie, self->job->format, error))
      return FALSE;
  }

  GstElement *vision =
      movie_begin (self->movie, error) ? vision_new (self->job, report, review, error) : NULL;
  g_autoptr (GstCaps) caps = footage_make_caps (self->footage);

  if (!vision || !(self->chain = chain_new (vision, write_frame, self, error)))
    return FALSE;
  chain_begin (self->chain, caps);
  return TRUE;
}

static gboolean
push_frame (GstBuffer *frame, gpointer data, GError **error)
{
  Video *self = data;

  progress_show (++self->frames, footage_get_facts (self->footage)->frames);
  return chain_push (self->chain, frame, error);
}

static gboolean
write_packet (const AVStream *source, const AVPacket *packet, gpointer data, GError **error)
{
  Sound *sound = stream_at (data, source->index)->sound;

  return !sound || sound_write (sound, packet, error);
}

static gboolean
finish (Video *self, GError **error)
{
  for (guint i = 0; i < self->streams->len; i++) {
    Sound *sound = stream_at (self, i)->sound;

    if (sound && !sound_write (sound, NULL, error))
      return FALSE;
  }
  if (!chain_finish (self->chain, error) || !movie_finish (self->movie, error))
    return FALSE;
  g_clear_pointer (&self->chain, chain_free);
  g_clear_pointer (&self->movie, movie_free);
  return TRUE;
}

/* Reads the file at @output, and compares it with what was decoded. */
static gboolean
check_output (const Video *self, const gchar *output, GError **error)
{
  g_autoptr (Demuxer) demuxer = demuxer_open (output, error);
  g_autoptr (AVPacket) packet = libav_need (av_packet_alloc ());

  while (demuxer && demuxer_read (demuxer, packet, error))
    continue;
  if (!*error && demuxer_get_extent (demuxer, MOVIE_PICTURE).packets != self->frames)
    (void) REFUSE (error, "It has %" G_GINT64_FORMAT " of the %" G_GINT64_FORMAT " frames",
        demuxer_get_extent (demuxer, MOVIE_PICTURE).packets, self->frames);
  for (guint i = 0; !*error && i < self->streams->len; i++) {
    const Sound *sound = stream_at (self, i)->sound;
    const Extent extent =
        sound ? demuxer_get_extent (demuxer, sound_get_track (sound)) : (Extent){ 0 };
    const gdouble seconds = (gdouble) (extent.end - extent.start) / GST_SECOND;

    if (sound && seconds + SOUND_SLACK < sound_get_seconds (sound))
      (void) REFUSE (
          error, "It has %.1f of the %.1f seconds of sound", seconds, sound_get_seconds (sound));
  }
  g_prefix_error (error, "Cannot write %s whole: ", self->job->output);
  return !*error;
}

gboolean
video_redact (
    const Job *job, const gchar *output, const gchar *report, Review *review, GError **error)
{
  g_auto (Video) self = { job, g_array_new (FALSE, TRUE, sizeof (Stream)) };

  g_array_set_clear_func (self.streams, (GDestroyNotify) stream_clear);
  self.footage = footage_open (job->input, survey_packet, &self, error);
  return self.footage && choose_sounds (&self, error) &&
      begin (&self, output, report, review, error) &&
      footage_play (self.footage, push_frame, write_packet, &self, error) &&
      finish (&self, error) && check_output (&self, output, error);
}
