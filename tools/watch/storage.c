/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of the command's files, and their removal by age and size. */
#include "storage.h"

#include <errno.h>
#include <glib/gstdio.h>

#define CHECKSUM_LENGTH 8

/* Between two sweeps lie this many times as long as the last one took, within these bounds. */
#define REST_FACTOR 1000
#define SHORTEST_REST (5 * G_TIME_SPAN_SECOND)
#define LONGEST_REST (5 * G_TIME_SPAN_MINUTE)

typedef struct {
  gchar *path;
  gdouble time; /* of its last change, in seconds */
  gint64 size;
} OwnFile;

struct Retention {
  GAsyncQueue *orders; /* each a Site, or this struct itself for a stop */
};

static GMutex in_use_lock;
static GSList *in_use_paths;

static gchar *
make_name (const gchar *camera, const gchar *stamp, const gchar *extension)
{
  g_autofree gchar *text = g_strjoin ("/", "gst-clvision", camera, stamp, extension, NULL);
  g_autofree gchar *checksum = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);

  return g_strdup_printf ("%s_%.*s.%s", stamp, CHECKSUM_LENGTH, checksum, extension);
}

gchar *
storage_make_path (const gchar *folder, gboolean is_daily, const gchar *extension)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree gchar *stamp = g_date_time_format (now, is_daily ? "%F" : "%F_%H-%M-%S_%f");
  g_autofree gchar *camera = g_path_get_basename (folder);
  g_autofree gchar *name = make_name (camera, stamp, extension);

  return g_build_filename (folder, name, NULL);
}

static gboolean
is_own (const gchar *camera, const gchar *name)
{
  const gchar *checksum = strrchr (name, '_'), *dot = strrchr (name, '.');
  g_autofree gchar *stamp = checksum && dot ? g_strndup (name, checksum - name) : NULL;
  g_autofree gchar *expected = stamp ? make_name (camera, stamp, dot + 1) : NULL;

  return g_strcmp0 (name, expected) == 0;
}

void
storage_set_in_use (const gchar *path, gboolean in_use)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&in_use_lock);
  GSList *link = g_slist_find_custom (in_use_paths, path, (GCompareFunc) strcmp);

  if (in_use) {
    in_use_paths = g_slist_prepend (in_use_paths, g_strdup (path));
  } else if (link) {
    g_free (link->data);
    in_use_paths = g_slist_delete_link (in_use_paths, link);
  }
}

static gboolean
is_in_use (const gchar *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&in_use_lock);

  return g_slist_find_custom (in_use_paths, path, (GCompareFunc) strcmp) != NULL;
}

static void
list_camera (GArray *files, const gchar *top, const gchar *camera)
{
  g_autofree gchar *folder = g_build_filename (top, camera, NULL);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  GStatBuf status;

  for (const gchar *name; entries && (name = g_dir_read_name (entries));) {
    g_autofree gchar *path = is_own (camera, name) ? g_build_filename (folder, name, NULL) : NULL;

    if (path && g_lstat (path, &status) == 0 && S_ISREG (status.st_mode)) {
      const OwnFile file = { g_steal_pointer (&path),
        (gdouble) status.st_mtim.tv_sec + 1e-9 * (gdouble) status.st_mtim.tv_nsec, status.st_size };

      g_array_append_val (files, file);
    }
  }
}

static gint
compare_times (gconstpointer first, gconstpointer second)
{
  const OwnFile *a = first, *b = second;

  return (a->time > b->time) - (a->time < b->time);
}

/* It also visits the folders of cameras that the site no longer has. */
static void
sweep (const Site *site)
{
  g_autoptr (GArray) files = g_array_new (FALSE, FALSE, sizeof (OwnFile));
  g_autoptr (GDir) cameras = g_dir_open (site->folder, 0, NULL);
  const gdouble oldest =
      ((gdouble) g_get_real_time () - site->keep_days * G_TIME_SPAN_DAY) / G_TIME_SPAN_SECOND;
  gdouble excess = -1e9 * site->keep_gigabytes;
  guint removed = 0;

  for (const gchar *camera; cameras && (camera = g_dir_read_name (cameras));)
    list_camera (files, site->folder, camera);
  g_array_sort (files, compare_times);
  for (guint i = 0; i < files->len; i++)
    excess += (gdouble) g_array_index (files, OwnFile, i).size;
  for (guint i = 0; i < files->len; i++) {
    const OwnFile *file = &g_array_index (files, OwnFile, i);
    g_autofree gchar *path = file->path;

    if ((excess <= 0 && file->time >= oldest) || is_in_use (path))
      continue;
    /* One that cannot be removed must not cost newer ones their place. */
    excess -= (gdouble) file->size;
    if (g_unlink (path) == 0)
      removed++;
    else if (errno != ENOENT)
      g_printerr ("%s cannot be removed: %s\n", path, g_strerror (errno));
  }
  if (removed > 0)
    g_print ("Removed %u old files from %s\n", removed, site->folder);
}

static gpointer
run (gpointer data)
{
  g_autofree Retention *self = data;
  g_autoptr (GAsyncQueue) orders = g_async_queue_ref (self->orders);
  g_autoptr (Site) site = NULL;
  gint64 rest = LONGEST_REST;

  for (gpointer order; (order = g_async_queue_timeout_pop (orders, rest)) != self;) {
    const gint64 start = g_get_monotonic_time ();

    if (order) {
      g_clear_pointer (&site, site_unref);
      site = order;
    }
    if (site)
      sweep (site);
    rest = CLAMP (REST_FACTOR * (g_get_monotonic_time () - start), SHORTEST_REST, LONGEST_REST);
  }
  return NULL;
}

Retention *
retention_new (Site *site)
{
  Retention *self = g_new (Retention, 1);

  self->orders = g_async_queue_new ();
  retention_set_site (self, site);
  g_thread_unref (g_thread_new ("retention", run, self));
  return self;
}

void
retention_set_site (Retention *self, Site *site)
{
  g_async_queue_push (self->orders, site_ref (site));
}

void
retention_stop (Retention *self)
{
  g_autoptr (GAsyncQueue) orders = self->orders;

  g_async_queue_push (orders, self);
}
