/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that tell what moves from a background: what becomes of their mask and
 * their blobs. */
#pragma once

#include "gstclmotionevents.h"

#define GST_TYPE_CL_SUBTRACTOR (gst_cl_subtractor_get_type ())
#define GST_CL_SUBTRACTOR(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_SUBTRACTOR, GstClSubtractor)
#define GST_CL_SUBTRACTOR_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_SUBTRACTOR, GstClSubtractorClass)
#define GST_CL_SUBTRACTOR_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_SUBTRACTOR, GstClSubtractorClass)

typedef struct {
  GstClFilter parent;

  /* For subclasses, on the streaming thread. */
  guint min_area;
  GstClMotionEvents events;

  /*< private >*/
  gint output;
  gint reset_requested; /* atomic */
  guint serial;
} GstClSubtractor;

/* A subclass that overrides configure, flush or stop chains up. */
typedef struct {
  GstClFilterClass parent_class;

  /* Fills @mask, which has the frame's size, and returns its regions as GstClBlob in reading order.
   * Without min-area it may return NULL instead, and update the events itself. It sets @learning if
   * it only learns from the frame; the mask is then empty. */
  GArray *(*subtract) (GstClSubtractor *subtractor, const GstClFrame *frame, const GstClPlane *mask,
      gboolean *learning);

  /* The background is to be learned again, from the next frame on. */
  void (*forget) (GstClSubtractor *subtractor);
} GstClSubtractorClass;

GType gst_cl_subtractor_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClSubtractor, gst_object_unref)
