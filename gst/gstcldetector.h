/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of clhog and clcascade: where and when to search, and what becomes of the hits. */
#pragma once

#include "gstclfilter.h"
#include "gstclgrouping.h"

#define GST_TYPE_CL_DETECTOR (gst_cl_detector_get_type ())
#define GST_CL_DETECTOR(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_DETECTOR, GstClDetector)
#define GST_CL_DETECTOR_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_DETECTOR, GstClDetectorClass)
#define GST_CL_DETECTOR_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_DETECTOR, GstClDetectorClass)

typedef struct {
  GstClFilter parent;

  const gchar *model;

  /* A subclass sets these, and the request's trim, when it loads a model. */
  const gchar *model_label; /* NULL if there is no model, and so nothing to search for */
  GstClSweepRequest request;

  /*< private >*/
  const gchar *label, *within;
  guint min_neighbors, interval;
  gdouble moving;
  GstClNumbers ignore;
  GstClGrouping grouping;
  guint frames_to_skip, searches;
  gboolean warned_of_mask, warned_of_parents;
} GstClDetector;

typedef struct {
  GstClFilterClass parent_class;

  /* Appends the raw GstClHit for the detector's request. */
  void (*search) (GstClDetector *detector, const GstClFrame *frame, GArray *hits);

  gboolean single_precision; /* see gst_cl_group_hits() */
} GstClDetectorClass;

GType gst_cl_detector_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClDetector, gst_object_unref)

/* Installs the properties whose defaults differ between detectors. */
void gst_cl_detector_class_set_defaults (gpointer detector_class, const gchar *model,
    const gchar *model_blurb, gdouble scale_factor, guint min_neighbors);
