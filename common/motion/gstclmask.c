/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the background model's votes to the foreground mask. */
#include "gstclmask.h"

#include "motion.h"

#define STRIP_ROWS 64

void
gst_cl_mask_filter_run (GstClMaskFilter *filter, GstClQueue *queue, const GstClPlane *votes,
    const GstClPlane *mask, guint smoothing, const GstClAreas *ignored, guint64 time)
{
  const GstClLayout *layout = &mask->layout;
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (layout->stride / 4, layout->height, 1, 1)
      : gst_cl_queue_strips (queue, layout->height, STRIP_ROWS);

  if (!filter->last_time.memory)
    gst_cl_array_zero (&filter->last_time, queue, sizeof (cl_ulong));
  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "mask.cl", "-DSIZE=%u", smoothing),
      "finish_mask", grid, GST_CL_VALUE (votes->memory), GST_CL_PLANE (mask),
      GST_CL_AREAS (ignored), GST_CL_ARRAY (&filter->last_time), GST_CL_VALUE (time));
}

guint64
gst_cl_mask_filter_fetch_time (GstClMaskFilter *filter, GstClQueue *queue)
{
  const cl_ulong *time = gst_cl_queue_fetch (queue, filter->last_time.memory, 0, sizeof *time);

  return time ? *time : 0;
}

void
gst_cl_mask_filter_clear (GstClMaskFilter *filter)
{
  gst_cl_array_clear (&filter->last_time);
}
