/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads whole files, within a limit and without ever waiting on a pipe or a device. */
#include "gstclinput.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gstdio.h>

#define SNIFF_SIZE 1024
#define GZIP_MAGIC "\x1f\x8b"
#define FAIL(error, ...) (g_set_error (error, GST_RESOURCE_ERROR, __VA_ARGS__), FALSE)

static gboolean
check_size (guint64 size, gsize limit, GError **error)
{
  return size <= limit ||
      GST_CL_BAD_FILE (error,
          "larger than the limit of %" G_GSIZE_FORMAT " MiB; is it the right file?",
          limit / GST_CL_MIB);
}

static gboolean
read_file (const gchar *path, gsize limit, gchar **data, gsize *size, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GStatBuf status;
  const gboolean found = g_stat (path, &status) == 0;

  if (!found && errno == ENOENT)
    return FAIL (error, GST_RESOURCE_ERROR_NOT_FOUND, "no such file; check the path");
  if (found && !S_ISREG (status.st_mode))
    return FAIL (error, GST_RESOURCE_ERROR_OPEN_READ, "this is %s; name a regular file",
        S_ISDIR (status.st_mode) ? "a directory" : "a pipe, socket or device");
  if (found && !check_size (status.st_size, limit, error))
    return FALSE;
  return g_file_get_contents (path, data, size, &cause) ||
      FAIL (error, GST_RESOURCE_ERROR_OPEN_READ, "cannot be read: %s", cause->message);
}

/* Replaces @data by its unpacked form. */
static gboolean
gunzip (gchar **data, gsize *size, gsize limit, GError **error)
{
  g_autoptr (GZlibDecompressor) gzip = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP);
  g_autofree gchar *packed = g_steal_pointer (data);
  const gsize packed_size = *size;
  GConverterResult result = G_CONVERTER_CONVERTED;

  *size = 0;
  for (gsize at = 0; result == G_CONVERTER_CONVERTED && *size <= limit;) {
    const gsize room = MIN (2 * *size + packed_size, limit + 1);
    gchar *larger = g_try_realloc (*data, room);
    gsize taken = 0, written = 0;

    if (!larger)
      return GST_CL_BAD_FILE (error, GST_CL_NO_ROOM);
    *data = larger;
    result = g_converter_convert (G_CONVERTER (gzip), packed + at, packed_size - at, *data + *size,
        room - *size, G_CONVERTER_INPUT_AT_END, &taken, &written, NULL);
    at += taken;
    *size += written;
  }
  return result == G_CONVERTER_ERROR
      ? GST_CL_BAD_FILE (error, "damaged gzip data, or " GST_CL_TRUNCATED)
      : check_size (*size, limit, error);
}

GBytes *
gst_cl_input_read (const gchar *path, gsize limit, GError **error)
{
  g_autofree gchar *data = NULL;
  gsize size;

  if (read_file (path, limit, &data, &size, error) &&
      (!g_str_has_prefix (data, GZIP_MAGIC) || gunzip (&data, &size, limit, error)))
    return g_bytes_new_take (g_steal_pointer (&data), size);
  gst_cl_input_blame (path, error);
  return NULL;
}

gchar *
gst_cl_input_read_lines (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, GST_CL_MIB, error);

  if (!bytes)
    return NULL;

  gsize size;
  const gchar *data = g_bytes_get_data (bytes, &size);
  g_autofree gchar *text = g_strndup (size ? data : "", size);

  if (g_utf8_validate_len (text, size, NULL))
    return g_strdup (text + 3 * g_str_has_prefix (text, "\xef\xbb\xbf"));
  (void) GST_CL_BAD_FILE (
      error, "this is not UTF-8 text; save it as that, with a name on each line");
  gst_cl_input_blame (path, error);
  return NULL;
}

GBytes *
gst_cl_input_to_utf8 (GBytes *bytes, GError **error)
{
  gsize size;
  const gchar *text = g_bytes_get_data (bytes, &size);

  if (size < 2 || (memcmp (text, "\xff\xfe", 2) != 0 && memcmp (text, "\xfe\xff", 2) != 0))
    return g_bytes_ref (bytes);

  gchar *converted = g_convert (text, (gssize) size, "UTF-8", "UTF-16", NULL, &size, NULL);

  if (!converted)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "damaged UTF-16 text, or " GST_CL_TRUNCATED);
  return converted ? g_bytes_new_take (converted, size) : NULL;
}

gboolean
gst_cl_input_check_download (const gchar *text, const gchar *end, GError **error)
{
  g_autofree gchar *start = g_ascii_strdown (text, MIN (end - text, SNIFF_SIZE));
  const gchar *head = start + strspn (start, " \t\r\n\xef\xbb\xbf");

  if (text == end)
    return GST_CL_BAD_FILE (error, "the file is empty");
  if (*head == '<' && (strstr (head, "<!doctype html") || strstr (head, "<html")) &&
      !strstr (head, "<opencv_storage"))
    return GST_CL_BAD_FILE (error, "this is a web page; download the raw file instead");
  if (g_str_has_prefix (head, "404: not found"))
    return GST_CL_BAD_FILE (
        error, "this is a web server's '404: Not Found'; check the address and download it again");
  return !g_str_has_prefix (head, "version https://git-lfs") ||
      GST_CL_BAD_FILE (error, "this is a Git LFS pointer; fetch the file with 'git lfs pull'");
}

const gchar *
gst_cl_text_skip_line (const gchar *text, const gchar *end)
{
  while (text < end && *text != '\n' && *text != '\r')
    text++;
  return text;
}

const gchar *
gst_cl_text_skip_comments (const gchar *text, const gchar *end, guint *line)
{
  for (gboolean comment = FALSE; text < end; text++) {
    comment = (comment || *text == '#') && *text != '\n' && *text != '\r';
    if (!comment && !g_ascii_isspace (*text))
      break;
    *line += *text == '\n';
  }
  return text;
}

void
gst_cl_input_blame (const gchar *name, GError **error)
{
  g_prefix_error (error, "%s: ", name);
  if (error && *error) {
    /* Names are any bytes, and quotations from the file are cut at a byte count. */
    g_autofree gchar *raw = (*error)->message;

    (*error)->message = g_utf8_make_valid (raw, -1);
  }
}

gchar *
gst_cl_input_get_stem (const gchar *name)
{
  g_autofree gchar *stem = g_path_get_basename (name);
  gchar *dot = strrchr (stem, '.');

  if (dot && dot != stem && g_ascii_strcasecmp (dot, ".gz") == 0) {
    *dot = '\0';
    dot = strrchr (stem, '.');
  }
  if (dot && dot != stem)
    *dot = '\0';
  return g_utf8_make_valid (stem, -1);
}
