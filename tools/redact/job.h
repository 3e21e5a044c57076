/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the command line asks for. */
#pragma once

#include "refuse.h"

/* The most that cldetect takes. */
#define MAX_SEARCH_SIZE 4096

/* A kind of file that can be written. */
typedef struct {
  const gchar *endings;
  gboolean is_photo, has_alpha;

  /* Of a video, as libavformat and libavcodec name them. */
  const gchar *muxer;
  const gchar *sound, *deep_sound; /* encoders; the second for over 16 bits, if that is another */
  gboolean has_edit_lists;
} Format;

typedef struct {
  const gchar *input, *output;
  const Format *format; /* of the output */
  gchar *mode, *report, *from;
  GStrv models; /* NULL for the stock one */
  GStrv labels; /* NULL for all */
  GArray *kept; /* gint64: the tracks to leave clear */
  gdouble threshold, margin;
  gint size;
  gint first_frame, run; /* of @from, as clreplay takes them */
  gboolean all_searched, show_tracks, quiet, force;
} Job;

/* By the ending of @path; NULL if no such file can be written. */
const Format *job_find_format (const gchar *path);

/* All that the output depends on, for its receipt. An option that changes the output belongs in it.
 */
gchar *job_get_recipe (const Job *job);
