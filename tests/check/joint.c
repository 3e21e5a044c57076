/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joint batches: many streams behind a slow driver must get what each gets alone. */
#define _GNU_SOURCE
#include "elements.h"
#include "real.h"

#define KINDS 3
#define FRAMES 5

/* No other buffer here is as large as a joint batch's table. */
#define TABLE_SIZE (256 * 1024)

static GMutex lock;
static GHashTable *joint_kernels; /* the names of those that have been launched */
static gint driver_is_slow, doomed_size;
static gint joint_calls, doomed_period; /* one in so many of those calls fails */

static gboolean
joint_call_fails (void)
{
  const gint period = g_atomic_int_get (&doomed_period);

  return period > 0 && g_atomic_int_add (&joint_calls, 1) % period == period - 1;
}

static gboolean
has_joined (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return g_hash_table_size (joint_kernels) > 0;
}

static gboolean
is_table (cl_mem buffer)
{
  gsize size = 0;

  clGetMemObjectInfo (buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  return size == TABLE_SIZE;
}

/* The plugin finds these before the driver's. */
cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
    const size_t *offset, const size_t *items, const size_t *group, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  gchar name[64] = "";

  clGetKernelInfo (kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  if (dimensions == 3 || g_str_equal (name, "move_words")) {
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

    g_hash_table_add (joint_kernels, g_strdup (name));
    if (joint_call_fails ())
      return CL_OUT_OF_RESOURCES;
  }
  return REAL (clEnqueueNDRangeKernel) (
      queue, kernel, dimensions, offset, items, group, n_waits, waits, event);
}

cl_int
clEnqueueWriteBuffer (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
    size_t size, const void *from, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  if ((gint) size == g_atomic_int_get (&doomed_size) || (is_table (buffer) && joint_call_fails ()))
    return CL_OUT_OF_RESOURCES;
  return REAL (clEnqueueWriteBuffer) (
      queue, buffer, blocks, offset, size, from, n_waits, waits, event);
}

/* A stream's own read from the table lands outside it, and does not fail. */
cl_int
clEnqueueReadBuffer (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
    size_t size, void *to, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  static _Thread_local cl_mem failed;

  if (is_table (buffer) && failed != buffer && joint_call_fails ()) {
    failed = buffer;
    return CL_OUT_OF_RESOURCES;
  }
  return REAL (clEnqueueReadBuffer) (
      queue, buffer, blocks, offset, size, to, n_waits, waits, event);
}

/* Until streams are joined, they all come to wait for it. */
cl_int
clFlush (cl_command_queue queue)
{
  if (g_atomic_int_get (&driver_is_slow))
    g_usleep (has_joined () ? 1000 : 20000);
  return REAL (clFlush) (queue);
}

typedef struct {
  GstVideoInfo info;
  GstHarness *harness;
  guint kind;
  GstBuffer *first_frame; /* in place of the scene's, or NULL */
  GString *results;
  GThread *thread;
} Camera;

/* The kinds differ in what they show, and the last also in width, so that grids do. */
static void
open_camera (Camera *camera, const gchar *line, GstVideoFormat format, guint kind)
{
  *camera = (Camera){ video_info (format, SCENE_WIDTH + kind / 2 * 48, SCENE_HEIGHT), NULL, kind };
  camera->harness = harness_new (&camera->info, "%s", line);
  camera->results = g_string_new (NULL);
}

static gpointer
watch (gpointer data)
{
  Camera *camera = data;

  for (guint n = 0; n < FRAMES; n++) {
    GstBuffer *frame = g_steal_pointer (&camera->first_frame);

    if (gst_harness_push (
            camera->harness, frame ? frame : scene (&camera->info, n * (1 + camera->kind))) < 0)
      break;

    g_autoptr (GstBuffer) output = gst_harness_pull (camera->harness);

    describe_frame (camera->results, output, &camera->info);
  }
  return NULL;
}

static void
start (Camera *camera)
{
  camera->thread = g_thread_new ("camera", watch, camera);
}

static gchar *
finish (Camera *camera)
{
  g_thread_join (camera->thread);
  gst_harness_teardown (camera->harness);
  return g_string_free (camera->results, FALSE);
}

typedef struct {
  const gchar *element;
  guint cameras; /* enough for a backlog */
  const gchar *kernels; /* that must be launched jointly */
} Crowd;

/* @odd, if not NULL, is started among the others. */
static void
check_crowd (const Crowd *crowd, const gchar *line, Camera *odd)
{
  const GstVideoFormat format = GST_VIDEO_FORMAT_I420;
  const guint count = crowd->cameras;
  g_auto (GStrv) names = g_strsplit (crowd->kernels, " ", -1);
  g_auto (GStrv) expected = g_new0 (gchar *, KINDS + 1);
  g_auto (GStrv) found = g_new0 (gchar *, count + 1);
  g_autofree Camera *cameras = g_new (Camera, count);

  g_hash_table_remove_all (joint_kernels);
  for (guint i = 0; i < KINDS; i++) {
    open_camera (cameras, line, format, i);
    start (cameras);
    expected[i] = finish (cameras);
  }
  fail_if (has_joined ());
  fail_if (g_str_equal (expected[0], expected[1]));

  for (guint i = 0; i < count; i++)
    open_camera (&cameras[i], line, format, i % KINDS);
  g_atomic_int_set (&driver_is_slow, TRUE);
  for (guint i = 0; i < count; i++)
    start (&cameras[i]);
  while (odd && !has_joined ())
    g_usleep (1000);
  if (odd)
    start (odd);
  for (guint i = 0; i < count; i++)
    found[i] = finish (&cameras[i]);
  g_atomic_int_set (&driver_is_slow, FALSE);

  for (guint i = 0; i < count; i++)
    assert_same_text (found[i], expected[i % KINDS], line);
  for (GStrv name = names; *name; name++)
    fail_unless (g_hash_table_contains (joint_kernels, *name), "%s was never joined", *name);
}

static const Crowd crowds[] = {
  { "clmotion", 32,
      "reduce_frame try_shifts estimate_view compare_pixels smooth_scores segment_rows label_runs "
      "measure_features update_model move_words" },
  { "cllktrack", 36,
      "start_pyramid find_candidates list_strongest describe_boxes track_points move_words" },
  { "cldetect", 12, "convert_picture" },
  { "clgmg", 32, "classify finish_mask find_runs join_runs measure_blobs list_blobs" },
  { "clhog", 48, "compute_blocks score_windows" },
  { "clremap", 72, "warp" },
};

GST_START_TEST (every_element_shares_launches_and_keeps_its_own_results)
{
  g_autofree gchar *line = busy (crowds[__i__].element);

  check_crowd (&crowds[__i__], line, NULL);
}
GST_END_TEST

#define TRACKER "cllktrack max-points=0 follow=*"

static const Crowd trackers = { "cllktrack", 36, "" };

GST_START_TEST (what_fails_jointly_is_done_for_each_stream)
{
  const gint periods[] = { 2, 3, 5 };

  for (gsize i = 0; i < G_N_ELEMENTS (periods); i++) {
    doomed_period = periods[i];
    joint_calls = 0;
    check_crowd (&trackers, TRACKER, NULL);
    fail_unless (joint_calls >= doomed_period);
  }
}
GST_END_TEST

/* Only the odd camera's frames have that size. */
GST_START_TEST (a_failure_stays_with_its_stream)
{
  Camera odd;

  open_camera (&odd, TRACKER, GST_VIDEO_FORMAT_Y444, 0);
  doomed_size = (gint) odd.info.size;
  check_crowd (&trackers, TRACKER, &odd);

  g_autofree gchar *results = finish (&odd);

  fail_unless_equals_string (results, "");
}
GST_END_TEST

/* The odd camera's frame comes from an application's kernel that takes for ever. */
GST_START_TEST (a_frame_that_is_not_ready_holds_up_no_other)
{
  g_autoptr (GstClContext) context = gst_cl_context_get (g_getenv ("GST_CL_DEVICE"), NULL);
  cl_event written = clCreateUserEvent (gst_cl_context_get_handle (context), NULL);
  g_autofree gchar *line = busy (crowds[__i__].element);
  Camera odd;

  open_camera (&odd, line, GST_VIDEO_FORMAT_I420, 0);
  odd.first_frame = gst_buffer_new ();
  gst_buffer_append_memory (odd.first_frame, gst_cl_memory_new (context, odd.info.size, NULL));
  gst_cl_memory_end_access (gst_buffer_peek_memory (odd.first_frame, 0), GST_MAP_WRITE, written);
  check_crowd (&crowds[__i__], line, &odd);
  clSetUserEventStatus (written, CL_COMPLETE);
  clReleaseEvent (written);

  g_autofree gchar *results = finish (&odd);

  fail_unless (*results);
}
GST_END_TEST

static Suite *
joint_suite (void)
{
  TCase *test_case;
  Suite *suite = suite_with_case ("joint", &test_case);

  joint_kernels = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  tcase_add_loop_test (
      test_case, every_element_shares_launches_and_keeps_its_own_results, 0, G_N_ELEMENTS (crowds));
  tcase_add_test (test_case, what_fails_jointly_is_done_for_each_stream);
  tcase_add_test (test_case, a_failure_stays_with_its_stream);
  tcase_add_loop_test (test_case, a_frame_that_is_not_ready_holds_up_no_other, 1, 3);
  return suite;
}

GST_CHECK_MAIN (joint);
