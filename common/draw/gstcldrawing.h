/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes, collected on the host and drawn on the device. Later ones lie on top.
 *
 * Positions are pixels and may lie anywhere; colours are 0xRRGGBB. */
#pragma once

#include "gstclcanvas.h"

typedef struct GstClDrawing GstClDrawing;

/* For frames that @info describes. */
GstClDrawing *gst_cl_drawing_new (const GstVideoInfo *info);
void gst_cl_drawing_free (GstClDrawing *drawing);

/* The outline lies inside the box. */
void gst_cl_drawing_add_box (GstClDrawing *drawing, gint x, gint y, gint width, gint height,
    gint thickness, gboolean dashed, guint32 rgb);

/* A line with round ends, or a dot if they coincide. Whole numbers are pixel centres. */
void gst_cl_drawing_add_line (GstClDrawing *drawing, gfloat x, gfloat y, gfloat end_x, gfloat end_y,
    gfloat thickness, guint32 rgb);

/* Tags are for someone who sees the frame after @rotation. */
void gst_cl_drawing_set_rotation (GstClDrawing *drawing, GstVideoOrientationMethod rotation);

/* Dark ASCII text on a tag above the left of an area, or as near as the frame and the
 * earlier tags allow. It is left out if there is no room. */
void gst_cl_drawing_add_tag (
    GstClDrawing *drawing, const GstClArea *over, const gchar *text, guint32 rgb);

gboolean gst_cl_drawing_is_empty (const GstClDrawing *drawing);

/* Draws the shapes on a drawable frame, and forgets them. */
void gst_cl_drawing_finish (GstClDrawing *drawing, GstClQueue *queue, const GstClFrame *frame);

/* Mixes a drawable frame half and half with @rgb wherever @mask, stretched over it, is not 0.
 * A mask with no memory is empty. */
void gst_cl_tint (GstClQueue *queue, const GstClFrame *frame, const GstClPlane *mask, guint32 rgb);
