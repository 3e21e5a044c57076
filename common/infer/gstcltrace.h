/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Traces a detector's outputs back through its graph.
 *
 * A detector ends in some pictures, its sources, and then a tail that rearranges their numbers and
 * decodes them. Tracing gives each number of a cell as a formula in the sources' channels at that
 * cell. The formulas show what the numbers mean, and let the host do the tail's work. */
#pragma once

#include "gstclformula.h"
#include "gstclnet.h"

#define GST_CL_MAX_TRACED_LEVELS 16
#define GST_CL_MAX_TRACED_NUMBERS 8192

/* The cells of one stride and one anchor. */
typedef struct {
  gint columns, rows, stride;
  GstClFormula *numbers;
} GstClTracedLevel;

/* An output, as cells that each have the same count of numbers. */
typedef struct {
  gboolean numbers_last; /* a cell's numbers are the output's last axis */
  gint n_numbers, n_levels;
  GstClTracedLevel levels[GST_CL_MAX_TRACED_LEVELS];
} GstClTracedTable;

void gst_cl_traced_table_free (GstClTracedTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClTracedTable, gst_cl_traced_table_free)

/* A GstClTracedTable for each output of @net, or NULL for one whose tail is not understood. @net
 * comes from a file, and has not been fused.
 *
 * A level's formulas are those of its first cell. They are checked in a cell of every row and of
 * every column. */
GPtrArray *gst_cl_trace_outputs (const GstClNet *net);
