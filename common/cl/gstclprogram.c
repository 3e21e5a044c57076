/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the embedded kernel sources, once for each context. */
#include "gstclprogram.h"

#include "gstcljointsource.h"
#include "gstclpoclcache.h"
#include "gstclprivate.h"
#include "gstclstatus.h"

#include <gio/gio.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

#define MAX_GROUP 256
#define LOCAL_BYTES_PER_ITEM 128

/* Two batches can be under way, so it takes a third stream for any to meet. */
#define LEAST_JOINED_STREAMS 3

/* The context keeps these, under their file and options. */
typedef struct {
  GMutex building; /* so that only those who want this program wait for the compiler */
  cl_program handle; /* NULL until it has been built */
  gint group;

  GStrv joinable; /* the names of such kernels; NULL if there are none, or the context joins none */
  gint streams; /* atomic */
  gboolean has_tried_joint;
  cl_program joint; /* atomic; the same with those as joint kernels, or NULL */
} Build;

struct GstClProgram {
  Build *build;
  cl_device_id device;
  gboolean for_stream;

  /* Name to GstClKernel, which cannot be shared between threads. */
  GHashTable *kernels, *joint_kernels;
};

/* Appends a file of kernels/, with each `#include "file"` replaced by that file the first time. */
static void
append_source (GString *source, const gchar *file, GHashTable *included)
{
  if (!g_hash_table_add (included, g_strdup (file)))
    return;

  /* Not through the generated getter: that gives NULL while another thread registers resources. */
  g_autofree gchar *path = g_strconcat ("/clvision/kernels/", file, NULL);
  g_autoptr (GBytes) text = g_resources_lookup_data (path, 0, NULL);

  if (!text) {
    g_string_append_printf (source, "#error %s is not embedded\n", file);
    return;
  }

  g_auto (GStrv) lines = g_strsplit (g_bytes_get_data (text, NULL), "\n", -1);

  g_string_append_printf (source, "#line 1 \"%s\"\n", file);
  for (guint i = 0; lines[i]; i++) {
    if (g_str_has_prefix (lines[i], "#include \"")) {
      g_auto (GStrv) parts = g_strsplit (lines[i], "\"", 3);

      append_source (source, parts[1], included);
      g_string_append_printf (source, "#line %u \"%s\"\n", i + 2, file);
    } else {
      g_string_append_printf (
          source, "%s\n", g_str_equal (lines[i], "#pragma once") ? "" : lines[i]);
    }
  }
}

static gchar *
build_log (cl_program program, cl_device_id device)
{
  gsize size = 0;

  clGetProgramBuildInfo (program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);

  gchar *log = g_malloc0 (size + 1);

  clGetProgramBuildInfo (program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return g_strstrip (log);
}

static gchar *
assemble (const gchar *file, gboolean for_joint)
{
  g_autoptr (GHashTable) included = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GString *source = g_string_new (NULL);

  append_source (source, "prelude.cl", included);
  if (for_joint)
    append_source (source, "records.cl", included);
  append_source (source, file, included);
  return g_string_free (source, FALSE);
}

static cl_program
compile (const Build *build, GstClContext *context, const gchar *file, const gchar *source,
    const gchar *options, GError **error)
{
  cl_device_id device = context->device.id;
  cl_int status;

  gst_cl_pocl_cache_clean (&context->device);

  cl_program program = clCreateProgramWithSource (context->handle, 1, &source, NULL, &status);

  if (!gst_cl_check (status, "create a program", error))
    return NULL;

  /* Exact division and roots give every device the same results. */
  g_autofree gchar *all_options = g_strdup_printf ("-cl-std=CL1.2 %s%s%s -DGPU=%d -DGROUP=%d %s",
      context->device.divides_exactly ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                      : "-DROUGH_DIVISION",
      context->device.is_mesa ? " -DMESA" : "", build->joinable ? " " GST_CL_KEEP_PARAMETERS : "",
      context->gpu_shapes, build->group, options);

  GST_INFO ("building %s with %s", file, all_options);
  status = clBuildProgram (program, 1, &device, all_options, NULL, NULL);
  if (status == CL_SUCCESS)
    return program;

  g_autofree gchar *log = build_log (program, device);
  g_autofree gchar *action = g_strdup_printf ("build %s for %s", file, context->device.name);
  g_autoptr (GError) cause = NULL;

  gst_cl_check (status, action, &cause);
  g_set_error (error, cause->domain, cause->code,
      "%s. If the log below shows no fault in the source, empty the driver's kernel cache "
      "(PoCL: POCL_CACHE_DIR, by default ~/.cache/pocl) and make sure that it is writable.\n%s",
      cause->message, log);
  clReleaseProgram (program);
  return NULL;
}

static cl_int
describe_kernel (GstClKernel *kernel, cl_device_id device)
{
  cl_int status = clGetKernelWorkGroupInfo (kernel->handle, device, CL_KERNEL_WORK_GROUP_SIZE,
      sizeof kernel->limit, &kernel->limit, NULL);

  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo (kernel->handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
        sizeof kernel->required, kernel->required, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo (kernel->handle, device, CL_KERNEL_LOCAL_MEM_SIZE,
        sizeof kernel->local_memory, &kernel->local_memory, NULL);
  return status;
}

/* Only the compiler knows a kernel's registers, and so how large a group of it can be. */
static cl_int
check_fit (cl_program program, const GstClDevice *device, gboolean *fits)
{
  cl_uint count = 0;
  cl_int status = clCreateKernelsInProgram (program, 0, NULL, &count);
  g_autofree cl_kernel *handles = g_new0 (cl_kernel, count);

  if (status == CL_SUCCESS)
    status = clCreateKernelsInProgram (program, count, handles, NULL);
  *fits = TRUE;
  for (guint i = 0; i < count && handles[i]; i++) {
    GstClKernel kernel = { handles[i] };

    if (status == CL_SUCCESS)
      status = describe_kernel (&kernel, device->id);
    *fits &= kernel.required[0] * kernel.required[1] <= kernel.limit &&
        kernel.local_memory <= device->local_memory;
    clReleaseKernel (handles[i]);
  }
  return status;
}

static gint
largest_group (const GstClDevice *device)
{
  gsize group = MAX_GROUP;

  while (group > GST_CL_LEAST_GROUP &&
      group > MIN (device->max_group, device->local_memory / LOCAL_BYTES_PER_ITEM))
    group /= 2;
  return (gint) group;
}

static gboolean
build_to_fit (
    Build *build, GstClContext *context, const gchar *file, const gchar *options, GError **error)
{
  const GstClDevice *device = &context->device;
  g_autofree gchar *source = assemble (file, FALSE);

  if (context->joins_streams && !build->joinable)
    build->joinable = gst_cl_joint_source_list_kernels (source);
  build->group = context->gpu_shapes ? largest_group (device) : 1;
  do {
    gboolean fits;

    build->handle = compile (build, context, file, source, options, error);
    if (!build->handle)
      return FALSE;

    const gboolean known =
        gst_cl_check (check_fit (build->handle, device, &fits), "describe a kernel", error);

    if (known && fits)
      return TRUE;
    clReleaseProgram (g_steal_pointer (&build->handle));
    if (!known)
      return FALSE;
  } while ((build->group /= 2) >= GST_CL_LEAST_GROUP);

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      "With these settings, %s needs larger groups or more local memory than %s has. Use a smaller "
      "window or block, or another device",
      file, device->name);
  return FALSE;
}

static gpointer
build_new (void)
{
  Build *build = g_new0 (Build, 1);

  g_mutex_init (&build->building);
  return build;
}

static void
build_free (Build *build)
{
  if (build->handle)
    clReleaseProgram (build->handle);
  if (build->joint)
    clReleaseProgram (build->joint);
  g_strfreev (build->joinable);
  g_mutex_clear (&build->building);
  g_free (build);
}

static void
kernel_free (GstClKernel *kernel)
{
  if (kernel)
    clReleaseKernel (kernel->handle);
  g_free (kernel);
}

static Build *
build_once (GstClContext *context, const gchar *file, const gchar *options, GError **error)
{
  g_autofree gchar *key = g_strjoin (" ", file, options, NULL);
  Build *build = gst_cl_context_keep (context, key, build_new, (GDestroyNotify) build_free);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&build->building);

  return build->handle || build_to_fit (build, context, file, options, error) ? build : NULL;
}

/* The stream that makes the crowd compiles for all, at its start. Should that fail, they go on as
 * they did. */
static void
build_joint (Build *build, GstClContext *context, const gchar *file, const gchar *options)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&build->building);
  g_autoptr (GError) error = NULL;

  if (build->has_tried_joint)
    return;
  build->has_tried_joint = TRUE;

  g_autofree gchar *plain = assemble (file, TRUE);
  g_autofree gchar *source = gst_cl_joint_source_rewrite (plain, build->handle, &error);

  if (source && build_once (context, GST_CL_JOINT_PROGRAM, "", &error))
    g_atomic_pointer_set (&build->joint, compile (build, context, file, source, options, &error));
  if (error)
    GST_WARNING ("streams cannot share the launches of %s: %s", file, error->message);
}

static GHashTable *
kernel_table_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) kernel_free);
}

GstClProgram *
gst_cl_program_new (GstClContext *context, const gchar *file, const gchar *options,
    gboolean for_stream, GError **error)
{
  Build *build = build_once (context, file, options, error);

  if (!build)
    return NULL;
  if (for_stream && g_atomic_int_add (&build->streams, 1) + 1 >= LEAST_JOINED_STREAMS &&
      build->joinable)
    build_joint (build, context, file, options);

  GstClProgram *program = g_new (GstClProgram, 1);

  *program = (GstClProgram){ build, context->device.id, for_stream, kernel_table_new (),
    kernel_table_new () };
  return program;
}

void
gst_cl_program_free (GstClProgram *program)
{
  if (program->for_stream)
    g_atomic_int_add (&program->build->streams, -1);
  g_hash_table_unref (program->kernels);
  g_hash_table_unref (program->joint_kernels);
  g_free (program);
}

gint
gst_cl_program_get_group (const GstClProgram *program)
{
  return program ? program->build->group : MAX_GROUP;
}

static GstClKernel *
kernel_new (const GstClProgram *program, cl_program handle, const gchar *name, GError **error)
{
  g_autofree gchar *action = g_strconcat ("launch the kernel ", name, NULL);
  cl_int status;
  GstClKernel kernel = { clCreateKernel (handle, name, &status), handle, g_intern_string (name) };

  if (!gst_cl_check (status, action, error))
    return NULL;
  if (gst_cl_check (describe_kernel (&kernel, program->device), action, error))
    return g_memdup2 (&kernel, sizeof kernel);
  clReleaseKernel (kernel.handle);
  return NULL;
}

const GstClKernel *
gst_cl_program_find_kernel (const GstClProgram *program, const gchar *name)
{
  return g_hash_table_lookup (program->kernels, name);
}

const GstClKernel *
gst_cl_program_add_kernel (GstClProgram *program, const gchar *name, GError **error)
{
  GstClKernel *kernel = kernel_new (program, program->build->handle, name, error);

  if (kernel)
    g_hash_table_insert (program->kernels, (gpointer) kernel->name, kernel);
  return kernel;
}

const GstClKernel *
gst_cl_program_get_joint_kernel (GstClProgram *program, const gchar *name, GstClGrid grid)
{
  Build *build = program->build;
  cl_program joint = g_atomic_pointer_get (&build->joint);
  GstClKernel *kernel = NULL;

  if (joint &&
      !g_hash_table_lookup_extended (program->joint_kernels, name, NULL, (gpointer *) &kernel)) {
    if (g_strv_contains ((const gchar *const *) build->joinable, name))
      kernel = kernel_new (program, joint, name, NULL);
    g_hash_table_insert (program->joint_kernels, (gpointer) g_intern_string (name), kernel);
  }
  return kernel && grid.group[0] * grid.group[1] <= kernel->limit ? kernel : NULL;
}
