/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clwarp's pixels, against a plain resampler. */
#include "resample.h"

#include <gst/controller/controller.h>

static const gchar *const interpolations[] = { "nearest", "linear", "cubic" };
static const gchar *const borders[] = { "constant", "replicate", "reflect", "reflect-101", "wrap" };

/* Takes the output back to the source. */
static void
set_matrix (GstHarness *harness, const gdouble *matrix, gint count)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  for (gint i = 0; i < count; i++)
    g_string_append_printf (
        text, "%c%s", i ? ',' : '<', g_ascii_dtostr (number, sizeof number, matrix[i]));
  harness_set (harness, "clwarp", "matrix", g_string_append_c (text, '>')->str);
  harness_set (harness, "clwarp", "inverse", "true");
}

/* An affine matrix is in eighths, so that no position, not even the chroma's, needs rounding. For
 * the nearest neighbour the shift is such that none lies half way between two samples either. */
static void
draw_matrix (GRand *random, gdouble matrix[9], gboolean perspective, gint interpolation)
{
  do {
    for (gint i = 0; i < 6; i++) {
      const gint most = i % 3 == 2 ? 400 : 10;

      matrix[i] = perspective ? g_rand_double_range (random, -most, most) / 8
                              : g_rand_int_range (random, -most, most + 1) / 8.0;
      if (i % 3 == 2 && interpolation == NEAREST)
        matrix[i] += 1.0 / 64;
    }
  } while (fabs (matrix[0] * matrix[4] - matrix[1] * matrix[3]) < 0.1);
  matrix[2] += 60 - 70 * matrix[0] - 20 * matrix[1];
  matrix[5] += 30 - 70 * matrix[3] - 20 * matrix[4];
  matrix[6] = perspective ? g_rand_double_range (random, -2e-3, 2e-3) : 0;
  matrix[7] = perspective ? g_rand_double_range (random, -2e-3, 2e-3) : 0;
  matrix[8] = 1;
}

static void
check_random_warps (GstVideoFormat format, gint interpolation)
{
  static const GstVideoChromaSite sites[] = { GST_VIDEO_CHROMA_SITE_JPEG,
    GST_VIDEO_CHROMA_SITE_MPEG2, GST_VIDEO_CHROMA_SITE_COSITED };
  g_autoptr (GRand) random = g_rand_new_with_seed (format * 3 + interpolation);

  for (gint i = 0; i < 2 * N_BORDERS; i++) {
    const gint width = g_rand_int_range (random, 100, 200);
    GstVideoInfo info = video_info (format, width, g_rand_int_range (random, 50, 100));
    const gboolean perspective = i % 2;
    gdouble matrix[9];

    info.chroma_site = sites[i % G_N_ELEMENTS (sites)];

    g_autoptr (GstHarness) harness = harness_new (&info,
        "clwarp interpolation=%s border=%s ! capsfilter caps=video/x-raw,width=%d,height=%d",
        interpolations[interpolation], borders[i / 2], 130 + 3 * i, 33 + i);

    draw_matrix (random, matrix, perspective, interpolation);
    set_matrix (harness, matrix, perspective ? 9 : 6);
    assert_follows (harness, &info,
        on_black ((Recipe){ locate_by_matrix, matrix, interpolation, i / 2 }, &info),
        perspective ? 2e-3 : 0);
  }
}

GST_START_TEST (every_format_is_sampled_bilinearly_under_every_border)
{
  for (guint i = 0; i < G_N_ELEMENTS (all_formats); i++)
    check_random_warps (all_formats[i], LINEAR);
}
GST_END_TEST

/* From a mapping's third frame on, a CPU follows the plans that it wrote in the second. */
static void
assert_lasts (
    GstHarness *harness, const GstVideoInfo *info, const gdouble *matrix, gint border, gint padding)
{
  const Recipe recipe = on_black ((Recipe){ locate_by_matrix, matrix, LINEAR, border }, info);

  for (gint i = 0; i < 3; i++) {
    g_autoptr (GstBuffer) input = frame_of_noise (info, i);
    g_autoptr (GstBuffer) output = harness_process (harness, frame_padded (input, info, padding));
    const GstVideoInfo to = output_info (harness);

    fail_unless (share_of_wrong_samples (input, info, output, &to, recipe) == 0,
        "%s: frame %d of <%g, %g, ...> is wrong under border %d, with a padding of %d",
        info->finfo->name, i, matrix[0], matrix[1], border, padding);
  }
}

GST_START_TEST (a_gentle_warp_stays_right_while_it_lasts_and_when_anything_changes)
{
  const gdouble matrices[][9] = {
    { 1, 0.125, 3.25, -0.0625, 1, 9.5, 0, 0, 1 }, /* a slight turn */
    { -1, 0, 190.5, 0.125, -1, 20.25, 0, 0, 1 }, /* upside down */
    { 1.875, 0, -130, 0, 1.5, -20, 0, 0, 1 }, /* as wide as a patch allows, with blank spans */
    { 0.25, 0, 184, 0.25, 0.25, 18, 0, 0, 1 }, /* into the last column and row */
    { 0.5, -1, 40, 0.75, 0.5, -60, 0, 0, 1 }, /* steep */
  };
  GstVideoInfo info = video_info (all_formats[__i__], 200, 40);

  info.chroma_site = GST_VIDEO_CHROMA_SITE_MPEG2;

  g_autoptr (GstHarness) harness =
      harness_new (&info, "clwarp ! capsfilter caps=video/x-raw,width=200,height=40");

  for (guint i = 0; i < G_N_ELEMENTS (matrices); i++) {
    set_matrix (harness, matrices[i], 6);
    for (gint step = 0; step < 3; step++) {
      const gint border = step == 0 ? CONSTANT : REPLICATE;

      harness_set (harness, "clwarp", "border", borders[border]);
      assert_lasts (harness, &info, matrices[i], border, step == 2 ? 8 : 0);
    }
  }
}
GST_END_TEST

GST_START_TEST (nearest_and_cubic_sampling_follow_their_formulas)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_RGB,
    GST_VIDEO_FORMAT_P010_10LE };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    check_random_warps (formats[i], __i__ ? CUBIC : NEAREST);
}
GST_END_TEST

GST_START_TEST (frames_of_any_size_are_written_to_their_last_pixel)
{
  const gint sizes[][2] = { { 1, 1 }, { 1, 8 }, { 8, 1 }, { 2, 2 }, { 77, 101 }, { 193, 16 },
    { 63, 128 }, { 64, 128 }, { 321, 241 }, { 16384, 2 }, { 3, 16384 } };
  const gdouble nudge[9] = { 1, 0, 0.25, 0, 1, -0.5, 0, 0, 1 };

  for (gint format = 0; format < 7; format++) {
    GstVideoInfo info = video_info (all_formats[format], 16, 16);
    g_autoptr (GstHarness) harness = harness_new (&info, "clwarp border=reflect-101");

    for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
      info = video_info (all_formats[format], sizes[i][0], sizes[i][1]);
      info.chroma_site = GST_VIDEO_CHROMA_SITE_MPEG2;
      harness_set_info (harness, &info);
      set_matrix (harness, nudge, i % 2 ? 6 : 9);
      assert_follows (
          harness, &info, ((Recipe){ locate_by_matrix, nudge, LINEAR, REFLECT_101 }), 0);
      fail_unless_equals_int (output_info (harness).width, info.width);
    }
  }
}
GST_END_TEST

GST_START_TEST (padded_input_gives_the_same_bytes_each_time)
{
  const GstVideoInfo info = __i__ ? video_info (GST_VIDEO_FORMAT_NV12, 321, 241)
                                  : video_info (GST_VIDEO_FORMAT_RGB, 1921, 1080);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp angle=10");
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 1);
  g_autoptr (GstBuffer) first = harness_process (harness, gst_buffer_ref (input));
  g_autofree guint8 *expected = bytes_of (first);

  for (gint padding = 1; padding < 4; padding++) {
    g_autoptr (GstBuffer) output = harness_process (harness, frame_padded (input, &info, padding));

    fail_unless (gst_buffer_memcmp (output, 0, expected, info.size) == 0);
    /* The memory goes back to be used again, with its padding spoilt. */
    gst_buffer_memset (output, 0, 0x77, info.size);
  }
}
GST_END_TEST

GST_START_TEST (an_identity_passes_the_memory_through)
{
  const gchar *settings[] = { "", "matrix=\"<1,0,0,0,1,0>\"", "angle=360 interpolation=cubic" };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 77, 101);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp %s", settings[__i__]);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 1);
  g_autoptr (GstBuffer) once = harness_process (harness, gst_buffer_ref (input));
  g_autoptr (GstBuffer) twice = harness_process (harness, gst_buffer_ref (once));

  assert_same_picture (twice, input, &info);
  fail_unless (gst_buffer_peek_memory (twice, 0) == gst_buffer_peek_memory (once, 0));
}
GST_END_TEST

GST_START_TEST (the_fields_of_an_interlaced_frame_are_never_mixed)
{
  g_autofree gchar *remap = g_strconcat ("clremap calibration=",
      scratch_file ("lens.yml", "K: [50, 0, 32, 0, 50, 24, 0, 0, 1]\nD: [0.1, 0, 0, 0, 0]", -1),
      NULL);
  const gchar *mixing[] = { "clwarp angle=2", "clwarp shift-y=1", "clwarp ! video/x-raw,height=24",
    remap, "clstabilize", "clstabilize lookahead=1" };
  const gchar *harmless[] = { "clwarp", "clwarp shift-x=2.5", "clwarp matrix=<-1,0,63,0,1,0>" };
  const gchar *source = "videotestsrc num-buffers=4 ! video/x-raw,format=I420,width=64,height=48";

  for (guint i = 0; i < G_N_ELEMENTS (mixing); i++)
    assert_pipeline_fails (
        "put deinterlace", "%s,interlace-mode=interleaved ! %s ! fakesink", source, mixing[i]);
  for (guint i = 0; i < G_N_ELEMENTS (harmless); i++)
    fail_if (run_pipeline ("%s,interlace-mode=interleaved ! %s ! fakesink", source, harmless[i]));

  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 64, 48);
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;

  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp angle=2");
  GstBuffer *flagged = frame_filled (&info, 0);

  gst_buffer_unref (harness_process (harness, frame_filled (&info, 0)));
  GST_BUFFER_FLAG_SET (flagged, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  fail_unless_equals_int (gst_harness_push (harness, flagged), GST_FLOW_ERROR);
}
GST_END_TEST

GST_START_TEST (too_wide_a_frame_is_refused)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make ("clwarp", NULL));
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 33000, 2);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  fail_if (gst_pad_query_accept_caps (GST_PAD (element->sinkpads->data), caps));
}
GST_END_TEST

/* The expected values are those of the standards' colour bars. */
GST_START_TEST (the_border_colour_follows_format_and_colorimetry)
{
  const struct {
    const gchar *colorimetry;
    GstVideoFormat format;
    guint argb, expected[4];
  } cases[] = {
    { "bt601", GST_VIDEO_FORMAT_I420, 0xffff0000, { 81, 90, 240 } },
    { "bt709", GST_VIDEO_FORMAT_YV12, 0xffff0000, { 63, 102, 240 } },
    { "1:4:0:0", GST_VIDEO_FORMAT_NV21, 0xffff0000, { 76, 85, 255 } },
    { "bt601", GST_VIDEO_FORMAT_UYVY, 0xff0000ff, { 41, 240, 110 } },
    { "bt709", GST_VIDEO_FORMAT_P010_10LE, 0xffff0000, { 250, 409, 960 } },
    { NULL, GST_VIDEO_FORMAT_GRAY8, 0xff00ff00, { 150 } },
    { NULL, GST_VIDEO_FORMAT_GRAY16_BE, 0xffff0000, { 19595 } },
    { NULL, GST_VIDEO_FORMAT_ABGR, 0x40102030, { 0x10, 0x20, 0x30, 0x40 } },
    { NULL, GST_VIDEO_FORMAT_GBR, 0x40102030, { 0x10, 0x20, 0x30 } },
  };
  const gdouble shift[9] = { 1, 0, -20.5, 0, 1, 7.25, 0, 0, 1 };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    GstVideoInfo info = video_info (cases[i].format, 64, 48);
    Recipe recipe = { locate_by_matrix, shift, LINEAR, CONSTANT };

    if (cases[i].colorimetry)
      fail_unless (gst_video_colorimetry_from_string (&info.colorimetry, cases[i].colorimetry));
    memcpy (recipe.color, cases[i].expected, sizeof recipe.color);

    g_autoptr (GstHarness) harness =
        harness_new (&info, "clwarp shift-x=20.5 shift-y=-7.25 border-color=%u", cases[i].argb);

    assert_follows (harness, &info, recipe, 0);
  }
}
GST_END_TEST

GST_START_TEST (a_new_height_keeps_the_default_colorimetry_and_siting)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 64, 48);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clwarp ! capsfilter caps=video/x-raw,height=720");

  gst_harness_set_src_caps_str (
      harness, "video/x-raw,format=NV12,width=64,height=48,framerate=10/1");
  gst_buffer_unref (harness_process (harness, frame_filled (&info, 0)));

  const GstVideoInfo output = output_info (harness);

  fail_unless_equals_int (output.width, 960);
  fail_unless_equals_int (output.colorimetry.matrix, GST_VIDEO_COLOR_MATRIX_BT601);
  fail_unless_equals_int (output.chroma_site, GST_VIDEO_CHROMA_SITE_JPEG);
}
GST_END_TEST

GST_START_TEST (the_group_of_properties_set_last_wins)
{
  const struct {
    const gchar *property, *value;
    gdouble to_source[9];
  } steps[] = {
    { "angle", "90", { 0, -1, 64, 1, 0, 0, 0, 0, 1 } },
    { "matrix", "<2,0,10,0,4,0>", { 0.5, 0, -5, 0, 0.25, 0, 0, 0, 1 } },
    { "quad", "<42,8,10,8,10,24,42,24>", { -0.5, 0, 42, 0, 0.25, 8, 0, 0, 1 } },
    { "zoom", "2", { 0, -0.5, 48, 0.5, 0, 16, 0, 0, 1 } },
    { "matrix", "<1,0,3,0,1,0,0,0,-1>", { -1, 0, -3, 0, -1, 0, 0, 0, 1 } },
    { "matrix", "<>", { 0, -0.5, 48, 0.5, 0, 16, 0, 0, 1 } },
  };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 65, 65);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp border=wrap");

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    harness_set (harness, "clwarp", steps[i].property, steps[i].value);
    assert_follows (
        harness, &info, ((Recipe){ locate_by_matrix, steps[i].to_source, LINEAR, WRAP }), 0);
  }
}
GST_END_TEST

GST_START_TEST (the_picture_is_fitted_to_the_output_before_it_is_shifted)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 128, 96);
  const gdouble to_source[9] = { 2, 0, 0.5 - 2 * 5, 0, 4, 1.5, 0, 0, 1 };
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clwarp shift-x=5 ! capsfilter caps=video/x-raw,width=64,height=24");

  assert_follows (harness, &info, ((Recipe){ locate_by_matrix, to_source, LINEAR }), 0);
}
GST_END_TEST

GST_START_TEST (a_controller_moves_the_picture_frame_by_frame)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 48);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp");
  g_autoptr (GstElement) element = gst_harness_find_element (harness, "clwarp");
  g_autoptr (GstControlSource) ramp = gst_interpolation_control_source_new ();

  g_object_set (ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), 0, 0);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), GST_SECOND, 25);
  gst_object_add_control_binding (GST_OBJECT (element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (element), "shift-x", ramp));
  for (gint i = 0; i < 4; i++) {
    const gdouble to_source[9] = { 1, 0, -2.5 * i, 0, 1, 0, 0, 0, 1 };

    assert_follows (harness, &info, ((Recipe){ locate_by_matrix, to_source, LINEAR }), 0);
  }
}
GST_END_TEST

/* The first has its horizon on row 16. The others overflow OpenCV's fixed point. */
GST_START_TEST (horizons_and_huge_numbers_give_border_pixels)
{
  const gdouble matrices[][9] = { { 1, 0, 0, 0, 1, 1, 0, -0.0625, 1 },
    { 1e7, 0, -3e8, 0, 1, 0, 0, 0, 1 }, { 1, 0, 3e30, 0, 1, -1e12, 0, 0, 1 } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 40);

  for (gint border = CONSTANT; border <= REPLICATE; border++) {
    g_autoptr (GstHarness) harness =
        harness_new (&info, "clwarp border=%s border-color=0x505050", borders[border]);

    set_matrix (harness, matrices[__i__], __i__ ? 6 : 9);
    assert_follows (harness, &info,
        ((Recipe){ locate_by_matrix, matrices[__i__], LINEAR, border, { 0x50 } }), 0.011);
  }
}
GST_END_TEST

GST_START_TEST (a_bad_matrix_or_quad_is_refused_with_its_cause)
{
  const gchar *cases[][2] = { { "matrix=\"<1,0,0,1>\"", "matrix has 4 numbers" },
    { "matrix=\"<1,2,0,2,4,0>\"", "singular" },
    { "matrix=\"<0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9>\" inverse=true", "singular" },
    { "matrix=\"<1,0,(double)nan,0,1,0>\"", "not finite" },
    { "quad=\"<0,0,9,0,9,9>\"", "quad has 6 numbers" },
    { "quad=\"<0,0,9,0,0,9,9,9>\"", "not convex" },
    { "quad=\"<0,0,5,0,9,0,0,9>\"", "not convex" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_pipeline_fails (
        cases[i][1], "videotestsrc num-buffers=1 ! clwarp %s ! fakesink", cases[i][0]);
}
GST_END_TEST

static Suite *
warp_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("clwarp", &tests);

  tcase_add_test (tests, every_format_is_sampled_bilinearly_under_every_border);
  tcase_add_loop_test (
      tests, a_gentle_warp_stays_right_while_it_lasts_and_when_anything_changes, 0, 8);
  tcase_add_loop_test (tests, nearest_and_cubic_sampling_follow_their_formulas, 0, 2);
  tcase_add_test (tests, frames_of_any_size_are_written_to_their_last_pixel);
  tcase_add_loop_test (tests, padded_input_gives_the_same_bytes_each_time, 0, 2);
  tcase_add_loop_test (tests, an_identity_passes_the_memory_through, 0, 3);
  tcase_add_test (tests, the_fields_of_an_interlaced_frame_are_never_mixed);
  tcase_add_test (tests, too_wide_a_frame_is_refused);
  tcase_add_test (tests, the_border_colour_follows_format_and_colorimetry);
  tcase_add_test (tests, a_new_height_keeps_the_default_colorimetry_and_siting);
  tcase_add_test (tests, the_group_of_properties_set_last_wins);
  tcase_add_test (tests, the_picture_is_fitted_to_the_output_before_it_is_shifted);
  tcase_add_test (tests, a_controller_moves_the_picture_frame_by_frame);
  tcase_add_loop_test (tests, horizons_and_huge_numbers_give_border_pixels, 0, 3);
  tcase_add_test (tests, a_bad_matrix_or_quad_is_refused_with_its_cause);
  return suite;
}

GST_CHECK_MAIN (warp)
