/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL devices of every platform, and the choice among them. */
#include "gstcldevice.h"

#include "gstclprivate.h"
#include "gstclstatus.h"

#include <signal.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

static cl_int
query (cl_device_id id, cl_device_info what, gpointer value, gsize size)
{
  return clGetDeviceInfo (id, what, size, value, NULL);
}

gboolean
gst_cl_device_describe (cl_device_id id, GstClDevice *device, GError **error)
{
  cl_device_type type = 0;
  cl_bool unified = CL_FALSE;
  const struct {
    cl_device_info what;
    gpointer value;
    gsize size;
  } fields[] = {
    { CL_DEVICE_NAME, device->name, sizeof device->name },
    { CL_DEVICE_TYPE, &type, sizeof type },
    { CL_DEVICE_HOST_UNIFIED_MEMORY, &unified, sizeof unified },
    { CL_DEVICE_MAX_COMPUTE_UNITS, &device->compute_units, sizeof (cl_uint) },
    { CL_DEVICE_MAX_CLOCK_FREQUENCY, &device->clock_mhz, sizeof (cl_uint) },
    { CL_DEVICE_MAX_MEM_ALLOC_SIZE, &device->max_allocation, sizeof (cl_ulong) },
    { CL_DEVICE_LOCAL_MEM_SIZE, &device->local_memory, sizeof (cl_ulong) },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++) {
    const cl_int status = query (id, fields[i].what, fields[i].value, fields[i].size);

    if (!gst_cl_check (status, "describe a device", error))
      return FALSE;
  }
  device->id = id;
  device->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  device->shares_host_memory = unified;
  g_strstrip (device->name);
  return TRUE;
}

static void
add_platform (GArray *devices, cl_platform_id platform)
{
  cl_uint count = 0;

  if (clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS)
    return;

  g_autofree cl_device_id *ids = g_new0 (cl_device_id, count);

  if (clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, count, ids, NULL) != CL_SUCCESS)
    return;
  for (guint i = 0; i < count; i++) {
    g_autoptr (GError) error = NULL;
    GstClDevice device;

    if (gst_cl_device_describe (ids[i], &device, &error))
      g_array_append_val (devices, device);
    else
      GST_WARNING ("passing over a device: %s", error->message);
  }
}

/* As PoCL starts, it replaces the process's signal handlers with LLVM's, and with one that skips
 * integer divisions by zero in anyone's code. The application's are put back. */
static GArray *
list_devices (void)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GArray *devices = g_array_new (FALSE, FALSE, sizeof (GstClDevice));
  struct sigaction handlers[NSIG] = { 0 };
  cl_uint count = 0;

  for (gint number = 1; number < NSIG; number++)
    sigaction (number, NULL, &handlers[number]);

  if (clGetPlatformIDs (0, NULL, &count) == CL_SUCCESS && count > 0) {
    g_autofree cl_platform_id *platforms = g_new0 (cl_platform_id, count);

    if (clGetPlatformIDs (count, platforms, NULL) == CL_SUCCESS) {
      for (guint i = 0; i < count; i++)
        add_platform (devices, platforms[i]);
    }
  }

  for (gint number = 1; number < NSIG; number++) {
    struct sigaction now;

    if (sigaction (number, NULL, &now) == 0 && now.sa_handler != handlers[number].sa_handler)
      sigaction (number, &handlers[number], NULL);
  }
  return devices;
}

static gboolean
accepts (const gchar *selector, const GstClDevice *device, const GArray *devices)
{
  g_autofree gchar *wanted = g_strstrip (g_ascii_strdown (selector ? selector : "", -1));
  g_autofree gchar *name = g_ascii_strdown (device->name, -1);
  guint64 index;

  if (g_str_equal (wanted, "cpu"))
    return device->is_cpu;
  if (g_str_equal (wanted, "gpu"))
    return !device->is_cpu;
  /* A longer number, such as 4090, is part of a name. */
  if (g_ascii_string_to_unsigned (wanted, 10, 0, 99, &index, NULL))
    return index < devices->len && g_array_index (devices, GstClDevice, index).id == device->id;
  return strstr (name, wanted) != NULL;
}

/* Discrete GPUs come before integrated ones and those before CPUs; then the larger wins. */
static guint64
merit (const GstClDevice *device)
{
  const guint64 kind = device->is_cpu ? 0 : device->shares_host_memory ? 1 : 2;

  return (kind << 56) + (guint64) device->compute_units * device->clock_mhz;
}

gboolean
gst_cl_device_choose (const gchar *selector, GstClDevice *device, GError **error)
{
  g_autoptr (GArray) devices = list_devices ();
  g_autoptr (GString) listing = g_string_new (NULL);
  const GstClDevice *best = NULL;

  if (devices->len == 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device was found. Install your GPU's OpenCL driver, or PoCL to run on the CPU "
        "(Debian and Ubuntu: pocl-opencl-icd). If PoCL is installed, it cannot create its cache "
        "directory: set POCL_CACHE_DIR to one that is writable");
    return FALSE;
  }

  for (guint i = 0; i < devices->len; i++) {
    const GstClDevice *candidate = &g_array_index (devices, GstClDevice, i);

    g_string_append_printf (listing, "%s%u: %s (%s)", i ? ", " : "", i, candidate->name,
        candidate->is_cpu ? "cpu" : "gpu");
    if (!accepts (selector, candidate, devices))
      GST_INFO ("passing over %s: it is not '%s'", candidate->name, selector);
    else if (best && merit (candidate) <= merit (best))
      GST_INFO ("passing over %s: it is no better than %s", candidate->name, best->name);
    else
      best = candidate;
  }

  if (!best) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device matches '%s'. Set the device property or GST_CL_DEVICE to gpu, cpu, an "
        "index or part of a name. The devices are %s",
        selector, listing->str);
    return FALSE;
  }
  GST_INFO ("chose %s from %s", best->name, listing->str);
  *device = *best;
  return TRUE;
}

gboolean
gst_cl_device_matches (const GstClDevice *device, const gchar *selector)
{
  g_autoptr (GArray) devices = list_devices ();

  return accepts (selector, device, devices);
}
