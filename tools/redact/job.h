/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the command line asks for. */
#pragma once

#include "refuse.h"

/* The most that cldetect takes. */
#define MAX_SEARCH_SIZE 4096

/* A kind of file that can be written. */
typedef struct {
  const gchar *ending;
  const gchar *writer; /* the muxer, or a photo's encoder, as in a launch line */
  gboolean is_photo;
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
  gboolean show_tracks, quiet;
} Job;
