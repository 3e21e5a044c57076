/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The web page, and what it asks for. */
#include "page.h"

#include "drawing.h"
#include "gstclsnapshot.h"
#include "metrics.h"
#include "siteshapes.h"

#define MAX_PICTURE_SIDE 1280

/* A camera's live picture. All who look at one frame share its JPEG. */
typedef struct {
  GstClSnapshotEncoder *encoder;
  GstSample *picture;
  GBytes *jpeg;
} View;

struct Page {
  const Watch *watch;
  GSourceFunc saved;
  gpointer data;
  WebServer *server;
  Drawing drawing;
  GHashTable *views; /* by the camera's name */
};

static void
free_view (gpointer data)
{
  View *view = data;

  gst_cl_snapshot_encoder_free (view->encoder);
  g_clear_pointer (&view->picture, gst_sample_unref);
  g_clear_pointer (&view->jpeg, g_bytes_unref);
  g_free (view);
}

static GBytes *
encode (Page *self, const Camera *camera, GstSample *picture, GError **error)
{
  const gchar *name = camera_get_settings (camera)->name;
  View *view = g_hash_table_lookup (self->views, name);

  if (!view) {
    view = g_new0 (View, 1);
    view->encoder = gst_cl_snapshot_encoder_new (MAX_PICTURE_SIDE, FALSE);
    g_hash_table_insert (self->views, g_strdup (name), view);
  }
  if (view->picture != picture || !view->jpeg) {
    g_clear_pointer (&view->jpeg, g_bytes_unref);
    g_clear_pointer (&view->picture, gst_sample_unref);
    view->picture = gst_sample_ref (picture);
    view->jpeg = gst_cl_snapshot_encode (view->encoder, picture, error);
    health_add (camera_get_health (camera), COUNT_PICTURES, 1);
  }
  return view->jpeg;
}

static void
get_picture (SoupServerMessage *message, GHashTable *query, gpointer data)
{
  Page *self = data;
  Camera *camera = watch_find_camera (self->watch, g_hash_table_lookup (query, "camera"));
  g_autoptr (GstSample) picture = camera ? camera_dup_picture (camera) : NULL;
  g_autoptr (GError) error = NULL;
  GBytes *jpeg = picture ? encode (self, camera, picture, &error) : NULL;
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (message);
  gint width = 0, height = 0;

  if (!camera) {
    web_refuse (message, SOUP_STATUS_NOT_FOUND, "There is no such camera.");
    return;
  }
  if (!jpeg) {
    web_refuse (message, SOUP_STATUS_SERVICE_UNAVAILABLE,
        error ? error->message : "Waiting for the camera");
    return;
  }
  gst_structure_get (gst_caps_get_structure (gst_sample_get_caps (picture), 0), "width", G_TYPE_INT,
      &width, "height", G_TYPE_INT, &height, NULL);

  g_autofree gchar *size = g_strdup_printf ("%dx%d", width, height);

  soup_message_headers_replace (headers, "X-Frame-Size", size);
  soup_message_headers_replace (headers, "X-Live", "1");
  web_reply (message, "image/jpeg", jpeg);
}

static void
get_snapshot (SoupServerMessage *message, GHashTable *query, gpointer self)
{
  const gchar *id = g_hash_table_lookup (query, "id");
  g_autoptr (GBytes) jpeg = id
      ? history_dup_snapshot (((Page *) self)->watch->history, g_ascii_strtoll (id, NULL, 10))
      : NULL;

  if (jpeg)
    web_reply (message, "image/jpeg", jpeg);
  else
    web_refuse (message, SOUP_STATUS_NOT_FOUND, "That event is no longer among the recent ones.");
}

static JsonArray *
list_troubles (Camera *camera)
{
  JsonArray *list = json_array_new ();
  GstClOutboxStats stats;

  for (Trouble trouble = 0; trouble < N_TROUBLES; trouble++) {
    g_autofree gchar *text = health_dup_trouble (camera_get_health (camera), trouble);

    if (text)
      json_array_add_string_element (list, text);
  }
  for (Receiver receiver = 0; receiver < N_RECEIVERS; receiver++) {
    g_autofree gchar *text = camera_get_stats (camera, receiver, &stats) && stats.is_away
        ? g_strdup_printf ("%s is away: %u events wait", RECEIVER_NAMES[receiver], stats.waiting)
        : NULL;

    if (text)
      json_array_add_string_element (list, text);
  }
  return list;
}

static JsonObject *
describe_camera (Camera *camera)
{
  JsonObject *object = json_object_new ();
  Health *health = camera_get_health (camera);
  g_autofree gchar *shapes = site_shapes_to_json (camera_get_settings (camera));

  json_object_set_string_member (object, "name", camera_get_settings (camera)->name);
  json_object_set_boolean_member (object, "up", health_get (health, GAUGE_UP) > 0);
  json_object_set_boolean_member (object, "motion", health_get (health, GAUGE_MOTION) > 0);
  json_object_set_boolean_member (object, "recording", health_get (health, GAUGE_RECORDING) > 0);
  json_object_set_array_member (object, "troubles", list_troubles (camera));
  json_object_set_member (object, "shapes", json_from_string (shapes, NULL));
  return object;
}

static void
get_status (SoupServerMessage *message, GHashTable *query, gpointer self)
{
  const Watch *watch = ((Page *) self)->watch;
  g_autoptr (JsonObject) status = json_object_new ();
  JsonArray *cameras = json_array_new ();

  for (guint i = 0; i < watch->cameras->len; i++)
    json_array_add_object_element (
        cameras, describe_camera (g_ptr_array_index (watch->cameras, i)));
  json_object_set_array_member (status, "cameras", cameras);
  json_object_set_array_member (status, "events", history_list (watch->history));

  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), status);
  g_autofree gchar *json = json_to_string (root, FALSE);

  web_reply_text (message, "application/json", json);
}

static void
get_metrics (SoupServerMessage *message, GHashTable *query, gpointer self)
{
  g_autofree gchar *text = metrics_describe (((Page *) self)->watch);

  web_reply_text (message, METRICS_TYPE, text);
}

static gboolean
has_camera (const gchar *camera, gpointer self)
{
  return watch_find_camera (((Page *) self)->watch, camera) != NULL;
}

/* A reload may free this page, so it waits until the request is over. */
static void
on_saved (const gchar *camera, gpointer data)
{
  const Page *self = data;

  g_idle_add (self->saved, self->data);
}

Page *
page_new (const Site *site, const Watch *watch, GSourceFunc saved, gpointer data, GError **error)
{
  WebServer *server = web_server_new (site->listen, error);

  if (!server) {
    g_prefix_error (error, "%s: the web page cannot start: ", site->path);
    return NULL;
  }

  Page *self = g_new (Page, 1);
  g_autofree gchar *url = web_server_get_url (server);

  *self = (Page){ watch, saved, data, server,
    { g_intern_string (site->path), has_camera, on_saved, self },
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_view) };
  page_update (self, site);
  drawing_serve (server, &self->drawing);
  web_server_add_files (server, "/clvision/watch");
  web_server_add (server, "GET", "/status", get_status, self);
  web_server_add (server, "GET", "/picture", get_picture, self);
  web_server_add (server, "GET", "/snapshot", get_snapshot, self);
  web_server_add (server, "GET", "/metrics", get_metrics, self);
  g_print ("The web page is at %s\n", url);
  return self;
}

void
page_free (Page *self)
{
  web_server_free (self->server);
  g_hash_table_unref (self->views);
  g_free (self);
}

void
page_update (Page *self, const Site *site)
{
  web_server_set_access (self->server, site->password, (const gchar *const *) site->hosts);
  g_hash_table_remove_all (self->views);
}
