/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a tracker tells the detectors before it where its objects stand still. */
#include "gstclstillobjects.h"

#include "gstclsearchrecord.h"

/* It has `detector` and `tracker`, which are only compared, and `boxes`, a buffer of GstClBoxes. */
#define STILL_OBJECTS "GstClStillObjects"

struct GstClStillObjects {
  GMutex lock;
  GHashTable *by_tracker; /* GstBuffer */
};

static gboolean
has_label (const GstClSearchRecord *records, guint count, const gchar *label)
{
  for (guint i = 0; i < count; i++) {
    if (records[i].label == label)
      return TRUE;
  }
  return FALSE;
}

/* For the @count @records of one detector. Elements since then may have scaled, cropped or warped
 * the picture. */
static GstBuffer *
list_boxes (
    const GstClSearchRecord *records, guint count, GstClSize size, const GstClTracker *tracker)
{
  const GstClPictureHistory *history = &records->history;
  const GstClMatrix to_shares = { { 1.0 / history->source.width, 0, 0, 0,
      1.0 / history->source.height, 0, 0, 0, 1 } };
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox));
  GstClMatrix back;
  GstClBox box;

  if (history->earlier != 0 || !gst_cl_size_equal (history->size, size) ||
      !gst_cl_matrix_invert (history->matrix, &back))
    return gst_buffer_new ();
  back = gst_cl_matrix_multiply (to_shares, back);
  for (guint i = 0; i < gst_cl_tracker_count (tracker); i++) {
    const GstClTrack *track = gst_cl_tracker_get (tracker, i);

    if (gst_cl_track_get_still_area (track, &box) &&
        has_label (records, count, track->last.label)) {
      box = gst_cl_box_transform (&box, &back);
      g_array_append_val (boxes, box);
    }
  }
  return boxes->len > 0 ? gst_buffer_new_memdup (boxes->data, boxes->len * sizeof box)
                        : gst_buffer_new ();
}

void
gst_cl_still_objects_send (
    GstPad *sink, GstBuffer *frame, GstClSize size, const GstClTracker *tracker)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (frame, &count);

  for (guint first = 0, end = 0; first < count; first = end) {
    while (end < count && records[end].detector == records[first].detector)
      end++;
    if (!records[first].partial || records[first].history.source.width == 0)
      continue;

    g_autoptr (GstBuffer) boxes = list_boxes (&records[first], end - first, size, tracker);

    gst_pad_push_event (sink,
        gst_event_new_custom (GST_EVENT_CUSTOM_UPSTREAM,
            gst_structure_new (STILL_OBJECTS, "detector", G_TYPE_UINT64,
                (guint64) GPOINTER_TO_SIZE (records[first].detector), "tracker", G_TYPE_UINT64,
                (guint64) GPOINTER_TO_SIZE (sink), "boxes", GST_TYPE_BUFFER, boxes, NULL)));
  }
}

GstClStillObjects *
gst_cl_still_objects_new (void)
{
  GstClStillObjects *self = g_new (GstClStillObjects, 1);

  g_mutex_init (&self->lock);
  self->by_tracker = g_hash_table_new_full (
      g_int64_hash, g_int64_equal, g_free, (GDestroyNotify) gst_buffer_unref);
  return self;
}

void
gst_cl_still_objects_free (GstClStillObjects *self)
{
  g_mutex_clear (&self->lock);
  g_hash_table_unref (self->by_tracker);
  g_free (self);
}

gboolean
gst_cl_still_objects_receive (GstClStillObjects *self, gconstpointer detector, GstEvent *event)
{
  g_autoptr (GstBuffer) boxes = NULL;
  guint64 addressee, tracker;

  if (!gst_event_has_name (event, STILL_OBJECTS) ||
      !gst_structure_get (gst_event_get_structure (event), "detector", G_TYPE_UINT64, &addressee,
          "tracker", G_TYPE_UINT64, &tracker, "boxes", GST_TYPE_BUFFER, &boxes, NULL) ||
      addressee != GPOINTER_TO_SIZE (detector))
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_insert (
      self->by_tracker, g_memdup2 (&tracker, sizeof tracker), g_steal_pointer (&boxes));
  return TRUE;
}

void
gst_cl_still_objects_forget (GstClStillObjects *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_remove_all (self->by_tracker);
}

GArray *
gst_cl_still_objects_dup_boxes (GstClStillObjects *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GArray *boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox));
  GHashTableIter all;
  GstBuffer *told;

  for (g_hash_table_iter_init (&all, self->by_tracker);
       g_hash_table_iter_next (&all, NULL, (gpointer *) &told);) {
    const guint known = boxes->len, count = gst_buffer_get_size (told) / sizeof (GstClBox);

    if (count > 0)
      gst_buffer_extract (told, 0,
          &g_array_index (g_array_set_size (boxes, known + count), GstClBox, known),
          count * sizeof (GstClBox));
  }
  return boxes;
}
