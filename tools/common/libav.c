/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FFmpeg's libraries, as GLib code uses them. */
#include "libav.h"

GST_DEBUG_CATEGORY_STATIC (libav_debug);
#define GST_CAT_DEFAULT libav_debug

#define HAS_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT (60, 31, 100))

static _Thread_local const AVFormatContext *watched;
static _Thread_local Complaints *noted;

gpointer
libav_need (gpointer allocated)
{
  if (!allocated)
    g_error ("Out of memory");
  return allocated;
}

gboolean
libav_check (gint status, const gchar *what, GError **error)
{
  return status >= 0 || REFUSE (error, "%s: %s", what, av_err2str (status));
}

static void
hear (void *context, gint level, const gchar *format, va_list arguments)
{
  if (level <= AV_LOG_ERROR && context && context == watched)
    *(watched->pb->eof_reached ? &noted->at_end : &noted->within) = TRUE;
  if (level <= AV_LOG_INFO)
    gst_debug_log_valist (libav_debug, level <= AV_LOG_WARNING ? GST_LEVEL_WARNING : GST_LEVEL_INFO,
        __FILE__, GST_FUNCTION, __LINE__, NULL, format, arguments);
}

void
libav_init (void)
{
  GST_DEBUG_CATEGORY_INIT (libav_debug, "libav", 0, "FFmpeg's libraries");
  av_log_set_callback (hear);
}

void
libav_note_complaints (const AVFormatContext *format, Complaints *complaints)
{
  watched = format;
  noted = complaints;
}

static const AVCodec *
find_decoder (const AVStream *stream)
{
  const enum AVCodecID id = stream->codecpar->codec_id;
  const AVCodec *codec = NULL;

  /* Only libvpx decodes the alpha that WebM keeps beside a frame. */
  if (av_dict_get (stream->metadata, "alpha_mode", NULL, 0) &&
      (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
    codec = avcodec_find_decoder_by_name (id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  return codec ? codec : avcodec_find_decoder (id);
}

AVCodecContext *
libav_open_decoder (const AVStream *stream, gint threads, GError **error)
{
  const AVCodecParameters *parameters = stream->codecpar;
  const AVCodec *codec = find_decoder (stream);
  g_autofree gchar *what = g_strdup_printf ("Its %s, %s, cannot be decoded",
      parameters->codec_type == AVMEDIA_TYPE_AUDIO ? "sound" : "video",
      parameters->codec_id ? avcodec_get_name (parameters->codec_id)
                           : av_fourcc2str (parameters->codec_tag));
  g_autoptr (AVCodecContext) decoder = libav_need (avcodec_alloc_context3 (codec));
  gint status =
      codec ? avcodec_parameters_to_context (decoder, parameters) : AVERROR_DECODER_NOT_FOUND;

  decoder->pkt_timebase = stream->time_base;
  decoder->thread_count = threads;
  /* Otherwise a crop at the left is made only in part. */
  decoder->flags |= AV_CODEC_FLAG_UNALIGNED;
  if (status >= 0)
    status = avcodec_open2 (decoder, codec, NULL);
  return libav_check (status, what, error) ? g_steal_pointer (&decoder) : NULL;
}

void
libav_copy_description (AVFrame *frame, const AVFrame *model)
{
  frame->color_range = model->color_range;
  frame->colorspace = model->colorspace;
  frame->color_primaries = model->color_primaries;
  frame->color_trc = model->color_trc;
  frame->chroma_location = model->chroma_location;
  frame->sample_aspect_ratio = model->sample_aspect_ratio;
#if HAS_FFMPEG_6_1
  frame->flags = model->flags & (AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
#else
  frame->interlaced_frame = model->interlaced_frame;
  frame->top_field_first = model->top_field_first;
#endif
}

#if HAS_FFMPEG_6_1

gconstpointer
libav_get_side_data (const AVStream *stream, enum AVPacketSideDataType type, gsize *size)
{
  const AVPacketSideData *side = av_packet_side_data_get (
      stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);

  *size = side ? side->size : 0;
  return side ? side->data : NULL;
}

void
libav_add_side_data (
    AVStream *stream, enum AVPacketSideDataType type, gconstpointer data, gsize size)
{
  const AVPacketSideData *side = libav_need (av_packet_side_data_new (
      &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0));

  memcpy (side->data, data, size);
}

gboolean
libav_is_interlaced (const AVFrame *frame)
{
  return (frame->flags & AV_FRAME_FLAG_INTERLACED) != 0;
}

void
libav_set_progressive (AVFrame *frame)
{
  frame->flags &= ~AV_FRAME_FLAG_INTERLACED;
}

#else

gconstpointer
libav_get_side_data (const AVStream *stream, enum AVPacketSideDataType type, gsize *size)
{
  return av_stream_get_side_data (stream, type, size);
}

void
libav_add_side_data (
    AVStream *stream, enum AVPacketSideDataType type, gconstpointer data, gsize size)
{
  memcpy (libav_need (av_stream_new_side_data (stream, type, size)), data, size);
}

gboolean
libav_is_interlaced (const AVFrame *frame)
{
  return frame->interlaced_frame;
}

void
libav_set_progressive (AVFrame *frame)
{
  frame->interlaced_frame = FALSE;
}

#endif
