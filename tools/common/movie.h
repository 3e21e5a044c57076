/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a video file. It is given only pixels, sound, times and a description of the colours, so
 * nothing else of the input can reach it. */
#pragma once

#include "footage.h"

#include <gst/video/video.h>

#define MOVIE_PICTURE 0 /* the index of that track */

typedef struct Movie Movie;

typedef struct {
  const gchar *name; /* for messages */
  const gchar *muxer; /* as libavformat names it */
  gboolean has_edit_lists;
} MovieTarget;

/* Writes @target to @path. @facts must outlive it. */
Movie *movie_new (MovieTarget target, const gchar *path, const FootageFacts *facts, GError **error);
void movie_free (Movie *movie);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Movie, movie_free)

/* Adds a track for packets of @codec, and gives its index. Their times count samples. */
gint movie_add_track (Movie *movie, const AVCodecContext *codec);

/* After the last track has been added. */
gboolean movie_begin (Movie *movie, GError **error);

/* Takes @packet, which has its track's index. Any thread may call it. */
void movie_write_sound (Movie *movie, AVPacket *packet);

gboolean movie_write_frame (Movie *movie, const GstVideoFrame *frame, GError **error);

gboolean movie_finish (Movie *movie, GError **error);
