/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected and tracked objects on a buffer. */
#include "gstclobjectmeta.h"

#include "gstclanalytics.h"
#include "gstclmetaprivate.h"
#include "gstclmirror.h"

typedef struct {
  GstMeta meta;
  GArray *objects; /* GstClObject, or NULL */
  GArray *searches; /* GstClSearch, or NULL */
  GArray *regions; /* GstClObject, or NULL: where GStreamer has moved the objects' mirrors */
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
  g_clear_pointer (&self->regions, g_array_unref);
}

static GstVideoRectangle
box_of (const GstClObject *object)
{
  return (GstVideoRectangle){ object->x, object->y, object->width, object->height };
}

static void
set_box (GstClObject *object, const GstVideoRectangle *box)
{
  object->x = box->x;
  object->y = box->y;
  object->width = box->w;
  object->height = box->h;
}

static void
move_objects (GArray *list, const GstClMetaChange *change)
{
  g_autoptr (GHashTable) gone = g_hash_table_new (NULL, NULL);
  GstClObject *objects = (GstClObject *) list->data;
  guint kept = 0;

  for (guint i = 0; i < list->len; i++) {
    GstVideoRectangle box = box_of (&objects[i]);

    if (gst_cl_meta_move_box (change, &box)) {
      set_box (&objects[i], &box);
      objects[kept++] = objects[i];
    } else {
      g_hash_table_add (gone, GINT_TO_POINTER (objects[i].id));
    }
  }
  for (guint i = 0; i < kept; i++) {
    if (g_hash_table_contains (gone, GINT_TO_POINTER (objects[i].parent)))
      objects[i].parent = GST_CL_NO_ID;
  }
  g_array_set_size (list, kept);
}

static void
move_regions (GArray *regions, const GstClMetaChange *change)
{
  for (guint i = 0; i < regions->len; i++) {
    GstClObject *region = &g_array_index (regions, GstClObject, i);
    GstVideoRectangle box = box_of (region);

    gst_cl_meta_move_region (change, &box);
    set_box (region, &box);
  }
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
  copy->searches = gst_cl_meta_copy_array (source->searches, sizeof (GstClSearch));
  if (source->objects) {
    copy->objects = g_array_copy (source->objects);
    copy->regions = g_array_copy (source->regions);
    move_objects (copy->objects, &change);
    move_regions (copy->regions, &change);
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

  gst_cl_mirror_import (buffer, objects, meta ? meta->regions : NULL);
  gst_cl_analytics_import (buffer, objects, meta && meta->objects);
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
 * #GstVideoRegionOfInterestMeta and, where GStreamer has it, in a GstAnalyticsRelationMeta.
 * Another plugin's meta stays as it is while its object does.
 */
void
gst_cl_buffer_set_objects (GstBuffer *buffer, const GstClObject *objects, guint n_objects)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));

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

  gst_cl_mirror_update (buffer, after);
  gst_cl_analytics_update (buffer, after);
  g_clear_pointer (&meta->objects, g_array_unref);
  g_clear_pointer (&meta->regions, g_array_unref);
  meta->objects = after;
  meta->regions = g_array_copy (after);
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
 * @serial: how many frames it has searched, counting this one; or always 0
 *
 * Notes that a detector has had the frame. Of several with one label, any search counts, and
 * the serials add up.
 */
void
gst_cl_buffer_mark_search (GstBuffer *buffer, const gchar *label, gboolean searched, guint serial)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));
  g_return_if_fail (label != NULL);

  GstClObjectMeta *meta = gst_cl_meta_ensure (buffer, &object_meta_type);
  const GstClSearch search = { g_intern_string (label), searched, serial };

  if (!meta->searches)
    meta->searches = g_array_new (FALSE, TRUE, sizeof search);
  for (guint i = 0; i < meta->searches->len; i++) {
    GstClSearch *known = &g_array_index (meta->searches, GstClSearch, i);

    if (known->label == search.label) {
      known->searched |= searched;
      known->serial += serial;
      return;
    }
  }
  g_array_append_val (meta->searches, search);
}
