/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The object tracker on boxes alone, in generated scenes whose truth is known. */
#include "gstclassignment.h"
#include "gstclboxgrid.h"
#include "gstcltracker.h"
#include "support.h"

#define OBJECT(i) (&g_array_index (objects, GstClObject, i))

static const GstClSize size = { 1280, 720 };
static GstClTracker *tracker;
static GstClTrackSettings settings;
static GArray *objects, *searches;
static GRand *dice;

static void
start (void)
{
  tracker = gst_cl_tracker_new ();
  static const gchar *const all[] = { "*", NULL };

  settings = GST_CL_DEFAULT_TRACK_SETTINGS;
  settings.labels = all;
  objects = g_array_new (FALSE, FALSE, sizeof (GstClObject));
  searches = g_array_new (FALSE, FALSE, sizeof (GstClSearch));
  dice = g_rand_new_with_seed (1);
}

static void
stop (void)
{
  gst_cl_tracker_free (tracker);
  g_array_unref (objects);
  g_array_unref (searches);
  g_rand_free (dice);
}

static gdouble
between (gdouble least, gdouble most)
{
  return g_rand_double_range (dice, least, most);
}

/* With a search record, unless @searched is -1. */
static void
begin_frame (gint searched)
{
  g_array_set_size (objects, 0);
  g_array_set_size (searches, 0);
  if (searched >= 0)
    g_array_append_vals (searches, &(GstClSearch){ g_intern_string ("person"), searched }, 1);
}

static void
detect_box (gint id, gdouble x, gdouble y, gdouble width, gdouble height, gfloat confidence)
{
  const GstClObject object = { id, GST_CL_NO_ID, g_intern_string ("person"), (gint) lrint (x),
    (gint) lrint (y), (gint) lrint (width), (gint) lrint (height), confidence,
    .track = GST_CL_NO_ID };

  g_array_append_val (objects, object);
}

static void
detect (gdouble x, gdouble y, gfloat confidence)
{
  detect_box ((gint) objects->len, x, y, 40, 80, confidence);
}

static void
end_frame_with (GstClTrackFrame frame)
{
  frame.size = size;
  frame.searches = searches;
  gst_cl_tracker_configure (tracker, &settings);
  gst_cl_tracker_update (tracker, &frame, objects);
}

static void
end_frame (gdouble seconds)
{
  end_frame_with ((GstClTrackFrame){ .seconds = seconds });
}

static void
end_frame_of_blobs (void)
{
  for (guint i = 0; i < objects->len; i++)
    OBJECT (i)->kind = GST_CL_OBJECT_KIND_MOTION;
  end_frame (0.04);
}

/* One object in a searched frame of a tenth of a second. Returns its track. */
static gint64
show (gdouble x, gfloat confidence)
{
  begin_frame (TRUE);
  detect (x, 100, confidence);
  end_frame (0.1);
  return OBJECT (0)->track;
}

static void
show_nothing (gint frames)
{
  while (frames-- > 0) {
    begin_frame (TRUE);
    end_frame (0.1);
  }
}

#define SIDE 6

static gdouble
best_sum (gdouble gains[SIDE][SIDE], gint row, guint used)
{
  gdouble best = row < SIDE ? best_sum (gains, row + 1, used) : 0;

  for (gint column = 0; row < SIDE && column < SIDE; column++) {
    if (gains[row][column] > 0 && !(used >> column & 1))
      best = fmax (best, gains[row][column] + best_sum (gains, row + 1, used | 1U << column));
  }
  return best;
}

GST_START_TEST (matching_is_as_good_as_trying_every_way)
{
  for (gint trial = 0; trial < 2000; trial++) {
    g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (GstClPair));
    const gdouble density = between (0, 1);
    gdouble gains[SIDE][SIDE] = { 0 }, sum = 0;
    guint used = 0;

    for (guint i = 0; i < SIDE * SIDE; i++) {
      /* Whole numbers make ties. */
      const GstClPair pair = { i / SIDE, i % SIDE,
        trial % 2 ? between (0.01, 9) : floor (between (1, 4)) };

      if (between (0, 1) < density) {
        gains[pair.row][pair.column] = pair.gain;
        g_array_append_val (pairs, pair);
      }
    }

    g_autofree guint *chosen = gst_cl_assign (pairs, SIDE, SIDE);

    for (gint row = 0; row < SIDE; row++) {
      if (chosen[row] == GST_CL_UNASSIGNED)
        continue;
      if (gains[row][chosen[row]] == 0 || used >> chosen[row] & 1)
        fail ("trial %d, row %d", trial, row);
      used |= 1U << chosen[row];
      sum += gains[row][chosen[row]];
    }
    fail_unless (fabs (sum - best_sum (gains, 0, 0)) < 1e-9, "trial %d", trial);
  }
}
GST_END_TEST

GST_START_TEST (the_grid_finds_just_the_boxes_in_an_area)
{
  GstClBox boxes[300];

  for (guint count = 0; count <= G_N_ELEMENTS (boxes); count += 3) {
    const GstClBox area = { between (-200, 1500), between (-200, 900), between (0, 900), 400 };
    guint found, expected = 0, sum = 0;

    for (guint i = 0; i < count; i++) {
      boxes[i] = (GstClBox){ between (-300, 1600), between (-300, 1000), 1, 1 };
      if (fabs (boxes[i].x - area.x) <= area.width / 2 && fabs (boxes[i].y - area.y) <= 200) {
        expected++;
        sum += i;
      }
    }

    g_autoptr (GstClBoxGrid) grid = gst_cl_box_grid_new (boxes, count, size);
    const guint *near = gst_cl_box_grid_find (grid, &area, &found);

    for (guint i = 0; i < found; i++)
      sum -= near[i];
    fail_unless (found == expected && sum == 0, "%u boxes", count);
  }
}
GST_END_TEST

#define WALKERS 12
#define MAX_IDS 256

typedef struct {
  const gchar *name;
  gdouble rate, misses, false_alarms;
  gdouble pole; /* the width of one in the middle, which hides those behind it */
  gint dropped; /* of each 25 frames */
  gdouble least_idf1;
} Scene;

static const Scene scenes[] = {
  { "crossings", 25, .least_idf1 = 0.99 },
  { "a pole", 25, .pole = 60, .least_idf1 = 0.99 },
  { "misses and false alarms", 25, 0.2, 1, .least_idf1 = 0.98 },
  { "dropped frames", 25, .dropped = 12, .least_idf1 = 0.98 },
  { "5 frames a second", 5, .least_idf1 = 0.98 },
  { "all at once", 15, 0.1, 0.5, 60, 6, 0.97 },
};

/* Walkers cross the frame from both sides on curved ways, and the detector's boxes jitter. Returns
 * IDF1 over the detections, with each walker given the one track that had it longest. */
static gdouble
play_scene (const Scene *scene)
{
  struct {
    gdouble start, speed, y, sway, phase, scale;
  } walkers[WALKERS];
  guint shared[WALKERS][MAX_IDS] = { 0 }, truths = 0, answers = 0, right = 0;
  gint last = -1;

  for (gint i = 0; i < WALKERS; i++) {
    walkers[i].start = between (0, 4);
    walkers[i].speed = between (60, 120);
    walkers[i].y = between (200, 500);
    walkers[i].sway = between (0, 40);
    walkers[i].phase = between (0, 6);
    walkers[i].scale = between (0.8, 1.3);
  }
  for (gint frame = 0; frame < 16 * scene->rate; frame++) {
    if (frame % 25 >= 25 - scene->dropped)
      continue;
    begin_frame (TRUE);
    for (gint i = 0; i < WALKERS; i++) {
      const gdouble time = frame / scene->rate - walkers[i].start, scale = walkers[i].scale;
      const gdouble x = 620 + (i % 2 ? 1 : -1) * (walkers[i].speed * time - 600);
      const gdouble y = walkers[i].y + walkers[i].sway * sin (time / 2 + walkers[i].phase);
      const gdouble noise[] = { between (-4, 4), between (-4, 4), between (0.9, 1.1),
        between (0.75, 0.95) };

      if (time < 0 || fabs (x - 620) > 600 || fabs (x - 620) < scene->pole / 2 ||
          between (0, 1) < scene->misses)
        continue;
      detect_box (i, x + noise[0], y + noise[1], 40 * scale * noise[2], 80 * scale, noise[3]);
      truths++;
    }
    if (between (0, 1) < scene->false_alarms) {
      const gdouble x = between (0, 1240), y = between (0, 640);

      detect_box (WALKERS, x, y, 40, 80, between (0.3, 0.9));
    }
    end_frame ((frame - last) / scene->rate);
    last = frame;
    for (guint i = 0; i < objects->len; i++) {
      if (OBJECT (i)->carried || OBJECT (i)->track == GST_CL_NO_ID)
        continue;
      answers++;
      if (OBJECT (i)->id < WALKERS)
        shared[OBJECT (i)->id][OBJECT (i)->track % MAX_IDS]++;
    }
  }
  for (gint i = 0; i < WALKERS; i++) {
    gint best = 0;

    for (gint id = 0; id < MAX_IDS; id++)
      best = shared[i][id] > shared[i][best] ? id : best;
    right += shared[i][best];
    for (gint other = 0; other < WALKERS; other++)
      shared[other][best] = 0;
  }
  return 2.0 * right / (truths + answers);
}

GST_START_TEST (walkers_keep_their_identities)
{
  const gint trials = 20;
  gdouble idf1 = 0;

  for (gint trial = 0; trial < trials; trial++) {
    gst_cl_tracker_reset (tracker);
    idf1 += play_scene (&scenes[__i__]) / trials;
  }
  fail_unless (idf1 >= scenes[__i__].least_idf1, "%s: %.3f", scenes[__i__].name, idf1);
}
GST_END_TEST

/* One that walks is confirmed by its travel, and one that stands by time. */
GST_START_TEST (a_steady_weak_detection_gets_a_track_beside_a_strong_one)
{
  static const gfloat scales[][2] = { { 0.9f, 0.3f }, { 4, 0.2f }, { -1, -40 } };
  const gfloat strong = scales[__i__][0], weak = scales[__i__][1];

  for (gint frame = 0; frame < 40; frame++) {
    begin_frame (TRUE);
    detect (20, 100, strong);
    detect (20 + 10 * frame, 300, weak);
    detect (20, 500, weak);
    end_frame (0.1);
    fail_unless (frame < 1 || OBJECT (0)->track == 1);
    fail_unless (frame < 2 ? OBJECT (1)->tentative : frame < 6 || OBJECT (1)->track == 2);
    fail_unless (frame < 15 ? OBJECT (2)->tentative : frame < 21 || OBJECT (2)->track == 3);
  }
}
GST_END_TEST

GST_START_TEST (a_box_inside_a_tracked_one_gets_a_track_only_if_it_lasts)
{
  for (gint frame = 0; frame < 40; frame++) {
    begin_frame (TRUE);
    detect_box (0, 100 + 10 * frame, 100, 100, 200, 0.9f);
    if (frame >= 5)
      detect (120 + 10 * frame, 200, 0.9f);
    end_frame (0.1);
    fail_unless (
        frame < 5 || (frame < 20 ? OBJECT (1)->tentative : frame < 26 || OBJECT (1)->track == 2));
  }
}
GST_END_TEST

GST_START_TEST (scores_that_are_all_high_or_missing_or_of_motion_are_never_weak)
{
  static const gfloat ranges[][2] = { { 0.9f, 0.99f }, { 105, 109 }, { NAN, NAN }, { 0.2f, 1 } };

  for (gint frame = 0; frame < 3; frame++) {
    begin_frame (TRUE);
    for (gint i = 0; i < 10; i++) {
      detect (100 * i, 100, ranges[__i__][0] + (ranges[__i__][1] - ranges[__i__][0]) * i / 9);
      OBJECT (i)->kind = __i__ == 3 ? GST_CL_OBJECT_KIND_MOTION : GST_CL_OBJECT_KIND_DETECTION;
    }
    end_frame (0.04);
  }
  for (gint i = 0; i < 10; i++)
    fail_if (OBJECT (i)->tentative);
}
GST_END_TEST

GST_START_TEST (unmarked_boxes_on_every_fifth_frame_are_tracked_and_carried_between)
{
  for (gint frame = 0; frame < 100; frame++) {
    begin_frame (-1);
    if (frame % 5 == 0 && frame <= 80)
      detect (20 + 4 * frame, 100, NAN);
    end_frame (0.04);
    fail_unless_equals_int (objects->len, frame < 85);
    if (frame >= 20 && frame < 85)
      fail_unless (OBJECT (0)->track == 1 && ABS (OBJECT (0)->x - 20 - 4 * frame) <= 2);
  }
}
GST_END_TEST

GST_START_TEST (rain_adds_no_objects)
{
  gdouble drops[49][2];
  guint total = 0;

  for (gint frame = 0; frame < 300; frame++) {
    begin_frame (-1);
    for (gint i = 0; i < 49; i++) {
      for (gint axis = 0; axis < 2 && (frame == 0 || (frame + i) % (__i__ + 1) == 0); axis++)
        drops[i][axis] = between (0, 400);
      detect_box (i, drops[i][0], drops[i][1], 8, 24, NAN);
    }
    end_frame (1 / 30.0);
    total += objects->len;
  }
  fail_unless (total < 300 * 50, "%u objects a frame", total / 300);
}
GST_END_TEST

/* The detector jitters, and loses the car for 20 s in each minute. The picture shows it until it
 * has gone, after the hour. */
GST_START_TEST (a_parked_car_keeps_its_id_for_an_hour)
{
  const GstClAppearance car = { { 255, [40] = 255, [70] = 255 } },
                        street = { { [5] = 255, 255, 255 } };

  for (gint frame = 0; frame < 3605 * 5; frame++) {
    const gboolean detected = frame % 300 < 200 && frame < 3600 * 5;
    const gdouble x = between (297, 303), y = between (297, 303);

    begin_frame (TRUE);
    if (detected)
      detect_box (0, x, y, 120, 60, between (0.7, 0.9));
    end_frame_with ((GstClTrackFrame){ .seconds = 0.2,
        .track_appearances = frame < 3600 * 5 ? &car : &street,
        .object_appearances = &car });
    if (detected && frame > 3 && OBJECT (0)->track != 1)
      fail ("frame %d", frame);
  }
  fail_unless_equals_int (gst_cl_tracker_count (tracker), 0);
}
GST_END_TEST

GST_START_TEST (a_box_is_given_briefly_behind_another_and_is_then_hidden)
{
  for (gint frame = 0; frame < 40; frame++) {
    const gint x = 200 + 10 * frame;
    const gboolean behind = x >= 400 && x <= 520;

    begin_frame (TRUE);
    detect_box (0, 400, 50, 160, 300, NAN);
    if (!behind)
      detect (x, 100, NAN);
    end_frame (0.1);

    const gboolean given = !behind || x <= 460;

    fail_unless_equals_int (objects->len, 1 + given);
    fail_unless_equals_int (gst_cl_tracker_get_hidden (tracker)->len, !given);
    if (given && frame > 0)
      fail_unless (OBJECT (1)->track == 2 && ABS (OBJECT (1)->x - x) <= 1);
  }
}
GST_END_TEST

GST_START_TEST (the_pieces_of_a_blob_start_no_track)
{
  for (gint frame = 0; frame < 40; frame++) {
    const gboolean split = frame > 10 && (__i__ || frame % 8 < 3);

    begin_frame (TRUE);
    detect_box (0, 100 + 10 * frame, 100, split ? 90 : 160, 80, NAN);
    if (split)
      detect_box (1, 200 + 10 * frame, 100, 60, 80, NAN);
    end_frame_of_blobs ();
    for (guint i = 0; i < objects->len; i++)
      fail_unless (OBJECT (i)->track <= 1, "frame %d", frame);
  }
}
GST_END_TEST

GST_START_TEST (two_that_leave_one_blob_get_two_tracks)
{
  for (gint frame = 0; frame < 60; frame++) {
    begin_frame (TRUE);
    detect_box (0, 300, 100, frame < 10 ? 80 : 40, 80, NAN);
    if (frame >= 10)
      detect (320 + 2 * frame, 100, NAN);
    end_frame_of_blobs ();
  }
  fail_unless (objects->len == 2 && OBJECT (0)->track + OBJECT (1)->track == 3, "%d and %d",
      (gint) OBJECT (0)->track, (gint) OBJECT (1)->track);
}
GST_END_TEST

/* The detector calls it a statue at first; and later a person, instead or as well. */
GST_START_TEST (a_track_takes_the_label_that_wins_the_vote)
{
  for (gint frame = 0; frame < 40; frame++) {
    const gboolean is_statue = frame < 10 || frame % 5 == 0;

    begin_frame (TRUE);
    detect (100 + 5 * frame, 100, is_statue ? 0.7f : 0.9f);
    OBJECT (0)->label = g_intern_string (is_statue ? "statue" : "person");
    if (__i__ && !is_statue) {
      detect (103 + 5 * frame, 101, 0.3f);
      OBJECT (1)->label = g_intern_string ("statue");
    }
    end_frame (0.1);
    fail_unless (frame < 3 || OBJECT (0)->track == 1, "frame %d", frame);
    fail_unless (objects->len == 1 || (objects->len == 2 && OBJECT (1)->tentative));
    if (frame < 15 || frame > 36)
      fail_unless_equals_string (OBJECT (0)->label, frame < 15 ? "statue" : "person");
    fail_unless_equals_string (
        gst_cl_object_get_detected_label (OBJECT (0)), is_statue ? "statue" : "person");
  }
}
GST_END_TEST

GST_START_TEST (motion_and_a_detection_in_one_box_get_a_track_each)
{
  for (gint frame = 0; frame < 2; frame++) {
    begin_frame (TRUE);
    detect (100, 100, 0.9f);
    detect (100, 100, 0.5f);
    OBJECT (1)->label = g_intern_string ("blob");
    OBJECT (1)->kind = GST_CL_OBJECT_KIND_MOTION;
    end_frame (0.1);
  }
  fail_unless (OBJECT (0)->track == 1 && OBJECT (1)->track == 2);
}
GST_END_TEST

GST_START_TEST (a_rider_and_the_bicycle_get_a_track_each)
{
  for (gint frame = 0; frame < 2; frame++) {
    begin_frame (TRUE);
    detect_box (0, 100, 100, 50, 110, 0.9f);
    detect_box (1, 98, 140, 54, 100, 0.8f);
    OBJECT (1)->label = g_intern_string ("bicycle");
    end_frame (0.1);
  }
  fail_unless (OBJECT (0)->track == 1 && OBJECT (1)->track == 2);
}
GST_END_TEST

GST_START_TEST (confirm_is_the_time_until_an_id)
{
  settings.confirm = 0.5 * __i__;
  for (gint frame = 0; frame < 12; frame++)
    fail_unless_equals_int64 (show (100, NAN), frame < 5 * __i__ ? GST_CL_NO_ID : 1);
}
GST_END_TEST

GST_START_TEST (forget_is_the_time_in_which_a_track_resumes)
{
  settings.forget = __i__ ? 6 : 1;
  for (gint frame = 0; frame < 10; frame++)
    show (100, NAN);
  show_nothing (__i__ ? 59 : 9);
  fail_unless_equals_int64 (show (100, NAN), 1);
  show_nothing (__i__ ? 62 : 12);
  show (100, NAN);
  fail_unless_equals_int64 (show (100, NAN), 2);
}
GST_END_TEST

GST_START_TEST (appearances_differ_as_much_in_grey_as_in_colour)
{
  const GstClAppearance dark = { { [2] = 255, [19] = 255 } }, pale = { { [12] = 255, [19] = 255 } },
                        pale_blue = { { [12] = 255, [22] = 255 } };

  fail_unless (gst_cl_appearance_distance (&dark, &pale) > 0.2);
  fail_unless_equals_float (
      gst_cl_appearance_distance (&dark, &pale), gst_cl_appearance_distance (&dark, &pale_blue));
}
GST_END_TEST

GST_START_TEST (smoothing_steadies_a_box_without_lag)
{
  gint errors[3] = { 0 };

  for (gint half = 0; half < 3; half++) {
    settings.smoothing = half / 2.0;
    gst_cl_tracker_reset (tracker);
    for (gint frame = 0; frame < 100; frame++) {
      show (100 + 8 * frame + (frame % 2 ? 6 : -6), NAN);
      errors[half] += frame < 20 ? 0 : ABS (OBJECT (0)->x - 100 - 8 * frame);
    }
  }
  fail_unless_equals_int (errors[0], 80 * 6);
  fail_unless (errors[1] < errors[0] && errors[2] < errors[1] && errors[2] <= 80 * 2);
}
GST_END_TEST

static Suite *
tracks_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("tracks", &tests);

  tcase_add_checked_fixture (tests, start, stop);
  tcase_add_test (tests, matching_is_as_good_as_trying_every_way);
  tcase_add_test (tests, the_grid_finds_just_the_boxes_in_an_area);
  tcase_add_loop_test (tests, walkers_keep_their_identities, 0, G_N_ELEMENTS (scenes));
  tcase_add_loop_test (
      tests, scores_that_are_all_high_or_missing_or_of_motion_are_never_weak, 0, 4);
  tcase_add_test (tests, unmarked_boxes_on_every_fifth_frame_are_tracked_and_carried_between);
  tcase_add_loop_test (tests, rain_adds_no_objects, 0, 3);
  tcase_add_test (tests, a_parked_car_keeps_its_id_for_an_hour);
  tcase_add_test (tests, a_box_is_given_briefly_behind_another_and_is_then_hidden);
  tcase_add_loop_test (tests, the_pieces_of_a_blob_start_no_track, 0, 2);
  tcase_add_test (tests, two_that_leave_one_blob_get_two_tracks);
  tcase_add_test (tests, a_rider_and_the_bicycle_get_a_track_each);
  tcase_add_loop_test (tests, confirm_is_the_time_until_an_id, 0, 3);
  tcase_add_loop_test (tests, forget_is_the_time_in_which_a_track_resumes, 0, 2);
  tcase_add_test (tests, appearances_differ_as_much_in_grey_as_in_colour);
  tcase_add_test (tests, smoothing_steadies_a_box_without_lag);
  tcase_add_loop_test (tests, a_steady_weak_detection_gets_a_track_beside_a_strong_one, 0, 3);
  tcase_add_test (tests, a_box_inside_a_tracked_one_gets_a_track_only_if_it_lasts);
  tcase_add_loop_test (tests, a_track_takes_the_label_that_wins_the_vote, 0, 2);
  tcase_add_test (tests, motion_and_a_detection_in_one_box_get_a_track_each);
  return suite;
}

GST_CHECK_MAIN (tracks)
