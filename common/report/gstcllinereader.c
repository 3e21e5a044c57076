/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a text file line by line, and can return to any line that it has passed. */
#include "gstcllinereader.h"

#include "gstclinput.h"

#include <errno.h>

#define MAX_LINE_MIB 16
#define MAX_UNPACKED_MIB 512
#define NUMBERS_OF_A_BOX 4

/* The first bytes of gzip, and of UTF-16 in either order. */
#define PACKED_STARTS "\x1f\xff\xfe"

GstClLineReader *
gst_cl_line_reader_new (FILE *file)
{
  GstClLineReader *reader = g_new0 (GstClLineReader, 1);

  reader->text = g_string_new (NULL);
  reader->comments = g_string_new (NULL);
  reader->file = file;
  reader->seekable = fseeko (file, 0, SEEK_SET) == 0;
  return reader;
}

void
gst_cl_line_reader_free (GstClLineReader *reader)
{
  fclose (reader->file);
  g_clear_pointer (&reader->unpacked, g_bytes_unref);
  g_string_free (reader->text, TRUE);
  g_string_free (reader->comments, TRUE);
  g_free (reader);
}

static GstClLineReader *
open_unpacked (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, MAX_UNPACKED_MIB * GST_CL_MIB, error);
  GBytes *text = bytes ? gst_cl_input_to_utf8 (bytes, error) : NULL;

  if (bytes && !text)
    gst_cl_input_blame (path, error);
  if (!text)
    return NULL;

  GstClLineReader *reader = gst_cl_line_reader_new (
      fmemopen ((gpointer) g_bytes_get_data (text, NULL), g_bytes_get_size (text), "r"));

  reader->unpacked = text;
  return reader;
}

GstClLineReader *
gst_cl_line_reader_open (const gchar *path, GError **error)
{
  FILE *file = fopen (path, "re");

  if (!file) {
    g_set_error (error, GST_RESOURCE_ERROR,
        errno == ENOENT ? GST_RESOURCE_ERROR_NOT_FOUND : GST_RESOURCE_ERROR_OPEN_READ,
        "%s: cannot be read: %s", path, g_strerror (errno));
    return NULL;
  }

  g_autoptr (GstClLineReader) reader = gst_cl_line_reader_new (file);
  const gint first = reader->seekable ? ungetc (getc (file), file) : EOF;

  return first > 0 && strchr (PACKED_STARTS, first) ? open_unpacked (path, error)
                                                    : g_steal_pointer (&reader);
}

static gint
next_byte (GstClLineReader *reader)
{
  const gint byte = getc_unlocked (reader->file);

  reader->next.offset += byte != EOF;
  return byte;
}

/* Takes the line feed that follows a carriage return. */
static void
end_line (GstClLineReader *reader, gint byte)
{
  if (byte == '\r' && ungetc (getc_unlocked (reader->file), reader->file) == '\n')
    next_byte (reader);
  reader->next.number++;
}

/* Sets @first to the first character that is neither space nor a separator, or to 0. */
static gboolean
read_line (GstClLineReader *reader, gchar *first, GError **error)
{
  GString *text = g_string_truncate (reader->text, 0);
  gboolean quoted = FALSE, may_quote = TRUE;
  gint byte;

  *first = 0;
  reader->place = reader->next;
  while ((byte = next_byte (reader)) != EOF && (quoted || (byte != '\n' && byte != '\r'))) {
    if (byte == 0)
      return GST_CL_BAD_LINE (error, reader->next.number,
          "this is not text. Unpack a ZIP archive, such as CVAT's, and name its gt/gt.txt; save a "
          "spreadsheet as CSV");
    if (text->len == MAX_LINE_MIB * GST_CL_MIB)
      return GST_CL_BAD_LINE (error, reader->place.number,
          "longer than the limit of %d MiB, or a quote is left open", MAX_LINE_MIB);
    g_string_append_c (text, (gchar) byte);

    const gboolean separates = byte == ',' || byte == ';' || byte == '\t' || byte == ' ';

    if (!*first && !separates && byte != '"')
      *first = (gchar) byte;
    if (byte == '"' && (quoted || may_quote) && *first != '{' && (quoted || *first != '#'))
      quoted = !quoted;
    may_quote = separates || (byte == '"' && !quoted);
    reader->next.number += byte == '\n';

    /* Files that were joined have a mark in the middle too. */
    if (text->len == strlen (GST_CL_UTF8_MARK) && g_str_equal (text->str, GST_CL_UTF8_MARK)) {
      g_string_truncate (text, 0);
      *first = 0;
      may_quote = TRUE;
    }
  }
  reader->ended = byte != EOF;
  end_line (reader, byte);
  if (ferror (reader->file))
    return GST_CL_BAD_FILE (error, "cannot be read: %s", g_strerror (errno));
  return !quoted || GST_CL_BAD_LINE (error, reader->place.number, "a quote is left open");
}

/* A row may start with # too: with a label such as #plate, or a spreadsheet's #N/A. */
static gboolean
is_comment (const gchar *text)
{
  const gchar *start = strchr (text, '#');
  guint numbers = 0;

  for (const gchar *at = start; (at = strpbrk (at, ",;\t")); at++)
    numbers += g_ascii_isdigit (at[1]) != 0;
  return !g_ascii_isalpha (start[1]) || numbers < NUMBERS_OF_A_BOX;
}

gboolean
gst_cl_line_reader_read (GstClLineReader *reader, GstClLinePlace place, GError **error)
{
  gchar first;

  if (place.offset == reader->place.offset && reader->text->len > 0)
    return TRUE;
  if (place.offset != reader->next.offset && fseeko (reader->file, place.offset, SEEK_SET) != 0)
    return GST_CL_BAD_FILE (error, "a pipe cannot be read again; to seek back, use a file");
  reader->next = place;
  g_string_truncate (reader->comments, 0);
  while (read_line (reader, &first, error)) {
    if (first && (first != '#' || !is_comment (reader->text->str)))
      return TRUE;
    if (first && reader->comments->len == 0)
      reader->comments_number = reader->place.number;
    if (first && reader->comments->len < GST_CL_MIB)
      g_string_append_printf (reader->comments, "%s\n", strchr (reader->text->str, '#') + 1);
    if (!reader->ended)
      break;
  }
  g_string_truncate (reader->text, 0);
  return FALSE;
}
