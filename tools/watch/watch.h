/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cameras of a site file, as that file changes. For the main thread. */
#pragma once

#include "camera.h"
#include "storage.h"

typedef struct {
  Site *site;
  GPtrArray *cameras; /* Camera, in the order of the site's */
  History *history;

  /*< private >*/
  GPtrArray *leaving; /* cameras that have been stopped */
  Retention *retention;
} Watch;

Watch *watch_new (void);

/* Stops the cameras, and frees @watch. FALSE if one has not ended in good time: nothing is freed
 * then, and the process must end. */
gboolean watch_finish (Watch *watch);

/* Checks what only this build and the models can tell. Returns each camera's labels, as GStrv. */
GPtrArray *watch_check_site (const Site *site, GError **error);

/* Starts what is new, restarts what has changed, and leaves all other cameras alone. @labels are
 * from the call above. */
void watch_apply (Watch *watch, Site *site, const GPtrArray *labels);

/* NULL if there is none, or no @name. */
Camera *watch_find_camera (const Watch *watch, const gchar *name);
