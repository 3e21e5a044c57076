/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settles which lens model a camera has, and reads its distortion coefficients. */
#include "gstclcamerareader.h"

#define FISHEYE_COEFFICIENTS 4

#define RADIAL_MODELS \
  "plumbbob rationalpolynomial rational radtan radtan8 radialtangential brownconrady brown " \
  "opencv fullopencv pinholeradtan standard"
#define FISHEYE_MODELS \
  "fisheye equidistant equi opencvfisheye fisheyeopencv pinholeequi kannalabrandt kannalabrandt4 " \
  "kannalabrandt8 kb4"
#define FOREIGN_MODELS \
  "mei omni omnidir omnidirectional omniradtan ds doublesphere eucm ucm fov scaramuzza ocam " \
  "division equirectangular spherical thinprismfisheye inversebrownconrady ftheta"

static const GstClNode *
find_node (const GstClCameraReader *reader, GstClRole role)
{
  g_autoptr (GPtrArray) fields = gst_cl_fields_select (reader->fields, reader->camera, role);

  return fields->len > 0 ? ((const GstClField *) fields->pdata[0])->node : NULL;
}

/* For a name that is no supported lens model. */
static gboolean
check_product_or_type (const GstClField *field, GstClLens asked, GError **error)
{
  const GstClNode *node = field->node;

  if (field->role == GST_CL_ROLE_LENS_MODEL || gst_cl_node_says (node, FOREIGN_MODELS))
    return GST_CL_BAD_NODE (node, error,
        "the lens model '%.40s' is not supported; calibrate with a pinhole (plumb_bob, radtan) or "
        "fisheye (equidistant) model",
        node->text ? node->text : "given by number");
  if (field->role == GST_CL_ROLE_CAMERA_MODEL && asked == GST_CL_LENS_AUTO)
    return GST_CL_BAD_SETTINGS (error,
        "line %u: %.60s: '%.40s' is not a known lens model; if it only names the product, set "
        "lens=pinhole or lens=fisheye",
        node->line, node->key, node->text);
  return TRUE;
}

static gboolean
settle_lens (GstClCameraReader *reader, GstClLens lens, const GstClNode *node, GError **error)
{
  if (reader->lens_source && reader->result.lens != lens)
    return GST_CL_BAD_NODE (node, error,
        "ambiguous: it names another lens than '%.60s'; remove one", reader->lens_source->key);
  reader->result.lens = lens;
  reader->lens_source = node;
  return TRUE;
}

gboolean
gst_cl_camera_read_lens (GstClCameraReader *reader, GstClLens asked, GError **error)
{
  /* Kalibr's fisheyes are "pinhole" too, so that word counts only when nothing else does. */
  const GstClNode *pinhole = NULL;

  for (GstClRole role = GST_CL_ROLE_LENS_MODEL; role <= GST_CL_ROLE_IS_FISHEYE; role++) {
    g_autoptr (GPtrArray) fields = gst_cl_fields_select (reader->fields, reader->camera, role);

    for (guint i = 0; i < fields->len; i++) {
      const GstClField *field = fields->pdata[i];
      const GstClNode *node = field->node;
      gboolean fisheye = gst_cl_node_says (node, FISHEYE_MODELS);
      gboolean none = gst_cl_node_says (node, "none rectified");

      if (role == GST_CL_ROLE_IS_FISHEYE && !gst_cl_node_get_boolean (node, &fisheye, error))
        return FALSE;
      reader->says_no_distortion |= none;
      if (role == GST_CL_ROLE_IS_FISHEYE || fisheye || none ||
          gst_cl_node_says (node, RADIAL_MODELS)) {
        if (!settle_lens (reader, fisheye ? GST_CL_LENS_FISHEYE : GST_CL_LENS_PINHOLE, node, error))
          return FALSE;
      } else if (gst_cl_node_says (node, "pinhole perspective")) {
        pinhole = node;
      } else if (!check_product_or_type (field, asked, error)) {
        return FALSE;
      }
    }
  }

  const GstClNode *mirror = find_node (reader, GST_CL_ROLE_XI);
  if (mirror)
    return GST_CL_BAD_NODE (mirror, error,
        "the omnidirectional (MEI) lens model is not supported; calibrate with a fisheye model");
  if (pinhole && !reader->lens_source)
    settle_lens (reader, GST_CL_LENS_PINHOLE, pinhole, NULL);

  const GstClNode *source = reader->lens_source;
  if (!source)
    reader->result.lens = asked;
  else if (asked != GST_CL_LENS_AUTO && asked != reader->result.lens)
    return GST_CL_BAD_SETTINGS (error, "line %u: %.60s: the file's lens is %s; set lens=auto",
        source->line, source->key, asked == GST_CL_LENS_FISHEYE ? "a pinhole" : "a fisheye");
  return TRUE;
}

static gboolean
refuse_four (GError **error)
{
  return GST_CL_BAD_SETTINGS (error,
      "ambiguous: four distortion coefficients and no model's name fit both kinds of lens; set "
      "lens=pinhole or lens=fisheye");
}

static gboolean
take_coefficient_list (GstClCalibration *result, const GstClValues *list, GError **error)
{
  guint count = list->count;

  if (result->lens == GST_CL_LENS_AUTO && count == FISHEYE_COEFFICIENTS)
    return refuse_four (error);
  if (result->lens == GST_CL_LENS_FISHEYE) {
    /* ROS pads them to five. */
    while (count > FISHEYE_COEFFICIENTS && list->at[count - 1] == 0)
      count--;
    if (count != FISHEYE_COEFFICIENTS)
      return GST_CL_BAD_NODE (list->field->node, error,
          "has %u numbers, but a fisheye has 4; is the lens a pinhole?", count);
  } else if (count != 4 && count != 5 && count != 8 && count != 12 && count != 14) {
    return GST_CL_BAD_NODE (list->field->node, error,
        "has %u numbers, but a lens has 4, 5, 8, 12 or 14: k1 k2 p1 p2 k3 and so on", count);
  }
  memcpy (result->coefficients, list->at, count * sizeof (gdouble));
  return TRUE;
}

/* Puts lists of radial and tangential coefficients in their places, and marks these in @present. */
static gboolean
read_split_lists (GstClCameraReader *reader, guint *present, GError **error)
{
  static const struct {
    GstClRole role;
    guint count, places[6];
  } lists[] = { { GST_CL_ROLE_RADIAL, 6, { 0, 1, 4, 5, 6, 7 } },
    { GST_CL_ROLE_TANGENTIAL, 2, { 2, 3 } } };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++) {
    GstClValues list;

    if (!gst_cl_camera_read_role (reader, lists[i].role, &list, error))
      return FALSE;
    if (list.count > lists[i].count)
      return GST_CL_BAD_NODE (
          list.field->node, error, "has %u numbers, but at most %u", list.count, lists[i].count);
    for (guint j = 0; j < list.count; j++) {
      reader->result.coefficients[lists[i].places[j]] = list.at[j];
      *present |= 1u << lists[i].places[j];
    }
  }
  return TRUE;
}

#define BIT(role) (1u << (GST_CL_ROLE_##role - GST_CL_ROLE_K1))

static gboolean
read_named_coefficients (GstClCameraReader *reader, GError **error)
{
  const guint fisheye = BIT (K1) | BIT (K2) | BIT (K3) | BIT (K4);
  const guint camodocal = BIT (K2) | BIT (K3) | BIT (K4) | BIT (K5);
  GstClCalibration *result = &reader->result;
  gdouble *c = result->coefficients;
  guint present = 0, used = 0;
  const GstClNode *unknown = find_node (reader, GST_CL_ROLE_UNKNOWN_COEFFICIENT);

  if (unknown)
    return GST_CL_BAD_NODE (unknown, error,
        "not a known coefficient; name them k1 to k6, p1, p2, s1 to s4, tau_x and tau_y");
  if (!read_split_lists (reader, &present, error))
    return FALSE;

  for (guint i = 0; i < GST_CL_CALIBRATION_COEFFICIENTS; i++) {
    GstClValues one;

    if (!gst_cl_camera_read_scalar (reader, GST_CL_ROLE_K1 + i, &one, error))
      return FALSE;
    if (one.field)
      c[i] = one.at[0];
    present |= (one.field != NULL) << i;
    used |= (c[i] != 0) << i;
  }

  if (!present && !reader->says_no_distortion)
    return GST_CL_BAD_NODE (reader->camera->node, error,
        "this camera has no distortion coefficients; add distortion_coefficients, or "
        "'distortion_model: none'");
  if (result->lens == GST_CL_LENS_AUTO && present == fisheye)
    return refuse_four (error);
  if (result->lens != GST_CL_LENS_FISHEYE)
    return TRUE;

  /* Camodocal counts from k2, since its k1 is always 1. */
  gdouble k[] = { c[0], c[1], c[4], c[5], c[6] };
  if (present != camodocal && (used & ~fisheye))
    return GST_CL_BAD_NODE (reader->camera->node, error,
        "a fisheye has only k1 to k4, but this camera has other coefficients; is the lens a "
        "pinhole?");
  memset (c, 0, sizeof result->coefficients);
  memcpy (c, k + (present == camodocal), FISHEYE_COEFFICIENTS * sizeof (gdouble));
  return TRUE;
}

gboolean
gst_cl_camera_read_distortion (GstClCameraReader *reader, GError **error)
{
  GstClCalibration *result = &reader->result;
  GstClValues list;

  if (!gst_cl_camera_read_role (reader, GST_CL_ROLE_COEFFICIENTS, &list, error) ||
      !(list.count > 0 ? take_coefficient_list (result, &list, error)
                       : read_named_coefficients (reader, error)))
    return FALSE;
  if (result->lens == GST_CL_LENS_AUTO)
    result->lens = GST_CL_LENS_PINHOLE;
  for (guint i = 0; reader->says_no_distortion && i < GST_CL_CALIBRATION_COEFFICIENTS; i++) {
    if (result->coefficients[i] != 0)
      return GST_CL_BAD_NODE (reader->lens_source, error,
          "ambiguous: it says that there is no distortion, but there are coefficients; name their "
          "model");
  }
  return TRUE;
}
