/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel, and what it is launched with: a grid, and arguments. */
#pragma once

#include "gstclallocation.h"

typedef struct {
  cl_kernel handle;
  cl_program program;
  const gchar *name; /* interned */
  gsize limit, required[3]; /* work-items of a group; zeros if it takes any */
  cl_ulong local_memory;
} GstClKernel;

typedef struct {
  gsize items[2];
  gsize group[2];
  gboolean may_idle, may_widen, is_independent;
} GstClGrid;

/* At least @width x @height work-items, in whole groups. An empty grid launches nothing.
 *
 * A group of more than 64 is only a preference. A kernel whose work-items cooperate states the size
 * that it needs, in terms of GROUP, and gets that. For any other it is halved, the height first, to
 * fit. */
static inline GstClGrid
gst_cl_grid (gsize width, gsize height, gsize group_width, gsize group_height)
{
  return (GstClGrid){ { (width + group_width - 1) / group_width * group_width,
                          (height + group_height - 1) / group_height * group_height },
    { group_width, group_height } };
}

static inline gboolean
gst_cl_grid_is_empty (GstClGrid grid)
{
  return grid.items[0] == 0 || grid.items[1] == 0;
}

/* The CPU's shape: @count groups of one work-item. */
static inline GstClGrid
gst_cl_jobs (gsize count)
{
  return gst_cl_grid (count, 1, 1, 1);
}

/* For a kernel that some frames have no work for. A CPU's driver compiles a kernel at its first
 * launch, which must not fall in mid-stream: so if the first grid is empty, one idle group runs.
 * The kernel starts with RETURN_IF_IDLE (). */
static inline GstClGrid
gst_cl_or_idle (GstClGrid grid)
{
  grid.may_idle = TRUE;
  return grid;
}

/* For a kernel that knows the length of its list, so that spare groups across do nothing. It can
 * then be joined with the launches for other lengths. */
static inline GstClGrid
gst_cl_or_wider (GstClGrid grid)
{
  grid.may_widen = TRUE;
  return grid;
}

/* For a launch that may run together with the one before it, if that is of the same kernel. */
static inline GstClGrid
gst_cl_independent (GstClGrid grid)
{
  grid.is_independent = TRUE;
  return grid;
}

static inline gint
gst_cl_divide_up (gint amount, gint part)
{
  return (amount + part - 1) / part;
}

typedef struct {
  gsize size;
  gconstpointer value;
  gboolean is_allocation; /* the value is a pointer to that, which may be NULL */
} GstClArgument;

/* NULL for any other argument. */
static inline GstClAllocation *
gst_cl_argument_get_allocation (GstClArgument argument)
{
  GstClAllocation *allocation = NULL;

  if (argument.is_allocation)
    memcpy (&allocation, argument.value, sizeof (GstClAllocation *));
  return allocation;
}

/* Kernel arguments. GST_CL_VALUE takes any variable: a GstClAllocation *, a vector or a shared
 * struct. */
/* clang-format off */
#define GST_CL_VALUE(variable) \
  { sizeof (variable), &(variable), _Generic ((variable), GstClAllocation *: TRUE, default: FALSE) }
#define GST_CL_ARRAY(array) GST_CL_VALUE ((array)->memory)
#define GST_CL_INT(number) { sizeof (cl_int), &(cl_int){ (number) } }
#define GST_CL_FLOAT(number) { sizeof (cl_float), &(cl_float){ (number) } }
/* clang-format on */
