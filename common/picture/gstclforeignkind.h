/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a vendor's file provides, so that its frames reach the device without the host. */
#pragma once

#include "gstclexternal.h"
#include "gstclimport.h"

typedef struct {
  const gchar *feature; /* of caps */
  const gchar *memory_type; /* of a GstMemory */
  GstClExternalHandle handle; /* that the device must take */
  gsize size; /* of one stream's state, which starts as zeros */

  /* Makes the picture at @place in @memory visible as the planes of @frame, which has its info, in
   * one piece of external memory. That may be the one of the last call, which the device has
   * finished with. FALSE if the picture must go through the host. */
  gboolean (*expose) (gpointer state, GstClQueue *queue, GstMemory *memory,
      const GstClPlacement *place, GstClFrame *frame);

  void (*clear) (gpointer state, GstClQueue *queue);
} GstClForeignKind;
