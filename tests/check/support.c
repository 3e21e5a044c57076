/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the element tests share: pictures, harnesses and bus errors. */
#define _GNU_SOURCE
#include "support.h"

#include "quarks.h"

#include <ftw.h>
#include <glib/gstdio.h>

#define TIMEOUT_SECONDS 300

static gchar *scratch_folder;
static GPtrArray *scratch_paths;

static int
remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return g_remove (path);
}

static void
remove_scratch (void)
{
  if (scratch_folder)
    nftw (scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  g_clear_pointer (&scratch_paths, g_ptr_array_unref);
  g_clear_pointer (&scratch_folder, g_free);
}

const gchar *
scratch_path (const gchar *name)
{
  if (!scratch_folder) {
    scratch_folder = g_dir_make_tmp ("clvision-XXXXXX", NULL);
    scratch_paths = g_ptr_array_new_with_free_func (g_free);
  }

  gchar *path = g_build_filename (scratch_folder, name, NULL);

  g_ptr_array_add (scratch_paths, path);
  return path;
}

const gchar *
scratch_file (const gchar *name, gconstpointer contents, gssize size)
{
  const gchar *path = scratch_path (name);

  /* Older GLib would leave the tail of a longer file. */
  g_remove (path);
  fail_unless (
      g_file_set_contents_full (path, contents, size, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
  return path;
}

Suite *
suite_with_case (const gchar *name, TCase **test_case)
{
  Suite *suite = suite_create (name);

  *test_case = tcase_create ("general");
  tcase_set_timeout (*test_case, TIMEOUT_SECONDS);
  tcase_add_checked_fixture (*test_case, NULL, remove_scratch);
  suite_add_tcase (suite, *test_case);
  return suite;
}

gboolean
device_copies_frames (void)
{
  g_autoptr (GstClContext) context = gst_cl_context_get (g_getenv ("GST_CL_DEVICE"), NULL);
  const gchar *role = g_getenv ("GST_CL_EMULATE");
  cl_bool unified = CL_FALSE;

  clGetDeviceInfo (gst_cl_context_get_device_id (context), CL_DEVICE_HOST_UNIFIED_MEMORY,
      sizeof unified, &unified, NULL);
  return g_strcmp0 (role, "gpu") == 0 || (!unified && g_strcmp0 (role, "unified") != 0);
}

GstVideoInfo
video_info (GstVideoFormat format, gint width, gint height)
{
  GstVideoInfo info;

  fail_unless (gst_video_info_set_format (&info, format, width, height));
  info.fps_n = GST_SECOND / FRAME_DURATION;
  return info;
}

GstBuffer *
frame_filled (const GstVideoInfo *info, guint8 value)
{
  GstBuffer *frame = gst_buffer_new_allocate (NULL, info->size, NULL);

  gst_buffer_memset (frame, 0, value, info->size);
  return frame;
}

GstBuffer *
frame_of_noise (const GstVideoInfo *info, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  guint8 *data = g_malloc (info->size);

  for (gsize i = 0; i < info->size; i++)
    data[i] = (guint8) g_rand_int (random);
  return gst_buffer_new_wrapped (data, info->size);
}

GstBuffer *
frame_from (const GstVideoInfo *info, gconstpointer data)
{
  return gst_buffer_new_memdup (data, info->size);
}

static gint
plane_rows (const GstVideoInfo *info, guint plane)
{
  gint components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (info->finfo, (gint) plane, components);
  return GST_VIDEO_INFO_COMP_HEIGHT (info, components[0]);
}

GstBuffer *
frame_padded (GstBuffer *frame, const GstVideoInfo *info, gint padding)
{
  const guint planes = GST_VIDEO_INFO_N_PLANES (info);
  g_autofree guint8 *packed = bytes_of (frame);
  GstVideoInfo padded = *info;

  padded.size = 0;
  for (guint i = 0; i < planes; i++) {
    padded.stride[i] += padding;
    padded.offset[i] = padded.size + padding;
    padded.size = padded.offset[i] + (gsize) padded.stride[i] * plane_rows (info, i);
  }

  GstBuffer *result = frame_filled (&padded, 0xa5);

  for (guint i = 0; i < planes; i++) {
    for (gsize y = 0; y < (gsize) plane_rows (info, i); y++)
      gst_buffer_fill (result, padded.offset[i] + y * padded.stride[i],
          packed + info->offset[i] + y * info->stride[i], info->stride[i]);
  }
  gst_buffer_add_video_meta_full (result, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (info),
      info->width, info->height, planes, padded.offset, padded.stride);
  return result;
}

guint8 *
bytes_of (GstBuffer *buffer)
{
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));

  guint8 *bytes = g_memdup2 (map.data, map.size);

  gst_buffer_unmap (buffer, &map);
  return bytes;
}

void
assert_same_picture (GstBuffer *actual, GstBuffer *expected, const GstVideoInfo *info)
{
  g_autofree guint8 *got = bytes_of (actual), *wanted = bytes_of (expected);

  fail_unless (gst_buffer_get_size (actual) >= info->size);
  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    const gsize sample_size = (GST_VIDEO_INFO_COMP_DEPTH (info, c) + 7) / 8;

    for (gint y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT (info, c); y++) {
      for (gint x = 0; x < GST_VIDEO_INFO_COMP_WIDTH (info, c); x++) {
        const gsize at = GST_VIDEO_INFO_COMP_OFFSET (info, c) +
            (gsize) y * GST_VIDEO_INFO_COMP_STRIDE (info, c) +
            (gsize) x * GST_VIDEO_INFO_COMP_PSTRIDE (info, c);

        /* An assertion that holds still costs a message to the parent process. */
        if (memcmp (got + at, wanted + at, sample_size) != 0)
          fail ("%s %dx%d, component %u at (%d, %d): %u, not %u", info->finfo->name, info->width,
              info->height, c, x, y, got[at], wanted[at]);
      }
    }
  }
}

void
harness_set_info (GstHarness *harness, const GstVideoInfo *info)
{
  gst_harness_set_src_caps (harness, gst_video_info_to_caps (info));
}

void
harness_flush (GstHarness *harness)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
}

/* Unread messages hold the bin, which holds the bus. */
static void
flush_bus (gpointer bus)
{
  gst_bus_set_flushing (bus, TRUE);
  gst_object_unref (bus);
}

GstHarness *
harness_new (const GstVideoInfo *info, const gchar *line, ...)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, line);
  g_autofree gchar *text = g_strdup_vprintf (line, arguments);
  va_end (arguments);

  GstElement *bin =
      gst_parse_bin_from_description_full (text, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  fail_unless (bin, "%s: %s", text, error ? error->message : "");
  gst_element_set_bus (bin, bus);

  GstHarness *harness = gst_harness_new_with_element (gst_object_ref_sink (bin), "sink", "src");

  gst_object_unref (bin);
  g_object_set_data_full (G_OBJECT (harness->srcpad), "bus", gst_object_ref (bus), flush_bus);
  harness_set_info (harness, info);
  return harness;
}

void
harness_restart (GstHarness *harness, const GstVideoInfo *info)
{
  gst_element_set_state (harness->element, GST_STATE_READY);
  gst_pad_set_active (harness->srcpad, FALSE);
  gst_pad_set_active (harness->srcpad, TRUE);
  gst_element_set_state (harness->element, GST_STATE_PLAYING);
  gst_harness_push_event (harness, gst_event_new_stream_start ("again"));
  harness_set_info (harness, info);
}

void
harness_set (GstHarness *harness, const gchar *factory, const gchar *property, const gchar *value)
{
  g_autoptr (GstElement) element = gst_harness_find_element (harness, factory);

  gst_util_set_object_arg (G_OBJECT (element), property, value);
}

GstMessage *
harness_pop_message (GstHarness *harness, GstMessageType types)
{
  return gst_bus_pop_filtered (GST_ELEMENT_BUS (harness->element), types);
}

gchar *
error_text (GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  if (!message || GST_MESSAGE_TYPE (message) != GST_MESSAGE_ERROR)
    return NULL;
  gst_message_parse_error (message, &error, NULL);
  return g_strdup (error->message);
}

GstBuffer *
harness_process (GstHarness *harness, GstBuffer *frame)
{
  if (!GST_BUFFER_PTS_IS_VALID (frame)) {
    frame = gst_buffer_make_writable (frame);
    GST_BUFFER_PTS (frame) = gst_harness_buffers_received (harness) * FRAME_DURATION;
    GST_BUFFER_DURATION (frame) = FRAME_DURATION;
  }

  const GstFlowReturn flow = gst_harness_push (harness, frame);

  if (flow != GST_FLOW_OK)
    fail ("%s: %s", gst_flow_get_name (flow),
        error_text (harness_pop_message (harness, GST_MESSAGE_ERROR)));
  return gst_harness_pull (harness);
}

guint64
harness_stat (GstHarness *harness, const gchar *factory, const gchar *field)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 value = 0;

  gst_harness_get (harness, factory, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, field, &value));
  return value;
}

static GstElement *
parse_pipeline (const gchar *text)
{
  g_autoptr (GError) error = NULL;
  GstElement *pipeline = gst_parse_launch_full (text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  fail_unless (pipeline, "%s: %s", text, error ? error->message : "");
  return gst_object_ref_sink (pipeline);
}

GstElement *
pipeline_new (const gchar *line, ...)
{
  va_list arguments;

  va_start (arguments, line);
  g_autofree gchar *text = g_strdup_vprintf (line, arguments);
  va_end (arguments);

  return parse_pipeline (text);
}

gchar *
pipeline_play (GstElement *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  return error_text (end);
}

void
assert_plays (GstElement *pipeline)
{
  g_autofree gchar *error = pipeline_play (pipeline);

  fail_if (error, "%s", error);
}

gchar *
run_pipeline (const gchar *line, ...)
{
  va_list arguments;

  va_start (arguments, line);
  g_autofree gchar *text = g_strdup_vprintf (line, arguments);
  va_end (arguments);

  g_autoptr (GstElement) pipeline = parse_pipeline (text);
  gchar *error = pipeline_play (pipeline);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  return error;
}
