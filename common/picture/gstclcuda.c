/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in CUDA memory. A decoder's memory cannot be exported, so CUDA copies each frame into
 * memory of ours that can.
 *
 * Whoever made such a frame has loaded CUDA's driver and GStreamer's library for it. They are only
 * looked up here, so the plugin needs neither to build or to run. */
#include "gstclcuda.h"

#include "gstclstatus.h"

#include <dlfcn.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

/* From GStreamer's library. */
#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)

typedef struct {
  GstMemory memory;
  gpointer context;
} CudaMemory;

/* From the driver's interface. Each function returns 0 on success. */
#define PINNED 1
#define FILE_DESCRIPTOR 1
#define ON_DEVICE 1
#define READ_WRITE 3
#define DEVICE_MEMORY 2
#define STREAM_OF_THREAD GINT_TO_POINTER (2)

typedef struct {
  gint type, device;
} Location;

typedef struct {
  gint type, handle_types;
  Location location;
  gpointer for_windows;
  guint8 flags[8];
} Allocation;

typedef struct {
  Location location;
  gint flags;
} Access;

typedef struct {
  gsize x, y;
  gint memory_type;
  gpointer host;
  guint64 address;
  gpointer array;
  gsize pitch;
} Side;

typedef struct {
  Side from, to;
  gsize row_size, rows;
} Copy;

typedef struct {
  gboolean (*push_context) (gpointer context);
  gboolean (*pop_context) (gpointer *popped);
  gint (*get_device) (gint *device);
  gint (*get_uuid) (guint8 *uuid, gint device);
  gint (*get_granularity) (gsize *granularity, const Allocation *allocation, gint option);
  gint (*create) (guint64 *handle, gsize size, const Allocation *allocation, guint64 flags);
  gint (*export) (gint *descriptor, guint64 handle, gint type, guint64 flags);
  gint (*release) (guint64 handle);
  gint (*reserve) (guint64 *address, gsize size, gsize alignment, guint64 hint, guint64 flags);
  gint (*unreserve) (guint64 address, gsize size);
  gint (*map) (guint64 address, gsize size, gsize offset, guint64 handle, guint64 flags);
  gint (*unmap) (guint64 address, gsize size);
  gint (*set_access) (guint64 address, gsize size, const Access *access, gsize count);
  gint (*copy) (const Copy *copy, gpointer stream);
  gint (*synchronize) (gpointer stream);

  /* From GStreamer 1.24 on, a frame may still be on its way. */
  void (*wait_for_memory) (GstMemory *memory);
} Cuda;

static gpointer
look_up (gpointer unused)
{
  static Cuda cuda;
  gpointer gst = dlopen ("libgstcuda-1.0.so.0", RTLD_LAZY | RTLD_NOLOAD);
  gpointer driver = dlopen ("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const struct {
    gpointer library, function;
    const gchar *name;
  } needs[] = {
    { gst, &cuda.push_context, "gst_cuda_context_push" },
    { gst, &cuda.pop_context, "gst_cuda_context_pop" },
    { driver, &cuda.get_device, "cuCtxGetDevice" },
    { driver, &cuda.get_uuid, "cuDeviceGetUuid" },
    { driver, &cuda.get_granularity, "cuMemGetAllocationGranularity" },
    { driver, &cuda.create, "cuMemCreate" },
    { driver, &cuda.export, "cuMemExportToShareableHandle" },
    { driver, &cuda.release, "cuMemRelease" },
    { driver, &cuda.reserve, "cuMemAddressReserve" },
    { driver, &cuda.unreserve, "cuMemAddressFree" },
    { driver, &cuda.map, "cuMemMap" },
    { driver, &cuda.unmap, "cuMemUnmap" },
    { driver, &cuda.set_access, "cuMemSetAccess" },
    { driver, &cuda.copy, "cuMemcpy2DAsync_v2" },
    { driver, &cuda.synchronize, "cuStreamSynchronize" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (needs); i++) {
    gpointer function = needs[i].library ? dlsym (needs[i].library, needs[i].name) : NULL;

    if (!function) {
      GST_WARNING ("%s is missing", needs[i].name);
      return NULL;
    }
    memcpy (needs[i].function, &function, sizeof function);
  }
  cuda.wait_for_memory = (void (*) (GstMemory *)) dlsym (gst, "gst_cuda_memory_sync");
  return &cuda;
}

/* One frame's room, as both drivers see it. */
typedef struct {
  const Cuda *cuda;
  gint device;
  guint64 address;
  gsize size;
  GstClArray array;
} Staging;

static void
staging_clear (gpointer state, GstClQueue *queue)
{
  Staging *self = state;

  gst_cl_external_close (&self->array, queue);
  if (self->address) {
    self->cuda->unmap (self->address, self->size);
    self->cuda->unreserve (self->address, self->size);
  }
  self->address = self->size = 0;
}

static gboolean
succeeds (gint status, const gchar *action)
{
  if (status != 0)
    GST_WARNING ("CUDA cannot %s: error %d", action, status);
  return status == 0;
}

static gboolean
allocate (Staging *self, GstClQueue *queue, gsize size)
{
  const Cuda *cuda = self->cuda;
  const Allocation allocation = { PINNED, FILE_DESCRIPTOR, { ON_DEVICE, self->device } };
  const Access access = { allocation.location, READ_WRITE };
  guint8 uuid[GST_CL_UUID_SIZE];
  gsize granularity;
  guint64 handle;
  gint descriptor;

  if (!succeeds (cuda->get_uuid (uuid, self->device), "name its device") ||
      !gst_cl_external_is_same_device (gst_cl_queue_get_context (queue), uuid) ||
      !succeeds (cuda->get_granularity (&granularity, &allocation, 0), "export memory"))
    return FALSE;
  self->size = GST_ROUND_UP_N (size, granularity);
  if (!succeeds (cuda->create (&handle, self->size, &allocation, 0), "allocate memory"))
    return FALSE;

  const gboolean shared =
      succeeds (cuda->reserve (&self->address, self->size, 0, 0, 0), "reserve addresses") &&
      succeeds (cuda->map (self->address, self->size, 0, handle, 0), "map memory") &&
      succeeds (cuda->set_access (self->address, self->size, &access, 1), "open memory") &&
      succeeds (cuda->export(&descriptor, handle, FILE_DESCRIPTOR, 0), "export memory") &&
      gst_cl_external_open (&self->array, queue, GST_CL_EXTERNAL_OPAQUE_FD, descriptor, self->size);

  /* The mapping keeps the memory. */
  cuda->release (handle);
  return shared;
}

static gboolean
reserve (Staging *self, GstClQueue *queue, gsize size)
{
  gint device;

  if (!succeeds (self->cuda->get_device (&device), "find its device"))
    return FALSE;
  if (self->array.memory && size <= self->size && device == self->device)
    return TRUE;
  staging_clear (self, queue);
  self->device = device;
  return allocate (self, queue, size);
}

static gboolean
copy_planes (const Staging *self, guint64 source, const GstClPlacement *place, GstClFrame *frame)
{
  gboolean copied = TRUE;

  gst_cl_frame_lay_out (frame, self->array.memory, &frame->info);
  for (guint i = 0; copied && i < GST_VIDEO_INFO_N_PLANES (&frame->info); i++) {
    const GstClLayout layout = frame->planes[i].layout;
    const Copy copy = { { .memory_type = DEVICE_MEMORY,
                            .address = source + place->offset[i],
                            .pitch = place->stride[i] },
      { .memory_type = DEVICE_MEMORY,
          .address = self->address + layout.offset,
          .pitch = layout.stride },
      gst_cl_plane_get_row_size (&frame->info, i), layout.height };

    copied = succeeds (self->cuda->copy (&copy, STREAM_OF_THREAD), "copy a frame");
  }
  return succeeds (self->cuda->synchronize (STREAM_OF_THREAD), "finish a copy") && copied;
}

static gboolean
expose (gpointer state, GstClQueue *queue, GstMemory *memory, const GstClPlacement *place,
    GstClFrame *frame)
{
  static GOnce once = G_ONCE_INIT;
  Staging *self = state;
  GstMapInfo map;

  self->cuda = g_once (&once, look_up, NULL);
  if (!self->cuda || !gst_memory_map (memory, &map, GST_MAP_READ | MAP_CUDA))
    return FALSE;
  if (self->cuda->wait_for_memory)
    self->cuda->wait_for_memory (memory);

  const gboolean is_current = self->cuda->push_context (((CudaMemory *) memory)->context);
  const gboolean exposed = is_current && reserve (self, queue, frame->info.size) &&
      copy_planes (self, (guintptr) map.data, place, frame);

  if (is_current)
    self->cuda->pop_context (NULL);
  gst_memory_unmap (memory, &map);
  return exposed;
}

const GstClForeignKind gst_cl_cuda_kind = { "memory:CUDAMemory", "gst.cuda.memory",
  GST_CL_EXTERNAL_OPAQUE_FD, sizeof (Staging), expose, staging_clear };
