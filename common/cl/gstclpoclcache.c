/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A power cut can leave files in PoCL's kernel cache empty or full of zeros. PoCL then aborts every
 * process that needs such a file, so a camera would never start again. */
#include "gstclpoclcache.h"

#include "gstclstatus.h"

#include <glib/gstdio.h>
#include <glob.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

#define FINISHED "/program\\.bc$|/([^/]+)/[^/]+/\\1\\.so$"

static void
remove_if_blank (const gchar *path)
{
  FILE *file = g_fopen (path, "rbe");
  const gboolean is_blank = file && fgetc (file) <= 0;

  g_clear_pointer (&file, fclose);
  if (is_blank) {
    GST_WARNING ("removing %s, which is damaged", path);
    g_unlink (path);
  }
}

/* The cache holds XX/HASH/program.bc and XX/HASH/KERNEL/GROUP/KERNEL.so, with hashes in the letters
 * A to P. A file with another name may be the unfinished work of another process. */
void
gst_cl_pocl_cache_clean (const GstClDevice *device)
{
  static gsize once;

  if (!device->pocl_version || !g_once_init_enter (&once))
    return;

  g_autofree gchar *usual = g_build_filename (g_get_user_cache_dir (), "pocl", "kcache", NULL);
  const gchar *folder = g_getenv ("POCL_CACHE_DIR") ? g_getenv ("POCL_CACHE_DIR") : usual;
  g_autofree gchar *programs = g_build_filename (folder, "[A-P][A-P]/*/program.bc", NULL);
  g_autofree gchar *kernels = g_build_filename (folder, "[A-P][A-P]/*/*/*/*.so", NULL);
  glob_t found = { 0 };

  glob (programs, GLOB_NOSORT, NULL, &found);
  glob (kernels, GLOB_NOSORT | GLOB_APPEND, NULL, &found);
  for (gsize i = 0; i < found.gl_pathc; i++) {
    if (g_regex_match_simple (FINISHED, found.gl_pathv[i], 0, 0))
      remove_if_blank (found.gl_pathv[i]);
  }
  globfree (&found);
  g_once_init_leave (&once, TRUE);
}
