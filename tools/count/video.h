/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One of the videos of a command line, and how it is counted. */
#pragma once

#include "draft.h"
#include "result.h"
#include "survey.h"

typedef struct {
  gchar *path;
  gchar *name; /* in the tables; UTF-8 */
  gchar *recipe;
  gchar *store; /* the path of its result */
  gchar *copy; /* the path of its annotated copy, or NULL */
  gint64 bytes;

  Draft *draft; /* of the copy, while it is counted */
  gint frames_done, frames; /* atomic; the second is 0 until it is known */

  /* In the end it has one of these. The error does not name it. */
  Result *result;
  GError *error;
} Video;

void video_free (Video *video);

/* Sets its result, which is also stored, or its error. Several threads may each count one. */
void video_count (Video *video, const Survey *survey);

/* `whole`, `damaged` or `failed`. */
const gchar *video_get_status (const Video *video);

/* Its error or its warnings, in UTF-8. It may be empty. */
gchar *video_get_remarks (const Video *video);
