/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernel that describes the appearance of boxes share. */
#pragma once

/* From top to bottom: for a person, about the head, the trunk and the legs. */
#define GST_CL_APPEARANCE_BANDS 3

/* The pixels that are sampled along each side of a band. */
#define GST_CL_APPEARANCE_GRID 8

/* Of a band: 16 of brightness, and 8 of each colour difference. */
#define GST_CL_APPEARANCE_BINS 32

/* Of a band: the mean brightness of each two by two pixels of its grid. */
#define GST_CL_APPEARANCE_CELLS 16

typedef struct {
  /* Each holds the root of its share, so the squares of a histogram add up to 255 squared. */
  unsigned char bins[GST_CL_APPEARANCE_BANDS * GST_CL_APPEARANCE_BINS];
  unsigned char cells[GST_CL_APPEARANCE_BANDS * GST_CL_APPEARANCE_CELLS]; /* the template */
} GstClAppearance;

/* A rectangle that may be rotated: its centre, and its sides as they point in the frame. */
typedef struct {
  float x, y;
  float across_x, across_y;
  float down_x, down_y;
} GstClAppearanceArea;
