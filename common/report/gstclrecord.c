/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clreport says of one frame. */
#include "gstclrecord.h"

#include "gstclcameramotionmeta.h"
#include "gstclobjectprivate.h"
#include "gstclpointmeta.h"
#include "gstclsearchrecord.h"

typedef struct {
  GstBuffer *buffer;
  gboolean with_vectors;
} Subject;

typedef void (*Describe) (GValue *list, gconstpointer member, const Subject *subject);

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
append_text (GValue *list, const gchar *text)
{
  GValue value = G_VALUE_INIT;

  take_text (&value, text);
  gst_value_array_append_and_take_value (list, &value);
}

static void
append_number (GValue *list, gdouble number)
{
  GValue value = G_VALUE_INIT;

  g_value_set_double (g_value_init (&value, G_TYPE_DOUBLE), number);
  gst_value_array_append_and_take_value (list, &value);
}

static void
describe_search (GValue *list, gconstpointer member, const Subject *subject)
{
  const GstClSearch *search = member;

  if (search->searched)
    append_text (list, search->label);
}

static void
append_structure (GValue *list, GstStructure *structure)
{
  GValue value = G_VALUE_INIT;

  g_value_take_boxed (g_value_init (&value, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value (list, &value);
}

static void
set_details (GstStructure *fields, GstBuffer *buffer, gint id)
{
  g_auto (GStrv) names = gst_cl_buffer_get_zones (buffer, id);
  g_autoptr (GArray) numbers = gst_cl_buffer_get_landmarks (buffer, id);
  g_autoptr (GArray) confidences = gst_cl_buffer_get_landmark_confidences (buffer, id);
  const gint64 tracklet = gst_cl_buffer_get_tracklet (buffer, id);
  const gdouble speed = gst_cl_buffer_get_speed (buffer, id);
  GValue zones = G_VALUE_INIT, landmarks = G_VALUE_INIT;

  if (tracklet != 0)
    gst_structure_set (fields, "tracklet", G_TYPE_INT64, tracklet, NULL);
  if (!isnan (speed))
    gst_structure_set (fields, "speed", G_TYPE_DOUBLE, speed, NULL);
  if (names[0]) {
    gst_value_array_init (&zones, 1);
    for (guint i = 0; names[i]; i++)
      append_text (&zones, names[i]);
    gst_structure_take_value (fields, "zones", &zones);
  }
  if (numbers->len > 0) {
    gst_value_array_init (&landmarks, numbers->len / 2);
    for (guint i = 0; i < numbers->len; i += 2) {
      GValue pair = G_VALUE_INIT;

      gst_value_array_init (&pair, 2);
      append_number (&pair, g_array_index (numbers, gfloat, i));
      append_number (&pair, g_array_index (numbers, gfloat, i + 1));
      gst_value_array_append_and_take_value (&landmarks, &pair);
    }
    gst_structure_take_value (fields, "landmarks", &landmarks);
  }
  if (confidences->len > 0) {
    GValue list = G_VALUE_INIT;

    gst_value_array_init (&list, confidences->len);
    for (guint i = 0; i < confidences->len; i++)
      append_number (&list, g_array_index (confidences, gfloat, i));
    gst_structure_take_value (fields, "landmark-confidences", &list);
  }
}

static void
describe_object (GValue *list, gconstpointer member, const Subject *subject)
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
  if (object->tentative)
    gst_structure_set (fields, "tentative", G_TYPE_BOOLEAN, TRUE, NULL);
  if (object->unverified)
    gst_structure_set (fields, "unverified", G_TYPE_BOOLEAN, TRUE, NULL);
  if (object->kind != gst_cl_record_get_usual_kind (object->label))
    set_text (
        fields, "object-kind", GST_CL_OBJECT_KIND_NAMES[object->kind == GST_CL_OBJECT_KIND_MOTION]);
  if (object->detected_label)
    set_text (fields, "detected-label", object->detected_label);
  set_details (fields, subject->buffer, object->id);
  gst_cl_attributes_describe (
      gst_cl_buffer_peek_attributes (subject->buffer, object->id), subject->with_vectors, fields);
  append_structure (list, fields);
}

static void
describe_point (GValue *list, gconstpointer member, const Subject *subject)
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
set_list (GstStructure *record, const gchar *field, GArray *members, Describe describe,
    const Subject *subject)
{
  GValue list = G_VALUE_INIT;

  gst_value_array_init (&list, members->len);
  for (gsize i = 0; i < members->len; i++)
    describe (&list, members->data + i * g_array_get_element_size (members), subject);
  gst_structure_take_value (record, field, &list);
  g_array_unref (members);
}

static void
set_events (GstStructure *record, const GPtrArray *events)
{
  GValue list = G_VALUE_INIT;

  if (events->len == 0)
    return;
  gst_value_array_init (&list, events->len);
  for (guint i = 0; i < events->len; i++) {
    GstStructure *event = gst_structure_copy (g_ptr_array_index (events, i));

    gst_structure_set_name (event, "event");
    append_structure (&list, event);
  }
  gst_structure_take_value (record, "events", &list);
}

static void
set_matrix (GstStructure *fields, const gchar *name, const gdouble numbers[9])
{
  GValue list = G_VALUE_INIT;

  gst_value_array_init (&list, 9);
  for (guint i = 0; i < 9; i++)
    append_number (&list, numbers[i]);
  gst_structure_take_value (fields, name, &list);
}

static void
set_camera (GstStructure *record, GstBuffer *buffer)
{
  GstClCameraMotion camera;

  if (!gst_cl_buffer_get_camera_motion (buffer, &camera))
    return;

  g_autoptr (GstStructure) fields = gst_structure_new_empty ("camera");

  set_matrix (fields, "motion", camera.motion);
  set_matrix (fields, "correction", camera.correction);
  if (camera.cut)
    gst_structure_set (fields, "cut", G_TYPE_BOOLEAN, TRUE, NULL);
  gst_structure_set (record, "camera", GST_TYPE_STRUCTURE, fields, NULL);
}

static gboolean
was_searched_partially (GstBuffer *buffer)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);

  for (guint i = 0; i < count; i++) {
    if (records[i].partial)
      return TRUE;
  }
  return FALSE;
}

gchar *
gst_cl_record_format_now (void)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();

  return g_date_time_format (now, "%Y-%m-%dT%H:%M:%S.%fZ");
}

GstStructure *
gst_cl_record_new (GstBuffer *buffer, const GstClRecordFrame *frame)
{
  const Subject subject = { buffer, frame->with_vectors };
  GstStructure *record = gst_structure_new ("cl-report", "frame", G_TYPE_UINT64, frame->number,
      "pts", GST_TYPE_CLOCK_TIME, GST_BUFFER_PTS (buffer), "stream-time", GST_TYPE_CLOCK_TIME,
      frame->stream_time, NULL);

  if (frame->run)
    set_text (record, "run", frame->run);
  if (frame->source)
    set_text (record, "source", frame->source);
  if (frame->wall_clock) {
    g_autofree gchar *time = gst_cl_record_format_now ();

    set_text (record, "time", time);
  }
  gst_structure_set (
      record, "width", G_TYPE_INT, frame->width, "height", G_TYPE_INT, frame->height, NULL);
  set_list (record, "searched", gst_cl_buffer_get_searches (buffer), describe_search, &subject);
  if (was_searched_partially (buffer))
    gst_structure_set (record, "partial", G_TYPE_BOOLEAN, TRUE, NULL);
  set_list (record, "objects", gst_cl_buffer_peek_objects (buffer), describe_object, &subject);
  set_list (record, "points", gst_cl_buffer_get_points (buffer), describe_point, &subject);
  set_events (record, frame->events);
  set_camera (record, buffer);
  if (frame->final)
    gst_structure_set (record, "final", G_TYPE_BOOLEAN, TRUE, NULL);
  return record;
}
