/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels of background subtraction share. */
#pragma once

#include "layout.h"

/* Where each of a frame's colour components lies in its memory, and that memory's size. In bytes.
 */
typedef struct {
  int offset[3], stride[3], size[3];
} GstClComponents;

/* The side of the grid of pixels by which a frame's range of values is judged. */
#define GST_CL_RANGE_GRID 32

/* One frame's step of the background model. Weights are in the model's stored units. */
typedef struct {
  float lowest, range, levels; /* quantisation */
  float limit; /* a colour lighter than this is foreground */
  float earned; /* by a colour that was seen in every frame since the weights were last scaled */
  int update;
} GstClBackgroundStep;

typedef struct {
  GstClArea bounds;
  int area; /* pixels */
} GstClBlob;

/* A run of foreground in a row, as a node of a union-find forest. */
typedef struct {
  unsigned short edges[2]; /* its first column, and the one after its last */
  int parent;
  union {
    GstClBlob blob; /* for blobs.cl. Only roots have one */
    int entry; /* for the scene model: its blob's place in the list */
  } as;
} GstClRunNode;
