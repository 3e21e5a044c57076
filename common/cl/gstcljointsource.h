/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rewrites a program's JOINABLE kernels as joint ones, in the terms of records.cl. */
#pragma once

#include "gstclapi.h"

/* The build option without which a driver does not tell a kernel's parameters. */
#define GST_CL_KEEP_PARAMETERS "-cl-kernel-arg-info"

/* The names of those kernels in @source, or NULL if there are none. */
GStrv gst_cl_joint_source_list_kernels (const gchar *source);

/* @program has those kernels as they were. NULL if the driver does not describe them. */
gchar *gst_cl_joint_source_rewrite (const gchar *source, cl_program program, GError **error);
