/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Linear detectors over HOG descriptors, and the geometry of those descriptors. */
#pragma once

#include <glib.h>

#define GST_CL_HOG_MAX_WINDOW 1024
#define GST_CL_HOG_MAX_BINS 360
#define GST_CL_HOG_MAX_LEVELS 1024
#define GST_CL_HOG_MAX_LENGTH (1 << 20)

/* Sizes are pixels. */
typedef struct {
  gint window_width, window_height;
  gint block_width, block_height;
  gint block_stride_x, block_stride_y;
  gint cell_width, cell_height;
  gint bins;
  gboolean signed_gradient;
  gboolean gamma;
  gdouble sigma; /* of the block's Gaussian; 0 or less: see gst_cl_hog_geometry_get_sigma() */
  gdouble clip; /* of L2-Hys */
  gint levels; /* the most scales to search */
} GstClHogGeometry;

/* OpenCV's defaults. */
#define GST_CL_HOG_GEOMETRY_INIT \
  { \
    .window_width = 64, .window_height = 128, .block_width = 16, .block_height = 16, \
    .block_stride_x = 8, .block_stride_y = 8, .cell_width = 8, .cell_height = 8, .bins = 9, \
    .signed_gradient = FALSE, .gamma = TRUE, .sigma = -1, .clip = 0.2, .levels = 64 \
  }

/* Checks that cells tile the block, that blocks step evenly over the window, and the limits. */
gboolean gst_cl_hog_geometry_validate (const GstClHogGeometry *geometry, GError **error);

/* The number of values in one window's descriptor, for a valid @geometry. */
guint64 gst_cl_hog_geometry_get_length (const GstClHogGeometry *geometry);

/* The sigma in force: the stated one, else (block_width + block_height) / 8. */
gdouble gst_cl_hog_geometry_get_sigma (const GstClHogGeometry *geometry);

/* A window's score is weights . descriptor + bias, and is higher for the object. */
typedef struct {
  GstClHogGeometry geometry; /* valid */
  gboolean has_own_geometry; /* FALSE when it is the caller's fallback */
  gfloat *weights; /* finite; blocks by columns, and cells by columns within a block */
  guint n_weights; /* the descriptor's length */
  gfloat bias;
  gchar *label; /* the file's stem; UTF-8 */
} GstClHogModel;

/* @fallback serves files that state no geometry; NULL means OpenCV's defaults. Errors are
 * GST_RESOURCE_ERROR. */
GstClHogModel *gst_cl_hog_model_load (
    const gchar *path, const GstClHogGeometry *fallback, GError **error);

/* @name stands for the file in messages and in the label. */
GstClHogModel *gst_cl_hog_model_parse (
    GBytes *bytes, const gchar *name, const GstClHogGeometry *fallback, GError **error);

void gst_cl_hog_model_free (GstClHogModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClHogModel, gst_cl_hog_model_free)
