/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes one field of an interlaced picture, so that optical flow compares single moments. */
#include "gstclinterlace.h"

#define ROW_THREADS 64

GstClPlane
gst_cl_top_field (GstClQueue *queue, const GstClPlane *gray, GstClArray *storage)
{
  const gint width = gray->layout.width, height = gray->layout.height;
  const gsize across = gst_cl_queue_is_gpu (queue) ? ROW_THREADS : 1;
  GstClProgram *program = gst_cl_queue_load (queue, "field.cl", NULL);

  gst_cl_array_reserve (storage, queue, (gsize) GST_ROUND_UP_4 (width) * height);

  const GstClPlane field = { storage->memory, { 0, GST_ROUND_UP_4 (width), width, height } };

  gst_cl_queue_run (queue, program, "top_field", gst_cl_grid (across, height, across, 1),
      GST_CL_PLANE (gray), GST_CL_PLANE (&field));
  return field;
}
