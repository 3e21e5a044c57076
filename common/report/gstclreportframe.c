/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a report says of one frame, read back from a line of JSON or from rows. */
#include "gstclreportframe.h"

#include "gstclattributecells.h"
#include "gstcllinereader.h"

#include <math.h>

/* This keeps nanoseconds in 63 bits. */
#define MAX_SECONDS 9e9
#define MAX_MEMBERS (1 << 20)

#define REQUIRE(fields, ...) \
  gst_cl_report_fields_require (fields, (const gchar *[]){ __VA_ARGS__, NULL })

void
gst_cl_report_frame_free (GstClReportFrame *frame)
{
  g_free (frame->run_id);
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
read_frame (const GstClReportFields *fields, const gchar *frame_column, GstClReportLabels *labels)
{
  GstClReportFrame *frame = g_new0 (GstClReportFrame, 1);

  REQUIRE (fields, frame_column);
  frame->line = fields->line;
  frame->number = gst_cl_report_fields_get_whole (fields, frame_column, 0, GST_CL_MAX_WHOLE, 0);
  frame->pts = get_time (fields, "pts");
  frame->stream_time = get_time (fields, "stream-time");
  frame->width = (gint) gst_cl_report_fields_get_whole (
      fields, fields->json ? "width" : "frame-width", 0, G_MAXINT, 0);
  frame->height = (gint) gst_cl_report_fields_get_whole (
      fields, fields->json ? "height" : "frame-height", 0, G_MAXINT, 0);
  frame->objects = gst_cl_report_objects_new ();
  frame->points = g_array_new (FALSE, FALSE, sizeof (GstClPoint));
  frame->events = gst_cl_events_new ();
  frame->source = g_strdup (gst_cl_report_fields_get_text (fields, "source", NULL));

  g_auto (GStrv) searched = gst_cl_report_fields_get_words (fields, "searched");

  if (gst_cl_report_fields_know (fields, "searched")) {
    frame->searched = g_ptr_array_new ();
    frame->partial = gst_cl_report_fields_get_flag (fields, "partial");
  }
  for (gchar **label = searched; frame->searched && label && *label; label++)
    add_searched (frame, gst_cl_report_labels_intern (labels, fields, *label));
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

static void
read_json_object (
    GstClReportFrame *frame, const GstClReportFields *fields, GstClReportLabels *labels)
{
  gst_cl_report_objects_read_json (frame->objects, fields, labels);
}

static void
read_point (GstClReportFrame *frame, const GstClReportFields *fields, GstClReportLabels *labels)
{
  GstClPoint point = { 0 };

  REQUIRE (fields, "id");
  point.id = gst_cl_report_fields_get_whole (fields, "id", 0, GST_CL_MAX_WHOLE, 0);
  point.x = gst_cl_report_fields_get_float (fields, "x", NAN);
  point.y = gst_cl_report_fields_get_float (fields, "y", NAN);
  point.dx = gst_cl_report_fields_get_float (fields, "dx", 0);
  point.dy = gst_cl_report_fields_get_float (fields, "dy", 0);
  point.age = (guint) gst_cl_report_fields_get_whole (fields, "age", 0, G_MAXUINT, 0);
  point.strength = gst_cl_report_fields_get_float (fields, "strength", 0);
  point.error = gst_cl_report_fields_get_float (fields, "error", 0);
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
read_event (GstClReportFrame *frame, const GstClReportFields *fields, GstClReportLabels *labels)
{
  GstStructure *event = gst_structure_new_empty (GST_CL_EVENT);
  const gdouble seconds = gst_cl_report_fields_get_number (fields, "seconds", 0, G_MAXDOUBLE, NAN);
  const gdouble speed = gst_cl_report_fields_get_number (fields, "speed", 0, G_MAXDOUBLE, NAN);
  const gint64 occupancy = gst_cl_report_fields_get_whole (fields, "occupancy", 0, G_MAXINT, -1);
  g_autoptr (GPtrArray) attributes = gst_cl_attributes_read (fields, labels->attribute_names);

  REQUIRE (fields, "type", "track");
  copy_text (event, fields, "type");
  copy_text (event, fields, "name");
  gst_structure_set (event, "track", G_TYPE_INT64,
      gst_cl_report_fields_get_whole (fields, "track", 0, GST_CL_MAX_WHOLE, 0), "label",
      G_TYPE_STRING, gst_cl_report_fields_get_text (fields, "label", labels->fallback), NULL);
  copy_text (event, fields, "to");
  copy_text (event, fields, "direction");
  copy_text (event, fields, "old-label");
  if (!isnan (seconds))
    gst_structure_set (event, "seconds", G_TYPE_DOUBLE, seconds, NULL);
  if (occupancy >= 0)
    gst_structure_set (event, "occupancy", G_TYPE_INT, (gint) occupancy, NULL);
  if (!isnan (speed))
    gst_structure_set (event, "speed", G_TYPE_DOUBLE, speed, NULL);
  gst_cl_attributes_describe (attributes, FALSE, event);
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
  const gchar *list;
  void (*read) (
      GstClReportFrame *frame, const GstClReportFields *fields, GstClReportLabels *labels);
} kinds[] = {
  { "objects", read_json_object },
  { "points", read_point },
  { "events", read_event },
};

GstClReportFrame *
gst_cl_report_frame_from_json (
    const GString *text, guint64 line, GstClReportLabels *labels, GError **error)
{
  g_autoptr (JsonObject) json = gst_cl_report_parse_object (text->str);

  if (!json) {
    (void) GST_CL_BAD_LINE (
        error, line, "not valid JSON in UTF-8; each line must be one whole object, for one frame");
    return NULL;
  }

  const GstClReportFields fields = { json, .line = line, .error = error };
  GstClReportFrame *frame = read_frame (&fields, "frame", labels);

  if (!gst_cl_report_fields_is_number (&fields, "run"))
    frame->run_id = g_strdup (gst_cl_report_fields_get_text (&fields, "run", NULL));
  if (!*error && !gst_cl_report_fields_know (&fields, "objects"))
    (void) GST_CL_BAD_LINE (error, line, "objects is missing; a frame without any has []");
  for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++) {
    JsonArray *list = gst_cl_report_fields_get_list (&fields, kinds[kind].list);

    for (guint i = 0; list && i < json_array_get_length (list) && !*error; i++) {
      JsonNode *member = json_array_get_element (list, i);

      if (JSON_NODE_HOLDS_OBJECT (member))
        kinds[kind].read (frame,
            &(GstClReportFields){ json_node_get_object (member), .line = line, .error = error },
            labels);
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

static gboolean
has_box (const GstClReportFields *row, const GstClObjectColumns *columns)
{
  for (guint i = 0; i < G_N_ELEMENTS (columns->box); i++) {
    if (gst_cl_report_fields_have (row, columns->box[i]))
      return TRUE;
  }
  return FALSE;
}

/* A row that has no kind, no label and no box says that its frame has no objects. */
static const gchar *
get_kind (const GstClReportFields *row, const GstClObjectColumns *columns)
{
  const gchar *kind = gst_cl_report_fields_get_text (row, "kind", NULL);

  if (kind)
    return kind;
  return has_box (row, columns) || gst_cl_report_fields_have (row, columns->label) ? "object"
                                                                                   : "none";
}

GstClReportFrame *
gst_cl_report_frame_from_csv (const GstClReportFields *row, const gchar *frame_column,
    const GstClObjectColumns *columns, GstClReportLabels *labels)
{
  GstClReportFrame *frame = read_frame (row, frame_column, labels);
  const gchar *kind = get_kind (row, columns);

  if (g_ascii_strcasecmp (kind, "object") == 0)
    gst_cl_report_objects_read (frame->objects, row, columns, labels);
  else if (g_ascii_strcasecmp (kind, "point") == 0)
    read_point (frame, row, labels);
  else if (g_ascii_strcasecmp (kind, "event") == 0)
    read_event (frame, row, labels);
  else if (g_ascii_strcasecmp (kind, "camera") == 0)
    read_camera (frame, row);
  else if (g_ascii_strcasecmp (kind, "none") != 0 ||
      gst_cl_report_fields_have (row, columns->box[0]))
    gst_cl_report_fields_refuse (
        row, "kind", "object for a box, or else point, event, camera or none");
  return finish (frame, row);
}

GstClReportFrame *
gst_cl_report_frame_from_mot (const GstClReportFields *row, const gchar *frame_column,
    const GstClObjectColumns *columns, GstClReportLabels *labels)
{
  GstClReportFrame *frame = read_frame (row, frame_column, labels);

  gst_cl_report_objects_read_mot (frame->objects, row, columns, labels);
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

  frame->partial |= row->partial;
  if (!frame->camera)
    frame->camera = g_steal_pointer (&row->camera);

  g_autofree GstClReportObject *objects = g_array_steal (row->objects, &count);

  g_array_append_vals (frame->objects, objects, count);
  g_array_append_vals (frame->points, row->points->data, row->points->len);
  g_ptr_array_extend_and_steal (frame->events, row->events);
  row->events = gst_cl_events_new ();
  return check_limits (frame, row->line, error);
}
