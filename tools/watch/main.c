/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-clvision-watch: watches the cameras of a site file. */
#include "page.h"
#include "refuse.h"
#include "trial.h"

#include <errno.h>
#include <glib-unix.h>
#include <locale.h>
#include <sys/resource.h>

#define EXIT_USAGE 2

typedef struct {
  const gchar *path;
  Watch *watch;
  Page *page; /* or NULL */
  gboolean must_end;
} Program;

static gboolean reload (gpointer program);

static gboolean
are_same_addresses (GInetSocketAddress *a, GInetSocketAddress *b)
{
  return a && b && g_inet_socket_address_get_port (a) == g_inet_socket_address_get_port (b) &&
      g_inet_address_equal (
          g_inet_socket_address_get_address (a), g_inet_socket_address_get_address (b));
}

/* The old server must go first, since the new one may want its port. */
static gboolean
serve (Program *self, const Site *site, GError **error)
{
  const Site *before = self->watch->site;

  if (self->page && are_same_addresses (before->listen, site->listen)) {
    page_update (self->page, site);
    return TRUE;
  }
  g_clear_pointer (&self->page, page_free);
  if (!site->listen || (self->page = page_new (site, self->watch, reload, self, error)))
    return TRUE;
  if (before && before->listen)
    self->page = page_new (before, self->watch, reload, self, NULL);
  return FALSE;
}

/* A disk that is full or has failed must not keep the alerts from starting, so this only warns. */
static void
prepare_folder (const Site *site)
{
  if (g_mkdir_with_parents (site->folder, 0777) != 0 || access (site->folder, W_OK) != 0)
    g_printerr ("Files cannot be written in %s: %s\n", site->folder, g_strerror (errno));
}

static gboolean
load (Program *self, GError **error)
{
  g_autoptr (Site) site = site_read (self->path, SITE_ALL, error);
  g_autoptr (GPtrArray) labels = site ? watch_check_site (site, error) : NULL;

  if (!labels || !serve (self, site, error))
    return FALSE;
  prepare_folder (site);
  watch_apply (self->watch, site, labels);
  return TRUE;
}

static gboolean
reload (gpointer program)
{
  g_autoptr (GError) error = NULL;

  if (load (program, &error))
    g_print ("Reloaded %s\n", ((Program *) program)->path);
  else
    g_printerr ("Not reloaded, so all goes on as before: %s\n", error->message);
  return G_SOURCE_REMOVE;
}

static gboolean
on_hangup (gpointer data)
{
  Program *self = data;

  reload (self);
  for (guint i = 0; i < self->watch->cameras->len; i++)
    camera_retry (g_ptr_array_index (self->watch->cameras, i));
  return G_SOURCE_CONTINUE;
}

/* The handler stays: `timeout`, for one, sends its signal twice. */
static gboolean
on_end (gpointer program)
{
  ((Program *) program)->must_end = TRUE;
  return G_SOURCE_CONTINUE;
}

static gint
run (const gchar *path)
{
  Program self = { path, watch_new () };
  g_autoptr (GError) error = NULL;

  g_unix_signal_add (SIGHUP, on_hangup, &self);
  g_unix_signal_add (SIGINT, on_end, &self);
  g_unix_signal_add (SIGTERM, on_end, &self);
  if (!load (&self, &error))
    g_printerr ("%s\n", error->message);
  while (!error && !self.must_end)
    g_main_context_iteration (NULL, TRUE);
  g_clear_pointer (&self.page, page_free);
  if (!watch_finish (self.watch))
    _exit (EXIT_FAILURE);
  return error ? EXIT_USAGE : EXIT_SUCCESS;
}

static gint
check (const gchar *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (Site) site = site_read (path, SITE_ALL, &error);
  g_autoptr (GPtrArray) labels = site ? watch_check_site (site, &error) : NULL;

  if (!labels) {
    g_printerr ("%s\n", error->message);
    return EXIT_USAGE;
  }
  return trial_run (site) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static gboolean
parse (GStrv *paths, gboolean *checks, gint argc, gchar **argv, GError **error)
{
  const GOptionEntry entries[] = {
    { "check", 0, 0, G_OPTION_ARG_NONE, checks, "Read the file, try each camera, and end", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, paths },
    { 0 },
  };
  g_autoptr (GOptionContext) options = g_option_context_new ("SITE.yaml");

  g_option_context_set_summary (options,
      "Watches cameras: keeps a clip of each event, and sends alerts to MQTT or a webhook.");
  g_option_context_set_description (options,
      "The smallest site file is:\n\n"
      "  cameras:\n"
      "    door: {source: \"rtsp://USER:PASSWORD@HOST/PATH\"}\n\n"
      "Get its model once, with: gst-clvision-models get objects\n"
      "SIGHUP reads the file again.");
  g_option_context_add_main_entries (options, entries, NULL);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (!g_option_context_parse (options, &argc, &argv, error))
    return FALSE;
  /* An address in place of the file could hold a password, so it is never quoted. */
  return (*paths && g_strv_length (*paths) == 1 && !strstr (**paths, "://")) ||
      REFUSE (error, "Give one site file");
}

/* Each camera has a dozen open files, and the usual soft limit is 1024. A limit on the size of
 * files, or a reader of the log that has gone, must be an error and not the end. */
static void
prepare_process (void)
{
  struct rlimit files;

  if (getrlimit (RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit (RLIMIT_NOFILE, &files);
  }
  (void) signal (SIGPIPE, SIG_IGN);
  (void) signal (SIGXFSZ, SIG_IGN);
}

int
main (int argc, char **argv)
{
  g_auto (GStrv) paths = NULL;
  g_autoptr (GError) error = NULL;
  gboolean checks = FALSE;

  (void) setlocale (LC_CTYPE, "");
  if (!parse (&paths, &checks, argc, argv, &error)) {
    g_printerr ("%s. See --help.\n", error->message);
    return EXIT_USAGE;
  }
  prepare_process ();
  return checks ? check (paths[0]) : run (paths[0]);
}
