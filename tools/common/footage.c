/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video file as a player shows it. */
#include "footage.h"

#include "canvas.h"
#include "demuxer.h"
#include "progress.h"

#include <gst/video/video.h>

/* Frames a second. For a variable rate, a file may state that of its clock instead. */
#define MAX_RATE 500
#define USUAL_RATE 30

/* For large frames. */
#define PROCESSORS_PER_THREAD 2
#define MAX_THREADS 8

struct Footage {
  gchar *path;
  Demuxer *survey; /* of the first reading */
  Canvas *canvas;
  FootageFacts facts;
  GstVideoInfo info;

  /* Of the packets of the picture. The frames before the first key frame cannot be decoded. */
  gint64 first_key, last_pts, latest_pts;
  gboolean had_key, last_was_key;

  /* Of the second reading. */
  gint64 frames, failures, flawed;
  GstClockTime last_time;
  gboolean has_fields;
};

void
footage_free (Footage *self)
{
  g_clear_pointer (&self->canvas, canvas_free);
  g_clear_pointer (&self->survey, demuxer_free);
  g_free (self->path);
  g_free (self);
}

const FootageFacts *
footage_get_facts (const Footage *self)
{
  return &self->facts;
}

GstCaps *
footage_make_caps (const Footage *self)
{
  return gst_video_info_to_caps (&self->info);
}

static gboolean
is_video (const AVStream *stream)
{
  return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
      !(stream->disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS));
}

static gboolean
check_kind (const AVFormatContext *format, GError **error)
{
  const gchar *name = format->iformat->name;

  /* Only its ending tells a row of JPEGs from a photo with its previews. */
  if ((g_str_has_prefix (name, "image2") || g_str_has_suffix (name, "_pipe")) &&
      !av_match_ext (format->url, "mjpeg,mjpg"))
    return REFUSE (error, "It is a photo, which cannot become a video");
  /* That demuxer would draw any text. */
  return !g_str_equal (name, "tty") || REFUSE (error, "It is text, and has no video");
}

/* The first stream of video, once that is known. */
static const AVStream *
find_picture (const AVFormatContext *format)
{
  for (guint i = 0; i < format->nb_streams; i++) {
    if (is_video (format->streams[i]) && format->streams[i]->codecpar->width > 0)
      return format->streams[i];
  }
  for (guint i = 0; i < format->nb_streams; i++) {
    if (is_video (format->streams[i]))
      return format->streams[i];
  }
  return NULL;
}

static void
count_packet (Footage *self, const AVPacket *packet)
{
  const gboolean has_time = packet->pts != AV_NOPTS_VALUE;

  if (!self->had_key && (packet->flags & AV_PKT_FLAG_KEY)) {
    self->had_key = TRUE;
    self->first_key = packet->pts;
  }
  if (!self->had_key || (packet->flags & AV_PKT_FLAG_DISCARD))
    return;
  /* Some recorders give a codec's headers a packet of their own, at the time of the next frame. */
  self->facts.frames +=
      !has_time || (packet->pts >= self->first_key && packet->pts != self->last_pts);
  self->last_pts = packet->pts;
  if (packet->pts >= self->latest_pts) {
    self->latest_pts = packet->pts;
    self->facts.last_duration =
        av_rescale_q (MAX (packet->duration, 0), self->facts.stream->time_base, NANOSECONDS);
  }
}

/* Sizes change at key frames, so after the first frame only those are decoded; and where every
 * frame is one, none. NULL is the end. */
static gboolean
sample_packet (Footage *self, AVCodecContext *decoder, AVPacket *packet, GError **error)
{
  g_autoptr (AVFrame) frame = libav_need (av_frame_alloc ());
  const gboolean is_key = packet && (packet->flags & AV_PKT_FLAG_KEY);
  const gboolean is_alone = canvas_get_model (self->canvas) != NULL;
  const gboolean is_wanted = !is_alone || (is_key && !self->last_was_key);

  self->last_was_key = is_key;
  if (!is_wanted)
    return TRUE;
  if (packet)
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
  if (is_alone)
    avcodec_flush_buffers (decoder);

  const gint status = avcodec_send_packet (decoder, packet);

  if (is_alone)
    avcodec_send_packet (decoder, NULL);
  while (avcodec_receive_frame (decoder, frame) >= 0)
    canvas_fit (self->canvas, frame);
  return status != AVERROR (ENOMEM) || libav_check (status, "It cannot be decoded", error);
}

/* A second camera or a preview may be left out, but not a part that goes on in another stream. */
static gboolean
check_other_videos (Footage *self, GError **error)
{
  const AVFormatContext *format = demuxer_get_format (self->survey);
  const Extent picture = demuxer_get_extent (self->survey, self->facts.stream->index);

  for (guint i = 0; i < format->nb_streams; i++) {
    const Extent other = demuxer_get_extent (self->survey, i);

    if (format->streams[i] == self->facts.stream || !is_video (format->streams[i]) ||
        other.packets == 0)
      continue;
    if (other.first_byte > picture.last_byte && (format->iformat->flags & AVFMT_TS_DISCONT))
      return REFUSE (
          error, "It is joined from recordings whose streams differ. Give the parts one by one");
    progress_warn ("%s: Only its first stream of video is read", self->path);
  }
  return TRUE;
}

static void
describe (Footage *self)
{
  FootageFacts *facts = &self->facts;
  const AVFrame *model = facts->model;
  GstVideoInfo *info = &self->info;
  GstVideoColorimetry *colors = &info->colorimetry;
  const GstVideoColorMatrix matrix = gst_video_color_matrix_from_iso (model->colorspace);
  const AVRational rates[] = { av_guess_frame_rate (demuxer_get_format (self->survey),
                                   (AVStream *) facts->stream, NULL),
    facts->stream->avg_frame_rate };

  facts->rate = (AVRational){ USUAL_RATE, 1 };
  for (gsize i = G_N_ELEMENTS (rates); i-- > 0;) {
    if (rates[i].num > 0 && av_q2d (rates[i]) <= MAX_RATE)
      facts->rate = rates[i];
  }
  if (facts->last_duration < GST_SECOND / MAX_RATE)
    facts->last_duration = av_rescale_q (1, av_inv_q (facts->rate), NANOSECONDS);

  gst_video_info_set_format (info,
      model->format == AV_PIX_FMT_YUV444P || model->format == AV_PIX_FMT_YUVJ444P
          ? GST_VIDEO_FORMAT_Y444
          : GST_VIDEO_FORMAT_I420,
      model->width, model->height);
  info->fps_n = facts->rate.num;
  info->fps_d = facts->rate.den;
  info->par_n = model->sample_aspect_ratio.num;
  info->par_d = model->sample_aspect_ratio.den;
  colors->range = model->color_range == AVCOL_RANGE_JPEG ? GST_VIDEO_COLOR_RANGE_0_255
                                                         : GST_VIDEO_COLOR_RANGE_16_235;
  if (matrix != GST_VIDEO_COLOR_MATRIX_UNKNOWN)
    colors->matrix = matrix;
}

Footage *
footage_open (const gchar *path, PacketFunc on_packet, gpointer data, GError **error)
{
  g_autoptr (Footage) self = g_new0 (Footage, 1);
  g_autoptr (AVPacket) packet = libav_need (av_packet_alloc ());
  g_autoptr (AVCodecContext) decoder = NULL;

  self->path = g_strdup (path);
  self->last_pts = self->latest_pts = AV_NOPTS_VALUE;
  self->survey = demuxer_open (path, error);
  if (!self->survey || !check_kind (demuxer_get_format (self->survey), error))
    return NULL;

  const AVFormatContext *format = demuxer_get_format (self->survey);
  const AVStream *picture = self->facts.stream = find_picture (format);

  if (!picture) {
    (void) REFUSE (error, "It has no video");
    return NULL;
  }
  if (!(decoder = libav_open_decoder (picture, 1, error)))
    return NULL;
  decoder->skip_loop_filter = AVDISCARD_ALL;
  self->canvas = canvas_new (path, format, picture);
  while (!*error && demuxer_read (self->survey, packet, error)) {
    if (packet->stream_index == picture->index) {
      count_packet (self, packet);
      sample_packet (self, decoder, packet, error);
    } else if (on_packet) {
      on_packet (format->streams[packet->stream_index], packet, data, error);
    }
  }
  if (*error || !sample_packet (self, decoder, NULL, error) || !check_other_videos (self, error))
    return NULL;
  if (!(self->facts.model = canvas_get_model (self->canvas))) {
    (void) REFUSE (error, "It is damaged: no frame of its video can be decoded");
    return NULL;
  }
  describe (self);
  return g_steal_pointer (&self);
}

/* A buffer over the planes of @frame. */
static GstBuffer *
wrap (const AVFrame *frame, const GstVideoInfo *info)
{
  GstBuffer *buffer = gst_buffer_new ();
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gint strides[GST_VIDEO_MAX_PLANES] = { 0 };

  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES (info); i++) {
    const gsize size = (gsize) frame->linesize[i] * GST_VIDEO_INFO_COMP_HEIGHT (info, i);

    offsets[i] = gst_buffer_get_size (buffer);
    strides[i] = frame->linesize[i];
    gst_buffer_append_memory (buffer,
        gst_memory_new_wrapped (GST_MEMORY_FLAG_READONLY, frame->data[i], size, 0, size,
            libav_need (av_frame_clone (frame)), (GDestroyNotify) AVFrame_cleanup));
  }
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (info),
      info->width, info->height, GST_VIDEO_INFO_N_PLANES (info), offsets, strides);
  return buffer;
}

static gboolean
show_frame (Footage *self, AVFrame *frame, FrameFunc on_frame, gpointer data, GError **error)
{
  const GstClockTimeDiff duration = av_rescale_q (1, av_inv_q (self->facts.rate), NANOSECONDS);
  const GstClockTimeDiff last = (GstClockTimeDiff) self->last_time;
  GstClockTimeDiff time = self->frames > 0 ? last + duration : 0;

  if (frame->best_effort_timestamp != AV_NOPTS_VALUE)
    time = av_rescale_q (frame->best_effort_timestamp, self->facts.stream->time_base, NANOSECONDS);
  self->last_time = MAX (time, self->frames > 0 ? last + GST_MSECOND / 10 : 0);
  self->frames++;
  self->flawed += frame->decode_error_flags != 0;
  self->has_fields |= libav_is_interlaced (frame);
  if (!canvas_draw (self->canvas, frame, error))
    return FALSE;

  GstBuffer *buffer = wrap (frame, &self->info);

  av_frame_unref (frame);
  GST_BUFFER_PTS (buffer) = self->last_time;
  GST_BUFFER_DURATION (buffer) = duration;
  return on_frame (buffer, data, error);
}

/* NULL is the end. */
static gboolean
decode (Footage *self, AVCodecContext *decoder, const AVPacket *packet, FrameFunc on_frame,
    gpointer data, GError **error)
{
  g_autoptr (AVFrame) frame = libav_need (av_frame_alloc ());
  gint status = avcodec_send_packet (decoder, packet);

  for (; status != AVERROR (EAGAIN) && status != AVERROR_EOF;
       status = avcodec_receive_frame (decoder, frame)) {
    if (status == AVERROR (ENOMEM))
      return libav_check (status, "It cannot be decoded", error);
    self->failures += status < 0 && self->frames > 0;
    if (frame->buf[0] && !show_frame (self, frame, on_frame, data, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_frames (const Footage *self, GError **error)
{
  const enum AVCodecID codec = self->facts.stream->codecpar->codec_id;
  const gint64 packets = demuxer_get_extent (self->survey, self->facts.stream->index).packets;
  /* Others may have a packet for each field, or for a frame that is not shown. Without times,
   * the frames that need a key frame from before the start cannot be told from the rest. */
  const gboolean can_count = (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC) &&
      !self->has_fields && self->first_key != AV_NOPTS_VALUE;
  const gint64 lost = can_count ? self->facts.frames - self->frames : self->failures;

  if (lost > 0 || self->frames == 0)
    return REFUSE (error,
        "It is damaged: only %" G_GINT64_FORMAT " of its %" G_GINT64_FORMAT
        " frames can be decoded",
        self->frames, self->frames + lost);
  if (self->flawed > 0)
    progress_warn (
        "%s: Its picture is damaged in %" G_GINT64_FORMAT " places", self->path, self->flawed);
  if (can_count && self->frames + 1 < packets)
    progress_warn ("%s: It starts with %" G_GINT64_FORMAT
                   " frames that no player can show, since their key frame is missing",
        self->path, packets - self->frames);
  return TRUE;
}

gboolean
footage_play (
    Footage *self, FrameFunc on_frame, PacketFunc on_packet, gpointer data, GError **error)
{
  const gboolean is_large = (gint64) self->info.width * self->info.height > LARGE_FRAME;
  const gint threads = CLAMP (g_get_num_processors () / PROCESSORS_PER_THREAD, 1, MAX_THREADS);
  g_autoptr (Demuxer) demuxer = demuxer_open (self->path, error);
  g_autoptr (AVCodecContext) decoder =
      demuxer ? libav_open_decoder (self->facts.stream, is_large ? threads : 0, error) : NULL;
  g_autoptr (AVPacket) packet = libav_need (av_packet_alloc ());

  while (!*error && demuxer_read (demuxer, packet, error)) {
    /* An empty packet would end the stream. */
    if (packet->stream_index == self->facts.stream->index && packet->size > 0)
      decode (self, decoder, packet, on_frame, data, error);
    else if (packet->stream_index != self->facts.stream->index && on_packet)
      on_packet (demuxer_get_format (demuxer)->streams[packet->stream_index], packet, data, error);
  }
  return !*error && decode (self, decoder, NULL, on_frame, data, error) &&
      check_frames (self, error);
}

gboolean
footage_is_damaged (const Footage *self)
{
  return self->flawed > 0;
}
