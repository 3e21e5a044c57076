/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a file's text standard, and turns its values into numbers. */
#include "gstcltreebuilder.h"

#define MIN_LIFTED 16
#define MAX_CUT_WORD 64 /* what a truncated file may have after its last whole number */
#define MAX_LISTS 1000000
#define PLACEHOLDER "\xee\x80\x80" /* U+E000, for private use; the list's index follows */

static void
copy_line_breaks (GString *out, const gchar *text, const gchar *end)
{
  for (; (text = memchr (text, '\n', end - text)); text++)
    g_string_append_c (out, '\n');
}

const gchar *
gst_cl_tree_skip (
    GstClTreeBuilder *builder, const gchar *text, const gchar *end, const gchar *closing)
{
  const gchar *stop = g_strstr_len (text, end - text, closing);

  if (!stop) {
    gst_cl_node_fail (builder->root, "a comment is left open, or " GST_CL_TRUNCATED);
    return end;
  }
  copy_line_breaks (g_string_append_c (builder->standard, ' '), text, stop);
  return stop + strlen (closing);
}

const gchar *
gst_cl_tree_lift (GstClTreeBuilder *builder, const gchar *text, const gchar *end,
    const gchar *separators, const gchar *closing)
{
  g_autoptr (GArray) numbers = gst_cl_numbers_new ();
  const gchar *stop = gst_cl_numbers_scan (numbers, text, end, separators, closing);

  if (numbers->len < MIN_LIFTED || builder->lifted->len == MAX_LISTS)
    return text;
  if (end - stop < MAX_CUT_WORD && !memchr (stop, closing[0], end - stop)) {
    gst_cl_node_fail (builder->root, GST_CL_TRUNCATED);
    return end;
  }
  if (!gst_cl_text_starts_with (stop, end, closing))
    return text;

  g_string_append_printf (builder->standard, PLACEHOLDER "%u", builder->lifted->len);
  g_ptr_array_add (builder->lifted, g_steal_pointer (&numbers));
  copy_line_breaks (builder->standard, text, stop);
  return stop;
}

gboolean
gst_cl_tree_seal (GstClTreeBuilder *builder)
{
  GString *standard = builder->standard;

  if (standard->len > GST_CL_TREE_MAX_TEXT)
    return gst_cl_node_fail (builder->root,
        "more than %u MiB of text beside its lists of numbers, which is the limit",
        (guint) (GST_CL_TREE_MAX_TEXT / GST_CL_MIB));

  /* Only ASCII has a meaning here, so a name or comment in another encoding does no harm. */
  g_autofree gchar *valid = g_utf8_make_valid (standard->str, standard->len);
  gchar *out = valid;

  /* U+0080 to U+00A0: control characters, and the no-break space of text from a web page. */
  for (const gchar *in = valid; *in; in++) {
    const gboolean is_blank = in[0] == '\xc2' && (guchar) in[1] <= 0xa0;

    *out++ = is_blank ? ' ' : *in;
    in += is_blank;
  }
  g_string_append_len (g_string_truncate (standard, 0), valid, out - valid);
  return gst_cl_node_is_ok (builder->root);
}

void
gst_cl_tree_set_value (
    GstClTreeBuilder *builder, GstClNode *node, const gchar *text, gboolean base64)
{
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
gst_cl_tree_join_rows (GstClNode *node)
{
  const guint n_rows = gst_cl_node_count_children (node);
  GArray *first = n_rows ? gst_cl_node_get_child (node, 0)->numbers : NULL;

  if (!first)
    return;
  for (guint i = 0; i < n_rows; i++) {
    const GstClNode *row = gst_cl_node_get_child (node, i);

    if (row->key || !row->numbers || row->numbers->len != first->len)
      return;
  }
  if (n_rows == 1) {
    node->numbers = g_array_ref (first);
  } else if (!gst_cl_numbers_have_room ((gsize) n_rows * first->len)) {
    gst_cl_node_fail (node->root, GST_CL_NO_ROOM);
  } else {
    node->numbers = g_array_sized_new (FALSE, FALSE, sizeof (gdouble), n_rows * first->len);
    for (guint i = 0; i < n_rows; i++)
      g_array_append_vals (
          node->numbers, gst_cl_node_get_child (node, i)->numbers->data, first->len);
  }
}

void
gst_cl_tree_builder_clear (GstClTreeBuilder *builder)
{
  for (guint i = 0; i < builder->lifted->len; i++)
    g_clear_pointer (&builder->lifted->pdata[i], g_array_unref);
  g_ptr_array_unref (builder->lifted);
  g_string_free (builder->standard, TRUE);
}
