/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that a command line names. */
#include "inputs.h"

#include <glib/gstdio.h>

gboolean
inputs_has_ending (const gchar *path, const gchar *endings)
{
  const gchar *dot = strrchr (path, '.');
  g_autofree gchar *ending = g_ascii_strdown (dot ? dot + 1 : "", -1);
  g_auto (GStrv) list = g_strsplit (endings, " ", -1);

  return g_strv_contains ((const gchar *const *) list, ending);
}

gchar *
inputs_identify (const gchar *path)
{
  GStatBuf file;

  if (g_stat (path, &file) != 0)
    return g_canonicalize_filename (path, NULL);
  return g_strdup_printf (
      "%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64) file.st_dev, (guint64) file.st_ino);
}

static void
input_clear (Input *input)
{
  g_free (input->path);
  g_free (input->name);
}

static gint
by_name (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

/* Puts the names in the folder @name below @top at the head of @waiting, in their order. */
static gboolean
open_folder (const gchar *top, const gchar *name, GQueue *waiting, GError **error)
{
  g_autofree gchar *path = g_build_filename (top, name, NULL);
  g_autoptr (GDir) listing = g_dir_open (path, 0, error);
  GQueue found = G_QUEUE_INIT;

  for (const gchar *entry; listing && (entry = g_dir_read_name (listing));) {
    if (entry[0] != '.')
      g_queue_push_tail (&found, g_build_filename (name, entry, NULL));
  }
  g_queue_sort (&found, by_name, NULL);
  while (found.length > 0)
    g_queue_push_head (waiting, g_queue_pop_tail (&found));
  return listing != NULL;
}

static gboolean
add_folder (GArray *inputs, const gchar *top, const gchar *skipped, GError **error)
{
  g_autofree gchar *skipped_key = inputs_identify (skipped);
  GQueue waiting = G_QUEUE_INIT;
  gboolean readable = open_folder (top, "", &waiting, error);

  while (readable && waiting.length > 0) {
    g_autofree gchar *name = g_queue_pop_head (&waiting);
    g_autofree gchar *path = g_build_filename (top, name, NULL);
    g_autofree gchar *key = inputs_identify (path);

    if (!g_file_test (path, G_FILE_TEST_IS_DIR))
      g_array_append_vals (inputs, &(Input){ g_steal_pointer (&path), g_steal_pointer (&name) }, 1);
    else if (!g_file_test (path, G_FILE_TEST_IS_SYMLINK) && !g_str_equal (key, skipped_key))
      readable = open_folder (top, name, &waiting, error);
  }
  g_queue_clear_full (&waiting, g_free);
  return readable;
}

GArray *
inputs_list (GStrv paths, const gchar *skipped, GError **error)
{
  g_autoptr (GArray) inputs = g_array_new (FALSE, FALSE, sizeof (Input));

  g_array_set_clear_func (inputs, (GDestroyNotify) input_clear);
  for (; *paths; paths++) {
    if (!g_file_test (*paths, G_FILE_TEST_IS_DIR))
      g_array_append_vals (
          inputs, &(Input){ g_strdup (*paths), g_path_get_basename (*paths), TRUE }, 1);
    else if (!add_folder (inputs, *paths, skipped, error))
      return NULL;
  }
  return g_steal_pointer (&inputs);
}
