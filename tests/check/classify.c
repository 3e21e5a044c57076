/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clclassify on flat colours, and the votes of tracks. tests/parity compares its answers. */
#include "gstcltrackvotes.h"
#include "onnx.h"

#include <math.h>

#define SIDE 64

static GstHarness *
start (const gchar *rest)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_RGBx, SIDE, SIDE);

  return harness_new (&info, "clclassify model=%s %s", write_color_classifier (), rest);
}

/* @colour is r, g or b. */
static GstBuffer *
frame_of (gchar colour, const GstClObject *object)
{
  guint8 *pixels = g_malloc0 ((gsize) 4 * SIDE * SIDE);
  GstBuffer *frame = gst_buffer_new_wrapped (pixels, (gsize) 4 * SIDE * SIDE);

  for (gint i = 0; i < SIDE * SIDE; i++)
    pixels[4 * i + (colour == 'g') + 2 * (colour == 'b')] = 255;
  if (object)
    gst_cl_buffer_set_objects (frame, object, 1);
  return frame;
}

static GstClObject
car (gint64 track, gint side)
{
  return (GstClObject){ 0, GST_CL_NO_ID, g_intern_static_string ("car"), 8, 8, side, side, 1,
    .track = track };
}

/* Takes @frame, and returns the first letter of its first object's class, or a dash. */
static guchar
classify (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) result = harness_process (harness, frame);
  g_autoptr (GstClAttribute) class = gst_cl_buffer_get_attribute (result, 0, "class");

  return (guchar) * (class ? class->value : "-");
}

/* A frame for each of @colours. */
static void
assert_answers (
    GstHarness *harness, GstClObject object, const gchar *colours, const gchar *expected)
{
  g_autoptr (GString) answers = g_string_new (NULL);

  for (; *colours; colours++)
    g_string_append_c (answers, (gchar) classify (harness, frame_of (*colours, &object)));
  assert_equals_string (answers->str, expected);
}

GST_START_TEST (a_track_keeps_its_answer_until_a_closer_view_outvotes_it)
{
  g_autoptr (GstHarness) harness = start ("");

  assert_answers (harness, car (GST_CL_NO_ID, 10), "rgb", "rgb");
  assert_answers (harness, car (1, 10), "rrrrgggggggggggg", "rrrrrrrrrrrrrrrr");
  assert_answers (harness, car (1, 40), "g", "g");
  assert_answers (harness, car (2, 10), "bggg", "bbbg");
  harness_flush (harness);
  assert_answers (harness, car (2, 10), "r", "r");
  harness_set (harness, "clclassify", "threshold", "0.999");
  assert_answers (harness, car (2, 10), "r", "-");
}
GST_END_TEST

GST_START_TEST (the_whole_frame_is_an_object_only_without_a_detector)
{
  g_autoptr (GstHarness) harness = start ("");
  g_autoptr (GstBuffer) frame = harness_process (harness, frame_of ('b', NULL));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);
  GstBuffer *searched = frame_of ('b', NULL);

  assert_equals_string (g_array_index (objects, GstClObject, 0).label, "frame");
  assert_equals_int (g_array_index (objects, GstClObject, 0).width, SIDE);
  assert_equals_int (searches->len, 0);
  assert_equals_int (classify (harness, frame_of ('g', NULL)), 'g');
  gst_cl_buffer_mark_search (searched, "car", TRUE, 0);
  assert_equals_int (classify (harness, searched), '-');
}
GST_END_TEST

GST_START_TEST (labels_choose_among_the_objects_of_any_plugin)
{
  g_autoptr (GstHarness) harness = start ("labels=BUS");
  GstBuffer *frame = frame_of ('r', NULL);

  assert_equals_int (classify (harness, frame_of ('r', NULL)), '-');
  assert_answers (harness, car (GST_CL_NO_ID, 10), "r", "-");
  gst_buffer_add_video_region_of_interest_meta (frame, "bus", SIDE - 1, 2, 30, 4);
  assert_equals_int (classify (harness, frame), 'r');
}
GST_END_TEST

GST_START_TEST (answers_pass_scaling_warps_and_a_tracker)
{
  g_autoptr (GstHarness) harness = start ("! videoscale ! video/x-raw,width=32,height=32 ! clwarp "
                                          "angle=9 ! cllktrack follow=car max-points=0");

  assert_answers (harness, car (GST_CL_NO_ID, 40), "b", "b");
}
GST_END_TEST

GST_START_TEST (the_overlay_writes_the_answer_after_the_label)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_RGBx, SIDE, SIDE);
  g_autoptr (GstHarness) harness = start ("! cloverlay");
  g_autoptr (GstHarness) plain = harness_new (&info, "cloverlay");
  GstClObject object = car (GST_CL_NO_ID, 40);
  g_autoptr (GstBuffer) drawn = harness_process (harness, frame_of ('r', &object));

  object.label = "car red";

  g_autoptr (GstBuffer) expected = harness_process (plain, frame_of ('r', &object));

  assert_same_picture (drawn, expected, &info);
}
GST_END_TEST

static GstClTrackVotes *votes;
static guint readings;

static void
start_votes (void)
{
  votes = gst_cl_track_votes_new ();
  readings = 0;
}

static void
stop_votes (void)
{
  gst_cl_track_votes_free (votes);
}

/* So many frames of a tenth of a second, in which a reading would give @text, or nothing for NULL.
 * Returns the vote's text, or a dash. */
static const gchar *
see (GstClSighting sighting, guint frames, const gchar *text)
{
  g_autoptr (GstClAttribute) answer = text ? gst_cl_attribute_new ("text", text, 0.9F) : NULL;
  g_autoptr (GArray) hidden = g_array_new (FALSE, FALSE, sizeof (GstClTrackName));

  while (frames-- > 0) {
    gst_cl_track_votes_advance (votes, 0.1, &sighting, 1, hidden);
    if (gst_cl_sighting_wants_reading (&sighting)) {
      gst_cl_sighting_add_reading (&sighting, answer);
      readings++;
    }
  }
  return gst_cl_vote_get_answer (sighting.vote) ? gst_cl_vote_get_answer (sighting.vote)->value
                                                : "-";
}

GST_START_TEST (a_track_is_read_again_only_when_that_may_help)
{
  GstClObject object = car (1, 100);

  see ((GstClSighting){ &object }, 1000, "A");
  assert_equals_int (readings, 3);
  object.width = 119;
  see ((GstClSighting){ &object }, 10, "A");
  object.width = 121;
  object.carried = TRUE;
  see ((GstClSighting){ &object }, 10, "A");
  assert_equals_int (readings, 3);
  object.carried = FALSE;
  see ((GstClSighting){ &object }, 10, "A");
  assert_equals_int (readings, 4);

  /* After 0, 0.1, 0.3, 0.7, 1.5, 3.1, 6.3 and 9.5 s. */
  object = car (2, 100);
  readings = 0;
  assert_equals_string (see ((GstClSighting){ &object }, 100, NULL), "-");
  assert_equals_int (readings, 8);
}
GST_END_TEST

GST_START_TEST (a_whole_view_outvotes_those_that_the_frame_cut_off)
{
  const GstClObject object = car (1, 100);

  assert_equals_string (see ((GstClSighting){ &object, .is_cut = TRUE }, 20, "12"), "12");
  assert_equals_string (see ((GstClSighting){ &object }, 1, "AB12"), "AB12");
}
GST_END_TEST

GST_START_TEST (a_vote_lasts_as_long_as_its_track)
{
  g_autoptr (GArray) hidden = g_array_new (FALSE, FALSE, sizeof (GstClTrackName));
  GstClObject object = car (GST_CL_NO_ID, 100);

  see ((GstClSighting){ &object, 7 }, 5, "A");
  object.track = 1;
  assert_equals_string (see ((GstClSighting){ &object, 7 }, 1, NULL), "A");
  object.label = g_intern_static_string ("van");
  assert_equals_string (see ((GstClSighting){ &object }, 1, NULL), "A");
  g_array_append_vals (hidden, &(GstClTrackName){ object.label, 1 }, 1);
  gst_cl_track_votes_advance (votes, 60, NULL, 0, hidden);
  gst_cl_track_votes_advance (votes, 4, NULL, 0, NULL);
  assert_equals_string (see ((GstClSighting){ &object }, 1, NULL), "A");
  gst_cl_track_votes_advance (votes, 0.1, NULL, 0, g_array_set_size (hidden, 0));
  assert_equals_string (see ((GstClSighting){ &object }, 1, NULL), "-");
}
GST_END_TEST

GST_START_TEST (a_track_that_was_hidden_may_have_become_another_object)
{
  const GstClObject object = car (1, 100);

  see ((GstClSighting){ &object }, 50, "A");
  gst_cl_track_votes_advance (votes, 0.4, NULL, 0, NULL);
  assert_equals_string (see ((GstClSighting){ &object }, 50, "B"), "A");
  gst_cl_track_votes_advance (votes, 0.5, NULL, 0, NULL);
  assert_equals_string (see ((GstClSighting){ &object }, 1, "B"), "A");
  assert_equals_string (see ((GstClSighting){ &object }, 1, "B"), "B");
}
GST_END_TEST

GST_START_TEST (two_trackers_may_use_one_number)
{
  GstClObject objects[] = { car (1, 100), car (1, 100) };
  GstClSighting both[] = { { &objects[1] }, { &objects[0] } };

  see (both[1], 5, "A");
  objects[1].label = g_intern_static_string ("plate");
  gst_cl_track_votes_advance (votes, 0.1, both, 2, NULL);
  fail_unless (!gst_cl_vote_get_answer (both[0].vote) && gst_cl_vote_get_answer (both[1].vote));
}
GST_END_TEST

GST_START_TEST (vectors_are_averaged_by_area)
{
  for (gint i = 1; i <= 2; i++) {
    const GstClObject object = car (1, 10 * i);
    GstClSighting sighting = { &object };
    g_autoptr (GstClAttribute) vector =
        gst_cl_attribute_new_vector ("look", &(gfloat){ i == 1 ? 10 : 20 }, 1);

    gst_cl_track_votes_advance (votes, 0.1, &sighting, 1, NULL);
    gst_cl_sighting_add_reading (&sighting, vector);
    fail_unless (
        fabsf (*gst_cl_vote_get_answer (sighting.vote)->vector - (i == 1 ? 10 : 18)) < 1e-4);
  }
}
GST_END_TEST

static Suite *
classify_suite (void)
{
  TCase *general, *voting = tcase_create ("votes");
  Suite *suite = suite_with_case ("classify", &general);

  tcase_add_test (general, a_track_keeps_its_answer_until_a_closer_view_outvotes_it);
  tcase_add_test (general, the_whole_frame_is_an_object_only_without_a_detector);
  tcase_add_test (general, labels_choose_among_the_objects_of_any_plugin);
  tcase_add_test (general, answers_pass_scaling_warps_and_a_tracker);
  tcase_add_test (general, the_overlay_writes_the_answer_after_the_label);
  suite_add_tcase (suite, voting);
  tcase_add_checked_fixture (voting, start_votes, stop_votes);
  tcase_add_test (voting, a_track_is_read_again_only_when_that_may_help);
  tcase_add_test (voting, a_whole_view_outvotes_those_that_the_frame_cut_off);
  tcase_add_test (voting, a_vote_lasts_as_long_as_its_track);
  tcase_add_test (voting, a_track_that_was_hidden_may_have_become_another_object);
  tcase_add_test (voting, two_trackers_may_use_one_number);
  tcase_add_test (voting, vectors_are_averaged_by_area);
  return suite;
}

GST_CHECK_MAIN (classify)
