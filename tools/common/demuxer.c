/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The packets of a media file. */
#include "demuxer.h"

#include <libavutil/avstring.h>

/* The streams may end so long before the time that the file states. */
#define SLACK (GST_SECOND / 2)

/* A step back of more than this is a joint between recordings. So is such a step forward, in a
 * format whose clock may jump. */
#define JOINT_BACK (GST_SECOND / 4)
#define JOINT_FORWARD (60 * GST_SECOND)

/* Times beyond this are damage, and sums of them could overflow. */
#define MAX_TIME (G_MAXINT64 / 4)

typedef struct {
  Extent extent;
  GstClockTimeDiff offset; /* added to its times */
  GstClockTimeDiff last, next; /* decoding times */
} Track;

struct Demuxer {
  AVIOContext *file;
  AVFormatContext *format;
  GArray *tracks;
  GstClockTimeDiff offset; /* of the stream that passed a joint last */
  GstClockTimeDiff end; /* of any stream */
  Complaints complaints;
};

void
demuxer_free (Demuxer *self)
{
  avformat_close_input (&self->format);
  avio_closep (&self->file);
  g_array_unref (self->tracks);
  g_free (self);
}

static gboolean
is_format (const Demuxer *self, const gchar *name)
{
  return av_match_name (name, self->format->iformat->name);
}

static gboolean
may_jump (const Demuxer *self)
{
  return (self->format->iformat->flags & AVFMT_TS_DISCONT) != 0;
}

static GstClockTimeDiff
to_time (gint64 ticks, AVRational base)
{
  return av_clip64 (av_rescale_q (ticks, base, NANOSECONDS), -MAX_TIME, MAX_TIME);
}

/* It decodes a few frames, for their size and timing. Their pixels do not matter, and an MP4 states
 * all that is needed. */
static gint
probe_streams (Demuxer *self)
{
  AVFormatContext *format = self->format;
  const guint count = format->nb_streams;
  g_autofree AVDictionary **options = g_new0 (AVDictionary *, count);

  for (guint i = 0; i < count; i++)
    av_dict_set (&options[i], "skip_loop_filter", "all", 0);
  if (is_format (self, "mov"))
    format->codec_whitelist = libav_need (av_strdup ("none"));
  libav_note_complaints (format, &self->complaints);

  const gint status = avformat_find_stream_info (format, options);

  libav_note_complaints (NULL, NULL);
  for (guint i = 0; i < count; i++)
    av_dict_free (&options[i]);
  return status;
}

Demuxer *
demuxer_open (const gchar *path, GError **error)
{
  g_autoptr (Demuxer) self = g_new0 (Demuxer, 1);
  g_autofree gchar *url = g_strconcat ("file:", path, NULL);

  libav_init ();
  self->tracks = g_array_new (FALSE, TRUE, sizeof (Track));
  if (!libav_check (avio_open (&self->file, url, AVIO_FLAG_READ), "It cannot be read", error))
    return NULL;
  self->format = libav_need (avformat_alloc_context ());
  self->format->pb = self->file;
  self->format->protocol_whitelist = libav_need (av_strdup ("none"));

  const gint status = avformat_open_input (&self->format, url, NULL, NULL);

  if (!libav_check (status < 0 ? status : probe_streams (self),
          "It is no playable video, or it is cut short or damaged", error))
    return NULL;

  /* Elsewhere, what comes before 0 only primes a decoder. */
  if (self->format->start_time != AV_NOPTS_VALUE &&
      (self->format->start_time > 0 || may_jump (self)))
    self->offset = -to_time (self->format->start_time, AV_TIME_BASE_Q);
  return g_steal_pointer (&self);
}

AVFormatContext *
demuxer_get_format (Demuxer *self)
{
  return self->format;
}

Extent
demuxer_get_extent (const Demuxer *self, guint stream)
{
  return stream < self->tracks->len ? g_array_index (self->tracks, Track, stream).extent
                                    : (Extent){ 0 };
}

/* The first stream at a joint goes on where the longest one ended. The others take its offset, and
 * so stay in step with it. */
static void
pass_joint (Demuxer *self, Track *track, GstClockTimeDiff time)
{
  const GstClockTimeDiff step = time + track->offset - track->last;

  if (step >= -JOINT_BACK && (step <= JOINT_FORWARD || !may_jump (self)))
    return;
  if (track->offset == self->offset || time + self->offset > self->end + JOINT_FORWARD)
    self->offset = self->end - time;
  track->offset = self->offset = MAX (self->offset, track->next - time);
}

static void
place (Demuxer *self, AVPacket *packet)
{
  const AVStream *stream = self->format->streams[packet->stream_index];
  const enum AVMediaType type = stream->codecpar->codec_type;
  const gboolean is_media = type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO;
  const gboolean is_shown = !(packet->flags & AV_PKT_FLAG_DISCARD);
  const AVRational base = stream->time_base;
  const GstClockTimeDiff duration = to_time (packet->duration, base);

  g_array_set_size (self->tracks, self->format->nb_streams);

  Track *track = &g_array_index (self->tracks, Track, packet->stream_index);

  if (track->extent.packets == 0)
    track->offset = self->offset;
  else if (is_media && is_shown && packet->dts != AV_NOPTS_VALUE)
    pass_joint (self, track, to_time (packet->dts, base));

  const gint64 offset = av_rescale_q (track->offset, NANOSECONDS, base);

  if (packet->dts != AV_NOPTS_VALUE)
    packet->dts = av_sat_add64 (packet->dts, offset);
  if (packet->pts != AV_NOPTS_VALUE)
    packet->pts = av_sat_add64 (packet->pts, offset);
  if (!is_shown)
    return;

  track->last = packet->dts != AV_NOPTS_VALUE ? to_time (packet->dts, base) : track->next;
  track->next = MIN (track->last + duration, MAX_TIME);

  const GstClockTimeDiff time =
      packet->pts != AV_NOPTS_VALUE ? to_time (packet->pts, base) : track->last;

  if (track->extent.packets++ == 0) {
    track->extent.start = time;
    track->extent.first_byte = packet->pos;
  }
  track->extent.last_byte = MAX (track->extent.last_byte, packet->pos);
  track->extent.end = MAX (track->extent.end, time + duration);
  if (is_media || !may_jump (self))
    self->end = MAX (self->end, track->extent.end);
}

/* Whether the index of @stream has packets that the file lacks. */
static gboolean
is_cut (const Demuxer *self, AVStream *stream)
{
  const AVIndexEntry *last =
      avformat_index_get_entry (stream, avformat_index_get_entries_count (stream) - 1);

  return last && last->pos + last->size > avio_size (self->file);
}

static gboolean
check_end (const Demuxer *self, GError **error)
{
  const AVFormatContext *format = self->format;
  const gboolean has_index = is_format (self, "mov");
  GstClockTimeDiff stated = 0;
  gboolean cut = FALSE;

  if (format->duration_estimation_method == AVFMT_DURATION_FROM_STREAM && format->duration > 0)
    stated = to_time (format->duration, AV_TIME_BASE_Q);
  for (guint i = 0; i < format->nb_streams; i++) {
    AVStream *stream = format->streams[i];

    cut |= has_index && is_cut (self, stream);
    /* Its demuxer shortens the duration to fit the file. */
    if (is_format (self, "avi") && stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
      stated = MAX (stated, to_time (stream->nb_frames, stream->time_base));
  }
  /* Matroska knows its size, and may not state how long its last frame lasts. Some formats state
   * their length, and some the time of their end. */
  if (!has_index && (self->complaints.at_end || !is_format (self, "matroska")))
    cut = self->end + MAX (-self->offset, 0) + SLACK < stated;
  return !cut ||
      REFUSE (error, "It is cut short or damaged: it ends after %.1f of its %.1f seconds",
          (gdouble) self->end / GST_SECOND, (gdouble) stated / GST_SECOND);
}

gboolean
demuxer_read (Demuxer *self, AVPacket *packet, GError **error)
{
  gint status;

  av_packet_unref (packet);
  libav_note_complaints (self->format, &self->complaints);
  do
    status = av_read_frame (self->format, packet);
  while (status == AVERROR (EAGAIN) && !avio_feof (self->file));
  libav_note_complaints (NULL, NULL);

  /* These demuxers skip what they cannot read, and say so only in their log. */
  if (self->complaints.within && (is_format (self, "matroska") || is_format (self, "flv")))
    return REFUSE (error, "It is damaged: a part of it cannot be read");
  if (status < 0) {
    if (libav_check (self->file->error, "It cannot be read", error) && check_end (self, error) &&
        !avio_feof (self->file) && status != AVERROR_EOF)
      libav_check (status, "It is damaged", error);
    return FALSE;
  }
  place (self, packet);
  return TRUE;
}
