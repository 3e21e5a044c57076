/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that pass each event on to a file or a receiver.
 *
 * A pipeline stops from its sinks to its sources. So after its own stop, such an element goes on
 * until the elements upstream have closed their visits. */
#pragma once

#include "gstcleventlog.h"
#include "gstclmetafilter.h"

#define GST_TYPE_CL_EVENT_FILTER (gst_cl_event_filter_get_type ())
#define GST_CL_EVENT_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_EVENT_FILTER, GstClEventFilter)
#define GST_CL_EVENT_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_EVENT_FILTER, GstClEventFilterClass)

typedef struct {
  GstClMetaFilter parent;

  GstClEventReader *events; /* for subclasses, from the start until they have finished */

  /*< private >*/
  GMutex stop_lock;
  gboolean is_stopping;
} GstClEventFilter;

typedef struct {
  GstClMetaFilterClass parent_class;

  /* In place of stop, and on any thread: takes the last events, and frees what the element made. */
  void (*finish) (GstClEventFilter *filter);
} GstClEventFilterClass;

GType gst_cl_event_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClEventFilter, gst_object_unref)
