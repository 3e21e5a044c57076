/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What only the plugin says of a frame's objects. Not installed. */
#pragma once

#include "gstclbox.h"
#include "gstclobjectmeta.h"

/* At least a pixel each way. */
static inline GstClBox
gst_cl_box_of (const GstClObject *object)
{
  return (GstClBox){ object->x + object->width / 2.0, object->y + object->height / 2.0,
    MAX (object->width, 1.0), MAX (object->height, 1.0) };
}

/* The label that the detector gave it, before any tracker's vote. */
static inline const gchar *
gst_cl_object_get_detected_label (const GstClObject *object)
{
  return object->detected_label ? object->detected_label : object->label;
}

/* The id that gst_cl_buffer_set_objects() would give to the first that has none. */
static inline gint
gst_cl_objects_next_id (const GArray *objects)
{
  gint next_id = 0;

  for (guint i = 0; i < objects->len; i++)
    next_id = MAX (next_id, g_array_index (objects, GstClObject, i).id + 1);
  return next_id;
}

/* Takes the parent from each of @objects whose parent's id is in the set @gone. */
static inline void
gst_cl_objects_forget_parents (GArray *objects, GHashTable *gone)
{
  for (guint i = 0; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (g_hash_table_contains (gone, GINT_TO_POINTER (object->parent)))
      object->parent = GST_CL_NO_ID;
  }
}

/* The interned @label. An interned string is never freed, so this is NULL for a new one once the
 * process has seen very many: they then name single objects, such as number plates, and not kinds.
 */
GST_CL_API const gchar *gst_cl_label_try_intern (const gchar *label);

/* As gst_cl_buffer_get_objects(), but such a label is not interned. It then lasts only until the
 * frame is freed or its objects are set, and must be compared as text. */
GST_CL_API GArray *gst_cl_buffer_peek_objects (GstBuffer *buffer);

/* For the listed object @id of a writable frame. @zones ends with NULL. */
GST_CL_API void gst_cl_buffer_set_landmarks (
    GstBuffer *buffer, gint id, const gfloat *pairs, guint count);
GST_CL_API void gst_cl_buffer_set_landmark_confidences (
    GstBuffer *buffer, gint id, const gfloat *confidences, guint count);
GST_CL_API void gst_cl_buffer_set_zones (GstBuffer *buffer, gint id, const gchar *const *zones);
GST_CL_API void gst_cl_buffer_set_speed (GstBuffer *buffer, gint id, gdouble speed);

/* Likewise. GstAnalytics learns of a class at the next gst_cl_buffer_set_objects(). */
GST_CL_API void gst_cl_buffer_put_attribute (GstBuffer *buffer, gint id, GstClAttribute *attribute);

/* The object's list of attributes, which belongs to the frame; or NULL. */
GST_CL_API const GPtrArray *gst_cl_buffer_peek_attributes (GstBuffer *buffer, gint id);

/* A tracklet is a track that is not confirmed yet. Its number, above 0, links the boxes of a
 * tentative object with each other, and with the first box that has the track. Others have 0. */
GST_CL_API void gst_cl_buffer_set_tracklet (GstBuffer *buffer, gint id, gint64 tracklet);
GST_CL_API gint64 gst_cl_buffer_get_tracklet (GstBuffer *buffer, gint id);

/* Each tracker numbers its tracks by itself, so it takes the label too to name one. */
typedef struct {
  const gchar *label; /* interned */
  gint64 track;
} GstClTrackName;

/* For a GHashTable whose keys are GstClTrackNames, or begin with one. */
static inline guint
gst_cl_track_name_hash (gconstpointer name)
{
  return g_int64_hash (&((const GstClTrackName *) name)->track);
}

static inline gboolean
gst_cl_track_name_equal (gconstpointer first, gconstpointer second)
{
  const GstClTrackName *a = (const GstClTrackName *) first, *b = (const GstClTrackName *) second;

  return a->track == b->track && a->label == b->label;
}

/* Notes that a tracker has had the frame, even if it has no track yet. @hidden has the
 * GstClTrackNames of its tracks that last without a box in this frame; any others have ended. */
GST_CL_API void gst_cl_buffer_mark_tracked (GstBuffer *buffer, const GArray *hidden);

/* Those of all trackers, which belong to the frame; NULL if none has had it. */
GST_CL_API const GArray *gst_cl_buffer_get_hidden_tracks (GstBuffer *buffer);
