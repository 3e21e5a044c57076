/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds values in a tree and checks them, with errors that give the line and the key. */
#include "gstclnode.h"

#define MAX_DEPTH 32
#define MAX_NODES 1000000

gboolean
gst_cl_node_set_error (const GstClNode *node, gint code, const gchar *format, ...)
{
  GError **error = &node->root->error;
  va_list arguments;

  if (*error)
    return FALSE;
  va_start (arguments, format);
  *error = g_error_new_valist (GST_RESOURCE_ERROR, code, format, arguments);
  va_end (arguments);
  if (node->key)
    g_prefix_error (error, "%.60s: ", node->key);
  if (node->line)
    g_prefix_error (error, "line %u: ", node->line);
  return FALSE;
}

gchar *
gst_cl_fold (const gchar *text)
{
  gchar *folded = g_malloc (strlen (text) + 1), *out = folded;

  for (; *text; text++) {
    if (g_ascii_isalnum (*text))
      *out++ = g_ascii_tolower (*text);
  }
  *out = '\0';
  return folded;
}

gboolean
gst_cl_is_among (const gchar *folded, const gchar *words)
{
  gsize length = strlen (folded);

  for (const gchar *at = words; length && (at = strstr (at, folded)); at++) {
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
      return TRUE;
  }
  return FALSE;
}

GstClNode *
gst_cl_node_add (GstClNode *parent, const gchar *key, guint line)
{
  GstClNode *node = g_new (GstClNode, 1);

  *node = (GstClNode){ parent ? parent->root : node, parent, g_strdup (key),
    key ? gst_cl_fold (key) : NULL, line, parent ? parent->depth + 1 : 0 };
  if (!parent)
    return node;
  if (!parent->children)
    parent->children = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_node_free);
  g_ptr_array_add (parent->children, node);

  if (node->depth >= MAX_DEPTH)
    gst_cl_node_fail (node, "nested more than %d deep, which is the limit", MAX_DEPTH);
  if (++node->root->n_nodes >= MAX_NODES)
    gst_cl_node_fail (node->root,
        "more than %d entries, which is the limit; write large matrices as flat lists", MAX_NODES);
  return node;
}

void
gst_cl_node_add_numbers (GstClNode *parent, const gchar *key, const gdouble *values, guint count)
{
  gst_cl_node_add (parent, key, parent->line)->numbers =
      g_array_append_vals (gst_cl_numbers_new (), values, count);
}

void
gst_cl_node_free (GstClNode *node)
{
  g_free (node->key);
  g_free (node->name);
  g_free (node->text);
  g_clear_pointer (&node->numbers, g_array_unref);
  g_clear_pointer (&node->children, g_ptr_array_unref);
  g_clear_error (&node->error);
  g_free (node);
}

static gboolean
has_key (const GstClNode *node, const gchar *key)
{
  const gchar *name = node->name;

  if (!name)
    return FALSE;
  for (; *key; key++) {
    if (g_ascii_isalnum (*key) && g_ascii_tolower (*key) != *name++)
      return FALSE;
  }
  return *name == '\0';
}

const GstClNode *
gst_cl_node_find (const GstClNode *node, const gchar *key)
{
  for (guint i = 0; i < gst_cl_node_count_children (node); i++) {
    if (has_key (gst_cl_node_get_child (node, i), key))
      return gst_cl_node_get_child (node, i);
  }
  return NULL;
}

gboolean
gst_cl_node_says (const GstClNode *node, const gchar *words)
{
  g_autofree gchar *folded = gst_cl_fold (node->text ? node->text : "");

  return gst_cl_is_among (folded, words);
}

const GArray *
gst_cl_node_peek_numbers (const GstClNode *node)
{
  static const GArray none;
  const GstClNode *data = node->numbers ? node : gst_cl_node_find (node, "data");

  return data && data->numbers ? data->numbers : &none;
}

gdouble
gst_cl_node_peek_double (const GstClNode *node, const gchar *key, gdouble fallback)
{
  const GstClNode *child = gst_cl_node_find (node, key);

  return child && child->numbers && child->numbers->len == 1 ? *gst_cl_numbers_get (child->numbers)
                                                             : fallback;
}

gboolean
gst_cl_node_is_nonzero (const GstClNode *node)
{
  const GArray *numbers = gst_cl_node_peek_numbers (node);

  for (guint i = 0; i < numbers->len; i++) {
    if (gst_cl_numbers_get (numbers)[i] != 0)
      return TRUE;
  }
  return FALSE;
}

const GstClNode *
gst_cl_node_require (const GstClNode *node, const gchar *key)
{
  /* It has an error already, so nothing ever writes to it. */
  static GError earlier;
  static GstClNode missing = { .root = &missing, .error = &earlier };
  const GstClNode *found = &missing;

  for (guint i = 0; i < gst_cl_node_count_children (node); i++) {
    const GstClNode *child = gst_cl_node_get_child (node, i);

    if (has_key (child, key) && found != &missing)
      gst_cl_node_fail (child, "appears twice; remove one");
    else if (has_key (child, key))
      found = child;
  }
  if (found == &missing)
    gst_cl_node_fail (node, "'%s' is missing; the file is truncated or damaged", key);
  return found;
}

const GstClNode *
gst_cl_node_require_list (const GstClNode *node, const gchar *key)
{
  const GstClNode *list = gst_cl_node_require (node, key);

  if (!list->children)
    gst_cl_node_fail (list, "should list at least one item; the file is damaged");
  return list;
}

/* Says which word in the list @node is not a number. */
static void
refuse_text (const GstClNode *owner, const GstClNode *node)
{
  for (guint i = 0; i < gst_cl_node_count_children (node); i++) {
    if (!gst_cl_node_get_child (node, i)->key)
      refuse_text (owner, gst_cl_node_get_child (node, i));
  }
  if (!node->text)
    return;

  g_autoptr (GArray) before = gst_cl_numbers_new ();
  const gchar *word = gst_cl_numbers_scan (before, node->text, strchr (node->text, '\0'), "", "");
  gst_cl_node_fail (owner, "'%.*s' is not a number; write numbers like -1.5e-3",
      (gint) MIN (strcspn (word, " \t\r\n"), 40), word);
}

const GArray *
gst_cl_node_get_numbers (const GstClNode *node)
{
  const GstClNode *data = gst_cl_node_find (node, "data");
  const GstClNode *list = data ? data : node;

  if (!data && gst_cl_node_find (node, "rows"))
    gst_cl_node_fail (node, "the matrix has no data; " GST_CL_TRUNCATED);
  if (!list->numbers && (list->text || list->children) && gst_cl_node_is_ok (node)) {
    refuse_text (list, list);
    gst_cl_node_fail (list, "should hold only numbers, in rows that do not differ in length");
  }
  return gst_cl_node_peek_numbers (node);
}

void
gst_cl_node_get_doubles (const GstClNode *node, gdouble *values, guint count)
{
  const GArray *numbers = gst_cl_node_get_numbers (node);

  if (numbers->len != count)
    gst_cl_node_fail (node, "has %u numbers, but needs %u", numbers->len, count);
  for (guint i = 0; i < count; i++) {
    if (gst_cl_node_is_ok (node) && !gst_cl_number_is_finite (gst_cl_numbers_get (numbers)[i]))
      gst_cl_node_fail (node, "number %u is not finite", i + 1);
    values[i] = gst_cl_node_is_ok (node) ? gst_cl_numbers_get (numbers)[i] : 0;
  }
}

gdouble
gst_cl_node_read_double (const GstClNode *node, const gchar *key)
{
  gdouble number;

  gst_cl_node_get_doubles (gst_cl_node_require (node, key), &number, 1);
  return number;
}

static gint
to_int (const GstClNode *node, gdouble number, gint min, gint max)
{
  if (gst_cl_number_is_whole (number, min, max))
    return (gint) number;
  gst_cl_node_fail (node, "should be a whole number from %d to %d", min, max);
  return min;
}

gint
gst_cl_node_read_int (const GstClNode *node, const gchar *key, gint min, gint max)
{
  return to_int (gst_cl_node_require (node, key), gst_cl_node_read_double (node, key), min, max);
}

void
gst_cl_node_read_size (
    const GstClNode *node, const gchar *key, gint min, gint max, gint *width, gint *height)
{
  const GstClNode *child = gst_cl_node_require (node, key);
  gdouble size[2];

  gst_cl_node_get_doubles (child, size, 2);
  *width = to_int (child, size[0], min, max);
  *height = to_int (child, size[1], min, max);
}

gboolean
gst_cl_node_get_boolean (const GstClNode *node)
{
  if (node && gst_cl_node_peek_numbers (node)->len != 1 &&
      !gst_cl_node_says (node, "true yes on false no off"))
    gst_cl_node_fail (node, "should be 0 or 1");
  return node && (gst_cl_node_is_nonzero (node) || gst_cl_node_says (node, "true yes on"));
}
