/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video file as a player shows it: every frame, upright, of one size and at its time. A file that
 * is cut short or damaged is an error, which does not name the file. */
#pragma once

#include "libav.h"

/* Above so many pixels, the frames that codecs keep for their threads fill most of the memory. */
#define LARGE_FRAME (2688 * 1536)

typedef struct Footage Footage;

typedef struct {
  const AVStream *stream; /* of the picture */
  const AVFrame *model; /* the size, format and colours of each frame */
  AVRational rate; /* the usual one */
  gint64 frames; /* about so many will come */
  GstClockTime last_duration;
} FootageFacts;

/* Takes @frame. */
typedef gboolean (*FrameFunc) (GstBuffer *frame, gpointer data, GError **error);

/* For the packets of all streams but the picture's. */
typedef gboolean (*PacketFunc) (
    const AVStream *stream, const AVPacket *packet, gpointer data, GError **error);

/* Reads the file through, but decodes little. @on_packet may be NULL, here and below. */
Footage *footage_open (const gchar *path, PacketFunc on_packet, gpointer data, GError **error);
void footage_free (Footage *footage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Footage, footage_free)

const FootageFacts *footage_get_facts (const Footage *footage);
GstCaps *footage_make_caps (const Footage *footage);

/* Reads it again, and decodes all. Call it once. The times of the frames always rise. */
gboolean footage_play (
    Footage *footage, FrameFunc on_frame, PacketFunc on_packet, gpointer data, GError **error);

/* After that: whether the decoder has had to conceal errors. */
gboolean footage_is_damaged (const Footage *footage);
