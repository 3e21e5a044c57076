/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clremap's pixels, against a plain resampler and the formulas of lenses. */
#include "resample.h"

static const gchar *const borders[] = { "constant", "replicate", "reflect", "reflect-101", "wrap" };

/* Bilinear, so that it is the same between pixels, and exact in floats. It leaves the source on
 * every side. */
static void
locate_in_twist (gconstpointer data, gdouble *x, gdouble *y)
{
  const gdouble u = *x * 1.25 - 20 + *x * *y / 256;

  *y = *y * 1.5 - 9 - *x / 16;
  *x = u;
}

GST_START_TEST (a_map_moves_every_layout_under_every_border)
{
  for (gint i = 0; i < 11; i++) {
    GstVideoInfo info = video_info (all_formats[i], 171, 63);

    info.chroma_site = i % 2 ? GST_VIDEO_CHROMA_SITE_MPEG2 : GST_VIDEO_CHROMA_SITE_JPEG;

    g_autoptr (GstHarness) harness = harness_new (&info, "clremap");

    set_map (harness, 149, 55, locate_in_twist, NULL);
    for (gint border = 0; border < N_BORDERS; border++) {
      harness_set (harness, "clremap", "border", borders[border]);
      assert_follows (
          harness, &info, on_black ((Recipe){ locate_in_twist, NULL, LINEAR, border }, &info), 0);
    }
  }
}
GST_END_TEST

/* Neighbours lie thousands of pixels apart, with impossible numbers among them. */
static void
locate_wildly (gconstpointer data, gdouble *x, gdouble *y)
{
  const gdouble wild[] = { NAN, INFINITY, -INFINITY, 3e38, -3e38, 2147483648.0, -2147483648.0 };
  const guint hash = (guint) (*x * 7919 + *y * 104729) * 2654435761U >> 8;

  *x = hash % 5 == 0 ? wild[hash % 7] : hash % 160000 / 32.0 - 1000;
  *y = hash % 11 == 0 ? wild[hash / 7 % 7] : hash % 251 / 8.0 - 5;
}

GST_START_TEST (wild_and_impossible_coordinates_give_border_pixels)
{
  const gchar *interpolations[] = { "nearest", "linear", "cubic" };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 3000, 21);
  g_autoptr (GstHarness) harness = harness_new (&info, "clremap border-color=0x404040");

  set_map (harness, 90, 20, locate_wildly, NULL);
  for (gint i = 0; i < 3 * N_BORDERS; i++) {
    harness_set (harness, "clremap", "interpolation", interpolations[i % 3]);
    harness_set (harness, "clremap", "border", borders[i / 3]);
    assert_follows (harness, &info, ((Recipe){ locate_wildly, NULL, i % 3, i / 3, { 0x40 } }), 0);
  }
}
GST_END_TEST

GST_START_TEST (a_new_map_takes_over_with_its_size_at_the_next_frame)
{
  const gint sizes[][2] = { { 1, 1 }, { 1, 8 }, { 8, 1 }, { 193, 16 }, { 193, 16 }, { 64, 128 } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 77, 101);
  g_autoptr (GstHarness) harness = harness_new (&info, "clremap");
  gdouble shift[9] = { 1, 0, 0, 0, 1, 0, 0, 0, 1 };
  const Recipe recipe = on_black ((Recipe){ locate_by_matrix, shift, LINEAR }, &info);

  assert_follows (harness, &info, recipe, 0);
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    shift[2] += 1.25;
    set_map (harness, sizes[i][0], sizes[i][1], locate_by_matrix, shift);
    assert_follows (harness, &info, recipe, 0);
    fail_unless_equals_int (output_info (harness).width, sizes[i][0]);
    fail_unless_equals_int (output_info (harness).height, sizes[i][1]);
  }

  shift[2] = 0;
  gst_harness_set (harness, "clremap", "map-data", NULL, NULL);
  assert_follows (harness, &info, recipe, 0);
  fail_unless_equals_int (output_info (harness).width, info.width);
}
GST_END_TEST

/* Two pixels, which come from (3, 1) and (0, 2). */
static const gchar x_file[] = "P5 2 1 65535\n\0\3\0\0", y_file[] = "P5 2 1 65535\n\0\1\0\2";

GST_START_TEST (map_files_are_read_once)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 4, 3);
  g_autoptr (GstHarness) harness = harness_new (&info, "clremap map-x=%s map-y=%s",
      scratch_file ("x.pgm", x_file, sizeof x_file - 1),
      scratch_file ("y.pgm", y_file, sizeof y_file - 1));

  for (gint i = 0; i < 2; i++) {
    g_autoptr (GstBuffer) output = harness_process (harness, frame_from (&info, "abcdefghijkl"));

    fail_unless (gst_buffer_memcmp (output, 0, "hi", 2) == 0);
    scratch_file ("x.pgm", "gone", -1);
    harness_set (harness, "clremap", "border", "wrap");
  }
}
GST_END_TEST

typedef struct {
  gboolean fisheye;
  gdouble focal, k1, k2; /* for pictures of 160x120 */
  gdouble turn; /* the rectification: radians about the y axis */
  gdouble view_focal; /* of the projection */
  gdouble fold; /* the radius at which the lens's curve turns back */
  gdouble scale; /* of the stream */
} Lens;

static const gchar *
write_calibration (const Lens *lens, gboolean with_size)
{
  const gdouble c = cos (lens->turn), s = sin (lens->turn), f = lens->focal, v = lens->view_focal;
  g_autofree gchar *text = g_strdup_printf (
      "%sdistortion_model: %s\ncamera_matrix: [%g, 0, 79.5, 0, %g, 59.5, 0, 0, 1]\n"
      "distortion_coefficients: [%g, %g, 0, 0]\n"
      "rectification_matrix: [%.17g, 0, %.17g, 0, 1, 0, %.17g, 0, %.17g]\n"
      "projection_matrix: [%g, 0, 79.5, 0, 0, %g, 59.5, 0, 0, 0, 1, 0]\n",
      with_size ? "image_width: 160\nimage_height: 120\n" : "",
      lens->fisheye ? "equidistant" : "plumb_bob", f, f, lens->k1, lens->k2, c, s, -s, c, v, v);

  return scratch_file ("lens.yaml", text, -1);
}

static void
locate_by_lens (gconstpointer data, gdouble *x, gdouble *y)
{
  const Lens *lens = data;
  const gdouble cx = 80 * lens->scale - 0.5, cy = 60 * lens->scale - 0.5;
  const gdouble u = (*x - cx) / (lens->view_focal * lens->scale);
  const gdouble v = (*y - cy) / (lens->view_focal * lens->scale);
  const gdouble right = u * cos (lens->turn) - sin (lens->turn);
  const gdouble ahead = u * sin (lens->turn) + cos (lens->turn);
  const gdouble across = hypot (right, v);
  const gdouble r = lens->fisheye ? atan2 (across, ahead) : across / ahead;
  const gdouble radius =
      lens->focal * lens->scale * r * (1 + lens->k1 * pow (r, 2) + lens->k2 * pow (r, 4));

  *x = ahead > 0 && r < lens->fold ? cx + radius * right / across : NAN;
  *y = cy + radius * v / across;
}

GST_START_TEST (a_lens_follows_its_formula_and_shows_no_ghosts)
{
  const Lens lenses[] = {
    { FALSE, 130, -0.2, 0.05, 0.05, 120, INFINITY, 1 },
    { TRUE, 50, 0.03, 0.01, 0, 30, INFINITY, 1 },
    /* At twice the calibrated resolution. */
    { FALSE, 130, -0.2, 0.05, 0, 130, INFINITY, 2 },
    /* Zoomed out past the fold, where 1 + 3 k1 r^2 is 0. */
    { FALSE, 100, -1 / 3.0, 0, 0, 35, 1, 1 },
    /* Turned so far that half of the rays point backwards. */
    { TRUE, 50, 0, 0, 1.5, 30, INFINITY, 1 },
  };
  const Lens *lens = &lenses[__i__];
  const GstVideoInfo info =
      video_info (GST_VIDEO_FORMAT_GRAY8, (gint) (160 * lens->scale), (gint) (120 * lens->scale));
  g_autoptr (GstHarness) harness = harness_new (
      &info, "clremap calibration=%s border=replicate", write_calibration (lens, TRUE));

  /* A map is held in floats, and so is now and then rounded to the next 1/32 pixel. */
  assert_follows (harness, &info, ((Recipe){ locate_by_lens, lens, LINEAR, REPLICATE }), 3e-3);
}
GST_END_TEST

/* With its size, and without. */
GST_START_TEST (a_calibration_is_fitted_again_when_the_size_changes)
{
  Lens lens = { FALSE, 130, -0.2, 0.05, 0, 130, INFINITY };
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 160, 120);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clremap calibration=%s", write_calibration (&lens, __i__));

  for (gint i = __i__ - 1; i < 3; i++) {
    lens.scale = i < 0 ? 1 : i == 1 ? 0.5 : 1.5;
    info =
        video_info (GST_VIDEO_FORMAT_GRAY8, (gint) (160 * lens.scale), (gint) (120 * lens.scale));
    harness_set_info (harness, &info);
    assert_follows (harness, &info, ((Recipe){ locate_by_lens, &lens, LINEAR }), 3e-3);
  }
}
GST_END_TEST

/* Its principal point is the middle of 160x120. */
GST_START_TEST (a_calibration_without_a_size_is_only_for_frames_that_it_may_be_for)
{
  const Lens lens = { FALSE, 130, -0.2, 0.05, 0, 130, INFINITY, 1 };
  const gchar *path = write_calibration (&lens, FALSE);
  const gint refused[][2] = { { 320, 240 }, { 240, 180 }, { 106, 80 }, { 120, 160 }, { 160, 50 } };

  for (gint cropped = 0; cropped < 2; cropped++) {
    const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 170, cropped ? 70 : 110);
    g_autoptr (GstHarness) harness = harness_new (&info, "clremap calibration=%s", path);

    assert_follows (harness, &info, ((Recipe){ locate_by_lens, &lens, LINEAR }), 3e-3);

    g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

    fail_unless_equals_int (warning != NULL, cropped);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (refused); i++)
    assert_pipeline_fails ("add the image_width",
        "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=%d,height=%d "
        "! clremap calibration=%s ! fakesink",
        refused[i][0], refused[i][1], path);
}
GST_END_TEST

/* The share of the output that is white, when the source is white in a centred disc. */
static gdouble
share_of_disc (GstHarness *harness, const GstVideoInfo *info, gdouble radius)
{
  g_autofree guint8 *disc = g_malloc (info->size);
  gsize white = 0;

  for (gint y = 0; y < info->height; y++) {
    for (gint x = 0; x < info->width; x++)
      disc[y * info->width + x] = hypot (x - 79.5, y - 59.5) < radius ? 255 : 0;
  }

  g_autoptr (GstBuffer) output = harness_process (harness, frame_from (info, disc));
  g_autofree guint8 *bytes = bytes_of (output);

  for (gsize i = 0; i < info->size; i++)
    white += bytes[i] == 255;
  return (gdouble) white / (gdouble) info->size;
}

GST_START_TEST (alpha_gives_a_full_and_a_usable_picture_on_wide_lenses)
{
  /* The second folds inside its picture, and the last sees more than 180 degrees. */
  const Lens lenses[] = { { FALSE, 80, -0.3, 0.08, 0, 80 }, { FALSE, 90, -0.35, 0, 0, 90 },
    { TRUE, 70, 0.02, -0.01, 0.1, 70 }, { TRUE, 40, 0, 0, 0, 40 } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 160, 120);
  g_autoptr (GstHarness) harness = harness_new (
      &info, "clremap calibration=%s alpha=0", write_calibration (&lenses[__i__], TRUE));

  fail_unless_equals_float (share_of_disc (harness, &info, INFINITY), 1);

  const gdouble tight = share_of_disc (harness, &info, 40);

  harness_set (harness, "clremap", "alpha", "1");

  const gdouble whole = share_of_disc (harness, &info, 40);

  fail_unless (tight < 0.9 && whole < tight + 1e-3 && whole > 0.02, "%g and %g", tight, whole);
  fail_unless (share_of_disc (harness, &info, INFINITY) > 0.5);
}
GST_END_TEST

GST_START_TEST (what_cannot_be_used_is_refused_with_its_cause)
{
  const gchar *lens = write_calibration (&(Lens){ FALSE, 130, -0.2, 0.05, 0, 130 }, TRUE);
  const gchar *x = scratch_file ("x.pgm", x_file, sizeof x_file - 1);
  const gchar *y = scratch_file ("y.pgm", y_file, sizeof y_file - 1);
  const gchar *page = scratch_file ("page.yml", "<!DOCTYPE html><html></html>", -1);
  const gchar *source = "videotestsrc num-buffers=1 ! video/x-raw,width=320,height=180";

  assert_pipeline_fails ("for 160x120, and cannot be scaled to frames of 320x180",
      "%s ! clremap calibration=%s ! fakesink", source, lens);
  assert_pipeline_fails ("image_width: the calibration is for 160x120, and the frames are 240x320: "
                         "width and height are swapped",
      "videotestsrc ! video/x-raw,width=240,height=320 ! clremap calibration=%s ! fakesink", lens);
  assert_pipeline_fails (
      "lens.yaml", "%s ! clremap calibration=%s camera=1 ! fakesink", source, lens);
  assert_pipeline_fails ("lens.yaml", "%s ! clremap map=%s ! fakesink", source, lens);
  assert_pipeline_fails ("page.yml", "%s ! clremap calibration=%s ! fakesink", source, page);
  assert_pipeline_fails (
      "page.yml.missing", "%s ! clremap map=%s.missing ! fakesink", source, page);
  assert_pipeline_fails ("go together", "%s ! clremap map-x=%s ! fakesink", source, x);
  assert_pipeline_fails ("frames of 2x1, but downstream takes only 320x180",
      "%s ! clremap map-x=%s map-y=%s ! video/x-raw,width=320,height=180 ! fakesink", source, x, y);
}
GST_END_TEST

GST_START_TEST (map_data_that_does_not_fit_its_caps_is_refused)
{
  const gchar *cases[][2] = { { "application/x-map,width=4,height=4", "has 64 bytes" },
    { "application/x-map,width=4", "needs a buffer, and caps" },
    { "application/x-map,width=20000,height=1", "from 1 to 16384" } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 8, 8);
  g_autoptr (GstHarness) harness = harness_new (&info, "clremap");
  g_autoptr (GstBuffer) buffer = frame_filled (&info, 0);
  g_autoptr (GstCaps) caps = gst_caps_from_string (cases[__i__][0]);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  g_autoptr (GError) error = NULL;

  gst_harness_set (harness, "clremap", "map-data", sample, NULL);
  fail_unless_equals_int (gst_harness_push (harness, frame_filled (&info, 0)), GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);

  gst_message_parse_error (message, &error, NULL);
  fail_unless (strstr (error->message, cases[__i__][1]), "%s", error->message);
}
GST_END_TEST

static Suite *
remap_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("clremap", &tests);

  tcase_add_test (tests, a_map_moves_every_layout_under_every_border);
  tcase_add_test (tests, wild_and_impossible_coordinates_give_border_pixels);
  tcase_add_test (tests, a_new_map_takes_over_with_its_size_at_the_next_frame);
  tcase_add_test (tests, map_files_are_read_once);
  tcase_add_loop_test (tests, a_lens_follows_its_formula_and_shows_no_ghosts, 0, 5);
  tcase_add_loop_test (tests, a_calibration_is_fitted_again_when_the_size_changes, 0, 2);
  tcase_add_test (tests, a_calibration_without_a_size_is_only_for_frames_that_it_may_be_for);
  tcase_add_loop_test (tests, alpha_gives_a_full_and_a_usable_picture_on_wide_lenses, 0, 4);
  tcase_add_test (tests, what_cannot_be_used_is_refused_with_its_cause);
  tcase_add_loop_test (tests, map_data_that_does_not_fit_its_caps_is_refused, 0, 3);
  return suite;
}

GST_CHECK_MAIN (remap)
