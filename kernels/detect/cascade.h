/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cascade as kernels read it. Shared by host and kernels. */
#pragma once

/* Where a tile's integral keeps column @x. When windows are two pixels apart, even and odd columns
 * lie apart, so that neighbouring windows read neighbouring entries. */
#define GST_CL_INTEGRAL_COLUMN(x, step, pitch) \
  ((step) == 2 ? (x) / 2 + (x) % 2 * ((pitch) / 2) : (x))

/* Leaves and thresholds are fixed-point, so that a stage's sum is the same in any order. */
typedef struct {
  int first_tree, end_tree;
  int threshold;
} GstClStage;

/* Index 0 is the left branch. A branch has a leaf or a child, and 0 for the other. */
typedef struct {
  int leaves[2];
  int children[2];
} GstClBranches;

/* Corners are offsets from a window's origin in the integral, and a rectangle's sum is the first
 * and last less the two between. */
typedef struct {
  int corners[3][4];
  float weights[3];
  float threshold;
  GstClBranches branches;
  int is_small; /* the sum of each rectangle fits in 16 bits */
} __attribute__ ((aligned (16))) GstClHaarNode;

/* The usual Haar cascade has one node to a tree. A GPU spends as long on loading nodes as on the
 * integral, so where that lies in local memory they take half the room. Corners are in bytes. */
typedef struct {
  unsigned short corners[3][4];
  int leaves[2];
  float weights[3];
  float threshold;
} __attribute__ ((aligned (16))) GstClHaarStump;

typedef struct {
  int corners[4][4]; /* of the 3x3 cells, by rows */
  unsigned int subset[8];
  GstClBranches branches;
} __attribute__ ((aligned (16))) GstClLbpNode;
