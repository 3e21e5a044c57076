/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How points and boxes follow the elements that scale, crop and flip a frame. Not installed.
 *
 * A crop meta moves nothing: like regions of interest, our metas are in the pixels of the whole
 * buffer. The functions that read and write them convert from and to the visible picture. */
#pragma once

#include "gstclapi.h"

#include <gst/video/video.h>

/* Edges stay parallel to the frame's. */
typedef struct {
  gint from_width, from_height, to_width, to_height; /* the frames; all 1 for a copy */

  /* (x', y') = matrix * (x, y, 1), where whole numbers are the edges of pixels. */
  gdouble matrix[2][3];
  gboolean upright; /* neither flipped nor rotated */
  gboolean whole; /* the old picture, all of it, fills the new frame */
  gboolean is_flip; /* it only flips or rotates the frame, or claims to do nothing at all */
  GstVideoRectangle kept; /* what the new frame shows of the old; empty for plain scaling */

  /* The factor by which the displayed width over height changes, if a scaler does not tell whether
   * it adds borders or stretches, as @matrix does; else 0. */
  gdouble reshaping;
} GstClMetaChange;

/* A type of transformation whose data is a GstClMetaChange. Only our metas follow it. */
#define GST_CL_META_TRANSFORM_CROP g_quark_from_static_string ("gst-cl-crop")

/* Reads the arguments of a GstMetaTransformFunction. FALSE if the meta cannot follow. */
gboolean gst_cl_meta_parse_change (GQuark type, gpointer data, GstClMetaChange *change);

/* A scaler's @reshaping; 0 if borders would be less than a pixel wide. */
GST_CL_API gdouble gst_cl_meta_measure_reshaping (const GstVideoInfo *from, const GstVideoInfo *to);

/* From the whole buffer to its visible picture. FALSE, and no change, if they are the same. */
gboolean gst_cl_meta_get_crop (GstBuffer *buffer, GstClMetaChange *change);

/* The way back, for positions only. */
GstClMetaChange gst_cl_meta_undo_crop (GstBuffer *buffer);

/* Whole numbers are the edges of pixels. */
void gst_cl_meta_move_position (const GstClMetaChange *change, gdouble *x, gdouble *y);

/* Moves a position in which whole numbers are pixel centres. FALSE if it was cropped away. */
gboolean gst_cl_meta_move_point (const GstClMetaChange *change, gdouble *x, gdouble *y);

/* Moves what is left of a box. FALSE if it was cropped away. */
gboolean gst_cl_meta_move_box (const GstClMetaChange *change, GstVideoRectangle *box);
