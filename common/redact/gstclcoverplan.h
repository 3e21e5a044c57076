/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What to cover in each frame that has not yet left. A new frame adds to the earlier ones: where
 * its objects were before they were found, and on their way through frames that missed them. */
#pragma once

#include "gstclheldobjects.h"

typedef struct {
  GstClObservedFrame observed;
  gboolean starts_shot; /* nothing of the last frame was found in it */
  gboolean looks_ahead; /* then objects are also taken to move on while they are missed */
  gboolean unsearched; /* all of it must be covered */
} GstClPlannedFrame;

typedef struct {
  const gchar *label;
  GstClBox box;
  GstClPosition reach; /* the object may also be anywhere up to this far from @box */
  gboolean anywhere; /* or even anywhere in the frame */
  guint64 first, last; /* the frames of the observations on which it rests */
} GstClPlannedBox;

typedef struct GstClCoverPlan GstClCoverPlan;

GstClCoverPlan *gst_cl_cover_plan_new (void);
void gst_cl_cover_plan_free (GstClCoverPlan *plan);

/* An object is given up when it has been missed more than @hold times. */
void gst_cl_cover_plan_push (GstClCoverPlan *plan, const GstClPlannedFrame *frame, guint hold);

/* Takes out the oldest frame, and returns its GstClPlannedBoxes. */
GArray *gst_cl_cover_plan_pop (GstClCoverPlan *plan, gboolean *unsearched);

/* The frames will not leave. Their objects are still held. */
void gst_cl_cover_plan_drop_frames (GstClCoverPlan *plan);
