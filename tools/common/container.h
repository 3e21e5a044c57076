/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a container says about showing its picture, and only newer versions of FFmpeg read. */
#pragma once

#include <glib.h>

/* The pixels that a player hides on each side, before it rotates the picture. */
typedef struct {
  guint left, top, right, bottom;
} Margins;

typedef struct {
  gboolean has_matrix;
  gint32 matrix[9]; /* a display matrix */
  Margins crop;
} Presentation;

/* The pose and the crop of the first video track. */
Presentation container_read_matroska (const gchar *path);

/* The clean aperture of the track with that ID. */
Presentation container_read_mp4 (const gchar *path, guint32 track);
