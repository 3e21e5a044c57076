/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the installed cascades and matches a name against them. */
#include "gstclstockcascades.h"

#include "gstclinput.h"

/* Adds the cascades under @data_dir whose names @paths does not have yet. */
static void
add_installed (GHashTable *paths, const gchar *data_dir)
{
  static const gchar *const packages[] = { "opencv4", "opencv5", "opencv", "OpenCV" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (packages); i++) {
    g_autofree gchar *folder =
        g_build_filename (data_dir, packages[i / 2], i % 2 ? "lbpcascades" : "haarcascades", NULL);
    g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);

    for (const gchar *file; dir && (file = g_dir_read_name (dir));) {
      g_autofree gchar *name = g_ascii_strdown (file, -1);

      if (g_str_has_suffix (file, ".xml") && !g_hash_table_contains (paths, name))
        g_hash_table_insert (paths, g_steal_pointer (&name), g_build_filename (folder, file, NULL));
    }
  }
}

gchar *
gst_cl_stock_cascade_find (const gchar *name, GError **error)
{
  static const gchar *const prefixes[] = { "", "haarcascade_", "lbpcascade_" };
  g_autoptr (GHashTable) paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autofree gchar *wanted = g_ascii_strdown (name, -1);

  add_installed (paths, g_get_user_data_dir ());
  for (const gchar *const *dir = g_get_system_data_dirs (); *dir; dir++)
    add_installed (paths, *dir);
  /* Desktop sessions and package managers set XDG_DATA_DIRS, not always with its defaults. */
  add_installed (paths, "/usr/local/share");
  add_installed (paths, "/usr/share");

  for (guint i = 0; i < G_N_ELEMENTS (prefixes); i++) {
    g_autofree gchar *full =
        g_strconcat (prefixes[i], wanted, g_str_has_suffix (wanted, ".xml") ? "" : ".xml", NULL);

    if (g_hash_table_contains (paths, full))
      return g_strdup (g_hash_table_lookup (paths, full));
  }

  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (paths), (GCompareFunc) strcmp);
  g_autoptr (GString) list = g_string_new (NULL);
  for (const GList *item = names; item; item = item->next)
    g_string_append_printf (list, "%s%s", item->prev ? ", " : "", (const gchar *) item->data);
  g_string_replace (list, "haarcascade_", "", 0);
  g_string_replace (list, ".xml", "", 0);
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "no such file or stock cascade; give a path, or %s%s",
      names ? "one of: " : "install opencv-data in a directory of XDG_DATA_DIRS", list->str);
  gst_cl_input_blame (name, error);
  return NULL;
}
