/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds rectangles to a foreground mask, which itself stays as it is. */
#include "gstclmaskareas.h"

#include "gstclbox.h"

void
gst_cl_mask_areas_add (
    GstClMaskAreas *self, GstClQueue *queue, GstClPlane *mask, const GArray *boxes)
{
  const GstClSize size = { mask->layout.width, mask->layout.height };
  const gint stride = GST_ROUND_UP_4 (size.width), rows = boxes->len > 0 ? size.height : 0;
  g_autoptr (GArray) rectangles = g_array_new (FALSE, FALSE, sizeof (gdouble));

  for (guint i = 0; i < boxes->len; i++) {
    const GstClBox *box = &g_array_index (boxes, GstClBox, i);
    const gdouble numbers[] = { (box->x - box->width / 2) * size.width,
      (box->y - box->height / 2) * size.height, box->width * size.width,
      box->height * size.height };

    g_array_append_vals (rectangles, numbers, G_N_ELEMENTS (numbers));
  }
  gst_cl_areas_set (&self->areas, queue, size, (gdouble *) rectangles->data, boxes->len);
  gst_cl_array_reserve (&self->copy, queue, (gsize) stride * rows);
  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "maskareas.cl", NULL), "add_areas",
      gst_cl_or_idle (gst_cl_queue_is_gpu (queue) ? gst_cl_grid (stride / 4, rows, 64, 1)
                                                  : gst_cl_grid (1, rows, 1, 1)),
      GST_CL_PLANE (mask), GST_CL_AREAS (&self->areas), GST_CL_ARRAY (&self->copy));
  if (rows > 0)
    *mask = (GstClPlane){ self->copy.memory,
      { .stride = stride, .width = size.width, .height = size.height } };
}

void
gst_cl_mask_areas_clear (GstClMaskAreas *self)
{
  gst_cl_areas_clear (&self->areas);
  gst_cl_array_clear (&self->copy);
}
