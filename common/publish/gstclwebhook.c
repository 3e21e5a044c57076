/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events as POSTs of JSON. */
#include "gstcltransport.h"

#include <libsoup/soup.h>

#define TOO_MANY_REQUESTS 429

typedef struct {
  GstClTransport parent;

  GstClUrl *url;
  gchar *ca_file;
  GCancellable *cancel;
  SoupSession *session; /* made by the thread that uses it */
  GMainContext *context; /* for what libsoup leaves to do later */
} Webhook;

/* For one that the system does not trust. */
static gboolean
accept_certificate (
    SoupMessage *message, GTlsCertificate *certificate, GTlsCertificateFlags flaws, Webhook *self)
{
  g_autoptr (GTlsDatabase) trusted = g_tls_file_database_new (self->ca_file, NULL);
  g_autoptr (GSocketConnectable) name = g_network_address_new (self->url->host, 0);

  return trusted &&
      g_tls_database_verify_chain (trusted, certificate, G_TLS_DATABASE_PURPOSE_AUTHENTICATE_SERVER,
          name, NULL, G_TLS_DATABASE_VERIFY_NONE, NULL, NULL) == 0;
}

static GBytes *
make_body (const gchar *json, GBytes *jpeg)
{
  GString *body = g_string_new (json);

  if (jpeg) {
    g_autofree gchar *text =
        g_base64_encode (g_bytes_get_data (jpeg, NULL), g_bytes_get_size (jpeg));

    g_string_append_printf (g_string_truncate (body, body->len - 1), ",\"snapshot\":\"%s\"}", text);
  }
  return g_string_free_to_bytes (body);
}

/* A redirection could lead the password and the pictures anywhere. */
static void
prepare (Webhook *self, SoupMessage *message)
{
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  if (self->ca_file)
    g_signal_connect (message, "accept-certificate", G_CALLBACK (accept_certificate), self);
  if (self->url->user) {
    g_autofree gchar *pair = g_strconcat (self->url->user, ":", self->url->password, NULL);
    g_autofree gchar *encoded = g_base64_encode ((const guchar *) pair, strlen (pair));
    g_autofree gchar *header = g_strconcat ("Basic ", encoded, NULL);

    soup_message_headers_replace (
        soup_message_get_request_headers (message), "Authorization", header);
  }
}

static gboolean
post (Webhook *self, GBytes *body, GError **error)
{
  g_autoptr (SoupMessage) message = soup_message_new (SOUP_METHOD_POST, self->url->location);
  g_autoptr (GError) cause = NULL;

  if (!message) {
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "the address is not valid");
    return FALSE;
  }
  prepare (self, message);
  soup_message_set_request_body_from_bytes (message, "application/json", body);

  g_autoptr (GInputStream) reply = soup_session_send (self->session, message, self->cancel, &cause);
  const guint status = soup_message_get_status (message);
  const gboolean may_pass = SOUP_STATUS_IS_SERVER_ERROR (status) ||
      status == SOUP_STATUS_REQUEST_TIMEOUT || status == TOO_MANY_REQUESTS;

  if (!reply) {
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, cause->message);
    return FALSE;
  }
  g_input_stream_close (reply, self->cancel, NULL);
  if (!SOUP_STATUS_IS_SUCCESSFUL (status))
    g_set_error (error, G_IO_ERROR, may_pass ? G_IO_ERROR_FAILED : G_IO_ERROR_INVALID_DATA,
        "it answers %u %s", status, soup_status_get_phrase (status));
  return SOUP_STATUS_IS_SUCCESSFUL (status);
}

static void
leave_context (Webhook *self)
{
  while (g_main_context_iteration (self->context, FALSE))
    continue;
  g_main_context_pop_thread_default (self->context);
}

static gboolean
webhook_send (GstClTransport *transport, const gchar *json, GBytes *jpeg, GError **error)
{
  Webhook *self = (Webhook *) transport;
  g_autoptr (GBytes) body = make_body (json, jpeg);

  g_main_context_push_thread_default (self->context);
  if (!self->session)
    self->session = soup_session_new_with_options ("timeout", GST_CL_RECEIVER_TIMEOUT, "user-agent",
        "gst-clvision", "proxy-resolver", NULL, NULL);

  const gboolean sent = post (self, body, error);

  leave_context (self);
  return sent;
}

static void
webhook_free (GstClTransport *transport)
{
  Webhook *self = (Webhook *) transport;

  g_main_context_push_thread_default (self->context);
  g_clear_object (&self->session);
  leave_context (self);
  g_main_context_unref (self->context);
  gst_cl_url_unref (self->url);
  g_free (self->ca_file);
  g_object_unref (self->cancel);
  g_free (self);
}

GstClTransport *
gst_cl_webhook_new (const GstClReceiver *receiver, GCancellable *cancel)
{
  Webhook *self = g_new (Webhook, 1);

  *self = (Webhook){ { webhook_send, .free = webhook_free }, gst_cl_url_ref (receiver->url),
    g_strdup (receiver->ca_file), g_object_ref (cancel), .context = g_main_context_new () };
  return &self->parent;
}
