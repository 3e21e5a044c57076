/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checked values of a site file. */
#include "sitevalues.h"

#include "gstcllabels.h"
#include "refuse.h"

/* Aliases can make many of few. */
#define MAX_VALUES 1000000
#define MAX_COORDINATE 1e6

gboolean
value_fail (ValueReader *reader, const YamlNode *node, const gchar *format, ...)
{
  va_list arguments;

  if (reader->error)
    return FALSE;
  va_start (arguments, format);
  reader->error =
      g_error_new_valist (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, format, arguments);
  va_end (arguments);
  g_prefix_error (&reader->error, "line %u: ", (node->key ? node->key : node)->line);
  return FALSE;
}

gboolean
value_fail_with (ValueReader *reader, const YamlNode *node, GError *cause)
{
  if (cause) {
    value_fail (reader, node, "%s", cause->message);
    g_error_free (cause);
  }
  return FALSE;
}

gboolean
value_is_given (const ValueReader *reader, const YamlNode *node)
{
  return !reader->error && node && node->kind != YAML_KIND_EMPTY;
}

static const gchar *
name_of (const YamlNode *node)
{
  return node->key ? node->key->text : "this";
}

static gboolean
refuse_key (ValueReader *reader, const YamlNode *map, const YamlNode *entry, GStrv keys)
{
  g_autofree gchar *known = g_strjoinv (", ", keys);

  /* Between braces, the rest of a password that has a comma looks like this. */
  if (map->is_flow && entry->kind == YAML_KIND_EMPTY)
    return value_fail (reader, entry,
        "a key has no value. Put a space after each colon, and quotes around a value that has a "
        "comma");
  return value_fail (reader, entry, "\"%.*s\" is not a key here. The keys are: %s",
      (gint) strcspn (entry->key->text, ":=@"), entry->key->text, known);
}

gboolean
value_is_map (ValueReader *reader, const YamlNode *node, const gchar *keys)
{
  if (!value_is_given (reader, node))
    return FALSE;

  g_auto (GStrv) known = keys ? g_strsplit (keys, " ", -1) : NULL;

  if (node->kind != YAML_KIND_MAP)
    return value_fail (reader, node, "%s must hold keys with values, each written as `%s: ...`",
        name_of (node), known ? known[0] : "name");
  for (guint i = 0; known && i < yaml_count (node); i++) {
    if (!g_strv_contains ((const gchar *const *) known, yaml_child (node, i)->key->text))
      return refuse_key (reader, node, yaml_child (node, i), known);
  }
  return TRUE;
}

gchar *
value_get_text (ValueReader *reader, const YamlNode *node)
{
  if (!value_is_given (reader, node))
    return NULL;
  if (node->kind != YAML_KIND_TEXT)
    value_fail (reader, node, "%s must be one value", name_of (node));
  if (++reader->n_values > MAX_VALUES)
    value_fail (reader, node, "the file has more than the limit of %d values", MAX_VALUES);

  g_autofree gchar *text = reader->error ? NULL : yaml_expand (node, &reader->error);

  if (!text || (!*text && !value_fail (reader, node, "%s is empty", name_of (node))))
    return NULL;
  g_checksum_update (reader->digest, (const guchar *) name_of (node), -1);
  g_checksum_update (reader->digest, (const guchar *) text, (gssize) strlen (text) + 1);
  return g_steal_pointer (&text);
}

gchar *
value_get_path (ValueReader *reader, const YamlNode *node)
{
  g_autofree gchar *text = value_get_text (reader, node);

  if (text && g_str_has_prefix (text, "~/"))
    return g_build_filename (g_get_home_dir (), text + 2, NULL);
  return text ? g_canonicalize_filename (text, reader->folder) : NULL;
}

GstClUrl *
value_get_url (ValueReader *reader, const YamlNode *node, const gchar *const *schemes)
{
  g_autofree gchar *text = value_get_text (reader, node);
  g_autoptr (GError) error = NULL;
  GstClUrl *url = text ? gst_cl_url_parse (text, schemes, &error) : NULL;

  if (error)
    value_fail (reader, node, "%s %s", name_of (node), error->message);
  return url;
}

GStrv
value_get_words (ValueReader *reader, const YamlNode *node)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (node && node->kind != YAML_KIND_LIST) {
    g_autofree gchar *text = value_get_text (reader, node);
    GStrv words = gst_cl_labels_parse (text);

    if (words)
      return words;
    value_fail (reader, node, "%s must be a list, such as [a, b]", name_of (node));
  }
  for (guint i = 0; i < yaml_count (node); i++) {
    g_autofree gchar *word = value_get_text (reader, yaml_child (node, i));

    if (word)
      g_strv_builder_add (builder, word);
    else
      value_fail (reader, node, "%s has an empty item", name_of (node));
  }
  return g_strv_builder_end (builder);
}

void
value_read_number (
    ValueReader *reader, const YamlNode *node, gdouble least, gdouble most, gdouble *number)
{
  g_autofree gchar *text = value_get_text (reader, node);

  if (text && !(yaml_parse_number (text, number) && *number >= least && *number <= most))
    value_fail (reader, node, "%s must be a number from %.10g to %.10g, without a unit",
        node->key ? node->key->text : "each item", least, most);
}

void
value_read_rows (
    ValueReader *reader, const YamlNode *node, guint width, const gchar *example, GArray *numbers)
{
  if (value_is_given (reader, node) && node->kind != YAML_KIND_LIST)
    value_fail (reader, node, "%s must be written as %s", name_of (node), example);
  for (guint i = 0; i < yaml_count (node) && !reader->error; i++) {
    const YamlNode *row = yaml_child (node, i);
    gboolean is_whole = row->kind == YAML_KIND_LIST && yaml_count (row) == width;

    for (guint j = 0; is_whole && j < width; j++) {
      gdouble number = 0;

      is_whole = yaml_child (row, j)->kind == YAML_KIND_TEXT;
      if (is_whole)
        value_read_number (reader, yaml_child (row, j), -MAX_COORDINATE, MAX_COORDINATE, &number);
      g_array_append_val (numbers, number);
    }
    if (!is_whole)
      value_fail (reader, row, "each item of %s must have %u numbers, as in %s", name_of (node),
          width, example);
  }
}
