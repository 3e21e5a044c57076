/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCV's Haar and LBP cascades, as flat arrays that a kernel can trust. */
#pragma once

#include <glib.h>

/* The longest side of a window. Sums of squared pixels over it fit 32 bits. */
#define GST_CL_CASCADE_MAX_WINDOW 256
#define GST_CL_CASCADE_MAX_RECTS 3
#define GST_CL_CASCADE_SUBSET_WORDS 8

typedef enum {
  GST_CL_CASCADE_HAAR,
  GST_CL_CASCADE_LBP,
} GstClCascadeKind;

typedef struct {
  guint first_tree, n_trees;
  gfloat threshold; /* as in the file: OpenCV's margin of 1e-5 is not yet subtracted */
} GstClCascadeStage;

/* A tree has n_nodes + 1 leaves, and starts at its node 0. A stump has one node. */
typedef struct {
  guint first_node, n_nodes, first_leaf;
} GstClCascadeTree;

typedef struct {
  /* A child c > 0 is nodes[first_node + c], which always comes after its parent; c <= 0 is
   * leaves[first_leaf - c]. Every stump has left = 0 and right = -1. */
  gint left, right;
  guint feature;
  gfloat threshold; /* Haar: left when the feature's value is below it */
  guint32 subset[GST_CL_CASCADE_SUBSET_WORDS]; /* LBP: left when the code's bit is set */
} GstClCascadeNode;

typedef struct {
  gint x, y, width, height;
  gfloat weight;
} GstClCascadeRect;

/* Every corner that a feature reads lies in [0, width] x [0, height] of the window. An LBP feature
 * has one rectangle, the top-left cell of its 3x3 grid. Unused rectangles are all zero. */
typedef struct {
  GstClCascadeRect rects[GST_CL_CASCADE_MAX_RECTS];
  guint n_rects;
  gboolean tilted;
} GstClCascadeFeature;

/* No array is empty. Stages, trees, nodes and leaves lie in the order of evaluation, without gaps.
 * Every number is finite. */
typedef struct {
  GstClCascadeKind kind;
  gint width, height; /* of the window; at least 3 */
  gboolean has_tilted;
  gchar *label; /* "face" for frontalface and profileface files, else the stem; UTF-8 */

  GstClCascadeStage *stages;
  GstClCascadeTree *trees;
  GstClCascadeNode *nodes;
  gfloat *leaves;
  GstClCascadeFeature *features;
  guint n_stages, n_trees, n_nodes, n_leaves, n_features;
} GstClCascadeModel;

/* @model is a path, or the name of one of opencv-data's cascades. Errors are GST_RESOURCE_ERROR. */
GstClCascadeModel *gst_cl_cascade_model_load (const gchar *model, GError **error);

/* @name stands for the file in messages and in the label. */
GstClCascadeModel *gst_cl_cascade_model_parse (GBytes *bytes, const gchar *name, GError **error);

void gst_cl_cascade_model_free (GstClCascadeModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClCascadeModel, gst_cl_cascade_model_free)
