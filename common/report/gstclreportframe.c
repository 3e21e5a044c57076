/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a report says of one frame, read back from a line of JSON or from rows. */
#include "gstclreportframe.h"

#include "gstcllinereader.h"

#include <math.h>

/* These keep sums of pixels in an int, and nanoseconds in 63 bits. */
#define MAX_PIXELS 1e9
#define MAX_SECONDS 9e9

#define MAX_ID (1 << 28)
#define MAX_MEMBERS (1 << 20)
#define MAX_DEPTH 16

#define REQUIRE(fields, ...) \
  gst_cl_report_fields_require (fields, (const gchar *[]){ __VA_ARGS__, NULL })

static void
clear_object (gpointer member)
{
  GstClReportObject *object = member;

  g_strfreev (object->zones);
  g_clear_pointer (&object->landmarks, g_array_unref);
}

void
gst_cl_report_frame_free (GstClReportFrame *frame)
{
  g_free (frame->source);
  g_clear_pointer (&frame->searched, g_ptr_array_unref);
  g_array_unref (frame->objects);
  g_array_unref (frame->points);
  g_ptr_array_unref (frame->events);
  g_free (frame->camera);
  g_free (frame);
}

static GstClockTime
get_time (const GstClReportFields *fields, const gchar *name)
{
  const gdouble seconds = gst_cl_report_fields_get_number (fields, name, 0, MAX_SECONDS, NAN);

  return isnan (seconds) ? GST_CLOCK_TIME_NONE : (GstClockTime) llround (seconds * GST_SECOND);
}

static void
add_searched (GstClReportFrame *frame, const gchar *label)
{
  if (frame->searched->len <= GST_CL_MAX_REPORT_LABELS &&
      !g_ptr_array_find (frame->searched, label, NULL))
    g_ptr_array_add (frame->searched, (gpointer) label);
}

static GstClReportFrame *
read_frame (const GstClReportFields *fields, gint first_number)
{
  GstClReportFrame *frame = g_new0 (GstClReportFrame, 1);

  REQUIRE (fields, "frame");
  frame->line = fields->line;
  frame->number =
      gst_cl_report_fields_get_whole (fields, "frame", first_number, GST_CL_MAX_WHOLE, 1) -
      first_number;
  frame->pts = get_time (fields, "pts");
  frame->stream_time = get_time (fields, "stream-time");
  frame->width = (gint) gst_cl_report_fields_get_whole (
      fields, fields->json ? "width" : "frame-width", 0, G_MAXINT, 0);
  frame->height = (gint) gst_cl_report_fields_get_whole (
      fields, fields->json ? "height" : "frame-height", 0, G_MAXINT, 0);
  frame->objects = g_array_new (FALSE, FALSE, sizeof (GstClReportObject));
  g_array_set_clear_func (frame->objects, clear_object);
  frame->points = g_array_new (FALSE, FALSE, sizeof (GstClPoint));
  frame->events = gst_cl_events_new ();
  frame->source = g_strdup (gst_cl_report_fields_get_text (fields, "source", NULL));

  g_auto (GStrv) searched = gst_cl_report_fields_get_words (fields, "searched");

  if (gst_cl_report_fields_know (fields, "searched"))
    frame->searched = g_ptr_array_new ();
  for (gchar **label = searched; frame->searched && label && *label; label++)
    add_searched (frame, g_intern_string (*label));
  return frame;
}

static gboolean
check_limits (const GstClReportFrame *frame, guint64 line, GError **error)
{
  if (frame->searched && frame->searched->len > GST_CL_MAX_REPORT_LABELS)
    return GST_CL_BAD_LINE (
        error, line, "more than the limit of %d searched labels", GST_CL_MAX_REPORT_LABELS);
  return frame->objects->len + frame->points->len + frame->events->len <= MAX_MEMBERS ||
      GST_CL_BAD_LINE (error, line, "more than the limit of %d rows for one frame", MAX_MEMBERS);
}

/* Takes @frame. */
static GstClReportFrame *
finish (GstClReportFrame *frame, const GstClReportFields *fields)
{
  if (*fields->error || !check_limits (frame, fields->line, fields->error))
    g_clear_pointer (&frame, gst_cl_report_frame_free);
  return frame;
}

static gfloat
get_float (const GstClReportFields *fields, const gchar *name, gfloat fallback)
{
  return (gfloat) gst_cl_report_fields_get_number (fields, name, -G_MAXFLOAT, G_MAXFLOAT, fallback);
}

/* The edges are rounded, so that neither moves by more than half a pixel. */
static void
read_span (
    const GstClReportFields *fields, const gchar *from, const gchar *by, gint *start, gint *length)
{
  const gdouble edge = gst_cl_report_fields_get_number (fields, from, -MAX_PIXELS, MAX_PIXELS, 0);

  *start = (gint) lround (edge);
  *length = (gint) lround (edge + gst_cl_report_fields_get_number (fields, by, 0, MAX_PIXELS, 0)) -
      *start;
}

static void
read_object (GstClReportFrame *frame, const GstClReportFields *fields, const gchar *label)
{
  GstClReportObject found = { .line = fields->line };
  GstClObject *object = &found.object;

  REQUIRE (fields, "x", "y", "width", "height");
  read_span (fields, "x", "width", &object->x, &object->width);
  read_span (fields, "y", "height", &object->y, &object->height);
  object->id = (gint) gst_cl_report_fields_get_whole (fields, "id", -1, MAX_ID, GST_CL_NO_ID);
  object->parent =
      (gint) gst_cl_report_fields_get_whole (fields, "parent", -1, MAX_ID, GST_CL_NO_ID);
  object->track =
      gst_cl_report_fields_get_whole (fields, "track", -1, GST_CL_MAX_WHOLE, GST_CL_NO_ID);
  object->label = g_intern_string (gst_cl_report_fields_get_text (fields, "label", label));
  object->confidence = get_float (fields, "confidence", NAN);
  object->carried = gst_cl_report_fields_get_flag (fields, "carried");
  object->tentative = gst_cl_report_fields_get_flag (fields, "tentative");
  found.zones = gst_cl_report_fields_get_words (fields, "zones");
  found.landmarks = gst_cl_report_fields_get_pairs (fields, "landmarks");
  g_array_append_val (frame->objects, found);
}

static void
read_point (GstClReportFrame *frame, const GstClReportFields *fields, const gchar *label)
{
  GstClPoint point = { 0 };

  REQUIRE (fields, "id");
  point.id = gst_cl_report_fields_get_whole (fields, "id", 0, GST_CL_MAX_WHOLE, 0);
  point.x = get_float (fields, "x", NAN);
  point.y = get_float (fields, "y", NAN);
  point.dx = get_float (fields, "dx", 0);
  point.dy = get_float (fields, "dy", 0);
  point.age = (guint) gst_cl_report_fields_get_whole (fields, "age", 0, G_MAXUINT, 0);
  point.strength = get_float (fields, "strength", 0);
  point.error = get_float (fields, "error", 0);
  point.lost = gst_cl_report_fields_get_flag (fields, "lost");
  g_array_append_val (frame->points, point);
}

static void
copy_text (GstStructure *event, const GstClReportFields *fields, const gchar *name)
{
  const gchar *text = gst_cl_report_fields_get_text (fields, name, NULL);

  if (text)
    gst_structure_set (event, name, G_TYPE_STRING, text, NULL);
}

static void
read_event (GstClReportFrame *frame, const GstClReportFields *fields, const gchar *label)
{
  GstStructure *event = gst_structure_new_empty (GST_CL_EVENT);
  const gdouble seconds = gst_cl_report_fields_get_number (fields, "seconds", 0, G_MAXDOUBLE, NAN);
  const gint64 occupancy = gst_cl_report_fields_get_whole (fields, "occupancy", 0, G_MAXINT, -1);

  REQUIRE (fields, "type", "track");
  copy_text (event, fields, "type");
  copy_text (event, fields, "name");
  gst_structure_set (event, "track", G_TYPE_INT64,
      gst_cl_report_fields_get_whole (fields, "track", 0, GST_CL_MAX_WHOLE, 0), "label",
      G_TYPE_STRING, gst_cl_report_fields_get_text (fields, "label", label), NULL);
  copy_text (event, fields, "to");
  if (!isnan (seconds))
    gst_structure_set (event, "seconds", G_TYPE_DOUBLE, seconds, NULL);
  if (occupancy >= 0)
    gst_structure_set (event, "occupancy", G_TYPE_INT, (gint) occupancy, NULL);
  g_ptr_array_add (frame->events, event);
}

static void
read_camera (GstClReportFrame *frame, const GstClReportFields *fields)
{
  frame->camera = g_new0 (GstClCameraMotion, 1);
  REQUIRE (fields, "motion", "correction");
  gst_cl_report_fields_get_matrix (fields, "motion", frame->camera->motion);
  gst_cl_report_fields_get_matrix (fields, "correction", frame->camera->correction);
  frame->camera->cut = gst_cl_report_fields_get_flag (fields, "cut");
}

static const struct {
  const gchar *name, *list;
  void (*read) (GstClReportFrame *frame, const GstClReportFields *fields, const gchar *label);
} kinds[] = {
  { "object", "objects", read_object },
  { "point", "points", read_point },
  { "event", "events", read_event },
};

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

GstClReportFrame *
gst_cl_report_frame_from_json (
    const GString *text, guint64 line, const gchar *label, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();

  if (text->str[strspn (text->str, " \t")] != '{' || !is_plain_and_shallow (text->str) ||
      !json_parser_load_from_data (parser, text->str, (gssize) text->len, NULL)) {
    (void) GST_CL_BAD_LINE (
        error, line, "not valid JSON in UTF-8; each line must be one whole object, for one frame");
    return NULL;
  }

  const GstClReportFields fields = { json_node_get_object (json_parser_get_root (parser)),
    .line = line, .error = error };
  GstClReportFrame *frame = read_frame (&fields, 0);

  if (!*error && !gst_cl_report_fields_know (&fields, "objects"))
    (void) GST_CL_BAD_LINE (error, line, "objects is missing; a frame without any has []");
  for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++) {
    JsonArray *list = gst_cl_report_fields_get_list (&fields, kinds[kind].list);

    for (guint i = 0; list && i < json_array_get_length (list) && !*error; i++) {
      JsonNode *member = json_array_get_element (list, i);

      if (JSON_NODE_HOLDS_OBJECT (member))
        kinds[kind].read (frame,
            &(GstClReportFields){ json_node_get_object (member), .line = line, .error = error },
            label);
      else
        gst_cl_report_fields_refuse (&fields, kinds[kind].list, "a list of objects with keys");
    }
  }

  /* Another program's report may use this key to name or describe its camera. */
  JsonObject *camera = gst_cl_report_fields_get_object (&fields, "camera");

  if (camera && json_object_has_member (camera, "motion"))
    read_camera (frame, &(GstClReportFields){ camera, .line = line, .error = error });
  return finish (frame, &fields);
}

GstClReportFrame *
gst_cl_report_frame_from_csv (const GstClReportFields *row, const gchar *label)
{
  GstClReportFrame *frame = read_frame (row, 0);
  const gchar *name = gst_cl_report_fields_get_text (row, "kind", "object");
  gsize kind = 0;

  while (kind < G_N_ELEMENTS (kinds) && g_ascii_strcasecmp (name, kinds[kind].name) != 0)
    kind++;
  if (kind < G_N_ELEMENTS (kinds))
    kinds[kind].read (frame, row, label);
  else if (g_ascii_strcasecmp (name, "camera") == 0)
    read_camera (frame, row);
  else if (g_ascii_strcasecmp (name, "none") != 0 ||
      !isnan (gst_cl_report_fields_get_number (row, "x", -MAX_PIXELS, MAX_PIXELS, NAN)))
    gst_cl_report_fields_refuse (
        row, "kind", "object for a box, or else point, event, camera or none");
  return finish (frame, row);
}

/* Rows of ten cells end with a place in the world; those of nine, with a class and a visibility. */
static const gchar *
read_class (const GstClReportFields *row, const gchar *label, const GPtrArray *classes)
{
  const gint64 class =
      gst_cl_report_fields_get_whole (row, "class", -1, classes->len ? classes->len : G_MAXINT, -1);
  g_autofree gchar *number = g_strdup_printf ("%" G_GINT64_FORMAT, class);

  if (class < 1)
    return label;
  if (classes->len > 0)
    return g_ptr_array_index (classes, class - 1);
  return class == 1 ? label : g_intern_string (number);
}

GstClReportFrame *
gst_cl_report_frame_from_mot (
    const GstClReportFields *row, const gchar *label, const GPtrArray *classes)
{
  GstClReportFrame *frame = read_frame (row, 1);
  const gboolean has_class = row->csv->cells->len == 8 || row->csv->cells->len == 9;

  read_object (frame, row, has_class ? read_class (row, label, classes) : label);

  const GstClObject *object = &g_array_index (frame->objects, GstClReportObject, 0).object;

  /* In the truth, and from CVAT, the confidence is a flag: 0 for a box to ignore. */
  if (object->confidence == 0 &&
      (object->track != GST_CL_NO_ID ||
          (has_class && gst_cl_report_fields_get_whole (row, "class", -1, G_MAXINT, -1) > 0)))
    g_array_set_size (frame->objects, 0);
  return finish (frame, row);
}

gboolean
gst_cl_report_frame_merge (GstClReportFrame *frame, GstClReportFrame *row, GError **error)
{
  gsize count;

  if (frame->source && row->source && !g_str_equal (frame->source, row->source))
    return GST_CL_BAD_LINE (error, row->line,
        "the source is '%.40s', but line %" G_GUINT64_FORMAT
        " has '%.40s'; replay a file with the lines of just one",
        row->source, frame->line, frame->source);

  /* A row that was added by hand may leave these out. */
  frame->pts = MIN (frame->pts, row->pts);
  frame->stream_time = MIN (frame->stream_time, row->stream_time);
  frame->width = MAX (frame->width, row->width);
  frame->height = MAX (frame->height, row->height);
  for (guint i = 0; frame->searched && row->searched && i < row->searched->len; i++)
    add_searched (frame, g_ptr_array_index (row->searched, i));

  if (!frame->camera)
    frame->camera = g_steal_pointer (&row->camera);

  g_autofree GstClReportObject *objects = g_array_steal (row->objects, &count);

  g_array_append_vals (frame->objects, objects, count);
  g_array_append_vals (frame->points, row->points->data, row->points->len);
  g_ptr_array_extend_and_steal (frame->events, row->events);
  row->events = gst_cl_events_new ();
  return check_limits (frame, row->line, error);
}
