/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the options and the site file to one camera, and to its elements. */
#include "survey.h"

#include "gstcllabels.h"
#include "gstclzoneshape.h"
#include "launch.h"
#include "receipt.h"
#include "siteshapes.h"
#include "sitevision.h"

/* The line down the middle is drawn on a square of this side, and so is scaled to any video. */
#define SQUARE 1000

void
survey_clear (Survey *self)
{
  gchar *const texts[] = { self->folder, self->site_path, self->camera_name, self->detector,
    self->model, self->labels, self->threshold, self->size, self->anchor, self->lines, self->zones,
    self->directions, self->recipe };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_strfreev (self->paths);
  g_clear_pointer (&self->camera, site_camera_free);
}

const gchar *
survey_name_direction (const SiteShape *shape, guint side)
{
  if (shape->is_zone)
    return side ? "leave" : "enter";
  if (shape->left)
    return side ? shape->right : shape->left;
  return side ? "right" : "left";
}

gboolean
survey_choose_camera (const Survey *self, const Site *site, guint *index, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (*index = 0; *index < site->cameras->len; ++*index) {
    const SiteCamera *camera = g_ptr_array_index (site->cameras, *index);

    if (self->camera_name ? g_str_equal (self->camera_name, camera->name) : site->cameras->len == 1)
      return TRUE;
    g_string_append_printf (names, "%s%s", *index ? ", " : "", camera->name);
  }
  return REFUSE (error, "Give --camera with one of the names in %s: %s", site->path, names->str);
}

static gboolean
read_site (Survey *self, GError **error)
{
  g_autoptr (Site) site = site_read (self->site_path, SITE_VISION, error);
  guint index;

  if (!site || !survey_choose_camera (self, site, &index, error))
    return FALSE;
  self->camera = g_ptr_array_steal_index (site->cameras, index);
  return self->camera->shapes->len > 0 ||
      REFUSE (error, "%s: the camera \"%s\" has no lines or zones. Draw some, with --draw",
          self->site_path, self->camera->name);
}

static gboolean
read_shapes (Survey *self, GError **error)
{
  g_autoptr (GArray) shapes = gst_cl_zone_shapes_new ();
  SiteCamera *camera = self->camera = site_camera_new ("");
  g_autofree gchar *middle = NULL;

  if (!self->lines && !self->zones) {
    camera->width = camera->height = SQUARE;
    middle = g_strdup_printf ("middle=%d,0,%d,%d", SQUARE / 2, SQUARE / 2, SQUARE);
  }
  if (!gst_cl_zone_shapes_parse (shapes, middle ? middle : self->lines, FALSE, error) ||
      !gst_cl_zone_shapes_parse (shapes, self->zones, TRUE, error) ||
      !gst_cl_zone_shapes_parse_directions (shapes, self->directions, error))
    return FALSE;
  for (guint i = 0; i < shapes->len; i++) {
    const GstClZoneShape *given = &g_array_index (shapes, GstClZoneShape, i);
    SiteShape *shape = site_camera_add_shape (camera, given->name, given->closed);

    g_array_append_vals (shape->points, given->corners, 2 * given->n_corners);
    shape->left = g_strdup (given->directions[0]);
    shape->right = g_strdup (given->directions[1]);
  }
  return shapes->len > 0 || REFUSE (error, "--lines and --zones are empty");
}

static gboolean
apply_options (const Survey *self, SiteCamera *camera, GError **error)
{
  if (self->anchor) {
    g_free (camera->anchor);
    camera->anchor = g_strdup (self->anchor);
  }
  if (self->model || self->detector) {
    const gchar *model = self->model ? self->model : "objects";

    g_free (camera->model);
    camera->model = g_ascii_strcasecmp (model, "none") != 0 ? g_strdup (model) : NULL;
  }
  if (self->labels) {
    g_strfreev (camera->labels);
    if (!(camera->labels = gst_cl_labels_parse (self->labels)))
      return REFUSE (error, "--labels has a quote or a bracket that is not closed");
  }
  if (!camera->model && (self->labels || self->threshold || self->size))
    return REFUSE (error, "--labels, --threshold and --size need a model");
  if (self->detector && camera->ignore->len > 0)
    return REFUSE (error, "With --detector, give `ignore` to its elements, not in the site file");
  return (!self->threshold ||
             site_vision_parse_property (camera->detector, "threshold", self->threshold, error)) &&
      (!self->size || site_vision_parse_property (camera->detector, "size", self->size, error));
}

/* Any property's value may be a file, such as a model. */
static void
add_files_of_elements (GString *recipe, const gchar *elements)
{
  g_auto (GStrv) words = NULL;

  g_string_append_printf (recipe, "%s\n", elements);
  g_shell_parse_argv (elements, NULL, &words, NULL);
  for (gchar **word = words; word && *word; word++) {
    if (strchr (*word, '='))
      receipt_add_input (recipe, strchr (*word, '=') + 1);
  }
}

static gchar *
write_recipe (const Survey *self)
{
  const SiteCamera *camera = self->camera;
  const gchar *names = gst_structure_get_string (camera->detector, "names");
  g_autofree gchar *shapes = site_shapes_to_json (camera),
                   *labels = gst_cl_labels_to_string ((const gchar *const *) camera->labels),
                   *properties = gst_structure_to_string (camera->detector);
  GString *recipe = g_string_new (NULL);

  g_string_printf (recipe, "count %s %s %s\n%s\n%s\n%s\n", VERSION,
      camera->digest ? camera->digest : "", camera->anchor, shapes, labels, properties);
  if (self->detector)
    add_files_of_elements (recipe, self->detector);
  else if (camera->model)
    receipt_add_input (recipe, camera->model);
  if (names)
    receipt_add_input (recipe, names);
  return g_string_free (recipe, FALSE);
}

gboolean
survey_prepare (Survey *self, GError **error)
{
  if (!(self->site_path ? read_site : read_shapes) (self, error) ||
      !apply_options (self, self->camera, error))
    return FALSE;
  self->recipe = write_recipe (self);
  return TRUE;
}

/* The shapes are in the video's pixels, so the user's elements may change only the frame rate. */
static gboolean
replace_detector (const Survey *self, GstElement *vision, GstCaps *caps, GError **error)
{
  g_autofree gchar *line =
      g_strdup_printf ("%s ! videoconvert ! capsfilter name=unchanged", self->detector);
  g_autofree gchar *labels = gst_cl_labels_to_string ((const gchar *const *) self->camera->labels);
  g_autoptr (GstPad) entry = gst_element_get_static_pad (vision, "sink");
  g_autoptr (GstCaps) kept = caps ? gst_caps_copy (caps) : NULL;
  GstElement *tracker = launch_find (vision, "tracker"), *elements = launch_bin (line, error);

  if (!elements)
    return FALSE;
  if (kept)
    gst_structure_remove_field (gst_caps_get_structure (kept, 0), "framerate");
  g_object_set (launch_find (elements, "unchanged"), "caps", kept, NULL);
  if (self->camera->labels[0])
    g_object_set (tracker, "follow", labels, NULL);
  gst_bin_remove (GST_BIN (vision), launch_find (vision, "detector"));
  gst_bin_add (GST_BIN (vision), elements);
  return (elements->sinkpads && gst_element_link (elements, tracker) &&
             gst_ghost_pad_set_target (GST_GHOST_PAD (entry), elements->sinkpads->data)) ||
      REFUSE (error, "--detector must be elements that take video, and pass it on");
}

GstElement *
survey_make_vision (const Survey *self, GstCaps *caps, GError **error)
{
  GstElement *vision = site_vision_new (self->camera, SITE_SEARCH_ALL, error);

  if (vision && self->detector && !replace_detector (self, vision, caps, error))
    gst_object_unref (gst_object_ref_sink (g_steal_pointer (&vision)));
  return vision;
}
