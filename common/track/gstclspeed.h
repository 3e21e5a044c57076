/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The speed of one object over the ground, from a robust line through its recent positions. */
#pragma once

#include "gstclmatrix.h"

#define GST_CL_SPEED_SAMPLES 64

/* It starts as { 0 }. Times are seconds. */
typedef struct {
  struct {
    gdouble time;
    GstClPosition metres;
  } samples[GST_CL_SPEED_SAMPLES]; /* a ring */
  guint64 count; /* of all that were added */
  gdouble speed; /* at the last sample */
} GstClSpeed;

/* The object was detected at @pixel. @ground leads from pixels to metres. */
void gst_cl_speed_add (
    GstClSpeed *speed, const GstClMatrix *ground, GstClPosition pixel, gdouble time);

/* In km/h. NaN while the positions are too few, too old or too scattered to tell. */
gdouble gst_cl_speed_get (const GstClSpeed *speed, gdouble time);
