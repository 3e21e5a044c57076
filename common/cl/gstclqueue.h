/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One element's in-order command queue, with its kernels and device arrays.
 *
 * Failure is sticky: after the first, every call does nothing, and gst_cl_queue_submit() reports
 * it. So an operation is a plain list of launches; only gst_cl_queue_collect() needs a check.
 * For a GPU, commands are gathered in a batch, which goes to the driver at a collect or a submit.
 * A queue belongs to one thread at a time. */
#pragma once

#include "gstclprogram.h"

typedef struct GstClQueue GstClQueue;

GstClQueue *gst_cl_queue_new (GstClContext *context, GError **error);

/* For work that several streams wait for. It compiles no program that one of them has loaded. */
GstClQueue *gst_cl_queue_new_shared (GstClContext *context, GError **error);

void gst_cl_queue_free (GstClQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClQueue, gst_cl_queue_free)

/* Whether to launch the GPU's kernel shapes. Kernels see this as `#if GPU`. */
gboolean gst_cl_queue_is_gpu (const GstClQueue *queue);

GstClContext *gst_cl_queue_get_context (const GstClQueue *queue);

/* Whether kernels run on the host's processor, and may use its own instructions. */
gboolean gst_cl_queue_is_pocl_cpu (const GstClQueue *queue);

typedef enum {
  GST_CL_MATRIX_UNITS_NONE,
  GST_CL_MATRIX_UNITS_NVIDIA,
  GST_CL_MATRIX_UNITS_EMULATED, /* slowly, in plain C */
} GstClMatrixUnits;

/* The device's, unless GST_CL_MATRIX_UNITS is `off` or `emulated`. */
GstClMatrixUnits gst_cl_queue_get_matrix_units (const GstClQueue *queue);

/* The bytes that one array may have. */
gsize gst_cl_queue_get_max_allocation (const GstClQueue *queue);

/* Cores of a CPU, or multiprocessors of a GPU. */
guint gst_cl_queue_get_compute_units (const GstClQueue *queue);

/* The bytes of local memory that a group may have. An emulated GPU has a typical one's. */
gsize gst_cl_queue_get_local_memory (const GstClQueue *queue);

/* The bytes of a CPU worker's stack, which holds its private arrays. At least 2 MiB. */
gsize gst_cl_queue_get_stack (const GstClQueue *queue);

/* Fails the queue, unless it has failed already. Takes @error. */
void gst_cl_queue_fail (GstClQueue *queue, GError *error);

/* Has the device start on the commands so far. FALSE if the queue has failed. */
gboolean gst_cl_queue_flush (GstClQueue *queue);

/* Ends the work on a frame: starts the commands, and closes every memory opened since the last
 * call. It waits only if several frames are still unfinished. */
gboolean gst_cl_queue_submit (GstClQueue *queue, GError **error);

/* Waits for every submitted frame. FALSE if that brings a new failure to light. */
gboolean gst_cl_queue_finish (GstClQueue *queue, GError **error);

/* Makes a resident memory available to the commands up to the next submit. */
GstClAllocation *gst_cl_queue_open (GstClQueue *queue, GstMemory *memory, GstMapFlags access);

/* A new buffer of resident memory, open for writing. Empty if the queue has failed. */
GstBuffer *gst_cl_queue_new_buffer (GstClQueue *queue, gsize size, GstClAllocation **opened);

/* Device memory for an operation's own use. It starts as { 0 }. */
typedef struct {
  GstClAllocation *memory;
  gsize size;
} GstClArray;

/* Grows @array to at least @size bytes. Returns TRUE if it did, which loses the contents. */
gboolean gst_cl_array_reserve (GstClArray *array, GstClQueue *queue, gsize size);

/* Reserves @size bytes and fills them from @data, which is copied. It does not wait. */
void gst_cl_array_write (GstClArray *array, GstClQueue *queue, gconstpointer data, gsize size);

/* Reserves at least @size bytes and zeroes them. */
void gst_cl_array_zero (GstClArray *array, GstClQueue *queue, gsize size);

void gst_cl_array_clear (GstClArray *array);

void gst_cl_queue_copy (
    GstClQueue *queue, GstClAllocation *from, GstClAllocation *to, gsize to_offset, gsize size);

/* Results on their way to the host. It is good for one collect, before the next submit. */
typedef struct {
  guint slot;
} GstClRead;

/* Starts to read @size bytes, at least one, and does not wait. */
GstClRead gst_cl_queue_read (GstClQueue *queue, GstClAllocation *memory, gsize offset, gsize size);

/* Waits for every read that has been started, so that collecting the others costs nothing. The
 * result, NULL if the queue has failed, is valid until the next read is started. */
gconstpointer gst_cl_queue_collect (GstClQueue *queue, GstClRead read);

/* For what is needed only once other results are known. */
static inline gconstpointer
gst_cl_queue_fetch (GstClQueue *queue, GstClAllocation *memory, gsize offset, gsize size)
{
  return gst_cl_queue_collect (queue, gst_cl_queue_read (queue, memory, offset, size));
}

/* A file of kernels/, built with options such as "-DBINS=9". The queue owns it; loading the same
 * again is a look-up. Only numbers and fixed words may go into options. */
GstClProgram *gst_cl_queue_load (GstClQueue *queue, const gchar *file, const gchar *options, ...)
    G_GNUC_PRINTF (3, 4);

/* Jobs for strips of at most @strip_rows rows, as many for each core. */
GstClGrid gst_cl_queue_strips (const GstClQueue *queue, gint rows, gint strip_rows);

/* clang-format off */
/* gst_cl_queue_run (queue, program, "halve", grid, GST_CL_PLANE (finer), GST_CL_PLANE (level)) */
#define gst_cl_queue_run(queue, program, kernel, grid, ...) \
  gst_cl_queue_launch (queue, program, kernel, grid, (const GstClArgument[]){ __VA_ARGS__, { 0 } })
/* clang-format on */

void gst_cl_queue_launch (GstClQueue *queue, GstClProgram *program, const gchar *kernel,
    GstClGrid grid, const GstClArgument *arguments);

/* With GST_CL_PROFILE set, each kernel's total device time so far in seconds; else NULL.
 * Any thread may call this. */
GstStructure *gst_cl_queue_get_profile (GstClQueue *queue);
