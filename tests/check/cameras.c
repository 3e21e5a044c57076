/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many streams at once, behind a driver that is slow enough for them to meet. */
#define _GNU_SOURCE
#include "elements.h"
#include "real.h"

#define CAMERAS 11 /* more than one launch serves */
#define FRAMES 20
#define SIDE 64
#define RESOURCE_MAGIC "GVariant"

static gint most_joined, doomed_size, doomed_batches;

/* A call of the driver can be made to wait until the other cameras have had all their frames. */
typedef enum {
  NO_TRAP,
  IN_COMPILER,
  IN_DOWNLOAD,
  SPRUNG,
} Trap;

static gint trap;

static void
pass_trap (Trap place)
{
  if (g_atomic_int_compare_and_exchange (&trap, place, SPRUNG)) {
    while (g_atomic_int_get (&trap) == SPRUNG)
      g_usleep (1000);
  }
}

static GThread *
run_into_trap (Trap place, GThreadFunc function, gpointer data)
{
  g_atomic_int_set (&trap, place);

  GThread *thread = g_thread_new ("trapped", function, data);

  while (g_atomic_int_get (&trap) != SPRUNG)
    g_usleep (1000);
  return thread;
}

static void
release (GThread *trapped)
{
  g_atomic_int_set (&trap, NO_TRAP);
  g_thread_join (trapped);
}

/* The plugin finds these before the driver's. */
cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
    const size_t *offset, const size_t *items, const size_t *group, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  gchar name[64] = "";

  clGetKernelInfo (kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  if (g_str_equal (name, "select_cells") && (gint) items[1] > g_atomic_int_get (&most_joined))
    g_atomic_int_set (&most_joined, items[1]);
  if (g_str_equal (name, "select_cells") && items[1] > 1 &&
      g_atomic_int_get (&doomed_batches) > 0) {
    g_atomic_int_add (&doomed_batches, -1);
    return CL_OUT_OF_RESOURCES;
  }
  g_usleep (500);
  return REAL (clEnqueueNDRangeKernel) (
      queue, kernel, dimensions, offset, items, group, n_waits, waits, event);
}

cl_int
clEnqueueWriteBuffer (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
    size_t size, const void *from, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  if ((gint) size == g_atomic_int_get (&doomed_size))
    return CL_OUT_OF_RESOURCES;
  return REAL (clEnqueueWriteBuffer) (
      queue, buffer, blocks, offset, size, from, n_waits, waits, event);
}

cl_int
clBuildProgram (cl_program program, cl_uint n_devices, const cl_device_id *devices,
    const char *options, void (CL_CALLBACK *notify) (cl_program, void *), void *data)
{
  pass_trap (IN_COMPILER);
  return REAL (clBuildProgram) (program, n_devices, devices, options, notify, data);
}

cl_int
clEnqueueReadBuffer (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
    size_t size, void *to, cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  pass_trap (IN_DOWNLOAD);
  return REAL (clEnqueueReadBuffer) (
      queue, buffer, blocks, offset, size, to, n_waits, waits, event);
}

/* GIO calls this while it registers embedded files, which it does when one is first asked for. */
GBytes *
g_bytes_new_static (gconstpointer data, gsize size)
{
  if (size > strlen (RESOURCE_MAGIC) && memcmp (data, RESOURCE_MAGIC, strlen (RESOURCE_MAGIC)) == 0)
    g_usleep (G_USEC_PER_SEC / 20);
  return REAL (g_bytes_new_static) (data, size);
}

typedef struct {
  GstVideoInfo info;
  GstHarness *harness;
  gint number, right; /* frames that had the right object */
} Camera;

static void
open_camera (Camera *camera, gint number, GstVideoFormat format, const gchar *model)
{
  *camera = (Camera){ video_info (format, SIDE, SIDE), NULL, number };
  camera->harness = harness_new (&camera->info, "cldetect model=%s size=64 threshold=0.9", model);
}

/* Each camera has its blue cell in another place in each frame. */
static gpointer
watch (gpointer data)
{
  Camera *camera = data;
  const gint step = GST_VIDEO_INFO_COMP_PSTRIDE (&camera->info, 0);

  for (gint n = 0; n < FRAMES; n++) {
    const gint cell = (5 * camera->number + n) % 64, x = cell % 8 * 8, y = cell / 8 * 8;
    GstBuffer *frame = frame_filled (&camera->info, 0);

    for (gint i = 0; i < 64; i++)
      gst_buffer_memset (frame, (gsize) ((y + i / 8) * SIDE + x + i % 8) * step, 255, 1);
    if (gst_harness_push (camera->harness, frame) != GST_FLOW_OK)
      break;

    g_autoptr (GstBuffer) output = gst_harness_pull (camera->harness);
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
    const GstClObject *found = (const GstClObject *) objects->data;

    camera->right += objects->len == 1 && found->x == x && found->y == y;
  }
  return NULL;
}

/* The first camera is opened already, and may be an odd one. */
static void
watch_beside (Camera *odd, const gchar *model)
{
  Camera others[CAMERAS];
  GThread *threads[CAMERAS];

  for (gint i = 1; i < CAMERAS; i++)
    open_camera (&others[i], i, GST_VIDEO_FORMAT_BGR, model);
  for (gint i = 0; i < CAMERAS; i++)
    threads[i] = g_thread_new ("camera", watch, i ? &others[i] : odd);
  for (gint i = 1; i < CAMERAS; i++) {
    g_thread_join (threads[i]);
    fail_unless_equals_int (others[i].right, FRAMES);
    gst_harness_teardown (others[i].harness);
  }
  g_object_set_data (G_OBJECT (odd->harness->element), "released", odd);
  g_thread_join (threads[0]);
}

GST_START_TEST (streams_share_launches_and_keep_their_own_results)
{
  const gchar *model = write_color_detector ();
  Camera odd;

  open_camera (&odd, 0, GST_VIDEO_FORMAT_BGR, model);
  watch_beside (&odd, model);
  fail_unless_equals_int (odd.right, FRAMES);
  fail_unless (g_strcmp0 (g_getenv ("GST_CL_EMULATE"), "cpu") == 0 || most_joined > 1);
  gst_harness_teardown (odd.harness);
}
GST_END_TEST

/* Each format has a program of its own, so both ask for the embedded source at once. */
GST_START_TEST (streams_that_start_together_find_their_kernels)
{
  const gchar *model = write_color_detector ();
  Camera one, other;

  open_camera (&one, 0, GST_VIDEO_FORMAT_BGR, model);
  open_camera (&other, 1, GST_VIDEO_FORMAT_BGRx, model);

  GThread *thread = g_thread_new ("camera", watch, &one);

  watch (&other);
  g_thread_join (thread);
  fail_unless_equals_int (one.right + other.right, 2 * FRAMES);
  gst_harness_teardown (one.harness);
  gst_harness_teardown (other.harness);
}
GST_END_TEST

/* Only the first camera's frames have that size. Where none is uploaded, none fails. */
GST_START_TEST (a_failure_stays_with_its_stream)
{
  const gchar *model = write_color_detector ();
  Camera odd;

  open_camera (&odd, 0, GST_VIDEO_FORMAT_BGRx, model);
  g_atomic_int_set (&doomed_size, odd.info.size);
  watch_beside (&odd, model);
  g_atomic_int_set (&doomed_size, 0);
  fail_unless_equals_int (odd.right, device_copies_frames () ? 0 : FRAMES);
  gst_harness_teardown (odd.harness);
}
GST_END_TEST

static GstPadProbeReturn
stall (GstPad *pad, GstPadProbeInfo *probe, gpointer element)
{
  while (!g_object_get_data (element, "released"))
    g_usleep (1000);
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (a_stalled_stream_holds_up_no_other)
{
  const gchar *model = write_color_detector ();
  Camera odd;

  open_camera (&odd, 0, GST_VIDEO_FORMAT_BGR, model);
  gst_pad_add_probe (
      odd.harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, stall, odd.harness->element, NULL);
  watch_beside (&odd, model);
  fail_unless_equals_int (odd.right, FRAMES);
  gst_harness_teardown (odd.harness);
}
GST_END_TEST

GST_START_TEST (a_failed_batch_is_run_again_for_each_of_its_streams)
{
  const gchar *model = write_color_detector ();
  Camera odd;

  open_camera (&odd, 0, GST_VIDEO_FORMAT_BGR, model);
  g_atomic_int_set (&doomed_batches, 2);
  watch_beside (&odd, model);
  fail_unless_equals_int (odd.right, FRAMES);
  fail_unless (g_atomic_int_get (&doomed_batches) <= 0);
  gst_harness_teardown (odd.harness);
}
GST_END_TEST

static gpointer
warp_a_frame (gpointer unused)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, SIDE, SIDE);
  g_autoptr (GstHarness) harness = harness_new (&info, "clwarp angle=5");

  gst_buffer_unref (harness_process (harness, frame_filled (&info, 0)));
  return NULL;
}

GST_START_TEST (a_stream_that_compiles_holds_up_no_other)
{
  GThread *trapped = run_into_trap (IN_COMPILER, warp_a_frame, NULL);
  Camera camera;

  open_camera (&camera, 0, GST_VIDEO_FORMAT_BGR, write_color_detector ());
  watch (&camera);
  fail_unless_equals_int (camera.right, FRAMES);
  release (trapped);
  gst_harness_teardown (camera.harness);
}
GST_END_TEST

static gpointer
look_at (gpointer frame)
{
  g_free (bytes_of (frame));
  return NULL;
}

/* As behind a tee: one branch maps the frame, and another runs kernels on it. */
GST_START_TEST (a_download_holds_up_no_kernel_that_reads_the_frame)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, SIDE, SIDE);
  g_autoptr (GstHarness) first = harness_new (&info, "clwarp angle=5");
  g_autoptr (GstHarness) second = harness_new (&info, "clwarp angle=5");
  g_autoptr (GstBuffer) shared = harness_process (first, frame_of_noise (&info, 1));
  GThread *trapped = run_into_trap (IN_DOWNLOAD, look_at, shared);
  g_autoptr (GstBuffer) meanwhile = harness_process (second, gst_buffer_ref (shared));

  release (trapped);

  g_autoptr (GstBuffer) afterwards = harness_process (second, gst_buffer_ref (shared));

  assert_same_picture (meanwhile, afterwards, &info);
}
GST_END_TEST

static Suite *
cameras_suite (void)
{
  TCase *test_case;
  Suite *suite = suite_with_case ("cameras", &test_case);

  tcase_add_test (test_case, streams_share_launches_and_keep_their_own_results);
  tcase_add_test (test_case, streams_that_start_together_find_their_kernels);
  tcase_add_test (test_case, a_failure_stays_with_its_stream);
  tcase_add_test (test_case, a_stalled_stream_holds_up_no_other);
  tcase_add_test (test_case, a_stream_that_compiles_holds_up_no_other);
  /* A CPU joins no streams, and downloads nothing. */
  if (g_strcmp0 (g_getenv ("GST_CL_EMULATE"), "gpu") == 0) {
    tcase_add_test (test_case, a_failed_batch_is_run_again_for_each_of_its_streams);
    tcase_add_test (test_case, a_download_holds_up_no_kernel_that_reads_the_frame);
  }
  return suite;
}

GST_CHECK_MAIN (cameras);
