/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Embedded kernel sources: built once for each context, and launched on a queue. */
#include "gstclkernels.h"
#include "gstclpoclcache.h"
#include "gstclqueueprivate.h"

#define GST_CAT_DEFAULT gst_cl_debug ()

struct GstClProgram {
  cl_program handle; /* the context's */
  GHashTable *kernels; /* name to cl_kernel; a cl_kernel cannot be shared between threads */
};

/* Appends a file of kernels/, with each `#include "file"` replaced by that file the first time. */
static void
append_source (GString *source, const gchar *file, GHashTable *included)
{
  if (!g_hash_table_add (included, g_strdup (file)))
    return;

  g_autofree gchar *path = g_strconcat ("/clvision/kernels/", file, NULL);
  g_autoptr (GBytes) text = g_resource_lookup_data (gst_cl_kernels_get_resource (), path, 0, NULL);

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

static cl_program
build (GstClContext *context, const gchar *file, const gchar *options, GError **error)
{
  g_autoptr (GHashTable) included = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) source = g_string_new (NULL);
  cl_device_id device = context->device.id;
  cl_device_fp_config floats = 0;
  cl_int status;

  if (!gst_cl_pocl_cache_mend (&context->device, error))
    return NULL;

  append_source (source, "prelude.cl", included);
  append_source (source, file, included);

  status = clGetDeviceInfo (device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
  if (!gst_cl_check (status, "describe the device", error))
    return NULL;

  cl_program program =
      clCreateProgramWithSource (context->handle, 1, (const gchar **) &source->str, NULL, &status);

  if (!gst_cl_check (status, "create a program", error))
    return NULL;

  /* Exact division and roots give every device the same results. */
  g_autofree gchar *all_options = g_strdup_printf ("-cl-std=CL1.2 %s -DGPU=%d %s",
      floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? "-cl-fp32-correctly-rounded-divide-sqrt" : "",
      context->acts_as_gpu, options);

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

static void
release_program (cl_program program)
{
  clReleaseProgram (program);
}

static void
release_kernel (cl_kernel kernel)
{
  clReleaseKernel (kernel);
}

/* Built programs hang on the context, under their file and options. */
static cl_program
build_once (GstClContext *context, const gchar *key, const gchar *file, const gchar *options,
    GError **error)
{
  static GMutex lock;
  cl_program program = g_object_get_data (G_OBJECT (context), key);

  if (program)
    return program;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  program = g_object_get_data (G_OBJECT (context), key);
  if (!program && (program = build (context, file, options, error)))
    g_object_set_data_full (G_OBJECT (context), key, program, (GDestroyNotify) release_program);
  return program;
}

GstClProgram *
gst_cl_queue_load (GstClQueue *queue, const gchar *file, const gchar *options, ...)
{
  va_list arguments;

  if (queue->error)
    return NULL;

  va_start (arguments, options);
  g_autofree gchar *formatted = options ? g_strdup_vprintf (options, arguments) : g_strdup ("");
  va_end (arguments);

  g_autofree gchar *key = g_strconcat (file, " ", formatted, NULL);
  GstClProgram *program = g_hash_table_lookup (queue->programs, key);

  if (program)
    return program;

  cl_program handle = build_once (queue->context, key, file, formatted, &queue->error);

  if (!handle)
    return NULL;
  program = g_new (GstClProgram, 1);
  program->handle = handle;
  program->kernels =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) release_kernel);
  g_hash_table_insert (queue->programs, g_steal_pointer (&key), program);
  return program;
}

void
gst_cl_program_free (GstClProgram *program)
{
  g_hash_table_unref (program->kernels);
  g_free (program);
}

void
gst_cl_queue_launch (GstClQueue *queue, GstClProgram *program, const gchar *name, GstClGrid grid,
    const GstClArgument *arguments)
{
  if (queue->error || grid.items[0] == 0 || grid.items[1] == 0)
    return;

  cl_kernel kernel = g_hash_table_lookup (program->kernels, name);
  /* A fault loses a GPU's whole context, which every later command reports. A CPU driver may fail
   * one kernel and run the next, so there each launch is watched. */
  const gboolean watched = queue->context->device.is_cpu;
  cl_int status = CL_SUCCESS;
  cl_event event = NULL;

  if (!kernel && (kernel = clCreateKernel (program->handle, name, &status)))
    g_hash_table_insert (program->kernels, g_strdup (name), kernel);
  for (guint i = 0; status == CL_SUCCESS && arguments[i].size > 0; i++)
    status = clSetKernelArg (kernel, i, arguments[i].size, arguments[i].value);
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel (queue->handle, kernel, 2, NULL, grid.items, grid.group, 0,
        NULL, watched || queue->profile ? &event : NULL);

  if (status != CL_SUCCESS) {
    g_autofree gchar *action = g_strconcat ("launch the kernel ", name, NULL);

    gst_cl_check (status, action, &queue->error);
    return;
  }
  if (event)
    g_ptr_array_add (queue->batches[queue->batch].launches, event);
  if (queue->profile)
    gst_cl_profile_add (queue->profile, name, event);
}
