/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera's events and states, for any number of receivers. */
#include "gstclpublisher.h"

#include "gstcleventmeta.h"
#include "gstclrecord.h"
#include "gstclrecordtext.h"
#include "gstclsnapshot.h"

#define MAX_SNAPSHOT_SIDE 1920
#define MAX_WAITING_BYTES (128 << 20) /* of frames that are yet to be encoded */
#define MAX_BOXES 4096 /* in one generation */
#define WARNING_INTERVAL (10 * G_TIME_SPAN_SECOND)

/* The events of one frame; or a change of state, which must not overtake them. */
typedef struct {
  GStrv events;
  GstSample *frame;
  gchar *topic, *value;
} Job;

struct GstClPublisher {
  GstClPublisherParams params; /* without its strings */
  gchar *camera, *prefix;
  GPtrArray *outboxes;
  GHashTable *occupancies; /* by topic */

  /* The last GstClObject of each track, in two generations: not every track has an `end`. */
  GHashTable *boxes, *old_boxes;

  GThreadPool *worker;
  GstClSnapshotEncoder *encoder; /* the worker's */

  GMutex lock; /* for all below */
  GCond done;
  guint n_jobs, lost_snapshots;
  gsize waiting_bytes;
  gint64 next_warning;
};

/* With @count 0, it only says what is yet to be said. */
static void
lose_snapshots (GstClPublisher *self, guint count, const gchar *cause)
{
  g_autofree gchar *text = NULL;

  g_mutex_lock (&self->lock);
  self->lost_snapshots += count;
  if (self->lost_snapshots > 0 && (count == 0 || g_get_monotonic_time () >= self->next_warning)) {
    text = g_strdup_printf ("Dropped the snapshots of %u events: %s", self->lost_snapshots, cause);
    self->lost_snapshots = 0;
    self->next_warning = g_get_monotonic_time () + WARNING_INTERVAL;
  }
  g_mutex_unlock (&self->lock);
  if (text)
    self->params.warn (text, self->params.data);
}

static gsize
size_of (GstSample *frame)
{
  return frame ? gst_buffer_get_size (gst_sample_get_buffer (frame)) : 0;
}

static void
send_events (GstClPublisher *self, GStrv events, GstSample *frame)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) jpeg = frame ? gst_cl_snapshot_encode (self->encoder, frame, &error) : NULL;

  if (error)
    lose_snapshots (self, g_strv_length (events), error->message);
  for (gchar **event = events; *event; event++) {
    for (guint i = 0; i < self->outboxes->len; i++)
      gst_cl_outbox_send (g_ptr_array_index (self->outboxes, i), *event, jpeg);
  }
  if (self->params.published)
    self->params.published ((const gchar *const *) events, jpeg, self->params.data);
}

static void
work (gpointer data, gpointer publisher)
{
  GstClPublisher *self = publisher;
  g_autofree Job *job = data;
  g_auto (GStrv) events = job->events;
  g_autoptr (GstSample) frame = job->frame;
  g_autofree gchar *topic = job->topic, *value = job->value;

  if (events)
    send_events (self, events, frame);
  for (guint i = 0; topic && i < self->outboxes->len; i++)
    gst_cl_outbox_retain (g_ptr_array_index (self->outboxes, i), topic, value);

  g_mutex_lock (&self->lock);
  self->n_jobs--;
  self->waiting_bytes -= size_of (frame);
  g_cond_signal (&self->done);
  g_mutex_unlock (&self->lock);
}

static void
submit (GstClPublisher *self, Job job)
{
  g_mutex_lock (&self->lock);
  self->n_jobs++;
  self->waiting_bytes += size_of (job.frame);
  g_mutex_unlock (&self->lock);
  g_thread_pool_push (self->worker, g_memdup2 (&job, sizeof job), NULL);
}

static void
wait_for_worker (GstClPublisher *self)
{
  g_mutex_lock (&self->lock);
  while (self->n_jobs > 0)
    g_cond_wait (&self->done, &self->lock);
  g_mutex_unlock (&self->lock);
  lose_snapshots (self, 0, "they could not be made in time, or at all");
}

static GHashTable *
new_boxes (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
}

GstClPublisher *
gst_cl_publisher_new (const GstClPublisherParams *params)
{
  GstClPublisher *self = g_new (GstClPublisher, 1);
  g_autofree gchar *level = gst_cl_topic_escape (params->camera);

  *self = (GstClPublisher){ *params, g_utf8_make_valid (params->camera, -1),
    g_strdup_printf ("%s/%s/", params->topic ? params->topic : "", level),
    g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_outbox_close),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL), new_boxes (), new_boxes (),
    g_thread_pool_new (work, self, 1, FALSE, NULL),
    gst_cl_snapshot_encoder_new (MAX_SNAPSHOT_SIDE, TRUE) };
  g_mutex_init (&self->lock);
  g_cond_init (&self->done);
  return self;
}

void
gst_cl_publisher_close (GstClPublisher *self)
{
  gst_cl_publisher_set_online (self, FALSE);
  wait_for_worker (self);
  g_thread_pool_free (self->worker, FALSE, TRUE);
  g_ptr_array_unref (self->outboxes);
  gst_cl_snapshot_encoder_free (self->encoder);
  g_free (self->camera);
  g_free (self->prefix);
  g_hash_table_unref (self->occupancies);
  g_hash_table_unref (self->boxes);
  g_hash_table_unref (self->old_boxes);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->done);
  g_free (self);
}

GstClOutbox *
gst_cl_publisher_add_receiver (GstClPublisher *self, GstClReceiver receiver)
{
  receiver.prefix = self->prefix;

  GstClOutbox *outbox = gst_cl_outbox_new (&receiver, self->params.warn, self->params.data);

  g_ptr_array_add (self->outboxes, outbox);
  return outbox;
}

void
gst_cl_publisher_drain (GstClPublisher *self)
{
  wait_for_worker (self);
  for (guint i = 0; i < self->outboxes->len; i++)
    gst_cl_outbox_drain (g_ptr_array_index (self->outboxes, i));
}

gchar *
gst_cl_publisher_get_topic (const GstClPublisher *self, const gchar *level, const gchar *sublevel)
{
  g_autofree gchar *first = gst_cl_topic_escape (level);
  g_autofree gchar *second = sublevel ? gst_cl_topic_escape (sublevel) : NULL;

  return g_strconcat (self->prefix, first, second ? "/" : NULL, second, NULL);
}

void
gst_cl_publisher_retain (GstClPublisher *self, const gchar *topic, const gchar *value)
{
  submit (self, (Job){ .topic = g_strdup (topic), .value = g_strdup (value) });
}

static void
set_level (GstClPublisher *self, const gchar *level, const gchar *value)
{
  g_autofree gchar *topic = gst_cl_publisher_get_topic (self, level, NULL);

  gst_cl_publisher_retain (self, topic, value);
}

void
gst_cl_publisher_set_motion (GstClPublisher *self, gboolean motion)
{
  set_level (self, GST_CL_LEVEL_MOTION, motion ? GST_CL_ON : GST_CL_OFF);
}

void
gst_cl_publisher_set_online (GstClPublisher *self, gboolean online)
{
  GHashTableIter all;
  gpointer topic;

  if (!online) {
    for (g_hash_table_iter_init (&all, self->occupancies);
         g_hash_table_iter_next (&all, &topic, NULL); g_hash_table_iter_remove (&all))
      gst_cl_publisher_retain (self, topic, "0");
    gst_cl_publisher_set_motion (self, FALSE);
  }
  set_level (self, GST_CL_LEVEL_STATUS, online ? GST_CL_ONLINE : GST_CL_OFFLINE);
}

void
gst_cl_publisher_set_occupancy (
    GstClPublisher *self, const gchar *zone, const gchar *label, gint count)
{
  gchar *topic = gst_cl_publisher_get_topic (self, zone, label);

  submit (self, (Job){ .topic = g_strdup (topic), .value = g_strdup_printf ("%d", count) });
  g_hash_table_replace (self->occupancies, topic, GINT_TO_POINTER (count));
}

static void
follow_occupancy (GstClPublisher *self, const GstStructure *event)
{
  const gchar *zone = gst_structure_get_string (event, "name");
  const gchar *label = gst_structure_get_string (event, "label");
  const gchar *old_label = gst_structure_get_string (event, "old-label");
  gint count;

  if (!zone || !label || !gst_structure_get_int (event, "occupancy", &count))
    return;
  gst_cl_publisher_set_occupancy (self, zone, label, count);
  if (old_label) {
    g_autofree gchar *topic = gst_cl_publisher_get_topic (self, zone, old_label);

    count = GPOINTER_TO_INT (g_hash_table_lookup (self->occupancies, topic));
    gst_cl_publisher_set_occupancy (self, zone, old_label, MAX (count - 1, 0));
  }
}

static void
remember_boxes (GstClPublisher *self, GstBuffer *frame)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);

  if (g_hash_table_size (self->boxes) > MAX_BOXES) {
    g_hash_table_unref (self->old_boxes);
    self->old_boxes = self->boxes;
    self->boxes = new_boxes ();
  }
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    GstClObject *copy = object->track == GST_CL_NO_ID ? NULL : g_memdup2 (object, sizeof *object);

    if (copy)
      g_hash_table_replace (self->boxes, &copy->track, copy);
  }
}

/* Two trackers may both have a track of one number, so the label decides within @frame. */
static gboolean
find_box (
    const GstClPublisher *self, const GstStructure *event, const GArray *objects, GstClObject *box)
{
  gint64 track;

  if (!gst_structure_get_int64 (event, "track", &track))
    return FALSE;

  const GstClObject *found = g_hash_table_lookup (self->boxes, &track);

  found = found ? found : g_hash_table_lookup (self->old_boxes, &track);
  if (found && g_strcmp0 (found->label, gst_structure_get_string (event, "label")) != 0) {
    for (guint i = 0; objects && i < objects->len; i++) {
      const GstClObject *object = &g_array_index (objects, GstClObject, i);

      if (object->track == track && object->label != found->label) {
        found = object;
        break;
      }
    }
  }
  if (found)
    *box = *found;
  return found != NULL;
}

static gchar *
describe (
    const GstClPublisher *self, const GstStructure *event, const GArray *objects, const gchar *time)
{
  g_autoptr (GstStructure) fields = gst_structure_copy (event);
  GString *json = g_string_new (NULL);
  GstClObject box;

  gst_structure_set (
      fields, "camera", G_TYPE_STRING, self->camera, "time", G_TYPE_STRING, time, NULL);
  if (find_box (self, event, objects, &box))
    gst_structure_set (fields, "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y, "width", G_TYPE_INT,
        box.width, "height", G_TYPE_INT, box.height, "confidence", G_TYPE_DOUBLE, box.confidence,
        NULL);
  gst_cl_record_append_json (json, fields);
  return g_strchomp (g_string_free (json, FALSE));
}

/* Holding the frame itself could starve a camera's or a decoder's pool. */
static GstSample *
copy_frame (GstClPublisher *self, GstBuffer *frame, GstCaps *caps, guint n_events)
{
  g_mutex_lock (&self->lock);

  const gboolean has_room = self->waiting_bytes < MAX_WAITING_BYTES;

  g_mutex_unlock (&self->lock);
  if (!has_room) {
    lose_snapshots (self, n_events, "they come faster than they can be encoded");
    return NULL;
  }

  g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (frame);

  return gst_sample_new (copy, caps, NULL, NULL);
}

/* How many of @events, from the first, are of frames that were dropped before @frame. */
static guint
count_late (const GPtrArray *events, GstBuffer *frame)
{
  g_autoptr (GPtrArray) own = gst_cl_buffer_get_events (frame);

  return events->len - MIN (own->len, events->len);
}

void
gst_cl_publisher_send (
    GstClPublisher *self, const GPtrArray *events, GstBuffer *frame, GstCaps *caps)
{
  if (frame)
    remember_boxes (self, frame);
  if (events->len == 0)
    return;

  const guint n_late = frame && caps ? count_late (events, frame) : events->len;
  g_autoptr (GArray) objects = frame ? gst_cl_buffer_get_objects (frame) : NULL;
  g_autofree gchar *time = gst_cl_record_format_now ();
  GStrv texts[] = { g_new0 (gchar *, n_late + 1), g_new0 (gchar *, events->len - n_late + 1) };

  for (guint i = 0; i < events->len; i++)
    texts[i >= n_late][i >= n_late ? i - n_late : i] =
        describe (self, g_ptr_array_index (events, i), objects, time);
  for (gboolean is_own = FALSE; is_own <= TRUE; is_own++) {
    if (texts[is_own][0])
      submit (self,
          (Job){ texts[is_own],
              is_own ? copy_frame (self, frame, caps, events->len - n_late) : NULL });
    else
      g_free (texts[is_own]);
  }
  for (guint i = 0; i < events->len; i++)
    follow_occupancy (self, g_ptr_array_index (events, i));
}
