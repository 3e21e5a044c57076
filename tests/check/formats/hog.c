/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG geometry, and linear models in each kind of file. */
#include "files.h"
#include "gstclhogmodel.h"

/* One cell of three bins, so that models are short. */
static const GstClHogGeometry tiny = { 8, 8, 8, 8, 8, 8, 8, 8, .bins = 3, .clip = 0.2,
  .levels = 1 };

static const gchar descriptor[] = "%YAML:1.0\n---\nany: !!opencv-object-detector-hog\n  winSize: [ "
                                  "10, 6 ]\n  blockSize: [ 8, 6 ]\n"
                                  "  blockStride: [ 2, 3 ]\n  cellSize: [ 8, 3 ]\n  nbins: 1\n  "
                                  "winSigma: -1.\n  L2HysThreshold: 0.25\n"
                                  "  gammaCorrection: 0\n  nlevels: 12\n  signedGradient: 1\n  "
                                  "SVMDetector: [ 1., 2., 3., 4., -5. ]\n";

/* The decision function is 2 (1, 2, 3) - (1, 0, 1) = (1, 4, 5), minus 0.5. */
static const gchar svm[] =
    "opencv_ml_svm:\n  svmType: C_SVC\n  kernel: {type: LINEAR}\n  var_count: 3\n"
    "  class_labels: {rows: 2, cols: 1, dt: i, data: [-1, 1]}\n  support_vectors: [[1, 0, 1], [1, "
    "2, 3]]\n"
    "  decision_functions:\n  - {sv_count: 2, rho: 0.5, alpha: [2, -1], index: [1, 0]}\n";

static GstClHogModel *
parse (const gchar *text, GError **error)
{
  g_autoptr (GBytes) bytes = bytes_of (text);

  return gst_cl_hog_model_parse (bytes, "drone.yml", &tiny, error);
}

static void
assert_model (const gchar *text, gfloat a, gfloat b, gfloat c, gfloat bias)
{
  GError *error = NULL;
  g_autoptr (GstClHogModel) model = parse (text, &error);

  assert_no_error (error);
  fail_unless (model->n_weights == 3 && !model->has_own_geometry && model->geometry.bins == 3);
  fail_unless (model->weights[0] == a && model->weights[1] == b && model->weights[2] == c &&
          model->bias == bias,
      "%s", text);
}

GST_START_TEST (the_people_windows_have_their_known_lengths)
{
  GstClHogGeometry geometry = GST_CL_HOG_GEOMETRY_INIT;

  fail_unless (gst_cl_hog_geometry_validate (&geometry, NULL));
  fail_unless_equals_int (gst_cl_hog_geometry_get_length (&geometry), 3780);
  fail_unless_equals_float (gst_cl_hog_geometry_get_sigma (&geometry), 4);
  geometry.window_width = 48;
  geometry.window_height = 96;
  fail_unless_equals_int (gst_cl_hog_geometry_get_length (&geometry), 1980);
}
GST_END_TEST;

GST_START_TEST (impossible_geometry_is_refused)
{
  static const struct {
    GstClHogGeometry geometry;
    const gchar *words;
  } cases[] = {
    { { 0, 128, 16, 16, 8, 8, 8, 8, 9, .clip = 1, .levels = 1 }, "sides" },
    { { 64, 128, 16, 16, 8, 8, 8, 0, 9, .clip = 1, .levels = 1 }, "do not tile" },
    { { 64, 128, 16, 16, 8, 8, 5, 8, 9, .clip = 1, .levels = 1 }, "do not tile" },
    { { 64, 128, 16, 16, 0, 8, 8, 8, 9, .clip = 1, .levels = 1 }, "do not fit" },
    { { 64, 130, 16, 16, 8, 8, 8, 8, 9, .clip = 1, .levels = 1 }, "do not fit" },
    { { 8, 128, 16, 16, 8, 8, 8, 8, 9, .clip = 1, .levels = 1 }, "do not fit" },
    { { 64, 128, 16, 16, 8, 8, 8, 8, 0, .clip = 1, .levels = 1 }, "bins" },
    { { 64, 128, 16, 16, 8, 8, 8, 8, 9, .clip = 0, .levels = 1 }, "L2-Hys" },
    { { 1024, 1024, 512, 512, 1, 1, 1, 1, 360, .clip = 1, .levels = 1 }, "limit" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    GError *error = NULL;

    fail_if (gst_cl_hog_geometry_validate (&cases[i].geometry, &error));
    assert_refused (&error, GST_RESOURCE_ERROR_SETTINGS, NULL, cases[i].words);
  }
}
GST_END_TEST;

GST_START_TEST (a_descriptor_file_brings_its_own_geometry)
{
  g_autoptr (GstClHogModel) model = parse (descriptor, NULL);
  const GstClHogGeometry *g = &model->geometry;

  fail_unless (model->has_own_geometry && g->window_width == 10 && g->window_height == 6);
  fail_unless (g->block_width == 8 && g->block_height == 6 && g->block_stride_x == 2 &&
      g->block_stride_y == 3 && g->cell_width == 8 && g->cell_height == 3);
  fail_unless (
      g->bins == 1 && g->signed_gradient && !g->gamma && g->clip == 0.25 && g->levels == 12);
  fail_unless (model->n_weights == 4 && model->weights[3] == 4 && model->bias == -5);
  fail_unless_equals_string (model->label, "drone");
}
GST_END_TEST;

GST_START_TEST (an_svm_scores_higher_for_the_object)
{
  g_autofree gchar *regression = edited (svm, "C_SVC", "EPS_SVR");
  g_autofree gchar *unindexed = edited (regression, ", index: [1, 0]", "");
  g_autofree gchar *version_2 = edited (svm, "opencv_ml_svm:\n  svmType", "my_svm:\n  svm_type");

  assert_model (svm, -1, -4, -5, 0.5f);
  assert_model (version_2, -1, -4, -5, 0.5f);
  assert_model (regression, 1, 4, 5, -0.5f);
  assert_model (unindexed, 1, -2, -1, -0.5f);
}
GST_END_TEST;

GST_START_TEST (plain_lists_are_read_however_they_are_parted)
{
  static const gchar *const texts[] = { "1\n-2.5\n3\n4\n", "# weights\r\n1,-2.5,3,4",
    "[1. -2.5 3e0\n 4.]", "{ 1.f, -2.5f, 3.0f, // bias\n 4f };", "1;-2.5;3;4",
    "%YAML:1.0\nw: [1, -2.5, 3, 4]", "<r><w><rows>4</rows><data>1 -2.5 3 4</data></w></r>" };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    assert_model (texts[i], 1, -2.5f, 3, 4);
  assert_model ("1 2 3", 1, 2, 3, 0);
}
GST_END_TEST;

GST_START_TEST (weights_that_do_not_fit_name_the_properties)
{
  g_autoptr (GBytes) bytes = bytes_of (svm);
  GError *error = NULL;

  fail_if (gst_cl_hog_model_parse (bytes, "a.xml", NULL, &error));
  assert_refused (&error, GST_RESOURCE_ERROR_SETTINGS,
      "a.xml: ", "3 weights do not fit a 64x128 window (3780); set window-width and window-height");
  fail_if (parse ("0,5\n1,5\n2,5\n", &error));
  assert_refused (&error, GST_RESOURCE_ERROR_SETTINGS, "drone.yml: ", "decimal commas");
}
GST_END_TEST;

GST_START_TEST (unusable_models_are_refused_by_their_cause)
{
  static const gchar *const cases[][4] = {
    { descriptor, "3., 4., -5.", "3.", "its own 10x6 window (4)" },
    { descriptor, "3.,", ".Nan,", "weight 3 is not finite" },
    { descriptor, "-5.", ".Inf", "bias is not finite" },
    { descriptor, "SVMDetector", "other", "setSVMDetector" },
    { svm, "LINEAR", "RBF", "kernel is RBF" },
    { svm, "[-1, 1]", "[1, 2, 3]", "3 classes" },
    { svm, "index: [1, 0]", "index: [2, 0]", "not among the 2" },
    { svm, "[1, 2, 3]", "[1, 2]", "differ in length" },
    { svm, "var_count", "var_idx: [1]\n  var_count", "var_idx" },
    { "x", "x", "cascade: {stages: []}", "A cascade is for clcascade" },
    { "x", "x", "a: 1\nb: 2", "not a HOG model" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *text = edited (cases[i][0], cases[i][1], cases[i][2]);
    GError *error = NULL;

    fail_if (parse (text, &error), "read '%s'", cases[i][2]);
    assert_refused (&error, GST_RESOURCE_ERROR_READ, "drone.yml: ", cases[i][3]);
  }
}
GST_END_TEST;

static Suite *
hog_suite (void)
{
  TCase *tests;
  Suite *suite = suite_of ("hog", &tests);

  tcase_add_test (tests, the_people_windows_have_their_known_lengths);
  tcase_add_test (tests, impossible_geometry_is_refused);
  tcase_add_test (tests, a_descriptor_file_brings_its_own_geometry);
  tcase_add_test (tests, an_svm_scores_higher_for_the_object);
  tcase_add_test (tests, plain_lists_are_read_however_they_are_parted);
  tcase_add_test (tests, weights_that_do_not_fit_name_the_properties);
  tcase_add_test (tests, unusable_models_are_refused_by_their_cause);
  return suite;
}

GST_CHECK_MAIN (hog);
