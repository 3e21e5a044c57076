/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A part of a frame as a JPEG file. */
#include "thumbnail.h"

#include "libav.h"

#include <libswscale/swscale.h>
#include <math.h>

#define QUANTIZER 5 /* from 2, the finest, to 31 */
#define FAILURE "A picture for the report cannot be made"

/* JPEG has BT.601's matrix, and the full range. */
static gboolean
scale (const GstVideoFrame *frame, GstVideoRectangle view, AVFrame *picture)
{
  const GstVideoColorimetry *colors = &frame->info.colorimetry;
  const gboolean is_halved = GST_VIDEO_FRAME_FORMAT (frame) == GST_VIDEO_FORMAT_I420;
  const gboolean is_full = colors->range == GST_VIDEO_COLOR_RANGE_0_255;
  /* Where nothing is scaled, only these formats make it convert the range. */
  const enum AVPixelFormat formats[2][2] = { { AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUVJ444P },
    { AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P } };
  struct SwsContext *scaler = sws_getContext (view.w, view.h, formats[is_halved][is_full],
      picture->width, picture->height, AV_PIX_FMT_YUVJ420P, SWS_BICUBIC, NULL, NULL, NULL);
  const guint8 *planes[GST_VIDEO_MAX_PLANES] = { NULL };

  if (!scaler)
    return FALSE;
  for (guint i = 0; i < GST_VIDEO_FRAME_N_PLANES (frame); i++) {
    const gint shift = i > 0 && is_halved;

    planes[i] = (const guint8 *) frame->data[i] +
        (gsize) (view.y >> shift) * frame->info.stride[i] + (view.x >> shift);
  }
  sws_setColorspaceDetails (scaler,
      sws_getCoefficients ((gint) gst_video_color_matrix_to_iso (colors->matrix)), is_full,
      sws_getCoefficients (SWS_CS_ITU601), TRUE, 0, 1 << 16, 1 << 16);

  const gint rows =
      sws_scale (scaler, planes, frame->info.stride, 0, view.h, picture->data, picture->linesize);

  sws_freeContext (scaler);
  return rows > 0;
}

static GBytes *
encode (AVFrame *picture, GError **error)
{
  const AVCodec *codec = avcodec_find_encoder (AV_CODEC_ID_MJPEG);
  g_autoptr (AVCodecContext) encoder = libav_need (avcodec_alloc_context3 (codec));
  g_autoptr (AVPacket) packet = libav_need (av_packet_alloc ());

  encoder->width = picture->width;
  encoder->height = picture->height;
  encoder->pix_fmt = picture->format;
  encoder->color_range = picture->color_range = AVCOL_RANGE_JPEG;
  encoder->time_base = (AVRational){ 1, 1 };
  encoder->flags |= AV_CODEC_FLAG_QSCALE | AV_CODEC_FLAG_BITEXACT;
  encoder->global_quality = picture->quality = QUANTIZER * FF_QP2LAMBDA;
  if (!libav_check (avcodec_open2 (encoder, codec, NULL), FAILURE, error) ||
      !libav_check (avcodec_send_frame (encoder, picture), FAILURE, error) ||
      !libav_check (avcodec_receive_packet (encoder, packet), FAILURE, error))
    return NULL;
  return g_bytes_new (packet->data, packet->size);
}

GBytes *
thumbnail_encode (GstBuffer *buffer, const GstVideoInfo *info, GstVideoRectangle view, gint longest,
    GError **error)
{
  const gdouble width = (gdouble) view.w * info->par_n / info->par_d;
  const gdouble factor = MIN (longest / MAX (width, view.h), 1);
  g_autoptr (AVFrame) picture = libav_need (av_frame_alloc ());
  gboolean is_scaled = FALSE;
  GstVideoFrame frame;

  picture->format = AV_PIX_FMT_YUVJ420P;
  picture->width = 2 * (gint) MAX (lround (factor * width / 2), 1);
  picture->height = 2 * (gint) MAX (lround (factor * view.h / 2), 1);
  if (av_frame_get_buffer (picture, 0) >= 0 &&
      gst_video_frame_map (&frame, info, buffer, GST_MAP_READ)) {
    is_scaled = scale (&frame, view, picture);
    gst_video_frame_unmap (&frame);
  }
  return is_scaled || REFUSE (error, FAILURE) ? encode (picture, error) : NULL;
}
