/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL devices of every platform, and the choice among them. */
#include "gstcldevice.h"

#include "gstclprivate.h"
#include "gstclstatus.h"

#include <CL/cl_ext.h>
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
  cl_bool unified = CL_FALSE, available = CL_FALSE, compiles = CL_FALSE, little_endian = CL_FALSE;
  gchar language[256] = "";
  const struct {
    cl_device_info what;
    gpointer value;
    gsize size;
  } fields[] = {
    { CL_DEVICE_NAME, device->name, sizeof device->name },
    { CL_DEVICE_PLATFORM, &device->platform, sizeof (cl_platform_id) },
    { CL_DEVICE_AVAILABLE, &available, sizeof available },
    { CL_DEVICE_COMPILER_AVAILABLE, &compiles, sizeof compiles },
    { CL_DEVICE_ENDIAN_LITTLE, &little_endian, sizeof little_endian },
    { CL_DEVICE_OPENCL_C_VERSION, language, sizeof language },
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

  const gchar *flaw = NULL;

  if (!available)
    flaw = "is not available";
  else if (!compiles || g_str_has_prefix (language, "OpenCL C 1.0") ||
      g_str_has_prefix (language, "OpenCL C 1.1"))
    flaw = "has no compiler for OpenCL C 1.2";
  else if (!little_endian)
    flaw = "is big-endian";
  if (flaw)
    g_set_error (
        error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, "%s %s", device->name, flaw);
  return !flaw;
}

/* Keeps the first reason for which something was left out. */
static void
pass_over (GError *error, GError **reason)
{
  if (!error)
    return;
  GST_WARNING ("passing over a device: %s", error->message);
  if (reason && !*reason)
    *reason = error;
  else
    g_error_free (error);
}

static void
add_platform (GArray *devices, cl_platform_id platform, GError **reason)
{
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
  g_autofree cl_device_id *ids = g_new0 (cl_device_id, count);
  GError *error = NULL;

  if (status == CL_SUCCESS && count > 0)
    status = clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, count, ids, NULL);
  if (status == CL_DEVICE_NOT_FOUND || !gst_cl_check (status, "list devices", &error))
    count = 0;
  pass_over (g_steal_pointer (&error), reason);
  for (guint i = 0; i < count; i++) {
    GstClDevice device;

    if (gst_cl_device_describe (ids[i], &device, &error))
      g_array_append_val (devices, device);
    pass_over (g_steal_pointer (&error), reason);
  }
}

static void
add_platforms (GArray *devices, GError **reason)
{
  cl_uint count = 0;
  cl_int status = clGetPlatformIDs (0, NULL, &count);
  g_autofree cl_platform_id *platforms = g_new0 (cl_platform_id, count);
  GError *error = NULL;

  if (status == CL_SUCCESS && count > 0)
    status = clGetPlatformIDs (count, platforms, NULL);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || !gst_cl_check (status, "list platforms", &error))
    count = 0;
  pass_over (error, reason);
  for (guint i = 0; i < count; i++)
    add_platform (devices, platforms[i], reason);
}

/* CPU drivers replace the process's signal handlers with LLVM's as they start: PoCL when devices
 * are listed, even with one that skips integer divisions by zero in anyone's code, and Intel's when
 * a context is made. The application's are put back. That would undo what another thread installs
 * meanwhile, so it is done around as little as possible. */
typedef struct {
  struct sigaction actions[NSIG];
} Handlers;

static Handlers
save_handlers (void)
{
  Handlers saved = { 0 };

  for (gint number = 1; number < NSIG; number++)
    sigaction (number, NULL, &saved.actions[number]);
  return saved;
}

static void
restore_handlers (const Handlers *saved)
{
  const Handlers now = save_handlers ();

  for (gint number = 1; number < NSIG; number++) {
    if (now.actions[number].sa_handler != saved->actions[number].sa_handler)
      sigaction (number, &saved->actions[number], NULL);
  }
}

static GArray *
list_devices (GError **reason)
{
  static GMutex lock;
  static gboolean started;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GArray *devices = g_array_new (FALSE, FALSE, sizeof (GstClDevice));
  const Handlers handlers = save_handlers ();

  add_platforms (devices, reason);
  if (!started)
    restore_handlers (&handlers);
  started |= devices->len > 0;
  return devices;
}

cl_context
gst_cl_device_open (const GstClDevice *device, GError **error)
{
  const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
    (cl_context_properties) device->platform, 0 };
  const Handlers handlers = save_handlers ();
  cl_int status;
  cl_context handle = clCreateContext (properties, 1, &device->id, NULL, NULL, &status);

  if (device->is_cpu)
    restore_handlers (&handlers);
  return gst_cl_check (status, "create a context", error) ? handle : NULL;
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
  g_autoptr (GError) reason = NULL;
  g_autoptr (GArray) devices = list_devices (&reason);
  g_autofree gchar *left_out =
      reason ? g_strconcat (". Left out: ", reason->message, NULL) : g_strdup ("");
  g_autoptr (GString) listing = g_string_new (NULL);
  const GstClDevice *best = NULL;

  if (devices->len == 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device was found. Install your GPU's OpenCL driver, or PoCL to run on the CPU "
        "(Debian and Ubuntu: pocl-opencl-icd). If PoCL is installed, it cannot create its cache "
        "directory: set POCL_CACHE_DIR to one that is writable%s",
        left_out);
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
        "index or part of a name. The devices are %s%s",
        selector, listing->str, left_out);
    return FALSE;
  }
  GST_INFO ("chose %s from %s", best->name, listing->str);
  *device = *best;
  return TRUE;
}

gboolean
gst_cl_device_matches (const GstClDevice *device, const gchar *selector)
{
  if (!selector || !*selector)
    return TRUE;

  g_autoptr (GArray) devices = list_devices (NULL);

  return accepts (selector, device, devices);
}
