/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The orientation that a Matroska file states, which FFmpeg reads only from version 6.1 on. */
#pragma once

#include <glib.h>

/* Sets @matrix to the display matrix of the first video track at @path. FALSE if it has none. */
gboolean matroska_read_orientation (const gchar *path, gint32 matrix[9]);
