/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detections of one frame as measurements for a tracker. */
#include "gstclmeasurements.h"

static const struct {
  gdouble share_inside;

  /* Intersection over union. Networks often give one object two labels, such as car and truck. The
   * boxes of a rider and a bicycle overlap less. */
  gdouble same_object;
} params = { .share_inside = 0.5, .same_object = 0.6 };

gboolean
gst_cl_box_is_mostly_inside (const GstClBox *box, const GstClBox *other)
{
  return gst_cl_box_share_inside (box, other) > params.share_inside;
}

GstClMeasurements
gst_cl_measurements_new (guint capacity)
{
  return (GstClMeasurements){ g_new (GstClMeasurement, capacity + 1),
    .boxes = g_new (GstClBox, capacity + 1) };
}

void
gst_cl_measurements_clear (GstClMeasurements *measurements)
{
  g_clear_pointer (&measurements->grid, gst_cl_box_grid_free);
  g_free (measurements->boxes);
  g_free (measurements->all);
}

/* Without scores, or with equal ones, the first in the list wins. */
static gboolean
is_likelier (const GstClObject *a, const GstClObject *b)
{
  return a->confidence > b->confidence || (!(a->confidence < b->confidence) && a < b);
}

static void
compare (GstClMeasurement *inner, GstClMeasurement *outer)
{
  const GstClObject *a = inner->object, *b = outer->object;

  if (a->kind != b->kind || !gst_cl_box_is_mostly_inside (&inner->box, &outer->box))
    return;
  if (a->label == b->label || gst_cl_box_iou (&inner->box, &outer->box) <= params.same_object) {
    inner->occluded |= outer->strength > 0;
  } else if (is_likelier (b, a)) {
    inner->duplicate = TRUE;
    outer->runner_up = a;
  }
}

void
gst_cl_measurements_compare (GstClMeasurements *measurements, GstClSize size)
{
  GstClMeasurement *all = measurements->all;

  for (guint i = 0; i < measurements->count; i++)
    measurements->boxes[i] = all[i].box;
  measurements->grid = gst_cl_box_grid_new (measurements->boxes, measurements->count, size);
  for (guint i = 0, count; i < measurements->count; i++) {
    const guint *near = gst_cl_measurements_find (measurements, &all[i].box, &count);

    for (guint j = 0; j < count; j++) {
      if (near[j] != i)
        compare (&all[near[j]], &all[i]);
    }
  }
}
