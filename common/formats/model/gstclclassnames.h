/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a neural detector's classes are called. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A file with a name on each line, perhaps after its number. Empty lines and those that start with
 * # do not count. It may also hold what gst_cl_class_names_parse() reads. */
GStrv gst_cl_class_names_load (const gchar *path, GError **error);

/* From a list, or a dictionary by number, as Python or JSON writes it. @names becomes NULL if it
 * holds none. */
gboolean gst_cl_class_names_parse (const gchar *text, GStrv *names, GError **error);

/* COCO's for 80 classes; else @subject for each, or without one the classes' numbers. */
GStrv gst_cl_class_names_new_default (gint count, const gchar *subject);

G_END_DECLS
