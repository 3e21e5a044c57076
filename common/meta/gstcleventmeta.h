/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What happened in a frame: crossings, entries and exits. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

GST_CL_API GPtrArray *gst_cl_buffer_get_events (GstBuffer *buffer);

#ifdef GST_CL_PRIVATE_API
/* The name of an event's structure. */
#define GST_CL_EVENT "cl-event"

static inline GPtrArray *
gst_cl_events_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
}
#endif

G_END_DECLS
