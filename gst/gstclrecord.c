/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clreport says of one frame, and that record as text. */
#include "gstclrecord.h"

#include "gstclobjectmeta.h"
#include "gstclpointmeta.h"

#include <json-glib/json-glib.h>
#include <math.h>

/* New columns go at the end, where they break nobody's reader. */
static const gchar *const csv_columns[] = { "frame", "pts", "source", "time", "searched", "kind",
  "id", "label", "x", "y", "width", "height", "confidence", "track", "parent", "carried", "dx",
  "dy", "age", "strength", "error", "lost" };
#define CSV_FRAME_COLUMNS 5

static void
take_text (GValue *value, const gchar *text)
{
  g_value_take_string (g_value_init (value, G_TYPE_STRING), g_utf8_make_valid (text, -1));
}

static void
set_text (GstStructure *structure, const gchar *field, const gchar *text)
{
  GValue value = G_VALUE_INIT;

  take_text (&value, text);
  gst_structure_take_value (structure, field, &value);
}

static void
describe_search (GValue *list, gconstpointer member)
{
  const GstClSearch *search = member;
  GValue value = G_VALUE_INIT;

  if (search->searched) {
    take_text (&value, search->label);
    gst_value_array_append_and_take_value (list, &value);
  }
}

static void
append_structure (GValue *list, GstStructure *structure)
{
  GValue value = G_VALUE_INIT;

  g_value_take_boxed (g_value_init (&value, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value (list, &value);
}

static void
describe_object (GValue *list, gconstpointer member)
{
  const GstClObject *object = member;
  GstStructure *fields = gst_structure_new ("object", "id", G_TYPE_INT, object->id, NULL);

  set_text (fields, "label", object->label);
  gst_structure_set (fields, "x", G_TYPE_INT, object->x, "y", G_TYPE_INT, object->y, "width",
      G_TYPE_INT, object->width, "height", G_TYPE_INT, object->height, "confidence", G_TYPE_DOUBLE,
      object->confidence, NULL);
  if (object->track != GST_CL_NO_ID)
    gst_structure_set (fields, "track", G_TYPE_INT64, object->track, NULL);
  if (object->parent != GST_CL_NO_ID)
    gst_structure_set (fields, "parent", G_TYPE_INT, object->parent, NULL);
  if (object->carried)
    gst_structure_set (fields, "carried", G_TYPE_BOOLEAN, TRUE, NULL);
  append_structure (list, fields);
}

static void
describe_point (GValue *list, gconstpointer member)
{
  const GstClPoint *point = member;
  GstStructure *fields = gst_structure_new ("point", "id", G_TYPE_INT64, point->id, "x",
      G_TYPE_DOUBLE, point->x, "y", G_TYPE_DOUBLE, point->y, "dx", G_TYPE_DOUBLE, point->dx, "dy",
      G_TYPE_DOUBLE, point->dy, "age", G_TYPE_UINT, point->age, "strength", G_TYPE_DOUBLE,
      point->strength, "error", G_TYPE_DOUBLE, point->error, NULL);

  if (point->lost)
    gst_structure_set (fields, "lost", G_TYPE_BOOLEAN, TRUE, NULL);
  append_structure (list, fields);
}

/* Takes @members. */
static void
set_list (GstStructure *record, const gchar *field, GArray *members,
    void (*describe) (GValue *, gconstpointer))
{
  GValue list = G_VALUE_INIT;

  gst_value_array_init (&list, members->len);
  for (gsize i = 0; i < members->len; i++)
    describe (&list, members->data + i * g_array_get_element_size (members));
  gst_structure_take_value (record, field, &list);
  g_array_unref (members);
}

GstStructure *
gst_cl_record_new (GstBuffer *buffer, const GstClRecordFrame *frame)
{
  GstStructure *record = gst_structure_new ("cl-report", "frame", G_TYPE_UINT64, frame->number,
      "pts", GST_TYPE_CLOCK_TIME, GST_BUFFER_PTS (buffer), NULL);

  if (frame->source)
    set_text (record, "source", frame->source);
  if (frame->wall_clock) {
    g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
    g_autofree gchar *time = g_date_time_format (now, "%Y-%m-%dT%H:%M:%S.%fZ");

    set_text (record, "time", time);
  }
  gst_structure_set (
      record, "width", G_TYPE_INT, frame->width, "height", G_TYPE_INT, frame->height, NULL);
  set_list (record, "searched", gst_cl_buffer_get_searches (buffer), describe_search);
  set_list (record, "objects", gst_cl_buffer_get_objects (buffer), describe_object);
  set_list (record, "points", gst_cl_buffer_get_points (buffer), describe_point);
  return record;
}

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
  if (g_str_equal (field, "pts")) {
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

static void append_json_value (GString *text, const gchar *field, const GValue *value);

static void
append_json_object (GString *text, const GstStructure *structure)
{
  g_string_append_c (text, '{');
  for (gint i = 0; i < gst_structure_n_fields (structure); i++) {
    const gchar *field = gst_structure_nth_field_name (structure, i);

    g_string_append_printf (text, "%s\"%s\":", i ? "," : "", field);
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
    g_autoptr (JsonNode) node =
        json_node_init_string (json_node_alloc (), g_value_get_string (value));
    g_autofree gchar *quoted = json_to_string (node, FALSE);

    /* JSON-GLib 1.6 leaves the last control character bare, which parsers refuse. */
    for (const gchar *at = quoted; *at; at++) {
      if (*at == '\x1f')
        g_string_append (text, "\\u001f");
      else
        g_string_append_c (text, *at);
    }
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

  if (*words && strchr ("=+-@\t\r", *words))
    g_string_prepend_c (cell, '\'');
  g_string_replace (cell, "\"", "\"\"", 0);
  g_string_append_printf (text, strpbrk (words, "\",;\r\n") ? "\"%s\"" : "%s", cell->str);
}

static void
append_csv_cell (GString *text, const gchar *field, const GValue *value)
{
  if (GST_VALUE_HOLDS_ARRAY (value)) {
    g_autoptr (GString) joined = g_string_new (NULL);

    for (guint i = 0; i < gst_value_array_get_size (value); i++)
      g_string_append_printf (
          joined, "%s%s", i ? "|" : "", g_value_get_string (gst_value_array_get_value (value, i)));
    append_csv_text (text, joined->str);
  } else if (G_VALUE_HOLDS_STRING (value)) {
    append_csv_text (text, g_value_get_string (value));
  } else {
    append_scalar (text, field, value);
  }
}

/* @member is an object or a point, or NULL for a frame that has neither. */
static void
append_csv_row (GString *text, const GstStructure *record, const GstStructure *member)
{
  for (gsize i = 0; i < G_N_ELEMENTS (csv_columns); i++) {
    const GstStructure *owner = i < CSV_FRAME_COLUMNS ? record : member;
    const GValue *value = owner ? gst_structure_get_value (owner, csv_columns[i]) : NULL;

    if (i == CSV_FRAME_COLUMNS)
      g_string_append (text, member ? gst_structure_get_name (member) : "none");
    else if (value)
      append_csv_cell (text, csv_columns[i], value);
    g_string_append_c (text, i + 1 < G_N_ELEMENTS (csv_columns) ? ',' : '\n');
  }
}

void
gst_cl_record_append_csv_header (GString *text)
{
  for (gsize i = 0; i < G_N_ELEMENTS (csv_columns); i++)
    g_string_append_printf (
        text, "%s%c", csv_columns[i], i + 1 < G_N_ELEMENTS (csv_columns) ? ',' : '\n');
}

void
gst_cl_record_append_csv (GString *text, const GstStructure *record)
{
  const GValue *lists[] = { gst_structure_get_value (record, "objects"),
    gst_structure_get_value (record, "points") };
  const gsize start = text->len;

  for (gsize list = 0; list < G_N_ELEMENTS (lists); list++) {
    for (guint i = 0; i < gst_value_array_get_size (lists[list]); i++)
      append_csv_row (
          text, record, gst_value_get_structure (gst_value_array_get_value (lists[list], i)));
  }
  if (text->len == start)
    append_csv_row (text, record, NULL);
}

/* MOTChallenge counts frames from 1, and gives plain detections the track -1. */
void
gst_cl_record_append_mot (GString *text, GstBuffer *buffer, guint64 number)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (buffer);

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (object->tentative)
      continue;
    g_string_append_printf (text, "%" G_GUINT64_FORMAT ",%" G_GINT64_FORMAT ",%d,%d,%d,%d,",
        number + 1, object->track, object->x, object->y, object->width, object->height);
    append_real (text, isfinite (object->confidence) ? object->confidence : 1);
    g_string_append (text, ",-1,-1,-1\n");
  }
}
