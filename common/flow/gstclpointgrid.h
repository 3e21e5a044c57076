/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set of points that tells quickly whether a new one would be too near. */
#pragma once

#include <glib.h>

typedef struct GstClPointGrid GstClPointGrid;

/* For at most @capacity points inside a picture of this size. */
GstClPointGrid *gst_cl_point_grid_new (
    gint width, gint height, gdouble min_distance, guint capacity);
void gst_cl_point_grid_free (GstClPointGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClPointGrid, gst_cl_point_grid_free)

void gst_cl_point_grid_add (GstClPointGrid *grid, gfloat x, gfloat y);

/* Whether no point is strictly nearer to that pixel than the least distance. */
gboolean gst_cl_point_grid_has_room (const GstClPointGrid *grid, guint x, guint y);
