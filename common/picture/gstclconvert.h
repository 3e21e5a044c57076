/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Part of a frame as a network's input: upright, scaled, in floats of RGB or BGR, and padded. */
#pragma once

#include "convert.h"
#include "gstclview.h"

/* The most pixels along a side of the tensor. */
#define GST_CL_CONVERT_MAX_SIDE 4096

typedef enum {
  GST_CL_COLOR_ORDER_RGB,
  GST_CL_COLOR_ORDER_BGR,
  GST_CL_COLOR_ORDER_GRAY, /* in all three channels */
} GstClColorOrder;

/* A channel is (value - mean) / deviation, for values from 0 to 255. */
typedef struct {
  GstClColorOrder order;
  gfloat mean[3], deviation[3]; /* of each channel; no deviation is 0 */
  gfloat padding; /* a value, like the picture's */
} GstClTensorColors;

typedef struct {
  gint offset, row_stride,
      pixel_stride; /* elements; a pixel has four or eight on a GPU, else three */
  GstClSize size;
  GstClSize used; /* by the picture, at the top left */
  GstClTensorColors colors;
} GstClTensorPicture;

/* @region is in @view's upright picture. The frames have 8-bit samples. */
GstClConversion gst_cl_conversion_plan (const GstVideoInfo *info, const GstClView *view,
    GstVideoRectangle region, const GstClTensorPicture *to);

/* Part of a list that the host and the device both have. Its tensors have one size, and its views
 * one orientation, but for mirroring. */
typedef struct {
  const GstClConversion *list;
  GstClAllocation *on_device;
  guint first, count;
} GstClConversions;

/* Only a GPU writes @halves. Calls in a row must write different tensors. */
void gst_cl_convert (GstClQueue *queue, const GstClFrame *frame,
    const GstClConversions *conversions, GstClAllocation *tensors, gboolean halves);

/* Builds the kernel that it needs. */
GstClProgram *gst_cl_convert_load (GstClQueue *queue, const GstVideoInfo *info, gboolean halves);
