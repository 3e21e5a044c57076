/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* XML, YAML and JSON as FileStorage and people write them, and the limits on them. */
#include "files.h"
#include "gstcltree.h"

#include <math.h>

#define LIMIT (256 * GST_CL_MIB)

static GstClNode *
parse (const gchar *text, GError **error)
{
  g_autoptr (GBytes) bytes = bytes_of (text);
  g_autoptr (GstClNode) root = gst_cl_tree_parse (bytes, LIMIT);

  return gst_cl_tree_check (root, "file", error) ? g_steal_pointer (&root) : NULL;
}

static GArray *
read_m (GBytes *bytes)
{
  g_autoptr (GstClNode) root = gst_cl_tree_parse (bytes, LIMIT);
  const GArray *numbers = gst_cl_node_get_numbers (gst_cl_node_require (root, "m"));

  assert_no_error (root->error);
  return g_array_copy ((GArray *) numbers);
}

static void
assert_m (const gchar *text, const gdouble *expected, guint count)
{
  g_autoptr (GBytes) bytes = bytes_of (text);
  g_autoptr (GArray) numbers = read_m (bytes);

  fail_unless (numbers->len == count, "%u numbers in %.200s", numbers->len, text);
  for (guint i = 0; i < count; i++) {
    gdouble value = gst_cl_numbers_get (numbers)[i];

    fail_unless (
        isnan (expected[i]) ? isnan (value) : value == expected[i], "number %u of %.200s", i, text);
  }
}

static void
assert_text_refused (const gchar *text, const gchar *words)
{
  GError *error = NULL;

  fail_if (parse (text, &error), "read %.200s", text);
  assert_refused (&error, GST_RESOURCE_ERROR_READ, NULL, words);
}

static gchar *
repeat (const gchar *before, const gchar *piece, guint count, const gchar *after)
{
  GString *text = g_string_new (before);

  for (guint i = 0; i < count; i++)
    g_string_append (text, piece);
  return g_string_free (g_string_append (text, after), FALSE);
}

GST_START_TEST (every_dialect_gives_the_same_numbers)
{
  static const gchar *const texts[] = {
    "%YAML:1.0\nm: !!opencv-matrix\n  rows: 1\n  dt: d\n  data: [ 1., -2.5e-001,\n    3 ]\n",
    "%YAML 1.2\n---\ns: \"it\\'s\"\nm: [1, -.25, +3] # note\n",
    "\xef\xbb\xbf%YAML:1.0\r\n\t\r\n# caf\xe9\r\nM:[1, -0.25, 3]\r\n",
    "%YAML:1.0\n---\na: 1\n...\n%YAML:1.0\n---\nm:\n- 1\n- -0.25\n- 3\n",
    "a: &id001 [[1], [-0.25], [3]]\nm: *id001\n",
    "m:\xc2\xa0[1,\xc2\xa0-0.25, 3]",
    "\n<?xml version='1.0'?><!------ a -- b -----><r><m>1. <!-- c --> -.25\n3</m></r>",
    "<?xml version='1.0' encoding='latin1'?><r><s>\xe9&#x01;</s><m>1 -.25 3</m></r>",
    "<r><m><_>1</_><_>-.25</_><_>3</_></m></r>",
    "{ // note\n \"s\": \"\\'\\ud800\", /* [ */ \"m\": [1.0, -25E-2, 3,], }",
    "{'m': [[1, '-0.25', 3]]}",
    "{\n\t\"s\": \"a: [b // \\\" \\\\\",\n\t\"m\"\n\t:[1,-0.25,3]}",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    assert_m (texts[i], (gdouble[]){ 1, -0.25, 3 }, 3);
}
GST_END_TEST;

GST_START_TEST (utf16_is_read)
{
  gsize size;
  gchar *text = g_convert ("\xef\xbb\xbf"
                           "m: [7]",
      -1, "UTF-16BE", "UTF-8", NULL, &size, NULL);
  g_autoptr (GBytes) bytes = g_bytes_new_take (text, size);
  g_autoptr (GArray) numbers = read_m (bytes);

  fail_unless (numbers->len == 1 && gst_cl_numbers_get (numbers)[0] == 7);
}
GST_END_TEST;

GST_START_TEST (nan_and_infinity_are_read_as_text_and_as_base64)
{
#define BASE64 "MWYgICAgICAgICAgICAgICAgICAgICAgAACAPwAAwH8AAID/AAAAAAAAgH8="
  static const gchar *const texts[] = {
    "m: [1, .Nan, -.Inf, 0, .inf]",
    "<r><m>1 .Nan -.Inf 0 .Inf</m></r>",
    "{\"m\": [1, .Nan, -Infinity, 0, .Inf]}",
    ("m: !!binary |\n  " BASE64 "\n"),
    ("<r><m type_id=\"binary\">\n" BASE64 "\n</m></r>"),
    ("{\"m\": \"$base64$" BASE64 "\"}"),
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    assert_m (texts[i], (gdouble[]){ 1, NAN, -INFINITY, 0, INFINITY }, 5);
}
GST_END_TEST;

GST_START_TEST (lists_of_any_length_round_as_strtod_does)
{
  static const gchar *const frames[][3] = { { "m: [", ",\n ", "]" }, { "{\"m\": [", ",", "]}" },
    { "<r><m>", "\n", "</m></r>" } };
  static const guint counts[] = { 1, 15, 16, 17, 256, 257, 5000 };
  static const gchar *const formats[] = { "%.8e", "%.16e", "%.14e", "%.3f", "%.0f", "%.30g" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (frames) * G_N_ELEMENTS (counts); i++) {
    const gchar *const *frame = frames[i % G_N_ELEMENTS (frames)];
    guint count = counts[i / G_N_ELEMENTS (frames)];
    g_autoptr (GString) text = g_string_new (frame[0]);
    g_autofree gdouble *expected = g_new (gdouble, count);

    for (guint j = 0; j < count; j++) {
      gdouble value = g_rand_double_range (random, -1, 1);
      gchar word[100];

      value *= pow (10, g_rand_int_range (random, -35, 35));
      g_ascii_formatd (word, sizeof word, formats[j % G_N_ELEMENTS (formats)], value);
      expected[j] = g_ascii_strtod (word, NULL);
      g_string_append_printf (text, "%s%s", word, frame[j + 1 < count ? 1 : 2]);
    }
    assert_m (text->str, expected, count);
  }
}
GST_END_TEST;

GST_START_TEST (lines_are_counted_through_comments_and_long_lists)
{
  static const gchar *const frames[][3] = { { "%YAML:1.0\na: [", "1,\n", "1]\nm: x" },
    { "{/*\n*/\"a\": [", "1,\n", "1],\n\"m\": \"x\"}" },
    { "<!--\n--><r><a>", "1\n", "</a>\n<m>x</m></r>" } };

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    g_autofree gchar *text = repeat (frames[i][0], frames[i][1], 100, frames[i][2]);
    GError *error = NULL;
    g_autoptr (GstClNode) root = parse (text, &error);

    assert_no_error (error);
    gst_cl_node_read_double (root, "m");
    assert_refused (
        &root->error, GST_RESOURCE_ERROR_READ, NULL, "line 103: m: 'x' is not a number");
  }
}
GST_END_TEST;

GST_START_TEST (a_file_cut_anywhere_is_called_truncated)
{
  static const gchar *const frames[][3] = { { "m: [", "-1.5e-3, ", "2]" },
    { "{\"a\": \"b\", \"m\": [", "-1.5e-3, ", "2]}" },
    { "<?xml version='1.0'?><!-- c --><r><m t='a'>", "-1.5e-3 ", "</m></r>" } };

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    g_autofree gchar *text = repeat (frames[i][0], frames[i][1], 20, frames[i][2]);

    for (gsize length = strlen (text) - 1; length >= 4; length--) {
      text[length] = '\0';
      assert_text_refused (text, "truncated");
    }
  }
}
GST_END_TEST;

GST_START_TEST (what_is_no_tree_is_refused_by_name)
{
  static const gchar *const cases[][2] = {
    { "", "empty" },
    { "\n<!DOCTYPE html><html></html>", "web page" },
    { "<!-- saved --><HTML>", "web page" },
    { "404: Not Found", "download it again" },
    { "version https://git-lfs.example/spec/v1\n", "Git LFS" },
    { "```yaml\nm: 1\n```\n", "Markdown" },
    { "<!DOCTYPE r [<!ENTITY e 'text'>]><r>&e;</r>", "DOCTYPE" },
    { "<r>\n<m>&e;</m></r>", "line 2: not valid XML" },
    { "<r>\n\n<m></n></r>", "line 3: not valid XML" },
    { "<r/><r/>", "not valid XML" },
    { "a:\n\tb: 1\n", "line 2: not valid YAML: indent with spaces" },
    { "a: &a [*a]", "no finished anchor" },
    { "a: &a {b: 1}\nc: {<<: *a}", "merge keys" },
    { "{\n\"a\": 1 \"b\": 2\n}", "line 2: not valid JSON" },
    { "{\"a\": 1}, {\"a\": 2}", "not valid JSON" },
    { "{\"a\": , \"b\": 2}", "line 1: not valid JSON" },
    { "{\"a\": [1, 2 3]}", "line 1: not valid JSON" },
    { "{\"k1\": 0,5}", "line 1: not valid JSON" },
    { "a: {k1: 0,5}", "decimal comma" },
    { "{\"a\": 1}]", "not valid JSON" },
    { "1\n2\nthree\n", "line 3: 'three' is not a number" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_text_refused (cases[i][0], cases[i][1]);
}
GST_END_TEST;

GST_START_TEST (a_repeated_key_is_never_dropped)
{
  static const gchar *const texts[] = { "m: 1\nm: 2", "{\"m\": 1, \"m\": 2}",
    "<r><m>1</m><m>2</m></r>" };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (GstClNode) root = parse (texts[i], NULL);

    gst_cl_node_require (root, "m");
    assert_refused (&root->error, GST_RESOURCE_ERROR_READ, NULL, "twice");
  }
}
GST_END_TEST;

GST_START_TEST (nesting_and_entries_are_limited)
{
  static const struct {
    const gchar *before, *piece, *words;
  } cases[] = {
    { "", "<a>", "nested" },
    { "a: ", "[", "nested" },
    { "", "{\"a\":", "nested" },
    { "a:\n", "- ", "nested" },
    { "<r>", "<a/>", "entries" },
    { "[", "[],", "entries" },
    { "", "a: b\n", "entries" },
    { "<r ", "a='' ", "attributes" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *text = repeat (cases[i].before, cases[i].piece, 1000001, "");

    assert_text_refused (text, cases[i].words);
  }
}
GST_END_TEST;

GST_START_TEST (text_that_is_not_numbers_is_limited)
{
  static const gchar *const starts[] = { "a: ", "<r>", "{\"" };
  g_autofree gchar *letters = g_strnfill (GST_CL_MIB, 'a');

  for (guint i = 0; i < G_N_ELEMENTS (starts); i++) {
    g_autofree gchar *text = repeat (starts[i], letters, 129, "");

    assert_text_refused (text, "128 MiB");
  }
}
GST_END_TEST;

GST_START_TEST (aliases_cannot_multiply_or_deepen_without_limit)
{
  g_autoptr (GString) wide = g_string_new ("a0: &a0 [x, x]\n");
  g_autoptr (GString) deep = g_string_new ("a0: &a0 [x]\n");

  for (guint i = 1; i < 60; i++) {
    g_string_append_printf (wide, "a%u: &a%u [*a%u, *a%u]\n", i, i, i - 1, i - 1);
    g_string_append_printf (deep, "a%u: &a%u [*a%u]\n", i, i, i - 1);
  }
  assert_text_refused (wide->str, "aliases");
  assert_text_refused (deep->str, "nested");
}
GST_END_TEST;

static Suite *
tree_suite (void)
{
  TCase *tests;
  Suite *suite = suite_of ("tree", &tests);

  tcase_add_test (tests, every_dialect_gives_the_same_numbers);
  tcase_add_test (tests, utf16_is_read);
  tcase_add_test (tests, nan_and_infinity_are_read_as_text_and_as_base64);
  tcase_add_test (tests, lists_of_any_length_round_as_strtod_does);
  tcase_add_test (tests, lines_are_counted_through_comments_and_long_lists);
  tcase_add_test (tests, a_file_cut_anywhere_is_called_truncated);
  tcase_add_test (tests, what_is_no_tree_is_refused_by_name);
  tcase_add_test (tests, a_repeated_key_is_never_dropped);
  tcase_add_test (tests, nesting_and_entries_are_limited);
  tcase_add_test (tests, text_that_is_not_numbers_is_limited);
  tcase_add_test (tests, aliases_cannot_multiply_or_deepen_without_limit);
  return suite;
}

GST_CHECK_MAIN (tree);
