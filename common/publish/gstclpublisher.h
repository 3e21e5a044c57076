/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera's events and states, for any number of receivers. Snapshots are encoded in a thread of
 * its own. One thread at a time may use it, and only the two calls that say so ever wait. */
#pragma once

#include "gstcloutbox.h"

#include <gst/gst.h>

typedef struct GstClPublisher GstClPublisher;

typedef struct {
  const gchar *camera;
  const gchar *topic; /* for MQTT; it must be valid */
  GstClWarn warn;

  /* May be NULL. Its own thread calls it for each frame with events: @events are JSON objects, and
   * @jpeg may be NULL. */
  void (*published) (const gchar *const *events, GBytes *jpeg, gpointer data);
  gpointer data;
} GstClPublisherParams;

GstClPublisher *gst_cl_publisher_new (const GstClPublisherParams *params);

/* Goes offline, waits a little for the receivers, and reports what they have not taken. */
void gst_cl_publisher_close (GstClPublisher *publisher);

/* Before all the calls below. The prefix of @receiver is filled in. The result belongs to
 * @publisher, and any thread may ask for its statistics. */
GstClOutbox *gst_cl_publisher_add_receiver (GstClPublisher *publisher, GstClReceiver receiver);

/* Call it for each frame, with the @events that were read for it, since an object's last box
 * outlives it. @frame is NULL for events after the last. Without @caps there is no snapshot. */
void gst_cl_publisher_send (
    GstClPublisher *publisher, const GPtrArray *events, GstBuffer *frame, GstCaps *caps);

/* Going offline also turns off the motion, and empties the zones. */
void gst_cl_publisher_set_online (GstClPublisher *publisher, gboolean online);
void gst_cl_publisher_set_motion (GstClPublisher *publisher, gboolean motion);

/* Events set it too. */
void gst_cl_publisher_set_occupancy (
    GstClPublisher *publisher, const gchar *zone, const gchar *label, gint count);

/* For any other topic. An empty @value removes it. */
void gst_cl_publisher_retain (GstClPublisher *publisher, const gchar *topic, const gchar *value);

/* The camera's topic with a @level, and a @sublevel that may be NULL. Both are escaped. */
gchar *gst_cl_publisher_get_topic (
    const GstClPublisher *publisher, const gchar *level, const gchar *sublevel);

/* Waits as gst_cl_outbox_drain() does. */
void gst_cl_publisher_drain (GstClPublisher *publisher);
