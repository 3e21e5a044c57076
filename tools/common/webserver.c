/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small web server, and who may use it. */
#include "webserver.h"

#define MAX_BODY (256 * 1024)

/* An address may send so many wrong passwords in a period. */
#define MAX_FAILURES 10
#define FAILURE_PERIOD (60 * G_TIME_SPAN_SECOND)

typedef struct {
  WebHandler handler;
  gpointer data;
} Route;

struct WebServer {
  SoupServer *soup;
  gboolean is_loopback;
  gchar *password_hash; /* so that the time of a comparison tells nothing */
  GStrv hosts;
  GHashTable *routes; /* by method and path */
  GHashTable *files; /* GBytes, by path */
  GHashTable *failures; /* counts, by address */
  gint64 failures_since;
};

void
web_reply (SoupServerMessage *message, const gchar *type, GBytes *body)
{
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_message_headers_replace (
      soup_server_message_get_response_headers (message), "Content-Type", type);
  if (g_bytes_get_size (body) > 0)
    soup_message_body_append_bytes (soup_server_message_get_response_body (message), body);
}

void
web_reply_text (SoupServerMessage *message, const gchar *type, const gchar *body)
{
  g_autoptr (GBytes) bytes = g_bytes_new (body, strlen (body));

  web_reply (message, type, bytes);
}

void
web_refuse (SoupServerMessage *message, guint status, const gchar *reason)
{
  web_reply_text (message, "text/plain; charset=utf-8", reason);
  soup_server_message_set_status (message, status, NULL);
}

static const gchar *
get_header (SoupServerMessage *message, const gchar *name)
{
  return soup_message_headers_get_one (soup_server_message_get_request_headers (message), name);
}

/* Another site can point a name of its own at this address, and its pages then count as ours. It
 * cannot do that with a number, or with one of our names. */
static gboolean
is_own_host (const WebServer *server, const gchar *header)
{
  g_autofree gchar *url = g_strconcat ("http://", header, NULL), *host = NULL;
  g_autofree gchar *local_name = g_strconcat (g_get_host_name (), ".local", NULL);

  if (!header || !g_uri_split_network (url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
    return FALSE;

  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (host);

  for (gchar **name = server->hosts; name && *name; name++) {
    if (g_ascii_strcasecmp (host, *name) == 0)
      return TRUE;
  }
  if (address)
    return !server->is_loopback || g_inet_address_get_is_loopback (address);
  return g_ascii_strcasecmp (host, "localhost") == 0 ||
      (!server->is_loopback &&
          (g_ascii_strcasecmp (host, g_get_host_name ()) == 0 ||
              g_ascii_strcasecmp (host, local_name) == 0));
}

/* A link on another site may open a page, but that site may not fetch or embed anything. */
static gboolean
is_own_origin (SoupServerMessage *message)
{
  const gchar *origin = get_header (message, "Origin"),
              *site = get_header (message, "Sec-Fetch-Site");
  const gchar *authority = origin ? strstr (origin, "://") : NULL;

  if (origin &&
      !(authority &&
          g_ascii_strcasecmp (authority + strlen ("://"), get_header (message, "Host")) == 0))
    return FALSE;
  return !site || g_str_equal (site, "same-origin") || g_str_equal (site, "none") ||
      (g_strcmp0 (get_header (message, "Sec-Fetch-Dest"), "document") == 0 &&
          soup_server_message_get_method (message) == SOUP_METHOD_GET);
}

/* HTTP's Basic scheme, with any user name. */
static gboolean
has_password (const WebServer *server, const gchar *header)
{
  if (g_ascii_strncasecmp (header, "Basic ", strlen ("Basic ")) != 0)
    return FALSE;

  gsize size;
  g_autofree guchar *pair = g_base64_decode (header + strlen ("Basic "), &size);
  const guchar *colon = size > 0 ? memchr (pair, ':', size) : NULL;
  g_autofree gchar *hash = colon
      ? g_compute_checksum_for_data (G_CHECKSUM_SHA256, colon + 1, pair + size - colon - 1)
      : NULL;

  return hash && g_strcmp0 (hash, server->password_hash) == 0;
}

static gboolean
check_password (WebServer *server, SoupServerMessage *message)
{
  const gchar *header = get_header (message, "Authorization"),
              *address = soup_server_message_get_remote_host (message);

  if (!server->password_hash && server->is_loopback)
    return TRUE;
  if (g_get_monotonic_time () - server->failures_since > FAILURE_PERIOD) {
    g_hash_table_remove_all (server->failures);
    server->failures_since = g_get_monotonic_time ();
  }

  const guint failures =
      address ? GPOINTER_TO_UINT (g_hash_table_lookup (server->failures, address)) : MAX_FAILURES;

  if (failures >= MAX_FAILURES) {
    web_refuse (message, 429, "Too many wrong passwords. Try again in a minute.");
    return FALSE;
  }
  if (header && has_password (server, header))
    return TRUE;
  if (header)
    g_hash_table_replace (server->failures, g_strdup (address), GUINT_TO_POINTER (failures + 1));
  soup_message_headers_replace (soup_server_message_get_response_headers (message),
      "WWW-Authenticate", "Basic realm=\"gst-clvision\", charset=\"UTF-8\"");
  web_refuse (
      message, SOUP_STATUS_UNAUTHORIZED, "This page needs its password. Any user name will do.");
  return FALSE;
}

static gboolean
admit (WebServer *server, SoupServerMessage *message)
{
  SoupMessageHeaders *headers = soup_server_message_get_request_headers (message);

  if (!is_own_host (server, get_header (message, "Host")))
    web_refuse (message, SOUP_STATUS_FORBIDDEN,
        "This server does not know that name. Add it to hosts, under web in the site file.");
  else if (!is_own_origin (message))
    web_refuse (message, SOUP_STATUS_FORBIDDEN, "Requests from other sites are refused.");
  else if (get_header (message, "Transfer-Encoding") ||
      soup_message_headers_get_content_length (headers) > MAX_BODY)
    web_refuse (message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
        "A request must state its length, which is 256 KiB at most.");
  else
    return check_password (server, message);
  return FALSE;
}

/* Once a message has a status, libsoup calls no other handler. */
static void
on_headers (SoupServer *soup, SoupServerMessage *message, const gchar *path, GHashTable *query,
    gpointer server)
{
  static const gchar *const always[][2] = {
    { "Content-Security-Policy",
        "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; "
        "form-action 'none'" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "X-Content-Type-Options", "nosniff" },
    { "Cache-Control", "no-store" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (always); i++)
    soup_message_headers_replace (
        soup_server_message_get_response_headers (message), always[i][0], always[i][1]);
  if (!admit (server, message))
    soup_message_body_set_accumulate (soup_server_message_get_request_body (message), FALSE);
}

static const gchar *
type_of (const gchar *path)
{
  static const gchar *const types[][2] = { { ".css", "text/css" }, { ".js", "text/javascript" },
    { ".svg", "image/svg+xml" } };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++) {
    if (g_str_has_suffix (path, types[i][0]))
      return types[i][1];
  }
  return "text/html; charset=utf-8";
}

static gboolean
is_not_text (gpointer key, gpointer value, gpointer data)
{
  return !g_utf8_validate (value, -1, NULL);
}

static void
on_request (SoupServer *soup, SoupServerMessage *message, const gchar *path, GHashTable *query,
    gpointer data)
{
  const WebServer *server = data;
  const gchar *method = soup_server_message_get_method (message);
  const gboolean reads = method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD;
  g_autofree gchar *key = g_strconcat (reads ? "GET" : method, " ", path, NULL);
  g_autoptr (GHashTable) fields =
      query ? g_hash_table_ref (query) : g_hash_table_new (g_str_hash, g_str_equal);
  const Route *route = g_hash_table_lookup (server->routes, key);
  GBytes *file =
      g_hash_table_lookup (server->files, g_str_equal (path, "/") ? "/index.html" : path);

  g_hash_table_foreach_remove (fields, is_not_text, NULL);
  if (route)
    route->handler (message, fields, route->data);
  else if (reads && file)
    web_reply (message, type_of (path), file);
  else
    web_refuse (message, SOUP_STATUS_NOT_FOUND, "There is no such page.");
}

WebServer *
web_server_new (GInetSocketAddress *address, GError **error)
{
  g_autoptr (WebServer) server = g_new (WebServer, 1);

  *server = (WebServer){ soup_server_new (NULL, NULL),
    g_inet_address_get_is_loopback (g_inet_socket_address_get_address (address)),
    .routes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .files =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .failures = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  soup_server_add_early_handler (server->soup, NULL, on_headers, server, NULL);
  soup_server_add_handler (server->soup, NULL, on_request, server, NULL);
  return soup_server_listen (server->soup, G_SOCKET_ADDRESS (address), 0, error)
      ? g_steal_pointer (&server)
      : NULL;
}

void
web_server_free (WebServer *server)
{
  soup_server_disconnect (server->soup);
  g_object_unref (server->soup);
  g_free (server->password_hash);
  g_strfreev (server->hosts);
  g_hash_table_unref (server->routes);
  g_hash_table_unref (server->files);
  g_hash_table_unref (server->failures);
  g_free (server);
}

void
web_server_set_access (WebServer *server, const gchar *password, const gchar *const *hosts)
{
  g_free (server->password_hash);
  g_strfreev (server->hosts);
  server->password_hash =
      password ? g_compute_checksum_for_string (G_CHECKSUM_SHA256, password, -1) : NULL;
  server->hosts = g_strdupv ((GStrv) hosts);
}

gchar *
web_server_get_url (WebServer *server)
{
  GSList *uris = soup_server_get_uris (server->soup);
  gchar *url = g_uri_to_string (uris->data);

  g_slist_free_full (uris, (GDestroyNotify) g_uri_unref);
  return url;
}

void
web_server_add (
    WebServer *server, const gchar *method, const gchar *path, WebHandler handler, gpointer data)
{
  const Route route = { handler, data };

  g_hash_table_replace (
      server->routes, g_strconcat (method, " ", path, NULL), g_memdup2 (&route, sizeof route));
}

void
web_server_add_files (WebServer *server, const gchar *folder)
{
  g_auto (GStrv) names = g_resources_enumerate_children (folder, 0, NULL);

  for (gchar **name = names; *name; name++) {
    gchar *path = g_strconcat ("/", *name, NULL);
    g_autofree gchar *embedded = g_strconcat (folder, path, NULL);

    g_hash_table_replace (server->files, path, g_resources_lookup_data (embedded, 0, NULL));
  }
}
