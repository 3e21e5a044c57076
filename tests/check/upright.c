/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turned streams and pixels that are not square. videoflip is the reference for the turns. */
#include "device.h"

#define WIDTH 96
#define HEIGHT 144

/* Each tag, videoflip's direction that obeys it, and the one that makes such a stream. */
static const gchar *const turns[][3] = {
  { "rotate-90", "90r", "90l" },
  { "rotate-180", "180", "180" },
  { "rotate-270", "90l", "90r" },
  { "flip-rotate-0", "horiz", "horiz" },
  { "flip-rotate-90", "ur-ll", "ur-ll" },
  { "flip-rotate-180", "vert", "vert" },
  { "flip-rotate-270", "ul-lr", "ul-lr" },
};

static void
tag (GstHarness *harness, const gchar *orientation, GstTagScope scope)
{
  GstTagList *tags = gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, orientation, NULL);

  gst_tag_list_set_scope (tags, scope);
  fail_unless (gst_harness_push_event (harness, gst_event_new_tag (tags)));
}

/* The scene, with no metadata. */
static GstBuffer *
picture (const GstVideoInfo *info, guint number)
{
  g_autoptr (GstBuffer) frame = scene (info, number);

  return gst_buffer_copy_region (frame, GST_BUFFER_COPY_MEMORY, 0, -1);
}

/* Takes @frame, and updates @info. */
static GstBuffer *
flip (GstBuffer *frame, GstVideoInfo *info, const gchar *direction)
{
  g_autoptr (GstHarness) harness = harness_new (info, "videoflip video-direction=%s", direction);
  g_autoptr (GstBuffer) flipped = harness_process (harness, frame);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);

  fail_unless (gst_video_info_from_caps (info, caps));
  return gst_buffer_copy_region (flipped, GST_BUFFER_COPY_MEMORY, 0, -1);
}

/* A grey picture in which each pixel counts the boxes over it, and then turned. */
static GstBuffer *
paint_boxes (GstBuffer *frame, const GstVideoInfo *info, const gchar *direction)
{
  GstVideoInfo gray = video_info (GST_VIDEO_FORMAT_GRAY8, info->width, info->height);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autofree guint8 *counts = g_malloc0 (gray.size);

  fail_unless (objects->len > 0);
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *box = &g_array_index (objects, GstClObject, i);

    fail_unless (box->x >= 0 && box->x + box->width <= info->width);
    fail_unless (box->y >= 0 && box->y + box->height <= info->height);
    for (gint at = 0; at < box->width * box->height; at++)
      counts[(box->y + at / box->width) * gray.stride[0] + box->x + at % box->width]++;
  }
  return flip (frame_from (&gray, counts), &gray, direction);
}

static gchar *
detector (guint index)
{
  g_autofree gchar *cascade = busy ("clcascade");
  const gchar *forms[] = { "%s", "clgmg init-frames=1 smoothing=0 ! %s moving=0.1",
    "%s label=outer ! clhog within=outer min-height=10 "
    "hit-threshold=-2 "
    "min-neighbors=0 scale-factor=1.5" };

  return g_strdup_printf (forms[index], cascade);
}

/* Shows two frames, each turned by @made, and returns the second's boxes, turned by @back. */
static GstBuffer *
detect (const gchar *line, GstVideoFormat format, const gchar *made, const gchar *orientation,
    const gchar *back)
{
  g_autoptr (GstHarness) harness = NULL;
  g_autoptr (GstBuffer) output = NULL;
  GstVideoInfo info;

  for (guint number = 0; number < 2; number++) {
    info = video_info (format, WIDTH, HEIGHT);

    GstBuffer *input = flip (picture (&info, 8 * number), &info, made);

    if (!harness)
      harness = harness_new (&info, "%s", line);
    if (orientation)
      tag (harness, orientation, GST_TAG_SCOPE_GLOBAL);
    gst_clear_buffer (&output);
    output = harness_process (harness, input);
  }

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);

  fail_unless (gst_video_info_from_caps (&info, caps));
  return paint_boxes (output, &info, back);
}

static void
assert_same_boxes (GstBuffer *actual, GstBuffer *expected)
{
  const GstVideoInfo gray = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);

  assert_same_picture (actual, expected, &gray);
  gst_buffer_unref (actual);
}

GST_START_TEST (a_tagged_stream_gives_the_upright_boxes_in_its_own_pixels)
{
  const GstVideoFormat format = __i__ % 2 ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_FORMAT_I420;
  g_autofree gchar *line = detector (__i__ / 2);
  g_autoptr (GstBuffer) expected = detect (line, format, "identity", NULL, "identity");

  for (gsize i = 0; i < G_N_ELEMENTS (turns); i++)
    assert_same_boxes (detect (line, format, turns[i][2], turns[i][0], turns[i][1]), expected);
}
GST_END_TEST

GST_START_TEST (a_picture_that_was_turned_upstream_is_not_turned_again)
{
  /* What stands before and after the detector, and the direction that is then still needed. */
  const gchar *cases[][3] = {
    { "videoflip video-direction=auto ! queue !", "", "identity" },
    { "( videoflip video-direction=auto ) ! tee !", "", "identity" },
    { "videoflip video-direction=90r !", "", "identity" },
    { "clwarp matrix=<0,-1,95,1,0,0> ! video/x-raw,width=96,height=144 !", "", "identity" },
    { "videoflip video-direction=horiz !", "", "ur-ll" },
    { "clwarp !", "", "90r" },
    { "clwarp angle=180 ! queue ! videoflip video-direction=horiz !", "", "ul-lr" },
    { "videoflip video-direction=horiz ! clwarp matrix=<0,-1,95,1,0,0> "
      "! video/x-raw,width=96,height=144 ! clwarp angle=180 !",
        "", "horiz" },
    { "videoflip video-direction=180 !", "orientation=90l", "90l" },
  };
  g_autofree gchar *cascade = detector (0);
  g_autoptr (GstBuffer) expected =
      detect (cascade, GST_VIDEO_FORMAT_I420, "identity", NULL, "identity");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *line = g_strjoin (" ", "identity !", cases[i][0], cascade, cases[i][1], NULL);

    assert_same_boxes (
        detect (line, GST_VIDEO_FORMAT_I420, "90l", "rotate-90", cases[i][2]), expected);
  }
}
GST_END_TEST

/* A JPEG, or a PNG whose Exif has the other byte order. */
static const gchar *
write_photo (gboolean png, guint8 orientation)
{
  const guint8 segment[] = { 0xff, 0xe1, 0, 34, 'E', 'x', 'i', 'f', 0, 0, 'M', 'M', 0, 42, 0, 0, 0,
    8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0, 0, 0, 0, 0 };
  /* Decoders ignore the wrong checksum of a chunk that they do not need. */
  const guint8 chunk[] = { 0, 0, 0, 26, 'e', 'X', 'I', 'f', 'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12,
    1, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", png ? "pngenc" : "jpegenc");
  g_autoptr (GstBuffer) coded = harness_process (harness, picture (&info, 0));
  g_autofree guint8 *bytes = bytes_of (coded);
  g_autoptr (GString) file =
      g_string_new_len ((gchar *) bytes, (gssize) gst_buffer_get_size (coded));

  g_string_insert_len (file, png ? 33 : 2, (const gchar *) (png ? chunk : segment),
      png ? sizeof chunk : sizeof segment);
  return scratch_file ("photo", file->str, (gssize) file->len);
}

static gchar *
report_photo (const gchar *path, const gchar *before, const gchar *orientation)
{
  g_autofree gchar *cascade = detector (0);
  const gchar *report = scratch_path ("report");
  gchar *text;

  fail_if (run_pipeline ("filesrc location=%s ! decodebin ! videoconvert ! %s ! %s orientation=%s "
                         "! clreport format=mot location=%s ! fakesink",
      path, before, cascade, orientation, report));
  fail_unless (g_file_get_contents (report, &text, NULL, NULL) && *text);
  return text;
}

GST_START_TEST (a_photo_is_searched_as_its_exif_says_whatever_decodes_it)
{
  /* In Exif's order, from 2. */
  const gchar *const rotations[] = { "horiz", "180", "vert", "ul-lr", "90r", "ur-ll", "90l" };
  /* On GStreamer 1.22, the mixer leaks an allocator that it is offered. */
  const gchar *const movers[] = { "videoflip video-direction=90r",
    "compositor ! identity drop-allocation=true" };

  for (guint i = 0; i < G_N_ELEMENTS (rotations) + G_N_ELEMENTS (movers); i++) {
    const gboolean moved = i >= G_N_ELEMENTS (rotations);
    const gchar *before = moved ? movers[i - G_N_ELEMENTS (rotations)] : "identity";
    const gchar *path = write_photo (__i__, moved ? 6 : i + 2);
    g_autofree gchar *actual = report_photo (path, before, "auto");
    g_autofree gchar *expected = report_photo (path, before, moved ? "identity" : rotations[i]);
    g_autofree gchar *wrong = report_photo (path, before, moved ? "90r" : "identity");

    assert_same_text (actual, expected, before);
    fail_if (g_str_equal (actual, wrong));
  }
}
GST_END_TEST

GST_START_TEST (a_tag_lasts_for_its_stream_and_overrules_a_global_one)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, WIDTH, HEIGHT);
  g_autofree gchar *line = detector (0);
  g_autofree gchar *turned = g_strconcat (line, " orientation=180", NULL);
  g_autofree gchar *plain = describe_alone (line, &info, 1);
  g_autofree gchar *upside_down = describe_alone (turned, &info, 1);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);

  fail_if (g_str_equal (plain, upside_down));
  tag (harness, "rotate-180", GST_TAG_SCOPE_STREAM);
  tag (harness, "rotate-90", GST_TAG_SCOPE_GLOBAL);
  gst_harness_push_event (harness, gst_event_new_tag (gst_tag_list_new (GST_TAG_BITRATE, 1, NULL)));
  harness_flush (harness);
  for (guint i = 0; i < 2; i++) {
    g_autofree gchar *actual = describe_scene (harness, &info, 1, 0);

    assert_same_text (actual, i ? plain : upside_down, line);
    harness_restart (harness, &info);
  }
}
GST_END_TEST

/* A square of 40 pixels on the screen, dark above and bright below, is one window of the cascade.
 */
GST_START_TEST (pixels_that_are_not_square_are_searched_as_they_are_displayed)
{
  const gint across = __i__ ? 1 : 2, down = __i__ ? 2 : 1;
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 40 / across, 40 / down);
  g_autofree gchar *cascade = busy ("clcascade");

  info.par_n = across;
  info.par_d = down;

  g_autoptr (GstHarness) harness =
      harness_new (&info, "%s min-neighbors=0 scale-factor=2 min-height=%d", cascade, info.height);
  GstBuffer *input = frame_filled (&info, 20);

  gst_buffer_memset (input, info.size / 2, 200, info.size / 2);

  g_autoptr (GstBuffer) output = harness_process (harness, input);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  const GstClObject *box = (GstClObject *) objects->data;

  fail_unless_equals_int (objects->len, 1);
  fail_unless (box->width == info.width && box->height == info.height);
}
GST_END_TEST

static GstBuffer *
overlay (const GstVideoInfo *info, const gchar *orientation, GstVideoRectangle box)
{
  const GstClObject object = { 0, GST_CL_NO_ID, "Rg7", box.x, box.y, box.w, box.h, 1, .track = 4 };
  g_autoptr (GstHarness) harness = harness_new (info, "cloverlay");
  GstBuffer *input = frame_filled (info, 50);

  tag (harness, orientation, GST_TAG_SCOPE_GLOBAL);
  gst_cl_buffer_set_objects (input, &object, 1);
  return harness_process (harness, input);
}

/* The box lies in the middle, and so is the same under every flip. */
GST_START_TEST (overlay_text_reads_upright)
{
  const GstVideoInfo upright = video_info (GST_VIDEO_FORMAT_GRAY8, 96, 64);
  g_autoptr (GstBuffer) expected =
      overlay (&upright, "rotate-0", (GstVideoRectangle){ 28, 22, 40, 20 });

  for (gsize i = 0; i < G_N_ELEMENTS (turns); i++) {
    const gboolean sideways = i % 2 == 0;
    GstVideoInfo info = sideways ? video_info (GST_VIDEO_FORMAT_GRAY8, 64, 96) : upright;
    GstBuffer *drawn = overlay (&info, turns[i][0],
        sideways ? (GstVideoRectangle){ 22, 28, 20, 40 } : (GstVideoRectangle){ 28, 22, 40, 20 });
    g_autoptr (GstBuffer) shown = flip (drawn, &info, turns[i][1]);

    assert_same_picture (shown, expected, &upright);
  }
}
GST_END_TEST

GST_START_TEST (the_view_of_a_quad_has_square_pixels_and_other_warps_keep_theirs)
{
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 72, 56), out;

  info.par_n = 64;
  info.par_d = 45;

  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp quad=<5,5,60,8,66,50,2,44>");

  for (gint quad = 1; quad >= 0; quad--) {
    gst_buffer_unref (harness_process (harness, frame_filled (&info, 0)));

    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);

    fail_unless (gst_video_info_from_caps (&out, caps));
    fail_unless (out.par_n == (quad ? 1 : 64) && out.par_d == (quad ? 1 : 45));
    harness_set (harness, "clwarp", "angle", "5");
  }
}
GST_END_TEST

/* 10 by 20 pixels, each twice as wide as high, is a square, which a quarter turn leaves as it is.
 */
GST_START_TEST (an_angle_turns_the_picture_as_it_is_displayed)
{
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 40, 80);
  const GstClObject square = { 0, GST_CL_NO_ID, "a", 15, 30, 10, 20, 1, .track = GST_CL_NO_ID };

  info.par_n = 2;

  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp angle=90");
  GstBuffer *input = frame_filled (&info, 0);

  gst_cl_buffer_set_objects (input, &square, 1);

  g_autoptr (GstBuffer) output = harness_process (harness, input);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  const GstClObject *box = (GstClObject *) objects->data;

  fail_unless (box->x == 15 && box->y == 30 && box->width == 10 && box->height == 20);
}
GST_END_TEST

static Suite *
upright_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("upright", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_loop_test (tests, a_tagged_stream_gives_the_upright_boxes_in_its_own_pixels, 0, 6);
  tcase_add_test (tests, a_picture_that_was_turned_upstream_is_not_turned_again);
  tcase_add_loop_test (tests, a_photo_is_searched_as_its_exif_says_whatever_decodes_it, 0, 2);
  tcase_add_test (tests, a_tag_lasts_for_its_stream_and_overrules_a_global_one);
  tcase_add_loop_test (tests, pixels_that_are_not_square_are_searched_as_they_are_displayed, 0, 2);
  tcase_add_test (tests, overlay_text_reads_upright);
  tcase_add_test (tests, the_view_of_a_quad_has_square_pixels_and_other_warps_keep_theirs);
  tcase_add_test (tests, an_angle_turns_the_picture_as_it_is_displayed);
  return suite;
}

GST_CHECK_MAIN (upright)
