/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detected and tracked objects on a buffer. */
#include "gstclobjectmeta.h"

#include "gstclanalytics.h"
#include "gstclmetaprivate.h"
#include "gstclobjectprivate.h"
#include "gstclregionmeta.h"
#include "gstclsearchrecord.h"

/* About 4 MiB of them stay for the life of the process. */
#define MAX_INTERNED_LABELS 32768

/* What a GstClObject, which programs copy by value, has no room for. */
typedef struct {
  GArray *landmarks; /* gfloat, x and y in turn; or NULL */
  GStrv zones;
  gdouble speed;
  gint64 tracklet;
  GArray *landmark_confidences; /* gfloat; or NULL */
  GPtrArray *attributes; /* a list, as gstclattribute.h has them */
} Details;

/* The one source of truth. Regions of interest and analytics are made to follow it. */
typedef struct {
  GstMeta meta;
  GArray *objects; /* GstClObject, or NULL */
  GPtrArray *texts; /* those of their labels that are not interned, or NULL. Copies share it */
  GHashTable *details; /* by id, or NULL */
  GArray *records; /* GstClSearchRecord, or NULL */
  GArray *hidden; /* GstClTrackName, or NULL before any tracker */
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
  g_clear_pointer (&self->texts, g_ptr_array_unref);
  g_clear_pointer (&self->records, g_array_unref);
  g_clear_pointer (&self->hidden, g_array_unref);
  g_clear_pointer (&self->details, g_hash_table_unref);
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
  gst_cl_objects_forget_parents (g_array_set_size (list, kept), gone);
}

static void
details_free (Details *details)
{
  g_clear_pointer (&details->landmarks, g_array_unref);
  g_clear_pointer (&details->landmark_confidences, g_array_unref);
  g_clear_pointer (&details->attributes, g_ptr_array_unref);
  g_strfreev (details->zones);
  g_free (details);
}

static Details *
find_details (const GstClObjectMeta *meta, gint id)
{
  return meta && meta->details ? g_hash_table_lookup (meta->details, GINT_TO_POINTER (id)) : NULL;
}

static Details *
ensure_details (GstClObjectMeta *meta, gint id)
{
  if (!meta->details)
    meta->details = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) details_free);
  if (!find_details (meta, id))
    g_hash_table_insert (meta->details, GINT_TO_POINTER (id),
        g_memdup2 (&(Details){ .speed = NAN }, sizeof (Details)));
  return find_details (meta, id);
}

static GArray *
move_landmarks (GArray *landmarks, const GstClMetaChange *change)
{
  GArray *moved = gst_cl_meta_copy_array (landmarks, sizeof (gfloat));

  for (guint i = 0; i < moved->len; i += 2) {
    gfloat *pair = &g_array_index (moved, gfloat, i);
    gdouble x = pair[0], y = pair[1];

    gst_cl_meta_move_position (change, &x, &y);
    pair[0] = (gfloat) x;
    pair[1] = (gfloat) y;
  }
  return moved;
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
  copy->records = gst_cl_meta_copy_array (source->records, sizeof (GstClSearchRecord));
  for (guint i = 0; i < copy->records->len; i++)
    gst_cl_picture_history_add_change (
        &g_array_index (copy->records, GstClSearchRecord, i).history, &change, to);
  copy->hidden = source->hidden ? g_array_copy (source->hidden) : NULL;
  if (!source->objects)
    return TRUE;

  copy->objects = g_array_copy (source->objects);
  copy->texts = source->texts ? g_ptr_array_ref (source->texts) : NULL;
  move_objects (copy->objects, &change);
  for (guint i = 0; i < copy->objects->len; i++) {
    const gint id = g_array_index (copy->objects, GstClObject, i).id;
    const Details *details = find_details (source, id);

    if (details)
      *ensure_details (copy, id) = (Details){ move_landmarks (details->landmarks, &change),
        g_strdupv (details->zones), details->speed, details->tracklet,
        details->landmark_confidences ? g_array_ref (details->landmark_confidences) : NULL,
        details->attributes ? g_ptr_array_ref (details->attributes) : NULL };
  }
  return TRUE;
}

static GstClMetaType object_meta_type = { "GstClObjectMeta", gst_cl_object_meta_api_get_type,
  sizeof (GstClObjectMeta), free_meta, transform_meta };

const gchar *
gst_cl_label_try_intern (const gchar *label)
{
  static gint count;
  const GQuark known = g_quark_try_string (label);

  if (known || g_atomic_int_get (&count) >= MAX_INTERNED_LABELS)
    return g_quark_to_string (known);
  g_atomic_int_inc (&count);
  return g_intern_string (label);
}

/* The interned @label, or else a copy in @texts. */
static const gchar *
keep_label (GPtrArray **texts, const gchar *label)
{
  const gchar *interned = gst_cl_label_try_intern (label);

  if (interned)
    return interned;
  *texts = *texts ? *texts : g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (*texts, g_strdup (label));
  return (*texts)->pdata[(*texts)->len - 1];
}

GArray *
gst_cl_buffer_peek_objects (GstBuffer *buffer)
{
  const GstClObjectMeta *meta = find_meta (buffer);
  GArray *objects = gst_cl_meta_copy_array (meta ? meta->objects : NULL, sizeof (GstClObject));
  GstClMetaChange crop;

  gst_cl_regions_import (buffer, objects, gst_cl_objects_next_id (objects));
  gst_cl_analytics_import (
      buffer, objects, gst_cl_objects_next_id (objects), meta && meta->objects);
  if (gst_cl_meta_get_crop (buffer, &crop))
    move_objects (objects, &crop);
  return objects;
}

/**
 * gst_cl_buffer_get_objects:
 * @buffer: a video frame
 *
 * Lists the frame's objects: ours, followed by those that other plugins attached. If it has a
 * #GstVideoCropMeta, they are what that shows of them, in the pixels of the visible picture.
 *
 * Returns: (transfer full) (element-type GstClObject): a copy of the objects
 */
GArray *
gst_cl_buffer_get_objects (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  GArray *objects = gst_cl_buffer_peek_objects (buffer);
  const GstClObjectMeta *meta = find_meta (buffer);

  for (guint i = 0; meta && meta->texts && i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    object->label = g_intern_string (object->label);
    object->detected_label = g_intern_string (object->detected_label);
  }
  return objects;
}

/* Details stay with an object that is given again with its id and its detector's label. */
static void
drop_stale_details (GstClObjectMeta *meta, const GArray *given)
{
  if (!meta->details)
    return;

  g_autoptr (GHashTable) labels = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < given->len; i++) {
    const GstClObject *object = &g_array_index (given, GstClObject, i);

    g_hash_table_insert (
        labels, GINT_TO_POINTER (object->id), (gpointer) gst_cl_object_get_detected_label (object));
  }
  for (guint i = 0; i < meta->objects->len; i++) {
    const GstClObject *old = &g_array_index (meta->objects, GstClObject, i);

    if (g_strcmp0 (g_hash_table_lookup (labels, GINT_TO_POINTER (old->id)),
            gst_cl_object_get_detected_label (old)) != 0)
      g_hash_table_remove (meta->details, GINT_TO_POINTER (old->id));
  }
}

/**
 * gst_cl_buffer_set_objects:
 * @buffer: a writable video frame
 * @objects: (array length=n_objects): the objects, with their boxes inside the frame. Those whose
 *   id is %GST_CL_NO_ID are given one
 * @n_objects: how many
 *
 * Replaces all that gst_cl_buffer_get_objects() would list, and gives each object a
 * #GstVideoRegionOfInterestMeta and, where GStreamer has it, entries in a GstAnalyticsRelationMeta.
 * Another plugin's meta stays as it is while its object does. An object keeps its landmarks,
 * zones, speed and attributes if it keeps its id and its detector's label.
 */
void
gst_cl_buffer_set_objects (GstBuffer *buffer, const GstClObject *objects, guint n_objects)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));

  GArray *after = g_array_sized_new (FALSE, TRUE, sizeof (GstClObject), n_objects);
  GstClObjectMeta *meta = gst_cl_meta_ensure (buffer, &object_meta_type);
  g_autoptr (GPtrArray) old_texts = g_steal_pointer (&meta->texts); /* @objects may point into it */
  GstClMetaChange crop;

  gst_cl_meta_get_crop (buffer, &crop);
  for (guint i = 0; i < n_objects; i++) {
    GstClObject object = objects[i];

    object.label = keep_label (&meta->texts, object.label ? object.label : GST_CL_PLAIN_LABEL);
    object.detected_label =
        object.detected_label ? keep_label (&meta->texts, object.detected_label) : NULL;
    object.x += crop.kept.x;
    object.y += crop.kept.y;
    g_array_append_val (after, object);
  }
  drop_stale_details (meta, after);

  gint next_id = gst_cl_objects_next_id (after);

  for (guint i = 0; i < n_objects; i++) {
    if (objects[i].id == GST_CL_NO_ID)
      g_array_index (after, GstClObject, i).id = next_id++;
  }
  gst_cl_regions_update (buffer, after);
  gst_cl_analytics_update (buffer, after, gst_cl_buffer_peek_attributes);
  g_clear_pointer (&meta->objects, g_array_unref);
  meta->objects = after;
}

/**
 * gst_cl_buffer_get_landmarks:
 * @buffer: a video frame
 * @id: that of one of its objects
 *
 * Returns: (transfer full) (element-type gfloat): the x and y of each of the object's landmarks, in
 *   turn, measured as its box is; empty if its detector gave none
 */
GArray *
gst_cl_buffer_get_landmarks (GstBuffer *buffer, gint id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const Details *details = find_details (find_meta (buffer), id);
  GstClMetaChange crop;

  gst_cl_meta_get_crop (buffer, &crop);
  return move_landmarks (details ? details->landmarks : NULL, &crop);
}

void
gst_cl_buffer_set_landmarks (GstBuffer *buffer, gint id, const gfloat *pairs, guint count)
{
  Details *details = ensure_details (find_meta (buffer), id);
  const GstClMetaChange uncrop = gst_cl_meta_undo_crop (buffer);
  g_autoptr (GArray) given =
      g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (gfloat)), pairs, 2 * count);

  g_clear_pointer (&details->landmarks, g_array_unref);
  details->landmarks = move_landmarks (given, &uncrop);
}

/**
 * gst_cl_buffer_get_landmark_confidences:
 * @buffer: a video frame
 * @id: that of one of its objects
 *
 * Returns: (transfer full) (element-type gfloat): for each of the object's landmarks, how sure its
 *   detector is that it shows, from 0 to 1; empty if the detector does not say
 */
GArray *
gst_cl_buffer_get_landmark_confidences (GstBuffer *buffer, gint id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const Details *details = find_details (find_meta (buffer), id);

  return gst_cl_meta_copy_array (details ? details->landmark_confidences : NULL, sizeof (gfloat));
}

void
gst_cl_buffer_set_landmark_confidences (
    GstBuffer *buffer, gint id, const gfloat *confidences, guint count)
{
  Details *details = ensure_details (find_meta (buffer), id);

  g_clear_pointer (&details->landmark_confidences, g_array_unref);
  details->landmark_confidences =
      g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (gfloat)), confidences, count);
}

/**
 * gst_cl_buffer_get_zones:
 * @buffer: a video frame
 * @id: that of one of its objects
 *
 * Returns: (transfer full) (array zero-terminated=1): the names of the zones that hold the object
 */
GStrv
gst_cl_buffer_get_zones (GstBuffer *buffer, gint id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const Details *details = find_details (find_meta (buffer), id);

  return details && details->zones ? g_strdupv (details->zones) : g_new0 (gchar *, 1);
}

void
gst_cl_buffer_set_zones (GstBuffer *buffer, gint id, const gchar *const *zones)
{
  Details *details = ensure_details (find_meta (buffer), id);

  g_strfreev (details->zones);
  details->zones = g_strdupv ((GStrv) zones);
}

/**
 * gst_cl_buffer_get_speed:
 * @buffer: a video frame
 * @id: that of one of its objects
 *
 * Returns: the object's speed over the ground in km/h, as clzones measured it; NaN if it is not
 *   known
 */
gdouble
gst_cl_buffer_get_speed (GstBuffer *buffer, gint id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NAN);

  const Details *details = find_details (find_meta (buffer), id);

  return details ? details->speed : NAN;
}

void
gst_cl_buffer_set_speed (GstBuffer *buffer, gint id, gdouble speed)
{
  if (!isnan (speed) || find_details (find_meta (buffer), id))
    ensure_details (find_meta (buffer), id)->speed = speed;
}

const GPtrArray *
gst_cl_buffer_peek_attributes (GstBuffer *buffer, gint id)
{
  const Details *details = find_details (find_meta (buffer), id);

  return details ? details->attributes : NULL;
}

void
gst_cl_buffer_put_attribute (GstBuffer *buffer, gint id, GstClAttribute *attribute)
{
  gst_cl_attributes_put (&ensure_details (find_meta (buffer), id)->attributes, attribute);
}

/**
 * gst_cl_buffer_get_attributes:
 * @buffer: a video frame
 * @id: that of one of its objects
 *
 * Returns: (transfer container) (element-type GstClAttribute): the object's attributes, in the
 * order in which it got them
 */
GPtrArray *
gst_cl_buffer_get_attributes (GstBuffer *buffer, gint id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const GPtrArray *list = gst_cl_buffer_peek_attributes (buffer, id);
  GPtrArray *copy = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_attribute_unref);

  for (guint i = 0; list && i < list->len; i++)
    g_ptr_array_add (copy, gst_cl_attribute_ref (list->pdata[i]));
  return copy;
}

/**
 * gst_cl_buffer_get_attribute:
 * @buffer: a video frame
 * @id: that of one of its objects
 * @name: that of an attribute
 *
 * Returns: (transfer full) (nullable): that attribute of the object, if it has it
 */
GstClAttribute *
gst_cl_buffer_get_attribute (GstBuffer *buffer, gint id, const gchar *name)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && name, NULL);

  GstClAttribute *found = gst_cl_attributes_find (gst_cl_buffer_peek_attributes (buffer, id), name);

  return found ? gst_cl_attribute_ref (found) : NULL;
}

/**
 * gst_cl_buffer_set_attribute:
 * @buffer: a writable video frame
 * @id: that of one of its objects
 * @attribute: (transfer none): it takes the place of any other of its name
 *
 * Returns: %FALSE if the frame has no such object
 */
gboolean
gst_cl_buffer_set_attribute (GstBuffer *buffer, gint id, GstClAttribute *attribute)
{
  g_return_val_if_fail (gst_buffer_is_writable (buffer) && attribute, FALSE);

  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (buffer);
  const GstClObjectMeta *meta = find_meta (buffer);

  for (guint i = 0; i < objects->len; i++) {
    if (g_array_index (objects, GstClObject, i).id != id)
      continue;

    /* Another plugin's object must be listed first. */
    if (!meta || !meta->objects || id >= gst_cl_objects_next_id (meta->objects))
      gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
    gst_cl_buffer_put_attribute (buffer, id, attribute);
    return TRUE;
  }
  return FALSE;
}

gint64
gst_cl_buffer_get_tracklet (GstBuffer *buffer, gint id)
{
  const Details *details = find_details (find_meta (buffer), id);

  return details ? details->tracklet : 0;
}

void
gst_cl_buffer_set_tracklet (GstBuffer *buffer, gint id, gint64 tracklet)
{
  if (tracklet != 0 || find_details (find_meta (buffer), id))
    ensure_details (find_meta (buffer), id)->tracklet = tracklet;
}

void
gst_cl_buffer_mark_tracked (GstBuffer *buffer, const GArray *hidden)
{
  GstClObjectMeta *meta = gst_cl_meta_ensure (buffer, &object_meta_type);

  if (!meta->hidden)
    meta->hidden = g_array_new (FALSE, FALSE, sizeof (GstClTrackName));
  g_array_append_vals (meta->hidden, hidden->data, hidden->len);
}

const GArray *
gst_cl_buffer_get_hidden_tracks (GstBuffer *buffer)
{
  return find_meta (buffer) ? find_meta (buffer)->hidden : NULL;
}

void
gst_cl_buffer_add_search_record (GstBuffer *buffer, const GstClSearchRecord *record)
{
  GstClObjectMeta *meta = gst_cl_meta_ensure (buffer, &object_meta_type);

  if (!meta->records)
    meta->records = g_array_new (FALSE, FALSE, sizeof *record);
  g_array_append_vals (meta->records, record, 1);
  g_array_index (meta->records, GstClSearchRecord, meta->records->len - 1).history =
      gst_cl_picture_history_new (record->history.size);
}

GstClSearchRecord *
gst_cl_buffer_get_search_records (GstBuffer *buffer, guint *count)
{
  const GArray *records = find_meta (buffer) ? find_meta (buffer)->records : NULL;

  *count = records ? records->len : 0;
  return records ? (GstClSearchRecord *) records->data : NULL;
}

/**
 * gst_cl_buffer_get_searches:
 * @buffer: a video frame
 *
 * Tells "nothing found" from "not searched".
 *
 * Returns: (transfer full) (element-type GstClSearch): one entry for each label that the
 *   detectors upstream look for. Of several with one label, any search counts, and the serials add
 *   up
 */
GArray *
gst_cl_buffer_get_searches (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);
  GArray *searches = g_array_sized_new (FALSE, TRUE, sizeof (GstClSearch), count);

  for (guint i = 0; i < count; i++) {
    guint at = 0;

    while (
        at < searches->len && g_array_index (searches, GstClSearch, at).label != records[i].label)
      at++;
    if (at == searches->len)
      g_array_append_vals (searches, &(GstClSearch){ records[i].label }, 1);
    g_array_index (searches, GstClSearch, at).searched |= records[i].searched;
    g_array_index (searches, GstClSearch, at).serial += records[i].serial;
  }
  return searches;
}

/**
 * gst_cl_buffer_mark_search:
 * @buffer: a writable video frame
 * @label: what a detector looks for
 * @searched: whether it looked in this frame
 * @serial: how many frames it has searched, counting this one; or always 0
 *
 * Notes that a detector has had the frame. Several with one label must do so in the same order
 * on every frame, by which they are told apart.
 */
void
gst_cl_buffer_mark_search (GstBuffer *buffer, const gchar *label, gboolean searched, guint serial)
{
  g_return_if_fail (gst_buffer_is_writable (buffer));
  g_return_if_fail (label != NULL);

  GstClSearchRecord record = {
    .label = g_intern_string (label), .searched = searched, .serial = serial
  };
  guint count, earlier = 0;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);

  for (guint i = 0; i < count; i++)
    earlier += records[i].label == record.label;
  record.detector = GUINT_TO_POINTER (earlier);
  gst_cl_buffer_add_search_record (buffer, &record);
}

static GstBuffer *
make_writable (GstPadProbeInfo *probe)
{
  return GST_PAD_PROBE_INFO_DATA (probe) =
             gst_buffer_make_writable (GST_PAD_PROBE_INFO_BUFFER (probe));
}

/**
 * gst_cl_probe_set_objects:
 * @probe: what a probe of %GST_PAD_PROBE_TYPE_BUFFER was given
 * @objects: (array length=n_objects): as for gst_cl_buffer_set_objects()
 * @n_objects: how many
 *
 * Calls gst_cl_buffer_set_objects() on the probe's frame, after making it writable. That copies no
 * pixels. Bindings need this, since they hold a reference to any buffer that they show.
 */
void
gst_cl_probe_set_objects (GstPadProbeInfo *probe, const GstClObject *objects, guint n_objects)
{
  g_return_if_fail (probe && (probe->type & GST_PAD_PROBE_TYPE_BUFFER));

  gst_cl_buffer_set_objects (make_writable (probe), objects, n_objects);
}

/**
 * gst_cl_probe_set_attribute:
 * @probe: what a probe of %GST_PAD_PROBE_TYPE_BUFFER was given
 * @id: as for gst_cl_buffer_set_attribute()
 * @attribute: (transfer none): likewise
 *
 * Calls gst_cl_buffer_set_attribute() on the probe's frame, after making it writable.
 *
 * Returns: %FALSE if the frame has no such object
 */
gboolean
gst_cl_probe_set_attribute (GstPadProbeInfo *probe, gint id, GstClAttribute *attribute)
{
  g_return_val_if_fail (probe && (probe->type & GST_PAD_PROBE_TYPE_BUFFER), FALSE);

  return gst_cl_buffer_set_attribute (make_writable (probe), id, attribute);
}

/**
 * gst_cl_probe_mark_search:
 * @probe: what a probe of %GST_PAD_PROBE_TYPE_BUFFER was given
 * @label: as for gst_cl_buffer_mark_search()
 * @searched: likewise
 * @serial: likewise
 *
 * Calls gst_cl_buffer_mark_search() on the probe's frame, after making it writable.
 */
void
gst_cl_probe_mark_search (
    GstPadProbeInfo *probe, const gchar *label, gboolean searched, guint serial)
{
  g_return_if_fail (probe && (probe->type & GST_PAD_PROBE_TYPE_BUFFER));

  gst_cl_buffer_mark_search (make_writable (probe), label, searched, serial);
}
