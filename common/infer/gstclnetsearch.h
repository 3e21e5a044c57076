/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a neural detector. */
#pragma once

#include "gstclboxhead.h"
#include "gstclrunner.h"

typedef struct GstClNetSearch GstClNetSearch;

typedef enum {
  GST_CL_SEARCH_EFFORT_AUTO, /* thorough for what is redacted */
  GST_CL_SEARCH_EFFORT_SINGLE,
  GST_CL_SEARCH_EFFORT_THOROUGH,
} GstClSearchEffort;

typedef struct {
  GstClSearchEffort effort;
  gdouble threshold, overlap; /* negative: the family's */
  gint size; /* the longer side at which the picture is searched; 0: what suits the model */
  GstClConvention convention;
} GstClNetOptions;

/* @runner has a head for boxes, and must outlive it. */
GstClNetSearch *gst_cl_net_search_new (GstClQueue *queue, GstClRunner *runner);
void gst_cl_net_search_free (GstClNetSearch *search);

/* @labels has an interned one for each class, or NULL if it is not wanted. */
gboolean gst_cl_net_search_configure (GstClNetSearch *search, const GstClNetOptions *options,
    const gchar *const *labels, GError **error);

/* With a mask it first waits for that. @request must last until the search is collected. */
void gst_cl_net_search_enqueue (GstClNetSearch *search, const GstClSearchRequest *request);

/* Waits, and appends each GstClDetection. */
void gst_cl_net_search_collect (GstClNetSearch *search, GArray *detections);
