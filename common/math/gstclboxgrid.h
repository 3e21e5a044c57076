/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the boxes near a place, without looking at the others. */
#pragma once

#include "gstclbox.h"

typedef struct GstClBoxGrid GstClBoxGrid;

/* For @count boxes, which must outlive it, in or around a frame of @size. */
GstClBoxGrid *gst_cl_box_grid_new (const GstClBox *boxes, guint count, GstClSize size);
void gst_cl_box_grid_free (GstClBoxGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClBoxGrid, gst_cl_box_grid_free)

/* The indices of the boxes whose centres lie in @area; of a heap, only the first 256. They are
 * valid until the next call. */
const guint *gst_cl_box_grid_find (GstClBoxGrid *grid, const GstClBox *area, guint *count);
