/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings that are places in the picture, when the resolution changes. The reference is a new
 * element that is given the places in the new pixels. */
#include "device.h"

#define WIDTH 48
#define HEIGHT 68

/* An element, the property, its value at first, and that at twice the size. */
static const gchar *const cases[][4] = {
  { "clgmg", "ignore", "<5,15,10,20>", "<10,30,20,40>" },
  { "clcascade", "ignore", "<0,0,24,40>", "<0,0,48,80>" },
  { "cllktrack", "ignore", "<0,0,30,40>", "<0,0,60,80>" },
  { "cllktrack", "points", "<10,20,30,40>", "<20.5,40.5,60.5,80.5>" },
  { "clwarp", "matrix", "<-1,0,47,0,1,4>", "<-1,0,95,0,1,8>" },
  { "clwarp inverse=true", "matrix", "<1,0,3,0,1,4>", "<1,0,6,0,1,8>" },
  { "clwarp", "quad", "<4,2,40,6,44,60,0,50>", "<8.5,4.5,80.5,12.5,88.5,120.5,0.5,100.5>" },
  { "clwarp", "shift-x", "7", "14" },
};

static gchar *
line_of (guint index, guint column)
{
  g_autofree gchar *element = busy (cases[index][0]);

  return g_strdup_printf ("%s %s=%s", element, cases[index][1], cases[index][column]);
}

static void
assert_refused (GstHarness *harness, const GstVideoInfo *info, const gchar *words)
{
  harness_set_info (harness, info);
  fail_unless_equals_int (gst_harness_push (harness, frame_filled (info, 0)), GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
  g_autofree gchar *text = error_text (message);

  fail_unless (strstr (text, words), "%s", text);
}

GST_START_TEST (places_stay_on_the_scene_and_another_shape_is_refused)
{
  const GstVideoInfo small = video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  const GstVideoInfo large = video_info (GST_VIDEO_FORMAT_I420, 2 * WIDTH, 2 * HEIGHT);
  const GstVideoInfo square = video_info (GST_VIDEO_FORMAT_I420, WIDTH, WIDTH);
  g_autofree gchar *line = line_of (__i__, 2), *scaled_line = line_of (__i__, 3);
  g_autofree gchar *expected = describe_alone (scaled_line, &large, 4);
  g_autofree gchar *unscaled = describe_alone (line, &large, 4);
  g_autoptr (GstHarness) harness = harness_new (&small, "%s", line);

  g_free (describe_scene (harness, &small, 1, 0));
  harness_set_info (harness, &large);

  g_autofree gchar *actual = describe_scene (harness, &large, 4, 0);
  g_autofree gchar *words = g_strdup_printf ("%s was set for frames of 48x68", cases[__i__][1]);

  fail_if (g_str_equal (expected, unscaled));
  assert_same_text (actual, expected, line);
  if (!g_str_equal (cases[__i__][1], "shift-x"))
    assert_refused (harness, &square, words);
}
GST_END_TEST

GST_START_TEST (a_map_is_refused_for_frames_of_a_second_size)
{
  const GstVideoInfo small = video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  const GstVideoInfo large = video_info (GST_VIDEO_FORMAT_I420, 2 * WIDTH, 2 * HEIGHT);
  const gchar *map = "{map: {rows: 2, cols: 2, dt: 2f, data: [9, 9, 40, 9, 9, 60, 40, 60]}}";
  g_autoptr (GstHarness) harness =
      harness_new (&small, "clremap map=%s", scratch_file ("map.yml", map, -1));

  gst_buffer_unref (harness_process (harness, frame_filled (&small, 0)));
  assert_refused (harness, &large, "frames of 48x68, but the frames are now 96x136");
}
GST_END_TEST

static Suite *
resolution_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("resolution", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_loop_test (
      tests, places_stay_on_the_scene_and_another_shape_is_refused, 0, G_N_ELEMENTS (cases));
  tcase_add_test (tests, a_map_is_refused_for_frames_of_a_second_size);
  return suite;
}

GST_CHECK_MAIN (resolution)
