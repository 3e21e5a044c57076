/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clstabilize's picture, on a texture filmed by a camera whose every move is known. */
#include "gstclcameramotionmeta.h"
#include "gstclmatrix.h"
#include "gstcloriginmeta.h"
#include "texture.h"

#define WIDTH 200
#define HEIGHT 150
#define CENTER ((GstClPosition){ (WIDTH - 1) / 2.0, (HEIGHT - 1) / 2.0 })
#define INFO ((GstVideoInfo[]){ video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT) })

/* A camera is the matrix from its pixels to the scene. */
static GstClMatrix
camera_at (gdouble x, gdouble y)
{
  return (GstClMatrix){ { 1, 0, x, 0, 1, y, 0, 0, 1 } };
}

/* From -1 to 1, and 0 in the first frame. */
static gdouble
jitter (gint frame, gint axis)
{
  return frame ? 2 * lattice (frame, axis, 7) - 1 : 0;
}

/* Shakes in the ways that the motion model of that index covers. */
static GstClMatrix
shaky_camera (gint frame, gdouble pan, gint model)
{
  const gdouble roll = model > 0, tilt = model > 1;
  GstClMatrix camera = gst_cl_matrix_multiply (
      camera_at (pan + 4 * jitter (frame, 0), 4 * jitter (frame, 1)),
      gst_cl_matrix_rotate (CENTER, roll * jitter (frame, 2), 1 + roll * jitter (frame, 3) / 100));

  camera.m[6] = tilt * 1e-4 * jitter (frame, 4);
  camera.m[7] = tilt * 1e-4 * jitter (frame, 5);
  return camera;
}

/* Another texture covers the scene from @walker to 50 pixels right of it. */
static GstBuffer *
film (GstClMatrix camera, guint scene, gdouble walker)
{
  guint8 pixels[HEIGHT][WIDTH];

  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++) {
      const GstClPosition at = gst_cl_matrix_apply (camera, (GstClPosition){ x, y });

      pixels[y][x] = at.x >= walker && at.x < walker + 50 ? texture_at (at.x - walker, at.y, 99)
                                                          : texture_at (at.x, at.y, scene);
    }
  }
  return frame_from (INFO, pixels);
}

/* The place in the scene that a position of @output shows. */
static GstClPosition
seen_at (GstBuffer *output, GstClMatrix camera, GstClPosition position)
{
  fail_unless (gst_cl_buffer_map_to_source (output, &position.x, &position.y));
  return gst_cl_matrix_apply (camera, position);
}

static gdouble
distance (GstClPosition a, GstClPosition b)
{
  return hypot (a.x - b.x, a.y - b.y);
}

/* Films one frame, and says what the centre of the output shows. */
static GstClPosition
look (GstHarness *harness, GstClMatrix camera, guint scene)
{
  g_autoptr (GstBuffer) output = harness_process (harness, film (camera, scene, INFINITY));

  return seen_at (output, camera, CENTER);
}

static const gchar *const models[] = { "translation", "similarity", "perspective" };

GST_START_TEST (a_tripod_holds_the_scene_still_while_someone_walks_through)
{
  g_autoptr (GstHarness) harness =
      harness_new (INFO, "clstabilize tripod=true motion=%s", models[__i__]);

  for (gint i = 0; i < 25; i++) {
    const GstClMatrix camera = shaky_camera (i, 0, __i__);
    g_autoptr (GstBuffer) output = harness_process (harness, film (camera, 0, 50 + 1.5 * i));
    g_autofree guint8 *pixels = bytes_of (output);
    gdouble error = 0;

    /* The default crop starts a tenth of the way in, and shows four fifths. */
    for (gint corner = 0; corner < 4; corner++) {
      const GstClPosition at = { corner & 1 ? WIDTH - 1 : 0, corner & 2 ? HEIGHT - 1 : 0 };
      const gdouble miss = distance (
          seen_at (output, camera, at), (GstClPosition){ 19.9 + 0.8 * at.x, 14.9 + 0.8 * at.y });

      fail_unless (miss < 0.2, "frame %d is off by %g", i, miss);
    }
    for (gint y = 0; y < HEIGHT; y++)
      error += abs (pixels[y * WIDTH + 10] - texture_at (27.9, 14.9 + 0.8 * y, 0));
    fail_unless (error / HEIGHT < 1.2, "frame %d differs by %g", i, error / HEIGHT);
  }
}
GST_END_TEST

static GstClPosition
apply (const gdouble numbers[9], GstClPosition position)
{
  GstClMatrix matrix;

  memcpy (matrix.m, numbers, sizeof matrix.m);
  return gst_cl_matrix_apply (matrix, position);
}

GST_START_TEST (each_frame_tells_the_cameras_motion_and_its_correction)
{
  enum {
    COUNT = 8,
    CUT = 5
  };
  const GstClPosition at = { 30, 120 };
  g_autoptr (GstHarness) harness =
      harness_new (INFO, "clstabilize motion=%s lookahead=%d", models[__i__], 2 * __i__);

  for (gint i = 0; i < COUNT; i++)
    gst_harness_push (harness, film (shaky_camera (i, i, __i__), i >= CUT, INFINITY));
  gst_harness_push_event (harness, gst_event_new_eos ());
  for (gint i = 0; i < COUNT; i++) {
    g_autoptr (GstBuffer) output = gst_harness_pull (harness);
    const GstClMatrix now = shaky_camera (i, i, __i__);
    GstClCameraMotion camera;

    fail_unless (gst_cl_buffer_get_camera_motion (output, &camera));
    fail_unless_equals_int (camera.cut, i == 0 || i == CUT);
    fail_unless (camera.motion[8] == 1 && camera.correction[8] == 1);

    const GstClPosition before =
        gst_cl_matrix_apply (camera.cut ? now : shaky_camera (i - 1, i - 1, __i__), at);

    fail_unless (distance (gst_cl_matrix_apply (now, apply (camera.motion, at)), before) < 0.2);
    fail_unless (distance (seen_at (output, GST_CL_MATRIX_IDENTITY, apply (camera.correction, at)),
                     at) < 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (a_bus_that_fills_most_of_the_picture_is_not_taken_for_the_scene)
{
  const gint speed = 5, roof = HEIGHT * 3 / 10;
  g_autoptr (GstHarness) harness = harness_new (INFO, "clstabilize");

  for (gint front = 0; front < WIDTH + 5 * speed; front += speed) {
    guint8 pixels[HEIGHT][WIDTH];
    GstClCameraMotion camera;

    for (gint y = 0; y < HEIGHT; y++) {
      for (gint x = 0; x < WIDTH; x++)
        pixels[y][x] =
            y >= roof && x < front ? texture_at (x - front, y, 99) : texture_at (x, y, 0);
    }

    g_autoptr (GstBuffer) output = harness_process (harness, frame_from (INFO, pixels));

    fail_unless (gst_cl_buffer_get_camera_motion (output, &camera));
    fail_unless (distance (apply (camera.motion, CENTER), CENTER) < 0.5, "moved at %d", front);
    fail_unless_equals_int (camera.cut, front == 0);
  }
}
GST_END_TEST

GST_START_TEST (a_pan_keeps_its_travel_and_loses_its_shake)
{
  enum {
    COUNT = 70
  };
  g_autoptr (GstHarness) harness =
      harness_new (INFO, "clstabilize smoothing=8 crop=0.15 lookahead=%d", 15 * __i__);
  GstClPosition seen[COUNT];
  gdouble shake = 0;

  for (gint i = 0; i < COUNT; i++)
    gst_harness_push (harness, film (shaky_camera (i, 3 * i, 1), 0, INFINITY));
  gst_harness_push_event (harness, gst_event_new_eos ());
  for (gint i = 0; i < COUNT; i++) {
    g_autoptr (GstBuffer) output = gst_harness_pull (harness);

    seen[i] = seen_at (output, shaky_camera (i, 3 * i, 1), CENTER);
    if (i >= 2)
      shake += hypot (seen[i].x - 2 * seen[i - 1].x + seen[i - 2].x,
          seen[i].y - 2 * seen[i - 1].y + seen[i - 2].y);
  }
  fail_unless (fabs ((seen[COUNT - 1].x - seen[0].x) / (3 * (COUNT - 1)) - 1) < 0.1);
  fail_unless (shake / COUNT < (__i__ ? 0.15 : 0.4), "%g of about 7 is left", shake / COUNT);
}
GST_END_TEST

GST_START_TEST (no_border_shows_however_the_camera_swings)
{
  static const gchar *const settings[] = { "", "tripod=true", "motion=perspective" };
  g_autoptr (GstHarness) harness =
      harness_new (INFO, "clstabilize interpolation=cubic %s", settings[__i__]);

  for (gint i = 0; i < 30; i++) {
    const GstClMatrix camera =
        gst_cl_matrix_multiply (camera_at (60 * sin (i / 5.0), 40 * sin (i / 4.0)),
            gst_cl_matrix_rotate (CENTER, 10 * sin (i / 6.0), 1));
    g_autoptr (GstBuffer) output = harness_process (harness, film (camera, 0, INFINITY));

    for (gint corner = 0; corner < 4; corner++) {
      const GstClPosition at = seen_at (output, GST_CL_MATRIX_IDENTITY,
          (GstClPosition){ corner & 1 ? WIDTH - 1 : 0, corner & 2 ? HEIGHT - 1 : 0 });

      fail_unless (at.x >= 2 && at.x <= WIDTH - 3 && at.y >= 2 && at.y <= HEIGHT - 3);
    }
  }
}
GST_END_TEST

GST_START_TEST (with_no_crop_the_scale_is_kept_and_the_border_shows)
{
  g_autoptr (GstHarness) harness =
      harness_new (INFO, "clstabilize tripod=true crop=0 border-color=0xffffffff");

  look (harness, camera_at (0, 0), 0);

  g_autoptr (GstBuffer) output = harness_process (harness, film (camera_at (9, 0), 0, INFINITY));
  g_autofree guint8 *pixels = bytes_of (output);

  fail_unless_equals_int (pixels[70 * WIDTH + 7], 255);
  for (gint x = 10; x < WIDTH; x++)
    fail_unless (abs (pixels[70 * WIDTH + x] - texture_at (x, 70, 0)) <= 1);
}
GST_END_TEST

GST_START_TEST (a_cut_centres_the_view_and_locks_on_the_new_scene)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "clstabilize tripod=true");

  look (harness, camera_at (0, 0), 0);
  fail_unless (distance (look (harness, camera_at (8, 5), 0), CENTER) < 0.1);
  fail_unless (distance (look (harness, camera_at (0, 0), 1), CENTER) < 1e-6);
  fail_unless (distance (look (harness, camera_at (-6, 3), 1), CENTER) < 0.1);
}
GST_END_TEST

GST_START_TEST (featureless_frames_neither_move_the_view_nor_break_the_lock)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "clstabilize tripod=true");

  gst_buffer_unref (harness_process (harness, frame_filled (INFO, 0)));
  look (harness, camera_at (0, 0), 0);
  look (harness, camera_at (8, 5), 0);
  for (gint i = 0; i < 5; i++) {
    g_autoptr (GstBuffer) blank = frame_filled (INFO, 60 * i);
    g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (blank));

    assert_same_picture (output, blank, INFO);
    fail_unless (distance (seen_at (output, camera_at (8, 5), CENTER), CENTER) < 0.1);
  }
  fail_unless (distance (look (harness, camera_at (-2, 7), 0), CENTER) < 0.1);
}
GST_END_TEST

GST_START_TEST (objects_stay_with_their_frame_and_follow_its_picture)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "clstabilize tripod=true lookahead=2");

  for (gint i = 0; i < 4; i++) {
    GstBuffer *frame = film (camera_at (3 * i, 0), 0, INFINITY);

    gst_cl_buffer_set_objects (frame,
        &(GstClObject){ i, GST_CL_NO_ID, g_intern_string ("post"), 60 - 3 * i, 55, 40, 20 }, 1);
    gst_harness_push (harness, frame);
  }
  gst_harness_push_event (harness, gst_event_new_eos ());
  for (gint i = 0; i < 4; i++) {
    g_autoptr (GstBuffer) output = gst_harness_pull (harness);
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
    const GstClObject *post = &g_array_index (objects, GstClObject, 0);

    fail_unless (objects->len == 1 && post->id == i);
    fail_unless (abs (post->x - 50) <= 1 && abs (post->y - 50) <= 1 && abs (post->width - 50) <= 2);
  }
}
GST_END_TEST

GST_START_TEST (the_same_input_gives_the_same_bytes)
{
  g_autoptr (GstHarness) first = harness_new (INFO, "clstabilize");
  g_autoptr (GstHarness) second = harness_new (INFO, "clstabilize");

  for (gint i = 0; i < 10; i++) {
    g_autoptr (GstBuffer) frame = film (shaky_camera (i, i, 1), 0, 3 * i);
    g_autoptr (GstBuffer) a = harness_process (first, gst_buffer_ref (frame));
    g_autoptr (GstBuffer) b = harness_process (second, frame_padded (frame, INFO, 12));

    assert_same_picture (a, b, INFO);
  }
}
GST_END_TEST

GST_START_TEST (a_still_picture_of_any_size_passes_unchanged)
{
  static const GstClSize sizes[] = { { 1, 1 }, { 1, 8 }, { 8, 1 }, { 77, 101 }, { 193, 16 },
    { 321, 241 }, { 16384, 20 }, { 1921, 1080 } };
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB };
  g_autoptr (GstHarness) uncropped = harness_new (INFO, "clstabilize crop=0");
  g_autoptr (GstHarness) cropped = harness_new (INFO, "clstabilize crop=0.25");

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    const GstVideoInfo info = video_info (formats[i % 2], sizes[i].width, sizes[i].height);
    g_autoptr (GstBuffer) frame = frame_of_noise (&info, i);

    harness_set_info (uncropped, &info);
    harness_set_info (cropped, &info);
    for (gint repeat = 0; repeat < 2; repeat++) {
      g_autoptr (GstBuffer) output = harness_process (uncropped, gst_buffer_ref (frame));

      assert_same_picture (output, frame, &info);
      gst_buffer_unref (harness_process (cropped, gst_buffer_ref (frame)));
    }
  }
}
GST_END_TEST

static Suite *
stabilize_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("clstabilize", &tests);

  tcase_add_loop_test (tests, a_tripod_holds_the_scene_still_while_someone_walks_through, 0, 3);
  tcase_add_loop_test (tests, each_frame_tells_the_cameras_motion_and_its_correction, 0, 3);
  tcase_add_loop_test (tests, a_pan_keeps_its_travel_and_loses_its_shake, 0, 2);
  tcase_add_test (tests, a_bus_that_fills_most_of_the_picture_is_not_taken_for_the_scene);
  tcase_add_loop_test (tests, no_border_shows_however_the_camera_swings, 0, 3);
  tcase_add_test (tests, with_no_crop_the_scale_is_kept_and_the_border_shows);
  tcase_add_test (tests, a_cut_centres_the_view_and_locks_on_the_new_scene);
  tcase_add_test (tests, featureless_frames_neither_move_the_view_nor_break_the_lock);
  tcase_add_test (tests, objects_stay_with_their_frame_and_follow_its_picture);
  tcase_add_test (tests, the_same_input_gives_the_same_bytes);
  tcase_add_test (tests, a_still_picture_of_any_size_passes_unchanged);
  return suite;
}

GST_CHECK_MAIN (stabilize)
