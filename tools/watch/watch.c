/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cameras of a site file, as that file changes. */
#include "watch.h"

#include "sitevision.h"

#define END_PATIENCE (20 * G_TIME_SPAN_SECOND)

Watch *
watch_new (void)
{
  const Watch watch = { NULL, g_ptr_array_new (), history_new (), g_ptr_array_new () };

  return g_memdup2 (&watch, sizeof watch);
}

static void
free_ended (Watch *self)
{
  for (guint i = self->leaving->len; i-- > 0;) {
    if (camera_has_ended (g_ptr_array_index (self->leaving, i)))
      camera_free (g_ptr_array_remove_index (self->leaving, i));
  }
}

/* Stops and empties @cameras. */
static void
dismiss (Watch *self, GPtrArray *cameras, gboolean withdraws)
{
  for (guint i = 0; i < cameras->len; i++)
    camera_stop (g_ptr_array_index (cameras, i), withdraws);
  g_ptr_array_extend_and_steal (self->leaving, cameras);
}

gboolean
watch_finish (Watch *self)
{
  const gint64 deadline = g_get_monotonic_time () + END_PATIENCE;

  g_clear_pointer (&self->retention, retention_stop);
  dismiss (self, self->cameras, FALSE);
  for (free_ended (self); self->leaving->len > 0; free_ended (self)) {
    if (g_get_monotonic_time () > deadline) {
      health_warn ("It does not stop", camera_get_health (g_ptr_array_index (self->leaving, 0)));
      return FALSE;
    }
    g_usleep (10 * G_TIME_SPAN_MILLISECOND);
  }
  g_ptr_array_unref (self->leaving);
  history_free (self->history);
  g_clear_pointer (&self->site, site_unref);
  g_free (self);
  return TRUE;
}

/* Loading a model takes a while, and most cameras of a site have the same. */
static GStrv
load_labels (const Site *site, const GPtrArray *earlier, GError **error)
{
  const SiteCamera *camera = g_ptr_array_index (site->cameras, earlier->len);

  for (guint i = 0; i < earlier->len; i++) {
    const SiteCamera *other = g_ptr_array_index (site->cameras, i);

    if (g_strcmp0 (camera->model, other->model) == 0 &&
        g_strv_equal (
            (const gchar *const *) camera->labels, (const gchar *const *) other->labels) &&
        gst_structure_is_equal (camera->detector, other->detector))
      return g_strdupv (g_ptr_array_index (earlier, i));
  }
  return site_vision_load_labels (camera, error);
}

GPtrArray *
watch_check_site (const Site *site, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  gboolean is_valid = (!site->mqtt || gst_cl_transport_find (site->mqtt, error)) &&
      (!site->webhook || gst_cl_transport_find (site->webhook, error));

  while (is_valid && all->len < site->cameras->len) {
    GStrv labels = load_labels (site, all, error);

    is_valid = labels != NULL;
    g_ptr_array_add (all, labels);
  }
  if (!is_valid)
    g_prefix_error (error, "%s: ", site->path);
  return is_valid ? g_steal_pointer (&all) : NULL;
}

static gboolean
are_same_urls (const GstClUrl *a, const GstClUrl *b)
{
  return a && b ? g_str_equal (a->location, b->location) && g_strcmp0 (a->user, b->user) == 0 &&
          g_strcmp0 (a->password, b->password) == 0
                : a == b;
}

static gboolean
have_same_sensors (const Site *a, const Site *b)
{
  return g_strcmp0 (a->discovery, b->discovery) == 0 &&
      g_strcmp0 (a->mqtt ? a->mqtt->location : NULL, b->mqtt ? b->mqtt->location : NULL) == 0;
}

static gboolean
have_same_outputs (const Site *a, const Site *b)
{
  return have_same_sensors (a, b) && are_same_urls (a->mqtt, b->mqtt) &&
      are_same_urls (a->webhook, b->webhook) && g_str_equal (a->folder, b->folder) &&
      g_strcmp0 (a->ca_file, b->ca_file) == 0;
}

static gboolean
has_name (gconstpointer camera, gconstpointer name)
{
  return g_strcmp0 (camera_get_settings (camera)->name, name) == 0;
}

/* NULL if there is none. */
static Camera *
take_camera (GPtrArray *cameras, const gchar *name)
{
  guint index;

  return g_ptr_array_find_with_equal_func (cameras, name, has_name, &index)
      ? g_ptr_array_remove_index (cameras, index)
      : NULL;
}

void
watch_apply (Watch *self, Site *site, const GPtrArray *labels)
{
  g_autoptr (Site) before = self->site;
  GPtrArray *running = self->cameras;

  self->site = site_ref (site);
  self->cameras = g_ptr_array_new ();
  free_ended (self);
  for (guint i = 0; i < site->cameras->len; i++) {
    const SiteCamera *settings = g_ptr_array_index (site->cameras, i);
    Camera *old = take_camera (running, settings->name);

    if (old && have_same_outputs (before, site) &&
        g_str_equal (camera_get_settings (old)->digest, settings->digest)) {
      g_ptr_array_add (self->cameras, old);
      continue;
    }
    if (old)
      camera_stop (old, !have_same_sensors (before, site));
    g_ptr_array_add (self->cameras,
        camera_new (site, settings, g_strdupv (g_ptr_array_index (labels, i)), self->history,
            old ? old : take_camera (self->leaving, settings->name)));
  }
  dismiss (self, running, TRUE);
  if (self->retention)
    retention_set_site (self->retention, site);
  else
    self->retention = retention_new (site);
}

Camera *
watch_find_camera (const Watch *self, const gchar *name)
{
  guint index;

  return g_ptr_array_find_with_equal_func (self->cameras, name, has_name, &index)
      ? g_ptr_array_index (self->cameras, index)
      : NULL;
}
