/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small web server, for the main thread. Before any handler, it refuses requests that name
 * another host, come from another origin's page, or lack the password. */
#pragma once

#include <libsoup/soup.h>

typedef struct WebServer WebServer;

/* It must reply, or pause @message. @query is never NULL, and holds valid UTF-8. */
typedef void (*WebHandler) (SoupServerMessage *message, GHashTable *query, gpointer data);

/* Port 0 takes any that is free. */
WebServer *web_server_new (GInetSocketAddress *address, GError **error);
void web_server_free (WebServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (WebServer, web_server_free)

/* @hosts are more names under which it may be reached. Both may be NULL; but without a password, it
 * answers only on a loopback address. */
void web_server_set_access (WebServer *server, const gchar *password, const gchar *const *hosts);

/* Ends with a slash. */
gchar *web_server_get_url (WebServer *server);

/* For exactly this @path. A handler of GET also serves HEAD. */
void web_server_add (
    WebServer *server, const gchar *method, const gchar *path, WebHandler handler, gpointer data);

/* Serves the files of that folder of the embedded resources, and its index.html also as /. */
void web_server_add_files (WebServer *server, const gchar *folder);

void web_reply (SoupServerMessage *message, const gchar *type, GBytes *body);
void web_reply_text (SoupServerMessage *message, const gchar *type, const gchar *body);
void web_refuse (SoupServerMessage *message, guint status, const gchar *reason);
