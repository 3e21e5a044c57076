/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The path of a steady view inside the frames of a shaky camera.
 *
 * Push each frame's step as it arrives, and pop its view as late as possible: all the steps that
 * have been pushed by then shape it. */
#pragma once

#include "gstclmatrix.h"

typedef struct {
  gint smoothing; /* frames that the view takes to catch up with the camera */
  gboolean locked; /* the view only moves when the frame's edge pushes it */
  gdouble
      crop; /* the share of the frame outside each side of the view; 0 lets it leave the frame */
} GstClViewParams;

typedef struct GstClViewPath GstClViewPath;

GstClViewPath *gst_cl_view_path_new (void);
void gst_cl_view_path_free (GstClViewPath *path);

/* @step leads from the last frame's pixels to this one's. NULL starts a shot, as the first must. */
void gst_cl_view_path_push (GstClViewPath *path, const GstClMatrix *step);

/* The oldest frame's step. It is the identity, and the result FALSE, if that starts a shot. */
gboolean gst_cl_view_path_peek (const GstClViewPath *path, GstClMatrix *step);

/* For the oldest frame, which has @size: from the pixels of its view, enlarged to that size, to its
 * own. The bottom row is exactly 0, 0, 1 unless there is perspective. */
GstClMatrix gst_cl_view_path_pop (
    GstClViewPath *path, GstClSize size, const GstClViewParams *params);

/* Forgets the frames that have not been popped. */
void gst_cl_view_path_drop (GstClViewPath *path);
