/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The allocation query, and the pool that is offered upstream. */
#include "gstclpool.h"

#include "gstclforeign.h"
#include "gstclmemory.h"

/* An element keeps its input until its kernels have read it. Frames that wait longer are copies. */
#define FRAMES_HELD 1

struct _GstClPool {
  GstVideoBufferPool parent;
  GstAllocator *allocator;
};

G_DEFINE_TYPE (GstClPool, gst_cl_pool, GST_TYPE_VIDEO_BUFFER_POOL)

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
  GST_BUFFER_POOL_CLASS (klass)->set_config = gst_cl_pool_set_config;
}

static void
gst_cl_pool_init (GstClPool *self)
{
}

GstClNeeds
gst_cl_pool_ask_downstream (GstPad *source)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (source);
  g_autoptr (GstQuery) query = caps ? gst_query_new_allocation (caps, FALSE) : NULL;
  GstClNeeds needs = { 0 };

  if (!query || !gst_pad_peer_query (source, query))
    return needs;

  for (guint i = 0; i < gst_query_get_n_allocation_pools (query); i++) {
    guint frames;

    gst_query_parse_nth_allocation_pool (query, i, NULL, NULL, &frames, NULL);
    needs.frames = MAX (needs.frames, frames);
  }
  for (guint i = 0; i < gst_query_get_n_allocation_params (query); i++) {
    GstAllocationParams params;

    gst_query_parse_nth_allocation_param (query, i, NULL, &params);
    needs.align |= params.align;
  }
  needs.takes_video_meta = gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return needs;
}

/* Both metas are always asked for. A decoder then writes straight into our pool, and if downstream
 * needs the default layout, the copy is made only when it looks at the pixels. */
static void
add_metas (GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
}

gboolean
gst_cl_pool_propose (GstClContext *context, GstQuery *query, const GstClNeeds *downstream)
{
  const guint frames = downstream->frames + FRAMES_HELD;
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  g_autoptr (GstBufferPool) pool = NULL;
  gboolean wants_pool;
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &wants_pool);
  if (!caps)
    return FALSE;
  if (gst_cl_caps_are_foreign (caps)) {
    add_metas (query);
    return TRUE;
  }
  gst_query_add_allocation_param (
      query, allocator, &(GstAllocationParams){ .align = downstream->align });
  if (!gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw"))
    return TRUE;
  if (!gst_video_info_from_caps (&info, caps))
    return FALSE;

  if (wants_pool) {
    pool = gst_object_ref_sink (g_object_new (gst_cl_pool_get_type (), NULL));
    GST_CL_POOL (pool)->allocator = gst_object_ref (allocator);

    GstStructure *config = gst_buffer_pool_get_config (pool);

    gst_buffer_pool_config_set_params (config, caps, info.size, frames, 0);
    if (!gst_buffer_pool_set_config (pool, config))
      return FALSE;
  }
  gst_query_add_allocation_pool (query, pool, info.size, frames, 0);
  add_metas (query);
  return TRUE;
}
