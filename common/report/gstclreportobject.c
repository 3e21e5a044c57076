/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One object of a report, read from a row or from a member of a JSON line. */
#include "gstclreportobject.h"

#include "gstclattributecells.h"
#include "gstcllinereader.h"
#include "gstclnumbers.h"
#include "gstclrecord.h"

#include <math.h>

/* This keeps a box's edges and size in an int. */
#define MAX_PIXELS 1e9
#define MAX_ID (1 << 28)

/* An interned string is never freed. So many short ones take about 10 MiB. */
#define MAX_LABELS 65536

/* How far a box in fractions may reach out of the picture. No box in pixels is that small. */
#define FRACTION_MARGIN 0.5

void
gst_cl_report_labels_init (GstClReportLabels *labels, const gchar *fallback)
{
  *labels = (GstClReportLabels){ g_intern_string (fallback), g_ptr_array_new (),
    g_hash_table_new (g_str_hash, g_str_equal), g_hash_table_new (g_str_hash, g_str_equal) };
}

void
gst_cl_report_labels_clear (GstClReportLabels *labels)
{
  g_ptr_array_unref (labels->classes);
  g_hash_table_unref (labels->seen);
  g_hash_table_unref (labels->attribute_names);
}

const gchar *
gst_cl_report_labels_intern (
    GstClReportLabels *labels, const GstClReportFields *fields, const gchar *label)
{
  const gchar *interned = g_hash_table_lookup (labels->seen, label);

  if (interned)
    return interned;
  if (g_hash_table_size (labels->seen) == MAX_LABELS) {
    gst_cl_report_fields_fail (fields,
        "more than the limit of %d different searched labels. Name the kind of object that was "
        "searched for, such as plate",
        MAX_LABELS);
    return labels->fallback;
  }
  interned = g_intern_string (label);
  g_hash_table_add (labels->seen, (gpointer) interned);
  return interned;
}

static void
clear_object (gpointer member)
{
  GstClReportObject *object = member;

  g_free ((gchar *) object->object.label);
  g_free ((gchar *) object->object.detected_label);
  g_strfreev (object->zones);
  g_clear_pointer (&object->attributes, g_ptr_array_unref);
  g_clear_pointer (&object->landmarks, g_array_unref);
  g_clear_pointer (&object->landmark_confidences, g_array_unref);
}

GArray *
gst_cl_report_objects_new (void)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (GstClReportObject));

  g_array_set_clear_func (objects, clear_object);
  return objects;
}

static GstClObjectColumns
find_keys (JsonObject *json)
{
  g_autofree const gchar **names = g_new (const gchar *, json_object_get_size (json) + 1);
  JsonObjectIter members;
  guint count = 0;

  json_object_iter_init (&members, json);
  while (json_object_iter_next (&members, &names[count], NULL))
    count++;
  names[count] = NULL;
  return gst_cl_object_columns_find (names);
}

/* A box that lies within about one pixel of the origin is in fractions. */
static gboolean
is_normalized (const gdouble numbers[4], GstClBoxForm form)
{
  gboolean whole = TRUE;

  for (guint i = 0; i < 4; i++) {
    if (numbers[i] < -FRACTION_MARGIN || numbers[i] > 1 + FRACTION_MARGIN)
      return FALSE;
    whole &= numbers[i] == floor (numbers[i]);
  }

  /* clreport can write 0, 0, 1, 1 for a single pixel. From others, that is the whole picture. */
  return !whole || (form != GST_CL_BOX_XY_SIZE && numbers[0] == 0 && numbers[1] == 0);
}

static void
read_edges (
    GstClReportObject *found, const GstClReportFields *fields, const GstClObjectColumns *columns)
{
  const gchar *const *names = columns->box;
  const gboolean corners = columns->form == GST_CL_BOX_CORNERS;
  const gdouble back = columns->form == GST_CL_BOX_CENTRE_SIZE ? 0.5 : 0;
  gdouble numbers[4];

  for (guint i = 0; i < 4; i++) {
    const gdouble least = i < 2 ? -MAX_PIXELS : corners ? numbers[i - 2] : 0;

    numbers[i] = gst_cl_report_fields_need_number (fields, names[i], least, MAX_PIXELS);
  }
  found->left = numbers[0] - back * numbers[2];
  found->top = numbers[1] - back * numbers[3];
  found->right = corners ? numbers[2] : found->left + numbers[2];
  found->bottom = corners ? numbers[3] : found->top + numbers[3];
  found->normalized = is_normalized (numbers, columns->form);
  if (found->normalized && columns->form == GST_CL_BOX_XY_SIZE)
    gst_cl_report_fields_fail (fields,
        "the box is in fractions of the picture, where x and y may be its corner or its centre. "
        "Name them left and top, or x_center and y_center");
}

static void
read_box (
    GstClReportObject *found, const GstClReportFields *fields, const GstClObjectColumns *columns)
{
  GstClReportFields inner = *fields;
  GstClObjectColumns keys = *columns;
  g_autoptr (JsonObject) nested = columns->form == GST_CL_BOX_NESTED
      ? gst_cl_report_fields_dup_object (fields, columns->box[0])
      : NULL;

  if (nested) {
    inner.json = nested;
    keys = find_keys (nested);
  }
  if (keys.form == GST_CL_BOX_ROTATED)
    gst_cl_report_fields_fail (
        fields, "the box has four corners. Give the upright box around them as x1, y1, x2, y2");
  else if (keys.form == GST_CL_BOX_NONE || keys.form == GST_CL_BOX_NESTED)
    gst_cl_report_fields_fail (fields, "a box needs the keys " GST_CL_BOX_COLUMNS_ADVICE);
  else
    read_edges (found, &inner, &keys);
}

/* The same for 2 and for 2.0, which pandas writes in a column that has empty cells. */
static gchar *
name_class (gint64 class)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT, class);
}

static gboolean
has_class_number (const GstClReportFields *fields, const GstClObjectColumns *columns)
{
  return columns->label_is_class && gst_cl_report_fields_is_number (fields, columns->label);
}

static GstClObjectKind
read_kind (const GstClReportFields *fields, const gchar *label)
{
  const gchar *name = gst_cl_report_fields_get_text (fields, "object-kind", NULL);

  for (GstClObjectKind kind = 0; name && kind < G_N_ELEMENTS (GST_CL_OBJECT_KIND_NAMES); kind++) {
    if (g_ascii_strcasecmp (name, GST_CL_OBJECT_KIND_NAMES[kind]) == 0)
      return kind;
  }
  if (name)
    gst_cl_report_fields_refuse (fields, "object-kind", "detection or motion");
  return gst_cl_record_get_usual_kind (label);
}

/* @label is NULL for the one that the fields have as text. */
static const GstClObject *
append_object (GArray *objects, const GstClReportFields *fields, const GstClObjectColumns *columns,
    GstClReportLabels *labels, const gchar *label)
{
  GstClReportObject found = { .line = fields->line };
  GstClObject *object = &found.object;
  const gboolean id_is_track = g_ascii_strcasecmp (columns->track, "id") == 0;

  read_box (&found, fields, columns);
  object->id = id_is_track
      ? GST_CL_NO_ID
      : (gint) gst_cl_report_fields_get_whole (fields, "id", -1, MAX_ID, GST_CL_NO_ID);
  object->parent =
      (gint) gst_cl_report_fields_get_whole (fields, "parent", -1, MAX_ID, GST_CL_NO_ID);
  object->track =
      gst_cl_report_fields_get_whole (fields, columns->track, -1, GST_CL_MAX_WHOLE, GST_CL_NO_ID);
  object->label = g_strdup (
      label ? label : gst_cl_report_fields_get_text (fields, columns->label, labels->fallback));
  object->confidence = gst_cl_report_fields_get_float (fields, columns->confidence, NAN);
  object->carried = gst_cl_report_fields_get_flag (fields, "carried");
  object->tentative = gst_cl_report_fields_get_flag (fields, "tentative");
  object->unverified = gst_cl_report_fields_get_flag (fields, "unverified");
  object->kind = read_kind (fields, object->label);
  object->detected_label =
      g_strdup (gst_cl_report_fields_get_text (fields, "detected-label", NULL));
  found.tracklet = gst_cl_report_fields_get_whole (fields, "tracklet", 0, GST_CL_MAX_WHOLE, 0);

  /* Another program's table may have a speed in its own words. */
  found.speed = gst_cl_report_fields_is_number (fields, "speed")
      ? gst_cl_report_fields_get_number (fields, "speed", -G_MAXDOUBLE, G_MAXDOUBLE, NAN)
      : NAN;
  found.zones = gst_cl_report_fields_get_words (fields, "zones");
  found.attributes = gst_cl_attributes_read (fields, labels->attribute_names);
  found.landmarks = gst_cl_report_fields_get_floats (fields, "landmarks", TRUE);
  found.landmark_confidences =
      gst_cl_report_fields_get_floats (fields, "landmark-confidences", FALSE);
  if (found.landmark_confidences &&
      (!found.landmarks || found.landmarks->len != 2 * found.landmark_confidences->len))
    gst_cl_report_fields_refuse (fields, "landmark-confidences", "one number for each landmark");
  g_array_append_val (objects, found);
  return &g_array_index (objects, GstClReportObject, objects->len - 1).object;
}

void
gst_cl_report_objects_read (GArray *objects, const GstClReportFields *fields,
    const GstClObjectColumns *columns, GstClReportLabels *labels)
{
  g_autofree gchar *label = has_class_number (fields, columns)
      ? name_class (gst_cl_report_fields_get_whole (fields, columns->label, -1, G_MAXINT, 0))
      : NULL;

  append_object (objects, fields, columns, labels, label);
}

void
gst_cl_report_objects_read_json (
    GArray *objects, const GstClReportFields *fields, GstClReportLabels *labels)
{
  const GstClObjectColumns keys = find_keys (fields->json);

  gst_cl_report_objects_read (objects, fields, &keys, labels);
}

void
gst_cl_report_objects_read_mot (GArray *objects, const GstClReportFields *fields,
    const GstClObjectColumns *columns, GstClReportLabels *labels)
{
  const GPtrArray *classes = labels->classes;
  const gint64 last = classes->len > 0 ? classes->len : G_MAXINT;
  const gboolean numbered = has_class_number (fields, columns);
  const gint64 class =
      numbered ? gst_cl_report_fields_get_whole (fields, columns->label, -1, last, -1) : -1;
  const gchar *label = numbered ? labels->fallback : NULL;
  g_autofree gchar *digits = NULL;

  if (class >= 1 && classes->len > 0)
    label = g_ptr_array_index (classes, class - 1);
  else if (class > 1)
    label = digits = name_class (class);

  const GstClObject *object = append_object (objects, fields, columns, labels, label);

  /* In ground truth, and from CVAT, the confidence is a flag: 0 for a box to ignore. */
  if (object->confidence == 0 && (object->track != GST_CL_NO_ID || class > 0))
    g_array_set_size (objects, objects->len - 1);
}
