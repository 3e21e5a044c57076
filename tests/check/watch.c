/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clmotion says of a camera's view, as time passes. */
#include "layout.h"
#include "texture.h"

#define SIDE 24 /* of the visitor, in a view of 160x120 */
#define NOBODY (-1000)

typedef struct {
  GstHarness *harness;
  GstVideoInfo info;
  guint8 *room;
  GstClockTime time, step;
  gdouble light;
  GstBuffer *output; /* the last */
} Camera;

static void
set_size (Camera *camera, gint width, gint height)
{
  camera->info = video_info (GST_VIDEO_FORMAT_GRAY8, width, height);
  g_free (camera->room);
  camera->room = texture_bytes (&camera->info, 0, 0);
}

static Camera
camera_new (gint rate, const gchar *line)
{
  Camera camera = { .step = GST_SECOND / rate + 1, .light = 1 };

  set_size (&camera, 160, 120);
  camera.harness = harness_new (&camera.info, "%s", line);
  return camera;
}

static void
camera_clear (Camera *camera)
{
  gst_clear_buffer (&camera->output);
  gst_harness_teardown (camera->harness);
  g_free (camera->room);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Camera, camera_clear)

/* Shows the room until @until seconds, with a white visitor at @x, 40. Returns the count of
 * objects. */
static guint
show (Camera *camera, gdouble until, gint x)
{
  const gint stride = camera->info.stride[0], side = SIDE * camera->info.height / 120;
  g_autofree guint8 *bytes = g_malloc (camera->info.size);
  guint count = 0;

  for (gint i = 0; i < (gint) camera->info.size; i++) {
    const gboolean covered =
        (guint) (i % stride - x) < (guint) side && (guint) (i / stride - 40) < (guint) side;

    bytes[i] = (guint8) (camera->light * (covered ? 250 : camera->room[i]));
  }
  for (; (gdouble) camera->time < until * GST_SECOND; camera->time += camera->step) {
    GstBuffer *frame = frame_from (&camera->info, bytes);

    GST_BUFFER_PTS (frame) = camera->time;
    gst_clear_buffer (&camera->output);
    camera->output = harness_process (camera->harness, frame);

    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (camera->output);

    count += objects->len;
  }
  return count;
}

/* The messages so far, each with its time rounded up to a fifth of a second, in tenths. */
static void
assert_messages (Camera *camera, const gchar *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);
  GstMessage *message;

  while ((message = harness_pop_message (camera->harness, GST_MESSAGE_ELEMENT))) {
    const GstStructure *fields = gst_message_get_structure (message);
    GstClockTime time;

    fail_unless (gst_structure_get_clock_time (fields, "timestamp", &time));
    g_string_append_printf (text, "%s %d;", gst_structure_get_name (fields) + strlen ("cl-"),
        (gint) (time / GST_MSECOND + 199) / 200 * 2);
    gst_message_unref (message);
  }
  fail_unless_equals_string (text->str, expected);
}

static GstClObject
only_object (const Camera *camera)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (camera->output);

  fail_unless_equals_int (objects->len, 1);
  return g_array_index (objects, GstClObject, 0);
}

static void
assert_box (const Camera *camera, gint x, gint y, gint width, gint height, gint tolerance)
{
  const GstClObject box = only_object (camera);

  fail_unless (abs (box.x - x) <= tolerance && abs (box.y - y) <= tolerance &&
          abs (box.x + box.width - x - width) <= tolerance &&
          abs (box.y + box.height - y - height) <= tolerance,
      "the box is %dx%d at %d,%d", box.width, box.height, box.x, box.y);
}

static const gint rates[] = { 5, 30 };

GST_START_TEST (a_day_has_the_same_events_at_any_rate)
{
  g_auto (Camera) camera = camera_new (rates[__i__], "clmotion min-area=50 gap=0.39 absorb=1.19");

  fail_unless_equals_int (show (&camera, 2, NOBODY), 0);
  show (&camera, 2.41, 30);
  assert_box (&camera, 30, 40, SIDE, SIDE, 1);
  fail_unless_equals_int (show (&camera, 4, NOBODY), 0);
  assert_messages (&camera, "learned 16;motion-start 20;motion-stop 28;");

  camera.light = 0.5;
  fail_unless_equals_int (show (&camera, 5, NOBODY), 0);
  show (&camera, 6.2, 90);
  assert_box (&camera, 90, 40, SIDE, SIDE, 1);
  show (&camera, 6.4, 90);
  fail_unless_equals_int (show (&camera, 7, 90), 0);
  assert_messages (&camera, "scene-change 40;motion-start 50;motion-stop 66;");
}
GST_END_TEST

GST_START_TEST (a_quick_fade_is_one_change_of_scene_at_any_rate)
{
  g_auto (Camera) camera = camera_new (rates[__i__], "clmotion min-area=1");

  show (&camera, 2, NOBODY);
  for (gint i = 0; i < 6; i++) {
    camera.light *= 0.9;
    fail_unless_equals_int (show (&camera, 2.02 + i / 30.0, NOBODY), 0);
  }
  fail_unless_equals_int (show (&camera, 3, NOBODY), 0);
  assert_messages (&camera, "learned 16;scene-change 22;");
}
GST_END_TEST

GST_START_TEST (what_stood_there_at_the_start_leaves_no_ghost)
{
  g_auto (Camera) camera = camera_new (rates[__i__], "clmotion min-area=1");

  show (&camera, 2, 30);
  show (&camera, 2.8, 100);
  assert_box (&camera, 100, 40, SIDE, SIDE, 1);
  fail_unless_equals_int (show (&camera, 3.2, NOBODY), 0);
}
GST_END_TEST

GST_START_TEST (only_motion_that_lasts_raises_an_alarm)
{
  g_auto (Camera) camera = camera_new (10, "clmotion min-duration=0.59 gap=0.19");

  show (&camera, 2, NOBODY);
  show (&camera, 2.5, 30);
  show (&camera, 3, NOBODY);
  show (&camera, 3.3, 30);
  show (&camera, 3.4, NOBODY);
  show (&camera, 3.9, 30);
  show (&camera, 4.5, NOBODY);
  assert_messages (&camera, "learned 16;motion-start 36;motion-stop 40;");
}
GST_END_TEST

GST_START_TEST (the_model_outlives_a_reconnection_but_not_a_new_size_or_a_reset)
{
  g_auto (Camera) camera = camera_new (5, "clmotion min-area=50");
  g_autoptr (GstElement) element = gst_harness_find_element (camera.harness, "clmotion");

  show (&camera, 2, NOBODY);
  gst_harness_push_event (camera.harness, gst_event_new_stream_start ("again"));
  harness_set_info (camera.harness, &camera.info);
  harness_flush (camera.harness);
  camera.time = 0;
  fail_unless_equals_int (show (&camera, 0.4, 30), 2);
  camera.time = 3600 * GST_SECOND;
  fail_unless_equals_int (show (&camera, 3600.4, 90), 2);
  assert_messages (&camera, "learned 16;motion-start 0;");

  camera.time = 0;
  g_signal_emit_by_name (element, "reset");
  fail_unless_equals_int (show (&camera, 2, 30), 0);
  set_size (&camera, 128, 120);
  harness_set_info (camera.harness, &camera.info);
  fail_unless_equals_int (show (&camera, 4, NOBODY), 0);
  assert_messages (&camera, "motion-stop 0;learned 16;learned 36;");
}
GST_END_TEST

GST_START_TEST (a_pause_does_not_count_as_learning)
{
  g_auto (Camera) camera = camera_new (5, "clmotion");

  show (&camera, 0.1, NOBODY);
  camera.time = 10 * GST_SECOND;
  show (&camera, 12, NOBODY);
  assert_messages (&camera, "learned 110;");
}
GST_END_TEST

GST_START_TEST (sensitivity_decides_whether_a_faint_object_is_seen)
{
  g_auto (Camera) camera = camera_new (5, "clmotion min-area=50");

  memset (camera.room, 232, camera.info.size);
  show (&camera, 2, NOBODY);
  fail_unless_equals_int (show (&camera, 2.2, 10), 0);
  harness_set (camera.harness, "clmotion", "sensitivity", "1");
  show (&camera, 2.4, 100);
  assert_box (&camera, 100, 40, SIDE, SIDE, 2);
}
GST_END_TEST

/* Neither side is a multiple of the factor, which is 3. */
GST_START_TEST (masks_boxes_and_ignore_are_in_the_pixels_of_the_frame)
{
  g_auto (Camera) camera = camera_new (5, "clmotion min-area=1500 size=110 ignore=<0,0,400,50>");

  set_size (&camera, 323, 241);
  harness_set_info (camera.harness, &camera.info);
  show (&camera, 2, NOBODY);
  show (&camera, 2.2, 276);
  assert_box (&camera, 276, 51, 47, 37, 3);

  const GstClObject box = only_object (&camera);
  g_autofree guint8 *mask = bytes_of (gst_cl_buffer_get_mask (camera.output, NULL));
  GstClArea bounds = { G_MAXINT, G_MAXINT, 0, 0 };

  for (gint i = 0; i < (gint) camera.info.size; i++) {
    const gint x = i % camera.info.stride[0], y = i / camera.info.stride[0];

    if (mask[i])
      bounds = (GstClArea){ MIN (bounds.left, x), MIN (bounds.top, y), MAX (bounds.right, x + 1),
        y + 1 };
  }
  fail_unless (bounds.left == box.x && bounds.top == 51 && box.y == 51 && bounds.right == 323 &&
      box.x + box.width == 323 && bounds.bottom == box.y + box.height);
  harness_set (camera.harness, "clmotion", "min-area", "2200");
  fail_unless_equals_int (show (&camera, 2.4, 276), 0);
}
GST_END_TEST

static gboolean
is_all_covered (const Camera *camera)
{
  g_autofree guint8 *bytes = bytes_of (camera->output);

  return memcmp (bytes, bytes + 1, camera->info.size - 1) == 0;
}

GST_START_TEST (clredact_covers_every_frame_that_is_not_searched)
{
  const gboolean gmg = __i__;
  g_autofree gchar *line = g_strdup_printf (
      "%s min-area=50 ! clredact mode=fill", gmg ? "clgmg init-frames=8" : "clmotion");
  g_auto (Camera) camera = camera_new (5, line);
  g_autoptr (GstElement) element =
      gst_harness_find_element (camera.harness, gmg ? "clgmg" : "clmotion");
  g_autoptr (GString) covered = g_string_new (NULL);

  for (gint frame = 0; frame < (gmg ? 23 : 28); frame++) {
    gboolean learning;

    if (frame == 11)
      g_signal_emit_by_name (element, "reset");
    camera.light = frame < 23 ? 1 : 0.5;
    show (&camera, (frame + 0.5) / 5, NOBODY);
    gst_cl_buffer_get_mask (camera.output, &learning);
    fail_unless_equals_int (is_all_covered (&camera), learning);
    g_string_append_c (covered, learning ? '#' : '.');
  }
  fail_unless_equals_string (
      covered->str, gmg ? "########...########...." : "########...########....###..");
}
GST_END_TEST

GST_START_TEST (a_detector_before_clredact_searches_what_clmotion_did_not)
{
  g_auto (Camera) camera = camera_new (5,
      "clmotion min-area=50 ! clcascade within=motion interval=2 "
      "! clredact labels=<face> mode=fill");

  for (gint frame = 0; frame < 6; frame++) {
    gboolean learning;

    show (&camera, (frame + 0.5) / 5, NOBODY);
    gst_cl_buffer_get_mask (camera.output, &learning);
    fail_unless (learning);
    fail_if (is_all_covered (&camera));
  }
}
GST_END_TEST

static Suite *
watch_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("watch", &tests);

  tcase_add_loop_test (tests, a_day_has_the_same_events_at_any_rate, 0, 2);
  tcase_add_loop_test (tests, a_quick_fade_is_one_change_of_scene_at_any_rate, 0, 2);
  tcase_add_loop_test (tests, what_stood_there_at_the_start_leaves_no_ghost, 0, 2);
  tcase_add_test (tests, only_motion_that_lasts_raises_an_alarm);
  tcase_add_test (tests, the_model_outlives_a_reconnection_but_not_a_new_size_or_a_reset);
  tcase_add_test (tests, a_pause_does_not_count_as_learning);
  tcase_add_test (tests, sensitivity_decides_whether_a_faint_object_is_seen);
  tcase_add_test (tests, masks_boxes_and_ignore_are_in_the_pixels_of_the_frame);
  tcase_add_loop_test (tests, clredact_covers_every_frame_that_is_not_searched, 0, 2);
  tcase_add_test (tests, a_detector_before_clredact_searches_what_clmotion_did_not);
  return suite;
}

GST_CHECK_MAIN (watch)
