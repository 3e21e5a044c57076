/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clredact: what is covered, for how long, and that it fails closed. */
#include "support.h"

#include <math.h>

#define WHITE 255

static GstClObject
face (gint x, gint y, gint width, gint height)
{
  return (GstClObject){ GST_CL_NO_ID, GST_CL_NO_ID, "face", x, y, width, height,
    .track = GST_CL_NO_ID };
}

static GstBuffer *
detected (GstBuffer *frame, gboolean searched, const GstClObject *objects, guint count)
{
  gst_cl_buffer_mark_search (frame, "face", searched, 0);
  gst_cl_buffer_set_objects (frame, objects, count);
  return frame;
}

static guint8 *
redact (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) output = harness_process (harness, frame);

  return bytes_of (output);
}

/* The samples of a component that pixels from @left, @top up to @right, @bottom have a part in. */
static void
paint (guint8 *data, const GstVideoInfo *info, guint component, const gint bounds[4], gint value)
{
  const guint across = info->finfo->w_sub[component], down = info->finfo->h_sub[component];
  guint sum = 0, count = 0;

  data += GST_VIDEO_INFO_COMP_OFFSET (info, component);
  for (gint pass = 0; pass < 2; pass++) {
    for (gint y = bounds[1] >> down; y <= (MIN (bounds[3], info->height) - 1) >> down; y++) {
      for (gint x = bounds[0] >> across; x <= (MIN (bounds[2], info->width) - 1) >> across; x++) {
        guint8 *sample = data + y * GST_VIDEO_INFO_COMP_STRIDE (info, component) +
            x * GST_VIDEO_INFO_COMP_PSTRIDE (info, component);

        if (pass == 0)
          sum += *sample, count++;
        else
          *sample = value < 0 ? lround ((gdouble) sum / count) : value;
      }
    }
  }
}

/* For paint(), in place of a value. */
#define MEAN (-1)

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV21,
  GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_RGB,
  GST_VIDEO_FORMAT_GRAY8 };

GST_START_TEST (cells_are_means_and_all_else_is_untouched)
{
  const GstVideoInfo info = video_info (formats[__i__], 321, 241);
  g_autoptr (GstHarness) harness = harness_new (&info, "clredact margin=0.5");
  /* With their margins: 5x5 cells of 8 pixels from (10, 20), and of 40 from (100, 30). */
  const GstClObject faces[] = { face (20, 30, 20, 20), face (150, 80, 100, 100) };
  g_autoptr (GstBuffer) input = detected (frame_of_noise (&info, 1), TRUE, faces, 2);
  g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));
  g_autoptr (GstBuffer) original = frame_of_noise (&info, 1);
  g_autofree guint8 *pixels = bytes_of (original);

  for (guint c = 0; c < info.finfo->n_components; c++) {
    for (gint cell = 0; cell < 25; cell++) {
      const gint x = cell % 5, y = cell / 5;

      paint (pixels, &info, c, (gint[]){ 10 + 8 * x, 20 + 8 * y, 18 + 8 * x, 28 + 8 * y }, MEAN);
      paint (
          pixels, &info, c, (gint[]){ 100 + 40 * x, 30 + 40 * y, 140 + 40 * x, 70 + 40 * y }, MEAN);
    }
  }

  g_autoptr (GstBuffer) expected = frame_from (&info, pixels);

  assert_same_picture (output, expected, &info);
  /* As another branch of a tee holds it. */
  assert_same_picture (input, original, &info);
}
GST_END_TEST

GST_START_TEST (boxes_past_the_edge_are_covered_at_any_size_in_any_mode)
{
  static const gint sizes[][2] = { { 1, 1 }, { 1, 8 }, { 8, 1 }, { 77, 101 }, { 193, 16 } };
  static const gchar *const modes[] = { "pixelate", "blur", "fill" };
  const GstClObject faces[] = { face (-5, -5, 6, 6), face (5, 7, 2000000000, 2000000000),
    face (-90, 0, 9, 9), face (3, 3, 0, 0) };
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 8, 8);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clredact margin=0 hold=0 mode=%s", modes[__i__]);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    info = video_info (GST_VIDEO_FORMAT_NV12, sizes[i][0], sizes[i][1]);
    harness_set_info (harness, &info);

    GstBuffer *input = detected (frame_of_noise (&info, i), TRUE, faces, G_N_ELEMENTS (faces));
    g_autofree guint8 *pixels = bytes_of (input);
    g_autoptr (GstBuffer) output = harness_process (harness, input);

    for (guint c = 0; c < 3; c++) {
      const gint value = __i__ < 2 ? MEAN : c == 0 ? 16 : 128;

      paint (pixels, &info, c, (gint[]){ 0, 0, 1, 1 }, value);
      if (info.width > 5 && info.height > 7)
        paint (pixels, &info, c, (gint[]){ 5, 7, G_MAXINT, G_MAXINT }, value);
    }

    g_autoptr (GstBuffer) expected = frame_from (&info, pixels);

    assert_same_picture (output, expected, &info);
  }
}
GST_END_TEST

GST_START_TEST (a_blur_is_smooth_and_keeps_no_more_than_pixelation)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 100);
  g_autoptr (GstHarness) blur = harness_new (&info, "clredact margin=0 mode=blur");
  const GstClObject all = face (0, 0, 100, 100);
  guint8 flat[100 * 100], striped[100 * 100];

  for (gint i = 0; i < 100 * 100; i++) {
    flat[i] = i % 100 < 40 ? 40 : 200;
    striped[i] = flat[i] + (i % 2 ? 30 : -30);
  }

  g_autofree guint8 *got = redact (blur, detected (frame_from (&info, striped), TRUE, &all, 1));
  g_autofree guint8 *wanted = redact (blur, detected (frame_from (&info, flat), TRUE, &all, 1));

  fail_unless (memcmp (got, wanted, info.size) == 0);
  fail_unless (got[0] == 40 && got[99] == 200);
  /* The step of 160 is spread over two cells of 20 pixels. */
  for (gint x = 1; x < 100; x++)
    fail_unless (got[x] >= got[x - 1] && got[x] <= got[x - 1] + 8);
}
GST_END_TEST

GST_START_TEST (a_small_box_opens_no_window_into_a_large_one)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 200, 200);
  g_autoptr (GstHarness) harness = harness_new (&info, "clredact hold=0");
  const GstClObject faces[] = { face (20, 20, 150, 150), face (70, 70, 30, 30) };
  g_autofree guint8 *both = redact (harness, detected (frame_of_noise (&info, 1), TRUE, faces, 2));
  g_autofree guint8 *large = redact (harness, detected (frame_of_noise (&info, 1), TRUE, faces, 1));

  fail_unless (memcmp (both, large, info.size) == 0);
}
GST_END_TEST

GST_START_TEST (yuv_of_an_unknown_range_has_the_usual_black)
{
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 8, 8);
  const GstClObject object = face (0, 0, 8, 8);

  info.colorimetry = (GstVideoColorimetry){ .matrix = GST_VIDEO_COLOR_MATRIX_BT601 };

  g_autoptr (GstHarness) harness = harness_new (&info, "clredact mode=fill");
  g_autofree guint8 *pixels =
      redact (harness, detected (frame_filled (&info, WHITE), TRUE, &object, 1));

  fail_unless_equals_int (pixels[0], 16);
}
GST_END_TEST

/* The remaining tests fill boxes on a white strip, and count what turns black. */
#define FILL "clredact mode=fill margin=0 "

static GstBuffer *
strip (void)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 1);

  return frame_filled (&info, WHITE);
}

static GstHarness *
strip_harness (const gchar *properties)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 1);

  return harness_new (&info, FILL "%s", properties);
}

static guint
covered (GstHarness *harness, GstBuffer *frame)
{
  g_autofree guint8 *pixels = redact (harness, frame);
  guint count = 0;

  for (guint x = 0; x < 100; x++)
    count += pixels[x] != WHITE;
  return count;
}

#define assert_covers(pixels, searched, objects, count) \
  fail_unless_equals_int (covered (harness, detected (strip (), searched, objects, count)), pixels)

GST_START_TEST (a_box_is_held_through_skipped_frames_and_so_many_misses)
{
  g_autoptr (GstHarness) harness = strip_harness ("hold=2");
  const GstClObject object = face (10, 0, 20, 1);

  assert_covers (0, TRUE, NULL, 0);
  assert_covers (20, TRUE, &object, 1);
  assert_covers (20, TRUE, NULL, 0);
  for (guint i = 0; i < 10; i++)
    assert_covers (20, FALSE, NULL, 0);
  assert_covers (20, TRUE, NULL, 0);
  assert_covers (0, TRUE, NULL, 0);
}
GST_END_TEST

GST_START_TEST (a_cover_follows_its_object_but_not_a_neighbor)
{
  g_autoptr (GstHarness) harness = strip_harness ("");
  GstClObject faces[] = { face (10, 0, 20, 1), face (14, 0, 20, 1), face (50, 0, 10, 1) };

  faces[2].track = 4;
  assert_covers (34, TRUE, faces, 3);
  faces[1].x = 16;
  faces[2].x = 55;
  assert_covers (36, TRUE, faces + 1, 2);
}
GST_END_TEST

GST_START_TEST (the_last_detection_stays_covered_while_its_box_is_carried)
{
  g_autoptr (GstHarness) harness = strip_harness ("");
  GstClObject object = face (0, 0, 10, 1);

  object.track = 4;
  for (; object.x <= 20; object.x += 5) {
    object.carried = object.x % 20 != 0;
    assert_covers (object.carried ? 10 + MIN (object.x, 10) : 10, !object.carried, &object, 1);
  }
}
GST_END_TEST

GST_START_TEST (a_neighbor_that_takes_a_track_over_does_not_uncover_it)
{
  g_autoptr (GstHarness) harness = strip_harness ("");
  GstClObject object = face (0, 0, 10, 1);

  object.track = 4;
  assert_covers (10, TRUE, &object, 1);
  for (gint i = 0; i < __i__; i++)
    assert_covers (10, TRUE, NULL, 0);
  object.x = 12;
  assert_covers (20, TRUE, &object, 1);
  assert_covers (20, TRUE, &object, 1);
}
GST_END_TEST

/* The first has the object, and skips the frames in which the second searches. */
GST_START_TEST (a_miss_takes_a_search_by_each_detector_of_the_label)
{
  g_autoptr (GstHarness) harness = strip_harness ("hold=0");
  const GstClObject object = face (10, 0, 20, 1);

  for (guint i = 0; i < 5; i++) {
    GstBuffer *frame = detected (strip (), i % 4 == 0, &object, i == 0);

    gst_cl_buffer_mark_search (frame, "face", TRUE, i);
    fail_unless_equals_int (covered (harness, frame), i < 4 ? 20 : 0);
  }
}
GST_END_TEST

GST_START_TEST (no_search_is_valid_across_a_new_segment_or_a_jump_in_time)
{
  g_autoptr (GstHarness) harness = strip_harness ("");
  GstBuffer *frame = detected (strip (), FALSE, NULL, 0);
  GstSegment segment;

  assert_covers (0, TRUE, NULL, 0);
  assert_covers (0, FALSE, NULL, 0);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  if (__i__ == 0)
    gst_harness_push_event (harness, gst_event_new_segment (&segment));
  else
    GST_BUFFER_PTS (frame) = 5 * GST_SECOND;
  fail_unless_equals_int (covered (harness, frame), 100);
}
GST_END_TEST

static GstPadProbeReturn
drop_metadata (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  g_autoptr (GstBuffer) frame = GST_PAD_PROBE_INFO_BUFFER (probe);

  GST_PAD_PROBE_INFO_DATA (probe) =
      gst_buffer_copy_region (frame, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (boxes_that_were_dropped_or_repeated_on_the_way_cover_all_with_a_warning)
{
  static const gchar *const cases[][2] = { { "clhog ! identity name=lossy ! clhog", "dropped" },
    { "clgmg min-area=1 ! identity name=lossy ! clhog", "dropped" },
    { "clreplay location=REPORT ! identity name=lossy ! clhog", "dropped" },
    { "clhog ! clwarp shift-x=30 border=wrap", "moved the picture" } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 1);
  g_autoptr (GString) line = g_string_new (cases[__i__][0]);

  g_string_replace (line, "REPORT", scratch_file ("boxes.txt", "1,1,10,1,20,1\n", -1), 1);

  g_autoptr (GstHarness) harness = harness_new (&info, "%s ! " FILL, line->str);
  g_autoptr (GstElement) lossy = gst_bin_get_by_name (GST_BIN (harness->element), "lossy");
  g_autoptr (GError) warning = NULL;

  if (lossy)
    gst_pad_add_probe (lossy->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, drop_metadata, NULL, NULL);
  fail_unless_equals_int (covered (harness, strip ()), 100);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_WARNING);

  gst_message_parse_warning (message, &warning, NULL);
  fail_unless (strstr (warning->message, cases[__i__][1]), "%s", warning->message);
}
GST_END_TEST

GST_START_TEST (everything_is_covered_until_the_detector_has_looked)
{
  g_autoptr (GstHarness) harness = strip_harness ("hold=0");
  const GstClObject object = face (10, 0, 20, 1);

  for (guint seek = 0; seek < 2; seek++) {
    assert_covers (100, FALSE, NULL, 0);
    assert_covers (0, TRUE, NULL, 0);
    assert_covers (20, TRUE, &object, 1);
    harness_flush (harness);
  }
}
GST_END_TEST

/* Pushes a white frame of this size that was searched, and gives the bounds of what is covered. */
static GstVideoRectangle
covered_bounds (GstHarness *harness, gint width, gint height, const GstClObject *object)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, width, height);

  harness_set_info (harness, &info);

  g_autofree guint8 *pixels =
      redact (harness, detected (frame_filled (&info, WHITE), TRUE, object, object != NULL));
  gint first = 0, last = width * height - 1;

  while (first <= last && pixels[first] == WHITE)
    first++;
  while (first <= last && pixels[last] == WHITE)
    last--;
  return first > last ? (GstVideoRectangle){ 0 }
                      : (GstVideoRectangle){ first % width, first / width,
                          last % width - first % width + 1, last / width - first / width + 1 };
}

#define assert_bounds(bounds, ...) \
  G_STMT_START \
  { \
    const GstVideoRectangle got_ = bounds, wanted_ = { __VA_ARGS__ }; \
    fail_unless (memcmp (&got_, &wanted_, sizeof got_) == 0, "%dx%d at %d, %d", got_.w, got_.h, \
        got_.x, got_.y); \
  } \
  G_STMT_END

GST_START_TEST (a_held_box_follows_a_resize_a_flush_and_a_turn)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 40, 20);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp border=replicate ! " FILL "hold=4");
  const GstClObject object = face (4, 2, 8, 6);

  assert_bounds (covered_bounds (harness, 40, 20, &object), 4, 2, 8, 6);
  assert_bounds (covered_bounds (harness, 80, 40, NULL), 8, 4, 16, 12);
  harness_flush (harness);
  assert_bounds (covered_bounds (harness, 80, 40, NULL), 8, 4, 16, 12);
  harness_set (harness, "clwarp", "angle", "180");
  assert_bounds (covered_bounds (harness, 80, 40, NULL), 56, 24, 16, 12);
  assert_bounds (covered_bounds (harness, 40, 20, NULL), 28, 12, 8, 6);
  assert_bounds (covered_bounds (harness, 40, 20, NULL), 0);
}
GST_END_TEST

/* It may have been stretched, cropped, turned or given borders. */
GST_START_TEST (after_a_change_of_shape_a_held_object_could_be_anywhere)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 40, 20);
  g_autoptr (GstHarness) harness = harness_new (&info, FILL "hold=1");
  const GstClObject object = face (4, 2, 8, 6), stretched = face (2, 4, 4, 12);

  assert_bounds (covered_bounds (harness, 40, 20, &object), 4, 2, 8, 6);
  assert_bounds (covered_bounds (harness, 20, 40, &stretched), 2, 4, 4, 12);
  assert_bounds (covered_bounds (harness, 40, 20, NULL), 0, 0, 40, 20);
  assert_bounds (covered_bounds (harness, 40, 20, NULL), 0);
}
GST_END_TEST

/* A mixer drops the box of its first input. That matters only if nothing has covered it yet.
 * On GStreamer 1.22, the mixer leaks an allocator that it is offered. */
GST_START_TEST (boxes_that_a_mixer_has_dropped_cover_all)
{
  const gchar *source = "videotestsrc num-buffers=1 pattern=white "
                        "! video/x-raw,format=I420,width=100,height=8";
  const gchar *box = scratch_file ("boxes.txt", "1,1,10,1,20,4\n", -1);
  g_autoptr (GstElement) pipeline = pipeline_new (
      "compositor name=mixer ! video/x-raw,format=I420 ! identity name=lossy drop-allocation=true "
      "! clhog ! " FILL
      " ! fakesink name=sink %s ! clreplay location=%s ! %s ! mixer. %s ! clhog ! clredact ! "
      "mixer.",
      source, box, __i__ ? "clredact" : "identity", source);
  g_autoptr (GstElement) lossy = gst_bin_get_by_name (GST_BIN (pipeline), "lossy");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstSample) sample = NULL;

  /* From GStreamer 1.28 on, the mixer would keep the metas of one input. */
  gst_pad_add_probe (lossy->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, drop_metadata, NULL, NULL);
  assert_plays (pipeline);
  g_object_get (sink, "last-sample", &sample, NULL);

  g_autofree guint8 *pixels = bytes_of (gst_sample_get_buffer (sample));

  fail_unless_equals_int (pixels[90] > 128, __i__);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (a_photo_is_not_covered_for_the_one_before_it)
{
  GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 40, 20);
  g_autoptr (GstHarness) harness = harness_new (&info, FILL);
  const GstClObject object = face (4, 2, 8, 6);
  GstBuffer *photo = detected (strip (), TRUE, NULL, 0);

  assert_bounds (covered_bounds (harness, 40, 20, &object), 4, 2, 8, 6);
  info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 1);
  harness_set_info (harness, &info);
  GST_BUFFER_PTS (photo) = 2 * GST_SECOND;
  fail_unless_equals_int (covered (harness, photo), 0);
}
GST_END_TEST

GST_START_TEST (an_unverified_box_is_held_only_once_it_is_found_again)
{
  g_autoptr (GstHarness) harness = strip_harness ("");
  GstClObject object = face (10, 0, 20, 1);

  object.unverified = TRUE;
  assert_covers (20, TRUE, &object, 1);
  assert_covers (20, FALSE, NULL, 0);
  assert_covers (0, TRUE, NULL, 0);
  assert_covers (20, TRUE, &object, 1);
  assert_covers (20, TRUE, NULL, 0);
}
GST_END_TEST

GST_START_TEST (a_kept_track_is_clear_until_it_jumps)
{
  g_autoptr (GstHarness) harness = strip_harness ("keep=<4> hold=0");
  GstClObject faces[] = { face (10, 0, 20, 1), face (80, 0, 10, 1) };

  faces[0].track = 4;
  faces[1].track = 5;
  for (; faces[0].x < 25; faces[0].x += 5)
    assert_covers (10, TRUE, faces, 2);
  faces[0].x = 50;
  assert_covers (30, TRUE, faces, 2);
  assert_covers (30, TRUE, faces, 2);
}
GST_END_TEST

GST_START_TEST (labels_choose_among_other_plugins_objects)
{
  g_autoptr (GstHarness) harness = strip_harness ("require-detector=false labels=\"<Plate,7>\"");
  GstBuffer *frame = strip ();

  gst_buffer_add_video_region_of_interest_meta (frame, "plate", 0, 0, 10, 1);
  gst_buffer_add_video_region_of_interest_meta (frame, "7", 20, 0, 5, 1);
  gst_buffer_add_video_region_of_interest_meta (frame, "dog", 50, 0, 30, 1);
  fail_unless_equals_int (covered (harness, frame), 15);
  harness_set (harness, "clredact", "labels", "<dog>");
  fail_unless_equals_int (covered (harness, strip ()), 30);
}
GST_END_TEST

static void
assert_refused (GstHarness *harness, GstBuffer *frame, const gchar *words)
{
  g_autoptr (GError) error = NULL;

  fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_ERROR);
  fail_unless_equals_int (gst_harness_buffers_in_queue (harness), 0);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);

  gst_message_parse_error (message, &error, NULL);
  fail_unless (strstr (error->message, words), "%s", error->message);
}

GST_START_TEST (no_frame_leaves_once_one_comes_without_a_detector)
{
  g_autoptr (GstHarness) harness = strip_harness ("");

  assert_covers (0, TRUE, NULL, 0);
  assert_refused (harness, strip (), "No detector has seen");
  assert_refused (harness, detected (strip (), TRUE, NULL, 0), "No detector has seen");
}
GST_END_TEST

GST_START_TEST (a_label_that_nothing_detects_is_an_error)
{
  g_autoptr (GstHarness) harness = strip_harness ("labels=\"<face,faces>\"");

  assert_refused (harness, detected (strip (), TRUE, NULL, 0), "looks for \"faces\"");
}
GST_END_TEST

GST_START_TEST (a_frame_that_cannot_reach_the_device_does_not_leave)
{
  g_autoptr (GstHarness) harness = strip_harness ("");
  const GstClObject object = face (10, 0, 20, 1);
  GstBuffer *frame = detected (strip (), TRUE, &object, 1);

  gst_buffer_set_size (frame, 50);
  assert_refused (harness, frame, "does not hold");
  assert_pipeline_fails (
      "device", "videotestsrc ! clredact device=none-such require-detector=false ! fakesink");
}
GST_END_TEST

GST_START_TEST (skipped_frames_are_covered_if_the_search_before_them_was_dropped)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 1);
  g_autoptr (GstHarness) detector = harness_new (&info, "clhog interval=2");
  g_autoptr (GstHarness) harness = strip_harness ("");

  for (guint frame = 0; frame < 6; frame++) {
    g_autoptr (GstBuffer) marked = harness_process (detector, strip ());

    if (frame != 2)
      fail_unless_equals_int (covered (harness, g_steal_pointer (&marked)), frame == 3 ? 100 : 0);
  }
}
GST_END_TEST

static Suite *
redact_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("redact", &tests);

  tcase_add_loop_test (tests, cells_are_means_and_all_else_is_untouched, 0, G_N_ELEMENTS (formats));
  tcase_add_loop_test (tests, boxes_past_the_edge_are_covered_at_any_size_in_any_mode, 0, 3);
  tcase_add_test (tests, a_blur_is_smooth_and_keeps_no_more_than_pixelation);
  tcase_add_test (tests, a_small_box_opens_no_window_into_a_large_one);
  tcase_add_test (tests, a_box_is_held_through_skipped_frames_and_so_many_misses);
  tcase_add_test (tests, a_cover_follows_its_object_but_not_a_neighbor);
  tcase_add_test (tests, the_last_detection_stays_covered_while_its_box_is_carried);
  tcase_add_loop_test (tests, a_neighbor_that_takes_a_track_over_does_not_uncover_it, 0, 2);
  tcase_add_test (tests, a_miss_takes_a_search_by_each_detector_of_the_label);
  tcase_add_loop_test (tests, no_search_is_valid_across_a_new_segment_or_a_jump_in_time, 0, 2);
  tcase_add_loop_test (
      tests, boxes_that_were_dropped_or_repeated_on_the_way_cover_all_with_a_warning, 0, 4);
  tcase_add_test (tests, everything_is_covered_until_the_detector_has_looked);
  tcase_add_test (tests, yuv_of_an_unknown_range_has_the_usual_black);
  tcase_add_test (tests, a_held_box_follows_a_resize_a_flush_and_a_turn);
  tcase_add_test (tests, after_a_change_of_shape_a_held_object_could_be_anywhere);
  tcase_add_test (tests, a_photo_is_not_covered_for_the_one_before_it);
  tcase_add_test (tests, an_unverified_box_is_held_only_once_it_is_found_again);
  tcase_add_test (tests, a_kept_track_is_clear_until_it_jumps);
  tcase_add_test (tests, labels_choose_among_other_plugins_objects);
  tcase_add_test (tests, no_frame_leaves_once_one_comes_without_a_detector);
  tcase_add_test (tests, a_label_that_nothing_detects_is_an_error);
  tcase_add_test (tests, a_frame_that_cannot_reach_the_device_does_not_leave);
  tcase_add_test (tests, skipped_frames_are_covered_if_the_search_before_them_was_dropped);
  tcase_add_loop_test (tests, boxes_that_a_mixer_has_dropped_cover_all, 0, 2);
  return suite;
}

GST_CHECK_MAIN (redact)
