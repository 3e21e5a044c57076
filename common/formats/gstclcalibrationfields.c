/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vocabulary of calibration files. Keys are compared folded, and after taking off the word
 * "camera" and one mark of a side: "LEFT.K", "K_l", "Camera1.fx" and "cameraMatrix2" all match. */
#include "gstclcalibrationfields.h"

#define MAX_KEY_LENGTH 48
#define MAX_CAMERAS 1024
#define MIN_PICTURE_SIDE 32 /* a smaller "size" or "width" is a chessboard's or a sensor's */

typedef enum {
  ANY,
  ONE_NUMBER,
  LIST,
  NINE_NUMBERS,
  PIXELS,
  TEXT,
} Form;

static const struct {
  GstClRole role;
  Form form;
  gboolean terse;
  const gchar *names;
} vocabulary[] = {
  { GST_CL_ROLE_MATRIX, ANY, FALSE,
      "cameramatrix cameramat cameramtx cammatrix cammat cammtx mtx kmatrix kmat matrixk "
      "cameramatrixk "
      "intrinsics intrinsic intrinsicmatrix intrinsicsmatrix intrinsicmat intrinsicparameters "
      "intrinsicparams calibrationmatrix" },
  { GST_CL_ROLE_MATRIX, LIST, TRUE, "k" },
  { GST_CL_ROLE_MATRIX, NINE_NUMBERS, TRUE, "m cm matrix" },
  { GST_CL_ROLE_FOCAL_LENGTHS, LIST, FALSE, "focallength focallengths focal fc" },
  { GST_CL_ROLE_PRINCIPAL_POINT, LIST, FALSE, "principalpoint opticalcenter opticalcentre cc" },
  { GST_CL_ROLE_FX, ANY, FALSE, "fx fu flx mu focalx focallengthx" },
  { GST_CL_ROLE_FY, ANY, FALSE, "fy fv fly mv focaly focallengthy" },
  { GST_CL_ROLE_CX, ANY, FALSE, "cx cu u0 ppx principalx principalpointx centerx" },
  { GST_CL_ROLE_CY, ANY, FALSE, "cy cv v0 ppy principaly principalpointy centery" },
  { GST_CL_ROLE_COEFFICIENTS, ANY, FALSE,
      "distortion distortions distortioncoefficients distortioncoefficient distortioncoeffs "
      "distortioncoeff distortioncoefs distortioncoef distortionparameters distortionparams "
      "distortionmatrix distortionvector "
      "lensdistortion dist distcoefficients distcoeffs distcoeff distcoefs distcoef distparams "
      "distmatrix distortcoeffs" },
  { GST_CL_ROLE_COEFFICIENTS, LIST, TRUE, "d dc kc coeffs coefs coefficients" },
  { GST_CL_ROLE_RADIAL, ANY, FALSE, "radial radialdistortion" },
  { GST_CL_ROLE_TANGENTIAL, ANY, FALSE, "tangential tangentialdistortion" },
  { GST_CL_ROLE_K1, ONE_NUMBER, FALSE, "k1" },
  { GST_CL_ROLE_K2, ONE_NUMBER, FALSE, "k2" },
  { GST_CL_ROLE_P1, ONE_NUMBER, FALSE, "p1" },
  { GST_CL_ROLE_P2, ONE_NUMBER, FALSE, "p2" },
  { GST_CL_ROLE_K3, ONE_NUMBER, FALSE, "k3" },
  { GST_CL_ROLE_K4, ONE_NUMBER, FALSE, "k4" },
  { GST_CL_ROLE_K5, ONE_NUMBER, FALSE, "k5" },
  { GST_CL_ROLE_K6, ONE_NUMBER, FALSE, "k6" },
  { GST_CL_ROLE_S1, ONE_NUMBER, FALSE, "s1" },
  { GST_CL_ROLE_S2, ONE_NUMBER, FALSE, "s2" },
  { GST_CL_ROLE_S3, ONE_NUMBER, FALSE, "s3" },
  { GST_CL_ROLE_S4, ONE_NUMBER, FALSE, "s4" },
  { GST_CL_ROLE_TAU_X, ONE_NUMBER, FALSE, "taux" },
  { GST_CL_ROLE_TAU_Y, ONE_NUMBER, FALSE, "tauy" },
  { GST_CL_ROLE_XI, ANY, FALSE, "xi" },
  { GST_CL_ROLE_RECTIFICATION, ANY, FALSE, "rectification rectificationmatrix rectmatrix" },
  { GST_CL_ROLE_RECTIFICATION, NINE_NUMBERS, TRUE, "r" },
  { GST_CL_ROLE_PROJECTION, LIST, FALSE, "projection projectionmatrix projmatrix" },
  { GST_CL_ROLE_PROJECTION, LIST, TRUE, "p" },
  { GST_CL_ROLE_LENS_MODEL, ANY, FALSE,
      "distortionmodel distortiontype distmodel lensmodel lenstype modeltype projectionmodel "
      "projectiontype" },
  { GST_CL_ROLE_CAMERA_MODEL, TEXT, FALSE, "model lens projection" },
  { GST_CL_ROLE_TYPE, TEXT, FALSE, "type" },
  { GST_CL_ROLE_IS_FISHEYE, ANY, FALSE,
      "fisheye fisheyemodel isfisheye usefisheye usefisheyemodel" },
  { GST_CL_ROLE_SIZE, ANY, FALSE,
      "imagesize imgsize framesize imageresolution imagedimensions imagedimension calibdimension" },
  { GST_CL_ROLE_SIZE, PIXELS, FALSE, "resolution res" },
  { GST_CL_ROLE_SIZE, PIXELS, TRUE, "size dim dims dimensions" },
  { GST_CL_ROLE_SHAPE, PIXELS, FALSE, "imageshape imgshape frameshape shape" },
  { GST_CL_ROLE_WIDTH, ANY, FALSE,
      "imagewidth imgwidth framewidth imagew imgw resolutionx resolutionwidth" },
  { GST_CL_ROLE_WIDTH, PIXELS, TRUE, "width w" },
  { GST_CL_ROLE_HEIGHT, ANY, FALSE,
      "imageheight imgheight frameheight imageh imgh resolutiony resolutionheight" },
  { GST_CL_ROLE_HEIGHT, PIXELS, TRUE, "height h" },
};

/* Beside the names above, mappings that only group fields of the camera around them. */
#define GROUPS "image frame lens parameters params projectionparameters mirrorparameters"

typedef struct {
  const GstClNode *node;
  gboolean is_group; /* a mapping, but not a matrix */
  guint count; /* of its numbers */
  gdouble first;
} Value;

static Value
examine (const GstClNode *node)
{
  Value value = { .node = node };

  value.is_group = node->children && gst_cl_node_get_child (node, 0)->key &&
      !gst_cl_node_find (node, "data") && !gst_cl_node_find (node, "rows");

  g_autoptr (GArray) numbers = value.is_group ? NULL : gst_cl_node_get_numbers (node, NULL);
  if (numbers && numbers->len > 0) {
    value.count = numbers->len;
    value.first = gst_cl_numbers_get (numbers)[0];
  }
  return value;
}

/* A value that is no number, such as "0,5", passes for any form, so that reading it reports it. */
static gboolean
has_form (const Value *value, Form form)
{
  const GstClNode *node = value->node;

  switch (form) {
    case ONE_NUMBER:
      return value->count == 1 || node->text;
    case LIST:
      return value->count > 1 || (value->count == 0 && node->children);
    case NINE_NUMBERS:
      return value->count == 9;
    case PIXELS:
      return value->first >= MIN_PICTURE_SIDE || value->is_group ||
          (node->text && g_ascii_isdigit (*node->text) && strpbrk (node->text, "xX,"));
    case TEXT:
      return node->text != NULL;
    default:
      return TRUE;
  }
}

/* Returns a copy of @name without @affix at its start or end, or NULL. */
static gchar *
strip (const gchar *name, const gchar *affix, gboolean at_end)
{
  if (at_end)
    return g_str_has_suffix (name, affix) ? g_strndup (name, strlen (name) - strlen (affix)) : NULL;
  return g_str_has_prefix (name, affix) ? g_strdup (name + strlen (affix)) : NULL;
}

/* Sets the role and perhaps the side of @field. A mere group gets the role GST_CL_ROLE_TYPE. */
static gboolean
classify (const gchar *name, const Value *value, gboolean may_have_side, GstClField *field)
{
  static const struct {
    const gchar *text;
    gint side;
  } marks[] = { { "camera", GST_CL_NO_SIDE }, { "cam", GST_CL_NO_SIDE }, { "left", 0 },
    { "right", 1 }, { "l", 0 }, { "r", 1 }, { "0", 0 }, { "1", 1 }, { "2", 2 }, { "3", 3 },
    { "4", 4 }, { "5", 5 }, { "6", 6 }, { "7", 7 }, { "8", 8 }, { "9", 9 } };

  for (guint i = 0; i < G_N_ELEMENTS (vocabulary); i++) {
    if (has_form (value, vocabulary[i].form) && gst_cl_is_among (name, vocabulary[i].names)) {
      field->role = vocabulary[i].role;
      field->terse = vocabulary[i].terse;
      return TRUE;
    }
  }
  if (value->is_group && gst_cl_is_among (name, GROUPS)) {
    field->role = GST_CL_ROLE_TYPE;
    return TRUE;
  }

  for (guint i = 0; i < 2 * G_N_ELEMENTS (marks); i++) {
    gint side = marks[i / 2].side;
    gboolean is_side = side != GST_CL_NO_SIDE, at_end = i % 2;
    g_autofree gchar *rest =
        (is_side ? may_have_side : !at_end) ? strip (name, marks[i / 2].text, at_end) : NULL;

    if (rest && classify (rest, value, may_have_side && !is_side, field)) {
      if (is_side)
        field->side = side;
      return TRUE;
    }
  }
  return FALSE;
}

/* "cam1", "right_camera" and "1" give 1. */
static gint
get_rank (const gchar *name, gint otherwise)
{
  const gchar *digits = name + strlen (name);

  while (digits > name && g_ascii_isdigit (digits[-1]))
    digits--;
  if (strstr (name, "left") || strstr (name, "right"))
    return strstr (name, "right") != NULL;
  return *digits && strlen (digits) <= 2 ? (gint) g_ascii_strtoull (digits, NULL, 10) : otherwise;
}

/* Collects the fields inside @node, which inherit the scope, side and rank of @around. */
static void
collect (GstClFields *fields, const GstClNode *node, const GstClField *around)
{
  for (guint i = 0; i < gst_cl_node_count_children (node); i++) {
    const GstClNode *child = gst_cl_node_get_child (node, i);
    GstClField field = *around;
    gboolean known = FALSE;
    Value value = { 0 };

    field.node = child;
    if (child->name && strlen (child->name) <= MAX_KEY_LENGTH) {
      value = examine (child);
      known = classify (child->name, &value, TRUE, &field);
    }
    if (!known && value.count == 1 && value.first != 0 &&
        around->role == GST_CL_ROLE_COEFFICIENTS) {
      field.role = GST_CL_ROLE_UNKNOWN_COEFFICIENT;
      known = TRUE;
    }
    if (field.side != GST_CL_NO_SIDE)
      field.rank = field.side;

    /* A list of mappings is a list of cameras, whatever its key. */
    const GstClNode *item = child->children ? gst_cl_node_get_child (child, 0) : NULL;
    if (item && !item->key && item->children && gst_cl_node_get_child (item, 0)->key)
      known = FALSE;

    if (known && value.is_group) {
      collect (fields, child, &field);
    } else if (known) {
      /* Inside "distortion", "type" and "model" can only be the lens's. */
      if (around->role == GST_CL_ROLE_COEFFICIENTS &&
          (field.role == GST_CL_ROLE_TYPE || field.role == GST_CL_ROLE_CAMERA_MODEL))
        field.role = GST_CL_ROLE_LENS_MODEL;
      if (!gst_cl_node_says (child, "null") && (child->text || child->numbers || child->children))
        g_array_append_val (fields->all, field);
    } else if (child->children) {
      GstClField inner = { .role = GST_CL_ROLE_TYPE,
        .scope = child,
        .side = GST_CL_NO_SIDE,
        .rank = child->name ? get_rank (child->name, around->rank) : around->rank };

      g_hash_table_insert (fields->parents, (gpointer) child, (gpointer) around->scope);
      collect (fields, child, &inner);
    }
  }
}

static gboolean
is_same_camera (gconstpointer a, gconstpointer b)
{
  const GstClField *first = a, *second = b;

  return first->scope == second->scope && first->side == second->side;
}

static gint
compare_ranks (gconstpointer a, gconstpointer b)
{
  return (*(const GstClField *const *) a)->rank - (*(const GstClField *const *) b)->rank;
}

GstClFields *
gst_cl_fields_collect (const GstClNode *root)
{
  GstClFields *fields = g_new (GstClFields, 1);
  GstClField top = {
    .role = GST_CL_ROLE_TYPE, .scope = root, .side = GST_CL_NO_SIDE, .rank = GST_CL_NO_SIDE
  };

  fields->all = g_array_new (FALSE, FALSE, sizeof (GstClField));
  fields->cameras = g_ptr_array_new ();
  fields->parents = g_hash_table_new (NULL, NULL);
  collect (fields, root, &top);

  /* A "matrix" or an "M" may be a pose or a homography, so makes a camera only for want of better.
   */
  for (guint doubtful = 0; doubtful < 2 && fields->cameras->len == 0; doubtful++) {
    for (guint i = 0; i < fields->all->len && fields->cameras->len < MAX_CAMERAS; i++) {
      GstClField *field = &g_array_index (fields->all, GstClField, i);

      if (field->role <= GST_CL_ROLE_FX &&
          (doubtful || !field->terse || strchr (field->node->name, 'k')) &&
          !g_ptr_array_find_with_equal_func (fields->cameras, field, is_same_camera, NULL))
        g_ptr_array_add (fields->cameras, field);
    }
  }
  g_ptr_array_sort (fields->cameras, compare_ranks);
  return fields;
}

void
gst_cl_fields_free (GstClFields *fields)
{
  g_array_unref (fields->all);
  g_ptr_array_unref (fields->cameras);
  g_hash_table_unref (fields->parents);
  g_free (fields);
}

static void
select_at (const GstClFields *fields, const GstClField *place, GstClRole role, GPtrArray *selected)
{
  for (gboolean terse = FALSE; terse <= TRUE && selected->len == 0; terse++) {
    for (guint i = 0; i < fields->all->len; i++) {
      GstClField *field = &g_array_index (fields->all, GstClField, i);

      if (field->role == role && field->terse == terse && is_same_camera (field, place))
        g_ptr_array_add (selected, field);
    }
  }
}

GPtrArray *
gst_cl_fields_select (const GstClFields *fields, const GstClField *camera, GstClRole role)
{
  GPtrArray *selected = g_ptr_array_new ();
  /* The "R" beside "K1" is the pose of a second camera, even if the file lacks that one. */
  gboolean shared = role >= GST_CL_ROLE_LENS_MODEL ||
      (fields->cameras->len == 1 && role < GST_CL_ROLE_RECTIFICATION);
  GstClField place = { .scope = camera->scope, .side = GST_CL_NO_SIDE };

  select_at (fields, camera, role, selected);
  for (; shared && place.scope; place.scope = g_hash_table_lookup (fields->parents, place.scope))
    select_at (fields, &place, role, selected);
  return selected;
}
