/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What raises clmotion's alarm and what does not, in generated scenes. Each loop's number is the
 * seed of its scene, and chooses its frame rate and strengths. */
#include "gstcltravel.h"
#include "texture.h"

#define WIDTH 160
#define HEIGHT 112
#define WORLD 256 /* the side of the textures, which repeat */
#define ONSET 2.0 /* seconds until anything happens */
#define NEVER 1e9

/* What min-duration and gap add to the times of the messages, in seconds. */
#define DELAY 0.5
#define GAP 1.0

typedef struct {
  gint seed, rate;
  gdouble strength; /* from 0 to 1 */
  guint8 ground[WORLD][WORLD];
} Scene;

/* The luma at a pixel, @time seconds after the onset, which is 0 before it. */
typedef gdouble (*Shader) (const Scene *scene, gint x, gint y, gdouble time);

/* In seconds after the onset. */
typedef struct {
  gdouble first_start, last_stop;
  gint alarms, scene_changes;
} Messages;

static gdouble
ground_at (const Scene *scene, gdouble x, gdouble y)
{
  const gint column = (gint) floor (x);
  const guint8 *row = scene->ground[(guint) lrint (y) % WORLD];
  const gint left = row[(guint) column % WORLD];

  return left + (x - column) * (row[(guint) (column + 1) % WORLD] - left);
}

static Messages
pop_messages (GstHarness *harness)
{
  Messages found = { NEVER, -NEVER };
  GstMessage *message;

  while ((message = harness_pop_message (harness, GST_MESSAGE_ELEMENT))) {
    GstClockTime timestamp;

    fail_unless (gst_structure_get_clock_time (
        gst_message_get_structure (message), "timestamp", &timestamp));

    const gdouble time = (gdouble) timestamp / GST_SECOND - ONSET;

    if (gst_message_has_name (message, "cl-motion-start") && found.alarms++ == 0)
      found.first_start = time;
    if (gst_message_has_name (message, "cl-motion-stop"))
      found.last_stop = time;
    found.scene_changes += gst_message_has_name (message, "cl-scene-change");
    gst_message_unref (message);
  }
  return found;
}

/* Films the scene with a noisy camera, until @duration seconds after the onset. */
static Messages
film (Shader shader, gint seed, gdouble duration)
{
  static const gint rates[] = { 10, 25, 6 };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clmotion min-area=100 min-duration=0.5 gap=1");
  g_autofree Scene *scene = g_new (Scene, 1);
  guint8 bytes[HEIGHT][WIDTH];

  scene->seed = seed;
  scene->rate = rates[seed % G_N_ELEMENTS (rates)];
  scene->strength = lattice (seed, 0, 7);
  for (gint i = 0; i < WORLD * WORLD; i++) {
    const gint x = i % WORLD, y = i / WORLD;

    scene->ground[y][x] = texture_at (2 * x, 2 * y, seed);
  }

  for (gint number = 0; number < (ONSET + duration) * scene->rate; number++) {
    const gdouble time = fmax ((gdouble) number / scene->rate - ONSET, 0);

    for (gint i = 0; i < WIDTH * HEIGHT; i++) {
      const gdouble luma = shader (scene, i % WIDTH, i / WIDTH, time) + 4 * lattice (i, number, 1);

      bytes[i / WIDTH][i % WIDTH] = (guint8) CLAMP (luma, 0, 255);
    }

    GstBuffer *frame = frame_from (&info, bytes[0]);

    GST_BUFFER_PTS (frame) = number * GST_SECOND / scene->rate;
    gst_buffer_unref (harness_process (harness, frame));
  }
  gst_harness_push_event (harness, gst_event_new_eos ());
  return pop_messages (harness);
}

/* Both ends count, also for a time that is off by its rounding. */
static void
assert_between (gdouble value, gdouble from, gdouble to)
{
  fail_unless (
      value > from - 1e-6 && value < to + 1e-6, "%g is not from %g to %g", value, from, to);
}

/* Dark leaves before a bright sky fill the left half. They stir at first, and then sway. */
static gdouble
tree (const Scene *scene, gint x, gint y, gdouble time)
{
  const gdouble reach = (4 + 3 * scene->strength) * fmin (time, 1);
  const gdouble swayed = x + reach * sin (4 * time + y / 30.0);

  if (swayed > WIDTH / 2.0)
    return ground_at (scene, x, y);
  return ground_at (scene, swayed, y) > ground_at (scene, swayed + 5, y + 5) ? 100 : 170;
}

/* After four seconds of that, someone walks in front of it. */
static gdouble
walker_before_tree (const Scene *scene, gint x, gint y, gdouble time)
{
  const gdouble left = 10 + 25 * (time - 4);

  return time >= 4 && x >= left && x < left + 14 && y >= 40 && y < 85 ? 20
                                                                      : tree (scene, x, y, time);
}

GST_START_TEST (a_tree_in_the_wind_raises_no_alarm)
{
  fail_unless_equals_int (film (tree, __i__, 5).alarms, 0);
}
GST_END_TEST

GST_START_TEST (someone_who_walks_in_front_of_that_tree_does)
{
  assert_between (film (walker_before_tree, __i__, 6).first_start, 4 + DELAY, 5.4 + DELAY);
}
GST_END_TEST

/* Returns the first of 60 frames in which a box travels, or -1. Its edges are unsteady. */
static gint
first_travel (gint seed, gdouble speed, gdouble sway, gdouble growth)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  const gdouble angle = g_rand_double_range (random, 0, 2 * G_PI);
  const gint side = g_rand_int_range (random, 14, 40);
  GstClTravel travel = { 0 };

  for (gint frame = 0; frame < 60; frame++) {
    const gdouble way = speed * frame + sway * sin (frame / 2.0);
    const gint x = (gint) lrint (way * cos (angle)), y = (gint) lrint (way * sin (angle));
    const GstClArea bounds = { x, y + g_rand_int_range (random, -1, 2),
      x + side + (gint) (growth * frame) + g_rand_int_range (random, -1, 2), y + side };
    gboolean travels;

    gst_cl_travel_update (&travel, &bounds, 1, (frame + 1) * GST_SECOND / 10, &travels);
    if (travels)
      return frame;
  }
  return -1;
}

GST_START_TEST (a_blob_travels_if_it_goes_on_in_one_direction_and_not_if_it_sways_or_grows)
{
  for (gint seed = 0; seed < 200; seed++) {
    const gdouble speed = 0.5 + seed % 20 / 2.0;
    const gdouble frames = first_travel (seed, speed, 0, 0);

    assert_between (frames, 12 / speed, 6 + 40 / speed);
    fail_unless_equals_int (first_travel (seed, 0, seed % 8, 0), -1);
    fail_unless_equals_int (first_travel (seed, 0, 0, speed), -1);
  }
}
GST_END_TEST

/* For a second, at 20 to 120 pixels a second. */
static gdouble
pan (const Scene *scene, gint x, gint y, gdouble time)
{
  const gdouble way = (20 + 100 * scene->strength) * fmin (time, 1);

  return ground_at (scene, x + way * cos (scene->seed), y + way * sin (scene->seed));
}

static gdouble
zoom (const Scene *scene, gint x, gint y, gdouble time)
{
  const gdouble scale = 1 - (0.15 + 0.2 * scene->strength) * fmin (time, 1);

  return ground_at (scene, scale * (x - WIDTH / 2.0), 100 + scale * (y - HEIGHT / 2.0));
}

/* Over half a second, the picture blurs by up to 4 to 8 pixels. */
static gdouble
defocus (const Scene *scene, gint x, gint y, gdouble time)
{
  const gdouble radius = (2 + 2 * scene->strength) * fmin (2 * time, 1);
  gdouble sum = 0;

  for (gint i = -1; i <= 1; i++) {
    for (gint j = -1; j <= 1; j++)
      sum += ground_at (scene, x + i * radius, y + j * radius);
  }
  return sum / 9;
}

static const Shader camera_changes[] = { pan, zoom, defocus };
static Shader camera_change;

static gdouble
visitor_after_change (const Scene *scene, gint x, gint y, gdouble time)
{
  return time >= 3 && x >= 80 && x < 110 && y >= 40 && y < 90 ? 250
                                                              : camera_change (scene, x, y, time);
}

GST_START_TEST (a_pan_a_zoom_or_a_new_focus_is_no_alarm_and_the_new_view_is_watched)
{
  camera_change = camera_changes[__i__ / 3];
  assert_between (film (visitor_after_change, __i__, 4).first_start, 3 + DELAY, 3.2 + DELAY);
}
GST_END_TEST

static gdouble
cut (const Scene *scene, gint x, gint y, gdouble time)
{
  return ground_at (scene, x, y + (time > 0 ? WORLD / 2 : 0));
}

GST_START_TEST (another_view_is_learned_once_it_is_still)
{
  const Messages messages = film (cut, __i__, 4);

  fail_unless_equals_int (messages.scene_changes, 1);
  assert_between (messages.last_stop, -NEVER, 1.5 + GAP);
}
GST_END_TEST

/* A patch with a sharp outline, 2 to 4 times as bright, crosses the ground at night. */
static gdouble
headlight (const Scene *scene, gint x, gint y, gdouble time)
{
  const gdouble outside = hypot ((x + 65 - 100 * time) / 1.8, y - 80) - 30;

  return 0.25 * ground_at (scene, x, y) *
      (1 + (1 + 2 * scene->strength) * CLAMP (-outside / 2, 0, 1));
}

/* A plain object of the same shape. */
static gdouble
white_van (const Scene *scene, gint x, gint y, gdouble time)
{
  return hypot ((x + 65 - 100 * time) / 1.8, y - 80) < 30 ? 120 : 0.25 * ground_at (scene, x, y);
}

GST_START_TEST (a_headlight_is_no_alarm_but_a_bright_object_is)
{
  fail_unless_equals_int (film (headlight, __i__, 4).alarms, 0);
  assert_between (film (white_van, __i__, 1.5).first_start, DELAY, 0.5 + DELAY);
}
GST_END_TEST

/* By the seed: a swaying coat over most of the view or all of it, or a black or a white cover. It
 * comes within half a second, and goes after 3. */
static gdouble
close_visitor (const Scene *scene, gint x, gint y, gdouble time)
{
  const gint kind = scene->seed % 4;
  const gdouble share = (kind == 0 ? 0.8 : 1) * fmin (time / (0.5 * scene->strength), 1);

  if (time > 3 || x >= share * WIDTH)
    return ground_at (scene, x, y);
  return kind < 2 ? ground_at (scene, x + 8 * sin (5 * time), y + WORLD / 2.0)
      : kind == 2 ? 15
                  : 230;
}

GST_START_TEST (a_visitor_who_fills_the_view_or_a_covered_lens_is_one_alarm_at_once)
{
  const Messages messages = film (close_visitor, __i__, 5);

  fail_unless_equals_int (messages.alarms, 1);
  fail_unless_equals_int (messages.scene_changes, 0);
  assert_between (messages.first_start, DELAY, 0.2 + DELAY);
  assert_between (messages.last_stop, 2.9 + GAP, 3.2 + GAP);
}
GST_END_TEST

static gdouble
lights_out (const Scene *scene, gint x, gint y, gdouble time)
{
  return ground_at (scene, x, y) * (time > 0 ? 0.15 + 0.5 * scene->strength : 1);
}

GST_START_TEST (a_view_that_is_only_darker_is_not_covered)
{
  const Messages messages = film (lights_out, __i__, 1.5);

  fail_unless_equals_int (messages.alarms, 0);
  fail_unless_equals_int (messages.scene_changes, 1);
}
GST_END_TEST

static Suite *
alarm_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("alarm", &tests);

  tcase_add_loop_test (tests, a_tree_in_the_wind_raises_no_alarm, 0, 3);
  tcase_add_loop_test (tests, someone_who_walks_in_front_of_that_tree_does, 0, 3);
  tcase_add_loop_test (
      tests, a_pan_a_zoom_or_a_new_focus_is_no_alarm_and_the_new_view_is_watched, 0, 9);
  tcase_add_test (
      tests, a_blob_travels_if_it_goes_on_in_one_direction_and_not_if_it_sways_or_grows);
  tcase_add_loop_test (tests, another_view_is_learned_once_it_is_still, 0, 2);
  tcase_add_loop_test (tests, a_headlight_is_no_alarm_but_a_bright_object_is, 0, 3);
  tcase_add_loop_test (
      tests, a_visitor_who_fills_the_view_or_a_covered_lens_is_one_alarm_at_once, 0, 4);
  tcase_add_loop_test (tests, a_view_that_is_only_darker_is_not_covered, 0, 3);
  return suite;
}

GST_CHECK_MAIN (alarm)
