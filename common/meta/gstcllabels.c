/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists of labels, as every element takes them. */
#include "gstcllabels.h"

#include <string.h>

/* A label and the comma after it. A serialised GstValueArray states the type of each member. */
#define MEMBER "\\s*(?:\\(string\\))?(?:\"((?:[^\"\\\\]|\\\\.)*)\"|(?![\"\\s])([^,]*?))\\s*(?:,|$)"
#define QUOTED 1
#define BARE 2

GStrv
gst_cl_labels_parse (const gchar *text)
{
  g_autoptr (GRegex) member = g_regex_new (MEMBER, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
  g_autoptr (GStrvBuilder) labels = g_strv_builder_new ();
  g_autofree gchar *list = g_strstrip (g_strdup (text ? text : ""));
  gint at = list[0] == '<', end = (gint) strlen (list);

  if (at > 0 && list[--end] != '>')
    return NULL;
  while (at < end) {
    g_autoptr (GMatchInfo) match = NULL;

    if (!g_regex_match_full (member, list, end, at, 0, &match, NULL))
      return NULL;
    g_match_info_fetch_pos (match, 0, NULL, &at);

    g_autofree gchar *quoted = g_match_info_fetch (match, QUOTED);
    g_autofree gchar *label =
        quoted && *quoted ? g_strcompress (quoted) : g_match_info_fetch (match, BARE);

    if (label && *label)
      g_strv_builder_add (labels, label);
  }
  return g_strv_builder_end (labels);
}

gchar *
gst_cl_labels_to_string (const gchar *const *labels)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; labels[i]; i++) {
    g_autoptr (GString) label = g_string_new (labels[i]);

    g_string_replace (label, "\\", "\\\\", 0);
    g_string_replace (label, "\"", "\\\"", 0);
    g_string_append_printf (text, "%s\"%s\"", i > 0 ? "," : "", label->str);
  }
  return g_string_free (text, FALSE);
}

gboolean
gst_cl_label_equal (const gchar *a, const gchar *b)
{
  if (a == b || g_ascii_strcasecmp (a, b) == 0)
    return TRUE;
  if ((g_str_is_ascii (a) && g_str_is_ascii (b)) || !g_utf8_validate (a, -1, NULL) ||
      !g_utf8_validate (b, -1, NULL))
    return FALSE;

  g_autofree gchar *folded_a = g_utf8_casefold (a, -1), *folded_b = g_utf8_casefold (b, -1);

  return g_str_equal (folded_a, folded_b);
}

gboolean
gst_cl_labels_contain (const gchar *const *labels, const gchar *label)
{
  while (
      *labels && !g_str_equal (*labels, GST_CL_ANY_LABEL) && !gst_cl_label_equal (*labels, label))
    labels++;
  return *labels != NULL;
}
