/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A built file of kernels/, for the use of one thread at a time. Operations get theirs from
 * gst_cl_queue_load(). */
#pragma once

#include "gstclcontext.h"
#include "gstcllaunch.h"

typedef struct GstClProgram GstClProgram;

/* What joint batches need. It has been built before any program has a joint kernel. */
#define GST_CL_JOINT_PROGRAM "joint-gpu.cl"

/* The file is compiled only the first time that @context is asked for it with these @options. Its
 * joint form is compiled by the third of those that are @for_stream at one time. */
GstClProgram *gst_cl_program_new (GstClContext *context, const gchar *file, const gchar *options,
    gboolean for_stream, GError **error);
void gst_cl_program_free (GstClProgram *program);

/* The program owns its kernels. The first returns NULL for one that has not been added. */
const GstClKernel *gst_cl_program_find_kernel (const GstClProgram *program, const gchar *name);
const GstClKernel *gst_cl_program_add_kernel (
    GstClProgram *program, const gchar *name, GError **error);

/* The joint form of a JOINABLE kernel, once enough streams use the program for it to have one, and
 * if that can run the groups of @grid. Else NULL. */
const GstClKernel *gst_cl_program_get_joint_kernel (
    GstClProgram *program, const gchar *name, GstClGrid grid);

/* What the program's kernels know as GROUP: the work-items that a group of any of them may have.
 * That is 256, 128 or 64 in the GPU's shapes, and 1 in the CPU's. With it come 128 bytes of local
 * memory for each, and at least 16 KiB. */
gint gst_cl_program_get_group (const GstClProgram *program);

/* @across x @down groups of the program's size. */
static inline GstClGrid
gst_cl_groups (const GstClProgram *program, gsize across, gsize down)
{
  const gsize group = gst_cl_program_get_group (program);

  return gst_cl_grid (across * group, down, group, 1);
}
