/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Part of a frame as a network's input. */
#include "gstclconvert.h"

#include <math.h>

/* A CPU has room for the weights of boxes up to this wide. */
#define MAX_SPAN 1024

/* Axis @axis of the frame, 0 across and 1 down. It may be either axis of the upright picture. */
static GstClConvertAxis
plan_axis (const GstClView *view, GstVideoRectangle region, const GstClTensorPicture *to, gint axis)
{
  const gdouble *m = view->to_frame.m + 3 * axis;
  const gboolean across = m[0] != 0;
  const gdouble scale = m[0] + m[1];
  const gdouble near = scale * (across ? region.x : region.y) + m[2];
  const gdouble far = near + scale * (across ? region.w : region.h);
  const gint count = across ? to->used.width : to->used.height;
  const gint stride = across ? to->pixel_stride : to->row_stride;
  const gint length = axis ? view->frame.height : view->frame.width;
  const gint first = CLAMP ((gint) floor (MIN (near, far) + 1e-6), 0, length - 1);
  const gint end = CLAMP ((gint) ceil (MAX (near, far) - 1e-6), first + 1, length);
  const gdouble step = fabs (far - near) / count,
                span = CLAMP (step, 1, MIN (end - first, MAX_SPAN));

  return (GstClConvertAxis){ (gfloat) (MIN (near, far) + (step - span) / 2), (gfloat) step,
    (gfloat) span, first, end, count, across ? to->size.width : to->size.height,
    scale < 0 ? (count - 1) * stride : 0, scale < 0 ? -stride : stride, stride };
}

/* Red, green and blue, from 0 to 1, for each unit of each component. */
static void
find_primaries (const GstVideoInfo *info, gdouble rgb[3][3])
{
  gdouble kr, kb;

  if (GST_VIDEO_INFO_IS_RGB (info)) {
    rgb[0][0] = rgb[1][1] = rgb[2][2] = 1;
    return;
  }
  rgb[0][0] = rgb[0][1] = rgb[0][2] = 1;
  if (!GST_VIDEO_INFO_IS_YUV (info))
    return;
  if (!gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, &kr, &kb))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, &kr, &kb);
  rgb[1][2] = 2 - 2 * kb;
  rgb[2][0] = 2 - 2 * kr;
  rgb[1][1] = -rgb[1][2] * kb / (1 - kr - kb);
  rgb[2][1] = -rgb[2][0] * kr / (1 - kr - kb);
}

/* How much of red, green and blue goes into @channel. Grey is the luma of ITU-R BT.601. */
static gdouble
mix (const gdouble rgb[3], GstClColorOrder order, gint channel)
{
  if (order == GST_CL_COLOR_ORDER_GRAY)
    return 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
  return rgb[order == GST_CL_COLOR_ORDER_BGR ? 2 - channel : channel];
}

static void
plan_colors (GstClConversion *job, const GstVideoInfo *info, const GstClTensorColors *colors)
{
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
  gdouble rgb[3][3] = { { 0 } };

  find_primaries (info, rgb);
  gst_video_color_range_offsets (info->colorimetry.range, info->finfo, offsets, scales);
  for (gint channel = 0; channel < 3; channel++) {
    const gfloat mean = colors->mean[channel], deviation = colors->deviation[channel];
    const gfloat black = -mean / deviation, white = (G_MAXUINT8 - mean) / deviation;

    job->lowest[channel] = MIN (black, white);
    job->highest[channel] = MAX (black, white);
    job->padding[channel] = (colors->padding - mean) / deviation;
    job->colors[3][channel] = black;
    for (guint i = 0; i < MIN (GST_VIDEO_INFO_N_COMPONENTS (info), 3); i++) {
      const gdouble weight =
          mix (rgb[i], colors->order, channel) * G_MAXUINT8 / deviation / scales[i];

      /* The kernel's sums are over a box. */
      job->colors[i][channel] = (gfloat) (weight / job->x.span / job->y.span);
      job->colors[3][channel] -= (gfloat) (weight * offsets[i]);
    }
  }
}

GstClConversion
gst_cl_conversion_plan (const GstVideoInfo *info, const GstClView *view, GstVideoRectangle region,
    const GstClTensorPicture *to)
{
  GstClConversion job = { plan_axis (view, region, to, 0), plan_axis (view, region, to, 1),
    .offset = to->offset, .pixel_stride = to->pixel_stride };

  plan_colors (&job, info, &to->colors);
  return job;
}

GstClProgram *
gst_cl_convert_load (GstClQueue *queue, const GstVideoInfo *info, gboolean halves)
{
  const GstVideoFormatInfo *format = info->finfo;
  const guint u = MIN (format->n_components - 1, 1), v = 2 * u;

  return gst_cl_queue_load (queue, "convert.cl",
      "-DCOMPONENTS=%u -DPLANE0=0 -DPLANE1=%u -DPLANE2=%u -DOFFSET0=%u -DOFFSET1=%u -DOFFSET2=%u "
      "-DSTEP0=%d -DSTEP1=%d -DSTEP2=%d -DSHIFT_X=%u -DSHIFT_Y=%u -DHALVES=%d",
      v + 1, format->plane[u], format->plane[v], format->poffset[0], format->poffset[u],
      format->poffset[v], format->pixel_stride[0], format->pixel_stride[u], format->pixel_stride[v],
      format->w_sub[u], format->h_sub[u], halves);
}

void
gst_cl_convert (GstClQueue *queue, const GstClFrame *frame, const GstClConversions *conversions,
    GstClAllocation *tensors, gboolean halves)
{
  const GstClConversion *job = &conversions->list[conversions->first];
  const guint last = frame->info.finfo->n_planes - 1, count = conversions->count;
  const gint strips =
      gst_cl_divide_up ((gint) gst_cl_queue_get_compute_units (queue), (gint) count);
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (job->x.padded, (gsize) job->y.padded * count, 32, 4)
      : gst_cl_grid (MIN (strips, job->y.padded), count, 1, 1);

  gst_cl_queue_run (queue, gst_cl_convert_load (queue, &frame->info, halves), "convert_picture",
      gst_cl_independent (grid), GST_CL_PLANE (&frame->planes[0]),
      GST_CL_PLANE (&frame->planes[MIN (1, last)]), GST_CL_PLANE (&frame->planes[last]),
      GST_CL_VALUE (conversions->on_device), GST_CL_INT (conversions->first), GST_CL_INT (count),
      GST_CL_VALUE (tensors));
}
