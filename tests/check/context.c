/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The choice of a device, the sharing of its context, and the residency of frames in pipelines. */
#include "elements.h"

#include <glib/gstdio.h>
#include <gst/app/app.h>
#include <signal.h>

#define FRAMES 6
#define SOURCE \
  "videotestsrc pattern=ball num-buffers=6 ! video/x-raw,format=I420,width=88,height=136"
#define SINK "appsink name=sink sync=false wait-on-eos=false"

static guint64
transfers (GstClContext *context, const gchar *direction)
{
  g_autoptr (GstStructure) stats = gst_cl_context_get_stats (context);
  guint64 count = 0;

  fail_unless (gst_structure_get_uint64 (stats, direction, &count));
  return count;
}

/* A CPU device copies nothing. */
static void
assert_transfers (GstClContext *context, guint64 uploads, guint64 downloads)
{
  fail_unless_equals_uint64 (transfers (context, "uploads"), device_copies_frames () ? uploads : 0);
  fail_unless_equals_uint64 (
      transfers (context, "downloads"), device_copies_frames () ? downloads : 0);
}

static GstBuffer *
pull_frame (GstElement *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (GST_APP_SINK (sink));

  fail_unless (sample);
  return gst_buffer_ref (gst_sample_get_buffer (sample));
}

/* Every element that computes must answer a context query with @context. */
static void
assert_all_use (GstElement *pipeline, GstClContext *context)
{
  for (const GList *link = GST_BIN_CHILDREN (pipeline); link; link = link->next) {
    if (!g_object_class_find_property (G_OBJECT_GET_CLASS (link->data), "device"))
      continue;

    g_autoptr (GstPad) pad = gst_element_get_static_pad (link->data, "src");
    g_autoptr (GstQuery) query = gst_query_new_context (GST_CL_CONTEXT_TYPE);
    g_autoptr (GstClContext) used = NULL;
    GstContext *answer;

    fail_unless (gst_pad_query (pad, query));
    gst_query_parse_context (query, &answer);
    gst_structure_get (
        gst_context_get_structure (answer), "context", GST_TYPE_CL_CONTEXT, &used, NULL);
    fail_unless (used == context, "%s has another context", GST_OBJECT_NAME (link->data));
  }
}

/* As an application makes one, on the default device. */
static GstClContext *
own_context (void)
{
  g_autoptr (GstClContext) usual = default_context ();
  cl_device_id device = gst_cl_context_get_device_id (usual);
  cl_context handle = clCreateContext (NULL, 1, &device, NULL, NULL, NULL);
  GstClContext *context = gst_cl_context_new_wrapped (handle, device, NULL);

  clReleaseContext (handle);
  fail_unless (gst_cl_context_get_handle (context) == handle);
  return context;
}

static void
give_context (GstElement *element, GstClContext *context)
{
  g_autoptr (GstContext) shared = gst_cl_context_share (context);

  gst_element_set_context (element, shared);
}

/* With our pool upstream; without it; and in the application's own context. */
GST_START_TEST (a_chain_uploads_each_frame_once_and_downloads_only_what_is_mapped)
{
  g_autoptr (GstClContext) context = __i__ == 2 ? own_context () : default_context ();
  g_autofree gchar *chain = busy_chain (" ! queue ! tee ! ");
  g_autoptr (GstElement) pipeline =
      pipeline_new (SOURCE " ! identity drop-allocation=%d ! %s ! tee name=t ! queue ! " SINK
                           " t. ! queue ! clreport location=/dev/null ! fakesink",
          __i__ == 1, chain);

  if (__i__ == 2)
    give_context (pipeline, context);
  assert_plays (pipeline);
  assert_all_use (pipeline, context);
  assert_transfers (context, FRAMES, 0);

  g_autoptr (GstBuffer) frame = pull_frame (pipeline);

  fail_unless (gst_cl_memory_is_resident (gst_buffer_peek_memory (frame, 0), context));
  g_free (bytes_of (frame));
  g_free (bytes_of (frame));
  assert_transfers (context, FRAMES, 1);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (a_frame_that_a_detector_skips_is_not_uploaded)
{
  g_autoptr (GstClContext) context = default_context ();
  g_autoptr (GstElement) pipeline = pipeline_new (SOURCE " ! clhog interval=3 ! " SINK);

  assert_plays (pipeline);
  assert_transfers (context, (FRAMES + 2) / 3, 0);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (an_analyser_forwards_the_very_bytes_that_it_was_given)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (&info, "clgmg ! cllktrack");
  g_autoptr (GstBuffer) input = scene (&info, 0);
  g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));
  GstMapInfo given, forwarded;

  fail_unless (gst_buffer_map (input, &given, GST_MAP_READ));
  fail_unless (gst_buffer_map (output, &forwarded, GST_MAP_READ));
  fail_unless (given.data == forwarded.data);
  gst_buffer_unmap (input, &given);
  gst_buffer_unmap (output, &forwarded);
  fail_unless_equals_uint64 (harness_stat (harness, "cllktrack", "downloads"), 0);
  fail_unless_equals_uint64 (harness_stat (harness, "cllktrack", "frames"), 1);
}
GST_END_TEST

static void
answer_need (GstBus *bus, GstMessage *message, gpointer context)
{
  give_context (GST_ELEMENT (GST_MESSAGE_SRC (message)), context);
}

GST_START_TEST (an_application_can_give_its_context_when_asked)
{
  g_autoptr (GstClContext) context = own_context ();
  g_autoptr (GstElement) pipeline = pipeline_new (SOURCE " ! clwarp ! queue ! clwarp ! fakesink");

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (pipeline));
  g_signal_connect (
      GST_ELEMENT_BUS (pipeline), "sync-message::need-context", G_CALLBACK (answer_need), context);
  assert_plays (pipeline);
  assert_all_use (pipeline, context);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST (separate_pipelines_share_a_context_that_ends_with_the_last)
{
  GstElement *pipelines[2];

  for (gsize i = 0; i < G_N_ELEMENTS (pipelines); i++) {
    pipelines[i] = pipeline_new (SOURCE " ! clwarp ! fakesink");
    assert_plays (pipelines[i]);
  }

  GstClContext *context = default_context ();

  g_object_add_weak_pointer (G_OBJECT (context), (gpointer *) &context);
  gst_object_unref (context);
  for (gsize i = 0; i < G_N_ELEMENTS (pipelines); i++) {
    fail_unless (context);
    assert_all_use (pipelines[i], context);
    gst_element_set_state (pipelines[i], GST_STATE_NULL);
    gst_object_unref (pipelines[i]);
  }
  fail_if (context);
}
GST_END_TEST

GST_START_TEST (frames_and_masks_cross_between_two_contexts)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  const gchar *line = "clwarp name=first angle=5 ! clgmg name=second init-frames=2 ! queue "
                      "! clwarp angle=-9 ! cloverlay";
  g_autoptr (GstClContext) usual = default_context (), other = own_context ();
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);
  g_autofree gchar *expected = describe_alone (line, &info, FRAMES);

  gst_element_set_state (harness->element, GST_STATE_NULL);
  give_context (harness->element, usual);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstElement) element =
        gst_bin_get_by_name (GST_BIN (harness->element), i ? "second" : "first");

    give_context (element, other);
  }
  harness_restart (harness, &info);

  g_autofree gchar *actual = describe_scene (harness, &info, FRAMES, 0);

  assert_same_text (actual, expected, line);
  /* Each frame and its mask leave the first context. */
  assert_transfers (other, FRAMES, 2 * FRAMES);
}
GST_END_TEST

GST_START_TEST (a_device_is_chosen_by_kind_index_or_part_of_its_name)
{
  g_autoptr (GstClContext) first = gst_cl_context_get ("0", NULL);
  cl_device_id id = gst_cl_context_get_device_id (first);
  cl_device_type type;
  gchar name[256];

  clGetDeviceInfo (id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  clGetDeviceInfo (id, CL_DEVICE_NAME, sizeof name, name, NULL);

  g_autofree gchar *part = g_ascii_strup (g_strstrip (name) + 1, -1);
  const gchar *selectors[] = { "0", " 0 ", name, part, type & CL_DEVICE_TYPE_CPU ? "CPU" : "GPU" };

  for (gsize i = 0; i < G_N_ELEMENTS (selectors); i++) {
    g_autoptr (GstElement) pipeline =
        pipeline_new (SOURCE " ! clwarp ! clwarp device=\"%s\" ! clwarp ! fakesink", selectors[i]);
    g_autoptr (GstClContext) chosen = gst_cl_context_get (selectors[i], NULL);

    assert_plays (pipeline);
    fail_unless (gst_cl_context_matches (first, selectors[i]), "%s", selectors[i]);
    if (!g_getenv ("GST_CL_DEVICE"))
      assert_all_use (pipeline, chosen);
    gst_element_set_state (pipeline, GST_STATE_NULL);
  }
  fail_if (gst_cl_context_matches (first, type & CL_DEVICE_TYPE_CPU ? "gpu" : "cpu"));
  assert_pipeline_fails (name, SOURCE " ! clwarp device=abacus ! fakesink");
  assert_pipeline_fails ("matches '99'", SOURCE " ! clwarp device=99 ! fakesink");
  g_setenv ("GST_CL_DEVICE", "abacus", TRUE);
  assert_pipeline_fails ("matches 'abacus'", SOURCE " ! clwarp ! fakesink");
  fail_if (run_pipeline (SOURCE " ! clwarp device=0 ! fakesink"));
}
GST_END_TEST

GST_START_TEST (without_a_device_the_error_says_what_to_install)
{
  g_auto (GStrv) elements = computing_elements ();

  g_mkdir (scratch_path ("vendors"), 0700);
  g_setenv ("OCL_ICD_VENDORS", scratch_path ("vendors"), TRUE);
  g_unsetenv ("OCL_ICD_FILENAMES");
  for (gchar **name = elements; *name; name++) {
    assert_pipeline_fails ("No OpenCL device was found", SOURCE " ! %s ! fakesink", *name);
    assert_pipeline_fails ("pocl-opencl-icd", SOURCE " ! %s device=gpu ! fakesink", *name);
  }
  fail_if (run_pipeline (SOURCE " ! clreport location=/dev/null ! fakesink"));
}
GST_END_TEST

GST_START_TEST (a_missing_or_broken_file_is_named_and_stops_the_stream)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  const gchar *readers[][3] = { { "clcascade", "model", CALIBRATION_TEXT },
    { "clhog", "model", CASCADE_TEXT }, { "clremap", "calibration", CASCADE_TEXT },
    { "clremap", "map", CASCADE_TEXT } };
  g_autoptr (GstClContext) context = default_context ();

  for (gsize i = 0; i < G_N_ELEMENTS (readers); i++) {
    const gchar *const *reader = readers[i];
    const gchar *files[][2] = {
      { scratch_path ("missing.xml"), "no such file" },
      { scratch_file ("page.xml", "<!DOCTYPE html>\n<html><body>404</body></html>", -1),
          "web page" },
      { scratch_file ("cut.xml", CASCADE_TEXT, 300), "truncated" },
      { scratch_file ("other.xml", reader[2], -1), i == 0 ? "calibration" : "cascade" },
    };

    for (gsize f = 0; f < G_N_ELEMENTS (files); f++) {
      g_autofree gchar *at_start =
          run_pipeline (SOURCE " ! %s %s=%s ! fakesink", reader[0], reader[1], files[f][0]);
      g_autofree gchar *line = busy (reader[0]);
      g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);

      fail_unless (at_start && strstr (at_start, files[f][0]) && strstr (at_start, files[f][1]),
          "%s: wanted '%s' in: %s", reader[0], files[f][1], at_start);
      harness_set (harness, reader[0], reader[1], files[f][0]);
      for (guint n = 0; n < 2; n++)
        fail_unless_equals_int (gst_harness_push (harness, scene (&info, n)), GST_FLOW_ERROR);

      g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
      g_autofree gchar *while_playing = error_text (message);

      fail_unless_equals_string (while_playing, at_start);
    }
  }
}
GST_END_TEST

/* The loader reads its list of drivers once, at the first OpenCL call. */
GST_START_TEST (listing_and_inspecting_the_elements_opens_no_device)
{
  g_auto (GStrv) elements = computing_elements ();
  cl_uint platforms = 0;

  for (gchar **name = elements; *name; name++) {
    g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (*name, NULL));
    g_autoptr (GstStructure) stats = NULL;

    g_object_get (element, "stats", &stats, NULL);
    fail_unless_equals_string (gst_structure_get_string (stats, "device"), "");
  }
  g_mkdir (scratch_path ("vendors"), 0700);
  g_setenv ("OCL_ICD_VENDORS", scratch_path ("vendors"), TRUE);
  g_unsetenv ("OCL_ICD_FILENAMES");
  clGetPlatformIDs (0, NULL, &platforms);
  fail_unless_equals_int (platforms, 0);
}
GST_END_TEST

static volatile sig_atomic_t signals_caught;

static void
catch_signal (int number)
{
  signals_caught++;
}

GST_START_TEST (the_applications_signal_handlers_stay_in_place)
{
  const gint numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGFPE, SIGPIPE, SIGXFSZ };
  struct sigaction before[NSIG] = { 0 }, after;

  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    sigaction (numbers[i], &(struct sigaction){ .sa_handler = catch_signal }, NULL);
  for (gint number = 1; number < NSIG; number++)
    sigaction (number, NULL, &before[number]);

  /* With an empty cache, the compiler runs too. */
  g_setenv ("POCL_CACHE_DIR", scratch_path ("cache"), TRUE);
  fail_if (run_pipeline (SOURCE " ! clgmg "
                                "! fakesink"));

  for (gint number = 1; number < NSIG; number++) {
    if (sigaction (number, NULL, &after) == 0)
      fail_unless (after.sa_handler == before[number].sa_handler, "%s", g_strsignal (number));
  }
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    raise (numbers[i]);
  fail_unless_equals_int (signals_caught, G_N_ELEMENTS (numbers));
}
GST_END_TEST

static void
count_resident (GstElement *identity, GstBuffer *frame, guint *count)
{
  *count +=
      frame->pool && gst_memory_is_type (gst_buffer_peek_memory (frame, 0), GST_CL_MEMORY_TYPE);
}

GST_START_TEST (upstream_writes_into_our_pool)
{
  const gchar *between[] = { "", "! queue", "! videoconvert ! video/x-raw,format=BGRx",
    "! videocrop left=8", "! videoscale ! video/x-raw,width=50" };
  g_autoptr (GstClContext) context = default_context ();

  for (gsize i = 0; i < G_N_ELEMENTS (between); i++) {
    g_autoptr (GstElement) pipeline =
        pipeline_new (SOURCE " %s ! identity name=probe ! clwarp ! fakesink", between[i]);
    g_autoptr (GstElement) probe = gst_bin_get_by_name (GST_BIN (pipeline), "probe");
    guint count = 0;

    g_signal_connect (probe, "handoff", G_CALLBACK (count_resident), &count);
    assert_plays (pipeline);
    gst_element_set_state (pipeline, GST_STATE_NULL);
    fail_unless (count == FRAMES, "%u resident frames after '%s'", count, between[i]);
  }
}
GST_END_TEST

GST_START_TEST (frames_and_their_metas_outlive_the_pipeline)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  g_autoptr (GString) early = g_string_new (NULL), late = g_string_new (NULL);
  g_autofree gchar *chain = busy_chain (" ! ");
  GstBuffer *frames[FRAMES];

  for (guint run = 0; run < 2; run++) {
    g_autoptr (GstElement) pipeline = pipeline_new (SOURCE " ! %s ! " SINK, chain);

    assert_plays (pipeline);
    for (guint i = 0; i < FRAMES; i++) {
      g_autoptr (GstBuffer) frame = pull_frame (pipeline);

      if (run == 0)
        frames[i] = g_steal_pointer (&frame);
      else
        describe_frame (early, frame, &info);
    }
    gst_element_set_state (pipeline, GST_STATE_NULL);
  }
  for (guint i = 0; i < FRAMES; i++) {
    describe_frame (late, frames[i], &info);
    gst_buffer_unref (frames[i]);
  }
  assert_same_text (late->str, early->str, chain);
}
GST_END_TEST

static Suite *
context_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("context", &tests);

  tcase_add_loop_test (
      tests, a_chain_uploads_each_frame_once_and_downloads_only_what_is_mapped, 0, 3);
  tcase_add_test (tests, a_frame_that_a_detector_skips_is_not_uploaded);
  tcase_add_test (tests, an_analyser_forwards_the_very_bytes_that_it_was_given);
  tcase_add_test (tests, an_application_can_give_its_context_when_asked);
  tcase_add_test (tests, separate_pipelines_share_a_context_that_ends_with_the_last);
  tcase_add_test (tests, frames_and_masks_cross_between_two_contexts);
  tcase_add_test (tests, a_device_is_chosen_by_kind_index_or_part_of_its_name);
  tcase_add_test (tests, without_a_device_the_error_says_what_to_install);
  tcase_add_test (tests, a_missing_or_broken_file_is_named_and_stops_the_stream);
  tcase_add_test (tests, listing_and_inspecting_the_elements_opens_no_device);
  tcase_add_test (tests, the_applications_signal_handlers_stay_in_place);
  tcase_add_test (tests, upstream_writes_into_our_pool);
  tcase_add_test (tests, frames_and_their_metas_outlive_the_pipeline);
  return suite;
}

GST_CHECK_MAIN (context)
