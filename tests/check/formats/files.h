/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tests of the readers share: files made of text, and checks on errors. */
#pragma once

#include <gst/check/gstcheck.h>

static inline GBytes *
bytes_of (const gchar *text)
{
  return g_bytes_new (text, strlen (text));
}

/* @text with its first @from, which it must have, replaced by @to. */
static inline gchar *
edited (const gchar *text, const gchar *from, const gchar *to)
{
  GString *result = g_string_new (text);

  fail_unless (g_string_replace (result, from, to, 1) == 1, "no '%s' to replace", from);
  return g_string_free (result, FALSE);
}

static inline void
assert_no_error (const GError *error)
{
  fail_if (error != NULL, "%s", error ? error->message : "");
}

/* Checks that the message holds @words and starts with @name, unless that is NULL. Clears @error.
 */
static inline void
assert_refused (GError **error, gint code, const gchar *name, const gchar *words)
{
  const gchar *message = *error ? (*error)->message : "no error";

  fail_unless (g_error_matches (*error, GST_RESOURCE_ERROR, code) && strstr (message, words) &&
          (!name || g_str_has_prefix (message, name)) && g_utf8_validate (message, -1, NULL),
      "wanted '%s' with code %d, got '%s'", words, code, message);
  g_clear_error (error);
}

static inline Suite *
suite_of (const gchar *name, TCase **tests)
{
  Suite *suite = suite_create (name);

  *tests = tcase_create (name);
  suite_add_tcase (suite, *tests);
  return suite;
}
