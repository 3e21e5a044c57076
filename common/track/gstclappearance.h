/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The appearance of boxes, which the device computes: colour histograms and a small template. */
#pragma once

#include "appearance.h"
#include "gstclbox.h"
#include "gstclframe.h"

/* It starts as { 0 }. */
typedef struct {
  GstClArray areas, results;
  GstClRead read;
} GstClDescriber;

/* For the GstClBoxes of @boxes, in a frame that @rotation makes upright. */
void gst_cl_describer_enqueue (GstClDescriber *describer, GstClQueue *queue,
    const GstClFrame *frame, GstVideoOrientationMethod rotation, const GArray *boxes);

/* One for each of at least one box, as gst_cl_queue_collect() gives its results. */
const GstClAppearance *gst_cl_describer_collect (GstClDescriber *describer, GstClQueue *queue);

void gst_cl_describer_clear (GstClDescriber *describer);

/* The squared Hellinger distance of the histograms: 0 for the same, 1 if they have nothing in
 * common. */
gdouble gst_cl_appearance_distance (const GstClAppearance *a, const GstClAppearance *b);

/* The normalised cross-correlation of the templates, from -1 to 1. Brightness and contrast do not
 * change it, but a shift does. It is near 0 if either has no texture. */
gdouble gst_cl_appearance_correlation (const GstClAppearance *a, const GstClAppearance *b);

/* Moves the histograms of @appearance by @share of the way to those of @other. */
void gst_cl_appearance_blend (
    GstClAppearance *appearance, const GstClAppearance *other, gdouble share);
