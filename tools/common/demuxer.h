/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The packets of a media file, with times that start at 0 and go on where recordings were joined.
 * It reads that file only, and never what a playlist in it names. */
#pragma once

#include "libav.h"

typedef struct Demuxer Demuxer;

/* What has been read of a stream, without the packets that an edit list hides. */
typedef struct {
  gint64 packets;
  GstClockTimeDiff start, end;
  gint64 first_byte, last_byte; /* where its first and last packets start */
} Extent;

Demuxer *demuxer_open (const gchar *path, GError **error);
void demuxer_free (Demuxer *demuxer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Demuxer, demuxer_free)

/* Reading may add streams to it. */
AVFormatContext *demuxer_get_format (Demuxer *demuxer);

/* Replaces the contents of @packet. FALSE at the end; with @error set if the file is not whole. */
gboolean demuxer_read (Demuxer *demuxer, AVPacket *packet, GError **error);

Extent demuxer_get_extent (const Demuxer *demuxer, guint stream);
