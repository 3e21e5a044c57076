/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries a frame's metadata over to its warped picture. */
#include "gstclcarry.h"

#include "gstclobjectmeta.h"
#include "gstcloriginmeta.h"
#include "gstclpointmeta.h"

static gboolean
is_carried (GType api)
{
  const gchar *const *tags = gst_meta_api_type_get_tags (api);

  if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE || api == GST_CL_OBJECT_META_API_TYPE ||
      api == GST_CL_POINT_META_API_TYPE || api == GST_CL_ORIGIN_META_API_TYPE)
    return TRUE;
  for (guint i = 0; tags && tags[i]; i++) {
    if (!g_str_equal (tags[i], GST_META_TAG_VIDEO_STR) &&
        !g_str_equal (tags[i], GST_META_TAG_VIDEO_COLORSPACE_STR))
      return FALSE;
  }
  /* These have no tags, but are about the old pixels. */
  return api != GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE &&
      api != GST_PARENT_BUFFER_META_API_TYPE;
}

static gboolean
copy_meta (GstBuffer *from, GstMeta **meta, gpointer to)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  if (info->transform_func && is_carried (info->api))
    info->transform_func (to, *meta, from, g_quark_from_static_string ("gst-copy"), &whole);
  return TRUE;
}

/* In place, so that a region keeps its ids and parameters. */
static gboolean
move_region (GstBuffer *buffer, GstMeta **meta, gpointer locator)
{
  if ((*meta)->info->api != GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    return TRUE;

  GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) *meta;
  GstVideoRectangle box = { (gint) region->x, (gint) region->y, (gint) region->w,
    (gint) region->h };

  if (gst_cl_locator_find_box (locator, &box)) {
    region->x = box.x;
    region->y = box.y;
    region->w = box.w;
    region->h = box.h;
  } else {
    *meta = NULL;
  }
  return TRUE;
}

static void
move_objects (GstBuffer *from, GstBuffer *to, GstClLocator *locator)
{
  g_autoptr (GArray) list = gst_cl_buffer_get_objects (from);
  GstClObject *objects = (GstClObject *) list->data;
  guint kept = 0;

  if (list->len == 0)
    return;

  g_autoptr (GHashTable) gone = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < list->len; i++) {
    GstClObject object = objects[i];
    GstVideoRectangle box = { object.x, object.y, object.width, object.height };

    if (!gst_cl_locator_find_box (locator, &box)) {
      g_hash_table_add (gone, GINT_TO_POINTER (object.id));
      continue;
    }
    object.x = box.x;
    object.y = box.y;
    object.width = box.w;
    object.height = box.h;
    objects[kept++] = object;
  }
  for (guint i = 0; i < kept; i++) {
    if (g_hash_table_contains (gone, GINT_TO_POINTER (objects[i].parent)))
      objects[i].parent = GST_CL_NO_ID;
  }

  /* The regions go first: then they match their objects again, and none is made anew. */
  gst_buffer_foreach_meta (to, move_region, locator);
  gst_cl_buffer_set_objects (to, objects, kept);
}

static void
move_points (GstBuffer *buffer, GstClLocator *locator)
{
  g_autoptr (GArray) list = gst_cl_buffer_get_points (buffer);
  GstClPoint *points = (GstClPoint *) list->data;
  guint kept = 0;

  for (guint i = 0; i < list->len; i++) {
    GstClPoint point = points[i];
    const GstClPosition now =
        gst_cl_locator_find_point (locator, (GstClPosition){ point.x, point.y });

    if (!gst_cl_locator_shows (locator, now))
      continue;

    GstClPosition before = now;

    if (point.dx != 0 || point.dy != 0)
      before = gst_cl_locator_find_point (
          locator, (GstClPosition){ point.x - point.dx, point.y - point.dy });
    if (!gst_cl_position_is_finite (before))
      before = now;
    point.x = (gfloat) now.x;
    point.y = (gfloat) now.y;
    point.dx = (gfloat) (now.x - before.x);
    point.dy = (gfloat) (now.y - before.y);
    points[kept++] = point;
  }
  if (list->len > 0)
    gst_cl_buffer_set_points (buffer, points, kept);
}

void
gst_cl_carry_metadata (GstBuffer *from, GstBuffer *to, GstClLocator *locator)
{
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_buffer_foreach_meta (from, copy_meta, to);
  move_objects (from, to, locator);
  move_points (to, locator);
}

static gboolean
map_to_source (gconstpointer mapping, gdouble *x, gdouble *y)
{
  const GstClPosition source = gst_cl_mapping_to_source (mapping, (GstClPosition){ *x, *y });

  *x = source.x;
  *y = source.y;
  return gst_cl_position_is_finite (source);
}

void
gst_cl_carry_origin (GstBuffer *buffer, GstClMapping *mapping)
{
  g_autoptr (GBytes) data = g_bytes_new_with_free_func (mapping, sizeof *mapping,
      (GDestroyNotify) gst_cl_mapping_unref, gst_cl_mapping_ref (mapping));

  gst_cl_buffer_add_origin (buffer, map_to_source, data);
}
