/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cllktrack's objects: textured boxes that move over a still background, ten frames a second. */
#include "texture.h"

#define WIDTH 40
#define HEIGHT 60
#define OBJECT(objects, i) (&g_array_index (objects, GstClObject, i))

typedef enum {
  DETECTED,
  MISSED,
  HIDDEN, /* neither drawn nor detected */
} Visibility;

typedef struct {
  gint x, y;
  Visibility visibility;
  const gchar *label; /* NULL for person */
  gint shade; /* added to its grey */
} Actor;

static GstVideoInfo info;
static GstHarness *harness;
static gint pan; /* how far the camera has moved the background */
static gdouble light; /* a factor for all pixels */

static void
start (void)
{
  info = video_info (GST_VIDEO_FORMAT_GRAY8, 320, 160);
  pan = 0;
  light = 1;
  harness = harness_new (&info, "cllktrack max-points=0 follow=person");
}

static void
stop (void)
{
  g_clear_pointer (&harness, gst_harness_teardown);
}

/* Detections are attached as another plugin would. Later actors are in front. */
static GstBuffer *
scene (const Actor *actors, guint count)
{
  g_autofree guint8 *bytes = texture_bytes (&info, pan, 0);

  for (guint i = 0; i < count; i++) {
    for (gint y = 0; y < HEIGHT && actors[i].visibility != HIDDEN; y++) {
      for (gint x = 0; x < MIN (WIDTH, info.width - actors[i].x); x++)
        bytes[(actors[i].y + y) * info.stride[0] + actors[i].x + x] =
            CLAMP (texture_at (x, y, i + 1) + actors[i].shade, 0, 255);
    }
  }
  for (gsize i = 0; light != 1 && i < info.size; i++)
    bytes[i] = (guint8) MIN (bytes[i] * light, 255);

  GstBuffer *frame = frame_from (&info, bytes);

  for (guint i = 0; i < count; i++) {
    if (actors[i].visibility == DETECTED)
      gst_buffer_add_video_region_of_interest_meta (frame,
          actors[i].label ? actors[i].label : "person", actors[i].x, actors[i].y, WIDTH, HEIGHT);
  }
  return frame;
}

static GArray *
objects_of (GstBuffer *frame)
{
  g_autoptr (GstBuffer) output = harness_process (harness, frame);

  return gst_cl_buffer_get_objects (output);
}

static GArray *
play (Actor actor)
{
  return objects_of (scene (&actor, 1));
}

static void
assert_alone_at (const GArray *objects, gint x, gint y, gint64 track, gboolean carried)
{
  fail_unless_equals_int (objects->len, 1);

  const GstClObject *object = OBJECT (objects, 0);

  fail_unless (ABS (object->x - x) <= 2 * carried && ABS (object->y - y) <= 2 * carried,
      "at %d,%d, not %d,%d", object->x, object->y, x, y);
  fail_unless_equals_int64 (object->track, track);
  fail_unless_equals_int (object->carried, carried);
  fail_unless_equals_int (object->tentative, track == GST_CL_NO_ID);
}

/* Takes five frames, and ends at x = 40. */
static void
walk_in (void)
{
  for (gint frame = 0; frame < 5; frame++) {
    g_autoptr (GArray) objects = play ((Actor){ 20 + 5 * frame, 50 });

    assert_alone_at (objects, 20 + 5 * frame, 50, frame == 0 ? GST_CL_NO_ID : 1, FALSE);
  }
}

GST_START_TEST (a_box_is_carried_round_a_bend_until_its_track_is_stale)
{
  walk_in ();
  for (gint frame = 1; frame < 29; frame++) {
    const gint x = 40 + 5 * frame, y = 50 + (gint) lrint (15 * (1 - cos (frame / 4.0)));
    g_autoptr (GArray) objects = play ((Actor){ x, y, MISSED });

    assert_alone_at (objects, x, y, 1, TRUE);
  }
  for (gint frame = 29; frame < 33; frame++) {
    g_autoptr (GArray) objects = play ((Actor){ 40 + 5 * frame, 55, MISSED });

    fail_unless (frame < 32 || objects->len == 0);
  }
}
GST_END_TEST

GST_START_TEST (skipped_frames_are_not_misses)
{
  for (gint frame = 0; frame <= 80; frame++) {
    const gboolean searched = frame % 40 == 0;
    GstBuffer *buffer = scene (&(Actor){ 20 + 3 * frame, 50, searched ? DETECTED : MISSED }, 1);

    gst_cl_buffer_mark_search (buffer, "person", searched, 0);

    g_autoptr (GArray) objects = objects_of (buffer);

    assert_alone_at (objects, 20 + 3 * frame, 50, frame < 40 ? GST_CL_NO_ID : 1, !searched);
  }
}
GST_END_TEST

GST_START_TEST (a_single_detection_is_carried_briefly_and_gets_no_track)
{
  for (gint frame = 0; frame < 14; frame++) {
    g_autoptr (GArray) objects = play ((Actor){ 100, 50, frame ? MISSED : DETECTED });

    if (frame < 10)
      assert_alone_at (objects, 100, 50, GST_CL_NO_ID, frame > 0);
    fail_unless (frame < 11 || objects->len == 0);
  }
}
GST_END_TEST

/* If it stands, it may be a false alarm on the background. */
GST_START_TEST (two_detections_far_apart_confirm_only_what_was_seen_to_move_on)
{
  const gint step = 8 * __i__;

  for (gint frame = 0; frame <= 6; frame++) {
    const Visibility visibility = frame % 6 ? MISSED : DETECTED;
    GstBuffer *buffer = scene (&(Actor){ 20 + step * frame, 50, visibility }, 1);

    gst_cl_buffer_mark_search (buffer, "person", TRUE, 0);

    g_autoptr (GArray) objects = objects_of (buffer);

    fail_unless_equals_int (objects->len, visibility == DETECTED);
    if (frame == 6)
      assert_alone_at (objects, 20 + step * frame, 50, step ? 1 : GST_CL_NO_ID, FALSE);
  }
}
GST_END_TEST

GST_START_TEST (a_track_survives_a_short_occlusion_but_not_a_long_one)
{
  const gint frames = __i__ ? 35 : 8;

  walk_in ();
  for (gint frame = 1; frame < frames; frame++) {
    g_autoptr (GArray) objects = play ((Actor){ .visibility = HIDDEN });

    fail_unless (frame < 4 || objects->len == 0);
  }
  g_array_unref (play ((Actor){ 40 + 5 * frames, 50 }));

  g_autoptr (GArray) objects = play ((Actor){ 45 + 5 * frames, 50 });

  assert_alone_at (objects, 45 + 5 * frames, 50, __i__ ? 2 : 1, FALSE);
}
GST_END_TEST

GST_START_TEST (objects_that_cross_keep_their_tracks)
{
  gint64 back = GST_CL_NO_ID, front = GST_CL_NO_ID;

  for (gint frame = 0; frame < 36; frame++) {
    Actor actors[] = { { 30 + 6 * frame, 50 }, { 250 - 6 * frame, 54 } };
    const gboolean behind = ABS (actors[0].x - actors[1].x) < WIDTH;

    actors[0].visibility = behind ? MISSED : DETECTED;

    g_autoptr (GArray) objects = objects_of (scene (actors, 2));

    if (frame == 1) {
      back = OBJECT (objects, 0)->track;
      front = OBJECT (objects, 1)->track;
    }
    fail_unless_equals_int64 (OBJECT (objects, !behind)->track, front);
    fail_unless (behind || (objects->len == 2 && OBJECT (objects, 0)->track == back));
  }
  fail_unless (back > 0 && front > 0 && back != front);
}
GST_END_TEST

GST_START_TEST (a_carried_box_stays_inside_the_frame_and_ends_at_its_edge)
{
  for (gint x = 240; x < 320; x += 4) {
    g_autoptr (GArray) objects = play ((Actor){ x, 50, x < 260 ? DETECTED : MISSED });

    if (x <= 280)
      fail_unless (objects->len == 1 && OBJECT (objects, 0)->x + OBJECT (objects, 0)->width <= 320);
    fail_unless (x < 288 || objects->len == 0);
  }
}
GST_END_TEST

GST_START_TEST (carry_bounds_the_time_for_which_a_missed_box_is_given)
{
  harness_set (harness, "cllktrack", "carry", __i__ ? "0.5" : "0");
  walk_in ();
  for (gint frame = 1; frame < 9; frame++) {
    g_autoptr (GArray) objects = play ((Actor){ 40 + 5 * frame, 50, MISSED });

    fail_unless_equals_int (objects->len, frame <= 5 * __i__);
  }
}
GST_END_TEST

/* By their motion alone, each would be taken for the other. */
GST_START_TEST (objects_that_turn_back_while_hidden_are_known_by_their_appearance)
{
  for (gint frame = 0; frame < 30; frame++) {
    const gint apart = 20 + 4 * ABS (frame - 15);
    const Visibility visibility = ABS (frame - 15) < 4 ? HIDDEN : DETECTED;
    const Actor actors[] = { { 140 - apart, 50, visibility, .shade = -90 },
      { 140 + apart, 50, visibility, .shade = 90 } };
    g_autoptr (GArray) objects = objects_of (scene (actors, 2));

    if (frame > 0 && visibility == DETECTED)
      fail_unless (OBJECT (objects, 0)->track == 1 && OBJECT (objects, 1)->track == 2, "%d", frame);
  }
}
GST_END_TEST

GST_START_TEST (a_hidden_object_moves_with_the_scene_when_the_camera_pans)
{
  for (gint frame = 0; frame < 20; frame++) {
    const gboolean hidden = frame >= 5 && frame < 18;

    pan += hidden ? 15 : 0;

    g_autoptr (GArray) objects = play ((Actor){ 30 + pan, 50, hidden ? HIDDEN : DETECTED });

    if (frame > 0 && !hidden)
      assert_alone_at (objects, 30 + pan, 50, 1, FALSE);
  }
}
GST_END_TEST

GST_START_TEST (dropped_frames_change_no_id)
{
  for (gint frame = 0; frame < 66; frame += frame % 25 == 14 ? 11 : 1) {
    const Actor actors[] = { { 5 + 4 * frame, 10 }, { 5 + 4 * frame, 90 } };
    GstBuffer *buffer = scene (actors, 2);

    GST_BUFFER_PTS (buffer) = frame * GST_SECOND / 30;

    g_autoptr (GArray) objects = objects_of (buffer);

    fail_unless (
        frame == 0 || (OBJECT (objects, 0)->track == 1 && OBJECT (objects, 1)->track == 2));
  }
}
GST_END_TEST

GST_START_TEST (only_the_given_labels_are_followed_and_vote)
{
  for (gint frame = 0; frame < 3; frame++) {
    g_autoptr (GArray) cars = play ((Actor){ 40, 50, .label = "car" });

    fail_unless (cars->len == 1 && OBJECT (cars, 0)->track == GST_CL_NO_ID);
    fail_if (OBJECT (cars, 0)->tentative);
  }
  harness_set (harness, "cllktrack", "follow", "*");
  for (gint frame = 0; frame < 5; frame++)
    g_array_unref (play ((Actor){ 40, 50, .label = "car" }));

  g_autoptr (GArray) outvoted = play ((Actor){ 40, 50 });

  assert_alone_at (outvoted, 40, 50, 1, FALSE);
  fail_unless_equals_string (OBJECT (outvoted, 0)->label, "car");
  fail_unless_equals_string (OBJECT (outvoted, 0)->detected_label, "person");
  harness_set (harness, "cllktrack", "follow", "person");
  g_array_unref (play ((Actor){ 40, 50 }));

  g_autoptr (GArray) people = play ((Actor){ 40, 50 });

  assert_alone_at (people, 40, 50, 2, FALSE);
}
GST_END_TEST

GST_START_TEST (a_vote_uncovers_nothing)
{
  stop ();
  harness = harness_new (&info,
      "cllktrack max-points=0 follow=* ! clredact labels=person mode=fill require-detector=false");
  for (gint frame = 0; frame < 10; frame++) {
    g_autoptr (GstBuffer) output = harness_process (harness,
        scene (&(Actor){ 40, 50, .label = frame < 9 ? "statue" : "person", .shade = 100 }, 1));
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
    g_autofree guint8 *bytes = bytes_of (output);

    fail_unless_equals_string (OBJECT (objects, 0)->label, "statue");
    fail_unless_equals_int (bytes[80 * info.stride[0] + 60] < 20, frame == 9);
  }
}
GST_END_TEST

/* It stands for 3 s. Then the light changes, and the detector misses it for 8 s, in which it stays
 * or is taken away. */
GST_START_TEST (what_stands_still_keeps_its_track_through_a_change_of_light)
{
  const gboolean stays = __i__ < 2;

  for (gint frame = 0; frame < 115; frame++) {
    const Visibility missed = stays ? MISSED : HIDDEN;

    light = frame < 30 ? 1 : __i__ % 2 ? 0.3 : 1.6;

    g_autoptr (GArray) objects =
        play ((Actor){ 100, 50, frame < 30 || frame >= 110 ? DETECTED : missed });

    if (frame > 110)
      assert_alone_at (objects, 100, 50, stays ? 1 : 2, FALSE);
  }
}
GST_END_TEST

GST_START_TEST (timestamps_in_bursts_change_no_id)
{
  for (gint frame = 0; frame < 40; frame++) {
    const Actor actors[] = { { 5 + 6 * frame, 10 }, { 270 - 6 * frame, 90 } };
    GstBuffer *buffer = scene (actors, 2);

    GST_BUFFER_PTS (buffer) = frame / 5 * GST_SECOND / 2 + frame % 5 * GST_MSECOND;

    g_autoptr (GArray) objects = objects_of (buffer);

    fail_unless (objects->len == 2 && (frame == 0 || OBJECT (objects, 1)->track == 2));
  }
}
GST_END_TEST

GST_START_TEST (a_new_size_ends_the_tracks_and_their_ids)
{
  walk_in ();
  info = video_info (GST_VIDEO_FORMAT_GRAY8, 200, 120);
  harness_set_info (harness, &info);
  for (gint frame = 0; frame < 2; frame++) {
    g_autoptr (GArray) objects = play ((Actor){ 45, 50 });

    assert_alone_at (objects, 45, 50, frame ? 2 : GST_CL_NO_ID, FALSE);
  }
}
GST_END_TEST

GST_START_TEST (empty_and_oversized_boxes_on_a_tiny_frame_do_no_harm)
{
  info = video_info (GST_VIDEO_FORMAT_GRAY8, 1, 1);
  harness_set_info (harness, &info);
  for (gint frame = 0; frame < 6; frame++) {
    GstBuffer *buffer = frame_filled (&info, 0);

    for (guint side = 0; side <= 2000000000 && frame < 2; side += 1000000000)
      gst_buffer_add_video_region_of_interest_meta (buffer, "person", side, side, side, side);

    g_autoptr (GArray) objects = objects_of (buffer);

    fail_unless (frame < 2 ? objects->len == 3 : objects->len <= 1);
  }
}
GST_END_TEST

GST_START_TEST (tracks_end_even_if_the_timestamps_are_frame_numbers)
{
  for (gint frame = 0; frame < 45; frame++) {
    GstBuffer *buffer = scene (&(Actor){ 40, 50, frame < 5 ? DETECTED : MISSED }, 1);

    GST_BUFFER_PTS (buffer) = frame;

    g_autoptr (GArray) objects = objects_of (buffer);

    fail_unless (frame > 30 || objects->len == 1);
    fail_unless (frame < 40 || objects->len == 0);
  }
}
GST_END_TEST

static Suite *
follow_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("follow", &tests);

  tcase_add_checked_fixture (tests, start, stop);
  tcase_add_test (tests, a_box_is_carried_round_a_bend_until_its_track_is_stale);
  tcase_add_test (tests, skipped_frames_are_not_misses);
  tcase_add_test (tests, a_single_detection_is_carried_briefly_and_gets_no_track);
  tcase_add_loop_test (tests, two_detections_far_apart_confirm_only_what_was_seen_to_move_on, 0, 2);
  tcase_add_loop_test (tests, a_track_survives_a_short_occlusion_but_not_a_long_one, 0, 2);
  tcase_add_test (tests, objects_that_cross_keep_their_tracks);
  tcase_add_test (tests, a_carried_box_stays_inside_the_frame_and_ends_at_its_edge);
  tcase_add_loop_test (tests, carry_bounds_the_time_for_which_a_missed_box_is_given, 0, 2);
  tcase_add_test (tests, objects_that_turn_back_while_hidden_are_known_by_their_appearance);
  tcase_add_test (tests, a_hidden_object_moves_with_the_scene_when_the_camera_pans);
  tcase_add_test (tests, dropped_frames_change_no_id);
  tcase_add_test (tests, a_new_size_ends_the_tracks_and_their_ids);
  tcase_add_test (tests, empty_and_oversized_boxes_on_a_tiny_frame_do_no_harm);
  tcase_add_test (tests, tracks_end_even_if_the_timestamps_are_frame_numbers);
  tcase_add_test (tests, only_the_given_labels_are_followed_and_vote);
  tcase_add_test (tests, a_vote_uncovers_nothing);
  tcase_add_loop_test (tests, what_stands_still_keeps_its_track_through_a_change_of_light, 0, 4);
  tcase_add_test (tests, timestamps_in_bursts_change_no_id);
  return suite;
}

GST_CHECK_MAIN (follow)
