/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The picture that window detectors search. */
#include "gstclupright.h"

/* The queue keeps the memory until it is submitted. */
static void
create (GstClFrame *frame, GstClQueue *queue, GstVideoFormat format, GstClSize size)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, format, size.width, size.height);
  gst_buffer_unref (gst_cl_frame_create (frame, queue, &info));
}

const GstClFrame *
gst_cl_upright_make (GstClUpright *self, GstClQueue *queue, const GstClView *view,
    const GstClFrame *frame, GstClPlane *mask)
{
  if (gst_cl_view_is_plain (view))
    return frame;

  const GstVideoFormat format = GST_VIDEO_INFO_IS_RGB (&frame->info)
      ? GST_VIDEO_INFO_FORMAT (&frame->info)
      : GST_VIDEO_FORMAT_GRAY8;
  const gboolean stretched =
      view->frame.width * view->frame.height != view->upright.width * view->upright.height;
  const GstClSampling sampling = {
    stretched ? GST_CL_INTERPOLATION_LINEAR : GST_CL_INTERPOLATION_NEAREST, GST_CL_BORDER_REPLICATE
  };
  /* A mapping takes the centres of pixels. */
  g_autoptr (GstClMapping) mapping = gst_cl_mapping_new_matrix (
      GST_CL_MAPPING_AFFINE, gst_cl_matrix_for_centers (view->to_frame), TRUE, view->upright);
  GstClFrame first_plane = *frame, turned_mask;

  gst_video_info_set_format (&first_plane.info, format, view->frame.width, view->frame.height);
  gst_cl_sampler_set_mapping (&self->sampler, mapping);
  create (&self->picture, queue, format, view->upright);
  gst_cl_sampler_warp_frame (&self->sampler, queue, &sampling, &first_plane, &self->picture);
  if (mask->memory) {
    create (&turned_mask, queue, GST_VIDEO_FORMAT_GRAY8, view->upright);
    gst_cl_sampler_warp_mask (
        &self->sampler, queue, sampling.border, mask, view->frame, &turned_mask);
    *mask = turned_mask.planes[0];
  }
  return &self->picture;
}

void
gst_cl_upright_clear (GstClUpright *self)
{
  gst_cl_sampler_clear (&self->sampler);
}
