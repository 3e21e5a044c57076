/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the syntaxes apart, and reads a bare list of numbers. */
#include "gstcltree.h"

#include "gstclnumpy.h"
#include "gstcltreebuilder.h"

#define BARE_SEPARATORS ",;[]{}()\"'"
#define SNIFF_SIZE 1024

/* Also reads what is pasted from C or Python: brackets, comments, and "0.5f". */
static const gchar *
scan_bare_list (GArray *numbers, const gchar *text, const gchar *end)
{
  for (;;) {
    guint before = numbers->len;

    text = gst_cl_numbers_scan (numbers, text, end, BARE_SEPARATORS, "#f");
    if (text == end)
      return end;
    if (*text == 'f' && numbers->len > before && !g_ascii_isspace (text[-1]) &&
        (text + 1 == end || !g_ascii_isalnum (text[1])))
      text++;
    else if (*text == '#' || gst_cl_text_starts_with (text, end, "//"))
      text = gst_cl_text_skip_line (text, end);
    else
      return text;
  }
}

static void
refuse_word (GstClNode *root, const gchar *text, const gchar *word, const gchar *end)
{
  gint line = 1, length = 0;

  for (; text < word; text++)
    line += *text == '\n';
  while (word + length < end && length < 40 && !g_ascii_isspace (word[length]))
    length++;
  gst_cl_node_fail (
      root, "line %d: '%.*s' is not a number; a plain list holds nothing else", line, length, word);
}

static void
parse_text (GstClNode *root, const gchar *text, const gchar *end)
{
  if (gst_cl_text_starts_with (text, end, "\xef\xbb\xbf"))
    text += 3;

  const gchar *first = text;
  while (first < end && g_ascii_isspace (*first))
    first++;
  if (first < end && (memchr (first, 0, MIN (end - first, SNIFF_SIZE)) || *first == '\x80'))
    gst_cl_node_fail (root,
        "this is a binary file, such as a picture, a map or a pickle; name an XML, YAML or JSON "
        "file");
  if (gst_cl_text_starts_with (first, end, "```"))
    gst_cl_node_fail (root, "this is Markdown; remove the lines of backquotes");
  if (root->error || !gst_cl_input_check_download (first, end, &root->error))
    return;

  g_autoptr (GArray) list = gst_cl_numbers_new ();
  g_auto (GstClTreeBuilder) builder = { root, g_string_new (NULL), g_ptr_array_new () };
  const gchar *stop = scan_bare_list (list, first, end);

  /* A single number at the start may be a quoted key, or the id of COLMAP's first camera. */
  if (list->len > 0 && stop == end)
    root->numbers = g_steal_pointer (&list);
  else if (list->len > 1)
    refuse_word (root, text, stop, end);
  else if (*first == '<')
    gst_cl_tree_read_xml (&builder, text, end);
  else if (strchr ("{[/", *first))
    gst_cl_tree_read_json (&builder, text, end);
  else if (list->len == 1 && g_ascii_isalpha (*stop) && strchr (" \t", stop[-1]))
    gst_cl_tree_read_colmap (root, text, end);
  else
    gst_cl_tree_read_yaml (&builder, text, end);
}

/* Short numbers take four times as much memory as their text. */
gboolean
gst_cl_tree_check_words (const GstClNode *root, GBytes *bytes, gsize limit)
{
  const gsize most = limit / sizeof (gdouble);
  gsize size, words = 0;
  const gchar *text = g_bytes_get_data (bytes, &size);
  gboolean in_word = FALSE;

  for (gsize i = 0; i < size && words <= most; i++) {
    const gchar c = text[i];
    const gboolean part = g_ascii_isalnum (c) || c == '.' || c == '+' || c == '-';

    words += part && !in_word;
    in_word = part;
  }
  if (words > most)
    return gst_cl_node_fail (
        root, "more than %" G_GSIZE_FORMAT " words and numbers, which is the limit", most);
  return gst_cl_numbers_have_room (words) || gst_cl_node_fail (root, GST_CL_NO_ROOM);
}

GstClNode *
gst_cl_tree_parse (GBytes *bytes, gsize limit)
{
  GstClNode *root = gst_cl_node_add (NULL, NULL, 0);
  g_autoptr (GBytes) utf8 = gst_cl_input_to_utf8 (bytes, &root->error);
  gsize size = 0;
  const gchar *text = utf8 ? g_bytes_get_data (utf8, &size) : NULL;

  if (size == 0)
    text = "";
  if (gst_cl_text_starts_with (text, text + size, GST_CL_NPZ_MAGIC))
    gst_cl_npz_read (root, text, size, limit);
  else if (utf8 && gst_cl_tree_check_words (root, utf8, limit))
    parse_text (root, text, text + size);
  return root;
}

const GstClNode *
gst_cl_tree_find_model (const GstClNode *root, const gchar *key)
{
  if (gst_cl_node_find (root, key))
    return root;
  for (guint i = 0; i < gst_cl_node_count_children (root); i++) {
    if (gst_cl_node_find (gst_cl_node_get_child (root, i), key))
      return gst_cl_node_get_child (root, i);
  }
  return NULL;
}

gboolean
gst_cl_tree_check (const GstClNode *root, const gchar *name, GError **error)
{
  if (!root->error)
    return TRUE;
  g_propagate_error (error, g_error_copy (root->error));
  gst_cl_input_blame (name, error);
  return FALSE;
}
