/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes values in YAML text. The old text is copied from start to end, and the changes are made
 * on the way. */
#include "yamledit.h"

#define INDENT 2
#define IN_FLOW (-1) /* for an indentation */

typedef struct {
  const gchar *text, *newline;
  gsize done; /* bytes of the text */
  GString *result;
} Editor;

static gboolean
is_equal (const YamlNode *node, const YamlNode *wanted)
{
  if (!node || node->kind != wanted->kind || yaml_count (node) != yaml_count (wanted))
    return FALSE;
  if (node->kind == YAML_KIND_TEXT) {
    g_autofree gchar *text = yaml_expand (node, NULL);
    gdouble a, b;

    return text &&
        (g_str_equal (text, wanted->text) ||
            (yaml_parse_number (text, &a) && yaml_parse_number (wanted->text, &b) && a == b));
  }
  for (guint i = 0; i < yaml_count (wanted); i++) {
    const YamlNode *child = yaml_child (wanted, i);

    if (!is_equal (child->key ? yaml_find (node, child->key->text) : yaml_child (node, i), child))
      return FALSE;
  }
  return TRUE;
}

static void
write_text (Editor *editor, const gchar *text)
{
  if (yaml_parse_number (text, &(gdouble){ 0 }) ||
      g_regex_match_simple ("^(?!(null|true|false|yes|no|on|off)\\z)\\pL[\\pL\\pN_-]*\\z", text,
          G_REGEX_CASELESS, 0)) {
    g_string_append (editor->result, text);
    return;
  }
  g_string_append_c (editor->result, '"');
  for (const gchar *at = text; *at; at = g_utf8_next_char (at)) {
    const gunichar character = g_utf8_get_char (at);

    if (*at == '"' || *at == '\\')
      g_string_append_printf (editor->result, "\\%c", *at);
    else if (*at == ' ' || g_unichar_isalnum (character) || g_unichar_ispunct (character))
      g_string_append_unichar (editor->result, character);
    else
      g_string_append_printf (editor->result, "\\U%08x", character);
  }
  g_string_append_c (editor->result, '"');
}

static void
start_line (Editor *editor, gint indentation)
{
  g_string_append_printf (editor->result, "%s%*s", editor->newline, indentation, "");
}

static void write_entries (Editor *editor, const YamlNode *map, const YamlNode *known,
    gint indentation, gboolean is_first);

static void
write_flow (Editor *editor, const YamlNode *value)
{
  if (value->kind == YAML_KIND_MAP) {
    g_string_append_c (editor->result, '{');
    write_entries (editor, value, NULL, IN_FLOW, TRUE);
    g_string_append_c (editor->result, '}');
  } else if (value->kind == YAML_KIND_LIST) {
    g_string_append_c (editor->result, '[');
    for (guint i = 0; i < yaml_count (value); i++) {
      g_string_append (editor->result, i > 0 ? ", " : "");
      write_flow (editor, yaml_child (value, i));
    }
    g_string_append_c (editor->result, ']');
  } else if (value->kind == YAML_KIND_EMPTY) {
    g_string_append (editor->result, "null");
  } else {
    g_autoptr (GString) text = g_string_new (value->text);

    g_string_replace (text, "${", "$${", 0);
    write_text (editor, text->str);
  }
}

static gboolean
holds_maps (const YamlNode *value)
{
  for (guint i = 0; value->kind == YAML_KIND_MAP && i < yaml_count (value); i++) {
    if (yaml_child (value, i)->kind == YAML_KIND_MAP)
      return TRUE;
  }
  return FALSE;
}

/* What follows a key that has this @indentation. */
static void
write_value (Editor *editor, const YamlNode *value, gint indentation)
{
  if (indentation != IN_FLOW && holds_maps (value)) {
    g_string_append_c (editor->result, ':');
    write_entries (editor, value, NULL, indentation + INDENT, FALSE);
  } else {
    g_string_append (editor->result, ": ");
    write_flow (editor, value);
  }
}

static const YamlNode *
find_written (const YamlNode *map, const gchar *key)
{
  const YamlNode *child = yaml_find (map, key);

  return map && child && g_ptr_array_find (map->written, child, NULL) ? child : NULL;
}

/* Those of @map that the text of @known lacks. One that @known has through `<<` is overridden. */
static void
write_entries (
    Editor *editor, const YamlNode *map, const YamlNode *known, gint indentation, gboolean is_first)
{
  for (guint i = 0; i < yaml_count (map); i++) {
    const YamlNode *value = yaml_child (map, i);
    const YamlNode *merged = yaml_find (known, value->key->text);

    if (merged ? find_written (known, value->key->text) || is_equal (merged, value)
               : value->kind == YAML_KIND_EMPTY)
      continue;
    if (!is_first && indentation == IN_FLOW)
      g_string_append (editor->result, ", ");
    else if (!is_first)
      start_line (editor, indentation);
    is_first = FALSE;
    write_text (editor, value->key->text);
    write_value (editor, value, indentation);
  }
}

static void
copy_until (Editor *editor, gsize end)
{
  if (end > editor->done)
    g_string_append_len (
        editor->result, editor->text + editor->done, (gssize) (end - editor->done));
  editor->done = MAX (editor->done, end);
}

static gint
column_of (const Editor *editor, gsize offset)
{
  gint column = 0;

  while (offset > 0 && editor->text[--offset] != '\n')
    column += editor->text[offset] == ' ' || g_ascii_isgraph (editor->text[offset]);
  return column;
}

static gsize
end_of_line (const Editor *editor, gsize offset)
{
  return offset + strcspn (editor->text + offset, "\r\n");
}

/* Moves on to @end, and copies only the comments on the way, each to a line of its own. Returns
 * whether there were any. */
static gboolean
skip_gap (Editor *editor, gsize end, gint indentation)
{
  gboolean has_comments = FALSE;

  while (editor->done < end) {
    if (editor->text[editor->done] == '#') {
      start_line (editor, indentation);
      copy_until (editor, end_of_line (editor, editor->done));
      has_comments = TRUE;
    } else {
      editor->done++;
    }
  }
  return has_comments;
}

/* The same, to the end of @node. A # within a key or a value is no comment. */
static gboolean
skip_node (Editor *editor, const YamlNode *node, gint indentation)
{
  gboolean has_comments = node->key && skip_node (editor, node->key, indentation);

  has_comments |= skip_gap (editor, node->start, indentation);
  for (guint i = 0; node->written && i < node->written->len; i++)
    has_comments |= skip_node (editor, g_ptr_array_index (node->written, i), indentation);
  if (!node->written)
    editor->done = MAX (editor->done, node->end);
  return skip_gap (editor, node->end, indentation) || has_comments;
}

static void
replace (Editor *editor, const YamlNode *node, const YamlNode *wanted, gboolean in_flow)
{
  const gint column = column_of (editor, (node->key ? node->key : node)->start);

  if (node->key) {
    copy_until (editor, node->key->end);
    write_value (editor, wanted, in_flow ? IN_FLOW : column);
  } else {
    copy_until (editor, node->start);
    write_flow (editor, wanted);
  }
  if (skip_node (editor, node, column) && in_flow)
    start_line (editor, column);
}

/* With its lines, and the line break before them. */
static void
remove_from_block (Editor *editor, const YamlNode *node)
{
  const gint column = column_of (editor, node->key->start);
  gsize start = node->key->start;

  while (start > 0 && editor->text[start - 1] == ' ')
    start--;
  copy_until (editor, start - MIN (start, strlen (editor->newline)));
  skip_node (editor, node, column);
  skip_gap (editor, end_of_line (editor, editor->done), column);
}

/* With the comma before it; or if none was @kept before it, all up to where the @next starts. */
static void
remove_from_flow (Editor *editor, const YamlNode *node, const YamlNode *kept, gsize next)
{
  const gint column = column_of (editor, node->key->start);

  copy_until (editor, kept ? kept->end : node->key->start);

  gboolean has_comments = skip_node (editor, node, column);

  if (!kept)
    has_comments |= skip_gap (editor, next, column);
  if (has_comments)
    start_line (editor, column);
}

static void update (
    Editor *editor, const YamlNode *node, const YamlNode *wanted, guint depth, gboolean in_flow);

static void
update_map (Editor *editor, const YamlNode *map, const YamlNode *wanted, guint depth)
{
  const YamlNode *const *children = (const YamlNode *const *) map->written->pdata, *kept = NULL;
  const guint count = map->written->len;
  gboolean merges = FALSE;

  for (guint i = 0; i < count; i++)
    merges |= g_str_equal (children[i]->key->text, "<<");
  for (guint i = 0; i < count; i++) {
    const YamlNode *value = yaml_find (wanted, children[i]->key->text);
    const gboolean stays = value ? merges || value->kind != YAML_KIND_EMPTY : depth > 0;

    if (stays && value)
      update (editor, children[i], value, depth - (depth > 0), map->is_flow);
    if (stays)
      kept = children[i];
    else if (map->is_flow)
      remove_from_flow (
          editor, children[i], kept, i + 1 < count ? children[i + 1]->key->start : map->end - 1);
    else
      remove_from_block (editor, children[i]);
  }
  if (map->is_flow) {
    copy_until (editor, children[count - 1]->end);
    write_entries (editor, wanted, map, IN_FLOW, !kept);
  } else {
    copy_until (editor, end_of_line (editor, map->end));
    write_entries (editor, wanted, map, column_of (editor, children[0]->key->start), FALSE);
  }
}

static void
update (Editor *editor, const YamlNode *node, const YamlNode *wanted, guint depth, gboolean in_flow)
{
  const guint count = node->written ? node->written->len : 0;

  if (is_equal (node, wanted))
    return;
  if (count > 0 && node->kind == YAML_KIND_MAP && wanted->kind == YAML_KIND_MAP) {
    update_map (editor, node, wanted, depth);
  } else if (count > 0 && node->kind == YAML_KIND_LIST && wanted->kind == YAML_KIND_LIST &&
      yaml_count (wanted) == count) {
    for (guint i = 0; i < count; i++)
      update (editor, yaml_child (node, i), yaml_child (wanted, i), 0, node->is_flow);
  } else {
    replace (editor, node, wanted, in_flow);
  }
}

gchar *
yaml_edit (const YamlTree *tree, const YamlNode *patch, guint depth)
{
  Editor editor = { tree->text, strstr (tree->text, "\r\n") ? "\r\n" : "\n", 0,
    g_string_new (NULL) };
  const gsize size = strlen (tree->text);

  if (tree->root->kind != YAML_KIND_EMPTY) {
    update (&editor, tree->root, patch, depth, FALSE);
    copy_until (&editor, size);
  } else {
    copy_until (&editor, size);
    write_entries (&editor, patch, NULL, 0, size == 0 || tree->text[size - 1] == '\n');
    start_line (&editor, 0);
  }
  return g_string_free (editor.result, FALSE);
}
