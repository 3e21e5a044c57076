/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the metas have in common. Not installed. */
#pragma once

#include <gst/video/video.h>

/* How an element moved the picture. Edges stay parallel to the frame's. */
typedef struct {
  gint from_width, from_height, to_width, to_height; /* the frames; all 1 for a copy */

  /* (x', y') = matrix * (x, y, 1), where whole numbers are the edges of pixels. */
  gdouble matrix[2][3];
  gboolean upright; /* neither flipped nor turned */
  gboolean whole; /* the old picture, all of it, fills the new frame */

  /* The GstVideoMetaTransformMatrix of GStreamer 1.28, during the call; else NULL. */
  gconstpointer source;
} GstClMetaChange;

/* Reads the arguments of a GstMetaTransformFunction. FALSE if the meta cannot follow. */
gboolean gst_cl_meta_parse_change (GQuark type, gpointer data, GstClMetaChange *change);

/* Moves a position in which whole numbers are pixel centres. FALSE if it was cropped away. */
gboolean gst_cl_meta_move_point (const GstClMetaChange *change, gdouble *x, gdouble *y);

/* Moves what is left of a box. FALSE if it was cropped away. */
gboolean gst_cl_meta_move_box (const GstClMetaChange *change, GstVideoRectangle *box);

/* Moves a box to where GStreamer puts a region of interest, if it keeps that region. */
void gst_cl_meta_move_region (const GstClMetaChange *change, GstVideoRectangle *box);

/* Registers, the first time, an API that depends on the picture's size and orientation. */
GType gst_cl_meta_register_api (GType *api, const gchar *name);

/* A meta whose fields start as zero. */
typedef struct {
  const gchar *name;
  GType (*get_api) (void);
  gsize size;
  GstMetaFreeFunction free;
  GstMetaTransformFunction transform;
  const GstMetaInfo *info; /* set on first use */
} GstClMetaType;

/* The buffer's meta of this type, which is added if it has none. */
gpointer gst_cl_meta_ensure (GstBuffer *buffer, GstClMetaType *type);

/* A new array with the contents of @array, which may be NULL. */
GArray *gst_cl_meta_copy_array (GArray *array, guint element_size);
