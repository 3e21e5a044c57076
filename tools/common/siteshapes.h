/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is drawn on a camera's picture, as JSON, and how it gets into the site file. */
#pragma once

#include "site.h"

/* An object with the keys size, lines, zones and ground as in the file, each null if there is none.
 * @camera may be NULL. */
gchar *site_shapes_to_json (const SiteCamera *camera);

/* For drawing on a @camera that the file at @path need not have yet, nor need the file exist. */
gchar *site_shapes_load (const gchar *path, const gchar *camera, GError **error);

/* Writes such an object into the file, which otherwise stays as it is. If the result would not be a
 * valid site file, the file is not touched. */
gboolean site_shapes_save (
    const gchar *path, const gchar *camera, const gchar *json, gsize size, GError **error);
