/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PoCL trusts its kernel cache, and aborts the process on a file there that it cannot load. This
 * finds the files that a power cut or a full disk has emptied, zeroed or cut short, by their
 * headers alone. The cache holds XX/HASH/program.bc and XX/HASH/KERNEL/GROUP/KERNEL.so. */
#include "gstclpoclcache.h"

#include "gstclstatus.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <link.h>

#define GST_CAT_DEFAULT gst_cl_debug ()

#define BITCODE_MAGIC "BC\xc0\xde"

/* PoCL writes a hash with these digits. Nothing outside folders so named is touched. */
#define HASH_DIGITS "ABCDEFGHIJKLMNOP"

/* The depths of things in the cache. */
enum {
  HASH_HEAD,
  HASH_TAIL,
  PROGRAM,
  GROUP
};

/* After the magic number come blocks: a word that opens one, its length in words, and those. */
static gboolean
is_whole_bitcode (const guint8 *data, gsize size)
{
  guint64 end = strlen (BITCODE_MAGIC);

  if (size <= end || memcmp (data, BITCODE_MAGIC, end) != 0)
    return FALSE;
  while (end + 8 <= size && (data[end] & 3) == 1)
    end += 8 + 4 * (guint64) GST_READ_UINT32_LE (data + end + 4);
  return end == size;
}

/* Linkers write the table of sections last, and none but its first entry is blank. */
static gboolean
is_whole_library (const guint8 *data, gsize size)
{
  const ElfW (Ehdr) *header = (gconstpointer) data;
  ElfW (Shdr) last;

  if (size < sizeof *header + sizeof last || memcmp (data, ELFMAG, SELFMAG) != 0 ||
      header->e_shoff > size || header->e_shnum == 0 ||
      header->e_shnum > (size - header->e_shoff) / sizeof last)
    return FALSE;
  memcpy (&last, data + header->e_shoff + (header->e_shnum - 1) * sizeof last, sizeof last);
  return last.sh_type != SHT_NULL;
}

static gboolean
mend_file (const gchar *path, gboolean (*is_whole) (const guint8 *, gsize), GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);

  if (!file ||
      is_whole ((guint8 *) g_mapped_file_get_contents (file), g_mapped_file_get_length (file)))
    return TRUE;

  GST_WARNING ("removing %s, which is damaged", path);
  if (g_unlink (path) == 0 || errno == ENOENT)
    return TRUE;

  const gchar *cause = g_strerror (errno);
  g_autofree gchar *name = g_filename_display_name (path);

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      "%s in PoCL's kernel cache is damaged and cannot be removed (%s). Remove it, or set "
      "POCL_CACHE_DIR to a directory that is writable",
      name, cause);
  return FALSE;
}

static gboolean
mend_library (const gchar *kernel_folder, const gchar *group, GError **error)
{
  g_autofree gchar *kernel = g_path_get_basename (kernel_folder);
  g_autofree gchar *path = g_strdup_printf ("%s/%s/%s.so", kernel_folder, group, kernel);

  return mend_file (path, is_whole_library, error);
}

/* PoCL gives a file these names only when it is complete. Files with others may be the unfinished
 * work of another process. */
static gboolean
mend_folder (const gchar *path, guint depth, GError **error)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  const gchar *name;
  gboolean sound = TRUE;

  while (sound && folder && (name = g_dir_read_name (folder))) {
    if (depth <= HASH_TAIL && name[strspn (name, HASH_DIGITS)] != '\0')
      continue;

    g_autofree gchar *entry = g_build_filename (path, name, NULL);

    if (depth == PROGRAM && g_str_equal (name, "program.bc"))
      sound = mend_file (entry, is_whole_bitcode, error);
    else if (depth == GROUP)
      sound = mend_library (path, name, error);
    else
      sound = mend_folder (entry, depth + 1, error);
  }
  return sound;
}

gboolean
gst_cl_pocl_cache_mend (const GstClDevice *device, GError **error)
{
  static gint mended;

  if (!device->pocl_version || g_atomic_int_get (&mended))
    return TRUE;

  g_autofree gchar *usual = g_build_filename (g_get_user_cache_dir (), "pocl", "kcache", NULL);
  const gchar *chosen = g_getenv ("POCL_CACHE_DIR");

  if (!mend_folder (chosen ? chosen : usual, HASH_HEAD, error))
    return FALSE;
  g_atomic_int_set (&mended, TRUE);
  return TRUE;
}
