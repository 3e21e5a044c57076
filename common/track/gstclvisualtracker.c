/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Object tracks on a video: has the device measure the flow and the appearance of their boxes. */
#include "gstclvisualtracker.h"

#include "gstclboxflow.h"
#include "gstclcameraflow.h"
#include "gstclobjectprivate.h"

struct GstClVisualTracker {
  GstClTracker *tracker;
  GstClDescriber describer;
  GstClMatrix motion;
  const GstClMatrix
      *camera; /* that motion, as last measured, which is expected to go on; NULL if it was still */

  /* Of this frame. */
  GArray *objects;
  GArray *boxes; /* GstClBox: where each track is expected, and then each followed object */
  guint first_motion, first_camera_motion;
};

GstClVisualTracker *
gst_cl_visual_tracker_new (void)
{
  GstClVisualTracker *self = g_new0 (GstClVisualTracker, 1);

  self->tracker = gst_cl_tracker_new ();
  self->boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox));
  return self;
}

void
gst_cl_visual_tracker_free (GstClVisualTracker *self)
{
  gst_cl_tracker_free (self->tracker);
  gst_cl_describer_clear (&self->describer);
  g_clear_pointer (&self->objects, g_array_unref);
  g_array_unref (self->boxes);
  g_free (self);
}

GstClTracker *
gst_cl_visual_tracker_get_tracker (GstClVisualTracker *self)
{
  return self->tracker;
}

void
gst_cl_visual_tracker_enqueue (
    GstClVisualTracker *self, GstClQueue *queue, const GstClVisualFrame *input, GArray *motions)
{
  const guint count = gst_cl_tracker_count (self->tracker);

  g_clear_pointer (&self->objects, g_array_unref);
  self->objects = gst_cl_buffer_get_objects (input->buffer);
  g_array_set_size (self->boxes, count);

  self->first_motion = motions->len;
  for (guint i = 0; i < count; i++) {
    const GstClTrack *track = gst_cl_tracker_get (self->tracker, i);
    const GstClBox *box = &track->flowing.box;
    const GstClBoxStep step =
        gst_cl_box_filter_expect_step (&track->flowing, input->seconds, self->camera);

    if (gst_cl_track_wants_flow (track))
      gst_cl_box_flow_request (box, step.dx, step.dy, input->before, motions);
    g_array_index (self->boxes, GstClBox, i) =
        gst_cl_track_expect (track, input->seconds, self->camera);
  }
  self->first_camera_motion = motions->len;
  if (count > 0)
    gst_cl_camera_flow_request (gst_cl_size_of (&input->frame->info), self->boxes, motions);

  for (guint i = 0; i < self->objects->len; i++) {
    const GstClObject *object = &g_array_index (self->objects, GstClObject, i);
    const GstClBox box = gst_cl_box_of (object);

    if (gst_cl_tracker_follows (self->tracker, object))
      g_array_append_val (self->boxes, box);
  }
  gst_cl_describer_enqueue (&self->describer, queue, input->frame, input->rotation, self->boxes);
}

void
gst_cl_visual_tracker_collect (GstClVisualTracker *self, GstClQueue *queue,
    const GstClVisualFrame *input, const GArray *motions)
{
  const guint count = gst_cl_tracker_count (self->tracker);
  const GstClAppearance *appearances =
      self->boxes->len > 0 ? gst_cl_describer_collect (&self->describer, queue) : NULL;
  const GstClSize size = gst_cl_size_of (&input->frame->info);
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (input->buffer);
  g_autoptr (GArray) objects = g_steal_pointer (&self->objects);
  const gboolean had_objects = objects->len > 0;
  g_autofree GstClBoxStep *steps = g_new0 (GstClBoxStep, count + 1);
  guint next = self->first_motion;

  self->camera = NULL;
  if (motions->len > self->first_camera_motion &&
      gst_cl_camera_flow_measure (size,
          &g_array_index (motions, GstClMotion, self->first_camera_motion),
          motions->len - self->first_camera_motion, &self->motion))
    self->camera = &self->motion;
  for (guint i = 0; i < count; i++) {
    const GstClTrack *track = gst_cl_tracker_get (self->tracker, i);

    if (gst_cl_track_wants_flow (track)) {
      steps[i] = gst_cl_box_flow_measure (
          &track->flowing.box, &g_array_index (motions, GstClMotion, next));
      next += GST_CL_BOX_POINTS;
    }
  }
  gst_cl_tracker_update (self->tracker,
      &(GstClTrackFrame){ size, input->seconds, searches, self->camera, steps, appearances,
          appearances ? appearances + count : NULL },
      objects);
  if (had_objects || objects->len > 0)
    gst_cl_buffer_set_objects (input->buffer, (GstClObject *) objects->data, objects->len);

  const GArray *tracklets = gst_cl_tracker_get_tracklets (self->tracker);

  for (guint i = 0; i < tracklets->len; i++) {
    const gint64 tracklet = g_array_index (tracklets, gint64, i);

    if (tracklet >= 0)
      gst_cl_buffer_set_tracklet (
          input->buffer, g_array_index (objects, GstClObject, i).id, tracklet);
  }
  gst_cl_buffer_mark_tracked (input->buffer, gst_cl_tracker_get_hidden (self->tracker));
}
