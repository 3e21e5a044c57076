/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that touch only metadata. They take any caps with a size, and need no
 * device. */
#pragma once

#include "gstclelements.h"
#include "gstcllabelcheck.h"
#include "gstclsettings.h"

#include <gst/base/gstbasetransform.h>

#define GST_TYPE_CL_META_FILTER (gst_cl_meta_filter_get_type ())
#define GST_CL_META_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_META_FILTER, GstClMetaFilter)
#define GST_CL_META_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_META_FILTER, GstClMetaFilterClass)

typedef struct {
  GstBaseTransform parent;

  /* For subclasses, on the streaming thread. */
  GstClSize size;
  gdouble pixel_aspect;
  gint fps_n, fps_d; /* 0 / 1 if the caps state no rate */
  GstClockTime stream_time; /* of the current frame */
  GstClLabelCheck label_check;

  /*< private >*/
  gboolean configured, warned_of_borders;
} GstClMetaFilter;

/* A failure ends the stream with a bus error. */
typedef struct {
  GstBaseTransformClass parent_class;

  /* Settings have changed, or this is the first frame since the start. */
  gboolean (*configure) (GstClMetaFilter *filter, GError **error);

  /* @buffer is writable, unless the element has made itself pass through. */
  gboolean (*process) (GstClMetaFilter *filter, GstBuffer *buffer, GError **error);

  /* Frees what the functions above made. */
  void (*stop) (GstClMetaFilter *filter);
} GstClMetaFilterClass;

GType gst_cl_meta_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClMetaFilter, gst_object_unref)
