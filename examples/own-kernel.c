/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lends its own OpenCL context to a pipeline, and runs its own kernel on the frames where they lie.
 * clwarp moves a white picture aside, and the kernel counts the pixels that are still white.
 *
 *   cc own-kernel.c $(pkg-config --cflags --libs gstreamer-clvision-1.0 gstreamer-app-1.0) */
#include <gst/app/gstappsink.h>
#include <gst/cl/cl.h>
#include <gst/video/video.h>

static const char *kernel_source =
    "kernel void count_bright (global const uchar *frame, int stride, global int *count) {"
    "  if (frame[get_global_id (1) * stride + get_global_id (0)] > 127)"
    "    atomic_inc (count);"
    "}";

typedef struct {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem count;
} Counter;

static void
require (gboolean success, const gchar *step, GError *const *error)
{
  if (!success) {
    g_printerr ("Could not %s. %s\n", step, error && *error ? (*error)->message : "");
    exit (1);
  }
}

/* What an OpenCL application has anyway. */
static void
counter_init (Counter *self)
{
  cl_platform_id platform;

  require (clGetPlatformIDs (1, &platform, NULL) == CL_SUCCESS &&
          clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 1, &self->device, NULL) == CL_SUCCESS,
      "find an OpenCL device", NULL);
  self->context = clCreateContext (NULL, 1, &self->device, NULL, NULL, NULL);
  self->queue = clCreateCommandQueue (self->context, self->device, 0, NULL);
  self->program = clCreateProgramWithSource (self->context, 1, &kernel_source, NULL, NULL);
  clBuildProgram (self->program, 0, NULL, NULL, NULL, NULL);
  self->kernel = clCreateKernel (self->program, "count_bright", NULL);
  self->count = clCreateBuffer (self->context, CL_MEM_READ_WRITE, sizeof (cl_int), NULL, NULL);
  require (self->queue && self->kernel && self->count, "set up OpenCL", NULL);
}

static void
counter_clear (Counter *self)
{
  clReleaseMemObject (self->count);
  clReleaseKernel (self->kernel);
  clReleaseProgram (self->program);
  clReleaseCommandQueue (self->queue);
  clReleaseContext (self->context);
}

static cl_int
count_bright (Counter *self, GstClContext *context, GstSample *sample)
{
  GstMemory *memory = gst_buffer_peek_memory (gst_sample_get_buffer (sample), 0);
  g_autoptr (GError) error = NULL;
  GstVideoInfo info;
  cl_int count = 0;
  cl_event done;

  /* A frame that an element has computed has the default layout for its caps. */
  require (gst_video_info_from_caps (&info, gst_sample_get_caps (sample)) &&
          gst_cl_memory_is_resident (memory, context),
      "find the frame on the device", NULL);

  cl_mem frame = gst_cl_memory_begin_access (memory, self->queue, GST_MAP_READ, &error);
  const size_t size[] = { info.width, info.height };

  require (frame != NULL, "wait for the frame", &error);
  clSetKernelArg (self->kernel, 0, sizeof frame, &frame);
  clSetKernelArg (self->kernel, 1, sizeof (cl_int), &info.stride[0]);
  clSetKernelArg (self->kernel, 2, sizeof self->count, &self->count);
  clEnqueueFillBuffer (
      self->queue, self->count, &count, sizeof count, 0, sizeof count, 0, NULL, NULL);
  require (clEnqueueNDRangeKernel (
               self->queue, self->kernel, 2, NULL, size, NULL, 0, NULL, &done) == CL_SUCCESS,
      "run the kernel", NULL);
  clFlush (self->queue);
  gst_cl_memory_end_access (memory, GST_MAP_READ, done);
  clReleaseEvent (done);

  clEnqueueReadBuffer (self->queue, self->count, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL);
  return count;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  Counter counter;

  gst_init (&argc, &argv);
  counter_init (&counter);

  g_autoptr (GstClContext) context =
      gst_cl_context_new_wrapped (counter.context, counter.device, &error);

  require (context != NULL, "wrap the context", &error);

  /* An empty device adopts the context that is offered, whatever GST_CL_DEVICE says. */
  g_autoptr (GstElement) pipeline = gst_parse_launch (
      "videotestsrc pattern=white num-buffers=3 ! video/x-raw,format=GRAY8,width=320,height=240 "
      "! clwarp name=warp device=\"\" shift-x=80 ! appsink name=sink sync=false",
      &error);

  require (!error, "make the pipeline", &error);

  g_autoptr (GstContext) shared = gst_cl_context_share (context);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstStructure) stats = NULL;
  guint64 downloads = 0;
  GstSample *sample;

  gst_element_set_context (pipeline, shared);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  require (
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE) != GST_STATE_CHANGE_FAILURE,
      "start the pipeline", NULL);
  while ((sample = gst_app_sink_pull_sample (GST_APP_SINK (sink)))) {
    g_print ("bright pixels: %d\n", count_bright (&counter, context, sample));
    gst_sample_unref (sample);
  }

  gst_child_proxy_get (GST_CHILD_PROXY (pipeline), "warp::stats", &stats, NULL);
  gst_structure_get_uint64 (stats, "downloads", &downloads);
  g_print ("frames downloaded: %" G_GUINT64_FORMAT "\n", downloads);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  counter_clear (&counter);
  return 0;
}
