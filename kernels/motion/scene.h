/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels of clmotion's scene model share. */
#pragma once

#include "motion.h"

/* The furthest that the view is followed when the camera shakes, in working pixels. */
#define GST_CL_SCENE_MAX_SHIFT 6
#define GST_CL_SCENE_SHIFT_SIDE (2 * GST_CL_SCENE_MAX_SHIFT + 1)
#define GST_CL_SCENE_SHIFTS (GST_CL_SCENE_SHIFT_SIDE * GST_CL_SCENE_SHIFT_SIDE)

/* The side of a square that is taken to have one light. A row of it is a CPU's vector. */
#define GST_CL_SCENE_CELL 16

/* Every plane has this layout, in elements. Each has a margin, so that the neighbours of a shifted
 * pixel can be loaded without a test.
 *
 * A launch costs more for each buffer that it takes, so one holds the planes of `bytes` and, at
 * these offsets in bytes, the other parts of the scene. */
typedef struct {
  int width, height;
  int pitch, origin, plane_size;
  int changes, model, ages, cells, costs, size;
} GstClSceneLayout;

/* The planes of `bytes`, which lie as the frame does, like the plane `changes`. */
enum {
  GST_CL_SCENE_Y,
  GST_CL_SCENE_U,
  GST_CL_SCENE_V,
  GST_CL_SCENE_SUPPORT, /* how much has changed around the pixel */
  GST_CL_SCENE_SIGNS, /* what the texture says there */
  GST_CL_SCENE_CHANGED, /* 1 in a blob */
  GST_CL_SCENE_VERDICTS,
  GST_CL_SCENE_BYTE_PLANES
};

/* The planes of `model`. It and `ages` lie as the view did before it shook. */
enum {
  GST_CL_SCENE_MEAN_Y,
  GST_CL_SCENE_MEAN_U,
  GST_CL_SCENE_MEAN_V,
  GST_CL_SCENE_LUMA_VARIANCE,
  GST_CL_SCENE_CHROMA_VARIANCE,
  GST_CL_SCENE_TEXTURE_VARIANCE,
  GST_CL_SCENE_MODEL_PLANES
};

/* The cells that a GPU's @group measures at once, with a thread for each of their columns. */
#define GST_CL_SCENE_CELLS_AT_ONCE(group) ((group) / GST_CL_SCENE_CELL)

/* How a cell compares with the model, outside the things of the last frame. */
typedef struct {
  float weight; /* how far the ratio can be trusted, up to 1; 0 if no pixel counts */
  float ratio; /* of its brightness to the model's */
  float unrest; /* how many times the usual its errors are */
  float luma, color, model_color; /* means; a colour is |U| + |V| */
  float gain; /* the ratio as its neighbours bear it out */
} GstClSceneCell;

/* What holds for the whole frame. */
typedef struct {
  int shift_x, shift_y; /* from a pixel to its place in the model */
  float gain; /* of the light, since the model */
  float unrest; /* how many times the usual the errors are; at least 1 */
  float darkness; /* what the least variances are multiplied by; 1 in good light */
  int color_switched; /* the picture has lost its colour, or regained it */
  int n_blobs;
} GstClSceneSurvey;

/* What a blob is. These are bits, so that those of neighbouring pixels can be joined. */
enum {
  GST_CL_VERDICT_THING = 1,
  GST_CL_VERDICT_LIGHT = 2, /* the background, lit otherwise */
  GST_CL_VERDICT_GHOST = 4, /* the background, where the model holds a thing that has left */
  GST_CL_VERDICT_SPECK = 8,
  GST_CL_VERDICT_SMALL = 16, /* a thing, unless it rains */
};

/* Counts of a blob's pixels, by which it is judged. */
typedef struct {
  int agreeing, differing, unlike, solid, seen_before;
  int outline, sharp_outline, old_outline;
  int edge_excess; /* along the outline: positive if the model has the stronger edges */
  int verdict;
} GstClSceneEvidence;

typedef struct {
  GstClBlob blob;
  int verdict;
  int is_drop; /* it has come from nowhere, and is as small as a drop of rain */
} GstClSceneBlob;

/* How the means learn from a frame. Rates are shares of the way to the frame's value. */
typedef struct {
  int shift_x, shift_y;
  float mean_rate, light_rate;
  int elapsed, absorb; /* milliseconds */
} GstClSceneLesson;
