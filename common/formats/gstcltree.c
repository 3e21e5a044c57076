/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the syntaxes apart, and builds the tree for them within its limits. */
#include "gstcltree.h"

#include "gstcltreebuilder.h"

#define MIN_LIFTED 16
#define MAX_CUT_WORD 64 /* what a truncated file may have after its last whole number */
#define PLACEHOLDER "\xee\x80\x80" /* U+E000, for private use; the list's index follows */
#define BARE_SEPARATORS ",;[]{}()\"'"
#define SNIFF_SIZE 1024

void
gst_cl_tree_skip (GstClTreeBuilder *builder, const gchar *text, const gchar *end)
{
  for (; (text = memchr (text, '\n', end - text)); text++)
    g_string_append_c (builder->standard, '\n');
}

const gchar *
gst_cl_tree_lift (GstClTreeBuilder *builder, const gchar *text, const gchar *end,
    const gchar *separators, const gchar *closing, const gchar *quote)
{
  g_autoptr (GArray) numbers = gst_cl_numbers_new ();
  const gchar *stop = gst_cl_numbers_scan (numbers, text, end, separators, closing);

  if (numbers->len < MIN_LIFTED || builder->lifted->len == GST_CL_TREE_MAX_NODES)
    return NULL;
  if (end - stop < MAX_CUT_WORD && !memchr (stop, closing[0], end - stop))
    return end;
  if (!gst_cl_text_starts_with (stop, end, closing))
    return NULL;

  g_string_append_printf (
      builder->standard, "%s" PLACEHOLDER "%u%s", quote, builder->lifted->len, quote);
  g_ptr_array_add (builder->lifted, g_steal_pointer (&numbers));
  gst_cl_tree_skip (builder, text, stop);
  return stop;
}

gboolean
gst_cl_tree_seal (GstClTreeBuilder *builder, GError **error)
{
  GString *standard = builder->standard;

  if (!gst_cl_tree_has_room (builder))
    return GST_CL_BAD_FILE (error,
        "more than %u MiB of text beside its lists of numbers, which is the limit",
        (guint) (GST_CL_TREE_MAX_TEXT / GST_CL_MIB));

  /* Only ASCII has a meaning here, so a name or comment in another encoding does no harm. */
  g_autofree gchar *valid = g_utf8_make_valid (standard->str, standard->len);
  gchar *out = valid;

  /* Text pasted from a web page has no-break spaces. */
  for (const gchar *in = valid; *in; in++) {
    gboolean no_break = in[0] == '\xc2' && in[1] == '\xa0';

    *out++ = no_break ? ' ' : *in;
    in += no_break;
  }
  g_string_append_len (g_string_truncate (standard, 0), valid, out - valid);
  return TRUE;
}

gboolean
gst_cl_tree_check_limits (guint depth, guint n_nodes, GError **error)
{
  if (depth > GST_CL_TREE_MAX_DEPTH)
    return GST_CL_BAD_FILE (
        error, "nested more than %d deep, which is the limit", GST_CL_TREE_MAX_DEPTH);
  if (n_nodes > GST_CL_TREE_MAX_NODES)
    return GST_CL_BAD_FILE (error,
        "more than %d entries, which is the limit; write large matrices as flat lists",
        GST_CL_TREE_MAX_NODES);
  return TRUE;
}

GstClNode *
gst_cl_tree_open (GstClTreeBuilder *builder, const gchar *key, guint line, GError **error)
{
  if (!gst_cl_tree_check_limits (builder->depth + 1, ++builder->n_nodes, error))
    return NULL;
  return builder->open[builder->depth++] = gst_cl_node_new (key, line);
}

void
gst_cl_tree_set_value (GstClTreeBuilder *builder, const gchar *text, gboolean base64)
{
  GstClNode *node = builder->open[builder->depth - 1];

  while (g_ascii_isspace (*text))
    text++;
  if (*text == '\0')
    return;

  if (base64) {
    node->numbers = gst_cl_numbers_decode (text);
  } else if (g_str_has_prefix (text, PLACEHOLDER)) {
    guint64 index = g_ascii_strtoull (text + strlen (PLACEHOLDER), NULL, 10);

    if (index < builder->lifted->len)
      node->numbers = g_steal_pointer (&builder->lifted->pdata[index]);
  } else {
    const gchar *end = text + strlen (text);

    node->numbers = gst_cl_numbers_new ();
    if (gst_cl_numbers_scan (node->numbers, text, end, "", "") != end)
      g_clear_pointer (&node->numbers, g_array_unref);
  }
  if (!node->numbers)
    node->text = g_strchomp (g_strdup (text));
}

void
gst_cl_tree_close (GstClTreeBuilder *builder)
{
  GstClNode *node = builder->open[--builder->depth];

  if (builder->depth == 0) {
    builder->root = node;
    return;
  }

  GstClNode *parent = builder->open[builder->depth - 1];
  if (!node->key && !node->children && node->numbers && node->numbers->len == 1) {
    if (!parent->numbers)
      parent->numbers = gst_cl_numbers_new ();
    g_array_append_vals (parent->numbers, node->numbers->data, 1);
    gst_cl_node_free (node);
    return;
  }
  if (!parent->children)
    parent->children = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_node_free);
  g_ptr_array_add (parent->children, node);
}

static void
builder_clear (GstClTreeBuilder *builder)
{
  while (builder->depth > 0)
    gst_cl_node_free (builder->open[--builder->depth]);
  for (guint i = 0; i < builder->lifted->len; i++) {
    if (builder->lifted->pdata[i])
      g_array_unref (builder->lifted->pdata[i]);
  }
  g_ptr_array_unref (builder->lifted);
  g_string_free (builder->standard, TRUE);
  g_clear_pointer (&builder->root, gst_cl_node_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstClTreeBuilder, builder_clear)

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
        (text + 1 == end || !g_ascii_isalnum (text[1]))) {
      text++;
    } else if (*text == '#' || gst_cl_text_starts_with (text, end, "//")) {
      while (text < end && *text != '\n' && *text != '\r')
        text++;
    } else {
      return text;
    }
  }
}

static void
refuse_word (const gchar *text, const gchar *word, const gchar *end, GError **error)
{
  GstClNode place = { .line = 1 };
  gint length = 0;

  for (; text < word; text++)
    place.line += *text == '\n';
  while (word + length < end && length < 40 && !g_ascii_isspace (word[length]))
    length++;
  gst_cl_node_set_error (
      &place, error, "'%.*s' is not a number; a plain list holds nothing else", length, word);
}

/* Names what a failed download leaves, and files that are not text at all. */
static gboolean
check_content (const gchar *text, const gchar *end, GError **error)
{
  gsize size = MIN (end - text, SNIFF_SIZE);
  g_autofree gchar *head = g_ascii_strdown (text, size);

  if (gst_cl_text_starts_with (text, end, "PK\3\4"))
    return GST_CL_BAD_FILE (
        error, "this is a ZIP or .npz archive; unpack it, or save its arrays with cv2.FileStorage");
  if (memchr (text, '\0', size) || *text == '\x80')
    return GST_CL_BAD_FILE (error,
        "this is a binary file, such as a picture or a pickle; name an XML, YAML or JSON file");
  if (*text == '<' && (strstr (head, "<!doctype html") || strstr (head, "<html")) &&
      !strstr (head, "<opencv_storage"))
    return GST_CL_BAD_FILE (error, "this is a web page; download the raw file instead");
  if (g_str_has_prefix (head, "```"))
    return GST_CL_BAD_FILE (error, "this is Markdown; remove the lines of backquotes");
  if (g_str_has_prefix (head, "404: not found"))
    return GST_CL_BAD_FILE (
        error, "this is a web server's '404: Not Found'; check the address and download it again");
  if (g_str_has_prefix (head, "version https://git-lfs"))
    return GST_CL_BAD_FILE (error, "this is a Git LFS pointer; fetch the file with 'git lfs pull'");
  return TRUE;
}

static GstClNode *
parse_text (const gchar *text, const gchar *end, GError **error)
{
  if (gst_cl_text_starts_with (text, end, "\xef\xbb\xbf"))
    text += 3;

  const gchar *first = text;
  while (first < end && g_ascii_isspace (*first))
    first++;
  if (first == end) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "the file is empty");
    return NULL;
  }
  if (!check_content (first, end, error))
    return NULL;

  g_autoptr (GstClNode) list = gst_cl_node_new (NULL, 0);
  list->numbers = gst_cl_numbers_new ();
  const gchar *stop = scan_bare_list (list->numbers, first, end);
  if (list->numbers->len > 0 && stop == end)
    return g_steal_pointer (&list);
  /* A single number may be a quoted key. */
  if (list->numbers->len > 1) {
    refuse_word (text, stop, end, error);
    return NULL;
  }

  g_auto (GstClTreeBuilder)
      builder = { .standard = g_string_new (NULL), .lifted = g_ptr_array_new () };
  gboolean read;
  if (*first == '<')
    read = gst_cl_tree_read_xml (&builder, text, end, error);
  else if (*first == '{' || *first == '[' || *first == '/')
    read = gst_cl_tree_read_json (&builder, text, end, error);
  else
    read = gst_cl_tree_read_yaml (&builder, text, end, error);
  return read ? g_steal_pointer (&builder.root) : NULL;
}

GstClNode *
gst_cl_tree_parse (GBytes *bytes, GError **error)
{
  gsize size;
  const gchar *text = g_bytes_get_data (bytes, &size);
  g_autofree gchar *converted = NULL;

  if (size == 0)
    text = "";
  if (gst_cl_text_starts_with (text, text + size, "\xff\xfe") ||
      gst_cl_text_starts_with (text, text + size, "\xfe\xff")) {
    text = converted = g_convert (text, size, "UTF-8", "UTF-16", NULL, &size, NULL);
    if (!text) {
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
          "damaged UTF-16 text, or " GST_CL_TRUNCATED);
      return NULL;
    }
  }
  return parse_text (text, text + size, error);
}
