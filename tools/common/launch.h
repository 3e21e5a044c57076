/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements from launch lines. For one that is missing, the error says what to install. */
#pragma once

#include <gst/gst.h>

GstElement *launch_pipeline (const gchar *line, GError **error);

/* A bin with a pad for each end of @line. Its reference is floating. */
GstElement *launch_bin (const gchar *line, GError **error);

/* The element with @name, and its first sink pad. They belong to @bin. */
GstElement *launch_find (GstElement *bin, const gchar *name);
GstPad *launch_find_sink (GstElement *bin, const gchar *name);
