/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a command knows the files that it wrote. */
#include "receipt.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

#define ATTRIBUTE "xattr::gst-clvision.receipt"
#define MODIFIED "standard::size,time::modified,time::modified-usec"

static GFileInfo *
query (const gchar *path, const gchar *attributes, GFileQueryInfoFlags flags)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);

  return g_file_query_info (file, attributes, flags, NULL, NULL);
}

static gchar *
compose (GFileInfo *info, const gchar *recipe)
{
  g_autofree gchar *hash =
      recipe ? g_compute_checksum_for_string (G_CHECKSUM_SHA256, recipe, -1) : NULL;

  return g_strdup_printf ("%" G_GOFFSET_FORMAT " %" G_GUINT64_FORMAT ".%06u %s",
      g_file_info_get_size (info),
      g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_TIME_MODIFIED),
      g_file_info_get_attribute_uint32 (info, G_FILE_ATTRIBUTE_TIME_MODIFIED_USEC),
      hash ? hash : "");
}

static gchar *
path_in_state (const gchar *path)
{
  g_autofree gchar *full = g_canonicalize_filename (path, NULL);
  g_autofree gchar *name = g_compute_checksum_for_string (G_CHECKSUM_SHA256, full, -1);

  return g_build_filename (g_get_user_state_dir (), "gst-clvision", "receipts", name, NULL);
}

void
receipt_write (const gchar *path, const gchar *final_path, const gchar *recipe)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInfo) info = query (path, MODIFIED, G_FILE_QUERY_INFO_NONE);
  g_autofree gchar *text = info ? compose (info, recipe) : NULL;

  if (!text ||
      g_file_set_attribute_string (file, ATTRIBUTE, text, G_FILE_QUERY_INFO_NONE, NULL, NULL))
    return;

  g_autofree gchar *stored = path_in_state (final_path);
  g_autofree gchar *folder = g_path_get_dirname (stored);

  g_mkdir_with_parents (folder, 0700);
  g_file_set_contents (stored, text, -1, NULL);
}

gboolean
receipt_matches (const gchar *path, const gchar *recipe)
{
  g_autoptr (GFileInfo) info =
      query (path, MODIFIED "," ATTRIBUTE, G_FILE_QUERY_INFO_NOFOLLOW_SYMLINKS);

  if (!info)
    return FALSE;

  g_autofree gchar *wanted = compose (info, recipe);
  g_autofree gchar *text = g_strdup (g_file_info_get_attribute_string (info, ATTRIBUTE));
  g_autofree gchar *stored = path_in_state (path);

  return (text || g_file_get_contents (stored, &text, NULL, NULL)) &&
      g_str_has_prefix (text, wanted);
}

void
receipt_add_input (GString *recipe, const gchar *path)
{
  g_autofree gchar *full = g_canonicalize_filename (path, NULL);
  g_autoptr (GFileInfo) info =
      query (path, MODIFIED ",time::changed,time::changed-usec", G_FILE_QUERY_INFO_NONE);
  g_autofree gchar *state = info ? compose (info, NULL) : NULL;

  /* No program can set the time of a change back, as it can that of a modification. */
  if (info)
    g_string_append_printf (recipe, "%s %s%" G_GUINT64_FORMAT ".%06u\n", full, state,
        g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_TIME_CHANGED),
        g_file_info_get_attribute_uint32 (info, G_FILE_ATTRIBUTE_TIME_CHANGED_USEC));
  else
    g_string_append_printf (recipe, "%s\n", path);
}
