/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernel that makes a network's input share. */
#pragma once

#include "layout.h"

/* One axis of the frame. Sample i averages the pixels under [start + i * step, that + span). */
typedef struct {
  float start, step, span;
  int first, end; /* the pixels that may be read */
  int count; /* of samples */
  int padded; /* that, and the padding after them */
  int origin, stride; /* elements: where sample 0 goes, and from each to the next */
  int padding_stride; /* that stride without its sign: padding always lies at the far end */
} GstClConvertAxis;

typedef struct {
  GstClConvertAxis x, y;
  float colors[4][4]; /* what each component adds to the three channels, and then a constant */
  float lowest[4], highest[4], padding[4]; /* of each channel */
  int offset, pixel_stride;
} GstClConversion;
