/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a text file line by line, and can return to any line that it has passed. */
#pragma once

#include <gst/gst.h>
#include <stdio.h>

#define GST_CL_UTF8_MARK "\xef\xbb\xbf"

typedef struct {
  goffset offset;
  guint64 number; /* from 1 */
} GstClLinePlace;

typedef struct {
  GString *text; /* without its end */
  GstClLinePlace place, next;
  gboolean ended; /* it had an end, which the last line may lack */
  gboolean seekable;
  GString *comments; /* those that were passed on the way to it: each without its #, on a line */
  guint64 comments_number; /* the line of the first */

  /*< private >*/
  FILE *file;
  GBytes *unpacked;
} GstClLineReader;

/* A file or a pipe. One in gzip or UTF-16 is held in memory. Only this function's errors
 * name the file. */
GstClLineReader *gst_cl_line_reader_open (const gchar *path, GError **error);

/* Takes @file. */
GstClLineReader *gst_cl_line_reader_new (FILE *file);
void gst_cl_line_reader_free (GstClLineReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClLineReader, gst_cl_line_reader_free)

/* Reads the first line from @place on that is neither blank nor a comment. A line goes on through
 * the line breaks in a quoted cell. FALSE at the end of the file too, without an error. */
gboolean gst_cl_line_reader_read (GstClLineReader *reader, GstClLinePlace place, GError **error);

#define GST_CL_FIRST_LINE ((GstClLinePlace){ 0, 1 })

/* Sets @error to a fault of the file in line @number, and is FALSE. */
#define GST_CL_BAD_LINE(error, number, format, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, \
       "line %" G_GUINT64_FORMAT ": " format, number, ##__VA_ARGS__), \
      FALSE)
