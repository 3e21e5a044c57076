/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records as JSON lines, CSV and MOT. */
#include "gstclrecordtext.h"

#include "gstclattributecells.h"
#include "gstclcsvrow.h"
#include "gstclobjectmeta.h"
#include "gstclobjectprivate.h"

#include <json-glib/json-glib.h>
#include <math.h>

/* New columns go at the end, where they break nobody's reader. */
#define FIRST_COLUMNS \
  "frame,pts,source,time,searched,kind,id,label,x,y,width,height,confidence,track,parent,carried," \
  "dx,dy,age,strength,error,lost"
#define ALL_COLUMNS \
  FIRST_COLUMNS \
  ",stream-time,tentative,zones,landmarks,frame-width,frame-height,type,name,to,seconds,occupancy" \
  ",motion,correction,cut,run,partial,unverified,object-kind,detected-label,tracklet,speed," \
  "direction,old-label,landmark-confidences," GST_CL_VALUES_COLUMN "," GST_CL_CONFIDENCES_COLUMN \
  "," GST_CL_VECTORS_COLUMN

static const gchar *const frame_columns[] = { "frame", "pts", "source", "time", "searched",
  "stream-time", "frame-width", "frame-height", "run", "partial", NULL };

static void
append_real (GString *text, gdouble number)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (text, g_ascii_formatd (digits, sizeof digits, "%.7g", number));
}

/* Exact, whatever the size. */
static void
append_seconds (GString *text, GstClockTime time)
{
  g_string_append_printf (
      text, "%" G_GUINT64_FORMAT ".%09u", time / GST_SECOND, (guint) (time % GST_SECOND));
  while (text->str[text->len - 1] == '0' && text->str[text->len - 2] != '.')
    g_string_truncate (text, text->len - 1);
}

/* A number or a truth value, the same in JSON and CSV. FALSE if it has none. */
static gboolean
append_scalar (GString *text, const gchar *field, const GValue *value)
{
  if (g_str_equal (field, "pts") || g_str_equal (field, "stream-time")) {
    if (!GST_CLOCK_TIME_IS_VALID (g_value_get_uint64 (value)))
      return FALSE;
    append_seconds (text, g_value_get_uint64 (value));
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    if (!isfinite (g_value_get_double (value)))
      return FALSE;
    append_real (text, g_value_get_double (value));
  } else {
    g_autofree gchar *word = gst_value_serialize (value);

    g_string_append (text, word);
  }
  return TRUE;
}

static void
append_json_string (GString *text, const gchar *words)
{
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), words);
  g_autofree gchar *quoted = json_to_string (node, FALSE);

  /* JSON-GLib 1.6 leaves the last control character bare, which parsers refuse. */
  for (const gchar *at = quoted; *at; at++) {
    if (*at == '\x1f')
      g_string_append (text, "\\u001f");
    else
      g_string_append_c (text, *at);
  }
}

static void append_json_value (GString *text, const gchar *field, const GValue *value);

static void
append_json_object (GString *text, const GstStructure *structure)
{
  const gboolean has_users_keys = gst_structure_has_name (structure, "attributes");

  g_string_append_c (text, '{');
  for (gint i = 0; i < gst_structure_n_fields (structure); i++) {
    const gchar *field = gst_structure_nth_field_name (structure, i);

    g_string_append (text, i ? "," : "");
    if (has_users_keys)
      append_json_string (text, field);
    else
      g_string_append_c (g_string_append (g_string_append_c (text, '"'), field), '"');
    g_string_append_c (text, ':');
    append_json_value (text, field, gst_structure_get_value (structure, field));
  }
  g_string_append_c (text, '}');
}

static void
append_json_value (GString *text, const gchar *field, const GValue *value)
{
  if (GST_VALUE_HOLDS_STRUCTURE (value)) {
    append_json_object (text, gst_value_get_structure (value));
  } else if (GST_VALUE_HOLDS_ARRAY (value)) {
    g_string_append_c (text, '[');
    for (guint i = 0; i < gst_value_array_get_size (value); i++) {
      g_string_append (text, i ? "," : "");
      append_json_value (text, field, gst_value_array_get_value (value, i));
    }
    g_string_append_c (text, ']');
  } else if (G_VALUE_HOLDS_STRING (value)) {
    append_json_string (text, g_value_get_string (value));
  } else if (!append_scalar (text, field, value)) {
    g_string_append (text, "null");
  }
}

void
gst_cl_record_append_json (GString *text, const GstStructure *record)
{
  append_json_object (text, record);
  g_string_append_c (text, '\n');
}

/* An apostrophe keeps a spreadsheet from running a cell that starts as a formula does. */
static void
append_csv_text (GString *text, const gchar *words)
{
  g_autoptr (GString) cell = g_string_new (words);
  const gboolean needs_quotes = strpbrk (words, "\",;\r\n") ||
      (*words && (*words == ' ' || g_ascii_isspace (words[cell->len - 1])));

  if (*words && strchr (GST_CL_FORMULA_STARTS, *words))
    g_string_prepend_c (cell, '\'');
  g_string_replace (cell, "\"", "\"\"", 0);
  g_string_append_printf (text, needs_quotes ? "\"%s\"" : "%s", cell->str);
}

/* Lists, and lists within them, are joined with bars. */
static void
append_joined (GString *text, const gchar *field, const GValue *value)
{
  if (GST_VALUE_HOLDS_ARRAY (value)) {
    for (guint i = 0; i < gst_value_array_get_size (value); i++) {
      g_string_append (text, i ? "|" : "");
      append_joined (text, field, gst_value_array_get_value (value, i));
    }
  } else if (G_VALUE_HOLDS_STRING (value)) {
    g_string_append (text, g_value_get_string (value));
  } else {
    append_scalar (text, field, value);
  }
}

static void
append_csv_cell (GString *text, const gchar *field, const GValue *value)
{
  if (GST_VALUE_HOLDS_ARRAY (value) || G_VALUE_HOLDS_STRING (value)) {
    g_autoptr (GString) joined = g_string_new (NULL);

    append_joined (joined, field, value);
    append_csv_text (text, joined->str);
  } else {
    append_scalar (text, field, value);
  }
}

/* This runs for every cell, so most names are passed by their first letter. */
static gboolean
is_frame_column (const gchar *column)
{
  for (const gchar *const *name = frame_columns; *name; name++) {
    if (**name == *column && g_str_equal (*name, column))
      return TRUE;
  }
  return FALSE;
}

static void
append_attribute_cell (GString *text, const GstStructure *member, const gchar *column)
{
  const GValue *all = member ? gst_structure_get_value (member, "attributes") : NULL;
  g_autofree gchar *cell =
      all ? gst_cl_attributes_to_cell (gst_value_get_structure (all), column) : NULL;

  if (cell)
    append_csv_text (text, cell);
}

static gboolean
is_attribute_column (const gchar *column)
{
  return *column == 'a' &&
      (g_str_equal (column, GST_CL_VALUES_COLUMN) ||
          g_str_equal (column, GST_CL_CONFIDENCES_COLUMN) ||
          g_str_equal (column, GST_CL_VECTORS_COLUMN));
}

/* @member is an object, a point, an event or the camera; or NULL for a frame without objects and
 * points. */
static void
append_csv_row (
    GString *text, const GstStructure *record, const GstStructure *member, GStrv columns)
{
  for (gchar **column = columns; *column; column++) {
    const GstStructure *owner = is_frame_column (*column) ? record : member;
    const gchar *field =
        *column + (owner == record && g_str_has_prefix (*column, "frame-") ? strlen ("frame-") : 0);
    const GValue *value = owner ? gst_structure_get_value (owner, field) : NULL;

    if (g_str_equal (*column, "kind"))
      g_string_append (text, member ? gst_structure_get_name (member) : "none");
    else if (is_attribute_column (*column))
      append_attribute_cell (text, member, *column);
    else if (value)
      append_csv_cell (text, *column, value);
    g_string_append_c (text, column[1] ? ',' : '\n');
  }
}

GStrv
gst_cl_record_get_csv_columns (const gchar *first_line, GError **error)
{
  if (!first_line)
    return g_strsplit (ALL_COLUMNS, ",", -1);

  /* As a spreadsheet may have saved it. */
  g_autoptr (GString) header = g_string_ascii_down (g_string_new (first_line));

  g_string_replace (header, "\xef\xbb\xbf", "", 1);
  g_string_replace (header, "\"", "", 0);

  g_auto (GStrv) columns = g_strsplit (header->str, ",", -1);

  for (gchar **column = columns; *column; column++)
    g_strstrip (*column);
  if (g_strv_contains ((const gchar *const *) columns, "frame"))
    return g_steal_pointer (&columns);
  if (!strstr (header->str, "frame;") && !strstr (header->str, "frame\t"))
    return g_strsplit (FIRST_COLUMNS, ",", -1);
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      "its columns are not separated by commas, so rows cannot be added; save it with commas, or "
      "write to another file");
  return NULL;
}

static guint
append_csv_rows (GString *text, const GstStructure *record, const gchar *field, GStrv columns)
{
  const GValue *list = gst_structure_get_value (record, field);
  const guint count = list ? gst_value_array_get_size (list) : 0;

  for (guint i = 0; i < count; i++)
    append_csv_row (
        text, record, gst_value_get_structure (gst_value_array_get_value (list, i)), columns);
  return count;
}

void
gst_cl_record_append_csv (GString *text, const GstStructure *record, GStrv columns)
{
  const guint objects = append_csv_rows (text, record, "objects", columns);
  const guint points = append_csv_rows (text, record, "points", columns);

  if (objects + points == 0 && !gst_structure_has_field (record, "final"))
    append_csv_row (text, record, NULL, columns);
  if (g_strv_contains ((const gchar *const *) columns, "type"))
    append_csv_rows (text, record, "events", columns);

  const GValue *camera = gst_structure_get_value (record, "camera");

  if (camera && g_strv_contains ((const gchar *const *) columns, "motion"))
    append_csv_row (text, record, gst_value_get_structure (camera), columns);
}

/* The flag that it is not to be ignored, the class from 1, and the share that is visible. */
static void
append_cvat_cells (GString *text, const GstClObject *object, GPtrArray *classes)
{
  g_autofree gchar *line = g_strdelimit (g_utf8_make_valid (object->label, -1), "\r\n", ' ');
  guint index = classes->len;

  /* Its line in labels.txt must not be blank. */
  const gchar *label = g_intern_string (*g_strstrip (line) ? line : "object");

  if (!g_ptr_array_find (classes, label, &index))
    g_ptr_array_add (classes, (gpointer) label);
  g_string_append_printf (text, "1,%u,1\n", index + 1);
}

/* MOTChallenge counts frames from 1, and gives plain detections the track -1. */
void
gst_cl_record_append_mot (
    GString *text, GstBuffer *buffer, guint64 number, gboolean tracked, GPtrArray *classes)
{
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (buffer);

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (object->tentative || (tracked && object->track == GST_CL_NO_ID))
      continue;
    g_string_append_printf (text, "%" G_GUINT64_FORMAT ",%" G_GINT64_FORMAT ",%d,%d,%d,%d,",
        number + 1, object->track, object->x, object->y, object->width, object->height);
    if (classes) {
      append_cvat_cells (text, object, classes);
    } else {
      append_real (text, isfinite (object->confidence) ? object->confidence : 1);
      g_string_append (text, ",-1,-1,-1\n");
    }
  }
}
