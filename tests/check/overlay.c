/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cloverlay: which pixels change, and to what. */
#include "gstclobjectprivate.h"
#include "support.h"

#include <math.h>

#define BACKGROUND 60

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_YV12, GST_VIDEO_FORMAT_NV21, GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_Y444,
  GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR,
  GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR,
  GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_GRAY8 };

static GstClObject
box (gint x, gint y, gint width, gint height, gint64 track)
{
  return (GstClObject){ GST_CL_NO_ID, GST_CL_NO_ID, "thing", x, y, width, height, .track = track };
}

static GstBuffer *
frame_with (const GstVideoInfo *info, const GstClObject *objects, guint count)
{
  GstBuffer *frame = frame_filled (info, BACKGROUND);

  gst_cl_buffer_set_objects (frame, objects, count);
  return frame;
}

static guint8 *
draw (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) output = harness_process (harness, frame);

  return bytes_of (output);
}

static guint8 *
sample_at (guint8 *data, const GstVideoInfo *info, guint component, gint x, gint y)
{
  return data + GST_VIDEO_INFO_COMP_OFFSET (info, component) +
      (y >> info->finfo->h_sub[component]) * GST_VIDEO_INFO_COMP_STRIDE (info, component) +
      (x >> info->finfo->w_sub[component]) * GST_VIDEO_INFO_COMP_PSTRIDE (info, component);
}

static guint
count_drawn (const guint8 *pixels, gsize size)
{
  guint count = 0;

  for (gsize i = 0; i < size; i++)
    count += pixels[i] != BACKGROUND;
  return count;
}

GST_START_TEST (an_outline_is_exact_in_every_format_and_size)
{
  static const gint sizes[][2] = { { 77, 101 }, { 1, 1 }, { 1, 8 }, { 8, 1 }, { 193, 16 } };
  const GstClObject objects[] = { box (5, 3, 40, 30, -1), box (-9, -9, 10, 10, -1),
    box (60, 90, 2000000000, 2000000000, -1), box (900, 0, 5, 5, -1), box (9, 9, 0, 0, -1) };
  GstVideoInfo info = video_info (formats[0], 8, 8);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay labels=false thickness=3");

  for (guint run = 0; run < G_N_ELEMENTS (formats) * G_N_ELEMENTS (sizes); run++) {
    const gint *size = sizes[run % G_N_ELEMENTS (sizes)];

    info = video_info (formats[run / G_N_ELEMENTS (sizes)], size[0], size[1]);
    harness_set_info (harness, &info);

    const guint8 *white = GST_VIDEO_INFO_IS_YUV (&info) ? (const guint8[]){ 235, 128, 128 }
                                                        : (const guint8[]){ 255, 255, 255, 255 };
    g_autoptr (GstBuffer) input = frame_with (&info, objects, G_N_ELEMENTS (objects));
    g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));
    g_autofree guint8 *pixels = bytes_of (input);

    fail_unless_equals_int (count_drawn (pixels, info.size), 0);
    for (gint i = 0; i < info.width * info.height; i++) {
      const gint x = i % info.width, y = i / info.width;

      for (const GstClObject *o = objects; o < objects + G_N_ELEMENTS (objects); o++) {
        const gint depth =
            MIN (MIN (x - o->x, o->x + o->width - 1 - x), MIN (y - o->y, o->y + o->height - 1 - y));

        for (guint c = 0; depth >= 0 && depth < 3 && c < info.finfo->n_components; c++)
          *sample_at (pixels, &info, c, x, y) = white[c];
      }
    }

    g_autoptr (GstBuffer) expected = frame_from (&info, pixels);

    assert_same_picture (output, expected, &info);
  }
}
GST_END_TEST

GST_START_TEST (colors_follow_the_colorimetry)
{
  /* Pure green, from the standards' equations. */
  static const struct {
    const gchar *colorimetry;
    guint8 green[3];
  } cases[] = { { "bt601", { 145, 54, 34 } }, { "bt709", { 173, 42, 26 } },
    { "1:4:0:0", { 150, 44, 21 } } };
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 16, 16);

  gst_video_colorimetry_from_string (&info.colorimetry, cases[__i__].colorimetry);

  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay");
  GstBuffer *frame = frame_filled (&info, BACKGROUND);

  gst_cl_buffer_set_points (frame, &(GstClPoint){ .x = 8, .y = 8 }, 1);

  g_autofree guint8 *pixels = draw (harness, frame);

  for (guint c = 0; c < 3; c++)
    fail_unless_equals_int (*sample_at (pixels, &info, c, 8, 8), cases[__i__].green[c]);
}
GST_END_TEST

GST_START_TEST (tracks_keep_their_colors_and_later_boxes_lie_on_top)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 64, 48);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay labels=false trails=false");
  GstClObject objects[200];

  for (guint i = 0; i < G_N_ELEMENTS (objects); i++)
    objects[i] = box (5, 5, 41, 31, i);

  g_autofree guint8 *pile = draw (harness, frame_with (&info, objects, 200));
  g_autofree guint8 *last = draw (harness, frame_with (&info, objects + 199, 1));
  g_autofree guint8 *other = draw (harness, frame_with (&info, objects + 198, 1));

  fail_unless (memcmp (pile, last, info.size) == 0);
  fail_unless (memcmp (other, last, info.size) != 0);
}
GST_END_TEST

GST_START_TEST (a_carried_box_is_dashed_once_it_has_a_track)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 64);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay labels=false");
  GstClObject object = box (4, 4, 48, 48, 1);

  object.carried = TRUE;

  g_autofree guint8 *pixels = draw (harness, frame_with (&info, &object, 1));
  const guint outline = 48 * 48 - 44 * 44, drawn = count_drawn (pixels, info.size);

  fail_unless (drawn > outline * 0.4 && drawn < outline * 0.6, "%u of %u", drawn, outline);

  object.tentative = TRUE;
  object.track = GST_CL_NO_ID;

  g_autofree guint8 *unconfirmed = draw (harness, frame_with (&info, &object, 1));

  fail_unless_equals_int (count_drawn (unconfirmed, info.size), 0);
}
GST_END_TEST

static guint8 *
draw_label (GstHarness *harness, const GstVideoInfo *info, const gchar *label, gint x, gint y)
{
  GstClObject object = box (x, y, 4, 4, -1);

  object.label = label;
  return draw (harness, frame_with (info, &object, 1));
}

GST_START_TEST (a_label_is_readable_and_stays_in_the_frame)
{
  static const gchar *const expected[] = { ".............", ".#####.#.....", "...#...#.....",
    "...#...#.....", "...#...#.....", "...#...#.....", "...#...#.....", "...#...#####.",
    ".............", ".............", "............." };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 32, 24);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay boxes=false");
  g_autofree guint8 *pixels = draw_label (harness, &info, "TL", 28, 2);

  for (gint y = 0; y < 11; y++) {
    for (gint x = 0; x < 13; x++)
      fail_unless_equals_int (pixels[y * 32 + 19 + x], expected[y][x] == '#' ? 0 : 255);
  }
  fail_unless_equals_int (count_drawn (pixels, info.size), 11 * 13);
}
GST_END_TEST

GST_START_TEST (any_label_is_written_as_its_nearest_ascii)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 400, 24);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay");
  g_autofree gchar *endless = g_strnfill (100000, 'x'), *cut = g_strnfill (48, 'x');
  const gchar *const pairs[][2] = { { "vélo", "velo" }, { "人🙂", "??" }, { "a\xff\n", "a??" },
    { endless, cut } };

  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++) {
    g_autofree guint8 *got = draw_label (harness, &info, pairs[i][0], 2, 16);
    g_autofree guint8 *wanted = draw_label (harness, &info, pairs[i][1], 2, 16);

    fail_unless (memcmp (got, wanted, info.size) == 0, "%s", pairs[i][1]);
  }
}
GST_END_TEST

GST_START_TEST (tags_of_boxes_in_one_place_are_all_whole)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 200, 120);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay boxes=false");
  GstClObject objects[5];

  for (gint i = 0; i < 5; i++)
    objects[i] = box (80 + i, (__i__ ? 0 : 60) + i, 30, 50, -1);

  g_autofree guint8 *one = draw (harness, frame_with (&info, objects, 1));
  g_autofree guint8 *all = draw (harness, frame_with (&info, objects, 3 + 2 * !__i__));

  fail_unless_equals_int (
      count_drawn (all, info.size), (3 + 2 * !__i__) * count_drawn (one, info.size));
}
GST_END_TEST

GST_START_TEST (a_landmark_is_a_dot)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 32, 32);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay boxes=false labels=false");
  const GstClObject object = box (4, 4, 20, 20, -1);
  GstBuffer *frame = frame_with (&info, &object, 1);

  gst_cl_buffer_set_landmarks (frame, 0, (gfloat[]){ 10.5F, 12.5F, NAN, NAN }, 2);

  g_autofree guint8 *pixels = draw (harness, frame);

  fail_unless (pixels[12 * 32 + 10] == 255 && count_drawn (pixels, info.size) == 13);
}
GST_END_TEST

/* Keypoint i is at 4 * i + 2 of one row. Only the shoulders and the right ankle are seen. */
GST_START_TEST (a_body_has_bones_between_the_keypoints_that_are_seen)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 80, 16);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cloverlay boxes=false labels=false thickness=1");
  const GstClObject object = box (0, 0, 80, 16, -1);
  GstBuffer *frame = frame_with (&info, &object, 1);
  gfloat places[17][2], confidences[17] = { [5] = 0.9F, [6] = 0.6F, [7] = 0.4F, [16] = 1 };

  for (gint i = 0; i < 17; i++) {
    places[i][0] = 4 * i + 2.5F;
    places[i][1] = 8.5F;
  }
  gst_cl_buffer_set_landmarks (frame, 0, places[0], 17);
  gst_cl_buffer_set_landmark_confidences (frame, 0, confidences, 17);

  g_autofree guint8 *pixels = draw (harness, frame);

  for (gint x = 0; x < 80; x++)
    fail_unless_equals_int (pixels[8 * 80 + x] == 255, (x >= 21 && x <= 27) || ABS (x - 66) <= 1);
}
GST_END_TEST

/* One object goes right, over the line and into the zone. */
static guint8 *
draw_count (const GstVideoInfo *info, const gchar *between)
{
  g_autoptr (GstHarness) harness = harness_new (info,
      "clzones lines=\"a=60.5,20,60.5,99999\" "
      "zones=\"b=90.5,60.5,130.5,60.5,130.5,90.5,90.5,90.5\" "
      "! %s ! cloverlay boxes=false labels=false trails=false thickness=1",
      between);
  const GstClObject before = box (20, 60, 10, 10, 1), after = box (100, 60, 10, 10, 1);

  g_free (draw (harness, frame_with (info, &before, 1)));
  return draw (harness, frame_with (info, &after, 1));
}

/* The dark pixels must be those of a label with @text over the same place. */
static void
assert_text (const guint8 *pixels, const GstVideoInfo *info, const gchar *text, gint x, gint y)
{
  g_autoptr (GstHarness) harness = harness_new (info, "cloverlay boxes=false");
  g_autofree guint8 *expected = draw_label (harness, info, text, x, y);

  for (gsize i = 0; i < info->size; i++) {
    if (expected[i] != BACKGROUND && (expected[i] == 0) != (pixels[i] == 0))
      fail ("%s", text);
  }
}

GST_START_TEST (lines_and_zones_are_drawn_with_their_counts_also_through_a_mirror)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 200, 120);
  g_autofree guint8 *pixels = draw_count (&info, "identity");
  g_autofree guint8 *mirrored = draw_count (&info, "clwarp matrix=\"<-1,0,199,0,1,0>\"");

  for (gint x = 0; x < 200; x++) {
    fail_unless_equals_int (pixels[75 * 200 + x] != BACKGROUND, x == 60 || x == 90 || x == 130);
    fail_unless_equals_int (pixels[90 * 200 + x] != BACKGROUND, x == 60 || (x >= 90 && x <= 130));
    fail_unless_equals_int (mirrored[90 * 200 + 199 - x], pixels[90 * 200 + x]);
  }
  assert_text (pixels, &info, "a <0 >1", 60, 19);
  assert_text (pixels, &info, "b 1 of 1", 90, 60);
  assert_text (mirrored, &info, "a <1 >0", 139, 19);
}
GST_END_TEST

/* A point on row 4, and a track whose box stands on row 20. Both are in column @x. */
static guint8 *
draw_walkers (GstHarness *harness, const GstVideoInfo *info, gint x)
{
  const GstClObject object = box (x - 2, 16, 5, 5, 7);
  const GstClPoint points[] = { { .id = 7, .x = x, .y = 4, .age = 1 },
    { .id = 8, .x = NAN, .y = 3e38f, .age = 1 }, { .id = 9, .x = 2, .y = 10, .lost = TRUE } };
  GstBuffer *frame = frame_with (info, &object, 1);

  gst_cl_buffer_set_points (frame, points, G_N_ELEMENTS (points));
  return draw (harness, frame);
}

GST_START_TEST (trails_are_bounded_and_end_at_a_flush)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 400, 24);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay labels=false boxes=false");

  for (gint x = 4; x < 380; x += 4)
    g_free (draw_walkers (harness, &info, x));

  g_autofree guint8 *pixels = draw_walkers (harness, &info, 380);

  for (gint x = 0; x < 378; x++) {
    if ((pixels[4 * 400 + x] != BACKGROUND) != (x >= 380 - 15 * 4) ||
        (pixels[20 * 400 + x] != BACKGROUND) != (x >= 380 - 63 * 4 - 1) ||
        pixels[10 * 400 + x] != BACKGROUND)
      fail ("column %d", x);
  }

  harness_flush (harness);

  g_autofree guint8 *afterwards = draw_walkers (harness, &info, 384);

  /* Only the point's disc, of radius 2. */
  fail_unless_equals_int (count_drawn (afterwards, info.size), 13);
}
GST_END_TEST

static void
attach_mask (GstBuffer *frame, GstBuffer *mask, const GstVideoInfo *info, gboolean learning)
{
  gst_buffer_add_video_meta (mask, 0, GST_VIDEO_FORMAT_GRAY8, info->width, info->height);
  gst_cl_buffer_set_mask (frame, mask, learning);
  gst_buffer_unref (mask);
}

GST_START_TEST (a_mask_of_any_size_tints_what_it_covers)
{
  static const gint sizes[][2] = { { 77, 41 }, { 30, 17 }, { 201, 90 }, { 1, 1 } };
  const GstVideoInfo info =
      video_info (__i__ % 2 ? GST_VIDEO_FORMAT_NV12 : GST_VIDEO_FORMAT_BGR, 77, 41);
  const GstVideoInfo gray =
      video_info (GST_VIDEO_FORMAT_GRAY8, sizes[__i__ / 2][0], sizes[__i__ / 2][1]);
  const guint8 *red = __i__ % 2 ? (const guint8[]){ 81, 90, 240 } : (const guint8[]){ 255, 0, 0 };
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay");
  GstBuffer *frame = frame_of_noise (&info, 1);
  g_autofree guint8 *pixels = bytes_of (frame), *mask = g_malloc0 (gray.size);

  for (gsize i = 0; i < gray.size; i++)
    mask[i] = i % 7 < 3 ? 255 : 0;
  attach_mask (frame, frame_from (&gray, mask), &gray, FALSE);
  for (guint c = 0; c < 3; c++) {
    for (gint y = 0; y < info.height; y += 1 << info.finfo->h_sub[c]) {
      for (gint x = 0; x < info.width; x += 1 << info.finfo->w_sub[c]) {
        guint8 *sample = sample_at (pixels, &info, c, x, y);

        if (*sample_at (mask, &gray, 0, x * gray.width / info.width, y * gray.height / info.height))
          *sample = (*sample + red[c] + 1) / 2;
      }
    }
  }

  g_autoptr (GstBuffer) output = harness_process (harness, frame);
  g_autoptr (GstBuffer) expected = frame_from (&info, pixels);

  assert_same_picture (output, expected, &info);
}
GST_END_TEST

GST_START_TEST (a_frame_with_nothing_to_draw_is_not_moved_or_copied)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 32, 32);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay boxes=false labels=false");
  const GstClObject object = box (4, 4, 9, 9, -1);
  GstBuffer *frame = frame_with (&info, &object, 1);
  GstMapInfo before, after;

  attach_mask (frame, frame_filled (&info, 255), &info, TRUE);
  gst_buffer_map (frame, &before, GST_MAP_READ);

  const guint8 *pixels = before.data; /* GStreamer 1.28 clears a map as it ends */

  gst_buffer_unmap (frame, &before);

  g_autoptr (GstBuffer) output = harness_process (harness, frame);

  gst_buffer_map (output, &after, GST_MAP_READ);
  fail_unless (after.data == pixels);
  fail_unless_equals_int (count_drawn (after.data, info.size), 0);
  gst_buffer_unmap (output, &after);
}
GST_END_TEST

static Suite *
overlay_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("overlay", &tests);

  tcase_add_test (tests, an_outline_is_exact_in_every_format_and_size);
  tcase_add_loop_test (tests, colors_follow_the_colorimetry, 0, 3);
  tcase_add_test (tests, tracks_keep_their_colors_and_later_boxes_lie_on_top);
  tcase_add_test (tests, a_carried_box_is_dashed_once_it_has_a_track);
  tcase_add_test (tests, a_label_is_readable_and_stays_in_the_frame);
  tcase_add_test (tests, any_label_is_written_as_its_nearest_ascii);
  tcase_add_loop_test (tests, tags_of_boxes_in_one_place_are_all_whole, 0, 2);
  tcase_add_test (tests, a_landmark_is_a_dot);
  tcase_add_test (tests, a_body_has_bones_between_the_keypoints_that_are_seen);
  tcase_add_test (tests, lines_and_zones_are_drawn_with_their_counts_also_through_a_mirror);
  tcase_add_test (tests, trails_are_bounded_and_end_at_a_flush);
  tcase_add_loop_test (tests, a_mask_of_any_size_tints_what_it_covers, 0, 8);
  tcase_add_test (tests, a_frame_with_nothing_to_draw_is_not_moved_or_copied);
  return suite;
}

GST_CHECK_MAIN (overlay)
