/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every element owes to frames of any size and layout, whatever came before them. */
#include "device.h"

#include <gst/app/app.h>

#define FRAMES 4

static GStrv elements;
static gchar *line;

static void
forget_line (void)
{
  g_clear_pointer (&line, g_free);
}

static GstVideoInfo
usual_info (void)
{
  return video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
}

/* Places are for one size, so they are set again, and the calibration is centred in the frame. */
static void
set_places_for (GstHarness *harness, const gchar *factory, const GstVideoInfo *info)
{
  g_autoptr (GstElement) element = gst_harness_find_element (harness, factory);
  g_autofree gchar *lens =
      g_strdup_printf ("{K: [120, 120, %d.4, %d.4], D: [-0.25, 0.0625, 0, 0, 0]}", info->width / 2,
          info->height / 2);
  const gchar *names[] = { "ignore", "shift-x", "shift-y", "calibration" };

  scratch_file ("calibration", lens, -1);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (!g_object_class_find_property (G_OBJECT_GET_CLASS (element), names[i]))
      continue;
    g_object_get_property (G_OBJECT (element), names[i], &value);
    g_object_set_property (G_OBJECT (element), names[i], &value);
  }
}

GST_START_TEST (each_size_in_a_stream_of_padded_frames_is_as_if_it_came_packed_and_alone)
{
  g_autofree gchar *usual = busy (elements[__i__]);

  line = g_strjoin (" ", usual, workload_of (elements[__i__])->in_pixels, NULL);

  const GstVideoInfo infos[] = {
    video_info (GST_VIDEO_FORMAT_I420, 77, 101),
    video_info (GST_VIDEO_FORMAT_I420, 1, 1),
    video_info (GST_VIDEO_FORMAT_NV12, 321, 241),
    video_info (GST_VIDEO_FORMAT_RGB, 1, 8),
    video_info (GST_VIDEO_FORMAT_NV12, 8, 1),
    video_info (GST_VIDEO_FORMAT_RGB, 193, 16),
    video_info (GST_VIDEO_FORMAT_I420, 63, 128),
    video_info (GST_VIDEO_FORMAT_I420, 64, 128),
    video_info (GST_VIDEO_FORMAT_RGB, 77, 101),
  };
  g_autoptr (GstHarness) harness = harness_new (&infos[0], "%s", line);

  for (gsize i = 0; i < G_N_ELEMENTS (infos); i++) {
    set_places_for (harness, elements[__i__], &infos[i]);

    g_autofree gchar *expected = describe_alone (line, &infos[i], FRAMES);

    harness_set_info (harness, &infos[i]);

    g_autofree gchar *actual = describe_scene (harness, &infos[i], FRAMES, 1 + (gint) i * 3);

    assert_same_text (actual, expected, line);
    fail_if (strstr (actual, "nan"), "%s: %s", line, actual);
  }
}
GST_END_TEST

GST_START_TEST (the_same_input_gives_the_same_results_50_times)
{
  const GstVideoInfo info = usual_info ();

  line = busy (elements[__i__]);

  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
  g_autofree gchar *expected = describe_alone (line, &info, FRAMES);
  g_autofree gchar *untouched = describe_alone ("identity", &info, FRAMES);

  fail_if (g_str_equal (expected, untouched), "%s has nothing to do on the scene", line);
  for (guint run = 0; run < 50; run++) {
    g_autofree gchar *actual = describe_scene (harness, &info, FRAMES, 0);

    assert_same_text (actual, expected, line);
    harness_restart (harness, &info);
  }
}
GST_END_TEST

static gchar *
describe_sink (GstElement *pipeline, const gchar *name, const GstVideoInfo *info)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), name);
  GString *text = g_string_new (NULL);
  GstSample *sample;

  while ((sample = gst_app_sink_pull_sample (GST_APP_SINK (sink)))) {
    describe_frame (text, gst_sample_get_buffer (sample), info);
    gst_sample_unref (sample);
  }
  return g_string_free (text, FALSE);
}

/* The third branch shows that neither has drawn into the frame that they share. */
GST_START_TEST (two_instances_behind_a_tee_are_each_as_if_alone)
{
  const GstVideoInfo info = usual_info ();
  const gchar *const *change = workload_of (elements[__i__])->change;

  line = busy (elements[__i__]);

  g_autofree gchar *other = g_strdup_printf ("%s %s=%s", line, change[0], change[1]);
  const gchar *branches[][2] = { { "a", line }, { "b", other }, { "c", "identity" } };
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  /* The tee shares system memory, then resident memory. */
  for (guint resident = 0; resident < 2; resident++) {
    const gchar *head = resident ? "clwarp shift-y=1" : "identity";
    g_autoptr (GString) text = g_string_new (NULL);

    for (gsize i = 0; i < G_N_ELEMENTS (branches); i++)
      g_string_append_printf (text, " t. ! queue ! %s ! appsink name=%s sync=0 wait-on-eos=0",
          branches[i][1], branches[i][0]);

    g_autoptr (GstElement) pipeline =
        pipeline_new ("appsrc name=source format=time ! %s ! tee name=t %s", head, text->str);
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "source");

    gst_app_src_set_caps (GST_APP_SRC (source), caps);
    gst_element_set_state (pipeline, GST_STATE_PAUSED);
    for (guint i = 0; i < 3 * FRAMES; i++)
      gst_app_src_push_buffer (GST_APP_SRC (source), scene (&info, i));
    gst_app_src_end_of_stream (GST_APP_SRC (source));
    assert_plays (pipeline);

    for (gsize i = 0; i < G_N_ELEMENTS (branches); i++) {
      g_autofree gchar *alone = g_strdup_printf ("%s ! %s", head, branches[i][1]);
      g_autofree gchar *expected = describe_alone (alone, &info, 3 * FRAMES);
      g_autofree gchar *actual = describe_sink (pipeline, branches[i][0], &info);

      assert_same_text (actual, expected, alone);
    }
    gst_element_set_state (pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST

/* A decoder keeps such a frame mapped while it pushes it, and reads it again later. */
static void
check_reference_frames (void)
{
  const GstVideoInfo info = usual_info ();
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
  g_autofree gchar *expected = describe_alone (line, &info, FRAMES);
  g_autoptr (GString) actual = g_string_new (NULL);

  for (guint i = 0; i < FRAMES; i++) {
    g_autoptr (GstBuffer) picture = scene (&info, i);
    g_autofree guint8 *bytes = bytes_of (picture);
    g_autoptr (GstMemory) memory = gst_cl_memory_new (context, info.size, NULL);
    GstBuffer *frame = gst_buffer_copy_region (picture, GST_BUFFER_COPY_METADATA, 0, -1);
    GstMapInfo map;

    gst_buffer_append_memory (frame, gst_memory_ref (memory));
    fail_unless (gst_memory_map (memory, &map, GST_MAP_READWRITE));
    memcpy (map.data, bytes, info.size);

    g_autoptr (GstBuffer) output = harness_process (harness, frame);

    describe_frame (actual, output, &info);
    fail_if (memcmp (map.data, bytes, info.size), "%s wrote to its input", line);
    gst_memory_unmap (memory, &map);
  }
  assert_same_text (actual->str, expected, line);
}

static void
check_short_buffer (void)
{
  const GstVideoInfo info = usual_info ();
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
  g_autofree gchar *expected = describe_alone (line, &info, FRAMES);

  for (gssize size = 0; size < (gssize) info.size; size += (gssize) info.size - 1) {
    GstBuffer *frame = scene (&info, 0);

    gst_buffer_set_size (frame, size);
    fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_ERROR);

    g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
    g_autofree gchar *text = error_text (message);

    fail_unless (strstr (text, "does not hold the 88x136 I420 frame"), "%s", text);
    harness_restart (harness, &info);
  }

  g_autofree gchar *actual = describe_scene (harness, &info, FRAMES, 0);

  assert_same_text (actual, expected, line);
}

static void
check_refused_caps (void)
{
  const gchar *sizes[] = { "width=33000,height=2", "width=2,height=16385",
    "width=64,height=64,interlace-mode=alternate" };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    const GstVideoInfo info = usual_info ();
    g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
    g_autofree gchar *text = g_strconcat ("video/x-raw,format=I420,framerate=1/1,", sizes[i], NULL);
    g_autoptr (GstCaps) caps = gst_caps_from_string (text);

    gst_harness_push_event (harness, gst_event_new_caps (caps));
    fail_unless (gst_harness_push (harness, frame_filled (&info, 0)) == GST_FLOW_NOT_NEGOTIATED,
        "%s took %s", line, text);
  }
}

GST_START_TEST (reference_frames_are_left_alone_and_short_or_oversized_ones_refused)
{
  line = busy (elements[__i__]);
  check_reference_frames ();
  check_short_buffer ();
  check_refused_caps ();
}
GST_END_TEST

/* Only clgmg takes pixels of eight bytes, of which the largest frame has just 2 GiB. */
GST_START_TEST (a_frame_of_two_gibibytes_is_refused)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_ARGB64, 16384, 16384 - __i__);
  g_autoptr (GstHarness) harness = harness_new (&info, "clgmg");
  GstBuffer *gap = gst_buffer_new ();

  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  fail_unless_equals_int (
      gst_harness_push (harness, gap), __i__ ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED);
}
GST_END_TEST

GST_START_TEST (a_chain_takes_a_large_odd_frame_in_any_layout)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_RGB, 1921, 1080);
  g_autofree gchar *chain = busy_chain (" ! ");
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", chain);
  gchar *results[2];

  /* The workloads would report most windows of such a frame. */
  harness_set (harness, "clhog", "min-height", "900");
  harness_set (harness, "clcascade", "min-height", "400");
  for (gint padded = 0; padded < 2; padded++) {
    results[padded] = describe_scene (harness, &info, 3, 7 * padded);
    harness_restart (harness, &info);
  }
  assert_same_text (results[1], results[0], chain);
  g_free (results[0]);
  g_free (results[1]);
}
GST_END_TEST

static void
interrupt (GstHarness *harness, const GstVideoInfo *info, gboolean flush)
{
  GstSegment segment;

  if (flush) {
    harness_flush (harness);
    return;
  }
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_stream_start ("another"));
  harness_set_info (harness, info);
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
}

/* But for clgmg and clmotion, which keep their background. */
GST_START_TEST (after_a_flush_or_a_new_stream_frames_are_as_if_they_came_first)
{
  const GstVideoInfo info = usual_info ();
  const gchar *element = elements[__i__ / 2];
  const gboolean detects = g_str_equal (element, "clhog") || g_str_equal (element, "clcascade");
  g_autofree gchar *usual = busy (element);

  line = g_strconcat (usual, detects ? " interval=3" : "", NULL);

  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
  g_autofree gchar *expected =
      describe_scene (harness, &info, g_str_equal (element, "clmotion") ? 20 : FRAMES, 0);

  interrupt (harness, &info, __i__ % 2);
  if (g_str_equal (element, "clgmg") || g_str_equal (element, "clmotion")) {
    g_autoptr (GstBuffer) output = harness_process (harness, scene (&info, 0));
    gboolean learning;

    fail_unless (gst_cl_buffer_get_mask (output, &learning) && !learning);
  } else {
    g_autofree gchar *actual = describe_scene (harness, &info, FRAMES, 0);

    assert_same_text (actual, expected, line);
  }
}
GST_END_TEST

GST_START_TEST (black_frames_have_no_results_and_the_video_between_them_has)
{
  const GstVideoInfo info = usual_info ();
  g_autofree gchar *cascade = busy ("clcascade");
  g_autoptr (GstHarness) harness = harness_new (&info, "%s ! clhog ! cllktrack follow=*", cascade);

  /* Tracks are over in three seconds. */
  for (guint number = 0; number < 90; number++) {
    const gboolean black = number / 5 % 9 != 1;
    GstBuffer *input = black ? frame_filled (&info, 0) : scene (&info, number % 5);

    GST_BUFFER_PTS (input) = number * FRAME_DURATION;

    g_autoptr (GstBuffer) output = harness_process (harness, input);
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
    g_autoptr (GArray) points = gst_cl_buffer_get_points (output);
    g_autoptr (GString) text = g_string_new (NULL);

    describe_frame (text, output, &info);
    fail_if (strstr (text->str, "nan"), "%s", text->str);
    if (number % 45 == 44 || number < 5)
      fail_unless (objects->len == 0 && points->len == 0, "%s", text->str);
    if (number % 45 == 9)
      fail_unless (strstr (text->str, "tracked") && objects->len > 1, "%s", text->str);
  }
}
GST_END_TEST

static Suite *
frames_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("frames", &tests);

  elements = computing_elements ();

  const gint count = (gint) g_strv_length (elements);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_checked_fixture (tests, NULL, forget_line);
  tcase_add_loop_test (
      tests, each_size_in_a_stream_of_padded_frames_is_as_if_it_came_packed_and_alone, 0, count);
  tcase_add_loop_test (tests, the_same_input_gives_the_same_results_50_times, 0, count);
  tcase_add_loop_test (tests, two_instances_behind_a_tee_are_each_as_if_alone, 0, count);
  tcase_add_loop_test (
      tests, reference_frames_are_left_alone_and_short_or_oversized_ones_refused, 0, count);
  tcase_add_loop_test (tests, a_frame_of_two_gibibytes_is_refused, 0, 2);
  tcase_add_test (tests, a_chain_takes_a_large_odd_frame_in_any_layout);
  tcase_add_loop_test (
      tests, after_a_flush_or_a_new_stream_frames_are_as_if_they_came_first, 0, 2 * count);
  tcase_add_test (tests, black_frames_have_no_results_and_the_video_between_them_has);
  return suite;
}

GST_CHECK_MAIN (frames)
