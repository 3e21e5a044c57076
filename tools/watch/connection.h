/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One connection to a camera, or one reading of its file. It gives whole frames as the camera has
 * encoded them, in a form that Matroska takes. */
#pragma once

#include "site.h"

typedef struct Connection Connection;

typedef enum {
  CONNECTION_ERROR_FAILED,
  CONNECTION_ERROR_ENDED,
  CONNECTION_ERROR_PASSWORD,
} ConnectionError;

#define CONNECTION_ERROR (g_quark_from_static_string ("connection-error"))

/* It is called from a streaming thread, and borrows both. */
typedef void (*ConnectionFunc) (GstBuffer *frame, GstCaps *caps, gpointer data);

/* Blocks until the connection fails, ends or falls silent, which sets @error; or until @cancel is
 * cancelled, which does not. @ca_file may be NULL. The error never holds a password or a path. */
void connection_run (const SiteCamera *camera, const gchar *ca_file, ConnectionFunc func,
    gpointer data, GCancellable *cancel, GError **error);
