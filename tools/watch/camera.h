/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera at work, in threads of its own. These calls are for the main thread. */
#pragma once

#include "outputs.h"

typedef struct Camera Camera;

/* Takes @labels, and @predecessor, which is NULL or a stopped camera of the same name. It starts
 * when that has ended. @history must outlive it. */
Camera *camera_new (
    Site *site, const SiteCamera *settings, GStrv labels, History *history, Camera *predecessor);

/* It must have been stopped. This waits for its end. */
void camera_free (Camera *camera);

/* Neither waits. @withdraws also removes its sensors from Home Assistant. */
void camera_stop (Camera *camera, gboolean withdraws);
void camera_retry (Camera *camera);
gboolean camera_has_ended (Camera *camera);

const SiteCamera *camera_get_settings (const Camera *camera);
Health *camera_get_health (const Camera *camera);

/* The picture that was analysed last, with its objects. NULL while the camera is down. */
GstSample *camera_dup_picture (Camera *camera);

gboolean camera_get_stats (Camera *camera, Receiver receiver, GstClOutboxStats *stats);
