/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table from which joint kernels work. Shared by host and kernels.
 *
 * A joint launch stands for the launches of several streams, and has a record with the arguments of
 * each. A buffer is given by its address. */
#pragma once

#define GST_CL_RECORD_ALIGNMENT 64

/* Where an argument of @size bytes starts, if the one before it ends at @end. A type's alignment
 * divides its size. */
#define GST_CL_ARGUMENT_ALIGNMENT(size) \
  (((size) | GST_CL_RECORD_ALIGNMENT) & -((size) | GST_CL_RECORD_ALIGNMENT))
#define GST_CL_ARGUMENT_OFFSET(end, size) \
  (((end) + GST_CL_ARGUMENT_ALIGNMENT (size) - 1) & -GST_CL_ARGUMENT_ALIGNMENT (size))

enum {
  GST_CL_MOVE_IN,
  GST_CL_MOVE_OUT,
  GST_CL_MOVE_ZEROS
};

/* The record of a small transfer: in from the table, or out to the results that follow it. */
typedef struct {
  unsigned long address; /* of a buffer */
  int offset, size; /* bytes, in that */
  int kind;
  int place; /* among the table's bytes, or the results' */
} GstClMove;
