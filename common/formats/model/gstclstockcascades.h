/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the cascades of the opencv-data package by name. */
#pragma once

#include <glib.h>

/* Returns the path of @name under the user's or the system's data directories. A name without
 * "haarcascade_" or "lbpcascade_" means the Haar cascade where there are both. */
gchar *gst_cl_stock_cascade_find (const gchar *name, GError **error);
