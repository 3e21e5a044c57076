/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A track of sound, on its way from the input to a movie. */
#include "sound.h"

#include "aac.h"

#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>

/* Samples follow each other without a break, unless their times leave a gap of this part of a
 * second. Less is the rounding of a container, or the jitter of a camera's clock. */
#define GAPS_PER_SECOND 20

/* For AAC. At so many bits a second, a further generation is not heard. */
#define BITS_PER_CHANNEL 96000

#define PCM_FRAME 1024 /* samples */
#define FAILURE "Its sound cannot be encoded"

struct Sound {
  const AVStream *stream;
  AVCodecContext *decoder;

  /* From the survey. */
  gdouble seconds;
  guint failures;
  gint rate, channels; /* the most */
  gboolean is_deep; /* lossless, with more than 16 bits */
  gboolean had_packet;
  Aac *aac; /* while all packets can be copied */

  Movie *movie;
  gint track;
  gint64 next; /* the time of the next sample, or AV_NOPTS_VALUE */
  AVCodecContext *encoder;
  SwrContext *converter;
  AVAudioFifo *waiting; /* the samples before that time */
};

Sound *
sound_new (const AVStream *stream, GError **error)
{
  const Sound sound = { stream, libav_open_decoder (stream, 1, error), .next = AV_NOPTS_VALUE };

  return sound.decoder ? g_memdup2 (&sound, sizeof sound) : NULL;
}

void
sound_free (Sound *self)
{
  avcodec_free_context (&self->decoder);
  avcodec_free_context (&self->encoder);
  swr_free (&self->converter);
  g_clear_pointer (&self->waiting, av_audio_fifo_free);
  g_clear_pointer (&self->aac, aac_free);
  g_free (self);
}

gdouble
sound_get_seconds (const Sound *self)
{
  return self->seconds;
}

guint
sound_get_failures (const Sound *self)
{
  return self->failures;
}

gint
sound_get_track (const Sound *self)
{
  return self->track;
}

/* The next frame, past any that fail. */
static gboolean
receive (Sound *self, AVFrame *frame)
{
  gint status;

  do
    status = avcodec_receive_frame (self->decoder, frame);
  while (status < 0 && status != AVERROR (EAGAIN) && status != AVERROR_EOF);
  return status >= 0;
}

void
sound_survey (Sound *self, const AVPacket *packet)
{
  g_autoptr (AVFrame) frame = libav_need (av_frame_alloc ());
  const AVCodecDescriptor *codec = avcodec_descriptor_get (self->decoder->codec_id);

  if (packet->size == 0)
    return;
  if (avcodec_send_packet (self->decoder, packet) < 0) {
    self->failures++;
    return;
  }
  while (receive (self, frame)) {
    self->seconds += (gdouble) frame->nb_samples / frame->sample_rate;
    self->rate = MAX (self->rate, frame->sample_rate);
    self->channels = MAX (self->channels, frame->ch_layout.nb_channels);
    self->is_deep |=
        (codec->props & AV_CODEC_PROP_LOSSLESS) && av_get_bytes_per_sample (frame->format) > 2;
  }
  if (!self->had_packet)
    self->aac = aac_new (self->decoder);
  self->had_packet = TRUE;

  g_autoptr (AVPacket) copy =
      self->aac && aac_suits (self->aac, self->decoder) ? aac_extract (self->aac, packet) : NULL;

  if (!copy)
    g_clear_pointer (&self->aac, aac_free);
}

static gboolean
open_encoder (Sound *self, const Format *format, GError **error)
{
  const AVCodec *codec = avcodec_find_encoder_by_name (
      self->is_deep && format->deep_sound ? format->deep_sound : format->sound);
  AVCodecContext *encoder = self->encoder = libav_need (avcodec_alloc_context3 (codec));
  AVDictionary *options = NULL;

  encoder->sample_rate = self->rate;
  encoder->sample_fmt = self->is_deep ? AV_SAMPLE_FMT_S32 : AV_SAMPLE_FMT_S16;
  av_channel_layout_default (&encoder->ch_layout, self->channels);
  if (encoder->codec_id == AV_CODEC_ID_AAC) {
    encoder->sample_rate = aac_choose_rate (self->rate);
    encoder->sample_fmt = AV_SAMPLE_FMT_FLTP;
    encoder->bit_rate = (gint64) MIN (BITS_PER_CHANNEL, 4 * encoder->sample_rate) * self->channels;
    av_dict_set (&options, "aac_coder", "fast", 0);
  }
  encoder->time_base = (AVRational){ 1, encoder->sample_rate };
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;

  const gint status = avcodec_open2 (encoder, codec, &options);

  av_dict_free (&options);
  self->converter = libav_need (swr_alloc ());
  self->waiting = libav_need (av_audio_fifo_alloc (encoder->sample_fmt, self->channels, 1));
  if (status < 0)
    return REFUSE (error,
        "Its sound of %d channels does not fit that kind of file. Let OUT end in .mov",
        self->channels);
  /* A new one has no memory of the survey's last packet. */
  avcodec_free_context (&self->decoder);
  return (self->decoder = libav_open_decoder (self->stream, 1, error)) != NULL;
}

gboolean
sound_begin (Sound *self, Movie *movie, const Format *format, GError **error)
{
  if (!self->aac && !open_encoder (self, format, error))
    return FALSE;
  self->movie = movie;
  self->track = movie_add_track (movie, self->aac ? aac_get_codec (self->aac) : self->encoder);
  return TRUE;
}

/* The samples of silence before something at @pts. The first call also sets the clock. */
static gint64
find_gap (Sound *self, gint64 pts, gint rate)
{
  const gint64 time = pts == AV_NOPTS_VALUE
      ? 0
      : av_rescale_q (pts, self->stream->time_base, (AVRational){ 1, rate });

  if (self->next == AV_NOPTS_VALUE)
    self->next = self->aac ? time : MAX (time, 0);
  return time - self->next > rate / GAPS_PER_SECOND ? time - self->next : 0;
}

static void
copy_packet (Sound *self, const AVPacket *packet)
{
  /* Of what an edit list hides, only the packet that primes the decoder goes along. */
  const gboolean primes = packet->pts < 0 && packet->pts > -2 * packet->duration;
  AVPacket *copy =
      primes || !(packet->flags & AV_PKT_FLAG_DISCARD) ? aac_extract (self->aac, packet) : NULL;

  if (!copy)
    return;

  const gint64 gap = find_gap (self, packet->pts, self->rate);

  copy->stream_index = self->track;
  copy->pts = self->next + gap;
  copy->duration = AAC_FRAME;
  self->next = copy->pts + AAC_FRAME;
  movie_write_sound (self->movie, copy);
}

/* In the encoder's format. With 0 @samples it has no buffer yet. */
static AVFrame *
make_frame (const Sound *self, gint samples)
{
  AVFrame *frame = libav_need (av_frame_alloc ());

  frame->format = self->encoder->sample_fmt;
  frame->sample_rate = self->encoder->sample_rate;
  frame->nb_samples = samples;
  av_channel_layout_default (&frame->ch_layout, self->channels);
  if (samples > 0 && av_frame_get_buffer (frame, 0) < 0)
    libav_need (NULL);
  return frame;
}

/* NULL is the end. */
static gboolean
encode (Sound *self, const AVFrame *frame, GError **error)
{
  gint status = avcodec_send_frame (self->encoder, frame);

  while (status >= 0) {
    g_autoptr (AVPacket) packet = libav_need (av_packet_alloc ());

    status = avcodec_receive_packet (self->encoder, packet);
    packet->stream_index = self->track;
    if (status >= 0)
      movie_write_sound (self->movie, g_steal_pointer (&packet));
  }
  return status == AVERROR (EAGAIN) || status == AVERROR_EOF ||
      libav_check (status, FAILURE, error);
}

/* Whole frames; at the end, all. */
static gboolean
encode_waiting (Sound *self, gboolean is_end, GError **error)
{
  const gint size = self->encoder->frame_size > 0 ? self->encoder->frame_size : PCM_FRAME;

  for (gint count; (count = av_audio_fifo_size (self->waiting)) >= (is_end ? 1 : size);) {
    g_autoptr (AVFrame) frame = make_frame (self, MIN (count, size));

    frame->pts = self->next - count;
    av_audio_fifo_read (self->waiting, (void **) frame->extended_data, frame->nb_samples);
    if (!encode (self, frame, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
append (Sound *self, const AVFrame *frame, GError **error)
{
  self->next += frame->nb_samples;
  return libav_check (
             av_audio_fifo_write (self->waiting, (void **) frame->extended_data, frame->nb_samples),
             FAILURE, error) &&
      encode_waiting (self, FALSE, error);
}

static gboolean
append_silence (Sound *self, gint64 samples, GError **error)
{
  for (; samples > 0 && !*error; samples -= PCM_FRAME) {
    g_autoptr (AVFrame) frame = make_frame (self, (gint) MIN (samples, PCM_FRAME));

    av_samples_set_silence (
        frame->extended_data, 0, frame->nb_samples, self->channels, frame->format);
    append (self, frame, error);
  }
  return !*error;
}

/* NULL gives what the converter still holds. */
static gboolean
append_converted (Sound *self, const AVFrame *frame, GError **error)
{
  g_autoptr (AVFrame) converted = make_frame (self, 0);
  gint status = swr_convert_frame (self->converter, converted, frame);

  if (status == AVERROR_INPUT_CHANGED) {
    swr_close (self->converter);
    status = swr_convert_frame (self->converter, converted, frame);
  }
  return libav_check (status, FAILURE, error) && append (self, converted, error);
}

static gboolean
transcode (Sound *self, const AVPacket *packet, GError **error)
{
  g_autoptr (AVFrame) frame = libav_need (av_frame_alloc ());

  avcodec_send_packet (self->decoder, packet);
  while (!*error && receive (self, frame)) {
    const gint channels = frame->ch_layout.nb_channels;

    /* Channels keep their order, and are not mixed to fit their names. */
    av_channel_layout_uninit (&frame->ch_layout);
    av_channel_layout_default (&frame->ch_layout, channels);
    if (append_silence (self, find_gap (self, frame->pts, self->encoder->sample_rate), error))
      append_converted (self, frame, error);
  }
  return !*error &&
      (packet ||
          (append_converted (self, NULL, error) && encode_waiting (self, TRUE, error) &&
              encode (self, NULL, error)));
}

gboolean
sound_write (Sound *self, const AVPacket *packet, GError **error)
{
  if (packet && packet->size == 0)
    return TRUE;
  if (self->aac && packet)
    copy_packet (self, packet);
  return self->aac || transcode (self, packet, error);
}
