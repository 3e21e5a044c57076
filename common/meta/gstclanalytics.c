/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects, their tracks and their classes as GstAnalytics metadata.
 *
 * The entries of a relation meta can be added to but not removed, and elements move their boxes
 * by other rules than ours. So each update ends with a bookmark: the detections before it are
 * already in our list, or were dropped from it on purpose. */
#include "gstclanalytics.h"

#ifdef HAVE_ANALYTICS
#include "gstclregionmeta.h"

#include <gst/analytics/analytics.h>
#include <math.h>

#define DETECTION (gst_analytics_od_mtd_get_mtd_type ())
#define CLASS (gst_analytics_cls_mtd_get_mtd_type ())
#define TRACK (gst_analytics_tracking_mtd_get_mtd_type ())

/* A relation meta holds a byte for every pair of entries. */
#define MAX_ENTRIES 2048

/* Pixels by which GStreamer's rounding may part a detection from its object. */
#define SLACK 2

typedef struct {
  gboolean all_ours; /* no other plugin wrote any entry before this one */
} Bookmark;

static const GstAnalyticsMtdImpl bookmark_type = { .name = "clvision-bookmark" };

static gboolean
find_bookmark (GstAnalyticsRelationMeta *meta, GstAnalyticsMtd *last)
{
  for (guint id = gst_analytics_relation_get_length (meta); id-- > 0;) {
    if (gst_analytics_relation_meta_get_mtd (meta, id, GST_ANALYTICS_MTD_TYPE_ANY, last) &&
        gst_analytics_mtd_get_mtd_type (last) == (GstAnalyticsMtdType) &bookmark_type)
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_all_ours (GstAnalyticsRelationMeta *meta)
{
  GstAnalyticsMtd last;

  return find_bookmark (meta, &last) && last.id + 1 == gst_analytics_relation_get_length (meta) &&
      ((Bookmark *) gst_analytics_relation_meta_get_mtd_data (meta, last.id))->all_ours;
}

/* The first entry of @type that @entry has this relation to. */
static gboolean
find_related (const GstAnalyticsMtd *entry, GstAnalyticsRelTypes relation, GstAnalyticsMtdType type,
    GstAnalyticsMtd *related)
{
  return gst_analytics_relation_meta_get_direct_related (
      entry->meta, entry->id, relation, type, NULL, related);
}

/* Its id and parent are those of entries. */
static GstClObject
object_of (const GstAnalyticsMtd *detection)
{
  const GQuark label = gst_analytics_od_mtd_get_obj_type (detection);
  GstClObject object = { .id = (gint) detection->id,
    .parent = GST_CL_NO_ID,
    .label = g_intern_string (label ? g_quark_to_string (label) : GST_CL_PLAIN_LABEL),
    .track = GST_CL_NO_ID };
  GstAnalyticsMtd related;
  guint64 track;

  gst_analytics_od_mtd_get_location (
      detection, &object.x, &object.y, &object.width, &object.height, &object.confidence);
  if (find_related (detection, GST_ANALYTICS_REL_TYPE_IS_PART_OF, DETECTION, &related))
    object.parent = (gint) related.id;
  if (find_related (detection, GST_ANALYTICS_REL_TYPE_ANY, TRACK, &related) &&
      gst_analytics_tracking_mtd_get_info (&related, &track, NULL, NULL, NULL))
    object.track = (gint64) (track & G_MAXINT64);
  return object;
}

static GArray *
list_detections (GstAnalyticsRelationMeta *meta)
{
  GArray *detections = g_array_new (FALSE, FALSE, sizeof (GstClObject));
  GstAnalyticsMtd detection;
  gpointer state = NULL;

  while (gst_analytics_relation_meta_iterate (meta, &state, DETECTION, &detection)) {
    const GstClObject object = object_of (&detection);

    g_array_append_val (detections, object);
  }
  return detections;
}

/* Tables from one kind of id to another. A missing key gives GST_CL_NO_ID. */
static void
set_id (GHashTable *table, gint key, gint id)
{
  g_hash_table_insert (table, GINT_TO_POINTER (key), GINT_TO_POINTER (id + 1));
}

static gint
get_id (GHashTable *table, gint key)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (table, GINT_TO_POINTER (key))) - 1;
}

void
gst_cl_analytics_import (GstBuffer *buffer, GArray *objects, gint next_id, gboolean updated)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsMtd bookmark;

  if (!meta || (updated && is_all_ours (meta)))
    return;

  const gint first_new = updated && find_bookmark (meta, &bookmark) ? (gint) bookmark.id : 0;
  g_autoptr (GArray) detections = list_detections (meta);
  g_autoptr (GHashTable) known = gst_cl_regions_index (objects);
  g_autoptr (GHashTable) object_ids = g_hash_table_new (NULL, NULL);
  GstClObject *others = (GstClObject *) detections->data;
  guint n_others = 0;

  for (guint i = 0; i < detections->len; i++) {
    GstClObject detection = others[i];
    GstClObject *same = g_hash_table_lookup (known, &detection);

    if (same) {
      set_id (object_ids, detection.id, same->id);
      if (same->track == GST_CL_NO_ID)
        same->track = detection.track;
      if (isnan (same->confidence) && detection.id >= first_new)
        same->confidence = detection.confidence;
    } else if (detection.id >= first_new) {
      set_id (object_ids, detection.id, next_id);
      detection.id = next_id++;
      others[n_others++] = detection;
    }
  }
  for (guint i = 0; i < n_others; i++)
    others[i].parent = get_id (object_ids, others[i].parent);
  g_array_append_vals (objects, others, n_others);
}

static gint64
distance (const GstClObject *a, const GstClObject *b)
{
  return MAX (MAX (ABS ((gint64) a->x - b->x), ABS ((gint64) a->y - b->y)),
      MAX (ABS ((gint64) a->width - b->width), ABS ((gint64) a->height - b->height)));
}

/* Takes the detection that stands for @object out of @unclaimed, or adds one. */
static GstAnalyticsMtd
claim_detection (GstAnalyticsRelationMeta *meta, GArray *unclaimed, const GstClObject *object)
{
  GstAnalyticsMtd entry = { .meta = meta };
  const GQuark type = gst_cl_object_get_quark (object);
  gint64 least = SLACK + 1;
  guint nearest = 0;

  for (guint i = 0; i < unclaimed->len; i++) {
    const GstClObject *detection = &g_array_index (unclaimed, GstClObject, i);

    if (detection->label == g_quark_to_string (type) && distance (detection, object) < least) {
      least = distance (detection, object);
      nearest = i;
    }
  }
  if (least <= SLACK) {
    entry.id = g_array_index (unclaimed, GstClObject, nearest).id;
    g_array_remove_index (unclaimed, nearest);
  } else {
    gst_analytics_relation_meta_add_od_mtd (meta, type, object->x, object->y, object->width,
        object->height, isnan (object->confidence) ? 1 : object->confidence, &entry);
  }
  return entry;
}

static void
add_track (const GstAnalyticsMtd *detection, gint64 track)
{
  GstAnalyticsMtd entry;

  if (!find_related (detection, GST_ANALYTICS_REL_TYPE_ANY, TRACK, &entry) &&
      gst_analytics_relation_meta_add_tracking_mtd (
          detection->meta, track, GST_CLOCK_TIME_NONE, &entry))
    gst_analytics_relation_meta_set_relation (
        detection->meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection->id, entry.id);
}

static gboolean
has_class (const GstAnalyticsMtd *detection, GQuark name)
{
  GstAnalyticsMtd entry;
  gpointer state = NULL;

  while (gst_analytics_relation_meta_get_direct_related (
      detection->meta, detection->id, GST_ANALYTICS_REL_TYPE_ANY, CLASS, &state, &entry)) {
    if (gst_analytics_cls_mtd_get_index_by_quark (&entry, name) >= 0)
      return TRUE;
  }
  return FALSE;
}

/* A text cannot be a class there, since a quark is never freed. */
static void
add_classes (const GstAnalyticsMtd *detection, const GPtrArray *attributes)
{
  for (guint i = 0; attributes && i < attributes->len; i++) {
    const GstClAttribute *attribute = attributes->pdata[i];
    const GQuark name = attribute->is_class ? g_quark_from_string (attribute->value) : 0;
    GstAnalyticsMtd entry;

    if (name && !has_class (detection, name) &&
        gst_analytics_relation_meta_add_one_cls_mtd (
            detection->meta, attribute->confidence, name, &entry))
      gst_analytics_relation_meta_set_relation (
          detection->meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection->id, entry.id);
  }
}

static void
add_objects (GstAnalyticsRelationMeta *meta, const GstClObject *objects, guint n_objects,
    const GPtrArray *const *attributes)
{
  g_autoptr (GArray) unclaimed = list_detections (meta);
  g_autoptr (GHashTable) entry_ids = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < n_objects; i++) {
    const GstAnalyticsMtd detection = claim_detection (meta, unclaimed, &objects[i]);

    set_id (entry_ids, objects[i].id, (gint) detection.id);
    if (objects[i].track != GST_CL_NO_ID)
      add_track (&detection, objects[i].track);
    add_classes (&detection, attributes[i]);
  }
  for (guint i = 0; i < n_objects; i++) {
    const gint part = get_id (entry_ids, objects[i].id);
    const gint whole = get_id (entry_ids, objects[i].parent);

    if (whole != GST_CL_NO_ID) {
      gst_analytics_relation_meta_set_relation (
          meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF, part, whole);
      gst_analytics_relation_meta_set_relation (meta, GST_ANALYTICS_REL_TYPE_CONTAIN, whole, part);
    }
  }
}

void
gst_cl_analytics_update (GstBuffer *buffer, const GArray *objects, GstClAttributesOf attributes_of)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  const gboolean all_ours = !meta || is_all_ours (meta);
  const guint n_entries = objects->len <= MAX_ENTRIES ? objects->len : 0;
  g_autofree const GPtrArray **attributes = g_new (const GPtrArray *, n_entries);
  guint n_attributes = 0;
  GstAnalyticsMtd entry;

  for (guint i = 0; i < n_entries; i++) {
    attributes[i] = attributes_of (buffer, g_array_index (objects, GstClObject, i).id);
    n_attributes += attributes[i] ? attributes[i]->len : 0;
    attributes[i] = n_attributes <= MAX_ENTRIES ? attributes[i] : NULL;
  }
  if (all_ours) {
    GstAnalyticsRelationMetaInitParams room = { .initial_relation_order = 2 * n_entries +
          MIN (n_attributes, MAX_ENTRIES) + 1 };

    if (meta)
      gst_buffer_remove_meta (buffer, (GstMeta *) meta);
    if (n_entries == 0)
      return;
    meta = gst_buffer_add_analytics_relation_meta_full (buffer, &room);
  }
  add_objects (meta, (const GstClObject *) objects->data, n_entries, attributes);

  Bookmark *bookmark =
      gst_analytics_relation_meta_add_mtd (meta, &bookmark_type, sizeof *bookmark, &entry);

  bookmark->all_ours = all_ours;
}
#else
void
gst_cl_analytics_import (GstBuffer *buffer, GArray *objects, gint next_id, gboolean updated)
{
}

void
gst_cl_analytics_update (GstBuffer *buffer, const GArray *objects, GstClAttributesOf attributes_of)
{
}
#endif
