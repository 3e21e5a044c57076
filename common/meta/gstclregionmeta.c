/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects as GstVideoRegionOfInterestMeta. */
#include "gstclregionmeta.h"

#include <math.h>

/* The parameter structure in which neural detectors, and we, give a confidence. */
#define DETECTION "detection"

/* The parameter structure whose `text` is a label that is no quark. */
#define LABEL "cl-label"

/* Another plugin made the region, and its ids are that plugin's. */
#define FLAG_ADOPTED GST_META_FLAG_LAST

static guint
hash_sighting (gconstpointer key)
{
  const GstClObject *object = key;

  return (((guint) object->x * 8191 + (guint) object->y) * 8191 + (guint) object->width) ^
      g_str_hash (object->label);
}

static gboolean
same_sighting (gconstpointer first, gconstpointer second)
{
  const GstClObject *a = first, *b = second;

  return a->x == b->x && a->y == b->y && a->width == b->width && a->height == b->height &&
      g_str_equal (a->label, b->label);
}

GHashTable *
gst_cl_regions_index (const GArray *objects)
{
  GHashTable *set = g_hash_table_new (hash_sighting, same_sighting);

  for (guint i = 0; i < objects->len; i++)
    g_hash_table_add (set, &g_array_index (objects, GstClObject, i));
  return set;
}

static GstVideoRectangle
box_of (const GstVideoRegionOfInterestMeta *region)
{
  return (
      GstVideoRectangle){ (gint) region->x, (gint) region->y, (gint) region->w, (gint) region->h };
}

static GstClObject
object_of (GstVideoRegionOfInterestMeta *region)
{
  const GstStructure *detection = gst_video_region_of_interest_meta_get_param (region, DETECTION);
  const GstVideoRectangle box = box_of (region);
  gdouble confidence = NAN;

  if (detection)
    gst_structure_get_double (detection, "confidence", &confidence);
  return (GstClObject){ .parent = GST_CL_NO_ID,
    .label = g_quark_to_string (
        region->roi_type ? region->roi_type : g_quark_from_static_string (GST_CL_PLAIN_LABEL)),
    .x = box.x,
    .y = box.y,
    .width = box.w,
    .height = box.h,
    .confidence = (gfloat) confidence,
    .track = GST_CL_NO_ID };
}

static gboolean
transform_region (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  GstClMetaChange change;

  if (!gst_cl_meta_parse_change (type, data, &change))
    return FALSE;
  gst_cl_regions_copy (to, (GstVideoRegionOfInterestMeta *) meta, &change);
  return TRUE;
}

static const GstMetaInfo *
our_info (void)
{
  static const GstMetaInfo *info;

  if (g_once_init_enter (&info)) {
    const GstMetaInfo *usual = GST_VIDEO_REGION_OF_INTEREST_META_INFO;
    const GstMetaInfo *ours = gst_meta_register (usual->api, "GstClRegionMeta", usual->size,
        usual->init_func, usual->free_func, transform_region);

    g_once_init_leave (&info, (GstMetaInfo *) ours);
  }
  return info;
}

static GstVideoRegionOfInterestMeta *
add_region (GstBuffer *buffer, GQuark label, GstVideoRectangle box)
{
  GstVideoRegionOfInterestMeta *region =
      (GstVideoRegionOfInterestMeta *) gst_buffer_add_meta (buffer, our_info (), NULL);

  region->roi_type = label;
  region->x = box.x;
  region->y = box.y;
  region->w = box.w;
  region->h = box.h;
  return region;
}

static void
add_copy (GstBuffer *to, const GstVideoRegionOfInterestMeta *region, GstVideoRectangle box)
{
  GstVideoRegionOfInterestMeta *copy = add_region (to, region->roi_type, box);

  copy->id = region->id;
  copy->parent_id = region->parent_id;
  for (const GList *link = region->params; link; link = link->next)
    gst_video_region_of_interest_meta_add_param (copy, gst_structure_copy (link->data));
  if (region->meta.info != our_info () || GST_META_FLAG_IS_SET (region, FLAG_ADOPTED))
    GST_META_FLAG_SET (copy, FLAG_ADOPTED);
}

void
gst_cl_regions_copy (
    GstBuffer *to, const GstVideoRegionOfInterestMeta *region, const GstClMetaChange *change)
{
  GstVideoRectangle box = box_of (region);

  if (gst_cl_meta_move_box (change, &box))
    add_copy (to, region, box);
}

void
gst_cl_regions_import (GstBuffer *buffer, GArray *objects, gint next_id)
{
  g_autoptr (GHashTable) known = NULL;
  g_autoptr (GArray) others = g_array_new (FALSE, FALSE, sizeof (GstClObject));
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    if (meta->info == our_info ())
      continue;

    GstClObject object = object_of ((GstVideoRegionOfInterestMeta *) meta);

    known = known ? known : gst_cl_regions_index (objects);
    if (!g_hash_table_contains (known, &object)) {
      object.id = next_id++;
      g_array_append_val (others, object);
    }
  }
  g_array_append_vals (objects, others->data, others->len);
}

static void
follow (GstVideoRegionOfInterestMeta *region, const GstClObject *object)
{
  GstStructure *detection = gst_video_region_of_interest_meta_get_param (region, DETECTION);

  if (!GST_META_FLAG_IS_SET (region, FLAG_ADOPTED)) {
    region->id = object->id;
    region->parent_id = object->parent;
  }
  if (isnan (object->confidence) || object_of (region).confidence == object->confidence)
    return;
  if (!detection) {
    detection = gst_structure_new_empty (DETECTION);
    gst_video_region_of_interest_meta_add_param (region, detection);
  }
  gst_structure_set (detection, "confidence", G_TYPE_DOUBLE, object->confidence, NULL);
}

typedef struct {
  GHashTable *by_sighting; /* the objects */
  GHashTable *served; /* those of them that have their region */
} Update;

static gboolean
review_region (GstBuffer *buffer, GstMeta **meta, gpointer data)
{
  const Update *update = data;
  GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) *meta;

  if (region->meta.info->api != GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    return TRUE;

  const GstStructure *label = gst_video_region_of_interest_meta_get_param (region, LABEL);
  GstClObject seen = object_of (region);

  if (label && gst_structure_has_field_typed (label, "text", G_TYPE_STRING))
    seen.label = gst_structure_get_string (label, "text");

  GstClObject *object = g_hash_table_lookup (update->by_sighting, &seen);

  if (object && region->meta.info != GST_VIDEO_REGION_OF_INTEREST_META_INFO &&
      g_hash_table_add (update->served, object))
    follow (region, object);
  else
    *meta = NULL;
  return TRUE;
}

/* GStreamer's regions do not move with a crop or a warp, so each gets a copy that does. */
static void
adopt_regions (GstBuffer *buffer)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (buffer, &state))) {
    const GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;

    if (meta->info == GST_VIDEO_REGION_OF_INTEREST_META_INFO)
      add_copy (buffer, region, box_of (region));
  }
}

static void
add_region_for (GstBuffer *buffer, const GstClObject *object)
{
  GstVideoRegionOfInterestMeta *region = add_region (buffer, gst_cl_object_get_quark (object),
      (GstVideoRectangle){ object->x, object->y, object->width, object->height });

  if (!g_str_equal (g_quark_to_string (region->roi_type), object->label))
    gst_video_region_of_interest_meta_add_param (
        region, gst_structure_new (LABEL, "text", G_TYPE_STRING, object->label, NULL));
  follow (region, object);
}

void
gst_cl_regions_update (GstBuffer *buffer, const GArray *objects)
{
  g_autoptr (GHashTable) by_sighting = gst_cl_regions_index (objects);
  g_autoptr (GHashTable) served = g_hash_table_new (NULL, NULL);

  adopt_regions (buffer);
  gst_buffer_foreach_meta (buffer, review_region, &(Update){ by_sighting, served });
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (!g_hash_table_contains (served, object))
      add_region_for (buffer, object);
  }
}
