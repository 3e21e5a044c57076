/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames as decoders and cameras lay them out, and the allocation query. */
#include "device.h"

#define FRAMES 4

typedef enum {
  PADDED, /* as a decoder does it */
  CROPPED, /* by whole words */
  CROPPED_ODDLY,
  MEMORY_A_PLANE,
  CUT_IN_TWO, /* in the middle of a plane */
  BOTTOM_UP,
  N_LAYOUTS,
} Layout;

static GStrv elements;

static gint
component_of (const GstVideoInfo *info, guint plane)
{
  gint components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (info->finfo, (gint) plane, components);
  return components[0];
}

static GstBuffer *
cut (GstBuffer *whole, const gsize *starts, guint count)
{
  g_autofree guint8 *bytes = bytes_of (whole);
  GstBuffer *parts = gst_buffer_new ();

  for (guint i = 0; i < count; i++) {
    const gsize end = i + 1 < count ? starts[i + 1] : gst_buffer_get_size (whole);

    parts = gst_buffer_append (parts, gst_buffer_new_memdup (bytes + starts[i], end - starts[i]));
  }
  gst_buffer_unref (whole);
  return parts;
}

/* Takes @frame, and returns its picture and metadata in @layout, amid other bytes. The buffer ends
 * with the picture's last row. */
static GstBuffer *
lay_out (GstBuffer *frame, const GstVideoInfo *info, Layout layout)
{
  const gint left = layout == CROPPED ? 16 : layout == CROPPED_ODDLY ? 6 : 0, top = left ? 4 : 0;
  const guint planes = GST_VIDEO_INFO_N_PLANES (info);
  GstVideoInfo large = video_info (
      GST_VIDEO_INFO_FORMAT (info), GST_ROUND_UP_64 (info->width + left), info->height + top);
  g_autofree guint8 *packed = bytes_of (frame);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  GstBuffer *result = frame_filled (&large, 0xa5);

  for (guint i = 0; i < planes; i++) {
    const gint c = component_of (info, i), rows = GST_VIDEO_INFO_COMP_HEIGHT (info, c);
    const gint step = GST_VIDEO_INFO_COMP_PSTRIDE (info, c);

    if (layout == BOTTOM_UP) {
      large.offset[i] += (gsize) (rows - 1) * large.stride[i];
      large.stride[i] *= -1;
    }
    for (gint y = 0; y < rows; y++)
      gst_buffer_fill (result,
          large.offset[i] + (gssize) (y + (top >> info->finfo->h_sub[c])) * large.stride[i] +
              (gsize) (left >> info->finfo->w_sub[c]) * step,
          packed + info->offset[i] + (gsize) y * info->stride[i],
          (gsize) GST_VIDEO_INFO_COMP_WIDTH (info, c) * step);
  }
  if (layout == MEMORY_A_PLANE)
    result = cut (result, large.offset, planes);
  if (layout == CUT_IN_TWO)
    result = cut (result, (gsize[]){ 0, 1001 }, 2);
  gst_buffer_add_video_meta_full (result, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (info),
      large.width, large.height, planes, large.offset, large.stride);

  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (result);

  crop->x = left;
  crop->y = top;
  crop->width = info->width;
  crop->height = info->height;
  gst_buffer_copy_into (result, frame, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_cl_buffer_set_objects (result, (GstClObject *) objects->data, objects->len);
  gst_cl_buffer_mark_search (result, "thing", TRUE, 0);
  gst_buffer_unref (frame);
  return result;
}

/* Takes @frame, and reads it as an element that understands GstVideoMeta does. */
static GstBuffer *
read_by_meta (GstBuffer *frame, const GstVideoInfo *info)
{
  GstBuffer *packed = frame_filled (info, 0);
  GstVideoFrame from, to;

  fail_unless (gst_video_frame_map (&from, info, frame, GST_MAP_READ));
  fail_unless (gst_video_frame_map (&to, info, packed, GST_MAP_WRITE));
  fail_unless (gst_video_frame_copy (&to, &from));
  gst_video_frame_unmap (&to);
  gst_video_frame_unmap (&from);
  gst_buffer_copy_into (packed, frame, GST_BUFFER_COPY_METADATA, 0, -1);
  gst_buffer_unref (frame);
  return packed;
}

static GstHarness *
harness_before (const GstVideoInfo *info, const gchar *line, gboolean takes_meta)
{
  GstHarness *harness = harness_new (info, "%s", line);

  if (takes_meta)
    gst_harness_add_propose_allocation_meta (harness, GST_VIDEO_META_API_TYPE, NULL);
  return harness;
}

GST_START_TEST (every_layout_gives_the_results_of_a_packed_frame)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_RGB };
  g_autofree gchar *line = busy (elements[__i__]);

  for (gsize f = 0; f < G_N_ELEMENTS (formats); f++) {
    const GstVideoInfo info = video_info (formats[f], SCENE_WIDTH - 2, SCENE_HEIGHT - 2);
    g_autofree gchar *expected = describe_alone (line, &info, FRAMES);

    for (guint i = 0; i < 2 * N_LAYOUTS; i++) {
      const gboolean takes_meta = i % 2;
      g_autoptr (GstHarness) harness = harness_before (&info, line, takes_meta);
      g_autoptr (GString) actual = g_string_new (NULL);
      g_autofree gchar *what = g_strdup_printf ("%s, layout %u, meta %d", line, i / 2, takes_meta);

      for (guint number = 0; number < FRAMES; number++) {
        g_autoptr (GstBuffer) output =
            harness_process (harness, lay_out (scene (&info, number), &info, i / 2));

        fail_if (gst_buffer_get_video_crop_meta (output), "%s", what);
        fail_unless (gst_cl_memory_is_resident (gst_buffer_peek_memory (output, 0), context));
        if (takes_meta)
          output = read_by_meta (output, &info);
        else
          fail_if (gst_buffer_get_video_meta (output) || gst_buffer_n_memory (output) > 1);
        describe_frame (actual, output, &info);
      }
      assert_same_text (actual->str, expected, what);
    }
  }
}
GST_END_TEST

GST_START_TEST (planes_of_one_size_are_warped_from_memories_of_their_own)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_GBR,
    GST_VIDEO_FORMAT_YV12 };
  const GstVideoInfo info = video_info (formats[__i__], 86, 40);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp angle=3");
  g_autoptr (GstBuffer) expected = harness_process (harness, scene (&info, 0));
  g_autoptr (GstBuffer) actual =
      harness_process (harness, lay_out (scene (&info, 0), &info, MEMORY_A_PLANE));

  assert_same_picture (actual, expected, &info);
}
GST_END_TEST

static gconstpointer
address_of_plane (GstBuffer *buffer, const GstVideoInfo *info, guint plane)
{
  GstVideoFrame frame;

  fail_unless (gst_video_frame_map (&frame, info, buffer, GST_MAP_READ));

  gconstpointer address = frame.data[plane];

  gst_video_frame_unmap (&frame);
  return address;
}

GST_START_TEST (an_analyser_passes_on_the_very_bytes_that_it_was_given)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, SCENE_WIDTH, SCENE_HEIGHT);
  g_autoptr (GstHarness) harness = harness_before (&info, "clgmg ! queue ! cllktrack", TRUE);
  g_autoptr (GstBuffer) input = lay_out (scene (&info, 0), &info, __i__ ? MEMORY_A_PLANE : PADDED);
  g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));

  for (guint plane = 0; plane < 2; plane++)
    fail_unless (address_of_plane (output, &info, plane) == address_of_plane (input, &info, plane));
  fail_unless_equals_int (harness_stat (harness, "clgmg", "uploads"), device_copies_frames ());
  fail_unless_equals_int (harness_stat (harness, "clgmg", "downloads"), 0);
}
GST_END_TEST

/* The test changes the source behind the elements' backs, to see when it is read. Between them is
 * one that hides what downstream understands. */
GST_START_TEST (a_frame_is_packed_only_when_someone_looks_at_it)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, SCENE_WIDTH, SCENE_HEIGHT);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "cllktrack ! identity drop-allocation=true ! cllktrack");
  g_autoptr (GstBuffer) input = lay_out (frame_filled (&info, 1), &info, PADDED);
  guint8 *source = (guint8 *) address_of_plane (input, &info, 0);
  g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));

  source[0] = 2;

  g_autofree guint8 *seen = bytes_of (output);

  fail_unless (seen[0] == 2 && seen[info.size - 1] == 1);
  fail_unless_equals_int (harness_stat (harness, "cllktrack", "downloads"), 0);
}
GST_END_TEST

GST_START_TEST (a_picture_that_reaches_outside_its_buffer_is_refused)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 64, 48);
  g_autoptr (GstHarness) harness = harness_new (&info, "cloverlay");
  GstBuffer *input = lay_out (scene (&info, 0), &info, CROPPED);
  GstVideoMeta *video = gst_buffer_get_video_meta (input);

  if (__i__ == 0)
    gst_buffer_get_video_crop_meta (input)->y++;
  else if (__i__ == 1)
    gst_buffer_get_video_crop_meta (input)->x = G_MAXUINT;
  else if (__i__ == 2)
    video->stride[1] = G_MININT;
  else
    video->offset[2] = G_MAXSIZE;
  fail_unless_equals_int (gst_harness_push (harness, input), GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
  g_autofree gchar *text = error_text (message);

  fail_unless (strstr (text, "does not hold"), "%s", text);
}
GST_END_TEST

/* Where downstream takes a crop meta, videocrop only adds one. */
GST_START_TEST (results_are_in_the_picture_that_a_crop_leaves_visible)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 64, 48);
  const GstClObject objects[] = {
    { 0, GST_CL_NO_ID, "hidden", 0, 0, 8, 8, 1, .track = GST_CL_NO_ID },
    { 1, 0, "cut", 4, 20, 16, 10, 1, .track = GST_CL_NO_ID },
  };
  const GstClPoint points[] = { { 0, 3, 3 }, { 1, 30, 20 } };
  g_autoptr (GstHarness) harness = harness_before (&info,
      __i__ ? "videocrop left=8 top=12 ! cllktrack max-points=0" : "videocrop left=8 top=12", TRUE);
  g_autoptr (GstBuffer) mask = frame_filled (&info, 0);
  GstBuffer *input = frame_filled (&info, 0);

  gst_harness_add_propose_allocation_meta (harness, GST_VIDEO_CROP_META_API_TYPE, NULL);
  gst_pad_push_event (harness->sinkpad, gst_event_new_reconfigure ());
  gst_buffer_add_video_meta (mask, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 64, 48);
  gst_cl_buffer_set_mask (input, mask, FALSE);
  gst_cl_buffer_set_objects (input, objects, 2);
  gst_cl_buffer_set_points (input, points, 2);
  gst_buffer_add_video_region_of_interest_meta (input, "theirs", 20, 22, 5, 6);

  g_autoptr (GstBuffer) output = harness_process (harness, input);
  g_autoptr (GArray) boxes = gst_cl_buffer_get_objects (output);
  g_autoptr (GArray) marks = gst_cl_buffer_get_points (output);
  const GstClObject *box = (GstClObject *) boxes->data;

  fail_unless_equals_int (gst_buffer_get_video_crop_meta (output) == NULL, __i__);
  fail_unless_equals_int (boxes->len, 2);
  fail_unless (box[0].x == 0 && box[0].y == 8 && box[0].width == 12 && box[0].height == 10);
  fail_unless_equals_int (box[0].parent, GST_CL_NO_ID);
  fail_unless (box[1].x == 12 && box[1].y == 10 && box[1].width == 5 && box[1].height == 6);
  fail_unless (marks->len == 1 && g_array_index (marks, GstClPoint, 0).x == 22 &&
      g_array_index (marks, GstClPoint, 0).y == 8);
  fail_if (gst_cl_buffer_get_mask (output, NULL));
}
GST_END_TEST

#define ENCODER_HOLDS 20

static GstPadProbeReturn
ask_as_an_encoder (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool (query, NULL, 0, ENCODER_HOLDS, 0);
  gst_query_add_allocation_param (query, NULL, &(GstAllocationParams){ .align = 63 });
  return GST_PAD_PROBE_HANDLED;
}

/* The pool has just the frames that were asked for, as a camera's may. */
GST_START_TEST (a_bounded_pool_never_runs_dry)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  g_autofree gchar *line = busy (elements[__i__]);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = gst_video_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstAllocationParams params;
  guint frames;

  gst_pad_add_probe (
      harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, ask_as_an_encoder, NULL, NULL);
  fail_unless (gst_pad_peer_query (harness->srcpad, query));
  fail_unless (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
  fail_unless (gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL));
  gst_query_parse_nth_allocation_param (query, 0, NULL, &params);
  fail_unless_equals_int (params.align, 63);
  gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &frames, NULL);
  gst_buffer_pool_config_set_params (config, caps, info.size, frames, frames);
  fail_unless (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));

  for (guint i = 0; i < 3 * ENCODER_HOLDS; i++) {
    GstBuffer *frame;

    fail_unless_equals_int (
        gst_buffer_pool_acquire_buffer (pool, &frame,
            &(GstBufferPoolAcquireParams){ .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT }),
        GST_FLOW_OK);
    gst_buffer_memset (frame, 0, 100, info.size);
    fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_OK);
    if (gst_harness_buffers_in_queue (harness) > ENCODER_HOLDS)
      gst_buffer_unref (gst_harness_pull (harness));
  }
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST

static Suite *
layouts_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("layouts", &tests);

  elements = computing_elements ();

  const gint count = (gint) g_strv_length (elements);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_loop_test (tests, every_layout_gives_the_results_of_a_packed_frame, 0, count);
  tcase_add_loop_test (tests, planes_of_one_size_are_warped_from_memories_of_their_own, 0, 3);
  tcase_add_loop_test (tests, an_analyser_passes_on_the_very_bytes_that_it_was_given, 0, 2);
  tcase_add_test (tests, a_frame_is_packed_only_when_someone_looks_at_it);
  tcase_add_loop_test (tests, a_picture_that_reaches_outside_its_buffer_is_refused, 0, 4);
  tcase_add_loop_test (tests, results_are_in_the_picture_that_a_crop_leaves_visible, 0, 2);
  tcase_add_loop_test (tests, a_bounded_pool_never_runs_dry, 0, count);
  return suite;
}

GST_CHECK_MAIN (layouts)
