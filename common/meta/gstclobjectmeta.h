/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected and tracked objects on a buffer. */
#pragma once

#include "gstclattribute.h"

G_BEGIN_DECLS

/**
 * GST_CL_NO_ID:
 *
 * The track or parent of an object that has none.
 */
#define GST_CL_NO_ID (-1)

/**
 * GstClObjectKind:
 * @GST_CL_OBJECT_KIND_DETECTION: a whole object that a detector has recognised
 * @GST_CL_OBJECT_KIND_MOTION: a blob of foreground, which may be a part of an object or several
 *   objects. Its confidence is the share of its box that it fills
 */
typedef enum {
  GST_CL_OBJECT_KIND_DETECTION,
  GST_CL_OBJECT_KIND_MOTION,
} GstClObjectKind;

/**
 * GstClObject:
 * @id: unique in its frame
 * @parent: the id of the object that this one was found inside, or %GST_CL_NO_ID
 * @label: what it is, as an interned string
 * @x: left edge of the box, in pixels of the frame
 * @y: top edge
 * @width: width of the box
 * @height: height of the box
 * @confidence: the detector's score, on its own scale; NaN if it gave none
 * @carried: no detector saw the object in this frame: a tracker moved its box here
 * @tentative: a tracker follows the object, but has not yet confirmed it with a track
 * @track: the same in every frame that shows this object, or %GST_CL_NO_ID
 * @unverified: the detector took a second look at the object, and did not find it again
 * @kind: how it was found
 * @detected_label: if a tracker has replaced the detector's label with that of the track, the
 *   detector's, as an interned string; else %NULL
 */
typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): the layout is released */
  gint id;
  gint parent;
  const gchar *label;
  gint x, y, width, height;
  gfloat confidence;
  gboolean carried;
  gboolean tentative;
  gint64 track;
  gboolean unverified;
  GstClObjectKind kind;
  const gchar *detected_label;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING - 3];
#if GLIB_SIZEOF_VOID_P == 8
  gpointer _gst_reserved_64;
#endif
} GstClObject;

/**
 * GstClSearch:
 * @label: what a detector looks for, as an interned string
 * @searched: %FALSE if the detector skipped this frame
 * @serial: rises with each frame that the detector searches, so a skipped frame has that of the
 *   last search before it
 */
typedef struct {
  const gchar *label;
  gboolean searched;
  guint serial;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstClSearch;

#define GST_CL_OBJECT_META_API_TYPE (gst_cl_object_meta_api_get_type ())
GST_CL_API GType gst_cl_object_meta_api_get_type (void);

GST_CL_API GArray *gst_cl_buffer_get_objects (GstBuffer *buffer);
GST_CL_API void gst_cl_buffer_set_objects (
    GstBuffer *buffer, const GstClObject *objects, guint n_objects);

GST_CL_API GArray *gst_cl_buffer_get_landmarks (GstBuffer *buffer, gint id);
GST_CL_API GArray *gst_cl_buffer_get_landmark_confidences (GstBuffer *buffer, gint id);
GST_CL_API GStrv gst_cl_buffer_get_zones (GstBuffer *buffer, gint id);
GST_CL_API gdouble gst_cl_buffer_get_speed (GstBuffer *buffer, gint id);

GST_CL_API GPtrArray *gst_cl_buffer_get_attributes (GstBuffer *buffer, gint id);
GST_CL_API GstClAttribute *gst_cl_buffer_get_attribute (
    GstBuffer *buffer, gint id, const gchar *name);
GST_CL_API gboolean gst_cl_buffer_set_attribute (
    GstBuffer *buffer, gint id, GstClAttribute *attribute);

GST_CL_API GArray *gst_cl_buffer_get_searches (GstBuffer *buffer);
GST_CL_API void gst_cl_buffer_mark_search (
    GstBuffer *buffer, const gchar *label, gboolean searched, guint serial);

GST_CL_API void gst_cl_probe_set_objects (
    GstPadProbeInfo *probe, const GstClObject *objects, guint n_objects);
GST_CL_API gboolean gst_cl_probe_set_attribute (
    GstPadProbeInfo *probe, gint id, GstClAttribute *attribute);
GST_CL_API void gst_cl_probe_mark_search (
    GstPadProbeInfo *probe, const gchar *label, gboolean searched, guint serial);

G_END_DECLS
