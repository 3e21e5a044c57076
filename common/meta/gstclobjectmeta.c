/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected and tracked objects on a buffer. */
#include "gstclobjectmeta.h"

#include "gstclmetaprivate.h"
#include "gstclmirror.h"

typedef struct {
  GstMeta meta;
  GArray *objects; /* GstClObject, or NULL */
  GArray *searches; /* GstClSearch, or NULL */
} GstClObjectMeta;

static GstClMetaType object_meta_type;

GType
gst_cl_object_meta_api_get_type (void)
{
  static GType api;

  return gst_cl_meta_register_api (&api, "GstClObjectMetaAPI");
}

static GstClObjectMeta *
find_meta (GstBuffer *buffer)
{
  return (GstClObjectMeta *) gst_buffer_get_meta (buffer, GST_CL_OBJECT_META_API_TYPE);
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  GstClObjectMeta *self = (GstClObjectMeta *) meta;

  g_clear_pointer (&self->objects, g_array_unref);
  g_clear_pointer (&self->searches, g_array_unref);
}

/* Truncates as GstVideoRegionOfInterestMeta does, so that mirrors keep matching. */
static gint
scale (gint position, gint from, gint to)
{
  return (gint) ((gint64) position * to / from);
}

static gboolean
transform_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  const GstClObjectMeta *source = (GstClObjectMeta *) meta;
  GstClMetaChange change;

  if (!gst_cl_meta_parse_change (type, data, &change))
    return FALSE;

  GstClObjectMeta *copy = gst_cl_meta_ensure (to, &object_meta_type);

  free_meta (&copy->meta, to);
  copy->objects = gst_cl_meta_copy_array (source->objects, sizeof (GstClObject));
  copy->searches = gst_cl_meta_copy_array (source->searches, sizeof (GstClSearch));
  for (guint i = 0; i < copy->objects->len; i++) {
    GstClObject *object = &g_array_index (copy->objects, GstClObject, i);

    object->x = scale (object->x, change.from_width, change.to_width);
    object->y = scale (object->y, change.from_height, change.to_height);
    object->width = scale (object->width, change.from_width, change.to_width);
    object->height = scale (object->height, change.from_height, change.to_height);
  }
  return TRUE;
}

static GstClMetaType object_meta_type = { "GstClObjectMeta", gst_cl_object_meta_api_get_type,
  sizeof (GstClObjectMeta), free_meta, transform_meta };

/**
 * gst_cl_buffer_get_objects:
 * @buffer: a video frame
 *
 * Lists the frame's objects: ours, followed by those that other plugins attached.
 *
 * Returns: (transfer full) (element-type GstClObject): a copy of the objects
 */
GArray *
gst_cl_buffer_get_objects (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const GstClObjectMeta *meta = find_meta (buffer);
  GArray *objects = gst_cl_meta_copy_array (meta ? meta->objects : NULL, sizeof (GstClObject));

  gst_cl_mirror_import (buffer, objects);
  return objects;
}

/**
 * gst_cl_buffer_set_objects:
 * @buffer: a writable video frame
 * @objects: (array length=n_objects): the objects, with their boxes inside the frame. Those whose
 *   id is %GST_CL_NO_ID are given one
 * @n_objects: how many
 *
 * Replaces all that gst_cl_buffer_get_objects() would list, and mirrors each object as a
 * #GstVideoRegionOfInterestMeta. Another plugin's meta stays as it is while its object does.
 */
void
gst_cl_buffer_set_objects (GstBuffer *buffer, const GstClObject *objects, guint n_objects)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));

  g_autoptr (GArray) before = gst_cl_buffer_get_objects (buffer);
  GArray *after = g_array_sized_new (FALSE, TRUE, sizeof (GstClObject), n_objects);
  GstClObjectMeta *meta = gst_cl_meta_ensure (buffer, &object_meta_type);
  gint next_id = 0;

  for (guint i = 0; i < n_objects; i++)
    next_id = MAX (next_id, objects[i].id + 1);
  for (guint i = 0; i < n_objects; i++) {
    GstClObject object = objects[i];

    object.label = g_intern_string (object.label ? object.label : "object");
    if (object.id == GST_CL_NO_ID)
      object.id = next_id++;
    g_array_append_val (after, object);
  }

  g_clear_pointer (&meta->objects, g_array_unref);
  meta->objects = after;
  gst_cl_mirror_update (buffer, before, after);
}

/**
 * gst_cl_buffer_get_searches:
 * @buffer: a video frame
 *
 * Tells "nothing found" from "not searched".
 *
 * Returns: (transfer full) (element-type GstClSearch): one entry for each label that the
 *   detectors upstream look for
 */
GArray *
gst_cl_buffer_get_searches (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const GstClObjectMeta *meta = find_meta (buffer);

  return gst_cl_meta_copy_array (meta ? meta->searches : NULL, sizeof (GstClSearch));
}

/**
 * gst_cl_buffer_mark_search:
 * @buffer: a writable video frame
 * @label: what a detector looks for
 * @searched: whether it looked in this frame
 *
 * Notes that a detector has had the frame. A label counts as searched if any detector searched.
 */
void
gst_cl_buffer_mark_search (GstBuffer *buffer, const gchar *label, gboolean searched)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));
  g_return_if_fail (label != NULL);

  GstClObjectMeta *meta = gst_cl_meta_ensure (buffer, &object_meta_type);
  const GstClSearch search = { g_intern_string (label), searched };

  if (!meta->searches)
    meta->searches = g_array_new (FALSE, TRUE, sizeof search);
  for (guint i = 0; i < meta->searches->len; i++) {
    GstClSearch *known = &g_array_index (meta->searches, GstClSearch, i);

    if (known->label == search.label) {
      known->searched |= searched;
      return;
    }
  }
  g_array_append_val (meta->searches, search);
}
