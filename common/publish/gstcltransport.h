/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What carries one camera's events to one receiver. One thread uses it, and its calls may block. */
#pragma once

#include "gstclurl.h"

#include <gio/gio.h>
#include <gmodule.h>

/* Seconds for which a receiver may be silent. */
#define GST_CL_RECEIVER_TIMEOUT 10

/* The levels of MQTT under TOPIC/CAMERA/, and their values. */
#define GST_CL_LEVEL_EVENT "event"
#define GST_CL_LEVEL_SNAPSHOT "snapshot"
#define GST_CL_LEVEL_STATUS "status"
#define GST_CL_LEVEL_MOTION "motion"
#define GST_CL_ONLINE "online"
#define GST_CL_OFFLINE "offline"
#define GST_CL_ON "ON"
#define GST_CL_OFF "OFF"

typedef struct {
  GstClUrl *url;
  const gchar *ca_file; /* certificates to trust beside the system's, or NULL */
  const gchar *prefix; /* for MQTT: TOPIC/CAMERA/ */

  /* For MQTT, or NULL: a filter. Retained messages under it that this run has not sent are left
   * from an earlier one, and are removed. */
  const gchar *owned;
} GstClReceiver;

typedef struct GstClTransport GstClTransport;

/* A call that fails may be repeated later, unless its error is G_IO_ERROR_INVALID_DATA. No error
 * holds a password or a path. */
struct GstClTransport {
  /* @json is an object; @jpeg may be NULL. Returns when the receiver has confirmed them. */
  gboolean (*send) (GstClTransport *self, const gchar *json, GBytes *jpeg, GError **error);

  /* These two are NULL if the receiver keeps no state. @idle looks after the connection for a
   * second, or until the descriptor @wake can be read. */
  gboolean (*retain) (GstClTransport *self, const gchar *topic, const gchar *value, GError **error);
  gboolean (*idle) (GstClTransport *self, gint wake, GError **error);

  void (*free) (GstClTransport *self);
};

/* It does not connect yet. Once @cancel is cancelled, calls fail as soon as they can. */
typedef GstClTransport *(*GstClNewTransport) (const GstClReceiver *receiver, GCancellable *cancel);

/* Fails if this build, or this process, cannot have the library for @url. */
GstClNewTransport gst_cl_transport_find (const GstClUrl *url, GError **error);

/* For that function. The second is in a module of its own. */
GstClTransport *gst_cl_mqtt_new (const GstClReceiver *receiver, GCancellable *cancel);
G_MODULE_EXPORT GstClTransport *gst_cl_webhook_new (
    const GstClReceiver *receiver, GCancellable *cancel);
