/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The page on which a camera's lines, zones and ground points are drawn: draw.html?camera=NAME.
 * With &back it also links to /.
 *
 * The command serves the picture itself, as GET /picture?camera=NAME. If that is not of the frame's
 * size, the header `X-Frame-Size: WIDTHxHEIGHT` says so. With `X-Live: 1` it is fetched again and
 * again.
 *
 * Other pages of the server may use style.css, icon.svg and shapes.js. */
#pragma once

#include "webserver.h"

typedef struct {
  const gchar *path; /* of the site file, which need not exist */

  /* Whether one may draw for this camera. One that the file lacks is added to it. */
  gboolean (*has_camera) (const gchar *camera, gpointer data);
  void (*saved) (const gchar *camera, gpointer data);
  gpointer data;
} Drawing;

/* @drawing must outlive @server. */
void drawing_serve (WebServer *server, const Drawing *drawing);
