/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FileStorage's XML, through libxml2's events. No document type is read, so there is no entity to
 * expand or to fetch. */
#include "gstcltreebuilder.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

/* libxml2 compares each attribute of an element with every other. */
#define MAX_ATTRIBUTES 256
#define CHUNK_SIZE 65536

typedef struct {
  GstClTreeBuilder *builder;
  xmlParserCtxt *parser;
  GstClNode *open; /* NULL outside the outermost element */
  GString *text; /* since the last tag */
  gboolean base64, is_complete;
} Reader;

/* Comments go because OpenCV allows "--" in them, and the declaration because OpenCV allows text
 * before it and ignores its encoding. FileStorage escapes control characters, which XML forbids. */
static void
copy_as_standard (GstClTreeBuilder *builder, const gchar *text, const gchar *end)
{
  GString *out = builder->standard;
  guint n_attributes = 0;
  gboolean opens = FALSE;

  while (text < end && out->len <= GST_CL_TREE_MAX_TEXT && gst_cl_node_is_ok (builder->root)) {
    const gchar c = *text++;

    if (c == '<' && gst_cl_text_starts_with (text, end, "!--")) {
      text = gst_cl_tree_skip (builder, text + strlen ("!--"), end, "-->");
    } else if (c == '<' && gst_cl_text_starts_with (text, end, "?")) {
      text = gst_cl_tree_skip (builder, text, end, "?>");
    } else if (c == '<' && gst_cl_text_starts_with (text, end, "!DOCTYPE")) {
      gst_cl_node_fail (
          builder->root, "XML with a DOCTYPE or entities is not read; remove the DOCTYPE");
    } else if (c == '&' && end - text >= 5 && text[0] == '#' && text[1] == 'x' && text[2] <= '1' &&
        text[4] == ';') {
      g_string_append_c (out, ' ');
      text += strlen ("#x1f;");
    } else {
      g_string_append_c (out, c);
      if (c == '>' && opens)
        text = gst_cl_tree_lift (builder, text, end, "", "</");
      opens = c == '<' ? !gst_cl_text_starts_with (text, end, "/") : opens && c != '>';
      n_attributes = c == '<' ? 0 : n_attributes + (c == '=');
      if (n_attributes > MAX_ATTRIBUTES)
        gst_cl_node_fail (builder->root,
            "an element has more than %d attributes, which is the limit", MAX_ATTRIBUTES);
    }
  }
}

static GstClNode *
add_child (Reader *reader, const gchar *key)
{
  return gst_cl_node_add (reader->open, key, xmlSAX2GetLineNumber (reader->parser));
}

/* Text beside elements becomes an item of its own, so that no number vanishes from a list. */
static void
add_loose_text (Reader *reader)
{
  if (reader->text->str[strspn (reader->text->str, " \t\r\n")])
    gst_cl_tree_set_value (reader->builder, add_child (reader, NULL), reader->text->str, FALSE);
}

static void
on_start (gpointer data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
    gint n_namespaces, const xmlChar **namespaces, gint n_attributes, gint n_defaulted,
    const xmlChar **attributes)
{
  Reader *reader = data;

  if (reader->open) {
    add_loose_text (reader);
    reader->open = add_child (reader, g_str_equal (name, "_") ? NULL : (const gchar *) name);
  } else {
    reader->open = reader->builder->root;
  }
  g_string_truncate (reader->text, 0);

  /* Each attribute is its name, prefix, URI, and the start and end of its value. */
  reader->base64 = FALSE;
  for (gint i = 0; i < n_attributes; i++, attributes += 5) {
    if (g_str_equal (attributes[0], "type_id"))
      reader->base64 = gst_cl_text_starts_with (
          (const gchar *) attributes[3], (const gchar *) attributes[4], "binary");
  }
  if (!gst_cl_node_is_ok (reader->open))
    xmlStopParser (reader->parser);
}

static void
on_end (gpointer data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
  Reader *reader = data;

  if (reader->open->children) {
    add_loose_text (reader);
    gst_cl_tree_join_rows (reader->open);
  } else {
    gst_cl_tree_set_value (reader->builder, reader->open, reader->text->str, reader->base64);
  }
  g_string_truncate (reader->text, 0);
  reader->open = reader->open->parent;
  reader->is_complete = !reader->open;
}

static void
on_text (gpointer data, const xmlChar *text, gint length)
{
  g_string_append_len (((Reader *) data)->text, (const gchar *) text, length);
}

void
gst_cl_tree_read_xml (GstClTreeBuilder *builder, const gchar *text, const gchar *end)
{
  static gsize initialised;
  const GString *standard = builder->standard;
  g_autoptr (GString) pending = g_string_new (NULL);
  Reader reader = { .builder = builder, .text = pending };
  xmlSAXHandler handler = { .initialized = XML_SAX2_MAGIC,
    .startElementNs = on_start,
    .endElementNs = on_end,
    .characters = on_text };

  if (g_once_init_enter (&initialised)) {
    xmlInitParser ();
    g_once_init_leave (&initialised, TRUE);
  }
  copy_as_standard (builder, text, end);
  if (!gst_cl_tree_seal (builder))
    return;

  reader.parser = xmlCreatePushParserCtxt (&handler, &reader, NULL, 0, NULL);
  xmlCtxtUseOptions (reader.parser, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
  for (gsize at = 0; at < standard->len && reader.parser->wellFormed; at += CHUNK_SIZE)
    xmlParseChunk (reader.parser, standard->str + at, MIN (CHUNK_SIZE, standard->len - at), FALSE);

  const xmlError *cause = xmlCtxtGetLastError (reader.parser);
  const gchar *message = cause && cause->message ? cause->message : "unknown fault";
  if (!reader.parser->wellFormed)
    gst_cl_node_fail (builder->root, "line %d: not valid XML: %.*s", cause ? cause->line : 0,
        (gint) MIN (strcspn (message, "\n"), 200), message);
  if (!reader.is_complete)
    gst_cl_node_fail (builder->root, GST_CL_TRUNCATED);
  xmlFreeParserCtxt (reader.parser);
}
