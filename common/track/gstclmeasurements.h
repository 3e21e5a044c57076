/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detections of one frame as measurements for a tracker: how strong each is, and how they
 * overlap. */
#pragma once

#include "gstclappearance.h"
#include "gstclboxgrid.h"
#include "gstclobjectprivate.h"

typedef struct {
  GstClObject *object;
  GstClBox box;
  const GstClAppearance *appearance; /* or NULL */
  gdouble strength; /* from 0 for a weak detection to 1 */
  gboolean matched; /* with a track */
  gboolean part; /* it lies mostly inside a confirmed track of its label, but is not its match */

  /* Set by gst_cl_measurements_compare(). */
  gboolean duplicate; /* a likelier detection has the same box under another label */
  const GstClObject *runner_up; /* such a duplicate of this one, or NULL */
  gboolean occluded; /* it lies mostly inside another, whose colours it may show */
} GstClMeasurement;

typedef struct {
  GstClMeasurement *all;
  guint count;

  /*< private >*/
  GstClBox *boxes;
  GstClBoxGrid *grid;
} GstClMeasurements;

GstClMeasurements gst_cl_measurements_new (guint capacity);
void gst_cl_measurements_clear (GstClMeasurements *measurements);

/* Call this when all are added, in a frame of @size. */
void gst_cl_measurements_compare (GstClMeasurements *measurements, GstClSize size);

/* The indices of those whose centres lie in @area, as gst_cl_box_grid_find() gives them. */
static inline const guint *
gst_cl_measurements_find (const GstClMeasurements *measurements, const GstClBox *area, guint *count)
{
  return gst_cl_box_grid_find (measurements->grid, area, count);
}

/* Whether @box is mostly inside @other: it is behind that object, or a part of it. */
gboolean gst_cl_box_is_mostly_inside (const GstClBox *box, const GstClBox *other);
