/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in CUDA memory, with fakecuda.c for the driver and a device that is made to import. */
#define _GNU_SOURCE
#include "elements.h"
#include "real.h"

#include <sys/mman.h>
#include <unistd.h>

#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)
#define DEVICE_UUID 0x106A
#define IMPORT_HANDLE_TYPES 0x204F
#define OPAQUE_FD 0x2060

#define FRAMES 3
#define LINE "clwarp angle=5"

static gboolean device_imports = TRUE, device_acquires = TRUE;
static gint host_maps, acquires, releases;

/* The plugin finds these before the driver's. */
cl_int
clGetDeviceInfo (cl_device_id device, cl_device_info what, size_t size, void *value, size_t *used)
{
  static const gchar extensions[] = "cl_khr_external_memory";

  if (what == CL_DEVICE_EXTENSIONS && used)
    *used = sizeof extensions;
  else if (what == CL_DEVICE_EXTENSIONS)
    g_strlcpy (value, device_imports ? extensions : "", size);
  else if (what == IMPORT_HANDLE_TYPES)
    *(cl_uint *) value = OPAQUE_FD;
  else if (what == DEVICE_UUID)
    memset (value, 0, size);
  else
    return REAL (clGetDeviceInfo) (device, what, size, value, used);
  return CL_SUCCESS;
}

cl_mem clCreateBufferWithProperties (cl_context context, const cl_ulong *properties,
    cl_mem_flags flags, size_t size, void *host, cl_int *status);

cl_mem
clCreateBufferWithProperties (cl_context context, const cl_ulong *properties, cl_mem_flags flags,
    size_t size, void *host, cl_int *status)
{
  const gint descriptor = (gint) properties[1];
  gpointer shared = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

  close (descriptor);
  return clCreateBuffer (context, flags | CL_MEM_USE_HOST_PTR, size, shared, status);
}

static cl_int
acquire (cl_command_queue queue, cl_uint count, const cl_mem *memories, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  acquires += device_acquires;
  return device_acquires ? CL_SUCCESS : CL_INVALID_OPERATION;
}

static cl_int
release (cl_command_queue queue, cl_uint count, const cl_mem *memories, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  releases++;
  return CL_SUCCESS;
}

void *
clGetExtensionFunctionAddressForPlatform (cl_platform_id platform, const char *name)
{
  if (g_str_equal (name, "clEnqueueAcquireExternalMemObjectsKHR"))
    return (gpointer) acquire;
  if (g_str_equal (name, "clEnqueueReleaseExternalMemObjectsKHR"))
    return (gpointer) release;
  return REAL (clGetExtensionFunctionAddressForPlatform) (platform, name);
}

/* It starts as GStreamer's does. */
typedef struct {
  GstMemory memory;
  gpointer context;
  guint8 *data;
} CudaMemory;

typedef GstAllocator CudaAllocator;
typedef GstAllocatorClass CudaAllocatorClass;
GType cuda_allocator_get_type (void);
G_DEFINE_TYPE (CudaAllocator, cuda_allocator, GST_TYPE_ALLOCATOR)

static gpointer
map_memory (GstMemory *memory, gsize size, GstMapFlags flags)
{
  host_maps += !(flags & MAP_CUDA);
  return ((CudaMemory *) memory)->data;
}

static void
unmap_memory (GstMemory *memory)
{
}

static void
free_memory (GstAllocator *allocator, GstMemory *memory)
{
  g_free (((CudaMemory *) memory)->data);
  g_free (memory);
}

static void
cuda_allocator_class_init (CudaAllocatorClass *klass)
{
  klass->free = free_memory;
}

static void
cuda_allocator_init (CudaAllocator *self)
{
  self->mem_type = "gst.cuda.memory";
  self->mem_map = map_memory;
  self->mem_unmap = unmap_memory;
}

/* The same picture as a decoder leaves it: with padded rows, and 16 bits a sample if @info says so.
 */
static GstBuffer *
decode (GstBuffer *plain, const GstVideoInfo *info)
{
  g_autoptr (GstAllocator) allocator =
      gst_object_ref_sink (g_object_new (cuda_allocator_get_type (), NULL));
  const gint depth = GST_VIDEO_INFO_COMP_PSTRIDE (info, 0), pitch = 256;
  const gint rows = info->height * 3 / 2;
  g_autofree guint8 *samples = bytes_of (plain);
  CudaMemory *memory = g_new0 (CudaMemory, 1);
  GstBuffer *frame = gst_buffer_new ();
  const gsize size = (gsize) pitch * rows;

  gst_memory_init (&memory->memory, 0, allocator, NULL, size, 0, 0, size);
  memory->data = memset (g_malloc (size), 0x40, size);
  for (gint i = 0; i < rows * info->width; i++)
    memory->data[i / info->width * pitch + (i % info->width + 1) * depth - 1] = samples[i];
  gst_buffer_append_memory (frame, &memory->memory);
  gst_buffer_add_video_meta_full (frame, 0, GST_VIDEO_INFO_FORMAT (info), info->width, info->height,
      2, (gsize[GST_VIDEO_MAX_PLANES]){ 0, (gsize) pitch * info->height },
      (gint[GST_VIDEO_MAX_PLANES]){ pitch, pitch });
  return frame;
}

static GstCaps *
cuda_caps (const GstVideoInfo *info)
{
  GstCaps *caps = gst_video_info_to_caps (info);

  gst_caps_set_features (caps, 0, gst_caps_features_new ("memory:CUDAMemory", NULL));
  return caps;
}

static void
load_cuda (void)
{
  static const gchar *const names[] = { "fake-cuda", "fake-gstcuda" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autofree gchar *path =
        g_strdup_printf ("%s/tests/check/lib%s.so", g_getenv ("CLVISION_BUILD"), names[i]);

    fail_unless (dlopen (path, RTLD_NOW), "%s", dlerror ());
  }
}

/* The pictures must be those of plain frames. Returns the uploads that the others took. */
static guint64
compare_with_plain_frames (GstVideoFormat format)
{
  const GstVideoInfo plain = video_info (GST_VIDEO_FORMAT_NV12, 44, 26);
  const GstVideoInfo info = video_info (format, plain.width, plain.height);
  g_autoptr (GstHarness) reference = harness_new (&plain, LINE);
  g_autoptr (GstHarness) harness = harness_new (&plain, LINE);
  guint64 uploads = 0;

  gst_harness_set_src_caps (harness, cuda_caps (&info));
  for (guint i = 0; i < FRAMES; i++) {
    GstBuffer *frame = frame_of_noise (&plain, i);
    const guint64 before = harness_stat (harness, "clwarp", "uploads");
    g_autoptr (GstBuffer) actual = harness_process (harness, decode (frame, &info));

    uploads += harness_stat (harness, "clwarp", "uploads") - before;

    g_autoptr (GstBuffer) expected = harness_process (reference, frame);

    assert_same_picture (actual, expected, &plain);
  }
  return uploads;
}

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_P010_10LE };

GST_START_TEST (frames_come_in_without_the_host)
{
  load_cuda ();
  fail_unless_equals_int (compare_with_plain_frames (formats[__i__]), 0);
  fail_unless_equals_int (host_maps, 0);
  /* Not for each frame: NVIDIA's driver leaks at every one. */
  fail_unless_equals_int (acquires, 1);
}
GST_END_TEST

GST_START_TEST (shared_memory_is_handed_back_when_the_picture_outgrows_it)
{
  const GstVideoInfo sizes[] = { video_info (GST_VIDEO_FORMAT_NV12, 44, 26),
    video_info (GST_VIDEO_FORMAT_NV12, 240, 600) };
  g_autoptr (GstHarness) harness = harness_new (&sizes[0], LINE);

  load_cuda ();
  for (gint i = 0; i < (gint) G_N_ELEMENTS (sizes); i++) {
    g_autoptr (GstBuffer) frame = frame_of_noise (&sizes[i], i);

    gst_harness_set_src_caps (harness, cuda_caps (&sizes[i]));
    gst_buffer_unref (harness_process (harness, decode (frame, &sizes[i])));
    fail_unless_equals_int (acquires, i + 1);
    fail_unless_equals_int (releases, i);
  }
}
GST_END_TEST

GST_START_TEST (frames_go_through_the_host_if_the_device_cannot_acquire_them)
{
  device_acquires = FALSE;
  load_cuda ();
  compare_with_plain_frames (GST_VIDEO_FORMAT_NV12);
  fail_unless (host_maps >= FRAMES);
}
GST_END_TEST

static const gchar *const flaws[] = { "gst_cuda_context_push", "cuDeviceGetUuid", "cuMemCreate",
  "cuMemSetAccess", "cuMemExportToShareableHandle", "cuMemcpy2DAsync_v2", NULL /* no driver */ };

GST_START_TEST (frames_go_through_the_host_if_cuda_cannot_share_them)
{
  if (flaws[__i__]) {
    g_setenv ("CLVISION_CUDA_FLAW", flaws[__i__], TRUE);
    load_cuda ();
  }
  compare_with_plain_frames (formats[__i__ % 2]);
  fail_unless (host_maps >= FRAMES);
}
GST_END_TEST

static gboolean
is_offered (const gchar *line, const GstVideoInfo *info)
{
  g_autoptr (GstHarness) harness = harness_new (info, "%s", line);
  g_autoptr (GstCaps) cuda = cuda_caps (info);
  g_autoptr (GstCaps) offer = gst_pad_peer_query_caps (harness->srcpad, NULL);

  return gst_caps_can_intersect (offer, cuda);
}

GST_START_TEST (every_element_offers_cuda_memory_only_on_a_device_that_imports)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_NV12, 64, 48);
  g_auto (GStrv) elements = computing_elements ();

  device_imports = __i__;
  for (guint i = 0; elements[i]; i++) {
    g_autofree gchar *line = busy_at_any_size (elements[i]);

    fail_unless (is_offered (line, &info) == device_imports, "%s", line);
  }
}
GST_END_TEST

static void
assert_all_is_handed_back (void)
{
  fail_unless_equals_int (releases, acquires);
}

static Suite *
cuda_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("cuda", &tests);

  tcase_add_checked_fixture (tests, NULL, assert_all_is_handed_back);
  tcase_add_loop_test (tests, frames_come_in_without_the_host, 0, G_N_ELEMENTS (formats));
  tcase_add_loop_test (
      tests, frames_go_through_the_host_if_cuda_cannot_share_them, 0, G_N_ELEMENTS (flaws));
  tcase_add_test (tests, frames_go_through_the_host_if_the_device_cannot_acquire_them);
  tcase_add_test (tests, shared_memory_is_handed_back_when_the_picture_outgrows_it);
  tcase_add_loop_test (tests, every_element_offers_cuda_memory_only_on_a_device_that_imports, 0, 2);
  return suite;
}

GST_CHECK_MAIN (cuda);
