/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every reader starts and ends with: a file's bytes, its name, and errors about it. */
#pragma once

#include <gst/gst.h>

#define GST_CL_MIB ((gsize) 1 << 20)
#define GST_CL_NO_ROOM "too large for the memory that is free"
#define GST_CL_TRUNCATED "the file is truncated; copy or download it again"

/* Both set @error and are FALSE. The first blames the file, the second the element's properties. */
#define GST_CL_BAD_FILE(error, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, __VA_ARGS__), FALSE)
#define GST_CL_BAD_SETTINGS(error, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, __VA_ARGS__), FALSE)

/* Reads a regular file and undoes gzip. It may have @limit bytes, packed or not. */
GBytes *gst_cl_input_read (const gchar *path, gsize limit, GError **error);

/* The same for a list of names: at most 1 MiB of UTF-8, without its byte order mark. */
gchar *gst_cl_input_read_lines (const gchar *path, GError **error);

/* Converts text that has the mark of UTF-16; any other is returned as it is. */
GBytes *gst_cl_input_to_utf8 (GBytes *bytes, GError **error);

/* Names what a failed download leaves, such as a web page. */
gboolean gst_cl_input_check_download (const gchar *text, const gchar *end, GError **error);

/* Puts the file's name before the message. */
void gst_cl_input_blame (const gchar *name, GError **error);

/* "cars" for "models/cars.xml" and "cars.xml.gz"; UTF-8. */
gchar *gst_cl_input_get_stem (const gchar *name);

/* Returns where the line ends. */
const gchar *gst_cl_text_skip_line (const gchar *text, const gchar *end);

/* Passes over white space and "#" comments, and adds their lines to @line. */
const gchar *gst_cl_text_skip_comments (const gchar *text, const gchar *end, guint *line);

/* Ignores ASCII case. The text need not end in NUL. */
static inline gboolean
gst_cl_text_starts_with (const gchar *text, const gchar *end, const gchar *prefix)
{
  for (; *prefix; prefix++, text++) {
    if (text == end ||
        (*text != *prefix && (!g_ascii_isalpha (*prefix) || (*text ^ *prefix) != 'a' - 'A')))
      return FALSE;
  }
  return TRUE;
}
