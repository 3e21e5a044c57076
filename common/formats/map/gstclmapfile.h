/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remapping tables: OpenCV's FileStorage, NumPy's files, FFmpeg's PGM pair, Middlebury's .flo. */
#pragma once

#include "gstclmapplane.h"

typedef struct {
  gint width, height; /* of the output picture */
  /* For each output pixel, by rows without padding, its source's absolute x and y. A pixel with no
   * source has NaN in both; there are no infinities. From g_malloc(), so it can be stolen. */
  gfloat *coordinates;
} GstClMapFile;

/* @path holds both coordinates when @y_path is NULL, and else x. Errors are GST_RESOURCE_ERROR. */
GstClMapFile *gst_cl_map_file_load (const gchar *path, const gchar *y_path, GError **error);

/* The names stand for the files in messages. @y_bytes and @y_name are NULL for a single file. */
GstClMapFile *gst_cl_map_file_parse (
    GBytes *bytes, const gchar *name, GBytes *y_bytes, const gchar *y_name, GError **error);

void gst_cl_map_file_free (GstClMapFile *map);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClMapFile, gst_cl_map_file_free)
