/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's own motion, from the corners that move together. */
#pragma once

#include "gstclframe.h"
#include "gstclmatrix.h"

typedef enum {
  GST_CL_MOTION_MODEL_TRANSLATION,
  GST_CL_MOTION_MODEL_SIMILARITY,
  GST_CL_MOTION_MODEL_PERSPECTIVE,
} GstClMotionModel;

typedef struct {
  GstClMotionModel model;
  gboolean
      fixed_keyframe; /* measure against one frame for as long as possible, so as not to drift */
} GstClEgoMotionRules;

typedef struct GstClEgoMotion GstClEgoMotion;

GstClEgoMotion *gst_cl_ego_motion_new (void);
void gst_cl_ego_motion_free (GstClEgoMotion *ego);

/* The next frame starts a shot. So does any frame of a new size. */
void gst_cl_ego_motion_reset (GstClEgoMotion *ego);

/* Sets @step to lead from the last frame's pixels to this one's, or returns FALSE if this one
 * starts a shot. A featureless frame has not moved, and the next step makes up for that. */
gboolean gst_cl_ego_motion_measure (GstClEgoMotion *ego, GstClQueue *queue, const GstClFrame *frame,
    const GstClEgoMotionRules *rules, GstClMatrix *step);
