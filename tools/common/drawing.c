/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The drawing page, and /shapes, from which it loads and to which it saves. */
#include "drawing.h"

#include "siteshapes.h"

/* The file is read for each request, since it may have been edited. Returns NULL after refusing. */
static gchar *
load (SoupServerMessage *message, const gchar *camera, const Drawing *drawing)
{
  g_autoptr (GError) error = NULL;

  if (!camera || !drawing->has_camera (camera, drawing->data)) {
    web_refuse (message, SOUP_STATUS_NOT_FOUND, "There is no such camera.");
    return NULL;
  }

  gchar *json = site_shapes_load (drawing->path, camera, &error);

  if (!json)
    web_refuse (message, SOUP_STATUS_CONFLICT, error->message);
  return json;
}

static gchar *
make_tag (const gchar *json)
{
  g_autofree gchar *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, json, -1);

  return g_strdup_printf ("\"%s\"", hash);
}

static void
get_shapes (SoupServerMessage *message, GHashTable *query, gpointer drawing)
{
  g_autofree gchar *json = load (message, g_hash_table_lookup (query, "camera"), drawing);
  g_autofree gchar *tag = json ? make_tag (json) : NULL;

  if (!json)
    return;
  soup_message_headers_replace (soup_server_message_get_response_headers (message), "ETag", tag);
  web_reply_text (message, "application/json", json);
}

static void
put_shapes (SoupServerMessage *message, GHashTable *query, gpointer data)
{
  const Drawing *drawing = data;
  const gchar *camera = g_hash_table_lookup (query, "camera");
  const gchar *expected =
      soup_message_headers_get_one (soup_server_message_get_request_headers (message), "If-Match");
  const SoupMessageBody *body = soup_server_message_get_request_body (message);
  g_autofree gchar *json = load (message, camera, drawing), *tag = json ? make_tag (json) : NULL;
  g_autoptr (GError) error = NULL;

  if (!json)
    return;
  if (expected && !g_str_equal (expected, tag)) {
    web_refuse (message, SOUP_STATUS_PRECONDITION_FAILED,
        "Somebody has changed these shapes in the meantime. Load this page again.");
  } else if (!site_shapes_save (drawing->path, camera, body->data, body->length, &error)) {
    web_refuse (message, SOUP_STATUS_UNPROCESSABLE_ENTITY, error->message);
  } else {
    get_shapes (message, query, data);
    drawing->saved (camera, drawing->data);
  }
}

void
drawing_serve (WebServer *server, const Drawing *drawing)
{
  web_server_add_files (server, "/clvision/drawing");
  web_server_add (server, "GET", "/shapes", get_shapes, (gpointer) drawing);
  web_server_add (server, "PUT", "/shapes", put_shapes, (gpointer) drawing);
}
