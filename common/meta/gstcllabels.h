/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists of labels, as every element takes them. A list ends with NULL. Not installed. */
#pragma once

#include <glib.h>

/* Reads `car`, `car,bus` or `<car,bus>`. A label with a comma stands in double quotes. NULL is the
 * empty list. Returns NULL if a quote or the angle bracket is not closed. */
GStrv gst_cl_labels_parse (const gchar *text);

/* Text that parses to @labels. */
gchar *gst_cl_labels_to_string (const gchar *const *labels);

/* In any letter case. */
gboolean gst_cl_label_equal (const gchar *a, const gchar *b);

/* In a list, this stands for every label. */
#define GST_CL_ANY_LABEL "*"

gboolean gst_cl_labels_contain (const gchar *const *labels, const gchar *label);

/* For a list that chooses among objects, and takes all if it is empty. */
static inline gboolean
gst_cl_labels_select (const gchar *const *labels, const gchar *label)
{
  return !labels[0] || gst_cl_labels_contain (labels, label);
}
