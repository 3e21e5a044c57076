/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device that fails, at each OpenCL call of a short run in turn; and a bad kernel cache. */
#define _GNU_SOURCE
#include "elements.h"
#include "failing.h"

#include <ftw.h>
#include <unistd.h>

#define SOURCE \
  "videotestsrc pattern=checkers-8 horizontal-speed=3 num-buffers=3 " \
  "! video/x-raw,format=I420,width=64,height=128"

static GStrv elements;

static GstPadProbeReturn
attach_object (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const GstClObject thing = { GST_CL_NO_ID, GST_CL_NO_ID, "thing", 9, 70, 30, 40, 1,
    .track = GST_CL_NO_ID };

  gst_cl_buffer_set_objects (GST_PAD_PROBE_INFO_BUFFER (probe), &thing, 1);
  return GST_PAD_PROBE_OK;
}

/* Downloads may fail too, and must then succeed later. */
static void
keep_frame (GstElement *sink, GstBuffer *frame, GstPad *pad, GPtrArray *frames)
{
  GstMapInfo map;

  if (!layer.only && gst_buffer_map (frame, &map, GST_MAP_READ))
    gst_buffer_unmap (frame, &map);
  g_ptr_array_add (frames, gst_buffer_ref (frame));
}

static GstElement *
subject_new (const gchar *line)
{
  GstElement *pipeline = pipeline_new (
      SOURCE " ! %s name=subject ! fakesink name=sink signal-handoffs=true async=false", line);
  g_autoptr (GstElement) subject = gst_bin_get_by_name (GST_BIN (pipeline), "subject");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (subject, "sink");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, attach_object, NULL, NULL);
  /* Messages are read after the pipeline has stopped, and play() leaves none. */
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  return pipeline;
}

typedef struct {
  gchar *error, *results;
  gint calls;
} Outcome;

static void
outcome_clear (Outcome *outcome)
{
  g_free (outcome->error);
  g_free (outcome->results);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outcome, outcome_clear)

/* Plays and stops the pipeline while the calls from @first to @last fail. */
static Outcome
play (GstElement *pipeline, gint first, gint last)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, 64, 128);
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  const gulong handler = g_signal_connect (sink, "handoff", G_CALLBACK (keep_frame), frames);
  GString *results = g_string_new (NULL);
  GstMessage *message;

  layer.calls = layer.failures = 0;
  layer.first = first;
  layer.last = last;

  gchar *error = pipeline_play (pipeline);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  layer.first = layer.last = 0;
  g_signal_handler_disconnect (sink, handler);

  const gint calls = layer.calls;

  /* The source adds its own, as it does after any element's. */
  while ((message = gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR))) {
    if (!g_str_has_prefix (GST_MESSAGE_SRC_NAME (message), "videotestsrc"))
      fail ("call %d (%s): a second error: %s", first, layer.failed, error_text (message));
    gst_message_unref (message);
  }
  for (guint i = 0; i < frames->len; i++)
    describe_frame (results, frames->pdata[i], &info);
  return (Outcome){ error, g_string_free (results, FALSE), calls };
}

/* A fault either does no harm or is reported, no wrong frame comes out, and the same pipeline then
 * runs again. Returns whether it was reported. */
static gboolean
survives (const gchar *line, gint first, gint last, const gchar *expected)
{
  g_autoptr (GstElement) pipeline = subject_new (line);
  g_auto (Outcome) faulty = play (pipeline, first, last);
  g_autofree gchar *what = g_strdup_printf (
      "%s, calls %d to %d (%s): %s", line, first, last, layer.failed, GST_STR_NULL (faulty.error));

  if (faulty.error) {
    fail_unless (strstr (faulty.error, "OpenCL") && strstr (faulty.error, "CL_OUT_OF_RESOURCES"),
        "%s", what);
    fail_unless (g_str_has_prefix (expected, faulty.results), "%s: a wrong frame came out", what);
  } else {
    assert_same_text (faulty.results, expected, what);
  }

  g_auto (Outcome) again = play (pipeline, 0, 0);

  fail_if (again.error, "%s; then %s", what, again.error);
  assert_same_text (again.results, expected, what);
  return faulty.error != NULL;
}

static void
fail_each_call (const gchar *line, gboolean lasting)
{
  g_autoptr (GstElement) pipeline = subject_new (line);
  g_auto (Outcome) sound = play (pipeline, 0, 0);
  gint reported = 0;

  gst_clear_object (&pipeline);
  fail_if (sound.error, "%s", sound.error);
  for (gint call = 1; call <= sound.calls; call++)
    reported += survives (line, call, lasting ? G_MAXINT : call, sound.results);
  fail_unless (reported > sound.calls / 3, "%s: %d errors of %d", line, reported, sound.calls);
}

/* Another device would stand in for one that cannot be listed, with other rounding. */
static GstClContext *
pin_default_context (void)
{
  GstClContext *context = default_context ();
  g_autoptr (GstStructure) stats = gst_cl_context_get_stats (context);

  g_setenv ("GST_CL_DEVICE", gst_structure_get_string (stats, "device"), TRUE);
  return context;
}

/* The context is held, and with it the programs. */
GST_START_TEST (an_element_survives_a_fault_at_any_call)
{
  GstClContext *context = pin_default_context ();
  g_autofree gchar *line = busy (elements[__i__]);

  fail_each_call (line, FALSE);
  gst_object_unref (context);
  fail_unless_equals_int (layer.references, 0);
}
GST_END_TEST

/* Each run finds the device, builds a program and allocates its frames. The fault is one call,
 * and then a device that is lost for good. */
GST_START_TEST (a_first_start_survives_a_fault_at_any_call)
{
  gst_object_unref (pin_default_context ());
  fail_each_call ("cloverlay", __i__);
  fail_unless_equals_int (layer.references, 0);
}
GST_END_TEST

/* As PoCL 7 does with a kernel that it cannot load: the commands after it succeed. */
GST_START_TEST (a_kernel_that_fails_alone_lets_no_frame_out)
{
  g_autoptr (GstClContext) context = default_context ();

  layer.only = "clEnqueueNDRangeKernel";
  layer.late = TRUE;
  fail_each_call ("clwarp angle=3 ! clgmg init-frames=1", FALSE);
}
GST_END_TEST

/* Nobody maps these frames, and the element has no results to wait for. */
GST_START_TEST (a_kernel_that_fails_in_the_last_frames_is_reported_at_the_end)
{
  g_autoptr (GstElement) pipeline = subject_new ("clwarp angle=3");

  layer.only = "clWaitForEvents";

  g_auto (Outcome) outcome = play (pipeline, 1, G_MAXINT);

  fail_unless (outcome.error && strstr (outcome.error, "could not run kernels"), "%s",
      GST_STR_NULL (outcome.error));
}
GST_END_TEST

/* Drivers read their cache once in a process, so each run has a new one. Returns all that it
 * printed: a checksum of its frames, its error, or the driver's last words. */
static gchar *
play_with_cache (const gchar *folder)
{
  g_auto (GStrv) variables = g_get_environ ();
  gchar *arguments[] = { "/proc/self/exe", "play", NULL };
  g_autofree gchar *output = NULL, *complaints = NULL;

  variables = g_environ_setenv (variables, "POCL_CACHE_DIR", folder, TRUE);
  variables = g_environ_setenv (variables, "CUDA_CACHE_PATH", folder, TRUE);
  variables = g_environ_setenv (variables, "XDG_CACHE_HOME", folder, TRUE);
  fail_unless (
      g_spawn_sync (NULL, arguments, variables, 0, NULL, NULL, &output, &complaints, NULL, NULL));
  return *output ? g_steal_pointer (&output) : g_strconcat ("died: ", complaints, NULL);
}

/* What a power cut may leave of a file: nothing, or zeros. */
static const struct Damage {
  const gchar *suffix;
  gboolean keeps_length;
} damages[] = { { ".so", FALSE }, { ".so", TRUE }, { "", FALSE }, { "", TRUE } }, *damage;

/* Beside a library, one that another process is still linking. NULL if the driver keeps none. */
static gchar *unfinished;

static int
do_damage (const char *path, const struct stat *status, int kind, struct FTW *place)
{
  g_autofree gchar *bytes = NULL;
  gsize size;

  if (kind != FTW_F || !g_str_has_suffix (path, damage->suffix))
    return 0;
  if (!unfinished && g_str_has_suffix (path, ".so"))
    unfinished = g_strdup_printf ("%.*sparallel_AbCdEf.so", place->base, path);
  fail_unless (g_file_get_contents (path, &bytes, &size, NULL));
  memset (bytes, 0, size);
  return !g_file_set_contents (path, bytes, damage->keeps_length ? size : 0, NULL);
}

GST_START_TEST (a_corrupt_kernel_cache_does_no_harm_and_an_unwritable_one_is_named)
{
  const gchar *folder = scratch_path ("cache");
  g_autofree gchar *expected = play_with_cache (folder);
  /* Nothing can be made under a file, even by root. */
  g_autofree gchar *blocked = g_build_filename (scratch_file ("file", "", 0), "cache", NULL);
  g_autofree gchar *unwritable = play_with_cache (blocked);

  fail_unless (g_str_has_prefix (expected, "frames "), "%s", expected);
  fail_unless (g_str_equal (unwritable, expected) ||
          (g_str_has_prefix (unwritable, "error ") && strstr (unwritable, "POCL_CACHE_DIR")),
      "%s", unwritable);

  for (damage = damages; damage < damages + G_N_ELEMENTS (damages); damage++) {
    fail_if (nftw (folder, do_damage, 8, FTW_PHYS));
    fail_if (unfinished && !g_file_set_contents (unfinished, "", 0, NULL));

    g_autofree gchar *corrupt = play_with_cache (folder);

    fail_unless (g_str_equal (corrupt, expected), "damage %td: %s", damage - damages, corrupt);
    fail_if (unfinished && !g_file_test (unfinished, G_FILE_TEST_EXISTS));
  }
  g_free (unfinished);
}
GST_END_TEST

static void
add_to_checksum (GstElement *sink, GstBuffer *frame, GstPad *pad, GChecksum *sum)
{
  GstMapInfo map;

  if (gst_buffer_map (frame, &map, GST_MAP_READ)) {
    g_checksum_update (sum, map.data, (gssize) map.size);
    gst_buffer_unmap (frame, &map);
  }
}

/* Outside a test, where nothing may assert. */
static int
play_once (void)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA1);
  g_autoptr (GstElement) pipeline =
      gst_parse_launch (SOURCE " ! clwarp angle=3 ! fakesink name=sink signal-handoffs=true", NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

  g_signal_connect (sink, "handoff", G_CALLBACK (add_to_checksum), sum);

  g_autofree gchar *error = pipeline_play (pipeline);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_print ("%s %s\n", error ? "error" : "frames", error ? error : g_checksum_get_string (sum));
  return 0;
}

int
main (int argc, char **argv)
{
  TCase *tests;

  gst_check_init (&argc, &argv);
  if (argc > 1 && g_str_equal (argv[1], "play"))
    return play_once ();

  Suite *suite = suite_with_case ("faults", &tests);

  elements = computing_elements ();
  tcase_add_loop_test (
      tests, an_element_survives_a_fault_at_any_call, 0, (gint) g_strv_length (elements));
  tcase_add_loop_test (tests, a_first_start_survives_a_fault_at_any_call, 0, 2);
  tcase_add_test (tests, a_kernel_that_fails_alone_lets_no_frame_out);
  tcase_add_test (tests, a_kernel_that_fails_in_the_last_frames_is_reported_at_the_end);
  tcase_add_test (tests, a_corrupt_kernel_cache_does_no_harm_and_an_unwritable_one_is_named);
  return gst_check_run_suite (suite, "faults", __FILE__);
}
