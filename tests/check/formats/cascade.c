/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cascades in both formats, their validation, and stock names. */
#include "files.h"
#include "gstclcascademodel.h"

#define UPRIGHT "<rects><_>0 0 10 8 -1.</_><_>2 0 2 8 2.</_><_>6 0 2 8 3.</_></rects>"
#define TILTED "<rects><_>3 0 5 3 -1.</_><_>4 1 2 1 2.</_></rects><tilted>1</tilted>"

/* One stage: a tree of two nodes, and a stump whose leaves are listed right first. */
static const gchar haar[] =
    "<opencv_storage><cascade><stageType>BOOST</stageType><featureType>HAAR</featureType>"
    "<height>8</height><width>10</width><stages><_><stageThreshold>-1.5</"
    "stageThreshold><weakClassifiers>"
    "<_><internalNodes>0 1 0 0.25 -1 -2 1 0.5</internalNodes><leafValues>1 2 3</leafValues></_>"
    "<_><internalNodes>-1 0 2 0.75</internalNodes><leafValues>5 4</leafValues></_>"
    "</weakClassifiers></_></stages><features><_>" UPRIGHT "</_><_>" TILTED "</_><_>" UPRIGHT
    "</_></features></cascade></opencv_storage>";

static const gchar old_haar[] =
    "<opencv_storage><any type_id='opencv-haar-classifier'><size>10 8</size><stages><_><trees><_>"
    "<_><feature>" UPRIGHT
    "</feature><threshold>0.25</threshold><left_val>1</left_val><right_node>1</right_node></_>"
    "<_><feature>" TILTED
    "</feature><threshold>0.5</threshold><left_val>2</left_val><right_val>3</right_val></_></_>"
    "<_><_><feature>" UPRIGHT
    "</feature><threshold>0.75</threshold><left_val>4</left_val><right_val>5</right_val></_></_>"
    "</trees><stage_threshold>-1.5</stage_threshold><parent>-1</parent></_></stages></any></"
    "opencv_storage>";

static const gchar lbp[] =
    "<opencv_storage><cascade><featureType>LBP</featureType><height>8</height><width>10</width>"
    "<stages><_><stageThreshold>1</stageThreshold><weakClassifiers><_>"
    "<internalNodes>0 -1 0 -2147483648 -1 2147483647 0 1 2 3 16777217</internalNodes>"
    "<leafValues>1 2</leafValues></_></weakClassifiers></_></stages>"
    "<features><_><rect>1 2 3 2</rect></_></features></cascade></opencv_storage>";

static GstClCascadeModel *
parse (const gchar *text, GError **error)
{
  g_autoptr (GBytes) bytes = bytes_of (text);

  return gst_cl_cascade_model_parse (bytes, "models/cars.xml", error);
}

GST_START_TEST (both_formats_give_the_same_arrays)
{
  static const GstClCascadeTree trees[] = { { 0, 2, 0 }, { 2, 1, 3 } };
  static const GstClCascadeNode nodes[] = { { 0, 1, 0, 0.25f }, { -1, -2, 1, 0.5f },
    { 0, -1, 2, 0.75f } };
  const gchar *texts[] = { haar, old_haar };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    GError *error = NULL;
    g_autoptr (GstClCascadeModel) model = parse (texts[i], &error);

    assert_no_error (error);
    fail_unless (model->kind == GST_CL_CASCADE_HAAR && model->has_tilted);
    fail_unless (model->width == 10 && model->height == 8);
    fail_unless (model->n_stages == 1 && model->n_trees == 2 && model->n_nodes == 3 &&
        model->n_leaves == 5 && model->n_features == 3);
    fail_unless (model->stages[0].n_trees == 2 && model->stages[0].threshold == -1.5f);
    fail_unless (memcmp (model->trees, trees, sizeof trees) == 0);
    for (guint j = 0; j < G_N_ELEMENTS (nodes); j++) {
      const GstClCascadeNode *node = &model->nodes[j];

      fail_unless (node->left == nodes[j].left && node->right == nodes[j].right &&
          node->feature == j && node->threshold == nodes[j].threshold);
    }
    for (guint j = 0; j < model->n_leaves; j++)
      fail_unless (model->leaves[j] == j + 1);

    const GstClCascadeFeature *upright = &model->features[0], *tilted = &model->features[1];
    fail_unless (upright->n_rects == 3 && !upright->tilted && upright->rects[2].weight == 3);
    fail_unless (tilted->n_rects == 2 && tilted->tilted && tilted->rects[2].weight == 0);
    fail_unless (tilted->rects[1].x == 4 && tilted->rects[1].y == 1 &&
        tilted->rects[1].width == 2 && tilted->rects[1].height == 1);
    fail_unless_equals_string (model->label, "cars");
  }
}
GST_END_TEST;

GST_START_TEST (lbp_subsets_keep_every_bit)
{
  static const guint32 subset[] = { 0x80000000, 0xffffffff, 0x7fffffff, 0, 1, 2, 3, 0x1000001 };
  g_autoptr (GstClCascadeModel) model = parse (lbp, NULL);

  fail_unless (model && model->kind == GST_CL_CASCADE_LBP && model->features[0].n_rects == 1);
  fail_unless (memcmp (model->nodes[0].subset, subset, sizeof subset) == 0);
}
GST_END_TEST;

GST_START_TEST (nothing_invalid_reaches_a_kernel)
{
  static const gchar *const cases[][4] = {
    { haar, "0 1 0 0.25", "0 2 0 0.25", "neither a leaf nor a later node" },
    { haar, "-1 -2 1 0.5", "1 -2 1 0.5", "neither a leaf nor a later node" },
    { haar, "-1 -2 1 0.5", "-1 -3 1 0.5", "neither a leaf nor a later node" },
    { haar, "2 0.75", "3 0.75", "not among the file's 3" },
    { haar, "2 0.75", "-1 0.75", "not among the file's 3" },
    { haar, "2 0.75", "2 .Nan", "not finite" },
    { haar, "2 0.75", "2", "needs 4" },
    { haar, ">5 4<", ">5<", "needs 2" },
    { haar, ">5 4<", ">5 1e39<", "not finite" },
    { haar, "0 0 10 8", "1 0 10 8", "10x8 window" },
    { haar, "0 0 10 8", "0 1 10 8", "10x8 window" },
    { haar, "0 0 10 8", "-1 0 10 8", "10x8 window" },
    { haar, "0 0 10 8", "0 0 9.5 8", "10x8 window" },
    { haar, "3 0 5 3", "2 0 5 3", "10x8 window" },
    { haar, "3 0 5 3", "6 0 5 3", "10x8 window" },
    { haar, "3 0 5 3", "3 1 5 3", "10x8 window" },
    { haar, "</rects>", "<_>0 0 1 1 1</_></rects>", "at most 3" },
    { haar, "<width>10", "<width>257", "from 3 to 256" },
    { haar, "HAAR", "HOG", "HOG features are not supported" },
    { haar, "<stageThreshold>-1.5</stageThreshold>", "", "'stageThreshold' is missing" },
    { haar, "</opencv_storage>", "", "truncated" },
    { old_haar, "<right_node>1", "<right_node>2", "neither a leaf nor a later node" },
    { old_haar, "<left_val>1</left_val>", "<left_node>1</left_node>", "needs 3 leaves" },
    { lbp, "1 2 3 2", "2 2 3 2", "10x8 window" },
    { lbp, "1 2 3 2", "1 3 3 2", "10x8 window" },
    { lbp, "16777217", "4294967296", "32-bit" },
    { "x", "x", "hog: {winSize: [1, 1], blockStride: [1, 1]}", "A HOG model is for clhog" },
    { "x", "x", "K: [1, 0, 1, 0, 1, 1, 0, 0, 1]", "not a cascade" },
    { "x", "x", "a: 1", "not a cascade" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *text = edited (cases[i][0], cases[i][1], cases[i][2]);
    GError *error = NULL;

    fail_if (parse (text, &error), "read '%s'", cases[i][2]);
    assert_refused (&error, GST_RESOURCE_ERROR_READ, "models/cars.xml: ", cases[i][3]);
  }
}
GST_END_TEST;

GST_START_TEST (stock_names_find_opencv_data)
{
  /* OpenCV has changed the spelling of its one cascade in the old format. */
  const gchar *plate =
      g_file_test ("/usr/share/opencv4/haarcascades/haarcascade_licence_plate_rus_16stages.xml",
          G_FILE_TEST_EXISTS)
      ? "haarcascade_licence_plate_rus_16stages"
      : "haarcascade_license_plate_rus_16stages";
  const struct {
    const gchar *name, *label;
    GstClCascadeKind kind;
    gint width, height;
  } cases[] = {
    { "frontalface_default", "face", GST_CL_CASCADE_HAAR, 24, 24 },
    { "haarcascade_frontalface_alt_tree.xml", "face", GST_CL_CASCADE_HAAR, 20, 20 },
    { "lbpcascade_frontalface", "face", GST_CL_CASCADE_LBP, 24, 24 },
    { "profileface", "face", GST_CL_CASCADE_HAAR, 20, 20 },
    { "Silverware", "lbpcascade_silverware", GST_CL_CASCADE_LBP, 12, 80 },
    { "frontalcatface", "haarcascade_frontalcatface", GST_CL_CASCADE_HAAR, 24, 24 },
    { plate + strlen ("haarcascade_"), plate, GST_CL_CASCADE_HAAR, 64, 16 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    GError *error = NULL;
    g_autoptr (GstClCascadeModel) model = gst_cl_cascade_model_load (cases[i].name, &error);

    assert_no_error (error);
    fail_unless (model->kind == cases[i].kind && model->width == cases[i].width &&
            model->height == cases[i].height,
        "%s", cases[i].name);
    fail_unless_equals_string (model->label, cases[i].label);
  }
}
GST_END_TEST;

GST_START_TEST (a_wrong_name_says_what_there_is)
{
  GError *error = NULL;

  fail_if (gst_cl_cascade_model_load ("faces", &error));
  assert_refused (&error, GST_RESOURCE_ERROR_NOT_FOUND, "faces: ", "frontalface_default, fullbody");
  fail_if (gst_cl_cascade_model_load ("absent/haarcascade_eye.xml", &error));
  assert_refused (&error, GST_RESOURCE_ERROR_NOT_FOUND, "absent/", "check the path");
}
GST_END_TEST;

static Suite *
cascade_suite (void)
{
  TCase *tests;
  Suite *suite = suite_of ("cascade", &tests);

  tcase_add_test (tests, both_formats_give_the_same_arrays);
  tcase_add_test (tests, lbp_subsets_keep_every_bit);
  tcase_add_test (tests, nothing_invalid_reaches_a_kernel);
  tcase_add_test (tests, stock_names_find_opencv_data);
  tcase_add_test (tests, a_wrong_name_says_what_there_is);
  return suite;
}

GST_CHECK_MAIN (cascade);
