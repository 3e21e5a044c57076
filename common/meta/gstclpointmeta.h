/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracked points on a buffer. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

/**
 * GstClPoint:
 * @id: the same in every frame until the point is lost
 * @x: position in pixels; whole numbers are pixel centres
 * @y: position in pixels
 * @dx: its step since the last frame
 * @dy: its step since the last frame
 * @age: frames since it was found; 0 when it is new
 * @strength: its corner response when it was found; 0 for a point that the user gave
 * @error: mean absolute difference, in grey levels, between its windows in the two frames
 * @lost: tracking failed in this frame, which is the last to list the point
 */
typedef struct {
  gint64 id;
  gfloat x, y, dx, dy;
  guint age;
  gfloat strength;
  gfloat error;
  gboolean lost;

  /*< private >*/
  gpointer _gst_reserved[2];
} GstClPoint;

#define GST_CL_POINT_META_API_TYPE (gst_cl_point_meta_api_get_type ())
GST_CL_API GType gst_cl_point_meta_api_get_type (void);

GST_CL_API GArray *gst_cl_buffer_get_points (GstBuffer *buffer);
GST_CL_API void gst_cl_buffer_set_points (
    GstBuffer *buffer, const GstClPoint *points, guint n_points);

G_END_DECLS
