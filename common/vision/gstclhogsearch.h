/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Histograms of oriented gradients: the search with a linear detector, and plain descriptors. */
#pragma once

#include "gstcldescriptormeta.h"
#include "gstclhogmodel.h"
#include "gstclsweep.h"

typedef struct GstClHogSearch GstClHogSearch;

typedef struct {
  guint stride; /* pixels between windows; 0: the block stride */
  guint padding;
  gdouble threshold;
} GstClHogOptions;

/* For frames that @info describes. @model is copied; it needs no weights for descriptors alone. */
GstClHogSearch *gst_cl_hog_search_new (GstClQueue *queue, const GstClHogModel *model,
    const GstClHogOptions *options, const GstVideoInfo *info);
void gst_cl_hog_search_free (GstClHogSearch *search);

/* Appends the raw GstClHit. Of @request, only regions, mask and moving may differ between calls. */
void gst_cl_hog_search_run (GstClHogSearch *search, const GstClFrame *frame,
    const GstClSweepRequest *request, GArray *hits);

/* A warning if some search has left out sizes that its request allows; else NULL. */
const gchar *gst_cl_hog_search_get_shortfall (const GstClHogSearch *search);

/* The descriptor of every window at the frame's own scale, in resident memory. */
GstBuffer *gst_cl_hog_search_describe (
    GstClHogSearch *search, const GstClFrame *frame, gboolean by_rows, GstClDescriptorGrid *grid);
