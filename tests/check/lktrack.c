/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cllktrack's points, on pictures whose motion is known. */
#include "texture.h"

#define POINT(points, i) (&g_array_index (points, GstClPoint, i))
#define THREE_POINTS "points=<100,80,150.5,120.25,200,160>"

static GstVideoInfo info;

static void
use_small_frames (void)
{
  info = video_info (GST_VIDEO_FORMAT_GRAY8, 320, 240);
}

static GArray *
points_of (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) output = harness_process (harness, frame);

  return gst_cl_buffer_get_points (output);
}

static GArray *
points_at (GstHarness *harness, gdouble dx, gdouble dy)
{
  return points_of (harness, frame_of_texture (&info, dx, dy));
}

static void
show (GstHarness *harness, gdouble dx, gdouble dy)
{
  g_array_unref (points_at (harness, dx, dy));
}

/* Shows a frame, and counts the points that made this step into it. */
static guint
count_steps (GstHarness *harness, gdouble x, gdouble y, gdouble dx, gdouble dy)
{
  g_autoptr (GArray) points = points_at (harness, x, y);
  guint count = 0;

  for (guint i = 0; i < points->len; i++) {
    const GstClPoint *point = POINT (points, i);

    count += !point->lost && point->age > 0 && hypot (point->dx - dx, point->dy - dy) < 0.1;
  }
  return count;
}

static void
assert_same_points (const GArray *actual, const GArray *expected)
{
  fail_unless_equals_int (actual->len, expected->len);
  for (guint i = 0; i < actual->len; i++) {
    const GstClPoint *a = POINT (actual, i), *b = POINT (expected, i);

    fail_unless (a->x == b->x && a->y == b->y && a->age == b->age && a->lost == b->lost &&
        a->strength == b->strength && a->error == b->error);
  }
}

GST_START_TEST (motion_of_up_to_40_pixels_is_recovered_with_either_pyramid)
{
  static const gdouble steps[][2] = { { 0.25, -0.5 }, { -7.5, 3.25 }, { 40, 0 }, { -24, 32 } };

  info = video_info (GST_VIDEO_FORMAT_GRAY8, 640, 480);
  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    g_autoptr (GstHarness) harness = harness_new (&info,
        "cllktrack max-points=100 %s ignore=<0,0,640,90,0,390,640,90,0,0,90,480,550,0,90,480>",
        __i__ ? "pyramid-scale=orb levels=13" : "");

    show (harness, 0, 0);
    harness_set (harness, "cllktrack", "ignore", "<>");
    fail_unless_equals_int (
        count_steps (harness, steps[i][0], steps[i][1], steps[i][0], steps[i][1]), 100);
  }
}
GST_END_TEST

/* The bottom field is half a step later. An odd step down moves each field onto the other's rows.
 */
GST_START_TEST (interlaced_motion_is_that_of_one_field)
{
  const gdouble dx = 8, dy = 5;
  guint right = 0;

  use_small_frames ();
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;

  g_autoptr (GstHarness) harness = harness_new (&info, "cllktrack max-points=100");

  for (gint n = 0; n < 2; n++) {
    g_autofree guint8 *bytes = texture_bytes (&info, n * dx, n * dy);
    g_autofree guint8 *later = texture_bytes (&info, (n + 0.5) * dx, (n + 0.5) * dy);

    for (gint y = 1; y < info.height; y += 2)
      memcpy (bytes + y * info.width, later + y * info.width, info.width);

    g_autoptr (GArray) points = points_of (harness, frame_from (&info, bytes));

    for (guint i = 0; i < points->len; i++)
      right += hypot (POINT (points, i)->dx - dx, POINT (points, i)->dy - dy) < 0.25;
  }
  fail_unless (right > 75, "%u points are right", right);
}
GST_END_TEST

GST_START_TEST (points_keep_their_ids_and_lost_ones_are_replaced_but_never_return)
{
  g_autoptr (GstHarness) harness = harness_new (&info, "cllktrack max-points=100");
  g_autoptr (GArray) last = points_at (harness, 0, 0);
  gint64 next_id = 100;

  for (gint frame = 1; frame < 25; frame++) {
    g_autoptr (GArray) before = g_steal_pointer (&last);
    guint index = 0, living = 0;

    last = points_at (harness, 6 * frame, 0);
    for (guint i = 0; i < before->len; i++) {
      if (POINT (before, i)->lost)
        continue;
      fail_unless_equals_int64 (POINT (last, index)->id, POINT (before, i)->id);
      fail_unless_equals_int (POINT (last, index)->age, POINT (before, i)->age + 1);
      fail_unless (POINT (last, index)->x >= 0 && POINT (last, index)->x <= 319);
      living += !POINT (last, index++)->lost;
    }
    for (; index < last->len; index++, living++) {
      const GstClPoint *fresh = POINT (last, index);

      fail_unless (fresh->id == next_id++ && fresh->age == 0 && fresh->strength > 0);
      for (guint i = 0; i < index; i++)
        fail_unless (POINT (last, i)->lost ||
            hypotf (POINT (last, i)->x - fresh->x, POINT (last, i)->y - fresh->y) >= 8);
    }
    fail_unless (living >= 90 && living <= 100);
  }
  fail_unless (next_id > 120);
}
GST_END_TEST

GST_START_TEST (given_points_are_followed_alone_and_each_setting_seeds_again)
{
  g_autoptr (GstHarness) harness = harness_new (&info, "cllktrack points=<100,80,-5,9,150.5,120>");
  g_autoptr (GArray) seeded = points_at (harness, 0, 0);
  g_autoptr (GArray) second = points_at (harness, 2, 1);

  fail_unless (seeded->len == 3 && POINT (seeded, 1)->lost && POINT (seeded, 2)->x == 150.5f);
  fail_unless (second->len == 2 && POINT (second, 1)->id == 2);
  fail_unless (hypotf (POINT (second, 1)->x - 152.5f, POINT (second, 1)->y - 121) < 0.05f);

  harness_set (harness, "cllktrack", "points", "<40,50>");

  g_autoptr (GArray) third = points_at (harness, 4, 2);

  fail_unless (third->len == 1 && POINT (third, 0)->id == 0 && POINT (third, 0)->x == 40);
  harness_set (harness, "cllktrack", "points", "<>");

  g_autoptr (GArray) corners = points_at (harness, 4, 2);

  fail_unless (corners->len > 100 && POINT (corners, 0)->id == 3);
}
GST_END_TEST

GST_START_TEST (estimates_apply_once_and_nan_ends_a_point)
{
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cllktrack levels=1 " THREE_POINTS " estimates=<161,80,nan,nan,259,161>");

  show (harness, 0, 0);
  fail_unless_equals_int (count_steps (harness, 60, 0, 60, 0), 2);
  fail_unless_equals_int (count_steps (harness, 60, 1, 0, 1), 2);
  harness_set (harness, "cllktrack", "estimates", "<1e300,0,150,120,200,160>");
  fail_unless_equals_int (count_steps (harness, 0, 0, -60, -1), 1);
}
GST_END_TEST

GST_START_TEST (prediction_keeps_up_with_an_acceleration)
{
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cllktrack levels=1 iterations=4 " THREE_POINTS " predict=%d", __i__);
  guint followed = 0;

  for (gint frame = 0; frame <= 9; frame++)
    followed = count_steps (harness, frame * (frame + 1), 0, 2 * frame, 0);
  fail_unless (__i__ ? followed == 3 : followed < 3);
}
GST_END_TEST

GST_START_TEST (the_round_trip_ends_points_at_a_cut_and_no_others)
{
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cllktrack max-round-trip=0.1 " THREE_POINTS);

  show (harness, 0, 0);
  fail_unless_equals_int (count_steps (harness, 3, 3, 3, 3), 3);

  g_autoptr (GArray) points = points_at (harness, 5000, 0);

  fail_unless (POINT (points, 0)->lost && POINT (points, 1)->lost && POINT (points, 2)->lost);
}
GST_END_TEST

GST_START_TEST (ignored_areas_hold_no_points_at_any_size)
{
  g_autoptr (GstHarness) harness = harness_new (&info, "cllktrack ignore=<100,-9,1e9,1e9>");

  for (gint frame = 0; frame < 6; frame++) {
    info = video_info (GST_VIDEO_FORMAT_GRAY8, frame < 3 ? 320 : 240, frame < 3 ? 240 : 180);
    harness_set_info (harness, &info);

    g_autoptr (GArray) points = points_at (harness, 5 * frame, 0);

    fail_unless (points->len > 50);
    for (guint i = 0; i < points->len; i++)
      fail_unless (POINT (points, i)->x < (frame < 3 ? 99.5f : 74.5f));
  }
}
GST_END_TEST

GST_START_TEST (tracking_resumes_after_black_frames)
{
  g_autoptr (GstHarness) harness = harness_new (&info, "cllktrack max-points=50");

  for (gint round = 0; round < 2; round++) {
    for (gint i = 0; i < 3; i++)
      g_array_unref (points_of (harness, frame_filled (&info, 0)));

    g_autoptr (GArray) none = points_of (harness, frame_filled (&info, 0));

    fail_unless_equals_int (none->len, 0);
    show (harness, 0, 0);
    fail_unless (count_steps (harness, 1, 0, 1, 0) > 40);
  }
}
GST_END_TEST

GST_START_TEST (after_a_flush_or_a_new_size_a_picture_is_as_if_it_came_alone)
{
  static const gint sizes[][2] = { { 1, 1 }, { 77, 101 }, { 1, 8 }, { 193, 16 }, { 8, 1 },
    { 63, 128 }, { 64, 128 }, { 64, 128 } };
  const gchar *settings = __i__ ? "points=<0,0,5,5,30,40>" : "";
  g_autoptr (GstHarness) harness = harness_new (&info, "cllktrack %s", settings);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    info = video_info (GST_VIDEO_FORMAT_GRAY8, sizes[i][0], sizes[i][1]);
    harness_set_info (harness, &info);
    if (__i__)
      harness_set (harness, "cllktrack", "points", strchr (settings, '<'));
    if (i == G_N_ELEMENTS (sizes) - 1)
      harness_flush (harness);

    g_autoptr (GstHarness) alone = harness_new (&info, "cllktrack %s", settings);

    for (gint frame = 0; frame < 2; frame++) {
      g_autoptr (GArray) actual = points_at (harness, frame, 0);
      g_autoptr (GArray) expected = points_at (alone, frame, 0);

      assert_same_points (actual, expected);
    }
  }
}
GST_END_TEST

GST_START_TEST (the_same_input_gives_the_same_points)
{
  static const guint counts[] = { 1, 63, 65, 500 };
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cllktrack min-distance=3 max-points=%u", counts[__i__]);
  g_autoptr (GstBuffer) start = frame_of_texture (&info, 0, 0);
  g_autoptr (GstBuffer) next = frame_of_texture (&info, 2.5, 1);
  g_autoptr (GArray) expected = NULL;

  for (gint run = 0; run < 50; run++) {
    harness_set (harness, "cllktrack", "points", "<>");

    g_autoptr (GArray) corners = points_of (harness, gst_buffer_copy (start));
    g_autoptr (GArray) moved = points_of (harness, frame_padded (next, &info, run % 7));

    fail_unless_equals_int (corners->len, counts[__i__]);
    if (!expected)
      expected = g_array_ref (moved);
    assert_same_points (moved, expected);
  }
}
GST_END_TEST

GST_START_TEST (settings_change_without_losing_the_points)
{
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cllktrack max-points=20 ignore=<0,0,320,20,0,0,20,240,300,0,20,240>");

  show (harness, 0, 0);
  harness_set (harness, "cllktrack", "pyramid-scale", "orb");
  fail_unless_equals_int (count_steps (harness, 0, -1, 0, -1), 20);
  harness_set (harness, "cllktrack", "max-points", "5");
  fail_unless_equals_int (count_steps (harness, 0, -2, 0, -1), 5);
  harness_set (harness, "cllktrack", "max-points", "0");
  show (harness, 0, -2);

  g_autoptr (GArray) none = points_at (harness, 0, -2);

  fail_unless_equals_int (none->len, 0);
}
GST_END_TEST

GST_START_TEST (bad_lists_are_refused_by_name)
{
  static const gchar *const cases[][2] = { { "points=<1,2,3>", "points has 3 numbers" },
    { "points=<1,nan>", "Member 2 of points" }, { "ignore=<1,2,-3,4>", "negative size" },
    { "points=<1,2,3,4> estimates=<1,2>", "there are 2 points" } };

  assert_pipeline_fails (
      cases[__i__][1], "videotestsrc num-buffers=3 ! cllktrack %s ! fakesink", cases[__i__][0]);
}
GST_END_TEST

static Suite *
lktrack_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("lktrack", &tests);

  tcase_add_checked_fixture (tests, use_small_frames, NULL);
  tcase_add_loop_test (tests, motion_of_up_to_40_pixels_is_recovered_with_either_pyramid, 0, 2);
  tcase_add_test (tests, interlaced_motion_is_that_of_one_field);
  tcase_add_test (tests, points_keep_their_ids_and_lost_ones_are_replaced_but_never_return);
  tcase_add_test (tests, given_points_are_followed_alone_and_each_setting_seeds_again);
  tcase_add_test (tests, estimates_apply_once_and_nan_ends_a_point);
  tcase_add_loop_test (tests, prediction_keeps_up_with_an_acceleration, 0, 2);
  tcase_add_test (tests, the_round_trip_ends_points_at_a_cut_and_no_others);
  tcase_add_test (tests, ignored_areas_hold_no_points_at_any_size);
  tcase_add_test (tests, tracking_resumes_after_black_frames);
  tcase_add_loop_test (tests, after_a_flush_or_a_new_size_a_picture_is_as_if_it_came_alone, 0, 2);
  tcase_add_loop_test (tests, the_same_input_gives_the_same_points, 0, 4);
  tcase_add_test (tests, settings_change_without_losing_the_points);
  tcase_add_loop_test (tests, bad_lists_are_refused_by_name, 0, 4);
  return suite;
}

GST_CHECK_MAIN (lktrack)
