/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YAML, and JSON as its flow style, through libyaml's events. */
#include "gstcltreebuilder.h"

#include <yaml.h>

#define MAX_COPIED 100000 /* nodes, numbers and bytes of text, over all aliases */
#define JSON_BASE64 "$base64$"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_event_t, yaml_event_delete)

typedef struct {
  GstClTreeBuilder *builder;
  gboolean is_json;
  yaml_parser_t parser;
  GHashTable *anchors; /* to their nodes */
  gsize n_copied;
} Reader;

/* FALSE after an error, and at the end of a list, a mapping or the file. */
static gboolean
next_event (Reader *reader, yaml_event_t *event)
{
  const GstClNode *root = reader->builder->root;
  const gchar *text = reader->builder->standard->str;
  const gchar *syntax = reader->is_json ? "JSON" : "YAML";
  const yaml_parser_t *parser = &reader->parser;

  yaml_event_delete (event);
  if (!gst_cl_node_is_ok (root))
    return FALSE;
  if (yaml_parser_parse (&reader->parser, event)) {
    const gboolean is_word = event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit;

    /* YAML would take a missing comma, colon or value for a phrase, or for null. */
    if (is_word && reader->is_json &&
        (!event->data.scalar.length || strchr ((gchar *) event->data.scalar.value, ' ')))
      return gst_cl_node_fail (root,
          "line %u: not valid JSON; a comma, colon or value is missing, or it is truncated",
          (guint) event->start_mark.line + 1);
    return event->type != YAML_SEQUENCE_END_EVENT && event->type != YAML_MAPPING_END_EVENT &&
        event->type != YAML_STREAM_END_EVENT;
  }

  if (parser->error == YAML_READER_ERROR || !parser->problem)
    return gst_cl_node_fail (root, "not valid %s: it holds control characters", syntax);
  /* Marks count characters. The last one may be half of a token, such as the "-" of a number. */
  if (parser->context && parser->problem_mark.index + 1 >= (gsize) g_utf8_strlen (text, -1))
    return gst_cl_node_fail (root, "line %u: something is left open, or " GST_CL_TRUNCATED,
        (guint) parser->context_mark.line + 1);

  const gboolean tab = *g_utf8_offset_to_pointer (text, parser->problem_mark.index) == '\t';
  return gst_cl_node_fail (root, "line %u: not valid %s: %s", (guint) parser->problem_mark.line + 1,
      syntax, tab ? "indent with spaces, not tabs" : parser->problem);
}

static void
copy_value (Reader *reader, GstClNode *to, const GstClNode *from)
{
  reader->n_copied += 1 + (from->numbers ? from->numbers->len : 0) +
      (from->text ? strlen (from->text) : 0) + (from->key ? strlen (from->key) : 0);
  if (reader->n_copied > MAX_COPIED)
    gst_cl_node_fail (to->root,
        "its aliases repeat more than %d values, which is the limit; write them out", MAX_COPIED);

  to->text = g_strdup (from->text);
  to->numbers = from->numbers ? g_array_ref (from->numbers) : NULL;
  for (guint i = 0; i < gst_cl_node_count_children (from) && gst_cl_node_is_ok (to); i++) {
    const GstClNode *child = gst_cl_node_get_child (from, i);

    copy_value (reader, gst_cl_node_add (to, child->key, child->line), child);
  }
}

static void read_children (Reader *reader, GstClNode *parent, const yaml_event_t *start);

static void
read_value (Reader *reader, GstClNode *node, const yaml_event_t *first)
{
  const yaml_char_t *anchor = NULL;

  if (first->type == YAML_ALIAS_EVENT) {
    const GstClNode *target = g_hash_table_lookup (reader->anchors, first->data.alias.anchor);

    if (target)
      copy_value (reader, node, target);
    else
      gst_cl_node_fail (
          node, "the alias *%.40s has no finished anchor before it", first->data.alias.anchor);
  } else if (first->type == YAML_SCALAR_EVENT) {
    const gchar *text = (const gchar *) first->data.scalar.value;
    const gsize prefix = g_str_has_prefix (text, JSON_BASE64) ? strlen (JSON_BASE64) : 0;

    anchor = first->data.scalar.anchor;
    gst_cl_tree_set_value (reader->builder, node, text + prefix,
        prefix || !g_strcmp0 ((const gchar *) first->data.scalar.tag, "tag:yaml.org,2002:binary"));
  } else {
    anchor = first->type == YAML_MAPPING_START_EVENT ? first->data.mapping_start.anchor
                                                     : first->data.sequence_start.anchor;
    read_children (reader, node, first);
    gst_cl_tree_join_rows (node);
  }
  if (anchor)
    g_hash_table_replace (reader->anchors, g_strdup ((const gchar *) anchor), node);
}

static void
read_children (Reader *reader, GstClNode *parent, const yaml_event_t *start)
{
  const gboolean is_mapping = start->type == YAML_MAPPING_START_EVENT;
  g_auto (yaml_event_t) key = { 0 };
  g_auto (yaml_event_t) value = { 0 };

  while ((!is_mapping || next_event (reader, &key)) && next_event (reader, &value)) {
    const gchar *name = key.type == YAML_SCALAR_EVENT ? (gchar *) key.data.scalar.value : NULL;
    GstClNode *node =
        gst_cl_node_add (parent, name, (is_mapping ? key : value).start_mark.line + 1);

    if (is_mapping && !name)
      gst_cl_node_fail (node, "a key should be plain text");
    if (name && g_str_equal (name, "<<"))
      gst_cl_node_fail (node, "merge keys are not read; write the entries out");
    /* In YAML's braces, "k1: 0,5" would be a k1 of 0, and a key "5" with an empty value. */
    if (name && g_ascii_isdigit (*name) &&
        start->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE &&
        value.start_mark.index == value.end_mark.index)
      gst_cl_node_fail (node, "has no value; if it follows a decimal comma, write a point");
    read_value (reader, node, &value);
  }
}

/* FileStorage appends to a file by starting a document, so the entries of all share one root. */
static void
read_documents (GstClTreeBuilder *builder, gboolean is_json)
{
  g_autoptr (GHashTable) anchors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (yaml_event_t) event = { 0 };
  Reader reader = { .builder = builder, .is_json = is_json, .anchors = anchors };

  if (!gst_cl_tree_seal (builder) || !yaml_parser_initialize (&reader.parser))
    return;
  yaml_parser_set_input_string (
      &reader.parser, (const guchar *) builder->standard->str, builder->standard->len);
  while (next_event (&reader, &event)) {
    if (event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT)
      read_children (&reader, builder->root, &event);
  }
  gst_cl_tree_join_rows (builder->root);
  yaml_parser_delete (&reader.parser);
}

/* Drops a directive, since "%YAML:1.0" is not YAML, and gives "key:value" its space. */
static const gchar *
copy_line_start (GString *out, const gchar *text, const gchar *end)
{
  const gchar *key = text;

  while (key < end && (*key == ' ' || *key == '\t'))
    key++;
  if (key < end && strchr ("%#\r\n", *key))
    return gst_cl_text_skip_line (key, end);

  const gchar *after = key;
  while (after < end && (g_ascii_isalnum (*after) || *after == '_' || *after == '.'))
    after++;
  if (after == key || end - after < 2 || *after != ':' || g_ascii_isspace (after[1]))
    return text;
  g_string_append_c (g_string_append_len (out, text, after + 1 - text), ' ');
  return after + 1;
}

void
gst_cl_tree_read_yaml (GstClTreeBuilder *builder, const gchar *text, const gchar *end)
{
  GString *out = builder->standard;

  text = copy_line_start (out, text, end);
  while (text < end && out->len <= GST_CL_TREE_MAX_TEXT) {
    const gchar c = *text++;

    g_string_append_c (out, c);
    if (c == '[')
      text = gst_cl_tree_lift (builder, text, end, ",", "]");
    else if (c == '\n' || c == '\r')
      text = copy_line_start (out, text, end);
    else if (c == '\\' && text < end && *text == '\\')
      g_string_append_c (out, *text++);
    else if (c == '\\' && text < end && *text == '\'')
      g_string_truncate (out, out->len - 1); /* FileStorage's escape, which YAML does not have */
  }
  read_documents (builder, FALSE);
}

/* libyaml reads JSON, but for FileStorage's comments and some escapes. No text that has a meaning
 * here needs an escape, so each becomes a space. */
void
gst_cl_tree_read_json (GstClTreeBuilder *builder, const gchar *text, const gchar *end)
{
  GString *out = builder->standard;
  gchar quote = '\0';

  while (text < end && out->len <= GST_CL_TREE_MAX_TEXT) {
    const gchar c = *text++;

    if (!quote && c == '/' && text < end && (*text == '/' || *text == '*')) {
      text = *text == '/' ? gst_cl_text_skip_line (text, end)
                          : gst_cl_tree_skip (builder, text + 1, end, "*/");
    } else if (!quote && c == ':') {
      gsize key_end = out->len;

      /* YAML wants it on the line of its key, and before a space. */
      while (key_end > 0 && g_ascii_isspace (out->str[key_end - 1]))
        key_end--;
      g_string_insert (out, key_end, ": ");
    } else if (quote && c == '\\' && text < end) {
      g_string_append_c (out, ' ');
      text++;
    } else {
      g_string_append_c (out, g_ascii_iscntrl (c) && c != '\n' ? ' ' : c);
      if (quote ? c == quote : c == '"' || c == '\'')
        quote = quote ? '\0' : c;
      else if (!quote && c == '[')
        text = gst_cl_tree_lift (builder, text, end, ",", "]");
    }
  }
  read_documents (builder, TRUE);
}
