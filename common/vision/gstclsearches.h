/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells an object that a detector missed from one that it did not look for. */
#pragma once

#include "gstclobjectmeta.h"

/* TRUE unless a frame's @searches say that @label was skipped: other plugins' detectors do not say,
 * and are taken to search every frame. */
static inline gboolean
gst_cl_was_searched (const GArray *searches, const gchar *label)
{
  for (guint i = 0; i < searches->len; i++) {
    if (g_strcmp0 (g_array_index (searches, GstClSearch, i).label, label) == 0)
      return g_array_index (searches, GstClSearch, i).searched;
  }
  return TRUE;
}
