/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that a command line names, with those in its folders. */
#pragma once

#include <glib.h>

typedef struct {
  gchar *path;
  gchar *name; /* below the folder that was named; or without any folder */
  gboolean was_named; /* and not found in a folder */
} Input;

/* An array of Input. A folder gives all files below it, sorted by name, except hidden ones, those
 * behind links to folders, and those in the folder @skipped. */
GArray *inputs_list (GStrv paths, const gchar *skipped, GError **error);

/* Whether the ending of @path, in any letter case, is one of @endings, such as "jpg jpeg". */
gboolean inputs_has_ending (const gchar *path, const gchar *endings);

/* The endings that cameras and recorders give to video. */
#define VIDEO_ENDINGS \
  "mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg vob mod tod 3gp 3g2 flv wmv asf ogv dv mxf dav " \
  "h264 264 h265 265 hevc mjpeg mjpg gif apng"

/* A key that two paths share if they lead to one file, also to one that does not exist yet. */
gchar *inputs_identify (const gchar *path);
