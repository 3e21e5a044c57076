/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects as GstVideoRegionOfInterestMeta. */
#include "gstclmirror.h"

#include <gst/video/video.h>
#include <math.h>

/* The parameter structure in which neural detectors, and we, give a confidence. */
#define DETECTION "detection"

static guint
hash_sighting (gconstpointer key)
{
  const GstClObject *object = key;

  return (((guint) object->x * 8191 + (guint) object->y) * 8191 + (guint) object->width) ^
      g_direct_hash (object->label);
}

static gboolean
same_sighting (gconstpointer first, gconstpointer second)
{
  const GstClObject *a = first, *b = second;

  return a->label == b->label && a->x == b->x && a->y == b->y && a->width == b->width &&
      a->height == b->height;
}

GHashTable *
gst_cl_mirror_index (const GArray *objects)
{
  GHashTable *set = g_hash_table_new (hash_sighting, same_sighting);

  for (guint i = 0; objects && i < objects->len; i++)
    g_hash_table_add (set, &g_array_index (objects, GstClObject, i));
  return set;
}

gint
gst_cl_mirror_next_id (const GArray *objects)
{
  gint next_id = 0;

  for (guint i = 0; i < objects->len; i++)
    next_id = MAX (next_id, g_array_index (objects, GstClObject, i).id + 1);
  return next_id;
}

static GstClObject
object_of (GstVideoRegionOfInterestMeta *region)
{
  const GstStructure *detection = gst_video_region_of_interest_meta_get_param (region, DETECTION);
  gdouble confidence = NAN;

  if (detection)
    gst_structure_get_double (detection, "confidence", &confidence);
  return (GstClObject){ .parent = GST_CL_NO_ID,
    .label = g_intern_string (region->roi_type ? g_quark_to_string (region->roi_type) : "object"),
    .x = (gint) region->x,
    .y = (gint) region->y,
    .width = (gint) region->w,
    .height = (gint) region->h,
    .confidence = (gfloat) confidence,
    .track = GST_CL_NO_ID };
}

static GstVideoRegionOfInterestMeta *
next_region (GstBuffer *buffer, gpointer *state)
{
  return (GstVideoRegionOfInterestMeta *) gst_buffer_iterate_meta_filtered (
      buffer, state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

void
gst_cl_mirror_import (GstBuffer *buffer, GArray *objects, const GArray *mirrors)
{
  g_autoptr (GHashTable) ours = gst_cl_mirror_index (objects);
  g_autoptr (GHashTable) moved = gst_cl_mirror_index (mirrors);
  g_autoptr (GArray) others = g_array_new (FALSE, FALSE, sizeof (GstClObject));
  GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;
  gint next_id = gst_cl_mirror_next_id (objects);

  while ((region = next_region (buffer, &state))) {
    GstClObject object = object_of (region);

    if (!g_hash_table_contains (ours, &object) && !g_hash_table_contains (moved, &object)) {
      object.id = next_id++;
      g_array_append_val (others, object);
    }
  }
  g_array_append_vals (objects, others->data, others->len);
}

typedef struct {
  GHashTable *kept, *unmirrored;
} Update;

static gboolean
review_region (GstBuffer *buffer, GstMeta **meta, gpointer data)
{
  const Update *update = data;

  if ((*meta)->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    const GstClObject object = object_of ((GstVideoRegionOfInterestMeta *) *meta);

    if (g_hash_table_contains (update->kept, &object))
      g_hash_table_remove (update->unmirrored, &object);
    else
      *meta = NULL;
  }
  return TRUE;
}

void
gst_cl_mirror_update (GstBuffer *buffer, const GArray *objects)
{
  g_autoptr (GHashTable) kept = gst_cl_mirror_index (objects);
  g_autoptr (GHashTable) unmirrored = gst_cl_mirror_index (objects);

  gst_buffer_foreach_meta (buffer, review_region, &(Update){ kept, unmirrored });

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (!g_hash_table_contains (unmirrored, object))
      continue;

    GstVideoRegionOfInterestMeta *region = gst_buffer_add_video_region_of_interest_meta (
        buffer, object->label, object->x, object->y, object->width, object->height);

    region->id = object->id;
    region->parent_id = object->parent;
    if (!isnan (object->confidence))
      gst_video_region_of_interest_meta_add_param (region,
          gst_structure_new (DETECTION, "confidence", G_TYPE_DOUBLE, object->confidence, NULL));
  }
}
