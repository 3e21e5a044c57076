/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The best one-to-one choice among a sparse list of pairs. */
#pragma once

#include <glib.h>

typedef struct {
  guint row, column;
  gdouble gain; /* above 0 */
} GstClPair;

#define GST_CL_UNASSIGNED G_MAXUINT

/* Chooses among the GstClPairs of @pairs, which are sorted by row, so that no row or column comes
 * twice and the sum of gains is highest. Returns the column of each row, or GST_CL_UNASSIGNED. */
guint *gst_cl_assign (const GArray *pairs, guint n_rows, guint n_columns);
