/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a camera's findings go. */
#include "outputs.h"

#include "discovery.h"
#include "gstclrecord.h"
#include "gstclrecordtext.h"

struct Outputs {
  const Site *site;
  const SiteCamera *camera;
  GStrv labels;
  Health *health;
  Disk *disk;
  History *history;

  GstClPublisher *publisher;
  GstClOutbox *outboxes[N_RECEIVERS];
  gboolean is_online, is_moving;

  gchar *run;
  GstClRecordFrame last_frame;
};

static void
on_warning (const gchar *text, gpointer self)
{
  health_warn (text, ((Outputs *) self)->health);
}

/* By the end of a track its object has long gone, so that picture is not worth a file. */
static void
on_published (const gchar *const *events, GBytes *jpeg, gpointer data)
{
  Outputs *self = data;
  gboolean is_news = FALSE;

  for (; *events; events++) {
    const gboolean is_end = g_str_has_prefix (*events, "{\"type\":\"end\"");

    if (!is_end)
      history_add (self->history, *events, jpeg);
    is_news |= !is_end;
  }
  if (jpeg && is_news)
    disk_add_snapshot (self->disk, jpeg);
}

static void
empty_zones (Outputs *self)
{
  for (guint i = 0; i < self->camera->shapes->len; i++) {
    const SiteShape *shape = g_ptr_array_index (self->camera->shapes, i);

    for (gchar **label = self->labels; shape->is_zone && *label; label++)
      gst_cl_publisher_set_occupancy (self->publisher, shape->name, *label, 0);
  }
}

Outputs *
outputs_new (const Site *site, const SiteCamera *camera, GStrv labels, Health *health, Disk *disk,
    History *history)
{
  Outputs *self = g_new (Outputs, 1);
  GstClUrl *urls[N_RECEIVERS] = { site->mqtt, site->webhook };
  g_autofree gchar *topic = site->mqtt ? gst_cl_url_get_topic (site->mqtt) : NULL;
  g_autofree gchar *owned = discovery_make_filter (site, camera);

  *self = (Outputs){ site, camera, labels, health, disk, history,
    gst_cl_publisher_new (
        &(GstClPublisherParams){ camera->name, topic, on_warning, on_published, self }) };
  for (guint i = 0; i < N_RECEIVERS; i++) {
    if (urls[i])
      self->outboxes[i] = gst_cl_publisher_add_receiver (
          self->publisher, (GstClReceiver){ urls[i], site->ca_file, .owned = owned });
  }
  gst_cl_publisher_set_online (self->publisher, FALSE);
  empty_zones (self);
  discovery_announce (self->publisher, site, camera, labels, FALSE);
  return self;
}

void
outputs_close (Outputs *self, gboolean withdraws)
{
  if (withdraws)
    discovery_announce (self->publisher, self->site, self->camera, self->labels, TRUE);
  gst_cl_publisher_close (self->publisher);
  g_free (self->run);
  g_free (self);
}

gboolean
outputs_get_stats (Outputs *self, Receiver receiver, GstClOutboxStats *stats)
{
  if (self->outboxes[receiver])
    *stats = gst_cl_outbox_get_stats (self->outboxes[receiver]);
  return self->outboxes[receiver] != NULL;
}

static void
note_frame (Outputs *self, GstSample *picture)
{
  const GstStructure *format = gst_caps_get_structure (gst_sample_get_caps (picture), 0);
  GstClRecordFrame *frame = &self->last_frame;

  frame->number = self->run ? frame->number + 1 : 0;
  frame->stream_time = GST_BUFFER_PTS (gst_sample_get_buffer (picture));
  gst_structure_get (
      format, "width", G_TYPE_INT, &frame->width, "height", G_TYPE_INT, &frame->height, NULL);
  if (!self->run)
    self->run = gst_cl_record_format_now ();
}

static void
report (Outputs *self, GstBuffer *picture, const GPtrArray *events)
{
  g_autoptr (GstBuffer) blank = picture ? NULL : gst_buffer_new ();
  GstClRecordFrame frame = self->last_frame;
  GString *line = g_string_new (NULL);

  if (blank)
    GST_BUFFER_PTS (blank) = frame.stream_time;
  frame.source = self->camera->name;
  frame.run = self->run;
  frame.wall_clock = TRUE;
  frame.events = events;
  frame.final = !picture;

  g_autoptr (GstStructure) record = gst_cl_record_new (picture ? picture : blank, &frame);

  gst_cl_record_append_json (line, record);
  disk_add_report (self->disk, line);
}

static gboolean
has_tracks (GstBuffer *picture)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (picture);

  for (guint i = 0; i < objects->len; i++) {
    if (g_array_index (objects, GstClObject, i).track != GST_CL_NO_ID)
      return TRUE;
  }
  return FALSE;
}

void
outputs_send (Outputs *self, const Findings *findings)
{
  GstBuffer *picture = findings->picture ? gst_sample_get_buffer (findings->picture) : NULL;

  if (picture)
    note_frame (self, findings->picture);
  if (picture && !self->is_online)
    gst_cl_publisher_set_online (self->publisher, TRUE);
  if (findings->is_moving != self->is_moving)
    gst_cl_publisher_set_motion (self->publisher, findings->is_moving);
  gst_cl_publisher_send (self->publisher, findings->events, picture,
      picture ? gst_sample_get_caps (findings->picture) : NULL);
  if (!picture && self->is_online)
    gst_cl_publisher_set_online (self->publisher, FALSE);
  if (findings->events->len > 0 || (picture && findings->is_moving && has_tracks (picture)))
    report (self, picture, findings->events);

  self->is_online = picture != NULL;
  self->is_moving = findings->is_moving;
  health_set (self->health, GAUGE_UP, self->is_online);
  health_set (self->health, GAUGE_MOTION, self->is_moving);
  health_add (self->health, COUNT_EVENTS, findings->events->len);
}
