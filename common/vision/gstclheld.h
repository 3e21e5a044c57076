/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers objects through the frames in which their detector misses them or does not look. */
#pragma once

#include "gstclobjectmeta.h"

typedef struct {
  GstClObject object; /* as last seen */
  guint misses; /* searched frames since then */
} GstClHeld;

/* Makes @held, an array of GstClHeld, list this frame's @objects and those earlier ones that none
 * of them continues and that were missed at most @patience times. @searches are the frame's. */
void gst_cl_held_update (
    GArray *held, const GArray *objects, const GArray *searches, guint patience);
