/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --draw. */
#include "draw.h"

#include "drawing.h"
#include "footage.h"
#include "inputs.h"
#include "siteshapes.h"
#include "thumbnail.h"

#include <glib-unix.h>
#include <signal.h>

/* A recording's first frames are often black. */
#define SHOWN_TIME (2 * GST_SECOND)
#define PICTURE_SIZE 3840

#define NEW_CAMERA "camera"

typedef struct {
  const Survey *survey;
  gchar *camera;
  GstBuffer *frame;
  GstVideoInfo info;
  GBytes *picture;
} Session;

static void
session_clear (Session *self)
{
  g_free (self->camera);
  gst_clear_buffer (&self->frame);
  g_bytes_unref (self->picture);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Session, session_clear)

static gboolean
choose_camera (Session *self, GError **error)
{
  const Survey *survey = self->survey;
  g_autofree gchar *shapes = site_shapes_load (survey->site_path, NEW_CAMERA, error);
  /* A file that is valid for drawing fails here if it has no cameras yet. */
  g_autoptr (Site) site = shapes ? site_read (survey->site_path, SITE_VISION, NULL) : NULL;
  guint index;

  if (survey->camera_name || !site)
    self->camera = g_strdup (survey->camera_name ? survey->camera_name : NEW_CAMERA);
  else if (survey_choose_camera (survey, site, &index, error))
    self->camera = g_strdup (((const SiteCamera *) site->cameras->pdata[index])->name);
  return !*error;
}

static gboolean
keep_frame (GstBuffer *frame, gpointer data, GError **error)
{
  Session *self = data;

  gst_clear_buffer (&self->frame);
  self->frame = frame;
  return GST_BUFFER_PTS (frame) < SHOWN_TIME || REFUSE (error, "That is enough");
}

static gboolean
read_picture (Session *self, const gchar *path, GError **error)
{
  g_autoptr (Footage) footage = footage_open (path, NULL, NULL, error);
  g_autoptr (GstCaps) caps = footage ? footage_make_caps (footage) : NULL;

  if (footage)
    footage_play (footage, keep_frame, NULL, self, error);
  if (self->frame) {
    g_clear_error (error);
    gst_video_info_from_caps (&self->info, caps);
    self->picture = thumbnail_encode (self->frame, &self->info,
        (GstVideoRectangle){ 0, 0, self->info.width, self->info.height }, PICTURE_SIZE, error);
  }
  g_prefix_error (error, "%s: ", path);
  return self->picture != NULL;
}

static gboolean
read_first_video (Session *self, GError **error)
{
  g_autoptr (GArray) inputs = inputs_list (self->survey->paths, self->survey->folder, error);

  for (guint i = 0; inputs && i < inputs->len; i++) {
    const Input *input = &g_array_index (inputs, Input, i);

    if (input->was_named || inputs_has_ending (input->name, VIDEO_ENDINGS))
      return read_picture (self, input->path, error);
  }
  return inputs && REFUSE (error, "There is no video in %s", self->survey->paths[0]);
}

static void
get_picture (SoupServerMessage *message, GHashTable *query, gpointer data)
{
  const Session *self = data;
  g_autofree gchar *size = g_strdup_printf ("%dx%d", self->info.width, self->info.height);

  soup_message_headers_replace (
      soup_server_message_get_response_headers (message), "X-Frame-Size", size);
  web_reply (message, "image/jpeg", self->picture);
}

static gboolean
has_camera (const gchar *camera, gpointer data)
{
  return g_str_equal (camera, ((const Session *) data)->camera);
}

static void
saved (const gchar *camera, gpointer data)
{
  g_print ("Saved %s. To count, press Ctrl-C, and run this again without --draw.\n",
      ((const Session *) data)->survey->site_path);
}

static gboolean
quit (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_CONTINUE;
}

gboolean
draw_run (const Survey *survey, GError **error)
{
  g_auto (Session) self = { survey };

  if (!choose_camera (&self, error) || !read_first_video (&self, error))
    return FALSE;

  const Drawing drawing = { survey->site_path, has_camera, saved, &self };
  g_autoptr (GSocketAddress) address = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (WebServer) server = web_server_new (G_INET_SOCKET_ADDRESS (address), error);

  if (!server)
    return FALSE;

  g_autofree gchar *root = web_server_get_url (server),
                   *name = g_uri_escape_string (self.camera, NULL, FALSE),
                   *url = g_strconcat (root, "draw.html?camera=", name, NULL);
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  drawing_serve (server, &drawing);
  web_server_add (server, "GET", "/picture", get_picture, &self);
  g_unix_signal_add (SIGINT, quit, loop);
  g_unix_signal_add (SIGTERM, quit, loop);
  g_print ("Draw and save at %s\n", url);
  if (g_getenv ("DISPLAY") || g_getenv ("WAYLAND_DISPLAY"))
    g_app_info_launch_default_for_uri (url, NULL, NULL);
  g_main_loop_run (loop);
  return TRUE;
}
