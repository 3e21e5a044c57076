/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels of the corner search share. */
#pragma once

/* Responses are positive floats below 2, so their bits are in the same order as they are. The top
 * bits number a bin of the histogram, sixteen to an octave. */
#define GST_CL_CORNER_BINS 2048
#define GST_CL_CORNER_BIN_SHIFT 19

/* A candidate is one 64-bit key: its response's bits, then y, then x. So the higher key wins, and
 * of equal responses the later in the raster, as in OpenCV. */
#define GST_CL_CORNER_AXIS_BITS 14

/* The pixels that a GPU group, and a CPU work-item, searches. */
#define GST_CL_CORNER_GPU_TILE_WIDTH 60
#define GST_CL_CORNER_GPU_TILE_HEIGHT(group) ((group) < 256 ? 8 : 16)
#define GST_CL_CORNER_CPU_TILE_WIDTH 128
#define GST_CL_CORNER_CPU_TILE_HEIGHT 64

/* Starts as zeros. In its buffer the keys of the shortlist follow. */
typedef struct {
  unsigned int histogram[GST_CL_CORNER_BINS];
  unsigned int maximum; /* the bits of the highest response */
  unsigned int found; /* candidates, even those that their array had no room for */
  unsigned int listed; /* the same of the shortlist; it runs on from one listing to the next */
  unsigned int lowest_bin; /* on the shortlist */
} GstClCornerCounters;
