/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps with no element around them, and no wait between them, as NPP's are timed. */
#include "backtoback.h"

#include "gstclsampler.h"

static GstClMapping *
mapping_of (const BackToBack *warps)
{
  const GstClSize size = { warps->info->width, warps->info->height };
  GstClMatrix matrix;

  if (!warps->matrix)
    return gst_cl_mapping_new_map (
        g_memdup2 (warps->map, 2 * sizeof (gfloat) * size.width * size.height), size);
  memcpy (matrix.m, warps->matrix, sizeof matrix.m);
  return gst_cl_mapping_new_matrix (
      matrix.m[6] == 0 ? GST_CL_MAPPING_AFFINE : GST_CL_MAPPING_PERSPECTIVE, matrix, FALSE, size);
}

gdouble
time_back_to_back (GstClContext *context, const BackToBack *warps, guint count)
{
  const GstClSampling sampling = { .interpolation = GST_CL_INTERPOLATION_LINEAR };
  g_autoptr (GstClQueue) queue = gst_cl_queue_new (context, NULL);
  g_autoptr (GstClMapping) mapping = mapping_of (warps);
  g_autoptr (GstBufferList) outputs = gst_buffer_list_new ();
  g_autofree GstClFrame *from = g_new (GstClFrame, warps->n_frames);
  g_autofree GstClFrame *to = g_new (GstClFrame, warps->n_frames);
  GstClSampler sampler = { 0 };
  gint64 start = 0, end = 0;

  for (guint i = 0; i < warps->n_frames; i++) {
    gst_cl_frame_open (&from[i], queue, warps->frames[i], warps->info);
    gst_buffer_list_add (outputs, gst_cl_frame_create (&to[i], queue, warps->info));
  }
  gst_cl_sampler_set_mapping (&sampler, mapping);

  /* The first pass builds the kernel and its tables. */
  for (guint pass = 0; pass < 2; pass++) {
    start = g_get_monotonic_time ();
    for (guint i = 0; i < count; i++) {
      gst_cl_sampler_warp_frame (
          &sampler, queue, &sampling, &from[i % warps->n_frames], &to[i % warps->n_frames]);
      gst_cl_queue_flush (queue);
    }
    gst_cl_queue_fetch (queue, to[0].planes[0].memory, 0, 1);
    end = g_get_monotonic_time ();
  }
  gst_cl_sampler_clear (&sampler);
  return gst_cl_queue_submit (queue, NULL) ? (gdouble) (end - start) / G_USEC_PER_SEC / count : NAN;
}
