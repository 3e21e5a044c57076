/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YAML as a tree whose nodes know their place in the text, through libyaml's events. */
#include "yamltree.h"

#include "refuse.h"

#include <math.h>
#include <yaml.h>

#define MAX_DEPTH 16
#define MAX_MERGED 100000 /* entries, over all maps */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define VARIABLE "[A-Za-z_][A-Za-z0-9_]*"

/* Within braces, YAML would end a value at those of ${NAME}. So it is shown these private
 * characters in their place. It counts in characters, so all places stay right. */
#define MASKED_OPENING "$\xee\x80\x80"
#define MASKED_CLOSING "\xee\x80\x81"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_event_t, yaml_event_delete)

typedef struct {
  YamlTree *tree;
  yaml_parser_t parser;
  GArray *offsets; /* the byte at which each character starts */
  GHashTable *anchors;
  guint n_merged;
} Reader;

static void
free_node (gpointer data)
{
  YamlNode *node = data;

  g_free (node->text);
  g_clear_pointer (&node->children, g_ptr_array_unref);
  g_clear_pointer (&node->written, g_ptr_array_unref);
  g_free (node);
}

void
yaml_tree_free (YamlTree *tree)
{
  g_ptr_array_unref (tree->nodes);
  g_free (tree->text);
  g_free (tree);
}

static gsize
offset_of (const Reader *reader, yaml_mark_t mark)
{
  return g_array_index (reader->offsets, guint, MIN (mark.index, reader->offsets->len - 1));
}

static guint
line_at (const gchar *text, gsize offset)
{
  guint line = 1;

  for (gsize i = 0; i < offset; i++)
    line += text[i] == '\n';
  return line;
}

static gboolean
read_event (Reader *reader, yaml_event_t *event, GError **error)
{
  const yaml_parser_t *parser = &reader->parser;

  yaml_event_delete (event);
  if (yaml_parser_parse (&reader->parser, event))
    return TRUE;
  if (parser->error == YAML_READER_ERROR)
    return REFUSE (error, "line %u: it holds a control character",
        line_at ((const gchar *) parser->input.string.start, parser->problem_offset));

  const guint line = parser->problem_mark.line + 1;

  if (reader->tree->text[offset_of (reader, parser->problem_mark)] == '\t')
    return REFUSE (error, "line %u: indent with spaces, not tabs", line);
  if (parser->context && parser->context_mark.line != parser->problem_mark.line)
    return REFUSE (error, "line %u: not valid YAML: %s, %s from line %u", line, parser->problem,
        parser->context, (guint) parser->context_mark.line + 1);
  return REFUSE (error, "line %u: not valid YAML: %s", line, parser->problem);
}

static void
read_scalar (YamlNode *node, const yaml_event_t *event)
{
  static const gchar *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };
  GString *text = g_string_new ((const gchar *) event->data.scalar.value);

  g_string_replace (text, MASKED_OPENING, "${", 0);
  g_string_replace (text, MASKED_CLOSING, "}", 0);
  node->text = g_string_free (text, FALSE);
  node->kind = event->data.scalar.plain_implicit && g_strv_contains (nulls, node->text)
      ? YAML_KIND_EMPTY
      : YAML_KIND_TEXT;
}

static gboolean
merge (Reader *reader, YamlNode *map, const YamlNode *from, GHashTable *keys, GError **error)
{
  if (from->kind != YAML_KIND_MAP)
    return REFUSE (error, "line %u: << takes an alias of keys and values", from->line);
  if ((reader->n_merged += yaml_count (from)) > MAX_MERGED)
    return REFUSE (
        error, "line %u: << repeats more than the limit of %d keys", from->line, MAX_MERGED);
  for (guint i = 0; i < yaml_count (from); i++) {
    if (g_hash_table_add (keys, yaml_child (from, i)->key->text))
      g_ptr_array_add (map->children, (gpointer) yaml_child (from, i));
  }
  return TRUE;
}

static gboolean
list_entries (Reader *reader, YamlNode *map, GError **error)
{
  g_autoptr (GHashTable) keys = g_hash_table_new (g_str_hash, g_str_equal);
  const YamlNode *merged = NULL;

  for (guint i = 0; i < map->written->len; i++) {
    const YamlNode *child = g_ptr_array_index (map->written, i), *key = child->key;

    if (!key->text)
      return REFUSE (error, "line %u: a key must be plain text", key->line);
    if (!g_hash_table_add (keys, key->text))
      return REFUSE (error, "line %u: the key \"%.60s\" is there twice", key->line, key->text);
    if (g_str_equal (key->text, "<<"))
      merged = child;
    else
      g_ptr_array_add (map->children, (gpointer) child);
  }
  if (merged && merged->kind != YAML_KIND_LIST)
    return merge (reader, map, merged, keys, error);
  for (guint i = 0; i < yaml_count (merged); i++) {
    if (!merge (reader, map, yaml_child (merged, i), keys, error))
      return FALSE;
  }
  return TRUE;
}

static YamlNode *read_node (Reader *reader, const yaml_event_t *event, guint depth, GError **error);

static gboolean
read_children (Reader *reader, YamlNode *node, guint depth, GError **error)
{
  g_auto (yaml_event_t) event = { 0 };
  const YamlNode *key = NULL;

  node->written = g_ptr_array_new ();
  node->children =
      node->kind == YAML_KIND_MAP ? g_ptr_array_new () : g_ptr_array_ref (node->written);
  if (depth > MAX_DEPTH)
    return REFUSE (error, "line %u: it is nested more than %d deep", node->line, MAX_DEPTH);
  while (read_event (reader, &event, error)) {
    if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT) {
      /* That of a block is where the next thing starts, after any comments. */
      if (node->is_flow)
        node->end = offset_of (reader, event.end_mark);
      return node->kind == YAML_KIND_LIST || list_entries (reader, node, error);
    }

    YamlNode *child = read_node (reader, &event, depth + 1, error);

    if (!child)
      break;
    node->end = child->end;
    if (node->kind == YAML_KIND_MAP && !key) {
      key = child;
    } else {
      child->key = g_steal_pointer (&key);
      g_ptr_array_add (node->written, child);
    }
  }
  return FALSE;
}

static gboolean
read_alias (Reader *reader, YamlNode *node, const yaml_event_t *event, GError **error)
{
  const YamlNode *target = g_hash_table_lookup (reader->anchors, event->data.alias.anchor);

  if (!target)
    return REFUSE (error,
        "line %u: an alias has no anchor before it. If the * is part of a value, put that in "
        "quotes",
        node->line);
  node->kind = target->kind;
  node->text = target->text ? g_strndup (target->text, 4096) : NULL;
  node->children = target->children ? g_ptr_array_ref (target->children) : NULL;
  return TRUE;
}

static YamlNode *
read_node (Reader *reader, const yaml_event_t *event, guint depth, GError **error)
{
  YamlNode *node = g_new (YamlNode, 1);
  const yaml_char_t *anchor, *tag;

  *node = (YamlNode){ .line = event->start_mark.line + 1,
    .start = offset_of (reader, event->start_mark),
    .end = offset_of (reader, event->end_mark) };
  g_ptr_array_add (reader->tree->nodes, node);
  if (event->type == YAML_ALIAS_EVENT)
    return read_alias (reader, node, event, error) ? node : NULL;

  if (event->type == YAML_SCALAR_EVENT) {
    anchor = event->data.scalar.anchor;
    tag = event->data.scalar.tag;
    read_scalar (node, event);
  } else if (event->type == YAML_MAPPING_START_EVENT) {
    anchor = event->data.mapping_start.anchor;
    tag = event->data.mapping_start.tag;
    node->kind = YAML_KIND_MAP;
    node->is_flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
  } else {
    anchor = event->data.sequence_start.anchor;
    tag = event->data.sequence_start.tag;
    node->kind = YAML_KIND_LIST;
    node->is_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
  }
  if (tag) {
    (void) REFUSE (error,
        "line %u: tags such as !secret are not supported. Use ${NAME}, or put a value that starts "
        "with ! in quotes",
        node->line);
    return NULL;
  }
  if (!node->text && !read_children (reader, node, depth, error))
    return NULL;
  if (anchor)
    g_hash_table_replace (reader->anchors, g_strdup ((const gchar *) anchor), node);
  return node;
}

static gboolean
read_stream (Reader *reader, GError **error)
{
  static const YamlNode nothing = { .line = 1 };
  g_auto (yaml_event_t) event = { 0 };

  reader->tree->root = &nothing;
  while (read_event (reader, &event, error)) {
    if (event.type == YAML_STREAM_END_EVENT)
      return TRUE;
    if (event.type != YAML_DOCUMENT_START_EVENT)
      continue;
    if (reader->tree->root != &nothing)
      return REFUSE (error, "line %u: a second document starts here. Remove the ---",
          (guint) event.start_mark.line + 1);
    if (!read_event (reader, &event, error) ||
        !(reader->tree->root = read_node (reader, &event, 0, error)))
      break;
  }
  return FALSE;
}

YamlTree *
yaml_tree_parse (const gchar *text, gsize size, GError **error)
{
  const gchar *invalid;

  if (!g_utf8_validate_len (text, size, &invalid)) {
    (void) REFUSE (error, "line %u: this is not text in UTF-8. Save it with that encoding",
        line_at (text, invalid - text));
    return NULL;
  }

  g_autoptr (YamlTree) tree = g_new (YamlTree, 1);

  *tree = (YamlTree){ g_strndup (size ? text : "", size),
    .nodes = g_ptr_array_new_with_free_func (free_node) };

  const gchar *start =
      tree->text + (g_str_has_prefix (tree->text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0);
  g_autoptr (GRegex) variable = g_regex_new ("\\$\\{(" VARIABLE ")\\}", 0, 0, NULL);
  g_autofree gchar *masked =
      g_regex_replace (variable, start, -1, 0, MASKED_OPENING "\\1" MASKED_CLOSING, 0, NULL);
  g_autoptr (GArray) offsets = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GHashTable) anchors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reader reader = { tree, .offsets = offsets, .anchors = anchors };

  for (const gchar *at = start; at <= tree->text + size; at = g_utf8_next_char (at))
    g_array_append_vals (offsets, &(guint){ at - tree->text }, 1);
  yaml_parser_initialize (&reader.parser);
  yaml_parser_set_input_string (&reader.parser, (const guchar *) masked, strlen (masked));

  const gboolean is_valid = read_stream (&reader, error);

  yaml_parser_delete (&reader.parser);
  return is_valid ? g_steal_pointer (&tree) : NULL;
}

const YamlNode *
yaml_find (const YamlNode *map, const gchar *key)
{
  for (guint i = 0; i < yaml_count (map) && map->kind == YAML_KIND_MAP; i++) {
    if (g_str_equal (yaml_child (map, i)->key->text, key))
      return yaml_child (map, i);
  }
  return NULL;
}

static gboolean
append_variable (
    GString *text, const YamlNode *node, const gchar *name, const gchar *rest, GError **error)
{
  const gchar *value = g_getenv (name), *authority = strstr (text->str, "://");

  if (!g_regex_match_simple ("^" VARIABLE "$", name, 0, 0) || *rest != '}')
    return REFUSE (error,
        "line %u: write a variable as ${NAME}, with letters, digits and _; or $${ for the "
        "characters ${",
        node->line);
  if (!value)
    return REFUSE (error, "line %u: the environment has no variable %s", node->line, name);
  if (authority && !strchr (authority + strlen ("://"), '/') && rest[strcspn (rest, "/@")] == '@')
    g_string_append_uri_escaped (text, value, NULL, FALSE);
  else
    g_string_append (text, value);
  return TRUE;
}

gchar *
yaml_expand (const YamlNode *node, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const gchar *at = node->text; *at; at++) {
    if (g_str_has_prefix (at, "$${")) {
      g_string_append (text, "${");
      at += 2;
    } else if (g_str_has_prefix (at, "${")) {
      g_autofree gchar *name = g_strndup (at + 2, strcspn (at + 2, "}"));

      at += 2 + strlen (name);
      if (!append_variable (text, node, name, at, error))
        return NULL;
    } else {
      g_string_append_c (text, *at);
    }
  }
  return g_string_free (g_steal_pointer (&text), FALSE);
}

gboolean
yaml_parse_number (const gchar *text, gdouble *number)
{
  gchar *end;

  *number = g_ascii_strtod (text, &end);
  return end > text && !text[strspn (text, "0123456789+-.eE")] && !*end && isfinite (*number);
}
