/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clgmg's masks against a plain GMG, for each kind of input. */
#include "support.h"

#include <math.h>

#define LEVELS 16

typedef struct {
  guint init_frames, features;
  gdouble rate, min, max;
  gint smoothing;
} Setup;

static const Setup usual = { 5, 16, 0.1, 0, 255, 0 };

/* One pixel's list, with true weights in double precision. */
typedef struct {
  gint colors[64];
  gdouble weights[64];
  guint count;
} History;

static gboolean
observe (History *history, gint color, guint frame, const Setup *setup)
{
  const gboolean learning = frame < setup->init_frames;
  guint at = 0, lightest = 0;
  gdouble sum = 0;

  while (at < history->count && history->colors[at] != color)
    at++;

  const gdouble weight = at < history->count ? history->weights[at] : 0;
  const gdouble posterior = weight * 0.8 / (weight * 0.8 + (1 - weight) * 0.2);

  for (guint i = 0; i < history->count; i++) {
    history->weights[i] *= learning ? 1 : 1 - setup->rate;
    lightest = history->weights[i] < history->weights[lightest] ? i : lightest;
  }
  if (at == history->count) {
    at = history->count < setup->features ? history->count++ : lightest;
    history->colors[at] = color;
    history->weights[at] = 0;
  }
  history->weights[at] += learning ? 1 : setup->rate;

  for (guint i = 0; i < history->count; i++)
    sum += history->weights[i];
  for (guint i = 0; frame + 1 == MAX (setup->init_frames, 1) && i < history->count; i++)
    history->weights[i] /= sum;
  return !learning && 1 - posterior > 0.8;
}

/* A frame's samples: GStreamer's formats, or else so many channels of floats. */
typedef struct {
  GstVideoInfo info;
  gint channels;
} Input;

static gdouble
sample (const Input *input, const guint8 *data, gint component, gint x, gint y)
{
  const GstVideoInfo *info = &input->info;

  if (input->channels)
    return ((const gfloat *) data)[(y * info->width + x) * input->channels + component];

  const guint8 *at = data +
      GST_ROUND_UP_N (GST_VIDEO_INFO_COMP_OFFSET (info, component), info->finfo->bits > 8 ? 2 : 1) +
      (y >> info->finfo->h_sub[component]) * GST_VIDEO_INFO_COMP_STRIDE (info, component) +
      (x >> info->finfo->w_sub[component]) * GST_VIDEO_INFO_COMP_PSTRIDE (info, component);

  if (info->finfo->bits == 8)
    return *at;
  return GST_VIDEO_FORMAT_INFO_IS_LE (info->finfo) ? GST_READ_UINT16_LE (at)
                                                   : GST_READ_UINT16_BE (at);
}

static gint
color_at (const Input *input, const guint8 *data, gint x, gint y, const Setup *setup)
{
  const gint components =
      input->channels ? input->channels : (gint) input->info.finfo->n_components;
  gint color = 0;

  for (gint i = 0; i < MIN (components, 3); i++) {
    const gdouble value = sample (input, data, i, x, y);
    const gdouble level = (value - setup->min) * LEVELS / (setup->max - setup->min);

    color = color * 100 + (isnan (value) ? 99 : (gint) CLAMP (level, 0, LEVELS));
  }
  return color;
}

/* A still scene in which, each frame, a tenth of the samples take another value. */
static guint8 *
scene (const Input *input, guint frame)
{
  static const gfloat floats[] = { 0, 0.03f, 0.3f, 0.31f, 0.7f, 1, -4, 9, NAN, INFINITY };
  g_autoptr (GRand) still = g_rand_new_with_seed (1), changing = g_rand_new_with_seed (2 + frame);
  const gsize count = input->channels ? input->info.size / sizeof (gfloat) : input->info.size;
  guint8 *data = g_malloc (input->info.size);

  for (gsize i = 0; i < count; i++) {
    const guint32 normal = g_rand_int (still);
    const guint32 value = g_rand_int (changing) % 10 ? normal : g_rand_int (changing);

    if (input->channels)
      ((gfloat *) data)[i] = floats[value % G_N_ELEMENTS (floats)];
    else
      data[i] = (guint8) value;
  }
  return data;
}

static gboolean
majority (const gboolean *votes, gint width, gint height, gint x, gint y, gint side)
{
  gint sum = 0;

  for (gint v = y - side / 2; v <= y + side / 2; v++) {
    for (gint u = x - side / 2; u <= x + side / 2; u++)
      sum += votes[CLAMP (v, 0, height - 1) * width + CLAMP (u, 0, width - 1)];
  }
  return sum > side * side / 2;
}

static GstHarness *
gmg_harness (const Input *input, const Setup *setup, const gchar *properties)
{
  GstHarness *harness =
      harness_new (&input->info, "clgmg init-frames=%u max-features=%u smoothing=%d %s",
          setup->init_frames, setup->features, setup->smoothing, properties);

  gst_harness_set (harness, "clgmg", "learning-rate", setup->rate, NULL);
  return harness;
}

/* Returns how many mask pixels were foreground. */
static guint
compare (GstHarness *harness, const Input *input, const Setup *setup, guint frames)
{
  const gint width = input->info.width, height = input->info.height;
  g_autofree History *histories = g_new0 (History, (gsize) width * height);
  g_autofree gboolean *votes = g_new0 (gboolean, (gsize) width * height);
  guint foreground = 0;

  for (guint frame = 0; frame < frames; frame++) {
    g_autofree guint8 *data = scene (input, frame);
    g_autoptr (GstBuffer) output = harness_process (harness, frame_from (&input->info, data));
    gboolean learning;
    g_autofree guint8 *mask = bytes_of (gst_cl_buffer_get_mask (output, &learning));

    if (learning != (frame < setup->init_frames))
      fail ("learning is %d in frame %u", learning, frame);
    for (gint i = 0; i < width * height; i++)
      votes[i] = observe (
          &histories[i], color_at (input, data, i % width, i / width, setup), frame, setup);
    for (gint i = 0; i < width * height; i++) {
      const gint x = i % width, y = i / width;
      const guint8 expected = majority (votes, width, height, x, y, setup->smoothing) ? 255 : 0;

      if (mask[y * GST_ROUND_UP_4 (width) + x] != expected)
        fail ("%s %dx%d, frame %u at (%d, %d): not %u", input->info.finfo->name, width, height,
            frame, x, y, expected);
      foreground += expected > 0;
    }
  }
  return foreground;
}

static void
check_format (GstVideoFormat format, const Setup *setup, const gchar *properties, guint frames)
{
  const Input input = { video_info (format, 45, 13) };
  g_autoptr (GstHarness) harness = gmg_harness (&input, setup, properties);

  fail_unless (compare (harness, &input, setup, frames) > 100);
}

static const struct {
  GstVideoFormat format;
  gdouble max;
} formats[] = { { GST_VIDEO_FORMAT_GRAY8, 255 }, { GST_VIDEO_FORMAT_BGR, 255 },
  { GST_VIDEO_FORMAT_xRGB, 255 }, { GST_VIDEO_FORMAT_RGBA, 255 }, { GST_VIDEO_FORMAT_I420, 255 },
  { GST_VIDEO_FORMAT_YV12, 255 }, { GST_VIDEO_FORMAT_NV21, 255 }, { GST_VIDEO_FORMAT_UYVY, 255 },
  { GST_VIDEO_FORMAT_GRAY16_LE, 65535 }, { GST_VIDEO_FORMAT_GRAY16_BE, 65535 },
  { GST_VIDEO_FORMAT_RGBA64_LE, 65535 }, { GST_VIDEO_FORMAT_P010_10LE, 65472 } };

GST_START_TEST (each_format_gives_the_plain_models_mask)
{
  Setup setup = usual;

  setup.max = formats[__i__].max;
  check_format (formats[__i__].format, &setup, "", 30);
}
GST_END_TEST

GST_START_TEST (float_frames_give_the_plain_models_mask)
{
  const gint channels = (const gint[]){ 1, 3, 4 }[__i__];
  Input input = { video_info (GST_VIDEO_FORMAT_GRAY8, 45, 13), channels };
  Setup setup = usual;
  g_autoptr (GstHarness) harness = gmg_harness (&input, &setup, "max-value=1");
  g_autofree gchar *caps =
      g_strdup_printf ("video/x-cl-float,channels=%d,width=45,height=13,framerate=10/1", channels);

  setup.max = 1;
  input.info.size = sizeof (gfloat) * 45 * 13 * channels;
  gst_harness_set_src_caps_str (harness, caps);
  fail_unless (compare (harness, &input, &setup, 30) > 100);
}
GST_END_TEST

/* A room with noise and two dead pixels, which from frame 20 on has a warm square. It
 * comes as a thermal camera's counts, and as degrees in floats. The first frame is black. */
GST_START_TEST (thermal_video_needs_no_range)
{
  enum {
    SIDE = 48,
    SQUARE = 12
  };
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY16_LE, SIDE, SIDE);
  g_autoptr (GstHarness) harness = harness_new (&info, "clgmg init-frames=15 smoothing=3");
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  guint16 counts[SIDE * SIDE];
  gfloat degrees[SIDE * SIDE];

  if (__i__) {
    gst_harness_set_src_caps_str (
        harness, "video/x-cl-float,channels=1,width=48,height=48,framerate=10/1");
    info.size = sizeof degrees;
  }
  for (gint frame = 0; frame < 22; frame++) {
    gint found[2] = { 0 };

    for (gint i = 0; i < SIDE * SIDE; i++) {
      const gboolean warm = frame >= 20 && i % SIDE < SQUARE && i / SIDE < SQUARE;
      const gint value = 7900 + 6 * (i % SIDE) + g_rand_int_range (dice, 0, 6) + 200 * warm;

      counts[i] = GUINT16_TO_LE (!frame || i == 2000 ? 0 : i == 2100 ? G_MAXUINT16 : value);
      degrees[i] = frame ? (gfloat) value / 30 - 245 : 0;
    }

    g_autoptr (GstBuffer) output =
        harness_process (harness, frame_from (&info, __i__ ? (gpointer) degrees : counts));
    g_autofree guint8 *mask = bytes_of (gst_cl_buffer_get_mask (output, NULL));

    for (gint i = 0; i < SIDE * SIDE; i++)
      found[i % SIDE < SQUARE && i / SIDE < SQUARE] += mask[i] != 0;
    fail_unless (found[0] <= 4 && (frame < 20 || found[1] > 0.9 * SQUARE * SQUARE) &&
            (frame >= 20 || found[1] == 0),
        "frame %d: %d outside, %d inside", frame, found[0], found[1]);
  }
}
GST_END_TEST

GST_START_TEST (values_outside_the_range_take_its_ends)
{
  check_format (GST_VIDEO_FORMAT_GRAY16_LE, &(Setup){ 5, 16, 0.1, 20000, 41000 },
      "min-value=20000 max-value=41000", 30);
}
GST_END_TEST

GST_START_TEST (a_full_list_drops_its_lightest_color)
{
  const guint features = (const guint[]){ 1, 3, 64 }[__i__];

  check_format (GST_VIDEO_FORMAT_BGR, &(Setup){ 0, features, 0.1, 0, 255 }, "", 300);
}
GST_END_TEST

GST_START_TEST (weights_stay_right_through_long_runs_at_any_rate)
{
  const gdouble rate = (const gdouble[]){ 0, 0.003, 0.4, 1 }[__i__];

  check_format (GST_VIDEO_FORMAT_GRAY8, &(Setup){ 5, 16, rate, 0, 255 }, "", 400);
}
GST_END_TEST

GST_START_TEST (a_model_that_is_not_updated_stays_as_learned)
{
  const Input input = { video_info (GST_VIDEO_FORMAT_GRAY8, 45, 13) };
  g_autoptr (GstHarness) harness = gmg_harness (&input, &usual, "update-model=false");

  fail_unless (compare (harness, &input, &(Setup){ 5, 64, 0, 0, 255 }, 30) > 100);
}
GST_END_TEST

GST_START_TEST (each_new_size_is_learned_and_smoothed_as_if_alone)
{
  static const gint sizes[][2] = { { 77, 101 }, { 1, 1 }, { 1, 8 }, { 8, 1 }, { 193, 16 },
    { 64, 128 }, { 2071, 3 } };
  /* With one entry, nearly half of the pixels vote for foreground. */
  const Setup setup = { 2, 1, 0.1, 0, 255, __i__ ? 3 : 7 };
  Input input = { video_info (GST_VIDEO_FORMAT_BGR, 8, 8) };
  g_autoptr (GstHarness) harness = gmg_harness (&input, &setup, "");
  guint foreground = 0;

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    input.info = video_info (GST_VIDEO_FORMAT_BGR, sizes[i][0], sizes[i][1]);
    harness_set_info (harness, &input.info);
    foreground += compare (harness, &input, &setup, 5);
  }
  fail_unless (foreground > 1000);
}
GST_END_TEST

GST_START_TEST (all_255_levels_of_three_components_are_told_apart)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_BGR, 64, 4);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clgmg init-frames=1 smoothing=0 quantization-levels=255 output=mask");
  GstBuffer *changed = frame_filled (&info, 254);

  gst_buffer_unref (harness_process (harness, frame_filled (&info, 254)));
  for (gsize x = 0; x < 3; x++)
    gst_buffer_memset (changed, 3 * x + x, 255, 1);

  g_autoptr (GstBuffer) output = harness_process (harness, changed);
  const guint8 expected[64 * 4] = { 255, 255, 255 };

  gst_check_buffer_data (output, expected, sizeof expected);
}
GST_END_TEST

GST_START_TEST (padded_frames_pass_unchanged_and_give_the_same_mask)
{
  const Input input = { video_info (GST_VIDEO_FORMAT_NV12, 321, 241) };
  g_autoptr (GstHarness) packed = gmg_harness (&input, &usual, "");
  g_autoptr (GstHarness) padded = gmg_harness (&input, &usual, "");
  const GstVideoInfo gray = video_info (GST_VIDEO_FORMAT_GRAY8, 321, 241);

  for (guint i = 0; i < 8; i++) {
    g_autofree guint8 *data = scene (&input, i);
    g_autoptr (GstBuffer) frame = frame_from (&input.info, data);
    g_autoptr (GstBuffer) got = harness_process (padded, frame_padded (frame, &input.info, 13));
    g_autoptr (GstBuffer) wanted = harness_process (packed, gst_buffer_ref (frame));

    assert_same_picture (got, frame, &input.info);
    assert_same_picture (
        gst_cl_buffer_get_mask (got, NULL), gst_cl_buffer_get_mask (wanted, NULL), &gray);
  }
}
GST_END_TEST

GST_START_TEST (a_huge_frame_runs_or_the_error_gives_the_bytes)
{
#define HUGE_LINE \
  "videotestsrc num-buffers=1 pattern=black ! video/x-raw,format=GRAY8,width=%d,height=%d ! " \
  "clgmg max-features=%d ! fakesink"
  g_autofree gchar *error = run_pipeline (HUGE_LINE, 7680, 4320, 9);

  fail_unless (!error || strstr (error, "whose limit"), "%s", error);
  assert_pipeline_fails ("68719476736 bytes", HUGE_LINE, 16384, 16384, 64);
}
GST_END_TEST

GST_START_TEST (bad_settings_are_named)
{
#define LINE "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8 ! clgmg %s ! fakesink"
  assert_pipeline_fails ("must be odd", LINE, "smoothing=4");
  assert_pipeline_fails ("min-value must be below", LINE, "min-value=300");
  assert_pipeline_fails ("groups of 4", LINE, "ignore=\"<1,2,3>\"");
  assert_pipeline_fails ("Rectangle 2 of ignore", LINE, "ignore=\"<1,2,3,4,9,9,-3,4>\"");
}
GST_END_TEST

static Suite *
gmg_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("gmg", &tests);

  tcase_add_loop_test (tests, each_format_gives_the_plain_models_mask, 0, G_N_ELEMENTS (formats));
  tcase_add_loop_test (tests, float_frames_give_the_plain_models_mask, 0, 3);
  tcase_add_test (tests, values_outside_the_range_take_its_ends);
  tcase_add_loop_test (tests, a_full_list_drops_its_lightest_color, 0, 3);
  tcase_add_loop_test (tests, weights_stay_right_through_long_runs_at_any_rate, 0, 4);
  tcase_add_test (tests, a_model_that_is_not_updated_stays_as_learned);
  tcase_add_loop_test (tests, each_new_size_is_learned_and_smoothed_as_if_alone, 0, 2);
  tcase_add_test (tests, all_255_levels_of_three_components_are_told_apart);
  tcase_add_test (tests, padded_frames_pass_unchanged_and_give_the_same_mask);
  tcase_add_test (tests, a_huge_frame_runs_or_the_error_gives_the_bytes);
  tcase_add_test (tests, bad_settings_are_named);
  tcase_add_loop_test (tests, thermal_video_needs_no_range, 0, 2);
  return suite;
}

GST_CHECK_MAIN (gmg)
