/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements that find, track and count for a camera of a site file. */
#pragma once

#include "site.h"

typedef enum {
  SITE_SEARCH_ALL,
  SITE_SEARCH_MOTION, /* only where something moves */
} SiteSearch;

/* A floating bin with a sink and a source pad; @camera must outlive it. It scales the camera's
 * places to each size of frame, and posts an error if a frame is upright and `size` is not, or the
 * reverse.
 *
 * Its elements are named `motion`, `detector`, `tracker`, and `zones0`, `zones1` and so on, since
 * it takes one clzones for each time to loiter. The first has all lines. There is no `detector`
 * without a model, and no `motion` for a model that searches all. */
GstElement *site_vision_new (const SiteCamera *camera, SiteSearch search, GError **error);

/* Loads the camera's model, and returns the labels that it will look for, as the model spells them.
 * An error starts with the line of the model or the labels, if the camera is from a file. */
GStrv site_vision_load_labels (const SiteCamera *camera, GError **error);

/* Whether clzones takes @shape, or if that is NULL, the camera's ground. */
gboolean site_vision_check_shape (const SiteCamera *camera, const SiteShape *shape, GError **error);

/* Adds a property of cldetect to @properties, if @text is a value for it. */
gboolean site_vision_parse_property (
    GstStructure *properties, const gchar *name, const gchar *text, GError **error);
