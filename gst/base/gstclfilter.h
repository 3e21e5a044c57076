/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of every element that computes: its device, its queue, and the path of a frame. */
#pragma once

#include "gstclareas.h"
#include "gstcldelay.h"
#include "gstclforeign.h"
#include "gstclimport.h"
#include "gstcllabelcheck.h"
#include "gstclorientation.h"
#include "gstclsettings.h"

#include <gst/base/gstbasetransform.h>

#define GST_TYPE_CL_FILTER (gst_cl_filter_get_type ())
#define GST_CL_FILTER(object) G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_FILTER, GstClFilter)
#define GST_CL_FILTER_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_FILTER, GstClFilterClass)
#define GST_CL_FILTER_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CL_FILTER, GstClFilterClass)

typedef struct {
  GstBaseTransform parent;

  /* For subclasses, on the streaming thread. */
  GstClQueue *queue;
  GstVideoInfo in_info, out_info;
  GstClAreas ignored; /* for a class that has installed `ignore` */
  GstClLabelCheck label_check;
  GstClOrientation orientation;
  GstClDelay delay; /* a class with @finish installs its `lookahead` */

  /*< private >*/
  const gchar *device;
  GstClNumbers ignore;
  gboolean prepared, warned_of_borders;
  GstClImporter importer;
  gint declines_foreign; /* atomic */
  GstVideoOrientationMethod chosen_rotation;
  gboolean downstream_takes_meta;
  gint downstream_known; /* atomic */
  /* Under the object lock, as are changes to @queue. */
  GstClContext *context;
  guint64 frames;
} GstClFilter;

/* Every function is optional but @process. A failure ends the stream with a bus error, as does a
 * failure of the queue, which subclasses need not check. */
typedef struct {
  GstBaseTransformClass parent_class;

  /* Settings have changed. Called on starting, before there are caps, and then between frames:
   * the place to read files. */
  gboolean (*configure) (GstClFilter *filter, GError **error);

  /* Settings or caps have changed, and a frame is about to come. */
  gboolean (*prepare) (GstClFilter *filter, GError **error);

  /* @buffer is resident, writable, and open for reading as @frame. Add metadata to it, or replace
   * it with another, or with NULL to send nothing. The queue is submitted afterwards. */
  gboolean (*process) (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error);

  /* For an element that looks ahead. Each frame comes here after process(), in order, once
   * `lookahead` more have been processed or none can follow. It may be replaced by another. */
  void (*finish) (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame);

  /* A flush, a new stream or a frame that could not leave: the next frame does not follow from the
   * last, and those that waited to be finished are gone. */
  void (*flush) (GstClFilter *filter);

  /* A new segment, which is all that a seek without a flush sends. */
  void (*jump) (GstClFilter *filter);

  /* Frees what the functions above made. Also called after a start that failed. */
  void (*stop) (GstClFilter *filter);

  /* It allows for borders that a scaler may have added without saying so. */
  gboolean expects_borders;

  /* For an element that changes the caps: those on the other pad for the plain @caps on the pad of
   * this @direction. */
  GstCaps *(*transform_caps) (GstClFilter *filter, GstPadDirection direction, const GstCaps *caps);

  /* For caps other than video/x-raw. */
  gboolean (*parse_caps) (GstClFilter *filter, const GstCaps *caps, GstVideoInfo *info);
} GstClFilterClass;

GType gst_cl_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClFilter, gst_object_unref)

/* The rotation that makes the input upright. */
GstVideoOrientationMethod gst_cl_filter_get_rotation (GstClFilter *filter);

/* As gst_cl_element_class_describe(), with the same @caps on both pads. The sink pad also takes the
 * foreign frames that become those. */
void gst_cl_filter_class_describe (gpointer filter_class, const gchar *name,
    const gchar *classification, const gchar *description, const gchar *caps);

/* For a class that has installed the property `orientation`: the input as that makes it upright. */
GstClView gst_cl_filter_get_view (GstClFilter *filter);
void gst_cl_filter_class_install_orientation (gpointer filter_class);

/* Installs the property `ignore`, a list of rectangles; @blurb says what they mean here. */
void gst_cl_filter_class_install_ignore (gpointer filter_class, const gchar *blurb);
