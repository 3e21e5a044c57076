/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one transformation that most of a set of moving points share. */
#pragma once

#include "gstclmatrix.h"

typedef struct {
  GstClPosition from, to;
} GstClMatch;

/* A similarity, or a homography if @perspective, for at least two matches in a picture of @size.
 * Up to half of them may be wrong. The same matches always give the same answer. */
GstClMatrix gst_cl_motion_fit (
    const GstClMatch *matches, guint count, GstClSize size, gboolean perspective);

/* The squared residual of the match under @motion. */
gdouble gst_cl_match_miss (const GstClMatch *match, const GstClMatrix *motion);
