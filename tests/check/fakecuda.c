/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for CUDA's driver, and for GStreamer's library for it. Device memory is the host's, and
 * memory that can be exported is a file in memory. CLVISION_CUDA_FLAW names a function that fails.
 */
#define _GNU_SOURCE
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wmissing-declarations"

#define FAILS (g_strcmp0 (g_getenv ("CLVISION_CUDA_FLAW"), __func__) == 0)

typedef struct {
  gsize x, y;
  gint memory_type;
  gpointer host;
  guint8 *address;
  gpointer array;
  gsize pitch;
} Side;

typedef struct {
  Side from, to;
  gsize row_size, rows;
} Copy;

gboolean
gst_cuda_context_push (gpointer context)
{
  return !FAILS;
}

gboolean
gst_cuda_context_pop (gpointer *popped)
{
  return TRUE;
}

gint
cuCtxGetDevice (gint *device)
{
  *device = 0;
  return FAILS;
}

/* Its flaw is to be another device. */
gint
cuDeviceGetUuid (guint8 *uuid, gint device)
{
  memset (uuid, FAILS, 16);
  return 0;
}

gint
cuMemGetAllocationGranularity (gsize *granularity, gconstpointer allocation, gint option)
{
  *granularity = 1 << 16;
  return FAILS;
}

gint
cuMemCreate (guint64 *handle, gsize size, gconstpointer allocation, guint64 flags)
{
  if (FAILS)
    return 1;
  *handle = memfd_create ("cuda", MFD_CLOEXEC);
  return ftruncate ((gint) *handle, (off_t) size);
}

gint
cuMemExportToShareableHandle (gint *descriptor, guint64 handle, gint type, guint64 flags)
{
  return FAILS || (*descriptor = dup ((gint) handle)) < 0;
}

gint
cuMemRelease (guint64 handle)
{
  return close ((gint) handle);
}

gint
cuMemAddressReserve (gpointer *address, gsize size, gsize alignment, guint64 hint, guint64 flags)
{
  *address = mmap (NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return *address == MAP_FAILED;
}

gint
cuMemAddressFree (gpointer address, gsize size)
{
  return munmap (address, size);
}

gint
cuMemMap (gpointer address, gsize size, gsize offset, guint64 handle, guint64 flags)
{
  return mmap (address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, (gint) handle, 0) == MAP_FAILED;
}

gint
cuMemUnmap (gpointer address, gsize size)
{
  return mprotect (address, size, PROT_NONE);
}

gint
cuMemSetAccess (gpointer address, gsize size, gconstpointer access, gsize count)
{
  return FAILS || mprotect (address, size, PROT_READ | PROT_WRITE);
}

gint
cuMemcpy2DAsync_v2 (const Copy *copy, gpointer stream)
{
  for (gsize y = 0; !FAILS && y < copy->rows; y++)
    memcpy (copy->to.address + y * copy->to.pitch, copy->from.address + y * copy->from.pitch,
        copy->row_size);
  return FAILS;
}

gint
cuStreamSynchronize (gpointer stream)
{
  return FAILS;
}
