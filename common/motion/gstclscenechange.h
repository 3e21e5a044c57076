/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when the background is of no more use: the light has changed, or the camera has moved. */
#pragma once

#include "scene.h"

#include <glib.h>

/* Starts as { 0 }. */
typedef struct {
  gdouble gain; /* of a moment ago, less 1 */
  gdouble activity; /* the usual share of moving cells */
  gdouble shift_x, shift_y; /* recent means */
  gdouble unsettled; /* seconds that are left of the time in which a still picture is a new view */
  gdouble still; /* seconds for which it has been still in that time */
  gboolean visited; /* a large blob came while the rest of the view stayed, and is still there */
  gboolean turning;
} GstClSceneChange;

/* Shares of the picture that its blobs cover. */
typedef struct {
  gdouble all, largest, light;
  gdouble unfamiliar; /* with colours that the background does not have nearby */
} GstClBlobShares;

/* Takes a frame that came @elapsed seconds after the last, and returns whether it must replace the
 * background. Until the model has @learned, the camera's usual activity is not known. */
gboolean gst_cl_scene_change_update (GstClSceneChange *change, const GstClSceneView *view,
    GstClBlobShares shares, gdouble elapsed, gboolean learned);
