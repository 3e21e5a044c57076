/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pixelates, blurs or fills areas of a frame. */
#include "gstclconceal.h"

#include <math.h>

/* Pixels. Smaller cells would hide nothing, and could miss every chroma sample. */
#define MIN_CELL_SIDE 4

/* Pixels. A box that matrices have moved may pass a whole number by this much. */
#define ROUNDING 1e-6

void
gst_cl_covers_add (GArray *covers, const GstVideoInfo *info, gdouble x, gdouble y, gdouble width,
    gdouble height, gdouble strength)
{
  const gdouble side = MAX (strength * MAX (width, height), MIN_CELL_SIDE);
  GstClCover cover;

  if (!gst_cl_area_clip (&cover.area, gst_cl_size_of (info), x + ROUNDING, y + ROUNDING,
          width - 2 * ROUNDING, height - 2 * ROUNDING))
    return;
  cover.columns = MAX ((gint) lround ((cover.area.right - cover.area.left) / side), 1);
  cover.rows = MAX ((gint) lround ((cover.area.bottom - cover.area.top) / side), 1);
  g_array_append_val (covers, cover);
}

static gint
cell_pixels (const GstClCover *cover)
{
  return (cover->area.right - cover->area.left) * (cover->area.bottom - cover->area.top) /
      (cover->columns * cover->rows);
}

static gint
finest_first (gconstpointer a, gconstpointer b)
{
  return cell_pixels (a) - cell_pixels (b);
}

void
gst_cl_concealer_run (GstClConcealer *concealer, GstClQueue *queue, const GstClFrame *frame,
    GArray *covers, GstClConcealMode mode)
{
  const GstClCanvas canvas = gst_cl_canvas_of (&frame->info);
  const guint32 black = gst_cl_canvas_color (&frame->info, 0);
  GstClProgram *program = gst_cl_queue_load (queue, "conceal.cl", NULL);
  gint max_cells = 1;

  g_array_sort (covers, finest_first);
  for (guint i = 0; i < covers->len; i++) {
    const GstClCover *cover = &g_array_index (covers, GstClCover, i);

    max_cells = MAX (max_cells, cover->columns * cover->rows);
  }

  const gsize cells = (gsize) covers->len * max_cells;
  const gint rows = covers->len > 0 ? canvas.height : 0;

  gst_cl_array_write (&concealer->covers, queue, covers->data, covers->len * sizeof (GstClCover));
  gst_cl_array_reserve (&concealer->means, queue, cells * G_N_ELEMENTS (canvas.components));
  if (mode != GST_CL_CONCEAL_FILL)
    gst_cl_queue_run (queue, program, "average_cells",
        gst_cl_or_idle (gst_cl_groups (program, cells, canvas.n_components)), GST_CL_VALUE (canvas),
        GST_CL_VALUE (frame->planes[0].memory), GST_CL_ARRAY (&concealer->covers),
        GST_CL_ARRAY (&concealer->means), GST_CL_INT (max_cells));
  gst_cl_queue_run (queue, program, "paint_covers",
      gst_cl_or_idle (gst_cl_canvas_groups (queue, rows, canvas.n_components)),
      GST_CL_VALUE (canvas), GST_CL_VALUE (frame->planes[0].memory),
      GST_CL_ARRAY (&concealer->covers), GST_CL_INT (covers->len), GST_CL_ARRAY (&concealer->means),
      GST_CL_INT (max_cells), GST_CL_INT (mode), GST_CL_VALUE (black));
}

void
gst_cl_concealer_clear (GstClConcealer *concealer)
{
  gst_cl_array_clear (&concealer->covers);
  gst_cl_array_clear (&concealer->means);
}
