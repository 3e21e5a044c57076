/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera's connection to an MQTT broker. Each camera needs its own, for its last will. */
#include "gstcltransport.h"

#include <errno.h>
#include <mosquitto.h>

#define KEEPALIVE 15 /* seconds */
#define QOS 1
#define NO_ANSWER (-1)

typedef struct {
  GstClTransport parent;

  GstClUrl *url;
  gchar *ca_file, *prefix, *owned, *status_topic;
  gchar *id; /* the same for each connection, so that a broker closes the one before */
  GCancellable *cancel;

  struct mosquitto *client; /* NULL while there is no connection */
  gint answer; /* to the request that is under way: 0, or why the broker refused the connection */
  gboolean has_tls_error, is_subscribed, is_online;
  GHashTable *retained; /* the topics of this connection */
  GPtrArray *repairs; /* pairs of a topic and the value that it must get */
} Mqtt;

static void
on_answer (struct mosquitto *client, gpointer self, gint code)
{
  ((Mqtt *) self)->answer = code;
}

/* Only one message is ever under way. */
static void
on_published (struct mosquitto *client, gpointer self, gint id)
{
  on_answer (client, self, 0);
}

/* The library's result does not tell a bad certificate from a lost connection. */
static void
on_log (struct mosquitto *client, gpointer self, gint level, const gchar *text)
{
  if (level == MOSQ_LOG_ERR && strstr (text, "verif"))
    ((Mqtt *) self)->has_tls_error = TRUE;
}

static gboolean
has_payload (const struct mosquitto_message *message, const gchar *pattern)
{
  return message->payloadlen > 0 && message->payloadlen < 16 &&
      g_regex_match_simple (pattern, message->payload, G_REGEX_RAW, 0);
}

/* A run that was killed has left its sensors on, and its last will may come after our greeting. */
static void
on_message (struct mosquitto *client, gpointer data, const struct mosquitto_message *message)
{
  Mqtt *self = data;
  const gchar *value = NULL;

  if (g_str_equal (message->topic, self->status_topic))
    value = self->is_online && has_payload (message, GST_CL_OFFLINE) ? GST_CL_ONLINE : NULL;
  else if (!message->retain || g_hash_table_contains (self->retained, message->topic))
    value = NULL;
  else if (!g_str_has_prefix (message->topic, self->prefix))
    value = "";
  else if (has_payload (message, "^[1-9][0-9]*$"))
    value = "0";
  else if (has_payload (message, "^" GST_CL_ON "$"))
    value = GST_CL_OFF;
  if (value) {
    g_ptr_array_add (self->repairs, g_strdup (message->topic));
    g_ptr_array_add (self->repairs, g_strdup (value));
  }
}

static gboolean
fail (Mqtt *self, const gchar *reason, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
      self->has_tls_error ? "its certificate is not trusted, or is for another name" : reason);
  g_clear_pointer (&self->client, mosquitto_destroy);
  return FALSE;
}

static gboolean
check (Mqtt *self, gint result, GError **error)
{
  if (self->answer > 0)
    return fail (self, mosquitto_connack_string (self->answer), error);
  return result == MOSQ_ERR_SUCCESS || fail (self, mosquitto_strerror (result), error);
}

/* mosquitto_loop() could not be woken, and fails once a process has 1024 open files. */
static gboolean
pump (Mqtt *self, gint wake, gint milliseconds, GError **error)
{
  GPollFD waits[] = { { mosquitto_socket (self->client),
                          G_IO_IN | (mosquitto_want_write (self->client) ? G_IO_OUT : 0) },
    { wake, G_IO_IN } };
  gint result = MOSQ_ERR_SUCCESS;

  g_poll (waits, G_N_ELEMENTS (waits), milliseconds);
  if (waits[0].revents & ~G_IO_OUT)
    result = mosquitto_loop_read (self->client, 1);
  if (result == MOSQ_ERR_SUCCESS)
    result = mosquitto_loop_write (self->client, 1);
  if (result == MOSQ_ERR_SUCCESS)
    result = mosquitto_loop_misc (self->client);
  return check (self, result, error);
}

/* For a request that the library has taken with this @result. */
static gboolean
await_answer (Mqtt *self, gint result, GError **error)
{
  const gint64 deadline = g_get_monotonic_time () + GST_CL_RECEIVER_TIMEOUT * G_TIME_SPAN_SECOND;

  self->answer = NO_ANSWER;
  if (!check (self, result, error))
    return FALSE;
  while (self->answer == NO_ANSWER) {
    if (g_get_monotonic_time () > deadline || g_cancellable_is_cancelled (self->cancel))
      return fail (self, "it does not answer", error);
    if (!pump (self, -1, 200, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
ensure_connection (Mqtt *self, GError **error)
{
  const GstClUrl *url = self->url;
  const gboolean is_secure = g_str_equal (url->scheme, "mqtts");

  if (self->client)
    return TRUE;
  self->has_tls_error = self->is_subscribed = self->is_online = FALSE;
  g_hash_table_remove_all (self->retained);
  g_ptr_array_set_size (self->repairs, 0);
  if (!(self->client = mosquitto_new (self->id, TRUE, self)))
    return fail (self, g_strerror (errno), error);
  mosquitto_connect_callback_set (self->client, on_answer);
  mosquitto_publish_callback_set (self->client, on_published);
  mosquitto_message_callback_set (self->client, on_message);
  mosquitto_log_callback_set (self->client, on_log);
  mosquitto_int_option (self->client, MOSQ_OPT_TCP_NODELAY, 1);

  gint result = mosquitto_will_set (
      self->client, self->status_topic, strlen (GST_CL_OFFLINE), GST_CL_OFFLINE, QOS, TRUE);

  if (!result && url->user)
    result = mosquitto_username_pw_set (self->client, url->user, url->password);
  if (!result && is_secure)
    result = mosquitto_int_option (self->client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
  if (!result && is_secure && self->ca_file)
    result = mosquitto_tls_set (self->client, self->ca_file, NULL, NULL, NULL, NULL);
  if (!result)
    result = mosquitto_connect (
        self->client, url->host, url->port > 0 ? url->port : (is_secure ? 8883 : 1883), KEEPALIVE);
  return await_answer (self, result, error);
}

static gboolean
publish (Mqtt *self, const gchar *topic, gconstpointer payload, gsize size, gboolean retain,
    GError **error)
{
  return ensure_connection (self, error) &&
      await_answer (self,
          mosquitto_publish (self->client, NULL, topic, (gint) size, payload, QOS, retain), error);
}

/* The picture goes first, so that it is there for whoever acts on the event. */
static gboolean
mqtt_send (GstClTransport *transport, const gchar *json, GBytes *jpeg, GError **error)
{
  Mqtt *self = (Mqtt *) transport;
  g_autofree gchar *snapshot = g_strconcat (self->prefix, GST_CL_LEVEL_SNAPSHOT, NULL);
  g_autofree gchar *event = g_strconcat (self->prefix, GST_CL_LEVEL_EVENT, NULL);

  if (jpeg &&
      !publish (
          self, snapshot, g_bytes_get_data (jpeg, NULL), g_bytes_get_size (jpeg), FALSE, error))
    return FALSE;
  return publish (self, event, json, strlen (json), FALSE, error);
}

static gboolean
mqtt_retain (GstClTransport *transport, const gchar *topic, const gchar *value, GError **error)
{
  Mqtt *self = (Mqtt *) transport;

  if (!publish (self, topic, value, strlen (value), TRUE, error))
    return FALSE;
  g_hash_table_add (self->retained, g_strdup (topic));
  if (g_str_equal (topic, self->status_topic))
    self->is_online = g_str_equal (value, GST_CL_ONLINE);
  return TRUE;
}

static gboolean
subscribe (Mqtt *self, GError **error)
{
  g_autofree gchar *motion = g_strconcat (self->prefix, GST_CL_LEVEL_MOTION, NULL);
  g_autofree gchar *zones = g_strconcat (self->prefix, "+/+", NULL);
  gchar *filters[] = { self->status_topic, motion, zones, self->owned };

  self->is_subscribed = TRUE;
  return check (self,
      mosquitto_subscribe_multiple (self->client, NULL, self->owned ? 4 : 3, filters, 0, 0, NULL),
      error);
}

static gboolean
repair (Mqtt *self, GError **error)
{
  while (self->repairs->len > 0) {
    g_autofree gchar *topic = g_ptr_array_steal_index (self->repairs, 0);
    g_autofree gchar *value = g_ptr_array_steal_index (self->repairs, 0);
    const gboolean is_due = g_str_equal (topic, self->status_topic)
        ? self->is_online
        : !g_hash_table_contains (self->retained, topic);

    if (is_due && !mqtt_retain (&self->parent, topic, value, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
mqtt_idle (GstClTransport *transport, gint wake, GError **error)
{
  Mqtt *self = (Mqtt *) transport;

  return ensure_connection (self, error) && (self->is_subscribed || subscribe (self, error)) &&
      repair (self, error) && pump (self, wake, 1000, error);
}

/* Unless the broker knows that we are offline, the connection is cut, and it sends the last will.
 */
static void
mqtt_free (GstClTransport *transport)
{
  Mqtt *self = (Mqtt *) transport;

  if (self->client && !self->is_online)
    mosquitto_disconnect (self->client);
  g_clear_pointer (&self->client, mosquitto_destroy);
  gst_cl_url_unref (self->url);
  g_free (self->ca_file);
  g_free (self->prefix);
  g_free (self->owned);
  g_free (self->status_topic);
  g_free (self->id);
  g_object_unref (self->cancel);
  g_hash_table_unref (self->retained);
  g_ptr_array_unref (self->repairs);
  g_free (self);
}

static gpointer
start_library (gpointer data)
{
  return GINT_TO_POINTER (mosquitto_lib_init ());
}

GstClTransport *
gst_cl_mqtt_new (const GstClReceiver *receiver, GCancellable *cancel)
{
  static GOnce once = G_ONCE_INIT;
  Mqtt *self = g_new (Mqtt, 1);

  g_once (&once, start_library, NULL);
  *self = (Mqtt){ { mqtt_send, mqtt_retain, mqtt_idle, mqtt_free }, gst_cl_url_ref (receiver->url),
    g_strdup (receiver->ca_file), g_strdup (receiver->prefix), g_strdup (receiver->owned),
    g_strconcat (receiver->prefix, GST_CL_LEVEL_STATUS, NULL),
    g_strdup_printf ("clvision%08x%07x", g_random_int (), g_random_int () >> 4),
    g_object_ref (cancel),
    .retained = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .repairs = g_ptr_array_new_with_free_func (g_free) };
  return &self->parent;
}
