/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A bounded queue to one receiver, and the thread that empties it. Any thread may use it, and only
 * the two calls that say so ever wait for the receiver. */
#pragma once

#include "gstcltransport.h"

typedef struct GstClOutbox GstClOutbox;

/* A sentence for the user. It may come from any thread. */
typedef void (*GstClWarn) (const gchar *text, gpointer data);

typedef struct {
  guint64 sent, dropped; /* events */
  guint waiting;
  gboolean is_away; /* the last try has failed */
} GstClOutboxStats;

/* gst_cl_transport_find() must have found one for the URL. */
GstClOutbox *gst_cl_outbox_new (const GstClReceiver *receiver, GstClWarn warn, gpointer data);

/* Waits a little for a receiver that is there, and reports what is left. No warning comes later. */
void gst_cl_outbox_close (GstClOutbox *outbox);

/* Events are sent in order, and each at least once unless it is reported. @jpeg may be NULL. */
void gst_cl_outbox_send (GstClOutbox *outbox, const gchar *json, GBytes *jpeg);

/* Sets a topic's retained value. A receiver that was away gets only the latest of each. */
void gst_cl_outbox_retain (GstClOutbox *outbox, const gchar *topic, const gchar *value);

/* Waits until all is sent, or the receiver has taken nothing for some seconds; and reports. */
void gst_cl_outbox_drain (GstClOutbox *outbox);

GstClOutboxStats gst_cl_outbox_get_stats (GstClOutbox *outbox);
