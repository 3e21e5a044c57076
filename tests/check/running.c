/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole pipelines that are disturbed while they run, or run for long.
 *
 * CLVISION_DISTURBANCES, CLVISION_CYCLES and CLVISION_FRAMES set the lengths. */
#define _GNU_SOURCE
#include "elements.h"

#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

#define CAPS "video/x-raw,format=I420,width=64,height=128,framerate=1000/1"
#define SOURCE "videotestsrc name=source pattern=checkers-8 horizontal-speed=1"

typedef struct {
  GstElement *pipeline;
  gint frames; /* atomic: that have reached the sink */
  gint stopping; /* atomic */
  GString *results; /* NULL unless they are wanted */
} Run;

static void
receive (GstElement *sink, GstBuffer *frame, GstPad *pad, Run *run)
{
  if (run->results) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
    GstVideoInfo info;

    gst_video_info_from_caps (&info, caps);
    describe_frame (run->results, frame, &info);
  }
  g_atomic_int_inc (&run->frames);
}

static GstElement *
child (Run *run, const gchar *name)
{
  return gst_bin_get_by_name (GST_BIN (run->pipeline), name);
}

static void
set (Run *run, const gchar *name, const gchar *property, const gchar *value)
{
  g_autoptr (GstElement) element = child (run, name);

  gst_util_set_object_arg (G_OBJECT (element), property, value);
}

/* A frame comes from our pool into another thread, and then passes through @middle. */
static void
run_init (Run *run, const gchar *middle)
{
  *run = (Run){ pipeline_new (SOURCE " ! capsfilter name=caps caps-change-mode=delayed caps=" CAPS
                                     " ! queue name=before max-size-buffers=3 ! %s "
                                     "! clreport name=after location=/dev/null "
                                     "! fakesink name=sink signal-handoffs=true",
      middle) };

  g_autoptr (GstElement) sink = child (run, "sink");

  g_signal_connect (sink, "handoff", G_CALLBACK (receive), run);
}

static void
run_clear (Run *run)
{
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  gst_object_unref (run->pipeline);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

/* This also drops the other messages, which would pile up. */
static void
assert_no_error (Run *run)
{
  GstMessage *error = gst_bus_pop_filtered (GST_ELEMENT_BUS (run->pipeline), GST_MESSAGE_ERROR);

  if (error)
    fail ("%s: %s", GST_MESSAGE_SRC_NAME (error), error_text (error));
}

static void
wait_for_frames (Run *run, guint64 count)
{
  const gint first = g_atomic_int_get (&run->frames);

  do {
    assert_no_error (run);
    g_usleep (1000);
  } while ((guint64) (g_atomic_int_get (&run->frames) - first) < count);
}

/* Plays @count frames from the start. */
static gchar *
describe_run (Run *run, const gchar *count)
{
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  set (run, "source", "num-buffers", count);
  run->results = g_string_new (NULL);
  assert_plays (run->pipeline);
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  set (run, "source", "num-buffers", "-1");
  return g_string_free (g_steal_pointer (&run->results), FALSE);
}

/* Sets every property that may change to the value that it has, and reads the statistics. */
static gpointer
touch_properties (gpointer data)
{
  Run *run = data;

  while (!g_atomic_int_get (&run->stopping)) {
    for (const GList *link = GST_BIN_CHILDREN (run->pipeline); link; link = link->next) {
      guint count;
      g_autofree GParamSpec **specs =
          g_object_class_list_properties (G_OBJECT_GET_CLASS (link->data), &count);

      if (!g_str_has_prefix (G_OBJECT_TYPE_NAME (link->data), "GstCl"))
        continue;
      for (guint i = 0; i < count; i++) {
        g_auto (GValue) value = G_VALUE_INIT;

        g_object_get_property (link->data, specs[i]->name, &value);
        if (specs[i]->flags & GST_PARAM_MUTABLE_PLAYING &&
            !g_param_value_defaults (specs[i], &value))
          g_object_set_property (link->data, specs[i]->name, &value);
      }
      g_usleep (2000);
    }
  }
  return NULL;
}

static void
disturb (Run *run, GRand *random, gboolean live)
{
  const gchar *caps[] = { CAPS, "video/x-raw,format=NV12,width=77,height=131,framerate=1000/1",
    "video/x-raw,format=RGB,width=5,height=3,framerate=1000/1" };
  const gint choice = g_rand_int_range (random, 0, 8);

  GST_INFO ("disturbance %d", choice);
  if (choice < 4) {
    gst_element_set_state (run->pipeline, GST_STATE_NULL + choice);
  } else if (choice == 4) {
    set (run, "caps", "caps", caps[g_rand_int_range (random, 0, G_N_ELEMENTS (caps))]);
  } else {
    gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
    wait_for_frames (run, 3);
    if (choice > 5 && !live)
      gst_element_seek_simple (run->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
          g_rand_int_range (random, 0, 100) * GST_SECOND);
  }
  g_usleep (g_rand_int_range (random, 0, 3000));
  assert_no_error (run);
}

/* With a source that is not live, and one that is. */
GST_START_TEST (after_seeks_state_changes_and_settings_at_any_moment_it_runs_as_new)
{
  g_autoptr (GstClContext) context = default_context ();
  g_autoptr (GRand) random = g_rand_new_with_seed (count_from ("CLVISION_SEED", 1) + __i__);
  g_autofree gchar *prompt = busy_chain (" ! queue max-size-buffers=2 ! ");
  g_autofree gchar *chain = g_strconcat (prompt, " ! clstabilize lookahead=2", NULL);
  g_auto (Run) run;

  run_init (&run, chain);

  g_autofree gchar *expected = describe_run (&run, "8");
  GThread *meddler = g_thread_new ("meddler", touch_properties, &run);

  set (&run, "source", "is-live", __i__ ? "true" : "false");
  for (guint64 i = 0; i < count_from ("CLVISION_DISTURBANCES", 60); i++)
    disturb (&run, random, __i__);
  g_atomic_int_set (&run.stopping, TRUE);
  g_thread_join (meddler);
  gst_element_set_state (run.pipeline, GST_STATE_NULL);
  set (&run, "source", "is-live", "false");
  set (&run, "caps", "caps", CAPS);

  g_autofree gchar *actual = describe_run (&run, "8");

  assert_same_text (actual, expected, chain);
}
GST_END_TEST

GST_START_TEST (a_stream_may_end_before_its_first_frame)
{
  g_autofree gchar *chain = busy_chain (" ! ");
  g_auto (Run) run;

  run_init (&run, chain);

  g_autofree gchar *results = describe_run (&run, "0");

  fail_unless_equals_string (results, "");
  fail_if (run_pipeline ("fakesrc num-buffers=0 ! %s ! clreport ! fakesink", chain));
}
GST_END_TEST

GST_START_TEST (late_frames_are_dropped_only_if_qos_is_set)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  g_autoptr (GstClContext) context = default_context ();
  g_auto (GStrv) elements = computing_elements ();

  for (guint i = 0; elements[i / 2]; i++) {
    g_autofree gchar *line = busy (elements[i / 2]);
    g_autoptr (GstHarness) harness = harness_new (&info, "%s %s", line, i % 2 ? "qos=true" : "");

    /* Late: all before the fourth. */
    gst_harness_push_upstream_event (
        harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 0, 5 * FRAME_DURATION / 2));
    for (guint n = 0; n < 5; n++)
      fail_unless_equals_int (gst_harness_push (harness, scene (&info, n)), GST_FLOW_OK);
    fail_unless (gst_harness_buffers_received (harness) == (i % 2 ? 2 : 5), "%s", line);
  }
}
GST_END_TEST

/* Runs in the streaming thread, with the pad blocked. */
static GstPadProbeReturn
replace_element (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Run *run = g_object_get_data (data, "run");
  g_autoptr (GstElement) old = child (run, "guest"), before = child (run, "before");
  g_autoptr (GstElement) after = child (run, "after");

  gst_element_set_state (old, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (run->pipeline), old);
  gst_bin_add (GST_BIN (run->pipeline), data);
  fail_unless (gst_element_link_many (before, data, after, NULL));
  fail_unless (gst_element_sync_state_with_parent (data));
  return GST_PAD_PROBE_REMOVE;
}

static guint64
frames_of (GstElement *element)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 frames = 0;

  g_object_get (element, "stats", &stats, NULL);
  gst_structure_get_uint64 (stats, "frames", &frames);
  return frames;
}

GST_START_TEST (elements_can_be_exchanged_while_playing)
{
  g_auto (GStrv) elements = computing_elements ();
  g_auto (Run) run;

  run_init (&run, "clwarp name=guest");

  g_autoptr (GstElement) before = child (&run, "before");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (before, "src");

  gst_element_set_state (run.pipeline, GST_STATE_PLAYING);
  wait_for_frames (&run, 3);
  for (gchar **name = elements; *name; name++) {
    g_autofree gchar *line = busy_at_any_size (*name);
    g_autoptr (GstElement) guest = pipeline_new ("%s name=guest", line);

    g_object_set_data (G_OBJECT (guest), "run", &run);
    gst_pad_add_probe (
        pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, replace_element, guest, NULL);
    while (frames_of (guest) < 5)
      wait_for_frames (&run, 1);
  }
}
GST_END_TEST

/* A pool takes a buffer back as soon as an element lets go of it, which may be before the device
 * has read it. */
GST_START_TEST (a_source_that_runs_ahead_overwrites_no_frame_in_use)
{
  g_autoptr (GstClContext) context = default_context ();
  g_auto (Run) eager, careful;

  run_init (&eager, "clwarp angle=3 ! queue ! clwarp angle=-7");
  run_init (&careful, "identity drop-allocation=true ! clwarp angle=3 ! clwarp angle=-7");

  g_autofree gchar *actual = describe_run (&eager, "500");
  g_autofree gchar *expected = describe_run (&careful, "500");

  assert_same_text (actual, expected, "two warps");
}
GST_END_TEST

typedef struct {
  gint64 heap, resident; /* bytes */
  gint threads, descriptors;
} Usage;

static gint
count_entries (const gchar *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  gint count = 0;

  while (g_dir_read_name (folder))
    count++;
  return count;
}

static Usage
measure (void)
{
  const struct mallinfo2 heap = mallinfo2 ();
  g_autofree gchar *pages = NULL;

  fail_unless (g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL));
  return (Usage){ (gint64) (heap.uordblks + heap.hblkhd),
    g_ascii_strtoll (strchr (pages, ' '), NULL, 10) * sysconf (_SC_PAGESIZE),
    count_entries ("/proc/self/task"), count_entries ("/proc/self/fd") };
}

/* The slack is for caches that fill, and for idle threads that GLib keeps for a while. It does not
 * grow with the length of the run. */
static void
assert_flat (Usage before, Usage after)
{
  g_autofree gchar *growth = g_strdup_printf ("heap %+" G_GINT64_FORMAT " KiB, resident "
                                              "%+" G_GINT64_FORMAT " KiB, %+d threads, %+d files",
      (after.heap - before.heap) / 1024, (after.resident - before.resident) / 1024,
      after.threads - before.threads, after.descriptors - before.descriptors);

  g_print ("%s\n", growth);
  fail_unless (after.heap - before.heap < 1 << 20 && after.resident - before.resident < 32 << 20 &&
          after.threads <= before.threads + 3 && after.descriptors <= before.descriptors,
      "%s", growth);
}

GST_START_TEST (starting_and_stopping_leaves_nothing_behind)
{
  const guint64 cycles = count_from ("CLVISION_CYCLES", 100), warm_up = 20;
  g_autofree gchar *chain = busy_chain (" ! ");
  Usage before = { 0 };
  g_auto (Run) run;

  run_init (&run, chain);
  for (guint64 i = 0; i < warm_up + cycles; i++) {
    if (i == warm_up)
      before = measure ();
    gst_element_set_state (run.pipeline, GST_STATE_PLAYING);
    wait_for_frames (&run, 3);
    gst_element_set_state (run.pipeline, GST_STATE_NULL);
  }
  assert_flat (before, measure ());
}
GST_END_TEST

GST_START_TEST (a_long_stream_needs_no_more_than_a_short_one)
{
  g_autofree gchar *chain = busy_chain (" ! queue max-size-buffers=1 ! ");
  g_auto (Run) run;

  run_init (&run, chain);
  gst_element_set_state (run.pipeline, GST_STATE_PLAYING);
  wait_for_frames (&run, 300);

  const Usage before = measure ();

  wait_for_frames (&run, count_from ("CLVISION_FRAMES", 2000));
  assert_flat (before, measure ());
}
GST_END_TEST

static gint kernels_created;

/* The plugin's calls come here first. It creates a kernel to launch it for the first time, which is
 * when a CPU's driver finishes compiling it. */
cl_kernel
clCreateKernel (cl_program program, const char *name, cl_int *status)
{
  __typeof__ (&clCreateKernel) create = dlsym (RTLD_NEXT, "clCreateKernel");

  GST_INFO ("creating %s", name);
  g_atomic_int_inc (&kernels_created);
  return create (program, name, status);
}

/* The first frame is empty, and so gives the elements as little to do as can be. */
GST_START_TEST (nothing_is_compiled_after_the_first_frame)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  g_autofree gchar *chain = busy_chain (" ! ");
  g_autoptr (GstHarness) harness = harness_new (&info, "%s ! clhog moving=0.3", chain);

  gst_buffer_unref (harness_process (harness, frame_filled (&info, 0)));
  fail_unless (kernels_created > 0);
  kernels_created = 0;
  for (guint i = 0; i < 8; i++)
    gst_buffer_unref (harness_process (harness, scene (&info, i)));
  fail_unless_equals_int (kernels_created, 0);
}
GST_END_TEST

static gpointer
slide_diagonally (gpointer warp)
{
  for (guint i = 0; !g_object_get_data (warp, "stop"); i++) {
    g_object_set (warp, "shift-x", (gdouble) (i % 16), "shift-y", (gdouble) (i % 16), NULL);
    g_thread_yield ();
  }
  return NULL;
}

GST_START_TEST (no_frame_sees_a_part_of_what_one_call_sets)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 16, 16);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp");
  g_autoptr (GstElement) warp = gst_harness_find_element (harness, "clwarp");
  GThread *slider = g_thread_new ("slider", slide_diagonally, warp);

  for (guint changes = 0, last = 0; changes < 300;) {
    g_autoptr (GstBuffer) output = harness_process (harness, frame_filled (&info, 1));
    g_autofree guint8 *pixels = bytes_of (output);
    const guint corner = (guint8 *) memchr (pixels, 1, info.size) - pixels;

    fail_unless_equals_int (corner % 16, corner / 16);
    changes += corner != last;
    last = corner;
  }
  g_object_set_data (G_OBJECT (warp), "stop", warp);
  g_thread_join (slider);
}
GST_END_TEST

static Suite *
running_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("running", &tests);

  if (g_getenv ("CLVISION_FRAMES") || g_getenv ("CLVISION_CYCLES") ||
      g_getenv ("CLVISION_DISTURBANCES"))
    tcase_set_timeout (tests, 0);
  tcase_add_loop_test (
      tests, after_seeks_state_changes_and_settings_at_any_moment_it_runs_as_new, 0, 2);
  tcase_add_test (tests, nothing_is_compiled_after_the_first_frame);
  tcase_add_test (tests, a_stream_may_end_before_its_first_frame);
  tcase_add_test (tests, late_frames_are_dropped_only_if_qos_is_set);
  tcase_add_test (tests, elements_can_be_exchanged_while_playing);
  tcase_add_test (tests, a_source_that_runs_ahead_overwrites_no_frame_in_use);
  tcase_add_test (tests, starting_and_stopping_leaves_nothing_behind);
  tcase_add_test (tests, a_long_stream_needs_no_more_than_a_short_one);
  tcase_add_test (tests, no_frame_sees_a_part_of_what_one_call_sets);
  return suite;
}

GST_CHECK_MAIN (running)
