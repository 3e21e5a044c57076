/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The characters of a model that reads text. Unlike in a file of class names, a space, a digit and
 * a # are lines like any other. */
#include "gstclalphabet.h"

#include "gstclinput.h"

#define BLANK "<blank>"

static GPtrArray *
split_lines (const gchar *text)
{
  g_autofree gchar **all = g_regex_split_simple ("\r\n?|\n", text, G_REGEX_RAW, 0);
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);

  for (gchar **line = all; *line; line++)
    g_ptr_array_add (lines, *line);
  while (lines->len > 0 && *(gchar *) lines->pdata[lines->len - 1] == '\0')
    g_ptr_array_set_size (lines, (gint) lines->len - 1);
  return lines;
}

static GStrv
finish (GPtrArray *lines, guint n_classes)
{
  if (lines->len < n_classes)
    g_ptr_array_insert (lines, 0, g_strdup (""));
  if (lines->len < n_classes)
    g_ptr_array_add (lines, g_strdup (" "));
  g_ptr_array_add (lines, NULL);
  return (GStrv) g_ptr_array_steal (lines, NULL);
}

GStrv
gst_cl_alphabet_parse (const gchar *text, guint n_classes, GError **error)
{
  g_autoptr (GPtrArray) lines = split_lines (text);

  if (lines->len + 1 == n_classes || lines->len + 2 == n_classes)
    return finish (lines, n_classes);
  (void) GST_CL_BAD_FILE (error,
      "its metadata lists %u characters, but it has %u classes. Set names to a file of its "
      "characters",
      lines->len, n_classes);
  return NULL;
}

/* Some programs put the blank first and others last, so one missing line could be either. */
static GStrv
parse_file (const gchar *text, guint n_classes, GError **error)
{
  g_autoptr (GPtrArray) lines = split_lines (text);
  guint blanks = 0;

  for (guint i = 0; i < lines->len; i++) {
    gchar *line = lines->pdata[i];

    /* Spaces around a character do not count, and a line of spaces is one. */
    if (*line == ' ' && line[strspn (line, " ")] == '\0')
      line[1] = '\0';
    else
      g_strstrip (line);
    if (g_ascii_strcasecmp (line, BLANK) == 0) {
      *line = '\0';
      blanks++;
    }
  }
  if (blanks > 0 ? lines->len == n_classes : lines->len + 2 == n_classes)
    return finish (lines, n_classes);
  (void) GST_CL_BAD_FILE (error,
      "it has %u lines%s, but the model has %u classes. Give the character of each class on a "
      "line, "
      "in their order, and " BLANK " for CTC's blank, which is usually the first or the last",
      lines->len, blanks > 0 ? "" : " and no " BLANK, n_classes);
  return NULL;
}

GStrv
gst_cl_alphabet_load (const gchar *path, guint n_classes, GError **error)
{
  g_autofree gchar *text = gst_cl_input_read_lines (path, error);
  GStrv alphabet = text ? parse_file (text, n_classes, error) : NULL;

  if (text && !alphabet)
    gst_cl_input_blame (path, error);
  return alphabet;
}

gboolean
gst_cl_alphabet_restrict (GStrv alphabet, const gchar *characters, GError **error)
{
  g_autofree gchar *valid = g_utf8_make_valid (characters, -1);
  g_autofree gchar *escaped = g_regex_escape_string (valid, -1);
  g_autofree gchar *pattern = g_strdup_printf ("^[%s]+$", escaped);
  g_autoptr (GRegex) allowed = g_regex_new (pattern, 0, 0, NULL);
  gboolean writes = FALSE;

  for (gchar **text = alphabet; allowed && *text; text++) {
    if (!g_regex_match (allowed, *text, 0, NULL)) {
      g_autofree gchar *own = *text;

      *text = g_utf8_strup (own, -1);
      if (!g_regex_match (allowed, *text, 0, NULL))
        **text = '\0';
    }
    writes |= **text != '\0';
  }
  return writes ||
      GST_CL_BAD_SETTINGS (error,
          "characters is \"%.100s\", but must list characters that the model reads, or rising "
          "ranges of them, as in A-Z0-9",
          valid);
}
