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
    "K_left: " OTHER_K "\nD_left: " OTHER_D "\nK_right: " K "\nD_right: " D5 "\nR2: " R "\nP2: " P,
    "K_00: " OTHER_K "\nD_00: " OTHER_D "\nK_01: " K "\nD_01: " D5
    "\nR_01: [1, 0, 0, 0, 0, 1, 0, -1, 0]"
    "\nR_rect_01: " R "\nP_rect_01: " P,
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

GST_START_TEST (the_camera_that_a_pair_is_rectified_to_is_not_counted)
{
  const gchar *text =
      "Camera.fx: 400\nCamera.fy: 410\nCamera.cx: 310\nCamera.cy: 230\nCamera.k1: 0\n"
      "LEFT.K: " K "\nLEFT.D: " D5 "\nLEFT.P: " P "\nRIGHT.K: " OTHER_K "\nRIGHT.D: " OTHER_D
      "\nRIGHT.P: " P;
  g_autofree gchar *with_third = edited (text, "k1: 0", "k1: 0.5");
  GstClCalibration result;

  assert_camera (text, 0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);
  fail_if (parse (&result, text, 2, GST_CL_LENS_AUTO, NULL));
  assert_camera (with_third, 1, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);

  /* Where the pair has no projections, it is their view. */
  result =
      assert_camera ("Camera: {fx: 400, fy: 410, cx: 310, cy: 230, k1: 0, cols: 640, rows: 480}"
                     "\nStereoRectifier: {K_left: " K ", D_left: " D5 ", R_left: " R
                     ", K_right: " OTHER_K ", D_right: " OTHER_D ", R_right: " R "}",
          0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);
  fail_unless (same (result.projection, (gdouble[]){ 400, 0, 310, 0, 410, 230 }, 6));
  fail_unless (result.width == 640 && !same (result.rectification, identity, 9));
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
    { "K: " K "\nD: " D4 "\nxi: 1.2", "xi: this changes the picture" },
    { "K: " K "\nD: " D4 "\nfisheye: true\ndistortion_model: radtan", "ambiguous" },
    { "K: " K "\nD: " D5 "\ndistortion_model: none", "ambiguous" },
    { "mtx: " K "\ncamera_matrix: " OTHER_K "\nD: " D5, "differs from 'mtx' on line 1" },
    { "K: " K "\nwarp: " D5, "no distortion coefficients" },
    { "K: " K "\ndistortion: {k1: .1, k2: .2, t1: .3}", "t1: this changes the picture" },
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
    { "map_x: {rows: 1, cols: 1, dt: f, data: [1]}", "If it is a map, give it as map" },
    { "1 0 0\n0 1 0\n0 0 1", "not a calibration" },
    { "{fx: 500, fy: 510, ppx: 320, ppy: 240, model: 2, coeffs: " D5 "}",
        "'inverse_brown_conrady'" },
    { "K: " K "\nradial: [.1, .2, .3, .4]\ntangential: [0, 0]", "give k5 and k6 too" },
    { "K: " K "\nD: " D5 "\n" SIZE "roi: {x_offset: 400, y_offset: 0, width: 320, height: 9}",
        "width: should be a whole number from 1 to 240" },
    { "1 THIN_PRISM_FISHEYE 640 480 1 2 3", "'THIN_PRISM_FISHEYE' is not supported" },
    { "#\n1 RADIAL 640 480 500 320 240 .1", "line 2: COLMAP's RADIAL has 7 numbers" },
    { "P0: 500 0 320 0 0 510 240 0 0 0 1 0\nP1: 500 0 320 -9 0 510 240 0 0 0 1 0", "KITTI" },
    { "# oST version 5.0 parameters\n\n[image]\nwidth\n640\n[left]\ncamera matrix\n", "ost.yaml" },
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

GST_START_TEST (each_programs_convention_becomes_opencvs)
{
  static const gchar *const pinholes[] = {
    /* COLMAP, and the NeRFs after it, count from the picture's corner. */
    "# Camera list\r\n7 FOV 640 480 1 1 1 1 1\r\n\r\n3 OPENCV 640 480 500 510 320.5 240.5 .1 .2 .3 "
    ".4",
    "{fl_x: 500, fl_y: 510, cx: 320.5, cy: 240.5, w: 640, h: 480, k1: .1, k2: .2, p1: .3, p2: .4, "
    "frames: [{file_path: a}]}",
    /* MATLAB counts from 1, and rows first. */
    "{IntrinsicMatrix: [[500, 0, 0], [0, 510, 0], [321, 241, 1]], RadialDistortion: [.1, .2], "
    "TangentialDistortion: [.3, .4], ImageSize: [480, 640], EstimateTangentialDistortion: true}",
    "{FocalLength: [500, 510], PrincipalPoint: [321, 241], RadialDistortion: [.1, .2, 0], "
    "TangentialDistortion: [.3, .4], ImageSize: [480, 640], Skew: 0}",
    /* Bouguet's toolbox and RealSense count as OpenCV does. */
    "{fc: [500, 510], cc: [320, 240], kc: " D5 ", alpha_c: 0, nx: 640, ny: 480}",
    "{width: 640, height: 480, fx: 500, fy: 510, ppx: 320, ppy: 240, model: 4, coeffs: " D5 "}",
    "{width: 640, height: 480, fx: 500, fy: 510, ppx: 320, ppy: 240, model: "
    "distortion.brown_conrady, coeffs: " D5 "}",
    "calib_time: 09-Jan-2012 13:57:47\nS_00: 6.4e+02 4.8e+02\nK_00: 500 0 320 0 510 240 0 0 1\n"
    "D_00: .1 .2 .3 .4 0\nR_00: 0 -1 0 1 0 0 0 0 1\nT_00: 1 2 3",
    "Camera: {K: " K ", D: " D5 ", cols: 640, rows: 480}",
    "{K: " K ", D: " D5 ", image: {rows: 480, cols: 640}}",
    /* ROS: a region, then binning by 2, whose first pixel is centred on the sensor's 0.5. */
    "{width: 900, height: 700, K: [500, 0, 420, 0, 510, 290, 0, 0, 1], D: " D5
    ", roi: {x_offset: 100, y_offset: 50, width: 640, height: 480, do_rectify: true}}",
    "{width: 1400, height: 480, K: [1000, 0, 740.5, 0, 510, 240, 0, 0, 1], D: " D5
    ", binning_x: 2, binning_y: 0, roi: {x_offset: 100, y_offset: 0, width: 1280, height: 480}}",
    "{calib_dimension: {w: 640, h: 480}, distortion_model: opencv_standard, fisheye_params: "
    "{camera_matrix: " K ", distortion_coeffs: " D5 "}}",
  };
  static const gchar *const fisheyes[] = {
    "1 OPENCV_FISHEYE 640 480 500 510 320.5 240.5 .1 .2 .3 .4\n",
    "{width: 640, height: 480, fx: 500, fy: 510, ppx: 320, ppy: 240, model: 5, coeffs: " D5 "}",
    "{camera_model: Hero, lens_model: Standard, calib_dimension: {w: 640, h: 480}, "
    "output_dimension: {w: 640, h: 360}, input_horizontal_stretch: 1.0, input_vertical_stretch: "
    "0.0, crop: null, crop_factor: 5.6, focal_length: 3, digital_lens: null, distortion_model: "
    "null, use_opencv_fisheye: false, compatible_settings: [{width: 320, height: 180, crop: 1.2}], "
    "fisheye_params: {camera_matrix: " K ", distortion_coeffs: " D4
    ", radial_distortion_limit: 1.5}, calib_params: {camera_matrix: [], distortion_coeffs: []}}",
  };

  for (guint i = 0; i < G_N_ELEMENTS (pinholes) + G_N_ELEMENTS (fisheyes); i++) {
    const gboolean pinhole = i < G_N_ELEMENTS (pinholes);
    const gchar *text = pinhole ? pinholes[i] : fisheyes[i - G_N_ELEMENTS (pinholes)];
    GstClCalibration result = assert_camera (
        text, 0, GST_CL_LENS_AUTO, pinhole ? GST_CL_LENS_PINHOLE : GST_CL_LENS_FISHEYE);

    fail_unless (result.width == 640 && result.height == 480, "%s", text);
    fail_unless (same (result.projection, camera_matrix, 9), "%s", text);
    fail_unless (same (result.rectification, identity, 9), "%s", text);
  }
}
GST_END_TEST;

GST_START_TEST (colmaps_simple_models_have_one_focal_length)
{
  const gchar *text = "1 SIMPLE_PINHOLE 640 480 500 320.5 240.5\n"
                      "2 SIMPLE_RADIAL 640 480 500 320.5 240.5 1\n"
                      "3 RADIAL_FISHEYE 640 480 500 320.5 240.5 1 2\n";

  for (guint i = 0; i < 3; i++) {
    GstClCalibration result;

    fail_unless (parse (&result, text, i, GST_CL_LENS_AUTO, NULL));
    fail_unless (same (result.camera_matrix, (gdouble[]){ 500, 0, 320, 0, 500, 240 }, 6));
    fail_unless (same (result.coefficients, (gdouble[]){ i > 0, 2 * (i > 1), 0, 0 }, 4));
    fail_unless_equals_int (result.lens, i == 2 ? GST_CL_LENS_FISHEYE : GST_CL_LENS_PINHOLE);
  }
}
GST_END_TEST;

GST_START_TEST (large_rigs_are_counted_by_their_numbers)
{
  static const gchar *const layouts[] = {
    "K_#: [1#, 0, 320, 0, 510, 240, 0, 0, 1]\nD_#: [#, 0, 0, 0, 0]\n",
    "Camera#.fx: 1#\nCamera#.fy: 510\nCamera#.cx: 320\nCamera#.cy: 240\nCamera#.k1: #\n",
    "cam#: {intrinsics: [1#, 510, 320, 240], distortion: [#, 0, 0, 0, 0]}\n",
    "# SIMPLE_RADIAL 640 480 1# 320 240 #\n",
  };

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_autoptr (GString) text = g_string_new (NULL);

    for (gint number = 120; number > 0; number--) {
      g_autofree gchar *digits = g_strdup_printf ("%03d", number);

      g_string_replace (g_string_append (text, layouts[i]), "#", digits, 0);
    }
    for (guint camera = 0; camera < 120; camera += 11) {
      GstClCalibration result;
      GError *error = NULL;

      parse (&result, text->str, camera, GST_CL_LENS_AUTO, &error);
      assert_no_error (error);
      fail_unless_equals_float (result.camera_matrix[0], 1001 + camera);
      fail_unless_equals_float (result.coefficients[0], 1 + camera);
    }
  }
}
GST_END_TEST;

#define CAMERA "K: " K "\nD: " D5 "\n"
#define PARAMETERS "fx: 500\nfy: 510\ncx: 320\ncy: 240\nk1: .1\nk2: .2\np1: .3\np2: .4\n"
#define WARP "[1.1, 0.1, 5, 0, 0.9, -3, 0.001, 0, 1]"

GST_START_TEST (an_unknown_key_is_named_and_changes_nothing)
{
  static const gchar *const cases[][2] = { { "s", "2" }, { "gamma", "-0.7" }, { "Scherung", "0.7" },
    { "Camera1.s", "2" }, { "k12", "0.1" }, { "entzerrt", "yes" }, { "H", WARP }, { "M", WARP },
    { "Abbildung", ("{rows: 3, cols: 3, dt: d, data: " WARP "}") }, { "roi", "[10, 10, 320, 240]" },
    { "applied", "{rotate_deg: 0, hflip: True}" }, { "method", "cv2.fisheye.calibrate" },
    { "software", "Agisoft Metashape" }, { "taille", "[640, 480]" }, { "binning", "2" },
    { "video", "{width: 640, height: 480}" }, { "layout", "[k1, k2, k3, p1, p2]" },
    { "rot_rectify", R }, { "crop", "auto" }, { "operator", "Kim" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *text =
        g_strdup_printf ("camera_matrix: " K "\nD: " D5 "\n%s: %s", cases[i][0], cases[i][1]);
    const GstClCalibration result = assert_camera (text, 0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);

    fail_unless_equals_string (result.unknown_keys, cases[i][0]);
  }

  GstClCalibration result;
  fail_unless (parse (&result, PARAMETERS "a: 1\nskew: 2\nb: 1", 0, GST_CL_LENS_AUTO, NULL));
  fail_unless_equals_float (result.camera_matrix[1], 2);
  fail_unless_equals_string (result.unknown_keys, "a, b");
}
GST_END_TEST;

GST_START_TEST (the_programs_own_keys_and_neutral_values_are_not_named)
{
  static const gchar *const lines[] = { "s: 0", "gamma: 0.0", "rectified: false", "crop: 1.0",
    "homography: [1, 0, 0, 0, 1, 0, 0, 0, 1]", "applied: {hflip: false}", "rms: 0.31",
    "board_width: 9", "camera_name: front", "Camera.fps: 29.97", "Camera.bf: 47.9",
    "camera_angle_x: 1.14", "ORBextractor.scaleFactor: 1.2", ("rvecs: " WARP), ("F: " WARP),
    ("new_camera_matrix: " OTHER_K), "image_points: {rows: 480, cols: 640, dt: f, data: [1, 2]}" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (lines); i++) {
    g_autofree gchar *text = g_strconcat (i % 2 ? CAMERA : PARAMETERS, lines[i / 2], NULL);
    const GstClCalibration result = assert_camera (text, 0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);

    fail_unless_equals_string (result.unknown_keys, "");
  }
}
GST_END_TEST;

/* A file, what its error says, and the change that this advises. */
GST_START_TEST (a_refused_key_is_named_and_the_advice_works)
{
  static const gchar *const cases[][4] = {
    { CAMERA "Crop: {x: 8, y: 0}", "line 3: Crop: ", "Crop: {x: 8, y: 0}", "" },
    { CAMERA "OffsetX: 64", "OffsetX: ", "OffsetX: 64", "" },
    { CAMERA "digital_zoom: 2", "digital_zoom: ", "zoom: 2", "zoom: 1" },
    { CAMERA "resolution: [[640, 480], [320, 240]]", "several sizes",
        "resolution: [[640, 480], [320, 240]]", SIZE },
    { CAMERA "flip_method: horizontal", "flip_method: ", "horizontal", "none" },
    { CAMERA "image_rotation: 180", "image_rotation: ", "180", "0" },
    { CAMERA "is_rectified: 1", "is_rectified: ", "is_rectified: 1", "" },
    { CAMERA "homography: " WARP, "homography: ", "homography: " WARP, "" },
    { CAMERA "digital_lens: gopro_superview", "digital_lens: ", "gopro_superview", "null" },
    { CAMERA "input_horizontal_stretch: 1.33", "input_horizontal_stretch: ", "1.33", "1" },
    { CAMERA "distortion_model: 2", "write plumb_bob", "l: 2", "l: plumb_bob" },
    { CAMERA "Camera.k7: 0.1", "Camera.k7: ", "Camera.k7: 0.1", "" },
    { CAMERA "k3: 0.5", "k3: ambiguous: it differs from 'D'", "k3: 0.5", "" },
    { CAMERA "skew: 2", "skew: ", "skew: 2", "" },
    { CAMERA "R: " R, "rename it to rectification_matrix", "R: ", "rectification_matrix: " },
    { "K0: " K "\nD0: " D5 "\nP1: " P, "P1: it is not clear whose", "P1", "P0" },
    { "K: [500, 320, 510, 240]\nD: " D5, "replace it by those four keys", "K: [500, 320, 510, 240]",
        "fx: 500\ncx: 320\nfy: 510\ncy: 240" },
    { "fx: null\nfy: 510\ncx: 320\ncy: 240\nD: " D5, "line 1: fx: 'null'", "null", "500" },
    { "fx: 4.2\nfy: 510\ncx: 320\ncy: 240\nD: " D5, "millimetres", "4.2", "500" },
    { SIZE "fx: 500\nfy: 510\ncx: 0\ncy: 0\nD: " D5, "add half the width", "0\ncy: 0",
        "320\ncy: 240" },
    { CAMERA "size: [480, 640]", "replace it by image_width", "size: [480, 640]", SIZE },
    { "500,0,320\n0,510,240\n0,0,1", "'distortion_coefficients: [k1", "500,0,320\n0,510,240\n0,0,1",
        "camera_matrix: " K "\ndistortion_coefficients: " D5 },
    { "<calibration><projection>frame</projection><f>510</f><b1>-10</b1></calibration>",
        "Metashape",
        "<calibration><projection>frame</projection><f>510</f><b1>-10</b1></calibration>",
        "{width: 640, height: 480, fx: 500, fy: 510, skew: 0, cx: 320, cy: 240, k1: .1, k2: .2, "
        "p1: .3, p2: .4}" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *text = g_strconcat (cases[i][0], "\n", NULL);
    g_autofree gchar *cured = edited (text, cases[i][2], cases[i][3]);
    GstClCalibration result;
    GError *error = NULL;

    fail_if (parse (&result, text, 0, GST_CL_LENS_AUTO, &error), "read %s", text);
    assert_refused (&error, GST_RESOURCE_ERROR_READ, "lens.yml: ", cases[i][1]);
    assert_camera (cured, 0, GST_CL_LENS_AUTO, GST_CL_LENS_PINHOLE);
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
  tcase_add_test (tests, the_camera_that_a_pair_is_rectified_to_is_not_counted);
  tcase_add_test (tests, a_pose_is_not_taken_for_a_rectification);
  tcase_add_test (tests, nothing_is_guessed);
  tcase_add_test (tests, each_programs_convention_becomes_opencvs);
  tcase_add_test (tests, colmaps_simple_models_have_one_focal_length);
  tcase_add_test (tests, large_rigs_are_counted_by_their_numbers);
  tcase_add_test (tests, an_unknown_key_is_named_and_changes_nothing);
  tcase_add_test (tests, the_programs_own_keys_and_neutral_values_are_not_named);
  tcase_add_test (tests, a_refused_key_is_named_and_the_advice_works);
  return suite;
}

GST_CHECK_MAIN (calibration);
