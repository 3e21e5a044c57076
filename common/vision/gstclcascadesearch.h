/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a Haar or LBP cascade. */
#pragma once

#include "gstclcascademodel.h"
#include "gstclsweep.h"

typedef struct GstClCascadeSearch GstClCascadeSearch;

/* @model is copied. */
GstClCascadeSearch *gst_cl_cascade_search_new (GstClQueue *queue, const GstClCascadeModel *model);
void gst_cl_cascade_search_free (GstClCascadeSearch *search);

/* Appends the raw GstClHit. Of @request, only regions, mask and moving may differ between calls. */
void gst_cl_cascade_search_run (GstClCascadeSearch *search, const GstClFrame *frame,
    const GstClSweepRequest *request, GArray *hits);
