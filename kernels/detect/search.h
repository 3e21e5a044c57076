/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sliding-window search over many scales and regions at once. Shared by host and kernels. */
#pragma once

/* A tap of the exact resize: the first of two neighbouring source pixels, and the second one's
 * weight in 1/256. */
#define GST_CL_TAP_SHIFT 9
#define GST_CL_TAP_SOURCE(tap) ((tap) >> GST_CL_TAP_SHIFT)
#define GST_CL_TAP_WEIGHT(tap) ((tap) & ((1 << GST_CL_TAP_SHIFT) - 1))

/* How many of @count parts of @threads each a group has room for; one at least. */
#define GST_CL_FITTING(count, threads, group) \
  ((count) * (threads) <= (group) ? (count) : (threads) <= (group) ? (group) / (threads) : 1)

/* The columns of a mask that a GPU's group sums. */
#define GST_CL_MASK_STRIP 16

/* One axis of a level. Its pixels are never stored: a table of taps says where each comes from,
 * and so stands for the region, the scale, the padding and the reflection at once. */
typedef struct {
  int windows;
  int step; /* pixels between windows */
  int every; /* only each so-manieth window counts */
  int first_tap, taps; /* in the search's table */
  int first_edge; /* there too: where each window's box starts and ends in the mask */
} GstClAxis;

/* A grid of windows over one region of the frame, at one scale. */
typedef struct {
  GstClAxis x, y;
  int first_flag; /* a byte for each window, by rows: whether to search it */
  int first_value, pitch; /* where the detector keeps its own data for this level */
} GstClLevel;

/* The part of a level that one work-group takes at a time, by its top left window. */
typedef struct {
  int level, x, y;
} GstClTile;

typedef struct {
  int level, x, y;
  float score;
} GstClRawHit;

/* The head of the buffer of hits, which starts as zero. */
typedef struct {
  int hits; /* may exceed the capacity: the host then makes room and searches again */
  int tiles_taken[3]; /* for each of the CPU's kernels */
} GstClHitCounters;
