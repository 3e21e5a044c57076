/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FFmpeg's libraries, as GLib code uses them, and what differs between their versions. */
#pragma once

#include "refuse.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#define NANOSECONDS ((AVRational){ 1, GST_SECOND })

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_AV_AUTOPTR(Type, free) \
  static inline void Type##_cleanup (Type *object) \
  { \
    free (&object); \
  } \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC (Type, Type##_cleanup)
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_AV_AUTOPTR (AVCodecContext, avcodec_free_context)
DEFINE_AV_AUTOPTR (AVFrame, av_frame_free)
DEFINE_AV_AUTOPTR (AVPacket, av_packet_free)

/* Ends the program if @allocated is NULL, as g_malloc() would. */
gpointer libav_need (gpointer allocated);

/* Whether @status is a success. If not, @error says: "@what: its cause". */
gboolean libav_check (gint status, const gchar *what, GError **error);

/* Sends the libraries' log to GStreamer's category `libav`. */
void libav_init (void);

/* Where a demuxer has logged errors. */
typedef struct {
  gboolean within, at_end;
} Complaints;

/* For this thread: notes those of @format in @complaints, until it is called with NULL. */
void libav_note_complaints (const AVFormatContext *format, Complaints *complaints);

/* An open decoder of @stream. With 0 @threads it has one for each processor. */
AVCodecContext *libav_open_decoder (const AVStream *stream, gint threads, GError **error);

/* NULL if @stream has none. */
gconstpointer libav_get_side_data (
    const AVStream *stream, enum AVPacketSideDataType type, gsize *size);
void libav_add_side_data (
    AVStream *stream, enum AVPacketSideDataType type, gconstpointer data, gsize size);

gboolean libav_is_interlaced (const AVFrame *frame);
void libav_set_progressive (AVFrame *frame);

/* Gives @frame the colour description, the pixel shape and the field order of @model. */
void libav_copy_description (AVFrame *frame, const AVFrame *model);
