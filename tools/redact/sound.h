/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A track of sound, on its way from the input to a movie. Only the sound itself goes: plain AAC as
 * it was coded, and anything else as decoded samples, which are encoded again. */
#pragma once

#include "job.h"
#include "movie.h"

typedef struct Sound Sound;

/* An error if @stream cannot be decoded. */
Sound *sound_new (const AVStream *stream, GError **error);
void sound_free (Sound *sound);

/* First, with each packet. */
void sound_survey (Sound *sound, const AVPacket *packet);

/* What the survey found: how long the samples last, and how many packets gave none. */
gdouble sound_get_seconds (const Sound *sound);
guint sound_get_failures (const Sound *sound);

/* Then adds its track to @movie, which is in @format. */
gboolean sound_begin (Sound *sound, Movie *movie, const Format *format, GError **error);
gint sound_get_track (const Sound *sound);

/* Then with each packet again, and with NULL at the end. */
gboolean sound_write (Sound *sound, const AVPacket *packet, GError **error);
