/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calibrations in every layout, and those that must be refused rather than guessed at. */
#include "files.h"
#include "gstclcalibration.h"

#define K "[500, 0, 320, 0, 510, 240, 0, 0, 1]"
#define OTHER_K "[900, 0, 300, 0, 900, 200, 0, 0, 1]"
#define D4 "[0.1, 0.2, 0.3, 0.4]"
#define D5 "[0.1, 0.2, 0.3, 0.4, 0]"
#define OTHER_D "[9, 9, 9, 9, 9]"
#define R "[0, -1, 0, 1, 0, 0, 0, 0, 1]"
#define P "[400, 0, 310, -77, 0, 410, 230, 0, 0, 0, 1, 0]"
#define SIZE "image_width: 640\nimage_height: 480\n"

static const gdouble camera_matrix[] = { 500, 0, 320, 0, 510, 240, 0, 0, 1 };
static const gdouble identity[] = { 1, 0, 0, 0, 1, 0, 0, 0, 1 };

static gboolean
parse (
    GstClCalibration *calibration, const gchar *text, guint camera, GstClLens lens, GError **error)
{
  g_autoptr (GBytes) bytes = bytes_of (text);

  return gst_cl_calibration_parse (calibration, bytes, "lens.yml", camera, lens, error);
}

static gboolean
same (const gdouble *a, const gdouble *b, guint count)
{
  while (count > 0 && a[count - 1] == b[count - 1])
    count--;
  return count == 0;
}

/* Checks for the camera of K and D4. */
static GstClCalibration
assert_camera (const gchar *text, guint camera, GstClLens asked, GstClLens lens)
{
  static const gdouble coefficients[GST_CL_CALIBRATION_COEFFICIENTS] = { 0.1, 0.2, 0.3, 0.4 };
  GstClCalibration result;
  GError *error = NULL;

  fail_unless (
      parse (&result, text, camera, asked, &error), "%s in %s", error ? error->message : "", text);
  fail_unless (result.lens == lens && same (result.camera_matrix, camera_matrix, 9) &&
          same (result.coefficients, coefficients, GST_CL_CALIBRATION_COEFFICIENTS),
      "%s", text);
  return result;
}

GST_START_TEST (every_layout_gives_the_same_pinhole)
{
  static const gchar *const texts[] = {
    SIZE "camera_matrix: {rows: 3, cols: 3, data: " K
         "}\ndistortion_model: plumb_bob\ndistortion_coefficients: {rows: 1, cols: 5, data: " D5
         "}",
    "<r><image_Width>640</image_Width><image_Height>480</image_Height><board_width>9</"
    "board_width><fisheye_model>0</fisheye_model>"
    "<Camera_Matrix><rows>3</rows><data>500 0 320 0 510 240 0 0 "
    "1</data></Camera_Matrix><Distortion_Coefficients>.1 .2 .3 .4</Distortion_Coefficients></r>",
    "cameraResolution: [640, 480]\ncameraMatrix: " K
    "\ncameraMatrix_std_dev: [1, 1, 1, 1]\ndist_coeffs: " D5,
    "sensor_type: camera\nT_BS: {rows: 1, cols: 1, data: [1]}\nresolution: [640, "
    "480]\ncamera_model: pinhole\nintrinsics: [500, 510, 320, 240]\ndistortion_model: "
    "radial-tangential\ndistortion_coefficients: " D4,
    "height: 480\nwidth: 640\nD: " D5 "\nK: " K "\nroi: {height: 0, width: 0}\n---\n",
    "{\"mtx\": [[500, 0, 320], [0, 510, 240], [0, 0, 1]], \"dist\": [" D5
    "], \"image_shape\": [480, 640, 3], \"new_camera_matrix\": " OTHER_K "}",
    "{\"camera\": {\"K\": " K ", \"distCoeffs\": " D5
    "}, \"resolution\": \"640x480\", \"board\": {\"width\": 90, \"height\": 60}}",
    "Camera.type: PinHole\nCamera1.fx: 500\nCamera1.fy: 510\nCamera1.cx: 320\nCamera1.cy: "
    "240\nCamera1.k1: .1\nCamera1.k2: .2\nCamera1.p1: .3\nCamera1.p2: .4\nCamera.width: "
    "640\nCamera.height: 480",
    SIZE "model_type: PINHOLE\ndistortion_parameters: {k1: .1, k2: .2, p1: .3, p2: "
         ".4}\nprojection_parameters: {fx: 500, fy: 510, cx: 320, cy: 240}",
    "image: {width: 640, height: 480}\nfocal_length: [500, 510]\nprincipal_point: [320, "
    "240]\ndistortion: {radial: [.1, .2], tangential: [.3, .4]}",
    SIZE "K: " K "\ncamera_matrix: " K "\nD: " D5 "\npose: {matrix: " OTHER_K "}\nsize: [9, 6]",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    GstClCalibration result = assert_camera (texts[i], 0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);

    fail_unless (result.width == 640 && result.height == 480, "%s", texts[i]);
    fail_unless (!result.has_projection && same (result.projection, camera_matrix, 9) &&
        same (result.rectification, identity, 9));
  }
}
GST_END_TEST;

GST_START_TEST (a_fisheye_is_known_by_any_of_its_names)
{
  static const gchar *const texts[] = {
    "K: " K "\nD: " D5 "\ndistortion_model: equidistant",
    "K: " K "\nD: " D4 "\nfisheye_model: 1",
    "{\"K\": " K ", \"distortion\": {\"model\": \"Fisheye\", \"coeffs\": " D4 "}}",
    "cam0: {camera_model: pinhole, intrinsics: [500, 510, 320, 240], distortion_model: "
    "equidistant, distortion_coeffs: " D4 "}",
    "model_type: KANNALA_BRANDT\nprojection_parameters: {k2: .1, k3: .2, k4: .3, k5: .4, mu: 500, "
    "mv: 510, u0: 320, v0: 240}",
    "{camera_model: OPENCV_FISHEYE, fl_x: 500, fl_y: 510, cx: 320, cy: 240, k1: .1, k2: .2, k3: "
    ".3, k4: .4, p1: 0}",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    fail_unless_equals_int (
        assert_camera (texts[i], 0, GST_CL_LENS_AUTO, GST_CL_LENS_FISHEYE).width, 0);
}
GST_END_TEST;

GST_START_TEST (lens_settles_only_what_the_file_leaves_open)
{
  GstClCalibration result;
  GError *error = NULL;

  assert_camera ("K: " K "\nD: " D4, 0, GST_CL_LENS_PINHOLE, GST_CL_LENS_PINHOLE);
  assert_camera ("K: " K "\nD: " D4, 0, GST_CL_LENS_FISHEYE, GST_CL_LENS_FISHEYE);
  assert_camera ("K: " K "\nD: " D5 "\nmodel: Acme 9", 0, GST_CL_LENS_PINHOLE, GST_CL_LENS_PINHOLE);
  fail_if (parse (&result, "K: " K "\nD: " D4, 0, GST_CL_LENS_AUTO, &error));
  assert_refused (
      &error, GST_RESOURCE_ERROR_SETTINGS, "lens.yml: ", "set lens=pinhole or lens=fisheye");
  fail_if (parse (&result, "K: " K "\nD: " D5 "\nmodel: Acme 9", 0, GST_CL_LENS_AUTO, &error));
  assert_refused (&error, GST_RESOURCE_ERROR_SETTINGS, "lens.yml: ", "'Acme 9'");
  fail_if (
      parse (&result, "K: " K "\nD: " D4 "\nlens_model: radtan", 0, GST_CL_LENS_FISHEYE, &error));
  assert_refused (&error, GST_RESOURCE_ERROR_SETTINGS, "lens.yml: ", "set lens=auto");
  fail_if (
      parse (&result, "K: " K "\nD: " D4 "\ncamera_model: omni", 0, GST_CL_LENS_PINHOLE, &error));
  assert_refused (&error, GST_RESOURCE_ERROR_READ, "lens.yml: ", "'omni' is not supported");
}
GST_END_TEST;

GST_START_TEST (all_fourteen_coefficients_keep_their_order)
{
  static const gchar *const texts[] = {
    "K: " K "\nD: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]",
    "{K: " K ", k1: 1, k2: 2, k3: 5, k4: 6, k5: 7, k6: 8, p1: 3, p2: 4, s1: 9, s2: 10, s3: 11, s4: "
    "12, tauX: 13, tauY: 14}",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    GstClCalibration result;

    fail_unless (parse (&result, texts[i], 0, GST_CL_LENS_AUTO, NULL));
    for (guint j = 0; j < GST_CL_CALIBRATION_COEFFICIENTS; j++)
      fail_unless_equals_float (result.coefficients[j], j + 1);
  }
}
GST_END_TEST;

GST_START_TEST (camera_1_is_the_second_or_right_with_its_own_rectification)
{
  static const gchar *const texts[] = {
    "%YAML:1.0\nM1: " OTHER_K "\nD1: " OTHER_D "\nM2: " K "\nD2: " D5
    "\n%YAML:1.0\n---\nR: " OTHER_K "\nR2: " R "\nP2: " P,
    "cameraMatrixR: " K "\ndistCoeffsR: " D5 "\ncameraMatrixL: " OTHER_K "\ndistCoeffsL: " OTHER_D
    "\nRIGHT.R: " R "\nRIGHT.P: " P,
    "cam1: {K: " K ", D: " D5 ", R: " R ", P: " P "}\ncam0: {K: " OTHER_K ", D: " OTHER_D "}",
    "{cameras: [{K: " OTHER_K ", D: " OTHER_D "}, {K: " K ", D: " D5 ", rectification_matrix: " R
    ", projection_matrix: " P "}]}",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    GstClCalibration result = assert_camera (texts[i], 1, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);
    GError *error = NULL;

    fail_unless (result.has_projection &&
        same (result.projection, (gdouble[]){ 400, 0, 310, 0, 410, 230, 0, 0, 1 }, 9));
    fail_unless (same (result.rectification, (gdouble[]){ 0, -1, 0, 1, 0, 0, 0, 0, 1 }, 9));
    fail_unless (parse (&result, texts[i], 0, GST_CL_LENS_AUTO, NULL));
    fail_unless (
        result.camera_matrix[0] == 900 && result.coefficients[4] == 9 && !result.has_projection);
    fail_if (parse (&result, texts[i], 2, GST_CL_LENS_AUTO, &error));
    assert_refused (&error, GST_RESOURCE_ERROR_SETTINGS, "lens.yml: ", "the file has 2");
  }
}
GST_END_TEST;

GST_START_TEST (a_pose_is_not_taken_for_a_rectification)
{
  GstClCalibration result = assert_camera ("K: " K "\nD: " D5 "\nR: " R
                                           "\nP: [0, -500, 320, 1, 510, 0, 240, 2, 0, 0, 1, 3]",
      0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);

  fail_unless (!result.has_projection && same (result.rectification, identity, 9));
}
GST_END_TEST;

GST_START_TEST (nothing_is_guessed)
{
  static const gchar *const cases[][2] = {
    { "model_type: MEI\nprojection_parameters: {gamma1: 2000, u0: 360}", "'MEI' is not supported" },
    { "K: " K "\nD: " D5 "\ndistortion_model: novel", "'novel' is not supported" },
    { "K: " K "\nD: " D4 "\nxi: 1.2", "omnidirectional" },
    { "K: " K "\nD: " D4 "\nfisheye: true\ndistortion_model: radtan", "ambiguous" },
    { "K: " K "\nD: " D5 "\ndistortion_model: none", "ambiguous" },
    { "mtx: " K "\ncamera_matrix: " OTHER_K "\nD: " D5, "differs from 'mtx' on line 1" },
    { "K: " K "\nwarp: " D5, "no distortion coefficients" },
    { "K: " K "\ndistortion: {k1: .1, k2: .2, t1: .3}", "t1: not a known coefficient" },
    { "K: " K "\nD: [1, 2, 3, 4, 5, 6]", "4, 5, 8, 12 or 14" },
    { "K: " K "\nD: " OTHER_D "\nfisheye: 1", "a fisheye has 4" },
    { "K: " K "\nD: {rows: 1, cols: 8, data: " D5 "}", "fewer than its rows and cols" },
    { "K: " K "\nD: " D5 "\nprojection_matrix:\n  rows: 3\n", "truncated" },
    { "K: " K "\nD: [1, 2, .nan, 4, 5]", "not finite" },
    { "K: " K "\nk1: 0,5\nk2: 0", "'0,5' is not a number" },
    { "K: [500, 0, 0, 0, 510, 0, 320, 240, 1]\nD: " D5, "transposed" },
    { "K: [0, 0, 0, 0, 0, 0, 0, 0, 0]\nD: " D5, "is the camera calibrated" },
    { "fx: 500\nfy: 510\ncx: 320\nD: " D5, "no 'cy'" },
    { "K: " K "\nD: " D5 "\nrectification_matrix: " K, "rotation" },
    { "K: " K "\nD: " D5 "\nimage_size: [480, 640]", "the principal point suits 640x480" },
    { "K: " K "\nD: " D5 "\n" SIZE "resolution: [800, 600]", "640x480 and 800x600" },
    { "K: " K "\nD: " D5 "\nimage_width: 640", "a width and a height" },
    { "R1: " R "\nP1: " P, "join it" },
    { "map_x: {rows: 1, cols: 1, dt: f, data: [1]}", "a map, not a calibration" },
    { "1 0 0\n0 1 0\n0 0 1", "not a calibration" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    GstClCalibration result = { .width = 7 };
    GError *error = NULL;

    fail_if (parse (&result, cases[i][0], 0, GST_CL_LENS_AUTO, &error), "read %s", cases[i][0]);
    assert_refused (&error, GST_RESOURCE_ERROR_READ, "lens.yml: ", cases[i][1]);
    fail_unless_equals_int (result.width, 7);
  }
}
GST_END_TEST;

static Suite *
calibration_suite (void)
{
  TCase *tests;
  Suite *suite = suite_of ("calibration", &tests);

  tcase_add_test (tests, every_layout_gives_the_same_pinhole);
  tcase_add_test (tests, a_fisheye_is_known_by_any_of_its_names);
  tcase_add_test (tests, lens_settles_only_what_the_file_leaves_open);
  tcase_add_test (tests, all_fourteen_coefficients_keep_their_order);
  tcase_add_test (tests, camera_1_is_the_second_or_right_with_its_own_rectification);
  tcase_add_test (tests, a_pose_is_not_taken_for_a_rectification);
  tcase_add_test (tests, nothing_is_guessed);
  return suite;
}

GST_CHECK_MAIN (calibration);
