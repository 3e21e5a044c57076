/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attributes in the cells of CSV, and back from there and from JSON. */
#include "gstclattributecells.h"

#include <math.h>

#define UNESCAPED " !\"#$&'()*+,/:;<>?@[\\]^`{}"

/* They are interned, and so never freed. */
#define MAX_NAMES 1024

static void
append_number (GString *cell, const GValue *number)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (
      cell, g_ascii_formatd (digits, sizeof digits, "%.7g", g_value_get_double (number)));
}

/* NULL if @attribute has nothing for that column. */
static const GValue *
choose_value (const GstStructure *attribute, const gchar *column)
{
  const GValue *value = gst_structure_get_value (attribute, "value");
  const GValue *confidence = gst_structure_get_value (attribute, "confidence");

  if (g_str_equal (column, GST_CL_CONFIDENCES_COLUMN))
    return confidence && isfinite (g_value_get_double (confidence)) ? confidence : NULL;
  return G_VALUE_HOLDS_STRING (value) == g_str_equal (column, GST_CL_VALUES_COLUMN) ? value : NULL;
}

gchar *
gst_cl_attributes_to_cell (const GstStructure *attributes, const gchar *column)
{
  GString *cell = g_string_new (NULL);

  for (gint i = 0; i < gst_structure_n_fields (attributes); i++) {
    const gchar *name = gst_structure_nth_field_name (attributes, i);
    const GValue *value =
        choose_value (gst_value_get_structure (gst_structure_get_value (attributes, name)), column);

    if (!value)
      continue;
    g_string_append (cell, cell->len ? "|" : "");
    g_string_append_c (g_string_append_uri_escaped (cell, name, UNESCAPED, TRUE), '=');
    if (G_VALUE_HOLDS_STRING (value))
      g_string_append_uri_escaped (cell, g_value_get_string (value), UNESCAPED, TRUE);
    else if (G_VALUE_HOLDS_DOUBLE (value))
      append_number (cell, value);
    for (guint j = 0; GST_VALUE_HOLDS_ARRAY (value) && j < gst_value_array_get_size (value); j++)
      append_number (g_string_append (cell, j ? " " : ""), gst_value_array_get_value (value, j));
  }
  return g_string_free (cell, FALSE);
}

/* A percent sign that was typed by hand stands for itself. */
static gchar *
unescape (const gchar *text)
{
  gchar *plain = g_uri_unescape_string (text, NULL);

  return plain ? plain : g_strdup (text);
}

static JsonNode *
split_numbers (const gchar *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  g_autoptr (JsonArray) numbers = json_array_new ();

  for (gchar **word = words; *word; word++)
    json_array_add_string_element (numbers, *word);
  return json_node_init_array (json_node_alloc (), numbers);
}

/* Adds the pairs of a @column to @all, as JSON has them under @key. */
static void
read_cell (JsonObject *all, const GstClReportFields *row, const gchar *column, const gchar *key)
{
  g_auto (GStrv) pairs = gst_cl_report_fields_get_words (row, column);

  for (gchar **pair = pairs; pair && *pair; pair++) {
    g_auto (GStrv) parts = g_strsplit (*pair, "=", 2);

    if (g_strv_length (parts) != 2)
      continue;

    g_autofree gchar *name = unescape (parts[0]), *text = unescape (parts[1]);

    if (!json_object_has_member (all, name))
      json_object_set_object_member (all, name, json_object_new ());
    json_object_set_member (json_object_get_object_member (all, name), key,
        g_str_equal (column, GST_CL_VECTORS_COLUMN)
            ? split_numbers (text)
            : json_node_init_string (json_node_alloc (), text));
  }
}

static JsonObject *
dup_all (const GstClReportFields *fields)
{
  JsonObject *all = gst_cl_report_fields_get_object (fields, "attributes");

  if (fields->json)
    return all ? json_object_ref (all) : NULL;
  if (!gst_cl_report_fields_have (fields, GST_CL_VALUES_COLUMN) &&
      !gst_cl_report_fields_have (fields, GST_CL_VECTORS_COLUMN))
    return NULL;
  all = json_object_new ();
  read_cell (all, fields, GST_CL_VALUES_COLUMN, "value");
  read_cell (all, fields, GST_CL_CONFIDENCES_COLUMN, "confidence");
  read_cell (all, fields, GST_CL_VECTORS_COLUMN, "value");
  return all;
}

static GstClAttribute *
read_attribute (const GstClReportFields *fields, const gchar *name, GHashTable *names)
{
  JsonNode *value = fields->json ? json_object_get_member (fields->json, "value") : NULL;

  if (!*name || !value ||
      !(JSON_NODE_HOLDS_ARRAY (value) || json_node_get_value_type (value) == G_TYPE_STRING))
    return NULL;
  if (!g_hash_table_contains (names, name) && g_hash_table_size (names) == MAX_NAMES) {
    gst_cl_report_fields_fail (
        fields, "more than the limit of %d different names of attributes", MAX_NAMES);
    return NULL;
  }
  g_hash_table_add (names, (gpointer) g_intern_string (name));
  if (!JSON_NODE_HOLDS_ARRAY (value))
    return gst_cl_attribute_new (name, json_node_get_string (value),
        gst_cl_report_fields_get_float (fields, "confidence", NAN));

  g_autoptr (GArray) numbers = gst_cl_report_fields_get_floats (fields, "value", FALSE);

  return numbers ? gst_cl_attribute_new_vector (name, (gfloat *) numbers->data, numbers->len)
                 : NULL;
}

GPtrArray *
gst_cl_attributes_read (const GstClReportFields *fields, GHashTable *names)
{
  g_autoptr (JsonObject) all = dup_all (fields);
  g_autoptr (GList) members = all ? json_object_get_members (all) : NULL;
  const GstClReportFields outer = { all, .line = fields->line, .error = fields->error };
  GPtrArray *list = NULL;

  for (const GList *name = members; name; name = name->next) {
    GstClReportFields inner = outer;

    inner.json = gst_cl_report_fields_get_object (&outer, name->data);

    g_autoptr (GstClAttribute) attribute = read_attribute (&inner, name->data, names);

    if (attribute)
      gst_cl_attributes_put (&list, attribute);
  }
  return list;
}
