/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clgmg makes of its mask: objects, messages, ignored regions and its two outputs. */
#include "support.h"

/* After one black frame, whatever is not black is foreground. */
#define FROZEN "clgmg init-frames=1 update-model=false smoothing=0 "

static void
push (GstHarness *harness, const GstVideoInfo *info, guint8 value, guint count)
{
  while (count-- > 0)
    gst_buffer_unref (harness_process (harness, frame_filled (info, value)));
}

/* The messages so far, each as its name and the number of its frame. */
static void
assert_messages (GstHarness *harness, const gchar *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);
  GstMessage *message;

  while ((message = harness_pop_message (harness, GST_MESSAGE_ELEMENT))) {
    const GstStructure *fields = gst_message_get_structure (message);
    GstClockTime timestamp, running_time;

    fail_unless (gst_structure_get_clock_time (fields, "timestamp", &timestamp));
    fail_unless (gst_structure_get_clock_time (fields, "running-time", &running_time));
    fail_unless_equals_uint64 (running_time, timestamp);
    g_string_append_printf (
        text, "%s %d;", gst_structure_get_name (fields), (gint) (timestamp / FRAME_DURATION));
    gst_message_unref (message);
  }
  fail_unless_equals_string (text->str, expected);
}

GST_START_TEST (motion_starts_at_once_and_stops_after_the_gap)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 32, 16);
  g_autoptr (GstHarness) harness =
      harness_new (&info, FROZEN "init-frames=3 gap=0.3 min-area=%d", __i__);

  push (harness, &info, 0, 5);
  push (harness, &info, 200, 2);
  push (harness, &info, 0, 2);
  push (harness, &info, 200, 1);
  push (harness, &info, 0, 6);
  push (harness, &info, 200, 1);
  gst_harness_push_event (harness, gst_event_new_eos ());
  assert_messages (harness,
      "cl-learned 2;cl-motion-start 5;cl-motion-stop 12;cl-motion-start 16;cl-motion-stop 16;");
  fail_unless_equals_uint64 (harness_stat (harness, "clgmg", "downloads"), 0);
}
GST_END_TEST

static void
assert_searched (GstBuffer *output, gboolean searched)
{
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (output);

  fail_unless_equals_int (searches->len, 1);
  fail_unless_equals_string (g_array_index (searches, GstClSearch, 0).label, "motion");
  fail_unless_equals_int (g_array_index (searches, GstClSearch, 0).searched, searched);
  gst_buffer_unref (output);
}

GST_START_TEST (reset_learns_the_background_again)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 32, 16);
  g_autoptr (GstHarness) harness = harness_new (&info, FROZEN "min-area=1");
  g_autoptr (GstElement) gmg = gst_harness_find_element (harness, "clgmg");

  push (harness, &info, 0, 2);
  push (harness, &info, 200, 2);
  g_signal_emit_by_name (gmg, "reset");
  assert_searched (harness_process (harness, frame_filled (&info, 200)), FALSE);
  assert_searched (harness_process (harness, frame_filled (&info, 200)), TRUE);
  push (harness, &info, 0, 1);
  assert_messages (
      harness, "cl-learned 0;cl-motion-start 2;cl-motion-stop 4;cl-learned 4;cl-motion-start 6;");
}
GST_END_TEST

GST_START_TEST (ignored_rectangles_are_blank_and_raise_no_alarm)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 44, 20);
  g_autoptr (GstHarness) harness = harness_new (&info, FROZEN "ignore=\"<-5,-5,1e9,1e9>\"");

  push (harness, &info, 0, 1);
  push (harness, &info, 200, 3);
  assert_messages (harness, "cl-learned 0;");
  harness_set (harness, "clgmg", "ignore", "<3.6,2.5,8.5,4.1,41,15,100,100>");

  g_autoptr (GstBuffer) output = harness_process (harness, frame_filled (&info, 200));
  guint8 expected[20][44];

  for (gint y = 0; y < 20; y++) {
    for (gint x = 0; x < 44; x++)
      expected[y][x] = (x >= 3 && x < 13 && y >= 2 && y < 7) || (x >= 41 && y >= 15) ? 0 : 255;
  }
  gst_check_buffer_data (gst_cl_buffer_get_mask (output, NULL), expected, sizeof expected);
}
GST_END_TEST

/* Erases the region that holds @start, and returns its area. */
static gint
flood (guint8 *pixels, const GstVideoInfo *info, gint start, GstClObject *box)
{
  const gint stride = info->stride[0];
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (gint));
  gint left = G_MAXINT, right = 0, bottom = 0;

  pixels[start] = 0;
  g_array_append_val (found, start);
  for (guint i = 0; i < found->len; i++) {
    const gint x = g_array_index (found, gint, i) % stride;
    const gint y = g_array_index (found, gint, i) / stride;

    left = MIN (left, x), right = MAX (right, x), bottom = MAX (bottom, y);
    for (gint v = MAX (y - 1, 0); v < MIN (y + 2, info->height); v++) {
      for (gint u = MAX (x - 1, 0); u < MIN (x + 2, info->width); u++) {
        const gint at = v * stride + u;

        if (pixels[at])
          g_array_append_val (found, at);
        pixels[at] = 0;
      }
    }
  }
  *box = (GstClObject){
    .x = left, .y = start / stride, .width = right + 1 - left, .height = bottom + 1 - start / stride
  };
  return (gint) found->len;
}

static void
assert_regions (GstBuffer *output, guint8 *pixels, const GstVideoInfo *info, gint min_area)
{
  g_autoptr (GArray) list = gst_cl_buffer_get_objects (output);
  const GstClObject *objects = (GstClObject *) list->data;
  guint regions = 0, matches = 0;

  for (gint at = 0; at < (gint) info->size; at++) {
    GstClObject box = { 0 };
    const gint area =
        pixels[at] && at % info->stride[0] < info->width ? flood (pixels, info, at, &box) : 0;

    regions += area >= min_area;
    for (guint i = 0; area >= min_area && i < list->len; i++)
      matches += objects[i].x == box.x && objects[i].y == box.y && objects[i].width == box.width &&
          objects[i].height == box.height && g_str_equal (objects[i].label, "motion") &&
          objects[i].confidence == (gfloat) area / (gfloat) (box.width * box.height);
  }
  fail_unless_equals_int (list->len, regions);
  fail_unless_equals_int (matches, regions);
  for (guint i = 1; i < list->len; i++) {
    if (objects[i - 1].y * info->width + objects[i - 1].x >
        objects[i].y * info->width + objects[i].x)
      fail ("object %u is out of order", i);
  }
}

GST_START_TEST (objects_are_the_connected_regions_in_reading_order)
{
  static const gint cases[][3] = { { 1, 1, 1 }, { 1, 8, 1 }, { 8, 1, 1 }, { 77, 101, 1 },
    { 320, 40, 4 }, { 193, 16, 30 } };
  static const gdouble densities[] = { 0, 0.02, 0.2, 0.41, 0.6, 1 };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, cases[__i__][0], cases[__i__][1]);
  g_autoptr (GstHarness) harness = harness_new (&info, FROZEN "min-area=%d", cases[__i__][2]);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autofree guint8 *pixels = g_malloc0 (info.size);

  push (harness, &info, 0, 1);
  for (guint i = 0; i <= G_N_ELEMENTS (densities); i++) {
    /* The last frame has as many regions as fit. */
    for (gsize at = 0; at < info.size; at++)
      pixels[at] = 200 *
          (i < G_N_ELEMENTS (densities) ? g_rand_double (random) < densities[i]
                                        : at % 2 == 0 && at / info.stride[0] % 2 == 0);

    g_autoptr (GstBuffer) output = harness_process (harness, frame_from (&info, pixels));

    assert_regions (output, pixels, &info, cases[__i__][2]);
  }
  fail_unless_equals_uint64 (harness_stat (harness, "clgmg", "downloads"), 0);
}
GST_END_TEST

static void
assert_output (GstHarness *harness, const GstVideoInfo *input, GstVideoFormat format, guint8 value)
{
  const GstVideoInfo info = video_info (format, input->width, input->height);
  g_autoptr (GstBuffer) output = harness_process (harness, frame_filled (input, 200));
  g_autoptr (GstBuffer) expected = frame_filled (&info, value);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

  fail_unless_equals_string (
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "format"), info.finfo->name);
  assert_same_picture (output, expected, &info);
  fail_unless (GST_BUFFER_PTS_IS_VALID (output));
  fail_unless_equals_int (objects->len, 1);
}

GST_START_TEST (the_output_can_change_while_playing_and_the_model_stays)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 33, 17);
  g_autoptr (GstHarness) harness = harness_new (&info, FROZEN "min-area=1");

  push (harness, &info, 0, 1);
  assert_output (harness, &info, GST_VIDEO_FORMAT_I420, 200);
  harness_set (harness, "clgmg", "output", "mask");
  assert_output (harness, &info, GST_VIDEO_FORMAT_GRAY8, 255);
  harness_set (harness, "clgmg", "output", "frame");
  assert_output (harness, &info, GST_VIDEO_FORMAT_I420, 200);
}
GST_END_TEST

GST_START_TEST (motion_is_told_after_many_leaps_in_time)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 32, 16);
  g_autoptr (GstHarness) harness = harness_new (&info, FROZEN);

  push (harness, &info, 0, 1);
  for (guint leap = 0; leap < 24; leap++) {
    GstBuffer *frame = frame_filled (&info, leap % 2 ? 0 : 200);

    GST_BUFFER_PTS (frame) = leap % 2 ? 1800000000 * GST_SECOND : 0;
    gst_buffer_unref (harness_process (harness, frame));
  }
  push (harness, &info, 0, 1);
  for (GstMessage *message; (message = harness_pop_message (harness, GST_MESSAGE_ELEMENT));)
    gst_message_unref (message);
  push (harness, &info, 200, 3);
  assert_messages (harness, "cl-motion-start 26;");
}
GST_END_TEST

static Suite *
motion_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("motion", &tests);

  tcase_add_loop_test (tests, motion_starts_at_once_and_stops_after_the_gap, 0, 2);
  tcase_add_test (tests, reset_learns_the_background_again);
  tcase_add_test (tests, ignored_rectangles_are_blank_and_raise_no_alarm);
  tcase_add_loop_test (tests, objects_are_the_connected_regions_in_reading_order, 0, 6);
  tcase_add_test (tests, the_output_can_change_while_playing_and_the_model_stays);
  tcase_add_test (tests, motion_is_told_after_many_leaps_in_time);
  return suite;
}

GST_CHECK_MAIN (motion)
