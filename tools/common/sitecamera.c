/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera of a site file. */
#include "sitecamera.h"

#include "gstcllabels.h"
#include "sitevision.h"

#include <math.h>

#define MAX_NAME 100 /* bytes */
#define MAX_SHAPES 100
#define MAX_SIDE 16384
#define DAY 86400

static const struct {
  const gchar *key;
  glong offset;
  gdouble usual, least, most;
} numbers[] = {
  { "threshold", G_STRUCT_OFFSET (SiteCamera, threshold), -1, 0, 1 },
  { "sensitivity", G_STRUCT_OFFSET (SiteCamera, sensitivity), 0.5, 0, 1 },
  { "min-area", G_STRUCT_OFFSET (SiteCamera, min_area), 400, 1, 1e8 },
  { "min-duration", G_STRUCT_OFFSET (SiteCamera, min_duration), 0.5, 0, 60 },
  { "pre-roll", G_STRUCT_OFFSET (SiteCamera, pre_roll), 3, 0, 60 },
  { "post-roll", G_STRUCT_OFFSET (SiteCamera, post_roll), 5, 0, 3600 },
  { "max-length", G_STRUCT_OFFSET (SiteCamera, max_length), 600, 1, DAY },
  { "rate", G_STRUCT_OFFSET (SiteCamera, rate), 10, 2, 1000 },
  { "quiet-rate", G_STRUCT_OFFSET (SiteCamera, quiet_rate), 2, 2, 1000 },
};

#define KEYS \
  "source model labels size lines zones ground anchor threshold detector ignore sensitivity " \
  "min-area min-duration pre-roll post-roll max-length rate quiet-rate"

static GArray *
new_numbers (void)
{
  return g_array_new (FALSE, FALSE, sizeof (gdouble));
}

static void
free_shape (gpointer data)
{
  SiteShape *shape = data;

  g_free (shape->name);
  g_array_unref (shape->points);
  g_free (shape->left);
  g_free (shape->right);
  g_free (shape);
}

SiteShape *
site_camera_add_shape (SiteCamera *camera, const gchar *name, gboolean is_zone)
{
  SiteShape *shape = g_new (SiteShape, 1);

  *shape = (SiteShape){ g_strdup (name), is_zone, new_numbers () };
  g_ptr_array_add (camera->shapes, shape);
  return shape;
}

SiteCamera *
site_camera_new (const gchar *name)
{
  SiteCamera *camera = g_new (SiteCamera, 1);

  *camera = (SiteCamera){ g_strdup (name), .model = g_strdup ("objects"),
    .labels = g_new0 (gchar *, 1), .detector = gst_structure_new_empty ("detector"),
    .shapes = g_ptr_array_new_with_free_func (free_shape), .ground = new_numbers (),
    .ignore = new_numbers (), .anchor = g_strdup ("bottom") };
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    G_STRUCT_MEMBER (gdouble, camera, numbers[i].offset) = numbers[i].usual;
  return camera;
}

void
site_camera_free (SiteCamera *camera)
{
  g_free (camera->name);
  g_clear_pointer (&camera->url, gst_cl_url_unref);
  g_free (camera->file);
  g_free (camera->model);
  g_strfreev (camera->labels);
  gst_structure_free (camera->detector);
  g_ptr_array_unref (camera->shapes);
  g_array_unref (camera->ground);
  g_array_unref (camera->ignore);
  g_free (camera->anchor);
  g_free (camera->digest);
  g_free (camera);
}

static void
check_name (ValueReader *reader, const YamlNode *node, const gchar *name, const gchar *forbidden)
{
  if (!g_utf8_validate (name, -1, NULL) || strlen (name) > MAX_NAME || strpbrk (name, forbidden) ||
      !g_regex_match_simple ("^(?! )\\P{Cc}+(?<! )\\z", name, 0, 0))
    value_fail (reader, node,
        "this name must have 1 to %d bytes, no space at its ends, and none of these characters: %s",
        MAX_NAME, forbidden);
}

static void
read_source (ValueReader *reader, const YamlNode *node, SiteCamera *camera)
{
  static const gchar *const schemes[] = { "rtsp", "rtsps", "http", "https", NULL };
  const YamlNode *source = yaml_find (node, "source");
  g_autofree gchar *text = value_get_text (reader, source);

  if (!text) {
    value_fail (reader, node,
        "the camera \"%s\" needs a source, such as rtsp://camera.example/stream", camera->name);
  } else if (strstr (text, "://")) {
    camera->url = value_get_url (reader, source, schemes);
  } else {
    camera->file = value_get_path (reader, source);
    if (!camera->file || !g_file_test (camera->file, G_FILE_TEST_IS_REGULAR))
      value_fail (reader, source,
          "source is no video file, and no address such as rtsp://camera.example/stream");
  }
}

static void
read_detector (ValueReader *reader, const YamlNode *node, SiteCamera *camera)
{
  if (!value_is_map (
          reader, node, "size family names precision order mean deviation fit overlap interval"))
    return;
  for (guint i = 0; i < yaml_count (node); i++) {
    const YamlNode *entry = yaml_child (node, i);
    const gchar *key = entry->key->text;
    g_autofree gchar *text = NULL;
    GError *error = NULL;

    if (g_str_equal (key, "mean") || g_str_equal (key, "deviation")) {
      g_auto (GStrv) words = value_get_words (reader, entry);
      g_autofree gchar *joined = g_strjoinv (",", words);

      text = g_strdup_printf ("<%s>", joined);
    } else {
      text = (g_str_equal (key, "names") ? value_get_path : value_get_text) (reader, entry);
    }
    if (text && !site_vision_parse_property (camera->detector, key, text, &error))
      value_fail_with (reader, entry, error);
  }
}

static void
read_model (ValueReader *reader, const YamlNode *node, SiteCamera *camera)
{
  static const gchar *const of_models[] = { "labels", "threshold", "detector" };
  const YamlNode *model = yaml_find (node, "model");
  g_autofree gchar *name = value_get_text (reader, model);

  camera->model_line = (model ? model : node)->key->line;
  if (name) {
    g_clear_pointer (&camera->model, g_free);
    if (g_ascii_strcasecmp (name, "none") != 0)
      camera->model =
          strpbrk (name, "/.") ? value_get_path (reader, model) : g_steal_pointer (&name);
  }
  for (gsize i = 0; !camera->model && i < G_N_ELEMENTS (of_models); i++) {
    if (value_is_given (reader, yaml_find (node, of_models[i])))
      value_fail (reader, yaml_find (node, of_models[i]),
          "%s needs a model, but this camera has `model: none`", of_models[i]);
  }
  g_strfreev (camera->labels);
  camera->labels = value_get_words (reader, yaml_find (node, "labels"));
  if (g_strv_contains ((const gchar *const *) camera->labels, GST_CL_ANY_LABEL)) {
    g_strfreev (camera->labels);
    camera->labels = g_new0 (gchar *, 1);
  }
  camera->labels_line = camera->labels[0] ? yaml_find (node, "labels")->key->line : 0;
  read_detector (reader, yaml_find (node, "detector"), camera);
}

static void
read_size (ValueReader *reader, const YamlNode *node, SiteCamera *camera)
{
  gdouble sides[2] = { 0, 0 };

  if (!value_is_given (reader, node))
    return;
  for (guint i = 0; node->kind == YAML_KIND_LIST && yaml_count (node) == 2 && i < 2; i++)
    value_read_number (reader, yaml_child (node, i), 1, MAX_SIDE, &sides[i]);
  if (reader->error || MIN (sides[0], sides[1]) < 1 || sides[0] != floor (sides[0]) ||
      sides[1] != floor (sides[1])) {
    value_fail (reader, node, "size must be a width and a height in pixels, as in [1920, 1080]");
    return;
  }
  camera->width = (gint) sides[0];
  camera->height = (gint) sides[1];
}

static void
read_directions (ValueReader *reader, const YamlNode *node, SiteShape *line)
{
  line->left = value_get_text (reader, yaml_find (node, "left"));
  line->right = value_get_text (reader, yaml_find (node, "right"));
  if (!line->left && !line->right)
    return;
  if (!line->left || !line->right || g_str_equal (line->left, line->right)) {
    value_fail (reader, node,
        "the line \"%s\" needs two different names for left and right, or neither", line->name);
    return;
  }
  check_name (reader, yaml_find (node, "left"), line->left, ",;=");
  check_name (reader, yaml_find (node, "right"), line->right, ",;=");
}

static void
read_shape (ValueReader *reader, const YamlNode *node, SiteCamera *camera, gboolean is_zone)
{
  SiteShape *shape = site_camera_add_shape (camera, node->key->text, is_zone);
  const YamlNode *points = yaml_find (node, "points");
  GError *error = NULL;

  check_name (reader, node, shape->name, "=;|");
  g_checksum_update (reader->digest, (const guchar *) shape->name, -1);
  g_checksum_update (reader->digest, (const guchar *) (is_zone ? "\nzone" : "\nline"), -1);
  if (camera->shapes->len > MAX_SHAPES)
    value_fail (reader, node, "a camera may have %d lines and zones at most", MAX_SHAPES);
  for (guint i = 0; i + 1 < camera->shapes->len; i++) {
    if (g_str_equal (((SiteShape *) camera->shapes->pdata[i])->name, shape->name))
      value_fail (reader, node, "\"%s\" is the name of both a line and a zone", shape->name);
  }
  if (!value_is_map (reader, node, is_zone ? "points loiter" : "points left right") ||
      !value_is_given (reader, points))
    value_fail (reader, node, "\"%s\" needs points", shape->name);
  value_read_rows (reader, points, 2, "[[430, 0], [430, 576]]", shape->points);
  value_read_number (reader, yaml_find (node, "loiter"), 0, DAY, &shape->loiter);
  read_directions (reader, node, shape);
  if (!reader->error && !site_vision_check_shape (camera, shape, &error))
    value_fail_with (reader, points, error);
}

static void
read_places (ValueReader *reader, const YamlNode *node, SiteCamera *camera)
{
  const YamlNode *ground = yaml_find (node, "ground"), *ignore = yaml_find (node, "ignore");
  GError *error = NULL;

  read_size (reader, yaml_find (node, "size"), camera);
  for (gboolean is_zone = FALSE; is_zone <= TRUE; is_zone++) {
    const YamlNode *shapes = yaml_find (node, is_zone ? "zones" : "lines");

    for (guint i = 0; value_is_map (reader, shapes, NULL) && i < yaml_count (shapes); i++)
      read_shape (reader, yaml_child (shapes, i), camera, is_zone);
  }
  value_read_rows (reader, ground, 4, "[[x, y, X, Y], ...], in pixels and metres", camera->ground);
  if (!reader->error && camera->ground->len > 0 && !site_vision_check_shape (camera, NULL, &error))
    value_fail_with (reader, ground, error);
  g_checksum_update (reader->digest, (const guchar *) "ignore", -1);
  value_read_rows (reader, ignore, 4, "[[x, y, width, height], ...]", camera->ignore);
  for (guint i = 0; i < camera->ignore->len; i++) {
    if (i % 4 >= 2 && g_array_index (camera->ignore, gdouble, i) <= 0)
      value_fail (reader, yaml_child (ignore, i / 4),
          "a rectangle of ignore is x, y, width and height, and the last two must be above 0");
  }
}

static void
read_anchor (ValueReader *reader, const YamlNode *node, SiteCamera *camera)
{
  static const gchar *const anchors[] = { "bottom", "center", "top", NULL };
  g_autofree gchar *text = value_get_text (reader, node);

  if (!text)
    return;
  g_free (camera->anchor);
  camera->anchor = g_ascii_strdown (text, -1);
  if (!g_strv_contains (anchors, camera->anchor))
    value_fail (reader, node, "anchor must be bottom, center or top");
}

SiteCamera *
site_camera_read (ValueReader *reader, const YamlNode *node, SiteParts parts)
{
  SiteCamera *camera = site_camera_new (node->key->text);

  /* It also names a folder. */
  check_name (reader, node, camera->name, "/\\");
  if (*camera->name == '.')
    value_fail (reader, node, "a camera's name cannot start with a dot");
  value_is_map (reader, node, KEYS);

  g_checksum_reset (reader->digest);
  if (parts == SITE_ALL)
    read_source (reader, node, camera);
  read_model (reader, node, camera);
  read_places (reader, node, camera);
  read_anchor (reader, yaml_find (node, "anchor"), camera);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    value_read_number (reader, yaml_find (node, numbers[i].key), numbers[i].least, numbers[i].most,
        G_STRUCT_MEMBER_P (camera, numbers[i].offset));
  camera->digest = g_strdup (g_checksum_get_string (reader->digest));
  g_checksum_reset (reader->digest);
  return camera;
}
