/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pool that is offered upstream, so that frames are written straight into pinned memory. */
#include "gstclpool.h"

#include "gstclmemory.h"

struct _GstClPool {
  GstVideoBufferPool parent;
  GstAllocator *allocator;
};

G_DEFINE_TYPE (GstClPool, gst_cl_pool, GST_TYPE_VIDEO_BUFFER_POOL)

/* Without the alignment option a decoder cannot pad these frames, or keep them as references.
 * It copies each picture into one, in the default layout that needs no second copy. */
static const gchar **
gst_cl_pool_get_options (GstBufferPool *pool)
{
  static const gchar *options[] = { GST_BUFFER_POOL_OPTION_VIDEO_META, NULL };

  return options;
}

static gboolean
gst_cl_pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  GstAllocationParams params;

  gst_buffer_pool_config_get_allocator (config, NULL, &params);
  gst_buffer_pool_config_set_allocator (config, GST_CL_POOL (pool)->allocator, &params);
  return GST_BUFFER_POOL_CLASS (gst_cl_pool_parent_class)->set_config (pool, config);
}

static void
gst_cl_pool_finalize (GObject *object)
{
  gst_object_unref (GST_CL_POOL (object)->allocator);

  G_OBJECT_CLASS (gst_cl_pool_parent_class)->finalize (object);
}

static void
gst_cl_pool_class_init (GstClPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_pool_finalize;
  GST_BUFFER_POOL_CLASS (klass)->get_options = gst_cl_pool_get_options;
  GST_BUFFER_POOL_CLASS (klass)->set_config = gst_cl_pool_set_config;
}

static void
gst_cl_pool_init (GstClPool *self)
{
}

/* GstVideoMeta is honoured but not asked for: a decoder that is told of it sends padded frames in
 * pageable memory, which would cost the same one copy here. */
gboolean
gst_cl_pool_propose (GstClContext *context, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  g_autoptr (GstBufferPool) pool = NULL;
  gboolean wants_pool;
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &wants_pool);
  if (!caps)
    return FALSE;
  gst_query_add_allocation_param (query, allocator, NULL);
  if (!gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw"))
    return TRUE;
  if (!gst_video_info_from_caps (&info, caps))
    return FALSE;

  if (wants_pool) {
    pool = gst_object_ref_sink (g_object_new (gst_cl_pool_get_type (), NULL));
    GST_CL_POOL (pool)->allocator = gst_object_ref (allocator);

    GstStructure *config = gst_buffer_pool_get_config (pool);

    gst_buffer_pool_config_set_params (config, caps, info.size, 0, 0);
    if (!gst_buffer_pool_set_config (pool, config))
      return FALSE;
  }
  gst_query_add_allocation_pool (query, pool, info.size, 0, 0);
  return TRUE;
}
