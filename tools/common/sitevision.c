/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements that find, track and count for a camera of a site file. */
#include "sitevision.h"

#include "gstcllabels.h"
#include "gstclpump.h"
#include "launch.h"
#include "refuse.h"

#define MAX_SIDE 16384

/* The share of a detected box that must be foreground. */
#define MOVING 0.1

typedef struct {
  gdouble x, y;
} Scale;

static void
append_number (GString *text, gdouble number)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (text, g_ascii_formatd (digits, sizeof digits, "%.10g", number));
}

/* Of each row of @width numbers, the first @n_scaled are x and y in turn. */
static void
append_rows (GString *text, const GArray *numbers, guint width, guint n_scaled, Scale scale)
{
  for (guint i = 0; i < numbers->len; i++) {
    const gdouble factor = i % 2 ? scale.y : scale.x;

    g_string_append (text, i > 0 ? "," : "");
    append_number (text, g_array_index (numbers, gdouble, i) * (i % width < n_scaled ? factor : 1));
  }
}

static void
set_rows (
    GstElement *element, const gchar *property, const GArray *numbers, guint n_scaled, Scale scale)
{
  g_autoptr (GString) text = g_string_new ("<");

  append_rows (text, numbers, 4, n_scaled, scale);
  if (element && numbers->len > 0)
    gst_util_set_object_arg (G_OBJECT (element), property, g_string_append_c (text, '>')->str);
}

/* Those of the @count @shapes that have this time to @loiter. */
static void
set_shapes (
    GstElement *zones, const SiteShape *const *shapes, guint count, gdouble loiter, Scale scale)
{
  g_autoptr (GString) lines = g_string_new (NULL), areas = g_string_new (NULL),
                      directions = g_string_new (NULL);

  for (guint i = 0; i < count; i++) {
    GString *text = shapes[i]->is_zone ? areas : lines;

    if (shapes[i]->loiter != loiter)
      continue;
    g_string_append_printf (text, "%s=", shapes[i]->name);
    append_rows (text, shapes[i]->points, 2, 2, scale);
    g_string_append_c (text, ';');
    if (shapes[i]->left)
      g_string_append_printf (
          directions, "%s=%s,%s;", shapes[i]->name, shapes[i]->left, shapes[i]->right);
  }
  g_object_set (zones, "lines", lines->str, "zones", areas->str, "loiter", loiter, NULL);
  gst_util_set_object_arg (G_OBJECT (zones), "directions", directions->str);
}

/* The different ones, and 0 first. */
static GArray *
list_loiter_times (const SiteCamera *camera)
{
  GArray *times = g_array_new (FALSE, FALSE, sizeof (gdouble));

  g_array_append_vals (times, &(gdouble){ 0 }, 1);
  for (guint i = 0; i < camera->shapes->len; i++) {
    const SiteShape *shape = g_ptr_array_index (camera->shapes, i);
    guint known = 0;

    while (known < times->len && g_array_index (times, gdouble, known) != shape->loiter)
      known++;
    if (known == times->len)
      g_array_append_val (times, shape->loiter);
  }
  return times;
}

static void
set_places (GstElement *bin, const SiteCamera *camera, Scale scale)
{
  g_autoptr (GArray) times = list_loiter_times (camera);
  GstElement *motion = launch_find (bin, "motion");

  if (motion)
    g_object_set (motion, "min-area",
        (guint) CLAMP (camera->min_area * scale.x * scale.y, 1, G_MAXINT), NULL);
  set_rows (motion, "ignore", camera->ignore, 4, scale);
  set_rows (launch_find (bin, "detector"), "ignore", camera->ignore, 4, scale);
  for (guint i = 0; i < times->len; i++) {
    g_autofree gchar *name = g_strdup_printf ("zones%u", i);
    GstElement *zones = launch_find (bin, name);

    set_shapes (zones, (const SiteShape *const *) camera->shapes->pdata, camera->shapes->len,
        g_array_index (times, gdouble, i), scale);
    set_rows (zones, "ground", camera->ground, 2, scale);
  }
}

/* A camera's smaller stream often shows the same view in other proportions, so each side has its
 * own factor. */
static GstPadProbeReturn
follow_size (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const SiteCamera *camera = data;
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (probe);
  GstCaps *caps;
  gint width, height;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS || camera->width == 0)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (event, &caps);
  if (!gst_structure_get (gst_caps_get_structure (caps, 0), "width", G_TYPE_INT, &width, "height",
          G_TYPE_INT, &height, NULL))
    return GST_PAD_PROBE_OK;
  if ((width - height) * (gint64) (camera->width - camera->height) < 0) {
    GST_ELEMENT_ERROR (GST_PAD_PARENT (pad), RESOURCE, SETTINGS,
        ("The shapes were drawn on a picture of %dx%d, but the frames are %dx%d, which is turned. "
         "Draw them again",
            camera->width, camera->height, width, height),
        (NULL));
    return GST_PAD_PROBE_OK;
  }
  set_places (GST_PAD_PARENT (pad), camera,
      (Scale){ (gdouble) width / camera->width, (gdouble) height / camera->height });
  return GST_PAD_PROBE_OK;
}

static void
set_labels (GstElement *element, const gchar *property, GStrv labels)
{
  g_autofree gchar *text = gst_cl_labels_to_string ((const gchar *const *) labels);

  g_object_set (element, property, text, NULL);
}

static GStrv
get_classes (GstElement *detector, GStrv wanted)
{
  g_autoptr (GPtrArray) labels = g_ptr_array_new ();
  g_auto (GStrv) classes = NULL;

  g_object_get (detector, "classes", &classes, NULL);
  for (gchar **name = classes; name && *name; name++) {
    if (gst_cl_labels_select ((const gchar *const *) wanted, *name) &&
        !g_ptr_array_find_with_equal_func (labels, *name, g_str_equal, NULL))
      g_ptr_array_add (labels, *name);
  }
  g_ptr_array_add (labels, NULL);
  return g_strdupv ((GStrv) labels->pdata);
}

/* Following all would follow the blobs of motion too. */
static void
follow_classes (GstElement *detector, GParamSpec *spec, const SiteCamera *camera)
{
  g_auto (GStrv) labels = get_classes (detector, camera->labels);

  set_labels (launch_find (GST_ELEMENT_PARENT (detector), "tracker"), "follow", labels);
}

static void
set_up_detector (GstElement *detector, const SiteCamera *camera)
{
  g_object_set (detector, "model", camera->model, "threshold", camera->threshold, NULL);
  set_labels (detector, "labels", camera->labels);
  for (gint i = 0; i < gst_structure_n_fields (camera->detector); i++) {
    const gchar *name = gst_structure_nth_field_name (camera->detector, i);

    g_object_set_property (
        G_OBJECT (detector), name, gst_structure_get_value (camera->detector, name));
  }
}

GstElement *
site_vision_new (const SiteCamera *camera, SiteSearch search, GError **error)
{
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GArray) times = list_loiter_times (camera);

  if (!camera->model || search == SITE_SEARCH_MOTION)
    g_string_append (line, "clmotion name=motion ! ");
  if (camera->model)
    g_string_append (line, "cldetect name=detector ! ");
  g_string_append (line, "cllktrack name=tracker follow=* max-points=0");
  for (guint i = 0; i < times->len; i++)
    g_string_append_printf (line, " ! clzones name=zones%u anchor=%s", i, camera->anchor);

  GstElement *bin = launch_bin (line->str, error);

  if (!bin)
    return NULL;

  GstElement *motion = launch_find (bin, "motion"), *detector = launch_find (bin, "detector");
  g_autoptr (GstPad) sink = gst_element_get_static_pad (bin, "sink");

  if (motion)
    g_object_set (motion, "sensitivity", camera->sensitivity, "min-duration", camera->min_duration,
        "gap", camera->post_roll, NULL);
  if (detector)
    set_up_detector (detector, camera);
  else /* so that a blob too brief to be motion makes no event either */
    g_object_set (launch_find (bin, "tracker"), "confirm", camera->min_duration, NULL);
  if (detector && motion) {
    g_object_set (detector, "moving", MOVING, NULL);
    g_signal_connect (detector, "notify::classes", G_CALLBACK (follow_classes), (gpointer) camera);
  }
  set_places (bin, camera, (Scale){ 1, 1 });
  gst_pad_add_probe (
      sink, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, follow_size, (gpointer) camera, NULL);
  return bin;
}

static void
prefix_line (GError **error, guint line)
{
  if (line > 0)
    g_prefix_error (error, "line %u: ", line);
}

static gboolean
check_labels (const SiteCamera *camera, GStrv classes, GError **error)
{
  g_autofree gchar *all = g_strjoinv (", ", classes);

  for (gchar **label = camera->labels; *label; label++) {
    if (!gst_cl_labels_contain ((const gchar *const *) classes, *label))
      return REFUSE (error, "labels has \"%s\", but the model's classes are: %.1000s", *label, all);
  }
  return TRUE;
}

GStrv
site_vision_load_labels (const SiteCamera *camera, GError **error)
{
  if (!camera->model)
    return g_strdupv ((gchar *[]){ "motion", NULL });

  g_autoptr (GstClPump) pump =
      gst_cl_pump_new ("cldetect name=detector ! fakesink async=false", error);
  GstElement *detector = pump ? gst_cl_pump_find (pump, "detector") : NULL;

  if (detector) {
    set_up_detector (detector, camera);
    g_object_set (detector, "labels", NULL, NULL);
  }
  if (!detector || !gst_cl_pump_start (pump, error)) {
    prefix_line (error, camera->model_line);
    return NULL;
  }

  g_auto (GStrv) classes = get_classes (detector, (gchar *[]){ NULL });

  if (check_labels (camera, classes, error))
    return get_classes (detector, camera->labels);
  prefix_line (error, camera->labels_line);
  return NULL;
}

gboolean
site_vision_check_shape (const SiteCamera *camera, const SiteShape *shape, GError **error)
{
  g_autoptr (GstClPump) pump =
      gst_cl_pump_new ("clzones name=zones ! fakesink async=false sync=false", error);
  g_autoptr (GstCaps) caps = gst_caps_new_simple ("video/x-raw", "width", G_TYPE_INT,
      camera->width ? camera->width : MAX_SIDE, "height", G_TYPE_INT,
      camera->height ? camera->height : MAX_SIDE, NULL);

  if (!pump)
    return FALSE;
  if (shape)
    set_shapes (gst_cl_pump_find (pump, "zones"), &shape, 1, shape->loiter, (Scale){ 1, 1 });
  else
    set_rows (gst_cl_pump_find (pump, "zones"), "ground", camera->ground, 2, (Scale){ 1, 1 });
  return gst_cl_pump_start (pump, error) && gst_cl_pump_push (pump, caps, gst_buffer_new (), error);
}

gboolean
site_vision_parse_property (
    GstStructure *properties, const gchar *name, const gchar *text, GError **error)
{
  g_autoptr (GstElement) detector = launch_pipeline ("cldetect", error);
  g_auto (GValue) value = G_VALUE_INIT;

  if (!detector)
    return FALSE;

  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (detector), name);

  g_value_init (&value, spec->value_type);
  if (G_VALUE_HOLDS_STRING (&value))
    g_value_set_string (&value, text);
  else if (!gst_value_deserialize (&value, text) || g_param_value_validate (spec, &value))
    return REFUSE (error,
        "\"%.60s\" is no value for %s. `gst-inspect-1.0 cldetect` lists those that are", text,
        name);
  gst_structure_set_value (properties, name, &value);
  return TRUE;
}
