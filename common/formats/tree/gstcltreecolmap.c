/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* COLMAP's cameras.txt, as a list of cameras in OpenCV's terms and in the order of their ids.
 * A line is an id, a model, a width, a height, and then the model's parameters. */
#include "gstcltreebuilder.h"

#define PIXEL_CENTER 0.5 /* of the first pixel, where OpenCV has 0 */
#define MAX_COEFFICIENTS 8

/* The parameters are the focal lengths, cx, cy, and the first of OpenCV's coefficients. */
static const struct {
  const gchar *name, *lens;
  guint focal_lengths, coefficients;
} models[] = {
  { "SIMPLE_PINHOLE", "opencv", 1, 0 },
  { "PINHOLE", "opencv", 2, 0 },
  { "SIMPLE_RADIAL", "opencv", 1, 1 },
  { "RADIAL", "opencv", 1, 2 },
  { "OPENCV", "opencv", 2, 4 },
  { "FULL_OPENCV", "opencv", 2, 8 },
  { "SIMPLE_FISHEYE", "fisheye", 1, 0 },
  { "FISHEYE", "fisheye", 2, 0 },
  { "SIMPLE_RADIAL_FISHEYE", "fisheye", 1, 1 },
  { "RADIAL_FISHEYE", "fisheye", 1, 2 },
  { "OPENCV_FISHEYE", "fisheye", 2, 4 },
};

/* A model that is not OpenCV's keeps its name, and is refused only if its camera is wanted. */
static void
describe (GstClNode *camera, const gchar *model, const GArray *numbers)
{
  gdouble size[2 + 4 + MAX_COEFFICIENTS] = { 0 }; /* and then the parameters */
  guint i = 0;

  while (i < G_N_ELEMENTS (models) && g_ascii_strcasecmp (model, models[i].name) != 0)
    i++;

  const gboolean known = i < G_N_ELEMENTS (models);
  const guint wanted = known ? 2 + models[i].focal_lengths + 2 + models[i].coefficients : 0;
  if (known && numbers->len != wanted)
    gst_cl_node_fail (
        camera, "COLMAP's %s has %u numbers after it, not %u", model, wanted, numbers->len);
  else if (known)
    memcpy (size, numbers->data, wanted * sizeof (gdouble));

  const gdouble *focal = size + 2, *center = focal + (known ? models[i].focal_lengths : 1);
  gst_cl_node_add (camera, "distortion_model", camera->line)->text =
      g_strdup (known ? models[i].lens : model);
  gst_cl_node_add_numbers (camera, "intrinsics",
      (gdouble[]){ focal[0], center[-1], center[0] - PIXEL_CENTER, center[1] - PIXEL_CENTER }, 4);
  gst_cl_node_add_numbers (camera, "distortion", center + 2, MAX_COEFFICIENTS);
  gst_cl_node_add_numbers (camera, "image_width", size, 1);
  gst_cl_node_add_numbers (camera, "image_height", size + 1, 1);
}

static gint
compare_ids (gconstpointer a, gconstpointer b)
{
  const gdouble first = gst_cl_node_peek_double (*(GstClNode *const *) a, "id", 0);
  const gdouble second = gst_cl_node_peek_double (*(GstClNode *const *) b, "id", 0);

  return (first > second) - (first < second);
}

void
gst_cl_tree_read_colmap (GstClNode *root, const gchar *text, const gchar *end)
{
  guint line = 1;

  while ((text = gst_cl_text_skip_comments (text, end, &line)) < end && gst_cl_node_is_ok (root)) {
    GstClNode *camera = gst_cl_node_add (root, NULL, line);
    g_autoptr (GArray) id = gst_cl_numbers_new ();
    g_autoptr (GArray) numbers = gst_cl_numbers_new ();
    const gchar *stop = text;

    while (stop < end && *stop != '\n' && *stop != '\r' && *stop != '#')
      stop++;

    const gchar *model = gst_cl_numbers_scan (id, text, stop, "", ""), *after = model;
    while (after < stop && (g_ascii_isalpha (*after) || *after == '_'))
      after++;
    if (id->len != 1 || after == model ||
        gst_cl_numbers_scan (numbers, after, stop, ",", "") != stop)
      gst_cl_node_fail (
          camera, "a line of COLMAP's cameras.txt is an id, a model, and then only numbers");

    g_autofree gchar *name = g_strndup (model, after - model);
    gst_cl_node_add (camera, "id", line)->numbers = g_steal_pointer (&id);
    describe (camera, name, numbers);
    text = stop;
  }
  if (root->children)
    g_ptr_array_sort (root->children, compare_ids);
}
