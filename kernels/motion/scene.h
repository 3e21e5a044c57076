/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffer of clmotion's scene model, as the host and the kernels see it. */
#pragma once

#include "motion.h"

/* The furthest that the view is followed when the camera shakes, in working pixels. */
#define GST_CL_SCENE_MAX_SHIFT 6
#define GST_CL_SCENE_SHIFT_SIDE (2 * GST_CL_SCENE_MAX_SHIFT + 1)
#define GST_CL_SCENE_SHIFTS (GST_CL_SCENE_SHIFT_SIDE * GST_CL_SCENE_SHIFT_SIDE)

/* The rows of the model by which shifts are compared, and the groups that do so on a GPU. */
#define GST_CL_SCENE_SHIFT_ROWS 16
#define GST_CL_SCENE_SHIFT_GROUPS (GST_CL_SCENE_SHIFT_ROWS * GST_CL_SCENE_SHIFT_SIDE)

/* The margin of every plane, in working pixels. Neighbours up to this far can be loaded without a
 * test. Across, it also keeps rows aligned. */
#define GST_CL_SCENE_MARGIN 16

/* The side of a square that is taken to have one light. A row of it is a CPU's vector. */
#define GST_CL_SCENE_CELL 16

/* The cells that a GPU's @group measures at once, with a thread for each of their columns. */
#define GST_CL_SCENE_CELLS_AT_ONCE(group) ((group) / GST_CL_SCENE_CELL)

/* A launch costs more for each buffer that it takes, so one buffer holds everything. It starts with
 * the byte planes. */
typedef struct {
  int width, height; /* working pixels */
  int pitch, origin, plane_size; /* of every plane, in elements */
  int run_capacity; /* of a row */

  /* Where the other parts start, in bytes. */
  int scores; /* a plane of ushort: see planes.cl */
  int model; /* the model planes, of float */
  int ages; /* a plane of int: the milliseconds for which a pixel has been in a blob */
  int cells; /* GstClSceneCell, row by row */
  int costs; /* an int for each shift; on a GPU, 0 between frames */
  int runs; /* GstClRunNode: see runs.cl */
  int view; /* a GstClSceneView, and directly after it the list of GstClSceneBlob */
  int size;
} GstClSceneLayout;

/* The byte planes. They and `scores` are aligned with the frame. */
enum {
  GST_CL_SCENE_Y,
  GST_CL_SCENE_U,
  GST_CL_SCENE_V,
  GST_CL_SCENE_SUPPORT, /* how much has changed around the pixel */
  GST_CL_SCENE_FLAGS, /* see planes.cl for these two */
  GST_CL_SCENE_CHANGED,
  GST_CL_SCENE_CLASSES, /* of the blobs that are at most two pixels away */
  GST_CL_SCENE_BYTE_PLANES
};

/* The model planes. They and `ages` are aligned with the view as it was before it shook. */
enum {
  GST_CL_SCENE_MEAN_Y,
  GST_CL_SCENE_MEAN_U,
  GST_CL_SCENE_MEAN_V,
  GST_CL_SCENE_LUMA_VARIANCE,
  GST_CL_SCENE_CHROMA_VARIANCE,
  GST_CL_SCENE_TEXTURE_VARIANCE,
  GST_CL_SCENE_MODEL_PLANES
};

/* How a cell of the frame compares with the model. Ignored pixels do not count. */
typedef struct {
  float weight; /* how far the ratio can be trusted, up to 1 */
  float foreground; /* the share of it that was so in the last frame; negative without pixels */
  float ratio; /* of its brightness to the model's */
  float noise; /* the variance of its errors, over the learned one */
  float blur_share; /* the errors that noise does not explain, as a share of the contrast */
  float contrast, variance; /* of the model's luma, in space and in time */
  float luma, last_luma, color, model_color; /* means; a colour is |U| + |V| */
  int flags; /* see view.cl */

  /* What its pixels are compared with. These take other cells into account. */
  float gain;
  float blur; /* the variance that a loss of focus or of alignment adds */
  float tolerance; /* the squared error of a familiar colour */
} GstClSceneCell;

typedef struct {
  int all;
  int textured, model_textured;
  int visible; /* the model's texture shows */
  int lost; /* the model's texture is gone */
  int intact; /* it has no more than the usual errors */
  int foreground;
  int moving; /* brighter or darker than in the last frame */
} GstClCellCounts;

/* What holds for the whole frame. */
typedef struct {
  int shift_x, shift_y; /* from a pixel to its place in the model */
  float gain; /* of the light, since the model */
  float noise; /* what the variances are multiplied by; at least 1 */
  float darkness; /* what the least variances are multiplied by; 1 in good light */
  int color_switched; /* the picture has lost its colour, or regained it */
  int occluded; /* too little of the background shows to measure it, so the gain and noise are 1 */
  GstClCellCounts cells;
  int n_blobs; /* the length of the list */
} GstClSceneView;

/* Counts of a blob's pixels, from which it is classified. planes.cl explains the flags. */
typedef struct {
  int matching, differing, unlike, solid;
  int inner_unlike; /* away from the outline */
  int seen_before; /* in a blob of the last frames */
  int history; /* those that were foreground in the last frame, less those that were tentative */
  int sampled, familiar, correlated, anticorrelated; /* in the rows that are sampled */
  int outline, sharp_outline, old_outline;
  int edge_excess; /* along the outline: positive if the model has the stronger edges */
} GstClBlobFeatures;

/* An entry of the list, which is in no order. Entries with an area of 0 are unused. */
typedef struct {
  GstClBlob blob;
  GstClBlobFeatures features;
} GstClSceneBlob;

/* How much the background moves by itself at the moment. */
typedef struct {
  int max_familiar; /* percent: a blob with more familiar pixels may be the background, displaced */
  int raining;
} GstClSceneClutter;

#define GST_CL_SCENE_MAX_CONFIRMED 32

/* What the host has decided about a frame. Rates are shares of the way to the frame's value. */
typedef struct {
  int replace; /* the frame becomes the background, and has no blobs */
  float mean_rate, light_rate, sway_rate;
  int elapsed, absorb; /* milliseconds */
  GstClSceneClutter clutter;
  int n_confirmed, confirmed[GST_CL_SCENE_MAX_CONFIRMED]; /* entries that travel, so are objects */
} GstClSceneUpdate;
