/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HOG descriptors on a buffer. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

/**
 * GstClDescriptorGrid:
 * @columns: windows across the frame
 * @rows: windows down the frame
 * @length: floats in each window's descriptor
 * @x: left edge of the first window, in pixels of the frame; negative with padding
 * @y: top edge of the first window
 * @step_x: from one window to the next in a row
 * @step_y: from one row of windows to the next
 * @width: width of a window
 * @height: height of a window
 */
typedef struct {
  guint columns, rows, length;
  gdouble x, y, step_x, step_y, width, height;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstClDescriptorGrid;

#define GST_CL_DESCRIPTOR_META_API_TYPE (gst_cl_descriptor_meta_api_get_type ())
GST_CL_API GType gst_cl_descriptor_meta_api_get_type (void);

GST_CL_API GstBuffer *gst_cl_buffer_get_descriptors (GstBuffer *buffer, GstClDescriptorGrid *grid);

#ifdef GST_CL_PRIVATE_API
GST_CL_API void gst_cl_buffer_set_descriptors (
    GstBuffer *buffer, GstBuffer *descriptors, const GstClDescriptorGrid *grid);
#endif

G_END_DECLS
