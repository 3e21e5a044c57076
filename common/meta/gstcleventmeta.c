/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What happened in a frame: crossings, entries and exits. */
#include "gstcleventmeta.h"

#include "gstcleventbatch.h"
#include "gstcllabels.h"
#include "gstclmetaprivate.h"

typedef struct {
  GstMeta meta;
  GPtrArray *batches; /* GstClEventBatch */
} GstClEventMeta;

/* Events have no place in the picture. */
static GType
get_api (void)
{
  static GType api;

  return gst_cl_meta_register_plain_api (&api, "GstClEventMetaAPI");
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  g_clear_pointer (&((GstClEventMeta *) meta)->batches, g_ptr_array_unref);
}

static gboolean
transform_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  const GPtrArray *batches = ((GstClEventMeta *) meta)->batches;
  GstMeta *old = gst_buffer_get_meta (to, get_api ());

  if (old)
    free_meta (old, to);
  for (guint i = 0; i < batches->len; i++)
    gst_cl_buffer_add_event_batch (to, g_atomic_rc_box_acquire (g_ptr_array_index (batches, i)));
  return TRUE;
}

static GstClMetaType event_meta_type = { "GstClEventMeta", get_api, sizeof (GstClEventMeta),
  free_meta, transform_meta };

void
gst_cl_event_batch_release (gpointer batch)
{
  g_atomic_rc_box_release_full (batch, ((GstClEventBatch *) batch)->clear);
}

void
gst_cl_buffer_add_event_batch (GstBuffer *buffer, GstClEventBatch *batch)
{
  GstClEventMeta *meta = gst_cl_meta_ensure (buffer, &event_meta_type);

  if (!meta->batches)
    meta->batches = g_ptr_array_new_with_free_func (gst_cl_event_batch_release);
  g_ptr_array_add (meta->batches, batch);
}

GstClEventBatch *const *
gst_cl_buffer_get_event_batches (GstBuffer *buffer, guint *count)
{
  const GstClEventMeta *meta = (GstClEventMeta *) gst_buffer_get_meta (buffer, get_api ());

  *count = meta ? meta->batches->len : 0;
  return meta ? (GstClEventBatch **) meta->batches->pdata : NULL;
}

static gboolean
is_in_scope (const GstStructure *event, const GstClEventScope *scope)
{
  const gchar *name = gst_structure_get_string (event, "name");

  return gst_cl_labels_select (
             (const gchar *const *) scope->labels, gst_structure_get_string (event, "label")) &&
      (!name || g_strv_contains ((const gchar *const *) scope->names, name));
}

void
gst_cl_events_add_copy (
    GPtrArray *events, const GstStructure *event, GstClEventBatch *const *later, guint count)
{
  for (guint i = 0; i < count; i++) {
    if (later[i]->scope && is_in_scope (event, later[i]->scope))
      return;
  }
  g_ptr_array_add (events, gst_structure_copy (event));
}

/**
 * gst_cl_buffer_get_events:
 * @buffer: a video frame
 *
 * Returns: (transfer container) (element-type GstStructure): a copy of what clzones saw happen in
 * this frame, as `cl-event` structures
 */
GPtrArray *
gst_cl_buffer_get_events (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  guint count;
  GstClEventBatch *const *batches = gst_cl_buffer_get_event_batches (buffer, &count);
  GPtrArray *events = gst_cl_events_new ();

  for (guint i = 0; i < count; i++) {
    for (guint j = 0; j < batches[i]->events->len; j++)
      gst_cl_events_add_copy (
          events, g_ptr_array_index (batches[i]->events, j), batches + i + 1, count - i - 1);
  }
  return events;
}
