/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scene model of clmotion: it tells objects from light, wind, rain, noise and shake. */
#pragma once

#include "gstclareas.h"
#include "gstclscenechange.h"
#include "gstcltravel.h"

#define GST_CL_SCENE_MIN_SIZE 64
#define GST_CL_SCENE_MAX_SIZE 4096
#define GST_CL_SCENE_MAX_ABSORB 86400

typedef struct {
  guint size; /* the longer side of the working picture is at most this */
  gdouble sensitivity; /* 0 to 1 */
  gdouble absorb; /* seconds */
} GstClSceneParams;

/* Starts as { 0 }. Times are those given to gst_cl_scene_enqueue(). */
typedef struct {
  gboolean started; /* it has seen a frame */
  gboolean learned; /* the first learning is over */
  gboolean learning; /* it only learned from the last frame, and did not search it */
  gboolean changed; /* the last frame began a change of the whole scene */

  /*< private >*/
  GstClSceneParams params;
  GstClSize frame;
  gint factor;
  GstClSceneLayout layout;
  GstClockTime now, before, started_at, changed_at, learning_until, raining_until;
  gdouble swaying; /* the recent peak of the count of such blobs */
  GstClSceneClutter clutter;
  GstClSceneChange change;
  GstClTravel travel;
  GstClArray bytes;
  GstClRead read;
} GstClScene;

/* Starts afresh if the model was made for another size. */
void gst_cl_scene_prepare (GstClScene *scene, const GstClSceneParams *params, GstClSize frame);

void gst_cl_scene_restart (GstClScene *scene);

/* Compares a frame with the model, and does not wait. @time must rise from frame to frame. */
void gst_cl_scene_enqueue (GstClScene *scene, GstClQueue *queue, const GstClFrame *frame,
    const GstClAreas *ignored, GstClockTime time);

/* Waits, and returns the objects as GstClBlob in the frame's pixels and in reading order. Then it
 * enqueues the work that fills @mask with them, and that learns from the frame. */
GArray *gst_cl_scene_collect (GstClScene *scene, GstClQueue *queue, const GstClPlane *mask);

void gst_cl_scene_clear (GstClScene *scene);
