/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a video file. */
#include "movie.h"

/* The clock of the picture is a multiple of the input's, within these rates. */
#define MIN_TICKS 10000
#define MAX_TICKS 90000

/* Constant quality. Without B-frames, any frame times pass unchanged. */
#define ENCODER_OPTIONS "preset=veryfast,bf=0,"
#define SMALL_FRAME_OPTIONS "crf=20"

/* The threads share one frame, and a constant quantizer needs no frames to look ahead at. That
 * takes a fifth of the memory, for about the same quality and size. */
#define LARGE_FRAME_OPTIONS \
  "qp=23,thread_type=slice,weightp=0,sc_threshold=0,x264-params=force-cfr=1"

struct Movie {
  gboolean has_edit_lists;
  const FootageFacts *facts;
  gchar *failure; /* the start of an error's message */
  AVFormatContext *format;
  AVCodecContext *encoder;
  gint64 last_pts;
  AVPacket *held; /* the last frame, until the next one tells its duration */
  GAsyncQueue *sound; /* packets that wait for the picture to reach their time */
};

void
movie_free (Movie *self)
{
  if (self->format)
    avio_closep (&self->format->pb);
  avformat_free_context (self->format);
  avcodec_free_context (&self->encoder);
  av_packet_free (&self->held);
  g_async_queue_unref (self->sound);
  g_free (self->failure);
  g_free (self);
}

static AVRational
choose_time_base (AVRational input)
{
  if (input.den > (gint64) MAX_TICKS * input.num || input.den > MAX_TICKS)
    return (AVRational){ 1, MAX_TICKS };
  return (AVRational){ 1, input.den * ((MIN_TICKS + input.den - 1) / input.den) };
}

static gboolean
open_encoder (Movie *self, GError **error)
{
  const AVFrame *model = self->facts->model;
  const AVCodec *codec = avcodec_find_encoder_by_name ("libx264");
  AVCodecContext *encoder = self->encoder = libav_need (avcodec_alloc_context3 (codec));
  AVDictionary *options = NULL;

  if (!codec)
    return REFUSE (error, "This system's libavcodec has no libx264, which writes H.264");
  encoder->width = model->width;
  encoder->height = model->height;
  encoder->pix_fmt = model->format;
  encoder->sample_aspect_ratio = model->sample_aspect_ratio;
  encoder->color_range = model->color_range;
  encoder->colorspace = model->colorspace;
  encoder->color_primaries = model->color_primaries;
  encoder->color_trc = model->color_trc;
  encoder->chroma_sample_location = model->chroma_location;
  encoder->framerate = self->facts->rate;
  encoder->time_base = choose_time_base (self->facts->stream->time_base);
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER |
      (libav_is_interlaced (model) ? AV_CODEC_FLAG_INTERLACED_DCT : 0);
  av_dict_parse_string (&options,
      (gint64) model->width * model->height > LARGE_FRAME ? ENCODER_OPTIONS LARGE_FRAME_OPTIONS
                                                          : ENCODER_OPTIONS SMALL_FRAME_OPTIONS,
      "=", ",", 0);

  const gint status = avcodec_open2 (encoder, codec, &options);

  av_dict_free (&options);
  return libav_check (status, "The H.264 encoder does not start, as when memory runs out", error);
}

gint
movie_add_track (Movie *self, const AVCodecContext *codec)
{
  AVStream *stream = libav_need (avformat_new_stream (self->format, NULL));

  if (avcodec_parameters_from_context (stream->codecpar, codec) < 0)
    libav_need (NULL);
  stream->time_base =
      codec == self->encoder ? codec->time_base : (AVRational){ 1, codec->sample_rate };
  if (stream->index <= MOVIE_PICTURE + 1)
    stream->disposition = AV_DISPOSITION_DEFAULT;
  return stream->index;
}

static void
add_picture (Movie *self)
{
  /* The numbers by which a display shows HDR. */
  static const enum AVPacketSideDataType kept[] = { AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
    AV_PKT_DATA_CONTENT_LIGHT_LEVEL };

  movie_add_track (self, self->encoder);

  AVStream *stream = self->format->streams[MOVIE_PICTURE];

  stream->sample_aspect_ratio = self->encoder->sample_aspect_ratio;
  stream->avg_frame_rate = self->facts->rate;
  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++) {
    gsize size;
    gconstpointer data = libav_get_side_data (self->facts->stream, kept[i], &size);

    if (data)
      libav_add_side_data (stream, kept[i], data, size);
  }
}

Movie *
movie_new (MovieTarget target, const gchar *path, const FootageFacts *facts, GError **error)
{
  g_autoptr (Movie) self = g_new (Movie, 1);
  g_autofree gchar *url = g_strconcat ("file:", path, NULL);

  *self = (Movie){ target.has_edit_lists, facts, g_strdup_printf ("Cannot write %s", target.name),
    .last_pts = -1, .sound = g_async_queue_new_full ((GDestroyNotify) AVPacket_cleanup) };
  if (!open_encoder (self, error) ||
      !libav_check (avformat_alloc_output_context2 (&self->format, NULL, target.muxer, NULL),
          self->failure, error) ||
      !libav_check (avio_open (&self->format->pb, url, AVIO_FLAG_WRITE), self->failure, error))
    return NULL;
  /* No version and no random number is written. */
  self->format->flags |= AVFMT_FLAG_BITEXACT;
  add_picture (self);
  return g_steal_pointer (&self);
}

gboolean
movie_begin (Movie *self, GError **error)
{
  return libav_check (avformat_write_header (self->format, NULL), self->failure, error);
}

void
movie_write_sound (Movie *self, AVPacket *packet)
{
  const AVCodecParameters *codec = self->format->streams[packet->stream_index]->codecpar;

  /* Only an edit list can hide what comes before the start. Without one, the picture would move. */
  if (packet->pts < 0 && !self->has_edit_lists) {
    if (packet->pts + packet->duration <= 0) {
      av_packet_free (&packet);
      return;
    }
    packet->pts = 0;
  }
  packet->dts = packet->pts;
  packet->time_base = (AVRational){ 1, codec->sample_rate };
  g_async_queue_push (self->sound, packet);
}

static gboolean
write_packet (Movie *self, AVPacket *packet, GError **error)
{
  const AVRational base = self->format->streams[packet->stream_index]->time_base;

  av_packet_rescale_ts (packet, packet->time_base, base);
  packet->time_base = base;
  return libav_check (av_interleaved_write_frame (self->format, packet), self->failure, error);
}

/* The sound that starts before @time, which is in the picture's ticks. */
static gboolean
write_sound_until (Movie *self, gint64 time, GError **error)
{
  for (;;) {
    g_autoptr (AVPacket) packet = g_async_queue_try_pop (self->sound);

    if (packet && av_rescale_q (packet->pts, packet->time_base, self->encoder->time_base) >= time)
      g_async_queue_push_front (self->sound, g_steal_pointer (&packet));
    if (!packet)
      return TRUE;
    if (!write_packet (self, packet, error))
      return FALSE;
  }
}

static gboolean
write_held (Movie *self, gint64 end, GError **error)
{
  g_autoptr (AVPacket) packet = g_steal_pointer (&self->held);

  if (!packet)
    return TRUE;
  packet->duration = end - packet->pts;
  packet->time_base = self->encoder->time_base;
  return write_packet (self, packet, error) && write_sound_until (self, end, error);
}

/* NULL is the end. */
static gboolean
encode (Movie *self, const AVFrame *frame, GError **error)
{
  gint status = avcodec_send_frame (self->encoder, frame);

  while (status >= 0) {
    g_autoptr (AVPacket) packet = libav_need (av_packet_alloc ());

    status = avcodec_receive_packet (self->encoder, packet);
    if (status == AVERROR (EAGAIN) || status == AVERROR_EOF)
      return TRUE;
    if (status >= 0 && !write_held (self, packet->pts, error))
      return FALSE;
    if (status >= 0)
      self->held = g_steal_pointer (&packet);
  }
  return libav_check (status, "The H.264 encoder fails, as when memory runs out", error);
}

static void
leave (void *unused, uint8_t *data)
{
}

gboolean
movie_write_frame (Movie *self, const GstVideoFrame *frame, GError **error)
{
  const AVFrame *model = self->facts->model;
  const gint64 pts =
      av_rescale_q ((gint64) GST_BUFFER_PTS (frame->buffer), NANOSECONDS, self->encoder->time_base);
  g_autoptr (AVFrame) pixels = libav_need (av_frame_alloc ());

  libav_copy_description (pixels, model);
  pixels->format = model->format;
  pixels->width = model->width;
  pixels->height = model->height;
  pixels->pts = self->last_pts = MAX (pts, self->last_pts + 1);
  for (guint i = 0; i < GST_VIDEO_FRAME_N_PLANES (frame); i++) {
    pixels->data[i] = GST_VIDEO_FRAME_PLANE_DATA (frame, i);
    pixels->linesize[i] = GST_VIDEO_FRAME_PLANE_STRIDE (frame, i);
  }
  /* x264 copies the frame at once. Without a buffer, libavcodec would copy it first. */
  pixels->buf[0] =
      libav_need (av_buffer_create (pixels->data[0], 0, leave, NULL, AV_BUFFER_FLAG_READONLY));
  return encode (self, pixels, error);
}

gboolean
movie_finish (Movie *self, GError **error)
{
  const gint64 last_duration =
      av_rescale_q ((gint64) self->facts->last_duration, NANOSECONDS, self->encoder->time_base);

  return encode (self, NULL, error) && write_held (self, self->last_pts + last_duration, error) &&
      write_sound_until (self, G_MAXINT64, error) &&
      libav_check (av_write_trailer (self->format), self->failure, error) &&
      libav_check (avio_closep (&self->format->pb), self->failure, error);
}
