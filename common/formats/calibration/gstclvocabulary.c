/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vocabulary of calibration files. Keys are compared folded, and after taking off the word
 * "camera" and one mark of a side: "LEFT.K", "K_l", "Camera1.fx" and "cameraMatrix12" all match. */
#include "gstclvocabulary.h"

#define MAX_KEY_LENGTH 48
#define MAX_SIDE_DIGITS 3
#define MIN_PICTURE_SIDE 32 /* a smaller "size" or "width" is a chessboard's or a sensor's */

enum {
  LEFT = 1,
  RIGHT
}; /* as stereoRectify() numbers them */

static const GstClDialect dialects[] = {
  /* Gyroflow. Its compatible settings are other modes of the camera. */
  { { "fisheyeparams" },
      "lensmodel cameramodel calibparams compatiblesettings origdimension useopencvfisheye",
      .lens = GST_CL_LENS_FISHEYE },
  /* RealSense's rs2_intrinsics, and its enumeration rs2_distortion. */
  { { "ppx", "coeffs" },
      .numbered_lenses = { "none", "modified_brown_conrady", "inverse_brown_conrady", "ftheta",
          "brown_conrady", "kannala_brandt4" } },
  /* KITTI, whose R_00 is the camera's pose. */
  { { "prect00" }, "r" },
  /* MATLAB's cameraIntrinsics and cameraParameters. */
  { { "RadialDistortion" }, .origin = 1, .by_columns = TRUE },
  { { "radialdistortion", "worldunits" }, .origin = 1, .by_columns = TRUE },
  /* The transforms.json of NeRFs, which has COLMAP's numbers. */
  { { "flx", "frames" }, "frames", .origin = 0.5 },
};

typedef enum {
  ANY,
  ONE_NUMBER,
  NUMBERS,
  LIST, /* of numbers, or of anything */
  NINE_NUMBERS,
  PIXELS,
  PAIR_OF_PIXELS,
  NAME,
  GROUP,
  REGION,
} Form;

#define AMBIGUOUS TRUE

static const struct {
  GstClRole role;
  Form form;
  const gchar *names;
  gboolean ambiguous;
} vocabulary[] = {
  { GST_CL_ROLE_MATRIX, ANY,
      "cameramatrix cameramat cameramtx cammatrix cammat cammtx mtx kmatrix kmat matrixk "
      "cameramatrixk intrinsics intrinsic intrinsicmatrix intrinsicsmatrix intrinsicmat "
      "intrinsicparameters intrinsicparams calibrationmatrix" },
  { GST_CL_ROLE_MATRIX, LIST, "k", AMBIGUOUS },
  { GST_CL_ROLE_MATRIX, NINE_NUMBERS, "m cm matrix", AMBIGUOUS },
  { GST_CL_ROLE_FOCAL_LENGTHS, LIST, "focallength focallengths focal fc" },
  { GST_CL_ROLE_PRINCIPAL_POINT, LIST, "principalpoint opticalcenter opticalcentre cc" },
  { GST_CL_ROLE_FX, ANY, "fx fu flx mu focalx focallengthx" },
  { GST_CL_ROLE_FY, ANY, "fy fv fly mv focaly focallengthy" },
  { GST_CL_ROLE_CX, ANY, "cx cu u0 ppx principalx principalpointx centerx" },
  { GST_CL_ROLE_CY, ANY, "cy cv v0 ppy principaly principalpointy centery" },
  { GST_CL_ROLE_SKEW, ONE_NUMBER, "skew" },
  { GST_CL_ROLE_COEFFICIENTS, ANY,
      "distortion distortions distortioncoefficients distortioncoefficient distortioncoeffs "
      "distortioncoeff distortioncoefs distortioncoef distortionparameters distortionparams "
      "distortionmatrix distortionvector lensdistortion dist distcoefficients distcoeffs distcoeff "
      "distcoefs distcoef distparams distmatrix distortcoeffs" },
  { GST_CL_ROLE_COEFFICIENTS, LIST, "d dc kc coeffs coefs coefficients", AMBIGUOUS },
  { GST_CL_ROLE_RADIAL, ANY, "radial radialdistortion radialdistortioncoefficients" },
  { GST_CL_ROLE_TANGENTIAL, ANY,
      "tangential tangentialdistortion tangentialdistortioncoefficients" },
  { GST_CL_ROLE_RECTIFICATION, ANY, "rectification rectificationmatrix rectmatrix rrect rectr" },
  { GST_CL_ROLE_RECTIFICATION, NINE_NUMBERS, "r", AMBIGUOUS },
  { GST_CL_ROLE_PROJECTION, LIST, "projection projectionmatrix projmatrix prect rectp" },
  { GST_CL_ROLE_PROJECTION, LIST, "p", AMBIGUOUS },
  { GST_CL_ROLE_TRANSLATION, NUMBERS, "t tvec tvecs trans translation translationvector position" },
  { GST_CL_ROLE_LENS_MODEL, ANY,
      "distortionmodel distortiontype distmodel modeltype projectionmodel projectiontype" },
  { GST_CL_ROLE_CAMERA_MODEL, NAME, "model lens lensmodel lenstype projection" },
  { GST_CL_ROLE_TYPE, NAME, "type" },
  { GST_CL_ROLE_IS_FISHEYE, ANY, "fisheye fisheyemodel isfisheye usefisheye usefisheyemodel" },
  { GST_CL_ROLE_SIZE, ANY,
      "imagesize imgsize framesize imageresolution imagedimensions imagedimension calibdimension" },
  { GST_CL_ROLE_SIZE, PAIR_OF_PIXELS, "resolution res imsize calibsize calibrationsize" },
  { GST_CL_ROLE_SIZE, PAIR_OF_PIXELS, "size s dim dims dimensions", AMBIGUOUS },
  { GST_CL_ROLE_SHAPE, PAIR_OF_PIXELS, "imageshape imgshape frameshape shape" },
  { GST_CL_ROLE_WIDTH, ANY,
      "imagewidth imgwidth framewidth imagew imgw resolutionx resolutionwidth calibwidth "
      "calibrationwidth imagecols" },
  { GST_CL_ROLE_WIDTH, PIXELS, "width w cols columns nx", AMBIGUOUS },
  { GST_CL_ROLE_HEIGHT, ANY,
      "imageheight imgheight frameheight imageh imgh resolutiony resolutionheight calibheight "
      "calibrationheight imagerows" },
  { GST_CL_ROLE_HEIGHT, PIXELS, "height h rows ny", AMBIGUOUS },
  { GST_CL_ROLE_VIEW_SIZE, PAIR_OF_PIXELS, "srect" },
  { GST_CL_ROLE_REGION, REGION, "roi" },
  { GST_CL_ROLE_BINNING_X, ONE_NUMBER, "binningx" },
  { GST_CL_ROLE_BINNING_Y, ONE_NUMBER, "binningy" },
  { GST_CL_ROLE_UNSUPPORTED, ONE_NUMBER,
      "xi alphac k7 b1 b2 codx cody tiltx tilty shear rectified isrectified undistorted" },
  { GST_CL_ROLE_UNSUPPORTED, PIXELS, "offsetx offsety imagerotation" },
  { GST_CL_ROLE_UNSUPPORTED, NINE_NUMBERS, "homography" },
  { GST_CL_ROLE_UNSUPPORTED, ANY,
      "flip hflip vflip flipmethod mirror reversex reversey digitallens interpolations" },
  { GST_CL_ROLE_UNSUPPORTED_SCALE, ANY,
      "crop zoom digitalzoom inputhorizontalstretch inputverticalstretch" },
  { GST_CL_ROLE_GROUP, GROUP,
      "image frame lens parameters params projectionparameters mirrorparameters" },
};

/* A key that is missing here only causes a warning. */
static const gchar irrelevant[] =
    /* OpenCV's samples, and the results of its functions. */
    "calibrationtime calibrationdate nrofframes nframes boardwidth boardheight squaresize "
    "markersize "
    "flags aspectratio fixaspectratio avgreprojectionerror perviewreprojectionerrors imagepoints "
    "extrinsicparameters gridpoints framescount matrixstddev distcoeffsstddev reprojectionerror "
    "rms ret rvecs e f q newcameramatrix newcameramtx validroi1 validroi2 "
    /* ROS, Kalibr, EuRoC and KITTI. */
    "id name header rostopic tcamimu tcncnm1 timubody timeshiftcamimu camoverlaps sensortype "
    "comment "
    "tbs ratehz calibtime cornerdist "
    /* ORB-SLAM and NeRFs. */
    "file fps bf rgb thdepth depthmapfactor stereo imu orbextractor viewer anglex angley aabbscale "
    /* Gyroflow. */
    "note calibratedby brand setting outputdimension framereadouttime official numimages rmserror "
    "radialdistortionlimit identifier calibratorversion date syncsettings "
    /* MATLAB. */
    "worldpoints worldunits numpatterns numradialdistortioncoefficients estimateskew "
    "estimatetangentialdistortion rotationvectors translationvectors reprojectionerrors";

static const gchar *const coefficients[] = { "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1",
  "s2", "s3", "s4", "taux", "tauy" };

const GstClDialect *
gst_cl_dialect_find (const GstClNode *node, const GstClDialect *around)
{
  static const GstClDialect plain;

  for (guint i = 0; i < G_N_ELEMENTS (dialects); i++) {
    const gchar *const *mark = dialects[i].marks;
    const GstClNode *child;

    while (*mark && (child = gst_cl_node_find (node, *mark)) &&
        (g_ascii_islower (**mark) || g_str_equal (child->key, *mark)))
      mark++;
    if (!*mark)
      return &dialects[i];
  }
  return around ? around : &plain;
}

/* A bit for each form that the value has. What is no number, such as "0,5", passes for one, so that
 * reading it reports it. */
static guint
find_forms (const GstClNode *node, const GstClDialect *dialect)
{
  const gboolean region = gst_cl_node_find (node, "x_offset") != NULL;

  /* A matrix that has lost its data is still no picture's size. */
  const gboolean group = node->children && gst_cl_node_get_child (node, 0)->key &&
      !gst_cl_node_find (node, "data") &&
      gst_cl_node_peek_double (node, "rows", MIN_PICTURE_SIDE) >= MIN_PICTURE_SIDE;

  const GArray *numbers = gst_cl_node_peek_numbers (node);
  const guint count = numbers->len;
  const gboolean large = count > 0 && gst_cl_numbers_get (numbers)[0] >= MIN_PICTURE_SIDE;
  const gboolean pair = (large && count > 1) || group ||
      (node->text && g_ascii_isdigit (*node->text) && strpbrk (node->text, "xX,"));

  return 1 << ANY | (count == 1 || node->text) << ONE_NUMBER | (count > 1) << NUMBERS |
      (count > 1 || (count == 0 && node->children)) << LIST | (count == 9) << NINE_NUMBERS |
      (large || pair) << PIXELS | pair << PAIR_OF_PIXELS |
      (node->text || (count == 1 && dialect->numbered_lenses[0])) << NAME | group << GROUP |
      region << REGION;
}

static gboolean
match (const gchar *name, guint forms, const GstClDialect *dialect, GstClMeaning *meaning)
{
  if (dialect->ignored && gst_cl_is_among (name, dialect->ignored)) {
    meaning->role = GST_CL_ROLE_IGNORED;
    return TRUE;
  }
  for (guint i = 0; i < G_N_ELEMENTS (vocabulary); i++) {
    if (forms & 1 << vocabulary[i].form && gst_cl_is_among (name, vocabulary[i].names)) {
      meaning->role = vocabulary[i].role;
      meaning->ambiguous = vocabulary[i].ambiguous;
      return TRUE;
    }
  }
  for (guint i = 0; forms & 1 << ONE_NUMBER && i < G_N_ELEMENTS (coefficients); i++) {
    if (g_str_equal (name, coefficients[i])) {
      meaning->role = GST_CL_ROLE_K1 + i;
      return TRUE;
    }
  }
  return FALSE;
}

/* The side that all of @mark names. */
static gint
read_side (const gchar *mark)
{
  guint64 number;

  if (gst_cl_is_among (mark, "left l right r"))
    return *mark == 'l' ? LEFT : RIGHT;
  return strlen (mark) <= MAX_SIDE_DIGITS &&
          g_ascii_string_to_unsigned (mark, 10, 0, G_MAXINT, &number, NULL)
      ? (gint) number
      : GST_CL_NO_SIDE;
}

static gboolean
classify (const gchar *name, guint forms, const GstClDialect *dialect, GstClMeaning *meaning)
{
  const gsize length = strlen (name);

  if (match (name, forms, dialect, meaning) ||
      (g_str_has_prefix (name, "camera") && classify (name + 6, forms, dialect, meaning)) ||
      (g_str_has_prefix (name, "cam") && classify (name + 3, forms, dialect, meaning)))
    return TRUE;

  /* The shortest mark first, so that "k12" is k1 of camera 2. */
  for (gsize i = 2; meaning->side == GST_CL_NO_SIDE && i / 2 <= MIN (length, strlen ("right"));
       i++) {
    const gsize size = i / 2, at_end = i % 2;
    g_autofree gchar *mark = g_strndup (at_end ? name + length - size : name, size);
    g_autofree gchar *rest = g_strndup (at_end ? name : name + size, length - size);

    meaning->side = read_side (mark);
    if (meaning->side != GST_CL_NO_SIDE && classify (rest, forms, dialect, meaning))
      return TRUE;
    meaning->side = GST_CL_NO_SIDE;
  }
  return FALSE;
}

GstClMeaning
gst_cl_vocabulary_look_up (const GstClNode *node, const GstClDialect *dialect)
{
  GstClMeaning meaning = { GST_CL_ROLE_UNKNOWN, FALSE, GST_CL_NO_SIDE };

  if (!node->name || strlen (node->name) > MAX_KEY_LENGTH)
    return meaning;

  const guint forms = find_forms (node, dialect);
  classify (node->name, forms, dialect, &meaning);
  meaning.is_group = forms & 1 << GROUP &&
      (meaning.role < GST_CL_ROLE_REGION || meaning.role >= GST_CL_ROLE_UNKNOWN);
  return meaning;
}

gboolean
gst_cl_vocabulary_is_irrelevant (const GstClNode *node)
{
  /* ORB-SLAM's keys start with their section, as in "Viewer.PointSize". */
  g_autofree gchar *section = g_strndup (node->key, strcspn (node->key, "."));
  g_autofree gchar *folded = gst_cl_fold (section);

  return gst_cl_is_among (folded, irrelevant) ||
      (g_str_has_prefix (node->name, "camera") && gst_cl_is_among (node->name + 6, irrelevant));
}

gint
gst_cl_vocabulary_get_side (const gchar *name, gint otherwise)
{
  const gchar *digits = name + strlen (name);

  while (digits > name && g_ascii_isdigit (digits[-1]))
    digits--;
  if (strstr (name, "left") || strstr (name, "right"))
    return strstr (name, "right") ? RIGHT : LEFT;

  /* Other long numbers are resolutions and serial numbers. */
  const gint side = read_side (digits);
  return side != GST_CL_NO_SIDE && (side < 100 || strstr (name, "cam")) ? side : otherwise;
}
