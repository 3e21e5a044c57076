/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CVAT's labels.txt, which lies beside its MOT rows and names their classes, one a line. */
#include "gstclclassfile.h"

#include "gstclinput.h"
#include "gstcllinefile.h"
#include "gstcllinereader.h"

gchar *
gst_cl_class_file_get_path (const gchar *report)
{
  g_autofree gchar *folder = g_path_get_dirname (report);

  return g_build_filename (folder, "labels.txt", NULL);
}

static gchar *
read_text (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, GST_CL_MIB, error);
  gsize size = 0;
  const gchar *data = bytes ? g_bytes_get_data (bytes, &size) : NULL;

  if (size == 0 || g_utf8_validate_len (data, size, NULL))
    return bytes ? g_strndup (size ? data : "", size) : NULL;
  (void) GST_CL_BAD_FILE (
      error, "%s: this is not UTF-8 text; save it as that, with a name on each line", path);
  return NULL;
}

/* CVAT has no comments: a name may start with #. */
gboolean
gst_cl_class_file_read (const gchar *path, GPtrArray *classes, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;

  g_autofree gchar *text = read_text (path, error);

  if (!text)
    return FALSE;

  g_auto (GStrv) lines = g_strsplit_set (
      text + (g_str_has_prefix (text, GST_CL_UTF8_MARK) ? strlen (GST_CL_UTF8_MARK) : 0), "\r\n",
      -1);

  for (gchar **line = lines; *line; line++) {
    if (*g_strstrip (*line))
      g_ptr_array_add (classes, (gpointer) g_intern_string (*line));
  }
  return TRUE;
}

gboolean
gst_cl_class_file_extend (const gchar *path, const GPtrArray *classes, guint first, GError **error)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  GstClLineFile *file = gst_cl_line_file_open (path, TRUE, error);

  if (!file)
    return FALSE;
  for (guint i = first; i < classes->len; i++)
    g_string_append_printf (lines, "%s\n", (const gchar *) g_ptr_array_index (classes, i));

  const gboolean written = gst_cl_line_file_write (file, lines, error);

  gst_cl_line_file_close (file);
  return written;
}
