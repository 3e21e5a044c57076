/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clpublish
 * @title: clpublish
 *
 * Sends the events of `clzones` to an MQTT broker or a webhook, each with a snapshot of its frame.
 * It never holds up the video: while the receiver is away, events wait in a bounded queue.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=shop.avi ! decodebin ! clhog \
 *     ! cllktrack follow=person max-points=0 ! clzones lines="door=430,0,430,576" \
 *     ! clpublish url=mqtt://127.0.0.1 source=shop ! fakesink
 * ]|
 */
#include "gstcleventfilter.h"
#include "gstclobjectmeta.h"
#include "gstclobjectprivate.h"
#include "gstclpublisher.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_publish_debug);
#define GST_CAT_DEFAULT gst_cl_publish_debug

#define DEFAULT_SOURCE "camera"

/* Seconds for which objects of motion must be there, and be gone, before `motion` changes. */
#define MOTION_ONSET 0.3
#define MOTION_GAP 1.0

G_DECLARE_FINAL_TYPE (GstClPublish, gst_cl_publish, GST_CL, PUBLISH, GstClEventFilter)

struct _GstClPublish {
  GstClEventFilter parent;

  const gchar *url, *topic, *source, *ca_file;
  gboolean snapshots;

  GstClPublisher *publisher;
  GstClockTime pts; /* of the last frame */
  gboolean is_moving;
  gdouble contradicted; /* seconds for which the frames have said otherwise */
};

G_DEFINE_TYPE (GstClPublish, gst_cl_publish, GST_TYPE_CL_EVENT_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clpublish, "clpublish", GST_RANK_NONE, gst_cl_publish_get_type ())

static void
post_warning (const gchar *text, gpointer self)
{
  GST_ELEMENT_WARNING (self, RESOURCE, WRITE, ("%s", text), (NULL));
}

/* Returns the topic, which is empty for a webhook. */
static gchar *
check_settings (GstClPublish *self, const GstClUrl *url, GError **error)
{
  g_autofree gchar *topic = !gst_cl_url_is_mqtt (url) ? g_strdup ("")
      : self->topic                                   ? g_strdup (self->topic)
                                                      : gst_cl_url_get_topic (url);

  if (topic && g_str_has_suffix (topic, "/"))
    topic[strlen (topic) - 1] = 0;
  if (gst_cl_url_is_mqtt (url) && !(topic && gst_cl_topic_is_valid (topic)))
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "The topic must be text without +, # or ?, and cannot start with $");
  else if (self->ca_file && !g_file_test (self->ca_file, G_FILE_TEST_IS_REGULAR))
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "%s: there is no such file of certificates", self->ca_file);
  else if (gst_cl_transport_find (url, error))
    return g_steal_pointer (&topic);
  return NULL;
}

static gboolean
open_publisher (GstClPublish *self, GError **error)
{
  static const gchar *const schemes[] = { "mqtt", "mqtts", "http", "https", NULL };
  g_autoptr (GstClUrl) url = gst_cl_url_parse (self->url, schemes, error);

  if (!url) {
    g_prefix_error (error, "url ");
    return FALSE;
  }

  g_autofree gchar *topic = check_settings (self, url, error);

  if (!topic)
    return FALSE;
  GST_INFO_OBJECT (self, "sending to %s", url->server);
  self->publisher = gst_cl_publisher_new (&(GstClPublisherParams){
      self->source ? self->source : DEFAULT_SOURCE, topic, post_warning, .data = self });
  gst_cl_publisher_add_receiver (self->publisher, (GstClReceiver){ url, self->ca_file });
  gst_cl_publisher_set_motion (self->publisher, self->is_moving);
  gst_cl_publisher_set_online (self->publisher, TRUE);
  return TRUE;
}

static gboolean
gst_cl_publish_configure (GstClMetaFilter *filter, GError **error)
{
  GstClPublish *self = GST_CL_PUBLISH (filter);

  if (!gst_cl_settings_changed (self, &self->url) &&
      !gst_cl_settings_changed (self, &self->topic) &&
      !gst_cl_settings_changed (self, &self->source) &&
      !gst_cl_settings_changed (self, &self->ca_file))
    return TRUE;
  g_clear_pointer (&self->publisher, gst_cl_publisher_close);
  if (!self->url)
    post_warning ("There is no url, so nothing is sent", self);
  return !self->url || open_publisher (self, error);
}

static void
set_moving (GstClPublish *self, gboolean is_moving)
{
  if (self->publisher && self->is_moving != is_moving)
    gst_cl_publisher_set_motion (self->publisher, is_moving);
  self->is_moving = is_moving;
  self->contradicted = 0;
}

static void
follow_motion (GstClPublish *self, GstBuffer *buffer)
{
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (buffer);
  gboolean moves = FALSE;

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    moves |= object->kind == GST_CL_OBJECT_KIND_MOTION && !object->carried;
  }
  self->contradicted += gst_cl_seconds_between (
      self->pts, GST_BUFFER_PTS (buffer), self->parent.parent.fps_n, self->parent.parent.fps_d);
  self->pts = GST_BUFFER_PTS (buffer);
  if (moves == self->is_moving || self->contradicted >= (moves ? MOTION_ONSET : MOTION_GAP))
    set_moving (self, moves);
}

/* Without a @buffer, those that came after the last frame. */
static void
send_events (GstClPublish *self, GstBuffer *buffer)
{
  guint64 lost;
  g_autoptr (GPtrArray) events = buffer
      ? gst_cl_event_reader_read (self->parent.events, buffer, &lost)
      : gst_cl_event_reader_drain (self->parent.events, &lost);
  g_autoptr (GstCaps) caps = buffer && self->snapshots && events->len > 0
      ? gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self))
      : NULL;

  if (lost > 0)
    GST_ELEMENT_WARNING (self, RESOURCE, WRITE,
        ("Dropped %" G_GUINT64_FORMAT " events: too many frames were dropped upstream", lost),
        (NULL));
  if (self->publisher)
    gst_cl_publisher_send (self->publisher, events, buffer, caps);
}

static gboolean
gst_cl_publish_process (GstClMetaFilter *filter, GstBuffer *buffer, GError **error)
{
  follow_motion (GST_CL_PUBLISH (filter), buffer);
  send_events (GST_CL_PUBLISH (filter), buffer);
  return TRUE;
}

/* Programs stop at the end of the stream, so that is held until the receiver has all. */
static gboolean
gst_cl_publish_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstClPublish *self = GST_CL_PUBLISH (transform);

  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS && self->publisher) {
    send_events (self, NULL);
    set_moving (self, FALSE);
    gst_cl_publisher_drain (self->publisher);
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cl_publish_parent_class)->sink_event (transform, event);
}

static void
gst_cl_publish_finish (GstClEventFilter *filter)
{
  GstClPublish *self = GST_CL_PUBLISH (filter);

  send_events (self, NULL);
  g_clear_pointer (&self->publisher, gst_cl_publisher_close);
  set_moving (self, FALSE);
  self->pts = GST_CLOCK_TIME_NONE;
}

static void
gst_cl_publish_class_init (GstClPublishClass *klass)
{
  GstClMetaFilterClass *filter_class = GST_CL_META_FILTER_CLASS (klass);

  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_publish_sink_event;
  filter_class->configure = gst_cl_publish_configure;
  filter_class->process = gst_cl_publish_process;
  GST_CL_EVENT_FILTER_CLASS (klass)->finish = gst_cl_publish_finish;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClPublish, url),
      g_param_spec_string ("url", "URL",
          "The receiver: mqtt://, mqtts://, http:// or https://, with USER:PASSWORD@ if needed",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClPublish, topic),
      g_param_spec_string ("topic", "Topic",
          "MQTT's messages go under TOPIC/SOURCE/ (empty: the URL's path, or else clvision)", NULL,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClPublish, source),
      g_param_spec_string (
          "source", "Source", "The camera's name", DEFAULT_SOURCE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClPublish, snapshots),
      g_param_spec_boolean ("snapshots", "Snapshots",
          "Send a JPEG of each event's frame, with its boxes", TRUE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClPublish, ca_file),
      g_param_spec_string ("ca-file", "CA file",
          "A PEM file of certificates to trust beside the system's", NULL, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "Event publisher", "Filter/Analyzer/Video",
      "Sends events and their snapshots to MQTT or a webhook", "ANY", "ANY");
  GST_DEBUG_CATEGORY_INIT (gst_cl_publish_debug, "clpublish", 0, "Event publisher");
}

static void
gst_cl_publish_init (GstClPublish *self)
{
  self->pts = GST_CLOCK_TIME_NONE;
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}
