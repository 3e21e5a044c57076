/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL devices of every platform, and the choice among them. */
#include "gstcldevice.h"

#include "gstclstatus.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <signal.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

/* What decides whether a device is of any use. */
typedef struct {
  cl_bool available, compiles, little_endian, has_long;
  cl_device_fp_config floats;
  gchar language[256], profile[256];
} Abilities;

static cl_int
find_extension (cl_device_id id, const gchar *name, cl_bool *found)
{
  gsize size = 0;
  cl_int status = clGetDeviceInfo (id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
  g_autofree gchar *all = g_malloc0 (size + 1);

  if (status == CL_SUCCESS)
    status = clGetDeviceInfo (id, CL_DEVICE_EXTENSIONS, size, all, NULL);
  *found = strstr (all, name) != NULL;
  return status;
}

static const gchar *
find_flaw (const GstClDevice *device, const Abilities *can)
{
  if (!can->available)
    return "is not available";
  if (!can->compiles || g_str_has_prefix (can->language, "OpenCL C 1.0") ||
      g_str_has_prefix (can->language, "OpenCL C 1.1"))
    return "has no compiler for OpenCL C 1.2";
  if (!can->little_endian)
    return "is big-endian";
  if (!can->has_long)
    return "has the embedded profile, without 64-bit integers (cles_khr_int64)";
  if (!(can->floats & CL_FP_ROUND_TO_NEAREST) || !(can->floats & CL_FP_INF_NAN))
    return "has the embedded profile, without NaN or rounding to nearest";
  if (device->max_group < GST_CL_LEAST_GROUP && !device->is_cpu)
    return "cannot run groups of " G_STRINGIFY (GST_CL_LEAST_GROUP) " work-items";
  if (device->local_memory < GST_CL_LEAST_LOCAL_MEMORY)
    return "has less than 16 KiB of local memory";
  if (device->stack < GST_CL_LEAST_STACK && device->is_cpu)
    return "would run kernels on less than 2 MiB of stack; raise `ulimit -s`";
  return NULL;
}

/* PoCL's workers are threads with the default attributes. */
static gsize
default_stack (void)
{
  pthread_attr_t attributes;
  gsize size = 0;

  pthread_attr_init (&attributes);
  pthread_attr_getstacksize (&attributes, &size);
  pthread_attr_destroy (&attributes);
  return size;
}

/* From cl_khr_external_memory. */
#define IMPORT_HANDLE_TYPES 0x204F

/* From cl_nv_device_attribute_query. */
#define COMPUTE_CAPABILITY_MAJOR_NV 0x4000
#define AMPERE 8

static gboolean
is_ampere_or_later (cl_device_id id)
{
  cl_uint major = 0;

  clGetDeviceInfo (id, COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL);
  return major >= AMPERE;
}

gboolean
gst_cl_device_describe (cl_device_id id, GstClDevice *device, GError **error)
{
  cl_device_type type = 0;
  cl_bool unified = CL_FALSE, imports = CL_FALSE;
  gchar platform[256] = "", version[256] = "";
  Abilities can = { .has_long = CL_TRUE };
  const struct {
    cl_device_info what;
    gpointer value;
    gsize size;
  } fields[] = {
    { CL_DEVICE_NAME, device->name, sizeof device->name },
    { CL_DEVICE_PLATFORM, &device->platform, sizeof (cl_platform_id) },
    { CL_DRIVER_VERSION, version, sizeof version },
    { CL_DEVICE_AVAILABLE, &can.available, sizeof can.available },
    { CL_DEVICE_COMPILER_AVAILABLE, &can.compiles, sizeof can.compiles },
    { CL_DEVICE_ENDIAN_LITTLE, &can.little_endian, sizeof can.little_endian },
    { CL_DEVICE_OPENCL_C_VERSION, can.language, sizeof can.language },
    { CL_DEVICE_PROFILE, can.profile, sizeof can.profile },
    { CL_DEVICE_SINGLE_FP_CONFIG, &can.floats, sizeof can.floats },
    { CL_DEVICE_TYPE, &type, sizeof type },
    { CL_DEVICE_HOST_UNIFIED_MEMORY, &unified, sizeof unified },
    { CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, &device->vector_width, sizeof (cl_uint) },
    { CL_DEVICE_MAX_WORK_GROUP_SIZE, &device->max_group, sizeof (size_t) },
    { CL_DEVICE_MAX_COMPUTE_UNITS, &device->compute_units, sizeof (cl_uint) },
    { CL_DEVICE_MAX_CLOCK_FREQUENCY, &device->clock_mhz, sizeof (cl_uint) },
    { CL_DEVICE_MAX_MEM_ALLOC_SIZE, &device->max_allocation, sizeof (cl_ulong) },
    { CL_DEVICE_LOCAL_MEM_SIZE, &device->local_memory, sizeof (cl_ulong) },
  };
  cl_int status = CL_SUCCESS;

  for (gsize i = 0; status == CL_SUCCESS && i < G_N_ELEMENTS (fields); i++)
    status = clGetDeviceInfo (id, fields[i].what, fields[i].size, fields[i].value, NULL);
  if (status == CL_SUCCESS)
    status =
        clGetPlatformInfo (device->platform, CL_PLATFORM_NAME, sizeof platform, platform, NULL);
  if (status == CL_SUCCESS && g_str_equal (can.profile, "EMBEDDED_PROFILE"))
    status = find_extension (id, "cles_khr_int64", &can.has_long);
  if (status == CL_SUCCESS)
    status = find_extension (id, "cl_khr_external_memory", &imports);
  if (!gst_cl_check (status, "describe a device", error))
    return FALSE;
  device->id = id;
  memset (device->import_handles, 0, sizeof device->import_handles);
  if (imports)
    clGetDeviceInfo (
        id, IMPORT_HANDLE_TYPES, sizeof device->import_handles, device->import_handles, NULL);
  device->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  device->is_gpu = !device->is_cpu && (type & CL_DEVICE_TYPE_GPU);
  device->shares_host_memory = unified || device->is_cpu;
  device->is_mesa = g_str_equal (platform, "rusticl");
  device->pocl_version = g_str_equal (platform, "Portable Computing Language")
      ? (guint) g_ascii_strtoull (version, NULL, 10)
      : 0;
  device->is_pocl_cpu = device->is_cpu && device->pocl_version > 0;
  device->divides_exactly = (can.floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  device->has_matrix_units = g_str_equal (platform, "NVIDIA CUDA") && is_ampere_or_later (id);
  /* OpenCL lets a driver move buffers between launches. These two do not, even when memory is full.
   */
  device->keeps_addresses = sizeof (gsize) == sizeof (cl_ulong) &&
      (g_str_equal (platform, "NVIDIA CUDA") || device->is_pocl_cpu);
  device->stack = default_stack ();
  g_strstrip (device->name);

  const gchar *flaw = find_flaw (device, &can);

  if (flaw)
    g_set_error (
        error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, "%s %s", device->name, flaw);
  return !flaw;
}

const gchar *
gst_cl_device_get_kind (const GstClDevice *device)
{
  return device->is_cpu ? "cpu" : device->is_gpu ? "gpu" : "accelerator";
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

  if (g_strv_contains ((const gchar *[]){ "cpu", "gpu", "accelerator", NULL }, wanted))
    return g_str_equal (wanted, gst_cl_device_get_kind (device));
  /* A longer number, such as 4090, is part of a name. */
  if (g_ascii_string_to_unsigned (wanted, 10, 0, 99, &index, NULL))
    return index < devices->len && g_array_index (devices, GstClDevice, index).id == device->id;
  return strstr (name, wanted) != NULL;
}

/* Discrete GPUs, integrated ones, CPUs, drivers that play a GPU on a CPU, and accelerators, in that
 * order; then the larger wins. */
static guint64
merit (const GstClDevice *device)
{
  const guint64 kind = device->is_gpu ? 3 + !device->shares_host_memory
      : device->is_cpu                ? 1 + (device->vector_width > 1)
                                      : 0;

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

  if (devices->len == 0 && reason) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device was found that can be used%s", left_out);
    return FALSE;
  }
  if (devices->len == 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "No OpenCL device was found. Install your GPU's OpenCL driver, or PoCL to run on the CPU "
        "(Debian: pocl-opencl-icd). Mesa's needs RUSTICL_ENABLE set to the GPU's driver. If PoCL "
        "is installed, it cannot create its cache directory: set POCL_CACHE_DIR to one that is "
        "writable");
    return FALSE;
  }

  for (guint i = 0; i < devices->len; i++) {
    const GstClDevice *candidate = &g_array_index (devices, GstClDevice, i);

    g_string_append_printf (listing, "%s%u: %s (%s)", i ? ", " : "", i, candidate->name,
        gst_cl_device_get_kind (candidate));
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
