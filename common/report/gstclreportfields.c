/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checked reading of named values, alike from a JSON object and from a row of cells. */
#include "gstclreportfields.h"

#include "gstcllinereader.h"
#include "gstclnumbers.h"

#include <math.h>

#define MAX_DEPTH 16

/* One of the two, or neither if the value is missing. A string in JSON is read as a cell is. */
typedef struct {
  JsonNode *node;
  const gchar *text;
  const GstClCsvRow *row; /* of the cell, if it is one */
} Value;

static Value
value_of (JsonNode *node)
{
  if (!node || JSON_NODE_HOLDS_NULL (node))
    return (Value){ 0 };
  return json_node_get_value_type (node) == G_TYPE_STRING
      ? (Value){ .text = json_node_get_string (node) }
      : (Value){ node };
}

static Value
find (const GstClReportFields *fields, const gchar *name)
{
  if (*fields->error)
    return (Value){ 0 };
  if (fields->json)
    return value_of (json_object_get_member (fields->json, name));

  const gchar *cell = gst_cl_csv_row_get (
      fields->csv, GPOINTER_TO_UINT (g_hash_table_lookup (fields->columns, name)) - 1);

  return (Value){ .text = *cell ? cell : NULL, .row = fields->csv };
}

static gboolean
is_missing (Value value)
{
  return !value.node && !value.text;
}

gboolean
gst_cl_report_fields_know (const GstClReportFields *fields, const gchar *name)
{
  return fields->json ? json_object_has_member (fields->json, name)
                      : g_hash_table_contains (fields->columns, name);
}

gboolean
gst_cl_report_fields_have (const GstClReportFields *fields, const gchar *name)
{
  return !is_missing (find (fields, name));
}

void
gst_cl_report_fields_require (const GstClReportFields *fields, const gchar *const *names)
{
  for (; *names && !*fields->error; names++) {
    if (is_missing (find (fields, *names)))
      (void) GST_CL_BAD_LINE (fields->error, fields->line, "%s is missing", *names);
  }
}

void
gst_cl_report_fields_refuse (
    const GstClReportFields *fields, const gchar *name, const gchar *wanted)
{
  const Value value = find (fields, name);
  g_autofree gchar *text = value.node ? json_to_string (value.node, FALSE) : g_strdup (value.text);

  if (text)
    (void) GST_CL_BAD_LINE (
        fields->error, fields->line, "%s is '%.40s', but must be %s", name, text, wanted);
}

void
gst_cl_report_fields_fail (const GstClReportFields *fields, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (!*fields->error)
    (void) GST_CL_BAD_LINE (fields->error, fields->line, "%s", text);
}

static GstClCellKind
read_text_as_number (Value value, gdouble *number)
{
  static const GstClCsvRow no_row = { ',' };

  return gst_cl_csv_row_read_number (value.row ? value.row : &no_row, value.text, number);
}

static gboolean
to_number (Value value, gdouble *number)
{
  if (value.text)
    return read_text_as_number (value, number) == GST_CL_CELL_NUMBER;

  const GType type = json_node_get_value_type (value.node);

  if (type != G_TYPE_INT64 && type != G_TYPE_DOUBLE)
    return FALSE;
  *number = json_node_get_double (value.node);
  return TRUE;
}

static gdouble
get_number (const GstClReportFields *fields, const gchar *name, gboolean whole, gdouble least,
    gdouble most, gdouble fallback)
{
  const Value value = find (fields, name);
  gdouble number;

  if (is_missing (value))
    return fallback;
  if (!to_number (value, &number)) {
    gst_cl_report_fields_refuse (fields, name,
        value.text && read_text_as_number (value, &number) == GST_CL_CELL_AMBIGUOUS
            ? "a number with one reading. Save the file without thousands separators, and with "
              "more or fewer than three decimals"
            : "a number");
  } else if (whole ? gst_cl_number_is_whole (number, least, most)
                   : number >= least && number <= most) {
    return number;
  } else if (!isnan (number) || !isnan (fallback)) {
    g_autofree gchar *wanted =
        g_strdup_printf ("a %snumber from %.16g to %.16g", whole ? "whole " : "", least, most);

    gst_cl_report_fields_refuse (fields, name, wanted);
  }
  return fallback;
}

gdouble
gst_cl_report_fields_get_number (const GstClReportFields *fields, const gchar *name, gdouble least,
    gdouble most, gdouble fallback)
{
  return get_number (fields, name, FALSE, least, most, fallback);
}

gdouble
gst_cl_report_fields_need_number (
    const GstClReportFields *fields, const gchar *name, gdouble least, gdouble most)
{
  const gdouble number = get_number (fields, name, FALSE, least, most, INFINITY);

  if (!isinf (number))
    return number;
  gst_cl_report_fields_require (fields, (const gchar *[]){ name, NULL });
  return least;
}

gfloat
gst_cl_report_fields_get_float (const GstClReportFields *fields, const gchar *name, gfloat fallback)
{
  return (gfloat) get_number (fields, name, FALSE, -G_MAXFLOAT, G_MAXFLOAT, fallback);
}

gboolean
gst_cl_report_fields_is_number (const GstClReportFields *fields, const gchar *name)
{
  const Value value = find (fields, name);
  gdouble number;

  return !is_missing (value) && to_number (value, &number);
}

gint64
gst_cl_report_fields_get_whole (
    const GstClReportFields *fields, const gchar *name, gint64 least, gint64 most, gint64 fallback)
{
  return (gint64) get_number (fields, name, TRUE, least, most, fallback);
}

gboolean
gst_cl_report_fields_get_flag (const GstClReportFields *fields, const gchar *name)
{
  const Value value = find (fields, name);

  if (value.node && json_node_get_value_type (value.node) == G_TYPE_BOOLEAN)
    return json_node_get_boolean (value.node);
  if (value.text && g_ascii_strcasecmp (value.text, "true") == 0)
    return TRUE;

  gdouble number = 0;

  if (!is_missing (value) && !(value.text && g_ascii_strcasecmp (value.text, "false") == 0) &&
      !(to_number (value, &number) && (number == 0 || number == 1)))
    gst_cl_report_fields_refuse (fields, name, "true or false");
  return number == 1;
}

static gboolean
is_text (Value value)
{
  return value.text && g_utf8_validate (value.text, -1, NULL);
}

const gchar *
gst_cl_report_fields_get_text (
    const GstClReportFields *fields, const gchar *name, const gchar *fallback)
{
  const Value value = find (fields, name);

  if (is_text (value))
    return value.text;
  gst_cl_report_fields_refuse (fields, name, "text in UTF-8");
  return fallback;
}

JsonArray *
gst_cl_report_fields_get_list (const GstClReportFields *fields, const gchar *name)
{
  const Value value = find (fields, name);

  if (value.node && JSON_NODE_HOLDS_ARRAY (value.node))
    return json_node_get_array (value.node);
  gst_cl_report_fields_refuse (fields, name, "a list");
  return NULL;
}

GStrv
gst_cl_report_fields_get_words (const GstClReportFields *fields, const gchar *name)
{
  if (!fields->json) {
    const gchar *cell = gst_cl_report_fields_get_text (fields, name, NULL);

    return cell ? g_strsplit (cell, "|", -1) : NULL;
  }

  JsonArray *list = gst_cl_report_fields_get_list (fields, name);
  const guint count = list ? json_array_get_length (list) : 0;
  g_auto (GStrv) words = count ? g_new0 (gchar *, count + 1) : NULL;

  for (guint i = 0; i < count; i++) {
    const Value word = value_of (json_array_get_element (list, i));

    if (!is_text (word)) {
      gst_cl_report_fields_refuse (fields, name, "a list of texts");
      return NULL;
    }
    words[i] = g_strdup (word.text);
  }
  return g_steal_pointer (&words);
}

static gboolean
append_numbers (GArray *numbers, Value value)
{
  gdouble number = NAN;

  if (value.node && JSON_NODE_HOLDS_ARRAY (value.node)) {
    JsonArray *list = json_node_get_array (value.node);

    for (guint i = 0; i < json_array_get_length (list); i++) {
      if (!append_numbers (numbers, value_of (json_array_get_element (list, i))))
        return FALSE;
    }
    return TRUE;
  }
  if (!is_missing (value) && !(to_number (value, &number) && gst_cl_number_is_finite (number)))
    return FALSE;
  g_array_append_val (numbers, number);
  return TRUE;
}

/* gdouble; NULL if there is anything else. */
static GArray *
to_numbers (Value value)
{
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_auto (GStrv) cells = g_strsplit (value.text ? value.text : "", "|", -1);
  gboolean read = !value.node || append_numbers (numbers, value);

  for (gchar **cell = cells; read && *cell; cell++)
    read = append_numbers (numbers, (Value){ .text = **cell ? *cell : NULL });
  return read ? g_steal_pointer (&numbers) : NULL;
}

GArray *
gst_cl_report_fields_get_floats (const GstClReportFields *fields, const gchar *name, gboolean pairs)
{
  const Value value = find (fields, name);
  g_autoptr (GArray) numbers = is_missing (value) ? NULL : to_numbers (value);

  if (!numbers || (pairs && numbers->len % 2)) {
    gst_cl_report_fields_refuse (fields, name, pairs ? "pairs of numbers" : "numbers");
    return NULL;
  }

  GArray *floats = numbers->len ? g_array_new (FALSE, FALSE, sizeof (gfloat)) : NULL;

  for (guint i = 0; i < numbers->len; i++)
    g_array_append_vals (floats, &(gfloat){ (gfloat) g_array_index (numbers, gdouble, i) }, 1);
  return floats;
}

void
gst_cl_report_fields_get_matrix (
    const GstClReportFields *fields, const gchar *name, gdouble matrix[9])
{
  g_autoptr (GArray) numbers = to_numbers (find (fields, name));
  gboolean whole = numbers && numbers->len == 9;

  for (guint i = 0; whole && i < 9; i++) {
    matrix[i] = g_array_index (numbers, gdouble, i);
    whole = !isnan (matrix[i]);
  }
  if (!whole)
    gst_cl_report_fields_refuse (fields, name, "9 numbers");
}

JsonObject *
gst_cl_report_fields_get_object (const GstClReportFields *fields, const gchar *name)
{
  const Value value = find (fields, name);

  return value.node && JSON_NODE_HOLDS_OBJECT (value.node) ? json_node_get_object (value.node)
                                                           : NULL;
}

/* JSON-GLib recurses without a limit, and takes comments and single quotes that could hide
 * brackets from this count. */
static gboolean
is_plain_and_shallow (const gchar *text)
{
  gboolean quoted = FALSE;

  for (gint depth = 0; *text; text++) {
    if (quoted && *text == '\\' && text[1]) {
      text++;
    } else if (*text == '"') {
      quoted = !quoted;
    } else if (!quoted) {
      depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
      if (depth > MAX_DEPTH || strchr ("'/#", *text) ||
          (depth <= 0 && *text == '}' && text[1 + strspn (text + 1, " \t")]))
        return FALSE;
    }
  }
  return TRUE;
}

JsonObject *
gst_cl_report_parse_object (const gchar *text)
{
  g_autoptr (JsonParser) parser = json_parser_new ();

  if (text[strspn (text, " \t")] != '{' || !is_plain_and_shallow (text) ||
      !json_parser_load_from_data (parser, text, -1, NULL))
    return NULL;
  return json_node_dup_object (json_parser_get_root (parser));
}

JsonObject *
gst_cl_report_fields_dup_object (const GstClReportFields *fields, const gchar *name)
{
  const Value value = find (fields, name);
  JsonObject *object = NULL;

  if (value.text) {
    g_autofree gchar *text = g_strdelimit (g_strdup (value.text), "'", '"');

    object = gst_cl_report_parse_object (text);
  } else if (value.node && JSON_NODE_HOLDS_OBJECT (value.node)) {
    object = json_node_dup_object (value.node);
  }
  if (!object)
    gst_cl_report_fields_refuse (fields, name, "numbers with names, such as x1, y1, x2 and y2");
  return object;
}
