/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resident memory, and the import of frames in any layout. */
#include "gstclblock.h"

#include "fixture.h"
#include "gstclgray.h"
#include "gstclimport.h"

static void
assert_transfers (guint64 uploads, guint64 downloads)
{
  g_autoptr (GstStructure) stats = gst_cl_context_get_stats (context);
  guint64 up = 0, down = 0;

  gst_structure_get (stats, "uploads", G_TYPE_UINT64, &up, "downloads", G_TYPE_UINT64, &down, NULL);
  fail_unless_equals_uint64 (up, device_copies_frames () ? uploads : 0);
  fail_unless_equals_uint64 (down, device_copies_frames () ? downloads : 0);
}

/* Takes @input, and returns a frame that the device has written with the same picture. */
static GstBuffer *
copy_on_device (GstBuffer *input, const GstVideoInfo *info)
{
  g_autoptr (GError) error = NULL;
  GstBuffer *resident = gst_cl_frame_import (queue, input, info);
  GstClFrame frame;

  fail_unless (resident);
  gst_cl_frame_open (&frame, queue, resident, info);
  gst_cl_frame_make_drawable (&frame, queue, resident, TRUE);
  fail_unless (gst_cl_queue_submit (queue, &error), "%s", error ? error->message : "");
  return resident;
}

GST_START_TEST (a_frame_is_uploaded_once_and_downloaded_once_when_mapped)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 321, 241);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 1);
  g_autoptr (GstBuffer) output =
      copy_on_device (copy_on_device (gst_buffer_ref (input), &info), &info);

  assert_transfers (1, 0);
  assert_same_picture (output, input, &info);
  assert_same_picture (output, input, &info);
  assert_transfers (1, 1);
}
GST_END_TEST

GST_START_TEST (a_frame_that_is_only_read_is_never_downloaded)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_RGB, 77, 101);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 2);
  g_autoptr (GstBuffer) resident = gst_cl_frame_import (queue, gst_buffer_ref (input), &info);
  GstClFrame frame;

  gst_cl_frame_open (&frame, queue, resident, &info);
  fail_unless (gst_cl_queue_fetch (queue, frame.planes[0].memory, 0, 1));
  fail_unless (gst_cl_queue_submit (queue, NULL));
  assert_same_picture (resident, input, &info);
  assert_transfers (1, 0);
}
GST_END_TEST

GST_START_TEST (a_partial_write_keeps_the_rest_and_reaches_the_device)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 8);
  g_autoptr (GstBuffer) expected = frame_of_noise (&info, 3);
  GstBuffer *resident = copy_on_device (frame_of_noise (&info, 3), &info);

  gst_buffer_memset (expected, 100, 7, 10);
  gst_buffer_memset (resident, 100, 7, 10);
  fail_unless (gst_cl_memory_is_resident (gst_buffer_peek_memory (resident, 0), context));

  g_autoptr (GstBuffer) output = copy_on_device (resident, &info);

  assert_same_picture (output, expected, &info);
}
GST_END_TEST

GST_START_TEST (writing_to_a_forwarded_frame_leaves_its_source_alone)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 8);
  g_autoptr (GstBuffer) input = frame_filled (&info, 9), original = frame_filled (&info, 9);
  g_autoptr (GstBuffer) resident = gst_cl_frame_import (queue, gst_buffer_ref (input), &info);
  GstMapInfo map;

  fail_unless (gst_buffer_map (resident, &map, GST_MAP_READWRITE));
  fail_unless_equals_int (map.data[0], 9);
  map.data[0] = 1;
  gst_buffer_unmap (resident, &map);
  assert_same_picture (input, original, &info);
}
GST_END_TEST

GST_START_TEST (a_region_of_resident_memory_shows_its_bytes)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 8);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 4);
  g_autofree guint8 *expected = bytes_of (input);
  g_autoptr (GstBuffer) whole = copy_on_device (gst_buffer_ref (input), &info);
  g_autoptr (GstBuffer) region = gst_buffer_copy_region (whole, GST_BUFFER_COPY_MEMORY, 65, 100);

  fail_unless_equals_int (gst_buffer_memcmp (region, 0, expected + 65, 100), 0);
}
GST_END_TEST

GST_START_TEST (a_frame_outlives_its_queue_and_context)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 320, 240);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 5);
  g_autoptr (GstBuffer) output = copy_on_device (gst_buffer_ref (input), &info);

  close_device ();
  assert_same_picture (output, input, &info);
}
GST_END_TEST

GST_START_TEST (freed_memory_is_recycled)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 64);
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (NULL, NULL, (GDestroyNotify) gst_cl_allocation_unref, NULL);

  for (gint i = 0; i < 100; i++) {
    GstClFrame frame;
    g_autoptr (GstBuffer) buffer = gst_cl_frame_create (&frame, queue, &info);

    /* With a reference, so that a new one cannot take its address. */
    g_hash_table_add (seen, gst_cl_allocation_ref (frame.planes[0].memory));
    fail_unless (gst_cl_queue_submit (queue, NULL));
  }
  fail_unless_equals_int (g_hash_table_size (seen), 1);
}
GST_END_TEST

GST_START_TEST (spare_storage_is_freed_while_another_stream_runs_on)
{
  GstMemory *running = gst_cl_memory_new (context, 64, NULL);

  gst_memory_unref (gst_cl_memory_new (context, 1 << 20, NULL));
  fail_unless_equals_int (context->spare_blocks.length, 1);
  ((GstClBlock *) context->spare_blocks.head->data)->spare_since -= G_TIME_SPAN_MINUTE;
  gst_memory_unref (running);
  fail_unless_equals_int (context->spare_blocks.length, 1);
  fail_unless_equals_int (((GstClBlock *) context->spare_blocks.head->data)->size, 64);
}
GST_END_TEST

/* As when a pool hands a frame out again between an element's dropping it and its submit. */
GST_START_TEST (a_frame_that_is_open_for_reading_cannot_be_overwritten)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 8);
  g_autoptr (GstBuffer) input = copy_on_device (frame_filled (&info, 9), &info);
  GstClFrame frame;

  gst_cl_frame_open (&frame, queue, input, &info);
  gst_buffer_memset (input, 0, 1, info.size);

  const guint8 *seen = gst_cl_queue_fetch (queue, frame.planes[0].memory, 0, info.size);

  fail_unless_equals_int (seen[0], 9);
  fail_unless (gst_cl_queue_submit (queue, NULL));
}
GST_END_TEST

GST_START_TEST (a_failed_write_spoils_its_frame_but_not_the_next_owners)
{
  cl_context handle = gst_cl_context_get_handle (context);
  cl_event failed = clCreateUserEvent (handle, NULL);
  GstMemory *memory = gst_cl_memory_new (context, 64, NULL);
  GstMapInfo map;

  clSetUserEventStatus (failed, CL_OUT_OF_RESOURCES);
  gst_cl_memory_end_access (memory, GST_MAP_WRITE, failed);
  clReleaseEvent (failed);
  fail_if (gst_memory_map (memory, &map, GST_MAP_READ));
  fail_if (gst_cl_queue_fetch (queue, gst_cl_queue_open (queue, memory, GST_MAP_READ), 0, 1));
  fail_if (gst_cl_queue_submit (queue, NULL));
  gst_memory_unref (memory);

  memory = gst_cl_memory_new (context, 64, NULL);
  fail_unless (gst_memory_map (memory, &map, GST_MAP_WRITE));
  gst_memory_unmap (memory, &map);
  gst_memory_unref (memory);
  failure_expected = TRUE;
}
GST_END_TEST

GST_START_TEST (the_allocator_keeps_to_its_parameters)
{
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  GstAllocationParams params[] = { { 0, 127, 0, 16 }, { GST_MEMORY_FLAG_ZERO_PADDED, 0, 0, 16 },
    { 0, 8191 } };

  for (gsize i = 0; i < G_N_ELEMENTS (params); i++) {
    g_autoptr (GstMemory) memory = gst_allocator_alloc (allocator, 100, &params[i]);
    GstMapInfo map;

    fail_unless (gst_memory_map (memory, &map, GST_MAP_READWRITE));
    fail_if ((guintptr) map.data & params[i].align);
    fail_unless (map.size == 100 && map.maxsize >= 100 + params[i].padding);
    fail_if (params[i].flags && map.data[100]);
    memset (map.data, 0xff, map.maxsize);
    gst_memory_unmap (memory, &map);
  }
}
GST_END_TEST

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_YUY2,
  GST_VIDEO_FORMAT_P010_10LE };

GST_START_TEST (padded_split_and_misaligned_frames_are_as_packed_ones)
{
  const GstVideoInfo info = video_info (formats[__i__], 77, 31);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 6);
  g_autoptr (GstBuffer) shifted =
      gst_buffer_append (gst_buffer_new_allocate (NULL, 1, NULL), gst_buffer_ref (input));
  GstBuffer *misaligned = gst_buffer_new_wrapped (bytes_of (shifted), info.size + 1);

  gst_buffer_resize (misaligned, 1, (gssize) info.size);

  GstBuffer *variants[] = { frame_padded (input, &info, 13), misaligned,
    gst_buffer_append (gst_buffer_copy_region (input, GST_BUFFER_COPY_ALL, 0, 100),
        gst_buffer_copy_region (input, GST_BUFFER_COPY_ALL, 100, info.size - 100)) };

  for (gsize i = 0; i < G_N_ELEMENTS (variants); i++) {
    g_autoptr (GstBuffer) output = copy_on_device (variants[i], &info);

    fail_if (gst_buffer_get_video_meta (output));
    assert_same_picture (output, input, &info);
  }
}
GST_END_TEST

GST_START_TEST (a_crop_meta_selects_the_picture)
{
  const GstVideoInfo whole = video_info (GST_VIDEO_FORMAT_NV12, 32, 16);
  const GstVideoInfo cropped = video_info (GST_VIDEO_FORMAT_NV12, 8, 4);
  GstBuffer *input = frame_of_noise (&whole, 7);
  g_autofree guint8 *source = bytes_of (input);

  gst_buffer_add_video_meta (input, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_NV12, 32, 16);

  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (input);

  crop->x = 6;
  crop->y = 10;
  crop->width = 8;
  crop->height = 4;

  g_autoptr (GstBuffer) output = copy_on_device (input, &cropped);

  fail_if (gst_buffer_get_video_crop_meta (output));
  for (gsize y = 0; y < 4; y++)
    fail_if (gst_buffer_memcmp (output, y * 8, source + (10 + y) * 32 + 6, 8));
  for (gsize y = 0; y < 2; y++)
    fail_if (gst_buffer_memcmp (output, 32 + y * 8, source + 32 * 16 + (5 + y) * 32 + 6, 8));
}
GST_END_TEST

GST_START_TEST (a_short_buffer_is_refused)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 64, 64);
  GstBuffer *input = frame_filled (&info, 0);
  g_autoptr (GError) error = NULL;

  if (__i__)
    gst_buffer_add_video_meta (input, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_I420, 64, 64);
  gst_buffer_set_size (input, (gssize) info.size - 1);
  fail_if (gst_cl_frame_import (queue, input, &info));
  fail_if (gst_cl_queue_submit (queue, &error));
  fail_unless (strstr (error->message, "6143 bytes"), "%s", error->message);
  failure_expected = TRUE;
}
GST_END_TEST

GST_START_TEST (too_large_an_allocation_gives_the_size_and_the_limit)
{
  g_autoptr (GError) error = NULL;
  GstClArray array = { 0 };

  gst_cl_array_reserve (&array, queue, (gsize) 1 << 50);
  fail_if (gst_cl_queue_submit (queue, &error));
  fail_unless (strstr (error->message, "1125899906842624 bytes"), "%s", error->message);
  fail_unless (strstr (error->message, "limit"));
  failure_expected = TRUE;
}
GST_END_TEST

GST_START_TEST (grey_has_opencvs_weights)
{
  const GstVideoFormat packed[] = { GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGR,
    GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_ARGB };
  const GstVideoInfo info = video_info (packed[__i__], 43, 35);
  g_autoptr (GstBuffer) input = gst_cl_frame_import (queue, frame_of_noise (&info, 8), &info);
  g_autofree guint8 *pixels = bytes_of (input);
  const guint *at = info.finfo->poffset;
  GstClArray storage = { 0 };
  GstClFrame frame;

  gst_cl_frame_open (&frame, queue, input, &info);

  const GstClPlane plane = gst_cl_gray_plane (queue, &frame, &storage);
  const guint8 *gray = gst_cl_queue_fetch (queue, plane.memory, 0, storage.size);

  fail_unless (gst_cl_queue_submit (queue, NULL));
  for (gint y = 0; y < info.height; y++) {
    for (gint x = 0; x < info.width; x++) {
      const guint8 *pixel = pixels + y * info.stride[0] + x * info.finfo->pixel_stride[0];

      fail_unless_equals_int (gray[y * plane.layout.stride + x],
          (9798 * pixel[at[0]] + 19235 * pixel[at[1]] + 3735 * pixel[at[2]] + 16384) >> 15);
    }
  }
  gst_cl_array_clear (&storage);
}
GST_END_TEST

static Suite *
memory_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("memory", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_test (tests, a_frame_is_uploaded_once_and_downloaded_once_when_mapped);
  tcase_add_test (tests, a_frame_that_is_only_read_is_never_downloaded);
  tcase_add_test (tests, a_partial_write_keeps_the_rest_and_reaches_the_device);
  tcase_add_test (tests, writing_to_a_forwarded_frame_leaves_its_source_alone);
  tcase_add_test (tests, a_region_of_resident_memory_shows_its_bytes);
  tcase_add_test (tests, a_frame_outlives_its_queue_and_context);
  tcase_add_test (tests, freed_memory_is_recycled);
  tcase_add_test (tests, spare_storage_is_freed_while_another_stream_runs_on);
  tcase_add_test (tests, a_frame_that_is_open_for_reading_cannot_be_overwritten);
  tcase_add_test (tests, a_failed_write_spoils_its_frame_but_not_the_next_owners);
  tcase_add_test (tests, the_allocator_keeps_to_its_parameters);
  tcase_add_loop_test (
      tests, padded_split_and_misaligned_frames_are_as_packed_ones, 0, G_N_ELEMENTS (formats));
  tcase_add_test (tests, a_crop_meta_selects_the_picture);
  tcase_add_loop_test (tests, a_short_buffer_is_refused, 0, 2);
  tcase_add_test (tests, too_large_an_allocation_gives_the_size_and_the_limit);
  tcase_add_loop_test (tests, grey_has_opencvs_weights, 0, 4);
  return suite;
}

GST_CHECK_MAIN (memory)
