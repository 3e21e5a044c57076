/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where cldetect looks, and what it calls things. The parity tests check its networks. */
#include "elements.h"
#include "gstclverifier.h"

#define OBJECT(objects, index) (&g_array_index (objects, GstClObject, index))

enum {
  BLUE,
  GREEN,
  RED
};

static void
paint (GstBuffer *frame, const GstVideoInfo *info, GstVideoRectangle box, gint channel)
{
  const gint step = GST_VIDEO_INFO_COMP_PSTRIDE (info, 0);

  for (gint i = 0; i < box.w * box.h; i++)
    gst_buffer_memset (frame,
        (box.y + i / box.w) * info->stride[0] + (box.x + i % box.w) * step + channel, 255, 1);
}

/* "label(x y width height)" for each object, in order. Takes @frame. */
static gchar *
list_objects (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) output = harness_process (harness, frame);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  GString *text = g_string_new (NULL);

  for (const GstClObject *object = OBJECT (objects, 0); object < OBJECT (objects, objects->len);
       object++)
    g_string_append_printf (text, "%s(%d %d %d %d)", object->label, object->x, object->y,
        object->width, object->height);
  return g_string_free (text, FALSE);
}

/* A blue, a green and a red cell. */
static void
assert_finds (const gchar *settings, const gchar *expected)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_BGR, 128, 80);
  g_autoptr (GstHarness) harness = harness_new (
      &info, "cldetect model=%s size=64 threshold=0.9 %s", write_color_detector (), settings);
  GstBuffer *frame = frame_filled (&info, 0);

  paint (frame, &info, (GstVideoRectangle){ 0, 0, 16, 16 }, BLUE);
  paint (frame, &info, (GstVideoRectangle){ 48, 32, 16, 16 }, GREEN);
  paint (frame, &info, (GstVideoRectangle){ 112, 64, 16, 16 }, RED);

  g_autofree gchar *found = list_objects (harness, frame);

  fail_unless_equals_string (found, expected);
}

GST_START_TEST (boxes_are_in_the_frames_pixels_however_it_is_turned)
{
  g_autofree gchar *settings = g_strdup_printf ("orientation=%d", __i__);

  assert_finds (settings, "0(0 0 16 16)1(48 32 16 16)2(112 64 16 16)");
}
GST_END_TEST

GST_START_TEST (names_are_read_as_people_save_them)
{
  const gchar *files[] = { "sky\ngreen grass\nfire\n", "sky\rgreen grass\rfire",
    "\xef\xbb\xbf# colours\r\n sky\t\r\n\r\ngreen grass\r\nfire\r\n\r\n" };
  g_autofree gchar *settings = g_strdup_printf (
      "names=%s labels=\"<Fire,\\\"green grass\\\">\"", scratch_file ("names", files[__i__], -1));

  assert_finds (settings, "green grass(48 32 16 16)fire(112 64 16 16)");
}
GST_END_TEST

static void
add_mask (GstBuffer *frame, GstClSize size, GstVideoRectangle foreground, gboolean learning)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, size.width, size.height);
  g_autoptr (GstBuffer) mask = frame_filled (&info, 0);

  paint (mask, &info, foreground, 0);
  gst_buffer_add_video_meta (
      mask, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, info.width, info.height);
  gst_cl_buffer_set_mask (frame, mask, learning);
}

/* Shrunk to the model's size, the red thing would be four pixels wide. The blue one is still. */
GST_START_TEST (moving_finds_a_small_thing_in_a_large_frame)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_BGR, 3840, 2160);
  const GstVideoRectangle thing = { 3000, 1500, 24, 24 };
  const gboolean learning = __i__ == 2;
  const gint shrink = __i__ ? 4 : 1;
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cldetect model=%s moving=0.5 threshold=0.9", write_color_detector ());
  GstBuffer *frame = frame_filled (&info, 0);

  paint (frame, &info, thing, RED);
  paint (frame, &info, (GstVideoRectangle){ 480, 480, 48, 48 }, BLUE);
  add_mask (frame, (GstClSize){ info.width / shrink, info.height / shrink },
      (GstVideoRectangle){ thing.x / shrink, thing.y / shrink, thing.w / shrink, thing.h / shrink },
      learning);

  g_autoptr (GstBuffer) output = harness_process (harness, frame);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

  fail_unless (learning ? objects->len == 1 : objects->len > 1);
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *found = OBJECT (objects, i);

    fail_unless_equals_string (found->label, learning ? "0" : "2");
    fail_unless (
        learning || (ABS (found->x - thing.x - 12) <= 13 && ABS (found->y - thing.y - 12) <= 13));
  }
}
GST_END_TEST

GST_START_TEST (within_enlarges_each_parent_and_looks_nowhere_else)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_BGR, 1280, 720);
  const GstClObject parents[] = { { 0, GST_CL_NO_ID, "car", 101, 51, 48, 32,
                                      .track = GST_CL_NO_ID },
    { 1, GST_CL_NO_ID, "car", 1300, 51, 48, 32, .track = GST_CL_NO_ID },
    { 2, GST_CL_NO_ID, "car", 901, 601, 96, 96, .track = GST_CL_NO_ID } };
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cldetect model=%s within=car threshold=0.7", write_color_detector ());
  GstBuffer *frame = frame_filled (&info, 0);

  paint (frame, &info, (GstVideoRectangle){ 111, 61, 2, 2 }, RED);
  paint (frame, &info, (GstVideoRectangle){ 909, 605, 4, 4 }, GREEN);
  paint (frame, &info, (GstVideoRectangle){ 400, 400, 64, 64 }, BLUE);
  gst_cl_buffer_set_objects (frame, parents, G_N_ELEMENTS (parents));

  g_autoptr (GstBuffer) output = harness_process (harness, frame);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

  fail_unless_equals_int (objects->len, 5);
  fail_unless (OBJECT (objects, 3)->parent == 0 && OBJECT (objects, 3)->x == 111 &&
      OBJECT (objects, 3)->height == 2);
  fail_unless (OBJECT (objects, 4)->parent == 2 && OBJECT (objects, 4)->y == 605 &&
      OBJECT (objects, 4)->width == 4);
}
GST_END_TEST

/* Far more cells pass than the first read takes. */
GST_START_TEST (a_sudden_crowd_is_found_whole)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 320, 160);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cldetect model=%s size=320", write_color_detector ());

  for (guint i = 0; i < 3; i++) {
    g_autoptr (GstBuffer) output = harness_process (harness, frame_filled (&info, i % 2 * 255));
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

    fail_unless_equals_int (objects->len, i % 2 * 40 * 20);
  }
}
GST_END_TEST

GST_START_TEST (too_many_cells_that_pass_are_refused)
{
  assert_pipeline_fails ("the limit is 65536. Raise threshold",
      "videotestsrc num-buffers=1 pattern=white ! video/x-raw,format=I420,width=64,height=64 ! "
      "cldetect model=%s size=2080 ! fakesink",
      write_color_detector ());
}
GST_END_TEST

/* Enlarged, a cell is many cells, so this detector never finds an object again. */
GST_START_TEST (weak_objects_get_a_second_look_if_they_are_to_be_redacted)
{
  static const struct {
    const gchar *rest;
    gboolean looks;
  } cases[] = { { "", FALSE }, { "search=thorough", TRUE }, { "! tee ! queue ! clredact", TRUE },
    { "search=single ! clredact", FALSE }, { "! clhog ! clredact labels=person", FALSE },
    { "! clhog within=2 ! clredact labels=person", TRUE } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_BGR, 64, 40);
  g_autoptr (GstHarness) harness = harness_new (&info, "cldetect model=%s size=64 threshold=0.4 %s",
      write_color_detector (), cases[__i__].rest);

  /* The second frame is searched in the mirror. */
  for (guint i = 0; i < 2; i++) {
    GstBuffer *frame = frame_filled (&info, 0);

    paint (frame, &info, (GstVideoRectangle){ 8, 0, 8, 8 }, RED);
    paint (frame, &info, (GstVideoRectangle){ 16, 24, 8, 4 }, RED);

    g_autoptr (GstBuffer) output = harness_process (harness, frame);
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

    fail_unless_equals_int (objects->len, 2);
    fail_unless (OBJECT (objects, 0)->x == 8 && OBJECT (objects, 1)->x == 16);
    fail_if (OBJECT (objects, 0)->unverified);
    fail_unless_equals_int (OBJECT (objects, 1)->unverified, cases[__i__].looks);
  }
}
GST_END_TEST

GST_START_TEST (only_a_large_weak_object_that_leaves_no_trace_is_removed)
{
  /* The side and confidence of each, and its confidence at the second look. */
  static const gfloat cases[][3] = { { 20, 0.5F, 0.6F }, { 20, 0.5F, 0 }, { 300, 0.5F, 0.6F },
    { 300, 0.5F, 0.35F }, { 300, 0.9F, 0 }, { 300, 0.5F, 0 } };
  const GstClSearchRequest request = { .view.upright = { 1920, 1080 } };
  const GstClCropRules rules = { 1920, .finds_faces = TRUE };
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (GstClDetection));
  g_autoptr (GArray) again = g_array_new (FALSE, FALSE, sizeof (GstClDetection));
  GstClVerifier *verifier = gst_cl_verifier_new ();

  for (gint i = 0; i < (gint) G_N_ELEMENTS (cases); i++) {
    GstClDetection found = { "face", { 300 * i, 0, (gint) cases[i][0], (gint) cases[i][0] },
      cases[i][1], i };

    g_array_append_val (list, found);
    found.confidence = cases[i][2];
    g_array_append_vals (again, &found, found.confidence > 0);
  }

  g_autoptr (GArray) crops = gst_cl_verifier_choose (verifier, &request, list, rules, FALSE);

  gst_cl_verifier_judge (verifier, list, crops, again, 0.4);
  fail_unless_equals_int (list->len, 5);
  for (guint i = 0; i < list->len; i++)
    fail_unless_equals_int (g_array_index (list, GstClDetection, i).unverified, i != 0 && i != 2);

  /* Those that passed are not looked at again. */
  g_autoptr (GArray) later = gst_cl_verifier_choose (verifier, &request, list, rules, TRUE);

  fail_unless_equals_int (later->len, 1 + 2 + 2);
  gst_cl_verifier_free (verifier);
}
GST_END_TEST

static Suite *
detect_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("detect", &tests);

  tcase_add_loop_test (tests, boxes_are_in_the_frames_pixels_however_it_is_turned, 0, 8);
  tcase_add_loop_test (tests, names_are_read_as_people_save_them, 0, 3);
  tcase_add_loop_test (tests, moving_finds_a_small_thing_in_a_large_frame, 0, 3);
  tcase_add_test (tests, within_enlarges_each_parent_and_looks_nowhere_else);
  tcase_add_test (tests, a_sudden_crowd_is_found_whole);
  tcase_add_test (tests, too_many_cells_that_pass_are_refused);
  tcase_add_loop_test (tests, weak_objects_get_a_second_look_if_they_are_to_be_redacted, 0, 6);
  tcase_add_test (tests, only_a_large_weak_object_that_leaves_no_trace_is_removed);
  return suite;
}

GST_CHECK_MAIN (detect)
