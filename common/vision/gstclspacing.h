/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set of points that tells quickly whether a new one would be too near. */
#pragma once

#include <glib.h>

typedef struct GstClSpacing GstClSpacing;

/* For at most @capacity points inside a picture of this size. */
GstClSpacing *gst_cl_spacing_new (gint width, gint height, gdouble min_distance, guint capacity);
void gst_cl_spacing_free (GstClSpacing *spacing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClSpacing, gst_cl_spacing_free)

void gst_cl_spacing_add (GstClSpacing *spacing, gfloat x, gfloat y);

/* Whether no point is strictly nearer than the least distance. */
gboolean gst_cl_spacing_has_room (const GstClSpacing *spacing, gfloat x, gfloat y);
