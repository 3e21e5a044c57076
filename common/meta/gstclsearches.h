/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells an object that a detector missed from one that it did not look for. */
#pragma once

#include "gstcllabels.h"
#include "gstclobjectmeta.h"

/* The one of a frame's @searches for @label, in any letter case; or NULL. */
static inline const GstClSearch *
gst_cl_find_search (const GArray *searches, const gchar *label)
{
  for (guint i = 0; i < searches->len; i++) {
    if (gst_cl_label_equal (g_array_index (searches, GstClSearch, i).label, label))
      return &g_array_index (searches, GstClSearch, i);
  }
  return NULL;
}

/* TRUE unless @searches say that @label was skipped: other plugins' detectors do not say, and are
 * taken to search every frame. */
static inline gboolean
gst_cl_was_searched (const GArray *searches, const gchar *label)
{
  const GstClSearch *search = gst_cl_find_search (searches, label);

  return !search || search->searched;
}
