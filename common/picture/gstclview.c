/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame as it is displayed. */
#include "gstclview.h"

#include <math.h>

static const GstClMatrix rotations[] = {
  [GST_VIDEO_ORIENTATION_IDENTITY] = { { 1, 0, 0, 0, 1, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_90R] = { { 0, -1, 0, 1, 0, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_180] = { { -1, 0, 0, 0, -1, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_90L] = { { 0, 1, 0, -1, 0, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_HORIZ] = { { -1, 0, 0, 0, 1, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_VERT] = { { 1, 0, 0, 0, -1, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_UL_LR] = { { 0, 1, 0, 1, 0, 0, 0, 0, 1 } },
  [GST_VIDEO_ORIENTATION_UR_LL] = { { 0, -1, 0, -1, 0, 0, 0, 0, 1 } },
};

GstClMatrix
gst_cl_rotation_to_matrix (GstVideoOrientationMethod rotation)
{
  return rotations[rotation < G_N_ELEMENTS (rotations) ? rotation : GST_VIDEO_ORIENTATION_IDENTITY];
}

GstVideoOrientationMethod
gst_cl_rotation_from_matrix (GstClMatrix matrix)
{
  GstVideoOrientationMethod nearest = GST_VIDEO_ORIENTATION_IDENTITY;
  gdouble best = 0;

  for (guint rotation = 0; rotation < G_N_ELEMENTS (rotations); rotation++) {
    const gdouble *a = rotations[rotation].m, *b = matrix.m;
    const gdouble likeness = a[0] * b[0] + a[1] * b[1] + a[3] * b[3] + a[4] * b[4];

    if (likeness > best) {
      best = likeness;
      nearest = rotation;
    }
  }
  return nearest;
}

GstClView
gst_cl_view_new (GstClSize frame, GstVideoOrientationMethod rotation, gdouble pixel_aspect)
{
  const gdouble wide = frame.width * MAX (pixel_aspect, 1);
  const gdouble high = frame.height / MIN (pixel_aspect, 1);
  const gdouble fit = MIN (GST_CL_MAX_SIDE / MAX (wide, high), 1);
  const gint width = MAX ((gint) lround (wide * fit), 1),
             height = MAX ((gint) lround (high * fit), 1);
  const GstClMatrix stretch = { { (gdouble) width / frame.width, 0, 0, 0,
      (gdouble) height / frame.height, 0, 0, 0, 1 } };
  GstClMatrix rotated = gst_cl_rotation_to_matrix (rotation);
  gdouble *m = rotated.m;
  GstClView view = { frame,
    m[0] != 0 ? (GstClSize){ width, height } : (GstClSize){ height, width } };

  m[2] = m[0] + m[1] < 0 ? view.upright.width : 0;
  m[5] = m[3] + m[4] < 0 ? view.upright.height : 0;
  view.to_upright = gst_cl_matrix_multiply (rotated, stretch);
  gst_cl_matrix_invert (view.to_upright, &view.to_frame);
  return view;
}

GstClView
gst_cl_view_mirror (const GstClView *view)
{
  const GstClMatrix mirror = { { -1, 0, view->upright.width, 0, 1, 0, 0, 0, 1 } };

  return (GstClView){ view->frame, view->upright, gst_cl_matrix_multiply (mirror, view->to_upright),
    gst_cl_matrix_multiply (view->to_frame, mirror) };
}

gboolean
gst_cl_view_is_plain (const GstClView *view)
{
  return gst_cl_matrix_equal (view->to_upright, GST_CL_MATRIX_IDENTITY);
}

gdouble
gst_cl_view_get_height_scale (const GstClView *view)
{
  return fabs (view->to_upright.m[3] + view->to_upright.m[4]);
}

GstVideoRectangle
gst_cl_view_move_box (const GstClMatrix *matrix, GstVideoRectangle box)
{
  if (gst_cl_matrix_equal (*matrix, GST_CL_MATRIX_IDENTITY))
    return box;

  const GstClPosition a = gst_cl_matrix_apply (*matrix, (GstClPosition){ box.x, box.y });
  const GstClPosition b =
      gst_cl_matrix_apply (*matrix, (GstClPosition){ box.x + box.w, box.y + box.h });
  const gint left = (gint) lround (MIN (a.x, b.x)), top = (gint) lround (MIN (a.y, b.y));

  return (GstVideoRectangle){ left, top, (gint) lround (MAX (a.x, b.x)) - left,
    (gint) lround (MAX (a.y, b.y)) - top };
}
