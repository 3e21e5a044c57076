/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The small YUV picture on which the scene model works. */
#include "gstclreduce.h"

#include "gstclruns.h"

#define STRIP_ROWS 32

gint
gst_cl_reduction_factor (GstClSize frame, gint size)
{
  return gst_cl_divide_up (MAX (frame.width, frame.height), size);
}

gint
gst_cl_reduced_count_cells (const GstClSceneLayout *layout)
{
  return gst_cl_divide_up (layout->width, GST_CL_SCENE_CELL) *
      gst_cl_divide_up (layout->height, GST_CL_SCENE_CELL);
}

/* Makes room for a part, aligned as a buffer of its own would be, and returns its offset. */
static gint
add_part (GstClSceneLayout *layout, gint count, gsize size)
{
  const gint offset = GST_ROUND_UP_128 (layout->size);

  layout->size = offset + count * (gint) size;
  return offset;
}

GstClSceneLayout
gst_cl_reduced_layout (GstClSize frame, gint factor)
{
  const gint width = MAX (frame.width / factor, 1), height = MAX (frame.height / factor, 1);
  const gint pitch = GST_ROUND_UP_16 (width) + 2 * GST_CL_SCENE_MARGIN;
  const gint plane = (height + 2 * GST_CL_SCENE_MARGIN) * pitch;
  GstClSceneLayout layout = { width, height, pitch,
    GST_CL_SCENE_MARGIN * pitch + GST_CL_SCENE_MARGIN, plane };

  add_part (&layout, GST_CL_SCENE_BYTE_PLANES * plane, sizeof (cl_uchar));
  layout.scores = add_part (&layout, plane, sizeof (cl_ushort));
  layout.model = add_part (&layout, GST_CL_SCENE_MODEL_PLANES * plane, sizeof (cl_float));
  layout.ages = add_part (&layout, plane, sizeof (cl_int));
  layout.cells = add_part (&layout, gst_cl_reduced_count_cells (&layout), sizeof (GstClSceneCell));
  layout.costs = add_part (&layout, GST_CL_SCENE_SHIFTS, sizeof (cl_int));

  const GstClSize size = { width, height };
  const gint entries = MAX (gst_cl_runs_max_blobs (size), GST_CL_USUAL_BLOBS);

  layout.run_capacity = gst_cl_runs_capacity (size);
  layout.runs = add_part (&layout, 1, gst_cl_runs_size (size));
  layout.view = add_part (&layout, 1, sizeof (GstClSceneView) + entries * sizeof (GstClSceneBlob));
  return layout;
}

GstClGrid
gst_cl_reduced_grid (const GstClQueue *queue, const GstClSceneLayout *layout)
{
  return gst_cl_queue_is_gpu (queue) ? gst_cl_grid (layout->width, layout->height, 32, 2)
                                     : gst_cl_queue_strips (queue, layout->height, STRIP_ROWS);
}

void
gst_cl_reduce (GstClQueue *queue, const GstClFrame *frame, gint factor, const GstClArray *bytes)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const GstClSceneLayout layout = gst_cl_reduced_layout (gst_cl_size_of (&frame->info), factor);
  const guint components = MIN (format->n_components, 3), chroma = components - 1;
  const guint last_plane = format->n_planes - 1;
  guint planes = 0, offsets = 0;

  for (guint i = 0; i < components; i++) {
    planes |= format->plane[i] << 4 * i;
    offsets |= format->poffset[i] << 4 * i;
  }

  GstClProgram *program = gst_cl_queue_load (queue, "reduce.cl",
      "-DBOX_WIDTH=%d -DBOX_HEIGHT=%d -DCOMPONENTS=%u -DRGB=%d -DPLANES=0x%x -DOFFSETS=0x%x "
      "-DSTEP=%d -DCHROMA_STEP=%d -DSHIFT_X=%u -DSHIFT_Y=%u",
      MIN (factor, frame->info.width), MIN (factor, frame->info.height), components,
      GST_VIDEO_FORMAT_INFO_IS_RGB (format), planes, offsets, format->pixel_stride[0],
      format->pixel_stride[chroma], format->w_sub[chroma], format->h_sub[chroma]);

  gst_cl_queue_run (queue, program, "reduce_frame", gst_cl_reduced_grid (queue, &layout),
      GST_CL_PLANE (&frame->planes[0]), GST_CL_PLANE (&frame->planes[MIN (1, last_plane)]),
      GST_CL_PLANE (&frame->planes[last_plane]), GST_CL_VALUE (layout), GST_CL_ARRAY (bytes));
}
