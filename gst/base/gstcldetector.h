/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of everything that yields labelled boxes: where and when to search, which way up, and
 * what becomes of the answers. */
#pragma once

#include "gstcldetection.h"
#include "gstclfilter.h"
#include "gstclmaskareas.h"
#include "gstclstillobjects.h"

#define GST_TYPE_CL_DETECTOR (gst_cl_detector_get_type ())
#define GST_CL_DETECTOR(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_DETECTOR, GstClDetector)
#define GST_CL_DETECTOR_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_DETECTOR, GstClDetectorClass)
#define GST_CL_DETECTOR_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_DETECTOR, GstClDetectorClass)

/* With its region of interest, each takes most of a kilobyte. */
#define GST_CL_MAX_OBJECTS (1 << 20)

typedef struct {
  GstClFilter parent;

  /* What it looks for, ending with NULL. A subclass sets this in its configure function; with no
   * label there is no search. */
  const gchar *const *labels;

  /*< private >*/
  const gchar *const *within;
  guint interval;
  gdouble moving;
  guint frames_to_skip, searches;
  GHashTable *parent_serials; /* for each label of parents, of its last search that came here */
  const gchar *within_text; /* interned */
  gboolean has_last_frame; /* since the stream last jumped */
  GstClockTime last_pts;
  gboolean warned_of_mask;
  GstClStillObjects *still_objects;
  GstClMaskAreas mask_areas;
  gboolean is_redacted; /* something downstream is, by its objects */
  gint knows_downstream; /* atomic */
  gchar *labels_text; /* changed under the object lock */
} GstClDetector;

typedef struct {
  GstClFilterClass parent_class;

  /* Launches the search, and does not wait. @request lasts until it has been collected. */
  void (*enqueue) (GstClDetector *detector, const GstClSearchRequest *request);

  /* Waits, and appends each GstClDetection. */
  void (*collect) (GstClDetector *detector, GArray *detections);
} GstClDetectorClass;

GType gst_cl_detector_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClDetector, gst_object_unref)
