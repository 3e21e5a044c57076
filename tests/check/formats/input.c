/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opening files: paths that are not files, gzip, and the limit on size. */
#include "files.h"
#include "gstclinput.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

static gchar *folder, *path;

static void
make_folder (void)
{
  folder = g_dir_make_tmp (NULL, NULL);
  path = g_build_filename (folder, "file", NULL);
}

static void
remove_folder (void)
{
  g_remove (path);
  g_rmdir (folder);
  g_free (path);
  g_free (folder);
}

static void
assert_path_refused (const gchar *name, gint code, const gchar *words)
{
  GError *error = NULL;

  fail_if (gst_cl_input_read (name, GST_CL_MIB, &error));
  assert_refused (&error, code, name, words);
}

/* Writes @size letters, packed, and leaves out the last @cut bytes. */
static void
write_gzip (gsize size, gsize cut)
{
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
  g_autofree gchar *text = g_strnfill (size, 'a');
  gchar packed[8192];
  gsize taken, length;

  fail_unless_equals_int (g_converter_convert (G_CONVERTER (gzip), text, size, packed,
                              sizeof packed, G_CONVERTER_INPUT_AT_END, &taken, &length, NULL),
      G_CONVERTER_FINISHED);
  fail_unless (g_file_set_contents (path, packed, length - cut, NULL));
}

GST_START_TEST (what_is_not_a_regular_file_is_refused_without_waiting)
{
  make_folder ();
  assert_path_refused (path, GST_RESOURCE_ERROR_NOT_FOUND, "no such file");
  assert_path_refused (folder, GST_RESOURCE_ERROR_OPEN_READ, "a directory");
  assert_path_refused ("/dev/zero", GST_RESOURCE_ERROR_OPEN_READ, "device");
  fail_unless (mkfifo (path, 0600) == 0);
  assert_path_refused (path, GST_RESOURCE_ERROR_OPEN_READ, "a pipe");
  remove_folder ();
}
GST_END_TEST;

GST_START_TEST (a_file_past_the_limit_is_refused_packed_or_not)
{
  make_folder ();
  write_gzip (GST_CL_MIB + 1, 0);
  assert_path_refused (path, GST_RESOURCE_ERROR_READ, "limit of 1 MiB");
  fail_unless (truncate (path, GST_CL_MIB + 1) == 0);
  assert_path_refused (path, GST_RESOURCE_ERROR_READ, "limit of 1 MiB");
  remove_folder ();
}
GST_END_TEST;

GST_START_TEST (gzip_is_undone_unless_it_is_truncated)
{
  make_folder ();
  write_gzip (GST_CL_MIB, 0);

  g_autofree gchar *text = g_strnfill (GST_CL_MIB, 'a');
  g_autoptr (GBytes) expected = bytes_of (text);
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, GST_CL_MIB, NULL);
  fail_unless (bytes && g_bytes_equal (bytes, expected));

  write_gzip (GST_CL_MIB, 20);
  assert_path_refused (path, GST_RESOURCE_ERROR_READ, "truncated");
  remove_folder ();
}
GST_END_TEST;

GST_START_TEST (a_stem_is_utf8_without_folder_or_extensions)
{
  static const gchar *const cases[][2] = { { "a/cars.v2.xml", "cars.v2" },
    { "cars.yml.gz", "cars" }, { "people", "people" }, { "\xff.xml", "\xef\xbf\xbd" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *stem = gst_cl_input_get_stem (cases[i][0]);

    fail_unless_equals_string (stem, cases[i][1]);
  }
}
GST_END_TEST;

static Suite *
input_suite (void)
{
  TCase *tests;
  Suite *suite = suite_of ("input", &tests);

  tcase_add_test (tests, what_is_not_a_regular_file_is_refused_without_waiting);
  tcase_add_test (tests, a_file_past_the_limit_is_refused_packed_or_not);
  tcase_add_test (tests, gzip_is_undone_unless_it_is_truncated);
  tcase_add_test (tests, a_stem_is_utf8_without_folder_or_extensions);
  return suite;
}

GST_CHECK_MAIN (input);
