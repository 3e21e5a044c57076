/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settles which lens model a camera has, and reads its distortion coefficients. */
#include "gstclcamerareader.h"

#define FISHEYE_COEFFICIENTS 4

typedef enum {
  RADIAL,
  FISHEYE,
  UNDISTORTED,
  ONLY_IF_ZERO, /* not OpenCV's formula, but with no coefficients it does nothing */
  PINHOLE, /* Kalibr's fisheyes are that too, so it counts only when nothing else does */
  FOREIGN,
  UNKNOWN,
} Model;

static const gchar *const model_names[UNKNOWN] = {
  [RADIAL] = "plumbbob rationalpolynomial rational radtan radtan8 radialtangential brownconrady "
             "brown opencv fullopencv opencvstandard pinholeradtan standard",
  [FISHEYE] = "fisheye equidistant equi opencvfisheye fisheyeopencv pinholeequi kannalabrandt "
              "kannalabrandt4 kannalabrandt8 kb4",
  [UNDISTORTED] = "none rectified",
  [ONLY_IF_ZERO] = "inversebrownconrady modifiedbrownconrady",
  [PINHOLE] = "pinhole perspective",
  [FOREIGN] = "mei omni omnidir omnidirectional omniradtan ds doublesphere eucm ucm fov scaramuzza "
              "ocam division equirectangular spherical thinprismfisheye ftheta frame",
};

/* Where coefficients lie among OpenCV's fourteen. A fisheye's are the first radial ones. */
static const guint all_places[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13 };
static const guint radial_places[] = { 0, 1, 4, 5, 6, 7 };

#define RADIAL_BIT(k) (1u << radial_places[(k) -1])

/* The coefficients that the file gives, in lists or alone. */
typedef struct {
  gdouble values[GST_CL_CALIBRATION_COEFFICIENTS];
  const GstClNode *sources[GST_CL_CALIBRATION_COEFFICIENTS];
  guint present, nonzero; /* a bit for each */
} Coefficients;

static const gchar *
get_model_name (const GstClCameraField *field)
{
  const GArray *numbers = gst_cl_node_peek_numbers (field->node);
  const gdouble number = numbers->len == 1 ? *gst_cl_numbers_get (numbers) : -1;
  const guint count = G_N_ELEMENTS (field->dialect->numbered_lenses);

  return gst_cl_number_is_whole (number, 0, count - 1)
      ? field->dialect->numbered_lenses[(gint) number]
      : field->node->text;
}

/* RealSense's names may start as in "distortion.none" or "RS2_DISTORTION_NONE". */
static Model
find_model (const gchar *name)
{
  g_autofree gchar *folded = gst_cl_fold (name ? name : "");
  const gchar *prefix = strstr (folded, "distortion");
  Model model = 0;

  while (model < UNKNOWN &&
      !gst_cl_is_among (prefix ? prefix + strlen ("distortion") : folded, model_names[model]))
    model++;
  return model;
}

static void
refuse_model (const GstClCameraField *field)
{
  const gchar *name = get_model_name (field);

  if (name)
    gst_cl_node_fail (field->node,
        "the lens model '%.40s' is not supported; calibrate with a pinhole (plumb_bob, radtan) or "
        "fisheye (equidistant) model",
        name);
  else
    gst_cl_node_fail (field->node,
        "each program numbers lens models its own way; write plumb_bob or equidistant in its "
        "place, if it is one of those");
}

void
gst_cl_camera_read_lens (GstClCameraReader *reader)
{
  const GstClNode *named[UNKNOWN + 1] = { NULL }; /* the key that names each model */

  for (GstClRole role = GST_CL_ROLE_LENS_MODEL; role <= GST_CL_ROLE_IS_FISHEYE; role++) {
    g_autoptr (GPtrArray) fields = gst_cl_camera_select (reader, role);

    for (guint i = 0; i < fields->len; i++) {
      const GstClCameraField *field = fields->pdata[i];
      Model model = find_model (get_model_name (field));

      if (role == GST_CL_ROLE_IS_FISHEYE)
        model = gst_cl_node_get_boolean (field->node) ? FISHEYE : RADIAL;
      if (model == UNDISTORTED || model == ONLY_IF_ZERO) {
        reader->undistorted = field;
        model = RADIAL;
      }
      if (model == FOREIGN ||
          (model == UNKNOWN && (role == GST_CL_ROLE_LENS_MODEL || !field->node->text)))
        refuse_model (field);
      else if (model == UNKNOWN && role == GST_CL_ROLE_CAMERA_MODEL)
        reader->product = field->node;
      named[model] = field->node;
    }
  }

  const GstClLens asked = reader->asked;
  const GstClNode *certain = named[FISHEYE] ? named[FISHEYE] : named[RADIAL];
  const GstClNode *source = certain ? certain : named[PINHOLE];

  if (named[FISHEYE] && named[RADIAL])
    gst_cl_node_fail (named[FISHEYE], "ambiguous: it names another lens than '%.60s'; remove one",
        named[RADIAL]->key);
  if (reader->product && !certain && asked == GST_CL_LENS_AUTO)
    gst_cl_node_fail_settings (reader->product,
        "'%.40s' is not a known lens model; if it only names the product, set lens=pinhole or "
        "lens=fisheye",
        reader->product->text);
  if (source)
    reader->result.lens = named[FISHEYE] ? GST_CL_LENS_FISHEYE : GST_CL_LENS_PINHOLE;
  else
    reader->result.lens = asked == GST_CL_LENS_AUTO ? reader->camera->dialect->lens : asked;
  if (asked != GST_CL_LENS_AUTO && asked != reader->result.lens)
    gst_cl_node_fail_settings (
        source, "the file's lens is %s; set lens=auto", named[FISHEYE] ? "a fisheye" : "a pinhole");
}

static void
put (Coefficients *all, GstClValues given, const guint *places, guint room)
{
  if (given.count > room)
    gst_cl_node_fail (given.node, "has %u numbers, but at most %u", given.count, room);
  for (guint i = 0; i < MIN (given.count, room); i++) {
    const guint place = places[i];

    if (all->sources[place] && all->values[place] != given.at[i])
      gst_cl_node_fail (
          given.node, "ambiguous: it differs from '%.60s'; remove one", all->sources[place]->key);
    all->values[place] = given.at[i];
    all->sources[place] = given.node;
    all->present |= 1u << place;
    all->nonzero |= (given.at[i] != 0) << place;
  }
}

static void
refuse_four (const GstClNode *node)
{
  gst_cl_node_fail_settings (node->root,
      "ambiguous: four distortion coefficients and no model's name fit both kinds of lens; set "
      "lens=pinhole or lens=fisheye");
}

static void
put_list (Coefficients *all, GstClValues list, GstClLens lens)
{
  const gboolean fisheye = lens == GST_CL_LENS_FISHEYE;

  /* ROS pads a fisheye's to five. */
  while (fisheye && list.count > FISHEYE_COEFFICIENTS && list.at[list.count - 1] == 0)
    list.count--;

  const guint count = list.count;
  if (lens == GST_CL_LENS_AUTO && count == FISHEYE_COEFFICIENTS)
    refuse_four (list.node);
  if (fisheye && count != 0 && count != FISHEYE_COEFFICIENTS)
    gst_cl_node_fail (
        list.node, "has %u numbers, but a fisheye has 4; is the lens a pinhole?", count);
  if (count != 0 && count != 4 && count != 5 && count != 8 && count != 12 && count != 14)
    gst_cl_node_fail (list.node,
        "has %u numbers, but a lens has 4, 5, 8, 12 or 14: k1 k2 p1 p2 k3 and so on", count);
  put (all, list, fisheye ? radial_places : all_places,
      fisheye ? FISHEYE_COEFFICIENTS : G_N_ELEMENTS (all_places));
}

void
gst_cl_camera_read_distortion (GstClCameraReader *reader)
{
  const guint fisheye = RADIAL_BIT (1) | RADIAL_BIT (2) | RADIAL_BIT (3) | RADIAL_BIT (4);
  const GstClCameraField *undistorted = reader->undistorted;
  GstClCalibration *result = &reader->result;
  Coefficients all = { 0 };

  put_list (&all, gst_cl_camera_get (reader, GST_CL_ROLE_COEFFICIENTS), result->lens);
  put (&all, gst_cl_camera_get (reader, GST_CL_ROLE_RADIAL), radial_places,
      G_N_ELEMENTS (radial_places));
  put (&all, gst_cl_camera_get (reader, GST_CL_ROLE_TANGENTIAL), all_places + 2, 2);
  for (guint i = 0; i < GST_CL_CALIBRATION_COEFFICIENTS; i++)
    put (&all, gst_cl_camera_get (reader, GST_CL_ROLE_K1 + i), all_places + i, 1);

  if (!all.present && !undistorted)
    gst_cl_node_fail (reader->camera->node,
        "this camera has no distortion coefficients; add distortion_coefficients, or "
        "'distortion_model: none'");
  if (all.nonzero && undistorted && find_model (get_model_name (undistorted)) == ONLY_IF_ZERO)
    refuse_model (undistorted);
  if (all.nonzero && undistorted)
    gst_cl_node_fail (undistorted->node,
        "ambiguous: it says that there is no distortion, but there are coefficients; name their "
        "model");
  if (result->lens == GST_CL_LENS_AUTO && all.present == fisheye)
    refuse_four (reader->camera->node);

  if (result->lens != GST_CL_LENS_FISHEYE) {
    if (all.nonzero & RADIAL_BIT (4) && !(all.present & RADIAL_BIT (6)))
      gst_cl_node_fail (all.sources[radial_places[3]],
          "ambiguous: OpenCV divides by k4, where other programs multiply; if it is OpenCV's, give "
          "k5 and k6 too");
    result->lens = GST_CL_LENS_PINHOLE;
    memcpy (result->coefficients, all.values, sizeof all.values);
    return;
  }

  /* Camodocal counts from k2, since its k1 is always 1. */
  const gboolean camodocal = all.present == (fisheye ^ RADIAL_BIT (1) ^ RADIAL_BIT (5));
  if (!camodocal && all.nonzero & ~fisheye)
    gst_cl_node_fail (all.sources[g_bit_nth_lsf (all.nonzero & ~fisheye, -1)],
        "a fisheye has only k1 to k4; is the lens a pinhole?");
  for (guint i = 0; i < FISHEYE_COEFFICIENTS; i++)
    result->coefficients[i] = all.values[radial_places[i + camodocal]];
}
