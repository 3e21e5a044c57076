/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hands a frame's metadata to a buffer that holds just its visible picture. */
#include "gstclcropmeta.h"

#include "gstclobjectprivate.h"
#include "gstclregionmeta.h"

typedef struct {
  GstBuffer *to;
  gboolean cropped;
  GstClMetaChange crop;
} Copy;

static gboolean
has_tag (GType api, const gchar *tag)
{
  return gst_meta_api_type_has_tag (api, g_quark_from_static_string (tag));
}

static gboolean
copy_meta (GstBuffer *from, GstMeta **meta, gpointer data)
{
  Copy *copy = data;
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  if (!info->transform_func || info->api == GST_VIDEO_CROP_META_API_TYPE ||
      has_tag (info->api, GST_META_TAG_MEMORY_STR))
    return TRUE;

  if (copy->cropped && info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    gst_cl_regions_copy (copy->to, (GstVideoRegionOfInterestMeta *) *meta, &copy->crop);
    return TRUE;
  }
  /* Another plugin's meta cannot follow, and stays right only if nothing moves. */
  if (copy->cropped && has_tag (info->api, GST_META_TAG_VIDEO_SIZE_STR) &&
      (info->transform_func (copy->to, *meta, from, GST_CL_META_TRANSFORM_CROP, &copy->crop) ||
          copy->crop.kept.x > 0 || copy->crop.kept.y > 0))
    return TRUE;
  info->transform_func (copy->to, *meta, from, g_quark_from_static_string ("gst-copy"), &whole);
  return TRUE;
}

void
gst_cl_buffer_copy_visible_metadata (GstBuffer *to, GstBuffer *from)
{
  Copy copy = { to };

  copy.cropped = gst_cl_meta_get_crop (from, &copy.crop);
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_buffer_foreach_meta (from, copy_meta, &copy);
  if (!copy.cropped)
    return;

  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (from);

  if (objects->len > 0)
    gst_cl_buffer_set_objects (to, (GstClObject *) objects->data, objects->len);
}
