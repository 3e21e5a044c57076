/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps in every format. Most of them are the same one, of 3x2 pixels. */
#include "files.h"
#include "gstclmapfile.h"

#include <math.h>

#define MATRIX(key, dt, data) key ": {rows: 2, cols: 3, dt: " dt ", data: [" data "]}\n"
#define XS "1, 2, 3, 4, 5, 300"
#define YS "7, 8, 9, 10, 11, 12"
#define PAIRS "1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 300, 12"
#define BYTES(literal) g_bytes_new_static (literal, sizeof (literal) - 1)

static const gfloat pairs[] = { 1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 300, 12 };

/* Takes the bytes. */
static GstClMapFile *
parse (GBytes *x, GBytes *y, GError **error)
{
  GstClMapFile *map = gst_cl_map_file_parse (x, "x.map", y, y ? "y.map" : NULL, error);

  g_bytes_unref (x);
  g_clear_pointer (&y, g_bytes_unref);
  return map;
}

static void
assert_map (GBytes *x, GBytes *y, const gfloat *expected)
{
  GError *error = NULL;
  g_autoptr (GstClMapFile) map = parse (x, y, &error);

  assert_no_error (error);
  fail_unless (map->width == 3 && map->height == 2);
  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++)
    fail_unless (
        isnan (expected[i]) ? isnan (map->coordinates[i]) : map->coordinates[i] == expected[i],
        "value %u is %g", i, map->coordinates[i]);
}

static void
assert_map_refused (GBytes *x, GBytes *y, gint code, const gchar *words)
{
  GError *error = NULL;

  fail_if (parse (x, y, &error), "wanted '%s'", words);
  assert_refused (&error, code, "x.map", words);
}

/* Appends @values as @descr, which is "<f4", ">f8", or else a little-endian 16-bit type. */
static GBytes *
finish (GString *file, const gchar *descr, const gfloat *values, guint count)
{
  for (guint i = 0; i < count; i++) {
    guint8 element[8];

    if (g_str_equal (descr, "<f4"))
      GST_WRITE_FLOAT_LE (element, values[i]);
    else if (g_str_equal (descr, ">f8"))
      GST_WRITE_DOUBLE_BE (element, values[i]);
    else
      GST_WRITE_UINT16_LE (element, (guint16) (gint) values[i]);
    g_string_append_len (file, (const gchar *) element, descr[2] - '0');
  }
  return g_string_free_to_bytes (file);
}

static GBytes *
npy (guint version, const gchar *descr, const gchar *fortran, const gchar *shape,
    const gfloat *values, guint count)
{
  g_autofree gchar *header = g_strdup_printf (
      "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape);
  GString *file = g_string_new ("\x93NUMPY");

  g_string_append_len (
      file, ((gchar[]){ version, 0, strlen (header), 0, 0, 0 }), version == 1 ? 4 : 6);
  return finish (g_string_append (file, header), descr, values, count);
}

GST_START_TEST (filestorage_maps_are_found_by_their_keys)
{
  assert_map (bytes_of (MATRIX ("any", "2f", PAIRS)), NULL, pairs);
  assert_map (bytes_of (MATRIX ("my", "f", YS) MATRIX ("mx", "d", XS)), NULL, pairs);
  assert_map (bytes_of (MATRIX ("K", "d", XS) MATRIX ("map1", "f", XS) MATRIX ("map2", "f", YS)),
      NULL, pairs);
  assert_map (bytes_of (MATRIX ("map1", "2s", PAIRS) "map2: {rows: 0, cols: 0, dt: u, data: []}"),
      NULL, pairs);
  assert_map (bytes_of ("m: {sizes: [2, 3, 2], dt: f, data: [" PAIRS "]}"), NULL, pairs);
  assert_map (bytes_of (MATRIX ("m", "f", XS)), bytes_of (MATRIX ("m", "f", YS)), pairs);
}
GST_END_TEST;

GST_START_TEST (fixed_point_fractions_are_32nds_with_y_in_the_high_bits)
{
  static const gfloat fractions[] = { 16, 32 * 8, 1023, 0, 0, 0 };
  static const gfloat expected[] = { 1.5f, 7, 2, 8.25f, 3.96875f, 9.96875f, 4, 10, 5, 11, 300, 12 };

  assert_map (bytes_of (MATRIX ("b", "w", "16, 256, 1023, 0, 0, 0") MATRIX ("a", "2s", PAIRS)),
      NULL, expected);
  assert_map (npy (1, "<i2", "False", "(2, 3, 2)", pairs, 12),
      npy (1, "<u2", "False", "(2, 3)", fractions, 6), expected);
}
GST_END_TEST;

GST_START_TEST (npy_is_read_in_any_version_and_order)
{
  static const gfloat by_columns[] = { 1, 4, 2, 5, 3, 300, 7, 10, 8, 11, 9, 12 };

  assert_map (npy (1, "<f4", "False", "(2, 3, 2)", pairs, 12), NULL, pairs);
  assert_map (npy (2, ">f8", "True", "(2L, 3L, 2L)", by_columns, 12), NULL, pairs);
  assert_map (npy (1, "<f4", "True", "(2, 3)", by_columns, 6),
      npy (3, "<u2", "True", "(2, 3, 1)", by_columns + 6, 6), pairs);
}
GST_END_TEST;

GST_START_TEST (pgm_is_big_endian_or_text)
{
  static const gfloat expected[] = { NAN, NAN, 2, 8, 3, 9, 4, 10, 5, 11, 300, 12 };

  assert_map (BYTES ("P5\n3 2\n65535\n\0\1\0\2\0\3\0\4\0\5\1\x2c"),
      BYTES ("P2\n# y\n3 2 65535\n65535 8 9\n10 11 12\n"), expected);
  assert_map (BYTES ("P2 3 2 65535 1 2 3 4 5 300"),
      BYTES ("P5\r\n3 2\r\n65535\r\n\0\7\0\10\0\11\0\12\0\13\0\14"), pairs);
}
GST_END_TEST;

GST_START_TEST (flow_is_added_to_each_position)
{
  static const gfloat flow[] = { 0.5f, -1, 0, 0, 2e9f, 0, 1, 1, 0, NAN, 0, 0 };
  static const gfloat expected[] = { 0.5f, -1, 1, 0, NAN, NAN, 1, 2, NAN, NAN, 2, 1 };

  assert_map (
      finish (g_string_new_len ("PIEH\3\0\0\0\2\0\0\0", 12), "<f4", flow, 12), NULL, expected);
}
GST_END_TEST;

GST_START_TEST (what_is_not_finite_has_no_source)
{
  static const gfloat expected[] = { NAN, NAN, NAN, NAN, NAN, NAN, 3e38f, 10, -5, 11, 300, 12 };

  assert_map (
      bytes_of (MATRIX ("x", "d", ".Nan, -.Inf, 1e300, 3e38, -5, 300") MATRIX ("y", "f", YS)), NULL,
      expected);
}
GST_END_TEST;

GST_START_TEST (unusable_maps_are_refused_by_their_cause)
{
  const gint bad = GST_RESOURCE_ERROR_READ, settings = GST_RESOURCE_ERROR_SETTINGS;

  assert_map_refused (npy (1, "<f4", "False", "(2, 3, 2)", pairs, 11), NULL, bad, "truncated");
  assert_map_refused (npy (1, "<f4", "False", "(2, 2, 3)", pairs, 12), NULL, bad, "last axis");
  assert_map_refused (npy (1, "<f2", "False", "(2, 3, 2)", pairs, 12), NULL, bad, "'<f2'");
  assert_map_refused (npy (1, "<f4", "False", "(60000, 60000, 2)", pairs, 12), NULL, bad, "limits");
  assert_map_refused (BYTES ("PIEH\xff\xff\xff\xff\2\0\0\0"), NULL, bad, "limits");
  assert_map_refused (BYTES ("PIEH\3"), NULL, bad, "truncated");
  assert_map_refused (BYTES ("P5 1 1 255 a"), NULL, bad, "a picture");
  assert_map_refused (BYTES ("P2 1 1 65535 1"), NULL, settings, "map-x and map-y");
  assert_map_refused (BYTES ("P2 1 1 65535 1"), BYTES ("P2 2 1 65535 1 2"), bad,
      "x.map and y.map: the map's halves are 1x1 and 2x1");
  assert_map_refused (bytes_of (MATRIX ("m", "2f", PAIRS)), bytes_of (MATRIX ("m", "f", YS)),
      settings, "both coordinates");
  assert_map_refused (bytes_of (MATRIX ("m", "2f", XS)), NULL, bad, "truncated");
  assert_map_refused (
      bytes_of (MATRIX ("a", "f", XS) MATRIX ("b", "f", YS)), NULL, bad, "ambiguous");
  assert_map_refused (bytes_of (MATRIX ("map1", "2f", PAIRS) MATRIX ("map2", "2f", PAIRS)), NULL,
      bad, "(map1, map2)");
  assert_map_refused (
      bytes_of (MATRIX ("camera_matrix", "d", XS) MATRIX ("image_points", "2f", PAIRS)), NULL, bad,
      "a calibration, not a map");
}
GST_END_TEST;

static Suite *
map_suite (void)
{
  TCase *tests;
  Suite *suite = suite_of ("map", &tests);

  tcase_add_test (tests, filestorage_maps_are_found_by_their_keys);
  tcase_add_test (tests, fixed_point_fractions_are_32nds_with_y_in_the_high_bits);
  tcase_add_test (tests, npy_is_read_in_any_version_and_order);
  tcase_add_test (tests, pgm_is_big_endian_or_text);
  tcase_add_test (tests, flow_is_added_to_each_position);
  tcase_add_test (tests, what_is_not_finite_has_no_source);
  tcase_add_test (tests, unusable_maps_are_refused_by_their_cause);
  return suite;
}

GST_CHECK_MAIN (map);
