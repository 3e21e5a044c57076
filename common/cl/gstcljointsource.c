/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rewrites a program's JOINABLE kernels as joint ones. */
#include "gstcljointsource.h"

#include "gstclstatus.h"

/* From a kernel's type to its mark, with its name as the first group. */
static GRegex *
new_head_pattern (void)
{
  return g_regex_new ("void\\s(\\w+) \\([^{};]*\\)\\s+{\\s+JOINABLE \\(\\);", 0, 0, NULL);
}

GStrv
gst_cl_joint_source_list_kernels (const gchar *source)
{
  g_autoptr (GRegex) head = new_head_pattern ();
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autoptr (GMatchInfo) match = NULL;

  if (!g_regex_match (head, source, 0, &match))
    return NULL;
  do {
    g_autofree gchar *name = g_match_info_fetch (match, 1);

    g_strv_builder_add (names, name);
  } while (g_match_info_next (match, NULL));
  return g_strv_builder_end (names);
}

static cl_int
declare_parameter (GString *source, cl_kernel kernel, cl_uint index)
{
  gchar type[256], name[256];
  cl_kernel_arg_type_qualifier qualifiers;
  cl_int status = clGetKernelArgInfo (kernel, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);

  if (status == CL_SUCCESS)
    status = clGetKernelArgInfo (kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelArgInfo (
        kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL);
  if (status != CL_SUCCESS)
    return status;

  if (strchr (type, '*'))
    g_string_append_printf (source, " TAKE_BUFFER (global %s%s, %s)",
        qualifiers & CL_KERNEL_ARG_TYPE_CONST ? "const " : "", type, name);
  else
    g_string_append_printf (source, " TAKE_VALUE (%s, %s)", type, name);
  return CL_SUCCESS;
}

typedef struct {
  cl_program program;
  cl_int status;
} Rewriting;

/* Returns TRUE to stop. */
static gboolean
rewrite_head (const GMatchInfo *match, GString *source, gpointer data)
{
  Rewriting *self = data;
  g_autofree gchar *name = g_match_info_fetch (match, 1);
  cl_kernel kernel = clCreateKernel (self->program, name, &self->status);
  cl_uint count = 0;

  if (!kernel)
    return TRUE;
  self->status = clGetKernelInfo (kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  g_string_append_printf (source, "void %s (JOINT_PARAMETERS)\n{\n  BEGIN_RECORD ()", name);
  for (cl_uint i = 0; i < count && self->status == CL_SUCCESS; i++)
    self->status = declare_parameter (source, kernel, i);
  clReleaseKernel (kernel);
  return self->status != CL_SUCCESS;
}

gchar *
gst_cl_joint_source_rewrite (const gchar *source, cl_program program, GError **error)
{
  g_autoptr (GRegex) head = new_head_pattern ();
  Rewriting rewriting = { program, CL_SUCCESS };
  g_autofree gchar *rewritten =
      g_regex_replace_eval (head, source, -1, 0, 0, rewrite_head, &rewriting, NULL);

  return gst_cl_check (rewriting.status, "describe a kernel", error) ? g_steal_pointer (&rewritten)
                                                                     : NULL;
}
